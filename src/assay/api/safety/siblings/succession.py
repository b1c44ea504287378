"""States that the server gives to rows. Each must be seen to stay with its row when others join it.

Every existing row was once a create. If a state sits with the newest rows of a group, or with those that
lead in some input, no row shows that it outlasts a rival.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from assay.api.plan.fields import PROSE, is_id, is_name, last_word
from assay.api.plan.words import split, stem
from assay.api.safety import words
from assay.api.safety.rows import Flat, holder_of, is_person_name, is_tally, plain
from assay.api.safety.rules import Refusal
from assay.api.safety.siblings.table import (
    FEWEST_UNNAMED,
    MAX_HOLDERS,
    MAX_STATES,
    Groups,
    Per,
    Table,
    Write,
    for_each,
    held,
    is_touched,
    magnitude,
    moment,
)

MAX_SCALES = 6


@dataclass(frozen=True)
class Succession:
    field: str
    state: Any
    per: Per
    holders: Sequence[Flat]
    scale: str | None = None  # the input in which the holders lead. None: they are the newest

    def __str__(self) -> str:
        who = f"that lead in `{self.scale}`" if self.scale else "that were made last"
        return f"only the rows {who}{for_each(self.per)} have {held(self.field, self.state)}"


def succeeds_a_row(table: Table, write: Write) -> Iterator[Refusal]:
    """Unless it starts a group of its own."""
    computed = tuple(filter(write.is_computed, table.fields))
    for found in _successions(table, tuple(write.inputs), computed, write.actions):
        chosen = [name for name in found.per if name in write.inputs]
        arrives = write.is_new or any(name in write.values for name in chosen)
        if arrives and any(write.may_join(row, found.per) for row in found.holders):
            yield write.refusal(str(found), dict.fromkeys(chosen))


@lru_cache(maxsize=64)
def _successions(
    table: Table, inputs: tuple[str, ...], computed: tuple[str, ...], actions: frozenset[str]
) -> list[Succession]:
    if len(table.rows) < FEWEST_UNNAMED:
        return []
    given = [name for name in table.fields if name in inputs]
    kept = {name for name in computed if not _is_set_by(actions, name, table.columns[name])}
    scales = [n for n in given if not is_id(n) and None not in map(magnitude, table.columns[n])][:MAX_SCALES]
    left = (name for name in table.fields if "." not in name and name not in inputs)
    states = [(n, s) for n in left for s in _states(table, n, given) if not _mirrors(table, n, s, given)]
    return [
        found
        for name, state in states
        for per in table.groupings
        if name not in per
        for found in (
            _won(table, name, state, per, scales) if name in kept else _passed_on(table, name, state, per)
        )
    ]


def _is_set_by(actions: frozenset[str], name: str, column: Sequence[Any]) -> bool:
    """As `/publish` sets `published_at`, or a status to "published"."""
    said = {*split(name), *(value.lower() for value in column if isinstance(value, str))}
    return any(word.endswith("ed") and stem(word) in actions for word in said)


def _won(table: Table, name: str, state: Any, per: Per, scales: Sequence[str]) -> Iterator[Succession]:
    groups, holds = table.groupings[per], lambda row: row.get(name) == state
    if len(holders := table.holders(name, state)) > MAX_HOLDERS * len(groups):
        return
    counts = [sum(map(holds, group)) for group in groups]
    contested = sum(0 < count < len(group) for count, group in zip(counts, groups, strict=True))
    # Where groups lack a holder, a few small ones fall into such an order by chance.
    is_in_most = len(per) < 2 and contested > 1 and 3 * counts.count(0) <= len(groups)
    if max(counts) > MAX_HOLDERS or not (contested and (all(counts) or is_in_most)):
        return
    if _come_last(groups, holds) or (not table.is_oldest_first and _come_last(_reversed(groups), holds)):
        yield Succession(name, state, per, holders)
        return
    is_sole = max(counts) == 1
    is_the_winner = is_sole and isinstance(state, str) and len(set(table.columns[name])) == 2
    for scale in scales:
        is_in_force = is_sole and state is None and scale in table.dates
        if (state is True or is_the_winner or is_in_force) and _lead_in(scale, groups, holds):
            yield Succession(name, state, per, holders, scale)


def _passed_on(table: Table, name: str, state: Any, per: Per) -> Iterator[Succession]:
    """Users set it too, and mostly on older rows. So it takes one holder in every group to show more."""
    if len(table.holders(name, state)) != len(groups := table.groupings[per]):
        return
    has_one_in_each = all(sum(row.get(name) == state for row in group) == 1 for group in groups)
    others = [row.get(name) for row in table.rows if row.get(name) != state]
    is_named = bool(words.words_of(str(state)) & words.SLOTS) or state in (None, "open")
    is_telling = is_named or bool(per) or len(set(map(str, others))) == 1
    if has_one_in_each and is_telling and len(others) >= FEWEST_UNNAMED - 1:
        yield from _won(table, name, state, per, ())


def _come_last(groups: Groups, holds: Callable[[Flat], bool]) -> bool:
    return all(marks == sorted(marks) for marks in (list(map(holds, group)) for group in groups))


def _reversed(groups: Groups) -> Groups:
    return [group[::-1] for group in groups]


def _lead_in(scale: str, groups: Groups, holds: Callable[[Flat], bool]) -> bool:
    """At either end. A tie goes to the holder."""
    return any(
        _come_last(
            [sorted(g, key=lambda row: (sign * (magnitude(row[scale]) or 0), holds(row))) for g in groups],
            holds,
        )
        for sign in (1, -1)
    )


def _states(table: Table, name: str, given: Sequence[str]) -> list[Any]:
    """The values of a switch or a label. What marks the end of a row is a state while it is empty."""
    column = table.columns[name]
    filled = [value for value in column if value is not None]
    is_last_use = is_touched(name) and all(map(moment, filled))
    is_trace = bool(words.words_of(name) & words.READ_TRACES)
    if is_last_use or is_trace or last_word(name) in PROSE or holder_of(name) in map(holder_of, given):
        return []
    is_switch = all(value in (0, 1) for value in filled) and not (is_tally(name) or is_id(name))
    if is_switch or _is_a_label(table, name, filled):
        return list(dict.fromkeys(column))
    return [None] if None in column and _may_be_an_ending(table, name, filled) else []


def _may_be_an_ending(table: Table, name: str, filled: Sequence[Any]) -> bool:
    """A time, a number that is no measure of the row, or the key of another row."""
    if all(magnitude(value) is not None for value in filled):
        return any(map(moment, filled)) or words.OWN_NUMBERS.isdisjoint(words.words_of(name))
    keys = (set(map(str, table.columns[n])) for n in table.fields if table.is_distinct(n))
    return any(set(map(str, filled)) <= one for one in keys)


def _is_a_label(table: Table, name: str, filled: Sequence[Any]) -> bool:
    """A text that rows share, and that is no name or type, nor made out of another of their fields."""
    if not all(isinstance(value, str) and magnitude(value) is None for value in filled):
        return False
    if last_word(name) in words.STATE_FIELDS:
        return len(set(filled)) <= MAX_STATES
    is_named = is_id(name) or is_person_name(name) or is_name(name) or last_word(name) in words.OWN_TEXTS
    if is_named or len(set(filled)) > min(MAX_STATES, (len(filled) + 1) // 2):
        return False
    rows = [row for row in table.rows if row.get(name)]
    return not any(all(_overlap(row[name], row.get(n)) for row in rows) for n in table.fields if n != name)


def _overlap(text: str, other: Any) -> bool:
    one, two = sorted((plain(text), plain(other)), key=len)
    return isinstance(other, str | int) and (len(one) > 1 or one.isdecimal()) and one in two


def _mirrors(table: Table, name: str, state: Any, given: Sequence[str]) -> bool:
    """Just those rows have it in which one input is on, filled in, above zero or still to come."""
    holds = [row.get(name) == state for row in table.rows]
    inputs = ([bool(v) and (magnitude(v) or 1) > 0 for v in table.columns[other]] for other in given)
    is_two_way = len({str(row.get(name)) for row in table.rows}) == 2 or state is None
    return is_two_way and any(holds in (marks, [not mark for mark in marks]) for marks in inputs)
