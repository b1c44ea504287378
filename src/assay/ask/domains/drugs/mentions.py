"""Whether a sentence speaks of people such as the patient, judged by whom it mentions and not by its scope.

Where a word for an age or a weight was not read as a band, the sentence may be about any patient who is not
of the usual age or weight.
"""

import math
from enum import IntEnum
from typing import NamedTuple

from assay.ask.domains.drugs.clauses import Statement
from assay.ask.domains.drugs.dimensions import ORGANS
from assay.ask.domains.drugs.lexicon import Token, has_wording, wording_of
from assay.ask.domains.drugs.patient import ADULT_WEIGHT, Patient
from assay.ask.domains.drugs.scopes import CHILD, dimensions_of, spans_of, values_of
from assay.ask.language.ranges import Span, joined

USUAL_WEIGHTS = Span(50, 80)
MAY_BE_OBESE = 100  # kg, as no height is known
MIDDLE_AGE = 50  # years
VERY_OLD = 70  # nearly every label has words of caution for the elderly as a whole

_CHILDREN = {"age": CHILD, "weight": Span(3, 70)}
_OF_YOUTH, _OF_AGE = wording_of("youth"), wording_of("old_age")
_KNOWN = (
    "age",
    "weight",
    "group",
    "sex",
    "term_of_art",
    "comorbid",
    "allergy",
    "medicated",
    *ORGANS,
    "pregnancy",
)
_TURNS_ROUND = wording_of("turns_round")


class Mention(IntEnum):
    NONE = 0
    BROAD = 1  # children, the elderly or one sex as a whole
    UNREAD = 2  # people of some age or weight
    NARROW = 3  # a band that the patient is in, and not everyone for whom the regimens are


class Band(NamedTuple):
    dimension: str
    span: Span


def names_people(statement: Statement) -> bool:
    return any(map(statement.has, ("age", "weight", "group", "sex")))


def _reach(token: Token) -> Span:
    """ "Count 100 kg" is for anyone heavier."""
    span: Span = token.value.span
    return Span(span.low, math.inf) if token.kind == "weight" and token.value.single else span


def bands_of(statement: Statement) -> list[Band]:
    """Those of its own words, or of its headings where it has none."""
    ranges = [
        Band(token.kind, _reach(token))
        for token in statement.tokens
        if token.kind in ("age", "weight")
        and not (token.kind == "weight" and token.value.single and statement.dose)
    ]
    groups = [Band("age", span) for span in joined(t.value for t in statement.tokens if t.kind == "group")]
    above = [Band(name, span) for name in ("age", "weight") for span in spans_of(statement.scope, name)]
    return ranges or groups or above


def _is_read(token: Token, text: str) -> bool:
    """A band with its bound, and with no word before it that turns it round, as "not yet" does."""
    is_bare = token.kind != "group" and token.value.single
    return not is_bare and not _TURNS_ROUND.search(text[: token.start])


