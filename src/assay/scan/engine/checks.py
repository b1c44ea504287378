"""The checks that input has been through and that were not shown to be enough.

High confidence needs that there was none, on any path. One that held on every path also counts as a guess.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from assay.scan.engine import kinds
from assay.scan.engine.results import Step
from assay.scan.engine.values import EVERY_VALUE, Taint, steps


class Check(NamedTuple):
    step: Step
    concerns: int = kinds.INPUT  # the kinds of sink that it may be a guard for


class Checks:
    """By the key of the input. The key of a part starts with that of the whole."""

    def __init__(self) -> None:
        self._of: dict[str, dict[int, Step]] = {}  # then by what the check concerns
        self._of_a_part: dict[str, dict[int, Step]] = {}
        self._deciding: dict[str, tuple[Step, int]] = {}  # the latest that paths part on, and its weight
        self._of_helpers: dict[Checks, None] = {}

    def __bool__(self) -> bool:
        return bool(self._of or self._of_helpers)

    def include(self, other: "Checks") -> None:
        """Those of a helper that reads the request by itself."""
        if other:
            self._of_helpers |= {other: None, **other._of_helpers}

    def add(self, key: str, check: Check, weight: int = 0) -> None:
        if weight:
            self._deciding[key] = check.step, weight
        key = key.partition(EVERY_VALUE)[0]
        self._of.setdefault(key, {})[check.concerns] = check.step
        for whole in _wholes(key):
            self._of_a_part.setdefault(whole, {})[check.concerns] = check.step

    def shown_in(self, taint: Taint, kind: int = kinds.INPUT) -> Taint:
        """With the check that is most likely to be its guard as a step of its flow."""
        step, weight = self._on_every_path(taint) or (self.on_any_path(taint.key, kind), 0)
        is_shown = step and any(each.start == step.start and each.is_doubt for each in steps(taint.trail))
        return taint.guessing(step, weight) if step and not is_shown else taint

    def _on_every_path(self, taint: Taint) -> tuple[Step, int] | None:
        is_tested = taint.safe & (kinds.PASSED_TEST | kinds.FAILED_TEST)
        return next(filter(None, map(self._deciding.get, _wholes(taint.key))), None) if is_tested else None

    def on_any_path(self, key: str, kind: int = kinds.INPUT) -> Step | None:
        return next(filter(None, (each._own(key, kind) for each in (self, *self._of_helpers))), None)

    def _own(self, key: str, kind: int) -> Step | None:
        related = filter(None, (*map(self._of.get, _wholes(key)), self._of_a_part.get(key)))
        return next((step for made in related for concerns, step in made.items() if concerns & kind), None)


@lru_cache(maxsize=4096)
def _wholes(key: str) -> list[str]:
    """The key itself, then those of all that it was taken from."""
    return [key, *(key[: step.start()] for step in reversed(list(re.finditer(r"^|[.\[(@%]", key))))]


def field_of(taint: Taint) -> str:
    """The name of the parameter, or the first key that the input was read by. Nothing for a whole body."""
    found = re.search(r"\['([^']+)'\]|\((\w+)\)", taint.key)
    return found[1] or found[2] if found else ""
