"""Whether a claim says what its evidence says.

A claim may reword its passage, but its facts must be the passage's own, and in the same order. What cannot
be told is turned down, since the passage itself can always be shown instead.
"""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, groupby
from typing import Any

from rapidfuzz.distance import Prefix

from assay.ask.answers import Language
from assay.ask.language.grammar import (
    CONDITIONS,
    DRINKING,
    FUNCTION_WORDS,
    LOOSE_OPPOSITES,
    NEGATIONS,
    NEUTRAL_WORDS,
    NOT_NEGATIONS,
    REWORDINGS,
    TOGETHER,
)
from assay.ask.language.quantities import DOSE_UNITS, MINUTES, Amount, measures
from assay.ask.language.words import Phrases, Text, stem, stems, tidy
from assay.ask.profile import Profile, looks_like_name
from assay.evidence import Check, find_quote

KEPT_WITH_A_DOSE = 0.7  # of the passage's content words
KEPT = 0.5
MAX_PARTS = 5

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
# It answers the question, which no passage can confirm.
_VERDICT = re.compile(r"(?i)^(?:yes|no|có|không|được|vâng)[.,!:] +")
_PARTS = re.compile(r"(?<!max\.)(?<=[;.]) (?=\w)")
_CLAUSES = re.compile(r"[;:]|[.,] | (?=but |and |nhưng |và )")


@dataclass(frozen=True)
class Ground:
    """What a claim cites."""

    text: str
    context: Sequence[str]  # shown with the claim, so it may be repeated or left out
    names: Sequence[str]  # the entity's own
    language: Language


class _Facts:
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

    @cached_property
    def limits(self) -> set[int]:
        return self.places(self.profile.limit_words)

    @cached_property
    def negations(self) -> list[int]:
        others = self.limits | self.places(NOT_NEGATIONS)
        return [match.places[0] for match in NEGATIONS.find(self.text) if match.places[0] not in others]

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
        return [
            match.value
            for match in self.profile.sides.find(self.text)
            if not (self.limits | self.places(self.profile.stated)).issuperset(match.places)
        ]

    @cached_property
    def content_words(self) -> list[tuple[str, set[Hashable]]]:
        """The words that no other check covers, each with what it may be matched by."""
        measured = [(a.start, a.end) for a in self.amounts] + [(i.start, i.end) for i in self.intervals]
        skipped = self.limits | {
            n for n, (start, _) in enumerate(self.text.spans) if any(a <= start < b for a, b in measured)
        }
        for phrases in (FUNCTION_WORDS, NEUTRAL_WORDS, NEGATIONS):
            skipped |= self.places(phrases)
        return [(word, self.meanings[n]) for n, word in enumerate(self.text.words) if n not in skipped]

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

    def bound(self, amount: Amount) -> str:
        """ "The maximum daily dose is 4 g" bounds it as "up to 4 g" does."""
        since = max((other.end for other in self.amounts if other.end <= amount.start), default=0)
        lead = Text(re.split(r"[.;] ", self.text.text[since : amount.start])[-1], self.text.language)
        return "below" if self.profile.limit_words.every(lead) else amount.bound


def check_claim(claim: str, quote: str, ground: Ground, profile: Profile) -> dict[str, Check]:
    """Every check by name. The claim stands only if all have passed."""
    said, source = _Facts(claim, ground.language, profile), _Facts(ground.text, ground.language, profile)
    context = _Facts(" ; ".join(ground.context), ground.language, profile)
    dosed = any(amount.base in DOSE_UNITS for amount in source.amounts)
    found = quote == ground.text or find_quote(quote, ground.text)
    return {
        "quote": Check.passed() if found else Check.failed("the quote is not in the cited passage"),
        "entity": _entity(said, source, context, ground.names),
        "numbers": _numbers(said, source, context),
        "population": _qualifiers("population", said, source, context, needed=True),
        "route": _qualifiers("route", said, source, context, needed=False),
        "form": _qualifiers("form", said, source, context, needed=dosed),
        "negation": _negation(said, source, context),
        "direction": _direction(said, source, context),
        "wording": _wording(said, source, context, ground.names, dosed),
    }


def restatement(claim: str, quote: str, ground: Ground, profile: Profile) -> tuple[str, dict[str, Check]]:
    """The text to show, and its checks.

    A claim may reword some clauses: the others stay as the source has them.
    """
    claim = _VERDICT.sub("", claim)
    claim = claim[:1].upper() + claim[1:]
    checks, parts = check_claim(claim, quote, ground, profile), _PARTS.split(ground.text)
    if all(checks.values()) or not checks["quote"] or len(parts) > MAX_PARTS:
        return claim, checks
    for start, end in combinations(range(len(parts) + 1), 2):
        part = replace(ground, text=" ".join(parts[start:end]))
        if all((own := check_claim(claim, part.text, part, profile)).values()):
            return " ".join([*parts[:start], claim, *parts[end:]]), own
    return claim, checks


