"""Tables with rules between their columns. pdfplumber finds the cells, from the rules that pdfium read."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import combinations
from typing import Any

from assay.ask.readers.pdf.aligned import read_aligned
from assay.ask.readers.pdf.layout import as_rows, is_prose
from assay.ask.readers.pdf.rows import split_rows
from assay.ask.readers.pdf.sheets import Box, Line, Sheet, Table, TableCell

SNAP = 3.5  # points within which rules are one, or meet
MIN_BOX = 18  # points; the height of two lines
MAX_SIDES = 60  # of the frames on one page
MAX_CROSSINGS = 4_000

Edge = dict[str, Any]


def with_ruled_tables(sheet: Sheet) -> list[Line]:
    """The page's lines, with a placeholder for those of each table."""
    lines = sheet.lines
    for edges in _grids(sheet.rules):
        frame = _frame(edges)
        inside = [line for line in lines if line.is_text and _holds(frame, line)]
        if inside and (table := _table(edges, frame, inside)):
            taken = set(map(id, inside))
            lines = [*(line for line in lines if id(line) not in taken), table.placeholder()]
    return lines


def mark_boxes(sheet: Sheet) -> None:
    """A frame or a shade around a few lines sets them apart, so that what they open ends with it."""
    sides = sorted(rule for rule in sheet.rules if not rule.is_level and rule.bottom - rule.top > MIN_BOX)
    frames = [
        Box(left.left, left.top, right.right, right.bottom)
        for left, right in combinations(sides[:MAX_SIDES], 2)
        if abs(left.top - right.top) + abs(left.bottom - right.bottom) < SNAP
    ]
    for frame in sorted((*frames, *sheet.shades[:MAX_SIDES]), key=_area, reverse=True):
        inside = [line for line in sheet.lines if _holds(frame, line)]
        for line in inside if 1 < len(inside) < len(sheet.lines) * 0.7 else ():
            line.box = id(inside[0])


def _edge(box: Box) -> Edge:
    x, y = (box.left + box.right) / 2, (box.top + box.bottom) / 2
    left, top, right, bottom = (box.left, y, box.right, y) if box.is_level else (x, box.top, x, box.bottom)
    shape = {
        "x0": left,
        "x1": right,
        "top": top,
        "bottom": bottom,
        "width": right - left,
        "height": bottom - top,
    }
    return shape | {"orientation": "h" if box.is_level else "v"}


def _grids(rules: list[Box]) -> Iterator[list[Edge]]:
    """Sets of rules that meet, and that part at least two columns. The smallest come first."""
    if all(rule.is_level for rule in rules) or not any(rule.is_level for rule in rules):
        return
    from pdfplumber.table import edges_to_intersections, merge_edges

    edges = merge_edges(list(map(_edge, rules)), SNAP, SNAP, SNAP, SNAP)
    groups = {id(edge): [edge] for edge in edges}
    for crossing in edges_to_intersections(edges, SNAP, SNAP).values():
        larger, *others = sorted(
            (groups[id(e)] for e in (*crossing["h"], *crossing["v"])), key=len, reverse=True
        )
        for other in others:
            if groups[id(other[0])] is not larger:
                larger += other
                groups |= dict.fromkeys(map(id, other), larger)
    for group in sorted({id(g): g for g in groups.values()}.values(), key=lambda g: _area(_frame(g))):
        frame = _frame(group)
        if any(e["orientation"] == "v" and frame.left + 8 < e["x0"] < frame.right - 8 for e in group):
            yield group


def _frame(edges: list[Edge]) -> Box:
    left, top = (min(edge[side] for edge in edges) for side in ("x0", "top"))
    return Box(left, top, *(max(edge[side] for edge in edges) for side in ("x1", "bottom")))


def _area(box: Box) -> float:
    return (box.right - box.left) * (box.bottom - box.top)


def _holds(box: Box, line: Line) -> bool:
    return (
        box.left < (line.left + line.right) / 2 <= box.right
        and box.top < line.y - line.size / 3 <= box.bottom
    )


