"""What the source says, outside the chosen regimens, for the band of age or weight that the patient is in.

The band is taken from the sentence's figures, however the sentence is built and in whichever section. For a
child, such a sentence counts unless it only reports a study.
"""

import math
import re
from collections.abc import Iterator
from itertools import takewhile

from assay.ask.domains.drugs.clauses import Statement
from assay.ask.domains.drugs.fit import Fit, Fitting
from assay.ask.domains.drugs.patient import ELDERLY_FROM, TYPICAL, Patient
from assay.ask.domains.drugs.scopes import CHILD, PEOPLE, spans_of
from assay.ask.language.ranges import Span

SHARE = re.compile(r"(?i)\d ?%|\b\d/\d\b|\b(?:hal(?:f|ve)|thirds?|quarters?|double|percent|nửa|gấp đôi)")

_CHILDREN = {"age": CHILD, "weight": Span(3, 70)}
_WARNINGS = ("boxed_warning", "precautions")
_SECTIONS = (*_WARNINGS, "dosage", "populations", "overdose")
_BAND = re.compile(
    r" (?:\d+ (?:year|month|week|day|kg|tuoi|thang|tuan|th birthday)|birthday|neonat|newborn|infant|so sinh"
    r"|elder|geriatr|cao tuoi|nguoi gia)"
)
_DIRECTS = re.compile(
    r"(?i)\b(?:should|must|never|do not|recommended|maximum|exceed|needs?|requires?|reduce|halve|give|use"
    r"|không|phải|nên|cần|chỉ|tối đa|giảm|tính liều|dùng)\b"
)
_REASSURES = re.compile(
    r"(?i)(?<!not )(?<!not been )\bestablished|supported by|similar|comparable|consistent with"
    r"|pharmacokinetic|indicated|approved|see table|table \d"
)
_ALTERED = re.compile(r"(?i)\b(?:low(?:er)?|smaller|as (?:if|for)|dosing weight|thấp|giảm|như)\b")
_NEEDS = re.compile(r"(?i)\b(?:(?:needs?|requires?|receives?|gets?|takes?|given?)(?! to)|cần|nên|dùng)\b")
_HAVING = re.compile(
    r"(?i)\b(?:(?:patients|people|those) (?:with|who have)|(?:người|bệnh|nhân) (?:bị|mắc))\b"
)
_OF_DOSES = re.compile(r"(?i)\bdos(?:e|age|ing)|liều")
_OF_GIVING = re.compile(r"(?i)\b(?:given?|used?|administered|receive|take|treated|dùng|uống|tiêm)\b")


def _bands(statement: Statement) -> Iterator[tuple[str, Span]]:
    """Those of its own words, or of its headings where it has none. "Count 100 kg" is for anyone heavier."""
    ranges = [
        (t.kind, Span(t.value.span.low, math.inf) if t.kind == "weight" and t.value.single else t.value.span)
        for t in statement.tokens
        if t.kind in ("age", "weight") and not (t.kind == "weight" and t.value.single and statement.dose)
    ]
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


def _denies_use(statement: Statement) -> bool:
    denied = statement.has("denies") or statement.has("forbids")
    return denied and not _OF_DOSES.search(statement.text) and bool(_OF_GIVING.search(statement.text))


def _changes_the_dose(statement: Statement, *, in_dosage: bool) -> bool:
    """Outside the dosage section, nearly every label says that the elderly begin at the low end."""
    text = statement.text
    altered = statement.has("step") or SHARE.search(text) or (in_dosage and _ALTERED.search(text))
    amount = any(figure.role != "unrelated" for figure in statement.figures)
    return bool(amount or (altered and _OF_DOSES.search(text)))


def _is_a_warning(statement: Statement, fitting: Fitting) -> bool:
    """One that names a child's age or weight in figures, whatever it says of it."""
    facets = fitting.monograph.book.passages[statement.passage].facets
    in_figures = statement.has("age") or statement.has("weight")
    warns = facets[:1] and facets[0] in _WARNINGS and not _REASSURES.search(statement.text)
    return bool(warns) and in_figures and fitting.patient.is_child


