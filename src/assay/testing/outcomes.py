"""Ending a test with a server's words. pytest-xdist cannot pass on a lone surrogate, so each is escaped."""

import warnings
from collections.abc import Iterable
from typing import NoReturn

import pytest

from assay.api.safety.recovery import Leftover
from assay.cli.terminal import printable


def fail(reason: str) -> NoReturn:
    pytest.fail(printable(reason), pytrace=False)


def skip(reason: str) -> NoReturn:
    __tracebackhide__ = True
    pytest.skip(printable(reason))


def warn_of(leftovers: Iterable[Leftover]) -> None:
    for left in leftovers:
        warnings.warn(
            printable(f"Left on the server, by {left.made_by}: {left.name} ({left.why})"), stacklevel=2
        )
