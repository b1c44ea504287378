// The evidence pane: the source's own text, and the page of the PDF with the quote marked.

import { getBlob, getJson } from "./api.js";
import { button, byId, closeFromOutside, icon, make, runs } from "./dom.js";
import { closeOnBack } from "./history.js";
import { explain, say } from "./words.js";

const MAX_RUN = 100; // the most passages that the server gives at once
const MAX_QUOTE = 600;
const AROUND = 220; // characters of the text on each side of a quote
const LEGIBLE = 11; // pixels, the height of a marked line
const USUAL_LINE = 11; // points
const roomBeside = matchMedia("(min-width: 72rem)");

const pane = byId("evidence");
const citedBy = new WeakMap(); // by link: a list of citations for each group
let opener = null;

function setOpener(link) {
  opener?.setAttribute("aria-expanded", "false");
  opener = link;
  opener?.setAttribute("aria-expanded", "true");
}

export function closeEvidence() {
  setOpener(null);
  pane.close();
}

byId("close-evidence").addEventListener("click", closeEvidence);
pane.addEventListener("close", () => pane.open || closeEvidence());
roomBeside.addEventListener("change", closeEvidence);
closeFromOutside(pane);
closeOnBack(pane);

export function evidenceLink(cited, label) {
  const link = button(".link.evidence", toggle, icon("leaf"), label);
  link.setAttribute("aria-expanded", "false");
  link.setAttribute("aria-controls", "evidence");
  citedBy.set(link, cited);
  return link;
}

function toggle(link) {
  const wasOpen = link === opener;
  closeEvidence();
  if (wasOpen) return;
  link.focus({ preventScroll: true }); // The pane gives the focus back to where it was.
  if (roomBeside.matches) pane.show();
  else pane.showModal();
  // The chat may have become narrower.
  for (const element of [link.closest(".part"), link]) element?.scrollIntoView({ block: "nearest" });
  show(link);
}

/** An open pane must never seem to vouch for an answer whose evidence it does not show. */
export function followTurn(turn) {
  if (pane.open && !pane.matches(":modal") && !turn.contains(opener)) show(turn.querySelector(".evidence"));
}

async function show(link) {
  setOpener(link);
  byId("excerpts").replaceChildren(link ? make("p.waiting", say("looking")) : make("p.limitation", say("noEvidence")));
  const views = link && (await sourceViews(citedBy.get(link)));
  if (!link || link !== opener) return;
  byId("excerpts").replaceChildren(...views);
  byId("excerpts").querySelector("mark")?.scrollIntoView({ block: "nearest" });
}

function sourceViews(cited) {
  const follows = (one, next, run) =>
    one.document === next.document && [0, 1].includes(next.passage - one.passage) && run.length < MAX_RUN;
  const all = cited.flatMap((citations) => runs(citations, follows));
  const documents = [...new Set(all.map(([first]) => first.document))];
  return Promise.all(documents.map((id) => sourceView(all.filter(([first]) => first.document === id))));
}

function fetchExcerpt(run) {
  const [{ document: id, passage, quote }] = run;
  const query = new URLSearchParams({ count: run.at(-1).passage - passage + 1 });
  if (run.length === 1 && quote.length <= MAX_QUOTE) query.set("quote", quote); // It may be one clause.
  return getJson(`documents/${id}/passages/${passage}?${query}`);
}

async function sourceView(citedRuns) {
  const { entity, source } = citedRuns[0][0];
  const header = (product) => make("header", make("h3", entity), make("p", [product, source].filter(Boolean).join(" · ")));
  let excerpts;
  try {
    excerpts = await Promise.all(citedRuns.map(fetchExcerpt));
  } catch (failure) {
    return make("section.source", header(), make("p.notice", explain(failure)));
  }
  const [{ product, source_id: id }] = excerpts;
  const sheets = mergedSheets(excerpts);
  // Each page comes right after the text that is marked on it.
  const figures = [
    ...excerpts.map((excerpt, index) => [excerpt.page ?? 0, excerptView(excerpt, citedRuns[index])]),
    ...sheets.map((sheet) => [sheet.page, sheetView(id, sheet, citedRuns.flat())]),
  ];
  return make(
    "section.source",
    header(product),
    figures.sort(([one], [other]) => one - other).map(([, figure]) => figure),
    sheets.length && button(".link", (link) => download(id, source, link), say("download")),
  );
}

function pageNumbers(citations) {
  const span = (key, values) => {
    const numbers = [...new Set(values.filter(Boolean))];
    return numbers.length && say(key, numbers.join(", "));
  };
  const printed = span("printedPage", citations.map((citation) => citation.printed_page));
  return [printed, span("pdfPage", citations.map(({ page }) => page))].filter(Boolean).join(" · ");
}

