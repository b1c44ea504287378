"""The code around a finding before a patch and after it."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from assay.scan.engine.program import Program
from assay.scan.engine.results import Place
from assay.scan.fixes import pieces as p
from assay.scan.fixes.context import Context
from assay.scan.fixes.facts import FACTS, WORDS
from assay.scan.fixes.origins import Expr
from assay.scan.fixes.scope import NoFix, Scope, argument
from assay.scan.syntax import nodes as n
from assay.scan.syntax.edits import Edit, moved

_SAME_JOB: dict[str, str] = {
    name: group["calls"].split()[0] for group in FACTS["alike"] for name in group["calls"].split()
}


def job(call: n.Call) -> str:
    return _SAME_JOB.get(n.last_name(call), n.last_name(call))


def calls(scope: Scope) -> Counter[str]:
    return Counter(
        job(c) for c in scope.nodes if isinstance(c, n.Call) and n.last_name(c) not in WORDS["builders"]
    )


def tests(scope: Scope) -> Iterator[n.Node]:
    for node in scope.nodes:
        if isinstance(node, n.If):
            yield from (branch.test for branch in node.branches if branch.test)
        elif isinstance(node, n.Conditional | n.Assert):
            yield node.test


def spelled(context: Context, text: n.Node, mark: Callable[[Expr], str] = lambda value: "\0") -> str:
    """A string as all its steps build it, with a mark for each value that is pasted in."""
    steps = p.builders(context.scope, text)
    pieces = (piece for step in steps for piece in p.take_apart(context.scope, step.expression))
    marked = (
        mark(context.here(each.node)) if isinstance(each, p.Slot) else p.spelled([each]) for each in pieces
    )
    return "".join(marked).replace("\2", "")


class Change:
    def __init__(self, old: Context, patched: Program, edits: Sequence[Edit]) -> None:
        self.old, self.edits = old, edits
        path, start, _ = old.hit.place
        anchor = moved(min((e.start for e in edits if e.start <= start < e.end), default=start), edits)
        self.new = Context(patched, old.hit._replace(place=Place(path, anchor, anchor), holes=()))

    @cached_property
    def original(self) -> n.Node | None:
        """The call that the finding is at, or else its statement."""
        scope, (_, start, end) = self.old.scope, self.old.hit.place
        node = scope.at(start, end) or next((node for node in scope.nodes if node.start == start), None)
        return node if node is None or isinstance(node, n.Call) else scope.statement(node)

    @cached_property
    def successors(self) -> list[n.Node]:
        """What stands in the original's place and does its job."""
        if not (original := self.original):
            return []
        statement, edits = self.old.scope.statement(original), self.edits
        first = min([statement.start, *(e.start for e in edits if e.start < statement.start < e.end)])
        last = max([statement.end, *(e.end for e in edits if e.start < statement.end < e.end)])
        low = moved(first, edits) - sum(len(e.text.encode()) for e in edits if e.start == e.end == first)
        nearby = (
            node for node in self.new.scope.nodes if low <= node.start and node.end <= moved(last, edits)
        )
        if isinstance(original, n.Call):
            alike = [node for node in nearby if isinstance(node, n.Call) and job(node) == job(original)]
            return [*([node for node in alike if node.start == moved(original.start, edits)] or alike)]
        return [node for node in nearby if type(node) is type(original)]

    @property
    def successor(self) -> n.Call:
        if not isinstance(call := self.successors[-1], n.Call):
            raise NoFix("the finding is not at a call")
        return call

    @property
    def operand(self) -> n.Node:
        """What the successor is given in the place of the original's operand."""
        was, call, now = self.old.operand, self.old.call, self.successor
        if was.end <= call.callee.end and isinstance(now.callee, n.Attribute):
            return now.callee.base
        position = call.arguments.index(was) if was in call.arguments else None
        keywords = (keyword.name or "" for keyword in call.keywords if keyword.value is was)
        if not (found := argument(now, position, *keywords)):
            raise NoFix("the argument is not passed as it was")
        return found

    @cached_property
    def guards(self) -> list[n.Node]:
        """The tests that the patch adds."""
        before = {self.old.scope.text(test) for test in tests(self.old.scope)}
        return [test for test in tests(self.new.scope) if self.new.scope.text(test) not in before]

    @cached_property
    def added_calls(self) -> list[n.Call]:
        before = {self.old.scope.text(node) for node in self.old.scope.nodes if isinstance(node, n.Call)}
        more = Counter(map(n.last_name, _calls_in(self.new.scope))) - Counter(
            map(n.last_name, _calls_in(self.old.scope))
        )
        return [
            c
            for c in _calls_in(self.new.scope)
            if n.last_name(c) in more and self.new.scope.text(c) not in before
        ]


def _calls_in(scope: Scope) -> list[n.Call]:
    return [node for node in scope.nodes if isinstance(node, n.Call)]
