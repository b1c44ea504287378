"""What one check saw wrong in one exchange."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from assay.api.run.exchange import Exchange
from assay.openapi import Node

# A bug is the server's. A gap is something the spec leaves out. A warning rests on a name, not on a statement.
Kind = Literal["bug", "gap", "warning"]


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
