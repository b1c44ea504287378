"""The interpreter's state: one run from an entry, and one function's frame within it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from itertools import product
from typing import Any, NamedTuple, Protocol

from assay.scan.engine import kinds
from assay.scan.engine.checks import Check, Checks
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.names import Names
from assay.scan.engine.program import Function, Module
from assay.scan.engine.results import Definition, Hit, Place, Route, Step, StepKind, Write
from assay.scan.engine.sites import Site
from assay.scan.engine.values import (
    ANYTHING,
    UNSET,
    Callee,
    Facts,
    Proof,
    Scope,
    Taint,
    Trait,
    Value,
    both,
    either,
    join,
)
from assay.scan.syntax import nodes as n


class Context(NamedTuple):
    """What every run of one analysis is given."""

    names: Names
    hooks: Hooks[Frame]
    semantics: Mapping[type, Callable[[Frame, Any], Any]]  # what evaluates or runs each kind of node
    input_is_anywhere: bool
    known_calls: frozenset[str]  # the last name of each call that a hook may answer for


class Identified(Protocol):
    @property
    def id(self) -> str: ...


class State(NamedTuple):
    variables: dict[str, Value]
    facts: Facts


class Run:
    """Interpreting one entry, and all that it calls with input."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.hits: dict[tuple[str, Place, str], Hit] = {}
        self.writes: list[Write] = []
        self.refuted: set[str] = set()
        self.raised: list[Value] = []  # exceptions that hold input, and have not been caught
        self.routes: list[Route] = []
        self.closures: dict[int, Callee] = {}  # defined in the entry, and entries in their turn
        self.stack: list[Frame] = []
        self.outcomes: dict[object, Any] = {}  # of the calls that were followed
        self.shared: dict[str, Value] = {}  # what was stored where other handlers can read it
        self.written: dict[object, tuple[Taint, ...]] = {}  # the input that was put into each file
        self.unseen_calls = 0  # that were given input
        self.checks = Checks()
        self.content_type: str | None = None  # the latest that was set for the response
        self.followed = 0
        self.cut_short = False
        self.entry: Function | None = None
        self.entered = False
        self.by_itself = False  # no input is expected, so that other functions are not looked at
        self.has_input = False
        self.from_outside = False  # its parameters hold input
        self.serves = False  # the entry answers requests
        self.returns_html = False
        self.captured: Mapping[str | int, int] | None = None  # what its route rules out for each variable
        self.fixed_path = False  # its route has no variable part
        self.probes: dict[tuple[str, Place], set[str]] = {}  # tests for a file, with the keys of their input
        self.settled_paths: set[str] = set()  # keys that were later checked, or reported

    def findings(self) -> list[Hit]:
        """Testing for a file is not worth a finding of its own when the path is then checked, or opened."""
        moot = {identity for identity, keys in self.probes.items() if keys <= self.settled_paths}
        return [hit for hit in self.hits.values() if hit.identity not in moot]

    def withdraw(self, rule: str, place: Place) -> None:
        self.hits = {key: hit for key, hit in self.hits.items() if hit.identity != (rule, place)}

    def add(self, hit: Hit) -> None:
        earlier = self.hits.get(key := hit.key)
        self.hits[key] = earlier.merged(hit) if earlier else hit


