"""Clinical text as tokens: each is a known phrase, a figure, a mark, or a word that nothing here knows."""

import re
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from assay.ask.answers import Language
from assay.ask.language.quantities import DOSE_UNITS, Amount, measures
from assay.ask.language.ranges import Span, ranges
from assay.ask.language.words import Phrases, Text, listed, plain, stem
from assay.ask.profile import Profile, padded

ADULT = Span(18, 150)
CLINICAL = ("word", "term_of_art", "comorbid")
# "By injection" is any of these. Into the spinal fluid is never meant unless it is said.
ANY_INJECTION = frozenset(["intravenous", "intramuscular", "subcutaneous"])
INFUSION = ANY_INJECTION - {"intramuscular"}
VAGUE_INJECTIONS = (ANY_INJECTION, INFUSION)
INJECTIONS = ANY_INJECTION | {"intrathecal"}

_LISTS: dict[str, Any] = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
_ORGANS = {"renal": "kidney", "hepatic": "liver", "pregnant": "pregnancy"}
_LAST = ("broad", "neutral", "chatter")
# Cross-references, and the numbers of sections and tables
_REFERENCE = re.compile(
    r"(?i)\[ ?see [^\]]*\]?|\( ?(?:see|xem) [^()]*(?:\([^()]*\)[^()]*)*\)|\( ?\d+(?:\.\d+)?"
    r"(?: ?, ?\d+(?:\.\d+)?)* ?\)"
    r"|^\d+\.\d+(?= [^\W\d]{3})(?! (?:mcg|gram|unit|micro|tab|year|hour))|\b(?:table|bảng) \d+"
)
_CAPITALS = frozenset(listed(_LISTS["patient"]["capitals"]))
_ORDERS = ("take", "takes", "receive", "receives")  # these share a stem with "taking" and "receiving"
_ADJECTIVES = ("oral", "parenteral", "topical", "vaginal", "rectal", "inhalational")
_CHANGEABLE = frozenset(
    ["healthy", "kidney", "liver", "converts", "medicated", "word", "severity", "route", "weight", "number"]
)
_MAY_HAVE_FIGURES = re.compile(
    r"(?i)\d|year|month|week|daily|birthday|once|twice|every|tablet|(?:mỗi|h[àằ]ng) (?:ngày|tuần)"
)
# "CrCl 20 dose?" counts no doses.
_OF_A_PATIENT = re.compile(
    r"(?i)(?:cr ?cl|cl ?cr|gfr|mlct|clearance|creatinin|age[d]?|weigh\w*|nặng)\W*(?:\w+ )?$"
)
_GENOTYPE = re.compile(r"\*(\d+[A-Z]?) ?/ ?\*?(\d+[A-Z]?)\b")
_MARK = re.compile(r"[,;:()]|\.(?= |$)")
_TRIMESTER = re.compile(r"3 tháng (?:đầu|giữa|cuối)|6 tháng cuối|(?i:day 1\b)")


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
    for phrases, weeks in _LISTS["trimesters"].items():
        yield from ((phrase, "trimester", Span(*weeks)) for phrase in listed(phrases))
    for kind in ("phase", "aim", "severity", "sex"):
        yield from ((p, kind, value) for value, phrases in _LISTS[kind].items() for p in listed(phrases))
    for kind, phrases in _LISTS.items():
        if isinstance(phrases, str) and kind not in _LAST:
            yield from ((phrase, kind, None) for phrase in listed(phrases))
    yield from _qualifiers(profile, asked)
    yield from ((phrase, "limit", None) for phrase in profile.limits)
    for group in map(listed, _LISTS["comorbid"]):
        yield from ((phrase, "comorbid", group[0]) for phrase in group)
    plain_words = {phrase: kind for kind in reversed(_LAST[: 2 + asked]) for phrase in listed(_LISTS[kind])}
    for group in profile.synonyms:
        yield from ((p, "term_of_art", group[0]) for p in group if p[0] != "~" and p not in plain_words)
    for kind in _LAST:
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
        return re.compile("|".join(padded(phrase) for phrase in listed(_LISTS["forbids"])))

    @cached_property
    def incidental(self) -> frozenset[str]:
        return Reader(self, "en", question=True).keys(_LISTS["patient"]["incidental"])

    @cached_property
    def _states(self) -> dict[str, list[str]]:
        return {state: list(map(padded, listed(words))) for state, words in _LISTS["states"].items()}

    @cached_property
    def _asides(self) -> Phrases[bool]:
        headings = _LISTS["headings"]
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


