"""Which indication a statement is for, judged by the words that it shares with the question."""

from collections.abc import Iterable
from functools import cached_property
from itertools import takewhile

from assay.ask.documents import Passage
from assay.ask.domains.drugs.clauses import Statement
from assay.ask.domains.drugs.fit import Fit, Fitting
from assay.ask.domains.drugs.impairments import has_figures, is_for_the_elderly
from assay.ask.domains.drugs.lexicon import word_key
from assay.ask.domains.drugs.scopes import Condition, Wording, atoms_of, dimensions_of, phrases_of, words_of
from assay.ask.language.quantities import has_dose
from assay.ask.profile import padded

ROOT = 4  # letters
BRINGING_IN = 2  # the sentences before a dose that may say what it is for

_MANNERS = frozenset(map(word_key, ["monotherapy", "combination", "adjunctive"]))  # and no illnesses


class Uses:
    def __init__(self, fitting: Fitting) -> None:
        self._fitting, self._patient, self._monograph = fitting, fitting.patient, fitting.monograph
        self._matched: dict[Statement, frozenset[str]] = {}
        self._spoken: dict[Statement, set[str]] = {}

    def matched(self, statement: Statement) -> frozenset[str]:
        if statement not in self._matched:
            self._matched[statement] = self._fitting.matched(statement.scope) | self._within_terms(statement)
        return self._matched[statement]

    def _within_terms(self, statement: Statement) -> set[str]:
        """ "Transplant" is in the one term "kidney transplant", as it is in the words "liver transplant"."""
        terms = (term for phrase in phrases_of(statement.scope) for term in phrase.known if " " in term)
        parts = {word_key(part) for term in terms for part in term.split()} & self._patient.words.keys()
        bare = parts - {word for pair in self._patient.pairs for word in pair}
        return bare and bare & self._monograph.deciding_words

    def is_a_use(self, condition: Condition) -> bool:
        for atom in condition.atoms if condition.mode == "plain" else ():
            if isinstance(atom, Wording) and all(each[0].words for each in atom.alternatives):
                named = atom.words & self._monograph.indication_words - _MANNERS
                indicated = 2 * len(named) >= len(atom.words)
                if indicated or (condition.heading and any(each[0].known for each in atom.alternatives)):
                    return True
        return False

    def names_one(self, statement: Statement) -> bool:
        """Whether its words are known to be an indication, and are not merely unread."""
        return any(map(self.is_a_use, statement.scope))

    def differ(self, first: Statement, second: Statement) -> bool:
        """Whether they are for two illnesses, and the question does not say which."""
        ours, theirs = (words_of(each.scope) & self._monograph.indication_words for each in (first, second))
        return bool(ours - theirs and theirs - ours) and not self.matched(second)

    @staticmethod
    def is_general(regimen: Statement) -> bool:
        """It is for an illness that is treated, and not for one that comes alongside or another medicine."""
        return not any(phrase.absent for phrase in phrases_of(regimen.scope))

    @cached_property
    def is_asked(self) -> bool:
        """Whether the question says what is to be treated, in words that the lexicon or the document has."""
        words = self._patient.words.keys() - self._patient.alongside
        patient, monograph = self._patient, self._monograph
        illnesses = (words & patient.terms & (patient.treated | patient.present)) - patient.everyday
        return bool(
            illnesses or words & monograph.indication_words or patient.treated & monograph.dosage_words
        )

    @property
    def _is_disclaimed(self) -> bool:
        """The patient does not have the one illness that the drug is for."""
        denied, indicated = self._patient.denied, self._monograph.indicated
        return len(indicated) == 1 and any(
            len(atom.alternatives) == 1 and phrase.known & denied and not phrase.absent
            for atom in atoms_of(indicated[0].scope, "words")
            if isinstance(atom, Wording)
            for phrase in atom.alternatives[0][:1]
        )

    @cached_property
    def is_off_label(self) -> bool:
        """Nothing of what is to be treated is in the indications, or in any regimen."""
        monograph = self._monograph
        if not self._patient.treated and self._is_disclaimed:
            return True
        if not self._patient.treated or not monograph.indications:
            return False
        statements = (
            *monograph.indications,
            *(
                each
                for each in monograph.dosage
                if each.kind != "note" or (each.head is None and self.names_one(each))
            ),
        )
        return not any(map(self.matched, statements))

    def resembles(self, statement: Statement) -> bool:
        """Its use may be the one asked about in other words, as "gonococcal" is for "gonorrhea"."""
        asked = {
            word[:ROOT] for word in self._patient.treated | self._patient.present if len(word) > ROOT + 2
        }
        phrases = list(phrases_of(statement.scope))
        # Two terms of art are two illnesses, however alike they look.
        known = {word for phrase in phrases for word in phrase.known} if self._patient.terms else set()
        return any(
            word[:ROOT] in asked and len(word) > ROOT + 2 for word in words_of(statement.scope) - known
        )

    def is_for_another(self, statement: Statement, rivals: Iterable[Statement]) -> bool:
        ours = self.matched(statement)
        return self.names_one(statement) and (
            any(ours < self.matched(each) for each in rivals)
            or (not ours and self.is_asked and not self.resembles(statement))
        )

    def needs_another_illness(self, statement: Statement) -> bool:
        """ "Irritable bowel with constipation" has the word "constipation", and is for another illness."""
        is_named = self._fitting.is_named
        wordings = (atom for atom in atoms_of(statement.own, "words") if isinstance(atom, Wording))
        named = [each for wording in wordings for each in wording.alternatives if any(map(is_named, each))]
        return bool(named) and all(first.known and not is_named(first) for first, *_ in named)

    def may_share_a_use(self, statement: Statement, regimens: list[Statement]) -> bool:
        """It lacks none of the question's words that they have, or has no words at all."""
        return not words_of(statement.scope) or not any(
            self.matched(each) - self.matched(statement) for each in regimens
        )

    def _outranks(self, other: Statement, statement: Statement) -> bool:
        """A general regimen gives way only to one that surely fits, or is for this patient's other
        illness.
        """
        ours, theirs = self.matched(statement), self.matched(other)
        for_the_group = (dimensions_of(statement.scope) - dimensions_of(other.scope)) & {"age", "weight"} or (
            is_for_the_elderly(statement) and not is_for_the_elderly(other)
        )
        absent = (phrase for phrase in phrases_of(other.scope) if phrase.absent)
        if any(self._fitting.shared(phrase)[0] - ours for phrase in absent):
            return ours < theirs or not self.names_one(other)
        if not ours < theirs or (for_the_group and not self.names_one(statement)):
            return False
        return bool(words_of(statement.scope) - ours) or self._fitting.of(other) is Fit.FITS

    def is_named_in(self, table: Statement) -> bool:
        """Whether what is to be treated stands in an unreadable table, or just above it."""
        book, patient = self._monograph.book, self._patient
        around = "".join(
            book.head(n) + book.terms[n] for n in range(max(0, table.passage - 2), table.passage + 1)
        )
        asked = (
            patient.words.keys() - patient.alongside - patient.everyday
        ) & self._monograph.indication_words
        return any(
            padded(form) in around
            for word in asked
            for form in (word, patient.words[word], *self._monograph.profile.synonyms_of(word))
        )

    def is_the_only_use(self, word: str) -> bool:
        """Every indication has it, and none as one item of a list."""
        indicated = self._monograph.indicated
        wordings = (
            atom for each in indicated for atom in atoms_of(each.scope, "words") if isinstance(atom, Wording)
        )
        items = (item for each in wordings if word in each.words for item in each.alternatives)
        is_listed = not all(any(self._fitting.shared(phrase)[0] for phrase in item) for item in items)
        return bool(indicated) and all(word in self.matched(each) for each in indicated) and not is_listed

    @cached_property
    def _telling(self) -> dict[str, list[str]]:
        """The question's words that may tell one use from another, with their forms."""
        patient = self._patient
        words = patient.words.keys() - patient.everyday - patient.alongside
        return {word: self._fitting.forms_of([word]) for word in words if not self.is_the_only_use(word)}

    def _bringing_in(self, statement: Statement) -> str:
        """The terms of the sentences before it, back to the last dose or to another heading."""
        book, number = self._monograph.book, statement.passage
        heading = [each.text for each in book.passages[number].governors[-1:]]

        def brings_it_in(passage: Passage) -> bool:
            is_beside = [each.text for each in passage.governors[-1:]] == heading
            return (
                is_beside and passage.section == book.passages[number].section and not has_dose(passage.text)
            )

        earlier = range(number - 1, max(0, number - BRINGING_IN) - 1, -1)
        return "".join(book.terms[n] for n in takewhile(lambda n: brings_it_in(book.passages[n]), earlier))

    def spoken(self, statement: Statement) -> set[str]:
        """The question's words in its text, its headings and the sentences that bring it in, as written."""
        if not self._telling:
            return set()
        if statement not in self._spoken:
            book, number = self._monograph.book, statement.passage
            own = (
                padded(" ".join([statement.text, *statement.premises]))
                if statement.text
                else book.terms[number]
            )
            terms = book.head(number) + own + self._bringing_in(statement)
            written = {word for word, forms in self._telling.items() if any(form in terms for form in forms)}
            denials = [each.said for each in statement.scope if each.mode == "denied"]
            written -= self._monograph.reader.keys(", ".join(denials))
            self._spoken[statement] = written | (self.matched(statement) & self._telling.keys())
        return self._spoken[statement]

    def fuller(self, leader: Statement | None) -> list[Statement]:
        """The amounts and tables that have every word of the question that the leader has, and more.

        This goes by the text alone, so it holds where a scope or a sentence's kind was misread.
        """
        covered = self.spoken(leader) if leader else set()
        if covered == self._telling.keys():
            return []
        amounts = (
            each for each in self._monograph.dosage if each.dose or each.limits or each.kind == "table"
        )
        return [each for each in amounts if covered < self.spoken(each) and not each.has("report")]

    def is_disowned(self, statement: Statement) -> bool:
        """Where a heading was lost, the highlights may still show that a dose is for somebody else."""
        dose = statement.dose
        same = [
            each
            for each in self._monograph.highlights
            if dose and each.dose and each.dose.amount.value == dose.amount.value
        ]
        special = dimensions_of(statement.scope) & {"kidney", "liver", "dialysis", "pregnancy"} or any(
            phrase.absent for phrase in phrases_of(statement.scope)
        )
        needs_no_heading = has_figures(statement.own, ["age"]) and self._fitting.matched(statement.own)
        rivals = self._fitting.possible(self._monograph.highlights)
        return (
            bool(same)
            and not special
            and not needs_no_heading
            and not any(each in rivals and not self.is_for_another(each, rivals) for each in same)
        )

    def _is_another_indication(self, statement: Statement) -> bool:
        """ "Nausea after chemotherapy" is not "nausea after surgery", though that has no dose for this
        patient.
        """
        ours, indicated = self.matched(statement), self._monograph.indication_words
        unasked = (words_of(statement.scope) - ours) & indicated
        narrow = all(
            len(each.alternatives) == 1
            for each in atoms_of(statement.scope, "words")
            if isinstance(each, Wording)
        )
        return bool(ours and narrow) and any(
            ours < self.matched(other)
            and (self.matched(other) - ours) & indicated
            and unasked - words_of(other.scope)
            for other in self._monograph.regimens
        )

    def _is_for_something_else(self, regimen: Statement) -> bool:
        """Its use has none of the question's words, and another regimen has one, whoever that is for."""
        doubts = (each for each in self._fitting.doubts(regimen) if each.dimensions == {"words"})
        is_labelled = self.names_one(regimen) or any(f"{each.said}:" in regimen.text for each in doubts)
        return is_labelled and not self.spoken(regimen) and any(map(self.spoken, self._monograph.regimens))

    def best(self, candidates: list[Statement], rivals: list[Statement]) -> list[Statement]:
        left = [each for each in candidates if not self.is_for_another(each, rivals)]
        left = [each for each in left if not self._is_another_indication(each)]
        left = [each for each in left if not self._is_for_something_else(each)]
        return [each for each in left if not any(self._outranks(other, each) for other in left)]
