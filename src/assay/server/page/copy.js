// Copied text goes into notes and messages, so it takes its conditions, its limits and its source along.

const CLAIMS = "#turns .part :is(.group p, .group li, tbody tr)";

const tidy = (text) => text.replace(/[ \t]+\n/g, "\n").replace(/\n{3,}/g, "\n\n").trim();

/** The text of what is shown: a line for each paragraph, item or row, with no controls. */
function linesOf(element, isLeftOut = () => false) {
  if (isLeftOut(element) || element.matches("button:not(.choice), summary, .replies, .regimens thead, details:not([open])")) return [];
  if (element.matches("tr")) return [[...element.cells].map((cell) => cell.textContent).join(" | ")];
  if (element.matches("li")) return [`- ${element.textContent}`];
  if (element.matches(".cite")) return [element.dataset.full, ""];
  if (element.matches("p, h3, h4") && !element.querySelector("button")) return [element.textContent];
  return [...element.children].flatMap((child) => linesOf(child, isLeftOut));
}

let wanted = null;

/** Unlike the Clipboard API, this also works on a page that is served without TLS. */
export function copyAnswer(view) {
  wanted = tidy(linesOf(view).join("\n"));
  const isCopied = document.execCommand("copy");
  wanted = null;
  return isCopied;
}

/** Any part of an answer may limit the selected words, so only other regimens and the unselected rest are left out. */
function selected() {
  const selection = getSelection();
  if (selection.isCollapsed) return null;
  const touched = [...document.querySelectorAll(CLAIMS)].filter((claim) => isTouched(claim, selection.getRangeAt(0)));
  if (!touched.length) return null;
  const answers = [...new Set(touched.map((claim) => claim.closest(".answer")))];
  const isTouchedIn = (element) => touched.some((claim) => element.contains(claim));
  const isOtherRow = (element) => element.matches(".regimens tr") && isTouchedIn(element.closest("table"));
  const isLeftOut = (element) => (isOtherRow(element) || element.matches(".rest-part")) && !isTouchedIn(element);
  return tidy(answers.flatMap((answer) => [...linesOf(answer, isLeftOut), ""]).join("\n"));
}

/** A triple click ends at the start of the next paragraph, and selects none of it. */
function isTouched(claim, range) {
  const shared = document.createRange();
  shared.selectNodeContents(claim);
  if (claim.contains(range.startContainer)) shared.setStart(range.startContainer, range.startOffset);
  if (claim.contains(range.endContainer)) shared.setEnd(range.endContainer, range.endOffset);
  return range.intersectsNode(claim) && Boolean(shared.toString().trim());
}

document.addEventListener("copy", (event) => {
  const text = wanted ?? (event.target.matches?.("input, textarea") ? null : selected());
  if (text === null) return;
  event.clipboardData.setData("text/plain", text);
  event.preventDefault();
});
