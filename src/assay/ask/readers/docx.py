"""Word documents."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from xml.etree.ElementTree import Element

from assay.ask.documents import (
    FURNITURE,
    HIDDEN,
    STRUCK,
    Block,
    Dropped,
    Emphasis,
    Extracted,
    Flow,
    Part,
    Skipped,
)
from assay.ask.errors import Unreadable
from assay.ask.readers.files import open_zip, parse_xml, unpack
from assay.ask.readers.paragraphs import Run, joined, paragraphs_of
from assay.ask.readers.tables import GridCell, headed_blocks, span, table_blocks
from assay.ask.readers.typography import SYMBOLS, in_symbol_font, is_bare_title, raised, underlined_sign

DEFAULT_SIZE = 24  # half points
LISTED = 300  # the level of a heading in a list, which is below those that their size shows

_OFF = ("", "0", "false", "none")
_NOT_IN_ROW = ("footnoteReference", "endnoteReference", "txbxContent", "blip", "imagedata", "numPr")
_PARTS = re.compile(r"word/(document|styles|footnotes|endnotes|header|footer|comments)\d*\.xml")


def read_docx(content: bytes) -> Iterator[Part]:
    with open_zip(content) as archive:
        parts = [
            (m[1], parse_xml(unpack(archive, m[0]))) for m in map(_PARTS.fullmatch, archive.namelist()) if m
        ]
    named = dict(parts)
    if comments := len(named.pop("comments", Element(""))):
        yield Skipped(f"its comments are not read, and it has {comments}")
    if "document" not in named:
        raise Unreadable("it is a zip file, but not a Word document")
    for name, root in parts:
        if name not in ("styles", "comments"):
            yield from _prepare(root, is_furniture=name in ("header", "footer"))
    yield Flow(list(_with_outline(list(_Document(named).blocks(named["document"])))))


def _with_outline(blocks: list[Block]) -> Iterator[Block]:
    """A bold item of a list is a heading if others stand beneath it. At the top it may be a title."""
    for block, following in zip(blocks, [*blocks[1:], Block("")], strict=False):
        if block.kind != "label" or not block.level:
            yield block
        elif following.kind in ("item", "label") and following.level > block.level:
            yield replace(block, kind="heading", level=LISTED + block.level)
        else:
            yield replace(block, kind="item") if block.level > 1 else replace(block, level=0)


def _value(element: Element, path: str) -> str:
    found = element.find(path)
    return "" if found is None else found.get("val", "on")


def _prepare(root: Element, *, is_furniture: bool) -> Iterator[Extracted | Dropped]:
    """Leaves each run's text in the run itself, and none in a run that is not shown."""
    for alternatives in root.iter("AlternateContent"):
        del alternatives[1:]  # the same again, for older programs
    for run in root.iter("r"):
        run.text = "".join(map(_characters, run))
        if run.find("rPr/rFonts[@ascii='Symbol']") is not None:
            run.text = in_symbol_font(run.text)
        if _value(run, "rPr/u") not in _OFF:
            run.text = underlined_sign(run.text)
        if _value(run, "rPr/vertAlign") == "superscript" or _is_lifted(run):
            run.text = raised(run.text)
    for equation in root.iter("oMath"):
        _write_in_line(equation)
    yield Extracted("".join(run.text or "" for run in root.iter("r")))
    withdrawn = {
        run for change in root.iter() if change.tag in ("del", "moveFrom") for run in change.iter("r")
    }
    for run in root.iter("r"):
        is_struck = run in withdrawn or any(
            _value(run, f"rPr/{tag}") not in _OFF for tag in ("strike", "dstrike")
        )
        if is_struck or _value(run, "rPr/vanish") not in _OFF:
            yield Dropped(run.text or "", STRUCK if is_struck else HIDDEN)
            run.text = ""
    for line in root.iter("p") if is_furniture else ():
        yield Dropped("".join(run.text or "" for run in _own(line, "r")), FURNITURE)


def _is_lifted(run: Element) -> bool:
    """A figure may be raised by its position, in half points."""
    position = _value(run, "rPr/position")
    return position.isdecimal() and position not in ("0", "1", "2") and len((run.text or "").strip()) < 4


def _write_in_line(element: Element) -> None:
    """An equation's bars, roots and brackets are no characters. Without them, a half would read 12."""
    for child in element:
        _write_in_line(child)
    runs = list(element.iter("r"))
    if not runs:
        return
    text = "".join(run.text or "" for run in runs)
    grouped = text if re.fullmatch(r"[\w.,]+", text) else f"({text})"
    opening, closing = _value(element, "dPr/begChr") or "(", _value(element, "dPr/endChr") or ")"
    written = {
        "num": f" {grouped}",
        "den": f"/{grouped}",
        "sup": raised(text) if text.isdecimal() else f"^{grouped}",
        "deg": raised(text),
        "rad": f"√{grouped}",
        "d": f"{opening}{text}{closing}",
    }
    if element.tag in written:
        for run in runs:
            run.text = ""
        runs[0].text = written[element.tag]


