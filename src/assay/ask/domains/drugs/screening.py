"""What must be ruled out before a dose is given, quoted or calculated.

A contraindication can be worded in more ways than any list holds. So it is not enough that none matched:
each fact about the patient must have its place in the source, or the dose waits for the asker.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from assay.ask.domains.drugs.clauses import Statement
from assay.ask.domains.drugs.facts import ADVISORY, BINDING, Facts
from assay.ask.domains.drugs.fit import Fit, Fitting
from assay.ask.domains.drugs.impairments import has_figures, is_for
from assay.ask.domains.drugs.lexicon import has_wording
from assay.ask.domains.drugs.prohibitions import Prohibition
from assay.ask.domains.drugs.scopes import CHILD, dimensions_of, phrases_of, spans_of
from assay.ask.domains.drugs.selection import Selection, Selector
from assay.ask.profile import padded

MAX_MENTIONS = 4


@dataclass(frozen=True)
class Obstacle:
    facts: list[str]  # in the asker's words
    states: list[str]  # of `impairments.IMPAIRMENTS`
    statements: list[Statement]  # what the source says of them


def _without_its_dose(statement: Statement, state: str) -> Statement:
    """Like a table, it is not quoted where its condition cannot be cut from it."""
    return (statement.condition_on(state) if statement.figures else statement) or replace(
        statement, kind="table"
    )


class Screening:
    def __init__(self, fitting: Fitting, selector: Selector, selection: Selection) -> None:
        """`fitting` is for the patient with all that earlier questions said of them."""
        self._fitting, self._selector, self._selection = fitting, selector, selection
        self._patient, self._monograph = fitting.patient, fitting.monograph
        self.facts = Facts(fitting, selector.uses, selection)

    def _is_provided_for(self, state: str) -> bool:
        selection = self._selection
        if state == "preterm":
            return all("gestation" in dimensions_of(each.scope) for each in selection.regimens)
        if selection.outcome == "adjusted":
            return any(is_for(each, [state]) for each in selection.adjustments)
        unchanged = [each for each in selection.adjustments if each.kind == "unchanged"]
        if any(is_for(each, [state]) and self._fitting.of(each) is Fit.FITS for each in unchanged):
            return True
        states = [state, *["dialysis"] * (state == "kidney")]
        return bool(selection.regimens) and all(is_for(each, states) for each in selection.regimens)

    def _on_state(self, state: str) -> list[Statement]:
        """Where the dosage section has bands and the patient is in none, other sections add nothing."""
        if state == "preterm":
            return list(filter(None, (each.condition_on("gestation") for each in self._monograph.regimens)))
        names_it = self._monograph.reader.lexicon.naming(state)
        banded = any(has_figures(each.scope, [state]) for each in self._monograph.dosage)
        facets = BINDING if banded and state == "kidney" else (*BINDING, *ADVISORY)

        def may_be_theirs(statement: Statement) -> bool:
            grades = tuple(each for each in statement.scope if each.dimensions == {state})
            denied = any(each.mode == "denied" for each in grades)
            within = denied or self._fitting.stated(grades) is not Fit.EXCLUDED
            return within and (not statement.dose or is_for(statement, [state]))

        named = list(filter(may_be_theirs, self.facts.mentions(facets, names_it)))
        return named or self._for_others_in(state) or self._for_milder(state)

    def _for_others_in(self, state: str) -> list[Statement]:
        """The dose changes in this very state, though for another age, route or use."""
        theirs = (each for each in self._monograph.regimens if is_for(each, [state]))
        alike = (
            each
            for each in theirs
            if self._fitting.stated(tuple(c for c in each.scope if state in c.dimensions))
        )
        return [_without_its_dose(each, state) for each in alike if each not in self._selection.regimens]

    def _for_milder(self, state: str) -> list[Statement]:
        """The dose changes for a milder impairment, and the source stops short of this one."""
        ours = self._patient.span(state) if state in ("kidney", "liver") else None
        milder = (
            each
            for each in self._monograph.dosage
            for band in spans_of(each.scope, state)
            if ours
            and is_for(each, [state])
            and (band.low >= ours.high if state == "kidney" else band.high <= ours.low)
        )
        return [_without_its_dose(each, state) for each in milder]

    def _against_a_bolus(self) -> list[Statement]:
        """If one was asked about, and the regimen is not one."""
        is_dosed = any(has_wording(each.text, "rapid") for each in self._selection.regimens)
        if is_dosed or not self._patient.asks("speed", "rapid"):
            return []
        naming = self._monograph.mentions(
            (*BINDING, "precautions"), self._monograph.reader.lexicon.naming("rapid")
        )
        return [each for each in naming if each.has("forbids") or has_wording(each.text, "refuses")]

    def _is_for_a_fact(self, dose: Statement, unplaced: list[str]) -> bool:
        """For another illness or medicine of the patient's, and for nothing that they lack."""
        absent = (phrase for phrase in phrases_of(dose.scope) if phrase.absent)
        return any(not self._fitting.shared(phrase)[0].isdisjoint(unplaced) for phrase in absent)

    def _allergies(self, unplaced: list[str]) -> Iterator[Statement]:
        if set(unplaced) & self._patient.allergens:
            yield from (each for each in self._monograph.contraindications if each.has("allergy"))

    def _is_in_the_lead(self, figure: str) -> bool:
        """It is part of the drug's name, or a day that the leading sentence names: "day 2"."""
        passages = self._monograph.book.passages
        leads = (padded(passages[each.passage].text) for each in self._selection.regimens[:1])
        is_a_day = figure.lower().startswith(("day ", "week ")) and any(
            padded(figure) in terms for terms in leads
        )
        return is_a_day or figure in self._monograph.reader.names

    def _unsourced_route(self) -> list[str]:
        """A source that names no route is taken to speak of the mouth."""
        asked = self._patient.choices.get("route", {"oral"})
        is_unsourced = self._selection.regimens and not self._monograph.routes and "oral" not in asked
        return [self._patient.said["route"]] if is_unsourced else []

    def obstacle(self, prohibitions: list[Prohibition]) -> Obstacle | None:
        patient, unplaced = self._patient, self.facts.unplaced()
        states = {
            state: statements
            for state in (*self._selector.impairments, *["preterm"] * patient.is_preterm)
            if not self._is_provided_for(state) and (statements := self._on_state(state))
        }
        # "The dose for children" is asked of a group, and one age limit does not rule them all out.
        of_a_group = patient.spans == {"age": CHILD} and not patient.facts
        forbidding = [each.statement for each in prohibitions if each.force == "may_apply" and not of_a_group]
        forbidding += [*self._against_a_bolus()[:1], *self._selection.provisos.bars[:MAX_MENTIONS]]
        unread = [said for said in patient.unread if not self._is_in_the_lead(said)]
        if not patient.age.overlaps(patient.age_by_weight):
            unread += [patient.said.get("age", ""), patient.said.get("weight", "")]
        told = [*patient.remarks * patient.is_described, *patient.doubted.values()]
        facts = [*patient.phrases(unplaced), *unread, *told, *self._unsourced_route(), *self.facts.lacking()]
        if not (facts or states or forbidding):
            return None
        naming = [
            each
            for each in self.facts.naming(unplaced, (*BINDING, *ADVISORY))
            if not each.dose or (self._is_for_a_fact(each, unplaced))
        ]
        statements = [
            *forbidding,
            *self._allergies(unplaced),
            *(each for each in self._selection.adjustments[:1] if not (each.dose and facts)),
            *naming[:MAX_MENTIONS],
            *(each for found in states.values() for each in found[:MAX_MENTIONS]),
        ]
        return Obstacle(facts, list(states), statements)
