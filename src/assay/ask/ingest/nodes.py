"""The headings, labels and lead-ins of a section, and how sure each is at a passage."""

import re
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import product, starmap
from typing import Literal, NamedTuple

from assay.ask.documents import Emphasis, Governor, Note
from assay.ask.language.ranges import Span

TOPIC = "topic"  # the dimension of words that belong to no other, such as an indication
CONDITION = "condition"  # kidney or liver disease, or pregnancy
INDENT = 0.75  # ems; a smaller step shows nothing

COUNTER = re.compile(r"(\w)([.)]) ")


class Place(IntEnum):
    LINE = 0  # on its own
    OPENING = 1  # at the start of a paragraph
    INSIDE = 2


class Traits(NamedTuple):
    dimensions: frozenset[str]
    groups: frozenset[str] = frozenset()  # those that exclude one another, such as children and adults
    routes: frozenset[str] = frozenset()  # of a label that names nothing else
    first: frozenset[str] = frozenset()  # the dimensions of its opening words
    ages: tuple[Span, ...] = ()  # where it gives them in figures
    is_neutral: bool = False  # it states no condition, as "Recommended dosage"
    is_modifier: bool = False  # it narrows another case, as "With a diuretic" does
    is_indication: bool = False  # and nothing else, such as whether it is treated or prevented

    def contradicts(self, other: "Traits") -> bool:
        pairs = (self.groups, other.groups), (self.routes, other.routes)
        are_apart = bool(self.ages and other.ages) and not any(
            starmap(Span.overlaps, product(self.ages, other.ages))
        )
        return are_apart or any(ours and theirs and not ours & theirs for ours, theirs in pairs)


NO_TRAITS = Traits(frozenset())


@dataclass(eq=False)
class Suspicion:
    """Later text can lift it."""

    is_unlikely: bool = False
    is_lifted: bool = False
    is_likely: bool = False  # Its words suggest that it holds, and only the layout does not show it.
    is_lasting: bool = False  # It is between two titles that are set alike, so later text shows nothing.
    is_contradicted: bool = False  # A sentence beneath it has spoken of others, and the next may go on so.


@dataclass(eq=False)
class Node:
    role: Literal["heading", "label", "lead"]
    text: str
    traits: Traits = NO_TRAITS
    emphasis: Emphasis = Emphasis.NONE
    place: Place = Place.LINE
    level: int = 0  # of a heading; of a label, the depth of its list item
    notes: tuple[Note, ...] = ()
    is_guessed: bool = False  # it is given an emphasis that the source does not show
    block: int = -1
    size: float = 0
    indent: float = 0
    is_outdented: bool = False  # its text is indented, which shows where it ends
    first_child: "Node | None" = None  # if no text stands between them
    paragraph: int = 0
    passages: int = 0
    has_dose: bool = False
    has_list: bool = False
    doubt: Suspicion | None = None
    is_stray: bool = False  # it may be no label at all
    is_boxed: bool = False
    first: "Node | None" = None  # of its siblings, unless it is the first
    is_followed: bool = False  # by a sibling
    position: int = 1  # among its siblings
    sibling_passages: int = 0  # the most that an earlier sibling in its paragraph has
    children: frozenset[str] = frozenset()  # the dimensions beneath it, and beneath its earlier siblings
    has_peer_below: bool = False  # a label beneath it is emphasised as it is
    certain_under: list["Node"] = field(default_factory=list)
    settles: Suspicion | None = None  # that of the sibling which it ended

    @property
    def has_text(self) -> bool:
        return self.passages > 0

    @property
    def rank(self) -> tuple[Emphasis, bool]:
        return self.emphasis, self.place is not Place.LINE

    @property
    def type(self) -> tuple[Emphasis, float, bool, bool]:
        """As the source sets it. The most prominent is the least."""
        emphasis = Emphasis.NONE if self.is_guessed else self.emphasis
        return emphasis, -self.size, self.place is not Place.LINE, not self.text.isupper()

    def encloses(self, indent: float) -> bool:
        return self.is_outdented and indent >= self.indent + INDENT

    @property
    def is_title(self) -> bool:
        return self.place is Place.LINE and self.emphasis is not Emphasis.NONE

    def echoes(self, other: "Node") -> bool:
        """It opens with the same two words, in the same place and type."""
        is_alike = (self.emphasis, self.place) == (other.emphasis, other.place)
        return is_alike and self.text.split()[:2] == other.text.split()[:2]

    def is_counted_after(self, other: "Node") -> bool:
        """As "2." is after "1.", and "c)" after "b)"."""
        own, before = COUNTER.match(self.text), COUNTER.match(other.text)
        return bool(own and before and own[2] == before[2] and ord(own[1]) == ord(before[1]) + 1)

    def shares(self, other: "Node") -> frozenset[str]:
        return self.traits.dimensions & other.traits.dimensions


class Step(NamedTuple):
    node: Node
    doubt: Suspicion | None

    @property
    def is_sure(self) -> bool:
        return self.doubt is None or self.doubt.is_lifted

    @property
    def may_hold(self) -> bool:
        return self.is_sure or not (self.doubt and self.doubt.is_unlikely)


def unproven(node: Node) -> Step:
    return Step(node, Suspicion(is_likely=True))


def governors(path: tuple[Step, ...], *, is_dose: bool) -> tuple[Governor, ...]:
    """Once the section is read. A doubtful condition stays on a dose, and advice is taken to hold for all."""
    return tuple(
        Governor(node.role, node.text, sure)
        for node, doubt in path
        if (sure := doubt is None or doubt.is_lifted)
        or (doubt and (is_dose or doubt.is_likely) and not doubt.is_unlikely and not node.traits.is_neutral)
    )
