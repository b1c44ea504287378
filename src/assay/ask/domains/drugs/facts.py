"""Which of the question's words about the patient have no place in the source."""

from collections.abc import Callable, Iterable
from itertools import pairwise

from assay.ask.domains.drugs.clauses import Statement
from assay.ask.domains.drugs.fit import Fitting
from assay.ask.domains.drugs.impairments import IMPAIRMENTS, is_for
from assay.ask.domains.drugs.reader import incidental_words
from assay.ask.domains.drugs.scopes import Phrase, dimensions_of, phrases_of
from assay.ask.domains.drugs.selection import Selection
from assay.ask.domains.drugs.uses import Uses
from assay.ask.language.grammar import is_ordinary
from assay.ask.profile import padded

# The sections that forbid a drug or change its dose, and those that may, the weightiest first
_FORBIDDING = ("contraindications", "boxed_warning")
BINDING = (*_FORBIDDING, "dosage")
SHORT_NAME = 3  # words
ADVISORY = ("precautions", "interactions", "pregnancy", "lactation", "populations")


class Facts:
    def __init__(self, fitting: Fitting, uses: Uses, selection: Selection) -> None:
        self._fitting, self._uses, self._selection = fitting, uses, selection
        self._patient, self._monograph = fitting.patient, fitting.monograph

    def mentions(self, facets: Iterable[str], wanted: Callable[[str], bool]) -> list[Statement]:
        """The statements with these terms. Only a dose is dropped for seeming to be somebody else's."""
        found = self._monograph.mentions(facets, wanted)
        kept = (each for each in found if not each.figures or self._fitting.of(each))
        return [each for each in kept if each not in self._selection.regimens]

    def naming(self, words: Iterable[str], facets: Iterable[str]) -> list[Statement]:
        forms = self._fitting.forms_of(words)
        return self.mentions(facets, lambda terms: any(form in terms for form in forms)) if forms else []

    def _placed(self) -> frozenset[str]:
        """The words that chose the regimen. "As monotherapy" need not be a condition to be one of them."""
        selection = self._selection
        own = {token.value for each in selection.regimens for token in each.tokens if token.kind == "word"}
        chosen = (*selection.regimens, *selection.adjustments, *selection.provisos.changes)
        return frozenset(own).union(*(self._fitting.matched(each.scope) for each in chosen))

    def _is_dosed_by_another_route(self, word: str) -> bool:
        fitting = self._fitting
        theirs = [each for each in self._monograph.regimens if self._is_in(word, [each])]
        if fitting.possible(theirs):
            return False
        routed = (each.scope for each in theirs if "route" in dimensions_of(each.scope))
        return any(fitting.stated(tuple(c for c in scope if c.dimensions != {"route"})) for scope in routed)

    def _has_a_dose_of_its_own(self, word: str) -> bool:
        """In a table, or in a sentence that was not read as its regimen."""
        naming = self.naming([word], ["dosage"])
        return any(each.kind == "table" or (each.dose and not self._is_in(word, [each])) for each in naming)

    def _is_in(self, word: str, statements: Iterable[Statement]) -> bool:
        return any(word in self._fitting.matched(each.scope) for each in statements)

    def _is_what_is_treated(self, word: str) -> bool:
        """Now or in an earlier question, and not a second illness."""
        patient = self._patient
        was_treated = word in patient.history and self._is_in(word, self._monograph.regimens)
        return word in patient.treated or was_treated or not (patient.treated or self._use_is_matched())

    def _use_is_matched(self) -> bool:
        return any(self._uses.matched(each) - self._patient.alongside for each in self._selection.regimens)

    def _is_an_indication(self, word: str) -> bool:
        patient, monograph = self._patient, self._monograph
        if not self._is_in(
            word, (*monograph.indications, *filter(self._uses.is_general, monograph.regimens))
        ):
            return False
        if word in patient.alongside:
            # "Indicated in patients taking clobazam"
            is_partner = self._is_in(word, monograph.indicated) and word not in patient.allergens
            return is_partner and self._decides_nothing(word)
        if not self._use_is_matched() and self._is_dosed_by_another_route(word):
            return False
        if self._uses.is_the_only_use(word):
            return True
        is_adjusted = any(is_for(each, IMPAIRMENTS) for each in self._selection.regimens)
        if not (self._use_is_matched() or is_adjusted) and self._has_a_dose_of_its_own(word):
            return False
        # A second illness may be named among the indications only to be warned of.
        return self._is_what_is_treated(word) or not self.naming([word], (*_FORBIDDING, "precautions"))

    def _is_said_whole(self, phrase: Phrase) -> bool:
        """ "Chronic leukemia, accelerated phase" has the words of "chronic phase", and not the phrase."""
        is_together = len(phrase.words) < 2 or not self._patient.pairs.isdisjoint(pairwise(phrase.words))
        return is_together and {*phrase.words} <= self._patient.words.keys()

    def _describing(self, placed: frozenset[str]) -> set[str]:
        """With what qualifies them, as "nosocomial" does "pneumonia". In Vietnamese it follows."""
        patient, is_vietnamese = self._patient, self._monograph.reader.language == "vi"
        pairs = [pair[::-1] if is_vietnamese else pair for pair in patient.pairs]
        # "Lung cancer" is not "breast cancer" with a word to spare.
        phrases = [each for regimen in self._selection.regimens for each in phrases_of(regimen.scope)]
        whole = {word for each in phrases if self._is_said_whole(each) for word in each.words}
        qualified = {word for each in phrases if len(each.words) <= SHORT_NAME for word in each.words} - whole
        illnesses, found = patient.terms | patient.alongside, set(placed) - qualified
        indications = "".join(self._monograph.book.terms[each.passage] for each in self._monograph.indicated)
        found |= {
            word
            for word, its in pairs
            if its in placed and padded(patient.words.get(word, "?")) in indications
        } - illnesses
        while more := {word for word, its in pairs if its in found} - found - illnesses - qualified:
            found |= more
        return found

    def _decides_nothing(self, word: str) -> bool:
        return not self._is_in(word, self.naming([word], BINDING))

    def is_incidental(self, word: str) -> bool:
        """It is understood, and nothing that forbids or changes a dose names it."""
        if word in self._patient.allergens:
            unrelated = self._fitting.is_of_another_class(word)
            return unrelated and not self.naming([word], (*BINDING, "precautions"))
        return word in incidental_words(self._monograph.reader.lexicon) and self._decides_nothing(word)

    def _may_be_a_fact(self, word: str) -> bool:
        """With no patient described, a word may only say what is asked, as "titration" does."""
        patient = self._patient
        if patient.is_described or word in patient.alongside or self.naming([word], _FORBIDDING):
            return True
        is_told = word in patient.facts or not is_ordinary(
            patient.words[word], self._monograph.reader.language
        )
        return is_told and not self.naming([word], ["dosage"])

    def unplaced(self) -> list[str]:
        patient = self._patient
        words = [word for word in patient.words if word not in patient.everyday and self._may_be_a_fact(word)]
        placed = self._placed() if words else frozenset()
        placed |= {word for word in words if word not in placed and self._is_an_indication(word)}
        words = [word for word in words if word not in placed and not self.is_incidental(word)]
        describing = self._describing(placed)
        return [word for word in words if not (word in describing and self._decides_nothing(word))]

    def lacking(self) -> list[str]:
        """ "No ulcer" answers something that the source asks. "No urine" may be an illness."""
        monograph = self._monograph
        numbers = monograph.numbers((*BINDING, *ADVISORY, "indications")) if self._patient.lacks else []
        terms = "".join(monograph.book.terms[number] for number in numbers)
        unnamed = (said for said in self._patient.lacks.values() if padded(said) not in terms)
        return [said for said in unnamed if self._patient.is_described]
