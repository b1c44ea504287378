"""What the existing rows of a collection show that one more row would do to them.

They may stand in an order that it would shift, hold a state that it would take, cover times that it would
cut into, or fill all the room that there is. The rows show this in any language; names only lower the bar.
"""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from itertools import combinations, pairwise
from typing import Any

from assay.api.generate.suppliers import is_measure
from assay.api.plan import Input
from assay.api.plan.fields import PROSE, is_id, is_name, last_word
from assay.api.safety import words
from assay.api.safety.rows import Flat, is_position_name, plain
from assay.api.safety.rules import Refusal, Rule
from assay.api.templates import Slot

FEWEST_UNNAMED = 3  # rows from which a pattern counts where no name hints at it
MAX_STATE_LENGTH = 24
CLEAR_OF_ALL = timedelta(days=30)

_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_SET = "set"  # the state of a field that holds a time, whichever

Groups = list[list[Flat]]


@dataclass(frozen=True)
class Write:
    """What a request would store, by flat field name."""

    values: Mapping[str, Any]  # with the defaults of what it leaves out
    inputs: Mapping[str, Input]
    is_new: bool  # it makes a row
    is_whole: bool  # the server chooses what it leaves out; otherwise that stays as it is

    def slot(self, name: str) -> Slot:
        return self.inputs[name].location, self.inputs[name].path


@dataclass(frozen=True)
class Place:
    """A state that one row holds, or one row in each group."""

    field: str
    state: Any
    usual: Any  # a value that the other rows have there
    goes_to_newest: bool
    per: str | None = None  # the field that makes the groups
    taken: frozenset[str] = frozenset()  # the groups that have a holder


