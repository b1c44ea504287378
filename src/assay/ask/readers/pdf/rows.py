"""Finding the rows in a part of a table that has no rule or space between them."""

import re
from dataclasses import replace
from itertools import pairwise

from assay.ask.language.quantities import has_dose
from assay.ask.readers.pdf.sheets import Line, TableCell
from assay.ask.readers.typography import BULLET, FIGURE_FIRST, is_dangling

_RANGE = re.compile(r"[<>≥≤] ?\d|\d+ ?[-\u2013] ?\d")

Entry = list[Line]  # the lines of one cell


def split_rows(
    band: list[TableCell], edges: list[float], *, is_delimited: bool
) -> list[list[TableCell]] | None:
    """None if it cannot be told which entries belong together.

    `edges` are where the columns end. In a table that delimits its rows, a band is one row unless its entries
    run in parallel.
    """
    columns = [_entries(cell.lines, edge) for cell, edge in zip(band, edges, strict=True)]
    if is_delimited and _has_bands_beside_one_head(columns):
        return _under_one_head(band, columns)
    if max(map(len, columns)) < 2 or (is_delimited and not _are_parallel(columns)):
        return [band]
    rows = _level_entries(columns)
    if any(len(entries) > 1 for row in rows for entries in row):
        return None
    merged: list[list[Entry]] = []
    for row in ([entries[0] if entries else [] for entries in row] for row in rows):
        if merged and _is_overflow(merged[-1], row, edges):
            merged[-1] = [above + entry for above, entry in zip(merged[-1], row, strict=True)]
        else:
            merged.append(row)
    return [[TableCell(entry, cell.columns) for entry, cell in zip(row, band, strict=True)] for row in merged]


def _has_bands_beside_one_head(columns: list[list[Entry]]) -> bool:
    """ "200 mg | > 10 / 0 - 10 | No change / 100 mg", with a line for each range."""
    if len(columns) < 3 or len(columns[0]) != 1 or len(columns[1]) < 2:
        return False
    are_ranges = all(_RANGE.match(entry[0].text) for entry in columns[1])
    are_level = all(
        [round(e[0].y) for e in entries] == [round(e[0].y) for e in columns[1]] for entries in columns[2:]
    )
    are_doses = all(has_dose(entry[0].text) and FIGURE_FIRST.match(entry[0].text) for entry in columns[2])
    return len(columns[2]) > 1 and (are_ranges or (are_level and are_doses))


def _under_one_head(band: list[TableCell], columns: list[list[Entry]]) -> list[list[TableCell]] | None:
    count = len(columns[1])
    if any(len(entries) != count for entries in columns[1:]):
        return None
    rows = [
        [TableCell(entry, cell.columns) for entry, cell in zip(row, band[1:], strict=True)]
        for row in zip(*columns[1:], strict=True)
    ]
    rows[0].insert(0, replace(band[0], rows=count))
    return rows


def _is_close(above: Line, line: Line) -> bool:
    return line.y - above.y < 1.6 * line.size


def _entries(lines: list[Line], edge: float) -> list[Entry]:
    # In a column of "every 12 hours" and "every 24 hours", lower case shows nothing.
    openings = [line.text.partition(" ")[0] for line in lines]
    entries = [lines[:1]] if lines else []
    for above, line in pairwise(lines):
        is_refrain = line.text.partition(" ")[0] == entries[-1][0].text.partition(" ")[0] or (
            openings.count(line.text.partition(" ")[0]) > len(lines) * 0.6
        )
        goes_on = (line.text[0].islower() or line.text[0] == "(") and not is_refrain
        is_open = is_dangling(above.text) or above.text.endswith("\xad")
        if (
            _is_close(above, line)
            and len(above.text) > 1
            and (is_open or (goes_on and line.would_overflow(above, edge)))
        ):
            entries[-1].append(line)
        else:
            entries.append([line])
    return entries


def _are_parallel(columns: list[list[Entry]]) -> bool:
    """Several row heads, beside several figures of one kind."""
    heads = columns[0]
    for entries in columns[1:] if len(heads) > 1 else ():
        figures = [entry for entry in entries if FIGURE_FIRST.match(entry[0].text)]
        units = {"".join(re.findall(r"[^\W\d]+|%", entry[0].text)[:1]) for entry in figures}
        level = [entry for entry in figures if any(abs(entry[0].y - head[0].y) < 2 for head in heads)]
        if (len(figures) > 1 and len(units) == 1) or len(level) > 2:
            return True
    return False


def _level_entries(columns: list[list[Entry]]) -> list[list[list[Entry]]]:
    """For each row and column, the entries whose heights overlap."""
    placed = sorted(
        ((entry, number) for number, entries in enumerate(columns) for entry in entries),
        key=lambda e: e[0][0].y,
    )
    rows: list[list[list[Entry]]] = []
    bottom = 0.0
    for entry, number in placed:
        if not rows or entry[0].y - bottom > 0.75 * entry[0].size:
            rows.append([[] for _ in columns])
        rows[-1][number].append(entry)
        bottom = max(bottom, entry[-1].y)
    return rows


def _is_overflow(above: list[Entry], row: list[Entry], edges: list[float]) -> bool:
    """A line in one cell alone goes on from the cell above, though it opens with a capital or a figure."""
    filled = [number for number, entry in enumerate(row) if entry]
    if len(filled) > 1 or not above[filled[0]]:
        return False
    last, line = above[filled[0]][-1], row[filled[0]][0]
    is_wrapped = line.would_overflow(last, edges[filled[0]]) and (last.bold, last.italic) == (
        line.bold,
        line.italic,
    )
    return filled[0] > 0 or (
        _is_close(last, line) and (is_wrapped or bool(BULLET.match(line.text))) and any(above[1:])
    )
