"""A page's tables as blocks, with those that go on in the next column or page made whole."""

import re
from itertools import accumulate

from assay.ask.documents import FURNITURE, REPEATED, Block, Dropped, Page
from assay.ask.readers.paragraphs import with_fractions
from assay.ask.readers.pdf.hyphens import Hyphens
from assay.ask.readers.pdf.sheets import Line, Sheet, Table, TableCell
from assay.ask.readers.tables import GridCell, table_blocks
from assay.ask.readers.typography import ENDED, FIGURE_FIRST, any_of, is_dangling

_CONTINUED = re.compile(
    rf"\({any_of('continued')}\.?\)|^{any_of('continued')}\b.{{0,20}}$|, {any_of('continued')}$"
)

Row = list[TableCell]


def join_continued_tables(sheets: list[Sheet]) -> None:
    """The tail of a table means nothing without its head, and is as unreadable as that is."""
    last: Table | None = None  # one that nothing has followed yet
    for sheet in sheets:
        kept: list[Line] = []
        height, has_joined = sheet.height, False
        for line in sheet.lines:
            if last and line.is_text and len(line.text) < 200 and _CONTINUED.search(line.text):
                sheet.dropped.append(Dropped(line.text, FURNITURE))
                continue
            has_turned, height = line.y < height or (has_joined and bool(line.pieces)), line.y
            has_turned |= bool(last and line.table and _is_torn(last, line.table))
            table = line.table or (_lone_row(line) if last and has_turned else None)
            for row in table.rows or () if table else ():
                for cell in row:
                    cell.sheet = sheet
            has_joined = bool(last and table and has_turned and _join(last, table, sheet))
            if not has_joined:
                kept.append(line)
                last = line.table
        sheet.lines = kept


def _is_torn(above: Table, below: Table) -> bool:
    """Where only one of two that touch can be read, they are one, whose rows were parted wrongly."""
    gap = min(line.y for line in below.lines) - max(line.y for line in above.lines)
    return (above.rows is None) != (below.rows is None) and gap < 2.2 * below.lines[0].size


def _lone_row(line: Line) -> Table | None:
    """A single row is not taken for a table, unless one leads up to it."""
    return Table(list(line.pieces), [[TableCell([piece]) for piece in line.pieces]]) if line.pieces else None


def _texts(row: Row) -> list[str]:
    return [" ".join(line.text for line in cell.lines) for cell in row]


def _join(table: Table, tail: Table, sheet: Sheet) -> bool:
    """False if the second is a table of its own."""
    if table.rows and tail.rows:
        repeated = sum(
            accumulate((_texts(a) == _texts(b) for a, b in zip(table.rows, tail.rows, strict=False)), min)
        )
        if not repeated and _has_own_header(tail.rows[0]):
            return False
        if table.width == tail.width:
            sheet.dropped.append(Dropped(_whole(_lines(tail.rows[:repeated])), REPEATED))
            table.lines += _lines(tail.rows[repeated:])
            _append(table.rows, tail.rows[repeated:])
            return True
    table.lines += tail.lines
    table.rows = None
    return True


def _lines(rows: list[Row]) -> list[Line]:
    return [line for row in rows for cell in row for line in cell.lines]


def _whole(lines: list[Line]) -> str:
    return " ".join(line.text for line in lines).replace("\xad", "-")


def _has_own_header(row: Row) -> bool:
    lines = _lines([row])
    return (
        len(row) > 1
        and all(line.bold for line in lines)
        and not any(FIGURE_FIRST.match(x.text) for x in lines)
    )


def _append(rows: list[Row], more: list[Row]) -> None:
    if more and len({cell.is_open for cell in rows[-1]}) == 1 and _is_cut(rows[-1], more[0]):
        for cell, rest in zip(rows[-1], more[0], strict=True):
            cell.lines = cell.lines + rest.lines
        more = more[1:]
    elif more and len(rows[-1]) == len(more[0]) and not all(cell.is_open for cell in rows[-1]):
        # A cell that is left open, where the others are closed, spans the break.
        spanning = [(above, cell) for above, cell in zip(rows[-1], more[0], strict=True) if above.is_open]
        for above, cell in spanning:
            above.lines, above.rows = above.lines + cell.lines, above.rows + cell.rows
        more[0] = [cell for cell in more[0] if not any(cell is rest for _, rest in spanning)]
    rows += more


def _is_cut(above: Row, below: Row) -> bool:
    """The page ended within a row."""
    if [cell.columns for cell in above] != [cell.columns for cell in below] or any(
        cell.rows > 1 for cell in below
    ):
        return False
    pairs = [(a, b) for a, b in zip(_texts(above), _texts(below), strict=True) if a and b]
    goes_on = any(
        is_dangling(a) or (b[0].islower() and not a[0].islower() and not ENDED.search(a)) for a, b in pairs
    )
    has_one_head = not (above[0].lines and below[0].lines)
    return goes_on or (has_one_head and len(pairs) == 1)


def blocks_of_table(table: Table, sheet: Sheet, hyphens: Hyphens) -> list[Block]:
    if not table.rows or (len(table.rows) == 1 and len(table.rows[0]) > 2):
        return [Block(_whole(table.lines), "unreadable", pages=[Page(0, sheet.number, sheet.printed)])]
    return table_blocks([[_cell(cell, cell.sheet or sheet, hyphens) for cell in row] for row in table.rows])


def _cell(cell: TableCell, sheet: Sheet, hyphens: Hyphens) -> GridCell:
    text = ""
    for line in cell.lines:
        if re.search(r"\S[-\xad]$", text[-2:]):
            text = hyphens.joined(text, line.text, sheet) + line.text
        else:
            text += " " * bool(text) + line.text
    is_bold = bool(cell.lines) and all(line.bold for line in cell.lines)
    page = Page(0, sheet.number, sheet.printed)
    return GridCell(with_fractions(text.replace("\xad", "-")), cell.columns, cell.rows, is_bold, page=page)
