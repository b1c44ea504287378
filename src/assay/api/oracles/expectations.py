"""What an answer should be, as data: a finding stores one, replay checks it, an exported test prints it.

A field may hold JSON values, references and earlier exchanges. The names of classes and fields stand in
saved reports and in exported tests. A path names keys within the body, and looks through lists on the way.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from fnmatch import fnmatch
from functools import cache
from inspect import isabstract
from itertools import pairwise
from typing import Any, ClassVar, Literal

from assay.api.http.exchange import Exchange
from assay.api.http.references import plain
from assay.api.oracles.evaluation import Body, Call, compare, holds
from assay.api.oracles.predicates import parse_predicate, show
from assay.evidence import Check
from assay.openapi.model import essence
from assay.openapi.validation import Validator

MAX_SEARCHED = 20_000  # characters of a body

Keys = Sequence[str]


@dataclass(frozen=True)
class Expectation(ABC):
    kinds: ClassVar[dict[str, type["Expectation"]]] = {}
    # It holds for any request whatever, so a scenario that fails it may be shrunk.
    universal: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        if not isabstract(cls):
            Expectation.kinds[cls.__name__] = cls

    @property
    def arguments(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def check(self, exchange: Exchange) -> Check:
        return replace(self, **plain(self.arguments)).judge(exchange)

    @abstractmethod
    def judge(self, exchange: Exchange) -> Check:
        """Called with references resolved. Undecided, not passed, if the answer holds nothing to judge."""


class BodyExpectation(Expectation):
    """About the JSON of a successful answer, so any other answer leaves it undecided."""

    def judge(self, exchange: Exchange) -> Check:
        return self.judge_body(exchange) if is_readable(exchange) else no_body(exchange)

    @abstractmethod
    def judge_body(self, exchange: Exchange) -> Check: ...


def unless(breach: str | None) -> Check:
    return Check.failed(breach) if breach else Check.passed()


def no_body(exchange: Exchange) -> Check:
    return Check.undecided(f"it answered {exchange.status or 'nothing'}, with no data to judge")


def is_readable(exchange: Exchange) -> bool:
    return exchange.ok and exchange.has_json


def dotted(path: Keys) -> str:
    return ".".join(path) or "the body"


def _flat(value: Any) -> Iterator[Any]:
    if isinstance(value, list):
        for item in value:
            yield from _flat(item)
    else:
        yield value


def holders(exchange: Exchange, path: Keys) -> list[Mapping[str, Any]]:
    """The objects that hold the last key of a path, or would."""
    return [holder for _, holder in Body(exchange.json).values(tuple(path))]


def items(exchange: Exchange, path: Keys) -> list[Any]:
    """The values at a path, and the items of those that are lists."""
    values = (value for value, _ in Body(exchange.json).values(tuple(path)))
    return [item for value in values for item in _flat(value) if item is not None]


def same(left: Any, right: Any) -> bool:
    """As servers store values: trimmed, in any letter case, and numbers as text or not."""
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(any(same(a, b) for b in right) for a in left)
    if isinstance(left, dict) and isinstance(right, dict):
        return all(same(left.get(key), right.get(key)) for key in left.keys() | right.keys())
    return bool(left == right) or compare(left, right) == 0


@dataclass(frozen=True)
class Status(Expectation):
    """The status fits one of these, such as "200" or "4XX"."""

    codes: Sequence[str]

    def judge(self, exchange: Exchange) -> Check:
        status = str(exchange.status)
        fits = any(str(code).upper() in (status, f"{status[0]}XX", "DEFAULT") for code in self.codes)
        return unless(None if fits else f"it answered {status}, not {' or '.join(map(str, self.codes))}")


@dataclass(frozen=True)
class NoServerError(Expectation):
    """A whole answer comes, with a status below 500."""

    universal = True

    def judge(self, exchange: Exchange) -> Check:
        if exchange.error and "larger than" not in exchange.error:
            return Check.failed(exchange.error)
        if exchange.traceback and exchange.status < 500:
            return Check.failed("it raised an exception after its answer")
        return unless(f"it answered {exchange.status}" if exchange.status >= 500 else None)


@dataclass(frozen=True)
class PassesCheck(Expectation):
    """The user's hook of this name raises no AssertionError."""

    name: str

    def judge(self, exchange: Exchange) -> Check:
        if self.name not in exchange.objections:
            return Check.undecided(f"it needs the hook `{self.name}`")
        return unless(exchange.objections[self.name])


@dataclass(frozen=True)
class ContentType(Expectation):
    universal = True
    types: Sequence[str]

    def judge(self, exchange: Exchange) -> Check:
        actual = essence(exchange.content_type)
        listed = any(fnmatch(actual, pattern) for pattern in self.types)
        return unless(None if listed else f"its content type is {actual or 'missing'}")


@dataclass(frozen=True)
class IsJson(Expectation):
    universal = True

    def judge(self, exchange: Exchange) -> Check:
        return unless(None if exchange.has_json else "its body is not JSON")


@dataclass(frozen=True)
class HasNoMatch(Expectation):
    """Nothing in the body matches this regular expression."""

    universal: ClassVar[bool] = True

    pattern: str

    def judge(self, exchange: Exchange) -> Check:
        found = re.search(self.pattern, exchange.text[:MAX_SEARCHED])
        return unless(found and f"its body has {found[0]!r}")


@cache
def response_validator() -> Validator:
    return Validator("response")