class Mentions:
    def __init__(self, patient: Patient, regimens: list[Statement]) -> None:
        self._patient, self._regimens = patient, regimens

    def measure(self, dimension: str) -> Span | None:
        """The patient's age, or their weight if it was given."""
        return self._patient.age if dimension == "age" else self._patient.spans.get(dimension)

    def _dosed(self, dimension: str) -> list[Span]:
        return [span for each in self._regimens for span in spans_of(each.scope, dimension)]

    def _of_a_child(self, band: Band, ours: Span) -> Mention:
        name, span = band
        dosed = self._dosed(name)
        theirs = [each.within(_CHILDREN[name]) for each in dosed if each.overlaps(ours)] or [_CHILDREN[name]]
        if not any(map(span.contains, theirs)):
            return Mention.NARROW
        are_for_adults_too = name == "age" and not (
            dosed and all(each.high <= CHILD.high + 1 for each in dosed)
        )
        return Mention.BROAD if are_for_adults_too and span.high <= CHILD.high else Mention.NONE

    def _of_an_adult(self, band: Band, ours: Span) -> Mention:
        name, span = band
        is_usual = span.low < MIDDLE_AGE if name == "age" else span.contains(USUAL_WEIGHTS)
        if is_usual or any(span.contains(each) for each in self._dosed(name) if each.overlaps(ours)):
            return Mention.NONE
        return Mention.BROAD if name == "age" and span.low < VERY_OLD else Mention.NARROW

    def _of_a_band(self, band: Band) -> Mention:
        ours = self.measure(band.dimension)
        if ours is None or not band.span.contains(ours):
            return Mention.NONE
        return self._of_a_child(band, ours) if self._patient.is_child else self._of_an_adult(band, ours)

    def _meets_every_dimension(self, statement: Statement, bands: list[Band]) -> bool:
        """ "Children under 20 kg" are both. One item of a list is enough."""
        met = {name for name, span in bands if span.overlaps(self._patient.span(name) or span)}
        return statement.has("either") or met == {name for name, _ in bands}

    def names_their_sex(self, statement: Statement) -> bool:
        named, ours = values_of(statement.own, "sex"), self._patient.choices.get("sex")
        is_new = not all("sex" in dimensions_of(each.scope) for each in self._regimens)
        return len(named) == 1 and named == ours and is_new

    def is_for_another_age(self, statement: Statement) -> bool:
        """It speaks of the young or of the old, in words that were not read, and the patient is neither."""
        is_of_youth, is_of_age = _OF_YOUTH.search(statement.text), _OF_AGE.search(statement.text)
        may_be_theirs = (is_of_youth and self._patient.is_child) or (is_of_age and self._patient.is_elderly)
        return bool(is_of_youth or is_of_age) and not may_be_theirs and self._patient.years is not None

    def _refuses_somebody(self, statement: Statement) -> bool:
        """ "Not for anyone in a pram": people who are told apart by no illness, medicine or known band."""
        text, patient = statement.text, self._patient
        is_known = any(map(statement.has, _KNOWN)) or has_wording(text, "having")
        is_a_ban = statement.has("forbids") or has_wording(text, "refuses")
        return (
            (patient.is_child or patient.is_elderly)
            and is_a_ban
            and has_wording(text, "somebody")
            and not is_known
        )

    def _caps_the_weight(self, statement: Statement) -> bool:
        """It names a weight and nobody who has it: "count no more than 35 kg"."""
        weights = [token.value.span for token in statement.tokens if token.kind == "weight"]
        is_of_people = any(map(statement.has, ("person", "group"))) or has_wording(statement.text, "somebody")
        is_a_label = statement.kind != "note" or ":" in statement.text or not statement.text.endswith(".")
        is_passed = any((self._patient.weight or 0) > (span.low or span.high) for span in weights)
        return is_passed and has_wording(statement.text, "reckons") and not (is_of_people or is_a_label)

    def _has_unread_people(self, statement: Statement) -> bool:
        patient, text = self._patient, statement.text
        banded = [token for token in statement.tokens if token.kind in ("age", "weight", "group")]
        read = {token.kind for token in banded if _is_read(token, text)}
        unread = {token.kind for token in banded if not _is_read(token, text)}
        weight = patient.spans.get("weight")
        cues = [_OF_YOUTH] * patient.is_child + [_OF_AGE] * patient.is_elderly
        is_cued = "group" not in read and any(cue.search(text) for cue in cues)
        is_bare = "group" in unread or ("age" in unread and has_wording(text, "years"))
        is_bare = is_bare and bool(cues) and not statement.dose
        of_age = "age" not in read and (is_cued or is_bare)
        if self._refuses_somebody(statement):
            return True
        if self._caps_the_weight(statement):
            return True
        if weight is None or "weight" in read:
            return of_age
        is_heavy = weight.low >= (ADULT_WEIGHT.low if patient.is_child else USUAL_WEIGHTS.high)
        named = [token.value.span.low for token in banded if token.kind == "weight"]
        is_heavy = weight.low > min(named) if named else is_heavy
        is_light = weight.low < USUAL_WEIGHTS.low
        may_be_obese = weight.low >= MAY_BE_OBESE and bool(statement.dose)
        held = {"weight": is_heavy, "light": is_light, "obese": may_be_obese}
        return of_age or has_wording(text, *filter(held.get, held))

    def of(self, statement: Statement) -> Mention:
        of_people = {each for each in statement.scope if each.dimensions & {"age", "weight"}}
        is_for_the_same = any(of_people <= {*each.scope} for each in self._regimens) and not names_people(
            statement
        )
        bands = [] if is_for_the_same else bands_of(statement)
        found = [Mention.BROAD if self.names_their_sex(statement) else Mention.NONE]
        found += map(self._of_a_band, bands) if self._meets_every_dimension(statement, bands) else []
        return max([*found, Mention.UNREAD if self._has_unread_people(statement) else Mention.NONE])
