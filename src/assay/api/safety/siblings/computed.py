"""Fields that the server works out. Each must be seen to depend on its own row alone."""

import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from itertools import pairwise, product
from math import isclose
from operator import add, itemgetter, mul, sub

from assay.api.plan.fields import is_id
from assay.api.plan.words import split
from assay.api.safety import words
from assay.api.safety.rows import Flat, is_person_name, is_position_name, is_read_mark, is_tally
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
    rises,
)
from assay.deferred import regex

MAX_OPERANDS = 8

_PLACE = regex(
    r"[A-Za-z]|[IVX]+|#?\d{1,3}(?:\.\d{1,3})*|0\d+|\d\d:\d\d(?::\d\d)?|\d+(?:st|nd|rd|th)|gold|silver|bronze"
)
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
        is_unexplained = is_suspect and not any(accounts(table, write, name) for accounts in _ACCOUNTS)
        if is_unexplained or (write.is_computed(name) and not is_id(name) and _is_a_split(table, name)):
            yield _worked_out(write, name)


def _worked_out(write: Write, name: str) -> Refusal:
    return write.refusal(f"the server works out `{name}`, which may depend on the other rows")


def _varies(table: Table, name: str) -> bool:
    filled = [value for value in table.columns[name] if value is not None]
    return all(number(value) is not None for value in filled) and len(set(filled)) > 1


def _is_a_split(table: Table, name: str) -> bool:
    """Every row has the same part of a whole, or says how many rows there are."""
    value, count = table.columns[name][0], len(table.rows)
    if count < FEWEST_UNNAMED or not number(value) or table.columns[name].count(value) < count:
        return False
    is_their_number = value == count and bool(words.words_of(name) & {"total", "count", "of"})
    is_amount = type(value) is not int and words.OWN_NUMBERS.isdisjoint(words.words_of(name))
    return is_their_number or is_amount or value * count in WHOLES


def _is_named_as_its_own(table: Table, write: Write, name: str) -> bool:
    """A count, a size or a time, unless the rows show otherwise."""
    said = words.words_of(name)
    is_time = all((number(value) or EPOCH) >= EPOCH for value in table.columns[name])
    is_own = is_tally(name) or is_touched(name) or is_read_mark(name) or bool(said & words.OWN_NUMBERS)
    is_compared = is_position_name(name) or bool(said & (words.COMPARING | words.SHARES))
    is_a_numbering = (
        not is_tally(name) and not said & {"version", "revision"} and _is_gapless(table.rows, name)
    )
    return is_time or (is_own and not (is_compared or is_a_numbering or _is_a_series(table, name)))


@lru_cache(maxsize=256)
def _is_a_series(table: Table, name: str) -> bool:
    """It adds up another field from row to row, or is the step between two rows' values of one."""
    numbers = [
        other for other in table.fields if other != name and not is_id(other) and _varies(table, other)
    ]
    pairs = (pair for other in numbers[:MAX_OPERANDS] for pair in ((name, other), (other, name)))
    orders = (sorted(table.rows, key=itemgetter(when)) for when in table.dates)
    only_grows = "total" in words.words_of(name) and any(
        rises([rows], name) for rows in (table.rows, *orders)
    )
    return only_grows or any(_adds_up(table.rows, *pair) for pair in pairs)


def _adds_up(rows: list[Flat], total: str, step: str) -> bool:
    points = sorted((number(row.get(total)) or 0, number(row.get(step)) or 0) for row in rows)
    return len(rows) >= FEWEST_UNNAMED and any(
        all(isclose(b[0] - a[0], abs((a, b)[side][1]), abs_tol=0.011) for a, b in pairwise(points))
        for side in (0, 1)
    )


def _is_a_reference(table: Table, write: Write, name: str) -> bool:
    is_key = name in write.nouns or (is_id(name) and not _is_gapless(table.rows, name))
    return name == "id" or is_person_name(name) or is_key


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
        rises(groups, name) and not any(rises(groups, scale) for scale in scales if not is_id(scale))
        for per, groups in table.groupings.items()
        if not per or _starts_anew(groups, name)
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


def may_move_a_place(table: Table, write: Write) -> Iterator[Refusal]:
    """Each has a letter, an ordinal or an hour of its own, and not in the order in which they were made."""
    for name in filter(write.is_computed, table.fields) if write.is_new else ():
        labels = [value for value in table.columns[name] if value is not None]
        are_texts = len(labels) >= FEWEST_UNNAMED and all(isinstance(one, str) for one in labels)
        if are_texts and len(set(labels)) == len(labels) and not (is_id(name) or _varies(table, name)):
            are_places = is_position_name(name) or all(map(_PLACE.fullmatch, labels))
            tells_their_number = all(re.search(rf"\d(?: of |/){len(table.rows)}$", one) for one in labels)
            if tells_their_number or (are_places and not rises([table.rows], name)):
                yield _worked_out(write, name)


def may_move_a_time(table: Table, write: Write) -> Iterator[Refusal]:
    """A time tells what has happened, or counts from another of its row. Others may be places in a queue."""
    for name in filter(write.is_computed, table.dates) if write.is_new else ():
        times = [when for when in map(moment, (row[name] for row in table.rows)) if when]
        is_history = any(word.endswith("ed") for word in split(name)) and max(times) < _tomorrow()
        is_own = (
            is_history
            or bool(words.words_of(name) & (words.OWN_TIMES | words.EXPIRING))
            or times == sorted(times)
        )
        if not (is_own or any(_keeps_pace(table, name, other) for other in table.dates if other != name)):
            yield _worked_out(write, name)


def _tomorrow() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None) + timedelta(days=1)


def _keeps_pace(table: Table, name: str, other: str) -> bool:
    """To a few days, as a month later does."""
    pairs = zip(map(moment, table.columns[name]), map(moment, table.columns[other]), strict=True)
    gaps = [one - two for one, two in pairs if one and two]
    return max(gaps) - min(gaps) <= timedelta(days=3)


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