@dataclass(frozen=True)
class FitsSchema(Expectation):
    """The values at a path obey one keyword of the schema that the spec gives them."""

    universal = True
    path: Keys
    keyword: str

    def judge(self, exchange: Exchange) -> Check:
        response = exchange.operation.response_for(exchange.status)
        media = response and (response.media_for(exchange.content_type) or next(iter(response.content), None))
        if not media or not media.schema or not exchange.has_json:
            return no_body(exchange)
        violations = response_validator().violations(media.schema, exchange.json)
        for violation in violations or ():
            if (violation.field, violation.keyword) == (".".join(self.path), self.keyword):
                return Check.failed(f"{dotted(self.path)}: {violation.message[:120]}")
        if violations is None:
            return Check.undecided("the body could not be held against its schema")
        return _unless_absent(exchange, self.path)


def _unless_absent(exchange: Exchange, path: Keys) -> Check:
    if holders(exchange, path):
        return Check.passed()
    return Check.undecided(f"the answer holds no record that could have {dotted(path)}")


@dataclass(frozen=True)
class Hidden(BodyExpectation):
    """Nothing but a mask stands at the path."""

    universal = True
    path: Keys

    def judge_body(self, exchange: Exchange) -> Check:
        if any(str(value).strip("*•x") for value in items(exchange, self.path)):
            return Check.failed(f"it shows {dotted(self.path)}")
        return _unless_absent(exchange, self.path)


@dataclass(frozen=True)
class Holds(BodyExpectation):
    """A predicate of the oracles' language holds for each value at the path."""

    path: Keys
    predicate: Mapping[str, Any]

    def judge_body(self, exchange: Exchange) -> Check:
        predicate, request = parse_predicate(dict(self.predicate)), exchange.request
        call = Call(request.parameters, request.body, exchange.status)
        for value, holder in Body(exchange.json).values(tuple(self.path)):
            if holds(predicate, value, holder, call) is False:
                return Check.failed(f"it does not hold that {predicate.describe(dotted(self.path))}")
        return _unless_absent(exchange, self.path)


@dataclass(frozen=True)
class Equals(BodyExpectation):
    """Each value at the path is this one. `where` picks the rows of a list by their other fields."""

    path: Keys
    value: Any
    where: Mapping[str, Any] | None = None

    def judge_body(self, exchange: Exchange) -> Check:
        found = [
            value
            for value, holder in Body(exchange.json).values(tuple(self.path))
            if all(same(holder.get(key), wanted) for key, wanted in (self.where or {}).items())
        ]
        if not found:
            return Check.undecided("the answer does not hold the record")
        wrong = [value for value in found if not same(value, self.value)]
        return unless(f"{dotted(self.path)} is {show(wrong[0])}, not {show(self.value)}" if wrong else None)


@dataclass(frozen=True)
class Includes(BodyExpectation):
    path: Keys
    value: Any

    def judge_body(self, exchange: Exchange) -> Check:
        there = any(same(item, self.value) for item in items(exchange, self.path))
        return unless(None if there else f"no {dotted(self.path)} is {show(self.value)}")


@dataclass(frozen=True)
class Excludes(BodyExpectation):
    path: Keys
    value: Any

    def judge_body(self, exchange: Exchange) -> Check:
        there = any(same(item, self.value) for item in items(exchange, self.path))
        return unless(f"it has the {dotted(self.path)} {show(self.value)}" if there else None)


@dataclass(frozen=True)
class Counted(Expectation):
    """The X-Total-Count header is the number of items at the path."""

    path: Keys

    def judge(self, exchange: Exchange) -> Check:
        stated, counted = exchange.headers.get("x-total-count"), len(items(exchange, self.path))
        if not is_readable(exchange) or stated is None:
            return no_body(exchange)
        return unless(None if same(stated, counted) else f"X-Total-Count is {stated}, for {counted} items")


@dataclass(frozen=True)
class Same(BodyExpectation):
    """The values at the path are those that an earlier answer has there."""

    path: Keys
    other: Exchange

    def judge_body(self, exchange: Exchange) -> Check:
        now, before = items(exchange, self.path), items(self.other, self.path)
        changed = f"{dotted(self.path)} was {show(before)}, and is {show(now)}"
        return unless(None if same(now, before) else changed)


@dataclass(frozen=True)
class Disjoint(BodyExpectation):
    """No value at the path is one that an earlier answer has there."""

    path: Keys
    other: Exchange

    def judge_body(self, exchange: Exchange) -> Check:
        before = items(self.other, self.path)
        shared = [value for value in items(exchange, self.path) if value in before]
        return unless(f"{dotted(self.path)} {show(shared[0])} is in both answers" if shared else None)


@dataclass(frozen=True)
class Ordered(BodyExpectation):
    path: Keys
    direction: Literal["ascending", "descending"]

    def judge_body(self, exchange: Exchange) -> Check:
        pairs = list(pairwise(items(exchange, self.path)))
        orders = [order_of(*pair) for pair in pairs]
        wrong = 1 if self.direction == "ascending" else -1
        if wrong in orders:
            first, second = pairs[orders.index(wrong)]
            return Check.failed(f"{dotted(self.path)} {show(first)} comes before {show(second)}")
        return Check.passed() if -wrong in orders else Check.undecided("no two items differ in a known order")


def order_of(left: Any, right: Any) -> int | None:
    """-1, 0 or 1. None where it would depend on the server's collation."""
    is_numeral = isinstance(left, str) and left.isdecimal()
    if not is_numeral and (order := compare(left, right, ordered=True)) is not None:
        return order
    # Every collation agrees on words of plain small letters.
    if all(isinstance(side, str) and re.fullmatch("[a-z]+", side) for side in (left, right)):
        return int(left > right) - int(left < right)
    return None
