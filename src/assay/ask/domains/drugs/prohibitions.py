"""What forbids the drug for this patient: contraindications, and "not recommended" wherever it stands."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from assay.ask.domains.drugs.clauses import Statement
from assay.ask.domains.drugs.conditions import scope_from
from assay.ask.domains.drugs.dimensions import JOINERS
from assay.ask.domains.drugs.fit import Fit, Fitting
from assay.ask.domains.drugs.lexicon import ADULT, Token, has_wording
from assay.ask.domains.drugs.monograph import Monograph
from assay.ask.domains.drugs.scopes import (
    PEOPLE,
    Atom,
    Choice,
    Condition,
    Measure,
    Phrase,
    Scope,
    dimensions_of,
    nested,
    phrases_of,
    spans_of,
    words_of,
)
from assay.ask.language.words import LISTS, listed
from assay.ask.profile import padded

# `applies`: no dose is given. `may_apply`: one is quoted after it, and none is calculated.
# `conditional`: it needs something more that was not said, and is shown beside the dose.
Force = Literal["applies", "may_apply", "conditional"]

_ORDER: tuple[Force, ...] = ("applies", "may_apply", "conditional")
_DAILY = re.compile(r"(?i)\b(?:daily|every day|(?:hằng|hàng|mỗi) ngày)\b")
_NARROWING = frozenset(["age", "gestation", "route", "aim", "form", "sex"])
_PERMISSIONS = [padded(phrase) for phrase in listed(LISTS["permissions"])]


@dataclass(frozen=True)
class Prohibition:
    statement: Statement
    force: Force


def permits(text: str, monograph: Monograph) -> bool:
    """It says that the drug may be given, or that the usual dose holds, and forbids nothing."""
    terms = padded(text)
    if monograph.reader.lexicon.forbidding.search(terms):
        return False
    return any(phrase in terms for phrase in _PERMISSIONS) or any(
        token.kind in ("as_adult", "unchanged") for token in monograph.reader.tokens(text)
    )


def _is_any_adult(atom: Atom) -> bool:
    return (
        isinstance(atom, Measure)
        and atom.dimension == "age"
        and any(span.contains(ADULT) for span in atom.spans)
    )


def _is_an_age_group(atom: Atom) -> bool:
    return isinstance(atom, Measure) and atom.dimension == "age" and not atom.stated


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
        share = count / len(set(phrase.words)) if self._fitting.is_named(phrase) else 0
        if ours and ours <= self._patient.everyday:
            return Fit.EXCLUDED
        if self._is_indication(ours):
            return Fit.FITS if share >= 1 else Fit.EXCLUDED
        if ours and ours.isdisjoint(phrase.words) and ours <= self._patient.classes.keys() and share < 1:
            return Fit.UNKNOWN  # It is of the class, and may not be a "strong" one.
        named = (
            bool(ours & {*phrase.known, *self._patient.alongside, *self._patient.classes}) or phrase.absent
        )
        return Fit.EXCLUDED if not share else Fit.FITS if named or share >= 0.5 else Fit.UNKNOWN

    def _trigger(self, condition: Condition) -> Fit:
        """How surely it speaks of something that was said of the patient."""
        if condition.mode in ("denied", "optional"):
            return Fit.EXCLUDED
        dimensions = PEOPLE - {"weight"} if condition.heading else PEOPLE | {"route", "sex"}
        said = (
            atom
            for atom in condition.atoms
            if atom.dimension in dimensions and self._was_said(atom.dimension)
        )
        # "By injection" is not forbidden because one way of injecting is.
        asked = self._patient.choices.get("route", frozenset())
        said = (
            atom
            for atom in said
            if not isinstance(atom, Choice) or atom.dimension != "route" or asked <= atom.values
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

    def _is_an_illness(self, condition: Condition) -> bool:
        """Of the patient's, and not what is being treated, their age or the route."""
        if condition.dimensions == {"words"}:
            return not self._is_indication(self._fitting.matched((condition,)))
        return not condition.dimensions <= _NARROWING | {"weight"}

    def _by_words_alone(self, scope: Scope, unmet: list[Condition]) -> Force | None:
        """What the drug is indicated for is not forbidden outright."""
        matched = frozenset(word for word in self._fitting.matched(scope) if ":" not in word)
        if self._is_indication(matched):
            return None if unmet else "conditional"
        is_routed = "route" in dimensions_of(scope) and bool(self._patient.choices.get("route"))
        return "applies" if not unmet else "may_apply" if matched else "conditional" if is_routed else None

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
        illnesses = [verdict for each, verdict in triggers.items() if self._is_an_illness(each)]
        for condition, verdict in others:
            narrows = (
                not (listed and illnesses) or condition.dimensions <= _NARROWING or condition.mode == "denied"
            )
            # "Pregnant or under 12" is read as alternatives. Any other item of a list only stands beside
            # the age.
            beside = listed and condition.dimensions == {"words"} and "age" in dimensions_of(tuple(triggers))
            if verdict is Fit.EXCLUDED and narrows and not beside:
                return None
        # "Not with an enzyme inhibitor in kidney disease" is not against kidney disease alone.
        if any(
            each.mode in ("optional", "medicated") and not self._fitting.matched((each,))
            for each, _ in others
        ):
            return "conditional"
        if listed and illnesses:
            return "applies" if max(illnesses) is Fit.FITS else "may_apply"
        unmet = [each for each, verdict in others if self._is_unmet(each, verdict)]
        people = [atom for each in triggers for atom in each.atoms if atom.dimension in PEOPLE | {"sex"}]
        if not people:
            # "In patients who have not fasted" is a condition too.
            return self._by_words_alone(
                scope, unmet + [each for each, _ in others if each.mode == "denied" and not each.heading]
            )
        if not unmet:
            return "applies" if min(triggers.values()) is Fit.FITS else "may_apply"
        exact = any(each.dimension != "sex" and not _is_an_age_group(each) for each in people)
        return "may_apply" if exact and not any(map(self._is_a_real_condition, unmet)) else "conditional"


