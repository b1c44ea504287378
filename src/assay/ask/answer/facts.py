"""What one sentence states, in the terms by which a claim is held against its passage."""

import re
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any

from rapidfuzz.distance import Prefix

from assay.ask.answers import Language
from assay.ask.language.grammar import (
    ALTERNATIVES,
    DRINKING,
    FUNCTION_WORDS,
    NEGATIONS,
    NEUTRAL_WORDS,
    NOT_NEGATIONS,
    PREPOSITIONS,
    REWORDINGS,
)
from assay.ask.language.quantities import Amount, measures
from assay.ask.language.words import Phrases, Text, tidy
from assay.ask.profile import Profile, looks_like_name

_REFERENCES = re.compile(
    r"\[ ?see [^\]]*\]|\( ?see [^)]*\)|\( ?\d{1,2}(?:\.\d{1,2})?(?: ?, ?\d{1,2}(?:\.\d{1,2})?)* ?\)",
    re.IGNORECASE,
)
_USUAL_FORMS = [
    (re.compile(pattern, re.IGNORECASE), usual)
    for pattern, usual in (
        ("n['\u2019]t\\b", " not"),
        (r"\bmax\.", "max"),
        (r"\b(two|three|four|five|ten|\d+)[ -]?fold\b", r"\1 times"),
        (r"\bone in\b", "1 in"),
        (r"\ba hundred\b", "100"),
        (r"\b(?:at )?intervals of\b", "every"),
        (r"\b(mỗi (?:ngày|tuần|tháng)) (một|hai|ba|\d) lần", r"\2 lần \1"),
    )
]


class Facts:
    def __init__(self, text: str, language: Language, profile: Profile) -> None:
        text = tidy(_REFERENCES.sub(" ", text))
        for pattern, usual in _USUAL_FORMS:
            text = pattern.sub(usual, text)
        self.text = Text(text, language)
        self.profile = profile
        self.amounts, intervals = measures(text, language)
        # The "/min" of a clearance is part of its unit.
        self.intervals = [each for each in intervals if not text[: each.start].lower().endswith("ml")]

    def places(self, phrases: Phrases[Any]) -> set[int]:
        return {place for match in phrases.every(self.text) for place in match.places}

    def _within(self, spans: Sequence[tuple[int, int]]) -> set[int]:
        return {n for n, (start, _) in enumerate(self.text.spans) if any(a <= start < b for a, b in spans)}

    @cached_property
    def measured(self) -> set[int]:
        """The places of its amounts."""
        return self._within([(amount.start, amount.end) for amount in self.amounts])

    @cached_property
    def limits(self) -> set[int]:
        return self.places(self.profile.limit_words)

    @cached_property
    def negations(self) -> list[int]:
        others = self.limits | self.places(NOT_NEGATIONS)
        return [match.places[0] for match in NEGATIONS.find(self.text) if match.places[0] not in others]

    @cached_property
    def alternatives(self) -> set[int]:
        """Each "or", but for that of a bound such as "65 or older"."""
        before_sides = {place - 1 for place in self.places(self.profile.sides)}
        bounds = {place for place in before_sides if place - 1 in self.measured}
        return self.places(ALTERNATIVES) - self.measured - bounds

    @cached_property
    def exceeds(self) -> bool:
        """Whether it speaks of going over something, other than to forbid it."""
        return any(
            stem == "exceed" and place not in self.limits for place, stem in enumerate(self.text.stems)
        )

    def qualifiers(self, kind: str) -> list[str]:
        drinks = self.places(DRINKING)
        found = (
            match.value
            for match in self.profile.stated.find(self.text)
            if not drinks.intersection(match.places)
        )
        return [name for name in dict.fromkeys(found) if name.startswith(kind)]

    @cached_property
    def sides(self) -> list[tuple[int, int]]:
        """Each is a pair of opposites, and which of the two."""
        idioms = {n for match in REWORDINGS.every(self.text) if len(match.places) > 1 for n in match.places}
        covered = self.limits | self.places(self.profile.stated) | idioms
        return [
            match.value
            for match in self.profile.sides.find(self.text)
            if not covered.issuperset(match.places)
        ]

    @cached_property
    def content_places(self) -> list[int]:
        """Of the words that no other check covers."""
        timed = self._within([(interval.start, interval.end) for interval in self.intervals])
        skipped = self.limits | self.measured | timed
        for phrases in (FUNCTION_WORDS, NEUTRAL_WORDS, NEGATIONS):
            skipped |= self.places(phrases)
        return [n for n in range(len(self.text.words)) if n not in skipped]

    @cached_property
    def meanings(self) -> list[set[Hashable]]:
        meanings: list[set[Hashable]] = [{stem} for stem in self.text.stems]
        groups: tuple[Phrases[Any], ...] = (
            self.profile.equivalents,
            self.profile.stated,
            self.profile.sides,
            REWORDINGS,
        )
        for number, phrases in enumerate(groups):
            for match in phrases.find(self.text):
                for place in match.places:
                    meanings[place].add((number, match.value))
        return meanings

    def places_of(self, other: "Facts", place: int) -> list[int]:
        """Where this says what the other says with that word."""
        meanings, word = other.meanings[place], other.text.words[place]
        found = [n for n, own in enumerate(self.meanings) if own & meanings]
        if found or looks_like_name(word, self.profile):
            return found
        return [n for n, own in enumerate(self.text.stems) if _are_kin(other.text.stems[place], own)]

    def is_link(self, place: int) -> bool:
        """Whether the word stands as "occurs" does in "nausea occurs in 8%"."""
        prepositions, after = self.places(PREPOSITIONS), place + 1
        leads_on = after in prepositions or after in self.measured
        is_object = not prepositions.isdisjoint((place - 1, place - 2))
        return place > 0 and leads_on and self.text.before(after) == " " and not is_object

    def bound(self, amount: Amount) -> str:
        """ "The maximum daily dose is 4 g" bounds it as "up to 4 g" does."""
        since = max((other.end for other in self.amounts if other.end <= amount.start), default=0)
        lead = Text(re.split(r"[.;] ", self.text.text[since : amount.start])[-1], self.text.language)
        return "below" if self.profile.limit_words.every(lead) else amount.bound


def _are_kin(first: str, second: str) -> bool:
    """ "Resolves" restates "resolution". "Hyperkalemia" shares too little with "hypertension"."""
    return Prefix.similarity(first, second) >= max(5, 0.7 * max(len(first), len(second)))
