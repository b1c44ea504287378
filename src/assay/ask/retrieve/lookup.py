"""One bounded look-up: the passages of one document that answer for one facet."""

import re
from dataclasses import dataclass, field

from assay.ask.answers import Frame
from assay.ask.language.quantities import has_dose
from assay.ask.language.words import Text
from assay.ask.profile import Profile
from assay.ask.query.snapshot import Book
from assay.ask.retrieve.findings import Pick
from assay.ask.retrieve.qualifiers import of_kind
from assay.ask.retrieve.ranking import OWN, SPEAKS, SPEAKS_NEARBY, Ranker, Scored
from assay.ask.retrieve.search import Concept, Query

ENOUGH = 0.45  # of the topics, for a parent from any section
ENOUGH_ELSEWHERE = 0.6  # when the facet asked for is missing
NEAR_THE_BEST = 0.6
RARE = 5.0
SURE = 240  # words, when the best parent has all that was asked
BRIEF = 150  # words; a section this short may borrow
PARAGRAPH = 110  # words; the best parent is shown in full if it is this short
BORROWED = 2
SHORT = 45  # words; a parent this short is shown whole and in order

_ADVICE = re.compile(
    r"(?i)(?:intervention|prevention|avoid|monitor|consider|do not|if|this"
    r"|these|reduce|use|cần|nên|phải|tránh|không)\b"
)


@dataclass
class Found:
    book: Book
    facet: str | None
    # `section` and `mention` answer for the facet. `stand_in` and `elsewhere` only come near it.
    how: str = "section"
    score: float = 0.0
    taken: list[tuple[Pick, float, str]] = field(default_factory=list)
    left: list[tuple[Pick, float, str]] = field(default_factory=list)
    tables: list[Pick] = field(default_factory=list)
    rest: list[str] = field(default_factory=list)  # the headings that an overview had no room for

    coverage: float = 0.0
    service: float = OWN
    astray: bool = False  # what was asked is mentioned only in sections on something else
    in_table: bool = False  # the answer may well be in one of them
    required: bool = False  # only what mentions a certain name was wanted

    @property
    def picks(self) -> list[Pick]:
        return [pick for pick, _, _ in self.taken]


