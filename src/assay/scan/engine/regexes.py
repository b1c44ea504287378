"""What a regular expression rules out. The expression is parsed, and never run."""

import re
import warnings
from collections.abc import Iterable, Iterator
from functools import lru_cache, reduce
from importlib import import_module
from typing import Any

from assay.scan.engine import kinds

_parser = import_module("re._parser")  # The standard library has no public way to parse one.
_RISKY = frozenset(text for text in kinds.LACKS if len(text) == 1)
_Item = tuple[Any, Any]


def parse(pattern: str) -> list[_Item]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return list(_parser.parse(pattern))
    except (re.error, RecursionError, OverflowError):
        return []


def _matched(item: _Item) -> frozenset[str]:
    """The risky characters that a part of a pattern can match."""
    operator, operand = str(item[0]), item[1]
    match operator:
        case "LITERAL":
            return _RISKY & {chr(operand)}
        case "NOT_LITERAL":
            return _RISKY - {chr(operand)}
        case "RANGE":
            return frozenset(c for c in _RISKY if operand[0] <= ord(c) <= operand[1])
        case "CATEGORY":
            spaces = frozenset(" \n") if "SPACE" in str(operand) else frozenset()
            return _RISKY - spaces if "NOT" in str(operand) else spaces
        case "IN":
            negated = str(operand[0][0]) == "NEGATE"
            return _RISKY - _any(operand[1:]) if negated else _any(operand)
        case "BRANCH":
            return _any(inner for branch in operand[1] for inner in branch)
        case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT" | "SUBPATTERN":
            return _any(operand[-1])
        case "AT" | "ASSERT" | "ASSERT_NOT":
            return frozenset()
    return _RISKY


def _any(items: Iterable[_Item]) -> frozenset[str]:
    return frozenset().union(*map(_matched, items))


def _anchored(items: list[_Item], edge: int) -> bool:
    if not items:
        return False
    operator, operand = items[edge]
    if str(operator) == "BRANCH":
        return all(_anchored(list(branch), edge) for branch in operand[1])
    if str(operator) == "SUBPATTERN":
        return _anchored(list(operand[-1]), edge)
    return str(operator) == "AT" and ("END" if edge else "BEGINNING") in str(operand)


def _single_characters(items: Iterable[_Item]) -> Iterator[_Item]:
    """The parts that match one character wherever it stands, if that is all the pattern does."""
    listed = list(items)
    if len(listed) != 1:
        return
    operator, operand = listed[0]
    if str(operator) == "BRANCH":
        for branch in operand[1]:
            yield from _single_characters(branch)
    elif str(operator) == "SUBPATTERN" or (str(operator) == "MAX_REPEAT" and operand[0] <= 1):
        yield from _single_characters(operand[-1])
    elif str(operator) in ("IN", "LITERAL", "NOT_LITERAL"):
        yield listed[0]


@lru_cache(maxsize=1024)
def removed_by(pattern: str) -> int:
    """What is absent once every match is removed, or when a search finds none."""
    return kinds.lacking("".join(_any(_single_characters(parse(pattern)))))


@lru_cache(maxsize=1024)
def proved_by(pattern: str, function: str) -> int:
    """What is known of a text that `match`, `fullmatch` or `search` accepts."""
    items = parse(pattern)
    if not items or (function == "search" and not _anchored(items, 0)):
        return 0
    mask = _proved_by_items(items, function)
    if str(items[0][0]) == "BRANCH":
        mask |= (
            reduce(int.__and__, (_proved_by_items(list(b), "match") for b in items[0][1][1])) & kinds.REDIRECT
        )
    return mask | kinds.URL * bool(re.match(r"\^?https?\??://(?:[\w-]|\\\.|\([\w|?:\\.-]+\)\??)+/", pattern))


def _ends_a_segment(item: _Item, marks: str) -> bool:
    operator, operand = str(item[0]), item[1]
    if operator == "BRANCH":
        return all(len(branch) == 1 and _ends_a_segment(branch[0], marks) for branch in operand[1])
    if operator == "IN":
        return all(_ends_a_segment(member, marks) for member in operand)
    return "END" in str(operand) if operator == "AT" else operator == "LITERAL" and chr(operand) in marks


def _is_relative(start: list[_Item]) -> bool:
    """A URL that starts with a query, a fragment, or a whole segment that can be no scheme."""
    is_segment = len(start) > 1 and str(start[0][0]) == "MAX_REPEAT" and start[0][1][0] > 0
    if is_segment and _matched(start[0]).isdisjoint("/\\: \n"):
        return _ends_a_segment(start[1], "/?#")
    return bool(start) and _ends_a_segment(start[0], "?#")


def _first(items: list[_Item], after: frozenset[str]) -> frozenset[str]:
    """The risky characters that a match can start with. `after` are those that may follow it."""
    if not items:
        return after
    (operator, operand), rest = items[0], items[1:]
    if str(operator) == "SUBPATTERN":
        return _first([*operand[-1], *rest], after)
    if str(operator) in ("MAX_REPEAT", "MIN_REPEAT"):
        following = _first(rest, after)
        return _first(list(operand[-1]), following) | (following if operand[0] == 0 else frozenset())
    if str(operator) == "BRANCH":
        return frozenset().union(*(_first([*branch, *rest], after) for branch in operand[1]))
    return _first(rest, after) if str(operator).startswith(("AT", "ASSERT")) else _matched(items[0])


def _proved_by_items(items: list[_Item], function: str) -> int:
    mask = 0
    if function == "fullmatch" or _anchored(items, -1):
        mask = kinds.lacking("".join(_RISKY - _any(items)))
    start = [item for item in items if str(item[0]) != "AT"]
    if start and str(start[0][0]) in ("IN", "LITERAL") and "-" not in _matched(start[0]):
        mask |= kinds.ARGUMENT
    if len(start) > 1 and start[0][1] == ord("/"):
        after = frozenset[str]() if function == "fullmatch" or _anchored(items, -1) else _RISKY
        refused = (
            _any(start[1][1][1]) if str(start[1][0]) == "ASSERT_NOT" else _RISKY - _first(start[1:], after)
        )
        mask |= (
            kinds.ONE_SLASH | kinds.NO_HOST * ("/" in refused) | kinds.NO_BACKSLASH_HOST * ("\\" in refused)
        )
    return kinds.settle(mask | kinds.REDIRECT * _is_relative(start))
