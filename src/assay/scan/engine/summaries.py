"""What a function does when its caller passes no input."""

from typing import NamedTuple

from assay.scan.engine.checks import Checks
from assay.scan.engine.results import Hit, Route, Write
from assay.scan.engine.values import Callee, Value


class Summary(NamedTuple):
    result: Value
    variables: dict[str, Value]  # as it leaves them
    returns: bool
    from_outside: bool  # its parameters were taken for input
    takes_input: bool  # or one of them for a request
    stores: bool  # input into one of its arguments
    hits: list[Hit]  # with those of what it calls, so that a handler is known to lead to them
    routes: list[Route]
    closures: list[Callee]
    cut_short: bool
    writes: list[Write]
    refuted: set[str]
    checks: Checks
