"""Cutting a flattened table into rows again, where each is plainly one head and then one dose.

A wrong cut gives one row's dose to another, so every word between a dose and the next head must be known.
"""

import re

from assay.ask.ingest.sentences import Piece
from assay.ask.language.quantities import has_dose
from assay.ask.readers.typography import any_of, is_dangling

MIN_SENTENCE = 6  # words

AMOUNT = r"\b\d[\d.,]* (?:mg|mcg|g|grams?|mL|units?)\b(?:/\w+)*"
CAPITAL = r"[A-ZĐ][^\W\dA-Z]+[ -]"

_DOSE = re.compile(rf"(?:\d[\d.,]* to )?{AMOUNT}(?<!/min)(?<!/minute)(?![/\w])")
_DIRECTIONS = re.compile(
    rf"(?:[ ,;()]*(?:{_DOSE.pattern}|{any_of('directions')}|{any_of('frequency')})(?!\w))*\)?[*†.]?(?= |$)"
)
_FREQUENCY = re.compile(any_of("frequency"))
_CAPITALS = re.compile(rf"(?<=[^\W_]|[)*†:]) (?={CAPITAL})")
_SECOND_COLUMN = re.compile(rf"(?<!\bor)(?<!\bto)(?<!\ba)(?<!\bby)(?<!plus)(?<!maximum) {AMOUNT}")


def rows_of(text: str, start: int, end: int) -> list[Piece]:
    """With its caption before them, and the sentence that the last runs into. Empty unless all is clear."""
    first = _DOSE.search(text, start, end)
    if not first:
        return []
    position = [start, *_capitals(text, start, first.start())][-1]
    if position > start and text[position - 2].isdigit():
        return []  # In "Birth to less than 2 Years", the last capital is not where the row starts.
    pieces = [Piece("caption", start, position - 1)] * (position > start)
    while position < end and (stop := _row_end(text, position, end)):
        pieces.append(Piece("row", position, stop))
        position = stop + 1
    rest = text[position:end]
    is_sentence = (
        len(rest.split()) >= MIN_SENTENCE
        and not has_dose(rest)
        and not _capitals(text, position, position + 25)
    )
    if sum(piece.kind == "row" for piece in pieces) < 2 or (rest and not is_sentence):
        return []
    return pieces + [Piece("sentence", position, end)] * bool(rest)


def _capitals(text: str, start: int, end: int) -> list[int]:
    """Those within a text at which a cell may begin."""
    found = _CAPITALS.finditer(text, start, end)
    return [
        seam.end() for seam in found if not is_dangling(text[max(start, seam.start() - 12) : seam.start()])
    ]


def _row_end(text: str, start: int, end: int) -> int:
    """0 unless a row starts here."""
    dose = _DOSE.search(text, start, end)
    if not dose or not re.match(CAPITAL, text[start:end]):
        return 0
    head = text[start : dose.start()]
    # A capital within the head may be a heading over several rows, which the others would lose.
    if _capitals(text, start, dose.start()) or ". " in head:
        return 0
    directions = _DIRECTIONS.match(text, dose.end(), end)
    if (
        not directions
        or _SECOND_COLUMN.search(directions[0])
        or not _FREQUENCY.search(dose[0] + directions[0])
    ):
        return 0
    is_last = directions.end() == end
    return directions.end() if is_last or re.match(CAPITAL, text[directions.end() + 1 : end]) else 0
