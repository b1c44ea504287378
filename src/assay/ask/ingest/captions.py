"""The caption above a table belongs to it."""

from dataclasses import replace
from itertools import groupby, pairwise

from assay.ask.documents import Block, Governor
from assay.ask.ingest.flattened import TABLE_CAPTION

MAX_CAPTION = 300  # characters


def _is_tabular(block: Block) -> bool:
    """A table's first block carries all that it prints, and its others nothing."""
    return block.kind in ("row", "unreadable", "picture") or (
        block.kind == "text" and block.printed is not None
    )


def with_captions(blocks: list[Block]) -> list[Block]:
    runs = [list(run) for _, run in groupby(blocks, _is_tabular)]
    for before, table in pairwise(runs):
        if _is_tabular(table[0]) and _is_caption(before[-1]):
            table[:] = _captioned(table, before.pop())
    return [block for run in runs for block in run]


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
