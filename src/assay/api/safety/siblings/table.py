"""Other people's rows as columns, and a write as the row that it would add."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, time, timedelta
from functools import cached_property
from itertools import combinations, pairwise
from typing import Any

from assay.api.plan import Input
from assay.api.plan.words import squash
from assay.api.safety import words
from assay.api.safety.rows import Flat, plain
from assay.api.safety.rules import Refusal, Rule
from assay.api.templates import Slot

FEWEST_UNNAMED = 3  # rows from which a pattern counts where no name hints at it

EPOCH = 10**9  # from which a number is a time
WHOLES = (1, 100, 1000, 10000)
MAX_HOLDERS = 5  # More rows of one group that share a state show that there is room in it.
MAX_STATES = 16  # of one field, that are looked at one by one
MAX_COMBINED = 6  # fields that are tried together, in twos and threes, to make groups

_DATE = re.compile(r"\d{4}-\d\d-\d\d")

Groups = list[list[Flat]]
Per = tuple[str, ...]  # the fields that make the groups. With none, all rows are one group


@dataclass(frozen=True)
class Write:
    """What a request would store, by flat field name."""

    values: Mapping[str, Any]  # with the defaults of what it leaves out
    inputs: Mapping[str, Input]
    is_new: bool  # it makes a row
    is_whole: bool  # the server chooses what it leaves out; otherwise that stays as it is
    may_be_upsert: bool = False
    members: Mapping[str, Sequence[Any]] = field(default_factory=dict)  # of the lists that it gives
    settable: Set[str] = frozenset()  # the squashed names of the fields that any operation sets
    nouns: Set[str] = frozenset()  # the kinds of resource that the API keeps
    actions: frozenset[str] = frozenset()  # the stems of the verbs that the API has for its kind

    def slot(self, name: str) -> Slot:
        return self.inputs[name].location, self.inputs[name].path

    def sets(self, name: str) -> bool:
        return name in self.inputs and (self.is_whole or name in self.values)

    def number(self, name: str) -> float | None:
        """However large it is."""
        value = self.values.get(name)
        return value if type(value) in (int, float) else number(value)

    def is_computed(self, name: str) -> bool:
        """No client sets it, and it is no field of a nested record."""
        names = {squash(name), squash(name.removeprefix("is_"))}
        return "." not in name and name not in self.inputs and names.isdisjoint(self.settable)

    def may_join(self, row: Flat, per: Per) -> bool:
        """The group of that row. The server may fill in what it leaves out or cannot use."""
        given = (name for name in per if self._is_usable(name))
        return all(plain(self.values[name]) == plain(row.get(name)) for name in given)

    def _is_usable(self, name: str) -> bool:
        value, choices = self.values.get(name), self.inputs[name].schema.enum if name in self.inputs else ()
        return value not in (None, "") and (not choices or value in choices)

    def refusal(
        self, why: str, offers: Mapping[str, Any] | None = None, rule: Rule = Rule.DISPLACES
    ) -> Refusal:
        """`offers`: the inputs to change, each with a value that would do, or None if any other may."""
        offered = {self.slot(name): value for name, value in (offers or {}).items()}
        return Refusal(rule, list(offered), why, {slot: v for slot, v in offered.items() if v is not None})


class Table:
    def __init__(self, rows: Sequence[Flat], *, complete: bool) -> None:
        self.given, self.complete = rows, complete
        self.fields = list(dict.fromkeys(name for row in rows for name in row))
        self.columns: dict[str, list[Any]] = {name: [row.get(name) for row in rows] for name in self.fields}
        # The fields in which every row has a time that does not move with its use.
        self.dates = [n for n in self.fields if all(map(moment, self.columns[n])) and not is_touched(n)]
        is_counted = all(type(row.get("id")) is int for row in rows)
        age = "id" if is_counted else min(self.dates, key=lambda name: "creat" not in name, default=None)
        self.rows = sorted(rows, key=lambda row: row[age]) if age else list(rows)
        self.is_oldest_first = age is not None
        self._distinct: dict[str, bool] = {}
        self._holders: dict[tuple[str, Any], list[Flat]] = {}

    @cached_property
    def groupings(self) -> dict[Per, Groups]:
        """All rows as one group, by each field that several share, and by such fields together."""
        found: dict[Per, Groups] = {(): [self.rows]}
        for name in filter(self._may_group, self.fields):
            if 1 < len(groups := self._grouped((name,))) < len(self.rows):
                found[name,] = groups
        shared = [name for per in found for name in per if "." not in name][:MAX_COMBINED]
        for per in (*combinations(shared, 2), *combinations(shared, 3)):
            groups = self._grouped(per)
            is_finer = all(len(groups) > len(found[part]) for part in found if set(part) < set(per))
            if is_finer and sum(len(group) > 1 for group in groups) > 1:
                found[per] = groups
        return found

    def _may_group(self, name: str) -> bool:
        is_key = all(type(value) in (str, int, type(None)) for value in self.columns[name])
        return is_key and "creat" not in name.removesuffix("created_by") and not is_touched(name)

    def _grouped(self, per: Per) -> Groups:
        groups: dict[tuple[str, ...], list[Flat]] = defaultdict(list)
        for row in self.rows:
            groups[tuple(plain(row.get(name)) for name in per)].append(row)
        return list(groups.values())

    def groupings_for(self, write: Write) -> dict[Per, Groups]:
        """Those in which it may join a group. With a value that no row has, it starts one of its own."""
        return {
            per: groups
            for per, groups in self.groupings.items()
            if any(write.may_join(group[0], per) for group in groups)
        }

    def holders(self, name: str, state: Any) -> list[Flat]:
        if (name, state) not in self._holders:
            self._holders[name, state] = [row for row in self.rows if row.get(name) == state]
        return self._holders[name, state]

    def is_distinct(self, name: str) -> bool:
        if name not in self._distinct:
            column = self.columns[name]
            self._distinct[name] = None not in column and len(set(map(plain, column))) == len(column)
        return self._distinct[name]


def number(value: Any) -> float | None:
    """Decimals often come as text."""
    is_decimal = isinstance(value, str) and re.fullmatch(r"-?\d{1,15}\.\d{1,15}", value)
    return float(value) if is_decimal or (type(value) in (int, float) and abs(value) < 1e18) else None


def moment(value: Any) -> datetime | None:
    if isinstance(value, str) and _DATE.match(value):
        with suppress(ValueError):
            return datetime.fromisoformat(value).replace(tzinfo=None)
    return None


def magnitude(value: Any) -> float | None:
    """Of a number, a version or a time. Times count from the start of today."""
    if when := moment(value):
        return (when - datetime.combine(datetime.now(UTC).date(), time())).total_seconds()
    if version := re.fullmatch(r"v?(\d{1,4})\.(\d{1,4})\.(\d{1,4})", str(value)):
        return float("".join(part.zfill(4) for part in version.groups()))
    return number(value)


def days_after(start: datetime, days: int, like: str) -> str | None:
    """Written as `like` is, and at its time of day."""
    return f"{start + timedelta(days):%Y-%m-%d}{like[10:]}" if 1 < start.year < datetime.max.year else None


def rises(groups: Groups, name: str) -> bool:
    filled = ([row[name] for row in group if row.get(name) is not None] for group in groups)
    return all(
        (number(a) or 0, str(a)) < (number(b) or 0, str(b)) for one in filled for a, b in pairwise(one)
    )


def held(name: str, state: Any) -> str:
    return f"no `{name}`" if state is None else f"`{name}` = {json.dumps(state)}"


def for_each(per: Per) -> str:
    return f" for each `{'` and `'.join(per)}`" if per else ""


def is_touched(name: str) -> bool:
    return not words.TOUCHING.isdisjoint(words.words_of(name))
