"""Turns that are about the conversation: corrections, choices, going back, and talk about the chat."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from assay.ask.answers import Frame
from assay.ask.language import grammar
from assay.ask.language.ranges import RELATIVE
from assay.ask.language.words import Phrases, plain
from assay.ask.query.parse import Reading

Kind = Literal[
    "question", "correction", "choice", "shorter", "longer", "again", "catalogue", "history", "greeting"
]

_REJECTED_FIGURE = re.compile(r"\d+(?:[.,]\d+)? ?(?:kg|lbs?|years?|months?|tuổi|tháng|tuoi|thang)?(?: old)?")
_FOR_A_RELATIVE = re.compile(
    rf"(?i)\b(?:for|about) (?P<who>(?:(?P<theirs>his|her|their)|my|our) (?:{RELATIVE}))\b"
    r"|\bcho (?P<ai>(?:bố|mẹ|ba|má|cha|ông|bà|vợ|chồng) (?:của )?(?:(?P<cua>bé|cháu|nó)|tôi|em|mình))\b"
)


@dataclass(frozen=True)
class Move:
    """What a turn does, and the question that is left once its talk about the conversation is taken out."""

    kind: Kind
    text: str = ""
    forgets: bool = False  # it is about another person than the turns before it


def _is_only(reading: Reading, phrases: Phrases[bool], *others: Phrases[bool]) -> bool:
    """The turn says this, and nothing else that matters."""
    places = reading.places(phrases)
    known = places.union(
        *map(reading.places, (grammar.COMMON_WORDS, grammar.GREETING, grammar.OPTION_WORDS, *others))
    )
    facets = {
        place
        for match in reading.profile.cues.every(reading.text)
        if match.value[1]
        for place in match.places
    }
    rest = facets - places or reading.found or reading.qualifiers
    return (
        bool(places)
        and not rest
        and all(
            topic.start in known or topic.said.lower() in ("answer", "version", "library")
            for topic in reading.topics
        )
    )


def _choice(reading: Reading, previous: Frame) -> str | None:
    """The option that is repeated, or named by its place in the list."""
    text, options = reading.text, previous.options
    same = [option for option in options if plain(option).split() == plain(text.text).split()]
    if same or not options:
        return next(iter(same), None)
    ordinals = grammar.ORDINALS.find(text)
    small = set().union(
        *map(
            reading.places,
            (grammar.OPTION_WORDS, grammar.FUNCTION_WORDS, grammar.CORRECTING, grammar.GREETING),
        )
    )
    if len(ordinals) != 1 or set(range(len(text.words))) - small - set(ordinals[0].places):
        return None
    number = ordinals[0].value
    return options[number - 1 if number > 0 else number] if number <= len(options) else None


def _cut(reading: Reading, spans: list[tuple[int, int]]) -> str:
    text = reading.text.text
    for start, end in spans:
        text = text[:start] + " " * (end - start) + text[end:]
    return " ".join(text.split()).strip(" ,.;:-–—")  # noqa: RUF001


def _spans(reading: Reading, phrases: Phrases[bool]) -> list[tuple[int, int]]:
    spans = reading.text.spans
    return [(spans[match.places[0]][0], spans[match.places[-1]][1]) for match in phrases.find(reading.text)]


def _rejected(reading: Reading, previous: Frame) -> list[tuple[int, int]]:
    """ "Not warfarin", or "not 20 kg", where the turn also says what is meant."""
    text, found = reading.text, []
    old = [plain(name) for name in (*(mention.said for mention in previous.mentions), *previous.unknown)]
    for start, end in _spans(reading, grammar.REJECTING):
        rest = text.text[end:].lstrip()
        begins = len(text.text) - len(rest)
        named = [
            text.spans[each.end - 1][1]
            for each in reading.found
            if text.spans[each.start][0] == begins and set(each.entities) & set(previous.entities)
        ]
        named += [begins + len(name) for name in old if plain(rest).startswith(name)]
        if figure := _REJECTED_FIGURE.match(rest):
            named.append(begins + figure.end())
        groups = [
            m
            for m in reading.profile.asked.find(text)
            if text.spans[m.places[0]][0] in (begins, begins + 2, begins + 3)
        ]
        named += [
            text.spans[m.places[-1]][1] for m in groups if len(reading.qualifiers) > 1 and len(text.words) < 9
        ]
        found += [(start, max(named))] if named else []
    return found


def _recalled(reading: Reading, previous: Frame) -> str | None:
    """The turn, with the name in place of "the previous drug" or "the second one"."""
    text, earlier = reading.text, previous.earlier
    meant = [(previous.previous, span) for span in _spans(reading, grammar.EARLIER_SUBJECT)]
    for match in grammar.NTH_SUBJECT.find(text):
        span = text.spans[match.places[0]][0], text.spans[match.places[-1]][1]
        meant.append((earlier[match.value - 1] if 1 < len(earlier) >= match.value else None, span))
    for mention, (start, end) in meant:
        if mention and not reading.found:
            return re.sub(r"(?i)\bthe $", "", text.text[:start]) + mention.said + text.text[end:]
    return None


def _openings(reading: Reading, *, rejects: bool) -> list[tuple[int, int]]:
    """ "Wait" and "no" correct only where they open the turn, and "no kidney disease" corrects nothing."""
    text, spans = reading.text, _spans(reading, grammar.CORRECTING)
    denies = (
        len(text.words) > 1 and text.stems[0] == "no" and not text.before(1).strip() and not reading.found
    )
    return [(start, end) for start, end in spans[denies:] if rejects or start < 12 or end - start > 8]


def _correction(reading: Reading, previous: Frame) -> Move | None:
    rejected = _rejected(reading, previous)
    spans = [*rejected, *_openings(reading, rejects=bool(rejected))]
    if recalled := _recalled(reading, previous):
        for start, end in spans:
            recalled = recalled.replace(reading.text.text[start:end], "", 1)
        return Move("correction", recalled.strip(" ,.:"))
    text = _cut(reading, spans)
    return Move("correction", text) if spans and re.search(r"\w", text) else None


def _is_for_another(reading: Reading, previous: Frame) -> bool:
    """ "For her father" is not for her. "For my father" may be the same patient, unless it corrects."""
    if not (match := _FOR_A_RELATIVE.search(reading.text.text)):
        return False
    is_new = plain(match["who"] or match["ai"]) not in plain(
        " ".join([*previous.background, *previous.circumstances])
    )
    return is_new and bool(match["theirs"] or match["cua"] or _openings(reading, rejects=False))


def move_of(reading: Reading, previous: Frame | None) -> Move:
    if previous and (option := _choice(reading, previous)):
        return Move("choice", option)
    if reading.has(grammar.HISTORY) and not reading.found:
        return Move("history")
    if _is_only(reading, grammar.CATALOGUE) and not (previous and reading.refers_back):
        return Move("catalogue")
    talk: tuple[tuple[Kind, Phrases[bool]], ...] = (
        ("shorter", grammar.SHORTER),
        ("longer", grammar.LONGER),
        ("again", grammar.AGAIN),
    )
    for kind, phrases in talk:
        if previous and _is_only(reading, phrases, grammar.CORRECTING):
            return Move(kind)
    if spans := _spans(reading, grammar.STARTING_OVER):
        text = _cut(reading, spans)
        return Move("question" if text else "greeting", text, forgets=True)
    elliptical = reading.has(grammar.ELLIPSIS) and reading.topics
    if _is_only(reading, grammar.HELPING) or (
        _is_only(reading, grammar.GREETING)
        and not reading.facets
        and not reading.sized
        and not (elliptical and len(reading.topics) > 1)
    ):
        return Move("greeting")
    move = (_correction(reading, previous) if previous else None) or Move("question", reading.text.text)
    return replace(move, forgets=True) if previous and _is_for_another(reading, previous) else move