def bars(proviso: Statement, fitting: Fitting) -> bool:
    """It may mean that the drug is not to be given, in the whole or in the first half of its sentence."""
    opening = list(takewhile(lambda token: token.kind not in ("dose", "limit"), proviso.tokens))
    first = next((token for token in opening if token.kind in ("age", "weight")), None)
    ours = first and fitting.patient.span(first.kind)
    if first and ours and first.value.span.overlaps(ours) and any(each.kind == "forbids" for each in opening):
        return True
    # "Under 8 years, use it only for anthrax" is no bar to a question on anthrax.
    warns = _denies_use(proviso) or (_is_a_warning(proviso, fitting) and not fitting.matched(proviso.scope))
    return warns and not _changes_the_dose(proviso, in_dosage=True)


def _is_a_share_for_some(note: Statement) -> bool:
    """ "Women need three quarters of the dose": whoever they are, the patient was not shown not to be one."""
    is_for_some = any(each.mode == "plain" and each.dimensions <= {"sex", "words"} for each in note.own)
    is_a_share = SHARE.search(note.text) and _OF_DOSES.search(note.text) and not note.figures
    return bool(is_a_share and is_for_some and _NEEDS.search(note.text)) and not note.has("conditional")


def is_for_others(proviso: Statement, fitting: Fitting) -> bool:
    """A share for those with a condition that the patient was not said to have follows the usual dose."""
    by_words_alone = all(each.dimensions.isdisjoint({"sex", *PEOPLE}) for each in proviso.own)
    # A bare noun, such as "octogenarians", may be a word for this patient.
    names_a_condition = by_words_alone and bool(_HAVING.search(proviso.text))
    return names_a_condition and _is_a_share_for_some(proviso) and not fitting.matched(proviso.own)


def _counts(statement: Statement, fitting: Fitting, *, in_dosage: bool) -> bool:
    if statement.has("report") or statement.has("manner") or statement.kind in ("forbids", "table"):
        return False
    rules = _changes_the_dose(statement, in_dosage=in_dosage) or _denies_use(statement)
    # In the dosage section, a sentence that gives such a band in figures counts whatever else it says.
    in_figures = (statement.has("age") or statement.has("weight")) and not _REASSURES.search(statement.text)
    directs = in_dosage and (
        in_figures or statement.kind in ("dose", "as_adult") or bool(SHARE.search(statement.text))
    )
    return (
        directs
        or statement.has("ideal_weight")
        or (rules and bool(_DIRECTS.search(statement.text)))
        or _is_a_warning(statement, fitting)
    )


def provisos(fitting: Fitting, regimens: list[Statement], others: list[Statement]) -> list[Statement]:
    """Those with an amount first. `others` are the regimens that may fit and were not chosen."""
    patient, monograph = fitting.patient, fitting.monograph
    if not regimens or not {"age", "weight"} & patient.spans.keys():
        return []

    def is_theirs(statement: Statement) -> bool:
        if statement in others and statement.has("sex"):
            return True
        is_for_the_obese = statement.has("ideal_weight") and fitting.matched(statement.scope)
        if (
            statement in notes
            and (is_for_the_obese or _is_a_share_for_some(statement))
            and fitting.of(statement)
        ):
            return True
        bands = list(_bands(statement))
        if not any(_sets_apart(name, band, patient, regimens) for name, band in bands):
            return False
        # In a list, such as "the frail and the elderly", only the route and the aim hold for every item.
        # In a warning, "liver failure" may be the harm, and no condition.
        is_list = statement.has("either") or statement.has("both") or _is_a_warning(statement, fitting)
        wanted = {"route", "aim"} if is_list else {"route", "aim", "words", *PEOPLE} - {"age", "weight"}
        rest = tuple(each for each in statement.scope if each.dimensions <= wanted)
        in_each = statement.has("either") or all(
            any(band.overlaps(patient.span(name) or band) for its, band in bands if its == name)
            for name, _ in bands
        )
        return in_each and fitting.stated(rest) is not Fit.EXCLUDED

    notes = [each for each in monograph.dosage if each.kind in ("note", "limit")]
    notes += [
        each for each in others if (each.has("weight") or each.has("sex")) and not fitting.doubts(each)[1:]
    ]
    elsewhere = monograph.mentions(_SECTIONS, lambda terms: bool(_BAND.search(terms)))
    found = [
        *(each for each in notes if each.regimen in (each, *regimens) or each.own),
        *(each for each in elsewhere if each not in monograph.dosage),
    ]
    found = [each for each in found if is_theirs(each) and _counts(each, fitting, in_dosage=each in notes)]
    return sorted(found, key=lambda each: not each.figures)
