"""What the source says, outside the chosen regimens, of people of the patient's age, weight or sex.

A rule can be worded in any way and stand in any section, so a sentence is found by whom it mentions. One
that singles the patient out counts against the usual dose unless it is shown to be harmless.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from assay.ask.domains.drugs.clauses import Statement
from assay.ask.domains.drugs.fit import Fit, Fitting
from assay.ask.domains.drugs.impairments import IMPAIRMENTS, has_figures, is_for_the_elderly
from assay.ask.domains.drugs.lexicon import ADULT, VAGUE_INJECTIONS, has_wording
from assay.ask.domains.drugs.mentions import MIDDLE_AGE, Mention, Mentions, bands_of, names_people
from assay.ask.domains.drugs.monograph import TERSE
from assay.ask.domains.drugs.prohibitions import forbids_the_drug, permits
from assay.ask.domains.drugs.scopes import (
    CHILD,
    PEOPLE,
    dimensions_of,
    phrases_of,
    spans_of,
    values_of,
    words_of,
)
from assay.ask.domains.drugs.standing import is_initial, is_maintenance
from assay.ask.domains.drugs.topics import is_harmless, names_another_condition
from assay.ask.domains.drugs.uses import Uses
from assay.ask.language.ranges import Span

Effect = Literal["bars", "changes", "remarks", "unread"]

_OF_EVENTS = frozenset(["adverse_reactions", "overdose", "pregnancy", "lactation"])
_OF_RULES = frozenset(["precautions", "boxed_warning", "populations", "administration", "dosage"])
_OF_ANY_ITEM = frozenset(["route", "aim", "sex", "pregnancy", "breastfeeding"])


@dataclass(frozen=True)
class Provisos:
    bars: list[Statement] = field(default_factory=list)  # these may mean that the drug is not to be given
    changes: list[Statement] = field(default_factory=list)  # and these that the dose is another
    remarks: list[Statement] = field(default_factory=list)  # caution, or rules for unmentioned conditions
    unread: list[Statement] = field(default_factory=list)  # nothing shows that these are harmless


def _is_a_share(note: Statement) -> bool:
    """ "Smokers need double the dose": whoever it is for, the patient was not shown not to be one."""
    text = note.text
    is_of_the_dose = (has_wording(text, "doses", "needs") or len(text) < TERSE) and not note.figures
    is_an_event = note.has("conditional") or note.has("report") or note.has("preparation")
    return (
        has_wording(text, "share") and is_of_the_dose and not is_an_event and not has_wording(text, "splits")
    )


def _is_continuous(statement: Statement) -> bool:
    return statement.dose is not None and statement.dose.basis in ("minute", "hour")


def _names_an_illness(statement: Statement) -> bool:
    """Any word of the indications may pass for one, even "licensed"."""
    return any(phrase.known for phrase in phrases_of(statement.scope)) or len(words_of(statement.scope)) > 1


class _Judge:
    def __init__(self, fitting: Fitting, uses: Uses, regimens: list[Statement]) -> None:
        self._fitting, self._uses, self._regimens = fitting, uses, regimens
        self._patient, self._monograph = fitting.patient, fitting.monograph
        self._mentions = Mentions(fitting.patient, regimens)
        self._in_dosage = set(self._monograph.dosage)

    def _facets(self, statement: Statement) -> tuple[str, ...]:
        return self._monograph.book.passages[statement.passage].facets

    def _sentence(self, statement: Statement) -> str:
        return " ".join(each.text for each in self._monograph.sentence_of(statement))

    def _refuses(self, statement: Statement) -> bool:
        """In any clause of its sentence."""
        clauses = self._monograph.sentence_of(statement)
        return any(each.has("forbids") or has_wording(each.text, "refuses") for each in clauses)

    def _holds_otherwise(self, statement: Statement) -> bool:
        """In a list, such as "the frail and the elderly", few conditions hold for every item.

        In a warning, "liver failure" may be the harm, and no condition.
        """
        is_loose = statement.has("either") or statement.has("both") or statement not in self._in_dosage
        wanted = _OF_ANY_ITEM if is_loose else _OF_ANY_ITEM | {"words", *PEOPLE} - {"age", "weight"}
        wanted |= set(IMPAIRMENTS) if statement.kind == "forbids" else set()
        # A heading that may have ended shows nothing.
        rest = [each for each in statement.scope if each.sure and each.dimensions <= wanted]
        if self._patient.is_child and not statement.has("age") and not statement.has("group"):
            rest += [
                each for each in statement.scope if each.heading and each.sure and each.dimensions == {"age"}
            ]
        return self._fitting.stated(tuple(rest)) is not Fit.EXCLUDED

    def _bears_on_the_use(self, statement: Statement) -> bool:
        """A rule that stands after the last illness of a list may be meant for them all."""
        if not statement.dose or is_for_the_elderly(statement):
            statement = statement.surely
        is_a_rule = statement.kind == "note" and not statement.figures and statement.has("weight")
        is_for_any_use = is_a_rule and not self._patient.is_child
        return is_for_any_use or not self._uses.is_for_another(statement, self._regimens)

    def _has_another_amount(self, statement: Statement) -> bool:
        dosed = {figure.amount.value for each in self._regimens for figure in each.figures}
        amounts = {each.amount.value for each in statement.figures if each.role != "unrelated"}
        return bool(amounts - dosed or (statement.limits and names_people(statement)))

    def _has_another_interval(self, statement: Statement) -> bool:
        theirs = self._monograph.frequency(statement, own=True)
        ours = list(filter(None, map(self._monograph.frequency, self._regimens)))
        is_an_order = has_wording(statement.text, "giving", "doses", "interval") and not statement.figures
        return bool(theirs and ours and is_an_order and not any(map(theirs.overlaps, ours)))

    def _is_exact_change(self, statement: Statement) -> bool:
        """It has another amount, another interval, or a share of the dose."""
        is_terse = (statement in self._in_dosage or self._monograph.is_short) and names_people(statement)
        is_of_the_dose = is_terse or statement.has("step") or has_wording(statement.text, "doses")
        is_a_share = has_wording(statement.text, "share") and is_of_the_dose
        return is_a_share or self._has_another_amount(statement) or self._has_another_interval(statement)

    def _is_an_exact_order(self, statement: Statement) -> bool:
        return has_wording(statement.text, "directs", "needs") and self._is_exact_change(statement)

    def _changes_the_dose(self, statement: Statement) -> bool:
        """Outside the dosage section, nearly every label says that the elderly begin at the low end."""
        text, in_dosage = statement.text, statement in self._in_dosage
        if statement.has("ideal_weight") or statement.kind == "as_adult":
            return True
        if not (in_dosage and names_people(statement)):
            is_placed = in_dosage or names_people(statement) or "populations" in self._facets(statement)
            is_terse = len(text) < TERSE and has_wording(text, "share", "prescribes")
            is_an_order = is_terse or bool(statement.limits) or has_wording(text, "directs", "orders")
            is_stepped = statement.has("step") and has_wording(text, "doses") and has_wording(text, "orders")
            return (
                is_placed
                and is_an_order
                and (self._is_exact_change(statement) or (is_stepped and not in_dosage))
            )
        is_lowered = statement.has("step") and not has_wording(text, "raises")
        is_altered = (is_lowered or has_wording(text, "alters")) and has_wording(text, "doses", "needs")
        return (is_altered and " may " not in text and statement.kind != "forbids") or self._is_exact_change(
            statement
        )

    def _bans(self, statement: Statement) -> bool:
        """It refuses the drug, and not only a dose of it or a way of giving it."""
        is_of_the_drug = not has_wording(statement.text, "doses") and not statement.figures
        is_given = has_wording(
            self._sentence(statement), "giving", "bans"
        ) or "contraindications" in self._facets(statement)
        return self._refuses(statement) and is_of_the_drug and is_given and forbids_the_drug(statement)

    def _is_only_told(self, statement: Statement) -> bool:
        """It tells of a study, or of how the drug is handled."""
        headings = " ".join(self._monograph.book.passages[statement.passage].context[-2:]).lower()
        is_told = statement.has("report") or ("monitoring" in headings and not statement.figures)
        return statement.has("manner") or (is_told and not self._refuses(statement))

    def _is_routine(self, statement: Statement) -> bool:
        """It reassures, tells of an event, or allows the very use that was asked about."""
        facets = self._facets(statement)
        reassures = has_wording(statement.text, "reassures") and not has_wording(
            statement.text, "concedes", "refuses"
        )
        is_the_use = bool(self._fitting.matched(statement.own) - self._patient.alongside)
        is_the_use |= not self._refuses(statement) and any(
            (each.passage, each.sentence) == (statement.passage, statement.sentence)
            and statement.span < each.span
            for each in self._regimens
        )
        is_aside = statement.passage in self._monograph.asides
        # "From 2 years of age" takes the child in.
        is_met = self._patient.is_child and all(
            span.high > MIDDLE_AGE for name, span in bands_of(statement) if name == "age"
        )
        is_met = (
            is_met and names_people(statement) and not (statement.has("weight") or statement.has("denies"))
        )
        return reassures or is_the_use or is_aside or is_met or not _OF_EVENTS.isdisjoint(facets[:1])

    def _of_a_group(self, statement: Statement) -> Effect | None:
        """Much is said of women, children and the elderly, so only a ban or another dose counts."""
        is_for_some = has_wording(statement.text, "having") and bool(self._fitting.doubts(statement))
        if self._changes_the_dose(statement):
            in_dosage = statement in self._in_dosage
            is_sure = not is_for_some and (
                in_dosage or not statement.dose or len(words_of(statement.own)) < 4
            )
            return "changes" if is_sure else "remarks" if in_dosage else None
        is_taken_in = statement.has("group") and any(
            has_figures(each.scope, ["age"]) for each in self._regimens
        )
        is_listed = "contraindications" in self._facets(statement) and self._patient.age.low < MIDDLE_AGE
        if is_listed and self._mentions.names_their_sex(statement):
            return "bars"
        is_a_ban = (
            names_people(statement)
            and self._bans(statement)
            and has_wording(self._sentence(statement), "refuses", "bans")
        )
        if is_a_ban and not (is_for_some or is_taken_in):
            return "bars"
        return (
            "remarks"
            if statement in self._in_dosage and names_people(statement) and not is_for_some
            else None
        )

    def _of_unread_people(self, statement: Statement) -> Effect | None:
        is_a_ban = statement.kind == "forbids" and forbids_the_drug(statement)
        if is_a_ban or self._bans(statement) or "contraindications" in self._facets(statement):
            return None if has_wording(statement.text, "having") and not statement.has("age") else "bars"
        in_dosage = statement in self._in_dosage
        is_a_rule = not self._is_routine(statement) if in_dosage else self._is_an_exact_order(statement)
        return "changes" if is_a_rule else None

    def _of_a_band(self, statement: Statement) -> Effect | None:
        if statement.forbids_first(self._patient.span):
            return "bars"
        if self._changes_the_dose(statement):
            return "changes"
        if not names_people(statement):
            return None
        if self._bans(statement):
            return "bars"
        if self._is_routine(statement):
            return None
        if has_wording(statement.text, "cautions"):
            return "remarks"
        return "changes" if statement in self._in_dosage else "bars"

    def _of_a_share(self, note: Statement) -> Effect | None:
        """It leads only where it is surely for this patient, and otherwise follows the usual dose."""
        if note.has("ideal_weight") and self._fitting.matched(note.scope) and self._fitting.of(note):
            return "changes"
        if not _is_a_share(note) or not self._fitting.of(note) or self._mentions.is_for_another_age(note):
            return None
        is_for_some = any(each.mode == "plain" and each.dimensions <= {"sex", "words"} for each in note.own)
        is_for_a_phase = values_of(note.own, "phase") == {"initial"} and " may " not in note.text
        is_an_order = is_for_a_phase or (is_for_some and has_wording(note.text, "needs"))
        is_theirs = (
            is_for_a_phase or self._fitting.matched(note.own) or self._fitting.stated(note.own) is Fit.FITS
        )
        if is_an_order and is_theirs:
            return "changes"
        # A bare noun may be a word for this patient.
        is_for_others = has_wording(note.text, "having") or names_another_condition(note, self._fitting)
        return "unread" if is_an_order and not is_for_others else "remarks"

    def _of_a_mention(self, statement: Statement) -> Effect | None:
        mention = self._mentions.of(statement)
        if not mention or self._is_only_told(statement) or not self._holds_otherwise(statement):
            return None
        rules = {Mention.BROAD: self._of_a_group, Mention.UNREAD: self._of_unread_people}
        return rules.get(mention, self._of_a_band)(statement)

    def _is_for_others(self, statement: Statement) -> bool:
        """Its people, its condition or, in a label, its heading are not this patient's."""
        fitting, monograph = self._fitting, self._monograph
        if self._mentions.of(statement) is Mention.UNREAD:
            return False
        sure = tuple(each for each in statement.scope if each.sure and not words_of((each,)))
        is_apart = monograph.heading(statement) not in map(monograph.heading, self._regimens)
        is_titled = not monograph.is_short and is_apart and any(c.heading for c in fitting.doubts(statement))
        names_others = self._mentions.is_for_another_age(statement) or any(
            names_another_condition(each, fitting) for each in monograph.sentence_of(statement)
        )
        return not fitting.stated(sure) or is_titled or names_others

    def _may_be_a_rule(self, statement: Statement) -> bool:
        if statement in self._in_dosage:
            return True
        is_on_them = self._monograph.is_short or bool(self._mentions.of(statement))
        return is_on_them and _OF_RULES.issuperset(self._facets(statement))

    def _is_met(self, statement: Statement) -> bool:
        """It keeps the drug for people such as the patient, or speaks of those whom the regimens are for."""
        people = tuple(each for each in statement.own if each.dimensions <= {"age", "weight"})
        is_theirs = all(has_figures(each.scope, dimensions_of(people)) for each in self._regimens)
        takes_them_in = self._fitting.stated(people) is Fit.FITS and not self._mentions.of(statement)
        return bool(people) and takes_them_in and (is_theirs or has_wording(statement.text, "restricts"))

    def _is_unread(self, statement: Statement) -> bool:
        """It is not judged with the limits, and nothing shows it to be harmless."""
        has_an_amount = any(each.role != "unrelated" for each in statement.figures)
        is_judged = has_an_amount or statement.kind in ("unchanged", "as_adult", "limit")
        if is_judged or self._is_only_told(statement) or not self._may_be_a_rule(statement):
            return False
        is_routine = names_people(statement) and (self._is_routine(statement) or self._is_met(statement))
        may_be_theirs = self._monograph.is_short and self._mentions.of(statement) is Mention.UNREAD
        is_on_a_topic = (statement.has("group") or not may_be_theirs) and is_harmless(
            statement, self._monograph
        )
        return not (is_routine or is_on_a_topic or self._is_for_others(statement))

    def _of_the_rest(self, statement: Statement) -> Effect | None:
        """One for those who have or have had something follows the dose, as they would have said so."""
        if not self._is_unread(statement):
            return None
        is_for_some = has_wording(statement.text, "having", "history", "somebody")
        return "remarks" if is_for_some and self._mentions.of(statement) is not Mention.UNREAD else "unread"

    def _keeps_them_to_another_route(self, note: Statement) -> bool:
        """ "Toddlers must only have it by mouth" forbids them the injection."""
        theirs, ours = values_of(note.own, "route"), values_of(self._regimens[0].scope, "route")
        is_another = bool(theirs and ours) and theirs.isdisjoint(ours) and not note.dose
        return is_another and has_wording(note.text, "restricts") and self._mentions.of(note) > Mention.BROAD

    def effect(self, statement: Statement) -> Effect | None:
        if self._keeps_them_to_another_route(statement) and self._bears_on_the_use(statement):
            return "bars"
        is_ordered = statement in self._in_dosage or has_wording(statement.text, "needs")
        is_aside = statement.passage in self._monograph.asides
        is_a_note = is_ordered and statement.kind in ("note", "limit") and not is_aside
        effect = self._of_a_mention(statement) or (self._of_a_share(statement) if is_a_note else None)
        if effect is None or (effect == "remarks" and names_people(statement)):
            effect = self._of_the_rest(statement) or effect
        return effect if effect and self._bears_on_the_use(statement) else None

    def may_be_theirs(self, regimen: Statement) -> bool:
        """It is for people who were not read, as in "from puberty, 80 mg", or for their old age."""
        if self._patient.is_elderly and is_for_the_elderly(regimen) and self._fitting.of(regimen):
            return not all(each.sure for each in regimen.scope) and not is_for_the_elderly(self._regimens[0])
        return self._mentions.of(regimen) is Mention.UNREAD and not dimensions_of(regimen.scope) & PEOPLE

    def _singles_them_out(self, dose: Statement) -> bool:
        """By its own words: for their age, weight, sex, impairment or other medicine."""
        mention, matched, patient = self._mentions.of(dose), self._fitting.matched, self._patient
        chosen = tuple(condition for each in self._regimens for condition in each.surely.scope)
        organs = dimensions_of(dose.own) - dimensions_of(chosen) & set(IMPAIRMENTS) & patient.spans.keys()
        return (
            mention is Mention.UNREAD
            or (mention is Mention.NARROW and names_people(dose))
            or self._mentions.names_their_sex(dose)
            or bool(organs or matched(dose.own) & patient.alongside - matched(chosen))
        )

    def _is_given_alike(self, dose: Statement) -> bool:
        """Nothing in its route or its schedule makes it another regimen than those chosen."""
        asked, frequency = self._patient.frequency, self._monograph.frequency(dose)
        route = values_of(dose.scope, "route")
        routes = [values_of(each.scope, "route") for each in self._regimens]
        return (
            (not (asked and frequency) or asked.overlaps(frequency))
            and not (is_initial(self._regimens[0]) and is_maintenance(dose))
            and not (is_maintenance(self._regimens[0]) and is_initial(dose))
            and _is_continuous(dose) in map(_is_continuous, self._regimens)
            and any(not (route and each) or route & each for each in routes)
        )

    def is_an_exception(self, dose: Statement) -> bool:
        """It has another amount for such a patient, wherever it stands and whyever it was not chosen."""
        if not dose.dose or dose.dose.increment or dose in self._regimens or self._is_only_told(dose):
            return False
        scope = tuple(
            each for each in dose.surely.scope if each.said not in dose.text or not words_of((each,))
        )
        return (
            self._singles_them_out(dose)
            and self._is_given_alike(dose)
            and self._has_another_amount(dose)
            and bool(self._fitting.stated(scope))
            and not (self._uses.is_general(dose) and self._uses.is_for_another(dose, self._regimens))
        )

    def _thresholds(self, statement: Statement, dimension: str) -> Iterator[Span]:
        """From where on it speaks of patients, by a route of the regimens. A bare figure is a minimum."""
        routes = frozenset().union(*(values_of(each.scope, "route") for each in self._regimens))
        route = routes
        for token in statement.tokens:
            route = token.value if token.kind == "route" and token.value not in VAGUE_INJECTIONS else route
            if token.kind == dimension and (route & routes or not routes):
                yield Span(token.value.span.low, math.inf) if token.value.single else token.value.span
        if dimension == "age" and "adults only" in statement.text.lower():
            yield ADULT

    def _restricts(self, statement: Statement, dimension: str) -> bool:
        text = statement.text
        is_worded = statement in self._monograph.indications or has_wording(text, "restricts")
        is_a_cap = dimension == "weight" and has_wording(text, "doses")
        is_another_use = _names_an_illness(statement) and self._uses.is_for_another(statement, self._regimens)
        is_plain = statement.kind == "note" and not statement.figures and not has_wording(text, "refuses")
        is_plain = is_plain and "=" not in text  # as the formula for a clearance has
        is_another_use |= not self._holds_otherwise(statement)
        return is_worded and is_plain and not (is_a_cap or self._is_only_told(statement) or is_another_use)

    def unmet(self, statements: list[Statement], dimension: str) -> list[Statement]:
        """Every age or weight that is named for this use is above the patient's."""
        ours = self._mentions.measure(dimension)
        dosed = (span for each in self._regimens for span in spans_of(each.scope, dimension))
        is_of_their_group = self._patient.is_child and any(
            span != CHILD and span.high <= CHILD.high for span in dosed
        )
        if (
            ours is None
            or is_of_their_group
            or any(has_figures(each.scope, [dimension]) for each in self._regimens)
        ):
            return []
        banded = {each: spans for each in statements if (spans := list(self._thresholds(each, dimension)))}
        bands = {each: spans for each, spans in banded.items() if self._restricts(each, dimension)}
        above = [each for each, spans in bands.items() if all(ours.high <= span.low for span in spans)]
        # "By vein only from 6 years" holds, though the drug is indicated from 2.
        is_lifted = any(span.overlaps(ours) for spans in bands.values() for span in spans)
        return [each for each in above if not is_lifted or (each in self._in_dosage and "only" in each.text)]


