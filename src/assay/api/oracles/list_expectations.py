"""Expectations about lists. `path` leads to the list, and `key` is the field that tells its rows apart.

`whole` is an earlier answer of the same list with no filter, which is the evidence for what it holds.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from typing import Any, Literal

from assay.api.http.exchange import Exchange
from assay.api.oracles.evaluation import Body, compare
from assay.api.oracles.expectations import (
    BodyExpectation,
    Expectation,
    Keys,
    dotted,
    is_readable,
    items,
    no_body,
    unless,
)
from assay.api.oracles.formats import moment
from assay.api.oracles.predicates import is_number, is_scalar, show
from assay.evidence import Check

Relation = Literal["==", "!=", "contains", ">=", "<=", ">", "<"]

_TOO_FEW = Check.undecided("the list has too few items to show it")


def keys_in(exchange: Exchange, path: Keys, key: str | None) -> list[Any]:
    """With no key, rows are told apart by all that they hold."""
    return items(exchange, (*path, key) if key else path)


def values_in(row: Any, field: Keys) -> list[Any]:
    found = (value for value, _ in Body(row).values(tuple(field)))
    return [
        one for value in found for one in (value if isinstance(value, list) else [value]) if is_scalar(one)
    ]


def lets_through(relation: Relation, found: Sequence[Any], value: Any) -> bool | None:
    """Whether a filter should let through a row that has these values. None if it may go either way."""
    if relation == "contains":
        return any(str(value).lower() in str(one).lower() for one in found) if found else None
    orders = [compare(one, value, ordered=relation[0] in "<>") for one in found]
    if not orders or None in orders:
        return None
    if relation in ("==", "!="):
        return (0 in orders) == (relation == "==")
    if (1 if relation[0] == ">" else -1) in orders:
        return True
    # Only a number or a day can be known to lie on the bound. Times are seldom exact.
    is_exact = is_number(value) or type(moment(str(value))) is date
    return (relation.endswith("=") and is_exact) or None if 0 in orders else False


@dataclass(frozen=True)
class AtMost(BodyExpectation):
    path: Keys
    size: int
    whole: Exchange

    def judge_body(self, exchange: Exchange) -> Check:
        if (count := len(items(exchange, self.path))) > self.size:
            return Check.failed(f"it gave {count} items, where at most {self.size} were due")
        return Check.passed() if len(items(self.whole, self.path)) > self.size else _TOO_FEW


@dataclass(frozen=True)
class Partitions(Expectation):
    """The earlier pages and this one have no row twice. With `whole`, they also lack none of its rows."""

    path: Keys
    key: str | None
    pages: Sequence[Exchange]
    whole: Exchange | None = None

    def judge(self, exchange: Exchange) -> Check:
        pages = [*self.pages, exchange]
        if not all(map(is_readable, pages)):
            return no_body(exchange)
        seen: list[Any] = []
        for page in pages:
            rows = keys_in(page, self.path, self.key)
            if twice := [row for row in rows if row in seen]:
                return Check.failed(f"{self._named(twice[0])} is on two pages")
            seen += rows
        wanted = keys_in(self.whole, self.path, self.key) if self.whole else []
        if missed := [row for row in wanted if row not in seen]:
            return Check.failed(f"{self._named(missed[0])} is in the whole list, and on no page")
        return Check.passed() if seen else _TOO_FEW

    def _named(self, row: Any) -> str:
        return f"{self.key} {show(row)}" if self.key else "an item"


@dataclass(frozen=True)
class Totals(Expectation):
    """The stated total is the number of rows on these pages, or on this one if none is given.

    `total` leads to it in the body; if empty, it is the X-Total-Count header.
    """

    path: Keys
    total: Keys
    pages: Sequence[Exchange] = ()

    def judge(self, exchange: Exchange) -> Check:
        pages = self.pages or [exchange]
        if not all(map(is_readable, (exchange, *pages))) or (stated := self._stated(exchange)) is None:
            return no_body(exchange)
        rows = [items(page, self.path) for page in pages]
        is_repeated = any(row in before for before, after in pairwise(rows) for row in after)
        if is_repeated or len({self._stated(page) for page in pages if items(page, self.path)}) > 1:
            return Check.undecided("the list changed between its pages")
        counted = sum(map(len, rows))
        name = ".".join(self.total) or "X-Total-Count"
        if compare(stated, counted) != 0:
            return Check.failed(f"{name} is {stated}, and the list has {counted} items in all")
        return Check.passed() if counted else _TOO_FEW

    def _stated(self, page: Exchange) -> Any:
        return next(iter(items(page, self.total)), None) if self.total else page.headers.get("x-total-count")


@dataclass(frozen=True)
class Filtered(BodyExpectation):
    """Each row has a field that stands in this relation to the value."""

    path: Keys
    field: Keys
    relation: Relation
    value: Any
    whole: Exchange

    def judge_body(self, exchange: Exchange) -> Check:
        if wrong := self._ruled_out(exchange):
            shown = show(wrong[0] if len(wrong[0]) > 1 else wrong[0][0])
            count = len(items(exchange, self.path))
            return Check.failed(f"{len(wrong)} of {count} do not match; one has {dotted(self.field)} {shown}")
        return Check.passed() if self._ruled_out(self.whole) else _TOO_FEW

    def _ruled_out(self, exchange: Exchange) -> list[list[Any]]:
        found = (values_in(row, self.field) for row in items(exchange, self.path))
        return [values for values in found if lets_through(self.relation, values, self.value) is False]


@dataclass(frozen=True)
class HasAllMatching(BodyExpectation):
    """Each row of the whole list whose field stands in this relation to the value is here too."""

    path: Keys
    key: str
    field: Keys
    relation: Relation
    value: Any
    whole: Exchange

    def judge_body(self, exchange: Exchange) -> Check:
        shown = keys_in(exchange, self.path, self.key)
        wanted = [
            row.get(self.key)
            for row in items(self.whole, self.path)
            if lets_through(self.relation, values_in(row, self.field), self.value)
        ]
        if missed := [key for key in wanted if key not in shown]:
            return Check.failed(
                f"{self.key} {show(missed[0])} matches by its {dotted(self.field)}, and is left out"
            )
        return Check.passed() if wanted else _TOO_FEW


@dataclass(frozen=True)
class Differs(BodyExpectation):
    """The rows, or their order, are not those of another answer."""

    path: Keys
    key: str | None
    other: Exchange
    fewest: int = 1  # rows that it takes to show a difference

    def judge_body(self, exchange: Exchange) -> Check:
        before = keys_in(self.other, self.path, self.key)
        if len(before) < self.fewest:
            return _TOO_FEW
        unchanged = keys_in(exchange, self.path, self.key) == before
        return unless(f"it gives the same {len(before)} items in the same order" if unchanged else None)


@dataclass(frozen=True)
class IgnoresLogic(Expectation):
    """A false SQL condition in a value finds as much as a true one did, since neither is run as SQL."""

    path: Keys
    true: Exchange

    def judge(self, exchange: Exchange) -> Check:
        if not exchange.ok and exchange.status != 404:
            return no_body(exchange)
        found, found_anyway = (one.ok and bool(items(one, self.path)) for one in (self.true, exchange))
        steered = found and not found_anyway
        return unless("a true condition finds the record, and a false one does not" if steered else None)
