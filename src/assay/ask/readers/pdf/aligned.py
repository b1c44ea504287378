"""Tables whose columns only line up."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, pairwise
from math import inf

from assay.ask.language.quantities import has_dose
from assay.ask.readers.pdf.layout import as_rows, is_prose, reading_order
from assay.ask.readers.pdf.rows import split_rows
from assay.ask.readers.pdf.sheets import Box, Line, Table, TableCell, rows_of
from assay.ask.readers.pdf.stream import rows_as_drawn
from assay.ask.readers.typography import CAPTION, ENDED, NOTE_MARK

MAX_WRAPPED = 12  # lines between two that have several cells

Columns = list[tuple[float, float]]


def with_tables_between_rules(lines: list[Line], rules: list[Box]) -> list[Line]:
    """Rules of one width above and below show a table's extent, even where it spans the page's columns."""
    for stack in _stacks(rules):
        bands = [(top, bottom, _between(lines, top, bottom)) for top, bottom in pairwise(stack)]
        for is_tabular, group in groupby(bands, lambda band: _may_be_rows(band[2])):
            inside = [line for _, _, band in group for line in band]
            if is_tabular and _count_split(as_rows(inside)) > 1:
                inside += _outer_rows(lines, inside, stack[0])
                taken = set(map(id, inside))
                lines = [line for line in lines if id(line) not in taken]
                lines.append(read_aligned(inside, stack).placeholder())
    return lines


def _outer_rows(lines: list[Line], inside: list[Line], rule: Box) -> Iterator[Line]:
    """The headings may stand above the first rule, and the last row below the last."""
    taken, rows = set(map(id, inside)), as_rows(inside)
    columns = _columns(rows)
    near = [line for line in lines if id(line) not in taken and rule.left - 3 < line.left < rule.right]
    for edge, side in ((rows[0], -1), (rows[-1], 1)):
        beyond = rows_of(
            [line for line in near if 0 < side * (line.y - edge.y) < (8 if side < 0 else inf) * edge.size]
        )[::side]
        found: list[list[Line]] = []
        for row in beyond:
            step = abs(row[0].y - (found[-1][0] if found else edge).y)
            are_cells = all(line.is_text and len(_under(line, columns)) == 1 for line in row)
            if (
                not are_cells
                or step > (1.5 if found and len(row) < 2 else 3) * edge.size
                or CAPTION.match(row[0].text)
            ):
                break
            found.append(row)
        if any(len(as_rows(row)[0].pieces) > 1 for row in found):
            yield from (line for row in found for line in row)


def _stacks(rules: list[Box]) -> list[list[Box]]:
    """Long rules of one extent, top down. One that is drawn cell by cell counts as whole."""
    whole: list[Box] = []
    for rule in sorted((r for r in rules if r.is_level), key=lambda r: (round(r.top), r.left)):
        if (
            whole
            and abs(whole[-1].top - rule.top) < 1.5
            and rule.left - whole[-1].left > -1
            and rule.left < whole[-1].right + 3
        ):
            whole[-1] = whole[-1]._replace(right=max(rule.right, whole[-1].right))
        else:
            whole.append(rule)
    stacks: dict[Box, list[Box]] = defaultdict(list)
    for rule in (rule for rule in whole if rule.right - rule.left > 100):
        alike = (first for first in stacks if abs(first.left - rule.left) + abs(first.right - rule.right) < 6)
        stacks[next(alike, rule)].append(rule)
    return sorted(
        (stack for stack in stacks.values() if len(stack) > 1), key=lambda s: s[0].right - s[0].left
    )


def _between(lines: list[Line], top: Box, bottom: Box) -> list[Line]:
    return [
        line for line in lines if top.top < line.y <= bottom.top + 1 and top.left - 3 < line.left < top.right
    ]


def _count_split(rows: list[Line]) -> int:
    return sum(bool(row.pieces) for row in rows)


def _may_be_rows(lines: list[Line]) -> bool:
    """Rules also stand between sections, and above and below a page's text."""
    if not all(line.is_text for line in lines) or any(CAPTION.match(line.text) for line in lines):
        return False
    rows = as_rows(lines)
    if len(rows) < 2:
        return not rows or bool(rows[0].pieces) or (len(rows[0].text) < 90 and not ENDED.search(rows[0].text))
    sizes = [row.size for row in rows]
    if (
        not (rows[0].pieces or rows[1].pieces or rows[min(2, len(rows) - 1)].pieces)
        or max(sizes) > min(sizes) * 1.25
    ):
        return False
    width = max(row.right for row in rows) - min(row.left for row in rows)
    across = sum(not row.pieces and row.right - row.left > 0.85 * width for row in rows)
    page_columns = [list(column) for _, column in groupby(reading_order(lines), lambda line: line.column)]
    return across < 2 and sum(len(column) > 2 and is_prose(column) for column in page_columns) < 2


