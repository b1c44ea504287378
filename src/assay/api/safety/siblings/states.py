"""A state that one row holds, or one row in each group, and that a new row might take from it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from assay.api.generate.inclusion import far_reaching
from assay.api.plan.fields import PROSE, is_id, is_name, last_word
from assay.api.plan.inputs import element
from assay.api.safety import words
from assay.api.safety.rows import Flat, is_read_mark, is_tally, plain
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
    moment,
    number,
)

MAX_STATE_LENGTH = 24


@dataclass(frozen=True)
class SoleState:
    field: str
    state: Any  # None: the field is empty, as the end of a timer that runs is
    usual: Any  # a value that the other rows have there
    holders: Sequence[Flat]
    per: Per = ()
    is_ongoing: bool = False  # its name says that the next row takes it over
    is_hinted: bool = True  # by more than that no two rows of a group share it
    is_in_each: bool = True  # every group has a holder

    def __str__(self) -> str:
        return f"only one existing row{for_each(self.per)} has {held(self.field, self.state)}"


def takes_a_state(table: Table, write: Write) -> Iterator[Refusal]:
    soles = [sole for sole in _sole_states(table) if any(write.may_join(r, sole.per) for r in sole.holders)]
    for sole in soles:
        if write.sets(sole.field) and not is_id(sole.field):
            other = _another_state(table, write, [one for one in soles if one.field == sole.field])
            if not _gives_another_state(sole, write) and (sole.is_hinted or other is not None):
                yield write.refusal(str(sole), {sole.field: other})
        elif write.is_new and (sole.is_ongoing or _is_awarded(table, write, sole)):
            yield write.refusal(str(sole), dict.fromkeys(write.inputs.keys() & sole.per))


def _is_awarded(table: Table, write: Write, sole: SoleState) -> bool:
    """A flag that no client sets, as that of the best entry. With many flags, few rows show one by chance."""
    flags = [n for n in table.fields if write.is_computed(n) and bool in map(type, table.columns[n])]
    flags = [name for name in flags if not is_read_mark(name)]
    is_built_in = sole.holders == table.rows[:1] and table.is_oldest_first
    is_one_of_few = sole.field in flags and len(table.rows) > len(flags) + 1
    return sole.state is True and sole.is_in_each and is_one_of_few and not is_built_in


def takes_a_rare_state(table: Table, write: Write) -> Iterator[Refusal]:
    """A few rows are exceptions to what the rest hold, and there may be room for no more than those few."""
    for name, usual in _usual_states(table).items():
        value = write.values.get(name)
        is_choice = name in write.inputs and (usual is False or usual in write.inputs[name].schema.enum)
        if is_choice and isinstance(value, bool | str) and value != usual:
            count = len(table.holders(name, value))
            if 1 < count <= MAX_HOLDERS and (usual is False or 2 * count <= len(table.holders(name, usual))):
                yield write.refusal(f"only {count} existing rows have {held(name, value)}", {name: usual})


@lru_cache(maxsize=64)
def _usual_states(table: Table) -> dict[str, Any]:
    """Those that at least half of the rows hold. A switch is usually off, or it is no exception."""
    states = ((name, state) for name in table.fields for state in _states(table, name) | {False})
    usual = ((name, state) for name, state in states if state is False or isinstance(state, str))
    return {name: state for name, state in usual if 2 * len(table.holders(name, state)) >= len(table.rows)}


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
        holders = Counter(member for one in lists for member in set(map(plain, one)))
        if name in write.inputs and any(holders[plain(member)] == 1 for member in members):
            free = (one for one in element(write.inputs[name].schema).enum if holders[plain(one)] != 1)
            other = [[one] for one in free][:1]
            yield write.refusal(
                f"only one existing row has that among its `{name}`", {name: next(iter(other), None)}
            )


def going_on(table: Table) -> SoleState | None:
    """The state of the one row that is running, which an action such as `resume` might take."""
    return next((s for s in _sole_states(table) if s.is_ongoing and not isinstance(s.state, bool)), None)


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
    if type(taken[0]) is int:
        return 0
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
        if name not in per and (sole := _sole(table, name, state, per))
    ]
    # Past the rows that could be read, one may be still going on.
    ends = [] if table.complete else [name for name in table.dates if _is_end(name)]
    return [*found, *(SoleState(name, None, None, table.rows[:1]) for name in ends)]


def _states(table: Table, name: str) -> set[Any]:
    """Those of a switch or a status, and that of a time or a link that is still to be filled in."""
    column = table.columns[name]
    filled = [value for value in column if value is not None]
    if is_name(name) or last_word(name) in PROSE | words.PEOPLE or "." in name:
        return set()
    if not filled:
        has_start = any(words.words_of(other) & words.STARTS for other in table.dates)
        return {None} if _is_end(name) and has_start else set()
    if all(map(moment, filled)) or all(type(value) is int for value in filled) or is_id(name):
        if all(value in (0, 1) for value in filled) and 0 in filled and not (is_tally(name) or is_id(name)):
            return {1}
        if not is_id(name) and _is_a_chain(table, column):
            return {None}
        return {None} if None in column and all(map(moment, filled)) and not is_touched(name) else set()
    is_short = all(isinstance(v, bool) or (isinstance(v, str) and len(v) <= MAX_STATE_LENGTH) for v in filled)
    # A row that is not public, or not the default, is no exception that a new one could take over.
    return (
        set(filled) - ({False} if far_reaching(name) else set())
        if is_short and len(set(filled)) <= MAX_STATES
        else set()
    )


def _is_a_chain(table: Table, column: list[Any]) -> bool:
    """Each row but the last has the id of the next."""
    ids = table.columns.get("id", [])
    return len(ids) >= FEWEST_UNNAMED and column == [*ids[1:], None]


def _sole(table: Table, name: str, state: Any, per: Per) -> SoleState | None:
    """None if two rows of one group have the state, which shows that it is not exclusive there."""
    groups, holders = table.groupings[per], table.holders(name, state)
    if len(holders) > len(groups):
        return None
    taken = [group for group in groups if any(row.get(name) == state for row in group)]
    rest = [row.get(name) for row in table.rows if row.get(name) != state]
    if len(holders) > len(taken):
        return None
    said = words.words_of(state if isinstance(state, str) else name if state else "")
    is_running = bool(said & words.ONGOING) or (state is None and _is_end(name))
    are_newest = _are_newest(table, taken, name, state)
    is_in_each = len(taken) == len(groups) and len(rest) >= min(len(groups), FEWEST_UNNAMED - 1)
    has_followed = are_newest and len(rest) >= FEWEST_UNNAMED - 1
    is_telling = has_followed and (bool(per) or state is None or len(set(rest)) == 1)
    is_slot = bool(said & words.SLOTS) or state is True or state == "open"
    is_hinted = is_running or (is_in_each and (is_slot or is_telling))
    if not is_hinted and (not rest or state in (None, False) or len(per) > 1):
        return None
    is_ongoing = state == "current" or (is_running and (are_newest or not per))
    return SoleState(name, state, next(reversed(rest), None), holders, per, is_ongoing, is_hinted, is_in_each)


def _are_newest(table: Table, groups: Groups, name: str, state: Any) -> bool:
    ends = (-1,) if table.is_oldest_first else (0, -1)
    return all(any(group[end].get(name) == state for end in ends) for group in groups)


def _is_end(name: str) -> bool:
    return not words.ENDS.isdisjoint(words.words_of(name))