function excerptView({ section, context, before, text, after, page }, citations) {
  const where = make("b", [...new Set([section, ...context])].filter(Boolean).join(" › "));
  const caption = make("figcaption", where, make("span", pageNumbers(citations)));
  // A table that could not be read has no quote. Its cells may be out of order, so its page speaks for it.
  if (!citations[0].quote) {
    return make("figure.excerpt", caption, page ? "" : [make("p.notice", say("jumbled")), make("blockquote", text)]);
  }
  const pieces = [before && `${before.length > AROUND ? before.slice(-AROUND).replace(/^\S*/, "…") : before}\n`];
  let done = 0;
  for (const { quote } of citations) {
    const start = text.indexOf(quote, done);
    if (start < 0) continue;
    pieces.push(text.slice(done, start), make("mark", quote));
    done = start + quote.length;
  }
  pieces.push(text.slice(done));
  pieces.push(after && `\n${after.length > AROUND ? after.slice(0, AROUND).replace(/\S*$/, "…") : after}`);
  return make("figure.excerpt", caption, make("blockquote", pieces));
}

function mergedSheets(excerpts) {
  const byPage = new Map();
  for (const sheet of excerpts.flatMap(({ sheets }) => sheets)) {
    byPage.set(sheet.page, { ...sheet, marks: [...(byPage.get(sheet.page)?.marks ?? []), ...sheet.marks] });
  }
  return [...byPage.values()];
}

const WHOLE = { left: 0, top: 0, right: 1, bottom: 1 };

/** The part of the page around the marks. */
function closeUp(marks) {
  const around = (low, high, least) => {
    const [from, to] = [Math.min(...marks.map((mark) => mark[low])), Math.max(...marks.map((mark) => mark[high]))];
    const size = Math.min(1, Math.max(least, to - from + 0.06));
    const start = Math.min(Math.max(0, (from + to - size) / 2), 1 - size);
    return { [low]: start, [high]: start + size };
  };
  return { ...around("left", "right", 0.42), ...around("top", "bottom", 0.2) };
}

function position(element, box, within = WHOLE) {
  const [width, height] = [within.right - within.left, within.bottom - within.top];
  element.style.left = `${(100 * (box.left - within.left)) / width}%`;
  element.style.top = `${(100 * (box.top - within.top)) / height}%`;
  element.style.width = `${(100 * (box.right - box.left)) / width}%`;
  element.style.height = `${(100 * (box.bottom - box.top)) / height}%`;
  return element;
}

function sheetView(source, { page, width, height, marks }, citations) {
  const picture = make("img");
  picture.alt = say("picture", String(page));
  const leaf = make("div.leaf", picture, marks.map((mark) => position(make("div.mark"), mark)));
  const frame = make("div.window", leaf);
  let whole = !marks.length;
  const zoom = button(".link", () => draw((whole = !whole)));

  function draw() {
    const part = whole ? WHOLE : closeUp(marks);
    frame.style.aspectRatio = (width * (part.right - part.left)) / (height * (part.bottom - part.top));
    position(leaf, WHOLE, part);
    // On a narrow screen the quote is scrolled sideways, and not shrunk until it cannot be read.
    // A table that has no marks is all there is to read, so its page is kept legible too.
    const marked = Math.max(...marks.map((mark) => mark.bottom - mark.top)) * height;
    const line = !marks.length ? USUAL_LINE : whole ? Infinity : marked;
    frame.style.minWidth = `${Math.min(1200, (LEGIBLE * width * (part.right - part.left)) / line)}px`;
    zoom.textContent = say(whole ? "quoteOnly" : "wholePage");
  }

  draw();
  // An <img> cannot send the key, so the picture is fetched.
  getBlob(`sources/${source}/pages/${page}`).then(
    (blob) => {
      picture.src = URL.createObjectURL(blob);
      picture.addEventListener("load", () => URL.revokeObjectURL(picture.src));
    },
    (failure) => frame.replaceWith(make("p.notice", explain(failure))),
  );
  const numbers = pageNumbers([citations.find((citation) => citation.page === page) ?? { page }]);
  const isQuoted = citations.some(({ quote }) => quote);
  const caption = make("figcaption", make("span", numbers), marks.length ? zoom : isQuoted && make("span", say("unmarked")));
  return make("figure.sheet", caption, make("div.wide", frame));
}

async function download(source, name, link) {
  try {
    const href = URL.createObjectURL(await getBlob(`sources/${source}/file`));
    Object.assign(make("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch (failure) {
    link.replaceWith(make("p.notice", explain(failure)));
  }
}