class Siblings:
    def __init__(self, rows: Sequence[Flat], *, complete: bool) -> None:
        """`rows`: other people's, as their list shows them."""
        self._complete, self.given = complete, (rows, complete)
        self._fields = list(dict.fromkeys(name for row in rows for name in row))
        age = _age_field(rows, self._fields)
        self._rows = sorted(rows, key=lambda row: row[age]) if age else list(rows)
        self._is_dated = age is not None

    def objection(self, write: Write) -> Refusal | None:
        rules: Sequence[Callable[[Write], Iterator[Refusal]]] = (
            self._shifts,
            self._takes_a_place,
            self._overlaps,
            self._overflows,
        )
        return next((refusal for rule in rules for refusal in rule(write)), None)

    @property
    def running(self) -> str | None:
        """The field in which one row is marked as the one that is going on."""
        places = (p for p in self._places if p.goes_to_newest and not isinstance(p.state, bool))
        return next((place.field for place in places), None)

    def _column(self, name: str) -> list[Any]:
        return [row.get(name) for row in self._rows]

    @cached_property
    def _groupings(self) -> dict[str | None, Groups]:
        """All rows as one group, and by each field that several of them share. Each is oldest first."""
        found: dict[str | None, Groups] = {None: [self._rows]}
        for name in self._fields:
            groups: dict[str, list[Flat]] = defaultdict(list)
            for row in self._rows:
                groups[plain(row.get(name))].append(row)
            is_label = all(type(value) in (str, int, type(None)) for value in self._column(name))
            if is_label and 1 < len(groups) < len(self._rows):
                found[name] = list(groups.values())
        return found

    @cached_property
    def _orders(self) -> dict[str, Groups]:
        """The fields that number the rows without a gap, with the groups within which they do."""
        found: dict[str, Groups] = {}
        for name in self._fields:
            is_named = is_position_name(name)
            if all(type(value) is int for value in self._column(name)) and (is_named or _may_be_order(name)):
                fitting = (g for per, g in self._groupings.items() if per != name and _is_numbered(g, name))
                if groups := next(fitting, None):
                    found |= {name: groups} if is_named or max(map(len, groups)) >= FEWEST_UNNAMED else {}
        return found

    def _shifts(self, write: Write) -> Iterator[Refusal]:
        for name, groups in self._orders.items():
            why, last = f"existing rows are numbered by `{name}`", max(self._column(name))
            if name not in write.inputs:
                is_appended = self._is_dated and all(_rises(group, name) for group in groups)
                if write.is_new and not is_appended:
                    yield Refusal(Rule.DISPLACES, why=why)
            elif write.is_whole or name in write.values:
                slot, value = write.slot(name), write.values.get(name)
                has_room = self._complete and last < (write.inputs[name].schema.number("maximum") or last + 1)
                if not (self._complete and type(value) is int and value > last):
                    instead = {slot: last + 1} if has_room and is_position_name(name) else {}
                    yield Refusal(Rule.DISPLACES, [slot], why, instead)

    @cached_property
    def _places(self) -> list[Place]:
        places = (self._place(name, state) for name in self._fields for state in self._states(name))
        # Past the rows that could be read, one may be still going on.
        ends = [] if self._complete else [name for name in self._fields if _is_end(name)]
        unseen = [Place(name, None, None, False) for name in ends if all(map(_moment, self._column(name)))]
        return [*filter(None, places), *unseen]

    def _states(self, name: str) -> set[Any]:
        """Those that a switch, a status or a time that may be missing takes."""
        column = self._column(name)
        if is_id(name) or is_name(name) or last_word(name) in PROSE or "." in name:
            return set()
        if all(value is None or _moment(value) for value in column):
            is_touched = not words.TOUCHING.isdisjoint(words.words_of(name))
            has_times = any(column) or (_is_end(name) and any(map(_is_start, self._fields)))
            return {None} if None in column and has_times and not is_touched else set()
        if all(isinstance(value, bool | None) for value in column):
            return set(column) - {None}
        return set(column) - {None} if all(map(_is_state, column)) else set()

    def _place(self, name: str, state: Any) -> Place | None:
        said = words.words_of(state if isinstance(state, str) else name if state else "")
        is_sure = bool(said & words.ONGOING) or (state is None and _is_end(name))
        is_hinted = is_sure or bool(said & words.SLOTS) or state == "open"
        rest = [value for value in self._column(name) if value != state]
        for per, groups in self._groupings.items() if is_hinted else [(None, [self._rows])]:
            held = [group for group in groups if any(row.get(name) == state for row in group)]
            if per == name or sum(row.get(name) == state for row in self._rows) > len(held):
                continue
            if per and not is_sure and (len(held) < len(groups) or len(rest) < len(groups)):
                continue
            ends = (-1,) if self._is_dated else (0, -1)
            is_newest = all(any(group[end].get(name) == state for end in ends) for group in held)
            older = sum(len(group) - 1 for group in held)
            is_pattern = older >= FEWEST_UNNAMED - 1 and (is_hinted or len(set(map(_state, rest))) == 1)
            goes_to_newest = (is_newest and (is_sure or is_pattern)) or state == "current"
            if goes_to_newest or (rest and (is_hinted or state is True)):
                taken = frozenset(plain(group[0].get(per)) for group in held) if per else frozenset()
                return Place(name, state, next(reversed(rest), None), goes_to_newest, per, taken)
        return None

    def _takes_a_place(self, write: Write) -> Iterator[Refusal]:
        for place in self._places:
            name, per = place.field, place.per
            if per and write.values.get(per) is not None and plain(write.values[per]) not in place.taken:
                continue
            state = f"no `{name}`" if place.state is None else f"`{name}` = {json.dumps(place.state)}"
            why = f"only one existing row{f' for each `{per}`' if per else ''} has {state}"
            if name in write.values and _state(write.values[name]) != place.state:
                continue
            if name in write.inputs and (write.is_whole or name in write.values):
                # Any time will do, and the generator has one that fits the other fields.
                usual = not place.state if isinstance(place.state, bool) else place.usual
                slot, choices = write.slot(name), write.inputs[name].schema.enum or [usual]
                is_given = place.state is not None and usual is not None and usual in choices
                yield Refusal(Rule.DISPLACES, [slot], why, {slot: usual} if is_given else {})
            elif write.is_new and place.goes_to_newest:
                yield Refusal(Rule.DISPLACES, [write.slot(per)] if per and per in write.inputs else [], why)

    def _overlaps(self, write: Write) -> Iterator[Refusal]:
        timed = [
            name for name in write.inputs if name in self._fields and any(map(_moment, self._column(name)))
        ]
        for pair in combinations(timed, 2):
            for start, end in (pair, pair[::-1]):
                if write.values.keys() & {start, end} and self._are_kept_apart(start, end):
                    yield from self._clear_of_all(write, start, end)

    def _are_kept_apart(self, start: str, end: str) -> bool:
        """Each row covers a stretch of time, and no two of them, or of one group, overlap."""

        def are_apart(group: list[Flat]) -> bool:
            spans = sorted(_span(row, start, end) for row in group if _moment(row.get(start)))
            return all(a <= b for a, b in spans) and all(b <= c for (_, b), (c, _) in pairwise(spans))

        return any(all(map(are_apart, groups)) for groups in self._groupings.values())

    def _clear_of_all(self, write: Write, start: str, end: str) -> Iterator[Refusal]:
        spans = [_span(row, start, end) for row in self._rows if _moment(row.get(start))]
        begins, ends = _span(write.values, start, end)
        # One that is still going on is a place, and judged as such.
        spans = [(a, a if b == datetime.max else b) for a, b in spans]
        if not self._complete or any(a <= ends and begins <= b for a, b in spans):
            last, instead = max(b for _, b in spans), {}
            with suppress(OverflowError):
                for days, name in enumerate((start, end)) if self._complete else ():
                    like = next(filter(_moment, self._column(name)))
                    instead[write.slot(name)] = f"{last + CLEAR_OF_ALL + timedelta(days):%Y-%m-%d}{like[10:]}"
            why = f"existing rows do not overlap between `{start}` and `{end}`"
            yield Refusal(Rule.DISPLACES, [write.slot(start), write.slot(end)], why, instead)

    def _overflows(self, write: Write) -> Iterator[Refusal]:
        """Only the oldest ids are missing, and a round number of rows is left."""
        ids = self._column("id")
        if write.is_new and self._complete and ids and len(ids) % 5 == 0 and all(type(n) is int for n in ids):
            is_unbroken = max(ids) - min(ids) == len(ids) - 1
            if is_unbroken and min(ids) % 10 > 1 and 1 < min(ids) < 100 * len(ids):
                yield Refusal(Rule.DISPLACES, why=f"it seems to keep only its latest {len(ids)} rows")


