"""HTML, as leniently as browsers read it."""

from collections.abc import Iterator
from html.parser import HTMLParser
from xml.etree.ElementTree import Element, SubElement

from assay.ask.documents import Dropped, Flow, Part
from assay.ask.errors import Unreadable
from assay.ask.language.quantities import has_dose
from assay.ask.language.words import tidy
from assay.ask.readers.files import MAX_DEPTH, decode_markup
from assay.ask.readers.markup import blocks_of, prepare, take_out, text_of
from assay.ask.readers.typography import NOTE_MARK

MAX_NOTE = 1000  # characters

_TITLES = {"h1", "h2", "h3", "h4", "h5", "h6", "dt", "summary"}
VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}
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
} | {
    tag: ({"p", "head"}, {"td", "li", "div"})
    for tag in ("p", "ul", "ol", "table", "div", "h1", "h2", "h3", "h4")
}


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
    """One with a dose or a footnote is more than navigation."""
    linked = {link.get("href") for link in root.iter("a") if link.get("href") != "#"}
    for footer in root.iter("footer"):
        is_linked = any(f"#{inner.get('id', '')}" in linked and text_of(inner) for inner in footer.iter("li"))
        has_note = footer.find(".//sup") is not None or any(
            NOTE_MARK.match(text.strip()) for text in footer.itertext()
        )
        if is_linked or has_note or has_dose(text_of(footer)):
            footer.tag = "aside"


def page_parts(root: Element) -> Iterator[Part]:
    title = tidy(root.findtext(".//title") or "")
    _place_footnotes(root)
    _keep_telling_footers(root)
    yield from prepare(root)
    main = root.find(".//main")
    blocks = list(blocks_of(root if main is None else main))
    if main is not None:
        main.text = None
        del main[:]
        yield Dropped("".join(root.itertext()), "text outside the page's main part")
    yield Flow(blocks, title)


def read_html(content: bytes) -> Iterator[Part]:
    return page_parts(parse_html(decode_markup(content)))