def _begins_an_item(tokens: Sequence[Token], place: int) -> bool:
    before = [token for token in tokens[max(0, place - 3) : place] if token.kind not in ("opens", "purpose")]
    joined = bool(before) and (before[-1].value == "," or before[-1].kind in JOINERS)
    two_groups = tokens[place].kind == "group" and len(before) > 1 and before[-2].kind == "group"
    is_somebody = tokens[place].kind in ("person", "sex", "group", "pregnancy", "breastfeeding")
    return is_somebody and joined and not two_groups


def _items(statement: Statement) -> Iterator[Scope]:
    """ "Asthma, children under 2, pregnant women" is three contraindications."""
    tokens, own = statement.tokens, statement.own
    above = tuple(each for each in statement.scope if each not in own)
    if not statement.has("route"):
        # "Alfazine tablets" names the product, and forbids no route.
        tokens, own = [token for token in tokens if token.kind != "solid"], ()
    starts = [place for place in range(1, len(tokens)) if _begins_an_item(tokens, place)]
    for start, end in zip([0, *starts], [*starts, len(tokens)], strict=True):
        yield nested(above, own if own and not starts else scope_from(tokens[start:end], statement.text))


def forbids_the_drug(statement: Statement) -> bool:
    """Not a way of giving it ("as a bolus", "daily"), more of it or for longer, or a cloudy solution."""
    heading_only = not dimensions_of(statement.own) & (PEOPLE | {"route"}) and statement.has("conditional")
    return not (
        statement.has("manner")
        or (not statement.own and (statement.has("interval") or _DAILY.search(statement.text)))
        or has_wording(statement.text, "beyond")
        or (heading_only and statement.has("preparation"))
    )


