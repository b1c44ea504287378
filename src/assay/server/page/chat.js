// The conversation on the screen: asking, waiting, and loading one again.

import { answerView, earlyClaim, notice } from "./answer.js";
import { ask, getJson } from "./api.js";
import { startCatalogue } from "./catalogue.js";
import { button, byId, make } from "./dom.js";
import { closeEvidence } from "./evidence.js";
import { restorePlace, showTurn } from "./place.js";
import { saved } from "./saved.js";
import { forget, listConversations, remember, startSide } from "./side.js";
import { fillWelcome } from "./welcome.js";
import { explain, say } from "./words.js";

const MAX_QUESTION = 2000;
const MAX_TURNS = 1000;
const hasKeyboard = matchMedia("(pointer: fine)"); // Elsewhere, focus would raise one over the answer.

const [turns, box] = [byId("turns"), byId("question")];

// Replaced whenever another conversation is opened, so that a late reply can tell it is no longer shown.
let shown = { id: "", busy: false };

const turnView = (question, ...rest) => make("article.turn", make("h2.asked", question), ...rest);

function setBusy(conversation, busy) {
  conversation.busy = busy;
  byId("send").disabled = shown.busy;
}

function failureView(failure, again) {
  const gone = failure.code === "unknown_conversation";
  const next = gone ? button("", () => open(""), say("new")) : button("", again, say("again"));
  return make("div.answer.failed", notice(explain(failure)), failure.code !== "invalid" && make("div.replies", next));
}

async function send(question, replyTo) {
  const conversation = shown;
  if (conversation.busy) return;
  setBusy(conversation, true);
  const waiting = make("p.waiting", say("looking"));
  const draft = make("div.answer.draft", waiting);
  const turn = turnView(question, draft);
  byId("welcome").hidden = true;
  turns.append(turn);
  showTurn(turn);
  if (hasKeyboard.matches) box.focus();

  function hear(name, data) {
    if (name === "claim") waiting.before(earlyClaim(data));
    else if (data.frame?.entities.length) waiting.textContent = say("lookingFor", data.frame.entities.join(", "));
  }

  let view;
  try {
    const answer = await ask(question, conversation.id, replyTo, hear);
    conversation.id = answer.conversation;
    if (conversation === shown) saved.current.set(conversation.id);
    remember(conversation.id, question, answer.frame.entities);
    view = answerView(answer, send);
  } catch (failure) {
    // Any claims that did arrive go too: part of an answer must not pass for the whole.
    view = failureView(failure, () => {
      turn.remove();
      send(question, replyTo);
    });
  }
  draft.replaceWith(view);
  setBusy(conversation, false);
  if (conversation === shown) {
    showTurn(turn);
    byId("spoken").textContent = view.innerText;
  } else if (conversation.id && conversation.id === shown.id) {
    open(shown.id); // It was left, and opened again, while this was answered.
  }
}

async function open(id) {
  const conversation = (shown = { id, busy: false });
  saved.current.set(id);
  listConversations();
  closeEvidence();
  turns.replaceChildren();
  byId("spoken").textContent = "";
  byId("welcome").hidden = Boolean(id);
  setBusy(conversation, Boolean(id));
  if (hasKeyboard.matches && !document.activeElement?.closest("#conversations")) box.focus();
  if (!id) return fillWelcome(send);
  let views;
  try {
    const { turns: past } = await getJson(`conversations/${id}?last=${MAX_TURNS}`);
    views = past.map(({ question, answer }) => turnView(question, answerView(answer, send)));
    if (past[0].number > 1) views.unshift(make("p.turn.limitation", say("earlier", past[0].number - 1)));
  } catch (failure) {
    if (failure.code === "unknown_conversation") forget(id);
    views = [make("div.turn", failureView(failure, () => open(id)))];
  }
  setBusy(conversation, false);
  if (conversation !== shown) return;
  turns.replaceChildren(...views);
  restorePlace(id);
  saved.place.set({});
}

function setQuestion(text) {
  if (box.value !== text) box.value = text;
  saved.draft.set(text);
  const tooLong = [...text.normalize()].length > MAX_QUESTION;
  box.setCustomValidity(tooLong ? say("tooLong", MAX_QUESTION) : "");
  box.style.height = "auto";
  if (text) box.style.height = `${box.scrollHeight}px`;
}

box.addEventListener("input", () => setQuestion(box.value));
box.addEventListener("keydown", (event) => {
  // With Telex and other input methods, Enter may only end the word that is being composed.
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
  event.preventDefault();
  byId("asking").requestSubmit();
});
byId("asking").addEventListener("submit", (event) => {
  event.preventDefault();
  const question = box.value.trim();
  if (!question || shown.busy) return;
  setQuestion("");
  if (!hasKeyboard.matches) box.blur();
  send(question);
});
addEventListener("keydown", (event) => {
  if (document.querySelector("dialog:modal")) return;
  if (event.key === "Escape") closeEvidence();
  if (event.key === "/" && !event.target.matches("input, textarea")) {
    event.preventDefault();
    box.focus();
  }
});

startSide(open, () => byId("welcome").hidden || fillWelcome(send));
startCatalogue((name) => {
  setQuestion(`${name}: `);
  box.focus();
});
setQuestion(saved.draft.get());
open(saved.current.get());
