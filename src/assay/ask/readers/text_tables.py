"""Tables in plain text: cells parted by bars, or aligned with spaces."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from assay.ask.documents import Block
from assay.ask.language.words import tidy
from assay.ask.readers.tables import GridCell, Row, table_blocks

MIN_COLUMN = 25  # characters

_RULE = re.compile(r"[\s|+:=-]*[-=]{3}[\s|+:=-]*")
_REST_OF_HEAD = re.compile(r" *\([^()]{1,25}\) *")
_GUTTER = re.compile(r"(?<=\S) {2,}(?=\S)")
_CELL = re.compile(r"\S+(?: \S+)*")
# Two spaces also follow a full stop, and a list's number.
_GAP = re.compile(r"[^\s.:!?*•-] {2,}\S|\S {3,}\S|\S *\| *\S")


def with_tabs_as_bars(text: str) -> str:
    """Lines with equally many tabs are rows that were pasted from a spreadsheet."""
    lines: list[str] = []
    for tabs, run in groupby(text.split("\n"), lambda line: line.count("\t")):
        rows = list(run)
        is_table = tabs and len(rows) > 1 and not re.match(r"(?:\W|\d+[.)])?\t", rows[1])
        lines += [f"|{row}|".replace("\t", "|") if is_table else row for row in rows]
    return "\n".join(lines)


def with_columns_in_turn(text: str) -> str:
    """A page's columns of prose, which a converter has left side by side."""
    return "\f".join("\n".join(_in_turn(page.expandtabs().split("\n"))) for page in text.split("\f"))


def _in_turn(lines: list[str]) -> list[str]:
    starts = Counter(gap.end() for line in lines for gap in _GUTTER.finditer(line))
    for start in (start for start, count in starts.most_common(3) if start > MIN_COLUMN and count > 2):
        ordered: list[str] = []
        for is_parted, group in groupby(lines, lambda line: not line[start - 2 : start].strip()):  # noqa: B023
            run = list(group)
            sides = [line[:start].rstrip() for line in run], [line[start:] for line in run]
            ordered += (
                [*sides[0], "", *_in_turn(sides[1])] if is_parted and all(map(_is_prose, sides)) else run
            )
        if len(ordered) > len(lines):
            return ordered
    return lines


def _is_prose(column: list[str]) -> bool:
    """A table's heads are no sentences, and its cells have no labels."""
    ended = sum(line.endswith(".") or ". " in line for line in column)
    return ended > 1 and (
        ended > 3 or sum(":" in line for line in column) > 1 or any(map(str.isupper, column))
    )


def tables_in(lines: list[str]) -> dict[int, list[Block]]:
    """For each line of a table, its blocks: all of them for the first line, and none for the rest."""
    found: dict[int, list[Block]] = {}
    for run in _runs(lines):
        texts = [lines[number] for number in run]
        rows = _barred(texts) if all("|" in t or _RULE.fullmatch(t) for t in texts) else _aligned(texts)
        blocks = table_blocks(rows) if rows else [Block("", "unreadable")]
        whole = tidy(" ".join(texts))
        if blocks[0].kind == "unreadable":
            blocks[0].text = whole
        for block in blocks:
            block.printed = whole if block is blocks[0] else ""
        found |= {number: blocks if number == run[0] else [] for number in run}
    return found


def _runs(lines: list[str]) -> Iterator[list[int]]:
    for is_filled, group in groupby(range(len(lines)), lambda number: bool(lines[number].strip())):
        numbers = list(group)
        split = [n for n in numbers if _GAP.search(lines[n]) and not _RULE.fullmatch(lines[n])]
        if not is_filled or len(split) < 2 or not _line_up([lines[n] for n in split]):
            continue
        first, last, margin = split[0], split[-1], len(lines[split[0]]) - len(lines[split[0]].lstrip())
        above = lines[first - 1] if first > numbers[0] else ""
        if above.lstrip().startswith("+-") or above[: margin + 8].isspace():
            first -= 1
        while last < numbers[-1] and (
            _RULE.fullmatch(lines[last + 1])
            or lines[last + 1][: margin + 2].isspace()
            or _REST_OF_HEAD.fullmatch(lines[last + 1])
        ):
            last += 1
        yield list(range(first, last + 1))


def _line_up(lines: list[str]) -> bool:
    """Justified text has gaps too, but narrow ones, in no column."""
    if all("|" in line for line in lines) or sum(bool(re.search(r"\S {4,}\S", line)) for line in lines) > 1:
        return True
    return len({tuple(cell.start() for cell in _CELL.finditer(line))[1:2] for line in lines}) == 1


def _barred(lines: list[str]) -> list[Row]:
    """Where a rule follows each row, the lines between two are those of one row's cells."""
    groups = [
        list(group)
        for is_rule, group in groupby(lines, lambda line: bool(_RULE.fullmatch(line)))
        if not is_rule
    ]
    rows: list[Row] = []
    for group in groups:
        for line in group:
            texts = [tidy(cell) for cell in line.strip().removeprefix("|").removesuffix("|").split("|")]
            goes_on = line is not group[0] and len(texts) == len(rows[-1])
            if goes_on and (len(groups) > 2 or _is_wrapped(texts)):
                _extend(rows[-1], texts)
            else:
                rows.append(list(map(GridCell, texts)))
    return rows


def _extend(row: Row, texts: list[str]) -> None:
    for cell, text in zip(row, texts, strict=True):
        cell.lines = [*(cell.lines or [cell.text] * bool(cell.text)), *[text] * bool(text)]
        cell.text = " ".join(cell.lines)


def _is_wrapped(texts: list[str]) -> bool:
    """The line is not full, and either fills one later cell or opens each in lower case."""
    filled = [text for text in texts if text]
    goes_on = all(text[0].islower() or text[0] == "(" for text in filled)
    return not all(texts) and (goes_on or (len(filled) == 1 and not texts[0]))


def _aligned(lines: list[str]) -> list[Row]:
    """Empty unless each cell stands under one cell of the fullest line."""
    cells = [list(_CELL.finditer(line)) for line in lines if not _RULE.fullmatch(line)]
    columns = [cell.span() for cell in max(cells, key=len)]
    rows: list[Row] = []
    for line in cells:
        texts = [""] * len(columns)
        for cell in line:
            under = [n for n, (start, end) in enumerate(columns) if cell.start() < end and start < cell.end()]
            if not under or texts[under[0]] or (len(under) > 1 and (len(line) > 1 or under[0])):
                return []
            texts[under[0]] = tidy(cell[0])
        if rows and _is_wrapped(texts):
            _extend(rows[-1], texts)
        else:
            rows.append(list(map(GridCell, texts)))
    return rows
