"""Remembering answers together with what they were worked out from.

Outside recursion, an answer depends only on the program and on how deep it was allowed to look, and not
on what was asked before. So any process, and any later scan, comes to the same one.
"""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

# How many calls deep a summary looks, where no input is passed. One that speaks of a request starts anew.
DEPTH = 2

_T = TypeVar("_T")


def read_key(path: str, name: str = "") -> str:
    """A name in a file, or with no name the whole file. With no path, something about the whole program."""
    return f"{path}::{name}"


class Memo:
    __slots__ = ("allowed", "needed", "reads", "used", "value")

    def __init__(self, allowed: int) -> None:
        self.allowed, self.needed = allowed, 0
        self.reads: set[str] = set()
        self.used: set[Memo] = set()
        self.value: Any = None

    def all_reads(self) -> set[str]:
        seen, latest = {self}, {self}
        while latest := set().union(*[memo.used for memo in latest]) - seen:
            seen |= latest
        return set().union(*[memo.reads for memo in seen])


class Memory:
    def __init__(self) -> None:
        self.current = Memo(DEPTH)
        self._memos: dict[Hashable, Memo] = {}
        self._working: set[Hashable] = set()

    def read(self, path: str, name: str = "") -> None:
        self.current.reads.add(read_key(path, name))

    def recall(self, key: Hashable, work: Callable[[], _T], *, deeper: bool = False) -> _T | None:
        """None if the answer lies too deep, or is needed to work itself out."""
        asker = self.current
        allowed = asker.allowed - deeper
        memo = self._memos.get(key)
        if memo is None or memo.needed > allowed:
            if allowed < 0 or (key, allowed) in self._working:
                asker.needed = DEPTH + 1
                return None
            memo = self._memos.get((key, allowed)) or self._work_out(key, allowed, work)
        asker.used.add(memo)
        if memo.needed + deeper > asker.needed:
            asker.needed = memo.needed + deeper
        value: _T = memo.value
        return value

    def recall_whole(self, key: Hashable, work: Callable[[], _T]) -> _T | None:
        """The answer that looks as deep as any does, whoever asks."""
        asker, self.current = self.current, Memo(DEPTH)
        try:
            asker.used.add(self.current)
            return self.recall(key, work)
        finally:
            self.current = asker

    def _work_out(self, key: Hashable, allowed: int, work: Callable[[], object]) -> Memo:
        asker, memo = self.current, Memo(allowed)
        self.current = memo
        self._working.add((key, allowed))
        try:
            memo.value = work()
        finally:
            self.current = asker
            self._working.discard((key, allowed))
        self._memos[key if memo.needed <= allowed else (key, allowed)] = memo
        return memo
