"""Scoring the parents of one document against a question."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from assay.ask.profile import Profile, padded
from assay.ask.query.snapshot import Book, Parent
from assay.ask.retrieve.meaning import Meaning
from assay.ask.retrieve.search import Concept, Query

# How well a parent serves a facet
OWN = 1.0
SPEAKS_NEARBY = 0.75  # it speaks of the facet, in a section that the facet may borrow from
SPEAKS = 0.5
NEARBY = 0.2

TOPIC_WEIGHT = 1.3
ECHO_WEIGHT = 0.9
HINT_WEIGHT = 0.5
SIGN = 0.1  # for each phrase of a facet's `says`
FAINT_SIGN = 0.02  # and of its `suggests`
IDIOM_WEIGHT = 0.25  # of the echoes, for a facet that has no section
FULL_QUESTION = 5.0  # topics whose rarities add up to less than this say little
USUAL_LENGTH = 90


@dataclass(frozen=True, slots=True, eq=False)
class Scored:
    book: Book
    parent: Parent
    score: float
    service: float  # to the facet
    coverage: float  # of the topics
    signs: float  # that it is to the point, beyond its section


def _saturated(count: float, length: int) -> float:
    """BM25's curve, scaled so that one mention in a parent of usual length is about 0.75."""
    return count / (count + 0.33 * (0.6 + 0.4 * length / USUAL_LENGTH)) if count else 0.0


def _match(concepts: Sequence[Concept], book: Book, floor: float) -> list[float]:
    parents = book.parents
    totals = [0.0] * len(parents)
    for concept in concepts:
        counts: dict[int, float] = defaultdict(float)
        for form, worth in concept.forms:
            for number, in_head in book.places(form):
                counts[number] += worth * (1.5 if in_head else 1)
        # A word that the whole document uses tells none of its parts from another.
        local = 1 - 0.7 * max(0, len(counts) - 1) / len(parents)
        for number, count in counts.items():
            totals[number] += concept.weight * local * _saturated(count, parents[number].length)
    scale = max(floor, sum(concept.weight for concept in concepts))
    return [total / scale for total in totals]


class Ranker:
    def __init__(self, book: Book, query: Query, profile: Profile, meaning: Meaning | None = None) -> None:
        self._book, self._query, self._profile = book, query, profile
        parents = book.parents
        present = [concept for concept in query.echoes if concept.strength(book.text)]
        topics = _match(query.topics, book, FULL_QUESTION)
        echoes = _match(present, book, max(FULL_QUESTION, sum(c.weight for c in query.echoes) * 0.6))
        self._words = [
            TOPIC_WEIGHT * topic + ECHO_WEIGHT * echo for topic, echo in zip(topics, echoes, strict=True)
        ]
        self._echoes = echoes
        for number, bonus in meaning.bonuses(book, self._words).items() if meaning else ():
            self._words[number] += bonus
        for option in (topic.said for topic in query.topics if topic.said[0] == "-"):
            # The passage that defines an option opens with it.
            defines = re.compile(rf"(?:-\S+(?: [A-Z<\[]\S*)?, )*{re.escape(option)}(?![\w-])")
            for parent in parents:
                self._words[parent.number] += bool(defines.match(book.passages[parent.passages[0]].text))
        self.close = meaning.close.get(book.entry.id, set()) if meaning else set()
        self._coverage = [
            query.coverage(p.head + p.text) if topic else 0.0
            for p, topic in zip(parents, topics, strict=True)
        ]

    def _service(
        self, parent: Parent, name: str, says: list[str], suggests: list[str]
    ) -> tuple[float, float]:
        """And a little more for each sign that it is to the point."""
        facet = self._profile.facet(name)
        mentions = sum((phrase in parent.text) + (phrase in parent.head) for phrase in says)
        faint = sum(phrase in parent.text for phrase in suggests)
        extra = SIGN * min(mentions, 3) + FAINT_SIGN * min(faint, 3)
        if name in parent.facets:
            dosed = facet.measured and facet.compared and self._book.has_dose(parent)
            around = self._book.section_facets[self._book.passages[parent.passages[0]].section]
            place = (
                0.0
                if around.intersection([name, *facet.home]) or not facet.headings
                else -0.15
                if around.intersection(facet.borrows)
                else -0.3
            )
            return OWN, extra / 3 + 0.3 * dosed + place
        if mentions and any(other in facet.home for other in parent.facets):
            return SPEAKS_NEARBY, extra + 0.2
        if any(other in facet.borrows for other in parent.facets):
            first = parent.facets[0] == facet.borrows[0]
            return SPEAKS_NEARBY if mentions else SPEAKS if faint else NEARBY, extra + 0.08 * first
        return SPEAKS if mentions else 0.0, extra

    def rank(self, facet: str | None, *, hinted: bool = False) -> list[Scored]:
        says = [phrase for phrase in self._profile.says.get(facet or "", ()) if phrase in self._book.text]
        suggests = [p for p in self._profile.suggests.get(facet or "", ()) if p in self._book.text]
        wanted = self._profile.facet(facet or "")
        if wanted.headings and not says and facet not in self._book.facets:
            # Before the source is said not to cover it, all of it is searched for the words that ask.
            asking = [cue for cue in wanted.cues if wanted.narrow or " " in cue]
            says = [phrase for phrase in map(padded, asking) if phrase in self._book.text]
        # "When does it start to work?" asks for no sentence that has "start".
        idiom = ECHO_WEIGHT * (1 - IDIOM_WEIGHT) if wanted.says and not wanted.headings else 0.0
        barred, allowed = set(wanted.not_from), {facet, *wanted.borrows}
        scored, place, section = [], 0, -1
        for parent, words, coverage in zip(self._book.parents, self._words, self._coverage, strict=True):
            foreign = barred.intersection(parent.facets) and not allowed.intersection(parent.facets)
            if foreign and not (coverage and self._query.alongside):
                continue
            words -= idiom * self._echoes[parent.number]
            service, extra = self._service(parent, facet, says, suggests) if facet else (0.0, 0.0)
            at = self._book.passages[parent.passages[0]].section
            place, section = place + 1 if at == section else 0, at
            minor = service < OWN and any(self._profile.facet(name).minor for name in parent.facets)
            # A section says the main things first.
            score = (service + extra) * (HINT_WEIGHT if hinted else 1) + words + 0.08 / (1 + place / 2)
            scored.append(Scored(self._book, parent, score * (0.5 if minor else 1), service, coverage, extra))
        return sorted(scored, key=lambda item: -item.score)

    def passage_score(self, index: int, facet: str | None) -> float:
        text = self._book.terms[index]
        topics = sum(topic.weight * topic.strength(text) for topic in self._query.topics)
        if facet is None or facet in self._book.passages[index].facets:
            return topics
        says = sum(phrase in text for phrase in self._profile.says.get(facet, ()))
        suggests = any(phrase in text for phrase in self._profile.suggests.get(facet, ()))
        return topics + 3.0 * bool(says) + 0.3 * min(says, 3) + suggests
