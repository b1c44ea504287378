// The side pane: this browser's conversations, the language and the colours.

import { call } from "./api.js";
import { agreed, button, byId, closeFromOutside, icon, make } from "./dom.js";
import { closeOnBack } from "./history.js";
import { saved } from "./saved.js";
import { explain, language, say, translatePage } from "./words.js";

const MAX_TITLE = 120;
const MAX_SUBJECTS = 6;
const roomBeside = matchMedia("(min-width: 56rem)");
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

const pane = byId("side");
let open = () => {};

const others = (id) => saved.conversations.get().filter((entry) => entry.id !== id);

/** Moves a conversation to the top. Its title is its first question that had a subject, and not "hello". */
export function remember(id, question, entities) {
  const known = saved.conversations.get().find((entry) => entry.id === id);
  const isTitled = known && (known.subjects?.length !== 0 || !entities.length);
  const title = isTitled ? known.title : [...question].slice(0, MAX_TITLE).join("");
  const subjects = [...new Set([...(known?.subjects ?? []), ...entities])].slice(0, MAX_SUBJECTS);
  saved.conversations.set([{ id, title, subjects, time: Date.now() }, ...others(id)]);
  listConversations();
}

export function forget(id) {
  saved.conversations.set(others(id));
  listConversations();
}

export function listConversations() {
  const focused = document.activeElement?.closest("#conversations li")?.dataset.id;
  byId("conversations").replaceChildren(...saved.conversations.get().map(entryView));
  [...byId("conversations").children].find(({ dataset }) => dataset.id === focused)?.firstChild.focus();
}

/** To the second, where two conversations would otherwise look alike. */
function when(time, isTwin) {
  if (isTwin) return new Date(time).toLocaleString(language(), { dateStyle: "short", timeStyle: "medium" });
  const isToday = new Date(time).toDateString() === new Date().toDateString();
  return new Date(time).toLocaleString(language(), isToday ? { timeStyle: "short" } : { day: "numeric", month: "short" });
}

function entryView({ id, title, subjects = [], time }) {
  const about = make("small", [time && when(time, others(id).some((other) => other.title === title)), subjects.join(", ")].filter(Boolean).join(" · "));
  const opener = button(".opener", () => choose(id), make("span.title", title), about);
  const bin = button(".round", () => remove(id, title), icon("bin"));
  opener.title = title;
  if (id === saved.current.get()) opener.setAttribute("aria-current", "true");
  bin.setAttribute("aria-label", `${say("delete")}: ${title}`);
  const item = make("li", opener, bin);
  item.dataset.id = id;
  return item;
}

function choose(id) {
  if (!roomBeside.matches) pane.close();
  open(id);
}

/** It stays in the list until the server has deleted it, since its id could not be found again. */
async function remove(id, title, trouble = "") {
  byId("doomed").textContent = title;
  Object.assign(byId("not-deleted"), { textContent: trouble, hidden: !trouble });
  if (!(await agreed(byId("confirm")))) return;
  try {
    await call(`conversations/${id}`, { method: "DELETE" });
  } catch (failure) {
    if (failure.code !== "unknown_conversation") return remove(id, title, explain(failure));
  }
  forget(id);
  byId("new").focus();
  if (id === saved.current.get()) open("");
}

function applyChoices() {
  const theme = saved.theme.get();
  document.documentElement.dataset.theme = theme;
  byId("theme").setAttribute("aria-pressed", theme ? theme === "dark" : prefersDark.matches);
  translatePage();
  Object.assign(byId("language"), { textContent: say("otherLanguage"), lang: language() === "vi" ? "en" : "vi" });
  listConversations();
}

function fit() {
  pane.close();
  pane.open = roomBeside.matches;
  pane.setAttribute("role", roomBeside.matches ? "complementary" : "dialog");
}

/** `opener` is given a conversation's id, or "" for a new one. */
export function startSide(opener, translated) {
  open = opener;
  for (const id of ["new", "new-small"]) byId(id).addEventListener("click", () => choose(""));
  byId("open-side").addEventListener("click", () => pane.showModal());
  byId("close-side").addEventListener("click", () => pane.close());
  byId("language").addEventListener("click", () => {
    saved.language.set(byId("language").lang);
    applyChoices();
    translated();
  });
  byId("theme").addEventListener("click", () => {
    const dark = byId("theme").getAttribute("aria-pressed") === "false";
    // Choosing what the system has goes back to following it.
    saved.theme.set(dark === prefersDark.matches ? "" : dark ? "dark" : "light");
    applyChoices();
  });
  closeFromOutside(pane);
  closeOnBack(pane, () => pane.matches(":modal"));
  pane.querySelector(".browse").addEventListener("click", () => roomBeside.matches || pane.close(), { capture: true });
  addEventListener("storage", applyChoices); // from another tab
  prefersDark.addEventListener("change", applyChoices);
  roomBeside.addEventListener("change", fit);
  fit();
  applyChoices();
}
