"""The order in which a page is read: columns, and rows within them."""

import re
from bisect import bisect_right
from dataclasses import dataclass, replace
from itertools import pairwise

MARKER = re.compile(r"[-–+*•●○◦▪■‣·∙➢❖✓o\uf000-\uf8ff]|\(?\w{1,2}[.)]|\d{1,2}(?:\.\d{1,2})*")  # noqa: RUF001

_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(slots=True)
class Line:
    text: str
    left: float
    right: float
    y: float  # of the baseline, from the top
    size: float
    bold: bool = False
    italic: bool = False
    opens_bold: bool = False  # or italic
    cells: int = 1
    column: tuple[float, float] = (0, 0)  # its left and right edges


@dataclass
class Sheet:
    number: int
    height: float
    lines: list[Line]
    printed: str | None = None
    unreadable: bool = False


def rows_of(lines: list[Line]) -> list[list[Line]]:
    """Lines that stand level, left to right."""
    rows: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: line.y):
        if rows and line.y - rows[-1][0].y < 0.55 * max(line.size, rows[-1][0].size):
            rows[-1].append(line)
        else:
            rows.append([line])
    return [sorted(row, key=lambda line: line.left) for row in rows]


def _joined(row: list[Line]) -> list[Line]:
    """Pieces of one line, such as a bullet and its text, or a word in another font."""
    joined = row[:1]
    for piece in row[1:]:
        last = joined[-1]
        gap, size = piece.left - last.right, max(last.size, piece.size)
        if piece.text == last.text and abs(piece.left - last.left) < 1:
            continue  # Printed twice, to look bold.
        if (
            MARKER.fullmatch(last.text)
            and gap < 3 * size
            and piece.text[:1].isalnum()
            and len(piece.text) > 4
        ):
            joined[-1] = replace(piece, text=f"{last.text} {piece.text}", left=last.left)
        elif gap < 0.8 * size and not _is_side_label(last, piece):
            joined[-1] = _merge(last, piece, gap)
        else:
            joined.append(piece)
    return joined


def _is_side_label(first: Line, second: Line) -> bool:
    """The first cell of a row such as "Clinical Impact:", set level with the middle of its text."""
    styled = (first.bold, first.italic) != (second.bold, second.italic) or abs(first.y - second.y) > 0.5
    return first.text.endswith(":") and len(first.text) < 30 and styled and len(second.text) > 3


def _merge(last: Line, piece: Line, gap: float) -> Line:
    raised = piece.size < 0.85 * last.size and piece.y < last.y - last.size / 6
    text = piece.text.translate(_RAISED) if raised else piece.text
    if gap < -2 * last.size and len(text) < 4:
        # A superscript drawn after its line. Where it belongs is known only for a unit of area.
        return replace(
            last, text=re.sub(r"(?<=[/ ]m)\b(?![²³])", text, last.text, count=1) if raised else last.text
        )
    main = last if len(last.text) >= len(text) else piece
    return replace(
        main,
        text=last.text + " " * (gap > 0.12 * last.size and not raised) + text,
        left=last.left,
        right=max(last.right, piece.right),
        bold=last.bold and piece.bold if min(len(text), len(last.text)) > 2 else main.bold,
        opens_bold=last.opens_bold,
    )


def _gutter(lines: list[Line]) -> float | None:
    """The x that best parts two columns of prose. Columns of a table have short or uneven lines."""
    left, right = min(line.left for line in lines), max(line.right for line in lines)
    prose = [line for line in lines if len(line.text) > 18 and line.text.count(" ") > 1]
    starts = sorted(
        {
            round(line.left)
            for line in lines
            if left + (right - left) / 4 < line.left < right - (right - left) / 5
        }
    )
    best, best_score = None, 0.0
    for start in starts[:60]:
        x = start - 2
        before = [line for line in prose if line.right <= x and line.right > x - (x - left) * 0.3]
        after = [line for line in lines if x <= line.left < x + 25]
        wide = sum(line.right - line.left > min(x - left, right - x) * 0.6 for line in after)
        crossing = sum(line.left < x < line.right for line in lines)
        balanced = (
            abs((x - left) / (right - left) - 0.5) < 0.06 or abs((x - left) / (right - left) - 0.345) < 0.03
        )
        score = len(before) + len(after) - crossing / 4
        enough = (len(before) >= 3 and wide >= 1 and len(after) >= 2) or (crossing == 0 and before and after)
        if balanced and enough and score > best_score:
            best, best_score = x, score
    return best


def reading_order(lines: list[Line]) -> list[Line]:
    return _columns([line for row in rows_of(lines) for line in _joined(row)], 2)


