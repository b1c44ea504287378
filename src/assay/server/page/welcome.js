// What an empty conversation shows: questions to try, and the names in the library.

import { notice, replies } from "./answer.js";
import { getJson } from "./api.js";
import { button, byId, make } from "./dom.js";
import { explain, language, say } from "./words.js";

export async function fillWelcome(send) {
  try {
    const { entities, examples } = await getJson("library");
    const own = examples.filter((example) => example.language === language());
    const questions = (own.length ? own : examples).map((example) => example.question);
    byId("examples").replaceChildren(...(entities ? replies(questions, send) : [notice(say("empty"))]));
    byId("size").textContent = say("size", entities);
    byId("contents").hidden = !entities;
  } catch (failure) {
    byId("examples").replaceChildren(notice(explain(failure)));
  }
}

/** `choose` is given the name that is clicked. */
export function offerNames(choose) {
  const filter = byId("filter");

  async function list() {
    const wanted = filter.value;
    let items;
    try {
      const { total, documents } = await getJson(`documents?${new URLSearchParams({ name: wanted })}`);
      items = [...new Set(documents.map(({ entity }) => entity))].map((name) => button("", () => choose(name), name));
      if (total > documents.length) items.push(say("more", total - documents.length));
      if (!total) items.push(say("noMatch"));
    } catch (failure) {
      items = [explain(failure)];
    }
    if (wanted === filter.value) byId("entities").replaceChildren(...items.map((item) => make("li", item)));
  }

  filter.addEventListener("input", list);
  byId("contents").addEventListener("toggle", ({ target }) => target.open && list());
}
