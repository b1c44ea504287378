"""A table's row as statements: one for each cell with a dose, under the row's heads and its column's."""

import re
from collections.abc import Iterator
from dataclasses import replace

from assay.ask.documents import Cell, Passage
from assay.ask.domains.drugs.clauses import Statement, statement
from assay.ask.domains.drugs.conditions import read_scope
from assay.ask.domains.drugs.figures import basis_named
from assay.ask.domains.drugs.lexicon import has_wording
from assay.ask.domains.drugs.reader import Reader
from assay.ask.domains.drugs.scopes import Condition, Phrase, Scope, Wording, nested
from assay.ask.language.words import plain

_COLUMN_UNIT = re.compile(r"(?i)\b(?:mg|mcg|g|units?|iu|ml)\b(?: ?/ ?(?:kg|m2|day|ngày|dose|lần))*(?! ?/)")
_BARE_FIGURES = re.compile(r"[\d.,]+(?: ?(?:-|–|to) ?[\d.,]+)?")  # noqa: RUF001
_NO_VALUE = re.compile(r"(?i)none|không|n/?a|not applicable|[-–—]+")  # noqa: RUF001
_FREQUENCIES = (
    (re.compile(r"so lan.*ngay"), "{} lần/ngày"),
    (re.compile(r"(?:times|doses|frequency).*(?:day|daily)"), "{} times a day"),
    (re.compile(r"khoang cach.*gio"), "cách {} giờ"),
    (re.compile(r"interval.*\bh(?:ou)?r?s?\b"), "every {} hours"),
)
_OF_DOSES = re.compile(r"(?i)dos(?:e|age)|liều")
_UNIT_GLOSS = re.compile(r"(?i)\([^()]*\b(?:mg|mcg|ml|g|kg|units?|years?|months?)\b[^()]*\)")


def _head_scope(cell: Cell, reader: Reader) -> Scope:
    column = _UNIT_GLOSS.sub("", cell.column).strip()
    text = f"{column}: {cell.text}".lstrip(": ")
    # The words of a column's heading say what its cells are, and are no condition.
    named = [each for each in read_scope(column, reader, heading=True) if each.dimensions == {"words"}]
    scope = read_scope(text, reader, column=cell.column, heading=True)
    return tuple(replace(each, said=text) for each in scope if each not in named)


def _frequency(cell: Cell) -> str:
    """A bare figure under "Times a day" or "Interval (hours)", in words."""
    column = plain(cell.column)
    found = (words for heading, words in _FREQUENCIES if heading.search(column))
    return next(found, "").format(cell.text) if _BARE_FIGURES.fullmatch(cell.text) else ""


def _is_blank(cell: Cell) -> bool:
    """ "None" under "Loading dose" is no condition, as it would be under "Other medicines"."""
    return bool(_NO_VALUE.fullmatch(cell.text) and _OF_DOSES.search(cell.column))


def _is_a_remark(cell: Cell) -> bool:
    """It goes on from the dose, and does not say whom that is for."""
    return has_wording(cell.column, "remarks_column")


def _cells(number: int, passage: Passage, reader: Reader) -> Iterator[tuple[Cell, Statement]]:
    start = 0
    for cell in (cell for cell in passage.cells if cell.text):
        start = max(start, passage.text.find(cell.text, start))
        unit = _COLUMN_UNIT.search(cell.column)
        text = f"{cell.text} {unit[0]}" if unit and _BARE_FIGURES.fullmatch(cell.text) else cell.text
        yield cell, statement(number, (start, start + len(cell.text)), text, reader)
        start += len(cell.text)


def _row_scope(heads: list[tuple[Cell, Statement]], reader: Reader) -> Scope:
    scope: Scope = ()
    for cell, read in heads:
        scope = nested(scope, _head_scope(cell, reader))
        if read.dose:
            # The row is keyed by another dose, such as the usual one that it adjusts.
            scope += (Condition((Wording(((Phrase((cell.text,)),),)),), said=cell.text),)
    return scope


def _is_its_volume(value: Statement, head: Statement | None) -> bool:
    return bool(
        head and value.dose and value.dose.amount.base == "ml" and head.dose and head.dose.amount.base != "ml"
    )


def row_statements(number: int, passage: Passage, above: Scope, reader: Reader) -> Iterator[Statement]:
    cells = list(_cells(number, passage, reader))
    values = [(cell, read) for cell, read in cells[1:] if read.kind != "note" or _is_a_remark(cell)]
    heads = [each for each in cells if each not in values and not _is_blank(each[0])]
    frequencies = [words for cell, _ in heads if (words := _frequency(cell))]
    heads = [each for each in heads if not _frequency(each[0])]
    row = _row_scope(heads, reader)
    if not values:
        whole = statement(number, (0, len(passage.text)), passage.text, reader)
        own = whole.own if whole.dose else row
        yield replace(whole, own=own, scope=nested(above, own), doubtful=bool(whole.dose))
    head = None
    for cell, value in values:
        column = read_scope(_UNIT_GLOSS.sub("", cell.column), reader, heading=True)
        value.own = nested(nested(row, column), value.own)
        value.scope = nested(above, value.own)
        value.premises = (
            *(f"{each.column}: {each.text}".lstrip(": ") for each, _ in heads),
            *frequencies,
            cell.column,
        )
        if value.dose and any(token.kind == "limit" for token in reader.tokens(cell.column)):
            basis = basis_named(cell.column)
            value.figures = [replace(each, role="limit", basis=each.basis or basis) for each in value.figures]
            value.kind = "limit"
        elif _is_its_volume(value, head):
            value.kind = "note"
        if value.kind in ("limit", "step", "note"):
            value.head = head
        head = value if value.kind == "dose" else head
        yield value
