"""A table as rows under their column headings, or as unreadable when its cells do not line up."""

import re
from typing import NamedTuple

from assay.ask import documents
from assay.ask.documents import CELL_BREAK, Block, Governor

MAX_COLUMNS = 40


class Cell(NamedTuple):
    text: str
    columns: int = 1
    rows: int = 1
    header: bool = False


def span(value: str | None) -> int:
    return min(max(int(value), 1), 200) if value and re.fullmatch(r"\d{1,6}", value) else 1


def _grid(rows: list[list[Cell]]) -> list[list[Cell]]:
    """A cell that spans is repeated in each place that it covers."""
    grid: list[list[Cell]] = []
    hanging: dict[int, tuple[Cell, int]] = {}
    for row in rows:
        line: list[Cell] = []
        waiting = list(reversed(row))
        while len(line) <= MAX_COLUMNS and (waiting or len(line) in hanging):
            cell, left = hanging.pop(len(line)) if len(line) in hanging else (waiting[-1], waiting.pop().rows)
            if left > 1:
                hanging[len(line)] = cell, left - 1
            line += [cell] * cell.columns
        if any(cell.text for cell in line):
            grid.append(line)
    return grid


def _distinct(cells: list[Cell]) -> list[Cell]:
    return list({id(cell): cell for cell in cells}.values())


def table_blocks(rows: list[list[Cell]], caption: str = "") -> list[Block]:
    grid = _grid(rows)
    full = [line for line in grid if len(_distinct(line)) > 1]
    if not full:
        return [Block(text) for text in (caption, *(line[0].text for line in grid)) if text]
    width = len(full[0])
    if width > MAX_COLUMNS or any(len(line) != width for line in full):
        return [
            Block(" ".join([caption, *(cell.text for row in rows for cell in row)]).strip(), "unreadable")
        ]
    heads = [line for line in full[:-1] if all(cell.header or not cell.text for cell in line)][:3]
    # With no marked headings, the first row is one unless it reads "Label: text".
    if (
        not heads
        and len(full) > 1
        and not full[0][0].text.endswith(":")
        and all(len(c.text) < 90 for c in full[0])
    ):
        heads = full[:1]
    columns = [" ".join(dict.fromkeys(line[n].text for line in heads)).strip() for n in range(width)]
    header = CELL_BREAK.join(columns) if heads else ""
    blocks, band = [], ""
    for number, line in enumerate(grid):
        if len(_distinct(line)) == 1:
            if len(line[0].text) < 120 and any(
                len(_distinct(later)) > 1 for later in grid[number + 1 : number + 3]
            ):
                band = line[0].text
            else:
                blocks.append(Block(line[0].text, above=(Governor("caption", caption),) if caption else ()))
        elif (
            heads
            and not line[0].text
            and len(_distinct(line)) < width
            and not any(line is head for head in heads)
        ):
            header = CELL_BREAK.join(cell.text for cell in line)  # New headings, halfway down
        elif not any(line is head for head in heads):
            text = CELL_BREAK.join(cell.text for cell in (line if heads else _distinct(line)))
            above = tuple(g for g in (Governor("caption", caption), Governor("band", band)) if g.text)
            names = header.split(CELL_BREAK) if header else [""] * width
            cells = tuple(map(documents.Cell, names, text.split(CELL_BREAK)))
            blocks.append(Block(text, "row", above=above, cells=cells))
    return blocks
