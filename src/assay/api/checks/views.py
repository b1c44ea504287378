"""An answer seen as one resource, or as a page of resources."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from assay.api.http.exchange import Exchange
from assay.api.http.references import answered
from assay.api.plan.fields import is_identity, is_name
from assay.api.plan.inputs import element, fields_of
from assay.api.plan.records import Path, envelope, listing
from assay.api.plan.words import Words, singular, split, squash, vocabulary
from assay.api.state.learning import identity
from assay.api.state.names import Names
from assay.api.state.store import Instance
from assay.openapi import Schema

SMALLEST_PAGE = 10  # No common default is smaller, so a shorter list is whole.
SORT_INPUTS = ("sort", "sortby", "orderby", "ordering", "sortfield", "sortkey", "order")
SELECTING_INPUTS = ("fields", "select", "columns", "projection", "attributes", "only", "omit", "exclude")

_TOTALS = (
    "totalcount",
    "totalitems",
    "totalelements",
    "totalresults",
    "totalrecords",
    "totalentries",
    "total",
    "count",
)
_WRAPPERS = vocabulary("data attributes payload item")
_PAGING = vocabulary("meta metadata pagination paging page pageinfo links")


def leaves(value: Any, path: Path = (), depth: int = 3) -> Iterator[tuple[Path, Any]]:
    """An object's plain values and lists, by path."""
    if not isinstance(value, dict):
        yield path, value
    elif depth:
        for key, item in value.items():
            yield from leaves(item, (*path, key), depth - 1)


def is_trimmed(exchange: Exchange) -> bool:
    """Its request chose which fields the answer has."""
    names = (name for location, name in exchange.request.parameters if location == "query")
    return any(squash(name.partition("[")[0]) in SELECTING_INPUTS for name in names)


def declared(schema: Schema | None, path: Path) -> Schema | None:
    """The schema of the field at a path, looking through lists."""
    for key in path:
        schema = fields_of(element(schema)).get(key) if schema else None
    return schema


def id_field(record: Mapping[str, Any], noun: Words) -> str | None:
    """The shortest, so that `id` comes before `key_id`."""
    names = (name for name, value in record.items() if type(value) in (str, int) and value != "")
    return min((name for name in names if identity({(name,): 0}, noun) is not None), key=len, default=None)


@dataclass(frozen=True)
class View:
    """One resource as one answer shows it."""

    exchange: Exchange
    place: tuple[str | int, ...]  # within the body
    record: Mapping[str, Any]
    key: str | None = None  # the field that picks it, if it is a row of a list
    instance: Instance | None = None  # that the row was sought for
    inner: Path = ()  # the envelope whose fields another view has

    @classmethod
    def of(cls, exchange: Exchange | None, noun: Words) -> "View | None":
        """The resource that a whole answer is about."""
        if not exchange or not exchange.ok or not isinstance(exchange.json, dict):
            return None
        wrapper = envelope(exchange.json, noun)
        return (
            cls(exchange, (wrapper,), exchange.json[wrapper]) if wrapper else cls(exchange, (), exchange.json)
        )

    @cached_property
    def outer(self) -> "View | None":
        """What stands beside its envelope, such as permissions or relationships."""
        is_wrapped = len(self.place) == 1 and not self.key and len(self.exchange.json) > 1
        return View(self.exchange, (), self.exchange.json, inner=self.path) if is_wrapped else None

    @cached_property
    def path(self) -> Path:
        return tuple(key for key in self.place if isinstance(key, str))

    @property
    def where(self) -> dict[str, Any] | None:
        """By the resource's own key if it is known, since a replay finds it at another place in the list."""
        if not self.key:
            return None
        if self.instance and self.instance.fields.get((self.key,)) == self.record[self.key]:
            return {self.key: self.instance.reference((self.key,))}
        return {self.key: answered(self.exchange, *self.place, self.key)}

    @cached_property
    def schema(self) -> Schema | None:
        found = declared(self.exchange.operation.result_schema, self.path)
        return found and element(found)

    def field_for(self, sent: Path) -> Path | None:
        """Where a request's field stands in the record, given that the request may have an envelope too."""
        if self.inner:
            is_beside = sent[:1] != self.inner and sent[0] in self.record
            return sent if is_beside and (self._has(sent) or declared(self.schema, sent)) else None
        if sent == self.path[-1:] and sent[0] not in self.record:
            return ()
        is_enveloped = len(sent) > 1 and sent[0] not in self.record and self._may_wrap(sent[0])
        for field in (sent, sent[1:]) if is_enveloped else (sent,):
            if self._has(field) or declared(self.schema, field):
                return field
        return None

    def _may_wrap(self, name: str) -> bool:
        """As `data` does, or `article` in a request about articles."""
        is_its_noun = singular(squash(name)) in map(singular, split(self.exchange.operation.path))
        return name in self.path or name.lower() in _WRAPPERS or is_its_noun

    def _has(self, field: Path) -> bool:
        holder: Any = self.record
        for key in field:
            if not isinstance(holder, dict) or key not in holder:
                return False
            holder = holder[key]
        return True


