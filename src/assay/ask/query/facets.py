"""Which facets a question asks for, by the profile's cues."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from assay.ask.language import grammar
from assay.ask.language.words import Text
from assay.ask.profile import Profile


class Cue(NamedTuple):
    facet: str
    sure: bool  # or else it is only a hint
    places: tuple[int, ...]


def _is_the_opening_of(cue: Cue, other: Cue) -> bool:
    """ "How long can it stay out of the fridge" holds the opening of other cues."""
    return other.sure and len(other.places) > len(cue.places) > 1 and cue.places[0] == other.places[0]


def _surrounds_an_amount(cue: Cue, other: Cue, profile: Profile) -> bool:
    """In "what dose treats gout", the words around "dose" are no cue of their own."""
    inside = cue.places[0] < other.places[0] < cue.places[-1]
    return inside and cue.facet in profile.overview and other.sure and profile.facet(other.facet).measured


def _measures_something_else(cue: Cue, text: Text, profile: Profile) -> bool:
    """ "How much weight gain" asks for no amount of the entity."""
    last = cue.places[-1]
    forms = {place for match in profile.forms.every(text) for place in match.places}
    terms = (match.places for match in profile.alike.every(text) if forms.isdisjoint(match.places))
    return text.stems[last] == "much" and any(places[0] == last + 1 and len(places) > 1 for places in terms)


def _skips_what_is_wanted(cue: Cue, text: Text) -> bool:
    """ "How often do I inject?" does not ask how."""
    wanted = (match.places for match in grammar.WANTED.every(text) if match.value in ("time", "figure"))
    return any(
        places[0] == cue.places[0] and not set(places) <= set(cue.places)
        for places in wanted
        if len(places) == 2 and len(cue.places) > 1
    )


def _is_due(cue: Cue, text: Text, profile: Profile) -> bool:
    """ "Fever, give tonight's dose?" asks whether, and not how much."""
    is_prescribed = any(match.places[-1] + 1 == cue.places[0] for match in grammar.DUE.every(text))
    asks_a_figure = not {"figure", "time"}.isdisjoint(grammar.WANTED.values(text))
    return cue.facet == profile.amounts and len(cue.places) == 1 and is_prescribed and not asks_a_figure


def _is_part_of_a_term(cue: Cue, text: Text, profile: Profile) -> bool:
    """ "A missed period" is no missed dose."""
    terms = (set(match.places) for match in profile.alike.every(text))
    return (
        cue.sure and not profile.facet(cue.facet).measured and any(set(cue.places) < term for term in terms)
    )


def _has_another_object(cue: Cue, text: Text, profile: Profile) -> bool:
    """ "Stop the flushing" and "quit CPAP" do not stop the entity."""
    articles = {match.places[0] for match in grammar.ARTICLES.every(text)}
    after = cue.places[-1] + 1 + (cue.places[-1] + 1 in articles)
    if (
        len(cue.places) > 1
        or text.words[cue.places[0]].lower() not in grammar.TRANSITIVE
        or after >= len(text.words)
    ):
        return False
    is_an_acronym = text.words[after].isupper() and 1 < len(text.words[after]) < 5
    is_a_term = any(match.places[0] == after for match in profile.alike.every(text))
    is_how = text.words[after].endswith("ly") or any(m.places[0] == after for m in profile.cues.every(text))
    return not text.before(after).strip() and (is_an_acronym or (is_a_term and not is_how))


def _is_a_verb(cue: Cue, text: Text) -> bool:
    """ "Using" and "to use" have the stem of "uses"."""
    said = [word.lower() for word in text.words[max(cue.places[0] - 1, 0) : cue.places[0] + 1]]
    return len(cue.places) == 1 and (said[-1] == "using" or said == ["to", "use"])


def _proposes_a_time(cue: Cue, text: Text) -> bool:
    """ "Is it OK for two weeks?" asks how long it may be used."""
    units = {match.places[0] for match in grammar.NOT_COUNTED.every(text)}
    is_a_span = text.words[cue.places[0]].lower() == "for" and cue.places[-1] in units
    is_last = len(text.words) - cue.places[-1] < 4
    return is_a_span and is_last and "permission" in grammar.WANTED.values(text)


def _is_a_strength(cue: Cue, text: Text, named: Collection[int]) -> bool:
    """The "mg" of "Alfazine 90 mg" belongs to the name."""
    before = cue.places[0] - 1
    return (
        len(cue.places) == 1
        and before >= 0
        and text.words[before].isdigit()
        and (before in named or before - 1 in named)
    )


def cues_in(text: Text, profile: Profile, named: Collection[int]) -> list[Cue]:
    """`named` are the places of entities' names, which are no cues."""
    cues = [Cue(*value, places) for value, places in profile.cues.find(text) if not set(places) & set(named)]
    cues = [cue for cue in cues if not _skips_what_is_wanted(cue, text) and not _is_due(cue, text, profile)]
    if not any(cue.sure for cue in cues):
        cues = [cue._replace(sure=_proposes_a_time(cue, text)) for cue in cues]
    # Without its diacritics, "người già" holds the hint "giá".
    people = {
        place
        for match in profile.asked.every(text)
        if match.value.startswith("population")
        for place in match.places
    }
    return [
        cue
        for cue in cues
        if (cue.sure or (people.isdisjoint(cue.places) and not _is_a_strength(cue, text, named)))
        and not any(
            _is_the_opening_of(cue, other) or _surrounds_an_amount(cue, other, profile) for other in cues
        )
        and not _measures_something_else(cue, text, profile)
        and not _is_a_verb(cue, text)
        and not _is_part_of_a_term(cue, text, profile)
        and (cue.places[-1] + 1 in named or not _has_another_object(cue, text, profile))
    ]


