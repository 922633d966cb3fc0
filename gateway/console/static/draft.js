// Saves the draft while it is being typed, so that no way of leaving the page loses it.

const form = document.getElementById("editor");
const status = form.querySelector("[data-saved]");
// The hidden input that names each box which has changed since it was last saved.
const touched = new Map();
let isUnsaved = false;
let saving = null;
let timer;
let isLeaving = false;

async function send() {
  const { elements } = form;
  const body = new URLSearchParams(["csrf_token", "revision", "after_event"].map((name) => [name, elements[name].value]));
  const sent = [...touched.keys()].map((path) => [path, elements[path].value]);
  for (const [path, text] of sent) {
    body.append("touched", path);
    body.append(path, text);
  }
  isUnsaved = false;
  // A request that outlives its page can be no larger than 64 KB.
  const options = { method: "POST", body, redirect: "manual", keepalive: `${body}`.length < 30_000 };
  const isSaved = await fetch(form.dataset.draft, options).then((reply) => reply.status === 204, () => false);
  if (isSaved) sent.forEach(markSaved);
  isUnsaved ||= !isSaved;
  status.classList.toggle("bad", !isSaved);
  status.textContent = status.dataset[isSaved ? (isUnsaved ? "saving" : "saved") : "unsaved"];
  if (isUnsaved) timer = setTimeout(save, isSaved ? 0 : 5000);
}

// A saved box is not sent again, or this page would undo what another tab has typed there since.
function markSaved([path, text]) {
  const { elements } = form;
  elements.seen.value = JSON.stringify({ ...JSON.parse(elements.seen.value), [path]: text });
  if (elements[path].value !== text) return;
  // A reload may have fetched its page before this save arrived, and needs the tab's own copy.
  if (!isLeaving) elements[path].dispatchEvent(new Event("saved", { bubbles: true }));
  touched.get(path).remove();
  touched.delete(path);
}

// One at a time, so that an older text cannot arrive after a newer one.
function save() {
  clearTimeout(timer);
  if (isUnsaved && !saving) saving = send().finally(() => (saving = null));
}

form.addEventListener("input", ({ target }) => {
  if (!target.name.startsWith("/")) return;
  if (!touched.has(target.name)) {
    const flag = Object.assign(document.createElement("input"), { type: "hidden", name: "touched", value: target.name });
    touched.set(target.name, form.appendChild(flag));
  }
  [isUnsaved, isLeaving] = [true, false];
  status.textContent = status.dataset.saving;
  clearTimeout(timer);
  timer = setTimeout(save, 400);
});
form.addEventListener("change", save);

form.addEventListener("submit", async (event) => {
  if (saving) {
    event.preventDefault();
    await saving;
    // A form ignores a request to submit that comes during its own submit event.
    return setTimeout(() => form.requestSubmit(event.submitter));
  }
  clearTimeout(timer);
  isUnsaved = false;
});

addEventListener("beforeunload", (event) => {
  isLeaving = true;
  const isAtRisk = isUnsaved && (saving || status.classList.contains("bad"));
  if (isAtRisk) event.preventDefault();
  else save();
});
document.addEventListener("visibilitychange", save);
