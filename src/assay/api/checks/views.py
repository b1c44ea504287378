"""A response seen as one resource or as a page of resources."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from assay.api.http.exchange import Exchange
from assay.api.plan.fields import is_name
from assay.api.plan.records import Path, envelope, listing, record
from assay.api.plan.words import Words, squash, vocabulary
from assay.api.state.learning import identity
from assay.api.state.names import Names
from assay.api.state.store import Instance

SMALLEST_PAGE = 10  # No common default is smaller, so a shorter list is whole.

_TOTALS = ("totalcount", "totalitems", "totalelements", "totalresults", "totalrecords", "total", "count")
_PAGING = vocabulary("meta metadata pagination paging page pageinfo links")


def leaves(value: Any, path: Path = (), depth: int = 3) -> Iterator[tuple[Path, Any]]:
    """An object's plain values and lists, by path."""
    if not isinstance(value, dict):
        yield path, value
    elif depth:
        for key, item in value.items():
            yield from leaves(item, (*path, key), depth - 1)


@dataclass(frozen=True)
class Resource:
    prefix: Path  # of its envelope
    fields: dict[Path, Any]

    @classmethod
    def of(cls, value: Any, noun: Words) -> "Resource":
        wrapper = envelope(value, noun)
        inner = value[wrapper] if wrapper else value
        return cls((wrapper,) if wrapper else (), dict(leaves(inner)) if isinstance(inner, dict) else {})

    def place(self, sent: Path) -> Path:
        """Where a request's field stands here, given that the request may have an envelope too."""
        return (
            sent[1:]
            if sent not in self.fields and sent[1:] and (sent[:1] == self.prefix or sent[1:] in self.fields)
            else sent
        )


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

    @property
    def key(self) -> str | None:
        """The field that tells its items apart."""
        names = sorted(self.items[0], key=lambda name: (len(name), name)) if self.items else []
        ids = [name for name in names if identity({(name,): 0}, self.noun) is not None]
        for name in (*ids, *filter(is_name, names)):
            values = [item.get(name) for item in self.items]
            if all(type(value) in (str, int) for value in values) and len(set(values)) == len(values):
                return name
        return None

    def column(self, name: str) -> list[Any]:
        return [item.get(name) for item in self.items]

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

    @property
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

    def find(self, instance: Instance, names: Names) -> dict[str, Any] | None:
        own = identity(instance.fields, instance.kind)
        marks = {
            str(v).lower()
            for p, v in instance.fields.items()
            if len(p) == 1 and is_name(p[0]) and names.marks(v)
        }
        for item in self.items:
            fields = record(item, self.noun)
            theirs = identity(fields, instance.kind)
            if own is not None and theirs is not None:
                if str(own) == str(theirs):
                    return item
            elif any(str(value).lower() in marks for value in fields.values()):
                return item
        return None
