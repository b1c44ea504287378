"""A table as rows under their column headings, or as unreadable when its cells do not line up."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise, takewhile

from assay.ask.documents import CELL_BREAK, Block, Cell, Governor, Page
from assay.ask.language.quantities import has_dose
from assay.ask.readers.typography import BULLET, CAPTION, FIGURE_FIRST, LIMIT, NOTE_MARK, any_of, is_dangling

MAX_COLUMNS = 40
MAX_HEADER_ROWS = 4
MAX_STACKED = 70  # characters; longer lines in a cell are its paragraphs
MAX_HEADING = 160  # characters of a column heading or a band
ROW_HEAD = 800  # the level of a title in a table, which is below any marked heading

_UNIT = re.compile(r"\((?:mg|mcg|g|m[lL]|units?)\b[^()\d]*\)$")
_NUMERAL = re.compile(r"(?:[IVX]+|[A-H])\.?")
_KEY = re.compile(rf"^(?:{any_of('attribute')}|{any_of('limit')})|(?i:\b(?:dose|rate):?$|^liều\b)")
_DOSE_COLUMN = re.compile(r"(?i)dos(?:e|age)|liều(?: dùng| lượng)?")
_DITTO = re.compile(any_of("ditto"))


@dataclass(eq=False)
class GridCell:
    text: str
    columns: int = 1
    rows: int = 1
    header: bool = False
    lines: list[str] = field(default_factory=list)  # where the source breaks them itself
    notes: list[str] = field(default_factory=list)
    page: Page | None = None


Row = list[GridCell]


@dataclass
class RowBlock(Block):
    entries: tuple[str, ...] = ()  # the lines of its last cell


def span(value: str | None) -> int:
    return min(max(int(value), 1), 200) if value and re.fullmatch(r"\d{1,6}", value) else 1


def table_blocks(rows: list[Row], caption: str = "") -> list[Block]:
    whole = " ".join([caption, *(cell.text for row in rows for cell in row)]).strip()
    grid = _as_pairs(_grid(rows))
    widths = {len(row) for row in grid if len(_distinct(row)) > 1}
    if not widths:
        texts = [(caption, None), *((cell.text, cell.page) for row in rows for cell in row)]
        return [Block(text, pages=[page] if page else []) for text, page in texts if text]
    # Two columns of text, each under the same heading, are two documents side by side.
    is_side_by_side = len(_distinct(grid[0])) == 2 and grid[0][0].text == grid[0][-1].text != ""
    if len(widths) > 1 or is_side_by_side or max(widths) > MAX_COLUMNS or any(map(_is_misstacked, grid[1:])):
        return [Block(whole, "unreadable", pages=_pages(grid[0]))]
    _join_wrapped_heads(grid)
    _join_numbered_bands(grid)
    grid = _with_limits_joined(grid)
    blocks = list(_Table(grid, caption).blocks())
    words = {
        word for row in rows for cell in row if not _DITTO.fullmatch(cell.text) for word in cell.text.split()
    }
    if not words <= _words(blocks):
        # What was taken for its headings was text, as where a table only lays out a leaflet.
        blocks = [replace(row, is_in_order=False) for row in _Table(grid, caption, is_headed=False).blocks()]
    if not words <= _words(blocks) or any(map(_has_twin_columns, blocks)) or any(map(_is_under_dose, blocks)):
        return [Block(whole, "unreadable", pages=_pages(grid[0]))]
    blocks[0].printed = whole
    return blocks


def headed_blocks(rows: list[list[list[Block]]]) -> list[Block]:
    """Of a table with tables in its cells, which can be read if each row is a short head and its text."""
    blocks: list[Block] = []
    for number, (head, *rest) in enumerate(filter(None, rows)):
        names = [block.text for cell in (head, *rest) for block in cell]
        if not number and len(names) == 2 and _DOSE_COLUMN.fullmatch(names[1]):
            blocks.append(Block(" ".join(names), "note", printed=" ".join(names)))  # They govern nothing.
            continue
        if len(rest) > 1 or len(head) != 1 or len(head[0].text) > MAX_STACKED or has_dose(head[0].text):
            every = [block for row in rows for cell in row for block in cell]
            printed = " ".join(block.marker + block.original for block in every)
            return [Block(" ".join(block.text for block in every), "unreadable", printed=printed)]
        blocks += [
            replace(head[0], kind="heading", level=ROW_HEAD),
            *(block for cell in rest for block in cell),
        ]
    return blocks


def _has_twin_columns(row: Block) -> bool:
    """Two doses under one heading have lost what tells them apart, or are of two tables set side by side."""
    doses = {cell for cell in row.cells if cell.column and has_dose(cell.text)}
    return len({cell.column for cell in doses}) < len(doses)


def _is_under_dose(row: Block) -> bool:
    """What was taken for a column's heading is the start of a text beside another."""
    return any(has_dose(cell.column.partition(": ")[2]) and ": " in cell.text for cell in row.cells)


