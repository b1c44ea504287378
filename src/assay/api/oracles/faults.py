"""What one check saw wrong in one exchange."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from assay.api.http.exchange import Exchange
from assay.api.oracles.expectations import Expectation, NoServerError
from assay.openapi import Node, Operation

# A bug is the server's. A gap is something the spec leaves out. A warning rests on a name or a habit.
Kind = Literal["bug", "gap", "warning"]
Severity = Literal["critical", "high", "medium", "low"]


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


def sentence(reason: str) -> str:
    """An expectation's reason as a fault's detail. It may begin with a field, whose case must stay."""
    begins_with_word = reason.startswith(("it ", "its ", "a ", "an ", "no ", "the "))
    return f"{reason[0].upper() if begins_with_word else reason[0]}{reason[1:]}."
