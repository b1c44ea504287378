"""What a question looks for: each of its topics in every form, with a weight."""

import math
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

from assay.ask.answers import Frame
from assay.ask.language.grammar import (
    ALONGSIDE,
    COMMON_WORDS,
    FUNCTION_STEMS,
    FUNCTION_WORDS,
    PURPOSE,
    is_ordinary,
)
from assay.ask.language.words import Text, is_syllable, plain, stem, stems, switches
from assay.ask.profile import Profile, looks_like_name, padded
from assay.ask.query.snapshot import Snapshot
from assay.ask.retrieve.matching import CLASS, KINDRED, LOOSER, SCATTERED, SYNONYM, Concept, Form, form_of

Frequencies = Callable[[Collection[str]], Mapping[str, int]]

# The weight of a word
RAREST = 6.0
UNSEEN = 4.0  # one that the library never uses is often a slip
KNOWN = 4.5  # the least for a term of the profile
ORDINARY = 2.5  # the most for an everyday word beside such a term
EVERYDAY = 0.4  # what is left of it for a word of ordinary talk, however rare in the library

_BRITISH = re.compile(r"[ao](?=e[a-z]{2})|(?<=[a-z]{2}o)u(?=r)")


@dataclass(frozen=True)
class Query:
    topics: tuple[Concept, ...]  # what an answer should mention
    echoes: tuple[Concept, ...]  # all the question's words and pairs of words, which only order the evidence
    carried: tuple[Concept, ...] = ()  # from earlier turns, likewise
    alongside: bool = False  # a topic may be something that is taken with the subject
    purposeful: bool = True  # or something that it is used for

    @property
    def essential(self) -> list[Concept]:
        return [topic for topic in self.topics if not topic.incidental]

    @property
    def case(self) -> list[Concept]:
        """What the asker says of their own situation."""
        return [topic for topic in self.essential if not topic.general]

    def coverage(self, terms: str) -> float:
        """A number in common shows nothing."""
        topics = [topic for topic in self.topics if not topic.said.isdigit()]
        total = sum(topic.weight for topic in topics)
        found = sum(topic.weight for topic in topics if topic.strength(terms) > SCATTERED)
        return found and found / total

    def terms(self, frequencies: Frequencies, limit: int = 12) -> list[str]:
        """The rarest, since a common one makes a search slow and tells little."""
        words = {word for topic in self.topics for form in topic.forms for word in form.terms.split()}
        counts = frequencies(words)
        return sorted(filter(counts.get, words), key=lambda word: (counts[word], word))[:limit]


def _equivalents(text: Text, profile: Profile) -> list[Form]:
    """The other words that the profile has for it."""
    synonyms = profile.synonyms_for(text.text)
    forms = [form_of(word.lstrip("~"), KINDRED if word[0] == "~" else SYNONYM) for word in synonyms]
    # "IV" is a form of the route "injection", whose other forms are no match.
    qualifiers = [
        m.value for m in profile.asked.find(text) if len(m.places) == len(text.words) or not synonyms
    ]
    for qualifier in [each for each in qualifiers if each.startswith("form")] or qualifiers:
        forms += [form_of(word, KINDRED if synonyms else SYNONYM) for word in profile.term(qualifier).words]
    generic = profile.generic_of.get(plain(text.text), plain(text.text))
    names = [name for names in profile.naming.same if generic in names for name in names]
    forms += [form_of(name, 1.0) for name in names or [generic] * (generic != plain(text.text))]
    return forms + [form_of(word, CLASS) for word in profile.classes_of(text.text)]


def _variants(word: str) -> list[Form]:
    """How else English writes it: "anemia", "sleep-walking", and "asthma" for "asthmatics"."""
    forms = [Form(padded(_BRITISH.sub("", word)), 1.0)]
    forms += [Form(f" {stem(word[:n])} {stem(word[n:])} ", SYNONYM) for n in range(3, len(word) - 3)]
    root = stem(word)
    return forms + [Form(f" {root[: max(6, len(root) - 2)]}", KINDRED)] * (len(root) > 5)


def _is_general(text: Text, profile: Profile) -> bool:
    is_a_way = any(not name.startswith("population") for name in profile.asked.values(text))
    is_common = len(text.words) == 1 and (COMMON_WORDS.every(text) or profile.limit_words.every(text))
    return is_a_way or _is_an_age(text.text, profile) or bool(is_common)


def _is_incidental(text: Text, question: Text, profile: Profile) -> bool:
    """Though it is a qualifier, as "tablets" is, or looks like a term: "bang" for "bằng", and not "băng"."""
    said = plain(text.text)
    terms = [word for word in profile.synonyms_for(said) if plain(word) == said]
    is_doubtful = question.language == "vi" and question.unmarked and len(text.words) == 1
    if is_doubtful and (COMMON_WORDS.every(text) or profile.cues.every(text)):
        return not any(word.isascii() or COMMON_WORDS.every(Text(word, "en")) for word in terms)
    return said in profile.naming.noise and not terms


