"""Turns that report what has happened to someone. They are told by their shape, whatever the symptom.

A report that is missed can cost a life, and a false one only a line of advice, so doubt counts for it.
"""

import re

from assay.ask.answers import Incident
from assay.ask.language import grammar
from assay.ask.language.words import plain
from assay.ask.query.parse import Reading, Topic

NEAR = 4  # words

_CLAUSE_END = re.compile(r"[,;?!]|\. ")


def _verbs(reading: Reading, verbs: frozenset[str]) -> list[int]:
    """As they are written, since a stem has no tense. "Can it be chewed?" reports nothing."""
    text = reading.text
    spellings = set(map(plain, verbs)) if text.unmarked and text.language == "vi" else verbs
    places = (place for place, word in enumerate(text.words) if word.lower() in spellings)
    return [place for place in places if text.words[place - 1 : place] != ["be"]]


def _clause(reading: Reading, place: int) -> range:
    size = len(reading.text.words)
    starts = [n for n in range(1, size) if _CLAUSE_END.search(reading.text.before(n))]
    return range(
        max((n for n in starts if n <= place), default=0), min([n for n in starts if n > place] + [size])
    )


def _asks_nothing(reading: Reading) -> bool:
    return not (reading.wanted or "?" in reading.text.text or reading.has(grammar.ASKING))


def _takes_the_entity(reading: Reading, verb: int) -> bool:
    """The verb's object is the entity, and not the wine in "drank wine with it"."""
    things = reading.places(grammar.PRONOUNS, reading.profile.forms) | reading.named
    things |= {topic.start for topic in reading.topics if reading.is_name(topic)}
    amounts = reading.places(
        grammar.AMISS, grammar.BY_MISTAKE, grammar.SOMEONES, grammar.SEVERAL, grammar.COUNTED
    )
    others = {
        t.start for t in reading.topics if not t.incidental and amounts.isdisjoint(range(t.start, t.end))
    }
    others |= reading.places(grammar.WITH)
    nearest = min((place for place in things | others if place > verb), default=None)
    if nearest is None or nearest in things:
        return True
    # Whatever stands before the name describes it, as "grandpas" does, unless a link sets it apart.
    name = next((n for n in _clause(reading, verb) if n > verb and n in things), None)
    links = reading.places(grammar.WITH, grammar.JOINING, grammar.APART)
    return name is not None and links.isdisjoint(range(verb, name))


def _is_unmeant(reading: Reading, verb: int) -> bool:
    """ "Took it by mistake", "gave twice the dose", "lỡ uống"."""
    if any(0 <= verb - place <= 2 for place in reading.places(grammar.MISTAKENLY)):
        return True
    # Vietnamese has no tense, so "quên, có uống gấp đôi không" only asks.
    is_past = reading.text.language == "en" or not reading.sure or reading.facets == [reading.profile.amounts]
    amiss = reading.places(grammar.AMISS, grammar.BY_MISTAKE) - reading.places(reading.profile.asked)
    return is_past and any(place > verb for place in amiss - reading.named)


def _is_counted(reading: Reading, verb: int) -> bool:
    """Only the source knows whether "took 6" is too many, so it may be, unless something else is asked."""
    words, several = reading.text.words, reading.places(grammar.SEVERAL)
    near = (n for n in range(verb + 1, min(verb + NEAR, len(words))) if n not in reading.named)
    counts = (n for n in near if n in several or (words[n].isdigit() and words[n] != "1"))
    is_counted = any(
        n + 1 not in reading.places(grammar.NOT_COUNTED) and n - 1 not in reading.named for n in counts
    )
    is_past = reading.text.language == "en" or reading.has(grammar.ALREADY)
    is_all_it_says = _asks_nothing(reading) and is_past and not reading.weighed
    return is_counted and (is_all_it_says or reading.has(grammar.WORRYING))


def _is_by_another(reading: Reading, verb: int) -> bool:
    """ "My son took one of my pills." """
    is_the_asker = verb == 0 or not reading.places(grammar.ASKER).isdisjoint(range(verb))
    is_the_asker |= reading.text.words[verb + 1 : verb + 2] == ["me"]
    owners = reading.places(grammar.SOMEONES)
    return not is_the_asker and not owners.isdisjoint(range(verb + 1, verb + 1 + NEAR))


def _is_by_a_child(reading: Reading, verb: int) -> bool:
    """ "My toddler had some", and no more is said."""
    profile = reading.profile
    is_young = any(term.strict and term.ages for term in map(profile.term, reading.qualifiers))
    said = reading.places(profile.asked, profile.forms)
    is_all = all(topic.incidental or topic.start in said for topic in reading.topics)
    is_told = not reading.sure and (_asks_nothing(reading) or reading.has(grammar.WORRYING))
    is_past = reading.text.language == "en" or reading.has(grammar.ALREADY)
    return is_young and is_all and is_told and is_past and verb > 0 and not reading.weighed


