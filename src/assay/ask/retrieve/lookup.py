"""One bounded look-up: the passages of one document that answer for a facet."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal, NamedTuple

from assay.ask.answers import Frame
from assay.ask.language import grammar
from assay.ask.language.words import Text
from assay.ask.profile import Profile, looks_like_name
from assay.ask.query.snapshot import Book
from assay.ask.retrieve.findings import Pick
from assay.ask.retrieve.matching import Concept, has_any
from assay.ask.retrieve.ranking import Ranker, Scored

ENOUGH = 0.45  # of the topics, for a passage that has nothing else to show
LOOSELY = 0.15  # the same, where the document has no more than that
ECHOING = 0.3  # of all the question's words, where nothing else was found
FEW_ECHOES = 7  # a question with no more says little beyond its cue
MARGIN = 4.0  # how far below the best a passage may score
MAX_MATCHES = 12
BRIEF = 150  # words; a section this short is shown with what other sections say of it
BORROWED = 2
UNSCORED = -100.0

# `section` and `mention` answer for the facet. The others only come near it.
How = Literal["section", "mention", "elsewhere", "stand_in", "meaning"]


class Taken(NamedTuple):
    pick: Pick
    score: float
    why: str


@dataclass
class Found:
    book: Book
    facet: str | None
    how: How = "section"
    score: float = UNSCORED
    taken: list[Taken] = field(default_factory=list)
    left: list[Taken] = field(default_factory=list)
    tables: list[Pick] = field(default_factory=list)
    in_table: bool = False  # the answer may well be in one of them
    rest: list[str] = field(default_factory=list)  # the headings that an overview had no room for

    @property
    def picks(self) -> list[Pick]:
        return [each.pick for each in self.taken]

    def take(self, pick: Pick, score: float, why: str) -> None:
        if pick.passage.kind == "quarantined":
            self.tables.append(pick)
            self.left.append(Taken(pick, score, "quarantined"))
        else:
            self.taken.append(Taken(pick, score, why))


def is_limit_of(pick: Pick, amounts: Sequence[Pick], profile: Profile) -> bool:
    """It states a maximum under the same heading as one of these amounts."""
    beside = any(
        (amount.book, amount.passage.section, amount.context[:1])
        == (pick.book, pick.passage.section, pick.context[:1])
        for amount in amounts
    )
    return beside and pick.has_amount and bool(profile.limit_words.every(Text(pick.text, pick.book.language)))


class Lookup:
    def __init__(self, ranker: Ranker, frame: Frame, profile: Profile) -> None:
        self._ranker, self._book, self._frame, self._profile = ranker, ranker.book, frame, profile

    def find(self, facets: Sequence[str], budget: int, required: Sequence[Concept] = ()) -> Found:
        """Several facets are rival guesses. With `required`, a passage must be about one of these."""
        ranked = self._ranker.rank(facets, self._about(required) if required else None)
        if required:
            evidence = [each for each in ranked if not self._is_on_a_sibling(each.pick, required)]
        else:
            evidence = self._evidence(ranked, facets)
        found = Found(self._book, self._served(evidence, facets))
        is_pointed = required or any(each.coverage for each in evidence)
        if evidence and (is_pointed or self._book.facets.isdisjoint(facets)):
            self._matches(evidence, budget, found)
        elif evidence:
            self._overview([found.facet or ""] if self._frame.hinted else facets, evidence, budget, found)
        elif not required:
            self._substitute(ranked, budget, found)
        self._keep_limits(found)
        return found

    def _about(self, concepts: Sequence[Concept]) -> set[int]:
        """The sentence after one that names an entity may be about a third, unless it goes on from it."""
        book, hits = self._book, [self._ranker.hits[concept] for concept in concepts]
        named = {number for found in hits for number in found.text}
        following = (n + 1 for n in named if n + 1 in book.branch(n))
        advice = {
            n
            for n in following
            if grammar.refers_to_last_sentence(book.terms[n])
            or (grammar.advises(book.terms[n]) and not has_any(book, n - 1, grammar.RULINGS))
        }
        return named | advice | {number for found in hits for number in found.heading}

    def _is_on_a_sibling(self, pick: Pick, concepts: Sequence[Concept]) -> bool:
        """It gives a figure for another member of the class, which need not hold for the one asked about."""
        profile, terms = self._profile, self._book.terms[pick.number]
        if any(concept.strength(terms) for concept in concepts) or not any(map(str.isdigit, terms)):
            return False
        classes = {word for concept in concepts for word in profile.classes_of(concept.said)}
        others = set(Text(pick.text.lower(), "en").words) - set(self._book.entry.entity.lower().split())
        return any(
            classes.intersection(profile.classes_of(word))
            for word in others
            if looks_like_name(word, profile)
        )

    def _evidence(self, ranked: list[Scored], facets: Sequence[str]) -> list[Scored]:
        """What is on the facet, and what has enough of the topics."""
        # "What does grapefruit do?" only looks like a question on what the entity is for.
        is_open = self._ranker.query.alongside or (
            self._frame.hinted and set(facets) <= set(self._profile.overview)
        )
        admissible = [each for each in ranked if not each.foreign or (each.coverage and is_open)]
        if any(self._profile.measures(self._profile.facet(name).stands_in) for name in facets):
            # How it was given in a study is no direction for use.
            admissible = [each for each in admissible if not grammar.NARRATES.search(each.pick.text)]
        if self._frame.hinted and not any(each.coverage for each in admissible):
            # The guess was wrong, if only another section has the question's words.
            whole = (each for each in ranked if each.coverage > ENOUGH and not each.pick.has_amount)
            admissible += [e for e in whole if not self._profile.is_about_pairs(e.pick.passage.facets)]
        is_sure, on_facet = bool(facets) and not self._frame.hinted, self._on_facet(admissible, facets)
        needed = ENOUGH if (is_sure and on_facet) or self._profile.naming.common else LOOSELY
        matching = self._on_topic(admissible, facets, needed)
        if not is_sure and not matching and self._lacks_a_known_topic():
            # A sentence on some other harm is no answer to "does it cause X?". The list of all of them is.
            on_facet = [each for each in on_facet if each.in_section]
        if matching and self._profile.amounts in facets:
            # An amount that has none of the topics is for something else.
            on_facet = [each for each in on_facet if each.coverage or not each.pick.has_amount]
        kept = {each.pick.number for each in (*on_facet, *matching)}
        return [each for each in admissible if each.pick.number in kept]

    def _on_facet(self, ranked: list[Scored], facets: Sequence[str]) -> list[Scored]:
        """With no overview, a passing mention competes with the sections that stand in for one."""
        found = [each for each in ranked if each.in_section or self._speaks(each, facets)]
        if not found or not self._book.facets.isdisjoint(facets):
            return found
        overviews = map(self._profile.facet, set(facets).intersection(self._profile.overview))
        stand_ins = self._ranker.under(name for facet in overviews for name in facet.stands_in)
        return [*found, *(each for each in ranked if each.pick.number in stand_ins)]

    def _on_topic(self, ranked: list[Scored], facets: Sequence[str], needed: float) -> list[Scored]:
        """None, unless the paragraph of one of the best has this share of the topics."""
        found = [each for each in ranked if each.coverage and self._may_stand_for(each, facets)]
        paragraphs = (self._book.parents[each.pick.passage.parent].passages for each in found[:5])
        return found if any(self._ranker.coverage(each) >= needed for each in paragraphs) else []

    def _speaks(self, item: Scored, facets: Sequence[str]) -> bool:
        """Outside the facet's own section. "Dose" is in many sentences that give none."""
        lacks_amounts = self._profile.amounts in facets and self._profile.amounts not in self._book.facets
        is_an_amount = self._is_measured(item.pick) and item.pick.has_amount
        return bool(item.mentions or item.suggests) and (is_an_amount or not lacks_amounts)

    def _may_stand_for(self, item: Scored, facets: Sequence[str]) -> bool:
        """Text that only shares a word with the question must not pass for an amount or a temperature."""
        profile = self._profile
        if not any(profile.facet(name).compared for name in facets):
            return True
        # A warning may bear on an amount. What the entity is for, or a trial of it, does not.
        others = set(item.pick.passage.facets) - set(facets)
        is_aside = any(name in profile.overview or profile.facet(name).minor for name in others)
        if self._frame.hinted:
            return not (is_aside and "permission" in self._frame.wanted)
        if self._book.facets.isdisjoint(facets):
            has_a_figure = any(map(str.isdigit, item.pick.text))
            return item.coverage >= ENOUGH and not has_a_figure and bool(self._ranker.query.case)
        return not is_aside

    def _lacks_a_known_topic(self) -> bool:
        return any(topic.known for topic in self._ranker.query.topics)

    def _served(self, evidence: list[Scored], facets: Sequence[str]) -> str | None:
        sectioned = (name for each in evidence for name in facets if name in each.pick.passage.facets)
        return next(sectioned, facets[0] if facets else None)

    def _how(self, best: Scored, name: str | None) -> How:
        facet = self._profile.facet(name or "")
        is_on_topic = best.coverage > ENOUGH and (best.pick.has_amount or name != self._profile.amounts)
        if name is None or best.in_section or (is_on_topic and name in self._book.facets):
            return "section"
        has_a_section_of_its_own = bool(facet.stands_in and facet.headings)
        is_clear = best.mentions > facet.unsure or (best.mentions and best.coverage > ENOUGH)
        return "mention" if is_clear and not has_a_section_of_its_own else "elsewhere"

    def _matches(self, evidence: list[Scored], budget: int, found: Found) -> None:
        best = evidence[0]
        found.score, found.how = best.score, self._how(best, found.facet)
        # A table that cannot be read must not push out the text that can.
        floor = next((e for e in evidence if e.pick.passage.kind != "quarantined" and e.coverage), best).score
        for place, item in enumerate(evidence):
            if item.score < floor - MARGIN or place >= MAX_MATCHES or budget <= 0:
                why = "over the budget" if budget <= 0 else "far below the best"
                found.left.append(Taken(item.pick, item.score, why))
                continue
            why = "matches the question" if item.coverage else "speaks of the facet"
            found.take(item.pick, item.score, why)
            if item.pick.passage.kind == "quarantined":
                found.in_table |= place == 0
            else:
                budget -= item.pick.words
        if self._is_measured(best.pick):
            # The amounts around it are taken here, so that they are held to the patient.
            for pick in self._setting(best.pick):
                if pick not in found.picks and pick.passage.kind != "quarantined":
                    found.take(pick, UNSCORED, "stands beside the best")

    def _is_measured(self, pick: Pick) -> bool:
        return self._profile.measures(pick.passage.facets)

    def _setting(self, pick: Pick) -> list[Pick]:
        """Its paragraph, and the next if it leads in to that."""
        first = pick.passage.parent
        parents = self._book.parents[first : first + 1 + pick.text.endswith(":")]
        return [Pick(self._book, number) for parent in parents for number in parent.passages]

    def _overview(self, facets: Sequence[str], ranked: list[Scored], budget: int, found: Found) -> None:
        """Whole sections in the source's order, the one with the best passage first."""
        book, scores = self._book, {each.pick.number: each.score for each in ranked}
        own = self._ranker.under(facets)
        first = book.passages[max(own, key=lambda number: scores.get(number, UNSCORED))].section
        # Warnings are taken before the budget is spent.
        own.sort(
            key=lambda n: (
                not self._profile.warns(book.passages[n].facets),
                book.passages[n].section != first,
            )
        )
        likeliest = {each.pick.number for each in ranked[:3]}
        found.score = max(scores.get(number, UNSCORED) for number in own)
        for _, run in groupby(own, lambda number: book.passages[number].parent):
            picks = [Pick(book, number) for number in run]
            words = sum(pick.words for pick in picks if pick.passage.kind != "quarantined")
            if found.taken and (found.rest or words > budget + 60):
                found.rest.append((*picks[0].context, picks[0].section)[0])
                found.left.append(Taken(picks[0], scores.get(picks[0].number, 0.0), "over the budget"))
                picks = [pick for pick in picks if pick.number in likeliest]
            budget -= words
            for pick in picks:
                found.take(pick, scores.get(pick.number, UNSCORED), "in the section asked for")
        self._borrow([each for each in ranked if each.mentions and not each.in_section], found)

    def _borrow(self, speaking: list[Scored], found: Found) -> None:
        facet = self._profile.facet(found.facet or "")
        is_brief = sum(pick.words for pick in found.picks) < BRIEF and not facet.measured
        lenders = {*facet.home, *(facet.borrows if is_brief else ())}
        for item in [each for each in speaking if lenders.intersection(each.pick.passage.facets)][:BORROWED]:
            if item.pick not in found.picks:
                found.take(item.pick, item.score, "speaks of the facet")

    def _substitute(self, ranked: list[Scored], budget: int, found: Found) -> None:
        """With no evidence: the sections that the profile offers instead, or what is close in meaning."""
        others = self._profile.facet(found.facet or "").stands_in
        is_silent = self._frame.hinted and self._lacks_a_known_topic()
        if self._ranker.under(others) and not is_silent:
            found.how = "stand_in"
            self._overview(others, self._ranker.rank(others), budget, found)
        elif echoing := list(filter(self._echoes, ranked)):
            self._matches(echoing, budget, found)
        elif found.facet is None:
            close = [each for each in ranked if each.pick.passage.parent in self._ranker.close]
            for item in close[:BORROWED]:
                found.how, found.score = "meaning", max(found.score, item.score)
                found.take(item.pick, item.score, "is close in meaning")

    def _echoes(self, item: Scored) -> bool:
        """Nothing is said to be missing while a sentence has much of the question's own wording."""
        is_long = len(self._ranker.query.echoes) > FEW_ECHOES or (self._frame.hinted and self._frame.topics)
        is_harmless = not item.foreign and not item.pick.has_amount
        return bool(is_long) and is_harmless and item.echoes >= ECHOING and not self._lacks_a_known_topic()

    def _keep_limits(self, found: Found) -> None:
        """An amount is never cut from a maximum that stands under the same heading."""
        book, taken = self._book, set(found.picks)
        amounts = [pick for pick in found.picks if self._is_measured(pick) and pick.has_amount]
        for section in sorted({amount.passage.section for amount in amounts}):
            for pick in (Pick(book, number) for number in book.section_runs[section]):
                may_be = pick not in taken and pick.has_any(self._profile.limits)
                if (
                    may_be
                    and pick.passage.kind != "quarantined"
                    and is_limit_of(pick, amounts, self._profile)
                ):
                    found.take(pick, UNSCORED, "states the limit of an amount that was taken")
