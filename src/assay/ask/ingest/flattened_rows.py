"""Cutting a flattened table into rows again, where its text proves where each row and cell ends.

A wrong cut gives one row's dose to another. So every word between two heads must be known, all rows must have
the same cells, and bands of weight, age or clearance must rise or fall from row to row.
"""

import re
from itertools import pairwise
from statistics import mean
from typing import NamedTuple

from assay.ask.documents import Cell
from assay.ask.ingest.pieces import Piece
from assay.ask.language.quantities import has_dose
from assay.ask.readers.typography import any_of, is_dangling

MIN_SENTENCE = 6  # words
MAX_TOP = 700  # characters above the first row
MAX_COLUMN = 90  # characters

AMOUNT = r"\b\d[\d.,]* (?:mg|mcg|g|grams?|mL|units?)\b(?:/\w+)*"
CAPITAL = r"[A-ZĐ][^\W\dA-Z]+[ -]"

_NUMBER = r"\d+(?:\.\d+)?"
_UNIT = (
    r" ?(?i:kg|mL/min(?:ute)?(?:/1\.73 ?m ?[2²])?|m ?[2²]|years?(?: of age)?|months?)"
    r"(?: \([\d .<>≥≤to-]+ (?:lbs?|pounds)\))?"
)
_BOUND = (
    r"(?:[<>≥≤] ?|(?i:(?:less|greater|more) than (?:or equal to )?"
    r"|under |over |at least |(?:at or )?above |below |up to ))"
)
_OPEN_END = r" (?:or|and) (?:greater|more|less|above|over|under|below|lower|higher|older|younger)"
_BAND = re.compile(
    r"(?:(?:Pediatric )?[Pp]atients (?:weighing )?"
    r"|(?i:creatinine clearance|actual weight) |eGFR |CrCl |CLcr |BSA )?"
    rf"(?:{_BOUND}?{_NUMBER}(?:{_UNIT})? ?(?:to|-|\u2013) ?{_BOUND}?{_NUMBER}(?:{_UNIT})?"
    rf"|{_BOUND}{_NUMBER}(?:{_UNIT})?|{_NUMBER}(?:{_UNIT})?{_OPEN_END})(?: weight)?"
    rf"(?= (?:{AMOUNT}|{_NUMBER} to {AMOUNT}|[A-Z]))"
)
_DOSE = re.compile(
    rf"(?:{_NUMBER} to )?{AMOUNT}(?<!/min)(?<!/minute)(?![/\w])(?:(?<=/m) 2\b)?|No (?:dos\w+ )?adjustment"
)
_DIRECTION = re.compile(
    rf"[ ,;]*(?:{_DOSE.pattern}|\d+g|(?=[a-z\d]|Q\d?W){any_of('directions')}"
    rf"|{any_of('frequency')})(?!\w)"
    r"| \([^()]{1,90}\)"
)
_COUNT = re.compile(rf" {_NUMBER}(?: to {_NUMBER})?(?= |$)")
_END = re.compile(r"(?: ?[*†‡])*\.?(?= |$)")
_REFUSAL = re.compile(r"(?:\w+ is )?(?i:contraindicated|not recommended|avoid(?: use)?)(?: [a-z]+)*")
_FREQUENCY = re.compile(rf"{any_of('frequency')}|No ")
_CAPITALS = re.compile(rf"(?<=[^\W_]|[)*†:]) (?={CAPITAL})")
_JOINS = re.compile(r"(?:\b(?:or|to|a|by|plus|maximum|exceed|of|and|then)|[,;])$")
_KEY = re.compile(rf"\b{any_of('band_column')}(?: \([^()]*\)| \[[^\]]*\])*(?: [a-c*†](?= ))*")
_COLUMN_END = re.compile(
    r"(?:Dos(?:e|age)s?|Regimen)(?: (?:[a-z\d]\w*|\([^()]*\)|Thereafter))*[*†]?(?= [A-Z]|$)"
)
_NOTE = re.compile(
    r"(?: [a-c*†])* (?=(?:[a-c*†] )?(?:The|For|Each|If|In|A|Administer|Refer|See|Dose can) .*\.$)"
)
_VERB = re.compile(rf"\b(?:{any_of('announcing')}|{any_of('instruction')})\b|^[a-c*†]|^To ")


