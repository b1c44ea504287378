"""Lines in reading order to headings, paragraphs and lists, across columns and pages."""

import re
from collections import Counter
from itertools import pairwise, takewhile
from typing import Literal

from assay.ask.documents import LAYOUT, Block, Dropped, Page, Span
from assay.ask.language.quantities import has_dose
from assay.ask.readers.paragraphs import add_span, as_item, with_fractions
from assay.ask.readers.pdf.breaks import NUMBERED, LineBreak
from assay.ask.readers.pdf.hyphens import Hyphens
from assay.ask.readers.pdf.sheets import Line, Sheet, usual_size
from assay.ask.readers.pdf.tables import blocks_of_table, join_continued_tables
from assay.ask.readers.typography import BULLET, CAPTION, ENDED, ENUMERATOR, NOTE_MARK, is_dangling

DRAWN = 1  # the level of an item that has no bullet in its text
MAX_INDENT = 60  # points

_LATE_POWER = re.compile(r"(?<=[/ ]m) ([.,])([²³])")  # drawn after its line: "m .²"
_LAYOUT = re.compile(r" ?[.…]{4,} ?|^[-_ \xad]+$|^-{3,} ?| ?-{3,}\xad?$")


def to_blocks(sheets: list[Sheet]) -> list[Block]:
    join_continued_tables(sheets)
    body, leading = _body_type(sheets)
    hyphens = Hyphens(sheets)
    writer = _Writer(sheets, body, leading, hyphens)
    for sheet in sheets:
        page = Page(0, sheet.number, sheet.printed)
        for line in sheet.lines:
            if line.table:
                writer.interrupt(blocks_of_table(line.table, sheet, hyphens), sheet)
            elif line.is_picture:
                writer.interrupt([Block("", "picture", pages=[page])], sheet)
            elif _without_layout(line, sheet).text:
                writer.add(line, sheet)
        if sheet.unreadable or sheet.sideways:
            writer.interrupt([Block(sheet.sideways or sheet.text, "unreadable", pages=[page])], sheet)
    for block in writer.blocks:
        block.is_in_order &= writer.disordered.isdisjoint(page.number for page in block.pages)
        block.text = with_fractions(_LATE_POWER.sub(r"\2\1", block.text.replace("\xad", "-")))
        if (
            block.kind == "text"
            and NUMBERED.match(block.text)
            and len(block.text) < 200
            and not ENDED.search(block.text)
        ):
            block.kind, block.level = "heading", _level(body, shouted=False)
    return writer.blocks


def _without_layout(line: Line, sheet: Sheet) -> Line:
    """Leaders, and rules that are typed as dashes."""
    may_have_some = ".." in line.text or "…" in line.text or "--" in line.text or line.text[0] in "-_\xad"
    if marks := may_have_some and _LAYOUT.findall(line.text):
        sheet.dropped.append(Dropped("".join(marks).replace("\xad", "-"), LAYOUT))
        keeps_span = line.opens_emphasised and not _LAYOUT.search(line.text[: line.spans[0].end])
        line.text, line.spans = _LAYOUT.sub(" ", line.text).strip(), line.spans[:keeps_span]
    return line


def _is_head_and_text(line: Line) -> bool:
    """Other words that stand apart on a line may be of two columns, or of a table that was not found."""
    head = line.pieces[0].text
    return len(line.pieces) == 2 and not has_dose(head) and not head[0].islower() and not head.endswith(".")


def _is_staggered(last: Line, line: Line) -> bool:
    """As the head of a row is, that is centred beside two lines."""
    return line.right < last.left and 0 < line.y - last.y < 0.9 * line.size


def _is_break(last: Line, line: Line) -> bool:
    """The text goes on in another column, and there it opens in the middle of some other sentence."""
    is_elsewhere = abs(line.column[0] - last.column[0]) > 5 * line.size
    return is_elsewhere and line.text[0].islower() and line.fills_column and not BULLET.match(line.text)


def _is_item(line: Line) -> bool:
    return line.has_drawn_bullet or bool(BULLET.match(line.text) or ENUMERATOR.match(line.text))


def _level(size: float, *, shouted: bool) -> int:
    """Larger type ranks higher, and capitals above lower case."""
    return max(1, 200 - round(size * 2) * 2 - shouted)


