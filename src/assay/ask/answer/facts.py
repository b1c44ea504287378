"""What one sentence states, in the terms by which a claim is held against its passage."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any

from rapidfuzz.distance import Prefix

from assay.ask.answer.vocabulary import (
    ALTERNATIVES,
    BEFORE_AMOUNTS,
    CLAUSES,
    CONJUNCTIONS,
    DRINKING,
    FREE,
    MEASURING,
    MODALITIES,
    NOT_NEGATIONS,
    PREPOSITIONS,
    REWORDINGS,
)
from assay.ask.answers import Language
from assay.ask.language.grammar import NEGATIONS
from assay.ask.language.quantities import MINUTES, Amount, measures
from assay.ask.language.words import Phrases, Text, stem, tidy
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
        (r"\ba (?:concentration|dose|dosage) of (?=\d)", ""),
        (r"\b(before|prior to) (?:starting|beginning|initiating)(?: treatment| therapy)?\b", r"\1 treatment"),
        (r"\bat ((?:\w+ )?risk)\b", r"\1"),
        (r"\b(?:vì vậy|do đó)\b", "và"),
        (r"\b(?<=before )(?:treatment|therapy) (?:starts|begins)\b", "treatment"),
        (r"\bwith (?:caution|care)\b", "carefully"),
        (r"(?<=known )if\b", "whether"),
        (r"\bfrequent\b", "common"),
        (r"\ba (few|little)\b", "some"),
        (r"\bonce (\w+ed),", r"\1"),
        (r"\btrimester of pregnancy\b", "trimester"),
        (r"(?<=[a-z])ae(?=m)", "e"),
        (r"\b(mỗi (?:ngày|tuần|tháng)) (một|hai|ba|\d) lần", r"\2 lần \1"),
    )
]
_COMPARISON = re.compile(
    r"(?i)\b(?P<denied>(?:no|not|never|không)(?: be| to| được)? )?(?:"
    r"(?P<upwards>(?:more|greater|higher|longer|older|later) than|in excess of|over|above|beyond|quá|trên)"
    r"|(?:less|fewer|lower|shorter|younger|sooner|earlier) than|under|below|dưới|ít hơn)\b"
)
# A stemmer takes "hepatitis" for "hepatic".
_DISEASE = re.compile(r"\w{3,}(?:itis|osis|emia|penia|oma|uria|pathy)", re.IGNORECASE)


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
        return any(root == "exceed" and n not in self.limits for n, root in enumerate(self.text.stems))

    @cached_property
    def comparisons(self) -> Counter[tuple[bool, bool]]:
        """By whether each is upwards, and whether it is denied. Such a "not" counts as no negation."""
        return Counter((bool(m["upwards"]), bool(m["denied"])) for m in _COMPARISON.finditer(self.text.text))

    @cached_property
    def routes(self) -> set[int]:
        named = (match for match in self.profile.stated.find(self.text) if match.value.startswith("route"))
        return {place for match in named for place in (match.places[0], match.places[-1])}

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
        covered = self.limits | self.places(self.profile.stated) | self.idioms
        return [
            match.value
            for match in self.profile.sides.find(self.text)
            if not covered.issuperset(match.places)
        ]

    @cached_property
    def idioms(self) -> set[int]:
        """The places of phrases such as "lead to", whose small words are no grammar."""
        return {n for match in REWORDINGS.every(self.text) if len(match.places) > 1 for n in match.places}

    @cached_property
    def timed(self) -> set[int]:
        return self._within([(interval.start, interval.end) for interval in self.intervals])

    @cached_property
    def content_places(self) -> list[int]:
        """Of its terms: each word that is neither free nor covered by another check."""
        figures = self.measured | self.timed
        near_figures = {place + step for place in figures for step in (-2, -1, 1, 2)}
        bounds = (m.places for m in self.profile.sides.find(self.text) if m.places[-1] + 1 in self.measured)
        skipped = {place for places in bounds for place in places}
        skipped |= self.limits | figures | (self.places(MEASURING) & near_figures)
        for phrases in (FREE, NEGATIONS, PREPOSITIONS, BEFORE_AMOUNTS, ALTERNATIVES, CONJUNCTIONS):
            skipped |= self.places(phrases)
        for grammar, kinds in ((CLAUSES, ("condition", "comparison", "main")), (MODALITIES, ("condition",))):
            skipped |= {n for match in grammar.find(self.text) if match.value in kinds for n in match.places}
        return [n for n in range(len(self.text.words)) if n not in skipped]

    @cached_property
    def meanings(self) -> list[set[Hashable]]:
        words = zip(self.text.words, self.text.stems, strict=True)
        meanings: list[set[Hashable]] = [{w.lower() if _DISEASE.fullmatch(w) else root} for w, root in words]
        groups: tuple[Phrases[Any], ...] = (
            self.profile.equivalents,
            self.profile.stated,
            self.profile.sides,
            REWORDINGS,
            MODALITIES,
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
        return [n for n, own in enumerate(self.text.words) if _are_kin(word, own)]

    def bound(self, amount: Amount) -> str:
        """ "The maximum daily dose is 4 g" bounds it as "up to 4 g" does."""
        since = max((other.end for other in self.amounts if other.end <= amount.start), default=0)
        lead = Text(re.split(r"[.;] ", self.text.text[since : amount.start])[-1], self.text.language)
        return "below" if self.profile.limit_words.every(lead) else amount.bound


def is_equal(first: Amount, second: Amount) -> bool:
    """ "1 g" is "1,000 mg", and "1 hour" is "60 minutes"."""
    if first.unit in MINUTES and second.unit in MINUTES and not (first.low_unit or second.low_unit):
        ours, theirs = (
            (each.low * MINUTES[each.unit], each.high * MINUTES[each.unit]) for each in (first, second)
        )
        return ours == theirs
    return (first.value, first.doubtful) == (second.value, second.doubtful)


def _are_kin(first: str, second: str) -> bool:
    """ "Resolves" restates "resolution": their stems differ by no more than an ending."""
    roots = stem(first), stem(second)
    is_disease = _DISEASE.fullmatch(first) or _DISEASE.fullmatch(second)
    return not is_disease and Prefix.similarity(*roots) >= max(5, *(len(root) - 2 for root in roots))
