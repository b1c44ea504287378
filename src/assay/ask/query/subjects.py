"""Whether a turn that names nothing in the library is still about the last subject.

It is only if each of its words is understood as something else. In doubt it is not: the old subject's
answer would be wrong.
"""

from collections.abc import Collection

from assay.ask.answers import Frame
from assay.ask.language import grammar
from assay.ask.profile import sought
from assay.ask.query.parse import Reading, Topic
from assay.ask.query.snapshot import Book


def is_taken_with(reading: Reading, start: int) -> bool:
    """Whether what is named at this word goes with the last subject: "and with B?", "she is also on B"."""
    if reading.follows(grammar.WITH, start) or any(
        place > start for place in reading.places(grammar.WITH_IT)
    ):
        return True
    is_of_a_person = reading.has(grammar.THIRD_PERSON) or reading.sized or reading.tells
    is_company = reading.follows(grammar.COMPANY, start) and not reading.asks_leave_for(start)
    return is_company and (reading.refers_back or is_of_a_person)


def is_added_to(reading: Reading, start: int) -> bool:
    """A bare "can I take B?" asks, of someone who takes the last subject, whether B may be added."""
    others = (t for t in reading.topics if t.start != start and not t.incidental)
    is_bare = not (reading.sure or reading.sized) and all(
        reading.follows(grammar.PURPOSE, t.start) and t.start not in reading.places(reading.profile.asked)
        for t in others
    )
    return is_bare and reading.asks_leave_for(start)


def _is_named_first(reading: Reading, topic: Topic) -> bool:
    """In "I'm on lisinopril. What are its side effects?", "its" is lisinopril's."""
    later = reading.text.words[topic.start :]
    return reading.is_name(topic) and any(word.lower() in grammar.POSSESSIVES for word in later)


def _is_the_object(reading: Reading, topic: Topic) -> bool:
    """It stands where an entity's name does: "the dose of X", "how do I take X"."""
    if topic.start in reading.places(reading.profile.asked) or topic.incidental:
        return False
    before, ends = reading.word_before(topic.start), {cue.places[-1] for cue in reading.cues if cue.sure}
    is_owner = reading.follows(grammar.OWNING, topic.start) and before - 1 in ends
    return is_owner or (before in ends and reading.follows(grammar.USING, topic.start))


def _is_beside_a_cue(reading: Reading, topic: Topic) -> bool:
    """As a name is in "X dose" and "liều X"."""
    if reading.text.language == "vi":
        return any(cue.sure and cue.places[-1] == reading.word_before(topic.start) for cue in reading.cues)
    return any(cue.sure and cue.places[0] == topic.end for cue in reading.cues)


def _is_asked_about(reading: Reading, topic: Topic) -> bool:
    return reading.follows(grammar.ELLIPSIS, topic.start)


def _comes_alongside(reading: Reading, topic: Topic) -> bool:
    """It is taken with the subject, or happens to whoever takes it."""
    if _is_the_object(reading, topic) or _is_named_first(reading, topic):
        return False
    if reading.is_name(topic) or reading.is_a_kind(topic):
        is_added = is_added_to(reading, topic.start)
        # A kind cannot be a subject, so "what about antacids?" asks how they go with this one.
        is_added |= not reading.is_name(topic) and not reading.facets
        return is_added or is_taken_with(reading, topic.start)
    return any(reading.follows(each, topic.start) for each in (grammar.COMPANY, grammar.CIRCUMSTANCE))


def is_in(books: list[Book], words: str, facets: Collection[str] | None = None) -> bool:
    phrase, spelling = sought(words), "" if words.isascii() else words.lower().lstrip("~")
    return any(
        (facets is None or not set(facets).isdisjoint(book.passages[number].facets or [""]))
        and spelling in " ".join([*book.path(number), book.passages[number].text]).lower()
        for book in books
        for number in (
            *book.body.holding(phrase),
            *(book.branches[n].start for n in book.headings.holding(phrase)),
        )
    )


def is_spoken_of(reading: Reading, topic: Topic, books: list[Book], facets: Collection[str] | None) -> bool:
    """Whether their sections on these facets have it, in any of the profile's words."""
    return any(
        is_in(books, words, facets) for words in (topic.said, *reading.profile.synonyms_for(topic.said))
    )