def _characters(part: Element) -> str:
    if part.tag in ("t", "delText"):
        return (part.text or "").translate(SYMBOLS)
    if part.tag == "sym":
        code = part.get("char", "")
        return chr(int(code, 16)).translate(SYMBOLS) if re.fullmatch("[0-9A-Fa-f]{4}", code) else "\ufffd"
    return {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}.get(part.tag, "")


def _own(element: Element, tag: str) -> Iterator[Element]:
    """Its descendants with this tag, but not those inside one, such as the runs of a text box."""
    for child in element:
        if child.tag == tag:
            yield child
        else:
            yield from _own(child, tag)


def _size(run: Element) -> int:
    """In half points, or 0 if its style sets it."""
    size = _value(run, "rPr/sz")
    return int(size) if size.isdecimal() and len(size) < 4 else 0


def _indent(element: Element) -> float:
    """By the ruler, or by the tabs and spaces that open it."""
    ruler = element.find("pPr/ind")
    twips = "" if ruler is None else ruler.get("left") or ruler.get("start", "")
    text = "".join(run.text or "" for run in _own(element, "r")).expandtabs(6)
    return (int(twips) / 240 if re.fullmatch(r"\d{1,5}", twips) else 0) + (
        len(text) - len(text.lstrip(" "))
    ) / 2


def _tabbed(element: Element) -> list[str]:
    """The cells of a paragraph that tabs lay out as a table's row. A typed bullet or number makes none."""
    text = "".join(run.text or "" for run in element.iter("r")) if element.tag == "p" else ""
    if "\t" not in text.strip() or "\n" in text or any(inner.tag in _NOT_IN_ROW for inner in element.iter()):
        return []
    cells = [joined([Run(cell)]) for cell in re.split("\t+", text.strip())]
    return [] if re.fullmatch(r"\W|\(?[\w.]{1,4}[.)]|[\d.]+|.*:", cells[0]) else cells


