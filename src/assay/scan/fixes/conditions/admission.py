"""Some value must get past the guards that a patch adds. Refusing all input also ends a finding.

The guards are read, never run: their plain tests are worked out on sample texts, and any other test may
come out either way, as long as it does so consistently.
"""

import ast
import operator
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import islice, product
from random import Random
from typing import Any, NamedTuple

from assay.scan.fixes.change import Change
from assay.scan.fixes.facts import WORDS
from assay.scan.fixes.scope import require
from assay.scan.syntax import nodes as n

MAX_CASES = 100_000
_SAMPLES = ("abc", "ABC", "42", "a1", "a", "abcdefgh", "report.txt", "/home")
_PREDICATES = ("isalnum", "isalpha", "isascii", "isdecimal", "isdigit", "isidentifier", "isnumeric")
_ORDERS: dict[type, Callable[[Any, Any], bool]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
}
_AFFIRMED = {ast.NotIn: ast.In, ast.NotEq: ast.Eq, ast.IsNot: ast.Is}


class _Test(NamedTuple):
    subject: str  # the code of what it looks at
    holds: Callable[[str], object]
    samples: list[str]  # that it is likely to hold for


Case = Mapping[str, str]  # a text for each subject
Formula = Callable[[Case], bool]


def require_some_value_admitted(change: Change) -> None:
    samples: dict[str, list[str]] = defaultdict(lambda: [*_SAMPLES, ""])
    demands = [
        (_formula(ast.parse(f"({change.new.scope.text(guard)})", mode="eval").body, samples), wanted)
        for guard in change.guards
        if (wanted := _to_get_past(change, guard)) is not None
    ]
    cases = (dict(zip(samples, texts, strict=True)) for texts in product(*samples.values()))
    is_passable = any(
        all(holds(case) == wanted for holds, wanted in demands) for case in islice(cases, MAX_CASES)
    )
    require(is_passable, "no value is seen to get past its guards")


def _to_get_past(change: Change, guard: n.Node) -> bool | None:
    """What the test must give for the operation to run. None if the operation runs either way."""
    scope, branch = change.new.scope, change.new.scope.parents[guard]
    if not isinstance(branch, n.Branch):
        return None
    around = {outer for operation in change.successors for outer in scope.ancestors(operation)}
    if scope.parents[branch] in around:
        return branch in around
    leaves = any(isinstance(one, n.Exit) or _is_refusal(one) for one in branch.body)
    return False if leaves else None


def _is_refusal(statement: n.Node) -> bool:
    calls = (node for node in n.children(statement) if isinstance(node, n.Call))
    return isinstance(statement, n.Expression) and any(n.last_name(c) in WORDS["refusals"] for c in calls)


def _formula(node: ast.expr, samples: dict[str, list[str]]) -> Formula:
    """Notes in `samples` the texts that are worth trying for each subject."""
    match node:
        case ast.BoolOp(op=joint, values=values):
            parts, combine = (
                [_formula(one, samples) for one in values],
                any if isinstance(joint, ast.Or) else all,
            )
            return lambda case: combine(part(case) for part in parts)
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            affirmed = _formula(operand, samples)
        case ast.Compare(left=left, ops=[denial], comparators=right) if type(denial) in _AFFIRMED:
            affirmed = _formula(ast.Compare(left, [_AFFIRMED[type(denial)]()], right), samples)
        case ast.Compare(left=left, ops=[ast.Is()], comparators=[ast.Constant(value=None)]):
            affirmed = _formula(left, samples)
        case _:
            test = _plain_test(node)
            subject, holds = (test.subject, test.holds) if test else (ast.unparse(node), bool)
            if test:
                samples[subject][:0] = test.samples
            else:
                samples.setdefault(subject, ["", *_SAMPLES] if isinstance(node, ast.Name) else ["", "true"])
            return lambda case: bool(holds(case[subject]))
    return lambda case: not affirmed(case)


def _plain_test(node: ast.expr) -> _Test | None:
    with suppress(ValueError, TypeError, re.error):  # Its other operand is no literal.
        match node:
            case ast.Call(func=ast.Attribute(value=text, attr=name), args=[]) if name in _PREDICATES:
                return _Test(ast.unparse(text), getattr(str, name), [])
            case ast.Call(
                func=ast.Attribute(value=text, attr="startswith" | "endswith" as name), args=[given]
            ):
                ends = tuple(_texts(given))
                return _Test(ast.unparse(text), operator.methodcaller(name, ends), [*_with_ends(ends)])
            case ast.Call(
                func=ast.Attribute(value=ast.Name(id="re"), attr="fullmatch" | "match" | "search" as name),
                args=[given, text],
                keywords=[],
            ):
                pattern = re.compile(ast.literal_eval(given))
                return _Test(ast.unparse(text), getattr(pattern, name), _matching(pattern))
            case ast.Compare(
                left=ast.Call(func=ast.Name(id="len"), args=[text]),
                ops=[order],
                comparators=[ast.Constant(value=int(size))],
            ) if type(order) in _ORDERS:
                sized = [letter * min(size + more, 1000) for letter in "a1" for more in (0, 1)]
                return _Test(ast.unparse(text), lambda one: _ORDERS[type(order)](len(one), size), sized)
            case ast.Compare(left=text, ops=[ast.In() | ast.Eq()], comparators=[given]):
                listed = _texts(given)
                return _Test(ast.unparse(text), listed.__contains__, listed)
    return None


def _texts(literal: ast.expr) -> list[str]:
    value = ast.literal_eval(literal)
    return [str(one) for one in value] if isinstance(value, tuple | list | set | dict) else [str(value)]


def _with_ends(ends: tuple[str, ...]) -> Iterator[str]:
    return (text for end in ends for text in (f"{end}abc", f"abc{end}"))


def _matching(pattern: re.Pattern[str]) -> list[str]:
    from rstr.xeger import Xeger  # Here, since a scan with no model has no use for it.

    with suppress(KeyError, IndexError):  # The generator does not know every construct.
        return [Xeger(Random(seed)).xeger(pattern) for seed in range(8)]
    return []
