"""Turns that report what has happened to someone. They are told by their shape, whatever the symptom."""

import re

from assay.ask.answers import Incident
from assay.ask.language import grammar
from assay.ask.language.words import plain
from assay.ask.query.parse import Reading, Topic

MANY = 3  # doses at once
NEAR = 4  # words between a verb and its object

_COUNT = re.compile(r" (?:(?:about|around|like|het|luon|mat) )?(\d+)[\d.,/]* ?([a-z%]*)")
_DOSE = re.compile(r"m?c?g|ml|units?|grams?")
_NO_COUNT = re.compile(
    r"%|x|times|days?|h|hours?|hrs?|weeks?|wks?|months?|years?|min\w*|[ap]m|ngay|tuan|thang|tieng|lan|hom"
)


def _verbs(reading: Reading, verbs: frozenset[str]) -> list[int]:
    """As they are written, since a stem has no tense."""
    text = reading.text
    spellings = set(map(plain, verbs)) if text.unmarked and text.language == "vi" else verbs
    places = (place for place, word in enumerate(text.words) if word.lower() in spellings)
    return [place for place in places if text.words[place - 1 : place] != ["be"]]  # "Can it be chewed?"


def _is_the_entity(reading: Reading, verb: int) -> bool:
    """The verb's object is the entity, and not the wine in "drank wine with it"."""
    things = reading.places(grammar.PRONOUNS, reading.profile.forms) | {each.start for each in reading.found}
    things |= {topic.start for topic in reading.topics if reading.is_name(topic)}
    others = {t.start for t in reading.topics if not t.incidental} - reading.places(
        grammar.AMISS, grammar.MISTAKENLY, grammar.SOMEONES
    )
    others |= reading.places(grammar.WITH)
    after = (n for n in range(verb + 1, len(reading.text.words)) if n in things or n in others)
    nearest = next(after, None)
    is_its_owner = (
        nearest is not None and nearest - 1 in reading.places(grammar.OWNERS) and nearest + 1 in things
    )
    return nearest is None or nearest in things or is_its_owner


def _is_unmeant(reading: Reading, verb: int) -> bool:
    """ "Took it by mistake", "gave twice the dose", "lỡ uống"."""
    profile = reading.profile
    before = any(0 <= verb - place <= 2 for place in reading.places(grammar.MISTAKENLY))
    # Vietnamese has no tense, so "quên, có uống gấp đôi không" only asks.
    is_past = (
        reading.text.language == "en"
        or not reading.sure
        or set(reading.facets) <= {profile.poisoning, profile.amounts}
    )
    return before or (
        is_past
        and any(place > verb for place in reading.places(grammar.AMISS, grammar.BY_MISTAKE) - reading.named)
    )


def _is_many(reading: Reading, verb: int) -> bool:
    """Only the source knows whether "took 5000 mg" is too much, so it may be if nothing else is asked."""
    text = reading.text
    count = _COUNT.match(plain(text.text), text.spans[verb][1])
    if not count or _NO_COUNT.fullmatch(count[2]):
        return False
    is_past = text.language == "en" or reading.follows(grammar.ALREADY, verb) or reading.has(grammar.WORRYING)
    if _DOSE.fullmatch(count[2]):
        return is_past and (not reading.wanted or reading.has(grammar.WORRYING)) and not reading.sure
    return (is_past or text.words[verb + 1].isalpha()) and int(count[1]) >= MANY


def _is_by_another(reading: Reading, verb: int) -> bool:
    """ "My son took one of my pills." """
    owners = reading.places(grammar.SOMEONES)
    is_the_asker = verb == 0 or not reading.places(grammar.ASKER).isdisjoint(range(verb))
    return not is_the_asker and not owners.isdisjoint(range(verb + 1, verb + 1 + NEAR))


