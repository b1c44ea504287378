// An answer, laid out as its plan says: the answer itself, its limits, and the rest folded.

import { openCatalogue } from "./catalogue.js";
import { copyAnswer } from "./copy.js";
import { button, icon, make, runs } from "./dom.js";
import { evidenceLink } from "./evidence.js";
import { say } from "./words.js";

const CELL_BREAK = " | ";
const FIGURE = /(\d[\d.,]*(?: \d{3})*(?: ?[-–] ?\d[\d.,]*(?: \d{3})*)? \p{L}{1,10}(?!\p{L}))/u;
const LONG_CONTEXT = 80; // characters
const PARAGRAPH = 320; // characters

export const notice = (text) => make("p.notice", icon("alert"), make("span", text));

export function replies(texts, send) {
  return texts.map((text) => button("", () => send(text), text));
}

/** A claim that has arrived ahead of the plan, under the headings that govern it. */
export function earlyClaim({ text, context }) {
  return make("div.group", heading(context), make("p", text));
}

export function answerView({ decision, claims, plan, trace }, ask) {
  const send = (reply) => ask(reply, trace); // A row or a button goes on from its own answer, however old.
  const tabled = new Set(plan.regimens?.rows.map((row) => row.claim));
  const groups = plan.groups
    .map((group) => ({ ...group, claims: group.claims.filter((index) => !tabled.has(index)) }))
    .filter((group) => group.claims.length);
  const tablePlace = Math.min(...tabled); // It stands where its first claim would.
  const parts = (role, isWanted = () => true) => {
    const own = groups.filter((group) => group.role === role && isWanted(group.claims[0]));
    const before = role === "limits" && !plan.regimens ? groups.findLast((group) => group.role === "answer") : null;
    const titled = runs(own, (one, next) => one.title === next.title);
    return titled.map((run, place) => part(run, claims, plan, !place && before?.title === run[0].title));
  };
  const rest = parts("rest");
  const view = make(
    `div.answer.${decision}`,
    plan.lead && make("p.lead", plan.lead),
    plan.warnings.map(notice),
    parts("answer", (claim) => claim < tablePlace),
    plan.regimens && regimensView(plan.regimens, claims, plan, send),
    parts("answer", (claim) => claim > tablePlace),
    parts("limits"),
    plan.entities.length && entitiesView(plan, send),
    plan.limitation && make("p.limitation", plan.limitation),
    plan.see.length && make("p", evidenceLink(plan.see.map((place) => [place]), say("showPage", "", plan.language))),
    rest.length && make("details.rest", make("summary", plan.more_label || say("rest", "", plan.language)), rest),
    replyButtons(plan, send),
  );
  if (claims.length) view.querySelector(".part footer").append(copyButton(view, plan.language));
  view.lang = plan.language;
  return view;
}

/** A row of the table of regimens is a reply already. */
function replyButtons({ quick_replies: texts, regimens }, send) {
  const others = texts.filter((text) => !regimens?.rows.some((row) => row.reply === text));
  return others.length && make("div.replies", replies(others, send));
}

function entitiesView({ entities, language }, send) {
  const browse = button(".link", openCatalogue, icon("book"), say("browse", "", language));
  return make("div.names", make("div.replies", replies(entities, send)), browse);
}

function copyButton(view, language) {
  const label = make("span", say("copy", "", language));
  const copy = () => {
    label.textContent = say(copyAnswer(view) ? "copied" : "notCopied", "", language);
    setTimeout(() => (label.textContent = say("copy", "", language)), 2000);
  };
  return button(".link.copy", copy, icon("sheets"), label);
}

function heading(context) {
  return context.length && make("h4", context.join(" › "));
}

function footer(cited, plan) {
  const citations = cited.flat();
  const cite = make("span.cite", places(citations, plan.language));
  const sections = new Set(citations.map(({ entity, section }) => `${entity}, ${section}`));
  cite.dataset.full = say("source", `${[...sections].join("; ")}. ${cite.textContent}`, plan.language);
  return make("footer", evidenceLink(cited, plan.evidence_label), cite);
}

/** Groups that share a title share one link to their evidence. */
function part(groups, claims, plan, goesOn) {
  const cited = groups.map((group) => group.claims.flatMap((index) => claims[index].citations));
  return make(
    `section.part.${groups[0].role}-part${groups.some((group) => group.warning) ? ".warning" : ""}`,
    groups[0].title && !goesOn && make("h3", groups[0].title),
    groups.map((group, place) => groupView(group, claims, groups.slice(0, place))),
    footer(cited, plan),
  );
}

