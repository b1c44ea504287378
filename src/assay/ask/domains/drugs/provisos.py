"""What the source says, outside the chosen regimens, of people of the patient's age, weight or sex.

A rule can be worded in any way and stand in any section, so a sentence is found by whom it mentions. One
that singles the patient out counts against the usual dose unless it is shown to be harmless.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Literal, NamedTuple

from assay.ask.domains.drugs.clauses import Statement
from assay.ask.domains.drugs.fit import Fit, Fitting
from assay.ask.domains.drugs.impairments import IMPAIRMENTS, has_figures
from assay.ask.domains.drugs.lexicon import ADULT, VAGUE_INJECTIONS, wording_of
from assay.ask.domains.drugs.patient import ELDERLY_FROM, TYPICAL
from assay.ask.domains.drugs.prohibitions import forbids_the_drug
from assay.ask.domains.drugs.scopes import (
    CHILD,
    PEOPLE,
    dimensions_of,
    phrases_of,
    spans_of,
    values_of,
    words_of,
)
from assay.ask.domains.drugs.uses import Uses
from assay.ask.language.ranges import Span, joined

Effect = Literal["bars", "changes", "remarks"]

VERY_OLD = 70  # years; nearly every label has words of caution for the elderly as a whole

SHARE = wording_of("share")

_CHILDREN = {"age": CHILD, "weight": Span(3, 70)}
_OF_EVENTS = frozenset(["adverse_reactions", "overdose", "pregnancy", "lactation"])
_DIRECTS, _REASSURES, _RESTRICTS = wording_of("directs"), wording_of("reassures"), wording_of("restricts")
_ALTERS, _OF_DOSES, _OF_GIVING = wording_of("alters"), wording_of("doses"), wording_of("giving")
_NEEDS, _HAVING, _BANS = wording_of("needs"), wording_of("having"), wording_of("bans")
_CAUTIONS = wording_of("cautions")
_REFUSES = re.compile(r"(?i)\b(?:(?:must|should|may|do) not|never|không (?:được|nên))\b")


@dataclass(frozen=True)
class Provisos:
    bars: list[Statement] = field(default_factory=list)  # these may mean that the drug is not to be given
    changes: list[Statement] = field(default_factory=list)  # and these that the dose is another
    remarks: list[Statement] = field(
        default_factory=list
    )  # words of caution, or rules for unmentioned conditions


class _Band(NamedTuple):
    dimension: str
    span: Span


def _bands(statement: Statement) -> list[_Band]:
    """Those of its own words, or of its headings where it has none. "Count 100 kg" is for anyone heavier."""
    ranges = [
        _Band(
            t.kind,
            Span(t.value.span.low, math.inf) if t.kind == "weight" and t.value.single else t.value.span,
        )
        for t in statement.tokens
        if t.kind in ("age", "weight") and not (t.kind == "weight" and t.value.single and statement.dose)
    ]
    groups = [_Band("age", span) for span in joined(t.value for t in statement.tokens if t.kind == "group")]
    above = [_Band(name, span) for name in ("age", "weight") for span in spans_of(statement.scope, name)]
    return ranges or groups or above


def _names_people(statement: Statement) -> bool:
    return any(map(statement.has, ("age", "weight", "group", "sex")))


def _denies_use(statement: Statement) -> bool:
    denied = statement.has("forbids") or _REFUSES.search(statement.text)
    return bool(denied and _OF_GIVING.search(statement.text)) and not _OF_DOSES.search(statement.text)


def _is_a_share_for_some(note: Statement) -> bool:
    """ "Smokers need double the dose": whoever they are, the patient was not shown not to be one."""
    is_for_some = any(each.mode == "plain" and each.dimensions <= {"sex", "words"} for each in note.own)
    is_a_share = SHARE.search(note.text) and _OF_DOSES.search(note.text) and not note.figures
    return bool(is_a_share and is_for_some and _NEEDS.search(note.text)) and not note.has("conditional")


def _names_an_illness(statement: Statement) -> bool:
    """Any word of the indications may pass for one, even "licensed"."""
    is_known = any(phrase.known for phrase in phrases_of(statement.scope))
    return is_known or len(words_of(statement.scope)) > 1


class _Search:
    def __init__(self, fitting: Fitting, uses: Uses, regimens: list[Statement]) -> None:
        self._fitting, self._uses, self._regimens = fitting, uses, regimens
        self._patient, self._monograph = fitting.patient, fitting.monograph
        self._in_dosage = set(self._monograph.dosage)

    def _ours(self, dimension: str) -> Span | None:
        return self._patient.age if dimension == "age" else self._patient.spans.get(dimension)

    def _sets_apart(self, band: _Band) -> bool:
        """The patient is in the band, and not everyone is for whom the regimens are."""
        name, span = band
        if (ours := self._ours(name)) is None or not span.contains(ours):
            return False
        is_usual = span.low < ELDERLY_FROM if name == "age" else span.overlaps(TYPICAL[name])
        theirs = [each for one in self._regimens for each in spans_of(one.scope, name) if each.overlaps(ours)]
        if self._patient.is_child:
            theirs = [each.within(_CHILDREN[name]) for each in theirs or [_CHILDREN[name]]]
        is_narrower = not any(map(span.contains, theirs))
        return (self._patient.is_child or not is_usual) and is_narrower

    def _names_their_sex(self, statement: Statement) -> bool:
        named, ours = values_of(statement.own, "sex"), self._patient.choices.get("sex")
        is_new = not all("sex" in dimensions_of(each.scope) for each in self._regimens)
        return len(named) == 1 and named == ours and is_new

    def _holds_otherwise(self, statement: Statement) -> bool:
        """In a list, such as "the frail and the elderly", only the route and the aim hold for every item.

        In a warning, "liver failure" may be the harm, and no condition.
        """
        is_loose = statement.has("either") or statement.has("both") or statement not in self._in_dosage
        loose = {"route", "aim", "sex", "pregnancy", "breastfeeding"}
        if statement.kind == "forbids":
            loose |= set(IMPAIRMENTS)
        wanted = loose if is_loose else {"words", *loose, *PEOPLE} - {"age", "weight"}
        bands = _bands(statement)
        in_each = statement.has("either") or all(
            any(span.overlaps(self._patient.span(name) or span) for its, span in bands if its == name)
            for name, _ in bands
        )
        rest = tuple(each for each in statement.scope if each.dimensions <= wanted)
        # The bands of its headings hold too.
        rest += tuple(
            each
            for each in statement.scope
            if each.heading
            and each.sure
            and each.dimensions == {"age"}
            and statement.has("weight")
            and self._patient.is_child
        )
        return in_each and self._fitting.stated(rest) is not Fit.EXCLUDED

    def _bears_on_the_use(self, statement: Statement) -> bool:
        """A rule on weight that stands under the last illness of a list may be meant for them all."""
        is_a_rule = statement.kind == "note" and not statement.figures and statement.has("weight")
        return (is_a_rule and not self._patient.is_child) or not self._uses.is_for_another(
            statement, self._regimens
        )

    def _changes_the_dose(self, statement: Statement) -> bool:
        """Outside the dosage section, nearly every label says that the elderly begin at the low end."""
        text, has_amount = statement.text, any(figure.role != "unrelated" for figure in statement.figures)
        is_a_share, of_doses = bool(SHARE.search(text)), bool(_OF_DOSES.search(text))
        if not _names_people(statement):
            # Only its heading does, and much else stands under a heading.
            facets = self._monograph.book.passages[statement.passage].facets
            is_placed = statement in self._in_dosage or "populations" in facets
            return is_placed and (has_amount or (is_a_share and of_doses)) and bool(_DIRECTS.search(text))
        if statement in self._in_dosage:
            is_altered = (statement.has("step") or _ALTERS.search(text)) and of_doses
            return bool(has_amount or is_altered or is_a_share or statement.kind == "as_adult")
        is_altered = (statement.has("step") or is_a_share) and of_doses
        return bool((has_amount or is_altered) and (_DIRECTS.search(text) or statement.limits))

    def _forbids_first(self, statement: Statement) -> bool:
        """ "Not for those under 2, and at most 5 mg for the others" is a ban, though it has a figure."""
        opening = list(takewhile(lambda token: token.kind not in ("dose", "limit"), statement.tokens))
        first = next((token for token in opening if token.kind in ("age", "weight")), None)
        ours = first and self._patient.span(first.kind)
        return bool(first and ours and first.value.span.overlaps(ours)) and "forbids" in {
            t.kind for t in opening
        }

    def _is_routine(self, statement: Statement) -> bool:
        """It reassures, tells of an event, or allows the very use that was asked about."""
        facets = self._monograph.book.passages[statement.passage].facets
        return (
            bool(_REASSURES.search(statement.text) or self._uses.matched(statement) - self._patient.alongside)
            or not _OF_EVENTS.isdisjoint(facets[:1])
            or statement.passage in self._monograph.asides
        )

    def _bans_their_group(self, statement: Statement) -> bool:
        """A ban on children or the elderly as a whole, where no regimen takes the patient in by figures."""
        patient, groups = self._patient, [token.value for token in statement.tokens if token.kind == "group"]
        is_theirs = (patient.is_child or patient.is_elderly) and any(
            each.contains(patient.age) for each in groups
        )
        is_whole = not (statement.has("age") or statement.has("weight") or _HAVING.search(statement.text))
        is_taken_in = any(has_figures(each.scope, ["age"]) for each in self._regimens)
        is_a_ban = (
            statement.kind == "forbids" and _BANS.search(statement.text) and forbids_the_drug(statement)
        )
        return bool(is_a_ban) and is_theirs and is_whole and ADULT not in groups and not is_taken_in

    def _is_only_told(self, statement: Statement) -> bool:
        """It tells of a study, or of how the drug is handled."""
        return statement.has("manner") or (statement.has("report") and not _REFUSES.search(statement.text))

    def _of_a_mention(self, statement: Statement) -> Effect | None:
        bands, bans_all = list(filter(self._sets_apart, _bands(statement))), self._bans_their_group(statement)
        is_theirs = bands or bans_all or self._names_their_sex(statement)
        if not is_theirs or self._is_only_told(statement) or not self._holds_otherwise(statement):
            return None
        if bans_all or self._forbids_first(statement):
            return "bars"
        # Much is said of women, and of the elderly with one illness or another.
        is_broad = all(name == "age" and ELDERLY_FROM <= span.low < VERY_OLD for name, span in bands)
        has_a_further_case = is_broad and bool(self._fitting.doubts(statement))
        is_exact = bool(statement.figures or SHARE.search(statement.text) or statement.has("ideal_weight"))
        if statement.has("ideal_weight") or self._changes_the_dose(statement):
            return "remarks" if has_a_further_case and not is_exact else "changes"
        if not _names_people(statement) or has_a_further_case:
            return None
        if _denies_use(statement):
            return "bars"
        is_a_threshold_met = (
            self._patient.is_child
            and all(span.high > CHILD.high for name, span in bands if name == "age")
            and not statement.has("weight")
        )
        if is_broad or is_a_threshold_met or self._is_routine(statement):
            return None
        if _CAUTIONS.search(statement.text):
            return "remarks"
        return "changes" if statement in self._in_dosage else "bars"

    def _of_a_share(self, note: Statement) -> Effect | None:
        """One for those with a condition that the patient was not said to have follows the usual dose."""
        if note.has("ideal_weight") and self._fitting.matched(note.scope) and self._fitting.of(note):
            return "changes"
        if not _is_a_share_for_some(note) or not self._fitting.of(note):
            return None
        by_words_alone = dimensions_of(note.own).isdisjoint({"sex", *PEOPLE})
        # A bare noun may be a word for this patient.
        is_for_others = by_words_alone and _HAVING.search(note.text) and not self._fitting.matched(note.own)
        return "remarks" if is_for_others else "changes"

    def _thresholds(self, statement: Statement, dimension: str) -> Iterator[Span]:
        """From where on it speaks of patients, by a route of the regimens. A bare figure is a minimum."""
        routes = frozenset().union(*(values_of(each.scope, "route") for each in self._regimens))
        route = routes
        for token in statement.tokens:
            route = token.value if token.kind == "route" and token.value not in VAGUE_INJECTIONS else route
            if token.kind == dimension and (route & routes or not routes):
                yield Span(token.value.span.low, math.inf) if token.value.single else token.value.span
        groups = [token.value for token in statement.tokens if token.kind == "group"]
        if dimension == "age" and groups == [ADULT] and "adults only" in statement.text.lower():
            yield ADULT

    def unmet(self, statements: list[Statement], dimension: str) -> list[Statement]:
        """Every age or weight that is named for this use is above the patient's."""
        ours = self._ours(dimension)
        if ours is None or any(has_figures(each.scope, [dimension]) for each in self._regimens):
            return []
        restricting = [
            each
            for each in statements
            if each in self._monograph.indications or _RESTRICTS.search(each.text)
            if each.kind == "note" and not each.figures
            if not (each.has("manner") or each.has("report") or _REFUSES.search(each.text))
            if not (_names_an_illness(each) and self._uses.is_for_another(each, self._regimens))
        ]
        bands = {each: spans for each in restricting if (spans := list(self._thresholds(each, dimension)))}
        above = [each for each, spans in bands.items() if all(ours.high <= span.low for span in spans)]
        # "By vein only from 6 years" holds, though the drug is indicated from 2.
        is_lifted = any(span.overlaps(ours) for spans in bands.values() for span in spans)
        return [each for each in above if not is_lifted or (each in self._in_dosage and "only" in each.text)]

    def effect(self, statement: Statement) -> Effect | None:
        if statement.kind == "table":
            return None
        is_a_note = statement in self._in_dosage and statement.kind in ("note", "limit")
        effect = self._of_a_mention(statement) or (self._of_a_share(statement) if is_a_note else None)
        return effect if effect and self._bears_on_the_use(statement) else None