def _in_order(part: Sequence[object], whole: Sequence[object]) -> bool:
    rest = iter(whole)
    return all(item in rest for item in part)


def _entity(said: _Facts, source: _Facts, context: _Facts, names: Sequence[str]) -> Check:
    own = {word for name in names for word in stems(name)}

    def named(facts: _Facts) -> list[str]:
        pairs = zip(facts.text.words, facts.text.stems, strict=True)
        return list(
            dict.fromkeys(
                "" if stem in own else stem
                for word, stem in pairs
                if stem in own or looks_like_name(word, facts.profile)
            )
        )

    ours, theirs = named(said), named(source)
    if strangers := [name for name in ours if name and name not in (*source.text.stems, *context.text.stems)]:
        return Check.failed(f"the passage does not name {strangers[0]}")
    if any(name and name not in ours for name in theirs):
        return Check.failed("it leaves out something that the passage names")
    # "A raises the level of B" is not "B raises the level of A".
    if not _in_order([name for name in ours if name in theirs], theirs):
        return Check.undecided("it names them in another order")
    return Check.passed()


def _is_equal(first: Amount, second: Amount) -> bool:
    """ "1 g" is "1,000 mg", and "1 hour" is "60 minutes"."""
    if first.unit in MINUTES and second.unit in MINUTES and not (first.low_unit or second.low_unit):
        ours, theirs = (
            (each.low * MINUTES[each.unit], each.high * MINUTES[each.unit]) for each in (first, second)
        )
        return ours == theirs
    return (first.value, first.doubtful) == (second.value, second.doubtful)


def _numbers(said: _Facts, source: _Facts, context: _Facts) -> Check:
    left = list(source.amounts)
    used: list[Amount] = []
    for amount in said.amounts:
        written = said.text.text[amount.start : amount.end]
        match = next(
            (other for other in left if _is_equal(other, amount)),
            None,
        )
        if match is None:
            if any(
                other.value == amount.value and context.bound(other) == said.bound(amount)
                for other in context.amounts
            ):
                continue
            return Check.failed(f"the passage does not give {written}")
        left.remove(match)
        if any(other.value[2] == match.value[2] and other.start > match.start for other in used):
            return Check.undecided(f"{written} stands in another order, so it may go with something else")
        used.append(match)
        if said.bound(amount) != source.bound(match):
            return Check.failed(f"{written} is bounded otherwise in the passage")
        if amount.interval and match.interval and not amount.interval.restates(match.interval):
            return Check.failed(f"{written} has another interval in the passage")
    if left:
        return Check.failed(f"it leaves out {source.text.text[left[0].start : left[0].end]}")
    for interval in said.intervals:
        if not any(interval.restates(other) for other in (*source.intervals, *context.intervals)):
            return Check.failed(f"the passage does not say {said.text.text[interval.start : interval.end]}")
    for interval in source.intervals:
        repeated = not interval.times and any(
            other.period == interval.period and other.times for other in source.intervals
        )
        if not repeated and not any(other.restates(interval) for other in said.intervals):
            return Check.failed(f"it leaves out {source.text.text[interval.start : interval.end]}")
    if len(said.intervals) == len(source.intervals) > 1 and not all(
        a.restates(b) for a, b in zip(said.intervals, source.intervals, strict=True)
    ):
        return Check.undecided("its intervals stand in another order")
    return Check.passed()


def _qualifiers(kind: str, said: _Facts, source: _Facts, context: _Facts, *, needed: bool) -> Check:
    ours, theirs, around = (facts.qualifiers(kind) for facts in (said, source, context))
    if added := [name for name in ours if name not in theirs and name not in around]:
        return Check.failed(f"the passage is not about {said.profile.label(added[0], 'en')}")
    if (
        needed
        and theirs
        and set(ours) - set(theirs)
        and len(said.profile.stated.find(said.text)) <= len(source.profile.stated.find(source.text))
    ):
        return Check.failed("it puts the heading's population in place of the passage's own")
    if dropped := [name for name in theirs if name not in ours and (needed or ours)]:
        return Check.failed(f"it leaves out that this is about {said.profile.label(dropped[0], 'en')}")
    if needed and len(theirs) > 1:
        every = [
            [m.value for m in f.profile.stated.find(f.text) if m.value in theirs] for f in (said, source)
        ]
        runs = [[name for name, _ in groupby(names)] for names in every]
        if runs[0] != runs[1]:
            return Check.undecided("it names them in another order")
    return Check.passed()


