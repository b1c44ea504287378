"""The records that answers show, and which of them are one and the same."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from assay.api.checks.views import Page, View, id_field
from assay.api.http.exchange import Exchange
from assay.api.plan import Step
from assay.api.plan.fields import is_name
from assay.api.plan.records import UUID
from assay.api.plan.words import Words, canonical, split
from assay.api.state.addressing import Target
from assay.api.state.names import Names
from assay.api.state.resources import kind_of

MAX_ROWS = 50  # of one answer
MAX_NESTED_ROWS = 5
MAX_DEPTH = 2  # of copies inside copies
FEWEST_TO_RESEMBLE = 4  # fields


@dataclass(frozen=True, eq=False)
class Sighting:
    step: Step
    target: Target
    view: View
    kind: Words
    key: str  # the field that names it
    is_nested: bool = False

    @property
    def is_read(self) -> bool:
        """The whole answer is about it."""
        return not self.is_nested and not self.view.key

    @property
    def schema_name(self) -> str | None:
        return self.view.schema.name if self.view.schema else None

    @property
    def type_name(self) -> str:
        return self.schema_name or " ".join(self.kind) or "record"


def sightings_in(step: Step, target: Target, exchange: Exchange) -> Iterator[Sighting]:
    """The resource or the rows that it is about, then each copy that has an id, once for each place."""
    page = Page.of(exchange, step.noun) if step.lists or isinstance(exchange.json, list) else None
    if page:
        views = [page.row(number) for number in range(min(len(page.items), MAX_ROWS))] if page.key else []
    else:
        views = [view for view in [View.of(exchange, step.noun)] if view]
    kind, nested = kind_of(step), dict[object, Sighting]()
    for view in views:
        names = sorted(
            (name for name, v in view.record.items() if is_name(name) and isinstance(v, str)), key=len
        )
        if key := view.key or id_field(view.record, kind) or next(iter(names), None):
            yield Sighting(step, target, view, kind, key)
        for copy, noun in _copies(view, MAX_DEPTH):
            assert copy.key
            place = copy.path, copy.record[copy.key]
            nested.setdefault(place, Sighting(step, target, copy, noun, copy.key, is_nested=True))
    yield from nested.values()


def _copies(holder: View, depth: int) -> Iterator[tuple[View, Words]]:
    for name, value in holder.record.items() if depth else ():
        if type(value) is dict:
            inner: Iterable[tuple[tuple[str | int, ...], Any]] = [((name,), value)]
        elif type(value) is list:
            inner = [
                ((name, n), item) for n, item in enumerate(value[:MAX_NESTED_ROWS]) if type(item) is dict
            ]
        else:
            continue
        noun = canonical(split(name))
        for keys, record in inner:
            view = View(holder.exchange, (*holder.place, *keys), record, id_field(record, noun))
            if view.key:
                yield view, noun
            yield from _copies(view, depth - 1)


class Records:
    def __init__(self, names: Names) -> None:
        self._names = names
        self._by_key: dict[str, list[Sighting]] = defaultdict(list)
        self._joined: list[list[Sighting]] = []

    def add(self, sightings: Iterable[Sighting]) -> None:
        for one in sightings:
            self._by_key[str(one.view.record[one.key])].append(one)

    def join(self, row: Sighting, read: Sighting) -> None:
        """The read was sent for this row, whose key may be the very field that is wrong."""
        if str(row.view.record[row.key]) != str(read.view.record[read.key]) and self._share_a_name(row, read):
            self._joined.append([read, row])

    def groups(self) -> Iterator[list[Sighting]]:
        """The sightings of each record that more than one operation shows: reads, then rows, then copies."""
        for sightings in self._by_key.values():
            groups: list[list[Sighting]] = []
            for one in sorted(sightings, key=lambda s: (not s.is_read, s.is_nested, s.step.operation.label)):
                if group := next((group for group in groups if self._is_same(group[0], one)), None):
                    group.append(one)
                else:
                    groups.append([one])
            yield from (group for group in groups if len({one.step for one in group}) > 1)
        yield from self._joined

    def _is_same(self, first: Sighting, second: Sighting) -> bool:
        """They have one key. A small number is also the key of a row in every other table."""
        if first.key != second.key:
            return False
        key = first.view.record[first.key]
        has_id = first.key == id_field(first.view.record, first.kind)
        if has_id and UUID.fullmatch(str(key)):
            return _overlap(first, second) > 0.5
        names = first.schema_name, second.schema_name
        if not (None not in names and names[0] == names[1]) and first.kind[-1:] != second.kind[-1:]:
            return False
        if self._names.marks(key):
            return True
        # A name, or a number that counts from 1 under each parent, means one record only within that parent.
        parents = [{one for one in sighting.target if one} for sighting in (first, second)]
        is_within = parents[0] >= parents[1] and len(parents[0] - parents[1]) < 2
        if not has_id:
            return is_within and first.step.shape[: len(second.step.shape)] == second.step.shape
        return self._share_a_name(first, second) or _resemble(first, second)

    def _share_a_name(self, first: Sighting, second: Sighting) -> bool:
        theirs = second.view.record
        return any(self._names.marks(v) and theirs.get(name) == v for name, v in first.view.record.items())


def _overlap(first: Sighting, second: Sighting) -> float:
    ours, theirs = first.view.record.keys(), second.view.record.keys()
    return len(ours & theirs) / min(len(ours), len(theirs))


def _resemble(first: Sighting, second: Sighting) -> bool:
    """Most of their words and numbers are the same."""
    pairs = [
        (value, other)
        for name, value in first.view.record.items()
        if type(value) in (str, int) and value and (other := second.view.record.get(name))
    ]
    alike = sum(value == other for value, other in pairs)
    is_its_row = first.is_read and first.step.shape[:-1] == second.step.shape and not second.is_nested
    if is_its_row and first.target[:-1] == second.target:
        return True
    return len(pairs) >= FEWEST_TO_RESEMBLE and alike > 0.7 * len(pairs)
