"""HTML, as leniently as browsers read it."""

import re
from collections.abc import Iterator
from copy import deepcopy
from html.parser import HTMLParser
from itertools import groupby, pairwise
from xml.etree.ElementTree import Element, SubElement

from assay.ask.documents import OUTSIDE_MAIN, Dropped, Flow, Part
from assay.ask.errors import Unreadable
from assay.ask.language.quantities import has_dose
from assay.ask.language.words import tidy
from assay.ask.readers.files import MAX_DEPTH, decode_markup
from assay.ask.readers.markup import INLINE, NOT_SHOWN, blocks_of, prepare, take_out, text_of
from assay.ask.readers.styles import inline_styles
from assay.ask.readers.typography import NOTE_MARK, any_of

MAX_NOTE = 1000  # characters

_LIFTED = re.compile(r"vertical-align: ?(?:super|(?:text-)?top|[\d.]*[1-9])|(?<![\w-])top: ?-")
_ROW = re.compile(r"\b(?:row|tr|d-flex)\b|display: ?(?:flex|table-row|grid)")
_GRID = re.compile(r"grid-template-columns: ?(?:repeat\((\d{1,2})|([^;(]+)(?:;|$))")
_RELATED = re.compile(rf"{any_of('related')}:?")
_TITLES = {"h1", "h2", "h3", "h4", "h5", "h6", "dt", "summary"}
_TARGETS = ("aria-controls", "data-target", "data-bs-target")
_TAGS = {"table": "table", "grid": "table", "rowgroup": "tbody", "row": "tr", "cell": "td", "gridcell": "td"}
_TAGS |= {"columnheader": "th", "rowheader": "th", "fieldset": "details", "legend": "summary"}
VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}
_ENDS_PARAGRAPH = (
    "article aside blockquote details div dl fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header "
    "hr main nav ol p pre section summary table ul"
)
# An opening tag closes these, if one is open inside the nearest of those.
CLOSES = {
    "li": ({"li"}, {"ul", "ol"}),
    "dt": ({"dt", "dd"}, {"dl"}),
    "dd": ({"dt", "dd"}, {"dl"}),
    "td": ({"td", "th"}, {"tr", "table"}),
    "th": ({"td", "th"}, {"tr", "table"}),
    "tr": ({"tr"}, {"table"}),
    "tbody": ({"thead", "tbody"}, {"table"}),
    "body": ({"head"}, set()),
} | {tag: ({"p", "head"}, {"td", "th", "li", "div", "button"}) for tag in _ENDS_PARAGRAPH.split()}