def _negation(said: _Facts, source: _Facts, context: _Facts) -> Check:
    ours, theirs = len(said.negations), len(source.negations)
    # An item under "Do not use in:" may take that in.
    if not theirs <= ours <= theirs + len(context.negations):
        return Check.failed(
            "it denies what the passage affirms" if ours > theirs else "it affirms what the passage denies"
        )
    if said.exceeds != source.exceeds:
        return Check.failed("a limit is turned round")
    governed = context.negations and context.text.text.endswith((":", "not use"))
    if governed and ours == theirs and not set(said.text.stems) <= {*source.text.stems, "a", "the"}:
        return Check.undecided("it takes words from a denial above the passage, without the denial")
    bounded = [
        bool(facts.limits) or any(a.bound == "below" for a in facts.amounts) for facts in (said, source)
    ]
    if bounded[0] != bounded[1] and not context.limits:
        return Check.failed("a limit is added or lost")
    if theirs and ours == theirs:
        clauses = [
            _Facts(text, source.text.language, source.profile) for text in _CLAUSES.split(source.text.text)
        ]
        for text in _CLAUSES.split(said.text.text):
            clause = _Facts(text, said.text.language, said.profile)
            if clause.negations and (words := set(clause.text.stems[clause.negations[0] + 1 :])):
                shared = [len(words.intersection(other.text.stems)) for other in clauses]
                if (
                    max(shared)
                    > 1
                    + max(
                        n
                        for n, other in zip(shared, clauses, strict=True)
                        if other.negations or len(clauses) == 1 or not any(c.negations for c in clauses)
                    )
                    * 2
                ):
                    return Check.failed("it denies another part of the passage")
    return Check.passed()


def _direction(said: _Facts, source: _Facts, context: _Facts) -> Check:
    for pair in {pair for pair, _ in (*said.sides, *source.sides)}:
        ours, theirs, around = (
            [side for other, side in facts.sides if other == pair] for facts in (said, source, context)
        )
        # "Before" and "starting" may come in as mere grammar. "Severe" may not.
        loose = said.profile.opposites[pair][0][0] in LOOSE_OPPOSITES and ours[: len(theirs)] == theirs
        added = set(ours) - {*theirs, *around} and not loose
        if set(theirs) - set(ours) or added or (len(set(theirs)) > 1 and not _in_order(ours, theirs)):
            words = " or ".join(side[0] for side in said.profile.opposites[pair])
            return Check.failed(f"it differs from the passage on {words}")
    return Check.passed()


def _has_kin(word: str, source: _Facts) -> bool:
    """ "Resolves" restates "resolution". "Hyperkalemia" shares too little with "hypertension"."""
    root = stem(word)
    shared = (
        Prefix.similarity(root, other) - max(5, 0.7 * max(len(root), len(other)))
        for other in source.text.stems
    )
    return not looks_like_name(word, source.profile) and any(margin >= 0 for margin in shared)


def _wording(said: _Facts, source: _Facts, context: _Facts, names: Sequence[str], dosed: bool) -> Check:
    own = {word for name in names for word in stems(name)}
    known = set().union(own, *source.meanings, *context.meanings)
    if new := [
        word for word, meanings in said.content_words if not meanings & known and not _has_kin(word, source)
    ]:
        return Check.undecided(f"the passage does not say “{new[0]}”")
    # "Together with X" says "when X is given too".
    joined = {"condition"} if TOGETHER.every(said.text) and TOGETHER.every(source.text) else set()
    limited = {"possibility"} if said.limits and source.limits else set()
    if (
        conditions := set(CONDITIONS.values(source.text))
        - set(CONDITIONS.values(said.text))
        - joined
        - limited
    ):
        return Check.failed(f"it drops the passage's {sorted(conditions)[0]}")
    if "doubt" in set(CONDITIONS.values(said.text)) - set(CONDITIONS.values(source.text)):
        return Check.failed("it doubts what the passage states")
    if "certainty" in set(CONDITIONS.values(said.text)) - {
        *CONDITIONS.values(source.text),
        *CONDITIONS.values(context.text),
    }:
        return Check.failed("it is more certain than the passage")
    ours = set().union(own, *said.meanings, *context.meanings)
    kept = sum(bool(meanings & ours) or _has_kin(word, said) for word, meanings in source.content_words)
    if kept < len(source.content_words) * (KEPT_WITH_A_DOSE if dosed else KEPT) or not said.text.words:
        return Check.undecided("it leaves out too much of the passage")
    return Check.passed()
