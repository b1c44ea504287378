"""The text around a passage: what it cannot be read without, and what else stands near it."""

from collections.abc import Iterable, Iterator
from itertools import takewhile

from assay.ask.language import grammar
from assay.ask.profile import Profile
from assay.ask.retrieve.findings import Findings, Pick

# In words
BARE = 6
ANTECEDENT = 35
WITH_SEQUEL = 90
LIST = 150
AROUND = 120
SHORT_SECTION = 400  # which is given whole

SOON = 3  # passages
NEARBY = 30  # passages on each side


def within(picks: Iterable[Pick], words: int) -> Iterator[Pick]:
    """Those that begin within so many words."""
    for pick in picks:
        if words <= 0:
            return
        words -= pick.words
        yield pick


def _instructs(pick: Pick) -> bool:
    return pick.has_any((*grammar.RULINGS, *grammar.FORBIDDING))


def _completes_a_stem(pick: Pick) -> bool:
    return pick.passage.kind == "item" or (pick.passage.kind == "text" and pick.text[0].islower())


def _leads_in_to(stem: Pick, item: Pick) -> bool:
    return any(each.role == "lead" and each.text.rstrip(": ") in stem.text for each in item.passage.governors)


def _stem_of(item: Pick) -> Pick | None:
    """The unfinished sentence before its list, unless that already stands over it as context."""
    book, governors = item.book, item.passage.governors
    before = (
        Pick(book, n) for n in reversed(range(book.section_runs[item.passage.section].start, item.number))
    )
    stem = next((pick for pick in before if not _completes_a_stem(pick)), None)
    if stem is None or stem.passage.kind != "text" or not _completes_a_stem(item):
        return None
    is_shown = any(each.role == "lead" or stem.text.rstrip(": ") in each.text for each in governors)
    return stem if not is_shown and (stem.text[-1] == ":" or stem.text[-1].isalpha()) else None


class Surroundings:
    def __init__(self, findings: Findings, profile: Profile) -> None:
        self._findings, self._profile = findings, profile
        self._taken = {pick[:2] for pick in findings.picks}

    def _may_add(self, pick: Pick) -> bool:
        """An amount is added only by whoever knows the patient."""
        findings = self._findings
        if pick[:2] in self._taken:
            return pick in findings.picks and pick not in findings.placed
        is_withheld = pick.is_a_dose(self._profile) or findings.misleads(pick)
        return pick.passage.kind != "quarantined" and not is_withheld

    def says_nothing(self, pick: Pick) -> bool:
        """It only points elsewhere, or repeats its section's title."""
        return pick.text in pick.section or (
            pick.words < ANTECEDENT and pick.has_any(self._profile.boilerplate)
        )

    def _is_lost(self, pick: Pick) -> bool:
        """It says nothing, or something else, without the sentence before it, however long that is."""
        return grammar.refers_to_last_sentence(pick.terms) and not _instructs(pick)

    def _antecedent(self, pick: Pick) -> list[Pick]:
        """What "this" stands for, or the stem that an item completes."""
        points = grammar.refers_to_last_sentence(pick.terms) or pick.has_any(grammar.POINTING_BACK)
        # "Avoid concomitant use." does not say with what.
        is_on_a_pair = self._profile.is_about_pairs(pick.passage.facets) and pick.passage.kind == "text"
        points |= (
            is_on_a_pair
            and pick.words < BARE
            and pick.has_any(self._profile.facet(self._profile.pairs[0]).says)
            and ":" not in pick.text
        )
        refers_back = points and pick.number - 1 in pick.branch
        before = Pick(pick.book, pick.number - 1) if refers_back else _stem_of(pick)
        return (
            [before]
            if before
            and before.words <= (WITH_SEQUEL if self._is_lost(pick) else ANTECEDENT)
            and self._may_add(before)
            else []
        )

    def _items(self, stem: Pick) -> list[Pick]:
        """A lead-in is no answer without what it leads in to."""
        book = stem.book

        def belongs(pick: Pick) -> bool:
            is_announced = book.passages[pick.number - 1].text.endswith(":") or _leads_in_to(stem, pick)
            return is_announced and self._may_add(pick)

        after = (Pick(book, n) for n in range(stem.number + 1, book.section_runs[stem.passage.section].stop))
        return list(within(takewhile(belongs, after), LIST))

    def _sequel(self, pick: Pick) -> list[Pick]:
        """A statement of risk is no answer without a sentence soon after it that says what to do."""
        paragraph = pick.book.parents[pick.passage.parent].passages
        numbers = range(pick.number + 1, min(pick.number + 1 + SOON, pick.branch.stop, paragraph.stop))
        after = next(filter(_instructs, (Pick(pick.book, number) for number in numbers)), None)
        if _instructs(pick) or after is None or after.passage.kind == "row":
            return []
        goes_on = after.number == pick.number + 1 or after in self._findings.scores
        return [after] if goes_on and pick.words + after.words < WITH_SEQUEL and self._may_add(after) else []

    def readable(self, pick: Pick, *, advise: bool) -> list[Pick]:
        """It, with what it cannot be read without."""
        if pick.span:
            return [pick]
        return [*self._antecedent(pick), pick, *(self._items(pick) or (self._sequel(pick) if advise else []))]

    def instructions_beside(self, pick: Pick) -> list[Pick]:
        """A statement alone leaves the asker to guess what its paragraph says to do."""
        if _instructs(pick) or pick.span or pick.passage.kind != "text":
            return []
        paragraph = pick.book.parents[pick.passage.parent].passages
        near = (
            Pick(pick.book, n) for n in paragraph if n in pick.branch and 0 < abs(n - pick.number) <= SOON
        )
        return [each for each in near if _instructs(each) and self._may_add(each)][:2]

    def rest_of_warning(self, pick: Pick) -> list[Pick]:
        """One sentence of a prohibition may be for one case, and the next for another."""
        if pick.passage.kind != "text" or not pick.context or not self._profile.warns(pick.passage.facets):
            return []
        paragraph = [Pick(pick.book, number) for number in pick.branch]
        is_short = sum(each.words for each in paragraph) < LIST
        return [each for each in paragraph if is_short and self._may_add(each)]

    def around(self, pick: Pick) -> list[Pick]:
        """In the source's order, first what stands under the same heading."""
        section, branch, number = pick.book.section_runs[pick.passage.section], pick.branch, pick.number
        near = range(max(section.start, number - NEARBY), min(section.stop, number + NEARBY))
        nearest = [
            Pick(pick.book, n) for n in sorted(near, key=lambda n: (n not in branch, abs(n - number - 0.5)))
        ]
        is_short = near == section and sum(each.words for each in nearest) <= SHORT_SECTION
        beside = filter(self._may_add, nearest if is_short else within(nearest, AROUND))
        return sorted(beside, key=lambda each: (each.number not in branch, each.number))