def _columns(lines: list[Line], depth: int) -> list[Line]:
    gutter = _gutter(lines) if lines and depth else None
    if gutter is None:
        return _column(lines, lines)
    across = [line for line in lines if line.left < gutter < line.right]
    # What stands level with a line that crosses the gutter belongs to it, as in a wide table.
    levels = sorted(line.y for line in across)
    bands: dict[tuple[int, int], list[Line]] = {}
    sides: tuple[list[Line], list[Line], list[Line]] = ([], [], [])
    for line in lines:
        band = bisect_right(levels, line.y + line.size / 2)
        level = band > 0 and line.y - levels[band - 1] < line.size / 2
        side = 0 if level else 1 if line.right <= gutter else 2
        bands.setdefault((band, side), []).append(line)
        sides[side].append(line)
    margin = max(line.right for line in lines)
    ordered = []
    for (band, side), group in sorted(bands.items()):
        if side == 1 and _is_list(bands.get((band, 2), []), margin - gutter, group):
            ordered += _list_in_columns(group, bands.pop((band, 2)), lines)
            continue
        if (band, side) not in bands:
            continue
        # The short last line of a paragraph that spans the page
        alone = side == 1 and (band, 2) not in bands and len(group) < 3 and band > 0
        if side == 2 and depth > 1 and group[0].left < gutter + 30 and _is_wide(sides[2], sides[1]):
            ordered += _columns(group, depth - 1)
        else:
            ordered += _column(group, lines if side == 0 or alone else sides[side])
    return ordered


def _is_list(right: list[Line], width: float, left: list[Line]) -> bool:
    """A few short lines, each level with one on the left"""
    short = all(line.right - line.left < width * 0.6 and line.text[0].islower() for line in right)
    return bool(right) and short and any(line.bold for line in left)


def _list_in_columns(left: list[Line], right: list[Line], page: list[Line]) -> list[Line]:
    """Its right half is read before the next heading on the left, not after the whole of that side."""
    heads = sorted(line.y - 1 for line in left if line.bold or line.opens_bold)
    parts: dict[tuple[int, bool], list[Line]] = {}
    for on_right, side in ((False, left), (True, right)):
        for line in side:
            parts.setdefault((bisect_right(heads, line.y), on_right), []).append(line)
    return [line for _, part in sorted(parts.items()) for line in _column(part, page)]


def _is_wide(right: list[Line], left: list[Line]) -> bool:
    """Whether the right side has room for two columns like the left."""
    widths = [
        max(line.right for line in side) - min(line.left for line in side) if side else 0
        for side in (right, left)
    ]
    return widths[0] > 1.6 * widths[1]


def _column(lines: list[Line], whole: list[Line]) -> list[Line]:
    if not lines:
        return []
    edges = min(line.left for line in whole), max(line.right for line in whole)
    ordered = []
    for row in rows_of(lines):
        gaps = [b.left - a.right for a, b in pairwise(row)]
        # A justified line may be spaced widely, but evenly, and from edge to edge.
        justified = len(gaps) > 1 and max(gaps) - min(gaps) < 1 and max(gaps) < 3 * row[0].size
        if all(re.match("[•●▪■]", piece.text) for piece in row):
            ordered += [replace(piece, column=edges) for piece in row]  # A list set in columns
            continue
        if len(row) == 2 and _is_side_label(*row):
            ordered.append(replace(row[1], column=edges))
            _hoist(row[0], ordered)
            continue
        # Beside an even number of lines, it is level with none of them.
        between = ordered and len(row) == 1 and row[0].y - ordered[-1].y < 0.9 * row[0].size
        if between and row[0].right < ordered[-1].left + 1 and _is_side_label(row[0], ordered[-1]):
            _hoist(row[0], ordered)
            continue
        main = max(row, key=lambda piece: len(piece.text))
        cells = 1 if justified or max(gaps, default=0) < 1.5 * main.size else len(row)
        text = " ".join(piece.text for piece in row)
        ordered.append(
            replace(main, text=text, left=row[0].left, right=row[-1].right, cells=cells, column=edges)
        )
    return ordered


def _hoist(label: Line, ordered: list[Line]) -> None:
    """Puts a side label before the sentence that the last line belongs to."""
    start = len(ordered) - 1
    while (
        start and abs(ordered[start - 1].left - ordered[-1].left) < 1 and ordered[start - 1].text[-1] != "."
    ):
        start -= 1
    ordered[start] = replace(ordered[start], text=f"{label.text} {ordered[start].text}", opens_bold=True)