class _Row(NamedTuple):
    start: int
    head: str
    cells: tuple[str, ...]
    end: int

    @property
    def shape(self) -> tuple[bool, ...]:
        return tuple(bool(_DOSE.match(cell)) for cell in self.cells)

    def piece(self, columns: list[str]) -> Piece:
        """`columns` are the headings of its head and its cells. A refusal spans all cells."""
        texts = [self.head, *self.cells * (len(columns) - 1 if self.is_refusal else 1)]
        return Piece("row", self.start, self.end, tuple(map(Cell, columns, texts)))

    @property
    def is_refusal(self) -> bool:
        return not self.shape[0]


def rows_of(text: str, start: int, end: int) -> list[Piece]:
    """Its caption and its rows, which may end before `end`. Empty unless all is clear."""
    first = _DOSE.search(text, start, end)
    if not first:
        return []
    openings = (
        word.start() for word in re.compile(r"(?<!\S)\S").finditer(text, start, min(end, start + MAX_TOP))
    )
    bands = filter(None, (_BAND.match(text, n, end) for n in openings))
    band = next((band for band in bands if _DOSE.match(text, band.end() + 1, end)), None)
    if band and not _has_earlier_dose(text[start : band.start()].rstrip()):
        return _banded(text, start, _rows_from(text, band.start(), end, is_banded=True))
    capital = [start, *_capitals(text, start, first.start())][-1]
    return _worded(text, start, _rows_from(text, capital, end, is_banded=False))


def _has_earlier_dose(top: str) -> bool:
    """Outside its brackets and its footnotes, which would show that the rows began before."""
    note = _NOTE.search(top)
    return has_dose(re.sub(r"\([^()]*\)", "", top[: note.start() if note else None]))


def _band_at(text: str, position: int, end: int) -> re.Match[str] | None:
    return _BAND.match(text, position, end) if text[position - 1 : position] in ("", " ") else None


def _rows_from(text: str, position: int, end: int, *, is_banded: bool) -> list[_Row]:
    """Empty unless there are several, all alike, and what follows them is no further row."""
    rows: list[_Row] = []
    while position < end and (row := _row_at(text, position, end, is_banded=is_banded)):
        rows.append(row)
        position = row.end + 1
    are_alike = len({row.shape for row in rows if not row.is_refusal}) == 1
    return rows if len(rows) > 1 and are_alike and _is_prose(text[position:end]) else []


def _is_prose(rest: str) -> bool:
    """A dose that comes before any verb is in a row."""
    verb = _VERB.search(rest[:200])
    opens_anew = bool(re.match(r"[A-Z•(\[]|[a-c*†]+ ?[A-Z]", rest)) and not _BAND.match(rest)
    if rest and len(rest.split()) < MIN_SENTENCE:
        return False
    return not rest or (
        opens_anew and not re.search(r"\d \d|\d (?:mg|mcg|g|mL|unit)", rest[: verb.start() if verb else 200])
    )


def _row_at(text: str, start: int, end: int, *, is_banded: bool) -> _Row | None:
    body = _after_band(text, start, end) if is_banded else _after_words(text, start, end)
    if not body:
        return None
    refusal = _REFUSAL.match(text, body, end) if is_banded else None
    edges = [body, refusal.end()] if refusal else _cell_edges(text, body, end)
    stop = _END.match(text, edges[-1], end)
    if not stop or len(edges) < 2:
        return None
    cells = tuple(text[left:right].strip() for left, right in pairwise([*edges[:-1], stop.end()]))
    return _Row(start, text[start : body - 1], cells, stop.end())


def _after_band(text: str, start: int, end: int) -> int:
    band = _band_at(text, start, end)
    return band.end() + 1 if band else 0


def _after_words(text: str, start: int, end: int) -> int:
    """A capital within the head may be a heading over several rows, which the others would lose."""
    dose = _DOSE.search(text, start, end)
    head = text[start : dose.start()] if dose else ""
    is_one_head = (
        re.match(CAPITAL, head) and not _capitals(text, start, start + len(head)) and ". " not in head
    )
    return start + len(head) if is_one_head and not _VERB.search(head) else 0


