"""A state that one row holds, or one row in each group, and that a new row might take from it."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations
from typing import Any

from assay.api.generate.inclusion import far_reaching
from assay.api.plan.fields import PROSE, is_id, is_name, last_word
from assay.api.plan.inputs import element
from assay.api.safety import words
from assay.api.safety.rows import Flat, plain
from assay.api.safety.rules import Refusal
from assay.api.safety.siblings.table import FEWEST_UNNAMED, Groups, Table, Write, is_touched, moment, number

MAX_STATE_LENGTH = 24
MAX_PAIRED = 4  # choices
MAX_STATES = 16  # A field with more values is no state.


@dataclass(frozen=True)
class SoleState:
    field: str
    state: Any  # None: the field is empty, as the end of a timer that runs is
    usual: Any  # a value that the other rows have there
    goes_to_newest: bool = False
    is_hinted: bool = True  # by more than that no two rows of a group share it
    is_in_each: bool = True  # every group has a holder
    per: str | None = None  # the field that makes the groups
    taken: frozenset[str] = frozenset()  # the groups that have a holder

    def may_be_taken_by(self, write: Write) -> bool:
        group = write.values.get(self.per or "")
        return group is None or plain(group) in self.taken

    def __str__(self) -> str:
        held = f"no `{self.field}`" if self.state is None else f"`{self.field}` = {json.dumps(self.state)}"
        return f"only one existing row{f' for each `{self.per}`' if self.per else ''} has {held}"


def takes_a_state(table: Table, write: Write) -> Iterator[Refusal]:
    soles = [sole for sole in _sole_states(table) if sole.may_be_taken_by(write)]
    for sole in soles:
        if write.sets(sole.field) and not is_id(sole.field):
            other = _another_state(table, write, [one for one in soles if one.field == sole.field])
            if not _gives_another_state(sole, write) and (sole.is_hinted or other is not None):
                yield write.refusal(str(sole), {sole.field: other})
        elif write.is_new and (sole.goes_to_newest or _is_awarded(table, write, sole)):
            yield write.refusal(str(sole), {sole.per: None} if sole.per and sole.per in write.inputs else {})


def takes_a_state_of_a_pair(table: Table, write: Write) -> Iterator[Refusal]:
    """Two choices may make the group together, as a plan and a currency do for the price in force."""
    choices = [
        name for name in table.groupings if name and name in write.inputs and write.inputs[name].schema.enum
    ]
    for pair in combinations(choices[:MAX_PAIRED], 2) if write.is_new else ():
        joined = replace(write, values={"` and `".join(pair): _values_of(pair, write.values)})
        for sole in _sole_states_by(table, pair):
            if sole.field not in write.inputs and sole.may_be_taken_by(joined):
                yield write.refusal(str(sole), dict.fromkeys(pair))


@lru_cache(maxsize=64)
def _sole_states_by(table: Table, pair: tuple[str, str]) -> list[SoleState]:
    per = "` and `".join(pair)
    paired = Table([{**row, per: _values_of(pair, row)} for row in table.rows], complete=table.complete)
    states = ((name, state) for name in table.fields for state in _states(table, name))
    soles = (_sole(paired, name, state, per) for name, state in states if per in paired.groupings)
    return [sole for sole in soles if sole and sole.goes_to_newest]


def _values_of(pair: tuple[str, str], row: Flat) -> str | None:
    values = [row.get(name) for name in pair]
    return None if None in values else " and ".join(map(str, values))


def _is_awarded(table: Table, write: Write, sole: SoleState) -> bool:
    """A flag that no client sets, as that of the best bid. With many flags, few rows show one by chance."""
    flags = [n for n in table.fields if write.is_computed(n) and bool in map(type, table.columns[n])]
    return sole.state is True and sole.is_in_each and sole.field in flags and len(table.rows) > len(flags) + 1


def takes_a_sentinel(table: Table, write: Write) -> Iterator[Refusal]:
    """One negative number among positive ones is a state, as the duration -1 of a running timer is."""
    for name in filter(write.sets, table.fields):
        numbers = [number(value) for value in table.columns[name]]
        signs = Counter(one < 0 for one in numbers if one)
        given = write.number(name)
        if signs[True] == 1 and signs[False] and given is not None and given <= 0:
            usual = next(value for value in table.columns[name] if (number(value) or 0) > 0)
            yield write.refusal(f"only one existing row has a negative `{name}`", {name: usual})


def takes_a_time(table: Table, write: Write) -> Iterator[Refusal]:
    """A time that only one row has, such as `featured_at`, is a switch."""
    for name, column in table.columns.items():
        is_sole = column.count(None) == len(column) - 1 > 1 and any(map(moment, column)) and not _is_end(name)
        if is_sole and write.values.get(name) and name in write.inputs and not write.inputs[name].required:
            yield write.refusal(f"only one existing row has a `{name}`", {name: None})


def takes_a_member(table: Table, write: Write) -> Iterator[Refusal]:
    """A member of one row's list, such as a menu's place, may belong to one row at a time."""
    for name, members in write.members.items():
        lists = (value for value in table.columns.get(name, ()) if isinstance(value, list))
        holders = Counter(member for held in lists for member in set(map(plain, held)))
        if name in write.inputs and any(holders[plain(member)] == 1 for member in members):
            free = (one for one in element(write.inputs[name].schema).enum if holders[plain(one)] != 1)
            other = [[one] for one in free][:1]
            yield write.refusal(
                f"only one existing row has that among its `{name}`", {name: next(iter(other), None)}
            )


def going_on(table: Table) -> SoleState | None:
    """The state of the one row that is running, which an action such as `resume` might take."""
    return next((s for s in _sole_states(table) if s.goes_to_newest and not isinstance(s.state, bool)), None)


def _gives_another_state(sole: SoleState, write: Write) -> bool:
    """A server may read any value that it cannot use as none, or as the default."""
    value = write.values.get(sole.field)
    if sole.state is None:
        return moment(value) is not None or (type(value) is int and type(sole.usual) is int)
    return type(value) is type(sole.state) and value != "" and plain(value) != plain(sole.state)


def _another_state(table: Table, write: Write, soles: list[SoleState]) -> Any:
    """The commonest one that rows share freely. None if there is none, or the generator has one that fits."""
    name, taken = soles[0].field, [sole.state for sole in soles]
    choices = write.inputs[name].schema.enum
    if None in taken:
        return None
    if isinstance(taken[0], bool):
        return not taken[0] if len(set(taken)) == 1 else False
    common = (state for state, _ in Counter(table.columns[name]).most_common() if state is not None)
    return next((state for state in common if state not in taken and state in choices), None)


@lru_cache(maxsize=64)
def _sole_states(table: Table) -> list[SoleState]:
    found = [
        sole
        for name in table.fields
        for state in _states(table, name)
        for per in table.groupings
        if per != name and (sole := _sole(table, name, state, per))
    ]
    # Past the rows that could be read, one may be still going on.
    ends = [] if table.complete else [name for name in table.dates if _is_end(name)]
    return [*found, *(SoleState(name, None, None) for name in ends)]


def _states(table: Table, name: str) -> set[Any]:
    """Those of a switch or a status, and that of a time or a link that is still to be filled in."""
    column = table.columns[name]
    filled = [value for value in column if value is not None]
    if None in column and filled and words.words_of(name) & words.SUCCESSORS and not any(map(moment, filled)):
        return {None}
    if is_name(name) or last_word(name) in PROSE | words.PEOPLE or "." in name:
        return set()
    if not filled:
        has_start = any(words.words_of(other) & words.STARTS for other in table.dates)
        return {None} if _is_end(name) and has_start else set()
    if all(map(moment, filled)) or all(type(value) is int for value in filled) or is_id(name):
        return {None} if None in column and all(map(moment, filled)) and not is_touched(name) else set()
    is_short = all(isinstance(v, bool) or (isinstance(v, str) and len(v) <= MAX_STATE_LENGTH) for v in filled)
    # A row that is not public, or not the default, is no exception that a new one could take over.
    return (
        set(filled) - ({False} if far_reaching(name) else set())
        if is_short and len(set(filled)) <= MAX_STATES
        else set()
    )


def _sole(table: Table, name: str, state: Any, per: str | None) -> SoleState | None:
    """None if two rows of one group have the state, which shows that it is not exclusive there."""
    groups = table.groupings[per]
    held = [group for group in groups if any(row.get(name) == state for row in group)]
    rest = [row.get(name) for row in table.rows if row.get(name) != state]
    if len(table.rows) - len(rest) > len(held):
        return None
    said = words.words_of(state if isinstance(state, str) else name if state else "")
    is_ongoing = bool(said & words.ONGOING) or (state is None and _is_end(name))
    is_named = is_ongoing or bool(said & words.SLOTS) or state == "open"
    is_in_each = len(held) == len(groups) and len(rest) >= min(len(groups), FEWEST_UNNAMED - 1)
    # Older rows have made way for it, or it goes to the newest in several groups.
    has_replaced = any(words.words_of(str(other)) & words.SUCCESSORS for other in rest)
    is_telling = state is None or len(set(rest)) == 1 or has_replaced or len(groups) > 1
    is_pattern = (
        is_in_each and sum(map(len, held)) - len(held) >= FEWEST_UNNAMED - 1 and (is_named or is_telling)
    )
    goes_to_newest = (
        state == "current"
        or (is_ongoing and not per)
        or ((is_ongoing or is_pattern) and _are_newest(table, held, name, state))
    )
    is_hinted = goes_to_newest or is_ongoing or (is_in_each and (is_named or state is True))
    if not is_hinted and (not rest or state in (None, False)):
        return None
    taken = frozenset(plain(group[0].get(per)) for group in held) if per else frozenset()
    return SoleState(
        name, state, next(reversed(rest), None), goes_to_newest, is_hinted, is_in_each, per, taken
    )


def _are_newest(table: Table, groups: Groups, name: str, state: Any) -> bool:
    ends = (-1,) if table.is_oldest_first else (0, -1)
    return all(any(group[end].get(name) == state for end in ends) for group in groups)


def _is_end(name: str) -> bool:
    return not words.ENDS.isdisjoint(words.words_of(name))