def _term(text: Text, forms: list[Form], weight: float, question: Text, profile: Profile) -> Concept:
    words = [word for word in text.words if stem(word) not in FUNCTION_STEMS]
    parts = [form_of(word, 1.0, spelled=not question.unmarked) for word in words] * (len(words) > 1)
    inner = [m.places for m in profile.alike.every(text) if len(m.places) < len(text.words)]
    terms = [text.said(places[0], places[-1] + 1) for places in inner]
    terms = [term for term in terms if text.language == "vi" or not is_ordinary(term, "en")]
    looser = (form_of(word.lstrip("~"), LOOSER) for term in terms for word in profile.synonyms_for(term))
    general = _is_general(text, profile)
    return Concept(text.text, tuple(forms), weight, True, False, general, tuple(parts), tuple(looser))


def concept(said: str, profile: Profile, question: Text, rarity: Callable[[str], float]) -> Concept:
    if options := switches(said):
        return Concept(said, (Form(f" {options[0]} ", 1.0),), rarity(options[0]), known=True)
    text = Text(said, question.language)
    forms = [form_of(said, 1.0, spelled=not (said.isascii() and question.unmarked))]
    if _is_incidental(text, question, profile):
        return Concept(said, tuple(forms), EVERYDAY, incidental=True)
    is_name, equivalents = looks_like_name(said, profile), _equivalents(text, profile)
    if said.isalpha() and not is_syllable(said) and not is_name:
        forms += _variants(plain(said))
    weight = max(map(rarity, text.stems), default=0.0)
    if equivalents or is_name:
        return _term(text, [*forms, *equivalents], max(weight, KNOWN), question, profile)
    is_strange = said.isalpha() and len(said) > 4 and not is_ordinary(said, text.language)
    if is_strange and rarity(text.stems[0]) == UNSEEN:
        # No document has it, so it may be a name cut short, and an answer without it is in doubt.
        return Concept(said, (*forms, Form(f" {plain(said)}", KINDRED)), UNSEEN, known=True)
    incidental = said.isdigit() or bool(COMMON_WORDS.every(text) or profile.everyday_words.every(text))
    return Concept(said, tuple(forms), weight * (EVERYDAY if incidental else 1), incidental=incidental)


def _echoes(text: Text, names: set[str], rarity: Callable[[str], float]) -> tuple[Concept, ...]:
    small = {place for match in FUNCTION_WORDS.every(text) for place in match.places}
    words = [
        (word, rarity(word) * (n not in small)) for n, word in enumerate(text.stems) if word not in names
    ]
    weights = {f" {word} ": weight for word, weight in words if weight}
    for (first, one), (second, other) in pairwise(words):
        if one or other:
            weights[f" {first} {second} "] = (one + other) / 2 + 0.5
    return tuple(Concept(terms, (Form(terms, 1.0),), weight) for terms, weight in weights.items())


def _is_an_age(said: str, profile: Profile) -> bool:
    terms = map(profile.term, profile.asked.values(Text(said, "vi")))
    return any(term.ages or term.default for term in terms)


def is_an_entity(said: str, profile: Profile) -> bool:
    """By name, or by kind: "my pill"."""
    text = Text(said, "vi")
    is_a_group = any(len(match.places) == len(text.words) for match in profile.groups.every(text))
    is_a_kind = is_a_group or (len(text.words) > 1 and profile.forms.every(text))
    return bool(is_a_kind) or looks_like_name(said, profile)


def query_of(frame: Frame, profile: Profile, snapshot: Snapshot) -> Query:
    text = Text(frame.standalone_query, frame.language)
    said = " ".join([*frame.topics, *frame.carried])
    counts = snapshot.frequencies({*text.stems, *stems(said), *switches(said)})

    def rarity(term: str) -> float:
        count = counts.get(term)
        return min(math.log(1 + (snapshot.chunks + 20) / (count + 1)), RAREST) if count else UNSEEN

    typed = Text(frame.questions[-1], frame.language) if frame.questions else text
    topics = [concept(topic, profile, typed, rarity) for topic in frame.topics]
    is_narrow = not frame.hinted and not any(profile.facet(name).general for name in frame.facets)
    if sum(topic.known for topic in topics) > 1 or is_narrow:
        # "My son is angry" is about anger.
        topics = [
            replace(t, weight=t.weight * EVERYDAY, known=False) if _is_an_age(t.said, profile) else t
            for t in topics
        ]
    if any(topic.known for topic in topics):
        # "It leaked out of the vein" is about the leak.
        topics = [
            replace(t, weight=min(t.weight, ORDINARY)) if not t.known and is_ordinary(t.said, "en") else t
            for t in topics
        ]
    cued = {place for match in profile.cues.find(text) for place in match.places}
    # A cue such as "frozen" names its facet, and still says what to look for in it.
    terms = (
        text.said(m.places[0], m.places[-1] + 1) for m in profile.alike.find(text) if m.places[0] in cued
    )
    carried = [*frame.carried, *(term for term in terms if term not in frame.topics)]
    return Query(
        tuple(topics),
        _echoes(text, {word for mention in frame.mentions for word in stems(mention.said)}, rarity),
        tuple(concept(topic, profile, text, rarity) for topic in carried),
        bool(ALONGSIDE.every(text)) or any(is_an_entity(topic, profile) for topic in frame.topics),
        profile.naming.common or bool(PURPOSE.every(text)) or len(text.words) < 4,
    )
