// Conveniences only: every page works without them.

const each = (selector, act) => document.querySelectorAll(selector).forEach(act);
const onClick = (selector, act) =>
  each(selector, (button) => {
    button.hidden = false;
    button.addEventListener("click", () => act(button));
  });

// Arrow keys change a closed select at every step, so a keyboard submits with the button.
let usesKeyboard = false;
addEventListener("pointerdown", () => (usesKeyboard = false));
addEventListener("keydown", (event) => {
  usesKeyboard = true;
  if (event.key === "/" && !event.target.closest("input, textarea, select")) {
    event.preventDefault();
    [...document.querySelectorAll("[type=search]")].at(-1)?.focus();
  }
});
each("[data-submits]", (control) =>
  control.addEventListener("change", () => usesKeyboard || control.form.requestSubmit()),
);

each("[data-confirm]", (form) =>
  form.addEventListener("submit", (event) => confirm(form.dataset.confirm) || event.preventDefault()),
);

each("[data-picks-all]", (all) => {
  const { form } = all;
  const boxes = [...form.querySelectorAll("[name=id]")];
  const update = (event) => {
    if (event?.target === all || event?.target.name === "everything") {
      boxes.forEach((box) => (box.checked = event.target.checked));
    }
    const picked = boxes.filter((box) => box.checked).length;
    all.checked = picked === boxes.length;
    all.indeterminate = picked > 0 && !all.checked;
    const { everything } = form.elements;
    if (everything && !all.checked) everything.checked = false;
    form.querySelector("[data-picked]").textContent = everything?.checked ? everything.dataset.count : picked;
    form.querySelectorAll(".bulk button").forEach((button) => (button.disabled = !picked));
  };
  form.addEventListener("change", update);
  addEventListener("pageshow", () => update());
  update();
});

onClick("[data-goes-back]", () => history.back());
onClick("[data-prints]", () => print());
if (location.hash === "#print") addEventListener("load", () => print());
if (navigator.clipboard) {
  onClick("[data-copies]", async (button) => {
    await navigator.clipboard.writeText(document.getElementById(button.dataset.copies).textContent);
    button.textContent = button.dataset.done;
  });
}

document.querySelector("[data-in-view]")?.scrollIntoView({ block: "center" });
const menu = document.querySelector(".side nav");
if (menu) menu.scrollLeft = (menu.querySelector("[aria-current]")?.offsetLeft ?? 0) - 100;

// An invoice that is under way: show its outcome when it comes, but never over a note being typed.
each("[data-watches]", async ({ dataset }) => {
  for (let wait = 500; ; wait = Math.min(wait * 1.3, 30_000)) {
    await new Promise((resolve) => setTimeout(resolve, wait));
    if (document.hidden || document.querySelector("textarea")?.value) continue;
    const mark = await fetch(dataset.watches).then((reply) => reply.json()).catch(() => dataset.mark);
    if (mark !== dataset.mark) return location.reload();
  }
});
