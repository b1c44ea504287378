// What an empty conversation shows: questions to try.

import { notice, replies } from "./answer.js";
import { getJson } from "./api.js";
import { byId } from "./dom.js";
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
