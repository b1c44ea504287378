"""The interpreter's state: one run from an entry, and one function's frame within it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from assay.scan.engine.program import Function, Module
from assay.scan.engine.results import Definition, Hit, Place, Route, Step
from assay.scan.engine.values import Callee, Facts, Taint, Value, both, either, join
from assay.scan.rules import Rule, kinds
from assay.scan.syntax import nodes as n

if TYPE_CHECKING:
    from assay.scan.engine.analysis import Analysis

_N = TypeVar("_N", bound=n.Node)
_Handler = Callable[["Frame", _N], Any]
_HANDLERS: dict[type, _Handler[Any]] = {}


def handles(kind: type[_N]) -> Callable[[_Handler[_N]], _Handler[_N]]:
    """Registers what evaluates one kind of expression, or runs one kind of statement."""
    return lambda handler: _HANDLERS.setdefault(kind, handler)


class State(NamedTuple):
    variables: dict[str, Value]
    facts: Facts


class Run:
    """Interpreting one entry, and all that it calls with input."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self.hits: dict[tuple[str, Place], Hit] = {}
        self.routes: list[Route] = []
        self.closures: dict[int, Callee] = {}  # defined in the entry, and entries in their turn
        self.stack: list[Frame] = []
        self.outcomes: dict[object, Any] = {}  # of the calls that were followed
        self.shared: dict[str, Value] = {}  # what was stored on Flask's `g`
        self.written: dict[object, tuple[Taint, ...]] = {}  # the input that was put into each file
        self.followed = 0
        self.cut_short = False
        self.entry: Function | None = None
        self.entered = False
        self.has_input = False
        self.from_outside = False  # its parameters hold input
        self.serves = False  # the entry answers requests
        self.returns_html = False
        self.fixed_path = False  # its route has no variable part
        self.probes: dict[tuple[str, Place], set[str]] = {}  # tests for a file, with the keys of their input
        self.settled_paths: set[str] = set()  # keys that were later checked, or reported

    def findings(self) -> list[Hit]:
        """Testing for a file is not worth a finding of its own when the path is then checked, or opened."""
        moot = {identity for identity, keys in self.probes.items() if keys <= self.settled_paths}
        return [hit for identity, hit in self.hits.items() if identity not in moot]

    def add(self, hit: Hit) -> None:
        earlier = self.hits.get(hit.identity)
        self.hits[hit.identity] = earlier.merged(hit) if earlier else hit