def _body_type(sheets: list[Sheet]) -> tuple[float, float]:
    """The largest size in which sentences run on, since tables and references may outnumber the text,
    and the space from line to line, in ems."""
    wraps = [
        (a, b)
        for sheet in sheets
        for a, b in pairwise(sheet.lines)
        if b.text[:1].islower() and a.fills_column
    ]
    sizes = Counter(line.size for _, line in wraps)
    usual = [size for size, count in sizes.items() if count >= min(25, max(sizes.values()) / 2)]
    body = max(usual) if usual else usual_size(sheets)
    drops = sorted(
        (b.y - a.y) / b.size for a, b in wraps if b.size == body and 0.9 < (b.y - a.y) / b.size < 2.4
    )
    return body, drops[len(drops) // 3] if drops else 1.25


def _usual_margins(sheets: list[Sheet]) -> list[float]:
    counts = Counter(left for sheet in sheets for left in {round(line.column[0], 1) for line in sheet.lines})
    return [left - 0.1 for left, count in counts.items() if count >= len(sheets) / 4]


class _Writer:
    def __init__(self, sheets: list[Sheet], body_size: float, leading: float, hyphens: Hyphens) -> None:
        sides = [sheets[1::2], sheets[::2]] if len(sheets) > 4 else [sheets]
        self._margins = [_usual_margins(side) for side in sides]
        self.blocks: list[Block] = []
        self.disordered: set[int] = set()  # the pages whose reading order is in doubt
        self._body, self._leading, self._hyphens = body_size, leading, hyphens
        self._margin = 0.0  # how far the last line that was no item is indented
        self._is_adrift = False  # The depth of the items is not known.
        self._last: Line | None = None
        self._current = self._unbulleted = Block("")
        # A sentence that a table, a figure or a footnote has interrupted
        self._waiting: tuple[Block, Line, int] | None = None

    def interrupt(self, blocks: list[Block], sheet: Sheet) -> None:
        self._set_aside(sheet)
        self.blocks += blocks
        self._last = None

    def _set_aside(self, sheet: Sheet) -> None:
        last, waiting = self._last, self._waiting
        broken = (
            last
            and self._current.kind in ("text", "item")
            and not ENDED.search(last.text)
            and last.fills_column
        )
        if last and broken and (not waiting or last.size >= waiting[1].size or sheet.number > waiting[2] + 3):
            self._waiting = self._current, last, sheet.number

    def add(self, line: Line, sheet: Sheet) -> None:
        if self._last and _is_staggered(self._last, line) and not NOTE_MARK.fullmatch(self._last.text):
            self.disordered.add(sheet.number)
        if self._last and NOTE_MARK.fullmatch(line.text) and line.size < self._last.size:
            self._current.text += f" {line.text}"  # Raised too high to stand in its line
            return
        if (
            self._last
            and LineBreak(
                self._current, self._last, line, self._body, self._leading, is_narrow=sheet.is_narrow
            ).is_wrap()
        ):
            self._extend(self._current, line, sheet)
        elif self._resumes(line, sheet) and self._waiting:
            self._current, self._waiting = self._waiting[0], None
            self._extend(self._current, line, sheet)
        else:
            if self._last and line.size < self._last.size - 0.6:
                self._set_aside(sheet)
            elif self._waiting and line.size > self._waiting[1].size - 0.6:
                self._waiting = None
            if self._last and self._current.pages[-1].number == sheet.number and _is_break(self._last, line):
                self.disordered.add(sheet.number)
            self._is_adrift = self._loses_depth(line, sheet) or (self._is_adrift and _is_item(line))
            self._current = self._open(line, sheet)
            self._current.is_in_order &= not self._is_adrift
            self.blocks.append(self._current)
        self._last = line

    def _loses_depth(self, line: Line, sheet: Sheet) -> bool:
        """A nested list goes on in a column that has only items, so that nothing shows the column's edge."""
        last = self._last
        if not last or last.column == line.column or self._current.kind != "item" or self._current.level < 2:
            return False
        edge = line.column[0]
        flush = (each for each in sheet.lines if each.column == line.column and each.left < edge + 2)
        return edge > last.column[1] and self._margin_of(line, sheet) > edge - 1 and all(map(_is_item, flush))

    def _resumes(self, line: Line, sheet: Sheet) -> bool:
        if not self._waiting or sheet.number > self._waiting[2] + 3 or BULLET.match(line.text):
            return False
        _, broken, _ = self._waiting
        if abs(line.size - broken.size) > 0.2 or line.bold or line.has_wide_gap:
            return False
        if line.text[0].islower() or (is_dangling(broken.text) and line.left - line.column[0] < 3):
            return True
        self._waiting = None
        return False

    def _open(self, line: Line, sheet: Sheet) -> Block:
        block = Block(line.text, pages=[Page(0, sheet.number, sheet.printed)], spans=list(line.spans))
        block.is_in_order = (not line.has_wide_gap or _is_head_and_text(line)) and not line.is_inset
        block.box = line.box
        block.indent = (line.left - self._margin_of(line, sheet)) / self._body
        block.size, level = round(line.size), 1 + round(block.indent * self._body / 12)
        if line.has_drawn_bullet:
            return as_item(block, 0, level)
        if bullet := BULLET.match(line.text):
            block = as_item(block, 0 if line.text[0].isdigit() else bullet.end(), level)
            if not NUMBERED.match(block.text):
                return block
        block.kind, block.level = self._kind(block.text, line)
        if block.kind == "item" and self.blocks[-1].kind == "item":
            block.level, self._unbulleted = self._depth_of(block), block
        return block

    def _depth_of(self, item: Block) -> int:
        """With no bullet, only its indentation shows that it stands under the last that is less indented."""
        items = takewhile(lambda block: block.kind == "item", reversed(self.blocks))
        outer = next((block for block in items if block.indent < item.indent - 0.75), None)
        is_under = (
            outer and not outer.marker and item.indent - outer.indent < 3
        )  # Further off, it is beside it.
        return outer.level + 1 if outer and is_under else DRAWN

    def _margin_of(self, line: Line, sheet: Sheet) -> float:
        """All of a page may be indented. In a book, facing pages have margins of their own."""
        margins = self._margins[sheet.number % len(self._margins)]
        return min(
            (left for left in margins if 0 <= line.column[0] - left < MAX_INDENT), default=line.column[0]
        )

    def _kind(self, text: str, line: Line) -> tuple[Literal["heading", "label", "text", "item"], int]:
        indent, above = line.left - line.column[0], self.blocks[-1] if self.blocks else None
        listing = above and (above.kind in ("item", "label", "heading") or above.text.endswith(":"))
        if ENUMERATOR.match(text):
            return "label" if line.bold or line.italic else "text", 0
        # Its bullet is drawn, not set in type.
        plain = not (line.bold or line.italic or NUMBERED.match(text))
        is_open = above and (above.text.endswith(":") or above.level == DRAWN or above is self._unbulleted)
        led = is_open and plain and indent > self._margin + 6
        if led or (
            listing and text[0].islower() and (indent > self._margin + 6 or (above and above.kind == "item"))
        ):
            return "item", DRAWN
        self._margin = indent
        large = line.size > self._body * 1.15
        shouted = (
            text.isupper() and sum(map(str.isalpha, text)) > 5 - line.bold and line.size >= self._body * 0.95
        )
        if text.endswith(".") or text[0].islower() or CAPTION.match(text):
            return "text", 0
        if (
            large
            or (shouted and line.bold)
            or (NUMBERED.match(text) and (line.bold or not line.fills_column))
        ):
            return "heading", _level(line.size, shouted=text.isupper())
        return "label" if line.bold or line.italic or shouted else "text", 0

    def _extend(self, block: Block, line: Line, sheet: Sheet) -> None:
        if block.text.endswith(("\xad", "-")) and block.text[-2:-1] != " ":
            block.text = self._hyphens.joined(block.text, line.text, sheet)
        elif not re.search(r"\S[-–/]$", block.text[-2:]):  # noqa: RUF001
            block.text += " "
        if block.pages[-1].number != sheet.number:
            block.pages.append(Page(len(block.text), sheet.number, sheet.printed))
        for start, end, emphasis in line.spans:
            add_span(block.spans, Span(start + len(block.text), end + len(block.text), emphasis))
        block.text += line.text
        if block.kind in ("heading", "label") and (
            len(block.text) > 220
            or block.text.endswith(".")
            or (block.kind == "label" and not line.bold and not line.italic)
        ):
            block.kind, block.level = "text", 0
