"""Whether rows of another list hold what the server has worked out from rows of the kind that is made."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from operator import le, lt
from typing import Any

from assay.api.plan.fields import IDS, is_id, last_word
from assay.api.plan.words import squash
from assay.api.safety import words
from assay.api.safety.joins import OtherList, shows_the_same
from assay.api.safety.rows import holder_of, is_person_name, is_tally
from assay.api.safety.rules import Refusal
from assay.api.safety.siblings.table import EPOCH, FEWEST_UNNAMED, Table, Write, is_touched, magnitude, number

SMALL = 31  # Up to here, two numbers are often equal by chance.


def dependent_rows(noun: str, table: Table, write: Write, lists: Sequence[OtherList]) -> Iterator[Refusal]:
    """If the new row names one of that list, which must be the run's, it is that one that changes."""
    given = {word for name, v in write.values.items() if v is not None for word in words.words_of(name)}
    for other in lists if write.is_new and len(table.rows) >= FEWEST_UNNAMED else ():
        if other.noun not in given and (name := _dependent_field(noun, table, other)):
            yield write.refusal(f"`{name}` in {other.label} may depend on the rows of this list")


@lru_cache(maxsize=4096)
def _dependent_field(noun: str, table: Table, other: OtherList) -> str | None:
    for name, column in other.table.columns.items():
        held = [value for value in column if value is not None]
        if _is_an_allowance(noun, table, other, name):
            return name
        if held and _is_the_servers_choice(noun, table, other, name):
            is_a_key = _are_keys_of(table, held, by_id=noun in words.words_of(name))
            if is_a_key or _sums_up(table, name, held) or _marks_a_cut_off(table, other, name):
                return name
    return None


def _is_an_allowance(noun: str, table: Table, other: OtherList, name: str) -> bool:
    """`backups: 5` beside five backups that do not refer to that row is no count of them."""
    is_their_number = words.words_of(name) == {noun} and len(table.rows) in other.table.columns[name]
    is_referred_to = is_their_number and any(other.noun in words.words_of(field) for field in table.fields)
    return is_their_number and is_tally(name) and table.complete and not is_referred_to


def _is_the_servers_choice(noun: str, table: Table, other: OtherList, name: str) -> bool:
    is_its_own = name in IDS or is_person_name(name) or bool(words.words_of(name) & {"created", "updated"})
    if name not in other.kept or noun in other.chosen or is_its_own:
        return False
    is_chosen = any(squash(holder_of(name)).startswith(one) for one in other.chosen if one)
    return not is_chosen and not shows_the_same(table, other, name)


def _stated(table: Table) -> list[str]:
    """Its fields but for the times at which a row was written."""
    return [name for name in table.fields if "creat" not in name and not is_touched(name)]


def _are_keys_of(table: Table, held: list[Any], *, by_id: bool) -> bool:
    """Small numbers are alike by chance, unless the name says whose ids they are."""
    if not (by_id or all(isinstance(value, str) for value in held)):
        return False
    keys = (n for n in _stated(table) if table.is_distinct(n) and last_word(n) not in words.STATE_FIELDS)
    columns = (set(map(str, table.columns[name])) for name in keys)
    return any(all(_is_among(str(value), column) for value in held) for column in columns)


def _is_among(value: str, keys: set[str]) -> bool:
    """As it is, or as the end of an address."""
    return value in keys or any(
        value[start.start() + skip :] in keys
        for start in re.finditer("/(?=[^/]{4})", value)
        for skip in (0, 1)
    )


def _sums_up(table: Table, name: str, held: list[Any]) -> bool:
    """One is the sum, the latest or the largest of a field of these rows."""
    telling = {
        round(one, 2) for one in map(number, held) if one and SMALL < abs(one) < EPOCH and not is_id(name)
    }
    for field in (field for field in table.fields if telling and not is_id(field)):
        numbers = [number(row.get(field)) or 0 for row in table.rows]
        totals = {round(one, 2) for one in (sum(numbers), numbers[-1], max(numbers))}
        if len(set(numbers)) > 1 and telling & totals:
            return True
    return False


def _marks_a_cut_off(table: Table, other: OtherList, name: str) -> bool:
    """A flag is on in just the rows whose date or version is behind the latest of these rows."""
    flags = other.table.columns[name]
    if not all(type(flag) is bool for flag in flags) or len(set(flags)) < 2:
        return False
    return any(
        [is_behind(point, max(own)) for point in theirs] == flags
        for own in _scales(table)
        for theirs in _scales(other.table)
        for is_behind in (lt, le)
    )


def _scales(table: Table) -> Iterator[list[float]]:
    for column in (table.columns[name] for name in _stated(table)):
        points = [
            point for value in column if isinstance(value, str) and (point := magnitude(value)) is not None
        ]
        yield from [points] if len(points) == len(column) else ()
