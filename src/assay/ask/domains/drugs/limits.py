"""A dose by weight held to every limit that may bear on it."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Literal, NamedTuple

from assay.ask.domains.drugs.clauses import Statement
from assay.ask.domains.drugs.figures import HOURS, Figure
from assay.ask.domains.drugs.fit import Fit, Fitting
from assay.ask.domains.drugs.lexicon import has_wording
from assay.ask.domains.drugs.scopes import dimensions_of, values_of, words_of
from assay.ask.domains.drugs.selection import Selector
from assay.ask.domains.drugs.standing import is_maintenance
from assay.ask.domains.drugs.topics import names_another_condition
from assay.ask.language.quantities import MILLIGRAMS
from assay.ask.language.ranges import Span

ADULT_KILOGRAMS = 70

_UNITS_OF_A_PRODUCT = ("ml", "tablet", "capsule")
_OF_A_DOSE = re.compile(r"(?i)dos(?:e|age)|liều|total|daily|exceed|tối đa")
_UNIT = re.compile(r"(?i)\b(?:(?:micro|mill?i)?gr?ams?|mg|mcg|units|đơn vị)\b")
_DAILY = re.compile(r"(?i)daily|a day|24 hours|mỗi ngày|/ ?(?:day|ngày)")


class Withheld(Exception):
    """`why` is a key of the wording. `shown` is what the asker should read in place of a figure."""

    def __init__(self, why: str, said: str = "", shown: Statement | None = None) -> None:
        self.why, self.said, self.shown = why, said, shown


class Limit(NamedTuple):
    statement: Statement
    figure: Figure
    # `own` and `adult` cap the dose. One that only `may` apply withholds a dose that would pass it.
    source: Literal["own", "adult", "may"]


@dataclass(frozen=True)
class Dose:
    """In milligrams, or in the rate's own unit where that is no mass."""

    low: Fraction
    high: Fraction
    unit: str
    basis: str
    times: Span | None  # a day
    capped_by: Limit | None = None
    daily_limit: tuple[Limit, Fraction] | None = None  # which the most frequent dosing would pass
    within: tuple[Limit, ...] = ()

    @property
    def most_a_day(self) -> int:
        return max(1, math.floor(self.times.high)) if self.times else 1

    @property
    def fewest_a_day(self) -> int:
        return max(1, math.floor(self.times.low)) if self.times else 1

    @property
    def in_a_day(self) -> Fraction:
        if self.basis in ("hour", "minute"):
            return self.high * 24 / HOURS[self.basis]
        return self.high * self.most_a_day if self.basis in ("dose", "") else self.high


def _unit(base: str) -> str:
    return "mg" if base in MILLIGRAMS else base


def dose_of(figure: Figure, weight: Fraction, times: Span | None) -> Dose:
    amount = figure.amount
    scale = weight if figure.by_weight else 1
    low, high, _ = amount.value
    return Dose(low * scale, high * scale, _unit(amount.base), figure.basis, times)


def _is_speed(limit: Limit, dose: Dose) -> bool:
    return limit.figure.basis in ("minute", "hour") and dose.basis not in ("minute", "hour")


def _ceiling(limit: Limit, dose: Dose, value: Fraction) -> Fraction | None:
    """The limit on the dose's own basis; None where the two cannot be compared."""
    basis = limit.figure.basis
    if basis == dose.basis or {basis, dose.basis} <= {"dose", ""}:
        return value
    if dose.basis in ("dose", ""):
        # It is the dose's own limit only if the period holds one dose.
        return value if dose.times and basis in HOURS and dose.times.high * HOURS[basis] / 24 < 1.5 else None
    if basis == "dose" and dose.basis == "day":
        return value * dose.fewest_a_day if dose.times else None
    if basis == "":
        return value if dose.basis in ("day", "week") else None
    return value * HOURS[dose.basis] / HOURS[basis] if {basis, dose.basis} == {"minute", "hour"} else None