def _words(rows: list[Block]) -> set[str]:
    said = ((row.text, *(g.text for g in row.above), *(cell.column for cell in row.cells)) for row in rows)
    return {word for texts in said for text in texts for word in text.split()}


def _grid(rows: list[Row]) -> list[Row]:
    """A cell that spans is repeated in each place that it covers."""
    grid: list[Row] = []
    hanging: dict[int, tuple[GridCell, int]] = {}
    for row in rows:
        line: Row = []
        waiting = list(reversed(row))
        while len(line) <= MAX_COLUMNS and (waiting or len(line) in hanging):
            cell, left = hanging.pop(len(line)) if len(line) in hanging else (waiting[-1], waiting.pop().rows)
            if left > 1:
                hanging[len(line)] = cell, left - 1
            line += [cell] * cell.columns
        if any(cell.text for cell in line):
            grid.append(line)
    return grid


def _as_pairs(grid: list[Row]) -> list[Row]:
    """A form has two keys in each row, each with its value beside it."""
    if not grid or any(len(_distinct(row)) != 4 or len(row) != 4 for row in grid):
        return grid
    keys = [[row[n].text for row in grid] for n in (0, 2)]
    is_form = all(any(map(_KEY.search, side[1:])) and not any(map(has_dose, side)) for side in keys)
    pairs = [[replace(cell, header=False) for cell in row[n : n + 2]] for row in grid for n in (0, 2)]
    return pairs if is_form and any(has_dose(row[3].text) for row in grid) else grid


def _distinct(row: Row) -> Row:
    return list(dict.fromkeys(row))


def _pages(row: Row) -> list[Page]:
    return [cell.page for cell in row if cell.page][:1]


def _is_band(row: Row) -> bool:
    """One cell across the table, or the only one in its row that is filled."""
    return all(cell is row[0] or not cell.text for cell in row)


def _join_numbered_bands(grid: list[Row]) -> None:
    """ "II | By injection" with nothing beside it is a band that has its number in a cell of its own."""
    for row in grid:
        number, title, *others = [*(cell for cell in _distinct(row) if cell.text), GridCell(""), GridCell("")]
        if len(row) > 2 and number is row[0] and _NUMERAL.fullmatch(number.text) and len(others) == 2:
            row[:] = [GridCell(f"{number.text} {title.text}", page=title.page)] * len(row)


def _with_limits_joined(grid: list[Row]) -> list[Row]:
    """A row with no head, whose cells are all limits, goes on from the row above."""
    joined = grid[:1]
    for row in grid[1:]:
        filled = [cell for cell in _distinct(row) if cell.text]
        are_limits = all(LIMIT.match(cell.text) and has_dose(cell.text) for cell in filled)
        if are_limits and len(joined) > 1 and len(_distinct(row)) == len(_distinct(joined[-1])) > 1:
            pairs = zip(joined[-1], row, strict=True)
            joined[-1] = [
                replace(above, text=f"{above.text} {cell.text}".strip(), lines=[]) for above, cell in pairs
            ]
        else:
            joined.append(row)
    return joined


def _is_marked(row: Row) -> bool:
    return all(cell.header or not cell.text for cell in row)


def _reads_as_data(first: Row, rest: list[Row]) -> bool:
    """Markdown makes a heading of any first row, and other formats need not mark theirs."""
    if (first[0].text.endswith(":") and not _is_marked(first)) or BULLET.match(first[0].text):
        return True
    if not first[0].text:
        return False
    numbered = [bool(re.search(r"\d", row[0].text)) for row in (first, *rest)]
    if not numbered[0] and all(numbered[1:]) and len(first) > 2:
        return False  # "Weight | 125 mg/5 mL | 250 mg/5 mL"
    dosed = [n for n, cell in enumerate(first) if n and has_dose(cell.text)]
    like_the_rest = any(has_dose(row[n].text) for n in dosed for row in rest)
    if _is_marked(first):
        return like_the_rest and (len(first) == 2 or numbered[0])
    figures = len(first) == 2 and bool(FIGURE_FIRST.match(first[1].text))
    return like_the_rest or figures or any(len(cell.text) > MAX_HEADING for cell in first)