class _Document:
    def __init__(self, parts: dict[str, Element]) -> None:
        self._styles = {s.get("styleId", ""): s for s in parts.get("styles", Element("")).iter("style")}
        self._notes = {
            (f"{kind}Reference", note.get("id")): joined(Run(run.text or "") for run in note.iter("r"))
            for kind in ("footnote", "endnote")
            for note in parts.get(f"{kind}s", Element("")).iter(kind)
        }
        sizes = Counter[int]()
        for run in parts["document"].iter("r"):
            sizes[_size(run)] += len(run.text or "")
        self._body_size = max(sizes, key=sizes.__getitem__, default=0) or DEFAULT_SIZE
        self._shown: set[tuple[str, str | None]] = set()

    def blocks(self, parent: Element) -> Iterator[Block]:
        for count, group in groupby(parent, lambda element: len(_tabbed(element))):
            elements = list(group)
            if count > 1 and len(elements) > 1:
                yield from table_blocks([list(map(GridCell, _tabbed(element))) for element in elements])
            else:
                yield from self._untabbed(elements)

    def _untabbed(self, elements: list[Element]) -> Iterator[Block]:
        for element in elements:
            if element.tag == "tbl":
                yield from self._table(element)
            elif element.tag == "p":
                yield from self._paragraph(element)
            else:
                yield from self.blocks(element)
                continue
            for key in self._references(element):
                if key not in self._shown:
                    self._shown.add(key)
                    yield Block(self._notes[key], "note")

    def _references(self, element: Element) -> list[tuple[str, str | None]]:
        keys = ((inner.tag, inner.get("id")) for inner in element.iter())
        return [key for key in keys if self._notes.get(key)]

    def _lineage(self, element: Element, path: str) -> list[Element]:
        """The element, its style, and the styles that this is based on."""
        found, name = [element], _value(element, path)
        while (style := self._styles.get(name)) is not None and style not in found:
            found.append(style)
            name = _value(style, "basedOn")
        return found

    def _emphasis(self, run: Element, styles: list[Element]) -> Emphasis:
        lineage = [*self._lineage(run, "rPr/rStyle"), *styles]
        for tag, emphasis in (("b", Emphasis.BOLD), ("u", Emphasis.UNDERLINED), ("i", Emphasis.ITALIC)):
            if next(filter(None, (_value(element, f"rPr/{tag}") for element in lineage)), "") not in _OFF:
                return emphasis
        return Emphasis.NONE

    def _lines(self, element: Element, styles: list[Element]) -> list[list[Run]]:
        lines: list[list[Run]] = [[]]
        for run in _own(element, "r"):
            first, *rest = (run.text or "").split("\n")
            emphasis = self._emphasis(run, styles)
            lines[-1].append(Run(first, emphasis, tuple(self._notes[key] for key in self._references(run))))
            lines += [[Run(f" {text}", emphasis)] for text in rest]
        return lines

    def _paragraph(self, element: Element) -> Iterator[Block]:
        lineage = self._lineage(element, "pPr/pStyle")
        # A style's id is in the author's language; its name is always English.
        names = [_value(style, "name").lower() for style in lineage[1:]] or [
            _value(element, "pPr/pStyle").lower()
        ]
        level = _heading_level(lineage, names)
        depth, size = _list_depth(lineage, names[0]), max(map(_size, _own(element, "r")), default=0)
        lines, indent = self._lines(element, lineage[1:]), 0 if depth else _indent(element)
        for number, block in enumerate(paragraphs_of([(runs, True) for runs in lines])):
            if level:
                yield Block(block.marker + block.text, "heading", level, notes=block.notes)
            elif size > self._body_size + 4 * (block.kind != "label") and _may_be_title(block):
                # Set by hand, and ranked by size
                yield Block(block.text, "heading", 10 + max(0, 200 - size), notes=block.notes)
            elif depth and block.kind in ("text", "label"):
                yield replace(
                    block, kind="item" if block.kind == "text" else "label", level=depth + (number > 0)
                )
            else:
                yield replace(block, indent=indent)
        for box in _own(element, "txbxContent"):
            yield from (replace(block, box=id(box)) for block in self.blocks(box))
        if any(inner.tag in ("blip", "imagedata") for inner in element.iter()):
            yield Block("", "picture")

    def _table(self, table: Element) -> Iterator[Block]:
        lines = [list(_own(row, "tc")) for row in _own(table, "tr")]
        if all(len(line) == 1 for line in lines):
            yield from (block for (cell,) in lines for block in self.blocks(cell))
            return
        if table.find(".//tbl") is not None and table.find(".//vMerge") is None:
            yield from headed_blocks([[list(self.blocks(cell)) for cell in line] for line in lines])
            return
        rows: list[list[GridCell]] = []
        above: dict[int, GridCell] = {}
        for row, line in zip(_own(table, "tr"), lines, strict=True):
            skipped = _value(row, "trPr/gridBefore")
            cells = [GridCell("", span(skipped))] if skipped not in _OFF else []
            column = sum(cell.columns for cell in cells)
            for element in line:
                cell = self._cell(element, is_header=_value(row, "trPr/tblHeader") not in _OFF)
                if _value(element, "tcPr/vMerge") in ("on", "continue") and column in above and not cell.text:
                    above[column].rows += 1
                else:
                    cells.append(cell)
                    above[column] = cell
                column += cell.columns
            rows.append(cells)
        if table.find(".//tbl") is None:
            yield from table_blocks(rows)
        else:
            yield Block(" ".join(cell.text for row in rows for cell in row), "unreadable")

    def _cell(self, cell: Element, *, is_header: bool) -> GridCell:
        paragraphs = ["".join(run.text or "" for run in _own(p, "r")) for p in cell.iter("p")]
        lines = [said for text in paragraphs for line in text.split("\n") if (said := joined([Run(line)]))]
        worded = [run for run in cell.iter("r") if any(map(str.isalpha, run.text or ""))]
        is_bold = bool(worded) and all(self._emphasis(run, []) is Emphasis.BOLD for run in worded)
        notes = [self._notes[key] for key in self._references(cell)]
        columns = span(_value(cell, "tcPr/gridSpan"))
        return GridCell(" ".join(lines), columns, header=is_header or is_bold, lines=lines, notes=notes)


def _may_be_title(block: Block) -> bool:
    return block.kind == "label" or (
        block.kind == "text" and is_bare_title(block.text) and block.text[-1] != "."
    )


def _list_depth(lineage: list[Element], style: str) -> int:
    """0 for a paragraph that is no item."""
    if all(_value(element, "pPr/numPr/numId") in _OFF for element in lineage) and not style.startswith(
        "list "
    ):
        return 0
    level = _value(lineage[0], "pPr/numPr/ilvl")
    return int(level) + 1 if re.fullmatch(r"\d", level) else span(re.sub(r"\D", "", style))


def _heading_level(lineage: list[Element], names: list[str]) -> int:
    """0 for a paragraph that is no heading."""
    if names[0].startswith("toc"):
        return 0
    for name in names:
        if heading := re.fullmatch(r"heading ?(\d)|title", name):
            return int(heading[1] or 0) + 1
    outline = next(filter(None, (_value(element, "pPr/outlineLvl") for element in lineage)), "")
    return int(outline) + 2 if re.fullmatch("[0-8]", outline) else 0
