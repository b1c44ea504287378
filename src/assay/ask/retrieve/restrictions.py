"""All that a document says against the things that a question names, however the ranking placed it."""

import math
import re
from collections.abc import Iterator
from enum import IntEnum
from heapq import nlargest
from typing import NamedTuple

from assay.ask.answers import Frame
from assay.ask.language import grammar
from assay.ask.language.words import Text
from assay.ask.profile import Profile
from assay.ask.retrieve.findings import Pick
from assay.ask.retrieve.matching import CLASS, SYNONYM, Hits, count_phrases
from assay.ask.retrieve.qualifiers import of_kind
from assay.ask.retrieve.ranking import Ranker
from assay.ask.retrieve.search import is_an_entity

SCORED = 16  # of the strongest on one concern
MARGIN = 4.0
MOST = 0.5  # of the topics
RARE = 3  # passages; an everyday word in no more than these is specific

_GRAVE = re.compile(
    r"(?:increases? the risk of|(?:may|can) (?:result in|cause|lead to))[^.]*\b(?:death|coma)\b"
)
_CONDITIONAL = re.compile(r"\b(?:if|nếu)\b")
_CLAUSE = re.compile(r"(?:(?!\b(?:who|that|which|if|when)\b)[^.;:])*\b(?:is|are|may|can|has|have|was|were)\b")


class Force(IntEnum):
    """How strongly a passage restricts."""

    REASSURES = 0
    STATES = 1
    CAUTIONS = 2
    MAY_HALT = 3  # if something happens
    CHANGES = 4  # the amount or the timing
    BARS = 5
    HALTS = 6  # only for someone who is already taking it, and tells of a symptom


class Restriction(NamedTuple):
    pick: Pick
    force: Force
    score: float
    is_direct: bool  # its own words speak of it. Under a heading that does, it may be on something else


class Concern(NamedTuple):
    """Something that the question names, in one document."""

    ranker: Ranker
    worths: dict[Pick, float]  # each passage that speaks of it, and how well its words match
    restrictions: list[Restriction]  # the strongest first
    mentions: list[Pick]  # of a topic: the passages whose own words have it, the closest first
    margin: float = MARGIN  # how far below the lead a restriction may score, and still be about it
    is_a_term: bool = True  # of the profile, or a name
    is_specific: bool = True  # or else the same word may mean something else there
    is_proposed: bool = False  # it is an amount, so a limit on one may be shown
    is_broad: bool = False  # it is what the entity is for, or a whole section, so only a ban counts

    def worth(self, pick: Pick) -> float:
        return self.worths.get(Pick(pick.book, pick.number), 0.0)

    def best(self) -> list[Pick]:
        return nlargest(1, self.mentions[:SCORED], lambda pick: self.ranker.score(pick.number))

    def outscores(self, restriction: Restriction, lead: Pick, margin: float = 0.0) -> bool:
        """As an answer to the whole question."""
        return (
            lead.book is not self.ranker.book or restriction.score > self.ranker.score(lead.number) - margin
        )

    def is_named_in(self, pick: Pick) -> bool:
        return self.worth(pick) >= SYNONYM

    def is_surely_in(self, pick: Pick) -> bool:
        """By name or by class, and not by a word that is only related."""
        return self.is_named_in(pick) or self.worth(pick) == CLASS


def is_listed(pick: Pick, profile: Profile) -> bool:
    """It names someone who must not use the entity. A whole sentence of that section may only explain."""
    explains = (
        _CLAUSE.match(pick.text)
        and pick.passage.kind == "text"
        and not grammar.FORBIDS.search(pick.text.lower())
    )
    return profile.barring in pick.passage.facets and not explains


def is_grave(pick: Pick) -> bool:
    """It warns of death, which weighs as much as a change of dose."""
    return bool(_GRAVE.search(pick.text))


def force_of(pick: Pick, frame: Frame, profile: Profile) -> Force:
    """An item says what its lead-in does."""
    stems = (each.text for each in pick.passage.governors[-1:] if each.role in ("lead", "label"))
    text = grammar.NO_RULING.sub("", " ".join([*stems, pick.text]).lower())
    is_a_finding = "%" in pick.text or pick.has_any(profile.reporting)
    halts = grammar.HALTS.search(text) and not is_a_finding
    if halts and (frame.event or not (_CONDITIONAL.search(text) or pick.has_any(grammar.REASSURING))):
        return Force.HALTS if frame.event else Force.BARS
    if is_listed(pick, profile) or grammar.FORBIDS.search(text):
        return Force.BARS
    if pick.has_any(grammar.REASSURING):
        return Force.REASSURES
    if (pick.has_any(grammar.ADJUSTING) or is_grave(pick)) and not is_a_finding:
        return Force.CHANGES
    if halts:
        return Force.MAY_HALT
    is_a_caution = profile.warns(pick.passage.facets) or grammar.CAUTIONS.search(text)
    return Force.CAUTIONS if is_a_caution else Force.STATES


