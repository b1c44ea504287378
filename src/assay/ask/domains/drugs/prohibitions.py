"""What forbids the drug for this patient: contraindications, and "not recommended" wherever it stands."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from assay.ask.domains.drugs.clauses import Statement
from assay.ask.domains.drugs.conditions import scope_from
from assay.ask.domains.drugs.fit import Fit, Fitting
from assay.ask.domains.drugs.lexicon import ADULT, Token
from assay.ask.domains.drugs.scopes import (
    PEOPLE,
    Atom,
    Condition,
    Measure,
    Phrase,
    Scope,
    nested,
    phrases_of,
    words_of,
)

# `applies`: no dose is given. `may_apply`: one is quoted after it, and none is calculated.
# `conditional`: it needs something more that was not said, and is shown beside the dose.
Force = Literal["applies", "may_apply", "conditional"]

_ORDER: tuple[Force, ...] = ("applies", "may_apply", "conditional")
_NARROWING = frozenset(["age", "gestation", "route", "aim", "form"])


@dataclass(frozen=True)
class Prohibition:
    statement: Statement
    force: Force


def _is_any_adult(atom: Atom) -> bool:
    return (
        isinstance(atom, Measure)
        and atom.dimension == "age"
        and any(span.contains(ADULT) for span in atom.spans)
    )


class _Judge:
    def __init__(self, fitting: Fitting) -> None:
        self._fitting, self._patient, self._monograph = fitting, fitting.patient, fitting.monograph

    def _was_said(self, dimension: str) -> bool:
        patient = self._patient
        follows = {"age": patient.is_child, "kidney": bool(patient.choices.get("dialysis"))}
        return (
            dimension in patient.spans
            or bool(patient.choices.get(dimension))
            or follows.get(dimension, False)
        )

    def _is_indication(self, words: frozenset[str]) -> bool:
        return bool(words) and words <= self._monograph.indication_words - self._patient.alongside

    def _names(self, phrase: Phrase) -> Fit:
        """That the drug is for hypertension does not make "portal hypertension" the patient's."""
        ours, count = self._fitting.shared(phrase)
        share = count / len(set(phrase.words)) if self._fitting.is_telling(phrase) else 0
        if ours and ours <= self._patient.everyday:
            return Fit.EXCLUDED
        if self._is_indication(ours):
            return Fit.FITS if share >= 1 else Fit.EXCLUDED
        named = bool(ours & (phrase.known | self._patient.alongside)) or not ours or phrase.absent
        return Fit.EXCLUDED if not share else Fit.FITS if named or share >= 0.5 else Fit.UNKNOWN

    def _trigger(self, condition: Condition) -> Fit:
        """How surely it speaks of something that was said of the patient."""
        if condition.mode in ("denied", "optional"):
            return Fit.EXCLUDED
        dimensions = PEOPLE - {"weight"} if condition.heading else PEOPLE | {"route"}
        said = (
            atom
            for atom in condition.atoms
            if atom.dimension in dimensions and self._was_said(atom.dimension)
        )
        verdicts = [self._fitting.stated((Condition((atom,)),)) for atom in said if not _is_any_adult(atom)]
        return max([*verdicts, *map(self._names, phrases_of((condition,)))], default=Fit.EXCLUDED)

    def _is_unmet(self, condition: Condition, verdict: Fit) -> bool:
        if condition.dimensions & {"route", "phase", "form"}:
            return not condition.heading and not all(map(self._was_said, condition.dimensions))
        return verdict is not Fit.FITS

    def _is_a_real_condition(self, condition: Condition) -> bool:
        """Words that were not read may be no condition at all."""
        words = words_of((condition,))
        known = any(phrase.known for phrase in phrases_of((condition,)))
        return not words or known or 2 * len(words & self._monograph.indication_words) >= len(words)

    def _by_words_alone(self, scope: Scope, unmet: list[Condition]) -> Force | None:
        """ "Not for the acute treatment of X" gives way to a regimen that says more of what was asked."""
        matched = self._fitting.matched(scope)
        if not self._is_indication(matched):
            return "may_apply" if unmet and matched else None if unmet else "applies"
        dosed = any(
            matched <= self._fitting.matched(each.scope)
            for each in self._fitting.possible(self._monograph.regimens)
        )
        return None if unmet else "conditional" if dosed else "applies"

    def force(self, scope: Scope, *, listed: bool) -> Force | None:
        """In a list of contraindications any one item forbids.

        In a sentence, all its conditions must hold.
        """
        triggers = {condition: verdict for condition in scope if (verdict := self._trigger(condition))}
        if not triggers:
            return None
        others = [
            (each, verdict) for each, verdict in self._fitting.conditions(scope) if each not in triggers
        ]
        for condition, verdict in others:
            if verdict is Fit.EXCLUDED and (
                not listed or condition.dimensions <= _NARROWING or condition.mode == "denied"
            ):
                return None
        illnesses = [
            verdict for each, verdict in triggers.items() if not each.dimensions <= _NARROWING | {"weight"}
        ]
        if listed and illnesses:
            return "applies" if max(illnesses) is Fit.FITS else "may_apply"
        unmet = [each for each, verdict in others if self._is_unmet(each, verdict)]
        people = [atom for each in triggers for atom in each.atoms if atom.dimension in PEOPLE]
        if not people:
            # "In patients who have not fasted" is a condition too.
            return self._by_words_alone(scope, unmet + [each for each, _ in others if each.mode == "denied"])
        if not unmet:
            return "applies" if min(triggers.values()) is Fit.FITS else "may_apply"
        exact = any(atom.dimension != "age" or (isinstance(atom, Measure) and atom.stated) for atom in people)
        return "may_apply" if exact and not any(map(self._is_a_real_condition, unmet)) else "conditional"


def _items(statement: Statement) -> Iterator[Scope]:
    """ "Asthma, children under 2, pregnant women" is three contraindications."""
    tokens: Sequence[Token] = statement.tokens
    above = tuple(each for each in statement.scope if each not in statement.own)
    starts = [
        place
        for place in range(1, len(tokens))
        if tokens[place].kind in ("person", "sex", "group", "pregnancy")
        and (tokens[place - 1].value == "," or tokens[place - 1].kind in ("either", "both"))
        and not (tokens[place].kind == "group" and place > 1 and tokens[place - 2].kind == "group")
    ]
    for start, end in zip([0, *starts], [*starts, len(tokens)], strict=True):
        yield nested(above, scope_from(tokens[start:end], statement.text)) if starts else statement.scope


def prohibitions(fitting: Fitting) -> list[Prohibition]:
    """The strongest first."""
    patient, monograph, judge = fitting.patient, fitting.monograph, _Judge(fitting)
    if not (patient.is_described or patient.words or patient.choices.get("route")):
        return []
    found = []
    for statement in monograph.contraindications:
        forces = [force for item in _items(statement) if (force := judge.force(item, listed=True))]
        if patient.allergic and statement.has("allergy"):
            # With no other name in the question, the allergy is to this drug.
            forces.append("may_apply" if patient.words else "applies")
        found += [Prohibition(statement, min(forces, key=_ORDER.index))] if forces else []
    for statement in monograph.cautions:
        # "Do not give it as a bolus" forbids a way of giving it.
        if statement.has("manner"):
            continue
        if force := judge.force(statement.scope, listed=False):
            found.append(Prohibition(statement, force))
    return sorted(found, key=lambda each: _ORDER.index(each.force))
