"""Footnotes go with what refers to them. Left at the foot of a page, one would fall to another drug."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace

from assay.ask.documents import Block, Note
from assay.ask.readers.typography import raised

REACH = 80  # blocks above a note in which its mark may stand, unless the note has a name

_SYMBOLS = "[*†‡§¶]+"
_RAISED = "[⁰¹²³⁴-⁹]+|[ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏ]"
_NAMED = r"\[\^[^\]\s]+\]"
_NOTE = re.compile(
    rf"({_NAMED})(?=:)|\(?({_SYMBOLS}|{_RAISED})(?=\)? ?[^\s\d]| \d)"
    r"|([1-9]|[a-k])(?= ?[A-ZĐ][^\W\dA-Z]*[ ,])"
)
# Not "2*5", "m²", "10⁹", or the "*:*" that a converter leaves of an italic colon
_REFERENCE = re.compile(
    rf"{_NAMED}|(?<![*†‡§¶])(?<!\*:)(?:{_SYMBOLS})(?![\d*]|:\*)"
    rf"|(?!(?<=m)[²³]|(?<=m \.)[²³])(?!(?<=\b10)[³⁴-⁹]|(?<=[x\xd7] 10)|(?<=[x\xd7]10))(?:{_RAISED})"
)


def _mark_of(block: Block) -> str:
    """Empty unless it is a note. One that opens with a star may have been read as an item."""
    found = _NOTE.match(_whole(block)) if block.kind in ("text", "item") else None
    return "" if not found else found[1] or found[2] or raised(found[3]).strip()


def _whole(block: Block) -> str:
    return block.marker + block.text if block.marker.startswith("*") else block.text


def marks_in(text: str) -> set[str]:
    return set(_REFERENCE.findall(text)) if not text.isascii() or "*" in text or "[^" in text else set()


def said_by(block: Block, text: str) -> str:
    """A passage's text, with the headings of its table, which may carry a mark too."""
    return " ".join([text, *(above.text for above in block.above), *(cell.column for cell in block.cells)])


def _notes_apart(blocks: list[Block]) -> Iterator[Block]:
    """Several may share a line. One starts after a stop, with a mark that the text above has used."""
    for index, block in enumerate(blocks):
        if (own := _mark_of(block)) and block.printed is None:
            above = blocks[max(0, index - REACH) : index]
            marks = marks_in(" ".join(said_by(other, other.text) for other in above))
            later: list[Block] = []
            for stop in (
                reversed(list(re.finditer(f"[.;] |(?<=\\w) (?={_SYMBOLS}|{_RAISED})", block.text)))
                if own in marks
                else ()
            ):
                if _mark_of(rest := block.after(stop.end())) in marks - {own}:
                    block, later = block.before(stop.end() - 1), [rest, *later]
            yield from (block, *later)
        else:
            yield block


def with_notes_attached(blocks: list[Block]) -> list[Block]:
    blocks = list(_notes_apart(blocks))
    notes = {index: mark for index, block in enumerate(blocks) if (mark := _mark_of(block))}
    if not notes:
        return blocks
    moved: dict[int, list[Block]] = {}
    referring: dict[str, list[int]] = {}
    for index, block in enumerate(blocks):
        for mark in marks_in(said_by(block, block.text)) if index not in notes else ():
            referring.setdefault(mark, []).append(index)
    last: dict[str, int] = {}
    for index, mark in list(notes.items()):
        earliest = max(last.get(mark, -1), index - REACH)
        places = referring.get(mark, [])
        if mark[0] != "[":
            places = places[bisect_right(places, earliest) : bisect_right(places, index)]
        if not places:
            del notes[index]
            continue
        last[mark], block = index, blocks[index]
        for place in places:
            blocks[place] = replace(blocks[place], notes=(*blocks[place].notes, Note(mark, _whole(block))))
        marker = "" if block.marker.startswith("*") else block.marker
        note = replace(block, text=_whole(block), kind="note", level=0, marker=marker, spans=[], above=())
        moved.setdefault(_end_of_table(blocks, places[-1]), []).append(note)
    return [
        each for n, block in enumerate(blocks) for each in ([block] * (n not in notes) + moved.get(n, []))
    ]


def _end_of_table(blocks: list[Block], index: int) -> int:
    while index + 1 < len(blocks) and blocks[index + 1].printed == "":
        index += 1
    # A caption may refer to a note too, and must stay next to its table.
    is_caption = index + 1 < len(blocks) and blocks[index + 1].kind == "row" and blocks[index].printed is None
    return _end_of_table(blocks, index + 1) if is_caption else index
