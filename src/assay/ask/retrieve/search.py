"""What a question looks for, and how well a text matches it."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import pairwise

from assay.ask.answers import Frame
from assay.ask.language.grammar import ALONGSIDE, COMMON_WORDS, FUNCTION_WORDS
from assay.ask.language.words import Text, plain, stems, switches
from assay.ask.profile import Profile, padded

Frequencies = Callable[[Collection[str]], Mapping[str, int]]

SYNONYM = 0.8  # how much a synonym counts, against the asker's own word
CLASS = 0.7
EVERYDAY = 0.5  # a word of ordinary talk, however rare in the library


@dataclass(frozen=True)
class Concept:
    said: str
    forms: tuple[tuple[str, float], ...]  # as padded terms, each with how much it counts
    weight: float

    def strength(self, text: str) -> float:
        return max((worth for form, worth in self.forms if form in text), default=0.0)


@dataclass(frozen=True)
class Query:
    topics: tuple[Concept, ...]  # what an answer should mention
    echoes: tuple[Concept, ...]  # all the question's words and pairs of words, which only order the evidence
    alongside: bool = False  # a topic may be something that is taken with the subject

    def coverage(self, text: str) -> float:
        """A number in common shows nothing."""
        topics = [topic for topic in self.topics if not topic.said.isdigit()]
        total = sum(topic.weight for topic in topics)
        return sum(topic.weight for topic in topics if topic.strength(text)) / total if total else 0.0

    def terms(self, frequencies: Frequencies, limit: int = 12) -> list[str]:
        """The rarest, since a common one makes a search slow and tells little."""
        words = {word for topic in self.topics for form, _ in topic.forms for word in form.split()}
        counts = frequencies(words)
        return sorted((word for word in words if counts.get(word)), key=lambda word: (counts[word], word))[
            :limit
        ]


def class_words(name: str, profile: Profile) -> list[str]:
    """The classes that an entity of this name belongs to."""
    word = plain(name).split()[0]
    word = profile.generic_of.get(word, word)
    spellings = (word, word + "e")
    return [
        label
        for labels, members in profile.naming.classes.items()
        if any(fnmatchcase(s, m.replace("-", "*")) for m in members for s in spellings)
        or not set(spellings).isdisjoint(labels.split(", ")[:1])
        for label in labels.split(", ")
    ]


def _forms(said: str, profile: Profile, text: Text) -> dict[str, float]:
    if options := switches(said):
        return {f" {options[0]} ": 1.0}
    forms = {padded(word): CLASS for word in class_words(said, profile)}
    whole = [match.value for match in profile.alike.find(text) if len(match.places) == len(text.words)]
    forms |= {padded(word): SYNONYM for number in whole for word in profile.synonyms[number]}
    word = profile.generic_of.get(plain(said), plain(said))
    forms |= {
        padded(name): 1.0 for names in ([word], *profile.naming.same) if word in names for name in names
    }
    return forms | {padded(said): 1.0}


def concept(said: str, profile: Profile, frame: Frame, rarity: Callable[[str], float]) -> Concept:
    text = Text(said, frame.language)
    forms = _forms(said, profile, text)
    for qualifier in profile.asked.values(text):
        forms = {padded(word): SYNONYM for word in profile.term(qualifier).words} | forms
    if frame.language == "en":
        # Without their diacritics, "thận" is "than" and "phù" is "phu".
        forms = {
            form: worth for form, worth in forms.items() if form not in (" than ", " ho ", " non ", " hen ")
        }
    weight = max(map(rarity, switches(said) or text.stems), default=0.0)
    everyday = len(forms) == 1 and COMMON_WORDS.every(text)
    return Concept(said, tuple(forms.items()), weight * (EVERYDAY if everyday else 1))


def query_of(frame: Frame, profile: Profile, frequencies: Frequencies, chunks: int) -> Query:
    text = Text(frame.standalone_query, frame.language)
    names = {word for mention in frame.mentions for word in stems(mention.said)}
    counts = frequencies(
        {*text.stems, *(w for topic in frame.topics for w in (*stems(topic), *switches(topic)))}
    )

    def rarity(term: str) -> float:
        # A word that the library never uses is often a slip, so it counts for less than the rarest.
        return min(math.log(1 + (chunks + 20) / (counts[term] + 1)), 6.0) if counts.get(term) else 4.0

    small = {place for match in FUNCTION_WORDS.every(text) for place in match.places}
    words = [(word, index in small) for index, word in enumerate(text.stems) if word not in names]
    echoes = {f" {word} ": rarity(word) for word, is_small in words if not is_small}
    for (first, first_small), (second, second_small) in pairwise(words):
        if not (first_small and second_small):
            echoes[f" {first} {second} "] = (
                rarity(first) * (not first_small) + rarity(second) * (not second_small)
            ) / 2 + 0.5
    return Query(
        tuple(concept(topic, profile, frame, rarity) for topic in frame.topics),
        tuple(Concept(form, ((form, 1.0),), weight) for form, weight in echoes.items()),
        bool(ALONGSIDE.every(text)),
    )
