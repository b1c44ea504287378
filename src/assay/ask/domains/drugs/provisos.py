"""What the source says, outside a regimen, for the band of age or weight that the patient falls in.

The band is taken from the sentence's figures, however the sentence is built and in whichever section.
"""

import re
from collections.abc import Iterator

from assay.ask.domains.drugs.clauses import Statement
from assay.ask.domains.drugs.fit import Fit, Fitting
from assay.ask.domains.drugs.patient import ELDERLY_FROM, TYPICAL, Patient
from assay.ask.domains.drugs.scopes import CHILD, PEOPLE, dimensions_of, spans_of
from assay.ask.language.ranges import Span

SHARE = re.compile(r"(?i)\d ?%|\b\d/\d\b|\b(?:hal(?:f|ve)|one.third|quarter|double|percent|nửa|gấp đôi)")

_CHILDREN = {"age": CHILD, "weight": Span(3, 70)}
_SECTIONS = ("boxed_warning", "precautions", "populations")
_BAND = re.compile(
    r" (?:\d+ (?:year|month|week|day|kg|tuoi|thang|tuan)|neonat|newborn|infant|so sinh"
    r"|elder|geriatr|cao tuoi|nguoi gia)"
)
_DIRECTS = re.compile(
    r"(?i)\b(?:should|must|never|do not|recommended|maximum|exceed|needs?|requires?|reduce|halve|give"
    r"|không|phải|nên|cần|chỉ|tối đa|giảm|tính liều)\b"
)
_ALTERED = re.compile(r"(?i)\b(?:low(?:er)?|smaller|as (?:if|for)|thấp|như)\b")
_OF_DOSES = re.compile(r"(?i)\bdos(?:e|age|ing)|liều")
_OF_GIVING = re.compile(r"(?i)\b(?:given?|used?|administered|receive|take|treated|dùng|uống|tiêm)\b")


def _bands(statement: Statement) -> Iterator[tuple[str, Span]]:
    """Those of its own words, or of its headings where it has none."""
    ranges = [(t.kind, t.value.span) for t in statement.tokens if t.kind in ("age", "weight")]
    groups = [("age", token.value) for token in statement.tokens if token.kind == "group"]
    above = [(name, span) for name in ("age", "weight") for span in spans_of(statement.scope, name)]
    yield from ranges or groups or above


def _sets_apart(name: str, band: Span, patient: Patient, regimens: list[Statement]) -> bool:
    """The patient is in the band, and not everyone is for whom the regimens are."""
    ours = patient.age if name == "age" else patient.spans.get(name)
    if ours is None or not band.contains(ours):
        return False
    is_usual = band.low < ELDERLY_FROM if name == "age" else band.overlaps(TYPICAL[name])
    theirs = [span for each in regimens for span in spans_of(each.scope, name) if span.overlaps(ours)]
    return (patient.is_child or not is_usual) and not any(map(band.contains, theirs or [_CHILDREN[name]]))


def bars(proviso: Statement) -> bool:
    """It says that the drug is not to be given, in whatever words."""
    denied = proviso.has("denies") or proviso.has("forbids")
    return denied and not proviso.figures and not _OF_DOSES.search(proviso.text)


def _rules_on_the_dose(statement: Statement, *, in_dosage: bool) -> bool:
    """Elsewhere, nearly every label says that the elderly begin at the low end."""
    text = statement.text
    if statement.has("report") or statement.has("manner") or statement.kind in ("forbids", "table"):
        return False
    altered = statement.has("step") or SHARE.search(text) or (in_dosage and _ALTERED.search(text))
    changes = altered and _OF_DOSES.search(text)
    amount = any(figure.role != "unrelated" for figure in statement.figures)
    rules = changes or amount or (bars(statement) and _OF_GIVING.search(text))
    return bool(rules and _DIRECTS.search(text))


def provisos(fitting: Fitting, regimens: list[Statement]) -> list[Statement]:
    """Those with an amount first. In the dosage section, a regimen is none."""
    patient, monograph = fitting.patient, fitting.monograph
    if not regimens or not {"age", "weight"} & patient.spans.keys():
        return []

    def is_theirs(statement: Statement) -> bool:
        bands = list(_bands(statement))
        met = {name for name, band in bands if _sets_apart(name, band, patient, regimens)}
        others = tuple(each for each in statement.scope if not each.dimensions & {"age", "weight"})
        in_each = statement.has("either") or all(
            any(band.overlaps(patient.span(name) or band) for its, band in bands if its == name)
            for name, _ in bands
        )
        listed = bool(dimensions_of(others) & PEOPLE) and statement.has("either")
        return bool(met) and in_each and (listed or fitting.stated(others) is not Fit.EXCLUDED)

    notes = (each for each in monograph.dosage if each.kind in ("note", "limit"))
    elsewhere = monograph.mentions(_SECTIONS, lambda terms: bool(_BAND.search(terms)), within=_DIRECTS)
    found = [
        *(
            each
            for each in notes
            if not monograph.is_aside(each) and _rules_on_the_dose(each, in_dosage=True)
        ),
        *(each for each in elsewhere if _rules_on_the_dose(each, in_dosage=False)),
    ]
    found = [each for each in found if each.regimen in (each, *regimens) or each.own]
    return sorted(filter(is_theirs, found), key=lambda each: not each.figures)
