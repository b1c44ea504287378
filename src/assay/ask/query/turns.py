"""Turns that are about the conversation: corrections, choices, going back, and talk about the chat."""

import re
from dataclasses import dataclass, replace
from typing import Any

from assay.ask.answers import Frame, TurnType
from assay.ask.language import grammar
from assay.ask.language.ranges import RELATIVE
from assay.ask.language.words import Phrases, plain
from assay.ask.query.parse import Reading
from assay.ask.query.references import Reference, reference_in

# Turns that say only this. The first are about the last answer.
_ON_THE_ANSWER: dict[Phrases[bool], TurnType] = {
    grammar.SHORTER: "chat",
    grammar.SOURCE: "source",
    grammar.LONGER: "chat",
    grammar.AGAIN: "chat",
}
_SMALL_TALK: dict[Phrases[bool], TurnType] = {
    grammar.HELPING: "about",
    grammar.THANKING: "thanks",
    grammar.GREETING: "greeting",
}
_REJECTED_FIGURE = re.compile(r"\d+(?:[.,]\d+)? ?(?:kg|lbs?|years?|months?|tuổi|tháng|tuoi|thang)?(?: old)?")
_FOR_A_RELATIVE = re.compile(
    rf"(?i)(?:\b(?:for|about)|^and) (?P<who>(?:(?P<theirs>his|her|their)|my|our) (?:{RELATIVE}))\b"
    r"|\bcho (?P<ai>(?:bố|mẹ|ba|má|cha|ông|bà|vợ|chồng) (?:của )?(?:(?P<cua>bé|cháu|nó)|tôi|em|mình))\b"
)


@dataclass(frozen=True)
class Move:
    """What a turn does, and the question that is left once its talk about the conversation is taken out."""

    kind: TurnType
    text: str = ""
    forgets: bool = False  # it is about another person than the turns before it
    unclear: bool = False  # it points to an earlier subject, and does not show to which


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
    if reading.sure or len(ordinals) != 1 or set(range(len(text.words))) - small - set(ordinals[0].places):
        return None
    number = ordinals[0].value
    return options[number - 1 if number > 0 else number] if number <= len(options) else None


def _rewritten(reading: Reading, replacements: dict[tuple[int, int], str]) -> str:
    letters = list(reading.text.text)
    for (start, end), words in replacements.items():
        letters[start:end] = [f" {words} ", *[""] * (end - start - 1)]
    return " ".join("".join(letters).split()).strip(" ,.;:-–—")  # noqa: RUF001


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


def _openings(reading: Reading, *, rejects: bool) -> list[tuple[int, int]]:
    """ "Wait" and "no" correct only where they open the turn, and "no kidney disease" corrects nothing."""
    text, spans = reading.text, _spans(reading, grammar.CORRECTING)
    denies = (
        len(text.words) > 1 and text.stems[0] == "no" and not text.before(1).strip() and not reading.found
    )
    return [(start, end) for start, end in spans[denies:] if rejects or start < 12 or end - start > 8]


def _correction(reading: Reading, previous: Frame, reference: Reference | None) -> Move | None:
    rejected = _rejected(reading, previous)
    cuts = dict.fromkeys([*rejected, *_openings(reading, rejects=bool(rejected))], "")
    if reference:
        start, end = reference.span
        cuts = {span: "" for span in cuts if span[1] <= start or span[0] >= end}
        cuts[reference.span] = ", ".join(mention.said for mention in reference.mentions)
    text = _rewritten(reading, cuts)
    return Move("correction", text) if cuts and re.search(r"\w", text) else None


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
    kind = next((kind for phrases, kind in kinds.items() if _is_only(reading, phrases)), None)
    return Move(kind) if kind and not (kind in ("greeting", "thanks") and _goes_on_to_ask(reading)) else None


def _goes_on_to_ask(reading: Reading) -> bool:
    """ "OK, and at night?" """
    refers_back = reading.refers_back and reading.places(grammar.PRONOUNS) - reading.places(grammar.THANKING)
    asks = reading.facets or set(reading.wanted) & {"figure", "time", "action"} or refers_back
    return bool(asks or ("?" in reading.text.text and reading.topics))


def _fresh_start(reading: Reading) -> Move | None:
    if not (spans := _spans(reading, grammar.STARTING_OVER)):
        return None
    text = _rewritten(reading, dict.fromkeys(spans, ""))
    says_more = reading.found or reading.facets or reading.sized or reading.qualifiers or reading.refers_back
    return Move("question" if says_more or len(text.split()) > 2 else "greeting", text, forgets=True)


def move_of(reading: Reading, previous: Frame | None) -> Move:
    question = Move("question", reading.text.text)
    if previous is None:
        return _fresh_start(reading) or _talk(reading, None) or question
    if option := _choice(reading, previous):
        return Move("question" if option in previous.candidates else "clarification", option)
    if move := _fresh_start(reading):
        return move
    reference = None if reading.has(grammar.HISTORY) else reference_in(reading, previous)
    if reference and not reference.mentions:
        return _talk(reading, previous) or replace(question, unclear=True)
    move = _correction(reading, previous, reference) or question
    if _is_for_another(reading, previous):
        return replace(move, forgets=True)
    return move if reference else _talk(reading, previous) or move