class Lookup:
    def __init__(self, book: Book, ranker: Ranker, query: Query, frame: Frame, profile: Profile) -> None:
        self._book, self._ranker, self._query, self._frame, self._profile = (
            book,
            ranker,
            query,
            frame,
            profile,
        )

    def find(self, facet: str | None, budget: int, required: tuple[Concept, ...] = ()) -> Found:
        """With `required`, a parent must mention one of these."""
        found = Found(self._book, facet, required=bool(required))
        ranked = self._ranker.rank(facet, hinted=self._frame.hinted)
        if required:
            ranked = [
                item
                for item in ranked
                if any(c.strength(item.parent.head + item.parent.text) for c in required)
            ]
        usable = ranked if required else self._eligible(ranked, found)
        if not usable:
            return found
        wanted = self._profile.facet(facet or "")
        self._grade(usable, found)
        matched = any(item.coverage for item in usable)
        sectioned = usable[0].service == OWN and bool(wanted.headings)
        whole = not matched and not required and (found.how == "stand_in" or sectioned)
        (self._overview if whole else self._narrow)(usable, budget, found)
        if wanted.stands_in and not wanted.headings and sum(pick.words for pick in found.picks) < BRIEF:
            self._add_setting(ranked, found)
        if wanted.measured:
            self._keep_limits(usable, found)
        return found

    def _grade(self, usable: list[Scored], found: Found) -> None:
        """How near the best parent comes to what was asked."""
        best, wanted = usable[0], self._profile.facet(found.facet or "")
        found.score, found.coverage, found.service = best.score, best.coverage, best.service
        matching = [best] if wanted.measured else [item for item in usable if item.coverage] or [best]
        found.astray = all(item.service in (0, SPEAKS) for item in matching)
        in_passing = best.service == SPEAKS and not wanted.compared
        unsure = wanted.unsure and (best.service < OWN or best.signs < 0)
        if (in_passing or unsure) and best.signs < 0.2:
            found.how = "elsewhere"

    def _add_setting(self, ranked: list[Scored], found: Found) -> None:
        """A line on when to take something is read with the directions that it belongs to."""
        for item in self._stand_ins(ranked, found)[:2]:
            if item.parent.length < BRIEF:
                self._take(list(item.parent.passages), item, found)

    def _is_dose(self, index: int) -> bool:
        passage = self._book.passages[index]
        return has_dose(passage.text) and any(self._profile.facet(facet).measured for facet in passage.facets)

    def _eligible(self, ranked: list[Scored], found: Found) -> list[Scored]:
        facet = self._profile.facet(found.facet or "")
        own = [item for item in ranked if item.service == OWN]
        best = max((item.coverage for item in own), default=0.0)
        topical = [
            item
            for item in ranked
            if item.coverage >= ENOUGH
            and (not facet.measured or (item.coverage > best and self._may_qualify(item)))
        ]
        loosely = [item for item in ranked if item.coverage >= ENOUGH / 3 and not self._profile.naming.common]
        if found.facet is None:
            close = [item for item in ranked if item.parent.number in self._ranker.close][:2]
            found.how = "meaning" if close and not topical and not loosely else found.how
            return topical or loosely or close
        speaking = [item for item in ranked if SPEAKS <= item.service < OWN]
        if own:
            if not facet.headings:
                return [item for item in ranked if item.service >= SPEAKS_NEARBY or item in topical]
            if not self._query.topics and self._frame.section_overview:
                nearby = [item for item in speaking if item.service == SPEAKS_NEARBY]
                at_home = [item for item in nearby if set(facet.home).intersection(item.parent.facets)]
                brief = sum(item.parent.length for item in own) < BRIEF and not facet.measured
                return [
                    item
                    for item in ranked
                    if item in own or item in at_home or (brief and item in nearby[:BORROWED])
                ]
            return [
                item
                for item in ranked
                if item.service == OWN
                or item in topical
                or (
                    item.service == SPEAKS_NEARBY
                    and (item.coverage or set(facet.home).intersection(item.parent.facets))
                )
            ]
        if facet.measured and facet.compared:
            speaking = [
                i
                for i in ranked
                if i.service
                and self._book.has_dose(i.parent)
                and any(self._profile.facet(f).measured for f in i.parent.facets)
            ]
        if speaking and not (
            facet.stands_in and facet.headings and not self._query.topics and self._stand_ins(ranked, found)
        ):
            found.how = "elsewhere" if facet.stands_in and facet.headings else "mention"
            return [item for item in ranked if item in speaking or item in topical]
        found.how = "elsewhere"
        topical = [item for item in topical if item.signs or not facet.compared or self._frame.hinted]
        if topical and (self._frame.hinted or max(item.coverage for item in topical) >= ENOUGH_ELSEWHERE):
            return topical
        found.how = "stand_in"
        if self._frame.hinted and not facet.measured and self._is_silent(ranked):
            return []
        # Text that only shares a word with the question must not pass for a dose or a temperature.
        return self._stand_ins(ranked, found) or (
            loosely if self._frame.hinted or (facet.borrows and not facet.compared) else []
        )

    def _is_silent(self, ranked: list[Scored]) -> bool:
        """On a thing known by several names. A page of other warnings is no answer to "does it cause X?"."""
        known = any(len(topic.forms) > 1 for topic in self._query.topics)
        return known and not any(item.coverage for item in ranked)

    def _may_qualify(self, item: Scored) -> bool:
        """A warning may bear on a dose. What the entity is used for, or a trial of it, does not."""
        return not any(
            name in self._profile.overview or self._profile.facet(name).minor for name in item.parent.facets
        )

    def _stand_ins(self, ranked: list[Scored], found: Found) -> list[Scored]:
        others = self._profile.facet(found.facet or "").stands_in
        return [item for item in ranked if any(name in others for name in item.parent.facets)]

    def _overview(self, usable: list[Scored], budget: int, found: Found) -> None:
        """In the source's order. Where there are several such sections, the best comes first."""
        passages = self._book.passages
        order: dict[int, int] = {}
        for item in usable:
            order.setdefault(passages[item.parent.passages[0]].section, len(order))
        for item in sorted(
            usable,
            key=lambda item: (
                item.service < OWN,
                order[passages[item.parent.passages[0]].section],
                item.parent.number,
            ),
        ):
            first = Pick(self._book, item.parent.passages[0])
            if found.taken and (found.rest or item.parent.length > budget + 60):
                found.rest.append(first.passage.context[0] if first.passage.context else first.section)
                found.left.append((first, item.score, "over the budget"))
            else:
                indexes = (
                    list(item.parent.passages)
                    if item.service == OWN or found.how == "stand_in"
                    else self._best_first(item, found)
                )
                budget -= self._take(indexes, item, found)

    def _narrow(self, usable: list[Scored], budget: int, found: Found) -> None:
        best = usable[0]
        # An everyday word that happens to be there makes nothing sure.
        specific = any(len(topic.forms) > 1 or topic.weight > RARE for topic in self._query.topics)
        sure = specific and best.coverage > 0.75
        if sure:
            budget = min(budget, SURE)
        for item in usable[:24]:
            first = Pick(self._book, item.parent.passages[0])
            beside_the_point = sure and not item.coverage
            if found.taken and (item.score < best.score * NEAR_THE_BEST or beside_the_point or budget <= 0):
                found.left.append(
                    (first, item.score, "over the budget" if budget <= 0 else "far below the best")
                )
            else:
                budget -= self._take(self._best_first(item, found), item, found)

    def _best_first(self, item: Scored, found: Found) -> list[int]:
        indexes, passages = list(item.parent.passages), self._book.passages
        scores = {index: self._ranker.passage_score(index, found.facet) for index in indexes}
        top = max(indexes, key=lambda index: scores[index])
        if (item.parent.length <= SHORT and not found.required) or not scores[top]:
            return indexes
        # A dosing table's figures have their units in its headings.
        tabled = self._profile.facet(found.facet or "").measured and any(
            passages[n].kind == "row" for n in indexes
        )
        dosed = tabled or any(map(self._is_dose, indexes))
        start = top if not tabled else indexes[0]
        while start > indexes[0] and passages[start - 1].text.endswith(":"):
            start -= 1
        if dosed and not tabled and self._stands_alone(range(start, top + 1), found):
            # What was asked comes first. The doses around it keep their order, and so their conditions.
            return [*range(start, top + 1), *(n for n in indexes if not start <= n <= top)]
        if dosed and not of_kind(passages[top].qualifiers, "population"):
            # An earlier sentence may say who it is for.
            start = next(
                (
                    n
                    for n in range(start, indexes[0] - 1, -1)
                    if of_kind(passages[n].qualifiers, "population")
                ),
                indexes[0],
            )
        ordered = [*range(start, indexes[-1] + 1), *range(indexes[0], start)]
        in_full = (item.service == OWN or item.parent.length <= PARAGRAPH) and not found.required
        if dosed or (not found.taken and (in_full or self._whole_section(item))):
            return ordered
        hits = {index for index in indexes if scores[index] >= scores[top] / 2}
        # The sentence after one that names the other entity may as well be about a third.
        near = hits | {
            n + 1
            for n in hits
            if n + 1 in scores and (not found.required or _ADVICE.match(passages[n + 1].text))
        }
        listed = {
            n for n in indexes if passages[n].kind == "item" and passages[top].text in passages[n].context
        }
        return [index for index in ordered if index in near or index in listed or start <= index <= top]

    def _stands_alone(self, indexes: range, found: Found) -> bool:
        asks_amount = self._profile.facet(found.facet or "").compared
        return not asks_amount and not any(has_dose(self._book.passages[n].text) for n in indexes)

    def _whole_section(self, item: Scored) -> bool:
        passages, span = self._book.passages, item.parent.passages
        around = [passages[n].section for n in (span[0] - 1, span[-1] + 1) if 0 <= n < len(passages)]
        return passages[span[0]].section not in around

    def _take(self, indexes: list[int], item: Scored, found: Found) -> int:
        why = (
            "in the section asked for"
            if item.service == OWN
            else "matches the question"
            if item.coverage
            else "speaks of the facet"
        )
        words = 0
        seen = {_gist(pick.passage.text): pick.passage.context for pick in found.picks}
        for index in indexes:
            pick = Pick(self._book, index)
            gist = _gist(pick.passage.text)
            if pick.passage.kind == "quarantined":
                found.tables.append(pick)
                found.in_table |= bool(item.coverage) and item.score > found.score * 0.8
                found.left.append((pick, item.score, "quarantined"))
            elif gist in seen and (
                seen[gist] == pick.passage.context or (len(gist) > 60 and not has_dose(gist))
            ):
                found.left.append((pick, item.score, "repeats a passage that was taken"))
            else:
                found.taken.append((pick, item.score, why))
                words += pick.words
        return words

    def _keep_limits(self, usable: list[Scored], found: Found) -> None:
        """A dose is never shown without a maximum that stands under the same heading."""
        passages = self._book.passages
        taken = {pick.number for pick in found.picks}
        places = {(passages[n].section, passages[n].context[:1]) for n in taken if has_dose(passages[n].text)}
        for item in usable:
            for index in item.parent.passages:
                passage = passages[index]
                if index in taken or (passage.section, passage.context[:1]) not in places:
                    continue
                if (
                    passage.kind != "quarantined"
                    and has_dose(passage.text)
                    and self._profile.limit_words.every(Text(passage.text, self._book.language))
                ):
                    found.taken.append(
                        (Pick(self._book, index), item.score, "states the limit of a dose that was taken")
                    )


def _gist(text: str) -> str:
    """Highlights repeat a sentence, with a reference to where it stands."""
    return re.sub(r"\[see [^\]]*\]|\([\d., ]+\)", "", text.lower()).strip(" .")
