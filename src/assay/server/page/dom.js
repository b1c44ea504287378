// Elements are built from nodes and strings, never from markup, so a document's text stays text.

export const byId = (id) => document.getElementById(id);

/** `name` may carry classes, as in "p.lead". Children that are empty or false are left out. */
export function make(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  element.append(...children.flat().filter(Boolean));
  return element;
}

export function button(classes, action, ...children) {
  const element = make(`button${classes}`, ...children);
  element.type = "button";
  element.addEventListener("click", () => action(element));
  return element;
}

export function icon(name) {
  const [svg, use] = ["svg", "use"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  use.setAttribute("href", `#${name}`);
  svg.setAttribute("aria-hidden", "true");
  svg.append(use);
  return svg;
}

/** Neighbours that belong together, as lists. */
export function runs(items, together) {
  const found = [];
  for (const item of items) {
    const last = found.at(-1);
    if (last && together(last.at(-1), item, last)) last.push(item);
    else found.push([item]);
  }
  return found;
}

/** Shows a dialog, and tells whether it was closed with its "yes" button. */
export function agreed(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true });
  });
}

/** A pane that covers the page closes at a click beside it. */
export function closeFromOutside(dialog) {
  dialog.addEventListener("click", ({ target, clientX }) => {
    const { left, right } = dialog.getBoundingClientRect();
    if (target === dialog && (clientX < left || clientX > right)) dialog.close();
  });
}