class Frame:
    def __init__(
        self, run: Run, module: Module, function: Function | None, scope: Frame | None = None
    ) -> None:
        self.run, self.analysis, self.module, self.function = run, run.analysis, module, function
        self.scope = scope
        self.definition = function.definition if function else Definition(module.path, 0, 0, "")
        self.variables: dict[str, Value] = {}
        self.facts: Facts = {}
        self.alive = True
        self.is_entry = False  # Weak settings are reported from the entry's own code alone.
        self.called_at = ""  # tells apart the calls of one function
        self.assigning = ""  # the variable that the current statement binds
        self.rebound: set[str] = set()
        self.exits: list[tuple[Value, State]] = []
        self.yields: list[Value] = []
        self.loops: list[dict[str, list[State]]] = []

    def evaluate(self, node: n.Node) -> Value:
        value: Value = _HANDLERS[type(node)](self, node)
        return value.knowing(self.facts) if self.facts and value.deep else value

    def execute(self, body: Iterable[n.Node]) -> None:
        for statement in body:
            if not self.alive:
                return
            _HANDLERS[type(statement)](self, statement)

    def learn(self, facts: Facts) -> None:
        if facts:
            self.facts = both(self.facts, facts)
            self.run.settled_paths.update(key for key, mask in facts.items() if _is_path_check(mask))

    def snapshot(self) -> list[State]:
        """The state, or nothing where no path leads here."""
        return [State(self.variables.copy(), self.facts)] if self.alive else []

    def resume(self, states: list[State]) -> None:
        """Go on from wherever any of these paths ends."""
        self.alive = bool(states)
        if not states:
            return
        variables, facts = states[0].variables.copy(), states[0].facts
        for others, other_facts in states[1:]:
            for name, value in others.items():
                mine = variables.setdefault(name, value)
                if mine is not value:
                    # What only one path has checked still holds for the value that came by that path.
                    variables[name] = join(mine.knowing(facts), value.knowing(other_facts))
            facts = either(facts, other_facts)
        self.variables, self.facts = variables, facts

    def needs(self, *modules: Module) -> bool:
        """Whether code in these modules can matter here. Most of a large program is far from any input."""
        if self.run.has_input or self.run.serves or self.module.near_input or self.analysis.input_is_anywhere:
            return True
        return any(module.near_input for module in modules)

    def place(self, node: n.Node) -> Place:
        return Place(self.module.path, node.start, node.end)

    def text(self, node: n.Node) -> str:
        return self.module.source.text(node.start, node.end)

    def unique(self, node: n.Node) -> str:
        """A suffix for the key of what this very expression makes."""
        return f"@{self.called_at}{node.start}"

    def step(self, node: n.Node, note: str) -> Step:
        return Step(self.module.path, node.start, node.end, note, self.definition.name)

    def noting(self, value: Value, node: n.Node, note: str) -> Value:
        if not value.deep:
            return value
        step = self.step(node, note)
        return value.mapped(lambda taint: taint.after(step))

    def source(self, node: n.Node, key: str, note: str, harmless: int = 0) -> Value:
        self.run.has_input = True
        return Value((Taint(key, harmless | kinds.RANDOM, (self.step(node, note), None)),))

    def report(
        self, rule: Rule, node: n.Node, message: str, operand: n.Node, confidence: str = "high"
    ) -> None:
        """For a finding that has no flow."""
        if self.is_entry:
            confidence = "low" if self.module.is_test else confidence
            place, entries = self.place(node), (self.definition,)
            self.run.add(
                Hit(
                    rule.id, place, self.definition, confidence, message, self.place(operand), entries=entries
                )
            )


def _is_path_check(mask: int) -> bool:
    return bool(mask & kinds.PATH) and mask & kinds.INPUT != kinds.INPUT


class Site:
    """A call, with its arguments evaluated."""

    __slots__ = ("arguments", "keywords", "method", "more", "more_named", "name", "node", "nodes", "receiver")

    def __init__(
        self, node: n.Node, arguments: list[Value], keywords: dict[str, Value] | None = None
    ) -> None:
        self.node, self.arguments, self.keywords = node, arguments, keywords or {}
        self.nodes: dict[int | str, n.Node] = {}  # by position or keyword, where each is written out
        self.more: Value | None = None  # each member of `*values`
        self.more_named: Value | None = None  # the mapping of `**values`
        self.name = ""
        self.method = ""
        self.receiver: Value | None = None

    def find(self, position: int | None, keywords: str = "") -> int | str | None:
        if position is not None and 0 <= position < len(self.arguments):
            return position
        return next((name for name in keywords.split() if name in self.keywords), None)

    def at(self, slot: int | str) -> Value:
        return self.arguments[slot] if isinstance(slot, int) else self.keywords[slot]

    def get(self, position: int | None, keywords: str = "") -> Value | None:
        slot = self.find(position, keywords)
        return None if slot is None else self.at(slot)

    def values(self) -> list[Value]:
        given = [*self.arguments, *self.keywords.values()]
        return (
            given + [v for v in (self.more, self.more_named) if v] if self.more or self.more_named else given
        )

    def shifted(self, count: int) -> Site:
        """The call that is made with the arguments after the first few."""
        site = Site(self.node, self.arguments[count:], self.keywords)
        site.more, site.more_named = self.more, self.more_named
        return site