def _cell_edges(text: str, start: int, end: int) -> list[int]:
    """A cell opens at an amount that no word joins to the one before, and at a bare figure."""
    edges, position = [start], start
    while position == start or not _band_at(text, position + 1, end):
        word = _DIRECTION.match(text, position, end)
        step = word or (_COUNT.match(text, position, end) if position > start else None)
        if not step or (position == start and not _DOSE.match(text, start, end)):
            break
        opens_cell = not word or (
            _DOSE.match(text, position + 1, end) and not _JOINS.search(text[start:position])
        )
        if opens_cell and position > start:
            edges.append(position)
        position = step.end()
    if text.endswith(" a", start, position):
        position -= 2  # It opens a footnote.
    return [*edges, position] if position > start and not is_dangling(text[start:position]) else edges[:1]


def _capitals(text: str, start: int, end: int) -> list[int]:
    """Those within a text at which a cell may begin."""
    found = _CAPITALS.finditer(text, start, end)
    return [
        seam.end() for seam in found if not is_dangling(text[max(start, seam.start() - 12) : seam.start()])
    ]


def _worded(text: str, start: int, rows: list[_Row]) -> list[Piece]:
    """Without a frequency to end each dose, only heads that open alike show that they come first."""
    if not rows or len(rows[0].cells) > 1:
        return []
    first = rows[0].start
    # In "Birth to less than 2 Years", the last capital is not where the row starts.
    is_within_head = first > start and (text[first - 2].isdigit() or is_dangling(text[start : first - 1]))
    are_alike = len({row.head.partition(" ")[0] for row in rows}) == 1
    if is_within_head or not (are_alike or all(_FREQUENCY.search(row.cells[0]) for row in rows)):
        return []
    return [Piece("caption", start, first - 1)] * (first > start) + [row.piece(["", ""]) for row in rows]


def _banded(text: str, start: int, rows: list[_Row]) -> list[Piece]:
    if not rows or not _are_in_order(rows) or is_dangling(text[start : rows[0].start].rstrip()):
        return []
    top, shape = text[start : max(start, rows[0].start - 1)], next(r.shape for r in rows if not r.is_refusal)
    key = [None, *_KEY.finditer(top)][-1]
    note = _NOTE.search(top, key.end()) if key else None
    headings = top[key.end() : note.start() if note else None].strip() if key else ""
    columns = _columns(headings, shape)
    if not key or not columns:
        is_plain = len(shape) == 1 and all(re.search(_UNIT, row.head) for row in rows)
        plain = [row.piece(["", ""]) for row in rows]
        return [Piece("caption", start, start + len(top))] * bool(top) + plain if is_plain else []
    pieces = [Piece("caption", start, start + key.start() - 1)] * (key.start() > 0)
    pieces.append(Piece("columns", start + key.start(), start + (note.start() if note else len(top))))
    pieces += [Piece("sentence", start + note.start() + 1, start + len(top))] if note else []
    return pieces + [row.piece([key[0], *columns]) for row in rows]


def _are_in_order(rows: list[_Row]) -> bool:
    figures = (re.findall(_NUMBER, re.sub(_UNIT, "", row.head)) for row in rows)
    middles = [mean(map(float, each)) for each in figures]
    is_in_order = middles in (sorted(middles), sorted(middles, reverse=True))
    return is_in_order and len({row.head for row in rows}) == len(rows)


def _columns(headings: str, shape: tuple[bool, ...]) -> list[str]:
    """One for each cell, or none. Each but the last ends on the word for a dose."""
    if len(shape) == 1:
        return (
            [headings] if re.search("Dos|Strength|Regimen", headings) and len(headings) < MAX_COLUMN else []
        )
    ends = [found.end() for found in _COLUMN_END.finditer(headings) if found.end() < len(headings)]
    columns = [headings[left:right].strip() for left, right in pairwise([0, *ends, len(headings)])]
    # Headings in two tiers come out as "Dose" and then the rest.
    are_dosed = tuple(bool(_COLUMN_END.search(column)) for column in columns)
    is_each_named = are_dosed == shape and not any(map(has_dose, columns))
    return columns if is_each_named and max(map(len, columns)) < MAX_COLUMN else []
