"""Cutting a flattened table into rows again, where each is plainly one head and then one dose.

A wrong cut gives one row's dose to another, so every word between a dose and the next head must be known.
"""

import re

from assay.ask.ingest.pieces import Piece
from assay.ask.language.quantities import has_dose
from assay.ask.readers.typography import any_of, is_dangling

MIN_SENTENCE = 6  # words

AMOUNT = r"\b\d[\d.,]* (?:mg|mcg|g|grams?|mL|units?)\b(?:/\w+)*"
CAPITAL = r"[A-ZĐ][^\W\dA-Z]+[ -]"

_NUMBER = r"\d+(?:\.\d+)?"
_UNIT = r"(?:kg|mL/min(?:ute)?(?:/1\.73 ?m ?[2²])?|m ?[2²]|years?(?: of age)?|months?)"
_BOUND = r"(?:[<>≥≤] ?|(?i:less|greater|more) than |(?i:under|over) )?"
_BAND = re.compile(
    rf"{_BOUND}{_NUMBER}(?:(?: {_UNIT})? ?(?:to|-|\u2013) ?{_BOUND}{_NUMBER})? {_UNIT}"
    r"(?: (?:or|and) \w+)? (?=\d|No )"
)
_DOSE = re.compile(rf"(?:{_NUMBER} to )?{AMOUNT}(?<!/min)(?<!/minute)(?![/\w])|No (?:dos\w+ )?adjustment")
_DIRECTIONS = re.compile(
    rf"(?:[ ,;()]*(?:{_DOSE.pattern}|\d+g|{any_of('directions')}|{any_of('frequency')})(?!\w))*"
    r"\)?[*†.]?(?= |$)"
)
_FREQUENCY = re.compile(rf"{any_of('frequency')}|No ")
_CAPITALS = re.compile(rf"(?<=[^\W_]|[)*†:]) (?={CAPITAL})")
_SECOND_COLUMN = re.compile(
    rf"(?<!\bor)(?<!\bto)(?<!\ba)(?<!\bby)(?<!plus)(?<!maximum)(?<!exceed) (?:{AMOUNT}|No )"
)


def rows_of(text: str, start: int, end: int) -> list[Piece]:
    """With its caption before them, and the sentence that the last runs into. Empty unless all is clear."""
    first = _DOSE.search(text, start, end)
    if not first:
        return []
    capital = [start, *_capitals(text, start, first.start())][-1]
    bands = [band.start() for band in _BAND.finditer(text, start, first.end()) if band.end() == first.start()]
    for position in (capital, *bands):
        # In "Birth to less than 2 Years", the last capital is not where the row starts.
        is_within_head = position > start and (
            text[position - 2].isdigit() or is_dangling(text[start : position - 1])
        )
        if not is_within_head and (rows := _rows_from(text, position, end, is_banded=position != capital)):
            return [Piece("caption", start, position - 1)] * (position > start) + rows
    return []


def _rows_from(text: str, position: int, end: int, *, is_banded: bool) -> list[Piece]:
    rows = []
    while position < end and (stop := _row_end(text, position, end, is_banded=is_banded)):
        rows.append(Piece("row", position, stop))
        position = stop + 1
    said, rest = [text[row.start : row.end] for row in rows], text[position:end]
    # Without a frequency to end each dose, only heads that open alike show that they come first.
    are_alike = is_banded or len({row.partition(" ")[0] for row in said}) == 1
    is_sentence = len(rest.split()) >= MIN_SENTENCE and (rest[0].isupper() or rest[0] in "*†")
    is_tail = is_sentence and not has_dose(rest) and not _capitals(text, position, min(end, position + 25))
    if len(rows) < 2 or (rest and not is_tail) or not (are_alike or all(map(_FREQUENCY.search, said))):
        return []
    return rows + [Piece("sentence", position, end)] * bool(rest)


def _capitals(text: str, start: int, end: int) -> list[int]:
    """Those within a text at which a cell may begin."""
    found = _CAPITALS.finditer(text, start, end)
    return [
        seam.end() for seam in found if not is_dangling(text[max(start, seam.start() - 12) : seam.start()])
    ]


def _row_end(text: str, start: int, end: int, *, is_banded: bool) -> int:
    """0 unless a row starts here."""
    dose = _DOSE.search(text, start, end)
    if not dose:
        return 0
    if is_banded:
        has_head = bool((band := _BAND.match(text, start, end)) and band.end() == dose.start())
    else:
        # A capital within the head may be a heading over several rows, which the others would lose.
        head = text[start : dose.start()]
        has_head = (
            bool(re.match(CAPITAL, head)) and not _capitals(text, start, dose.start()) and ". " not in head
        )
    directions = _DIRECTIONS.match(text, dose.end(), end)
    return directions.end() if has_head and directions and not _SECOND_COLUMN.search(directions[0]) else 0
