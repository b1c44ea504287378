"""What one check saw wrong in one exchange."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from assay.api.http.exchange import Exchange, Reference
from assay.api.http.references import read
from assay.api.oracles.expectations import Expectation, NoServerError, Ordered
from assay.openapi import Node, Operation

# A bug is the server's. A gap is something the spec leaves out. A warning rests on a name or a habit.
Kind = Literal["bug", "gap", "warning"]
Severity = Literal["critical", "high", "medium", "low"]


def expectation(
    test: str, path: tuple[str, ...] = (), value: Any = None, other: Any = None, expression: str | None = None
) -> Expectation:
    """By the short name of its test."""
    wanted = Reference(read(expression, other), other, expression) if expression else value
    if test == "predicate" and value["op"] in ("ascending", "descending"):
        return Ordered((*path, value["field"]), value["op"])
    kind, *arguments = {
        "status": ("Status", value),
        "content_type": ("ContentType", value),
        "header": ("Status", ["2XX"]),
        "no_text": ("Status", ["2XX"]),
        "json": ("IsJson",),
        "keyword": ("FitsSchema", path, next(iter(value)) if test == "keyword" else ""),
        "hidden": ("Hidden", path),
        "predicate": ("Holds", path, value),
        "equals": ("Equals", path, wanted),
        "includes": ("Includes", path, wanted),
        "counted": ("Counted", path),
        "same": ("Same", path, other),
        "disjoint": ("Disjoint", path, other),
    }[test]
    return Expectation.kinds[str(kind)](*arguments)


NO_CRASH = NoServerError()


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
    expect: Expectation = NO_CRASH
    culprit: Operation | None = None  # where the exchange only shows what an earlier one did wrong
    severity: Severity = "medium"
    together: Sequence[Exchange] = ()  # were sent at once

    @property
    def operation(self) -> Operation:
        return self.culprit or self.exchange.operation
