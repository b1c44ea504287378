// Copied text goes into notes and messages, so it takes its conditions, its limits and its source along.

const LIMITS = ":scope > :is(.notice, .warning, .limits-part, .limitation)";

const tidy = (text) => text.replace(/[ \t]+\n/g, "\n").replace(/\n{3,}/g, "\n\n").trim();

/** The text of what is shown: a line for each paragraph, item or row, with no controls. */
function linesOf(element) {
  if (element.matches("button:not(.choice), summary, .replies, details:not([open])")) return [];
  if (element.matches("tr")) return [[...element.cells].map((cell) => cell.textContent).join(" | ")];
  if (element.matches("li")) return [`- ${element.textContent}`];
  if (element.matches(".cite")) return [element.dataset.full, ""];
  if (element.matches("p, h3, h4") && !element.querySelector("button")) return [element.textContent];
  return [...element.children].flatMap(linesOf);
}

let wanted = null;

/** Unlike the Clipboard API, this also works on a page that is served without TLS. */
export function copyAnswer(view) {
  wanted = tidy(linesOf(view).join("\n"));
  const isCopied = document.execCommand("copy");
  wanted = null;
  return isCopied;
}

function selected() {
  const selection = getSelection();
  const parts = [...document.querySelectorAll("#turns .part")].filter((part) => selection.containsNode(part, true));
  if (selection.isCollapsed || !parts.length) return null;
  const group = selection.getRangeAt(0).startContainer.parentElement.closest("[data-context]");
  const text = tidy(selection.toString());
  const context = group?.dataset.context && !text.includes(group.dataset.context) ? `${group.dataset.context}\n` : "";
  const answers = [...new Set(parts.map((part) => part.closest(".answer")))];
  const limits = answers.flatMap((answer) => [...answer.querySelectorAll(LIMITS)].flatMap(linesOf));
  const sources = parts.map((part) => part.querySelector(".cite").dataset.full);
  const added = [...new Set([...limits, ...sources])].filter((line) => line && !text.includes(line));
  return `${context}${text}\n${added.join("\n")}`;
}

document.addEventListener("copy", (event) => {
  const text = wanted ?? (event.target.matches?.("input, textarea") ? null : selected());
  if (text === null) return;
  event.clipboardData.setData("text/plain", text);
  event.preventDefault();
});
