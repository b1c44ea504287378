"""The ranking stage: which sentence or row answers the question, which limit it, and which are the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from assay.ask.answers import Frame, Role
from assay.ask.language import grammar
from assay.ask.language.quantities import has_dose, has_time
from assay.ask.language.words import LISTS, Text, listed
from assay.ask.profile import Profile, padded
from assay.ask.retrieve.findings import Findings, Pick
from assay.ask.retrieve.meaning import Meaning
from assay.ask.retrieve.search import Concept, Query

LEAD_WORDS = 60
WARNING_WORDS = 150  # a list of contraindications this short is not folded
AROUND, AROUND_WORDS = 12, 150  # passages on each side of the lead, and words in all
CANDIDATES = 60
SAME_FACT = 0.8  # the share of words that two sentences have in common

# What each sign is worth
TOPICS = 3.0
ECHOES = 1.2
HEADING = 0.6  # of a word's worth, when it stands only above the sentence
FACET = 0.5
TYPICAL = 0.7  # it has a phrase of the facet's `answers`
SHAPE = 0.7  # it has the figure, the time or the ruling that was asked for
ASTRAY = 0.5  # what is left of the topics' worth
BOILERPLATE = -2.0
SECOND_HAND = -0.6
ORDER = 0.8
LENGTH = -0.006  # for each word past the thirtieth

_RULINGS = [padded(phrase) for phrase in listed(LISTS["rulings"])]
_BOILERPLATE = [padded(phrase) for phrase in listed(LISTS["boilerplate"])]


@dataclass(frozen=True)
class _Wanted:
    figure: bool
    time: bool
    ruling: bool


def _terms(pick: Pick) -> str:
    return pick.book.terms[pick.number]


def _is_boilerplate(pick: Pick) -> bool:
    """It only points elsewhere, or is a sentence that every document of its kind has."""
    return any(phrase in _terms(pick) for phrase in _BOILERPLATE)


def _share(concepts: Sequence[Concept], picks: Sequence[Pick]) -> list[float]:
    """A word that every candidate has tells none from another."""
    totals, whole = [0.0] * len(picks), 0.0
    heads = [pick.book.head(pick.number) for pick in picks]
    for concept in concepts:
        own = [concept.strength(_terms(pick)) for pick in picks]
        found = [max(each, HEADING * concept.strength(head)) for each, head in zip(own, heads, strict=True)]
        weight = concept.weight * (1 - 0.5 * (sum(map(bool, found)) - 1) / len(picks)) * any(found)
        totals, whole = (
            [total + weight * each for total, each in zip(totals, found, strict=True)],
            whole + weight,
        )
    return [total / max(whole, 4.0) for total in totals]


class _Scorer:
    def __init__(self, frame: Frame, profile: Profile) -> None:
        self._frame, self._profile = frame, profile
        self._asks_for_all = len(frame.mentions) == 1 and not frame.topics and not frame.unknown
        text = Text(
            frame.circumstances[-1] if frame.circumstances else frame.standalone_query, frame.language
        )
        self._wanted = _Wanted(
            *(
                bool(phrases.every(text))
                for phrases in (grammar.ASKS_FIGURE, grammar.ASKS_TIME, grammar.ASKS_WHETHER)
            )
        )

    def _shape(self, pick: Pick) -> float:
        wanted, text = self._wanted, pick.text
        if wanted.time:
            return has_time(text)
        if wanted.figure or self._profile.amounts in self._frame.facets:
            return has_dose(text) or 0.5 * any(map(str.isdigit, _terms(pick)))
        return 0.6 * (wanted.ruling and any(phrase in _terms(pick) for phrase in _RULINGS))

    def _facet(self, pick: Pick) -> float:
        profile, terms, best = self._profile, _terms(pick), 0.0
        for facet in self._frame.facets:
            speaks = any(phrase in terms for phrase in profile.says.get(facet, ()))
            typical = any(phrase in terms for phrase in profile.answers.get(facet, ()))
            own = facet in pick.passage.facets
            # Where a facet has no section, its phrases are all that tell the answer from the text around it.
            listed_elsewhere = profile.facet(facet).pairs and facet in pick.book.facets and self._asks_for_all
            if own or not listed_elsewhere:
                best = max(best, FACET * own + (0.2 if own else 3 * FACET) * speaks + TYPICAL * typical)
        return best * (0.5 if self._frame.hinted else 1)

    def is_astray(self, pick: Pick) -> bool:
        """It stands in a section on something else than what was surely asked, and does not speak of that."""
        frame = self._frame
        sectioned = [
            facet
            for facet in frame.facets
            if facet in pick.book.facets and not self._profile.facet(facet).pairs
        ]
        return bool(sectioned) and not frame.hinted and not self._facet(pick)

    def score(self, pick: Pick, place: int) -> float:
        wordy = LENGTH * max(0, pick.words + sum(text.count(" ") + 1 for text in pick.context) - 30)
        # What is written for patients repeats the label, less exactly.
        wordy += SECOND_HAND * any(
            self._profile.facet(facet).retells
            for facet in pick.passage.facets
            if facet not in self._frame.facets
        )
        return (
            self._facet(pick)
            + SHAPE * self._shape(pick)
            + BOILERPLATE * _is_boilerplate(pick)
            + ORDER / (1 + place / 3)
            + wordy
        )


def _without_repeats(picks: list[Pick]) -> list[Pick]:
    """A label says much twice: in its highlights, and in full."""
    kept: list[tuple[Pick, set[str]]] = []
    for pick in picks:
        words = set(_terms(pick).split())

        def repeats(other: Pick, theirs: set[str], pick: Pick = pick, words: set[str] = words) -> bool:
            alike = (
                other.book is pick.book
                and len(words) > 6
                and len(words & theirs) >= SAME_FACT * len(words | theirs)
            )
            if not alike or pick.span or other.span or pick.passage.kind == "row":
                return False
            # One more word may be "not", or another figure, or another heading's patient.
            added = words - theirs
            return (
                not any(word.isdigit() or word in ("not", "no", "khong") for word in added)
                and (not has_dose(pick.text) or pick.context == other.context)
                and not ({"not", "no", "khong"} & (theirs - words))
            )

        if not any(repeats(*each) for each in kept[:CANDIDATES]):
            kept.append((pick, words))
    return [pick for pick, _ in kept]


def _with_its_list(best: Pick, picks: list[Pick]) -> list[Pick]:
    """A lead-in is no answer without what it leads in to."""
    after = [pick for pick in picks if pick.book is best.book and pick.number > best.number]
    run = [best]
    for pick in sorted(after, key=lambda pick: pick.number):
        governed = any(
            each.text.rstrip(": ") in best.text for each in pick.passage.governors[-2:] if each.role == "lead"
        )
        if pick.number != run[-1].number + 1 or not (governed or run[-1].text.endswith(":")):
            break
        run.append(pick)
    return run


def _in_list_order(lead: list[Pick]) -> list[Pick]:
    """The items of one list stay together, as the source orders them."""
    runs: dict[object, list[Pick]] = {}
    for pick in lead:
        runs.setdefault((pick.book, pick.passage.parent) if pick.passage.kind == "item" else pick, []).append(
            pick
        )
    return [pick for run in runs.values() for pick in sorted(run, key=lambda pick: pick.number)]


def _lead(ranked: list[tuple[float, Pick]], picks: list[Pick], budget: int) -> list[Pick]:
    lead: list[Pick] = []
    for score, pick in ranked:
        words = sum(each.words for each in lead)
        if lead and (words + min(pick.words, 25) > budget or score < 0):
            break
        lead += [each for each in _with_its_list(pick, picks) if each not in lead]
    return _in_list_order(lead)


def _limits(lead: list[Pick], rest: list[Pick], profile: Profile) -> list[Pick]:
    """A dose is never cut from a maximum that stands under the same heading."""
    places = {(pick.book, pick.passage.section, pick.context[:1]) for pick in lead if has_dose(pick.text)}
    beside = (pick for pick in rest if (pick.book, pick.passage.section, pick.context[:1]) in places)
    return [
        pick
        for pick in beside
        if has_dose(pick.text) and profile.limit_words.every(Text(pick.text, pick.book.language))
    ]


def _around(lead: list[Pick], findings: Findings, profile: Profile) -> list[Pick]:
    """The text that the lead stands in. A dose is added only by whoever knows the patient."""
    have, found = {pick[:2] for pick in findings.picks}, []
    for book, number, _, _ in lead[:2]:
        nearest = sorted(
            range(max(0, number - AROUND), min(len(book.passages), number + AROUND)),
            key=lambda n: abs(n - number),
        )
        beside = [Pick(book, n) for n in nearest if book.passages[n].section == book.passages[number].section]
        within = [
            pick
            for pick, words in zip(beside, accumulate(pick.words for pick in beside), strict=True)
            if words < AROUND_WORDS
        ]
        found += sorted(within, key=lambda pick: pick.number)

    def is_a_dose(pick: Pick) -> bool:
        return has_dose(pick.text) and any(profile.facet(facet).measured for facet in pick.passage.facets)

    def misleads(pick: Pick) -> bool:
        return pick.book in findings.misleading and findings.misleading[pick.book](pick.text)

    return [
        pick
        for pick in found
        if pick[:2] not in have
        and pick.passage.kind != "quarantined"
        and not is_a_dose(pick)
        and not misleads(pick)
    ]


def _each_part(frame: Frame, ranked: list[tuple[float, Pick]]) -> list[Pick]:
    """A question on two entities, or on two facets, gets the best of each."""
    if frame.seeks_entities:
        return [pick for _, pick in ranked]
    facets = frame.facets if len(frame.facets) > 1 and not frame.hinted else []
    firsts: dict[object, Pick] = {}
    for _, pick in ranked:
        own = next((facet for facet in facets if facet in pick.passage.facets), "")
        if own or not facets:
            firsts.setdefault((pick.book.entry.id, own), pick)
    return list(firsts.values())


def rank(
    findings: Findings, frame: Frame, query: Query, profile: Profile, meaning: Meaning | None = None
) -> Findings:
    """Picks that already have a role keep it and their place."""
    placed = [pick for pick in findings.picks if pick in findings.roles]
    clashing = [pick for pair in findings.conflicts for pick in pair]
    picks = _without_repeats([pick for pick in findings.picks if pick not in findings.roles])
    if not picks or frame.exhaustive:
        return findings
    candidates, scorer = picks[:CANDIDATES], _Scorer(frame, profile)
    query = findings.query or query
    parts = (
        _share(query.topics, candidates),
        _share(query.echoes, candidates),
        meaning.order(candidates) if meaning else [0.0] * len(candidates),
    )
    scores = [
        scorer.score(pick, place)
        + TOPICS * topics * (ASTRAY if scorer.is_astray(pick) else 1)
        + ECHOES * echoes * bool(query.topics)
        + sense
        for place, (pick, topics, echoes, sense) in enumerate(zip(candidates, *parts, strict=True))
    ]
    ranked = sorted(zip(scores, candidates, strict=True), key=lambda pair: -pair[0])
    warns = not frame.topics and any(profile.facet(facet).warning for facet in frame.facets)
    budget = WARNING_WORDS if warns else LEAD_WORDS - sum(pick.words for pick in placed)
    lead = list(dict.fromkeys([*clashing, *_lead(ranked, picks, budget), *_each_part(frame, ranked)]))
    rest = [
        pick
        for pick in dict.fromkeys([*picks, *_around([*placed, *lead], findings, profile)])
        if pick not in lead
    ]
    limits = _limits(lead, rest, profile)
    roles: dict[Pick, Role] = {
        **findings.roles,
        **dict.fromkeys(lead, "answer"),
        **dict.fromkeys(limits, "limits"),
    }
    roles |= {pick: "rest" for pick in rest if pick not in roles}
    return replace(findings, picks=list(roles), roles=roles)
