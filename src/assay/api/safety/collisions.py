"""Whether a create or an update might land on a row that exists, or take a place that one holds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice, product
from typing import Any

from assay.api.generate.suppliers import is_measure
from assay.api.plan.fields import PROSE, is_id, last_word
from assay.api.safety import wording, words
from assay.api.safety.rows import Flat, holding, is_caller_name, is_key_name, is_position_name, plain
from assay.api.safety.siblings.orders import is_a_level
from assay.api.safety.siblings.table import FEWEST_UNNAMED, moment
from assay.api.safety.wire import Value
from assay.api.templates import Slot

MAX_COMBINATIONS = 200
MAX_NUMBERS = 50
SHORTEST_KEY = 5  # characters, from which two values are not alike by chance
ALIKE = 85  # of 100

_SCHEME = re.compile("^(?:https?)?(?:www)?")


@dataclass(frozen=True)
class Census:
    """The rows of a collection, as far as they could be read."""

    others: Sequence[Flat] = ()
    own: Sequence[Flat] = ()
    is_whole: bool = False  # the list was read to its end
    hides_rows: bool = False  # it may leave out some that exist, such as archived ones

    @property
    def exhaustive(self) -> bool:
        return self.is_whole and not self.hides_rows


def could_identify(value: Value) -> bool:
    """Whether a value of its kind is ever a key or a place, so that the rows must be read just before."""
    if value.value is True or value.is_listed or _is_key(value) or _is_position(value):
        return True
    is_moment = value.input is not None and value.input.schema.format == "date-time"
    is_amount = isinstance(value.value, float) or (type(value.value) is int and is_measure(value.name))
    return not (is_moment or is_amount or last_word(value.name) in PROSE)


def collisions(values: dict[str, Value], census: Census, kept: Flat, *, named: bool) -> list[Slot]:
    """The inputs at fault.

    `values`: by flat field name, those that are not the run's own. `kept`: what an update leaves as it is.
    `named`: the request gives a name that holds the token, to an operation that says nothing of overwriting.
    """
    # Where a row of the run's holds the value, it is no key, or that key is the run's.
    open_values = {n: v for n, v in values.items() if not any(holding(census.own, n, v.value))}
    alone = [value.slot for name, value in open_values.items() if not _is_free(name, value, census, named)]
    return alone or _taken_together(values, census, kept, named)


def free_choices(values: dict[str, Value], census: Census, kept: Flat, *, named: bool) -> dict[Slot, Any]:
    """Other choices for its enums with which nothing collides. Those that most rows share come first."""

    def by_precedent(name: str) -> list[Any]:
        return sorted(_choices(values[name]), key=lambda one: -len(list(holding(census.others, name, one))))

    enums = [name for name, value in values.items() if value.value in _choices(value)]
    for choices in islice(product(*map(by_precedent, enums)), MAX_COMBINATIONS):
        other = {
            name: replace(values[name], value=choice) for name, choice in zip(enums, choices, strict=True)
        }
        if not collisions(values | other, census, kept, named=named):
            return {value.slot: value.value for name, value in other.items() if value != values[name]}
    return {}


def _choices(value: Value) -> Sequence[Any]:
    """Those of an enum, or of a number with few values."""
    if value.choices or type(value.value) is not int or not value.input:
        return value.choices
    low, high = value.input.schema.number("minimum"), value.input.schema.number("maximum")
    return () if low is None or high is None else range(int(low), int(high) + 1)[:MAX_NUMBERS]


def _is_key(value: Value) -> bool:
    return wording.says_it_is_a_key(value.description) or is_id(value.name) or is_key_name(value.name)


def _is_position(value: Value) -> bool:
    return type(value.value) is int and is_position_name(value.name)


def _is_copied(value: Value, column: Sequence[Any]) -> bool:
    """An example is often taken from a real row, which the server keeps in another spelling."""
    from rapidfuzz.fuzz import partial_ratio  # Here, since it is slow to import.

    sent = _SCHEME.sub("", plain(value.value))
    held = [_SCHEME.sub("", plain(one)) for one in column] if value.is_example and not value.is_listed else []
    alike = (one for one in held if min(len(one), len(sent)) >= SHORTEST_KEY and not moment(value.value))
    return len(set(held)) == len(held) and any(partial_ratio(sent, one) >= ALIKE for one in alike)


def _is_free(name: str, value: Value, census: Census, named: bool) -> bool:
    column = [row[name] for row in census.others if row.get(name) is not None]
    holders = len(list(holding(census.others, name, value.value)))
    is_shown = any(name in row for row in census.others) or (census.exhaustive and not census.others)
    is_position = _is_position(value) and not (
        value.input and is_a_level(value.input, list(map(plain, column)))
    )
    if holders > 1:
        return not (is_position and len(set(map(plain, column))) > len(column) / 2)
    if (holders == 1 and could_identify(value)) or _is_copied(value, column):
        return False
    if is_position:
        numbers = [other for other in column if isinstance(other, int)]
        return census.exhaustive and is_shown and all(other < value.value for other in numbers)
    if census.exhaustive and is_shown:
        return True
    if not could_identify(value):
        # With no rows to go by and no name, a number may be all that tells two records apart.
        return is_shown or named or type(value.value) is not int
    is_slot = value.value is True or (value.is_listed and plain(value.value) in words.SLOTS)
    if not is_shown:
        # An example is often copied from a real row.
        is_identity = _is_key(value) or (
            value.is_example and isinstance(value.value, str) and not value.is_listed
        )
        return value.value is True or (named and not is_identity)
    return not is_slot and len(set(map(plain, column))) < len(column)


def _taken_together(values: dict[str, Value], census: Census, kept: Flat, named: bool) -> list[Slot]:
    """A key may be several fields, as two currencies are of a rate: those in which all rows differ."""
    fields = {name: value for name, value in values.items() if value.value is not True}
    after = {**kept, **{name: value.value for name, value in fields.items()}}
    matches = {
        tuple(name for name, value in after.items() if name in row and plain(row[name]) == plain(value))
        for row in census.others
    }
    if not census.exhaustive and not named and len(census.others) > 1:
        matches.add(tuple(name for name, value in fields.items() if could_identify(value)))
    if len(census.others) > FEWEST_UNNAMED * (2 if named else 1):
        # Each user may have one, and the server says whose this is.
        callers = tuple(name for name in census.others[0] if is_caller_name(name) and name not in after)
        # Beside a name of its own, it takes users with several rows each to show that.
        users = {str([row.get(name) for name in callers]) for row in census.others}
        callers = callers if not named or 2 * len(users) <= len(census.others) else ()
        matches |= {
            (*names, *callers)
            for names in matches
            if any(could_identify(fields[n]) for n in names if n in fields)
        }
    rows = [*census.others, *census.own]
    for names in sorted(names for names in matches if not fields.keys().isdisjoint(names)):
        keys = [
            tuple(plain(row[n]) for n in names) for row in rows if all(row.get(n) is not None for n in names)
        ]
        if len(set(keys)) == len(keys):
            # To change one is enough, and a choice may be the only one that the siblings allow.
            given = [fields[name] for name in names if name in fields]
            return [value.slot for value in [v for v in given if not _choices(v)] or given]
    return []