def _are_joined(cues: list[Cue], text: Text) -> bool:
    """By "and" or a comma, so that each is asked for."""
    between = range(cues[0].places[0] + 1, cues[-1].places[-1] + 1)
    joining = {place for match in grammar.JOINING.every(text) for place in match.places}
    joining -= {place for cue in cues for place in cue.places}
    return any(place in joining or "," in text.before(place) for place in between)


def _names(cues: list[Cue]) -> list[str]:
    return list(dict.fromkeys(cue.facet for cue in cues))


def facets_of(cues: list[Cue], text: Text, profile: Profile, *, weighed: bool) -> tuple[list[str], bool]:
    """The facets, and whether they are sure. `weighed` says that the question gives a weight."""
    sure = [cue for cue in cues if cue.sure]
    if not sure:
        return _names(cues), False
    outranked = {name for cue in sure for name in profile.facet(cue.facet).outranks}
    if _are_joined(sure, text):
        # In "the antidote, and how much?" the amount is the antidote's.
        outranked &= {profile.amounts} - {sure[0].facet}
    sure = [cue for cue in sure if cue.facet not in outranked]
    if weighed and profile.amounts in _names(sure):
        # With a weight, "the dose in combination" asks for the dose.
        return _names([cue for cue in sure if not profile.facet(cue.facet).pairs]), True
    # A cue that two facets share is settled by the question's other cues: "forgot it, should I double up?"
    shared = Counter(cue.places for cue in sure)
    own = {cue.facet for cue in sure if shared[cue.places] == 1}
    settled = {cue.places for cue in sure if cue.facet in own}
    sure = [cue for cue in sure if cue.facet in own or cue.places not in settled]
    # "How much is an overdose?" does not ask for the dosage. "The dose in pregnancy" does.
    people = {place for match in profile.asked.every(text) for place in match.places}
    special = [cue for cue in sure if not profile.facet(cue.facet).general and people.isdisjoint(cue.places)]
    if not special or _are_joined(sure, text):
        return _names(sure), True
    only_the_overview = all(cue.facet in profile.overview for cue in special)
    kept = _names([cue for cue in sure if profile.facet(cue.facet).general == only_the_overview] or sure)
    # "Together with food" asks about food.
    if any(not profile.facet(name).headings for name in kept):
        kept = [name for name in kept if name not in profile.pairs]
    return kept, len(kept) == 1 or only_the_overview
