"""Where libraries, frameworks and rules plug into the interpreter.

Each of their modules fills a `Hooks` of its own, and the analysis is handed all of them combined. A hook
that may give a value gives None to leave the case to the next one, and in the end to the interpreter.
"""

from collections.abc import Callable, Iterable
from typing import Any, Generic, NamedTuple, Self, TypeVar

from assay.scan.engine.program import Class, Function, Module
from assay.scan.engine.results import Step
from assay.scan.engine.sites import Site, Store
from assay.scan.engine.table import Table, expand
from assay.scan.engine.values import Callee, Taint, Value
from assay.scan.syntax import nodes as n

_T = TypeVar("_T")
_Frame = TypeVar("_Frame")


class Listeners(list[_T]):
    def __call__(self, listener: _T) -> _T:
        """As a decorator."""
        self.append(listener)
        return listener

    def update(self, other: Self) -> None:
        self.extend(other)


class Trigger(NamedTuple):
    """The words by which one module's hooks may come to something in a function."""

    names: list[str]  # as a Table has them
    words: list[str]
    texts: list[bytes]
    condition: bytes
    needs_input: bool


class Hooks(Generic[_Frame]):
    """The frame's type is a parameter because a frame holds its hooks."""

    def __init__(self, trigger_condition: bytes = b"") -> None:
        """A trigger counts only in a function whose text also matches `trigger_condition`."""
        # What makes a function worth interpreting, besides the names in `call`. See `relevance`.
        self.trigger_names: Listeners[str] = Listeners()  # as a Table has them
        self.trigger_words: Listeners[str] = Listeners()  # searched for in each word, in any case
        self.trigger_texts: Listeners[bytes] = Listeners()
        self.trigger_condition, self.triggers = trigger_condition, list[Trigger]()
        self.may_be_entry: Listeners[Callable[[Any, Function], bool]] = Listeners()  # given the `Names`
        self.holds_input: Listeners[Callable[[Any, Class], bool]] = Listeners()  # likewise

        # Names.
        self.aliases: dict[str, str] = {}  # one name for what has several
        self.values: Table[Value] = Table()  # what an imported name stands for
        self.instances: Table[Value] = Table()  # what an annotation stands for
        self.implied_bases: Listeners[Callable[[Module, str], str | None]] = Listeners()  # of an unseen class
        self.closed_types: set[str] = set()  # a value of such a type leaves no room for an attack

        # Calls, in the order in which they are asked. `model` is not asked where the callee is scanned.
        self.intercept: Table[Callable[[_Frame, Site], Value | None]] = Table()
        self.sink: Table[Callable[[_Frame, Site], bool]] = Table()
        self.sink_result: Table[Callable[[_Frame, Site], Value | None]] = Table()
        self.override: Table[Callable[[_Frame, Site], Value | None]] = Table()
        self.model: Table[Callable[[_Frame, Site], Value | None]] = Table()
        self.construction: Listeners[Callable[[_Frame, Class, Site], Value | None]] = Listeners()
        self.unseen_call: Listeners[Callable[[_Frame, Site], Value | None]] = Listeners()  # given input

        # Other expressions.
        self.attribute: Table[Callable[[_Frame, Value, str, n.Node], Value | None]] = Table()
        self.field: Listeners[Callable[[_Frame, Value, Class, str, n.Node], Value | None]] = Listeners()
        self.item: Table[Callable[[_Frame, Value], Value | None]] = Table()  # by a constant key
        self.operator: Listeners[Callable[[_Frame, str, Value, Value, n.Node], Value | None]] = Listeners()

        # Starting at a function, or at a class's decorator.
        self.entry: Listeners[Callable[[_Frame, Callee], None]] = Listeners()
        self.uncaught: Listeners[Callable[[_Frame, Value], None]] = Listeners()  # an exception with input
        # What runs around an entry and may guard this kind of sink from this input: the step that says so.
        self.distant_check: Listeners[Callable[[_Frame, Taint, int], Step | None]] = Listeners()
        self.class_decorator: Listeners[Callable[[_Frame, Class, n.Node], None]] = Listeners()

        # Told of each piece of code once, while the function that holds it is the entry. Where
        # no input is needed for a finding, a trigger must say which functions those are.
        self.definition: Listeners[Callable[[_Frame, Function], None]] = Listeners()
        self.call: Table[Callable[[_Frame, Site], None]] = Table()
        self.keyword: Listeners[Callable[[_Frame, Site, str, Value], None]] = Listeners()
        self.assignment: Listeners[Callable[[_Frame, n.Node, Value, n.Node], None]] = Listeners()
        self.comparison: Listeners[Callable[[_Frame, n.Comparison], None]] = Listeners()  # with a string
        self.literal: Listeners[Callable[[_Frame, n.Constant], None]] = Listeners()  # a long string
        self.sequence: Listeners[Callable[[_Frame, list[Value]], None]] = Listeners()

        # Told in the entry, and wherever else input is involved.
        self.dict_entry: Listeners[Callable[[_Frame, Value, Value, n.Pair], None]] = Listeners()
        self.returned: Listeners[Callable[[_Frame, Value, n.Node, n.Node], None]] = Listeners()
        self.store: Listeners[Callable[[_Frame, Store], None]] = Listeners()

        # Told only where input is involved.
        self.naming: Listeners[Callable[[_Frame, str, Value, n.Node], None]] = Listeners()
        self.condition: Listeners[Callable[[_Frame, n.Node], None]] = Listeners()

    @classmethod
    def combined(cls, sources: Iterable[Self], rules: Iterable[Self]) -> Self:
        """The triggers of `rules` are for what is found with no input."""
        whole = cls()
        for parts, needs_input in ((sources, True), (rules, False)):
            for each in parts:
                names = [*each.call.patterns(), *expand(" ".join(each.trigger_names))]
                trigger = Trigger(
                    names, each.trigger_words, each.trigger_texts, each.trigger_condition, needs_input
                )
                whole.triggers += [trigger] if any(trigger[:3]) else []
                for name, registry in vars(whole).items():
                    if not name.startswith("trigger"):
                        registry.update(getattr(each, name))
        return whole

    def packages(self) -> set[str]:
        """Those that anything is said of."""
        tables = (self.sink, self.override, self.model, self.call)
        return {name.partition(".")[0] for table in tables for name in table.patterns()}

    def knows(self, name: str) -> bool:
        """Whether anything is said of this very function or object."""
        return any(table.find(name) for table in (self.sink, self.override, self.model, self.values))
