"""How likely each sentence or row of a document is to be the answer: a weighted sum of named signals."""

import math
import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from heapq import nlargest
from pathlib import Path
from typing import NamedTuple

from assay.ask.answers import Frame
from assay.ask.language import grammar
from assay.ask.language.quantities import has_time
from assay.ask.language.words import Text
from assay.ask.profile import Facet, Profile
from assay.ask.query.snapshot import Book
from assay.ask.retrieve.findings import Pick
from assay.ask.retrieve.matching import Concept, Hits, count_phrases, has_any
from assay.ask.retrieve.meaning import Meaning
from assay.ask.retrieve.qualifiers import asked, of_kind
from assay.ask.retrieve.search import Query

Signal = dict[int, float]  # by passage; one that is missing has 0

WEIGHTS: dict[str, float] = tomllib.loads(Path(__file__).with_name("weights.toml").read_text("utf-8"))
SHORTLIST = 40  # passages whose own traits are looked at
FULL_QUESTION = 3.5  # words whose weights add up to less than this say little
ABSENT = 0.3  # how much a word that the document lacks takes from the share of the others
EVERYWHERE = 0.15  # a word in more of the passages than this is what the document is about
GUESSED = 0.5  # what is left of the signs of a facet that was only hinted at

_POINTER = re.compile(r"(?:Table|Figure) \d+ [a-z]+s |\W*[Ss]ee [^.]*\.?\W*$")
_CROSS_REFERENCE = re.compile(r"\( ?\d+(?:\.\d+)?(?: ?, ?\d+(?:\.\d+)?)* ?\)\.?$")


class Scored(NamedTuple):
    pick: Pick
    score: float
    coverage: float  # of the topics, by its text and headings
    echoes: float  # likewise, of all the question's words
    in_section: bool  # of a facet that was asked for
    mentions: int  # how many of that facet's phrases it has
    suggests: bool  # it has one of its weaker phrases
    foreign: bool  # its section is no evidence on that facet


def _wording(concepts: Sequence[Concept], hits: Sequence[Hits], book: Book) -> dict[str, Signal]:
    """The share of the concepts in each passage: in its text, its headings, either, or its paragraph."""
    size, weights = len(book.passages), []
    for concept, found in zip(concepts, hits, strict=True):
        # A word that the whole document uses tells none of its parts from another.
        count = len(found.text.keys() | found.heading.keys())
        rarity = math.log(1 + size / count) / math.log(1 + size) if count else ABSENT
        weights.append(concept.weight * (0.3 + 0.7 * rarity if count else ABSENT))
    whole = max(sum(weights), FULL_QUESTION)
    signals: dict[str, Signal] = {
        name: defaultdict(float) for name in ("text", "heading", "any", "paragraph")
    }
    for weight, found in zip(weights, hits, strict=True):
        either = found.heading | {number: found.at(number) for number in found.text}
        parents = {
            book.passages[number].parent: either[number] for number in sorted(either, key=either.__getitem__)
        }
        around = {n: worth for parent, worth in parents.items() for n in book.parents[parent].passages}
        for signal, worths in zip(signals.values(), (*found, either, around), strict=True):
            for number, worth in worths.items():
                signal[number] += worth * weight / whole
    return signals