def _age_field(rows: Sequence[Flat], fields: Sequence[str]) -> str | None:
    """By which they sort as they were made."""
    if all(type(row.get("id")) is int for row in rows):
        return "id"
    timed = [name for name in fields if all(_moment(row.get(name)) for row in rows)]
    born = [name for name in timed if words.TOUCHING.isdisjoint(words.words_of(name))]
    return min(born, key=lambda name: "creat" not in name, default=None)


def _may_be_order(name: str) -> bool:
    is_reference = is_id(name) or last_word(name) in words.PEOPLE or "." in name
    is_tally = name.endswith("s") or not words.FOLLOWING.isdisjoint(words.words_of(name))
    return not (is_reference or is_tally or is_measure(name))


def _is_numbered(groups: Groups, name: str) -> bool:
    first = min(row[name] for group in groups for row in group)
    is_long_enough = max(map(len, groups)) > 1 or len(groups) == 1
    runs = (sorted(row[name] for row in group) == list(range(first, first + len(group))) for group in groups)
    return first in (0, 1) and is_long_enough and all(runs)


def _rises(group: Sequence[Flat], name: str) -> bool:
    """The newest stands last, as it does where the server adds at the end."""
    return bool(group[-1][name] == max(row[name] for row in group))


def _is_start(name: str) -> bool:
    return not words.STARTS.isdisjoint(words.words_of(name))


def _is_end(name: str) -> bool:
    return not words.ENDS.isdisjoint(words.words_of(name))


def _is_state(value: Any) -> bool:
    return value is None or (isinstance(value, str) and len(value) <= MAX_STATE_LENGTH)


def _state(value: Any) -> Any:
    return _SET if _moment(value) else value


def _moment(value: Any) -> datetime | None:
    if isinstance(value, str) and _DATE.match(value):
        with suppress(ValueError):
            return datetime.fromisoformat(value).replace(tzinfo=None)
    return None


def _span(row: Flat, start: str, end: str) -> tuple[datetime, datetime]:
    return _moment(row.get(start)) or datetime.min, _moment(row.get(end)) or datetime.max
