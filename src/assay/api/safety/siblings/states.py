"""A state that one row holds, or one row in each group, and that a new row might take from it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from assay.api.generate.inclusion import far_reaching
from assay.api.plan.fields import PROSE, is_id, is_name, last_word
from assay.api.safety import words
from assay.api.safety.rows import plain
from assay.api.safety.rules import Refusal
from assay.api.safety.siblings.table import FEWEST_UNNAMED, Groups, Table, Write, is_touched, moment

MAX_STATE_LENGTH = 24


@dataclass(frozen=True)
class SoleState:
    field: str
    state: Any  # None: the field is empty, as the end of a timer that runs is
    usual: Any  # a value that the other rows have there
    goes_to_newest: bool
    per: str | None = None  # the field that makes the groups
    taken: frozenset[str] = frozenset()  # the groups that have a holder

    def __str__(self) -> str:
        held = f"no `{self.field}`" if self.state is None else f"`{self.field}` = {json.dumps(self.state)}"
        return f"only one existing row{f' for each `{self.per}`' if self.per else ''} has {held}"


def takes_a_state(table: Table, write: Write) -> Iterator[Refusal]:
    for sole in _sole_states(table):
        group = write.values.get(sole.per or "")
        is_elsewhere = group is not None and plain(group) not in sole.taken
        if is_elsewhere or _gives_another_state(sole, write):
            continue
        if write.sets(sole.field) and not is_id(sole.field):
            yield write.refusal(str(sole), {sole.field: _another_state(sole, write)})
        elif write.is_new and sole.goes_to_newest:
            yield write.refusal(str(sole), {sole.per: None} if sole.per and sole.per in write.inputs else {})


def going_on(table: Table) -> SoleState | None:
    """The state of the one row that is running, which an action such as `resume` might take."""
    return next((s for s in _sole_states(table) if s.goes_to_newest and not isinstance(s.state, bool)), None)


def _gives_another_state(sole: SoleState, write: Write) -> bool:
    """A server may read any value that it cannot use as none, or as the default."""
    value = write.values.get(sole.field)
    if sole.state is None:
        return moment(value) is not None or (type(value) is int and type(sole.usual) is int)
    return type(value) is type(sole.state) and value != "" and plain(value) != plain(sole.state)


def _another_state(sole: SoleState, write: Write) -> Any:
    """None where any value will do, since the generator has one that fits the other fields."""
    if sole.state is None or isinstance(sole.state, bool):
        return None if sole.state is None else not sole.state
    return sole.usual if sole.usual in (write.inputs[sole.field].schema.enum or [sole.usual]) else None


@lru_cache(maxsize=64)
def _sole_states(table: Table) -> list[SoleState]:
    found = (_sole(table, name, state) for name in table.fields for state in _states(table, name))
    # Past the rows that could be read, one may be still going on.
    ends = [] if table.complete else [name for name in table.dates if _is_end(name)]
    return [*filter(None, found), *(SoleState(name, None, None, False) for name in ends)]


def _states(table: Table, name: str) -> set[Any]:
    """Those of a switch or a status, and that of a time or a link that is still to be filled in."""
    column = table.columns[name]
    filled = [value for value in column if value is not None]
    if is_name(name) or last_word(name) in PROSE or "." in name:
        return set()
    if not filled:
        has_start = any(words.words_of(other) & words.STARTS for other in table.dates)
        return {None} if _is_end(name) and has_start else set()
    if all(map(moment, filled)) or all(type(value) is int for value in filled) or is_id(name):
        is_time = all(map(moment, filled))
        is_set_by_next = not is_touched(name) if is_time else bool(words.words_of(name) & words.SUCCESSORS)
        return {None} if None in column and is_set_by_next else set()
    is_short = all(isinstance(v, bool) or (isinstance(v, str) and len(v) <= MAX_STATE_LENGTH) for v in filled)
    # A row that is not public, or not the default, is no exception that a new one could take over.
    return set(filled) - ({False} if far_reaching(name) else set()) if is_short else set()


def _sole(table: Table, name: str, state: Any) -> SoleState | None:
    said = words.words_of(state if isinstance(state, str) else name if state else "")
    is_sure = bool(said & words.ONGOING) or (state is None and _is_end(name))
    is_hinted = is_sure or bool(said & words.SLOTS) or state == "open"
    rest = [row.get(name) for row in table.rows if row.get(name) != state]
    are_alike = state is None or len(set(rest)) == 1
    for per, groups in table.groupings.items() if is_hinted else [(None, [table.rows])]:
        held = [group for group in groups if any(row.get(name) == state for row in group)]
        is_sole = per != name and len(table.rows) - len(rest) == len(held)
        is_in_each = len(held) == len(groups) <= len(rest)
        if not is_sole or (per and not is_sure and not is_in_each):
            continue
        is_pattern = sum(map(len, held)) - len(held) >= FEWEST_UNNAMED - 1 and (is_hinted or are_alike)
        goes_to_newest = (
            state == "current"
            or (is_sure and not per)
            or ((is_sure or is_pattern) and _are_newest(table, held, name, state))
        )
        if goes_to_newest or (rest and (is_hinted or state is True)):
            taken = frozenset(plain(group[0].get(per)) for group in held) if per else frozenset()
            return SoleState(name, state, next(reversed(rest), None), goes_to_newest, per, taken)
    return None


def _are_newest(table: Table, groups: Groups, name: str, state: Any) -> bool:
    ends = (-1,) if table.is_oldest_first else (0, -1)
    return all(any(group[end].get(name) == state for end in ends) for group in groups)


def _is_end(name: str) -> bool:
    return not words.ENDS.isdisjoint(words.words_of(name))
