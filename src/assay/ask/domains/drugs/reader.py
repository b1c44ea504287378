"""Clinical text as tokens: each is a known phrase, a figure, a mark, or a word that nothing here knows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from assay.ask.answers import Language
from assay.ask.domains.drugs.abbreviations import Glossary
from assay.ask.domains.drugs.lexicon import (
    ANY_INJECTION,
    CLINICAL,
    LISTS,
    PLAIN_KINDS,
    Lexicon,
    Token,
    has_wording,
    name_key,
    word_key,
)
from assay.ask.language.quantities import DOSE_UNITS, Amount, measures
from assay.ask.language.ranges import ranges
from assay.ask.language.words import Text, listed, plain

# Cross-references, and the numbers of sections and tables
_REFERENCE = re.compile(
    r"(?i)\[ ?see [^\]]*\]?|\( ?(?:see|xem) [^()]*(?:\([^()]*\)[^()]*)*\)|\( ?\d+(?:\.\d+)?"
    r"(?: ?, ?\d+(?:\.\d+)?)* ?\)"
    r"|^\d+\.\d+(?= [^\W\d]{3})(?! (?:mcg|gram|unit|micro|tab|year|hour))|\b(?:table|bảng) \d+"
    r"|^\d\d?\.(?= (?-i:[A-Z]))"
)
_CAPITALS = frozenset(listed(LISTS["patient"]["capitals"]))
_ORDERS = ("take", "takes", "receive", "receives")
_ADJECTIVES = ("oral", "parenteral", "topical", "inhalational")
_PEOPLE = ("group", "person", "sex")
_SITES = ("vaginal", "rectal")  # these may tell one illness from another
_ACTION = re.compile(r"anti\w+ (?:oral )?dos")
_SEX_OF_A_CHILD = {"girl": "female", "daughter": "female", "boy": "male", "son": "male"}
_MAY_ABBREVIATE = ("word", "neutral", "broad")
_CHANGEABLE = frozenset(
    ["healthy", "kidney", "liver", "converts", "medicated", "word", "severity", "route", "weight", "number"]
) | {"forbids", "group", "denies"}
_MAY_HAVE_FIGURES = re.compile(
    r"(?i)\d|year|month|week|daily|birthday|under|over|past|age|tuổi|mươi|gram"
    r"|once|twice|every|tablet|(?:mỗi|h[àằ]ng) (?:ngày|tuần)"
)
# "CrCl 20 dose?" counts no doses.
_OF_A_PATIENT = re.compile(
    r"(?i)(?:cr ?cl|cl ?cr|gfr|mlct|clearance|creatinin|age[d]?|weigh\w*|nặng)\W*(?:\w+ )?$|\b(?:day|week) $"
)
_GENOTYPE = re.compile(r"\*(\d+[A-Z]?) ?/ ?\*?(\d+[A-Z]?)\b")
_TYPE = re.compile(r"(?i)\b(?:type|t[uí]ýp|típ) ([12])\b")
_MARK = re.compile(r"[,;:()]|\.(?= |$)")
_TRIMESTER = re.compile(r"3 tháng (?:đầu|giữa|cuối)|6 tháng cuối|(?i:(?:day|weeks?) 1\b|days 1(?= to \d+:))")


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
        lacks_a_unit = text[amount.end - 1].isdigit() and not amount.unit.endswith("m2")
        first = amount if lacks_a_unit else None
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
    """A pair of star alleles, in either order, is one term that rules out the rest. So is "type 2"."""
    types = [Token("term_of_art", f"*type {match[1]}", *match.span()) for match in _TYPE.finditer(text)]
    return types + [
        Token("term_of_art", "*" + "/*".join(sorted(match.groups())), *match.span())
        for match in _GENOTYPE.finditer(text)
    ]


def _is_clearance(text: str, after_ml: int) -> bool:
    before = text[:after_ml].rstrip().lower()
    return before.endswith("ml") and bool(re.match(r" ?(?:/|per) ?(?:min|ph?[uú]?t?\b)", text[after_ml:]))


def _with_prefixes(tokens: list[Token], text: str) -> list[Token]:
    """ "Non-small" is one word, and denies nothing that follows it."""
    found: list[Token] = []
    for token in tokens:
        if found and token.kind == "word" and found[-1].kind == "denies" and _said(found[-1], text) == "non":
            token = token._replace(value=word_key(f"non{_said(token, text)}"), start=found.pop().start)
        found.append(token)
    return found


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


def _is_an_example(tokens: list[Token], place: int, text: str) -> bool:
    """As in "a 70-kg patient". A year is no condition either."""
    token = tokens[place]
    if token.kind == "number":
        return bool(1900 < token.value.span.low < 2100)
    return token.kind == "weight" and token.value.single and text[: token.start].endswith(" a ")


def _is_a_verb_of_weight(tokens: list[Token], place: int, text: str) -> bool:
    """ "Nặng" is "severe", and before a figure "weighs"."""
    return _said(tokens[place], text) == "nặng" and any(t.kind == "weight" for t in tokens[place + 1 :][:1])


def _is_an_order(tokens: list[Token], place: int, text: str) -> bool:
    """ "Take" shares a stem with "taking", and brings in no other medicine."""
    return tokens[place].kind == "medicated" and _said(tokens[place], text) in _ORDERS


def _is_the_drugs_action(tokens: list[Token], place: int, text: str) -> bool:
    """ "The antihypertensive dose" is the usual one."""
    return tokens[place].kind == "word" and bool(_ACTION.match(text, tokens[place].start))


def _is_a_gene(tokens: list[Token], place: int, text: str) -> bool:
    """ "EGFR mutations" say nothing of the kidneys."""
    return text.startswith("EGFR", tokens[place].start) and _qualifies_a_word(tokens, place, text)


_IDLE = (_is_part_of_a_name, _is_a_verb_of_weight, _is_a_gene)
_IDLE_IN_DOCUMENTS = (*_IDLE, _is_an_example, _is_an_order, _is_the_drugs_action)


def _compound(token: Token, said: str) -> list[tuple[str, Any]]:
    """The kinds and values of a phrase that says two things, or the opposite of its stems."""
    if token.kind == "healthy":
        return [("denies", None), ("comorbid", "immunocompromised"), ("mark", "|")]
    if token.kind == "converts":
        return [("comorbid", "conversion"), ("medicated", None)]
    if token.kind == "severity" and said.startswith("child"):
        return [("severity", token.value), ("liver", token.value)]
    if token.kind == "forbids" and said.startswith("not ") and said.endswith("ing"):
        return [("denies", None)]  # "Patients not receiving a diuretic"
    sex = _SEX_OF_A_CHILD.get(said.split()[-1].removesuffix("s")) if token.kind == "group" else None
    return [("sex", sex), ("group", token.value)] if sex else []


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
    glossary: Glossary = field(default_factory=Glossary)

    def tokens(self, source: str, column: str = "") -> list[Token]:
        """`column` is the heading above a cell."""
        text = without_references(source)
        tokens = _genotypes(text)
        tokens += _figures(_blanked(text, tokens), self.language, column)
        rest = _blanked(text, tokens)
        tokens += [Token("mark", match[0], *match.span()) for match in _MARK.finditer(rest)]
        tokens += self._phrases(Text(rest, self.language))
        tokens.sort(key=lambda token: token.start)
        tokens = list(self._in_context(_with_prefixes(tokens, text), text))
        return tokens if self.question else [each for t in tokens for each in self._spelled_out(t, text)]

    def _spelled_out(self, token: Token, text: str) -> list[Token]:
        """The words that an abbreviation stands for, all at its place."""
        meaning = token.kind in _MAY_ABBREVIATE and self.glossary.defined.get(text[token.start : token.end])
        words = (
            (t for t in self._phrases(Text(meaning, self.language)) if t.kind in CLINICAL) if meaning else ()
        )
        return [each._replace(start=token.start, end=token.end) for each in words] or [token]

    def spelled_out(self, question: str) -> str:
        unknown = (question[t.start : t.end] for t in self.tokens(question) if t.kind == "word")
        return self.glossary.spelled_out(question, unknown)

    def keys(self, text: str) -> frozenset[str]:
        """Of its clinical words."""
        return frozenset(token.value for token in self.tokens(text) if token.kind in CLINICAL)

    def _in_context(self, tokens: list[Token], text: str) -> Iterator[Token]:
        for place, token in enumerate(tokens):
            if token.kind not in _CHANGEABLE:
                yield token
            elif parts := _compound(token, _said(token, text)):
                yield from (token._replace(kind=kind, value=value) for kind, value in parts)
            else:
                yield self._beside(tokens, place, text)

    def _beside(self, tokens: list[Token], place: int, text: str) -> Token:
        """Some words mean less, or another thing, beside others."""
        token, said = tokens[place], _said(tokens[place], text)
        if token.kind == "word" and token.value in self.asked:
            return token._replace(kind="chatter")
        if (
            said == "no"
            and not (place or self.question)
            and any(each.kind in _PEOPLE for each in tokens[1:2])
        ):
            return token._replace(kind="forbids")  # "No child may have ..." is about children.
        if said in _SITES and _qualifies_a_word(tokens, place, text):
            return token._replace(kind="word", value=word_key(said))
        if said in ("renal", "hepatic") and _qualifies_a_word(tokens, place, text):
            return token._replace(kind="term_of_art", value=token.kind)
        if self.question and said == "oral" and not has_wording(text[token.end :][:12], "of_the_mouth"):
            return token
        rules = _IDLE if self.question else _IDLE_IN_DOCUMENTS
        return token._replace(kind="neutral") if any(rule(tokens, place, text) for rule in rules) else token

    def _longest(self, text: Text) -> dict[int, tuple[int, int, str, Any]]:
        """The longest phrase that begins at each word: its length, negated, then its rank, kind and value."""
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
        return best

    def _goes_on_a_name(self, text: Text, index: int, kind: str) -> bool:
        """A salt, or the second word of a brand in capitals."""
        word = text.words[index]
        is_of_a_brand = kind == "word" and word.isupper() and not self.question and text.before(index) == " "
        return is_of_a_brand or plain(word) in self.lexicon.profile.naming.suffixes

    def _only_looks_known(self, text: Text, index: int, kind: str) -> bool:
        """ "AS" in a question is no conjunction, and "Thai" in English no pregnancy."""
        is_a_nation = kind == "pregnancy" and text.words[index] == "Thai" and self.language == "en"
        return is_a_nation or (self.question and kind in PLAIN_KINDS and _is_an_abbreviation(text, index))

    def _says_nothing(self, word: str, kind: str) -> bool:
        """A bullet, or the digits of a name such as "COVID-19": a figure by itself was read as one."""
        return word.isdigit() or (kind == "word" and len(word) == 1 and word.islower() and not self.question)

    def _phrases(self, text: Text) -> Iterator[Token]:
        """From left to right, the longest phrase at each word."""
        longest, index, named = self._longest(text), 0, False
        while index < len(text.words):
            word = text.words[index]
            length, _, kind, value = longest.get(index, (-1, 0, "word", word_key(word)))
            is_alone = length == -1
            is_the_name = is_alone and kind in ("word", "term_of_art") and name_key(word) in self.names
            named = is_the_name or (named and self._goes_on_a_name(text, index, kind))
            if is_alone and self._only_looks_known(text, index, kind):
                kind, value = "word", word_key(word)
            kind = "name" if named else "neutral" if is_alone and self._says_nothing(word, kind) else kind
            yield Token(kind, value, text.spans[index][0], text.spans[index - length - 1][1])
            index -= length


@cache
def incidental_words(lexicon: Lexicon) -> frozenset[str]:
    return Reader(lexicon, "en", question=True).keys(LISTS["patient"]["incidental"])
