"""Words that point to an earlier subject: "the former", "the other one", "the antibiotic".

One that does not show which is meant is asked about. The last subject is never assumed, since such words
are used just when it is another.
"""

from collections.abc import Iterator
from typing import NamedTuple

from assay.ask.answers import Frame, Mention
from assay.ask.language import grammar
from assay.ask.language.words import Match
from assay.ask.query.parse import Reading, Topic
from assay.ask.query.subjects import is_spoken_of

MAX_DESCRIPTION = 4  # words


class Reference(NamedTuple):
    span: tuple[int, int]  # in the turn's text
    mentions: list[Mention]  # none if it is unclear


def _span(reading: Reading, first: int, last: int) -> tuple[int, int]:
    """With the article before it, and the noun after it."""
    before, after = reading.places(grammar.ARTICLES), reading.places(grammar.PLACEHOLDERS)
    return reading.text.spans[first - (first - 1 in before)][0], reading.text.spans[
        last + (last + 1 in after)
    ][1]


def _stands_alone(reading: Reading, match: Match[str]) -> bool:
    """ "The first" does in "and the first?", and not in "the first week"."""
    after = match.places[-1] + 1
    nouns = reading.places(grammar.PLACEHOLDERS, reading.profile.groups)
    has_its_noun = not nouns.isdisjoint([*match.places, after])
    ends_a_clause = after == len(reading.text.words) or reading.text.before(after).strip(" -")
    return has_its_noun or bool(ends_a_clause) or after in reading.places(grammar.AFTER_A_NOUN)


def _pointed_to(which: str, previous: Frame) -> list[Mention]:
    subjects = [Mention(said=name, entities=[name]) for name in previous.listed] or previous.earlier
    two = previous.mentions if len(previous.mentions) == 2 else subjects[-2:]
    rest = [each for each in subjects if set(each.entities).isdisjoint(previous.entities)]
    other = [previous.previous] if previous.previous else rest if len(rest) == 1 else []
    if which.isdigit():
        return subjects[int(which) - 1 : int(which)]
    return {
        "former": two[:1],
        "latter": two[1:],
        "previous": other if len(previous.mentions) < 2 else [],
        "both": [*other, *previous.mentions] if other else [],
    }.get(which, [])


def _pointers(reading: Reading, previous: Frame) -> Iterator[Reference]:
    has_a_choice = len(previous.earlier) > 1 or previous.listed or not previous.mentions
    for match in grammar.POINTING.find(reading.talk):
        is_idle = match.value == "both" and len(previous.mentions) != 1
        if has_a_choice and not is_idle and _stands_alone(reading, match):
            span = _span(reading, match.places[0], match.places[-1])
            yield Reference(span, _pointed_to(match.value, previous))


def _describing(reading: Reading) -> Iterator[tuple[list[Topic], int, int]]:
    """The words of "the blood pressure one", "the antibiotic" or "thuốc ho", and its first and last place."""
    articles, nouns = reading.places(grammar.ARTICLES), reading.places(grammar.PLACEHOLDERS)
    for topic in reading.topics:
        run = [topic]
        run += (
            t for t in reading.topics if t.start == run[-1].end and t.end - topic.start <= MAX_DESCRIPTION
        )
        if reading.text.language == "vi":
            if reading.is_a_kind(topic):
                yield [topic], topic.start - (topic.start - 1 in nouns), topic.end - 1
        elif topic.start - 1 in articles and run[-1].end in nouns:
            yield run, topic.start, run[-1].end - 1
        elif topic.start - 1 in articles and any(map(reading.is_a_kind, run)):
            yield run, topic.start, max(each.end for each in run if reading.is_a_kind(each)) - 1


def _is_described(mention: Mention, topics: list[Topic], reading: Reading) -> bool:
    books = reading.snapshot.books(reading.profile.name, mention.entities)
    classes = {word for name in mention.entities for word in reading.profile.classes_of(name)}
    said = " ".join(topic.said for topic in topics).lower()
    return said in classes or all(
        is_spoken_of(reading, each, books, reading.profile.overview) for each in topics
    )


def _is_a_use(topics: list[Topic], reading: Reading) -> bool:
    return all(topic.listed and topic.start not in reading.places(reading.profile.asked) for topic in topics)


def _descriptions(reading: Reading, previous: Frame) -> Iterator[Reference]:
    for topics, first, last in _describing(reading):
        is_company = reading.follows(grammar.COMPANY, first) and not reading.follows(
            grammar.CORRECTING, first
        )
        if is_company or all(topic.incidental for topic in topics):
            continue
        fitting = [mention for mention in previous.earlier if _is_described(mention, topics, reading)]
        if len(previous.earlier) == 1 and (fitting or not _is_a_use(topics, reading)):
            continue  # "The prostate one" may be one of its uses, and "the blue one" one of its forms.
        # A kind that fits none of them is something else, and is dealt with as any unknown name is.
        if fitting or last + 1 in reading.places(grammar.PLACEHOLDERS):
            yield Reference(_span(reading, first, last), fitting if len(fitting) == 1 else [])


def reference_in(reading: Reading, previous: Frame) -> Reference | None:
    named = {entity for found in reading.found for entity in found.entities}
    pointers = list(_pointers(reading, previous))
    if named or any(map(reading.is_name, reading.topics)):
        # "Back to the first one, can I take it with B?" But "the other one, B" says which it is.
        partners = (
            each for each in pointers if each.mentions and named.isdisjoint(each.mentions[0].entities)
        )
        return (
            next(partners, None)
            if reading.has(grammar.ALONGSIDE) or reading.has(grammar.JOINING) or reading.sure
            else None
        )
    found = [*pointers, *_descriptions(reading, previous)]
    return next((each for each in found if each.mentions), next(iter(found), None))
