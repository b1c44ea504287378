"""Fields that the server works out. Each must be seen to depend on its own row alone."""

import re
from collections.abc import Callable, Iterator
from datetime import date
from functools import lru_cache
from itertools import pairwise, product
from math import isclose
from operator import add, itemgetter, mul, sub

from assay.api.plan.fields import is_id, last_word
from assay.api.safety import words
from assay.api.safety.rows import Flat, is_position_name, is_tally
from assay.api.safety.rules import Refusal
from assay.api.safety.siblings.table import (
    EPOCH,
    FEWEST_UNNAMED,
    WHOLES,
    Groups,
    Table,
    Write,
    is_touched,
    moment,
    number,
)

MAX_OPERANDS = 8

_PLACE = re.compile(r"[A-Za-z]|[IVX]+|#\d+|\d+(?:st|nd|rd|th)|gold|silver|bronze")
_FORMULAS: tuple[Callable[[float, float], float], ...] = (
    add,
    sub,
    mul,
    lambda a, b: a / (b or 1),
    lambda a, b: a / (b * b or 1),
)


def may_move_a_number(table: Table, write: Write) -> Iterator[Refusal]:
    """A rank, a share, a running total and the distance to the last row all look like any other number."""
    for name in table.fields if write.is_new else ():
        is_placed = is_position_name(name) and "." not in name and name not in write.inputs
        is_suspect = (is_placed or write.is_computed(name)) and _varies(table, name)
        if is_suspect and not any(accounts(table, write, name) for accounts in _ACCOUNTS):
            yield _worked_out(write, name)


def _worked_out(write: Write, name: str) -> Refusal:
    return write.refusal(f"the server works out `{name}`, which may depend on the other rows")


def _varies(table: Table, name: str) -> bool:
    filled = [value for value in table.columns[name] if value is not None]
    return all(number(value) is not None for value in filled) and len(set(filled)) > 1


def _is_named_as_its_own(table: Table, write: Write, name: str) -> bool:
    """A count, a size or a time."""
    said = words.words_of(name)
    is_time = all((number(value) or EPOCH) >= EPOCH for value in table.columns[name])
    is_own = is_tally(name) or is_touched(name) or bool(said & words.OWN_NUMBERS)
    is_compared = is_position_name(name) or bool(said & (words.COMPARING | words.SHARES))
    return is_time or (
        is_own and not (is_compared or _is_a_numbering(table, name) or _accumulates(table, name))
    )


def _is_a_numbering(table: Table, name: str) -> bool:
    """As episode numbers are, which a count is only by chance."""
    return last_word(name) in ("number", "num") and _is_gapless(table.rows, name)


def _accumulates(table: Table, name: str) -> bool:
    orders = (sorted(table.rows, key=itemgetter(when)) for when in table.dates)
    return "total" in words.words_of(name) and any(_rises([rows], name) for rows in (table.rows, *orders))


def _is_a_reference(table: Table, write: Write, name: str) -> bool:
    is_person = bool(words.words_of(name) & words.PEOPLE) or last_word(name) == "by"
    return (
        name == "id"
        or name in write.nouns
        or is_person
        or (is_id(name) and not _is_gapless(table.rows, name))
    )


def _is_gapless(rows: list[Flat], name: str) -> bool:
    places = sorted(number(row.get(name)) or 0 for row in rows)
    return len(rows) >= FEWEST_UNNAMED and places == list(range(1, len(rows) + 1))


def _counts_up(table: Table, write: Write, name: str) -> bool:
    """Each row got the next number when it was made, and no input would explain their order too."""
    is_whole = all(type(value) is int for value in table.columns[name])
    if not (is_whole and table.is_oldest_first) or words.words_of(name) & (words.COMPARING | words.SHARES):
        return False
    scales = [n for n in table.fields if n in write.inputs and (n in table.dates or _varies(table, n))]
    return any(
        _rises(groups, name) and not any(_rises(groups, scale) for scale in scales if not is_id(scale))
        for per, groups in table.groupings.items()
        if per is None or _starts_anew(groups, name)
    )


def _rises(groups: Groups, name: str) -> bool:
    filled = ([row[name] for row in group if row.get(name) is not None] for group in groups)
    return all(
        (number(a) or 0, str(a)) < (number(b) or 0, str(b)) for one in filled for a, b in pairwise(one)
    )


