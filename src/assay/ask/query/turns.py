"""Turns that are about the conversation: corrections, choices, going back, and talk about the chat."""

import re
from dataclasses import dataclass, replace
from typing import Any, Literal

from assay.ask.answers import Frame
from assay.ask.language import grammar
from assay.ask.language.ranges import RELATIVE
from assay.ask.language.words import Phrases, plain
from assay.ask.query.parse import Reading

Kind = Literal[
    "question",
    "correction",
    "choice",
    "shorter",
    "longer",
    "again",
    "source",
    "language",
    "catalogue",
    "history",
    "greeting",
    "thanks",
    "about",
]

# Turns that say only this. The first are about the last answer.
_ON_THE_ANSWER: dict[Kind, Phrases[bool]] = {
    "shorter": grammar.SHORTER,
    "source": grammar.SOURCE,
    "longer": grammar.LONGER,
    "again": grammar.AGAIN,
}
_SMALL_TALK: dict[Kind, Phrases[bool]] = {
    "about": grammar.HELPING,
    "thanks": grammar.THANKING,
    "greeting": grammar.GREETING,
}
_REJECTED_FIGURE = re.compile(r"\d+(?:[.,]\d+)? ?(?:kg|lbs?|years?|months?|tuổi|tháng|tuoi|thang)?(?: old)?")
_FOR_A_RELATIVE = re.compile(
    rf"(?i)(?:\b(?:for|about)|^and) (?P<who>(?:(?P<theirs>his|her|their)|my|our) (?:{RELATIVE}))\b"
    r"|\bcho (?P<ai>(?:bố|mẹ|ba|má|cha|ông|bà|vợ|chồng) (?:của )?(?:(?P<cua>bé|cháu|nó)|tôi|em|mình))\b"
)


@dataclass(frozen=True)
class Move:
    """What a turn does, and the question that is left once its talk about the conversation is taken out."""

    kind: Kind
    text: str = ""
    forgets: bool = False  # it is about another person than the turns before it


def _is_only(reading: Reading, phrases: Phrases[Any]) -> bool:
    """The turn says this, and nothing else that matters."""
    places = reading.places(phrases)
    known = places | reading.places(
        grammar.COMMON_WORDS, grammar.OPTION_WORDS, grammar.CORRECTING, grammar.CHAT_WORDS
    )
    asks = any(cue.sure and not places.issuperset(cue.places) for cue in reading.cues)
    describes = reading.sized or any(
        match.places[0] not in places for match in reading.matches(reading.profile.asked)
    )
    return (
        bool(places)
        and not (asks or describes or reading.found)
        and all(t.start in known for t in reading.topics)
    )


def _choice(reading: Reading, previous: Frame) -> str | None:
    """The option that is repeated, or named by its place in the list."""
    text, options = reading.text, previous.options
    same = [option for option in options if plain(option).split() == plain(text.text).split()]
    if same or not options:
        return next(iter(same), None)
    ordinals = grammar.ORDINALS.find(text)
    small = reading.places(
        grammar.OPTION_WORDS, grammar.FUNCTION_WORDS, grammar.CORRECTING, *grammar.NEVER_TOPICS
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
    return [(spans[match.places[0]][0], spans[match.places[-1]][1]) for match in phrases.find(reading.talk)]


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
    """The turn, with the name in place of "the previous one", "the second one" or "both"."""
    text, earlier = reading.text, previous.earlier
    if (
        (both := _spans(reading, grammar.BOTH))
        and previous.previous
        and len(previous.mentions) == 1
        and not reading.found
    ):
        names = f"{previous.previous.said}, {previous.mentions[0].said}"
        return text.text[: both[0][0]] + names + text.text[both[0][1] :]
    meant = [(previous.previous, span) for span in _spans(reading, grammar.EARLIER_SUBJECT)]
    for match in grammar.NTH_SUBJECT.find(reading.talk):
        span = text.spans[match.places[0]][0], text.spans[match.places[-1]][1]
        meant.append(
            (
                earlier[match.value - 1]
                if len(earlier) >= match.value and (len(earlier) > 1 or not previous.mentions)
                else None,
                span,
            )
        )
    two = previous.mentions if len(previous.mentions) == 2 else earlier[-2:]
    for match in grammar.OF_TWO.find(text) if len(two) == 2 else ():
        meant.append(
            (
                two[match.value],
                (text.spans[match.places[0]][0], text.spans[match.places[-1]][1]),
            )
        )
    if reading.has(grammar.GOING_BACK):
        # However the entity is described, going back is never staying.
        meant += [(previous.previous, span) for span in _spans(reading, grammar.ENTRIES)]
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


def _talk(reading: Reading, previous: Frame | None) -> Move | None:
    """A turn that asks the library nothing."""
    if reading.has(grammar.HISTORY) and not reading.found:
        return Move("history")
    # A profile for any field cannot list what its entries are called: "which bikes do you have?"
    by_any_noun = (
        reading.profile.naming.common
        and reading.has(grammar.CATALOGUE)
        and len(reading.topics) < 2
        and not reading.found
    )
    if (by_any_noun or _is_only(reading, grammar.CATALOGUE)) and not (previous and reading.refers_back):
        return Move("catalogue")
    if previous and _is_only(reading, grammar.LANGUAGES):
        return Move("language", reading.matches(grammar.LANGUAGES)[-1].value)
    kinds = (_ON_THE_ANSWER if previous else {}) | _SMALL_TALK
    kind = next((kind for kind, phrases in kinds.items() if _is_only(reading, phrases)), None)
    # "OK, and at night?" goes on to ask something.
    goes_on = reading.facets or set(reading.wanted) & {"figure", "time", "action"} or reading.refers_back
    is_a_question = kind in ("greeting", "thanks") and (
        goes_on or ("?" in reading.text.text and reading.topics)
    )
    return Move(kind) if kind and not is_a_question else None


def move_of(reading: Reading, previous: Frame | None) -> Move:
    if previous and (option := _choice(reading, previous)):
        return Move("question" if option in previous.candidates else "choice", option)
    if spans := _spans(reading, grammar.STARTING_OVER):
        text = _cut(reading, spans)
        says_more = (
            reading.found or reading.facets or reading.sized or reading.qualifiers or reading.refers_back
        )
        return Move("question" if says_more or len(text.split()) > 2 else "greeting", text, forgets=True)
    move = (_correction(reading, previous) if previous else None) or Move("question", reading.text.text)
    if previous and _is_for_another(reading, previous):
        return replace(move, forgets=True)
    recalls = previous and _recalled(reading, previous) and not reading.has(grammar.HISTORY)
    return move if recalls else _talk(reading, previous) or move
