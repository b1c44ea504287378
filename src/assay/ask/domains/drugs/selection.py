"""Which regimens are left for the patient, once those that do not fit and those that others outrank are
out.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import filterfalse
from typing import Literal

from assay.ask.domains.drugs.clauses import Statement
from assay.ask.domains.drugs.figures import SINGLE_DOSE
from assay.ask.domains.drugs.fit import Fit, Fitting
from assay.ask.domains.drugs.impairments import (
    IMPAIRMENTS,
    has_figures,
    impairments,
    is_for,
    is_for_the_elderly,
    statements_for,
)
from assay.ask.domains.drugs.lexicon import has_wording
from assay.ask.domains.drugs.mentions import Mention, Mentions
from assay.ask.domains.drugs.patient import ELDERLY_FROM
from assay.ask.domains.drugs.provisos import Provisos, provisos
from assay.ask.domains.drugs.scopes import (
    CHILD,
    PEOPLE,
    Measure,
    atoms_of,
    dimensions_of,
    spans_of,
    values_of,
    words_of,
)
from assay.ask.domains.drugs.standing import (
    is_a_change,
    is_a_remark,
    is_a_speed,
    is_an_increment,
    is_debris,
    is_initial,
    is_maintenance,
    phases,
    prescribes,
)
from assay.ask.domains.drugs.tables import UnreadTables
from assay.ask.domains.drugs.uses import Uses
from assay.ask.language.ranges import JUST, Span

# `adjusted`: the source changes the dose for this patient, and states none.
Outcome = Literal["one", "several", "adjusted", "other_use", "other_route", "other_patient", "no_regimens"]

LIFE = Span(0, 150)
YOUNG_INFANT = 0.25  # years


@dataclass(frozen=True)
class Selection:
    outcome: Outcome
    regimens: list[Statement] = field(default_factory=list)  # the best first
    later: list[Statement] = field(default_factory=list)  # the maintenance that follows a starting dose
    adjustments: list[Statement] = field(default_factory=list)  # what the source says for such a patient
    provisos: Provisos = field(default_factory=Provisos)  # and for one of that age, weight or sex
    presumed: bool = False  # regimens were put aside only because the question's words are not theirs


def _prefer(statements: list[Statement], wanted: Callable[[Statement], bool]) -> list[Statement]:
    """All of them, when none is wanted."""
    return [each for each in statements if wanted(each)] or statements


def _is_for_children(statement: Statement) -> bool:
    return any(CHILD.contains(span) for span in spans_of(statement.scope, "age"))


class Selector:
    def __init__(self, fitting: Fitting) -> None:
        self._fitting, self._patient, self._monograph = fitting, fitting.patient, fitting.monograph
        self.uses = Uses(fitting)
        self.impairments = impairments(fitting)
        self.tables = UnreadTables(fitting, self.uses, self.impairments)

    def _ages(self, statement: Statement) -> Span:
        """The band that the patient falls in."""
        found = LIFE
        # A heading on the elderly is one of the last, and is easily taken to govern what follows it.
        scope = tuple(each for each in statement.scope if each.sure or not self._patient.is_elderly)
        for atom in atoms_of(scope, "age"):
            spans = (
                [span for span in atom.spans if span.overlaps(self._patient.age)]
                if isinstance(atom, Measure)
                else []
            )
            found = found.within(spans[0]) if spans else found
        return found

    def _is_for_a_special_case(self, statement: Statement, other: Statement) -> bool:
        """A child's band under "Meningitis" outranks nothing when meningitis was not asked about."""
        unasked = tuple(each for each in self._fitting.doubts(statement) if each.heading)
        return self._patient.is_child and bool(words_of(unasked) - words_of(other.scope))

    def _is_narrower(self, statement: Statement, other: Statement) -> bool:
        """A regimen for the elderly outranks that for adults, and one for neonates that for children."""
        ours, theirs, patient = self._ages(statement), self._ages(other), self._patient
        is_an_exception = statement.kind == "as_adult" or self._monograph.is_a_footnote(statement)
        for_any_use = not self.uses.names_one(statement) and (patient.is_elderly or is_an_exception)
        same_use = self.uses.matched(statement) or not self.uses.differ(statement, other)
        as_apt = for_any_use or (same_use and self.uses.matched(other) <= self.uses.matched(statement))
        if not ours.contains(patient.age) or not as_apt or self._is_for_a_special_case(statement, other):
            return False
        # "2 to 4 years" and "4 to 6 years" meet at the fourth birthday.
        begins = (
            abs(ours.low - patient.age.low) < JUST
            and abs(theirs.high - patient.age.low) < 2 * JUST < ours.high - theirs.high
        )
        special = (
            (ours.low >= ELDERLY_FROM or ours.high <= YOUNG_INFANT + JUST)
            and ours != theirs
            and theirs.contains(ours)
        )
        weighed = ["weight" in dimensions_of(each.scope) for each in (statement, other)]
        # A child's band of weight for tablets leaves the rate for the liquid standing.
        other_form = patient.is_child and values_of(statement.scope, "form") != values_of(other.scope, "form")
        by_weight = weighed == [True, False] and not other_form and self._fitting.of(statement) is Fit.FITS
        return (
            begins
            or special
            or (
                by_weight
                and patient.weight is not None
                and (not patient.is_child or ours == theirs or is_an_exception)
            )
        )

    def _singles_out(self, statement: Statement, other: Statement) -> bool:
        """It is for people of the patient's age, weight or sex, and the other is for more than them."""
        ours, theirs, patient = self._ages(statement), self._ages(other), self._patient
        is_special = patient.is_child or ours.low >= ELDERLY_FROM
        by_age = is_special and ours != theirs and theirs.contains(ours) and ours.contains(patient.age)
        if self._is_for_a_special_case(statement, other):
            return False
        named = dimensions_of(statement.scope) - dimensions_of(other.scope)
        named -= {"sex"} if self._fitting.doubts(statement) else set()
        return by_age or any(
            name in patient.spans or name in patient.choices for name in named & {"weight", "sex"}
        )

    def _steps_of(self, regimens: list[Statement]) -> list[Statement]:
        return [each for each in self._readable if each.head in regimens and each.dose]

    def _for_later(self, left: list[Statement]) -> list[Statement]:
        """A first or only dose never stands in for a later one. What goes on from it may."""
        steps = self._steps_of(left)
        kept_up = [each for each in steps if "maintenance" in phases(each) and not is_an_increment(each)]
        unphased = [
            each for each in left if not is_initial(each) and self._monograph.frequency(each) != SINGLE_DOSE
        ]
        return [*filter(is_maintenance, left)] or kept_up or unphased or [*filterfalse(is_initial, steps)][:1]

    def _for_the_start(self, left: list[Statement]) -> list[Statement]:
        """A target or maintenance dose is many times the first, and never stands in for it."""
        early = [each for each in left if not (is_maintenance(each) or has_wording(each.text, "later"))]
        return [*filter(is_initial, early)] or [*filter(is_initial, self._steps_of(left))][:1] or early

    def _of_the_phase(self, left: list[Statement]) -> list[Statement]:
        if self._patient.asks("phase", "maintenance"):
            return self._for_later(left)
        return self._for_the_start(left) if self._patient.asks("phase", "initial") else left

    def _distinct(self, left: list[Statement]) -> list[Statement]:
        """The best first, and each once: a label may say the same twice."""
        fitting, mentions = self._fitting, Mentions(self._patient, left)
        kept: dict[object, list[Statement]] = {}
        ranked = sorted(
            left,
            key=lambda each: (
                self.uses.needs_another_illness(each),
                -len(self.uses.matched(each)),
                -len(self.uses.spoken(each)),
                mentions.of(each) is not Mention.UNREAD,
                -sum(self._singles_out(each, other) for other in left),
                not self.uses.resembles(each),
                is_a_change(each),
                not prescribes(each),
                bool(fitting.doubts(each)),
                -fitting.of(each),
            ),
        )
        for each in ranked:
            dose = each.dose and (each.dose.amount.value, each.dose.basis == "day")
            bands = frozenset(doubt for doubt in fitting.doubts(each) if doubt.dimensions <= PEOPLE)
            same = kept.setdefault(
                (dose, self._monograph.frequency(each), values_of(each.scope, "route"), bands), []
            )
            same += [each] * all(self.uses.differ(each, other) for other in same)
        return [each for each in ranked if any(each in same for same in kept.values())]

    def _stated_first(self, left: list[Statement]) -> list[Statement]:
        """One that surely fits and names the route or the child's age outranks one that may be for any."""
        asked = {"route": "route" in self._patient.choices, "age": self._patient.is_child}
        for name in filter(asked.get, asked):
            sure = [each for each in left if self._fitting.of(each) is Fit.FITS]
            if naming := [{*each.scope} for each in sure if name in dimensions_of(each.scope)]:
                distinct = [each for each in sure if not any({*each.scope} < scope for scope in naming)]
                left = [each for each in left if each in distinct or name in dimensions_of(each.scope)]
        return left

    def _without(self, left: list[Statement], is_weak: Callable[[Statement], bool]) -> list[Statement]:
        """A weak one gives way only to one that has all that it has of the use and of the patient."""
        sound, matched = list(filterfalse(is_weak, left)), self.uses.matched

        def gives_way(weak: Statement) -> bool:
            alike = (each for each in sound if matched(weak) <= matched(each))
            may_stand = self._patient.is_elderly or (self._monograph.is_short and not weak.has("report"))
            return any(not (may_stand and self._singles_out(weak, each)) for each in alike)

        return [each for each in left if each in sound or not gives_way(each)]

    def _without_footnotes_of_others(self, left: list[Statement]) -> list[Statement]:
        monograph = self._monograph
        cells = [each for each in left if not monograph.is_a_footnote(each)]
        return [
            each
            for each in left
            if not cells or not all(monograph.is_anothers_footnote(each, c) for c in cells)
        ]

    def _is_a_harder_case(self, statement: Statement, usual: Statement) -> bool:
        """Beside the dose for the elderly, a higher one for a case that was not named, as "resistant" is."""
        doubts = self._fitting.doubts
        if not (statement.dose and usual.dose and is_for_the_elderly(usual)):
            return False
        (_, high, unit), (_, usual_high, its_unit) = statement.dose.amount.value, usual.dose.amount.value
        is_unnamed = {*doubts(statement)} > {*doubts(usual)}
        return (
            is_unnamed
            and unit == its_unit
            and high > usual_high
            and not any(map(self.uses.is_a_use, doubts(statement)))
        )

    def _strongest(self, left: list[Statement]) -> list[Statement]:
        """Without those that only comment on a dose, where another prescribes one."""
        monograph, doubts = self._monograph, self._fitting.doubts
        # Gout is treated unless the question says that it is to be prevented.
        left = _prefer(left, lambda each: not any(doubt.dimensions == {"aim"} for doubt in doubts(each)))
        # "If the count falls, reduce to 4 mg" and "for suppression, 1 mg may do" are for cases not named.
        left = self._without(left, lambda each: is_a_change(each) and bool(doubts(each)))
        if not all(map(doubts, left)):
            left = self._without(left, lambda each: each.has("hedge") and bool(doubts(each)))
        if forms := self._patient.choices.get("form", frozenset()) - {"solid"}:
            left = _prefer(left, lambda each: bool(forms & values_of(each.scope, "form")))
        left = self._without(left, lambda each: each.has("report") or is_a_speed(each))
        if any(prescribes(each) and not is_a_remark(each, monograph) for each in left):
            left = self._without(left, lambda each: is_a_remark(each, monograph))
        if self._patient.is_elderly:
            left = [each for each in left if not any(self._is_a_harder_case(each, other) for other in left)]
        if len(left) > 1:
            left = _prefer(left, lambda each: not self.uses.is_disowned(each))
        if asked := self._patient.frequency:
            left = _prefer(left, lambda each: asked.overlaps(monograph.frequency(each) or asked))
        return self._stated_first(left)

    def _may_take_the_lead(self, statement: Statement) -> bool:
        """It is for nothing that the patient was not said to have, and is no step up or down."""
        is_for_them = is_for(statement, IMPAIRMENTS) == bool(self.impairments)
        unmet = (each for each in self._fitting.doubts(statement) if each in statement.own)
        is_for_some = has_wording(statement.text, "having")
        is_supposed = any(is_for_some or not self._fitting.matched((each,)) for each in unmet)
        is_supposed |= statement.kind == "step" and bool(
            self._monograph.book.passages[statement.passage].doubts
        )
        return (
            statement in self._readable and is_for_them and not is_supposed and not is_an_increment(statement)
        )

    def _is_for_it_by_another_route(self, dose: Statement, leader: Statement) -> bool:
        """The illness is named only where the drug is given in another way, as colitis is by mouth."""
        theirs, ours = (values_of(each.scope, "route") for each in (dose, leader))
        is_named = self.uses.spoken(dose) & self._patient.terms and not self.uses.spoken(leader)
        return bool(is_named and theirs and ours and theirs.isdisjoint(ours))

    def _answering(self, regimens: list[Statement], outranked: list[Statement]) -> list[Statement]:
        """A dose leads only if no other has more of what the question named.

        One that has, and cannot be read, leaves none. So does one for other people, though a dose for
        children takes nothing from an adult.
        """
        leader = max([*regimens[:1], *outranked], key=lambda each: len(self.uses.spoken(each)), default=None)
        fuller = self.uses.fuller(leader if regimens else None)
        doses = [each for each in fuller if each.dose and each not in outranked]
        if regimens and (phase := self._patient.choices.get("phase", frozenset()) & phases(regimens[0])):
            doses = [each for each in doses if phase & phases(each)]
        if best := self._distinct(self._of_the_phase([*filter(self._may_take_the_lead, doses)])):
            return [each for each in best if self.uses.spoken(each) >= self.uses.spoken(best[0])]
        if not regimens:
            # Some labels state their one dose as a maximum.
            has_none = all(is_for(each, IMPAIRMENTS) for each in self._monograph.regimens)
            named = (each for each in fuller if self._fitting.matched(each.own))
            limits = (each for each in (self._readable if has_none else named) if each.kind == "limit")
            return [
                each for each in limits if self._may_take_the_lead(each) and self._fitting.unstated(each)
            ][:1]
        usual = [each for each in doses if not (self.impairments or is_for(each, IMPAIRMENTS))]
        if any(self._is_for_it_by_another_route(each, regimens[0]) for each in usual):
            return []
        possible = self._fitting.possible(usual)
        is_unreadable = any(each not in self._readable for each in possible)
        others = [each for each in usual if self.uses.matched(each) and not possible]
        is_for_others = any(self._patient.is_child or not _is_for_children(each) for each in others)
        return [] if is_unreadable or is_for_others else regimens

    def _limits_for_the_use(self, regimens: list[Statement]) -> list[Statement]:
        """ "In meningitis, at most 3 g" is all that some labels say of a use."""
        fuller = self.uses.fuller(regimens[0]) if regimens else []
        limits = (each for each in fuller if each.kind == "limit" and self._fitting.matched(each.own))
        return [*filter(self._may_take_the_lead, limits)]

    def _narrowed(
        self, left: list[Statement], adjustments: list[Statement], *, presumed: bool = False
    ) -> Selection:
        left = self._without_footnotes_of_others(left)
        wider = [each for each in left if any(self._is_narrower(other, each) for other in left)]
        left = self._strongest(self._of_the_phase([each for each in left if each not in wider]))
        first = (
            left if "phase" in self._patient.choices else _prefer(left, lambda each: not is_maintenance(each))
        )
        later = [each for each in left if each not in first]
        regimens = self._answering(self._distinct(first), wider)
        others = [
            each
            for each in self._candidates
            if each not in (*left, *wider, *regimens)
            and not (self._monograph.is_a_footnote(each) or is_for(each, IMPAIRMENTS))
            and self.uses.may_share_a_use(each, regimens)
        ]
        rules = provisos(self._fitting, self.uses, regimens, others, wider)
        outcome: Outcome = "one" if len(regimens) == 1 else "several" if regimens else "other_patient"
        adjustments = [*adjustments, *self._limits_for_the_use(regimens)]
        return Selection(outcome, regimens, later, adjustments, rules, presumed)

    @cached_property
    def _readable(self) -> list[Statement]:
        """All that may be for this patient, and is no scrap of a table."""
        possible = self._fitting.possible(self._monograph.dosage)
        return [each for each in possible if not (is_debris(each) or self._monograph.is_garbled(each))]

    @cached_property
    def _candidates(self) -> list[Statement]:
        """With any step that is for just what was asked: "for burns, up to 3 mg/kg may be used"."""
        matched = self.uses.matched

        def is_asked_for(step: Statement) -> bool:
            return step.kind == "step" and not is_an_increment(step) and matched(step) > matched(step.regimen)

        return [each for each in self._readable if each.kind in ("dose", "as_adult") or is_asked_for(each)]

    def is_for_others(self, statement: Statement) -> bool:
        """It is a dose for another patient or another use, and is never shown."""
        is_a_dose = statement.kind in ("dose", "step")
        return is_a_dose and (not self._fitting.of(statement) or self.uses.is_for_another(statement, []))

    def _needs_no_impairment(self, statement: Statement) -> bool:
        """A regimen "for the elderly and in kidney disease" is also for an old patient with sound kidneys."""
        impaired = [each for each in statement.scope if not each.dimensions.isdisjoint(IMPAIRMENTS)]
        otherwise = all(self._fitting.sets_apart(each, ("age", "weight")) for each in impaired)
        # Words beside an impairment that were not read, as in "class A or B", take in nobody else.
        doubts = [each for each in self._fitting.doubts(statement) if each in impaired]
        takes_in_the_healthy = (
            not self.impairments and self.uses.names_one(statement) and all(map(self.uses.is_a_use, doubts))
        )
        return otherwise or takes_in_the_healthy or self._fitting.may_be_one_of_a_list(statement)

    def _usual(self, candidates: list[Statement], adjustments: list[Statement]) -> Selection:
        usual = [
            each for each in candidates if not is_for(each, IMPAIRMENTS) or self._needs_no_impairment(each)
        ] or ([] if self.impairments else candidates)
        left = self.uses.best(usual, candidates)
        put_aside = any(self.uses.is_for_another(each, []) for each in usual)
        presumed = put_aside and not any(map(self.uses.matched, left))
        return self._narrowed(left, adjustments, presumed=presumed)

    def _why_none(self, candidates: list[Statement]) -> Outcome:
        asked, routes = self._patient.choices.get("route"), self._monograph.routes
        if asked and routes and not asked & routes:
            return "other_route"
        return (
            "other_use"
            if candidates
            and self._patient.words
            and not any(map(self.uses.matched, self._monograph.regimens))
            else "other_patient"
        )

    def select(self) -> Selection:
        if not self._monograph.regimens:
            return Selection("no_regimens")
        if self.uses.is_off_label:
            return Selection("other_use")
        candidates, names = self._candidates, self.impairments
        about = [
            each
            for each in statements_for(self._fitting, names)
            if not self.uses.is_for_another(each, candidates)
        ]
        notes = [each for each in about if each not in candidates]
        unchanged = bool(about) and about[0].kind == "unchanged" and self._fitting.of(about[0]) is Fit.FITS
        if not unchanged and (
            adjusted := self.uses.best([each for each in about if each in candidates], candidates)
        ):
            adjusted = _prefer(adjusted, lambda each: "dialysis" in dimensions_of(each.scope))
            selection = self._narrowed(_prefer(adjusted, lambda each: has_figures(each.own, names)), notes)
            if not selection.regimens:
                return Selection("adjusted", adjustments=adjusted)  # Only a later dose is stated for them.
            return Selection("other_patient") if self.tables.outweigh(selection.regimens) else selection
        selection = self._usual(candidates, notes)
        if notes and not unchanged and ({"kidney", "liver", "dialysis"} & {*names} or not selection.regimens):
            return Selection("adjusted", selection.regimens, adjustments=notes)
        if self.tables.have_the_dose(selection.regimens):
            return Selection("other_use")
        return selection if selection.regimens else Selection(self._why_none(candidates))

    def is_overruled(self, statement: Statement, adjustments: list[Statement]) -> bool:
        """It passes a limit that is set for this patient, or runs several doses together."""
        if statement.doubtful and len(statement.figures) > 2 and self._patient.is_described:
            return True
        ceilings = [
            figure.amount.value
            for each in adjustments
            if each is not statement and self._fitting.of(each)
            for figure in each.limits
        ]
        ours = (figure.amount.value for figure in statement.figures if figure.role != "unrelated")
        return any(unit == its and high > top for _, high, unit in ours for _, top, its in ceilings)

    def maxima(self, regimens: list[Statement]) -> list[Statement]:
        """The limits that hold for these regimens, the most to the point first."""
        limits = [each for each in self._fitting.possible(self._monograph.dosage) if each.limits]
        limits = [
            each
            for each in limits
            if self.uses.matched(each) or not self._fitting.doubts(each) or each.regimen in regimens
        ]
        limits = [
            each
            for each in limits
            if not each.head or each.regimen in regimens or not each.own or each.regimen.has("report")
        ]

        def rank(statement: Statement) -> tuple[int, ...]:
            special = is_for_the_elderly(statement) or is_for(statement, self.impairments)
            speed = all(figure.basis in ("minute", "hour") for figure in statement.limits)
            outright = any(
                token.kind == "limit" and statement.text[token.start : token.end] != "up to"
                for token in statement.tokens
            )
            return (
                special,
                len(self.uses.matched(statement)),
                not speed,
                self._fitting.of(statement),
                outright,
            )

        limits = [each for each in limits if not self.uses.is_for_another(each, regimens)]
        return sorted(limits, key=rank, reverse=True) or self._highest(regimens)

    def _highest(self, regimens: list[Statement]) -> list[Statement]:
        """Where no limit is stated, the highest dose that is."""
        doses = [each for each in (*regimens, *self._steps_of(regimens)) if not each.has("report")]
        amounts = {each: each.dose.amount.value for each in doses if each.dose and not each.dose.increment}
        are_comparable = len(amounts) > 1 and len({unit for *_, unit in amounts.values()}) == 1
        return [max(amounts, key=lambda each: amounts[each][1])] if are_comparable else []