def _header_rows(full: list[Row]) -> list[Row]:
    if len(full) < 2 or _reads_as_data(full[0], full[1:]):
        return []
    heads = full[:1]
    for row in full[1:-1][: MAX_HEADER_ROWS - 1]:
        if not _continues_header(heads[-1], row):
            break
        heads.append(row)
    return heads


def _continues_header(above: Row, row: Row) -> bool:
    # Under a heading that spans columns stand the headings that tell them apart.
    divides = any(above[n] is above[n - 1] and row[n] is not row[n - 1] for n in range(2, len(row)))
    is_worded = not any(FIGURE_FIRST.match(cell.text) for cell in row[1:])
    if row[0] is above[0]:
        return True
    if not row[0].text:
        names_a_column = any(cell.text and not head.text for head, cell in zip(above, row, strict=True))
        return divides or _is_marked(row) or (is_worded and (names_a_column or not above[0].text))
    return (divides or not above[0].text) and (_is_marked(row) or (divides and is_worded))


def _spread(upper: Row, lower: Row) -> Row:
    """A head that is centred over "Loading" and "Maintenance" may stand above only one of them."""
    names = [cell.text for cell in lower]
    start = next((n for n, name in enumerate(names) if name and names.count(name) > 1), 0)
    if not names[start] or names.count(names[start]) < 2:
        return upper
    size = names.index(names[start], start + 1) - start
    spread = list(upper)
    for first in range(start, len(names), size):
        group = {cell for cell in upper[first : first + size] if cell.text}
        if names[first : first + size] == names[start : start + size] and len(group) == 1:
            spread[first : first + size] = [group.pop()] * size
    return spread


def _column_names(heads: list[Row]) -> list[str]:
    heads = [*(_spread(upper, lower) for upper, lower in pairwise(heads)), *heads[-1:]]
    return [
        " ".join(dict.fromkeys(cell.text for cell in column)).strip() for column in zip(*heads, strict=True)
    ]


def _entries(cell: GridCell) -> list[str]:
    """Its lines, without the breaks that only wrap one."""
    entries = cell.lines[:1]
    for line in cell.lines[1:]:
        if line[0].islower() or line[0] == "(" or is_dangling(entries[-1]):
            entries[-1] += f" {line}"
        else:
            entries.append(line)
    return entries


def _stacks(row: Row) -> dict[GridCell, list[str]]:
    """ "Adults / Children | 10 mg / 5 mg", with a line for each, is two rows. Empty for a row that is one."""
    stacks = {cell: entries for cell in row if len(entries := _entries(cell)) > 1}
    has_figures = any(all(re.search(r"\d", entry) for entry in entries) for entries in stacks.values())
    are_brief = all(len(entry) < MAX_STACKED for entries in stacks.values() for entry in entries)
    are_sentences = all(entry.endswith(".") for entries in stacks.values() for entry in entries)
    return stacks if len(stacks) > 1 and has_figures and are_brief and not are_sentences else {}


def _is_misstacked(row: Row) -> bool:
    figures = [entries for entries in _stacks(row).values() if all(map(FIGURE_FIRST.match, entries))]
    return len({len(entries) for entries in _stacks(row).values()}) > 1 and bool(figures)


def _unstacked(row: Row) -> list[Row]:
    stacks = _stacks(row)
    counts = {len(entries) for entries in stacks.values()}
    if len(counts) != 1:
        return [row]
    return [[replace(c, text=stacks[c][n]) if c in stacks else c for c in row] for n in range(counts.pop())]


def _join_wrapped_heads(grid: list[Row]) -> None:
    """A converter gives each line of a row head that spans several rows to a row of its own."""
    for above, row in pairwise(grid):
        head, rest = above[0], row[0]
        is_wrapped = head.text.endswith(",") or (rest.text[:1].islower() and is_dangling(head.text))
        if (
            is_wrapped
            and rest.text
            and rest not in (head, row[-1])
            and not _is_band(row)
            and not _is_band(above)
        ):
            head.text, head.lines, row[0] = f"{head.text} {rest.text}", [], head


