// Keeps what is typed and not yet sent in this tab, so that a reload or a link does not lose it.
// A box that the page fills with a stored setting is left out, since old typing would pass for it.

const page = `${document.body.dataset.user} ${location.pathname} `;
const keyOf = ({ form, name }) => `${page}${form.elements.revision?.value ?? ""} ${name}`;
const boxes = [...document.querySelectorAll("main [method=post] :is(textarea, select, input)")].filter(
  (box) => box.form.dataset.draft ? box.type !== "hidden" : ["textarea", "text", "url"].includes(box.type) && !box.defaultValue,
);

const forget = (box) => sessionStorage.removeItem(keyOf(box));

function restore() {
  for (const box of boxes) {
    const text = sessionStorage.getItem(keyOf(box));
    if (text === null || text === box.value) continue;
    box.value = text;
    box.dispatchEvent(new Event("input", { bubbles: true }));
  }
}

for (const box of boxes) box.addEventListener("input", () => sessionStorage.setItem(keyOf(box), box.value));

addEventListener("saved", ({ target }) => forget(target));

// The server keeps a form from here on. Discarding a draft forgets its boxes too.
addEventListener("submit", ({ target, defaultPrevented }) => {
  const isDone = (box) => box.form === target || (box.form.dataset.draft && target.closest("main"));
  if (!defaultPrevented) boxes.filter(isDone).forEach(forget);
});

// By now the editor's script is listening too.
addEventListener("load", restore);
