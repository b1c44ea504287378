"""What must be ruled out before a dose is given, quoted or calculated.

A contraindication can be worded in more ways than any list holds. So it is not enough that none matched:
each fact about the patient must have its place in the source, or the dose waits for the asker.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from assay.ask.domains.drugs.clauses import Statement
from assay.ask.domains.drugs.fit import Fit, Fitting
from assay.ask.domains.drugs.impairments import has_figures, is_for
from assay.ask.domains.drugs.prohibitions import Prohibition
from assay.ask.domains.drugs.provisos import bars
from assay.ask.domains.drugs.scopes import CHILD, dimensions_of
from assay.ask.domains.drugs.selection import Selection, Selector
from assay.ask.language.grammar import is_ordinary
from assay.ask.profile import padded

MAX_MENTIONS = 4

# The sections that forbid a drug or change its dose, and those that may, the weightiest first
_BINDING = ("contraindications", "boxed_warning", "dosage")
_ADVISORY = ("precautions", "interactions", "pregnancy", "lactation", "populations")


@dataclass(frozen=True)
class Obstacle:
    facts: list[str]  # in the asker's words
    states: list[str]  # of `impairments.IMPAIRMENTS`
    statements: list[Statement]  # what the source says of them


class Screening:
    def __init__(self, fitting: Fitting, selector: Selector, selection: Selection) -> None:
        """`fitting` is for the patient with all that earlier questions said of them."""
        self._fitting, self._selector, self._selection = fitting, selector, selection
        self._patient, self._monograph = fitting.patient, fitting.monograph

    def _mentions(self, facets: Iterable[str], wanted: Callable[[str], bool]) -> list[Statement]:
        """The statements with these terms. Only a dose is dropped for seeming to be somebody else's."""
        found = self._monograph.mentions(facets, wanted)
        kept = (each for each in found if not each.figures or self._fitting.of(each))
        return [each for each in kept if each not in self._selection.regimens]

    def _naming(self, words: Iterable[str], facets: Iterable[str]) -> list[Statement]:
        forms = self._fitting.forms_of(words)
        return self._mentions(facets, lambda terms: any(form in terms for form in forms)) if forms else []

    def _placed(self) -> frozenset[str]:
        """The words that chose the regimen. "As monotherapy" need not be a condition to be one of them."""
        selection = self._selection
        own = {token.value for each in selection.regimens for token in each.tokens if token.kind == "word"}
        chosen = (*selection.regimens, *selection.adjustments, *selection.provisos)
        return frozenset(own).union(*(self._fitting.matched(each.scope) for each in chosen))

    def _has_a_dose_of_its_own(self, word: str) -> bool:
        """In a table or a sentence that was not read as its regimen."""
        naming = self._naming([word], ["dosage"])
        return any(
            each.kind == "table" or (each.dose and word not in self._fitting.matched(each.scope))
            for each in naming
        )

    def _is_an_indication(self, word: str) -> bool:
        """A second illness may be named among the indications only to be warned of."""
        patient, monograph, uses = self._patient, self._monograph, self._selector.uses
        stated = (*monograph.indications, *filter(uses.is_general, monograph.regimens))
        if not any(word in self._fitting.matched(each.scope) for each in stated):
            return False
        if word in patient.alongside:
            # "Indicated in patients taking clobazam"
            is_partner = any(word in self._fitting.matched(each.scope) for each in monograph.indicated)
            return is_partner and word not in patient.allergens and self._decides_nothing(word)
        is_matched = any(uses.matched(each) - patient.alongside for each in self._selection.regimens)
        is_sole = {word in self._fitting.matched(each.scope) for each in monograph.indicated} == {True}
        if not (is_matched or is_sole) and self._has_a_dose_of_its_own(word):
            return False
        was_treated = word in patient.history and any(
            word in self._fitting.matched(each.scope) for each in monograph.regimens
        )
        is_first = word in patient.treated or was_treated or is_sole or not (patient.treated or is_matched)
        return is_first or not self._naming([word], (*_BINDING[:-1], "precautions"))

    def _describes_the_use(self, word: str, placed: frozenset[str]) -> bool:
        """As "community acquired" does "pneumonia". In Vietnamese it follows."""
        patient = self._patient
        ahead = self._monograph.reader.language != "vi"
        beside = {b if ahead else a for a, b in patient.pairs if (a if ahead else b) == word} - {word}
        return word not in patient.terms | patient.alongside and any(
            each in placed or self._describes_the_use(each, placed) for each in beside
        )

    def _decides_nothing(self, word: str) -> bool:
        return not any(word in self._fitting.matched(each.scope) for each in self._naming([word], _BINDING))

    def is_incidental(self, word: str) -> bool:
        """It is understood, and nothing that forbids or changes a dose names it."""
        if word in self._patient.allergens:
            unrelated = self._fitting.is_of_another_class(word)
            return unrelated and not self._naming([word], (*_BINDING, "precautions"))
        return word in self._monograph.reader.lexicon.incidental and self._decides_nothing(word)

    def _may_be_a_fact(self, word: str) -> bool:
        """With no patient described, a word may only say what is asked, as "titration" does."""
        patient = self._patient
        if patient.is_described or word in patient.alongside or self._naming([word], _BINDING[:-1]):
            return True
        is_told = word in patient.facts or not is_ordinary(
            patient.words[word], self._monograph.reader.language
        )
        return is_told and not self._naming([word], ["dosage"])

    def _unplaced(self) -> list[str]:
        patient = self._patient
        words = [word for word in patient.words if word not in patient.everyday and self._may_be_a_fact(word)]
        placed = self._placed() if words else frozenset()
        placed |= {word for word in words if word not in placed and self._is_an_indication(word)}
        words = [word for word in words if word not in placed and not self.is_incidental(word)]
        return [w for w in words if not (self._describes_the_use(w, placed) and self._decides_nothing(w))]

    def _lacking(self) -> list[str]:
        """ "No ulcer" answers something that the source asks. "No urine" may be an illness."""
        monograph = self._monograph
        numbers = monograph.numbers((*_BINDING, *_ADVISORY, "indications")) if self._patient.lacks else []
        terms = "".join(monograph.book.terms[number] for number in numbers)
        unnamed = (said for said in self._patient.lacks.values() if padded(said) not in terms)
        return [said for said in unnamed if self._patient.is_described]

    def _is_provided_for(self, state: str) -> bool:
        selection = self._selection
        if state == "preterm":
            return all("gestation" in dimensions_of(each.scope) for each in selection.regimens)
        if selection.outcome == "adjusted":
            return any(is_for(each, [state]) for each in selection.adjustments)
        unchanged = [each for each in selection.adjustments if each.kind == "unchanged"]
        if any(is_for(each, [state]) and self._fitting.of(each) is Fit.FITS for each in unchanged):
            return True
        return bool(selection.regimens) and all(is_for(each, [state]) for each in selection.regimens)

    def _on_state(self, state: str) -> list[Statement]:
        """Where the dosage section has bands and the patient is in none, other sections add nothing."""
        if state == "preterm":
            return list(filter(None, (each.condition_on("gestation") for each in self._monograph.regimens)))
        names_it = self._monograph.reader.lexicon.naming(state)
        banded = any(has_figures(each.scope, [state]) for each in self._monograph.dosage)
        facets = _BINDING if banded and state == "kidney" else (*_BINDING, *_ADVISORY)

        def may_be_theirs(statement: Statement) -> bool:
            grades = tuple(each for each in statement.scope if each.dimensions == {state})
            denied = any(each.mode == "denied" for each in grades)
            within = denied or self._fitting.stated(grades) is not Fit.EXCLUDED
            return within and (not statement.dose or is_for(statement, [state]))

        return list(filter(may_be_theirs, self._mentions(facets, names_it)))

    def _indicated_for_others(self) -> list[Statement]:
        """Every age or weight in the indications leaves this child out, and no regimen takes them in."""
        fitting, bands = self._fitting, ("age", "weight")
        is_taken_in = any(has_figures(each.scope, bands) for each in self._selection.regimens)
        if is_taken_in or not self._patient.is_child:
            return []
        banded = [each for each in self._monograph.indicated if has_figures(each.scope, bands)]
        asked = [each for each in banded if fitting.matched(each.scope)] or banded
        scopes = (tuple(c for c in each.scope if c.dimensions <= {*bands}) for each in asked)
        return [] if any(map(fitting.stated, scopes)) else asked[:1]

    def _allergies(self, unplaced: list[str]) -> Iterator[Statement]:
        if set(unplaced) & self._patient.allergens:
            yield from (each for each in self._monograph.contraindications if each.has("allergy"))

    def obstacle(self, prohibitions: list[Prohibition]) -> Obstacle | None:
        patient, unplaced = self._patient, self._unplaced()
        states = {
            state: statements
            for state in (*self._selector.impairments, *["preterm"] * patient.is_preterm)
            if not self._is_provided_for(state) and (statements := self._on_state(state))
        }
        # "The dose for children" is asked of a group, and one age limit does not rule them all out.
        of_a_group = patient.spans == {"age": CHILD} and not patient.facts
        forbidding = [each.statement for each in prohibitions if each.force == "may_apply" and not of_a_group]
        forbidding += [
            *(each for each in self._selection.provisos if bars(each, self._fitting)),
            *self._indicated_for_others(),
        ]
        unread = [said for said in patient.unread if said not in self._monograph.reader.names]
        facts = [*patient.phrases(unplaced), *unread, *self._lacking()]
        if not (facts or states or forbidding):
            return None
        naming = [
            each
            for each in self._naming(unplaced, (*_BINDING, *_ADVISORY))
            if not each.dose
            or (self._fitting.matched(each.scope) & {*unplaced} and not self._selector.uses.is_general(each))
        ]
        statements = [
            *forbidding,
            *self._allergies(unplaced),
            *self._selection.adjustments[:1],
            *naming[:MAX_MENTIONS],
            *(each for found in states.values() for each in found[:MAX_MENTIONS]),
        ]
        return Obstacle(facts, list(states), statements)
