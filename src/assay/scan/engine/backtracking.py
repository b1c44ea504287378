"""Whether a regular expression can take exponential time. It is parsed, and never run.

That is so when a loop of its automaton can be gone round in two ways on the same text, and the match can
still fail afterwards.
"""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from assay.scan.engine.regexes import parse

MAX_STATES = 150
LONG_REPEAT = 20  # From here on, a bounded repeat is as bad as an unbounded one.

_ALPHABET = frozenset([*map(chr, range(128)), "é", "\u2003", "€"])
_CATEGORIES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w"}


class _Part(NamedTuple):
    first: list[int]
    last: list[int]
    may_be_empty: bool


class _Automaton:
    """Glushkov's: a state for each character of the pattern. An edge that arises twice is counted twice."""

    def __init__(self) -> None:
        self.characters: list[frozenset[str]] = []
        self.edges = Counter[tuple[int, int]]()

    def sequence(self, items: Iterable[tuple[Any, Any]]) -> _Part:
        whole = _Part([], [], True)
        for operator, operand in items:
            part = self._part(str(operator), operand)
            self.edges.update((source, target) for source in whole.last for target in part.first)
            first = whole.first + part.first * whole.may_be_empty
            whole = _Part(
                first, part.last + whole.last * part.may_be_empty, whole.may_be_empty and part.may_be_empty
            )
        return whole

    def _part(self, operator: str, operand: Any) -> _Part:
        if operator == "SUBPATTERN":
            return self.sequence(operand[-1])
        if operator == "BRANCH":
            parts = [self.sequence(branch) for branch in operand[1]]
            first, last = [s for part in parts for s in part.first], [s for part in parts for s in part.last]
            return _Part(first, last, any(part.may_be_empty for part in parts))
        if operator in ("MAX_REPEAT", "MIN_REPEAT"):
            least, most, body = operand
            if least > 1 and least == most < LONG_REPEAT:
                return self.sequence(list(body) * least)
            part = self.sequence(body)
            if most >= LONG_REPEAT:
                self.edges.update((source, target) for source in part.last for target in part.first)
            return part._replace(may_be_empty=part.may_be_empty or not least)
        # An anchor, a lookaround or an atomic part is a state that no loop passes, and that may fail.
        self.characters.append(_characters(operator, operand))
        if len(self.characters) > MAX_STATES:
            raise OverflowError
        return _Part([len(self.characters) - 1], [len(self.characters) - 1], False)


def _characters(operator: str, operand: Any) -> frozenset[str]:
    match operator:
        case "LITERAL":
            return frozenset(chr(operand))
        case "NOT_LITERAL":
            return _ALPHABET - {chr(operand)}
        case "ANY":
            return _ALPHABET - {"\n"}
        case "RANGE":
            return frozenset(c for c in _ALPHABET if operand[0] <= ord(c) <= operand[1])
        case "CATEGORY":
            listed = frozenset(
                filter(re.compile(_CATEGORIES[str(operand).rpartition("_")[2]]).match, _ALPHABET)
            )
            return _ALPHABET - listed if "NOT" in str(operand) else listed
        case "IN":
            listed = frozenset[str]().union(*(_characters(str(kind), value) for kind, value in operand))
            return _ALPHABET - listed if str(operand[0][0]) == "NEGATE" else listed
    return frozenset()


@lru_cache(maxsize=1024)
def is_exponential(pattern: str, *, whole: bool) -> bool:
    """`whole` says that it must match all of the text. A pattern that is too large to judge is not."""
    automaton = _Automaton()
    try:
        ends = automaton.sequence(parse(pattern)).last
    except (OverflowError, RecursionError):
        return False
    # A match that has come to one of its ends succeeds, and nothing is tried again.
    following: dict[int, list[int]] = {}
    for source, target in automaton.edges:
        if automaton.characters[target] and (whole or target not in ends):
            following.setdefault(source, []).append(target)
    return any(_has_two_loops(automaton, following, state) for state in following)


def _has_two_loops(automaton: _Automaton, following: dict[int, list[int]], start: int) -> bool:
    """Walks two paths at once over the same text, until they have parted and are both back."""
    pending, seen = [(start, start, False)], set[tuple[int, int, bool]]()
    while pending:
        one, other, have_parted = pending.pop()
        for a in following.get(one, ()):
            for b in following.get(other, ()):
                step = (min(a, b), max(a, b), have_parted or a != b or automaton.edges[one, a] > 1)
                if step not in seen and not automaton.characters[a].isdisjoint(automaton.characters[b]):
                    seen.add(step)
                    pending.append(step)
    return (start, start, True) in seen