def _is_beside_a_dose(statement: Statement, monograph: Monograph) -> bool:
    """Under a heading that gives children a dose, "do not use plastic bags" is no ban on children."""
    above = {each for each in statement.scope if each not in statement.own}
    names_nobody = not dimensions_of(statement.own) & (PEOPLE | {"route", "sex"})
    is_dosed = any(above <= {*each.scope} for each in monograph.regimens)
    return names_nobody and bool(statement.own) and is_dosed and statement in monograph.dosage


def _has_a_dose_for_it(ban: Statement, fitting: Fitting) -> bool:
    """All that it has of the patient's is a medicine or a genotype that has a dose of its own.

    So the ban must depend on the rest of its words.
    """
    named = fitting.matched(ban.scope)
    is_special = any(word[0] == "*" or word in fitting.patient.alongside for word in fitting.patient.words)
    if not (named and is_special and words_of(ban.scope) - named) or dimensions_of(ban.scope) & PEOPLE:
        return False
    dosed = (fitting.matched(each.scope) for each in fitting.possible(fitting.monograph.regimens))
    return any(named <= its for its in dosed) and fitting.patient.allergens.isdisjoint(named)


def _is_an_exception(statement: Statement, fitting: Fitting) -> bool:
    """ "Older children may have the adult dose" stands among the contraindications, and is none."""
    return not fitting.matched(statement.scope) and permits(statement.text, fitting.monograph)


def _kept_for_the_older(fitting: Fitting) -> Iterator[Statement]:
    """ "The tablets are suitable only for children over 12" forbids them to a child of 8."""
    monograph, age = fitting.monograph, fitting.patient.age
    for each in (*monograph.dosage, *monograph.indications) if fitting.patient.is_child else ():
        ages = spans_of(each.own, "age")
        if each.has("only") and ages and all(age.high <= span.low for span in ages):
            yield each


def _may_be_touched(fitting: Fitting) -> bool:
    """Whether anything that forbids has the question's route or one of its clinical words."""
    patient, monograph = fitting.patient, fitting.monograph
    if patient.choices.get("route"):
        read = monograph.may_forbid(lambda _: True)
        return any("route" in dimensions_of(each.scope) or fitting.matched(each.scope) for each in read)
    clinical = patient.words.keys() - patient.everyday
    return bool(clinical) and any(
        fitting.matched(each.scope) for each in monograph.may_forbid(fitting.may_name)
    )


def prohibitions(fitting: Fitting) -> list[Prohibition]:
    """The strongest first."""
    patient, monograph, judge = fitting.patient, fitting.monograph, _Judge(fitting)
    if not patient.is_described and not _may_be_touched(fitting):
        return []
    found = []
    items = monograph.contraindications
    for statement in (*items, *filter(forbids_the_drug, monograph.cautions)):
        scopes = [statement.own] if _is_beside_a_dose(statement, monograph) else _items(statement)
        forces = [force for item in scopes if (force := judge.force(item, listed=statement in items))]
        if patient.allergic and not patient.allergens and statement.has("allergy") and statement in items:
            # With no other name in the question, the allergy is to this drug.
            forces.append("may_apply" if patient.words else "applies")
        if forces and _has_a_dose_for_it(statement, fitting):
            forces = ["conditional"]
        elif fitting.is_another_genotype(words_of(statement.scope)):
            # Those that it names may be only examples.
            forces = ["may_apply" if force == "applies" else force for force in forces]
        if forces and not _is_an_exception(statement, fitting):
            found.append(Prohibition(statement, min(forces, key=_ORDER.index)))
    found += [Prohibition(each, "may_apply") for each in _kept_for_the_older(fitting)]
    # An exception among the contraindications does not lift another that applies.
    outright = [each for each in found if not permits(each.statement.text, monograph)]
    if any(each.force == "applies" for each in outright):
        found = outright
    return sorted(found, key=lambda each: _ORDER.index(each.force))