def spelling_key(text: str) -> str:
    return text.replace("y", "i").replace("ph", "f").replace("ll", "l")


@lru_cache(maxsize=50_000)
def word_key(word: str) -> str:
    """Alike for the forms and spellings of one word: "penicillins", "penicilin"."""
    key = stem(word)
    return spelling_key(key).removesuffix("e") if len(key) > 6 else key


def name_key(word: str) -> str:
    """Alike for the spellings of one name: "Gentamycin", "gentamicine"."""
    return spelling_key(plain(word))[:7]


def without_references(text: str) -> str:
    """Of the same length, so that places in it are places in the text."""
    return _REFERENCE.sub(lambda match: " " * len(match[0]), text)


def _blanked(text: str, tokens: list[Token]) -> str:
    for token in tokens:
        text = text[: token.start] + "\0" * (token.end - token.start) + text[token.end :]
    return text


def _whole(doses: list[Amount], text: str) -> Iterator[Amount]:
    """ "5 or 10 mg" is one figure.

    So is "200 500 mg", which has lost its dash. Neither can be calculated with.
    """
    first: Amount | None = None
    for amount in doses:
        if first:
            amount = replace(amount, low=first.low, start=first.start, doubtful=True)
        elif lost := re.search(r"(?<![\w/.,-])\d+(?:[.,]\d+)? $", text[: amount.start]):
            amount = (
                replace(amount, doubtful=True)
                if not re.search(r"(?i)(?:day|week|step|ngày) $", text[: lost.start()])
                else amount
            )
        first = (
            amount
            if text[amount.end - 1].isdigit() and not text[amount.end - 2 : amount.end].startswith("m")
            else None
        )
        if not first:
            yield amount


def _figures(text: str, language: Language, column: str) -> list[Token]:
    if not _MAY_HAVE_FIGURES.search(text):
        return []
    text = _TRIMESTER.sub(lambda match: " " * len(match[0]), text)
    amounts, intervals = measures(text, language)
    doses = [
        a for a in amounts if a.base in DOSE_UNITS and not (a.unit == "ml" and _is_clearance(text, a.end))
    ]
    doses = [a for a in doses if not text.startswith("G>", a.end - 1)]  # the gene variant "1639G>A"
    tokens = [Token("dose", amount, amount.start, amount.end) for amount in _whole(doses, text)]
    tokens += [
        Token("interval", interval, interval.start, interval.end)
        for interval in intervals
        if not _is_clearance(text, interval.start) and not plain(text[interval.end :]).startswith(" tuoi")
    ]
    tokens += [
        Token("time", None, a.start, a.end)
        for a in amounts
        if a.base in ("second", "minute", "hour")
        or (a.base == "dose" and not _OF_A_PATIENT.search(text, 0, a.start))
    ]
    found = ranges(_blanked(text, tokens), language, column)
    return tokens + [Token(each.kind or "number", each, each.start, each.end) for each in found]


def _genotypes(text: str) -> list[Token]:
    """A pair of star alleles, in either order, is one term."""
    return [
        Token("term_of_art", "*" + "/*".join(sorted(match.groups())), *match.span())
        for match in _GENOTYPE.finditer(text)
    ]


def _is_clearance(text: str, after_ml: int) -> bool:
    before = text[:after_ml].rstrip().lower()
    return before.endswith("ml") and bool(re.match(r" ?(?:/|per) ?(?:min|ph?[uú]?t?\b)", text[after_ml:]))


def _is_part_of_a_name(tokens: list[Token], place: int, text: str) -> bool:
    """ "Alfazine for injection" and "oral anticoagulants" say nothing of how a dose is given."""
    token = tokens[place]
    if token.kind != "route":
        return False
    own = token.value == ANY_INJECTION and any(
        each.kind == "name" for each in tokens[max(0, place - 2) : place]
    )
    return own or (_said(token, text) in _ADJECTIVES and _qualifies_a_word(tokens, place, text))


def _said(token: Token, text: str) -> str:
    return text[token.start : token.end].lower()


def _qualifies_a_word(tokens: list[Token], place: int, text: str) -> bool:
    after = tokens[place + 1 : place + 2]
    return any(
        each.kind in ("word", "term_of_art") and text[tokens[place].end : each.start] == " " for each in after
    )


def _is_an_example(token: Token, text: str) -> bool:
    """As in "a 70-kg patient". A year is no condition either."""
    if token.kind == "number":
        return bool(1900 < token.value.span.low < 2100)
    return token.kind == "weight" and token.value.single and text[: token.start].endswith(" a ")


