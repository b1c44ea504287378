"""What analysing a file comes to. These are plain tuples, since they cross processes and the cache."""

from enum import StrEnum
from typing import Any, NamedTuple, Self


class Place(NamedTuple):
    path: str
    start: int
    end: int


class Definition(NamedTuple):
    """A function, or with no name a module's own code."""

    path: str
    start: int
    end: int
    name: str


class StepKind(StrEnum):
    SOURCE = "source"
    ASSUMED_SOURCE = "assumed source"  # a parameter that is taken for input while its route is unknown
    GUESSED_SOURCE = "guessed source"
    STORED_SOURCE = "stored source"  # a model's field, which `callee` names
    ASSIGNMENT = "assignment"
    STORE = "store"
    CALL = "call"
    RETURN = "return"
    JOINS_STRING = "joins string"
    JOINS_PATH = "joins path"
    GUESS = "guess"  # what happens to the input here was not seen
    CHECK = "check"  # it may be a guard, though it was not shown to be one
    OUTPUT = "output"  # by a template
    SINK = "sink"


class Step(NamedTuple):
    path: str
    start: int
    end: int
    note: str
    function: str
    kind: StepKind = StepKind.ASSIGNMENT
    callee: str = ""  # of a source that is a call

    @property
    def is_doubt(self) -> bool:
        return self.kind in (StepKind.GUESS, StepKind.CHECK)


def steps_from_json(rows: list[Any]) -> tuple[Step, ...]:
    return tuple(Step._make((*row[:5], StepKind(row[5]), *row[6:])) for row in rows)


def no_caller(path: str, function: str) -> str:
    """The premise that neither a route nor a call leads to a function."""
    return f"{path}::{function}"


class Hit(NamedTuple):
    rule: str
    place: Place
    function: Definition
    confidence: str
    message: str
    operand: Place  # the argument that is at fault
    steps: tuple[Step, ...] = ()
    holes: tuple[Place, ...] = ()  # where input joined a string on its way
    callee: str = ""
    entries: tuple[Definition, ...] = ()
    guesses: int = 0  # how many steps of the flow were not seen

    @property
    def premise(self) -> str:
        """What the flow rests on that only the whole program can show."""
        first = self.steps[0] if self.steps else None
        if first and first.kind == StepKind.ASSUMED_SOURCE:
            return no_caller(first.path, first.function)
        return first.callee if first and first.kind == StepKind.STORED_SOURCE else ""

    @property
    def key(self) -> tuple[str, Place, str]:
        """Flows into one sink are kept apart until their premises are settled."""
        return self.rule, self.place, self.premise

    @property
    def identity(self) -> tuple[str, Place]:
        return self.rule, self.place

    def merged(self, other: Self) -> Self:
        """One sink is one finding, told by its surest and then its shortest flow."""
        best = min(self, other, key=lambda hit: ("hml".index(hit.confidence[0]), len(hit.steps), hit.steps))
        holes, entries = sorted({*self.holes, *other.holes}), sorted({*self.entries, *other.entries})
        return best._replace(holes=tuple(holes), entries=tuple(entries))

    @classmethod
    def from_json(cls, row: list[Any]) -> Self:
        rule, place, function, confidence, message, operand, steps, holes, callee, entries, guesses = row
        return cls(
            *(rule, Place(*place), Definition(*function), confidence, message, Place(*operand)),
            steps_from_json(steps),
            tuple(Place(*hole) for hole in holes),
            callee,
            tuple(Definition(*entry) for entry in entries),
            guesses,
        )


class Write(NamedTuple):
    """Input that is stored in a model's field."""

    field: str
    harmless: int
    guesses: int
    steps: tuple[Step, ...]

    @classmethod
    def from_json(cls, row: list[Any]) -> Self:
        return cls._make((*row[:3], steps_from_json(row[3])))


class Route(NamedTuple):
    """A handler on a router, or another router mounted on it. A router is named `path::variable`."""

    router: str
    pattern: str
    methods: tuple[str, ...] = ()
    handler: Definition | None = None
    mounts: str = ""
    replaces_prefix: bool = False  # the mounted router's own prefix then does not count

    @classmethod
    def from_json(cls, row: list[Any]) -> Self:
        router, pattern, methods, handler, mounts, replaces_prefix = row
        return cls(router, pattern, tuple(methods), handler and Definition(*handler), mounts, replaces_prefix)


class Unit(NamedTuple):
    """What is found by starting from one file's code. It holds for as long as all that it read does."""

    hits: list[Hit]
    routes: list[Route]
    problems: list[tuple[str, bool]]  # each with whether code was left out altogether
    reads: list[str]
    active: list[str]  # the entries that came to anything
    writes: list[Write]
    entered: list[str]  # the functions that were started from
    leads: list[str]  # see `relevance`
    refuted: list[str]  # premises that do not hold, since a call of that function was seen
