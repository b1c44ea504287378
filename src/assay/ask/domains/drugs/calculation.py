"""A dose by weight. It is calculated only when no rule withholds it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import chain

from assay.ask.answers import Language
from assay.ask.domains.drugs.clauses import Statement
from assay.ask.domains.drugs.figures import period_of
from assay.ask.domains.drugs.fit import Fit
from assay.ask.domains.drugs.lexicon import VAGUE_INJECTIONS
from assay.ask.domains.drugs.limits import Dose, Limits, Withheld, dose_of
from assay.ask.domains.drugs.quoting import Quoting
from assay.ask.domains.drugs.schedule import schedule
from assay.ask.domains.drugs.scopes import values_of
from assay.ask.domains.drugs.strays import Strays
from assay.ask.domains.drugs.withholding import RULES, Case, is_implausible
from assay.ask.domains.drugs.wording import say
from assay.ask.language.quantities import MILLIGRAMS, show


@dataclass(frozen=True)
class Calculated:
    text: str
    premises: list[Statement]


def _amount(dose: Dose, rate: Statement, language: Language) -> str:
    """In the rate's unit, unless that would give "12000 mcg" or "0.25 g"."""
    assert rate.dose
    unit = rate.dose.amount.base
    if unit in MILLIGRAMS and ((unit == "mcg" and dose.high >= 1) or (unit == "g" and dose.high < 1000)):
        unit = "mg"
    low, high = (show(value / MILLIGRAMS.get(unit, 1), language) for value in (dose.low, dose.high))
    name = {"unit": "units" if language == "en" else "đơn vị", "ml": "mL"}.get(unit, unit)
    return f"{low} {name}" if low == high else f"{low}–{high} {name}"  # noqa: RUF001


def _limit_words(dose: Dose, rate: Statement, language: Language) -> str:
    words = ""
    if dose.capped_by:
        words += say(
            "capped_as_adult" if dose.capped_by.source == "adult" else "capped",
            language,
            limit=dose.capped_by.figure.said,
        )
    elif own := [limit.figure.said for limit in dose.within if limit.source == "own"]:
        words += say("within", language, limit=", ".join(dict.fromkeys(own)))
    if dose.daily_limit:
        limit, value = dose.daily_limit
        total = _amount(replace(dose, low=value, high=value), rate, language)
        key = "at_most_doses" if dose.low == dose.high else "at_most"
        words += say(
            key, language, total=total, count=str(math.floor(value / dose.high)), limit=limit.figure.said
        )
    return words


def _basis(rate: Statement, case: Case) -> str:
    """A heading or a column may be all that says "daily"."""
    assert rate.dose
    above = [*rate.premises[-1:], *case.fitting.monograph.book.passages[rate.passage].context[-1:]]
    return rate.dose.basis or next(filter(None, map(period_of, above)), "")


def _interval_above(rate: Statement, case: Case) -> str:
    """That of the nearest column or heading to have any, or of the same regimen in the highlights."""
    monograph, uses = case.fitting.monograph, case.selector.uses
    same = [
        each for each in monograph.highlights if each.dose and rate.dose and each.dose.said == rate.dose.said
    ]
    is_agreed = len({*map(monograph.frequency, same)}) == 1
    agreed = [each.text for each in same if is_agreed and uses.spoken(rate) <= uses.spoken(each)][:1]
    for text in chain(rate.premises[::-1], monograph.book.passages[rate.passage].context[::-1], agreed):
        tokens = (token for token in monograph.reader.tokens(text) if token.kind == "interval")
        if counted := [t for t in tokens if t.value.times or " " in t.value.period]:
            return text[counted[0].start : counted[0].end].lower() * (
                len({each.value.period for each in counted}) == 1
            )
    return ""