def _is_for_all(pick: Pick, profile: Profile) -> bool:
    groups = of_kind(pick.passage.qualifiers, "population")
    is_conditional = grammar.CONDITIONS.search(" ".join([*pick.context, pick.text]).lower())
    return all(profile.term(name).default for name in groups) and not is_conditional


class Screen:
    """For one question and one document."""

    def __init__(self, ranker: Ranker, frame: Frame, profile: Profile) -> None:
        self._ranker, self._book, self._frame, self._profile = ranker, ranker.book, frame, profile

    def concerns(self) -> list[Concern]:
        return [*self._of_topics(), *self._of_circumstances(), *self._of_proposal()]

    def _of_topics(self) -> Iterator[Concern]:
        ranker = self._ranker
        uses = set(ranker.under([self._profile.sought_by]))
        for topic in ranker.query.case:
            hits = ranker.hits[topic]
            if ranker.is_everywhere(topic):
                continue
            may_be_a_use = not (self._frame.event or is_an_entity(topic.said, self._profile))
            is_specific = topic.known or (self._frame.language == "en" and len(hits.text) <= RARE)
            if not is_specific:
                # Such a word, or a Vietnamese syllable, shows nothing without the question's others.
                hits = Hits({n: worth for n, worth in hits.text.items() if ranker.coverage([n]) > MOST}, {})
            yield self._concern(hits)._replace(
                is_a_term=topic.known,
                is_specific=is_specific,
                is_broad=may_be_a_use and not uses.isdisjoint(hits.text),
            )

    def _of_circumstances(self) -> Iterator[Concern]:
        """Pregnancy is asked about as a facet, and is forbidden in any section."""
        for name in self._frame.facets:
            if (facet := self._profile.facet(name)).circumstance:
                hits = Hits(dict.fromkeys(count_phrases(self._book, facet.says), 1.0), {})
                yield self._concern(hits)._replace(margin=math.inf, mentions=[])
            elif facet.pairs and not self._ranker.query.topics:
                # Asked for all of them, the worst come first.
                warned = count_phrases(self._book, facet.says).keys() & self._ranker.under(
                    [self._profile.barring]
                )
                hits = Hits(dict.fromkeys([*self._ranker.under([name]), *warned], 1.0), {})
                yield self._concern(hits)._replace(is_broad=True, mentions=[])

    def _of_proposal(self) -> Iterator[Concern]:
        """ "May I take two?" proposes an amount, which the directions may forbid in other words."""
        frame, profile, book = self._frame, self._profile, self._book
        said = Text(frame.standalone_query, frame.language)
        figures = [word for word in said.words if word.isdigit()]
        is_of_an_amount = profile.amounts in frame.facets or (figures and grammar.TOGETHER.every(said))
        is_for_anyone = frame.age is None and frame.weight is None and not frame.population
        asks_whether = {"whether", "permission"} & set(frame.wanted) and "figure" not in frame.wanted
        if not (is_of_an_amount and is_for_anyone and asks_whether):
            return
        picks = (Pick(book, number) for number in self._ranker.under([profile.amounts]))
        limits = [
            pick
            for pick in picks
            if pick.has_any((*profile.limits, *grammar.EXCESS)) and _is_for_all(pick, profile)
        ]
        hits = Hits({pick.number: 1.0 if pick.has_any(figures) else CLASS for pick in limits}, {})
        yield self._concern(hits)._replace(is_proposed=True, mentions=[])

    def _concern(self, hits: Hits) -> Concern:
        numbers = sorted(number for number in {*hits.text, *hits.heading} if hits.at(number) >= CLASS)
        worths = {Pick(self._book, number): hits.at(number) for number in numbers}
        forces = {pick: force_of(pick, self._frame, self._profile) for pick in filter(self._advises, worths)}
        picks = [pick for pick, force in forces.items() if force >= Force.CAUTIONS]
        picks.sort(key=lambda pick: (-forces[pick], -hits.text.get(pick.number, 0)))
        found = [
            Restriction(pick, forces[pick], self._ranker.score(pick.number), pick.number in hits.text)
            for pick in picks[:SCORED]
        ]
        found.sort(key=lambda each: (not each.is_direct, -each.force, -each.score))
        mentions = sorted(
            (pick for pick in forces if hits.text.get(pick.number, 0) >= SYNONYM),
            key=lambda pick: -worths[pick],
        )
        return Concern(self._ranker, worths, found, mentions)

    def _advises(self, pick: Pick) -> bool:
        is_minor = any(self._profile.facet(name).minor for name in pick.passage.facets)
        is_empty = pick.text in pick.section or pick.has_any(self._profile.boilerplate)
        return pick.passage.kind != "quarantined" and not (
            is_minor or is_empty or self._ranker.is_aside(pick.number)
        )
