"""Rows that stand in an order, which a new one must join at the end."""

from collections.abc import Iterator
from functools import lru_cache
from types import NoneType

from assay.api.generate.suppliers import is_measure
from assay.api.plan.fields import is_id, last_word
from assay.api.safety import words
from assay.api.safety.rows import is_position_name
from assay.api.safety.rules import Refusal
from assay.api.safety.siblings.table import FEWEST_UNNAMED, Groups, Table, Write


def shifts_rows(table: Table, write: Write) -> Iterator[Refusal]:
    for name, groups in _orders(table).items():
        why = f"existing rows are numbered by `{name}`"
        last = max(row[name] for group in groups for row in group)
        if name not in write.inputs and write.is_new and not _is_appended(table, groups, name):
            yield write.refusal(why)
        elif write.sets(name) and not is_id(name) and _is_numbered(groups, name):
            value, most = write.values.get(name), write.inputs[name].schema.number("maximum") or last + 1
            if not (table.complete and type(value) is int and value > last):
                has_room = table.complete and last < most and is_position_name(name)
                yield write.refusal(why, {name: last + 1 if has_room else None})


@lru_cache(maxsize=64)
def _orders(table: Table) -> dict[str, Groups]:
    """Each field that gives a row its place, with the groups within which it does."""
    found: dict[str, Groups] = {}
    for name, column in table.columns.items():
        is_named, kinds = is_position_name(name) and "." not in name, set(map(type, column))
        if kinds == {int} or (is_named and kinds == {int, NoneType}):
            groupings = (_placed(g, name) for per, g in table.groupings.items() if per != name)
            groups = next((groups for groups in groupings if _is_numbered(groups, name)), [])
            if is_named or (_may_be_order(name) and max(map(len, groups), default=0) >= FEWEST_UNNAMED):
                found[name] = groups or _placed([table.rows], name)
    return found


def _placed(groups: Groups, name: str) -> Groups:
    placed = ([row for row in group if row.get(name) is not None] for group in groups)
    return list(filter(None, placed))


def _may_be_order(name: str) -> bool:
    said = words.words_of(name)
    is_reference = "." in name or name == "id" or bool(said & words.PEOPLE) or last_word(name) == "by"
    return not (is_reference or name.endswith("s") or said & words.FOLLOWING or is_measure(name))


def _is_numbered(groups: Groups, name: str) -> bool:
    """Without a gap, so that a row can go between two others only by moving them."""
    first = min(row[name] for group in groups for row in group)
    is_long_enough = max(map(len, groups)) > 1 or len(groups) == 1
    runs = (sorted(row[name] for row in group) == list(range(first, first + len(group))) for group in groups)
    return first in (0, 1) and is_long_enough and all(runs)


def _is_appended(table: Table, groups: Groups, name: str) -> bool:
    """They stand as they were made, as where the server adds at the end."""
    places = ([row[name] for row in group] for group in groups)
    return all(len(set(one)) == 1 or (table.is_oldest_first and one == sorted(one)) for one in places)
