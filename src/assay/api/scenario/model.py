"""A scenario: requests as data, with where each input comes from and what the answers should be."""

from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from typing import Any, Literal

from assay.api.http.references import map_leaves
from assay.api.oracles.expectations import Expectation
from assay.api.templates import Slot

Identity = Literal["user", "other", "nobody", "spare"]  # a spare account is made for one scenario
Place = tuple[str | int, ...]


@dataclass(frozen=True)
class Link:
    """A value from an earlier step, or from the account of an identity. See `Reference`."""

    step: int | str
    expression: str
    row: Mapping[str, Any] | None = None
    cast: Literal["string", "integer"] | None = None


@dataclass(frozen=True)
class Answer:
    """The whole exchange of a step, for an expectation that compares two."""

    step: int


@dataclass(frozen=True)
class Fresh:
    """Made up anew each time. Equal numbers give equal values, and names sort as their numbers do."""

    kind: Literal["name", "uuid", "number", "password"]
    number: int = 1
    length: int | None = None
    upper: bool = False


@dataclass(frozen=True)
class Pinned:
    """What the configuration gives this input, or the secret that a hook does."""

    name: str


@dataclass(frozen=True)
class Credential:
    """What the acting account can put in this field of a login."""

    name: str
    choice: int = 0


@dataclass(frozen=True)
class Text:
    parts: Sequence[Any]


@dataclass(frozen=True)
class Upload:
    name: Any
    content_type: str
    content: Any  # text, with a character for each byte


@dataclass(frozen=True)
class ScenarioStep:
    operation: str
    # Parameters by location and then by name, and the "body" if there is one.
    inputs: Mapping[str, Any]
    identity: Identity = "user"
    media: str | None = None  # of the body, unless it is the first that the spec lists
    mutated: tuple[Slot, str] | None = None  # the input that is wrong on purpose, and how
    status: int = 200  # that it got when it was recorded
    together: bool = False  # it is sent at once with its neighbours that say so too
    expect: Expectation | None = None

    def mapped(self, change: Callable[[Any], Any]) -> "ScenarioStep":
        """With `change` applied to each value, from the inside out."""
        arguments = self.expect and map_values(self.expect.arguments, change)
        expect = self.expect and replace(self.expect, **arguments or {})
        return replace(self, inputs=map_values(self.inputs, change), expect=expect)

    @property
    def values(self) -> list[Any]:
        found: list[Any] = []

        def note(value: Any) -> Any:
            found.append(value)
            return value

        self.mapped(note)
        return found

    @property
    def needs(self) -> set[int]:
        return {v.step for v in self.values if isinstance(v, Link | Answer) and isinstance(v.step, int)}


def map_values(value: Any, change: Callable[[Any], Any]) -> Any:
    def visit(leaf: Any, _: Place) -> Any:
        match leaf:
            case Text():
                leaf = Text(map_values(leaf.parts, change))
            case Upload():
                leaf = Upload(
                    map_values(leaf.name, change), leaf.content_type, map_values(leaf.content, change)
                )
            case Link(row=row) if row:
                leaf = replace(leaf, row=map_values(row, change))
        return change(leaf)

    return map_leaves(value, visit)


@dataclass(frozen=True)
class Scenario:
    steps: Sequence[ScenarioStep]

    @property
    def at(self) -> int:
        """The step that it is about."""
        return next((n for n, step in enumerate(self.steps) if step.expect), len(self.steps) - 1)

    @property
    def subject(self) -> ScenarioStep:
        return self.steps[self.at]

    @property
    def is_race(self) -> bool:
        return any(step.together for step in self.steps)

    def needed_by(self, roots: Set[int]) -> list[int]:
        """These steps and all that they refer to, in order."""
        found = list(roots)
        for number in found:
            found += self.steps[number].needs.difference(found)
        return sorted(found)

    def only(self, kept: Sequence[int]) -> "Scenario":
        def renumber(value: Any) -> Any:
            refers = isinstance(value, Link | Answer) and isinstance(value.step, int)
            return replace(value, step=kept.index(value.step)) if refers else value

        return Scenario([self.steps[number].mapped(renumber) for number in kept])

    def groups(self) -> Iterator[list[int]]:
        """The steps in the order of sending. Those of one group go at once."""
        group: list[int] = []
        for number, step in enumerate(self.steps):
            if group and not (step.together and self.steps[group[-1]].together):
                yield group
                group = []
            group.append(number)
        yield group
