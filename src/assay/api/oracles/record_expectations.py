"""Expectations about one resource: it keeps what was written, its views agree, and it goes when deleted."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from typing import Any
from urllib.parse import unquote, urlsplit

from assay.api.http.exchange import Exchange
from assay.api.oracles.evaluation import compare
from assay.api.oracles.expectations import Expectation, Keys, dotted, holders, is_readable, no_body, unless
from assay.api.oracles.formats import moment
from assay.api.oracles.predicates import show
from assay.evidence import Check

Where = Mapping[str, Any] | None  # picks a row of a list by its other fields

_NO_RECORD = Check.undecided("the answer does not hold the record")
_SHORTEST_PART = 4  # characters; shorter text stands inside other text by chance
_WIDEST_ZONE = 14  # hours from UTC


def record_at(exchange: Exchange, path: Keys, where: Where) -> Mapping[str, Any] | None:
    """The object at a path, or the row there that `where` picks."""
    rows = holders(exchange, (*path, "")) if is_readable(exchange) else ()
    return next(
        (row for row in rows if all(str(row.get(k)) == str(v) for k, v in (where or {}).items())), None
    )


def value_at(record: Any, path: Keys) -> Any:
    for key in path:
        record = record.get(key) if isinstance(record, Mapping) else None
    return record


def _plain_values(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _plain_values(inner)
    else:
        yield value


def keeps(sent: Any, kept: Any) -> bool | None:
    """Whether a stored value is the one that was sent. None if it has a form that cannot be compared.

    Servers wrap, prefix and reformat what they keep, add to lists, and leave out what is false or empty.
    """
    if kept in (None, "", [], {}):
        return not sent
    if sent == []:
        return False if isinstance(kept, list) else None
    if isinstance(sent, list):
        options = kept if isinstance(kept, list) else [kept]
        return _all([_any([keeps(item, option) for option in options]) for item in sent])
    if isinstance(sent, dict):
        shown = (
            [keeps(item, kept[key]) for key, item in sent.items() if key in kept]
            if type(kept) is dict
            else []
        )
        return _all(shown) if shown else None
    if isinstance(kept, dict | list):
        # A key was sent, and the resource that it names comes back.
        return any(compare(sent, value) == 0 for value in _plain_values(kept)) or None
    return _keeps_plain(sent, kept)


def _keeps_plain(sent: Any, kept: Any) -> bool | None:
    ours, theirs = str(sent).lower(), str(kept).lower()
    if isinstance(sent, str) and len(ours) >= _SHORTEST_PART and ours in theirs:
        return True
    if isinstance(sent, str) and isinstance(kept, str):
        if (start := moment(sent)) and (end := moment(kept)):
            # A deadline is often moved to the end of its day, in the server's time zone.
            return abs(start.toordinal() - end.toordinal()) <= 1 and not is_shifted(sent, kept)
        if (letters := re.sub(r"\W", "", ours)) and letters == re.sub(r"\W", "", theirs):
            return True
    order = compare(sent, kept)
    return None if order is None else order == 0


def is_shifted(sent: Any, kept: Any) -> bool:
    """Both name their time zone and lie whole hours apart, as when a zone is applied twice or lost."""
    start, end = (moment(text) if isinstance(text, str) else None for text in (sent, kept))
    if not (isinstance(start, datetime) and isinstance(end, datetime) and start.tzinfo and end.tzinfo):
        return False
    hours, rest = divmod(abs(end - start), timedelta(hours=1))
    is_start_of_day = end.time() == time.min
    return 0 < hours <= _WIDEST_ZONE and not rest and not is_start_of_day


def _all(results: list[bool | None]) -> bool | None:
    return False if False in results else None if None in results else True


def _any(results: list[bool | None]) -> bool | None:
    return True if True in results else None if None in results else False


def differ(left: Any, right: Any) -> bool:
    """Two plain values from one server, which may write a time or a number in more than one way."""
    return left != right and compare(left, right) not in (0, None)


@dataclass(frozen=True)
class Keeps(Expectation):
    """A field of the record at the path holds this value, in whatever form the server stores it."""

    path: Keys
    field: Keys
    value: Any
    where: Where = None

    def judge(self, exchange: Exchange) -> Check:
        if (record := record_at(exchange, self.path, self.where)) is None:
            return _NO_RECORD
        kept = value_at(record, self.field)
        if (verdict := keeps(self.value, kept)) is None:
            return Check.undecided(f"{dotted(self.field)} has another form than was sent")
        return unless(None if verdict else f"{dotted(self.field)} is {show(kept)}, not {show(self.value)}")


@dataclass(frozen=True)
class IsNot(Expectation):
    """A field of the record at the path does not have this value."""

    path: Keys
    field: Keys
    value: Any
    where: Where = None

    def judge(self, exchange: Exchange) -> Check:
        if 400 <= exchange.status < 500 and exchange.request.method != "GET":
            return Check.passed()  # The write itself was refused.
        if (record := record_at(exchange, self.path, self.where)) is None:
            return _NO_RECORD
        is_taken = compare(value_at(record, self.field), self.value) == 0
        return unless(f"{dotted(self.field)} is {show(self.value)}" if is_taken else None)


@dataclass(frozen=True)
class IsNotBoth(Expectation):
    """This request and a rival do not both succeed, each with a result of its own."""

    rival: Exchange

    def judge(self, exchange: Exchange) -> Check:
        if not exchange.ok and not self.rival.ok:
            return no_body(exchange)
        is_told_so = exchange.status != self.rival.status  # One of them is given what the other made.
        is_one_result = is_told_so and exchange.content == self.rival.content
        both = exchange.ok and self.rival.ok and not is_one_result
        return unless(f"both succeeded, with {self.rival.status} and {exchange.status}" if both else None)


@dataclass(frozen=True)
class Agrees(Expectation):
    """The record at the path has a field as another answer shows it."""

    path: Keys
    field: Keys
    other: Exchange
    other_path: Keys
    where: Where = None

    def judge(self, exchange: Exchange) -> Check:
        record = record_at(exchange, self.path, self.where)
        theirs = value_at(record_at(self.other, self.other_path, self.where), self.field)
        if record is None or theirs is None:
            return _NO_RECORD
        ours = value_at(record, self.field)
        grown = isinstance(ours, list) and isinstance(theirs, list) and len(ours) != len(theirs)
        if ours is None or grown or differ(ours, theirs):
            shown = "missing" if ours is None else show(ours)
            label = self.other.operation.label
            return Check.failed(f"{dotted(self.field)} is {shown}, where {label} gave {show(theirs)}")
        return Check.passed()


@dataclass(frozen=True)
class Changed(Expectation):
    """The answer no longer shows the record as an earlier one did: it is gone, or marked in some way."""

    path: Keys
    before: Exchange
    where: Where = None

    def judge(self, exchange: Exchange) -> Check:
        if not self.before.ok or not 200 <= exchange.status < 500 or exchange.status in (401, 429):
            return no_body(exchange)
        if not self.where:
            unchanged = (exchange.status, exchange.content) == (self.before.status, self.before.content)
            record = record_at(self.before, self.path, None)
            unchanged |= bool(record) and exchange.ok and record == record_at(exchange, self.path, None)
        elif (record := record_at(self.before, self.path, self.where)) is None:
            return _NO_RECORD
        else:
            unchanged = record == record_at(exchange, self.path, self.where)
        return unless("it is still there, unchanged" if unchanged else None)


@dataclass(frozen=True)
class Lacks(Expectation):
    """This text, which a refused write had, stands nowhere in the body."""

    text: str
    write: Exchange

    def judge(self, exchange: Exchange) -> Check:
        if self.write.ok:
            return Check.undecided("the write was accepted")
        if exchange.ok and self.text in exchange.text:
            return Check.failed(f"it shows {show(self.text)}")
        return Check.passed() if exchange.ok or exchange.status == 404 else no_body(exchange)


@dataclass(frozen=True)
class IsLocatedBy(Expectation):
    """This read of a resource has the address that the Location of its create gave."""

    create: Exchange

    def judge(self, exchange: Exchange) -> Check:
        location = self.create.headers.get("location")
        if not exchange.ok or not location:
            return no_body(exchange)
        stated, actual = (
            unquote(re.sub(r"^\w+://[^/]*|[?#].*", "", text)).rstrip("/")
            for text in (location, urlsplit(exchange.request.target).path)
        )
        found = stated.endswith(actual) or actual.endswith(f"/{stated}")
        return unless(None if found else f"Location is {location}, and the resource is at {actual}")
