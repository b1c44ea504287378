"""One question taken apart by itself, with no regard to the turns before it."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from rapidfuzz import process
from rapidfuzz.distance import DamerauLevenshtein

from assay.ask.answers import Language
from assay.ask.language import grammar
from assay.ask.language.ranges import ranges
from assay.ask.language.words import Match, Phrases, Text, is_syllable, plain, stem, stems
from assay.ask.profile import Profile, looks_like_name
from assay.ask.query.names import Found
from assay.ask.query.snapshot import Snapshot

# "B12", "D3", "vitamin K"
_CODE = re.compile(r"(?i)\bvit(?:amin)? [a-z]\d{0,2}\b|\b(?!q\d|x\d)[a-z]\d{1,2}\b")
# No name ends so.
_INFLECTED = re.compile(r"[a-z]{3,}(?:ing|ed|ly|tion|ness|ment|ful|less|able)s?")
_SWITCH = re.compile(r"(?<![^\s,(`'\"])(?:--[a-z][a-z-]+|-[A-Za-z]{1,4})(?![\w-])")


@dataclass(frozen=True)
class Topic:
    said: str
    start: int
    familiar: bool  # a word of the profile, the language or the library, so unlikely to be a name
    listed: bool = False  # a word of the profile or of everyday talk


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
        self.text, self.profile, self._snapshot = (
            Text(profile.spelled_out(question), language),
            profile,
            snapshot,
        )
        self._counts = snapshot.frequencies(set(self.text.stems))
        self._respelled: dict[int, str] = {}
        self._respell()
        self._small = self.places(grammar.FUNCTION_WORDS) | self.places(profile.everyday_words)
        self._familiar = (
            self._small | self.places(profile.alike) | self.places(profile.cues) | self.places(profile.asked)
        )
        self.found = [
            f
            for f in snapshot.names[profile.name].find(self.text, self._is_word, self._is_own)
            if self._is_meant(f)
        ]
        self._named = {place for found in self.found for place in range(found.start, found.end)}
        self._used = set(self._named)
        self.facets, self.sure = self._facets()
        self.elliptical = corrects or self.has(grammar.ELLIPSIS)
        self.age, self.sized = self._figures()
        self.qualifiers = self._qualifiers()
        self.topics = self._topics()

    def places(self, phrases: Phrases[Any]) -> set[int]:
        return {place for match in phrases.every(self.text) for place in match.places}

    def has(self, phrases: Phrases[bool]) -> bool:
        return bool(self.places(phrases) - self._named)

    def follows(self, phrases: Phrases[bool], index: int) -> bool:
        """Whether such a phrase comes just before this word, articles and the like aside."""
        ends = {match.places[-1] for match in phrases.every(self.text)}
        while (
            index > 0
            and index - 1 not in ends
            and self.text.stems[index - 1] in ("a", "an", "the", "my", "some", "thuoc")
        ):
            index -= 1
        return index - 1 in ends

    def _is_word(self, index: int) -> bool:
        word = plain(self.text.words[index])
        return (
            index in self._familiar
            or self._counts[self.text.stems[index]] > 0
            or word in self.profile.known_names
        )

    def _is_own(self, word: str, entities: Collection[str]) -> bool:
        if looks_like_name(word, self.profile):
            return True
        own = sum(len(book.parents) for book in self._snapshot.books(self.profile.name, entities))
        return (
            self._counts.get(stem(word), 0) <= own * 1.2 + 2
            and self.text.words.index(word) not in self._familiar
        )

    def _is_meant(self, found: Found) -> bool:
        """In "how do I sort by size", `sort` is only a verb."""
        words = self.text.words
        if found.end - found.start > 1:
            return True
        if not self.profile.naming.common:
            return found.start not in self._small or words[found.start][0].isupper()
        after = self.text.text[self.text.spans[found.start][1] :]
        if (
            after.startswith(("`", " -"))
            or (words[found.end : found.end + 1] or [""])[0].lower() in grammar.AFTER_NAME
        ):
            return True
        if self.text.before(found.start).endswith("-") or found.start in self.places(grammar.FUNCTION_WORDS):
            return False
        return found.start == 0 or words[found.start - 1].lower() not in grammar.NOT_BEFORE_NAME

    def _facets(self) -> tuple[list[str], bool]:
        profile = self.profile
        cues = [match for match in profile.cues.find(self.text) if not self._named.intersection(match.places)]
        # "How long can it stay out of the fridge" holds the opening of other cues.
        cues = [
            m
            for m in cues
            if not any(
                len(o.places) > len(m.places) > 1 and o.value[1] and m.places[:2] == o.places[:2]
                for o in cues
            )
        ]
        # In "what dose treats gout", the words around "dose" are no cue of their own.
        starts = [
            match.places[0] for match in cues if match.value[1] and profile.facet(match.value[0]).measured
        ]
        cues = [
            m
            for m in cues
            if m.value[0] not in profile.overview or not any(m.places[0] < n < m.places[-1] for n in starts)
        ]
        sure = [match for match in cues if match.value[1]]
        alike = self.places(profile.alike)
        # "How much weight gain" asks for no dose.
        things = {match.places[0] for match in profile.alike.every(self.text) if len(match.places) > 1}
        cues = [
            m for m in cues if not (self.text.stems[m.places[-1]] == "much" and m.places[-1] + 1 in things)
        ]
        sure = [match for match in sure if match in cues]
        for (name, is_sure), places in cues:
            # A hint such as "maximum" or "crush" also says what to look for.
            self._used.update(p for p in places if is_sure or p not in alike or profile.facet(name).pairs)
        # "How much is an overdose?" does not ask for the dosage. "The dose in pregnancy" does.
        people = self.places(profile.asked)
        special = [
            m for m in sure if not profile.facet(m.value[0]).general and not people.intersection(m.places)
        ]
        joining = self.places(grammar.JOINING) | {
            n for n in range(len(self.text.words)) if "," in self.text.before(n)
        }
        sized = any(each.kind == "weight" for each in ranges(self.text.text, self.text.language))
        if sized and any(match.value[0] == profile.amounts for match in sure):
            # With a weight, "the dose in combination" asks for the dose.
            sure = [match for match in sure if not profile.facet(match.value[0]).pairs]
        elif special and not any(sure[0].places[0] < place <= sure[-1].places[-1] for place in joining):
            summary = all(match.value[0] in profile.overview for match in special)
            sure = [match for match in sure if profile.facet(match.value[0]).general == summary] or sure
        return list(dict.fromkeys(match.value[0] for match in sure or cues)), bool(sure)

    def _respell(self) -> None:
        """A slip in a word such as "interaction" is mended. Names have their own, stricter rule."""
        text = self.text
        for index, word in enumerate(text.words):
            if (
                len(word) > 5
                and not self._counts[text.stems[index]]
                and not looks_like_name(word, self.profile)
            ):
                near = process.extractOne(
                    word.lower(),
                    self.profile.vocabulary,
                    scorer=DamerauLevenshtein.distance,
                    score_cutoff=1 + (len(word) > 9),
                )
                if near and near[1] and near[0][0] == word[0].lower():
                    text.stems[index], self._respelled[index] = stem(near[0]), near[0]
        self._counts = self._snapshot.frequencies(set(text.stems))

    def _figures(self) -> tuple[float | None, bool]:
        """The age, and whether any figure describes a person. Such figures are no topics."""
        found = [each for each in ranges(self.text.text, self.text.language) if each.kind not in ("", "time")]
        for each in found:
            self._used.update(
                n for n, (start, _) in enumerate(self.text.spans) if each.start <= start < each.end
            )
        ages = [each.span.low or each.span.high / 2 for each in found if each.kind == "age"]
        return next(iter(ages), None), bool(found)

    def _qualifiers(self) -> list[str]:
        matches = [
            match
            for match in self.profile.asked.find(self.text)
            if not self._named.intersection(match.places)
        ]
        found = [match.value for match in matches]
        terms = self.profile.terms
        self._used.update(
            place for match in matches if not match.value.startswith("population") for place in match.places
        )
        if self.age is not None:
            aged = [
                name for name, term in terms.items() if term.ages and term.ages[0] <= self.age < term.ages[1]
            ]
            # "Adults and children over 12" asks about both.
            both = any(terms[name].ages for name in found)
            found = [name for name in found if not terms[name].ages and (both or not terms[name].default)]
            found += aged or [name for name, term in terms.items() if term.default]
        return list(dict.fromkeys(found))

    def _topics(self) -> list[Topic]:
        text, topics = self.text, []
        used = (
            self._used
            | self.places(grammar.COMPARING)
            | self.places(grammar.EXHAUSTIVE)
            | self.places(grammar.SHORTER)
            | self.places(grammar.ELLIPSIS)
        )
        for switch in _SWITCH.finditer(text.text):
            places = tuple(
                n for n, (start, _) in enumerate(text.spans) if switch.start() <= start < switch.end()
            )
            options = (
                [switch[0]] if switch[0].startswith("--") else [f"-{letter}" for letter in switch[0][1:]]
            )
            topics += [Topic(option, places[0], familiar=True) for option in options]
            used.update(places)
        phrases: list[Match[Any]] = [*self.profile.alike.find(text), *self.profile.asked.find(text)]
        for places in sorted((match.places for match in phrases), key=lambda places: -len(places)):
            if (
                not used.issuperset(places)
                and not self._named.intersection(places)
                and (len(places) > 1 or places[0] not in self._small)
            ):
                said = self._respelled.get(places[0]) if len(places) == 1 else None
                topics.append(Topic(said or text.said(places[0], places[-1] + 1), places[0], True, True))
                used.update(places)
        for code in _CODE.finditer(text.text):
            places = tuple(n for n, (start, _) in enumerate(text.spans) if code.start() <= start < code.end())
            if used.isdisjoint(places):
                topics.append(Topic(code[0], places[0], familiar=False))
                used.update(places)
        everyday = self.places(grammar.COMMON_WORDS) | {
            n for n, word in enumerate(text.words) if _INFLECTED.fullmatch(word)
        }
        own = {word for found in self.found for entity in found.entities for word in stems(entity)}
        for index, word in enumerate(text.words):
            if (
                index not in used
                and text.stems[index] not in own
                and index not in self._small
                and len(word) > 1
            ):
                common = self._counts[text.stems[index]] > max(
                    25, self._snapshot.chunks / 150
                ) and not looks_like_name(word, self.profile)
                native = is_syllable(word) and (text.language == "vi" or not word.isascii())
                topics.append(
                    Topic(
                        self._respelled.get(index, word),
                        index,
                        common or native or word.isdigit() or len(word) < 3 or index in everyday,
                        index in everyday or word.isdigit(),
                    )
                )
        return sorted(topics, key=lambda topic: topic.start)

    def is_name(self, topic: Topic) -> bool:
        """Surely one, by its form."""
        return looks_like_name(topic.said, self.profile) and not any(
            topic.start in m.places for m in self.profile.cues.every(self.text)
        )

    def is_capitalised(self, topic: Topic) -> bool:
        """Within a sentence, where the asker does not capitalise every word."""
        words = self.text.words
        inside = topic.start > 0 and not re.search(r"[.?!]", self.text.before(topic.start))
        deliberate = any(word.islower() for word in words) and not (topic.said.isupper() and topic.familiar)
        return inside and deliberate and topic.said[0].isupper() and topic.start not in self._familiar

    def is_subject(self, topic: Topic) -> bool:
        """Whether it stands where an entity's name does: "the dose of X", "how do I take X"."""
        if topic.start in self.places(self.profile.asked) or topic.said.isdigit():
            return False
        index, stems = topic.start - 1, self.text.stems
        while index > 0 and stems[index] in ("a", "an", "the", "my", "thuoc"):
            index -= 1
        ends = {match.places[-1] for match in self.profile.cues.every(self.text) if match.value[1]}
        owned = index > 0 and stems[index] in ("of", "cua") and index - 1 in ends
        return owned or (index in ends and stems[index] in ("take", "use", "give", "much"))

    def is_code(self, topic: Topic) -> bool:
        """ "B12", or a word that is otherwise only a salt, such as "calcium"."""
        return bool(_CODE.fullmatch(topic.said)) or plain(topic.said) in self.profile.naming.suffixes

    def is_unseen(self, topic: Topic) -> bool:
        return not topic.familiar and not self._counts[self.text.stems[topic.start]]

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
        return bool(self.places(grammar.PRONOUNS) - self.places(grammar.EMPTY_PRONOUNS))
