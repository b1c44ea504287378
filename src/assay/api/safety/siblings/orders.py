"""Rows that stand in an order, which a new one must join at the end."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import inf
from typing import Any

from assay.api.generate.suppliers import is_measure
from assay.api.plan import Input
from assay.api.plan.fields import is_id
from assay.api.safety import words
from assay.api.safety.rows import is_position_name
from assay.api.safety.rules import Refusal
from assay.api.safety.siblings.table import FEWEST_UNNAMED, Groups, Table, Write

MAX_LEVEL = 10


def shifts_rows(table: Table, write: Write) -> Iterator[Refusal]:
    for name, last in _orders(table).items():
        value = write.values.get(name)
        if (
            write.sets(name)
            and not is_a_level(write.inputs[name], table.columns[name])
            and not (table.complete and type(value) is int and value > last)
        ):
            has_room = table.complete and last < (write.inputs[name].schema.number("maximum") or last + 1)
            offer = last + 1 if has_room and is_position_name(name) else None
            yield write.refusal(f"existing rows are numbered by `{name}`", {name: offer})


def is_a_level(item: Input, column: Sequence[Any]) -> bool:
    """As a priority from 1 to 5 is, which rows share."""
    return (item.schema.number("maximum") or inf) <= MAX_LEVEL and len(set(column)) < len(column)


@lru_cache(maxsize=64)
def _orders(table: Table) -> dict[str, int]:
    """Each field that gives a row its place, in all or within groups, with the last place."""
    found = {}
    for name, column in table.columns.items():
        places = [place for place in column if place is not None]
        if places and all(type(place) is int for place in places) and _may_be_order(name):
            groupings = (_placed(groups, name) for per, groups in table.groupings.items() if name not in per)
            if any(_is_numbered(groups, name) for groups in groupings):
                found[name] = max(places)
    return found


def _placed(groups: Groups, name: str) -> list[list[int]]:
    placed = (sorted(row[name] for row in group if row.get(name) is not None) for group in groups)
    return list(filter(None, placed))


def _may_be_order(name: str) -> bool:
    said = words.words_of(name)
    is_other = (
        is_id(name) or name.endswith("s") or said & (words.PEOPLE | words.FOLLOWING) or is_measure(name)
    )
    return "." not in name and (is_position_name(name) or not is_other)


def _is_numbered(groups: list[list[int]], name: str) -> bool:
    """Without a gap. One list with a telling name may have gaps and a few ties, as after some use."""
    longest, first = max(map(len, groups)), min(places[0] for places in groups)
    if is_position_name(name) and len(groups) == 1:
        return len(set(groups[0])) > longest / 2
    is_gapless = all(places == list(range(first, first + len(places))) for places in groups)
    return first in (0, 1) and is_gapless and longest >= (2 if is_position_name(name) else FEWEST_UNNAMED)
