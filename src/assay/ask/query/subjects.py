"""Whether a turn that names nothing in the library is still about the last subject.

It is only if each of its words is understood as something else. In doubt it is not: the old subject's
answer would be wrong.
"""

from assay.ask.answers import Frame
from assay.ask.language import grammar
from assay.ask.profile import padded
from assay.ask.query.parse import Reading, Topic
from assay.ask.query.snapshot import Book

_BEFORE_A_COMMON_NAME = ("doe", "about", "is", "of", "in", "with")


def _is_named_first(reading: Reading, topic: Topic) -> bool:
    """In "I'm on lisinopril. What are its side effects?", "its" is lisinopril's."""
    text = reading.text
    pronouns = [match.places[0] for match in grammar.PRONOUNS.every(text) if match.places[0] > topic.start]
    owned = any(text.words[place].lower() in ("its", "their") for place in pronouns)
    return owned and reading.is_name(topic)


def _comes_alongside(reading: Reading, topic: Topic) -> bool:
    """It is taken with the subject, or happens to whoever takes it."""
    beside = reading.follows(grammar.COMPANY, topic.start) or reading.follows(
        grammar.CIRCUMSTANCE, topic.start
    )
    if not beside or reading.is_subject(topic) or _is_named_first(reading, topic):
        return False
    with_it = reading.text.stems[topic.start - 1] in ("with", "voi")
    person = bool({"he", "she", "patient", "pt", "also"} & set(reading.text.stems)) or reading.sized
    return reading.refers_back or with_it or person or not reading.is_name(topic)


def _is_surely_a_name(reading: Reading, topic: Topic, books: list[Book]) -> bool:
    capitalised = reading.is_capitalised(topic) and not (topic.said.isupper() and _is_in(books, topic, None))
    in_its_place = reading.is_subject(topic) or reading.is_code(topic)
    return reading.is_name(topic) or capitalised or (in_its_place and not reading.refers_back)


def stands_as_a_name(reading: Reading, topic: Topic) -> bool:
    """At the head of a short turn, or just after "what about"."""
    asked_about = {match.places[-1] + 1 for match in grammar.ELLIPSIS.every(reading.text)}
    placed = (
        topic.start in (0, *asked_about)
        or len(reading.text.words) < 4
        or (reading.elliptical and len(reading.topics) < 3)
    )
    return placed or _is_surely_a_name(reading, topic, [])


def _is_in(
    books: list[Book], topic: Topic, facets: set[str] | None, barred: frozenset[str] = frozenset()
) -> bool:
    form = padded(topic.said)
    uses = (
        parent
        for book in books
        if form in book.text
        for parent in book.parents
        if form in parent.text or form in parent.head
    )
    return any(
        (facets is None or facets & set(parent.facets))
        and not (parent.facets and barred.issuperset(parent.facets))
        for parent in uses
    )


def _is_understood(reading: Reading, topic: Topic, books: list[Book], previous: Frame | None) -> bool:
    """As a word of the language, or as something that the subject's own document speaks of."""
    profile = reading.profile
    asked_about = {match.places[-1] + 1 for match in grammar.ELLIPSIS.every(reading.text)}
    if topic.listed or (reading.refers_back and topic.start and topic.start not in asked_about):
        return True
    if not books:
        return not reading.is_unseen(topic)
    # Asked for a dose, the word must be something that the subject is dosed for.
    dosed = profile.amounts in (reading.facets or (previous.facets if previous else []))
    stands_alone = len(reading.topics) == 1 and not reading.qualifiers and not reading.sized
    facets = {profile.amounts, *profile.overview} if dosed and stands_alone else None
    return _is_in(
        books,
        topic,
        facets,
        frozenset(name for name, facet in profile.facets.items() if facet.pairs or facet.minor),
    )


def other_subjects(reading: Reading, books: list[Book], previous: Frame | None) -> list[Topic]:
    """The words that may name something else. `books` are the last subject's."""
    if reading.profile.naming.common:
        opening = [
            t for t in reading.topics if t.start and reading.text.stems[t.start - 1] in _BEFORE_A_COMMON_NAME
        ]
        return [topic for topic in opening if reading.is_unseen(topic) and not reading.refers_back]
    alongside: set[int] = set()
    for topic in reading.topics:
        # "Bị viêm gan" is one illness, of several words.
        if books and (
            _comes_alongside(reading, topic) or (topic.start - 1 in alongside and not reading.is_name(topic))
        ):
            alongside.update(range(topic.start, topic.start + len(topic.said.split())))
    left = [topic for topic in reading.topics if topic.start not in alongside]
    certain = [topic for topic in left if _is_surely_a_name(reading, topic, books)]
    return certain or [topic for topic in left if not _is_understood(reading, topic, books, previous)]
