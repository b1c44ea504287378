"""Other people's rows as columns, and a write as the row that it would add."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from assay.api.plan import Input
from assay.api.plan.words import squash
from assay.api.safety import words
from assay.api.safety.rows import Flat, holding, plain
from assay.api.safety.rules import Refusal, Rule
from assay.api.templates import Slot

FEWEST_UNNAMED = 3  # rows from which a pattern counts where no name hints at it

EPOCH = 10**9  # from which a number is a time
WHOLES = (1, 100, 1000, 10000)

_DATE = re.compile(r"\d{4}-\d\d-\d\d")

Groups = list[list[Flat]]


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

    @cached_property
    def groupings(self) -> dict[str | None, Groups]:
        """All rows as one group, and by each field that several share, but for when they were written."""
        found: dict[str | None, Groups] = {None: [self.rows]}
        for name, column in self.columns.items():
            groups: dict[str, list[Flat]] = defaultdict(list)
            for row in self.rows if all(type(value) in (str, int, type(None)) for value in column) else ():
                groups[plain(row.get(name))].append(row)
            if 1 < len(groups) < len(self.rows) and "creat" not in name and not is_touched(name):
                found[name] = list(groups.values())
        return found

    def groupings_for(self, write: Write) -> dict[str | None, Groups]:
        """Those in which it may join a group. With a value that no row has, it starts one of its own."""
        return {
            per: groups
            for per, groups in self.groupings.items()
            if per is None or write.values.get(per) is None or any(holding(self.rows, per, write.values[per]))
        }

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


def days_after(start: datetime, days: int, like: str) -> str | None:
    """Written as `like` is, and at its time of day."""
    return f"{start + timedelta(days):%Y-%m-%d}{like[10:]}" if 1 < start.year < datetime.max.year else None


def is_touched(name: str) -> bool:
    return not words.TOUCHING.isdisjoint(words.words_of(name))
