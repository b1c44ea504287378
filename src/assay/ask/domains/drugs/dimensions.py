"""The atoms that tokens state in each dimension: ages, organ function, routes and the like."""

import math
from collections.abc import Iterator, Sequence

from assay.ask.domains.drugs.lexicon import ADULT, INFUSION, INJECTIONS, VAGUE_INJECTIONS, Token
from assay.ask.domains.drugs.scopes import (
    CHILD,
    FAILED_KIDNEY,
    IMPAIRED_KIDNEY,
    IMPAIRED_LIVER,
    KIDNEY_GRADES,
    LIVER_GRADES,
    NORMAL_KIDNEY,
    NORMAL_LIVER,
    PREGNANT,
    PRETERM,
    TERM,
    Atom,
    Choice,
    Measure,
)
from assay.ask.language.ranges import Span

CHILDBEARING_FROM = 10  # years
GROWN_WEIGHT = 30  # kg
UNWEIGHED = Span.at(0)  # only a patient whose weight was not given may be in it

JOINERS = ("either", "both")
ORGANS = ("kidney", "liver", "both_organs", "clearance")
WORDS = ("word", "term_of_art", "comorbid", "broad", "allergy")

_BETWEEN_GRADES = ("neutral", "chatter", "broad", *JOINERS)
_HEALTHY_KIDNEY = Measure("kidney", (NORMAL_KIDNEY,), stated=False)
_HEALTHY_LIVER = Measure("liver", (NORMAL_LIVER,), stated=False)
_FIXED: dict[str, list[Atom]] = {
    "normal_kidney": [_HEALTHY_KIDNEY],
    "normal_liver": [_HEALTHY_LIVER],
    "normal_organs": [_HEALTHY_KIDNEY, _HEALTHY_LIVER],
    "failed_kidney": [Measure("kidney", (FAILED_KIDNEY,), stated=False)],
    "preterm": [Measure("gestation", (PRETERM,), stated=False)],
    "term": [Measure("gestation", (TERM,), stated=False)],
    "unweighed": [Measure("weight", (UNWEIGHED,), stated=False)],
    "pregnancy": [Measure("pregnancy", (PREGNANT,), stated=False)],
    "dialysis": [Choice("dialysis", frozenset(["yes"]))],
    "breastfeeding": [Choice("breastfeeding", frozenset(["yes"]))],
    "solid": [Choice("form", frozenset(["solid"])), Choice("route", frozenset(["oral"]))],
    "infusion": [Choice("route", INFUSION)],
}


def _owner(tokens: Sequence[Token], place: int, groups: list[int]) -> int | None:
    """The group that a range narrows, as in "children over 12". None in "neonates and those over 12"."""
    if place + 1 in groups:
        return place + 1
    last = max((group for group in groups if group < place), default=None)
    return None if last is None or tokens[last + 1].kind in JOINERS else last


def _narrowed(span: Span, group: Span) -> Span:
    """The group supplies the end that the range leaves open. "Adults 16 years and older" begin at 16."""
    if not span.overlaps(group):
        return span
    low = group.low if not span.low and group.low >= ADULT.low else span.low
    return Span(low, group.high if math.isinf(span.high) else span.high)


def age(tokens: Sequence[Token], places: list[int]) -> Measure:
    """From the ranges and the groups at these places."""
    groups = [place for place in places if tokens[place].kind == "group"]
    # In "adults and children with gout Adults with gout" a subheading has run on from its heading.
    repeats = [place for place in groups[2:] if tokens[place].value == tokens[groups[0]].value]
    if repeats and tokens[repeats[0] - 1].kind not in (*JOINERS, "mark", "opens", "neutral", "purpose"):
        groups, places = ([each for each in some if each >= repeats[0]] for some in (groups, places))
    free, spans = set(groups), []
    for place in (place for place in places if tokens[place].kind == "age"):
        owner = _owner(tokens, place, groups)
        span = tokens[place].value.span
        spans.append(span if owner is None else _narrowed(span, tokens[owner].value))
        # "Infants and children 1 month to 12 years", but not "neonates and children over 1 year"
        young = {
            each
            for each in groups
            if CHILD.contains(tokens[each].value) and tokens[each].value.overlaps(span)
        }
        free -= {owner} | (
            young if owner is not None else {each for each in young if tokens[each].value == CHILD}
        )
    named = [tokens[place].value for place in sorted(free)]
    # "Neonatal and pediatric patients" are both. In "pediatric patients: neonates" the second narrows the
    # first.
    if not any(tokens[place + 1].kind in JOINERS for place in groups if place + 1 < len(tokens)):
        named = [span for span in named if not any(other != span and span.contains(other) for other in named)]
    return Measure("age", tuple(dict.fromkeys([*spans, *named])), stated=bool(spans))


