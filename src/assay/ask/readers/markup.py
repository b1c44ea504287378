"""HTML, Markdown by way of HTML, and the same kinds of element in SPL."""

import re
from collections.abc import Iterator
from html.parser import HTMLParser
from xml.etree.ElementTree import Element, SubElement

from markdown_it import MarkdownIt

from assay.ask.documents import Block, Flow
from assay.ask.errors import Unreadable
from assay.ask.language.words import tidy
from assay.ask.readers.files import MAX_DEPTH, decode
from assay.ask.readers.tables import Cell, span, table_blocks
from assay.ask.readers.text import BULLET

_HIDDEN = {
    "script",
    "style",
    "head",
    "nav",
    "footer",
    "template",
    "noscript",
    "svg",
    "select",
    "button",
    "del",
    "s",
}
_INLINE = {
    "a",
    "abbr",
    "b",
    "big",
    "cite",
    "code",
    "content",
    "em",
    "font",
    "i",
    "ins",
    "kbd",
    "linkHtml",
    "mark",
} | {
    *(
        "q",
        "samp",
        "small",
        "span",
        "strong",
        "sub",
        "sup",
        "tt",
        "u",
        "var",
        "img",
        "wbr",
        "footnote",
        "footnoteRef",
    )
}
_EMPHASIS = {"b", "strong", "i", "em", "u"}
_VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}
# An opening tag closes these, if one is open inside the nearest of those.
_CLOSES = {
    "li": ({"li"}, {"ul", "ol"}),
    "dt": ({"dt", "dd"}, {"dl"}),
    "dd": ({"dt", "dd"}, {"dl"}),
    "td": ({"td", "th"}, {"tr", "table"}),
    "th": ({"td", "th"}, {"tr", "table"}),
    "tr": ({"tr"}, {"table"}),
    "tbody": ({"thead", "tbody"}, {"table"}),
    "body": ({"head"}, set()),
} | {tag: ({"p"}, {"td", "li", "div"}) for tag in ("p", "ul", "ol", "table", "div", "h1", "h2", "h3", "h4")}
_RAISED = str.maketrans("0123456789-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻")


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
        if tag in _CLOSES:
            self._close(*_CLOSES[tag])
        element = SubElement(self.open[-1], tag, {name: value or "" for name, value in attrs})
        if tag not in _VOID:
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


def _flow(html: str) -> Flow:
    tree = _Tree()
    try:
        tree.feed(html)
        tree.close()
    except AssertionError as error:  # How html.parser refuses a broken declaration.
        raise Unreadable(f"its HTML is malformed ({error})") from None
    root = tree.open[0]
    main = root.find(".//main")
    return Flow(list(blocks_of(root if main is None else main)), tidy(root.findtext(".//title") or ""))


def read_html(content: bytes) -> Iterator[Flow]:
    yield _flow(decode(content))


def read_markdown(content: bytes) -> Iterator[Flow]:
    text = re.sub(r"\A\s*---\n(?:\w+:.*\n|[ \t-].*\n)+---\n", "", decode(content))
    # A converter's indentation is not code, and "<tuổi>" or "<file>" is not a tag.
    markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"]).disable("code")
    known = "|".join(
        {*_INLINE, *_VOID, *_HIDDEN, *_CLOSES, "thead", "caption", r"h\d", "details", "summary", "pre"}
    )
    html = markdown.render(text)
    yield _flow(re.sub(rf"<(?!/?(?:{known}|blockquote)\b|!--)", "&lt;", html))


def _inline(element: Element) -> str:
    if element.tag in _HIDDEN or element.tag == "footnote":
        return ""
    text = (element.text or "") + "".join(_inline(child) + (child.tail or "") for child in element)
    if element.tag == "sup":
        # Run in with the number before it, "10<sup>3</sup>" would read 103.
        return (
            "°"
            if text.strip() in ("o", "0", "º")
            else text.translate(_RAISED)
            if text.strip("- ").isdigit()
            else f" {text}"
        )
    return text if element.tag in _INLINE else f" {text} "


def _tidy(text: str) -> str:
    return re.sub(r"° (?=[CF]\b)", "°", tidy(text))


def text_of(element: Element | None) -> str:
    return "" if element is None else _tidy(_inline(element))


def _is_emphasised(element: Element) -> bool:
    return element.tag in _EMPHASIS or bool(re.search("bold|italic|underline", element.get("styleCode", "")))


def _paragraph(pieces: list[tuple[str, bool]]) -> Iterator[Block]:
    text = _tidy("".join(piece for piece, _ in pieces))
    if re.fullmatch(r"\[ ?(?:…|\.\.\.) ?\]", text):
        yield Block(text, "cut")
    elif bullet := BULLET.match(text):
        yield Block(text[bullet.end() :], "item", 1)
    elif text:
        stressed = all(emphasised for piece, emphasised in pieces if piece.strip(" :\n\t"))
        yield Block(text, "label" if stressed and len(text) < 140 and not text.endswith(".") else "text")


def blocks_of(element: Element, depth: int = 0) -> Iterator[Block]:
    pieces = [(element.text or "", False)]
    for child in element:
        if child.tag in _INLINE:
            pieces.append((_inline(child), _is_emphasised(child)))
        elif child.tag == "br" and not re.match(r"\s*[A-ZĐ•-]|\s*$", child.tail or ""):
            pieces.append((" ", False))
        elif child.tag not in (*_HIDDEN, "title") and "hidden" not in child.attrib:
            yield from _paragraph(pieces)
            pieces = []
            yield from _structure(child, depth)
        # A converter leaves a label on the line above its paragraph.
        if (
            len(pieces) == 2
            and not pieces[0][0].strip()
            and pieces[1][1]
            and re.match(r":?\n[^a-z]", child.tail or "")
        ):
            yield from _paragraph(pieces)
            pieces = []
        pieces.append((child.tail or "", False))
    yield from _paragraph(pieces)
    for note in element.findall("footnote"):
        yield from blocks_of(note, depth)


def _structure(element: Element, depth: int) -> Iterator[Block]:
    if re.fullmatch("h[1-6]", element.tag):
        if text := text_of(element).rstrip(" ¶#"):
            yield Block(text, "heading", int(element.tag[1]))
    elif element.tag == "table":
        yield from _table(element, depth)
    elif element.tag == "dt":
        yield Block(text_of(element), "label")
    elif element.tag in ("li", "item"):
        for block in blocks_of(element, depth + 1):
            if block.kind in ("text", "label"):
                block.kind, block.level = "item", depth + 1
            if any(map(str.isalnum, block.text)) and len(block.text) > 1:
                yield block
    else:
        yield from blocks_of(element, depth)


def _table(table: Element, depth: int) -> Iterator[Block]:
    parts = [table, *table.findall("thead"), *table.findall("tbody"), *table.findall("tfoot")]
    lines = [
        (part.tag, [cell for cell in row if cell.tag in ("td", "th")])
        for part in parts
        for row in part.findall("tr")
    ]
    cells = [cell for _, line in lines for cell in line]
    if (
        any(cell.find(".//h2") is not None or cell.find(".//table") is not None for cell in cells)
        or len(cells) == 1
    ):
        for cell in cells:  # It only lays out the page.
            yield from blocks_of(cell, depth)
        return
    rows = [
        [Cell(text_of(c), span(c.get("colspan")), span(c.get("rowspan")), part == "thead") for c in line]
        for part, line in lines
    ]
    yield from table_blocks(rows, text_of(table.find("caption")))
    for note in table.iter("footnote"):
        yield from blocks_of(note, depth)
