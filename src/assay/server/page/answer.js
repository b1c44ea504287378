// An answer, laid out as its plan says: lead, warnings, groups, limitation, quick replies.

import { button, icon, make, runs } from "./dom.js";
import { toggleEvidence } from "./evidence.js";
import { say } from "./words.js";

const CELL_BREAK = " | ";
const PARAGRAPH = 320; // characters

export const notice = (text) => make("p.notice", icon("alert"), make("span", text));

export function replies(texts, send) {
  return texts.map((text) => button("", () => send(text), text));
}

/** A claim that has arrived ahead of the plan, under the headings that govern it. */
export function earlyClaim({ text, context }) {
  return make("div.group", heading(context), make("p", text));
}

export function answerView({ decision, claims, plan }, send) {
  const view = make(
    `div.answer.${decision}`,
    plan.lead && make("p.lead", plan.lead),
    plan.warnings.map(notice),
    runs(plan.groups, (one, next) => one.title === next.title).map((groups) => part(groups, claims, plan)),
    plan.limitation && make("p.limitation", plan.limitation),
    plan.see?.length && make("p", evidenceLink(plan.see.map((place) => [place]), say("showPage", "", plan.language))),
    plan.quick_replies.length && make("div.replies", replies(plan.quick_replies, send)),
  );
  view.lang = plan.language;
  return view;
}

function heading(context) {
  return context.length && make("h4", context.join(" › "));
}

function evidenceLink(cited, label) {
  const link = button(".link", () => toggleEvidence(link, cited), icon("leaf"), label);
  link.setAttribute("aria-expanded", "false");
  link.setAttribute("aria-controls", "evidence");
  return link;
}

/** Groups that share a title share one link to their evidence. */
function part(groups, claims, plan) {
  const cited = groups.map((group) => group.claims.flatMap((index) => claims[index].citations));
  return make(
    groups.some((group) => group.warning) ? "section.part.warning" : "section.part",
    groups[0].title && make("h3", groups[0].title),
    groups.map((group, place) => groupView(group, claims, groups.slice(0, place))),
    make("footer", evidenceLink(cited, plan.evidence_label), make("span", places(cited.flat(), plan.language))),
  );
}

function groupView({ layout, context, claims: indexes }, claims, earlier) {
  const texts = indexes.map((index) => claims[index].text);
  if (layout === "table") return make("div.group", heading(context.slice(0, -1)), table(context.at(-1), texts));
  const above = earlier.findLast((group) => group.context.length)?.context ?? [];
  const body = layout === "list" ? make("ul", texts.map((text) => make("li", text))) : prose(texts);
  if (context.length) {
    const repeated = earlier.at(-1)?.context.join("\n") === context.join("\n");
    return make("div.group", !repeated && heading(context), body);
  }
  // Text for everyone must not seem to stand under "Children", only because it comes next.
  const governed = above.every((line) => claims[indexes[0]].context.includes(line));
  return make(governed ? "div.group" : "div.group.apart", body);
}

/** Short paragraphs. A claim that is no whole sentence ends one, lest it be read into the next. */
function prose(texts) {
  const fits = (last, next, run) => /[.!?]$/.test(last) && run.join(" ").length + next.length < PARAGRAPH;
  return runs(texts, fits).map((run) => make("p", run.join(" ")));
}

function table(headings, rows) {
  const row = (text, cell) => make("tr", text.split(CELL_BREAK).map((content) => make(cell, content)));
  const body = make("tbody", rows.map((text) => row(text, "td")));
  return make("div.wide", make("table", make("thead", row(headings, "th")), body));
}

/** As in "formulary.pdf, p. 411, 412". */
function places(citations, language) {
  const pages = new Map(citations.map(({ source }) => [source, new Set()]));
  for (const { source, page, printed_page: printed } of citations) {
    if (printed ?? page) pages.get(source).add(printed ?? page);
  }
  const place = ([source, numbers]) =>
    numbers.size ? `${source}, ${say("shortPage", [...numbers].join(", "), language)}` : source;
  return [...pages].map(place).join("; ");
}
