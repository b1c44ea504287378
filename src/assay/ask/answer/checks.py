"""Whether a claim says what its evidence says.

A claim may reword its passage, but its facts must be the passage's own, and in the same order. What cannot
be told is turned down, since the passage itself can always be shown instead.
"""

import re
from collections.abc import Sequence, Set
from dataclasses import dataclass, replace
from itertools import combinations, groupby

from assay.ask.answer.facts import Facts, is_equal
from assay.ask.answer.structure import check_structure
from assay.ask.answer.vocabulary import (
    GIVING,
    HAPPENING,
    LENIENT_BANS,
    LOOSE_OPPOSITES,
    MODALITIES,
    OBLIGING,
    PERMITTING,
    PREDICTING,
    STRICT_BANS,
    SUFFERING,
    TOGETHER,
)
from assay.ask.answers import Language
from assay.ask.language.quantities import DOSE_UNITS, Amount
from assay.ask.language.words import Phrases, stems
from assay.ask.profile import Profile, looks_like_name
from assay.evidence import Check, find_quote

MAX_PARTS = 5

# It answers the question, which no passage can confirm.
_VERDICT = re.compile(r"(?i)^(?:yes|no|có|không|được|vâng)[.,!:] +")
_PARTS = re.compile(r"(?<!max\.)(?<=[;.]) (?=\w)")


@dataclass(frozen=True)
class Ground:
    """What a claim cites."""

    text: str
    context: Sequence[str]  # shown with the claim, so it may be repeated or left out
    names: Sequence[str]  # the entity's own
    language: Language


