"""Whether a scope fits the patient. There are three answers, and what was not said or read is `UNKNOWN`."""

from collections.abc import Container, Iterable
from enum import IntEnum
from functools import cached_property
from itertools import pairwise

from assay.ask.domains.drugs.clauses import Statement
from assay.ask.domains.drugs.lexicon import CLINICAL, INJECTIONS, has_wording, spelling_key, word_key
from assay.ask.domains.drugs.monograph import Monograph
from assay.ask.domains.drugs.patient import ADULT_WEIGHT, NEONATE, TYPICAL, WORKING_AGE, Patient
from assay.ask.domains.drugs.scopes import (
    CHILD,
    PEOPLE,
    Atom,
    Choice,
    Condition,
    Measure,
    Phrase,
    Scope,
    Wording,
    atoms_of,
    dimensions_of,
    spans_of,
    values_of,
    words_of,
)
from assay.ask.language.ranges import Span, joined
from assay.ask.language.words import is_syllable
from assay.ask.profile import padded

CHILDS_WEIGHT = 45  # kg; a band that begins and ends below this is for children

# A dose that names no route is never taken to be for one of these.
_SPECIAL_ROUTES = frozenset(["intrathecal", "eye", "ear", "nasal", "inhaled", "rectal", "vaginal", "topical"])
_ILLNESSES = frozenset(["kidney", "liver", "dialysis", "words"])
_FORMS = frozenset(["solid", "liquid"])


class Fit(IntEnum):
    """Ordered so that `min` is "and", and `max` is "or"."""

    EXCLUDED = 0
    UNKNOWN = 1
    FITS = 2


def _family(route: str) -> str:
    return "injection" if route in INJECTIONS else route


def _ages_for_all(indication: Statement) -> list[Span]:
    """In "gout in adults, and leukemia in children" it is not known which age goes with which."""
    kinds = [token.kind for token in indication.tokens]
    places = [place for place, kind in enumerate(kinds) if kind == "group"]
    ages = spans_of(indication.scope, "age")
    are_paired = all(any(0 < abs(one - other) <= 2 for other in places) for one in places)
    is_mixed = not are_paired and not set(CLINICAL).isdisjoint(kinds[places[0] : places[-1]])
    return [max(ages)] if is_mixed and ages else ages