def _is_surely_a_name(reading: Reading, topic: Topic, books: list[Book]) -> bool:
    # "ECG" may stand anywhere in its document, and "Paget" among its uses.
    is_its_own = is_in(books, topic.said, None if topic.said.isupper() else reading.profile.overview)
    capitalised = reading.is_capitalised(topic) and not is_its_own
    in_its_place = _is_the_object(reading, topic) or reading.is_code(topic)
    # "The antibiotic" may be the subject, if that is what its document says it is or is for.
    is_another_kind = reading.is_a_kind(topic) and not is_spoken_of(
        reading, topic, books, reading.profile.overview
    )
    in_its_place |= is_another_kind
    return reading.is_name(topic) or capitalised or (in_its_place and not reading.refers_back)


def stands_as_a_name(reading: Reading, topic: Topic) -> bool:
    """At the head of a short turn, or just after "what about"."""
    is_short = len(reading.text.words) < 4 or (reading.elliptical and len(reading.topics) < 3)
    placed = topic.start == 0 or _is_asked_about(reading, topic)
    return is_short or placed or _is_surely_a_name(reading, topic, [])


def _is_understood(reading: Reading, topic: Topic, books: list[Book], previous: Frame | None) -> bool:
    """As a word of the language, or as something that the subject's own document speaks of."""
    profile = reading.profile
    is_a_qualifier = topic.start in reading.places(profile.asked)
    if (
        topic.ordinary
        or is_a_qualifier
        or reading.is_a_term(topic)
        or (topic.listed and not _is_beside_a_cue(reading, topic))
    ):
        return True
    if reading.refers_back and topic.start and not _is_asked_about(reading, topic):
        return True
    if not books:
        return not reading.is_unseen(topic) and not _is_beside_a_cue(reading, topic)
    # Asked for an amount, the word must be something that the subject has amounts for.
    asks_amount = profile.amounts in (reading.facets or (previous.facets if previous else []))
    stands_alone = len(reading.topics) == 1 and not reading.qualifiers and not reading.sized
    own = ["", *(name for name, facet in profile.facets.items() if not facet.pairs and not facet.minor)]
    facets = [profile.amounts, *profile.overview] if asks_amount and stands_alone else own
    return is_spoken_of(reading, topic, books, facets)


def _another_product(reading: Reading, books: list[Book]) -> list[Topic]:
    """ "My inhaler" is not the last subject, if that is taken by mouth."""
    routes = {q for book in books for q in book.entry.qualifiers if q.startswith("route")}
    return [
        Topic(reading.text.said(places[0], places[-1] + 1), places[0])
        for route, places in reading.profile.asked.find(reading.text)
        if route.startswith("route") and routes and route not in routes
        if reading.follows(grammar.OWNERS, places[0]) and not is_taken_with(reading, places[0])
    ]


def other_subjects(reading: Reading, books: list[Book], previous: Frame | None) -> list[Topic]:
    """The words that may name something else. `books` are the last subject's."""
    if reading.profile.naming.common:
        opening = [topic for topic in reading.topics if reading.follows(grammar.BEFORE_A_NAME, topic.start)]
        return [topic for topic in opening if reading.is_unseen(topic) and not reading.refers_back]
    alongside: set[int] = set()
    for topic in reading.topics if books else ():
        # "Bị viêm gan" is one illness, of several words.
        if _comes_alongside(reading, topic) or (topic.start - 1 in alongside and not reading.is_name(topic)):
            alongside.update(range(topic.start, topic.end))
    left = [topic for topic in reading.topics if topic.start not in alongside]
    certain = [topic for topic in left if _is_surely_a_name(reading, topic, books)]
    if not certain and reading.sure and (products := _another_product(reading, books)):
        return products
    if not certain:
        return [topic for topic in left if not _is_understood(reading, topic, books, previous)]
    # "Dimethyl fumarate" is one name.
    starts = {topic.start for topic in certain}
    return [t for t in left if t in certain or (t.end in starts and not t.ordinary and not t.listed)]