def _grades_from(tokens: Sequence[Token], places: range) -> Iterator[int]:
    skipped = 0
    for place in places:
        if tokens[place].kind == "severity":
            skipped = 0
            yield place
        elif (tokens[place].kind in _BETWEEN_GRADES or tokens[place].value in (",", "(")) and skipped < 3:
            skipped += 1
        else:
            return


def grades(tokens: Sequence[Token], place: int) -> list[int]:
    """The places of the grades of an organ's impairment: "mild to moderate renal", "suy thận nặng"."""
    if before := list(_grades_from(tokens, range(place - 1, -1, -1))):
        return before

    def opens_another(grade: int) -> bool:
        following = tokens[grade + 1 : grade + 2]
        return tokens[grade - 1].kind in JOINERS and any(each.kind in (*ORGANS, *WORDS) for each in following)

    return [each for each in _grades_from(tokens, range(place + 1, len(tokens))) if not opens_another(each)]


def _organ(name: str, tokens: Sequence[Token], place: int) -> Measure:
    table, impaired = (KIDNEY_GRADES, IMPAIRED_KIDNEY) if name == "kidney" else (LIVER_GRADES, IMPAIRED_LIVER)
    spans = [table[tokens[index].value] for index in grades(tokens, place)] or [impaired]
    return Measure(
        name, (Span(min(span.low for span in spans), max(span.high for span in spans)),), stated=False
    )


def _is_pregnancy(tokens: Sequence[Token]) -> bool:
    """Weeks may also be a neonate's."""
    kinds = {token.kind for token in tokens}
    grown = any(token.kind == "age" and token.value.span.low >= CHILDBEARING_FROM for token in tokens) or any(
        token.kind == "weight" and token.value.span.low >= GROWN_WEIGHT for token in tokens
    )
    return (
        ("pregnancy" in kinds or grown)
        and not any(token.kind == "age" and token.value.span.high < CHILDBEARING_FROM for token in tokens)
        and not any(token.kind == "group" and token.value.low < 1 for token in tokens)
        and "preterm" not in kinds
    )


def atoms_at(tokens: Sequence[Token], place: int) -> list[Atom]:
    kind, value = tokens[place][:2]
    if kind in ("kidney", "liver", "both_organs"):
        return [_organ(name, tokens, place) for name in ("kidney", "liver") if kind in (name, "both_organs")]
    if kind in ("weight", "clearance"):
        return [Measure("weight" if kind == "weight" else "kidney", (value.span,))]
    if kind == "weeks":
        return [Measure("pregnancy" if _is_pregnancy(tokens) else "gestation", (value.span,))]
    if kind == "pregnancy" and any(token.kind == "weeks" for token in tokens) and not _is_pregnancy(tokens):
        return []
    if kind in ("route", "form"):
        return [Choice(kind, value)]
    if kind in ("phase", "aim", "severity", "sex", "setting"):
        return [Choice(kind, frozenset([value]))]
    return [Measure("pregnancy", (value,))] if kind == "trimester" else _FIXED.get(kind, [])


def _merged_measures(measures: list[Measure]) -> Measure:
    exact = [
        each for each in measures if each.spans not in ((IMPAIRED_KIDNEY,), (IMPAIRED_LIVER,), (PREGNANT,))
    ]
    kept = [each for each in measures if each.stated] or exact or measures
    spans = [span for each in kept for span in each.spans]
    if any(each.spans == (PRETERM,) for each in measures):
        spans = [
            span.within(PRETERM) if span.overlaps(PRETERM) and kept[0].stated else span for span in spans
        ]
    return Measure(kept[0].dimension, tuple(dict.fromkeys(spans)), kept[0].stated)


def merged(atoms: list[Atom]) -> Atom:
    """Of one dimension, any may hold. Figures say more than a grade, and a route more than "injection"."""
    if measures := [atom for atom in atoms if isinstance(atom, Measure)]:
        return _merged_measures(measures)
    choices = [atom.values for atom in atoms if isinstance(atom, Choice)]
    if atoms[0].dimension == "setting":
        return atoms[0]  # "For inpatients, and those unfit to be outpatients"
    injected = any(len(values) == 1 and values <= INJECTIONS for values in choices)
    exact = [values for values in choices if not (injected and values in VAGUE_INJECTIONS)]
    return Choice(atoms[0].dimension, frozenset().union(*exact))