class _Tree(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.open = [Element("root")]

    def _close(self, tags: set[str], within: set[str]) -> None:
        for depth in range(len(self.open) - 1, 0, -1):
            if self.open[depth].tag in tags:
                del self.open[depth:]
                return
            if self.open[depth].tag in within:
                return

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in CLOSES:
            self._close(*CLOSES[tag])
        element = SubElement(self.open[-1], tag, {name: value or "" for name, value in attrs})
        if tag not in VOID:
            self.open.append(element)
        if len(self.open) > MAX_DEPTH:
            raise Unreadable(f"its elements are nested more than {MAX_DEPTH} deep")

    def handle_endtag(self, tag: str) -> None:
        self._close({tag}, set())

    def handle_data(self, data: str) -> None:
        parent = self.open[-1]
        if len(parent):
            parent[-1].tail = (parent[-1].tail or "") + data
        else:
            parent.text = (parent.text or "") + data


def parse_html(html: str) -> Element:
    tree = _Tree()
    try:
        tree.feed(html)
        tree.close()
    except AssertionError as error:  # How html.parser refuses a broken declaration.
        raise Unreadable(f"its HTML is malformed ({error})") from None
    return tree.open[0]


def _place_footnotes(root: Element) -> None:
    """Puts each footnote where a raised link refers to it. At the page's end it would govern nothing."""
    targets = {
        f"#{element.get('id')}": element
        for element in root.iter()
        if "id" in element.attrib and element.tag in ("li", "p", "div", "aside") and _may_be_note(element)
    }
    texts: dict[Element, str] = {}
    for parent, mark in list(_raised_marks(root)) if targets else ():
        links = (targets.get(link.get("href", "")) for link in mark.iter("a"))
        for target in (target for target in links if target is not None and mark not in target.iter()):
            note = Element("footnote")
            note.text = texts.setdefault(target, text_of(target).rstrip("↩\ufe0e "))
            note.tail, mark.tail = mark.tail, None
            parent.insert(list(parent).index(mark) + 1, note)
    for target in texts:
        take_out(target, "")


def _may_be_note(element: Element) -> bool:
    has_parts = any(inner.tag in _TITLES or inner.tag == "table" for inner in element.iter())
    return not has_parts and len(text_of(element)) < MAX_NOTE


def _raised_marks(parent: Element) -> Iterator[tuple[Element, Element]]:
    """Each with its parent. A title cannot hold a note."""
    for child in parent:
        if child.tag == "sup" or (child.tag == "a" and child.find("sup") is not None):
            yield parent, child
        elif child.tag not in _TITLES:
            yield from _raised_marks(child)


def _keep_telling_footers(root: Element) -> None:
    """One that ends an article, or has a dose or a footnote, is more than navigation."""
    for part in [part for part in root.iter() if part.tag in ("article", "section", "main")]:
        for footer in part.iter("footer"):
            footer.tag = "div"
    linked = {link.get("href") for link in root.iter("a") if link.get("href") != "#"}
    for footer in root.iter("footer"):
        is_linked = any(f"#{inner.get('id', '')}" in linked and text_of(inner) for inner in footer.iter("li"))
        has_note = footer.find(".//sup") is not None or any(
            NOTE_MARK.match(text.strip()) for text in footer.itertext()
        )
        if is_linked or has_note or has_dose(text_of(footer)):
            footer.tag = "aside"


def _restore_tables(root: Element) -> None:
    """One may be built of other elements, and have its caption in a figure around it."""
    for element in root.iter():
        element.tag = _TAGS.get(element.get("role", ""), _TAGS.get(element.tag, element.tag))
        caption, tables = (
            element.find("figcaption"),
            element.findall(".//table") if element.tag == "figure" else [],
        )
        if caption is not None and len(tables) == 1 and tables[0].find("caption") is None:
            own = SubElement(tables[0], "caption")
            own.text = take_out(caption, "").text


def _restore_grids(root: Element) -> None:
    """Boxes that are laid out in rows of equal length are a table, whatever their elements."""
    for parent in list(root.iter()):
        if (count := _grid_columns(parent)) > 1 and not len(parent) % count and all(map(_is_cell, parent)):
            rows = [Element("div", {"class": "row"}) for _ in range(len(parent) // count)]
            for number, cell in enumerate(parent):
                rows[number // count].append(cell)
            parent[:] = rows
        for count, run in groupby(list(parent), _cells_in_row):
            if count > 1 and len(rows := list(run)) > 1:
                _as_table(parent, rows)


def _grid_columns(element: Element) -> int:
    found = _GRID.search(element.get("style", ""))
    return 0 if not found else int(found[1]) if found[1] else len(found[2].split())


def _is_cell(element: Element) -> bool:
    has_parts = any(inner.tag in (*_TITLES, "table", "div", "ul", "ol") for inner in element.iterfind(".//*"))
    return element.tag in ("div", "span") and not has_parts and not (element.tail or "").strip()


def _cells_in_row(element: Element) -> int:
    is_row = element.tag == "div" and _ROW.search(f"{element.get('class', '')} {element.get('style', '')}")
    has_own_text = (element.text or "").strip() or (element.tail or "").strip()
    return len(element) if is_row and not has_own_text and all(map(_is_cell, element)) else 0


def _as_table(parent: Element, rows: list[Element]) -> None:
    table, start = Element("table"), list(parent).index(rows[0])
    table[:], parent[start : start + len(rows)] = rows, [table]
    for row in rows:
        row.tag = "tr"
        for cell in row:
            cell.tag = "th" if "bold" in row.get("style", "") else "td"


def _mark_related(root: Element) -> None:
    """A box that points to other articles is navigation, and may speak of any drug."""
    for box in (each for each in root.iter() if each.tag in ("aside", "div", "section") and len(each)):
        if not (box.text or "").strip() and len(box[0]) < 2 and _RELATED.fullmatch(text_of(box[0])):
            box.tag = "nav"


def _nest_lists(root: Element) -> None:
    """A list that stands between another's items is shown beneath the one before it."""
    for outer in [each for each in root.iter() if each.tag in ("ul", "ol")]:
        item = None
        for child in list(outer):
            if child.tag in ("ul", "ol") and item is not None:
                outer.remove(child)
                item.append(child)
            item = child if child.tag == "li" else item


def _show_tooltips(root: Element) -> None:
    for element in [each for each in root.iter() if each.tag in INLINE and has_dose(each.get("title", ""))]:
        SubElement(element, "footnote").text = element.get("title")


def _repeat_shared_definitions(root: Element) -> None:
    """Terms in a row each have the definitions after them."""
    for terms in list(root.iter("dl")):
        runs = [list(run) for _, run in groupby(terms, lambda each: each.tag)]
        for names, definitions in pairwise(runs):
            for name in names[:-1] if (names[0].tag, definitions[0].tag) == ("dt", "dd") else ():
                place = list(terms).index(name) + 1
                terms[place:place] = deepcopy(definitions)


def _part_figures(root: Element) -> None:
    """Digits that touch are one figure only if they are set alike, which a linked style sheet may undo."""
    for parent in root.iter():
        before = parent.text or ""
        for child in parent:
            if (
                child.tag in ("span", "small", "font")
                and _LIFTED.search(child.get("style", ""))
                and len(text_of(child)) < 6
            ):
                child.tag = "sup"
            elif child.tag == "span" and "class" in child.attrib and (child.text or "").isdecimal():
                child.text = (
                    f"{' ' * before[-1:].isdigit()}{child.text}{' ' * (child.tail or '')[:1].isdigit()}"
                )
            elif child.tag == "span" and "class" in child.attrib and text_of(child)[-1:].isalpha():
                child.tail = re.sub(r"^(?=\d)", " ", child.tail or "")
            before = child.tail or ""
        for first, second in pairwise(parent):
            are_boxes = (
                first.tag == second.tag == "span" and "class" in first.attrib and "class" in second.attrib
            )
            if are_boxes and not first.tail and re.match(r"[\dA-ZĐ<>≤≥]", second.text or ""):
                first.tail = " "


def _is_untitled_dose(target: Element | None) -> bool:
    if target is None or target.tag not in ("div", "section"):
        return False
    is_titled = any(inner.tag in _TITLES for inner in target.iter()) or target.get("class", "").endswith(
        "note"
    )
    return not is_titled and has_dose(text_of(target))


def _open_panels(root: Element) -> None:
    """A tab or an accordion's button is the heading of the panel that it shows."""
    by_id = {element.get("id"): element for element in root.iter() if "id" in element.attrib}
    panels = (element for element in root.iter() if element.get("role") == "tabpanel")
    named = {panel: by_id[name] for panel in panels if (name := panel.get("aria-labelledby")) in by_id}
    listed = set(root.iterfind(".//li/a"))
    for control in root.iter():
        is_tab = control.get("role") == "tab" or any(name.endswith("-toggle") for name in control.attrib)
        is_tab |= control in listed and _is_untitled_dose(by_id.get(control.get("href", "")[1:]))
        targets = (control.get(name, "").lstrip("#") for name in (*_TARGETS, *["href"] * is_tab))
        named |= {by_id[target]: control for target in targets if target in by_id}
    in_titles = {inner for title in root.iter() if title.tag in _TITLES for inner in title.iter()}
    for panel, control in named.items():
        if control in panel.iter() or panel.tag in NOT_SHOWN:
            continue
        panel.attrib.clear()
        if control in in_titles:
            control.tag = "span"
            continue
        summary = Element("summary")
        summary.text, summary.tail = take_out(control, "").text, panel.text
        panel.tag, panel.text = "details", None
        panel.insert(0, summary)


def _keep_heading_buttons(root: Element) -> None:
    """One that names no panel still heads it, if it stands in a heading or right above a dose."""
    for parent in root.iter():
        for button, following in zip(parent, [*parent[1:], None], strict=False):
            if button.tag == "button" and parent.tag in _TITLES:
                button.tag = "span"
            elif button.tag == "button" and following is not None and has_dose(text_of(following)):
                button.tag, button.attrib, following.attrib = "p", {"style": "font-weight: bold"}, {}


def page_parts(root: Element) -> Iterator[Part]:
    title = tidy(root.findtext(".//title") or "")
    inline_styles(root)
    _restore_tables(root)
    _restore_grids(root)
    _nest_lists(root)
    _show_tooltips(root)
    _repeat_shared_definitions(root)
    _part_figures(root)
    _open_panels(root)
    _keep_heading_buttons(root)
    _place_footnotes(root)
    _keep_telling_footers(root)
    _mark_related(root)
    yield from prepare(root)
    main = root.find(".//main")
    blocks = list(blocks_of(root if main is None else main))
    if main is not None:
        main.text = None
        del main[:]
        yield Dropped("".join(root.itertext()), OUTSIDE_MAIN)
    yield Flow(blocks, title)


def read_html(content: bytes) -> Iterator[Part]:
    return page_parts(parse_html(decode_markup(content)))
