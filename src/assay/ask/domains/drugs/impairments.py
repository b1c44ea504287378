"""What a dosage section says for a patient with kidney or liver disease, in pregnancy, or in old age."""

from collections.abc import Iterable
from dataclasses import replace

from assay.ask.domains.drugs.clauses import Statement
from assay.ask.domains.drugs.fit import Fit, Fitting
from assay.ask.domains.drugs.lexicon import has_wording
from assay.ask.domains.drugs.monograph import Monograph
from assay.ask.domains.drugs.patient import ELDERLY_FROM, POOR_KIDNEY, Patient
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

_CKD = "ckd"
_HEALTHY = {"kidney": NORMAL_KIDNEY, "liver": NORMAL_LIVER}


def is_healthy(atom: Atom) -> bool:
    """It says in words that an organ is sound."""
    healthy = _HEALTHY.get(atom.dimension)
    return bool(
        isinstance(atom, Measure) and healthy and not atom.stated and all(map(healthy.contains, atom.spans))
    )


def is_for(statement: Statement, names: Iterable[str]) -> bool:
    return any(not is_healthy(atom) for name in names for atom in atoms_of(statement.scope, name))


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


def unprovided(names: list[str], statements: Iterable[Statement]) -> list[str]:
    """The impairments that none of them speaks of. A dose in dialysis is one for failed kidneys."""
    named = {name for each in statements for name in dimensions_of(each.scope)}
    return [name for name in names if name not in named and not (name == "kidney" and "dialysis" in named)]


def with_kidneys_as_the_use(patient: Patient, monograph: Monograph) -> Patient:
    """Kidney disease, with no grade or figure, is no impairment for a drug that is given to treat it."""
    said = patient.said.get("kidney", "")
    is_the_use = patient.spans.get("kidney") == POOR_KIDNEY and has_wording(said, "ckd")
    if not (is_the_use and _CKD in monograph.indication_words & monograph.deciding_words):
        return patient
    spans = {name: span for name, span in patient.spans.items() if name != "kidney"}
    return replace(patient, spans=spans, words=patient.words | {_CKD: said}, treated=patient.treated | {_CKD})


def with_the_graft_apart(patient: Patient, monograph: Monograph) -> Patient:
    """ "Kidney transplant" is two words where the source has "kidney or liver transplant"."""
    term, parts = "kidney transplant", {"kidney", "transplant"}
    known = monograph.indication_words
    if term not in patient.words or term in known | monograph.dosage_words or not parts <= known:
        return patient
    words = {word: said for word, said in patient.words.items() if word != term}
    words |= dict.fromkeys(sorted(parts), patient.words[term])
    return replace(patient, words=words, treated=patient.treated - {term} | parts)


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
