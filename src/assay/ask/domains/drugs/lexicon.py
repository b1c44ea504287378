"""The phrases in which doses and their conditions are stated, each with its kind."""

import re
import tomllib
from collections.abc import Callable, Iterator
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from assay.ask.language.ranges import Span
from assay.ask.language.words import Phrases, Text, listed, plain, stem
from assay.ask.profile import Profile, padded

ADULT = Span(18, 150)
CLINICAL = ("word", "term_of_art", "comorbid")
# "By injection" is any of these. Into the spinal fluid is never meant unless it is said.
ANY_INJECTION = frozenset(["intravenous", "intramuscular", "subcutaneous"])
INFUSION = ANY_INJECTION - {"intramuscular"}
VAGUE_INJECTIONS = (ANY_INJECTION, INFUSION)
INJECTIONS = ANY_INJECTION | {"intrathecal"}

LISTS: dict[str, Any] = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
_ORGANS = {"renal": "kidney", "hepatic": "liver", "pregnant": "pregnancy"}
PLAIN_KINDS = ("broad", "neutral", "chatter")
_BRITISH = re.compile("[ao]e(?=[a-z]{2})", re.IGNORECASE)
_ENDING = re.compile("(?:e|ia|i)$")  # which the stemmer leaves on a noun, and takes off its adjective


class Token(NamedTuple):
    # The name of a list of the lexicon; `group`, `route`, `form`, `kidney`, `liver`, `pregnancy` or
    # `term_of_art`
    # from the profile; a kind of range; or `dose`, `number`, `mark`, `name` or `word`.
    kind: str
    value: Any
    start: int
    end: int


def _qualifiers(profile: Profile, asked: bool) -> Iterator[tuple[str, str, Any]]:
    # A form such as "intravenous" comes before the route "injection", which has the same words.
    for qualifier, term in sorted(profile.terms.items(), key=lambda item: not item[0].startswith("form")):
        kind, _, name = qualifier.partition(":")
        words = [*term.words, *term.asked] if asked or kind != "population" else term.words
        for word in words:
            if kind != "population":
                routes = ANY_INJECTION if name == "injection" else frozenset([name])
                yield word, "route" if name in INJECTIONS else kind, routes
            elif term.ages or term.default:
                yield word, "group", Span(*term.ages_of.get(word, term.ages or ADULT))
            else:
                yield word, _ORGANS.get(name, "comorbid"), name


def _entries(profile: Profile, asked: bool) -> Iterator[tuple[str, str, Any]]:
    for phrases, weeks in LISTS["trimesters"].items():
        yield from ((phrase, "trimester", Span(*weeks)) for phrase in listed(phrases))
    for kind in ("phase", "aim", "severity", "sex", "setting"):
        yield from ((p, kind, value) for value, phrases in LISTS[kind].items() for p in listed(phrases))
    for kind, phrases in LISTS.items():
        if isinstance(phrases, str) and kind not in PLAIN_KINDS:
            yield from ((phrase, kind, None) for phrase in listed(phrases))
    yield from _qualifiers(profile, asked)
    for phrases, years in LISTS["groups"].items():
        yield from ((phrase, "group", Span(*years)) for phrase in listed(phrases))
    yield from ((phrase, "limit", None) for phrase in profile.limits)
    for group in map(listed, LISTS["comorbid"]):
        yield from ((phrase, "comorbid", group[0]) for phrase in group)
    plain_words = {
        phrase: kind for kind in reversed(PLAIN_KINDS[: 2 + asked]) for phrase in listed(LISTS[kind])
    }
    for group in profile.synonyms:
        yield from ((p, "term_of_art", group[0]) for p in group if p[0] != "~" and p not in plain_words)
    for kind in PLAIN_KINDS:
        yield from ((phrase, kind, None) for phrase, its in plain_words.items() if its == kind)


class Lexicon:
    """The phrases of one profile, for documents and for questions."""

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self._headings: dict[str, bool] = {}

    def _phrases(self, asked: bool) -> Phrases[tuple[int, str, Any]]:
        entries = enumerate(_entries(self.profile, asked))
        return Phrases((phrase, (rank, kind, value)) for rank, (phrase, kind, value) in entries)

    @cached_property
    def forbidding(self) -> re.Pattern[str]:
        """For a quick look at a passage's terms, before it is read."""
        return re.compile("|".join(padded(phrase) for phrase in listed(LISTS["forbids"])))

    @cached_property
    def _states(self) -> dict[str, list[str]]:
        states = LISTS["states"] | {"age": ",".join([LISTS["states"]["age"], *LISTS["groups"]])}
        return {state: list(map(padded, listed(words))) for state, words in states.items()}

    @cached_property
    def _asides(self) -> Phrases[bool]:
        headings = LISTS["headings"]
        return Phrases((each, kind == "aside") for kind in headings for each in listed(headings[kind]))

    def is_aside(self, heading: str) -> bool:
        if heading not in self._headings:
            self._headings[heading] = self._asides.values(Text(heading[:120], "en")) == [True]
        return self._headings[heading]

    def naming(self, state: str) -> Callable[[str], bool]:
        """Tells whether a passage's terms speak of such a patient, however its sentence is built."""
        return lambda terms: any(phrase in terms for phrase in self._states[state])

    @cached_property
    def stated(self) -> Phrases[tuple[int, str, Any]]:
        return self._phrases(asked=False)

    @cached_property
    def asked(self) -> Phrases[tuple[int, str, Any]]:
        return self._phrases(asked=True)


@cache
def wording_of(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?i)\b(?:{(LISTS['wording'] | LISTS['topics'])[name]})")


def has_wording(text: str, *names: str) -> bool:
    """Of any of these kinds."""
    return any(wording_of(name).search(text) for name in names)


def spelling_key(text: str) -> str:
    return text.replace("y", "i").replace("ph", "f").replace("ll", "l")


@lru_cache(maxsize=50_000)
def word_key(word: str) -> str:
    """Alike for the forms and spellings of one word: "penicillins", "penicilin"."""
    key = stem(_BRITISH.sub("e", word) if len(word) > 5 else word)
    return _ENDING.sub("", spelling_key(key)) if len(key) > 6 else key


def name_key(word: str) -> str:
    """Alike for the spellings of one name: "Gentamycin", "gentamicine"."""
    return spelling_key(plain(word))[:7]