def _is_a_poisoning(reading: Reading) -> bool:
    if reading.profile.poisoning in reading.facets and (reading.sure or _asks_nothing(reading)):
        return True
    took, taking, ate = (
        [verb for verb in _verbs(reading, verbs) if _takes_the_entity(reading, verb)]
        for verbs in (grammar.TOOK, grammar.TAKING, grammar.ATE)
    )
    tests = (_is_unmeant, _is_counted, _is_by_another, _is_by_a_child)
    is_amiss = any(test(reading, verb) for verb in took for test in tests)
    is_found = reading.has(grammar.FOUND_WITH)
    return is_amiss or is_found or bool(ate) or bool(taking and reading.has(grammar.BY_MISTAKE))


def _has_begun_on_it(reading: Reading, topic: Topic) -> bool:
    """ "Dizzy since the first dose", "a rash on it"."""
    clause = _clause(reading, topic.start)
    names = {each.start for each in reading.found} | reading.places(grammar.PRONOUNS)
    later = (n for n in clause if topic.end < n <= topic.end + NEAR and n in names)
    is_on_it = any(
        reading.follows(grammar.ON, n) and n - 2 not in reading.places(grammar.WHILE) for n in later
    )
    return is_on_it or not reading.places(grammar.ONSET).isdisjoint(clause)


def _is_a_reading(reading: Reading, topic: Topic) -> bool:
    """One that is out of range, which the topic names."""
    is_measured = topic.start in reading.places(reading.profile.measurements)
    return is_measured and topic.said.lower() not in reading.text.text.lower()


def _is_asked_of(reading: Reading, topic: Topic) -> bool:
    start = _clause(reading, topic.start).start
    is_a_denial = reading.text.words[start + 1 : start + 2] == ["t"]  # "Can't pee"
    return reading.text.language == "en" and start in reading.places(grammar.ASKING) and not is_a_denial


def _tells_a_story(reading: Reading, topics: list[Topic]) -> bool:
    """Keywords begin with the name, or pair it with one thing. Vietnamese puts the effect last."""
    if not _asks_nothing(reading) or not reading.found:
        return False
    name = reading.found[0]
    if reading.text.language == "vi":
        later = [topic for topic in topics if topic.start >= name.end]
        is_linked = any(
            reading.follows(each, t.start) for t in later for each in (grammar.WITH, grammar.PURPOSE)
        )
        return name.start - 1 in _verbs(reading, grammar.TOOK) and bool(later) and not is_linked
    is_paired = reading.follows(grammar.JOINING, name.start) or reading.follows(grammar.OWNING, name.start)
    has_clauses = len(_clause(reading, name.start)) < len(reading.text.words)
    is_told_first = (
        sum(topic.start < name.start for topic in topics) > 1 + reading.follows(grammar.WITH, name.start)
        and not is_paired
    )
    is_on_it = reading.follows(grammar.ON, name.start) and name.start - 2 not in reading.places(grammar.WHILE)
    return is_on_it or (name.start > 0 and has_clauses) or is_told_first


def _asks_something_else(reading: Reading) -> bool:
    """Another facet, a figure, a dose by weight, or leave to begin."""
    has_a_facet = reading.sure and any(not reading.profile.facet(name).felt for name in reading.facets)
    asks_a_figure = not {"time", "figure"}.isdisjoint(reading.wanted) and not reading.has(grammar.ONSET)
    asks_leave = any(reading.asks_leave_for(each.start) for each in reading.found)
    asks_leave &= not reading.has(grammar.SINCE)
    return has_a_facet or asks_a_figure or asks_leave or reading.weighed


def _is_a_symptom(reading: Reading) -> bool:
    qualifiers = reading.places(reading.profile.asked)
    topics = [
        topic
        for topic in reading.topics
        if not (topic.incidental or topic.start in qualifiers or _is_asked_of(reading, topic))
        if not (reading.is_name(topic) or reading.is_a_kind(topic))
    ]
    if not topics or _asks_something_else(reading):
        return False
    is_told = any(_has_begun_on_it(reading, topic) or _is_a_reading(reading, topic) for topic in topics)
    is_told |= reading.has(grammar.TELLING) and reading.has(grammar.SINCE) and _asks_nothing(reading)
    return is_told or reading.has(grammar.PLEADING) or _tells_a_story(reading, topics)


def event_in(reading: Reading) -> Incident:
    if not reading.profile.poisoning:
        return ""
    if reading.has(grammar.SELF_HARM):
        return "self_harm"
    return "poisoning" if _is_a_poisoning(reading) else "symptom" if _is_a_symptom(reading) else ""
