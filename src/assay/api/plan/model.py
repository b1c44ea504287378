"""A plan: every operation in running order, with where its inputs come from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property

from assay.api.plan.inputs import Input
from assay.api.plan.roles import Role
from assay.api.plan.routes import Key, Shape
from assay.api.plan.words import Words
from assay.openapi import Operation, Spec

ENFORCED_FROM = 0.5


class Phase(IntEnum):
    AUTH = 0
    USE = 1
    DELETE = 2
    WIPE = 3
    SESSION_END = 4
    DISABLE = 5  # may stop the server, or shut others out of it


@dataclass(frozen=True, eq=False, slots=True)
class Binding:
    """Where an input's value comes from."""

    input: Input
    producer: Operation
    value: str  # an OpenAPI runtime expression; the run tries the producer's other keys if it is wrong
    rule: str
    confidence: float
    why: str
    alternatives: Sequence[Operation] = ()

    @property
    def sources(self) -> list[Operation]:
        return [self.producer, *self.alternatives]


@dataclass(frozen=True, slots=True)
class Edge:
    """One operation should run before another."""

    before: Operation
    after: Operation
    rule: str
    confidence: float
    required: bool
    why: str


@dataclass(eq=False)
class Step:
    operation: Operation
    role: Role
    phase: Phase
    shape: Shape
    noun: Words  # what it creates or lists
    keys: Sequence[Key]
    fields: Sequence[Input]
    inputs: Sequence[Binding]
    subject: Binding | None  # the input that names what it acts on
    links: bool  # its path ends in a resource that lives elsewhere, as a team's member does
    lists: bool
    about_self: bool
    row_fields: Sequence[str] = ()  # of the nearest list, if an input names a field
    edges: list[Edge] = field(default_factory=list)  # enforced
    hints: list[Edge] = field(default_factory=list)  # too weak to enforce
    dropped: list[Edge] = field(default_factory=list)  # to break a cycle
    after: list[Operation] = field(default_factory=list)  # deletes that must come before this one
    reasons: list[str] = field(default_factory=list)
    fan_out: int = 0

    @property
    def depends_on(self) -> list[Operation]:
        return [edge.before for edge in self.edges]

    @cached_property
    def bindings(self) -> dict[tuple[str, tuple[str, ...]], Binding]:
        return {(binding.input.location, binding.input.path): binding for binding in self.inputs}


@dataclass(eq=False)
class Plan:
    spec: Spec
    steps: Sequence[Step]

    @cached_property
    def step_of(self) -> dict[Operation, Step]:
        return {step.operation: step for step in self.steps}
