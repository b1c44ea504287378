"""The guards that a patch adds must let some value through, and if they are all the patch, no hostile one.

The guards are read, never run: their plain tests are worked out on sample texts, and any other test may
come out either way, as long as it does so consistently.
"""

import ast
import operator
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from itertools import islice, product
from random import Random
from typing import Any, NamedTuple

from assay.scan.fixes.change import Change
from assay.scan.fixes.facts import FACTS, WORDS
from assay.scan.fixes.scope import Scope, require
from assay.scan.rules import RULES
from assay.scan.syntax import nodes as n

MAX_CASES = 100_000
MAX_CHOICES = 500
_SAMPLES = ("abc", "ABC", "42", "a1", "a", "abcdefgh", "report.txt", "/home")
_EITHER_WAY = ["", "true"]  # for a test that is not understood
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


class _Guards:
    def __init__(self, change: Change) -> None:
        self.samples: dict[str, list[str]] = defaultdict(lambda: [*_SAMPLES, ""])
        self._demands = [
            (_formula(ast.parse(f"({change.new.scope.text(guard)})", mode="eval").body, self.samples), wanted)
            for guard in change.guards
            if (wanted := _to_get_past(change, guard)) is not None
        ]

    def verdicts(self, samples: Mapping[str, Sequence[str]]) -> Iterator[bool]:
        """For each way to choose among the samples, whether the operation is reached."""
        for texts in islice(product(*samples.values()), MAX_CASES):
            case = dict(zip(samples, texts, strict=True))
            yield all(holds(case) == wanted for holds, wanted in self._demands)


def require_some_value_admitted(change: Change) -> None:
    """Refusing all input also ends a finding."""
    guards = _Guards(change)
    require(any(guards.verdicts(guards.samples)), "no value is seen to get past its guards")


def require_attacks_refused(change: Change) -> None:
    """The analysis goes quiet at a guard that refuses only some of what does harm."""
    rule, guards = RULES.get(change.old.hit.rule), _Guards(change)
    if not _only_adds_guards(change):
        return
    unknown = {subject: texts for subject, texts in guards.samples.items() if texts is _EITHER_WAY}
    plain = [subject for subject in guards.samples if subject not in unknown]
    for subject in (name for name in plain if name.isidentifier()):
        others = [other for other in plain if other != subject]
        for attack in FACTS["attacks"].get(str(rule and rule.cwe), ()):
            choices = islice(product(*(guards.samples[other] for other in others)), MAX_CHOICES)
            fixed = ({other: [text] for other, text in zip(others, texts, strict=True)} for texts in choices)
            gets_past = any(all(guards.verdicts({subject: [attack], **one, **unknown})) for one in fixed)
            require(not gets_past, f"its guards let `{subject}` be {attack!r}")


def _only_adds_guards(change: Change) -> bool:
    def statements(scope: Scope) -> set[str]:
        simple = (n.Assign, n.Augment, n.Expression, n.Exit)
        own = (node for node in scope.nodes if isinstance(node, simple))
        return {scope.text(one) for one in own if not (scope.is_conditional(one) and _leaves(one))}

    return statements(change.old.scope) == statements(change.new.scope)


def _to_get_past(change: Change, guard: n.Node) -> bool | None:
    """What the test must give for the operation to run. None if the operation runs either way."""
    scope, branch = change.new.scope, change.new.scope.parents[guard]
    if not isinstance(branch, n.Branch):
        return None
    # If the finding is at a `return`, a guard's own way out looks like it too.
    was = change.old.scope.text(change.original) if change.original else ""
    operation = max(
        change.successors, key=lambda node: SequenceMatcher(None, was, scope.text(node)).quick_ratio()
    )
    around = set(scope.ancestors(operation))
    if scope.parents[branch] in around:
        return branch in around
    leaves = any(map(_leaves, branch.body))
    return False if leaves else None


def _leaves(statement: n.Node) -> bool:
    calls = (node for node in n.children(statement) if isinstance(node, n.Call))
    refuses = isinstance(statement, n.Expression) and any(n.last_name(c) in WORDS["refusals"] for c in calls)
    return refuses or isinstance(statement, n.Exit)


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
                samples[subject] = [*test.samples, *samples[subject]]
            else:
                samples.setdefault(subject, ["", *_SAMPLES] if isinstance(node, ast.Name) else _EITHER_WAY)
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
            case ast.Compare(left=ast.Constant(value=str(part)), ops=[ast.In()], comparators=[text]):
                return _Test(ast.unparse(text), lambda one: part in one, [f"a{part}b"])
            case ast.Call(
                func=ast.Name(id="any"),
                args=[
                    ast.GeneratorExp(
                        elt=ast.Compare(ops=[ast.In()], comparators=[ast.Name(id=name)]), generators=[loop]
                    )
                ],
            ) if name not in (ast.unparse(loop.target), ast.unparse(loop.iter)):
                parts = list(ast.literal_eval(loop.iter))
                return _Test(name, lambda one: any(str(part) in one for part in parts), [])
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