@dataclass(frozen=True)
class Page:
    exchange: Exchange
    noun: Words
    path: Path
    items: list[dict[str, Any]]

    @classmethod
    def of(cls, exchange: Exchange | None, noun: Words) -> "Page | None":
        found = listing(exchange.json, noun) if exchange and exchange.ok and not exchange.error else None
        if not exchange or not found or not all(isinstance(item, dict) for item in found[1]):
            return None
        return cls(exchange, noun, *found)

    @cached_property
    def key(self) -> str | None:
        """The field that tells its items apart."""
        first = self.items[0] if self.items else {}
        names = sorted(first, key=lambda name: (len(name), name))
        for name in filter(
            None, (id_field(first, self.noun), *filter(is_name, names), *filter(is_identity, names))
        ):
            values = self.column(name)
            if all(type(value) in (str, int) for value in values) and len(set(values)) == len(values):
                return name
        return None

    def column(self, name: str) -> list[Any]:
        return [item.get(name) for item in self.items]

    def row(self, number: int) -> View:
        return View(self.exchange, (*self.path, number), self.items[number], self.key)

    def repeats(self, other: "Page") -> bool:
        """The same items in the same order, although fields such as an age may have moved on."""
        key = self.key
        return self.column(key) == other.column(key) if key else self.items == other.items

    def beside(self) -> dict[Path, Any]:
        """What the envelope says about the list."""
        body = self.exchange.json
        outer = leaves(body) if isinstance(body, dict) else ()
        holders = (self.path[:-1], ())
        return {p: v for p, v in outer if p[:-1] in holders or (len(p) > 1 and squash(p[-2]) in _PAGING)}

    @cached_property
    def total(self) -> tuple[Path, int] | None:
        """How many it says that there are, and where. A header has an empty path."""
        numbers = {squash(p[-1]): (p, v) for p, v in self.beside().items() if type(v) is int and v >= 0}
        header = self.exchange.headers.get("x-total-count", "")
        stated = next((numbers[name] for name in _TOTALS if name in numbers), None)
        return stated or (((), int(header)) if header.isdecimal() and len(header) < 19 else None)

    @property
    def continues(self) -> bool:
        more = (v for p, v in self.beside().items() if "next" in p[-1].lower() or "more" in p[-1].lower())
        headers = self.exchange.headers
        return any(more) or "next" in headers.get("link", "") or any("next" in name for name in headers)

    @property
    def whole(self) -> bool:
        """Nothing is left for a later page."""
        total = self.total
        counted = total and squash("".join(total[0][-1:])) != "count" and total[1] == len(self.items)
        short = len(self.items) < SMALLEST_PAGE and not (total and total[1] > len(self.items))
        return not self.continues and bool(counted or short)

    def find(self, instance: Instance, names: Names) -> View | None:
        # An `id` that several rows share, such as the commit of a tag, is not theirs.
        by_id = self.key is None or not is_name(self.key)
        for number, item in enumerate(self.items):
            wrapper = envelope(item, self.noun)
            if is_about(item[wrapper] if wrapper else item, instance, names, by_id=by_id):
                if wrapper:
                    place: tuple[str | int, ...] = (*self.path, number, wrapper)
                    return View(
                        self.exchange, place, item[wrapper], id_field(item[wrapper], self.noun), instance
                    )
                return replace(self.row(number), instance=instance)
        return None


def own_names(instance: Instance, names: Names) -> dict[str, str]:
    """Its fields that hold a name which the run made up for it, and for no resource that it refers to."""
    others = {str(value).lower() for outer in instance.ancestors for value in outer.fields.values()}
    marked = {p[0]: str(v).lower() for p, v in instance.fields.items() if len(p) == 1 and names.marks(v)}
    return {name: value for name, value in marked.items() if value not in others}


def is_about(record: Mapping[str, Any], instance: Instance, names: Names, *, by_id: bool = True) -> bool:
    """By its id if both have one, else by a name."""
    key, own = id_field(record, instance.kind), identity(instance.fields, instance.kind)
    if by_id and key and own is not None:
        return str(record[key]) == str(instance.fields.get((key,), own))
    if instance.template:
        marks = own_names(instance, names).values()
        return any(isinstance(value, str) and value.lower() in marks for value in record.values())
    named = [(p[0], value) for p, value in instance.fields.items() if len(p) == 1 and is_name(p[0])]
    return (
        bool(named)
        and all(record.get(name, value) == value for name, value in named)
        and named[0][0] in record
    )