def check_claim(claim: str, quote: str, ground: Ground, profile: Profile) -> dict[str, Check]:
    """Every check by name. The claim stands only if all have passed."""
    said, source = Facts(claim, ground.language, profile), Facts(ground.text, ground.language, profile)
    context = Facts(" ; ".join(ground.context), ground.language, profile)
    dosed = any(amount.base in DOSE_UNITS for amount in source.amounts)
    own = {word for name in ground.names for word in stems(name)}
    found = quote == ground.text or find_quote(quote, ground.text)
    return {
        "quote": Check.passed() if found else Check.failed("the quote is not in the cited passage"),
        "entity": _entity(said, source, context, own),
        "numbers": _numbers(said, source, context),
        "population": _qualifiers("population", said, source, context, needed=True),
        "route": _qualifiers("route", said, source, context, needed=False),
        "form": _qualifiers("form", said, source, context, needed=dosed),
        "negation": _negation(said, source, context),
        "direction": _direction(said, source, context),
        "wording": _wording(said, source, context, own),
        "structure": check_structure(said, source, own),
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


def _entity(said: Facts, source: Facts, context: Facts, own: Set[str]) -> Check:
    def named(facts: Facts) -> list[str]:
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
    return Check.passed()


def _numbers(said: Facts, source: Facts, context: Facts) -> Check:
    left = list(source.amounts)
    used: list[Amount] = []
    for amount in said.amounts:
        written = said.text.text[amount.start : amount.end]
        match = next(
            (other for other in left if is_equal(other, amount)),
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


def _qualifiers(kind: str, said: Facts, source: Facts, context: Facts, *, needed: bool) -> Check:
    ours, theirs, around = (facts.qualifiers(kind) for facts in (said, source, context))
    if added := [name for name in ours if name not in theirs and name not in around]:
        return Check.failed(f"the passage is not about {said.profile.label(added[0], 'en')}")
    mentions = [[m.value for m in f.profile.stated.find(f.text) if m.value in theirs] for f in (said, source)]
    if needed and set(ours) - set(theirs) and len(mentions[0]) < len(mentions[1]):
        return Check.failed("it puts the heading's population in place of the passage's own")
    if dropped := [name for name in theirs if name not in ours and (needed or ours)]:
        return Check.failed(f"it leaves out that this is about {said.profile.label(dropped[0], 'en')}")
    if needed and len(theirs) > 1:
        runs = [[name for name, _ in groupby(names)] for names in mentions]
        if runs[0] != runs[1]:
            return Check.undecided("it names them in another order")
    return Check.passed()


def _negation(said: Facts, source: Facts, context: Facts) -> Check:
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
    added, lost = said.comparisons - source.comparisons, source.comparisons - said.comparisons
    if any((is_upwards, not is_denied) in lost for is_upwards, is_denied in added):
        return Check.failed("a comparison is turned round")
    if _trades(said, source, STRICT_BANS, LENIENT_BANS):
        return Check.failed("it forbids more or less strictly than the passage")
    return Check.passed()


def _direction(said: Facts, source: Facts, context: Facts) -> Check:
    for pair in {pair for pair, _ in (*said.sides, *source.sides)}:
        ours, theirs, around = (
            [side for other, side in facts.sides if other == pair] for facts in (said, source, context)
        )
        # "Starting" may come in as mere grammar, and so may "before" beside an "after". "Severe" may not.
        may_be_grammar = said.profile.opposites[pair][0][0] in LOOSE_OPPOSITES or bool(theirs)
        loose = may_be_grammar and ours[: len(theirs)] == theirs
        added = set(ours) - {*theirs, *around} and not loose
        if set(theirs) - set(ours) or added or (len(theirs) > 2 and not _in_order(ours, theirs)):
            words = " or ".join(side[0] for side in said.profile.opposites[pair])
            return Check.failed(f"it differs from the passage on {words}")
    return Check.passed()


def _unmatched(facts: Facts, other: Facts, context: Facts, own: Set[str]) -> list[int]:
    """Its content words that neither the other nor the context has, apart from the entity's `own` names."""
    known = set().union(own, *context.meanings)
    return [
        place
        for place in facts.content_places
        if not facts.meanings[place] & known and not other.places_of(facts, place)
        if not (other.places(HAPPENING) and _is_its_effect(facts, place, own))
    ]


def _is_its_effect(facts: Facts, place: int, own: Set[str]) -> bool:
    """In the entity's own entry, "it causes a rash" says what "a rash occurs" does."""
    subject = {facts.text.stems[earlier] for earlier in facts.content_places if earlier < place}
    return facts.text.words[place].lower() in ("cause", "causes", "gây") and subject <= own


def _wording(said: Facts, source: Facts, context: Facts, own: Set[str]) -> Check:
    if new := _unmatched(said, source, context, own):
        return Check.undecided(f"the passage does not say “{said.text.words[new[0]]}”")
    if _trades_effect_for_use(said, source):
        return Check.failed("it takes what happens for what is given, or the reverse")
    if _trades(said, source, OBLIGING, PREDICTING):
        return Check.failed("it takes an instruction for a fact, or the reverse")
    if reason := _changed_force(said, source, context):
        return Check.failed(reason)
    # Any word may narrow what is said, as "unopened" does "bottles".
    if lost := _unmatched(source, said, context, own):
        return Check.undecided(f"it leaves out “{source.text.words[lost[0]]}”")
    if repeated := [n for n in said.content_places if _is_repeated(n, said, source, context, own)]:
        return Check.undecided(f"it says “{said.text.words[repeated[0]]}” more often than the passage")
    return Check.passed()


def _trades(said: Facts, source: Facts, *kinds: Phrases[bool]) -> bool:
    """One has a word of the first kind alone, and the other one of the second."""
    ours, theirs = (tuple(bool(facts.places(kind)) for kind in kinds) for facts in (said, source))
    return {ours, theirs} == {(True, False), (False, True)}


def _trades_effect_for_use(said: Facts, source: Facts) -> bool:
    """The verbs of "a rash occurs" and of "take it for a rash" are both free, but not for each other."""
    return any(
        one.places(HAPPENING) and other.places(GIVING) and not other.places(SUFFERING)
        for one, other in ((said, source), (source, said))
    )


def _is_repeated(place: int, said: Facts, source: Facts, context: Facts, own: Set[str]) -> bool:
    """A second use of a word can say something new with nothing but the passage's words."""
    is_given = said.text.stems[place] in own or bool(context.places_of(said, place))
    ours = sum(said.text.stems[other] == said.text.stems[place] for other in said.content_places)
    return not is_given and ours > max(1, len(source.places_of(said, place)))


def _changed_force(said: Facts, source: Facts, context: Facts) -> str | None:
    """A condition that is dropped, or a doubt, a certainty or a leave that is added."""
    ours, theirs = set(MODALITIES.values(said.text)), set(MODALITIES.values(source.text))
    # "Together with X" says "when X is given too", and "up to" says "may".
    if TOGETHER.every(said.text) and TOGETHER.every(source.text):
        ours.add("condition")
    if source.limits or PERMITTING.every(source.text):
        theirs |= ours & {"possibility"}
    if dropped := theirs - ours:
        return f"it drops the passage's {min(dropped)}"
    allowed = {*theirs, *MODALITIES.values(context.text), "condition"}
    return f"the passage has no such {min(ours - allowed)}" if ours - allowed else None
