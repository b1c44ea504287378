"""The patient: what is known of who is to be treated, for what and how."""

import math
from dataclasses import dataclass, field, replace

from assay.ask.domains.drugs.scopes import (
    CHILD,
    FAILED_KIDNEY,
    NORMAL_LIVER,
    PRETERM,
    TERM,
)
from assay.ask.language.ranges import Span

NEONATE = Span(0, 0.08)
# Without an age in figures, an adult is not taken to be elderly.
WORKING_AGE = Span(18, 65)
ELDERLY_FROM = 60
TYPICAL = {"age": Span.at(40), "weight": Span.at(70), "kidney": Span.at(100), "liver": Span.at(0)}
ADULT_WEIGHT = Span(40, 400)
HEALTHY_KIDNEY, POOR_KIDNEY = Span(90, math.inf), Span(0, 60)
TERM_WEIGHT = 2.5
# From so many kilograms, a child is at least so many years old. Wide on purpose: they only rule out.
_OLDER_BY_WEIGHT = ((6.5, 0.1), (10, 0.35), (13, 0.7), (16, 1.2), (20, 2), (30, 5), (40, 7))
_ADULT_FROM = 50  # kg, when nothing is said of age


@dataclass(frozen=True)
class Patient:
    spans: dict[str, Span] = field(default_factory=dict)  # by dimension, as they were said
    choices: dict[str, frozenset[str]] = field(default_factory=dict)
    # The clinical words of no dimension, with how each was typed. The sets below hold some of them.
    words: dict[str, str] = field(default_factory=dict)
    history: dict[str, str] = field(default_factory=dict)  # the same, for what is no longer being treated
    pairs: frozenset[tuple[str, str]] = frozenset()  # of words that stood side by side
    kin: dict[str, list[str]] = field(default_factory=dict)  # a medicine's classes and other names
    classes: dict[str, list[frozenset[str]]] = field(default_factory=dict)  # the words of each of those
    terms: frozenset[str] = frozenset()  # terms of art
    everyday: frozenset[str] = frozenset()  # words of ordinary talk
    denied: frozenset[str] = frozenset()
    lacks: dict[str, str] = field(default_factory=dict)  # denied and not understood, as in "no urine"
    treated: frozenset[str] = frozenset()  # what is to be treated
    alongside: frozenset[str] = frozenset()  # other medicines, and illnesses that are not being treated
    present: frozenset[str] = frozenset()  # what the patient has, whether or not it is being treated
    allergens: frozenset[str] = frozenset()
    allergic: bool = False
    frequency: Span | None = None
    wants_limit: bool = False
    proposed: tuple[str, ...] = ()  # doses and strengths that the question names, and a model's guesses
    unread: tuple[str, ...] = ()  # other figures that were not understood, or that contradict each other
    remarks: tuple[str, ...] = ()  # what was told in ordinary words, and not understood
    doubted: dict[str, str] = field(default_factory=dict)  # the words that leave the age or weight in doubt
    said: dict[str, str] = field(default_factory=dict)  # by dimension
    younger_by_weight: tuple[tuple[float, float], ...] = ()

    @property
    def weight(self) -> float | None:
        span = self.spans.get("weight")
        return round(span.low, 1) if span and span.high - span.low < 0.01 else None

    @property
    def years(self) -> float | None:
        span = self.spans.get("age")
        return span.low if span and span.high - span.low < 0.001 else None

    @property
    def is_described(self) -> bool:
        return bool(self.spans) or self.allergic or bool({"dialysis", "breastfeeding"} & self.choices.keys())

    @property
    def facts(self) -> list[str]:
        """The words that are about the patient. With none described, others may say what is asked."""
        told = self.present | self.alongside | self.terms
        return [word for word in self.words if self.is_described or word in told]

    def phrases(self, words: list[str]) -> list[str]:
        """As they were typed, with those that stood side by side together."""
        found: list[str] = []
        for before, word in zip(["", *words], words, strict=False):
            beside = (before, word) in self.pairs
            found.append(f"{found.pop()} {self.words[word]}" if beside else self.words[word])
        return found

    def with_history(self) -> "Patient":
        earlier = self.history.keys() - self.words.keys() - self.denied
        words = {word: said for word, said in self.history.items() if word in earlier} | self.words
        return replace(self, words=words, present=self.present | earlier) if earlier else self

    @property
    def age_by_weight(self) -> Span:
        weight = self.spans.get("weight", Span(0, math.inf))
        low = max((years for kilograms, years in _OLDER_BY_WEIGHT if weight.low >= kilograms), default=0)
        high = min(
            (years for kilograms, years in self.younger_by_weight if weight.high <= kilograms), default=150
        )
        return Span(low, high)

    @property
    def age(self) -> Span:
        said, weight = self.spans.get("age"), self.spans.get("weight")
        if said is None and "gestation" in self.spans:
            said = NEONATE if self.spans["gestation"] != TERM else CHILD
        if said is None and (weight is None or weight.low >= _ADULT_FROM or "pregnancy" in self.spans):
            return WORKING_AGE
        if said == CHILD and weight is None:
            return Span(NEONATE.high, CHILD.high)
        said = said or (CHILD if weight and weight.high <= ADULT_WEIGHT.low else Span(0, WORKING_AGE.high))
        if said.contains(WORKING_AGE) and said.low >= WORKING_AGE.low:
            return WORKING_AGE
        return (
            said.within(self.age_by_weight)
            if self.years is None and said.overlaps(self.age_by_weight)
            else said
        )

    @property
    def is_child(self) -> bool:
        return self.age.high <= CHILD.high

    @property
    def is_preterm(self) -> bool:
        return PRETERM.contains(self.spans.get("gestation", TERM)) and self.age.low < 1

    @property
    def is_elderly(self) -> bool:
        return self.age.low >= ELDERLY_FROM

    def span(self, dimension: str) -> Span | None:
        """What was said, or else what follows from it. None means that it does not apply, as pregnancy."""
        if dimension == "age":
            return self.age
        if dimension in self.spans:
            return self.spans[dimension]
        if dimension == "gestation":
            grown = self.age.low > 0.25 or self.spans.get("weight", Span(0, 1)).low >= TERM_WEIGHT
            return TERM if grown else Span(PRETERM.low, TERM.high)
        return {
            "weight": Span(0, ADULT_WEIGHT.high) if self.age.low < CHILD.high else ADULT_WEIGHT,
            "kidney": FAILED_KIDNEY if self.choices.get("dialysis") else HEALTHY_KIDNEY,
            "liver": NORMAL_LIVER,
        }.get(dimension)

    def asks(self, dimension: str, value: str) -> bool:
        """For this value, and no other."""
        return self.choices.get(dimension) == frozenset([value])

    def as_adult(self) -> "Patient":
        return replace(self, spans=self.spans | {"age": WORKING_AGE})