function regimensView({ columns, rows }, claims, plan, send) {
  const contexts = rows.map((row) => claims[row.claim].context.filter((line) => !line.includes(CELL_BREAK)));
  const common = contexts[0].filter((line) => contexts.every((context) => context.includes(line)));
  const rowView = ({ scope, claim, reply }, place) => {
    // A scope is a summary, so whatever else governs the dose stands with it.
    const unsaid = contexts[place].filter((line) => !common.includes(line) && !scope.toLowerCase().includes(line.toLowerCase()));
    const dose = make("td", regimenText(claims[claim], scope, columns.at(-1)), unsaid.length && make("small", ` (${unsaid.join(" › ")})`));
    const row = make("tr", make("th", make("button.choice", scope)), dose);
    row.firstChild.scope = "row";
    // Only its head asks. The dose beside it is there to be read and selected.
    row.firstChild.addEventListener("click", ({ target, detail: clicks }) => {
      if (clicks < 2 && (target.matches(".choice") || getSelection().isCollapsed)) send(reply);
    });
    return row;
  };
  const head = make("thead", make("tr", columns.map((column) => make("th", column))));
  const cited = rows.flatMap((row) => claims[row.claim].citations).sort((one, other) => one.passage - other.passage);
  const table = make("table.regimens", head, make("tbody", rows.map(rowView)));
  return make("section.part", heading(common), table, footer([cited], plan));
}

/** Without what its scope says already. A table's cells keep their column headings. */
function regimenText({ text, context }, scope, column) {
  const [cells, heads] = [text.split(CELL_BREAK), context.at(-1)?.split(CELL_BREAK) ?? []];
  if (cells.length > 1 && heads.length === cells.length) {
    const said = cells.map((cell, place) => (cell && heads[place] && heads[place] !== column ? `${heads[place]}: ${cell}` : cell));
    return figures(said.filter((cell) => cell && !`, ${scope}, `.includes(`, ${cell}, `)).join("; ") || text);
  }
  const [, label, rest] = text.match(/^([^:]+): (.+)$/s) ?? [];
  return figures(label && (scope === label || scope.endsWith(`, ${label}`)) ? rest : text);
}

/** A line must not end within "1 600 mg", or its next would open with 600 mg. */
function figures(text) {
  return text.split(FIGURE).map((piece, place) => (place % 2 ? make("span.figure", piece) : piece));
}

function groupView({ layout, context, claims: indexes }, claims, earlier) {
  const texts = indexes.map((index) => claims[index].text);
  if (layout === "table") {
    const isHeaded = context.at(-1)?.includes(CELL_BREAK);
    return make("div.group", heading(isHeaded ? context.slice(0, -1) : context), table(isHeaded && context.at(-1), texts));
  }
  const above = earlier.findLast((group) => group.context.length)?.context ?? [];
  const body = layout === "list" ? make("ul", texts.map((text) => make("li", figures(text)))) : prose(texts);
  if (context.length) {
    return make("div.group", heading(changed(context, earlier.at(-1)?.context ?? [])), body);
  }
  // Text for everyone must not seem to stand under "Children", only because it comes next.
  const governed = above.every((line) => claims[indexes[0]].context.includes(line));
  return make(governed ? "div.group" : "div.group.apart", body);
}

/** Long headings that stand right above are not said again. */
function changed(context, last) {
  const shared = context.findIndex((line, place) => line !== last[place]);
  if (shared < 0) return context.length === last.length ? [] : context;
  return context.slice(0, shared).join("").length > LONG_CONTEXT ? ["…", ...context.slice(shared)] : context;
}

/** Short paragraphs. A claim that is no whole sentence ends one, lest it be read into the next. */
function prose(texts) {
  const fits = (last, next, run) => /[.!?]$/.test(last) && run.join(" ").length + next.length < PARAGRAPH;
  return runs(texts, fits).map((run) => make("p", figures(run.join(" "))));
}

function table(headings, rows) {
  const row = (text, cell) => make("tr", text.split(CELL_BREAK).map((content) => make(cell, content)));
  const body = make("tbody", rows.map((text) => row(text, "td")));
  return make("div.wide", make("table", headings && make("thead", row(headings, "th")), body));
}

/** As in "formulary.pdf, p. 411, 412". A page with no printed number is named as the PDF's. */
function places(citations, language) {
  const place = (source) => {
    const own = citations.filter((citation) => citation.source === source);
    const pages = (key, numbers) => numbers.length && say(key, [...new Set(numbers)].join(", "), language);
    const printed = own.map((citation) => citation.printed_page).filter(Boolean);
    const unprinted = own.filter((citation) => citation.page && !citation.printed_page).map(({ page }) => page);
    return [source, pages("shortPage", printed), pages("shortPdfPage", unprinted)].filter(Boolean).join(", ");
  };
  return [...new Set(citations.map(({ source }) => source))].map(place).join("; ");
}
