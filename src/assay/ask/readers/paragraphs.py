"""Runs of styled text as a block, with its emphasised parts."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from assay.ask.documents import Block, Emphasis, Span
from assay.ask.language.words import tidy
from assay.ask.readers.typography import BULLET

MAX_LABEL = 140  # characters


_FRACTION = re.compile(r"(?:(?<=\d)|^| )([¹²³])(?=[/\u2044][2348]\b)")


class Run(NamedTuple):
    text: str
    emphasis: Emphasis = Emphasis.NONE


def joined(runs: Iterable[Run]) -> str:
    text = tidy("".join(run.text for run in runs))
    return text if text.isascii() else with_fractions(re.sub(r"° (?=[CF]\b)", "°", text))


def with_fractions(text: str) -> str:
    """A raised numerator is no power, and no footnote's mark."""
    return _FRACTION.sub(lambda half: f" {'¹²³'.index(half[1]) + 1}", text).strip()


def paragraph(runs: list[Run], indent: float = 0) -> Block | None:
    text = joined(runs)
    if not text:
        return None
    if re.fullmatch(r"\[ ?(?:…|\.\.\.) ?\]", text):
        return Block(text, "cut")
    block = Block(text, spans=_spans(text, runs), indent=indent)
    if bullet := BULLET.match(text):
        return as_item(block, bullet.end(), 1)
    covered = sum(end - start for start, end, _ in block.spans) + len(block.spans) - 1
    if covered >= len(text.rstrip(": ")) > 0 and len(text) < MAX_LABEL and not text.endswith("."):
        block.kind = "label"
    return block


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
