// Drag and drop, and progress: first of the bytes, then of the files that are checked.

const form = document.getElementById("upload");
const [zone, input, button, failure, status] = [".drop", "[type=file]", ".primary", "[data-failure]", ".progress"].map(
  (selector) => form.querySelector(selector),
);
const [label, bar] = status.children;
const signedOut = form.querySelector("[data-signed-out]");
const chosen = new Map();

// The whole page takes a drop: a miss would make the browser open the file instead.
addEventListener("dragover", (event) => {
  event.preventDefault();
  zone.classList.add("ready");
});
addEventListener("dragleave", () => zone.classList.remove("ready"));
addEventListener("drop", (event) => {
  event.preventDefault();
  zone.classList.remove("ready");
  add(event.dataTransfer.files);
  button.focus();
});
input.addEventListener("change", () => add(input.files));

// A second drop or choice adds to the first. Only the very same file is taken once.
function add(files) {
  for (const file of files) chosen.set(`${file.name} ${file.size} ${file.lastModified}`, file);
  showChosen();
}

function showChosen() {
  const all = new DataTransfer();
  const rows = [...chosen].map(([key, file]) => {
    all.items.add(file);
    const row = Object.assign(document.createElement("li"), { textContent: `${file.name} ` });
    const remove = Object.assign(document.createElement("button"), { type: "button", className: "link" });
    remove.textContent = form.dataset.remove;
    remove.onclick = () => chosen.delete(key) && showChosen();
    row.append(remove);
    return row;
  });
  input.files = all.files;
  form.querySelector("[data-chosen]").replaceChildren(...rows);
}
input.addEventListener("cancel", showChosen);

// The session may have ended, or begun anew in another tab. It is better to learn that first.
async function renewTokens() {
  const reply = await fetch(form.action);
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html").getElementById("upload");
  for (const name of fresh ? ["csrf_token", "form_token"] : []) form.elements[name].value = fresh.elements[name].value;
  return !reply.redirected;
}

function show(text, done, total) {
  label.textContent = `${text}: ${Math.floor((100 * done) / total)}%`;
  Object.assign(bar, { max: total, value: done });
}

async function showChecking() {
  const batch = await fetch(form.dataset.progress).then((reply) => reply.json()).catch(() => null);
  if (batch && batch.id !== form.dataset.lastBatch) show(form.dataset.checking, batch.checked, batch.total);
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  [failure.hidden, signedOut.hidden, button.disabled] = [true, true, true];
  if (!(await renewTokens().catch(() => true))) return ([signedOut.hidden, button.disabled] = [false, false]);
  let timer;
  const request = new XMLHttpRequest();
  request.upload.onprogress = ({ loaded, total }) => show(form.dataset.sending, loaded, total);
  request.upload.onload = () => (timer = setInterval(showChecking, 500));
  request.onloadend = () => {
    clearInterval(timer);
    [status.hidden, button.disabled] = [true, false];
    if (request.response?.querySelector("[type=password]")) return (signedOut.hidden = false);
    if (request.status === 200) return location.assign(request.responseURL);
    failure.textContent = request.response?.querySelector("[role=alert]")?.textContent ?? form.dataset.broken;
    failure.role = "alert";
    failure.hidden = false;
  };
  request.open("POST", form.action);
  request.responseType = "document";
  request.send(new FormData(form));
  status.hidden = false;
});
