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
    ASSIGNMENT = "assignment"
    STORE = "store"
    CALL = "call"
    RETURN = "return"
    JOINS_STRING = "joins string"
    JOINS_PATH = "joins path"
    GUESS = "guess"  # what happens to the input here was not seen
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
        rule, place, function, confidence, message, operand, steps, holes, callee, entries = row
        return cls(
            *(rule, Place(*place), Definition(*function), confidence, message, Place(*operand)),
            tuple(Step._make((*step[:5], StepKind(step[5]), *step[6:])) for step in steps),
            tuple(Place(*hole) for hole in holes),
            callee,
            tuple(Definition(*entry) for entry in entries),
        )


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
    problems: list[str]
    reads: list[str]
    active: list[str]  # the entries that came to anything