class Fitting:
    """One patient against one document."""

    def __init__(self, patient: Patient, monograph: Monograph) -> None:
        self.patient, self.monograph = patient, monograph
        self._verdicts: dict[Statement, Fit] = {}
        self._prevents: dict[frozenset[str], bool] = {}

    @cached_property
    def _beginnings(self) -> set[str]:
        patient, profile = self.patient, self.monograph.profile
        synonyms = (each for word in patient.words for each in profile.synonyms_of(word))
        kin = (each for labels in patient.kin.values() for each in labels)
        forms = (*patient.words, *patient.words.values(), *kin, *synonyms)
        return {" " + spelling_key(padded(form).strip())[:4] for form in forms}

    def may_name(self, terms: str) -> bool:
        """A quick look at a passage's terms. Initials and other illnesses have too many forms for one."""
        if any(said.isupper() for said in self.patient.words.values()) or self.patient.alongside:
            return True
        spelled = spelling_key(terms)
        return any(beginning in spelled for beginning in self._beginnings)

    def forms_of(self, words: Iterable[str]) -> list[str]:
        """The terms by which a passage may name these words of the question: their own, and their kin's."""
        patient, profile = self.patient, self.monograph.profile
        words = list(words)
        said = (*patient.phrases(words), *(patient.words[word] for word in words))
        own = [each for each in said if len(each) > 2 and not is_syllable(each)]
        kin = [each for word in words for each in (*profile.synonyms_of(word), *patient.kin.get(word, ()))]
        return [padded(each) for each in (*own, *kin)]

    def is_of_another_class(self, word: str) -> bool:
        """Whether this medicine's class and the drug's are both known, and they share none."""
        profile, patient = self.monograph.profile, self.patient
        ours = set(profile.classes_of(self.monograph.book.entry.entity))
        theirs = set(profile.classes_of(patient.words[word]))
        return bool(ours and theirs) and ours.isdisjoint(theirs)

    def is_another_genotype(self, words: Iterable[str]) -> bool:
        """These words name genotypes, and the patient's is none of them."""
        theirs = {word for word in words if word.startswith("*")}
        is_known = bool(theirs) and any(word.startswith("*") for word in self.patient.words)
        return is_known and theirs.isdisjoint(self.patient.words)

    def shared(self, phrase: Phrase) -> tuple[frozenset[str], int]:
        """The question's words that a phrase has, and how many of its own they account for."""
        patient = self.patient
        if not patient.words:
            return frozenset(), 0
        ours = {word for word in phrase.words if word in patient.words}
        count = len(ours)
        for word, classes in patient.classes.items():
            named = [len(keys) for keys in classes if keys <= set(phrase.words)]
            if named and word in patient.words and word not in ours:
                ours, count = ours | {word}, count + max(named)
        return frozenset(ours), count

    def is_named(self, phrase: Phrase) -> bool:
        """Whether the question names it. One Vietnamese syllable in common shows nothing."""
        ours, count = self.shared(phrase)
        if ours and ours <= self.patient.everyday and count < len(set(phrase.words)):
            return False
        if not count or self.monograph.book.language != "vi" or count >= len(set(phrase.words)):
            return bool(count)
        return (
            bool(ours & phrase.known)
            or not all(map(is_syllable, ours))
            or any(pair in self.patient.pairs for pair in pairwise(phrase.words))
        )

    def matched(self, scope: Scope) -> frozenset[str]:
        """What the scope and the question have in common, of all that tells one indication from another."""
        if not self.patient.words and not self.patient.choices:
            return frozenset()
        wordings = (
            atom
            for each in scope
            if each.mode != "denied"
            for atom in each.atoms
            if isinstance(atom, Wording)
        )
        phrases = (phrase for wording in wordings for each in wording.alternatives for phrase in each)
        found = {word for phrase in phrases if self.is_named(phrase) for word in self.shared(phrase)[0]}
        for name in ("aim", "severity"):
            common = values_of(scope, name) & self.patient.choices.get(name, frozenset()) - {"treatment"}
            found |= {f"{name}:{value}" for value in common}
        return frozenset(found)

    def _measure(self, measure: Measure) -> Fit:
        span = self.patient.span(measure.dimension)
        if span == WORKING_AGE:
            span = Span(span.low + 0.5, span.high)  # An adult is "over 18".
        if span is None or not any(each.overlaps(span) for each in measure.spans):
            return Fit.EXCLUDED
        return Fit.FITS if any(each.contains(span) for each in joined(measure.spans)) else Fit.UNKNOWN

    def _choice(self, choice: Choice, scope: Scope) -> Fit:
        name, asked = choice.dimension, self.patient.choices.get(choice.dimension)
        if name in ("dialysis", "breastfeeding"):
            return Fit.FITS if asked else Fit.EXCLUDED
        if name == "phase" or (name == "form" and not (asked and asked & _FORMS and choice.values & _FORMS)):
            return Fit.FITS
        if asked:
            return Fit.FITS if asked & choice.values else Fit.EXCLUDED
        if name == "severity":
            return Fit.FITS if self.matched(scope) or "mild" in choice.values else Fit.UNKNOWN
        is_unasked = choice.values == {"prophylaxis"} and not self._only_prevents(self.matched(scope))
        return Fit.UNKNOWN if is_unasked else Fit.FITS

    def _only_prevents(self, matched: frozenset[str]) -> bool:
        """Every regimen for what was asked is to prevent it."""
        if matched not in self._prevents:
            regimens = (each.scope for each in self.monograph.regimens)
            rivals = (scope for scope in regimens if not matched or matched <= self.matched(scope))
            self._prevents[matched] = all(values_of(scope, "aim") == {"prophylaxis"} for scope in rivals)
        return self._prevents[matched]

    @cached_property
    def _sole_use(self) -> frozenset[str]:
        """The words of the one thing that the drug is for, which a question need not repeat.

        Beside a general regimen for the same patient, one with such words is a special case.
        """
        monograph = self.monograph
        uses = {each: words_of(each.scope) & monograph.indication_words for each in monograph.regimens}
        general = (each for each, words in uses.items() if not words and not words_of(each.scope))
        if any(self.stated(tuple(c for c in each.scope if c.dimensions <= PEOPLE)) for each in general):
            return frozenset()
        worded = list(filter(None, uses.values()))
        return frozenset.intersection(*worded) if worded else frozenset()

    def _phrase(self, phrase: Phrase, given: frozenset[str]) -> Fit:
        words = set(phrase.words)
        if (words and words <= self.patient.denied) or self.is_another_genotype(words):
            return Fit.EXCLUDED
        if words <= given or (
            self.is_named(phrase) and (phrase.absent or 2 * self.shared(phrase)[1] >= len(words - given))
        ):
            return Fit.FITS
        if phrase.absent and not words <= self._sole_use & phrase.known:
            # Another medicine that the patient takes may belong to this class.
            unplaced = self.patient.alongside - self.monograph.dosage_words
            return Fit.UNKNOWN if unplaced and not phrase.known else Fit.EXCLUDED
        return Fit.FITS if words <= self._sole_use else Fit.UNKNOWN

    def _atom(self, atom: Atom, scope: Scope, given: frozenset[str]) -> Fit:
        if isinstance(atom, Measure):
            return self._measure(atom)
        if isinstance(atom, Choice):
            return self._choice(atom, scope)
        return max(min(self._phrase(phrase, given) for phrase in each) for each in atom.alternatives)

    def _denied(self, atom: Atom, scope: Scope) -> Fit:
        if isinstance(atom, Measure):
            return Fit(Fit.FITS - self._measure(atom))
        if isinstance(atom, Choice):
            return (
                Fit.EXCLUDED
                if atom.values & self.patient.choices.get(atom.dimension, frozenset())
                else Fit.FITS
            )
        # "With embolism, or without embolism if frail" denies nothing.
        affirmed = words_of(tuple(each for each in scope if each.mode == "plain" and not each.heading))
        named = any(
            set(phrases[0].words) - affirmed
            and self.is_named(phrases[0])
            and (
                bool((phrases[0].known - words_of(scope)) & self.patient.words.keys())
                or 2 * self.shared(phrases[0])[1] >= len(phrases[0].words)
            )
            for phrases in atom.alternatives
        )
        return Fit.EXCLUDED if named else Fit.FITS

    def conditions(self, scope: Scope) -> list[tuple[Condition, Fit]]:
        verdicts = []
        given: frozenset[str] = frozenset()  # the words of a heading that fits, which its text may repeat
        for condition in scope:
            if condition.mode == "denied":
                verdict = min(self._denied(atom, scope) for atom in condition.atoms)
            elif condition.mode == "optional":
                verdict = Fit.FITS
            else:
                verdict = max(self._atom(atom, scope, given) for atom in condition.atoms)
            if verdict is Fit.FITS and condition.heading and self.matched((condition,)):
                # "Kidney transplant" is one term, and takes in "transplant".
                given |= {
                    word_key(part) for word in words_of((condition,)) for part in word.split()
                } | words_of((condition,))
            verdicts.append((condition, verdict))
        return verdicts

    def _indicated_ages(self, scope: Scope) -> list[list[Span]]:
        """The ages of each indication that a regimen may be for."""
        stated = [(words_of(each.scope), _ages_for_all(each)) for each in self.monograph.indicated]
        for words in (words_of(scope), self.patient.words.keys()):
            shared = [len(words & its) for its, _ in stated]
            if any(shared):
                return [ages for (_, ages), count in zip(stated, shared, strict=True) if count == max(shared)]
        return [ages for _, ages in stated]

    def _takes_in_neonates(self, ages: list[Span]) -> Fit:
        """A dose for children as a whole is not for neonates."""
        age = self.patient.age
        if not age.overlaps(NEONATE) or any(span != CHILD and span.overlaps(age) for span in ages):
            return Fit.FITS
        return Fit.EXCLUDED if NEONATE.contains(age) else Fit.UNKNOWN

    def _has_a_band_for_children(self, scope: Scope) -> bool:
        """Its band of weight begins or ends below what adults weigh."""
        weights = spans_of(scope, "weight")
        return any(span.high <= ADULT_WEIGHT.low or 0 < span.low <= ADULT_WEIGHT.low for span in weights)

    def _dosed_ages(self, scope: Scope) -> list[Span]:
        """Those of the regimens that are not plainly for another use."""
        indications = self.monograph.indication_words
        ours = words_of(scope) & indications

        def is_another_use(other: Scope) -> bool:
            theirs = words_of(other) & indications
            return bool(ours - theirs and theirs - ours)

        scopes = (each.scope for each in self.monograph.regimens if not is_another_use(each.scope))
        return [span for other in scopes for span in spans_of(other, "age")]

    def _for_a_child(self, regimen: Statement) -> Fit:
        """A dose that names no age is a child's only where the indications or its own form show it."""
        scope, age = regimen.scope, self.patient.age
        uses = self._indicated_ages(scope)
        named = list(filter(None, uses))
        is_indicated = bool(named) and all(any(span.contains(age) for span in ages) for ages in named)
        is_for_adults = not is_indicated and any(span.low >= CHILD.high for ages in named for span in ages)
        if spans_of(scope, "weight") and not age.overlaps(NEONATE) and not is_for_adults:
            if is_indicated or any(
                0 < span.low < span.high <= CHILDS_WEIGHT for span in spans_of(scope, "weight")
            ):
                return Fit.FITS
            if self._has_a_band_for_children(scope):
                return Fit.UNKNOWN
        if not self.patient.is_child:
            return Fit.UNKNOWN
        if any(has_wording(each.said, "of_childhood") for each in scope) and not age.overlaps(NEONATE):
            return Fit.FITS
        dosed = self._dosed_ages(scope)
        have_their_own = any(span.low < CHILD.high for span in dosed)
        is_for_any_size = regimen.is_by_weight and not (named or self._dosed_ages(()))
        if have_their_own or not (is_indicated or is_for_any_size):
            return Fit.EXCLUDED
        if regimen.is_by_size:
            return Fit.FITS if is_indicated else Fit.UNKNOWN
        # One use in children among many does not make a fixed dose theirs.
        is_for_all = len(named) == len(uses) or any(
            span != CHILD and span.contains(age) for ages in named for span in ages
        )
        return Fit.UNKNOWN if is_for_all and not age.overlaps(NEONATE) else Fit.EXCLUDED

    def _unstated_age(self, regimen: Statement) -> Fit:
        """A dose that does not say for whom it is, is for adults."""
        if "gestation" in dimensions_of(regimen.scope):
            return Fit.FITS
        if ages := spans_of(regimen.scope, "age"):
            return self._takes_in_neonates(ages)
        return Fit.FITS if self.patient.age.low >= CHILD.high else self._for_a_child(regimen)

    def _unstated_route(self, scope: Scope) -> Fit:
        asked, routes = self.patient.choices.get("route"), self.monograph.routes
        if asked and routes and not asked & routes:
            return Fit.EXCLUDED
        if not asked or any(atoms_of(scope, "route")):
            return Fit.FITS
        if not routes:
            return Fit.FITS if "oral" in asked else Fit.UNKNOWN
        if asked <= _SPECIAL_ROUTES and routes - _SPECIAL_ROUTES:
            return Fit.EXCLUDED
        dosed = {route for each in self.monograph.regimens for route in values_of(each.scope, "route")}
        return Fit.FITS if {*map(_family, dosed - _SPECIAL_ROUTES)} <= {*map(_family, asked)} else Fit.UNKNOWN

    def _unstated_aim(self, scope: Scope) -> Fit:
        if not self.patient.asks("aim", "prophylaxis") or any(atoms_of(scope, "aim")):
            return Fit.FITS
        prevents = any("prophylaxis" in values_of(each.scope, "aim") for each in self.monograph.indications)
        if self.monograph.indications and not prevents and not self.matched(scope):
            return Fit.EXCLUDED
        return Fit.FITS if prevents and self.matched(scope) else Fit.UNKNOWN

    def _unstated_species(self, scope: Scope) -> Fit:
        """A dose for people never stands in for one for a strict population, such as animals."""
        profile = self.monograph.profile
        strict = {word for word in self.patient.words if profile.term(f"population:{word}").strict}
        return Fit.FITS if strict <= words_of(scope) else Fit.EXCLUDED

    def stated(self, scope: Scope) -> Fit:
        """By what the scope says, whatever it leaves out."""
        return min((verdict for _, verdict in self.conditions(scope)), default=Fit.FITS)

    def may_be_one_of_a_list(self, statement: Statement) -> bool:
        """In "poor kidneys, a weight under 60 kg, or another medicine" one is enough, however it was read."""
        if not self.patient.spans or not statement.has("either"):
            return False
        verdicts = self.conditions(statement.scope)
        met = [
            each
            for each, verdict in verdicts
            if verdict is Fit.FITS and each in statement.own and self.sets_apart(each, TYPICAL)
        ]
        unmet = [each for each, verdict in verdicts if verdict is Fit.EXCLUDED]
        unsaid = _ILLNESSES - self.patient.spans.keys()
        return bool(met) and all(each in statement.own and each.dimensions <= unsaid for each in unmet)

    def sets_apart(self, condition: Condition, dimensions: Container[str]) -> bool:
        """It holds for something that was said of this adult, and not of most."""
        atoms = [each for each in condition.atoms if isinstance(each, Measure) and condition.mode == "plain"]
        return not self.patient.is_child and any(
            atom.dimension in self.patient.spans
            and self._measure(atom) is Fit.FITS
            and not any(span.overlaps(TYPICAL[atom.dimension]) for span in atom.spans)
            for atom in atoms
            if atom.dimension in dimensions
        )

    def unstated(self, regimen: Statement) -> Fit:
        """By what its scope leaves out, and what its layout leaves open."""
        scope = regimen.scope
        return min(
            self._unstated_age(regimen),
            self._unstated_route(scope),
            self._unstated_aim(scope),
            self._unstated_species(scope),
            Fit.UNKNOWN if self.monograph.book.passages[regimen.passage].doubts else Fit.FITS,
        )

    def of(self, statement: Statement) -> Fit:
        if statement not in self._verdicts:
            verdict = self.stated(statement.scope) or Fit(self.may_be_one_of_a_list(statement))
            if verdict and statement.kind in ("dose", "step", "as_adult"):
                verdict = min(verdict, self.unstated(statement))
            self._verdicts[statement] = verdict
        return self._verdicts[statement]

    def possible(self, statements: Iterable[Statement]) -> list[Statement]:
        return [statement for statement in statements if self.of(statement)]

    def doubts(self, statement: Statement) -> list[Condition]:
        return [
            condition for condition, verdict in self.conditions(statement.scope) if verdict is Fit.UNKNOWN
        ]