def provisos(fitting: Fitting, uses: Uses, regimens: list[Statement], others: list[Statement]) -> Provisos:
    """Those with an amount first. `others` are the regimens that may fit and were not chosen."""
    patient, monograph = fitting.patient, fitting.monograph
    if not regimens or not ({"age", "weight"} & patient.spans.keys() or "sex" in patient.choices):
        return Provisos()
    search = _Search(fitting, uses, regimens)
    notes = [each for each in monograph.dosage if each.kind in ("note", "limit")]
    notes = [each for each in notes if each.regimen in (each, *regimens) or each.own]
    banded = [
        each for each in others if (each.has("weight") or each.has("sex")) and not fitting.doubts(each)[1:]
    ]
    is_typical = not (patient.is_child or patient.is_elderly)
    elsewhere = monograph.on_people(["weight", *["age"] * (not is_typical), *patient.choices.get("sex", ())])
    found: dict[Effect | None, list[Statement]] = {"bars": [], "changes": [], "remarks": [], None: []}
    for statement in sorted(
        dict.fromkeys([*notes, *banded, *elsewhere, *monograph.cautions]), key=lambda each: not each.figures
    ):
        found[search.effect(statement)].append(statement)
    stated = list(dict.fromkeys([*notes, *monograph.indications, *elsewhere]))
    unmet = [*search.unmet(stated, "age") * patient.is_child, *search.unmet(stated, "weight")]
    return Provisos([*unmet[:1], *found["bars"]], found["changes"], found["remarks"])
