"""HTML, as leniently as browsers read it."""

from collections.abc import Iterator
from html.parser import HTMLParser
from xml.etree.ElementTree import Element, SubElement

from assay.ask.documents import Dropped, Flow, Part
from assay.ask.errors import Unreadable
from assay.ask.language.words import tidy
from assay.ask.readers.files import MAX_DEPTH, decode_markup
from assay.ask.readers.markup import blocks_of, prepare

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


def page_parts(root: Element) -> Iterator[Part]:
    title = tidy(root.findtext(".//title") or "")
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
