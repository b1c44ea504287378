"""What one check saw wrong in one exchange."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from assay.api.http.exchange import Exchange
from assay.openapi import Node, Operation

# A bug is the server's. A gap is something the spec leaves out. A warning rests on a name or a habit.
Kind = Literal["bug", "gap", "warning"]
Severity = Literal["critical", "high", "medium", "low"]


@dataclass(frozen=True)
class Expectation:
    """What a response should have been, as data, so that a test can check it without Assay.

    status        the status fits one of `value`, such as ["200", "4XX"]
    content_type  the media type is among `value`
    json          the body is JSON
    keyword       each value at `path` obeys the one JSON Schema keyword in `value`; {"required": true}
                  means that each object which should hold it does
    hidden        nothing stands at `path`
    predicate     the mined predicate `value` holds at `path`
    equals        each value at `path` is the wanted one
    includes      the wanted value is among those at `path`
    excludes      it is not
    counted       the X-Total-Count header is the number of items at `path`
    same          the values at `path` are those that `other` has there
    disjoint      none of them is

    The wanted value is what `expression` gives in `other`, or else `value`.
    """

    test: str
    path: tuple[str, ...] = ()  # keys within the body; lists on the way are looked through
    value: Any = None
    other: Exchange | None = None  # one of the fault's `earlier`
    expression: str | None = None  # an OpenAPI runtime expression


NO_CRASH = Expectation("status", value=["2XX", "3XX", "4XX"])


@dataclass(frozen=True)
class Fault:
    check: str  # named for the property tested, such as "no_server_error"
    kind: Kind
    cause: str  # equal for faults with one root cause, and stable from run to run
    title: str  # the root cause, in one line that holds for all its faults
    detail: str  # what this exchange shows
    exchange: Exchange
    node: Node  # the place in the spec that the server contradicts
    quote: str | None = None  # the spec's own words
    earlier: Sequence[Exchange] = ()  # other exchanges that the verdict rests on
    expect: Any = NO_CRASH
    culprit: Operation | None = None  # where the exchange only shows what an earlier one did wrong
    severity: Severity = "medium"
    together: Sequence[Exchange] = ()  # were sent at once

    @property
    def operation(self) -> Operation:
        return self.culprit or self.exchange.operation