def _starts_anew(groups: Groups, name: str) -> bool:
    return {group[0].get(name) for group in groups} in ({0}, {1})


def _follows_from_its_row(table: Table, write: Write, name: str) -> bool:
    """As a total does from a price and a quantity, or a gross price from a net one. So does a share."""
    results = [number(row.get(name)) or 0 for row in table.rows]
    is_share = any(
        isclose(top, whole, rel_tol=0.011) for top in (sum(results), max(results)) for whole in WHOLES
    )
    given = (n for n in table.fields if n != name and not write.is_computed(n) and not is_id(n))
    columns = ([number(row.get(n)) or 0 for row in table.rows] for n in given)
    operands = [column for column in columns if any(column)][:MAX_OPERANDS]
    formulas = (list(map(formula, a, b)) for a, b in product(operands, repeat=2) for formula in _FORMULAS)
    return not (is_share or is_position_name(name)) and any(
        _is_proportional(results, one) for one in formulas
    )


def _is_proportional(results: list[float], formula: list[float]) -> bool:
    factor = sum(results) / (sum(formula) or 1)
    return all(
        isclose(r, factor * f, rel_tol=0.01, abs_tol=0.011) for r, f in zip(results, formula, strict=True)
    )


_ACCOUNTS = (_is_named_as_its_own, _is_a_reference, _counts_up, _follows_from_its_row)


def may_change_a_label(table: Table, write: Write) -> Iterator[Refusal]:
    for name in filter(write.is_computed, table.fields) if write.is_new else ():
        if len(table.rows) >= FEWEST_UNNAMED and (
            _tells_their_number(table, name) or _is_a_place(table, name)
        ):
            yield _worked_out(write, name)


def _tells_their_number(table: Table, name: str) -> bool:
    """Every row says how many there are, as "2 of 4" does."""
    count, is_a_total = len(table.rows), bool(words.words_of(name) & {"total", "count", "of"})
    return all(
        re.search(rf"^\D*\d+(?: of |/){count}$", str(v)) or (is_a_total and v == count)
        for v in table.columns[name]
    )


def _is_a_place(table: Table, name: str) -> bool:
    """Each has a letter or an ordinal of its own, and not in the order in which they were made."""
    labels = [str(value) for value in table.columns[name] if value is not None]
    are_places = len(set(labels)) == len(labels) >= FEWEST_UNNAMED and all(map(_PLACE.fullmatch, labels))
    return are_places and not _rises([table.rows], name)


def may_end_a_period(table: Table, write: Write) -> Iterator[Refusal]:
    """Rows end on the day on which others begin, or the day before, and no input says so."""
    for end, start in _periods(table) if write.is_new else ():
        if end not in write.inputs:
            yield write.refusal(f"each `{end}` that is set is at the `{start}` of another row")


@lru_cache(maxsize=64)
def _periods(table: Table) -> list[tuple[str, str]]:
    days = {
        name: [when and when.date() for when in map(moment, table.columns[name])] for name in table.fields
    }
    ends = [
        name for name in table.fields if any(days[name]) and name not in table.dates and not is_touched(name)
    ]

    def is_ended_by(end: str, start: str) -> bool:
        begins = set(days[start])
        closed = ((begun, day) for begun, day in zip(days[start], days[end], strict=True) if begun and day)
        return all(
            begun < day
            and (day in begins or date.fromordinal(min(day.toordinal() + 1, date.max.toordinal())) in begins)
            for begun, day in closed
        )

    return [(end, start) for end, start in product(ends, table.dates) if is_ended_by(end, start)]


def has_touched_others(table: Table, write: Write) -> Iterator[Refusal]:
    """Rows were last changed in the very second in which a later one was made."""
    births = [name for name in table.dates if "creat" in name and table.is_distinct(name)]
    for born in births[:1] if write.is_new else ():
        # Made-up data stands on whole minutes, and agrees by chance.
        seconds = {row[born][:19] for row in table.rows if row[born][17:19].strip("0")}
        for name in filter(is_touched, table.fields):
            times = [(str(row.get(name))[:19], row[born][:19]) for row in table.rows]
            if sum(changed in seconds and _is_later(changed, made) for changed, made in times) > 1:
                yield write.refusal(f"`{name}` shows that making a row has changed older ones")


def _is_later(changed: str, made: str) -> bool:
    """By more than a script that makes and edits rows takes."""
    return changed[:13] > made[:13]