class Ranker:
    """For one question and one document."""

    def __init__(
        self, book: Book, query: Query, frame: Frame, profile: Profile, meaning: Meaning | None = None
    ) -> None:
        self.book, self.query, self._frame, self._profile = book, query, frame, profile
        self.hits = {topic: topic.hits(book) for topic in query.topics}
        topics = _wording(list(self.hits), list(self.hits.values()), book)
        echoes = _wording(query.echoes, [each.hits(book) for each in query.echoes], book)
        self._signals = {
            **{f"topic_{name}": signal for name, signal in topics.items()},
            **{f"echo_{name}": signal for name, signal in echoes.items()},
            "carried": _wording(query.carried, [each.hits(book) for each in query.carried], book)["any"],
            "after_topic": self._following(topics["text"]),
            "defines": self._definitions(),
        }
        if meaning:
            lexical = {book.passages[n].parent: share for n, share in echoes["paragraph"].items()}
            bonuses = meaning.bonuses(book, lexical).items()
            self._signals["meaning"] = {n: b for parent, b in bonuses for n in book.parents[parent].passages}
        self.close = meaning.close.get(book.entry.id, set()) if meaning else set()
        self._people = asked(frame, "population")
        self._gives_a_reading = bool(query.case) and any(map(str.isdigit, frame.topics))
        self._seeks_relief = bool(grammar.RELIEF.every(Text(frame.standalone_query, frame.language)))
        asides = [word for name in frame.facets for word in profile.facet(name).not_about]
        self._asides = (
            ()
            if any(not each.incidental and each.said in frame.topics for each in query.topics)
            else tuple(asides)
        )
        # Of the last ranking
        self._facets: Sequence[str] = ()
        self._on_facet: set[int] = set()
        self._totals: Signal = {}

    def _following(self, shares: Signal) -> Signal:
        """A label states a risk, and in the next sentence what to do about it."""
        passages, parents = self.book.passages, self.book.parents
        return {n + 1: share for n, share in shares.items() if n + 1 in parents[passages[n].parent].passages}

    def _definitions(self) -> Signal:
        """The passage that defines an option such as `-R` opens with it."""
        return {
            number: 1.0
            for topic, found in self.hits.items()
            if topic.said[0] == "-"
            for number in found.text
            if re.match(
                rf"(?:-\S+(?: [A-Z<\[]\S*)?, )*{re.escape(topic.said)}(?![\w-])",
                self.book.passages[number].text,
            )
        }

    def under(self, facets: Iterable[str]) -> list[int]:
        """The passages in the sections of these facets."""
        wanted = self.book.facets.intersection(facets)
        parents = (each for each in self.book.parents if wanted and not wanted.isdisjoint(each.facets))
        return [number for parent in parents for number in parent.passages]

    def _mentions(self, name: str, facet: Facet) -> Counter[int]:
        found = count_phrases(self.book, facet.says)
        if not found and facet.headings and name not in self.book.facets:
            # Before nothing is said to be found, the whole document is searched for the words that ask.
            return count_phrases(
                self.book, (cue for cue in facet.cues if " " in cue and not set(cue) & set("*^$"))
            )
        return found

    def _is_under_several(self, number: int) -> bool:
        """As under "Pregnancy and breastfeeding"."""
        return sum(self._profile.facet(name).whole for name in self.book.passages[number].facets) > 1

    def _facet_signals(self, name: str) -> dict[str, Signal]:
        facet, book = self._profile.facet(name), self.book
        own, mentions = set(self.under([name])), self._mentions(name, facet)
        nearby, home = set(self.under(facet.borrows)) - own, set(self.under(facet.home))
        whole = {n for n in own if name in book.section_facets[book.passages[n].section]}
        speaking = mentions.keys() | own
        # What is done after an overdose is no direction for use.
        is_of_use = not self._frame.hinted and self._profile.measures(facet.stands_in)
        foreign = self.under([*facet.not_from, *[self._profile.poisoning] * is_of_use])
        return {
            "section": dict.fromkeys(own, 1.0),
            "whole_section": dict.fromkeys(whole | (own & home), 1.0),
            "neighbour": dict.fromkeys(nearby, 1.0),
            "home": dict.fromkeys(home & mentions.keys(), 1.0),
            "says_within": dict.fromkeys(own & mentions.keys(), 1.0),
            "tells_apart": dict.fromkeys(filter(self._is_under_several, own & mentions.keys()), 1.0),
            "says_elsewhere" if own else "says_alone": dict.fromkeys(mentions.keys() - own, 1.0),
            "mentions": {number: min(count, 3) for number, count in mentions.items()},
            "suggests": dict.fromkeys(
                count_phrases(self.book, facet.suggests).keys() & (nearby | speaking), 1.0
            ),
            "typical": dict.fromkeys(count_phrases(self.book, facet.answers).keys() & speaking, 1.0),
            "foreign": dict.fromkeys(set(foreign) - own - nearby, 1.0),
        }

    def _of_facets(self, facets: Sequence[str]) -> dict[str, Signal]:
        merged: dict[str, Signal] = defaultdict(dict)
        for name in reversed(facets):
            for key, signal in self._facet_signals(name).items():
                merged[key] |= signal
        merged["foreign"] = {n: 1.0 for n in merged["foreign"] if n not in merged["section"]}
        return merged

    def signals(self, of_facets: dict[str, Signal]) -> dict[str, Signal]:
        """What can be told of all passages at once."""
        if not self._frame.hinted:
            return self._signals | of_facets
        guessed = {
            name: {n: GUESSED * value for n, value in each.items()} for name, each in of_facets.items()
        }
        return self._signals | guessed | {"section": {}, "guessed_section": of_facets["section"]}

    def _kind(self, pick: Pick) -> dict[str, float]:
        """Whether it is the kind of answer that was asked for."""
        wanted, facets, profile = self._frame.wanted, self._frame.facets, self._profile
        covered, has_a_time, has_amount = self._covered(pick), has_time(pick.text), pick.has_amount
        asks_an_amount, is_alongside = (
            profile.amounts in facets,
            self.query.alongside and bool(self.query.case),
        )
        return {
            "time": "time" in wanted and has_a_time,
            "figure": "figure" in wanted and any(map(str.isdigit, pick.terms)),
            "amount": has_amount and asks_an_amount and "time" not in wanted,
            "unasked_amount": (has_amount and "figure" not in wanted and not profile.measures(facets))
            * (2 if "permission" in wanted else 1),
            "limit": asks_an_amount and "permission" in wanted and pick.has_any(profile.limits),
            "threshold": (self._gives_a_reading and self._is_bounded(pick)) * covered,
            "specific": (has_amount or has_a_time) * covered,
            "spacing": (is_alongside and has_a_time) * covered,
            "separates": (is_alongside and pick.has_any(grammar.SEPARATING)) * covered,
        }

    def _force(self, pick: Pick) -> dict[str, float]:
        """Whether it instructs or forbids, where the question is what may or should be done."""
        wanted, profile, covered = self._frame.wanted, self._profile, self._covered(pick)
        # Under a heading that has the topic, an instruction may be on something else.
        covered = (
            (covered + self._signals["topic_text"].get(pick.number, 0.0)) / 2
            if self.query.topics
            else covered
        )
        is_a_warning, says_no = profile.warns(pick.passage.facets), pick.has_any(grammar.FORBIDDING)
        instructs, forbids = pick.has_any(grammar.RULINGS), says_no or is_a_warning
        asks_leave, asks_what_to_do = "permission" in wanted, "action" in wanted
        is_on_a_pair = profile.is_about_pairs(self._frame.facets) and bool(self.query.topics)
        is_on_a_risk = any(profile.facet(name).whole for name in self._frame.facets)
        return {
            "asked_ruling": (instructs or forbids) and (asks_leave or asks_what_to_do),
            "relieves": (self._seeks_relief and pick.has_any(grammar.RELIEVING)) * covered,
            "reassures": (profile.is_about_pairs(self._frame.facets) and pick.has_any(grammar.REASSURING))
            * (1 if self.query.topics else 3),
            "remedy": (asks_what_to_do and instructs) * covered,
            "halts": ((asks_what_to_do or bool(self._frame.event)) and pick.has_any(grammar.HALTING))
            * covered,
            "bars_the_pair": (is_a_warning and is_on_a_pair) * covered,
            "forbids": (forbids and (asks_leave or self.query.alongside)) * covered,
            "says_no": says_no and is_on_a_risk and pick.number in self._on_facet,
        }

    def _is_bounded(self, pick: Pick) -> bool:
        has_a_bound = any(sign in pick.text for sign in "<>≤≥") or pick.has_any(grammar.BOUNDING)
        return has_a_bound and any(map(str.isdigit, pick.terms))

    def _covered(self, pick: Pick) -> float:
        return self._signals["topic_any"].get(pick.number, 0.0) if self.query.topics else 0.5

    def _standing(self, number: int, facets: Sequence[str]) -> dict[str, float]:
        """Where it stands, and for whom it is."""
        book, profile = self.book, self._profile
        passage = book.passages[number]
        others = [] if set(facets).intersection(passage.facets) else list(map(profile.facet, passage.facets))
        people = {q for q in of_kind(passage.qualifiers, "population") if not profile.term(q).default}
        return {
            "prior": max((facet.prior for facet in others), default=0.0),
            "off_facet": not self._frame.hinted and number not in self._on_facet,
            "aside": self.is_aside(number),
            "minor": any(facet.minor for facet in others),
            "other_case": any(facet.whole for facet in others) and not self._people,
            "on_pairs": any(facet.pairs for facet in others) and not self.query.alongside,
            "included": any(
                not set(profile.facet(name).includes).isdisjoint(passage.facets) for name in facets
            )
            * (1 if self.query.topics else -1),
            "secondary": not book.facets.isdisjoint(facets)
            and any(
                profile.facet(name).prior < 0 for name in book.section_facets[passage.section] - set(facets)
            ),
            "opens_branch": 2 / (2 + number - book.branch(number).start),
            "opens_section": 4 / (4 + number - book.section_runs[passage.section].start),
            "offers": ("permission" in self._frame.wanted or not self.query.purposeful)
            and not set(profile.overview).isdisjoint(set(passage.facets) - set(facets)),
            "introduces": number < 3 and not set(facets).isdisjoint(profile.overview),
            "for_the_asked": bool(self._people.intersection(passage.qualifiers)),
            "for_others": bool(people) and self._people.isdisjoint(people),
        }

    def _style(self, number: int) -> dict[str, float]:
        passage, terms = self.book.passages[number], self.book.terms[number]
        words = sum(text.count(" ") + 1 for text in (passage.text, *passage.context))
        return {
            "boilerplate": has_any(self.book, number, self._profile.boilerplate)
            or self._is_under_boilerplate(number),
            "pointer": bool(_POINTER.match(passage.text)),
            "reporting": has_any(self.book, number, self._profile.reporting),
            "summary": bool(_CROSS_REFERENCE.search(passage.text[-24:])),
            "refers_back": grammar.refers_to_last_sentence(terms),
            "length": min(max(0, words - 30) / 30, 3),
            "enumeration": self.query.alongside and passage.text.count(",") > 10,
            "fragment": passage.kind == "text" and terms.count(" ") < 5,
        }

    def _is_under_boilerplate(self, number: int) -> bool:
        """An item of a list that only says what is described elsewhere."""
        book = self.book
        if book.passages[number].kind != "item":
            return False
        stem = book.branch(number).start - 1
        return (
            stem >= 0
            and book.passages[stem].text.endswith(":")
            and has_any(book, stem, self._profile.boilerplate)
        )

    def traits(self, number: int, facets: Sequence[str]) -> dict[str, float]:
        """What is told by reading one passage."""
        pick = Pick(self.book, number)
        return self._kind(pick) | self._force(pick) | self._standing(number, facets) | self._style(number)

    def coverage(self, numbers: Sequence[int]) -> float:
        """The share of the topics that these passages have. Incidental ones count if there is no other."""
        topics = self.query.essential or [each for each in self.query.topics if not each.said.isdigit()]
        found = sum(each.weight for each in topics if any(map(self.hits[each].at, numbers)))
        return found and found / sum(each.weight for each in topics)

    def is_aside(self, number: int) -> bool:
        """An allergy to the other one says nothing of taking both, unless the question tells of one."""
        return bool(self._asides) and has_any(self.book, number, self._asides)

    def is_everywhere(self, topic: Concept) -> bool:
        """Such a word is what the document is about."""
        if self._profile.synonyms_for(topic.said):
            return False  # An illness may be all over a label, and still rule it out.
        sections = {self.book.passages[number].section for number in self.hits[topic].text}
        return len(sections) > 2 and len(self.hits[topic].text) > len(self.book.passages) * EVERYWHERE

    def score(self, number: int) -> float:
        traits = self.traits(number, self._facets)
        return self._totals.get(number, 0.0) + sum(WEIGHTS[name] * value for name, value in traits.items())

    def rank(self, facets: Sequence[str], among: Iterable[int] | None = None) -> list[Scored]:
        """The likeliest passages, best first."""
        of_facets = self._of_facets(facets)
        self._on_facet = of_facets["section"].keys() | of_facets["mentions"].keys()
        totals: Signal = defaultdict(float)
        self._facets, self._totals = facets, totals
        for name, signal in self.signals(of_facets).items():
            for number, value in signal.items():
                totals[number] += WEIGHTS[name] * value
        # Of passages that are alike, the earlier are looked at.
        shortlist = nlargest(SHORTLIST, sorted(totals if among is None else among), totals.__getitem__)
        scored = [
            Scored(
                Pick(self.book, number),
                self.score(number),
                self.coverage([number]),
                self._signals["echo_any"].get(number, 0.0),
                number in of_facets["section"],
                int(of_facets["mentions"].get(number, 0)),
                number in of_facets["suggests"],
                number in of_facets["foreign"],
            )
            for number in shortlist
        ]
        return sorted(scored, key=lambda each: -each.score)
