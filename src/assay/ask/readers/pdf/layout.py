"""The order in which a page is read: columns, and rows within them."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from assay.ask.readers.pdf.sheets import WORD_GAP, Line, rows_of
from assay.ask.readers.pdf.stream import MIN_GUTTER, Band, alternates, bands_of, inset_of
from assay.ask.readers.typography import BULLET, raised

CELL_GAP = 0.9  # ems
ACROSS, LEFT, RIGHT, BELOW = range(4)  # the parts of a band, in the order in which they are read

Parts = dict[tuple[int, int], list[Line]]  # by band and side

MARKER = re.compile(r"[-–+*•●○◦▪■‣·∙➢➤▶►▸❖✓o\uf000-\uf8ff]|\(?\w{1,2}[.)]|\d{1,2}(?:\.\d{1,2})*")  # noqa: RUF001


def _joined(row: list[Line], gap_limit: float = WORD_GAP) -> list[Line]:
    """Pieces of one line, such as a bullet and its text, or a word in another font."""
    joined = row[:1]
    for piece in row[1:]:
        last = joined[-1]
        gap, size = piece.left - last.right, max(last.size, piece.size)
        if not (last.is_text and piece.is_text):
            joined.append(piece)
        elif _is_marker(last, piece) and gap < 3 * size and (len(joined) == 1 or _is_bullet(last)):
            joined[-1] = replace(last.followed_by(piece), bold=piece.bold, italic=piece.italic)
        elif (
            gap < _widest_space(last, piece, gap_limit) * size
            and not _is_side_label(last, piece)
            and not _are_drawn_apart(last, piece)
        ):
            joined[-1] = _merge(last, piece, gap)
        else:
            joined.append(piece)
    return joined


def _are_drawn_apart(first: Line, second: Line) -> bool:
    """Other text was drawn between them, so they are of two cells that nearly touch."""
    are_words = min(len(first.text), len(second.text)) > 5 and first.bold != second.bold
    return are_words and second.order - first.order > len(first.text) + 8 and second.left > first.right + 1


def _widest_space(before: Line, after: Line, limit: float) -> float:
    """Within a column, two spaces may follow a full stop. A side heading may nearly fill its own column."""
    if limit == CELL_GAP and before.bold and not after.bold and len(before.text) > 12:
        return MIN_GUTTER
    return max(limit, 1.3) if limit > WORD_GAP and before.text.endswith(".") else limit


def _is_bullet(line: Line) -> bool:
    """A number or a dash may as well end a justified line in the column before."""
    return len(line.text) == 1 and not line.text.isalnum() and line.text not in "-\u2013+"


def _is_marker(first: Line, second: Line) -> bool:
    """A bare number before a figure, or before one word, is a cell."""
    is_worded = second.text[0].isalpha() or (second.text[0].isdigit() and not first.text[-1].isdigit())
    return bool(MARKER.fullmatch(first.text)) and (_is_bullet(first) or (is_worded and len(second.text) > 4))


def _is_side_label(first: Line, second: Line) -> bool:
    """The first cell of a row such as "Clinical Impact:", set level with the middle of its text."""
    return (
        first.text.endswith(":")
        and len(first.text) < 30
        and abs(first.y - second.y) > 0.5
        and len(second.text) > 3
    )


def _merge(last: Line, piece: Line, gap: float) -> Line:
    is_raised = piece.size < 0.85 * last.size and piece.y < last.y - last.size / 6
    if is_raised and not piece.text.strip().startswith(("o", "0", "º")):
        piece = replace(piece, text=raised(piece.text))
    # A superscript may be drawn after its line. Where it belongs is known only for a unit of area.
    if is_raised and gap < -2 * last.size and (area := re.search(r"(?<=[/ ]m)\b(?![²³])", last.text)):
        return replace(last, text=last.text[: area.end()] + piece.text + last.text[area.end() :])
    is_spaced = (gap > 0.12 * last.size and not is_raised) or gap < -2 * last.size
    return replace(
        last.followed_by(piece, " " * is_spaced), y=last.y if is_raised else max(last, piece, key=_length).y
    )


def _length(line: Line) -> int:
    return len(line.text)


def as_rows(lines: list[Line]) -> list[Line]:
    """Each row as one line, which keeps its pieces if gaps part them."""
    return [_as_line(row) for row in rows_of(lines)]


def _as_line(row: list[Line]) -> Line:
    gaps = [b.left - a.right for a, b in pairwise(row)]
    # A justified line may be spaced widely, but evenly, and between single words.
    is_even = len(gaps) > 1 and max(gaps) - min(gaps) < 1 and max(gaps) < 3 * row[0].size
    is_justified = (
        is_even
        and all(" " not in piece.text for piece in row[1:])
        and not any(p.text[0].isdigit() for p in row[-2:])
    )
    pieces = _joined(row, 3 if is_justified else CELL_GAP)
    line = pieces[0]
    for piece in pieces[1:]:
        line = line.followed_by(piece)
    return replace(line, pieces=tuple(pieces)) if len(pieces) > 1 else line


def is_prose(lines: list[Line]) -> bool:
    """Its sentences end, or run on from line to line. The row heads of a table do neither."""
    ended = sum(line.text.endswith(".") for line in lines)
    running = sum(b.text[:1].islower() and len(a.text) > 25 for a, b in pairwise(lines))
    return ended >= max(1, len(lines) * 0.15) or running > len(lines) * 0.45


def _runs_on(lines: list[Line]) -> bool:
    ends_within = sum(bool(re.search(r"[a-z]\. [A-ZĐ]", line.text)) for line in lines)
    return ends_within > 1 and sum(line.text[:1].islower() for line in lines) > len(lines) * 0.4


def _are_independent(lines: list[Line], x: float) -> bool:
    """No line crosses x, and each side has sentences under headings of its own, which a table's have not."""
    left, right = [line for line in lines if line.right <= x], [line for line in lines if line.left >= x]
    return len(left) + len(right) == len(lines) and all(
        is_prose(side) and any(a.bold and not b.bold and b.y > a.y for a, b in pairwise(side[1:]))
        for side in (left, right)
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
        # Columns of unequal width must show more: each is long, and its sentences run on.
        are_prose = len(before) > 7 and len(after) > 7 and _runs_on(before) and _runs_on(after)
        if (balanced or are_prose) and enough and score > best_score:
            best, best_score = x, score
    return best or next((start - 2 for start in starts[:60] if _are_independent(lines, start - 2)), None)


def _middle_gutter(lines: list[Line], width: float) -> float | None:
    """Columns of lists and short lines show only in the page's middle, which no line crosses."""
    left, right = ([line for line in lines if (line.left < width / 2 - 10) is side] for side in (True, False))
    if len(left) < 3 or not right or (start := min(line.left for line in right)) > width * 0.58:
        return None
    is_running_text = len(right) > 1 and any(
        BULLET.match(line.text) or line.text.endswith(".") for line in right
    )
    # The left column may have run over by one line.
    is_running_text |= len(right) == 1 and right[0].y <= left[0].y and len(right[0].text.split()) > 5
    is_clear = max(line.right for line in left) < start - 4
    return (
        start - 2
        if is_clear
        and is_running_text
        and any(line.text.endswith(".") or BULLET.match(line.text) for line in left)
        else None
    )


def reading_order(lines: list[Line], width: float = 0, before: Sequence[Line] = ()) -> list[Line]:
    """`width` is the page's, if these are all its lines. `before` are those of the page before, in order."""
    lines = [line for row in rows_of(lines) for line in _joined(row)]
    inset = inset_of(lines) if width else []
    lines = [line for line in lines if not any(line is each for each in inset)]
    ordered = _by_bands(lines, lines) or _columns(lines, 2, width, before)
    if inset:
        ends = (n for n, line in enumerate(ordered, 1) if line.y > inset[0].y and line.text.endswith("."))
        place = next(ends, len(ordered))
        ordered[place:place] = [
            replace(line, box=id(inset[0]), is_inset=True) for line in _column(inset, inset)
        ]
    return ordered


def _by_bands(lines: list[Line], whole: list[Line]) -> list[Line]:
    """Empty unless the content stream shows columns, which no line crosses."""
    bands = sorted(band for band in bands_of(lines) if _is_clear(band, lines))
    if not bands or any(below.top < above.bottom for above, below in pairwise(bands)):
        return []
    outside = [line for line in lines if not any(band.holds(line) for band in bands)]
    if any(_has_columns(outside, band.gutter) for band in bands):
        return []
    ordered, rest = [], lines
    for band in bands:
        ordered += _column([line for line in rest if line.y < band.top], whole)
        ordered += _side_by_side(list(filter(band.holds, rest)), band, lines)
        rest = [line for line in rest if line.y > band.bottom]
    return ordered + _column(rest, whole)


def _has_columns(lines: list[Line], x: float) -> bool:
    """As where a box that heads a column was drawn after it."""
    left, right = [line for line in lines if line.right < x], [line for line in lines if line.left > x]
    return len(right) > 3 and is_prose(right) and is_prose(left) and not alternates(left, right)


def _is_clear(band: Band, lines: list[Line]) -> bool:
    return not any(line.left < band.gutter < line.right for line in lines if band.holds(line))


def _side_by_side(lines: list[Line], band: Band, page: list[Line]) -> list[Line]:
    left, right = ([line for line in lines if (line.left < band.gutter) is side] for side in (True, False))
    above = [line for line in page if line.y < band.top and line.size <= right[0].size]
    below = _below_both(left, right, is_inset=True) if band.is_inset and len(above) > 2 else []
    first = _column(left[: len(left) - len(below)], left)
    others = _by_bands(right, right) or _columns(right, _is_wide(right, left))
    return [*_widened([*first, *others]), *_column(below, page)]


def _widened(lines: list[Line]) -> list[Line]:
    """A column whose lines are all short is as wide as the widest, as far as there is room."""
    widest = max(line.column[1] - line.column[0] for line in lines)
    starts = sorted({line.column[0] for line in lines})
    rooms = {left: following - left - 12 for left, following in pairwise(starts)}
    wrapped = {b.column for a, b in pairwise(lines) if a.column == b.column and b.text[:1].islower()}
    for line in (line for line in lines if line.column not in wrapped):
        left, right = line.column
        line.column = left, max(right, left + rooms.get(left, max(widest, starts[1] - starts[0] - 12)))
    return lines


def _gutter_as_before(lines: list[Line], before: Sequence[Line]) -> float | None:
    """The last page of two columns may have too little in the second to show it."""
    starts = [x for x, count in Counter(round(line.column[0]) for line in before).items() if count >= 8]
    if len(starts) != 2:
        return None
    x = max(starts) - 4
    has_both = any(x < line.left < x + 12 for line in lines) and any(line.right < x for line in lines)
    return x if has_both and not any(line.left < x < line.right for line in lines) else None


def _columns(lines: list[Line], depth: int, width: float = 0, before: Sequence[Line] = ()) -> list[Line]:
    usual = _gutter_as_before(lines, before)
    gutter = (_gutter(lines) or _middle_gutter(lines, width) or usual) if lines and depth else None
    if gutter is None:
        return _column(lines, lines)
    parts = _parts(lines, gutter, is_page=bool(width), may_be_boxes=bool(width) and not usual)
    left, right = (_on_side(parts, side) for side in (LEFT, RIGHT))
    room = max(line.right for line in lines) - gutter
    ordered = []
    for (band, side), group in sorted(parts.items()):
        beside = parts.get((band, RIGHT), []) if side == LEFT else []
        own, other = (left, right) if side == LEFT else (right, left)
        if (band, side) not in parts:
            continue
        if not usual and _is_table(group, beside):
            ordered += _column(group + parts.pop((band, RIGHT)), lines)
        elif _is_list(beside, room, group):
            ordered += _list_in_columns(group, parts.pop((band, RIGHT)), lines)
        elif depth > 1 and _is_wide(own, other) and _may_be_two_columns(group, side, gutter):
            ordered += _columns(group, depth - 1)
        else:
            ends_wide_paragraph = side == LEFT and not beside and len(group) < 3 and band > 0
            ordered += _column(group, lines if side in (ACROSS, BELOW) or ends_wide_paragraph else own)
    return ordered


def _parts(lines: list[Line], gutter: float, *, is_page: bool, may_be_boxes: bool) -> Parts:
    across = [line for line in lines if line.left < gutter < line.right]
    titles = _titles_over_boxes(lines, gutter) if may_be_boxes else []
    # What stands level with a line that crosses the gutter belongs to it, as in a wide table.
    levels = sorted(line.y for line in (*across, *titles))
    parts: Parts = {}
    for line in lines:
        band = bisect_right(levels, line.y + line.size / 2)
        is_level = band > 0 and line.y - levels[band - 1] < line.size / 2
        side = ACROSS if is_level else LEFT if line.right <= gutter else RIGHT
        parts.setdefault((band, side), []).append(line)
    for band in [band for band, side in parts if side == RIGHT and (band, LEFT) in parts and is_page]:
        if below := _below_both(parts[band, LEFT], parts[band, RIGHT], is_inset=bool(titles)):
            parts[band, LEFT], parts[band, BELOW] = parts[band, LEFT][: -len(below)], below
    return parts


def _on_side(parts: Parts, side: int) -> list[Line]:
    sides = (LEFT, BELOW) if side == LEFT else (side,)
    return [line for (_, own), lines in parts.items() if own in sides for line in lines]


def _may_be_two_columns(lines: list[Line], side: int, gutter: float) -> bool:
    return bool(_gutter(lines)) if side == LEFT else side == RIGHT and lines[0].left < gutter + 30


def _titles_over_boxes(lines: list[Line], gutter: float) -> list[Line]:
    """If a section starts above both sides, they are boxes in one column, and the next section ends both."""
    right = [line for line in lines if line.left >= gutter]
    if not right:
        return []
    # Where the left side runs on into the right, a title spans both only if both go on below it.
    bottom = right[-1].y if right[0].text[:1].islower() else float("inf")
    titles = [line for line in lines if line.is_text and line.size > 1.08 * max(each.size for each in right)]
    least = min((line.size for line in titles if line.y < right[0].y - line.size), default=0)
    return [
        title
        for title in titles
        if 0 < least <= title.size
        and title.y < bottom
        and not any(abs(line.y - title.y) < title.size for line in right)
    ]


def _below_both(left: list[Line], right: list[Line], *, is_inset: bool) -> list[Line]:
    """Beside a box, the left side goes on with a heading, or after a gap that only the box has filled."""
    below = [line for line in left if line.y > right[-1].y + line.size]
    if not below or right[0].text[:1].islower():
        return []
    is_lower = right[0].y > left[0].y + left[0].size
    is_titled = below[0].is_text and below[0].size > 1.1 * right[-1].size
    above = left[: -len(below)]
    has_waited = bool(above) and right[-1].y > above[-1].y + 2 * right[-1].size
    return below if (is_lower or is_inset) and (is_titled or has_waited) else []


def _is_table(left: list[Line], right: list[Line]) -> bool:
    """Beside the right side stand row heads, and not another column of prose."""
    if not right or not all(line.is_text and not line.text.startswith("•") for line in right):
        return False
    if (
        alternates(left, right)
        and not is_prose(left)
        and not is_prose(right)
        and not any(BULLET.match(line.text) for line in left)
    ):
        return True
    beside = [line for line in left if right[0].y - line.size < line.y < right[-1].y + line.size]
    level = [line for line in right if any(abs(line.y - head.y) < line.size * 0.7 for head in beside)]
    has_headings = any(line.bold for line in right[2:]) or any(
        line.size > right[0].size * 1.15 for line in beside
    )
    has_figures = sum(bool(re.search(r"\d", line.text)) for line in level) >= len(level) / 2
    return len(level) >= 2 and has_figures and not has_headings and not is_prose(beside)


def _is_list(right: list[Line], width: float, left: list[Line]) -> bool:
    """A few short lines, each level with one on the left"""
    short = all(line.right - line.left < width * 0.6 and line.text[:1].islower() for line in right)
    return bool(right) and short and any(line.bold for line in left)


def _list_in_columns(left: list[Line], right: list[Line], page: list[Line]) -> list[Line]:
    """Its right half is read before the next heading on the left, not after the whole of that side."""
    heads = sorted(line.y - 1 for line in left if line.bold or line.opens_emphasised)
    parts: dict[tuple[int, bool], list[Line]] = {}
    for on_right, side in ((False, left), (True, right)):
        for line in side:
            parts.setdefault((bisect_right(heads, line.y), on_right), []).append(line)
    return [line for _, part in sorted(parts.items()) for line in _column(part, page)]


def _is_wide(own: list[Line], other: list[Line]) -> bool:
    """Whether one side has room for two columns like the other."""
    widths = [
        max(line.right for line in side) - min(line.left for line in side) if side else 0
        for side in (own, other)
    ]
    return widths[0] > 1.6 * widths[1]


def _column(lines: list[Line], whole: list[Line]) -> list[Line]:
    if not lines:
        return []
    edges = min(line.left for line in whole), max(line.right for line in whole)
    ordered = []
    for row in rows_of(lines):
        ordered += [replace(piece, column=edges) for piece in row if not piece.is_text]
        row = [piece for piece in row if piece.is_text]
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
        line = _as_line(row)
        line.column = edges
        ordered.append(line)
    return ordered


def _hoist(label: Line, ordered: list[Line]) -> None:
    """Puts a side label before the sentence that the last line belongs to."""
    start = len(ordered) - 1
    while (
        start
        and abs(ordered[start - 1].left - ordered[-1].left) < 1
        and ordered[start - 1].text[-1:] not in "."
    ):
        start -= 1
    line = ordered[start]
    ordered[start] = replace(label.followed_by(line), left=line.left, y=line.y, column=line.column)
