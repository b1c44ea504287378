"""A table's caption belongs to it, and so does a restriction right below it."""

import re
from dataclasses import replace
from itertools import groupby

from assay.ask.documents import Block, Governor
from assay.ask.ingest.flattened import TABLE_CAPTION
from assay.ask.readers.typography import RESTRICTS, any_of

MAX_CAPTION = 300  # characters

_TABLE_ABOVE = re.compile(rf"\b{any_of('table_above')}\b")


def _is_tabular(block: Block) -> bool:
    """A table's first block carries all that it prints, and its others nothing."""
    return block.kind in ("row", "unreadable", "picture") or (
        block.kind == "text" and block.printed is not None
    )


def with_captions(blocks: list[Block]) -> list[Block]:
    runs = [list(run) for _, run in groupby(blocks, _is_tabular)]
    tables = [n for n, run in enumerate(runs) if _is_tabular(run[0])]
    has_one_above = [n > 0 and _is_caption(runs[n - 1][-1]) for n in tables]
    has_one_below = [n + 1 < len(runs) and _is_caption(runs[n + 1][0]) for n in tables]
    are_below = all(has_one_below) and not all(has_one_above[:1])
    for n, is_captioned in zip(tables, has_one_above, strict=True):
        if are_below:
            runs[n] = _captioned(runs[n], runs[n + 1].pop(0))
        elif is_captioned and runs[n - 1]:
            runs[n] = _captioned(runs[n], runs[n - 1].pop())
        below = (block for run in runs[n + 1 : n + 2] for block in run if block.kind != "note")
        runs[n] = _with_restriction(runs[n], next(below, Block("")))
    return [block for run in runs for block in run]


def _with_restriction(table: list[Block], below: Block) -> list[Block]:
    """What stands right below may be on the table, though no mark says so."""
    if below.kind not in ("text", "label", "item") or len(below.text) > MAX_CAPTION:
        return table
    if _TABLE_ABOVE.search(below.text) and RESTRICTS.search(below.text):
        return [replace(row, above=(Governor("lead", below.text), *row.above)) for row in table]
    return table


def _is_caption(block: Block) -> bool:
    is_short = len(block.text) <= MAX_CAPTION and block.kind in ("text", "label", "heading")
    return is_short and bool(TABLE_CAPTION.match(block.text))


def _captioned(table: list[Block], caption: Block) -> list[Block]:
    first, governor = table[0], Governor("caption", caption.text)
    printed = f"{caption.marker} {caption.original} {first.original}"
    if first.kind in ("unreadable", "picture"):
        return [
            replace(first, kind="unreadable", text=f"{caption.text} {first.text}".strip(), printed=printed),
            *table[1:],
        ]
    own = 1 + next((n for n, block in enumerate(table[1:]) if block.printed != ""), len(table) - 1)
    captioned = [
        replace(block, above=(governor, *block.above), notes=caption.notes + block.notes)
        for block in table[:own]
    ]
    captioned[0].printed = printed
    return captioned + table[own:]
