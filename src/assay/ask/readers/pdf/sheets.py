"""What stands on a page. Places are in points, from its top left corner."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from assay.ask.documents import Dropped, Span
from assay.ask.readers.paragraphs import add_span

WORD_GAP = 0.68  # ems; a space in a typewriter face is 0.6, and a wider gap may part columns or cells


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def is_level(self) -> bool:
        """As a rule, it runs across the page and not down it."""
        return self.right - self.left > self.bottom - self.top


@dataclass(slots=True)
class Line:
    text: str
    left: float
    right: float
    y: float  # of the baseline
    size: float
    bold: bool = False
    italic: bool = False
    spans: tuple[Span, ...] = ()  # the emphasised parts
    pieces: tuple["Line", ...] = ()  # where wide gaps part it, as they do the cells of a row
    column: tuple[float, float] = (0, 0)  # its left and right edges
    table: "Table | None" = None  # It only holds the place of this table,
    is_picture: bool = False  # or of a picture.
    has_drawn_bullet: bool = False
    box: int = 0  # the same for the lines in one frame
    is_inset: bool = False  # it stands beside the text, and has no sure place in it
    order: int = 0  # of its first character in the page's content stream

    @property
    def is_text(self) -> bool:
        return self.table is None and not self.is_picture

    @property
    def opens_emphasised(self) -> bool:
        return bool(self.spans) and self.spans[0].start == 0

    @property
    def gaps(self) -> list[tuple[float, float]]:
        return [(a.right, b.left) for a, b in pairwise(self.pieces)]

    @property
    def has_wide_gap(self) -> bool:
        """One that no justified line has."""
        return bool(self.pieces) and any(end - start > 1.5 * self.size for start, end in self.gaps)

    @property
    def fills_column(self) -> bool:
        return not self.has_wide_gap and self.right - self.left > 0.8 * (self.column[1] - self.column[0])

    def would_overflow(self, previous: "Line", edge: float) -> bool:
        """Whether its first word had no room at the end of the line before."""
        word = (self.right - self.left) * (len(self.text.partition(" ")[0]) + 1) / max(len(self.text), 1)
        return previous.right + word + self.size > edge

    def followed_by(self, other: "Line", between: str = " ") -> "Line":
        main = self if len(self.text) >= len(other.text) else other
        spans, shift = list(self.spans), len(self.text) + len(between)
        for start, end, emphasis in other.spans:
            add_span(spans, Span(start + shift, end + shift, emphasis))
        both_count = min(len(self.text), len(other.text)) > 2
        return replace(
            main,
            text=self.text + between + other.text,
            left=self.left,
            right=max(self.right, other.right),
            bold=self.bold and other.bold if both_count else main.bold,
            italic=self.italic and other.italic if both_count else main.italic,
            spans=tuple(spans),
            has_drawn_bullet=self.has_drawn_bullet,
            order=min(self.order, other.order),
        )


@dataclass
class TableCell:
    lines: list[Line]
    columns: int = 1
    rows: int = 1
    is_open: bool = False  # no rule closes it below
    sheet: "Sheet | None" = None


@dataclass
class Table:
    lines: list[Line]
    rows: list[list[TableCell]] | None  # None if it cannot be read

    @property
    def width(self) -> int:
        return max((sum(cell.columns for cell in row) for row in self.rows or ()), default=0)

    def placeholder(self) -> Line:
        first = min(self.lines, key=lambda line: line.y)
        left, right = min(line.left for line in self.lines), max(line.right for line in self.lines)
        return Line(
            "", left, right, first.y, first.size, table=self, order=min(line.order for line in self.lines)
        )


@dataclass
class Sheet:
    number: int
    height: float
    text: str  # as it was extracted
    width: float
    printed: str | None = None
    lines: list[Line] = field(default_factory=list)
    rules: list[Box] = field(default_factory=list)
    shades: list[Box] = field(default_factory=list)
    pictures: list[Line] = field(default_factory=list)
    dropped: list[Dropped] = field(default_factory=list)
    unreadable: bool = False
    sideways: str = ""  # text that is turned, and too much to be a stamp

    @cached_property
    def is_narrow(self) -> bool:
        """Once it is in order: its one column stops well short of the margin, so no line there is full."""
        (left, right), *others = {line.column for line in self.lines}
        return not others and right < 0.9 * (self.width - left)

    def drop(self, lines: list[Line], reason: str) -> None:
        gone = set(map(id, lines))
        self.lines = [line for line in self.lines if id(line) not in gone]
        self.dropped += [Dropped(line.text.replace("\xad", "-"), reason) for line in lines]


def usual_size(sheets: list[Sheet]) -> float:
    """That of most characters."""
    sizes = Counter[float]()
    for sheet in sheets:
        for outer in sheet.lines:
            for line in outer.table.lines if outer.table else [outer]:
                sizes[line.size] += len(line.text)
    return sizes.most_common(1)[0][0] if sizes else 10


def _is_raised_above(line: Line, mark: Line) -> bool:
    return 0 < len(mark.text) < 6 and mark.size < 0.9 * line.size and line.y - mark.y < 0.8 * line.size


def rows_of(lines: list[Line]) -> list[list[Line]]:
    """Lines that stand level, left to right."""
    rows: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: line.y):
        first = rows[-1][0] if rows else None
        if first and line.y - first.y < 0.55 * max(line.size, first.size):
            rows[-1].append(line)
        elif first and all(_is_raised_above(line, mark) for mark in rows[-1]):
            rows[-1].insert(0, line)
        else:
            rows.append([line])
    return [sorted(row, key=lambda line: line.left) for row in rows]
