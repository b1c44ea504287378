"""Runs of styled text as a block, with its emphasised parts."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from assay.ask.documents import Block, Emphasis, Note, Span
from assay.ask.language.words import tidy
from assay.ask.readers.typography import BULLET, ENDED, ends_limit, is_dangling, opens_entry

MAX_LABEL = 140  # characters
MAX_UNWRAPPED = 45  # a shorter line was ended on purpose


_GLOSS = re.compile(r" \([^\d()]{1,30}\)$")
_FRACTION = re.compile(r"(?:(?<=\d)|^| )([¹²³])(?=[/\u2044][2348]\b)")


class Run(NamedTuple):
    text: str
    emphasis: Emphasis = Emphasis.NONE
    notes: tuple[str, ...] = ()  # the footnotes that it refers to


def joined(runs: Iterable[Run]) -> str:
    text = tidy("".join(run.text for run in runs))
    return text if text.isascii() else with_fractions(re.sub(r"° (?=[CF]\b)", "°", text))


def with_fractions(text: str) -> str:
    """A raised numerator is no power, and no footnote's mark."""
    return _FRACTION.sub(lambda half: f" {'¹²³'.index(half[1]) + 1}", text).strip()


def paragraph(runs: list[Run]) -> Block | None:
    text = joined(runs)
    if not text:
        return None
    if re.fullmatch(r"\[ ?(?:…|\.\.\.) ?\]", text):
        return Block(text, "cut")
    notes = tuple(Note("", note) for run in runs for note in run.notes)
    block = Block(text, spans=_spans(text, runs), notes=notes)
    if bullet := BULLET.match(text):
        return as_item(block, bullet.end(), 1)
    covered = sum(end - start for start, end, _ in block.spans) + len(block.spans) - 1
    if (
        covered >= len(_GLOSS.sub("", text.rstrip(": "))) > 0
        and len(text) < MAX_LABEL
        and not text.endswith(".")
    ):
        block.kind = "label"
    return block


def paragraphs_of(lines: list[tuple[list[Run], bool]]) -> Iterator[Block]:
    """Each line comes with whether a forced break opens it."""
    groups: list[list[Run]] = []
    previous: Block | None = None
    for runs, is_forced in lines:
        line = paragraph(runs) if len(lines) > 1 else None
        if previous and line and not _breaks(previous, line, is_forced=is_forced):
            groups[-1] += [Run(" ", runs[0].emphasis), *runs]
        else:
            groups.append(list(runs))
        previous = line
    return filter(None, map(paragraph, groups))


def _breaks(previous: Block, line: Block, *, is_forced: bool) -> bool:
    """Text is often wrapped with line breaks, so one must open something new to end a paragraph."""
    if opens_entry(previous.text, line.text) or (is_forced and line.kind == "item"):
        return True
    if line.text[0].islower() or is_dangling(previous.text) or ends_limit(previous.text, line.text):
        return False
    if len(previous.text) < MAX_UNWRAPPED and not ENDED.search(previous.text) and line.text[0].isalnum():
        return True
    stands_alone = previous.kind == "label" or (line.kind == "label" and bool(ENDED.search(previous.text)))
    return stands_alone or previous.text.endswith(":") or (is_forced and line.text[0].isupper())


def as_item(block: Block, marker: int, level: int) -> Block:
    """Without the first `marker` characters, which are its bullet."""
    item = block.after(marker)
    item.kind, item.level, item.marker = "item", level, block.text[:marker]
    return item


def _spans(text: str, runs: list[Run]) -> list[Span]:
    spans: list[Span] = []
    if all(run.emphasis is Emphasis.NONE for run in runs):
        return spans
    position = 0
    for run in runs:
        said = tidy(run.text)
        start = text.find(said, position)
        if not said or start < 0:
            continue
        position = start + len(said)
        if run.emphasis is not Emphasis.NONE:
            add_span(spans, Span(start, position, run.emphasis))
    return spans


def add_span(spans: list[Span], span: Span) -> None:
    """One that touches the last, and is set like it, lengthens that."""
    if spans and spans[-1].emphasis is span.emphasis and span.start - spans[-1].end <= 1:
        spans[-1] = spans[-1]._replace(end=span.end)
    else:
        spans.append(span)
