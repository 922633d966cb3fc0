// Drag and drop, and progress: first of the bytes, then of the files that are checked.

const form = document.getElementById("upload");
const [zone, input, button, failure, status] = [".drop", "[type=file]", "button", "[data-failure]", ".progress"].map(
  (selector) => form.querySelector(selector),
);
const [label, bar] = status.children;

// The whole page takes a drop: a miss would make the browser open the file instead.
addEventListener("dragover", (event) => {
  event.preventDefault();
  zone.classList.add("ready");
});
addEventListener("dragleave", () => zone.classList.remove("ready"));
addEventListener("drop", (event) => {
  event.preventDefault();
  zone.classList.remove("ready");
  if (event.dataTransfer.files.length) input.files = event.dataTransfer.files;
  button.focus();
});

function show(text, done, total) {
  label.textContent = `${text}: ${Math.floor((100 * done) / total)}%`;
  Object.assign(bar, { max: total, value: done });
}

async function showChecking() {
  const batch = await fetch(form.dataset.progress).then((reply) => reply.json()).catch(() => null);
  if (batch && batch.id !== form.dataset.lastBatch) show(form.dataset.checking, batch.checked, batch.total);
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  let timer;
  const request = new XMLHttpRequest();
  request.upload.onprogress = ({ loaded, total }) => show(form.dataset.sending, loaded, total);
  request.upload.onload = () => (timer = setInterval(showChecking, 500));
  request.onloadend = () => {
    clearInterval(timer);
    if (request.status === 200) return location.assign(request.responseURL);
    failure.textContent = request.response?.querySelector("[role=alert]")?.textContent ?? form.dataset.broken;
    failure.role = "alert";
    [failure.hidden, status.hidden, button.disabled] = [false, true, false];
  };
  request.open("POST", form.action);
  request.responseType = "document";
  request.send(new FormData(form));
  [failure.hidden, status.hidden, button.disabled] = [true, false, true];
});
