// The reader's place in a conversation: which turn is in view, and getting back to it after a reload.

import { byId } from "./dom.js";
import { followTurn } from "./evidence.js";
import { saved } from "./saved.js";

const READING_LINE = 0.35; // of the height; the turn that crosses it is the one in view
const SETTLED = 120; // milliseconds after scrolling

const [scroller, turns] = [byId("scroller"), byId("turns")];
const top = (element) => element.getBoundingClientRect().top - scroller.getBoundingClientRect().top;
const all = (selector) => [...turns.querySelectorAll(selector)];

function turnInView() {
  const isAtEnd = scroller.scrollTop + scroller.clientHeight > scroller.scrollHeight - 2;
  const line = scroller.clientHeight * (isAtEnd ? 1 : READING_LINE);
  return all(".turn").findLast((turn) => top(turn) < line) ?? turns.firstElementChild;
}

/** With its question, unless that is so long that the answer would start out of view. */
export function showTurn(turn) {
  const hidden = top(turn.querySelector(".answer") ?? turn) - scroller.clientHeight * READING_LINE;
  scroller.scrollTop += Math.max(top(turn), hidden);
  followTurn(turn);
}

function savePlace() {
  const turn = turnInView();
  if (!turn) return;
  saved.place.set({
    id: saved.current.get(),
    turn: all(".turn").indexOf(turn),
    offset: top(turn),
    unfolded: all("details").flatMap((fold, index) => (fold.open ? [index] : [])),
    evidence: all(".evidence").findIndex((link) => link.ariaExpanded === "true"),
  });
}

export function restorePlace(id) {
  const place = saved.place.get();
  const turn = place.id === id && all(".turn")[place.turn];
  if (!turn) return showTurn(turns.lastElementChild);
  all("details").forEach((fold, index) => (fold.open = place.unfolded.includes(index)));
  all(".evidence")[place.evidence]?.click();
  scroller.scrollTop += top(turn) - place.offset;
}

let settling;
scroller.addEventListener("scroll", () => {
  clearTimeout(settling);
  settling = setTimeout(() => {
    // The evidence that was asked for stays while its claims can be seen, and not only their last words.
    const link = turns.querySelector('.evidence[aria-expanded="true"]');
    const isWhole = link && top(link.closest(".part") ?? link) > -1;
    const isSeen = link && top(link) < scroller.clientHeight && (isWhole || top(link) > scroller.clientHeight * READING_LINE);
    if (!isSeen && turns.firstElementChild) followTurn(turnInView());
  }, SETTLED);
});
addEventListener("pagehide", savePlace);

// The focus is usually in the question box or on the pane's button, where these keys would do nothing.
addEventListener("keydown", (event) => {
  const direction = { PageDown: 1, PageUp: -1 }[event.key];
  if (!direction || event.ctrlKey || event.shiftKey || event.target.closest("dialog:modal, #excerpts")) return;
  event.preventDefault();
  scroller.scrollBy(0, direction * scroller.clientHeight * 0.85);
});
