"""One question taken apart by itself, with no regard to the turns before it."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

from rapidfuzz import process
from rapidfuzz.distance import DamerauLevenshtein

from assay.ask.answers import Language
from assay.ask.language import grammar
from assay.ask.language.ranges import ranges
from assay.ask.language.words import Match, Phrases, Text, is_syllable, plain, stem, stems
from assay.ask.profile import Profile, looks_like_name
from assay.ask.query.facets import cues_in, facets_of
from assay.ask.query.names import Found
from assay.ask.query.snapshot import Snapshot

_SWITCH = re.compile(r"(?<![^\s,(`'\"])(?:--[a-z][a-z-]+|-[A-Za-z]{1,4})(?![\w-])")
_FIGURE = re.compile(
    r"[+:=]?(?: [^\W\d]{1,8}){0,3} ?(\d{1,6}(?:[.,]\d{1,2})?)(?![.,]?\d| ?(?:mg|kg|y|tu[ổo]i))"
)


@dataclass(frozen=True)
class Topic:
    said: str
    start: int
    listed: bool = False  # a term of the profile
    ordinary: bool = False  # a word of everyday language, or a number
    incidental: bool = False  # so slight that a turn with no other topic asks nothing new

    @property
    def end(self) -> int:
        return self.start + len(stems(self.said))


class Reading:
    def __init__(
        self,
        question: str,
        language: Language,
        profile: Profile,
        snapshot: Snapshot,
        *,
        corrects: bool = False,
    ) -> None:
        """A turn that `corrects` the last asks it again, with what it says changed."""
        self.text, self.profile = Text(profile.spelled_out(question), language), profile
        self.snapshot = snapshot
        self._respelled = self._respell()
        self._counts = snapshot.frequencies(set(self.text.stems))
        self._small = self.places(grammar.FUNCTION_WORDS, profile.everyday_words)
        self._familiar = self._small | self.places(profile.alike, profile.cues, profile.asked)
        names = snapshot.names[profile.name].find(self.text, self._is_word, self._is_own)
        self.found = list(filter(self._is_meant, names))
        self.named = {place for found in self.found for place in range(found.start, found.end)}
        # Figures that describe a person
        self._figures = [each for each in ranges(self.text.text, language) if each.kind not in ("", "time")]
        self.sized = bool(self._figures)
        self.cues = cues_in(self.text, profile, self.named)
        self.weighed = any(each.kind == "weight" for each in self._figures)
        self.facets, self.sure = facets_of(self.cues, self.text, profile, weighed=self.weighed)
        self._qualifying = [m for m in profile.asked.find(self.text) if self._describes(m)]
        self.qualifiers = self._qualifiers()
        self.wanted = grammar.WANTED.values(self.text)
        if "permission" not in self.wanted and self._ends_by_asking_leave():
            self.wanted.append("permission")
        if "permission" in self.wanted and not {"figure", "time"}.isdisjoint(self.wanted):
            self.wanted.remove("permission")  # "How long can I take it?"
        self.corrects = corrects
        self.elliptical = corrects or self.has(grammar.ELLIPSIS)
        self.topics = self._topics()
        if self._asks_only_of_a_route():
            self.facets, self.sure = [profile.routes], True

    def _ends_by_asking_leave(self) -> bool:
        """ "No urine since noon, give alfazine?" """
        starts = (found.start - 1 for found in self.found if found.end == len(self.text.words))
        verbs = self.places(grammar.USING, grammar.BEGINNING)
        return self.text.text.endswith("?") and any(
            place > 0 and place in verbs and any(mark in self.text.before(place) for mark in ",.;")
            for place in starts
        )

    def _describes(self, match: Match[str]) -> bool:
        """The drug is not for the baby of "trying for a baby" or "feeding my baby"."""
        cues = (cue for cue in self.cues if cue.sure and not self.profile.facet(cue.facet).measured)
        is_in_a_cue = any(set(match.places) < set(cue.places) for cue in cues)
        return self.named.isdisjoint(match.places) and not (
            is_in_a_cue and self.profile.term(match.value).ages
        )

    @property
    def nobodies(self) -> list[str]:
        """The words for a person that describe no one here."""
        matches = (m for m in self.profile.asked.find(self.text) if self.named.isdisjoint(m.places))
        return [self.text.said(m.places[0], m.places[-1] + 1) for m in matches if not self._describes(m)]

    def _asks_only_of_a_route(self) -> bool:
        """ "Can it go IV?" """
        ways = {place for m in self._qualifying if not m.value.startswith("population") for place in m.places}
        ways -= self.places(self.profile.forms)
        content = [topic for topic in self.topics if not topic.incidental]
        is_open = not self.sure and not self.sized and set(self.wanted) <= {"whether", "permission"}
        is_a_route = all(ways.issuperset(range(topic.start, topic.end)) for topic in content)
        return bool(self.profile.routes and self.wanted and content) and is_open and is_a_route

    @cached_property
    def talk(self) -> Text:
        """With "entry" for each of the profile's nouns, since the grammar has none of them."""
        text = Text(self.text.text, self.text.language)
        text.stems = list(self.text.stems)
        for match in self.profile.nouns.every(text):
            text.words[match.places[0]], text.stems[match.places[0]] = grammar.ENTRY, stem(grammar.ENTRY)
        return text

    def matches(self, phrases: Phrases[Any]) -> list[Match[Any]]:
        return phrases.every(self.talk if phrases in grammar.WITH_ENTRY else self.text)

    def places(self, *lists: Phrases[Any]) -> set[int]:
        return {place for phrases in lists for match in self.matches(phrases) for place in match.places}

    def has(self, phrases: Phrases[bool]) -> bool:
        return bool(self.places(phrases) - self.named)

    def word_before(self, index: int) -> int:
        """Its place, articles and the like aside, or -1."""
        skipped = self.places(grammar.DETERMINERS) | {
            place
            for match in self._qualifying
            if not match.value.startswith("population")
            for place in match.places
        }
        return next((place for place in range(index - 1, -1, -1) if place not in skipped), -1)

    def follows(self, phrases: Phrases[bool], index: int) -> bool:
        return any(
            match.places[-1] in (index - 1, self.word_before(index)) for match in self.matches(phrases)
        )

    def _within(self, start: int, end: int) -> list[int]:
        return [place for place, span in enumerate(self.text.spans) if start <= span[0] < end]

    def _respell(self) -> dict[int, str]:
        """A slip in a word such as "interaction" is mended. Names have their own, stricter rule."""
        text, mended = self.text, {}
        counts = self.snapshot.frequencies(set(text.stems))
        for index, word in enumerate(text.words):
            if (
                len(word) < 6
                or counts[text.stems[index]]
                or self._is_ordinary(index)
                or looks_like_name(word, self.profile)
            ):
                continue
            near = process.extractOne(
                word.lower(),
                self.profile.vocabulary,
                scorer=DamerauLevenshtein.distance,
                score_cutoff=1 + (len(word) > 9),
            )
            if near and near[1] and near[0][0] == word[0].lower():
                text.stems[index], mended[index] = stem(near[0]), near[0]
        return mended

    def _is_ordinary(self, index: int) -> bool:
        word = self.text.words[index]
        return word.isdigit() or grammar.is_ordinary(word, self.text.language)

    def _is_word(self, index: int) -> bool:
        is_in_use = (
            index in self._familiar or self._counts[self.text.stems[index]] > 0 or self._is_ordinary(index)
        )
        return is_in_use or plain(self.text.words[index]) in self.profile.known_names

    def _is_own(self, word: str, entities: Collection[str]) -> bool:
        if looks_like_name(word, self.profile):
            return True
        own = sum(len(book.parents) for book in self.snapshot.books(self.profile.name, entities))
        is_rare = self._counts.get(stem(word), 0) <= own * 1.2 + 2
        return is_rare and self.text.words.index(word) not in self._familiar

    def _is_meant(self, found: Found) -> bool:
        """In "how do I sort by size", `sort` is only a verb."""
        words = self.text.words
        if found.end - found.start > 1:
            return True
        if not self.profile.naming.common:
            return found.start not in self._small or words[found.start][0].isupper()
        is_a_proper_name = found.entities[0][0].isupper() and not self._is_ordinary(found.start)
        return (is_a_proper_name and found.start not in self._small) or self._stands_as_a_noun(found)

    def _stands_as_a_noun(self, found: Found) -> bool:
        words, after = self.text.words, self.text.text[self.text.spans[found.start][1] :]
        if (
            after.startswith(("`", " -"))
            or "".join(words[found.end : found.end + 1]).lower() in grammar.AFTER_NAME
        ):
            return True
        if self.text.before(found.start).endswith("-") or found.start in self.places(grammar.FUNCTION_WORDS):
            return False
        return found.start == 0 or words[found.start - 1].lower() not in grammar.NOT_BEFORE_NAME

    def _qualifiers(self) -> list[str]:
        found, terms = [match.value for match in self._qualifying], self.profile.terms
        age = next(
            (each.span.low or each.span.high / 2 for each in self._figures if each.kind == "age"), None
        )
        if age is not None:
            aged = [name for name, term in terms.items() if term.ages and term.ages[0] <= age < term.ages[1]]
            # "Adults and children over 12" asks about both.
            both = any(terms[name].ages for name in found)
            found = [name for name in found if not terms[name].ages and (both or not terms[name].default)]
            found += aged or [name for name, term in terms.items() if term.default]
        return list(dict.fromkeys(found))

    def _accounted_for(self) -> set[int]:
        """The words that have said all that they say: names, figures, cues, and talk about the chat."""
        used = self.named | self.places(*grammar.NEVER_TOPICS)
        used.update(place for each in self._figures for place in self._within(each.start, each.end))
        if not self.sure:
            used.update(place for place in self.places(grammar.BEGINNING) if place + 1 in self.named)
        # "The antibiotic alfazine"
        nouns = (*self.matches(self.profile.groups), *self.matches(self.profile.forms))
        kinds = (m.places for m in nouns if m.places[-1] + 1 in self.named)
        used.update(*(places for places in kinds if not self.text.before(places[-1] + 1).strip()))
        # A hint such as "maximum" or "crush" also says what to look for.
        searched = self.places(self.profile.alike)
        timing = (m.places for m in self.matches(grammar.WANTED) if m.value == "time")
        used.update(place for places in timing for place in places if place not in searched)  # "how long"
        telling = {
            place for cue in self.cues for place in cue.places if not cue.sure or self._is_of_a_thing()
        }
        if self._is_of_a_thing():
            telling -= self.places(grammar.WANTED)  # "What temperature?"
        used.update(place for cue in self.cues for place in cue.places if place not in searched & telling)
        # With nothing else to go by, "can it be given IV?" asks about the route.
        ways = (match for match in self._qualifying if not match.value.startswith("population"))
        return used.union(*(match.places for match in ways if self.sure or self.sized))

    def _phrases(self, used: set[int]) -> Iterator[Topic]:
        """Options such as `-R`, the profile's terms, and codes such as "B12". Adds to `used`."""
        text, codes = self.text, self.profile.naming.codes
        for switch in _SWITCH.finditer(text.text):
            places = self._within(*switch.span())
            options = (
                [switch[0]] if switch[0].startswith("--") else [f"-{letter}" for letter in switch[0][1:]]
            )
            yield from (Topic(option, places[0], listed=True) for option in options)
            used.update(places)
        for name, measured in self._readings():
            yield Topic(name, measured[0], listed=True)
            used.update(measured)
        people = {match.places for match in self._qualifying}
        terms = people | {match.places for match in self.profile.alike.find(text)}
        for term in sorted(terms, key=lambda places: (-len(places), places)):
            is_slight = len(term) == 1 and term[0] in self._small
            if not used.issuperset(term) and self.named.isdisjoint(term) and not is_slight:
                said = self._respelled.get(term[0]) if len(term) == 1 else None
                ordinary = all(self._is_ordinary(place) or place in self._small for place in term)
                slight = self.places(grammar.COMMON_WORDS).issuperset(term) and term not in people
                yield Topic(said or text.said(term[0], term[-1] + 1), term[0], True, ordinary, slight)
                used.update(term)
        for match in grammar.COMMON_WORDS.find(text):
            if len(match.places) > 1 and used.isdisjoint(match.places):
                yield Topic(
                    text.said(match.places[0], match.places[-1] + 1),
                    match.places[0],
                    ordinary=True,
                    incidental=True,
                )
                used.update(match.places)
        for code in codes.finditer(text.text) if codes else ():
            if used.isdisjoint(places := self._within(*code.span())):
                yield Topic(code[0], places[0])
                used.update(places)

    def _readings(self) -> Iterator[tuple[str, tuple[int, ...]]]:
        """The source says "bradycardia" where the asker says "pulse 45"."""
        for reading, places in self.profile.measurements.find(self.text) if not self._is_of_a_thing() else ():
            figure = _FIGURE.match(self.text.text, self.text.spans[places[-1]][1])
            if figure and (term := reading.term_for(float(figure[1].replace(",", ".")))):
                yield term, places

    def _is_of_a_thing(self) -> bool:
        """Of its keeping, where "frozen" is a topic and "temperature 40" is no reading."""
        facets = map(self.profile.facet, self.facets)
        return self.sure and any(facet.is_of_keeping for facet in facets)

    def _topics(self) -> list[Topic]:
        used, text = self._accounted_for(), self.text
        topics = list(self._phrases(used))
        own = {word for found in self.found for entity in found.entities for word in stems(entity)}
        free = [
            n
            for n, word in enumerate(text.words)
            if n not in used and text.stems[n] not in own and len(word) > 1
        ]
        # "Isosorbide mononitrate" is one topic.
        suffixes = (n for n in free if n and plain(text.words[n]) in self.profile.naming.suffixes)
        trailing = {n for n in suffixes if looks_like_name(text.words[n - 1], self.profile) and n - 1 in free}
        content = [place for place in free if place not in self._small and place not in trailing]
        if not content and not topics and not self.facets and self.found:
            return self._last_resort(free)
        for place in content:
            slight = (
                place in self._small
                or place in self.places(grammar.COMMON_WORDS)
                or text.words[place].isdigit()
            )
            said = self._respelled.get(place, text.words[place])
            topics.append(Topic(said, place, ordinary=slight or self._is_ordinary(place), incidental=slight))
        return sorted(topics, key=lambda topic: topic.start)

    def _last_resort(self, free: list[int]) -> list[Topic]:
        """ "Alfazine weight" has only an everyday word to go by, and "alfazine potassium" only a suffix."""
        empty = self.places(grammar.FUNCTION_WORDS, grammar.INTRODUCING, grammar.USING, self.profile.nouns)
        ends = {found.end - 1 for found in self.found if found.end - found.start > 1}
        suffixes = [
            n
            for n in ends & self.places(self.profile.alike)
            if plain(self.text.words[n]) in self.profile.naming.suffixes
        ]
        places = suffixes or [
            n for n in free if n not in empty and len(self.text.words) - len(self.named) < 3
        ]
        return [Topic(self.text.words[place], place, ordinary=True, incidental=True) for place in places]

    def is_name(self, topic: Topic) -> bool:
        """Surely one, by its form."""
        is_a_cue = topic.start in self.places(self.profile.cues)
        is_known = plain(topic.said) in self.profile.known_names or topic.start in self.places(
            self.profile.groups
        )
        is_a_term = topic.listed and not is_known  # "cholesterol"
        return looks_like_name(topic.said, self.profile) and not (is_a_cue or is_a_term or topic.ordinary)

    def is_capitalised(self, topic: Topic) -> bool:
        """Within a sentence, where the asker does not capitalise every word."""
        inside = topic.start > 0 and not re.search(r"[.?!]", self.text.before(topic.start))
        is_stressed = topic.said.isupper() and (topic.ordinary or len(topic.said) < 3)
        deliberate = any(word.islower() for word in self.text.words) and not is_stressed
        return inside and deliberate and topic.said[0].isupper() and topic.start not in self._familiar

    def is_code(self, topic: Topic) -> bool:
        """ "B12", or a word that is otherwise only a suffix, such as "calcium"."""
        naming = self.profile.naming
        is_a_suffix = plain(topic.said) in naming.suffixes and not any(map(str.isdigit, self.text.words))
        return bool(naming.codes and naming.codes.fullmatch(topic.said)) or is_a_suffix

    def is_a_kind(self, topic: Topic) -> bool:
        """Whether it stands for entities without naming one: "antibiotics", "cough syrup", "thuốc ho"."""
        places, forms = set(range(topic.start, topic.end)), self.places(self.profile.forms)
        if places <= forms or topic.incidental or topic.start in self.places(self.profile.asked) - forms:
            return False
        beside = topic.start - 1 if self.text.language == "vi" else topic.end
        return beside in forms or not places.isdisjoint(forms | self.places(self.profile.groups))

    def is_a_term(self, topic: Topic) -> bool:
        """By its form it is a term of the field, such as "colitis", and no name."""
        pattern = self.profile.naming.not_names
        return bool(pattern and pattern.fullmatch(topic.said.lower()))

    def may_be_a_name(self, topic: Topic) -> bool:
        is_native = self.text.language == "vi" and is_syllable(topic.said)
        return not (topic.listed or topic.ordinary or is_native or self.is_a_term(topic))

    def is_unseen(self, topic: Topic) -> bool:
        return self.may_be_a_name(topic) and not self._counts[self.text.stems[topic.start]]

    def joined(self, spans: list[tuple[int, int]]) -> bool:
        """Whether these names stand side by side: "A, B and C"."""
        joining = self.places(grammar.JOINING)
        for (_, end), (start, _) in pairwise(sorted(spans)):
            between = set(range(end, start))
            listed = not between and re.search("[,&]", self.text.before(start))
            if not listed and not (between & joining and len(between) <= 4):
                return False
        return True

    def in_brackets(self, index: int) -> bool:
        before = self.text.text[: self.text.spans[index][0]]
        return before.count("(") > before.count(")")

    @property
    def refers_back(self) -> bool:
        # "Which drugs do you have" is not "thuốc đó" without its diacritics.
        is_english, empty = self.text.language == "en", self.places(grammar.EMPTY_PRONOUNS)
        starts = (match.places[0] for match in self.matches(grammar.PRONOUNS))
        return any(
            n not in empty and not (is_english and self.talk.words[n] == grammar.ENTRY) for n in starts
        )

    @property
    def tells(self) -> bool:
        """It says something of a person, and asks nothing of its own: "she has asthma"."""
        return bool(self._told()) and not self.sure and set(self.wanted) <= {"whether", "permission"}

    def _told(self) -> list[Match[bool]]:
        """The "I have" of "can I have" tells nothing."""
        asking = self.places(grammar.WANTED)
        return [match for match in self.matches(grammar.TELLING) if asking.isdisjoint(match.places)]

    def asks_leave_for(self, index: int) -> bool:
        """Whether what stands at this word is the B of "can I take B?"."""
        return (
            "permission" in self.wanted
            and self.follows(grammar.USING, index)
            and not any(m.places[-1] in (index - 1, self.word_before(index)) for m in self._told())
        )
