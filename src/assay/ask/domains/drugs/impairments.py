"""What a dosage section says for a patient with kidney or liver disease, in pregnancy, or in old age."""

from collections.abc import Iterable

from assay.ask.domains.drugs.clauses import Statement
from assay.ask.domains.drugs.fit import Fit, Fitting
from assay.ask.domains.drugs.patient import ELDERLY_FROM
from assay.ask.domains.drugs.scopes import (
    IMPAIRED_KIDNEY,
    NORMAL_KIDNEY,
    NORMAL_LIVER,
    Atom,
    Measure,
    Scope,
    atoms_of,
    dimensions_of,
    spans_of,
)

IMPAIRMENTS = ("kidney", "liver", "dialysis", "pregnancy", "breastfeeding")
ADEQUATE_CLEARANCE = 50  # below this, a patient is impaired whatever bands the source has

_HEALTHY = {"kidney": NORMAL_KIDNEY, "liver": NORMAL_LIVER}


def _is_impairment(atom: Atom) -> bool:
    healthy = _HEALTHY.get(atom.dimension)
    return (
        not isinstance(atom, Measure)
        or healthy is None
        or atom.stated
        or not all(map(healthy.contains, atom.spans))
    )


def is_for(statement: Statement, names: Iterable[str]) -> bool:
    return any(_is_impairment(atom) for name in names for atom in atoms_of(statement.scope, name))


def has_figures(scope: Scope, names: Iterable[str]) -> bool:
    return any(isinstance(atom, Measure) and atom.stated for name in names for atom in atoms_of(scope, name))


def is_for_the_elderly(statement: Statement) -> bool:
    return any(
        isinstance(atom, Measure) and all(span.low >= ELDERLY_FROM for span in atom.spans)
        for atom in atoms_of(statement.scope, "age")
    )


def _has_poor_kidneys(fitting: Fitting) -> bool:
    """A clearance above every band that the source adjusts for is none of its concern."""
    span = fitting.patient.span("kidney")
    if span is None or span == NORMAL_KIDNEY or not span.overlaps(IMPAIRED_KIDNEY):
        return False
    stated = (each.scope for each in fitting.monograph.dosage if has_figures(each.scope, ["kidney"]))
    tops = [
        band.high
        for scope in stated
        for band in spans_of(scope, "kidney")
        if band.high < IMPAIRED_KIDNEY.high + 15 and band != IMPAIRED_KIDNEY
    ]
    return span.low < max(ADEQUATE_CLEARANCE, max(tops, default=IMPAIRED_KIDNEY.high))


def impairments(fitting: Fitting) -> list[str]:
    """The patient's."""
    patient = fitting.patient
    has = {
        "kidney": _has_poor_kidneys(fitting),
        "liver": not NORMAL_LIVER.contains(patient.spans.get("liver", NORMAL_LIVER)),
        "dialysis": bool(patient.choices.get("dialysis")),
        "pregnancy": "pregnancy" in patient.spans,
        "breastfeeding": bool(patient.choices.get("breastfeeding")) and not patient.is_child,
    }
    return [name for name in IMPAIRMENTS if has[name]]


def statements_for(fitting: Fitting, names: list[str]) -> list[Statement]:
    """Those for these impairments that may fit, the most exact first."""

    def exactness(statement: Statement) -> tuple[bool, ...]:
        own = dimensions_of(statement.own)
        directs = statement.kind != "note" or statement.has("step") or bool(statement.figures)
        return (
            statement.kind != "unchanged" or fitting.of(statement) is Fit.FITS,
            "dialysis" in dimensions_of(statement.scope),
            has_figures(statement.own, names),
            directs,
            bool(own & set(names)),
        )

    about = [each for each in fitting.possible(fitting.monograph.dosage) if is_for(each, names)]
    about = about or [
        each
        for each in fitting.possible(fitting.monograph.adjustments_elsewhere if names else [])
        if is_for(each, names)
    ]
    about = [each for each in about if not (each.figures and fitting.monograph.is_garbled(each))]
    return sorted((each for each in about if each.head not in about), key=exactness, reverse=True)