def _is_an_abbreviation(text: Text, index: int) -> bool:
    """ "MG" and "AS" may be illnesses, unless the whole question is in capitals."""
    word = text.words[index]
    return len(word) > 1 and word.isupper() and not text.text.isupper() and word not in _CAPITALS


@dataclass(frozen=True)
class Reader:
    """Reads the text of one document, or a question about it."""

    lexicon: Lexicon
    language: Language
    names: frozenset[str] = frozenset()  # the `name_key`s of the drug's own names
    question: bool = False
    asked: frozenset[str] = frozenset()  # the `word_key`s by which a question names its facets

    def tokens(self, source: str, column: str = "") -> list[Token]:
        """`column` is the heading above a cell."""
        text = without_references(source)
        tokens = _genotypes(text)
        tokens += _figures(_blanked(text, tokens), self.language, column)
        rest = _blanked(text, tokens)
        tokens += [Token("mark", match[0], *match.span()) for match in _MARK.finditer(rest)]
        tokens += self._phrases(Text(rest, self.language))
        return list(self._in_context(sorted(tokens, key=lambda token: token.start), text))

    def keys(self, text: str) -> frozenset[str]:
        """Of its clinical words."""
        return frozenset(token.value for token in self.tokens(text) if token.kind in CLINICAL)

    def _in_context(self, tokens: list[Token], text: str) -> Iterator[Token]:
        """Some words mean less, or more, beside others."""
        for place, token in enumerate(tokens):
            if token.kind not in _CHANGEABLE:
                yield token
            elif token.kind == "healthy":
                yield from (
                    token._replace(kind="denies"),
                    token._replace(kind="comorbid", value="immunocompromised"),
                )
                yield token._replace(kind="mark", value="|")
            elif token.kind == "severity" and text[token.start : token.end].lower().startswith("child"):
                yield from (token, token._replace(kind="liver"))
            elif _said(token, text) in ("renal", "hepatic") and _qualifies_a_word(tokens, place, text):
                yield token._replace(
                    kind="term_of_art", value="kidney" if token.kind == "kidney" else "liver"
                )
            elif token.kind == "severity" and any(each.kind == "weight" for each in tokens[place + 1 :][:1]):
                yield token._replace(kind="neutral" if _said(token, text) == "nặng" else token.kind)
            elif token.kind == "medicated" and not self.question and _said(token, text) in _ORDERS:
                yield token._replace(kind="neutral")
            elif token.kind == "converts":
                yield from (
                    token._replace(kind="comorbid", value="conversion"),
                    token._replace(kind="medicated"),
                )
            elif token.kind == "word" and token.value in self.asked:
                yield token._replace(kind="chatter")
            elif _is_part_of_a_name(tokens, place, text) or (
                not self.question and _is_an_example(token, text)
            ):
                yield token._replace(kind="neutral")
            else:
                yield token

    def _phrases(self, text: Text) -> Iterator[Token]:
        """From left to right, the longest phrase at each word."""
        best: dict[int, tuple[int, int, str, Any]] = {}
        matches = (self.lexicon.asked if self.question else self.lexicon.stated).every(text)
        for (rank, kind, value), places in matches:
            # "Liều cho người lớn tuổi" is the dose for the elderly, and not that for adults.
            if kind == "as_adult" and any(
                other.value[1] == "group" and other.places[0] < places[-1] < other.places[-1]
                for other in matches
            ):
                continue
            broken = len(places) > 1 and re.search(r"[,;:\0]", text.said(places[0], places[-1] + 1))
            if not broken and (places[0] not in best or (-len(places), rank) < best[places[0]][:2]):
                best[places[0]] = (-len(places), rank, kind, value)
        index, named = 0, False
        while index < len(text.words):
            length, _, kind, value = best.get(index, (-1, 0, "word", word_key(text.words[index])))
            word = text.words[index]
            salt = named and plain(word) in self.lexicon.profile.naming.suffixes
            named = salt or (
                kind in ("word", "term_of_art") and length == -1 and name_key(word) in self.names
            )
            if self.question and length == -1 and kind in _LAST and _is_an_abbreviation(text, index):
                kind, value = "word", word_key(word)
            if kind == "pregnancy" and word == "Thai" and self.language == "en":
                kind, value = "word", word_key(word)
            is_a_bullet = index == 0 and len(word) == 1 and word.islower() and kind == "word"
            if (word.isdigit() or is_a_bullet) and length == -1:
                kind = "neutral"  # Part of a name such as "COVID-19"; a figure by itself was read as one.
            yield Token(
                "name" if named else kind, value, text.spans[index][0], text.spans[index - length - 1][1]
            )
            index -= length
