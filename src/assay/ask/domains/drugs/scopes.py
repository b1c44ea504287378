"""The conditions under which a statement holds: for whom, for what, and by which route."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from assay.ask.domains.drugs.lexicon import VAGUE_INJECTIONS
from assay.ask.language.ranges import Span

Mode = Literal["plain", "denied", "optional", "reason", "medicated"]

CHILD = Span(0, 18)
TERM, PRETERM = Span(37, 45), Span(0, 37)  # weeks of gestation
PREGNANT = Span(0, 45)
# mL/min. A grade stands for these only where the text gives no figure.
KIDNEY_GRADES = {"mild": Span(60, 90), "moderate": Span(30, 60), "severe": Span(0, 30)}
IMPAIRED_KIDNEY, NORMAL_KIDNEY = Span(0, 80), Span(60, math.inf)
FAILED_KIDNEY = Span(0, 10)
LIVER_GRADES = {"mild": Span(1, 2), "moderate": Span(2, 3), "severe": Span(3, 4)}
IMPAIRED_LIVER, NORMAL_LIVER = Span(1, 4), Span(0, 1)

_ORGANS = frozenset(["kidney", "liver"])
PEOPLE = frozenset(
    ["age", "weight", "gestation", "kidney", "liver", "dialysis", "pregnancy", "breastfeeding"]
)


@dataclass(frozen=True)
class Measure:
    """Age in years, weight in kg, `kidney` in mL/min, `liver` by grade, `gestation` and `pregnancy` in
    weeks.
    """

    dimension: str
    spans: tuple[Span, ...]
    stated: bool = True  # in figures, and not only by a word such as "children"


@dataclass(frozen=True)
class Choice:
    """Route, form, phase, aim, severity, sex, setting, dialysis or breastfeeding."""

    dimension: str
    values: frozenset[str]


@dataclass(frozen=True)
class Phrase:
    """Words that belong to no dimension: an indication, or a condition that was not read."""

    words: tuple[str, ...]
    known: frozenset[str] = frozenset()  # those that are terms of art
    absent: bool = False  # another medicine or illness, which counts as absent unless it is mentioned


@dataclass(frozen=True)
class Wording:
    """It holds when every phrase of one alternative does."""

    alternatives: tuple[tuple[Phrase, ...], ...]
    dimension: str = "words"

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(word for phrases in self.alternatives for phrase in phrases for word in phrase.words)


Atom = Measure | Choice | Wording


@dataclass(frozen=True)
class Condition:
    """It holds when any of its atoms does: "elderly or renally impaired"."""

    atoms: tuple[Atom, ...]
    mode: Mode = "plain"
    said: str = field(default="", compare=False)
    heading: bool = field(default=False, compare=False)  # it stands in a heading or a label
    sure: bool = field(default=True, compare=False)  # the layout shows that it governs
    trailing: bool = field(
        default=False, compare=False
    )  # it follows the dose, and nothing opens it as a case

    @cached_property
    def dimensions(self) -> frozenset[str]:
        return frozenset(atom.dimension for atom in self.atoms)


_ADULTS = Measure("age", (Span(CHILD.high, 150),), stated=False)

Scope = tuple[Condition, ...]  # all of which must hold


def dimensions_of(scope: Scope) -> frozenset[str]:
    return frozenset(name for each in scope if each.mode != "optional" for name in each.dimensions)


def atoms_of(scope: Scope, dimension: str) -> Iterator[Atom]:
    """Those that the scope asks for, and does not deny."""
    wanted = (each for each in scope if each.mode in ("plain", "medicated"))
    return (atom for each in wanted for atom in each.atoms if atom.dimension == dimension)


def spans_of(scope: Scope, dimension: str) -> list[Span]:
    return [span for atom in atoms_of(scope, dimension) if isinstance(atom, Measure) for span in atom.spans]


def values_of(scope: Scope, dimension: str) -> frozenset[str]:
    found = [atom.values for atom in atoms_of(scope, dimension) if isinstance(atom, Choice)]
    return (frozenset.intersection(*found) or found[-1]) if found else frozenset()


def phrases_of(scope: Scope) -> Iterator[Phrase]:
    """Those that it does not deny."""
    atoms = (atom for each in scope if each.mode != "denied" for atom in each.atoms)
    return (
        phrase for atom in atoms if isinstance(atom, Wording) for each in atom.alternatives for phrase in each
    )


def words_of(scope: Scope) -> frozenset[str]:
    return frozenset(word for phrase in phrases_of(scope) for word in phrase.words)


def is_a_scrap(condition: Condition) -> bool:
    """A heading with three bands of weight is the tail of a table."""
    bands = (
        atom.spans for atom in condition.atoms if isinstance(atom, Measure) and atom.dimension == "weight"
    )
    return condition.heading and any(len(spans) > 2 for spans in bands)


def _replaces(inner: Atom, outer: Atom) -> bool:
    """A heading has ended where the text beneath it contradicts it, or speaks of a wider range in figures."""
    if isinstance(inner, Measure) and isinstance(outer, Measure):
        apart = not any(ours.overlaps(theirs) for ours in inner.spans for theirs in outer.spans)
        wider = all(any(ours.contains(theirs) for ours in inner.spans) for theirs in outer.spans)
        if outer.spans in ((NORMAL_KIDNEY,), (NORMAL_LIVER,)) and not outer.stated:
            return True
        graded = inner.dimension == "kidney" and not outer.stated
        # "Juvenile arthritis" above "3 to 16 years"
        younger = (
            inner.dimension == "age" and not outer.stated and 0 < inner.spans[0].low < outer.spans[0].low
        )
        return apart or (inner.stated and (wider or graded or younger))
    return isinstance(inner, Choice) and isinstance(outer, Choice) and not inner.values & outer.values


def _lapses(outer: Condition, inner: Scope) -> bool:
    """Where the layout leaves it open whether a label still holds, it has ended at the next of its kind."""
    denied = any(each.mode == "denied" and each.dimensions == outer.dimensions for each in inner)
    if outer.dimensions == {"dialysis"} and (denied or any(s.low >= 15 for s in spans_of(inner, "kidney"))):
        return True
    if outer.sure:
        return False
    stated = [each for each in inner if each.mode == "plain"]
    if outer.dimensions == {"words"}:
        absent = any(phrase.absent for phrase in phrases_of((outer,)))
        return not absent and any(each.heading and words_of((each,)) for each in stated)
    if outer.dimensions <= _ORGANS and any(each.heading and each.dimensions & _ORGANS for each in stated):
        return True
    figures = {
        atom.dimension for each in stated for atom in each.atoms if isinstance(atom, Measure) and atom.stated
    }
    if outer.dimensions <= {"age", "weight", "gestation"}:
        return "age" in figures
    if outer.dimensions == {"route"} and values_of(inner, "route") in VAGUE_INJECTIONS:
        return False  # "After the injection" names no other route.
    return (outer.dimensions == {"dialysis"} and "kidney" in figures) or outer.dimensions <= dimensions_of(
        inner
    ) & {"route", "phase", "aim"}


def _is_replaced(outer: Condition, inner: Scope) -> bool:
    rivals = (
        each for each in inner if each.mode == outer.mode == "plain" and each.dimensions == outer.dimensions
    )
    return any(_replaces(each.atoms[0], outer.atoms[0]) for each in rivals) or _lapses(outer, inner)


def nested(outer: Scope, inner: Scope) -> Scope:
    """Both hold, except where the inner takes the outer's place."""
    # "Treatment" is also the word for a course of prophylaxis.
    if values_of(outer, "aim") == {"prophylaxis"}:
        inner = tuple(each for each in inner if each.dimensions != {"aim"} or each.heading)
    # Under "Adults (17 years and older)", "adults" begin at 17.
    if any(0 < span.low < CHILD.high < span.high for span in spans_of(outer, "age")):
        inner = tuple(each for each in inner if each.atoms != (_ADULTS,))
    kept = tuple(each for each in outer if not _is_replaced(each, inner))
    return (*kept, *(each for each in inner if each not in kept))


def unsure(scope: Scope) -> Scope:
    return tuple(replace(condition, sure=False) for condition in scope)
