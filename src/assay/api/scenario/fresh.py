"""The values that a run makes up: finding them in what was sent, and making others for the next time."""

import re
from collections.abc import Callable, Set
from dataclasses import replace
from typing import Any

from assay.api.scenario.model import Fresh, Scenario, Text
from assay.api.state.names import Names

MAX_SERIAL = 4  # letters that follow the token; any more were added to the name afterwards


class MadeUp:
    """Finds the made-up values in one scenario. `issued` tells which UUIDs and numbers are the run's."""

    def __init__(self, token: str, password: str, issued: Callable[[Any], bool], short: Set[str]) -> None:
        self._password, self._issued, self._short = password, issued, short
        self._name = re.compile(rf"(assay|ssay|say|ay|y)?{re.escape(token)}([a-z]+)", re.IGNORECASE)
        self._numbers: dict[str, dict[Any, int]] = {}

    def _fresh(self, kind: Any, key: Any, **details: Any) -> Fresh:
        seen = self._numbers.setdefault(kind, {})
        return Fresh(kind, seen.setdefault(key, len(seen) + 1), **details)

    def replace(self, value: Any) -> Any:
        if type(value) not in (str, int):
            return value
        if isinstance(value, str):
            if value in self._short and len(value) > 1:
                return self._fresh("name", value, length=len(value))
            if self._name.search(value):
                return self._in_text(value)
            if self._password and self._password in value:
                before, _, after = value.partition(self._password)
                return _joined([before, Fresh("password"), after])
        if not self._issued(value):
            return value
        fresh = self._fresh("number" if str(value).isdecimal() else "uuid", str(value))
        return Text([fresh]) if fresh.kind == "number" and isinstance(value, str) else fresh

    def _in_text(self, text: str) -> Any:
        parts: list[Any] = []
        end = 0
        for found in self._name.finditer(text):
            padded = len(found[2]) > MAX_SERIAL
            serial = found[2][: MAX_SERIAL - 1] if padded else found[2]
            stop = found.start(2) + len(serial)
            whole = (found[1] or "").lower() == "assay" and not padded
            length = None if whole else stop - found.start()
            name = self._fresh("name", serial.lower(), length=length, upper=found[0].isupper())
            parts += [text[end : found.start()], name]
            end = stop
        return _joined([*parts, text[end:]])

    def in_order(self, scenario: Scenario) -> Scenario:
        """With names numbered as the old ones sorted, so that a test of order sees the same order."""
        numbers = self._numbers.get("name", {})
        ranks = {numbers[serial]: rank for rank, serial in enumerate(sorted(numbers), 1)}

        def ranked(value: Any) -> Any:
            is_name = isinstance(value, Fresh) and value.kind == "name"
            return replace(value, number=ranks[value.number]) if is_name else value

        return Scenario([step.mapped(ranked) for step in scenario.steps])


def _joined(parts: list[Any]) -> Any:
    kept = [part for part in parts if part != ""]
    return kept[0] if len(kept) == 1 else Text(kept)


class FreshValues:
    """For one run of one scenario."""

    def __init__(self, names: Names) -> None:
        self._names = names
        self._made: dict[str, list[Any]] = {}

    def get(self, fresh: Fresh) -> Any:
        names = self._names
        if fresh.kind == "password":
            return names.password
        make: Any = {"name": names.fresh, "uuid": names.uuid, "number": names.number}[fresh.kind]
        made = self._made.setdefault(fresh.kind, [])
        made += (make() for _ in range(fresh.number - len(made)))
        value = made[fresh.number - 1]
        if fresh.length:
            value = value[-fresh.length :].ljust(fresh.length, "x")
        return value.upper() if fresh.upper else value
