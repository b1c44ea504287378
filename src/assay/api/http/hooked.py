"""What the user's hooks have put in requests. It is never shrunk away, and its secrets are never stored."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from assay.api.hooks import Hooks, Inputs, Wanted
from assay.evidence.redactor import MIN_SECRET_LENGTH, Redactor
from assay.evidence.secrets import may_hold_secret

Place = tuple[str, ...]  # a location, then the keys within it


def is_secret_in_query(name: str) -> bool:
    """In a body the shortest of these names are as likely to be data."""
    return may_hold_secret(name) or name.lower() in ("key", "sig", "signature", "auth")


class Hooked:
    def __init__(self, hooks: Hooks, redactor: Redactor) -> None:
        self._hooks, self._redactor = hooks, redactor
        self.places: defaultdict[str, set[Place]] = defaultdict(set)  # by operation
        self.latest: dict[tuple[str, str], str] = {}  # secrets, by operation and name
        self._secrets: set[tuple[str, str]] = set()  # as name and value

    def note(self, label: str, place: Place, value: Any) -> None:
        self.places[label].add(place)
        name = ".".join(place[1:])
        is_named_so = is_secret_in_query if place[0] == "query" else may_hold_secret
        is_secret = place[0] == "cookie" or is_named_so(place[-1])
        if is_secret and isinstance(value, str) and len(value) >= MIN_SECRET_LENGTH:
            self.latest[label, name] = value
            self._secrets.add((name, value))
            self._redactor.suspect([value])

    def is_secret(self, name: str, value: Any) -> bool:
        return isinstance(value, str) and (name, value) in self._secrets

    def secret(self, label: str, name: str) -> Any:
        """What the hooks give this input, or None. A stored request has no inputs to show them."""
        if (label, name) in self.latest:
            return self.latest[label, name]
        given = {}
        if change := self._hooks.change:
            inputs = Inputs(label, {}, {}, {}, {}, {})
            with suppress(Exception):
                change(inputs)
            given = dict(leaves(inputs))
        for location in ("query", "header", "cookie", "body"):
            place = (location, *name.split(".")) if location == "body" else (location, name)
            value = given.get(place)
            if value is None and self._hooks.value:
                with suppress(Exception):
                    value = self._hooks.value(Wanted(label, location, name, "string", ""))
            if value is not None:
                self.note(label, place, value)
                return value
        return None


def leaves(inputs: Inputs) -> Iterator[tuple[Place, Any]]:
    named = {"query": inputs.query, "header": inputs.headers, "cookie": inputs.cookies, "body": inputs.body}
    pending: list[tuple[Place, Any]] = [((location,), value) for location, value in named.items()]
    for place, value in pending:
        if isinstance(value, dict):
            pending += [((*place, str(key)), item) for key, item in value.items()]
        else:
            yield place, value