def _how(rate: Statement, case: Case, language: Language) -> Iterator[str]:
    assert rate.dose
    monograph = case.fitting.monograph
    followers = [
        each
        for each in monograph.dosage
        if each.head is rate
        and not each.figures
        and (each.has("interval") or monograph.frequency(each, own=True))
        and not each.has("word")  # "Check the weight every 12 weeks" is no schedule.
    ]
    own = schedule(rate, rate.dose)
    yield own
    if not monograph.frequency(rate, own=True):
        is_timed = (
            own or rate.dose.basis in ("minute", "hour") or values_of(rate.scope, "phase") == {"initial"}
        )
        is_beside = not is_timed and Quoting(case.fitting, case.selector.uses).schedule_beside(rate)
        elsewhere = _interval_above(rate, case) or say("schedule_below", language) * bool(is_beside)
        yield f"({followers[0].text.rstrip('.')})" if followers else elsewhere
    routes = values_of(rate.scope, "route") or monograph.only_route
    routes = routes & case.fitting.patient.choices.get("route", routes) or routes
    names = ["injection"] if routes in VAGUE_INJECTIONS else sorted(routes)
    kinds = {name: "form" if f"form:{name}" in monograph.profile.terms else "route" for name in names}
    yield " / ".join(monograph.profile.label(f"{kind}:{name}", language) for name, kind in kinds.items())
    if rate.head is None and len(phases := values_of(rate.scope, "phase")) == 1:
        yield say(min(phases), language)


def _held_dose(rate: Statement, case: Case) -> tuple[Dose, Dose]:
    """By weight alone, and within every limit."""
    assert rate.dose
    weight = Fraction(str(case.fitting.patient.weight))
    product = dose_of(rate.dose, weight, case.fitting.monograph.frequency(rate))
    product = replace(product, basis=_basis(rate, case))
    limits = Limits(rate, case.fitting, case.selector, case.selection.provisos.changes)
    return product, limits.hold(product, weight)


def _step(rate: Statement, case: Case, language: Language) -> Calculated:
    assert rate.dose
    weight = Fraction(str(case.fitting.patient.weight))
    product, dose = _held_dose(rate, case)
    how = ", ".join(filter(None, _how(rate, case, language)))
    each = say(f"per_{dose.basis}", language) if dose.basis and (dose.basis != "dose" or not how) else ""
    worked = say(
        "product",
        language,
        weight=show(weight, language),
        rate=rate.dose.said.replace(" and ", " to "),
        total=_amount(product, rate, language),
    )
    result = f"{_amount(dose, rate, language)}{each}{',' if each and how else ''} {how}".rstrip()
    text = f"{result}: {worked}{_limit_words(dose, rate, language)}."
    limits = [
        dose.capped_by,
        dose.daily_limit and dose.daily_limit[0],
        *(each for each in dose.within if each.source == "own"),
    ]
    premises = [rate, *(limit.statement for limit in limits if limit)]
    heeded = [*premises, *(limit.statement for limit in dose.within)]
    if stray := Strays(heeded, case.fitting, case.selector.uses).first():
        raise Withheld("unread_limit", shown=stray)
    return Calculated(text, premises)


def _next_step(case: Case) -> Statement | None:
    """What follows at once from a first dose: "6 mg/kg on the first day, then 3 mg/kg daily"."""
    regimen, fitting = case.regimen, case.fitting
    steps = [each for each in fitting.monograph.dosage if each.head is regimen and each.dose]
    if not steps or fitting.patient.choices.get("phase") or not steps[0].has("then"):
        return None
    step = steps[0]
    plain = (
        step.dose
        and step.dose.by_weight
        and not (step.dose.increment or step.dose.amount.doubtful or step.doubtful or step.has("step"))
    )
    return step if plain and fitting.of(step) is Fit.FITS else None


def _passed_limit(case: Case) -> Withheld | None:
    """Whoever multiplies the quoted rate out must know of it, whatever else stops the calculation."""
    rate = case.regimen
    if not rate.is_by_weight or not rate.dose or is_implausible(case):
        return None
    try:
        capped_by = _held_dose(rate, case)[1].capped_by
    except Withheld as withheld:
        shown = withheld.shown
        is_a_bound = shown is not None and any(
            each.amount.bound or each.role == "limit" for each in shown.figures
        )
        return withheld if withheld.why == "adult_dose" or (withheld.why == "limit" and is_a_bound) else None
    return Withheld("limit", capped_by.figure.said, capped_by.statement) if capped_by else None


def calculate(case: Case, language: Language) -> Calculated:
    """Raises `Withheld`, with the reason."""
    if withheld := next(filter(None, (rule(case) for rule in RULES)), None):
        raise _passed_limit(case) or withheld
    first = _step(case.regimen, case, language)
    if step := _next_step(case):
        second = _step(step, case, language)
        return Calculated(
            first.text + say("then", language) + second.text, [*first.premises, *second.premises]
        )
    return first
