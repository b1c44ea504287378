"""Looking things up by the dotted name of what is called or read."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Generic, Self, TypeVar

_T = TypeVar("_T")


def expand(patterns: str) -> Iterator[str]:
    """`os.{system,popen} eval` is three names."""
    for pattern in patterns.split():
        if choice := re.search(r"\{([^{}]*)\}", pattern):
            for option in choice[1].split(","):
                yield from expand(pattern[: choice.start()] + option + pattern[choice.end() :])
        else:
            yield pattern


class Table(Generic[_T]):
    """Entries by dotted name, with `()` for a result: `requests.Session().get`.

    `*.execute` is a method of anything. `django.*.Raw` allows any modules between, or none.
    """

    def __init__(self, entries: Iterable[tuple[str, _T]] = ()) -> None:
        self.by_last: dict[str, list[tuple[str, _T]]] = {}
        self._found: dict[str, list[_T]] = {}
        for patterns, entry in entries:
            self.add(patterns, entry)

    def add(self, patterns: str, entry: _T) -> _T:
        for pattern in dict.fromkeys(expand(patterns)):
            self.by_last.setdefault(pattern.rpartition(".")[2], []).append((pattern, entry))
        self._found.clear()
        return entry

    def __call__(self, patterns: str) -> Callable[[_T], _T]:
        """As a decorator."""
        return lambda entry: self.add(patterns, entry)

    def update(self, other: Self) -> None:
        for last, entries in other.by_last.items():
            self.by_last.setdefault(last, []).extend(entries)
        self._found.clear()

    def patterns(self) -> Iterator[str]:
        return (pattern for entries in self.by_last.values() for pattern, _ in entries)

    def find(self, name: str) -> list[_T]:
        """In the order in which they were added."""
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
