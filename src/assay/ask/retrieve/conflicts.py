"""Two documents on the same product that say different things."""

import re
from collections.abc import Iterator
from fractions import Fraction

from assay.ask.language.quantities import DOSE_UNITS, measures
from assay.ask.language.words import plain
from assay.ask.profile import Profile
from assay.ask.query.snapshot import Book
from assay.ask.retrieve.findings import Pick
from assay.ask.retrieve.qualifiers import of_kind

ALIKE = 0.6
MAX_COMPARED = 40

Figure = tuple[str, Fraction, Fraction, str]  # unit, low, high, interval

_DENIAL = re.compile(r"\b(?:not|no|never|avoid|contraindicated|khong|chong chi dinh)\b")


def same_product(first: Book, second: Book, profile: Profile) -> bool:
    """Unless their routes, forms or brands show otherwise."""
    routes = [of_kind(book.entry.qualifiers, "route") for book in (first, second)]
    if all(routes) and not routes[0] & routes[1]:
        return False
    released = [{q for q in book.entry.qualifiers if q.endswith("release")} for book in (first, second)]
    brands = [_brands(book) for book in (first, second)]
    return released[0] == released[1] and not (all(brands) and not brands[0] & brands[1])


def _brands(book: Book) -> set[str]:
    own = plain(book.entry.entity)[:5]
    return {plain(alias).split()[0] for alias in book.entry.aliases if own not in plain(alias)}


def _figures(pick: Pick, any_unit: bool) -> set[Figure]:
    figures = set()
    for amount in measures(pick.passage.text, pick.book.language)[0]:
        if amount.base in DOSE_UNITS or amount.unit == "°c" or (any_unit and amount.unit != "°f"):
            low, high, unit = amount.value
            every = amount.interval
            figures.add((unit, low, high, f"{every.times or 1}/{every.period}" if every else ""))
    return figures


def _among(figure: Figure, others: set[Figure]) -> bool:
    return any(
        figure[:3] == other[:3] and (figure[3] == other[3] or not figure[3] or not other[3])
        for other in others
    )


def _differ(ours: set[Figure], theirs: set[Figure], all_ours: set[Figure], all_theirs: set[Figure]) -> bool:
    """Each gives a figure of one kind that the other gives nowhere."""
    only_ours = {f[0].partition("/")[0] for f in ours if not _among(f, all_theirs)}
    only_theirs = {f[0].partition("/")[0] for f in theirs if not _among(f, all_ours)}
    return bool(only_ours & only_theirs)


def _words(pick: Pick) -> set[str]:
    return {word for word in pick.book.terms[pick.number].split() if not word.isdigit()}


def _people(pick: Pick, profile: Profile) -> set[str]:
    return {name for name in of_kind(pick.passage.qualifiers, "population") if not profile.term(name).default}


def conflicts(
    ours: list[Pick], theirs: list[Pick], facet: str | None, profile: Profile
) -> Iterator[tuple[Pick, Pick]]:
    ours, theirs = ours[:MAX_COMPARED], theirs[:MAX_COMPARED]
    texts = [{pick.passage.text for pick in side} for side in (ours, theirs)]
    if texts[0] == texts[1]:
        return
    figures = {pick: _figures(pick, profile.naming.common) for pick in (*ours, *theirs)}
    totals = [set().union(*(figures[pick] for pick in side)) for side in (ours, theirs)]
    # With few figures on each side there is no doubt which answers which, however they are worded.
    brief = profile.facet(facet or "").compared and all(
        sum(bool(figures[p]) for p in side) <= 4 for side in (ours, theirs)
    )
    for pick in ours:
        words = _words(pick)
        rivals = [
            other
            for other in theirs
            if other.passage.text not in texts[0] and _people(other, profile) == _people(pick, profile)
        ]
        if not rivals or pick.passage.text in texts[1]:
            continue
        likeness = {
            other: len(words & _words(other)) / max(1, len(words | _words(other))) for other in rivals
        }
        for other in sorted(rivals, key=lambda other: -likeness[other])[: 4 if brief else 1]:
            denials = {bool(_DENIAL.search(plain(each.passage.text))) for each in (pick, other)}
            same_place = brief or pick.passage.context[-1:] == other.passage.context[-1:]
            if (brief or (likeness[other] >= ALIKE and same_place)) and _differ(
                figures[pick], figures[other], *totals
            ):
                yield pick, other
                break
            if likeness[other] >= ALIKE and len(denials) == 2 and len(words ^ _words(other)) <= 4:
                yield pick, other
                break
