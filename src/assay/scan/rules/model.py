"""The shape of a rule, and of the data that says where its danger lies."""

import re
from collections.abc import Iterable, Iterator
from typing import Generic, Literal, NamedTuple, TypeVar

Grade = Literal["low", "medium", "high"]
GRADES: tuple[Grade, ...] = ("low", "medium", "high")
RECEIVER = -1
EVERY = -2

_T = TypeVar("_T")


class Sink(NamedTuple):
    """Calls that do harm with one of their arguments."""

    calls: str  # see Table
    position: int | None = 0
    keywords: str = ""
    when: str = ""  # one of the conditions in flow/conditions.py


class Rule(NamedTuple):
    id: str
    title: str
    cwe: int
    severity: Grade
    explanation: str
    advice: str
    unsafe: str
    safe: str
    kind: int = 0  # for a rule that follows a flow
    danger: str = ""  # completes "Input reaches ..."
    sinks: tuple[Sink, ...] = ()
    sanitizers: str = ""  # calls whose result is harmless here
    validators: str = ""  # calls that are true only for a harmless first argument
    fix: str = ""  # what the template does, if there is one


def expand(patterns: str) -> Iterator[str]:
    """`os.{system,popen} eval` is three names."""
    for pattern in patterns.split():
        if choice := re.search(r"\{([^{}]*)\}", pattern):
            for option in choice[1].split(","):
                yield from expand(pattern[: choice.start()] + option + pattern[choice.end() :])
        else:
            yield pattern


class Table(Generic[_T]):
    """Entries by the dotted name of what is called, with `()` for a result: `requests.Session().get`.

    `*.execute` is a method of anything. `django.*.Raw` allows any modules between, or none.
    """

    def __init__(self, entries: Iterable[tuple[str, _T]]) -> None:
        self.by_last: dict[str, list[tuple[str, _T]]] = {}
        self._found: dict[str, list[_T]] = {}
        for patterns, entry in entries:
            for pattern in dict.fromkeys(expand(patterns)):
                self.by_last.setdefault(pattern.rpartition(".")[2], []).append((pattern, entry))

    def find(self, name: str) -> list[_T]:
        if (found := self._found.get(name)) is None:
            candidates = self.by_last.get(name.rpartition(".")[2], ())
            found = self._found[name] = [entry for pattern, entry in candidates if _matches(pattern, name)]
        return found


def _matches(pattern: str, name: str) -> bool:
    head, star, tail = pattern.partition("*")
    if not star:
        return pattern == name
    if not head:
        return name.endswith(tail)
    return name.startswith(head) and name.endswith(tail) and "(" not in name[len(head) : -len(tail)]