def with_aligned_tables(lines: list[Line], rules: list[Box]) -> list[Line]:
    """`lines` are in reading order."""
    result, position = [], 0
    for start, end in _regions(lines):
        start = max(start, position)
        pieces = [piece for line in lines[start:end] for piece in line.pieces or [line]]
        left, right = min(piece.left for piece in pieces), max(piece.right for piece in pieces)
        across = [
            r for r in rules if r.is_level and min(r.right, right) - max(r.left, left) > 0.7 * (right - left)
        ]
        placeholder = replace(read_aligned(pieces, across).placeholder(), column=lines[start].column)
        result += [*lines[position:start], placeholder]
        position = end
    return result + lines[position:]


def _regions(lines: list[Line]) -> Iterator[tuple[int, int]]:
    runs: list[list[int]] = []
    for index in (index for index, line in enumerate(lines) if line.pieces):
        if runs and _is_one_table(lines[runs[-1][-1] : index + 1]):
            runs[-1].append(index)
        else:
            runs.append([index])
    for run in runs:
        start, end = run[0], run[-1] + 1
        second = min(lines[index].pieces[1].left for index in run)
        first_end = max(lines[index].pieces[0].right for index in run)
        while start and _is_wrapped_cell(lines[start - 1], lines[start], first_end, second, is_above=True):
            start -= 1
        while end < len(lines) and _is_wrapped_cell(
            lines[end], lines[end - 1], first_end, second, is_above=False
        ):
            end += 1
        is_row = lines[run[0]].has_wide_gap and (len(lines[run[0]].pieces) > 2 or end - start > 2)
        is_flush = max(lines[index].pieces[1].left for index in run) - second < 0.5
        if (
            is_row
            or len(run) > 2
            or (len(run) == 2 and (is_flush or any(lines[n].has_wide_gap for n in run)))
        ):
            yield start, end


def _is_one_table(lines: list[Line]) -> bool:
    """Between its first and its last line, which have several cells, stand only wrapped cells and bands."""
    first, *between, last = lines
    second = max(first.pieces[1].left, last.pieces[1].left)
    crossing = [line for line in between if line.left < first.pieces[0].right and line.right > second]
    is_broken = any(
        not line.is_text or CAPTION.match(line.text) or line.size > first.size * 1.1 for line in between
    )
    is_prose_between = len(crossing) > 1 or any(
        ENDED.search(line.text) and line.left < first.pieces[0].right for line in between
    )
    steps = [b.y - a.y for a, b in pairwise(lines)]
    is_near = min(steps) > 0 and max(steps) < 4.5 * first.size
    is_aligned = any(max(a[0], b[0]) < min(a[1], b[1]) for a in first.gaps for b in last.gaps)
    is_aligned |= first.has_wide_gap and last.has_wide_gap
    return len(between) <= MAX_WRAPPED and is_near and is_aligned and not is_broken and not is_prose_between


def _is_wrapped_cell(line: Line, neighbour: Line, first_end: float, second: float, *, is_above: bool) -> bool:
    distance = (neighbour.y - line.y) if is_above else (line.y - neighbour.y)
    if (
        not line.is_text
        or line.pieces
        or abs(line.size - neighbour.size) > 0.6
        or not 0 < distance < (2.4 if is_above and line.left > first_end else 1.7) * line.size
    ):
        return False
    if CAPTION.match(line.text) or NOTE_MARK.match(line.text):
        return False
    if line.left > first_end or line.left > second - 1:
        return True
    # In the first column, a heading or a sentence could stand there too.
    is_staggered = distance < 0.9 * line.size
    upper, lower = (line, neighbour) if is_above else ((neighbour.pieces or [neighbour])[0], line)
    ends_cell = (
        not is_above and not ENDED.search(upper.text) and line.text[1:2] != " " and has_dose(upper.text)
    )
    goes_on = lower.text[0].islower() and (ends_cell or not ENDED.search(line.text))
    is_alike = line.bold == neighbour.bold or (line.bold and (neighbour.pieces or [neighbour])[0].bold)
    return line.right < second and (is_staggered or (goes_on and is_alike))