class _Table:
    def __init__(self, grid: list[Row], caption: str, *, is_headed: bool = True) -> None:
        self._grid = grid
        self._heads = _header_rows([row for row in grid if not _is_band(row)]) if is_headed else []
        self._names = _column_names(self._heads)
        self._title = [Governor("caption", caption)] if caption else []
        self._bands: list[Governor] = []
        self._are_bold: list[bool] = []
        self._heading_rows: set[str] = set()  # the bands that have had one
        self._previous: Row = []

    def blocks(self) -> Iterator[Block]:
        body = self._grid
        if self._heads:
            start = next(n for n, row in enumerate(body) if row is self._heads[0])
            self._title += [Governor("caption", row[0].text) for row in body[:start]]
            body = [row for row in body[start:] if not any(row is head for head in self._heads)]
        last_full = max((n for n, row in enumerate(body) if not _is_band(row)), default=-1)
        for number, row in enumerate(body):
            if not _is_band(row):
                yield from self._full_row(row, is_last=number == last_full)
            elif number < last_full and self._heads_rows(row[0].text):
                yield from self._open_band(row, within=number > 0 and _is_band(body[number - 1]))
            else:
                for line in row[0].lines or [row[0].text]:
                    yield Block(line, above=tuple(self._title), pages=_pages(row), printed="", box=id(row))

    def _heads_rows(self, text: str) -> bool:
        is_statement = text.endswith(".") or has_dose(text.partition(": ")[2][:12])
        return len(text) <= MAX_HEADING and not is_statement and not NOTE_MARK.match(text.lstrip("("))

    def _open_band(self, row: Row, *, within: bool) -> Iterator[Block]:
        """Of two bands in a row, the first governs the second. One that ends with no rows is text."""
        if CAPTION.match(row[0].text) and not self._bands:
            self._title = [Governor("caption", row[0].text)]  # Several tables may share one grid.
            return
        kept = self._bands[-1:] if within else self._above(row[0])
        for band in self._bands:
            if band not in kept and band.text not in self._heading_rows:
                yield Block(band.text, above=tuple(self._title), pages=_pages(row), printed="")
        self._bands, self._previous = [*kept, Governor("band", row[0].text)], []
        self._are_bold = [*(self._are_bold[-1:] if within else self._are_bold[: len(kept)]), row[0].header]

    def _above(self, band: GridCell) -> list[Governor]:
        """Under two bands, the next takes the place of the one that it is set like, or perhaps of both."""
        if len(self._bands) < 2:
            return []
        if self._are_bold[0] != self._are_bold[1]:
            return self._bands[: band.header != self._are_bold[0]]
        return [self._bands[0]._replace(sure=False)]

    def _full_row(self, row: Row, *, is_last: bool) -> Iterator[Block]:
        if self._heads and not is_last and self._is_new_header(row):
            first = row[0].text or self._names[0]
            if first != self._names[0]:
                self._bands = [band._replace(sure=False) for band in self._bands]
            self._names = [first, *(cell.text for cell in row[1:])]
            return
        # A row head is often printed once, beside the first of the rows that it stands for.
        blank = len(list(takewhile(lambda cell: not cell.text, row)))
        if self._previous:
            pairs = enumerate(zip(self._previous, row, strict=True))
            row = [above if n < blank or _DITTO.fullmatch(cell.text) else cell for n, (above, cell) in pairs]
        self._previous = row
        self._heading_rows.update(band.text for band in self._bands)
        yield from map(self._block, _unstacked(row))

    def _is_new_header(self, row: Row) -> bool:
        repeated = [cell.text for cell in row] == [cell.text for cell in self._heads[0]]
        figures = any(FIGURE_FIRST.match(cell.text) or has_dose(cell.text) for cell in row)
        spans = not row[0].text and len(_distinct(row)) < len(row)
        # "Children | Dose (mg/kg)" under "Adults | Dose (mg)"
        openings = [
            (cell.text.split()[:1], name.split()[:1]) for cell, name in zip(row, self._names, strict=True)
        ]
        echoes = all(own == above for own, above in openings[1:]) or any(
            _UNIT.search(cell.text) for cell in row[1:]
        )
        is_full = len(_distinct(row)) == len(row) > 2 and all(re.fullmatch(r"\D+", cell.text) for cell in row)
        is_marked = _is_marked(row) and (is_full or row[0].text in ("", self._names[0]))
        return repeated or ((spans or is_marked or echoes) and not figures)

    def _block(self, row: Row) -> Block:
        notes = dict.fromkeys(note for line in (*self._heads, row) for cell in line for note in cell.notes)
        above = (*self._title, *self._bands, *(Governor("note", note) for note in notes))
        if self._heads:
            cells = tuple(Cell(name, cell.text) for name, cell in zip(self._names, row, strict=True))
        else:
            cells = tuple(Cell("", cell.text) for cell in _distinct(row))
        if not self._heads and len(cells) == 2 and cells[0].text.endswith(":"):
            return Block(f"{cells[0].text} {cells[1].text}", above=above, pages=_pages(row), printed="")
        text = CELL_BREAK.join(cell.text for cell in cells)
        entries = tuple(_entries(row[-1]))
        return RowBlock(
            text, "row", above=above, pages=_pages(row[::-1]), cells=cells, printed="", entries=entries
        )
