"""The columns and rows that a page's content stream shows.

Nearly every program draws text in the order in which it is read. So where the stream turns up and to the
right, a column or a cell has ended, and where it comes back, a band across the page has.
"""

from collections.abc import Iterator
from itertools import pairwise, takewhile
from math import inf
from typing import NamedTuple

from assay.ask.language.quantities import has_dose
from assay.ask.readers.pdf.sheets import Line, rows_of

MIN_GUTTER = 0.6  # ems
ROW_SPACE = 3.2  # ems; rows of one table stand closer


class Band(NamedTuple):
    """Part of a page, with text side by side."""

    top: float
    bottom: float
    gutter: float
    is_inset: bool  # its right side was drawn last, and may be a box beside text that goes on

    def holds(self, line: Line) -> bool:
        return self.top <= line.y <= self.bottom


def bands_of(lines: list[Line]) -> Iterator[Band]:
    """In the order in which they were drawn."""
    drawn, index = sorted((line for line in lines if not line.is_picture), key=lambda line: line.order), 1
    while index < len(drawn):
        left, right = _sides(drawn, index)
        if left and _are_columns(left, right, drawn[: index - len(left)]):
            size, is_last = right[0].size, index + len(right) == len(drawn)
            bottom = max(line.y for line in (*left, *right))
            top = min(line.y for line in (*left, *right))
            yield Band(top - size / 2, bottom + size / 2, min(line.left for line in right) - 2, is_last)
            index += len(right)
        index += 1


def inset_of(lines: list[Line]) -> list[Line]:
    """A box that was drawn before the text beside it, as a float is. Empty if the page has none."""
    drawn = sorted((line for line in lines if line.is_text), key=lambda line: line.order)
    run = drawn[:1]
    for last, line in pairwise(drawn):
        is_back = line.y < last.y - line.size and line.left < min(each.left for each in run) - 4 * line.size
        if is_back and len(run) > 1 and _stands_beside(run, drawn):
            return run
        run = [*run, line] if -line.size / 2 < line.y - last.y < ROW_SPACE * line.size else [line]
    return []


def _stands_beside(box: list[Line], drawn: list[Line]) -> bool:
    left, right = min(line.left for line in box), max(line.right for line in box)
    level = [
        line for line in drawn if box[0].y - line.size < line.y < box[-1].y + line.size and line not in box
    ]
    is_apart = all(
        line.order > box[-1].order and not (left < line.right and line.left < right) for line in level
    )
    return len(level) > 1 and is_apart and len(box) < len(drawn) / 2 and _has_text(box)


def alternates(left: list[Line], right: list[Line]) -> bool:
    """The two sides were drawn row by row."""
    drawn = sorted([*((line.order, 0) for line in left), *((line.order, 1) for line in right)])
    return sum(before < after for (_, before), (_, after) in pairwise(drawn)) > 2


def _sides(drawn: list[Line], turn: int) -> tuple[list[Line], list[Line]]:
    """The lines that stand beside each other, before a turn and after it. None if it is no turn."""
    last, first = drawn[turn - 1], drawn[turn]
    if first.y > last.y - 0.7 * first.size or first.left < last.right + MIN_GUTTER * first.size:
        return [], []
    before = reversed(drawn[:turn])
    left = list(takewhile(lambda line: first.y - 1.5 * first.size < line.y <= last.y + 2, before))
    left = list(takewhile(lambda line: line.right < first.left, left))[::-1]
    edge, top = max(line.right for line in left), left[0].y - 1.5 * left[0].size
    right = list(takewhile(lambda line: line.left > edge + 2 and line.y > top, drawn[turn:]))
    return (left, right) if right and left[0].y < first.y + 3 * first.size else ([], [])


def _are_columns(left: list[Line], right: list[Line], before: list[Line]) -> bool:
    """A table's first cell is a mere head, or has the cells of another row right above it."""
    has_parts = (
        len({(line.size, line.bold, line.italic, round(line.left)) for line in left}) > 1 or len(left) > 5
    )
    is_text = (
        has_parts and len(rows_of(left)) > 1 and _has_text(left) and (len(right) > 2 or _has_text(right))
    )
    has_title = max(line.size for line in right) > 1.15 * max(line.size for line in left) and len(right) > 3
    are_cells = all(0 < len(line.text) < 16 and line.text[-1] != "." and not line.bold for line in left)
    return ((is_text and not are_cells) or has_title) and not _is_in_table(left, right, before)


def _has_text(lines: list[Line]) -> bool:
    return any(line.table or line.text.endswith(".") or has_dose(line.text) for line in lines)


def _is_in_table(left: list[Line], right: list[Line], before: list[Line]) -> bool:
    if not before:
        return False
    first, last = left[0], before[-1]
    follows_cell = last.right < first.left and last.y > first.y - first.size
    is_under_row = (
        last.left > max(line.right for line in left) and 0 < first.y - last.y < ROW_SPACE * last.size
    )
    is_heading = first.size > 1.05 * min(
        line.size for line in (*left, *right) if len(line.text) > 3 or line is first
    )
    return follows_cell or (is_under_row and not is_heading)


def rows_as_drawn(cells: list[tuple[int, Line]]) -> list[list[Line]]:
    """A table's lines, each after its column, by row. Empty unless it was drawn cell by cell."""
    drawn = sorted(cells, key=lambda cell: cell[1].order)
    rows, has_turned = [[drawn[0]]], False
    for (last_column, last), (column, line) in pairwise(drawn):
        has_turned |= column > last_column and abs(line.y - last.y) > 0.4 * line.size
        rows += [[]] * (column < last_column)
        rows[-1].append((column, line))
    lasts = [[line.y for column, line in row if column == row[-1][0]] for row in rows]
    is_downward = all(max(above) < min(below) for above, below in pairwise(lasts))
    return [part for row in rows for part in _bands_apart(row)] * (
        has_turned and is_downward and len(rows) > 1
    )


def _bands_apart(row: list[tuple[int, Line]]) -> list[list[Line]]:
    """A row with one cell runs into the next row's head, and stands apart above all its other cells."""
    lines, top = [line for _, line in row], min((line.y for column, line in row if column), default=inf)
    ends = (
        n
        for n, (above, below) in enumerate(pairwise(lines), 1)
        if above.y < top - 0.9 * above.size
        and (below.y - above.y > 1.4 * above.size or above.bold != below.bold)
    )
    return [lines[start:end] for start, end in pairwise([0, *ends, len(lines)])]
