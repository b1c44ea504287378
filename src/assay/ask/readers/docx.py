"""Word documents."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from assay.ask.documents import Block, Flow
from assay.ask.errors import Unreadable
from assay.ask.language.words import tidy
from assay.ask.readers.files import open_zip, parse_xml, unpack
from assay.ask.readers.tables import Cell, span, table_blocks
from assay.ask.readers.text import BULLET

_RAISED = str.maketrans("0123456789-o", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻°")
# Word keeps these as codes of the Symbol font. Dropped, "50 µg" would read "50 g".
_SYMBOLS = dict(zip(["F06D", "F0A3", "F0B3", "F0B0", "F0B1", "F0B4"], "µ≤≥°±\xd7", strict=True))


def read_docx(content: bytes) -> Iterator[Flow]:
    with open_zip(content) as archive:
        names = archive.namelist()
        if "word/document.xml" not in names:
            raise Unreadable("it is a zip file, but not a Word document")
        document = parse_xml(unpack(archive, "word/document.xml"))
        styles = parse_xml(unpack(archive, "word/styles.xml")) if "word/styles.xml" in names else Element("")
    # A style's id is in the author's language; its name is always English.
    style_names = {style.get("styleId", ""): _value(style, "name") for style in styles.iter("style")}
    yield Flow(list(_blocks(document, style_names)))


def _value(element: Element, path: str) -> str:
    found = element.find(path)
    return "" if found is None else found.get("val", "on")


def _run(run: Element) -> str:
    text = ""
    for part in run:
        if part.tag == "t":
            text += part.text or ""
        elif part.tag == "sym":
            text += _SYMBOLS.get(part.get("char", "").upper(), "\ufffd")
        else:
            text += {"tab": " ", "br": " ", "noBreakHyphen": "-"}.get(part.tag, "")
    if _value(run, "rPr/strike") not in ("", "0", "false"):
        return ""
    return text.translate(_RAISED) if _value(run, "rPr/vertAlign") == "superscript" else text


def _text(element: Element) -> str:
    return tidy(" ".join("".join(map(_run, paragraph.iter("r"))) for paragraph in element.iter("p")))


def _blocks(parent: Element, styles: dict[str, str]) -> Iterator[Block]:
    for element in parent:
        if element.tag == "tbl":
            yield from _table(element)
        elif element.tag != "p":
            yield from _blocks(element, styles)
        elif text := _text(element):
            yield _paragraph(element, text, styles)


def _paragraph(element: Element, text: str, styles: dict[str, str]) -> Block:
    style = _value(element, "pPr/pStyle")
    name = styles.get(style, style).lower()
    if heading := re.fullmatch(r"heading ?(\d)|title", name):
        return Block(text, "heading", int(heading[1] or 0) + 1)
    if bullet := BULLET.match(text):
        return Block(text[bullet.end() :], "item", 1)
    runs = [run for run in element.iter("r") if _run(run).strip(" :")]
    stressed = all(
        any(_value(r, f"rPr/{tag}") not in ("", "0", "false", "none") for tag in "biu") for r in runs
    )
    if stressed and len(text) < 140 and not text.endswith("."):
        return Block(text, "label")
    if element.find("pPr/numPr") is not None or name.startswith("list "):
        depth = _value(element, "pPr/numPr/ilvl")
        return Block(text, "item", 1 + (span(depth) if depth not in ("", "0") else 0))
    return Block(text)


def _table(table: Element) -> list[Block]:
    rows: list[list[Cell]] = []
    above: dict[int, str] = {}
    for row in table.findall("tr"):
        cells, column = [], 0
        for cell in row.findall("tc"):
            if _value(cell, "tcPr/vMerge") not in ("on", "continue"):
                above[column] = _text(cell)
            cells.append(Cell(above.get(column, ""), span(_value(cell, "tcPr/gridSpan"))))
            column += cells[-1].columns
        rows.append(cells)
    return table_blocks(rows)