def _passes(dose: Dose, limit: Figure, value: Fraction) -> bool:
    """On the reading that makes the most of the dose."""
    days = 7 if limit.basis == "week" and dose.basis != "week" else 1
    return dose.in_a_day * days > value


def _held_to_day(dose: Dose, limit: Limit, value: Fraction) -> Dose:
    """A daily limit limits the day. It never makes up a smaller single dose."""
    if dose.in_a_day <= value:
        return replace(dose, within=(*dose.within, limit))
    flexible = dose.fewest_a_day < dose.most_a_day
    if limit.source == "may" or dose.high > value or not (flexible or dose.low * dose.most_a_day <= value):
        raise Withheld("limit", limit.figure.said, limit.statement)
    return (
        dose
        if dose.daily_limit and dose.daily_limit[1] <= value
        else replace(dose, daily_limit=(limit, value))
    )


def _held(dose: Dose, limit: Limit, weight: Fraction, rate: Statement) -> Dose:
    figure = limit.figure
    is_a_gloss = figure.amount.base in _UNITS_OF_A_PRODUCT and any(
        each.amount.base not in _UNITS_OF_A_PRODUCT for each in limit.statement.limits
    )
    if _is_speed(limit, dose) or is_a_gloss:
        return dose
    if _unit(figure.amount.base) != dose.unit or figure.amount.unit.partition("/")[2] not in ("", "kg"):
        is_on_each_dose = limit.statement.kind == "limit" and has_wording(limit.statement.text, "each_dose")
        if limit.source == "own" or is_on_each_dose:
            raise Withheld("unread_limit", shown=limit.statement)
        return dose
    # Of "at most 25 to 30 mg", the lower is the safe one.
    value = dose_of(figure, weight, None).low
    several_a_day = dose.basis in ("dose", "") and dose.most_a_day > 1
    if several_a_day and figure.basis == "day":
        return _held_to_day(dose, limit, value)
    ceiling = _ceiling(limit, dose, value)
    # "Maximum 800 mg" in a sentence of its own may mean a dose or a day.
    vague = not figure.basis and limit.statement is not rate and dose.most_a_day > 1 and dose.basis != "day"
    if ceiling is None or vague or limit.source == "may":
        if _passes(dose, figure, value) if ceiling is None or vague else dose.high > ceiling:
            raise Withheld("limit", figure.said, limit.statement)
    elif dose.high > ceiling:
        return replace(dose, low=min(dose.low, ceiling), high=ceiling, capped_by=limit)
    return replace(dose, within=(*dose.within, limit))


def _hides_a_limit(statement: Statement) -> bool:
    """Its amount is in words, or it speaks of a maximum and none was read."""
    has_a_number = statement.has("number") and _OF_A_DOSE.search(statement.text)
    has_a_unit = not statement.figures and _UNIT.search(statement.text)
    is_unread = statement.has("limit") and not statement.limits and (has_a_number or has_a_unit)
    return bool(is_unread or has_wording(statement.text, "spelled"))


def _may_be_passed(dose: Dose, figure: Figure, statement: Statement, weight: Fraction) -> bool:
    """If the amount were a limit."""
    amount = figure.amount
    is_comparable = _unit(amount.base) == dose.unit and amount.unit in (
        amount.base,
        *[f"{amount.base}/kg"] * bool(amount.bound),
    )
    if (
        not is_comparable
        or figure.role in ("limit", "unrelated")
        or figure.increment
        or figure.basis in ("minute", "hour")
    ):
        return False
    may_bound = amount.bound or has_wording(statement.text, "refuses")
    is_daily = may_bound and (figure.basis == "day" or (not figure.basis and _DAILY.search(statement.text)))
    return dose_of(figure, weight, None).high < (dose.in_a_day if is_daily else dose.high)


