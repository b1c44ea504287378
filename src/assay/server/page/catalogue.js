// The names in the library, to browse and to search.

import { getJson } from "./api.js";
import { button, byId, closeFromOutside, make } from "./dom.js";
import { closeOnBack } from "./history.js";
import { explain, say } from "./words.js";

const PAGE = 200;

const [dialog, filter, list] = [byId("catalogue"), byId("filter"), byId("entities")];
let choose = () => {};

export function openCatalogue() {
  dialog.showModal();
  load();
}

function entityView({ name, aliases }) {
  const pick = () => {
    dialog.close();
    choose(name);
  };
  return make("li", button("", pick, make("b", name), make("span", aliases.join(", "))));
}

async function load(offset = 0) {
  const name = filter.value;
  let items;
  try {
    const { total, entities } = await getJson(`entities?${new URLSearchParams({ name, offset, limit: PAGE })}`);
    const rest = total - offset - entities.length;
    items = entities.map(entityView);
    if (rest > 0) items.push(make("li.more", button(".link", () => load(offset + PAGE), say("more", rest))));
    if (!total) items.push(make("li", say("noMatch")));
  } catch (failure) {
    items = [make("li.more", explain(failure))];
  }
  if (name !== filter.value) return;
  const kept = [...list.children].slice(0, offset);
  list.replaceChildren(...kept, ...items);
  if (offset) items[0].querySelector("button")?.focus();
}

/** `chooser` is given the name that is clicked. */
export function startCatalogue(chooser) {
  choose = chooser;
  filter.addEventListener("input", () => load());
  for (const opener of document.querySelectorAll(".browse")) opener.addEventListener("click", openCatalogue);
  byId("close-catalogue").addEventListener("click", () => dialog.close());
  closeFromOutside(dialog);
  closeOnBack(dialog);
}
