"""The checks that input has been through and that were not shown to be enough.

High confidence needs that there was none, on any path. One that held on every path also counts as a guess.
"""

import re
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
        self._made: dict[str, dict[Check, None]] = {}
        self._deciding: dict[str, tuple[Step, int]] = {}  # the latest that paths part on, and its weight

    def __bool__(self) -> bool:
        return bool(self._made)

    def add(self, key: str, check: Check, weight: int = 0) -> None:
        self._made.setdefault(key.partition(EVERY_VALUE)[0], {})[check] = None
        if weight:
            self._deciding[key] = check.step, weight

    def shown_in(self, taint: Taint, kind: int = kinds.INPUT) -> Taint:
        """With the check that is most likely to be its guard as a step of its flow."""
        step, weight = self._on_every_path(taint) or (self._on_any_path(taint.key, kind), 0)
        is_shown = step and any(step[:3] == each[:3] and each.is_doubt for each in steps(taint.trail))
        return taint.guessing(step, weight) if step and not is_shown else taint

    def _on_every_path(self, taint: Taint) -> tuple[Step, int] | None:
        if not taint.safe & (kinds.PASSED_TEST | kinds.FAILED_TEST):
            return None
        wholes = [key for key in self._deciding if taint.key.startswith(key)]
        return self._deciding[max(wholes, key=len)] if wholes else None

    def _on_any_path(self, own: str, kind: int) -> Step | None:
        for key, made in reversed(self._made.items()):
            for check in reversed(made) if own.startswith(key) or key.startswith(own) else ():
                if check.concerns & kind:
                    return check.step
        return None


def field_of(taint: Taint) -> str:
    """The name of the parameter, or the first key that the input was read by. Nothing for a whole body."""
    found = re.search(r"\['([^']+)'\]|\((\w+)\)", taint.key)
    return found[1] or found[2] if found else ""