def _cells(edges: list[Edge], frame: Box) -> list[Box]:
    from pdfplumber.table import edges_to_intersections, intersections_to_cells, merge_edges

    # A table may be open at its sides, or cut by the end of the page.
    left, top, right, bottom = frame
    sides = [
        (left, top, right, top),
        (left, bottom, right, bottom),
        (left, top, left, bottom),
        (right, top, right, bottom),
    ]
    closed = merge_edges([*edges, *(_edge(Box(*side)) for side in sides)], SNAP, SNAP, SNAP, SNAP)
    crossings = edges_to_intersections(closed, SNAP, SNAP)
    return (
        [Box(*cell) for cell in intersections_to_cells(crossings)] if len(crossings) <= MAX_CROSSINGS else []
    )


def _table(edges: list[Edge], frame: Box, lines: list[Line]) -> Table | None:
    """None where the rules only frame the page's columns."""
    boxes = _cells(edges, frame)
    held: dict[Box, list[Line]] = {box: [] for box in boxes}
    for line in lines:
        if box := min((box for box in boxes if _holds(box, line)), key=_area, default=None):
            held[box].append(line)
    cells = {box: as_rows(inside) for box, inside in held.items()}
    if _frames_columns(cells):
        return None
    overflows = any(
        line.right > b.right + line.size or line.left < b.left - line.size for b in held for line in held[b]
    )
    is_chart = sum(map(bool, held.values())) < len(held) / 5
    if sum(map(len, held.values())) < len(lines) or overflows or is_chart:
        return Table(lines, None)
    across = [Box(e["x0"], e["top"], e["x1"], e["top"]) for e in edges if e["orientation"] == "h"]
    if any(sum(line.has_wide_gap for line in inside) > 1 for inside in cells.values()):
        return read_aligned(lines, across)  # Only some of its columns are ruled.
    has_row_heads = any(len(inside) > 1 for box, inside in cells.items() if box.left < frame.left + SNAP)
    are_rows_ruled = len({box.top for box in cells}) > 2 or not has_row_heads
    aligned = None if are_rows_ruled else read_aligned(lines, across)
    if aligned and aligned.width == len({box.left for box in cells}):
        return aligned
    closed = {
        box
        for box in cells
        if any(
            abs(r.top - box.bottom) < SNAP and r.left < (box.left + box.right) / 2 < r.right for r in across
        )
    }
    return Table(lines, _rows(cells, closed, are_rows_ruled))


def _frames_columns(cells: dict[Box, list[Line]]) -> bool:
    tall = [box for box, lines in cells.items() if len(lines) > 12 and is_prose(lines)]
    has_own_type = any(len({(line.size, line.bold) for line in cells[box]}) > 1 for box in tall)
    return (
        len(cells) <= 6
        and len({box.top for box in tall}) < len(tall)
        and (has_own_type or len(cells) == len(tall))
    )


def _rows(
    cells: dict[Box, list[Line]], closed: set[Box], are_rows_ruled: bool
) -> list[list[TableCell]] | None:
    xs = sorted({x for box in cells for x in (box.left, box.right)})
    ys = sorted({y for box in cells for y in (box.top, box.bottom)})
    rows: list[list[TableCell]] = []
    for number, top in enumerate(ys[:-1]):
        boxes = sorted(box for box in cells if box.top == top)
        row = [
            TableCell(
                cells[box],
                bisect_left(xs, box.right) - bisect_left(xs, box.left),
                bisect_left(ys, box.bottom) - number,
                box not in closed,
            )
            for box in boxes
        ]
        is_plain = sum(cell.columns for cell in row) == len(xs) - 1 and all(cell.rows == 1 for cell in row)
        # With no rules between its rows, one band holds them all.
        split = (
            split_rows(row, [box.right for box in boxes], is_delimited=are_rows_ruled) if is_plain else [row]
        )
        if split is None:
            return None
        rows += split
    return rows