def read_aligned(lines: list[Line], rules: list[Box]) -> Table:
    rows = as_rows(lines)
    columns = _columns(rows)
    placed = [_placed(row, columns) for row in rows] if columns else []
    # A heading among the cells shows that these are columns of text, and were not told apart.
    sizes = [line.size for line in lines if len(line.text) > 5]
    if (
        not placed
        or not all(placed)
        or _has_centred_span(rows, columns)
        or (sizes and max(sizes) > min(sizes) * 1.35)
    ):
        return Table(lines, None)
    drawn = rows_as_drawn(
        [(_under(piece, columns)[0], piece) for row in rows for piece in row.pieces or [row]]
    )
    bands = [[_placed(row, columns) for row in as_rows(lines)] for lines in drawn]
    bands = bands or [[placed[n] for n in band] for band in _bands(rows, rules)]
    table: list[list[TableCell]] = []
    for band in bands:
        for spans, group in groupby(band, lambda row: [cell.columns for cell in row]):
            cells = [
                TableCell([line for cell in column for line in cell.lines], count)
                for column, count in zip(zip(*group, strict=True), spans, strict=True)
            ]
            edges = [max((line.right for line in cell.lines), default=0) for cell in cells]
            if len(cells) == len(columns):
                edges = [right for _, right in columns]
            is_delimited = bool(drawn) or len(bands) > 2 or (len(bands) == 2 and band is bands[0])
            if (split := split_rows(cells, edges, is_delimited=is_delimited)) is None:
                return Table(lines, None)
            table += split
    return Table(lines, table if drawn or _heads_are_clear(table) else None)


def _columns(rows: list[Line]) -> Columns:
    """From the rows with the most cells. Empty unless they leave a gap between each two columns."""
    count = max(len(row.pieces) for row in rows)
    fullest = [row.pieces for row in rows if len(row.pieces) == count]
    columns = [
        (min(p.left for p in column), max(p.right for p in column)) for column in zip(*fullest, strict=True)
    ]
    for piece in (piece for row in rows for piece in row.pieces or [row]):
        if len(under := _under(piece, columns)) == 1:
            left, right = columns[under[0]]
            columns[under[0]] = min(left, piece.left), max(right, piece.right)
    return columns if all(a[1] < b[0] for a, b in pairwise(columns)) else []


def _has_centred_span(rows: list[Line], columns: Columns) -> bool:
    """A dose that stands off its column's edge, with a cell missing beside it, may be centred across both."""
    full = [row.pieces for row in rows if len(row.pieces) == len(columns)]
    edges = [min(piece.left for piece in column) for column in zip(*full, strict=True)]
    is_flush = len(full) > 1 and all(
        abs(piece.left - edge) < 1 for row in full for piece, edge in zip(row, edges, strict=True)
    )
    doses = (
        piece
        for row in rows
        if 1 < len(row.pieces) < len(columns)
        for piece in row.pieces
        if has_dose(piece.text)
    )
    return is_flush and any(min(abs(piece.left - edge) for edge in edges) > 2 * piece.size for piece in doses)


def _under(piece: Line, columns: Columns) -> list[int]:
    return [n for n, (left, right) in enumerate(columns) if piece.left < right and left < piece.right]


def _placed(row: Line, columns: Columns) -> list[TableCell]:
    """Empty if a piece stands in no column, or shares one."""
    if not row.pieces and len(under := _under(row, columns)) > 1 and under[0] == 0:
        return [TableCell([row], len(columns))]
    cells: list[TableCell] = []
    for piece in row.pieces or [row]:
        under, used = _under(piece, columns), sum(cell.columns for cell in cells)
        if not under or under[0] < used or (len(under) > 1 and (under[0] == 0 or has_dose(piece.text))):
            return []
        cells += [*(TableCell([]) for _ in range(under[0] - used)), TableCell([piece], len(under))]
    return cells + [TableCell([]) for _ in range(len(columns) - sum(cell.columns for cell in cells))]


def _bands(rows: list[Line], rules: list[Box]) -> list[list[int]]:
    """The lines between two rules, or two spaces that are wider than those within a cell."""
    heights = sorted(rule.top for rule in rules)
    steps = [b.y - a.y for a, b in pairwise(rows)]
    ruled = [bisect_left(heights, a.y) < bisect_left(heights, b.y - b.size / 2) for a, b in pairwise(rows)]
    leading = min((step for step, row in zip(steps, rows, strict=False) if step > 0.95 * row.size), default=0)
    # Even spacing shows nothing, unless it is too wide to be a cell's own.
    widest = min(leading * 1.2, rows[0].size * 1.55) if sum(ruled) < 2 else float("inf")
    bands = [[0]]
    for number, (step, is_ruled) in enumerate(zip(steps, ruled, strict=True), 1):
        if is_ruled or step > widest:
            bands.append([])
        bands[-1].append(number)
    return bands


def _heads_are_clear(table: list[list[TableCell]]) -> bool:
    """A head that stands for several rows may be beside the first, the middle or the last of them.

    Only the first group of rows can show which.
    """
    headed = [bool(row[0].lines) for row in table if any(cell.lines for cell in row[1:])]
    body = headed[next((n for n, is_headed in enumerate(headed) if is_headed), 0) :]
    body = body[1:] if len(body) == len(headed) else body
    return all(body) or body[:2] == [True, False]