class Limits:
    """Those of one regimen, for one patient."""

    def __init__(
        self, rate: Statement, fitting: Fitting, selector: Selector, provisos: list[Statement]
    ) -> None:
        self._provisos = provisos
        self._rate, self._head = rate, rate.head or rate
        self._fitting, self._selector, self._monograph = fitting, selector, fitting.monograph
        self._begins = values_of(rate.scope, "phase") == {"initial"} and rate is self._head
        self._adult = (
            Fitting(fitting.patient.as_adult(), fitting.monograph) if fitting.patient.age.low < 18 else None
        )

    @cached_property
    def _elsewhere(self) -> list[Statement]:
        """The amounts of other sections that may be for this patient and this use."""
        statements = self._monograph.amounts_elsewhere
        return [each for each in statements if self._fitting.stated(each.scope) and self._is_related(each)]

    def _is_related(self, statement: Statement) -> bool:
        return not self._selector.uses.is_for_another(statement.surely, [self._head])

    def _source(self, statement: Statement, figure: Figure) -> Literal["own", "adult", "may"] | None:
        verdict = self._fitting.of(statement)
        if statement is self._rate:
            return "own"
        if statement.regimen is self._head and verdict:
            # A limit beside another step's dose is that step's, unless it limits the whole day.
            shared = not statement.dose or (
                figure.basis == "day" and statement.span > self._rate.span and statement.has("then")
            )
            return "own" if shared and verdict is Fit.FITS else "may"
        if self._is_another_rows(statement) or self._monograph.is_anothers_footnote(statement, self._head):
            return None
        if not self._is_related(statement) or (verdict and statement.dose and self._rate.limits):
            return None
        if verdict:
            return (
                "own" if verdict is Fit.FITS and statement.kind == "limit" and not statement.head else "may"
            )
        if self._adult and (as_adult := self._adult.of(statement)):
            if self._rate.limits and self._is_given_more_often(statement.regimen):
                return None
            return "adult" if as_adult is Fit.FITS and not statement.regimen.has("step") else "may"
        return "may" if self._ends_the_list(statement) or self._may_stand_free(statement) else None

    def _may_stand_free(self, limit: Statement) -> bool:
        """Only a heading that may have ended keeps it from this patient, or a "not" that may be its own."""
        sure = tuple(each for each in limit.scope if each.sure and (each.heading or each.mode != "denied"))
        return limit.kind == "limit" and bool(self._fitting.stated(sure))

    def _is_another_rows(self, limit: Statement) -> bool:
        """The regimen's own row has a limit in that column too."""
        passages, row = self._monograph.book.passages, self._head.passage
        same_table = passages[row].cells and passages[row].section == passages[limit.passage].section
        return bool(same_table and passages[limit.passage].cells and limit.passage != row) and any(
            each.passage == row and each.kind == "limit" and each.premises[-1:] == limit.premises[-1:]
            for each in self._monograph.dosage
        )

    def _is_given_more_often(self, other: Statement) -> bool:
        """The limit of a daily regimen says nothing of a weekly one."""
        ours, theirs = self._monograph.frequency(self._rate), self._monograph.frequency(other)
        daily = theirs.low >= 1 if theirs else bool(_DAILY.search(other.text))
        return bool(ours and ours.low > 0 and ours.high < 0.5 and daily)

    def _ends_the_list(self, statement: Statement) -> bool:
        """A limit after the last of several regimens may be meant for them all."""
        passages, own = self._monograph.book.passages, self._head
        has_own = any(each.limits for each in self._monograph.dosage if each.regimen is own)
        ours, theirs = passages[own.passage], passages[statement.passage]
        siblings = (
            ours.section == theirs.section
            and ours.governors[:-1] == theirs.governors[: len(ours.governors[:-1])]
        )
        return (
            statement.kind == "limit"
            and not statement.own
            and siblings
            and statement.passage > own.passage
            and not has_own
        )

    def all(self) -> list[Limit]:
        found = [
            Limit(statement if statement.regimen is self._head else statement.only(figure), figure, source)
            for statement in self._monograph.dosage
            for figure in statement.limits
            if (source := self._source(statement, figure))
        ]
        others = [*self._elsewhere, *self._provisos]
        found += [Limit(statement, figure, "may") for statement in others for figure in statement.limits]
        return sorted(
            self._without_rivals(found), key=lambda limit: ("own", "adult", "may").index(limit.source)
        )

    def _without_rivals(self, limits: list[Limit]) -> Iterator[Limit]:
        """Of two that limit the same thing differently, which holds is not known."""
        for limit in limits:
            kind = limit.source, limit.figure.basis, limit.figure.by_weight
            rivals = {
                other.figure.amount.value
                for other in limits
                if (other.source, other.figure.basis, other.figure.by_weight) == kind
            }
            yield limit._replace(source="may") if len(rivals) > 1 and not self._is_nearest(limit) else limit

    def _is_nearest(self, limit: Limit) -> bool:
        same = [
            each
            for each in self._rate.limits
            if (each.basis, each.by_weight) == (limit.figure.basis, limit.figure.by_weight)
        ]
        return same == [limit.figure]

    def _is_an_aside(self, statement: Statement) -> bool:
        """It tells of a study or of handling, or is for a phase that comes after this dose."""
        is_later = statement.has("then") or (is_maintenance(statement) and not is_maintenance(self._rate))
        is_told = statement.has("preparation") or statement.has("report")
        is_bounded = any(figure.amount.bound for figure in statement.figures)
        is_heeded = self._monograph.is_short and (is_bounded or not statement.has("report"))
        return (is_told and not is_heeded) or is_later or self._is_another_rows(statement)

    def _is_beside(self, statement: Statement) -> bool:
        """It stands under the regimen's headings, no indication claims it, and it was not wholly read."""
        passages = self._monograph.book.passages
        governors, above = passages[statement.passage].governors[:-1], passages[self._head.passage].governors
        doubts = self._fitting.doubts(statement)
        is_titled = any(doubt.heading and len(words_of((doubt,))) > 2 for doubt in doubts)
        is_puzzling = (statement.kind == "note" or bool(doubts)) and not is_titled
        return (
            governors == above[: len(governors)]
            and is_puzzling
            and not self._selector.uses.names_one(statement)
        )

    def _is_near(self, statement: Statement) -> bool:
        """In a short monograph any remark is, unless it is surely for another patient or use."""
        if statement.regimen is self._head and statement.kind == "note":
            told_apart = (each for each in statement.scope if each.dimensions - {"words"})
            return bool(self._fitting.stated(tuple(told_apart)))
        is_adrift = statement.surely.scope != statement.scope and not dimensions_of(statement.own) - {"words"}
        if self._monograph.is_short and (
            statement.kind == "note" or (is_adrift and ":" not in statement.text)
        ):
            return bool(self._fitting.stated(statement.surely.scope)) and self._is_related(statement)
        is_in_its_passage = statement.passage == self._head.passage and statement.kind == "note"
        is_its_own = statement.regimen is self._head or is_in_its_passage
        return bool(self._fitting.of(statement)) and (is_its_own or self._is_beside(statement))

    def _nearby(self) -> list[Statement]:
        others = (each for each in self._monograph.dosage if each is not self._rate)
        return [self._rate, *(each for each in others if self._is_near(each) and not self._is_an_aside(each))]

    def _may_limit(self, statement: Statement) -> bool:
        """Outside the dosage section, an amount is harmless where it only tells what was given."""
        is_bounded = any(figure.amount.bound for figure in statement.figures)
        is_an_event = "adverse_reactions" in self._monograph.book.passages[statement.passage].facets
        is_a_threshold = any(figure.amount.bound == "above" for figure in statement.figures)
        if all(token.kind in ("dose", "mark") for token in statement.tokens) and not is_bounded:
            # A bare amount says what its heading does: under "Capsules", a strength.
            return not values_of(statement.scope, "form")
        return is_a_threshold or (not statement.has("report") and (is_bounded or not is_an_event))

    def _check_unread(self, dose: Dose, weight: Fraction) -> None:
        """An amount that was read as no limit may be one, however it is worded and wherever it stands."""
        for statement in (*self._nearby(), *filter(self._may_limit, self._elsewhere)):
            if _hides_a_limit(statement):
                raise Withheld("unread_limit", shown=statement)
            for figure in statement.figures:
                if _may_be_passed(dose, figure, statement, weight):
                    raise Withheld("limit", figure.said, statement)

    def _is_for_nobody_known(self, other: Statement) -> bool:
        """A dose of a short monograph, whose own words name no patient, use or way of giving it."""
        own = replace(other, scope=other.own)
        return (
            dimensions_of(other.own) == {"words"}
            and not (self._selector.uses.names_one(own) or names_another_condition(other, self._fitting))
            and bool(
                self._fitting.stated(tuple(each for each in other.surely.scope if each not in other.own))
            )
            and self._is_related(other)
        )

    def _check_other_doses(self, dose: Dose, weight: Fraction) -> None:
        """ "Cap: 0.8 g" and "on the ward, 5 mg/kg" were read as regimens, and may be this patient's."""
        others = (*self._monograph.regimens, *self._elsewhere) if self._monograph.is_short else ()
        for other in others:
            if other.dose and other.regimen is not self._head and self._is_for_nobody_known(other):
                theirs = dose_of(other.dose, weight, None)
                if theirs.unit == dose.unit and theirs.high < dose.high:
                    raise Withheld("limit", other.dose.said, other)

    def _adult_doses(self, weight: Fraction, *, daily: bool) -> list[tuple[Fraction, Statement]]:
        """In a day or at a time: by the regimens that an adult would get, or by any where there is none."""
        assert self._adult
        adult = self._adult
        if not adult.possible(self._monograph.regimens):
            # An adult's dose may be for those above a weight that the child has not reached.
            spans = adult.patient.spans | {"weight": Span.at(ADULT_KILOGRAMS)}
            adult = Fitting(replace(adult.patient, spans=spans), self._monograph)
        statements = adult.possible(self._monograph.dosage)
        statements = [
            each for each in statements if not self._monograph.is_anothers_footnote(each, self._head)
        ]
        if regimens := Selector(adult).select().regimens:
            first = [
                each for each in regimens if self._begins and "initial" in values_of(each.scope, "phase")
            ]
            regimens = [each for each in regimens if "age" in dimensions_of(each.scope)] or regimens
            statements = first or [
                each
                for each in statements
                if each.regimen in regimens or (each.limits and self._is_related(each))
            ]
        weight = max(weight, Fraction(ADULT_KILOGRAMS))
        return [
            (
                dose_of(figure, weight, self._monograph.frequency(statement) if daily else None).in_a_day,
                statement,
            )
            for statement in statements
            for figure in statement.figures
            if figure.role in ("dose", "step", "limit")
            and figure.amount.unit.partition("/")[2] in ("", "kg")
            and figure.basis != "minute"
        ]

    def _check_adult_dose(self, dose: Dose, weight: Fraction) -> None:
        if not self._adult:
            return
        named = [
            each
            for each in self._fitting.possible(self._monograph.dosage)
            if each.has("as_adult") and (each.has("limit") or each.kind == "limit")
            if each.regimen is self._head
        ]
        doses = self._adult_doses(weight, daily=bool(dose.times) or dose.basis not in ("", "dose"))
        # A maximum of its own is the source's word on how high a child's dose may go.
        # The maximum of a titration says nothing of the dose to start with.
        own = [each for each in dose.within if each.source == "own" and not each.figure.by_weight]
        bounded = dose.capped_by or any(each.statement is self._rate or not self._begins for each in own)
        highest, statement = max(doses, key=lambda each: each[0], default=(0, None))
        if (named or (doses and not bounded)) and dose.in_a_day > highest:
            raise Withheld("adult_dose", shown=statement or named[0])

    def hold(self, dose: Dose, weight: Fraction) -> Dose:
        for limit in self.all():
            dose = _held(dose, limit, weight, self._rate)
        self._check_unread(dose, weight)
        self._check_other_doses(dose, weight)
        self._check_adult_dose(dose, weight)
        return dose