def provisos(
    fitting: Fitting,
    uses: Uses,
    regimens: list[Statement],
    others: list[Statement],
    outranked: list[Statement],
) -> Provisos:
    """Those with an amount first. `others` are the regimens that may fit and were not chosen."""
    patient, monograph = fitting.patient, fitting.monograph
    if not regimens or not ({"age", "weight"} & patient.spans.keys() or "sex" in patient.choices):
        return Provisos()
    judge = _Judge(fitting, uses, regimens)
    notes = [each for each in monograph.dosage if each.kind in ("note", "limit", "forbids")]
    notes = [each for each in notes if each.regimen in (each, *regimens) or each.own]
    rivals = [
        each for each in others if (each.has("weight") or each.has("sex")) and not fitting.doubts(each)[1:]
    ]
    rivals += [each for each in monograph.regimens if each not in regimens and judge.may_be_theirs(each)]
    is_of_usual_age = not patient.is_child and patient.age.low < MIDDLE_AGE
    kinds = [
        "share",
        "weight",
        *["age"] * (not is_of_usual_age),
        *["child"] * patient.is_child,
        *patient.choices.get("sex", ()),
    ]
    listed = [each for each in monograph.contraindications if not permits(each.text, monograph)]
    elsewhere = [*listed, *monograph.on_people(kinds)]
    found: dict[Effect | None, list[Statement]] = defaultdict(list)
    for statement in sorted(dict.fromkeys([*notes, *rivals, *elsewhere]), key=lambda each: not each.figures):
        found[judge.effect(statement)].append(statement)
    doses = (*monograph.dosage, *monograph.amounts_elsewhere) if monograph.is_short else ()
    found["changes"] += [
        each for each in filter(judge.is_an_exception, doses) if each not in (*found["changes"], *outranked)
    ]
    stated = [each for each in (*notes, *monograph.indications, *elsewhere) if each not in listed]
    unmet = [*judge.unmet(stated, "age") * patient.is_child, *judge.unmet(stated, "weight")]
    return Provisos([*unmet[:1], *found["bars"]], found["changes"], found["remarks"], found["unread"])