def _is_a_poisoning(reading: Reading) -> bool:
    took, ate = _verbs(reading, grammar.TOOK), _verbs(reading, grammar.ATE)
    is_amiss = (_is_unmeant, _is_many, _is_by_another)
    if any(
        test(reading, verb) for verb in (*took, *ate) for test in is_amiss if _is_the_entity(reading, verb)
    ):
        return True
    if reading.has(grammar.BY_MISTAKE) and any(
        _is_the_entity(reading, verb) for verb in _verbs(reading, grammar.TAKING)
    ):
        return True
    is_reported = reading.tells or reading.has(grammar.ANYBODY) or reading.qualifiers
    is_a_dose_too_many = (
        reading.sure and reading.profile.poisoning in reading.facets and (took or is_reported)
    )
    was_eaten = any(
        verb and _is_the_entity(reading, verb) and (is_reported or reading.text.language == "en")
        for verb in ate
    )
    return bool(is_a_dose_too_many) or was_eaten


def _clause(reading: Reading, place: int) -> range:
    starts = [
        n for n in range(1, len(reading.text.words)) if re.search(r"[,;?!]|\. ", reading.text.before(n))
    ]
    return range(
        max((n for n in starts if n <= place), default=0),
        min((n for n in starts if n > place), default=len(reading.text.words)),
    )


def _follows_the_intake(reading: Reading, topic: Topic) -> bool:
    verbs = _verbs(reading, grammar.TOOK)
    is_linked = reading.follows(grammar.WITH, topic.start) or reading.follows(grammar.PURPOSE, topic.start)
    return not is_linked and any(
        each.start - 1 in verbs and each.end == topic.start for each in reading.found
    )


def _is_told_of(reading: Reading, topic: Topic) -> bool:
    """Its clause asks nothing, and sets it in the time that the entity has been taken."""
    clause = _clause(reading, topic.start)
    is_a_denial = reading.text.words[clause.start + 1 : clause.start + 2] == ["t"]  # "Can't pee"
    if clause.start in reading.places(grammar.ASKING) and reading.text.language == "en" and not is_a_denial:
        return False
    names = {each.start for each in reading.found} | reading.places(grammar.PRONOUNS)
    later = (n for n in clause if topic.end < n <= topic.end + NEAR and n in names)
    is_on_it = any(reading.follows(grammar.ON, n) and reading.text.words[n - 2] != "while" for n in later)
    asks_nothing = not reading.wanted and "?" not in reading.text.text and not reading.has(grammar.ASKING)
    is_on_it |= asks_nothing and any(reading.follows(grammar.ON, each.start) for each in reading.found)
    is_a_reading = (
        topic.start in reading.places(reading.profile.measurements)
        and topic.said.lower() not in reading.text.text.lower()
    )
    has_begun = not reading.places(grammar.ONSET).isdisjoint(clause)
    # "Uống alfazin đau gót chân" only sets one after the other.
    has_begun |= reading.text.language == "vi" and not reading.wanted and _follows_the_intake(reading, topic)
    return is_on_it or is_a_reading or has_begun or reading.has(grammar.PLEADING)


def _is_a_symptom(reading: Reading) -> bool:
    profile = reading.profile
    if reading.sure and any(not profile.facet(name).felt for name in reading.facets):
        return False
    if reading.weighed:
        return False  # A dose is asked for, and is held to all that is said.
    if not {"time", "figure"}.isdisjoint(reading.wanted) and not reading.has(grammar.ONSET):
        return False
    if any(reading.asks_leave_for(each.start) for each in reading.found):
        return False  # They have not begun it.
    qualifiers = reading.places(profile.asked)
    return any(
        _is_told_of(reading, topic)
        for topic in reading.topics
        if not (
            topic.incidental
            or topic.start in qualifiers
            or reading.is_name(topic)
            or reading.is_a_kind(topic)
        )
    )


def event_in(reading: Reading) -> Incident:
    if not reading.profile.poisoning:
        return ""
    return "poisoning" if _is_a_poisoning(reading) else "symptom" if _is_a_symptom(reading) else ""