class Frame(Scope):
    run: Run

    def __init__(
        self, run: Run, module: Module, function: Function | None, scope: Scope | None = None
    ) -> None:
        self.run, self.module, self.function, self.scope = run, module, function, scope
        self.names, self.hooks, self._semantics, self._input_is_anywhere, _ = run.context
        self.definition = function.definition if function else Definition(module.path, 0, 0, "")
        self.variables: dict[str, Value] = {}
        self.facts: Facts = {}
        self.alive = True
        self.is_entry = False  # Weak settings are reported from the entry's own code alone.
        self.called_at = ""  # tells apart the calls of one function
        self.called_from: Place | None = None
        self.assigning = ""  # the variable that the current statement binds
        self.calling: Site | None = None  # in an entry, the latest call
        self.rebound: set[str] = set()
        self.exits: list[tuple[Value, State]] = []
        self.yields: list[Value] = []
        self.loops: list[dict[str, list[State]]] = []

    def evaluate(self, node: n.Node) -> Value:
        value: Value = self._semantics[type(node)](self, node)
        return value.knowing(self.facts) if self.facts and value.deep else value

    def execute(self, body: Iterable[n.Node]) -> None:
        for statement in body:
            if not self.alive:
                return
            self._semantics[type(statement)](self, statement)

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
        if self.run.has_input or self.run.serves or self._input_is_anywhere:
            return True
        return not self.run.by_itself and (self.module.near_input or any(each.near_input for each in modules))

    def place(self, node: n.Node) -> Place:
        return Place(self.module.path, node.start, node.end)

    def text(self, node: n.Node) -> str:
        return self.module.source.text(node.start, node.end)

    def unique(self, node: n.Node) -> str:
        """A suffix for the key of what this very expression makes."""
        return f"@{self.called_at}{node.start}"

    def key_suffix(self, node: n.Node) -> str:
        """`data[name]` is the same input each time, until it is read in another call."""
        return f"[{self.called_at}{node.id}]" if isinstance(node, n.Name) else self.unique(node)

    def callers(self) -> tuple[Definition, ...]:
        return tuple(sorted({caller.definition for caller in (*self.run.stack, self)}))

    def naming(self, name: str, value: Value, node: n.Node) -> None:
        """Input is given a name, which may say what it is used for."""
        for observe in self.hooks.naming:
            observe(self, name, value, node)

    def step(self, node: n.Node, kind: StepKind, note: str) -> Step:
        return Step(self.module.path, node.start, node.end, note, self.definition.name, kind)

    def noting(self, value: Value, node: n.Node, kind: StepKind, note: str) -> Value:
        if not value.deep:
            return value
        step = self.step(node, kind, note)
        return value.mapped(lambda taint: taint.after(step))

    def guessing(self, value: Value, node: n.Node, note: str, *, unlikely: bool = False) -> Value:
        """The input goes on only if something that was not seen lets it."""
        if not value.deep:
            return value
        step = self.step(node, StepKind.GUESS, note)
        return value.mapped(lambda taint: taint.guessing(step, 1 + unlikely))

    def tested(self, values: Iterable[Value], node: n.Node, name: str, weight: int = 1) -> Proof | None:
        """What is known after a test of these values that was not understood."""
        keys = [taint.key for value in values for taint in value.taints if taint.key]
        if not keys:
            return None
        step = self.step(node, StepKind.GUESS, f"is checked by `{name}`, in a way that was not understood")
        for key in keys:
            self.run.checks.add(key, Check(step), weight)
        return dict.fromkeys(keys, kinds.PASSED_TEST), dict.fromkeys(keys, kinds.FAILED_TEST)

    def examined(self, value: Value, node: n.Node, name: str, concerns: int = kinds.INPUT) -> None:
        """Input is looked at or cleaned, which may guard a sink though it proves nothing there."""
        if value.deep:
            self.noticed(dict.fromkeys((taint.key for taint in value.deep), concerns), node, name)

    def read_by(self, holder: Value, key: Value, node: n.Node) -> None:
        """What is read by a key that is no constant may be any member, and may be read to be checked."""
        if holder.taints and key.const is UNSET and not key.deep:
            members = [""] if ANYTHING in key.text else [f"[{name!r}]" for name in key.strings]
            step = self.step(node, StepKind.CHECK, "may be read and checked by a key that was not seen")
            for taint, member in product(holder.taints, members):
                self.run.checks.add(taint.key + member, Check(step))

    def noticed(self, facts: Facts, node: n.Node, name: str) -> None:
        """A test that can show these may guard a sink by a flag or an exception that was not followed."""
        step = self.step(node, StepKind.CHECK, f"goes through `{name}`, which may be a guard")
        for key, concerns in facts.items():
            if key and concerns & kinds.INPUT:
                self.run.checks.add(key, Check(step, concerns))

    def source(
        self, node: n.Node, key: str, note: str, harmless: int = 0, kind: StepKind = StepKind.SOURCE
    ) -> Value:
        self.run.has_input = True
        trail = self.step(node, kind, note), None
        return Value((Taint(key, harmless | kinds.RANDOM, trail, guesses=int(kind != StepKind.SOURCE)),))

    def report(
        self, rule: Identified, node: n.Node, message: str, operand: n.Node, confidence: str = "medium"
    ) -> None:
        """For a finding that has no flow. High confidence needs evidence of what the code is for."""
        if self.is_entry:
            if confidence == "high" and n.dotted(operand):  # A setting that is kept elsewhere may be changed.
                confidence = "medium"
            confidence = "low" if self.module.is_test else confidence
            callee = self.calling.name if self.calling and self.calling.node is node else ""
            hit = Hit(rule.id, self.place(node), self.definition, confidence, message, self.place(operand))
            self.run.add(hit._replace(callee=callee, entries=(self.definition,)))


def _is_path_check(mask: int) -> bool:
    return bool(mask & kinds.PATH) and mask & kinds.INPUT != kinds.INPUT


class Proxy(Trait):
    """The trait of a framework's object that gives input, or checks it, when it is read or called."""

    def read(self, frame: Frame, base: Value, name: str, node: n.Node) -> Value | None:
        return None

    def keyed(self, frame: Frame, key: Value, found: Value, node: n.Node) -> Value:
        return found

    def call(self, frame: Frame, site: Site) -> Value | None:
        return None
