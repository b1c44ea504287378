"""The text around a table that belongs to it: its caption above, and its footnotes below."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from assay.ask.documents import Block, Governor
from assay.ask.ingest.flattened import TABLE_CAPTION
from assay.ask.readers.typography import NOTE_MARK

MAX_NOTES = 12
MAX_CAPTION = 300  # characters


def _is_tabular(block: Block) -> bool:
    """A table's first block carries all that it prints, and its others nothing."""
    return block.kind in ("row", "unreadable", "picture") or (
        block.kind == "text" and block.printed is not None
    )


def with_captions_and_notes(blocks: list[Block]) -> list[Block]:
    runs = [list(run) for _, run in groupby(blocks, _is_tabular)]
    for before, table, after in zip([[], *runs], runs, [*runs[1:], []], strict=False):
        if not table or not _is_tabular(table[0]):
            continue
        if before and _is_caption(before[-1]):
            table[:] = _captioned(table, before.pop())
        notes = dict(_notes([*(block for block in table if block.kind == "text"), *after[:MAX_NOTES]]))
        table[:] = [_annotated(block, notes) if block.kind == "row" else block for block in table]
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
    captioned = [replace(block, above=(governor, *block.above)) for block in table[:own]]
    captioned[0].printed = printed
    return captioned + table[own:]


def _notes(blocks: list[Block]) -> Iterator[tuple[str, str]]:
    """Each with its mark. In a list's eyes, a note that opens with a star is an item."""
    for block in blocks:
        text = block.marker + block.text if block.marker.startswith("*") else block.text
        if block.kind != "heading" and (mark := NOTE_MARK.match(text)):
            yield mark[0], text


def _annotated(row: Block, notes: dict[str, str]) -> Block:
    said = " ".join([*(above.text for above in row.above), *(cell.column for cell in row.cells), row.text])
    marks = set(NOTE_MARK.findall(re.sub(r"(?<=m)[²³]|\*(?=\d)", "", said))) if notes else set()
    found = tuple(Governor("note", text) for mark, text in notes.items() if mark in marks)
    return replace(row, above=row.above + found) if found else row
