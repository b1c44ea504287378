"""Whether a passage is about the person, route and form that were asked about."""

from collections.abc import Callable

from assay.ask.answers import Frame, Language, Verdict
from assay.ask.language.quantities import age_ranges, has_dose, weight_ranges
from assay.ask.language.words import terms
from assay.ask.profile import Profile, padded
from assay.ask.query.snapshot import Book, Parent
from assay.ask.retrieve.findings import Findings
from assay.evidence import Check

Ranges = Callable[[str, Language], list[tuple[float, float]]]


def asked(frame: Frame, kind: str) -> set[str]:
    return {f"{kind}:{name}" for name in getattr(frame, kind)}


def of_kind(qualifiers: tuple[str, ...], kind: str) -> set[str]:
    return {qualifier for qualifier in qualifiers if qualifier.startswith(kind)}


class Fit:
    """For amounts, which are dangerous when they are for somebody else."""

    def __init__(self, frame: Frame, profile: Profile) -> None:
        self._frame, self._profile = frame, profile
        self.people = asked(frame, "population")
        # Whoever asks about adults and children together is shown both, each under its own heading.
        both = any(profile.term(name).default for name in self.people)
        self.strict = {name for name in self.people if profile.term(name).strict and not both}
        self.special = {name for name in self.people if not profile.term(name).default}
        self._by_age = {name for name, term in profile.terms.items() if term.ages or term.default}

    def misfits(self, book: Book, parent: Parent) -> dict[int, str]:
        """The passages to leave, and why."""
        left: dict[int, str] = {}
        governing: set[str] = set()
        # "Take it with food" beside a dose for them is for them too.
        shared = any(self.strict <= set(book.passages[index].qualifiers) for index in parent.passages)
        for index in parent.passages:
            passage = book.passages[index]
            stated = of_kind(passage.qualifiers, "population")
            if stated & self._by_age:
                governing = stated
                why = self._wrong_person(book, index, stated)
            elif governing and index - 1 in left:
                why = left[index - 1] if self.strict or has_dose(passage.text) else ""
            elif self.strict and not self.strict <= stated:
                # It may go on from the sentence before, but a fixed dose may as well be back to adults.
                goes_on = governing & self._by_age <= self.strict <= governing
                fixed = _is_fixed_dose(passage.text)
                figures = any(map(str.isdigit, passage.text)) or has_dose(passage.text)
                why = (
                    ""
                    if (goes_on and not fixed) or (shared and not figures)
                    else "it does not say that it is for this population"
                )
            else:
                why = self._wrong_size(book, index)
            if why := why or self._wrong_way(book, index):
                left[index] = why
        if self.strict and all(
            index in left or not self.strict <= set(book.passages[index].qualifiers)
            for index in parent.passages
        ):
            return dict.fromkeys(parent.passages, "it does not say that it is for this population") | left
        return left

    def _wrong_person(self, book: Book, index: int, stated: set[str]) -> str:
        if len(self.people & self._by_age) > 1 and any(
            self._profile.term(name).default for name in self.people & stated
        ):
            return ""
        if not self.strict <= stated:
            return "it is for another population"
        ages = self.people & self._by_age
        if (
            ages
            and not ages & stated
            and all(self._profile.term(name).strict for name in stated & self._by_age)
        ):
            return "it is for another population"
        return self._wrong_size(book, index)

    def _wrong_size(self, book: Book, index: int) -> str:
        age, weight, bound = self._frame.age, self._frame.weight, self._frame.younger_than
        if age is not None or bound:
            stated = _nearest(book, index, age_ranges)
            # "Pediatric patients" does not widen a heading above it that says "adolescents".
            for ages in [stated] if stated else (self._implied(text) for text in _texts(book, index)):
                fits = (low < bound if bound else low <= (age or 0) < high for low, high in ages)
                if ages and not any(fits) and (stated or self.strict):
                    return "it is for another age"
        if (
            weight
            and (ranges := _nearest(book, index, weight_ranges))
            and not any(a <= weight <= b for a, b in ranges)
        ):
            return "it is for another weight"
        return ""

    def _implied(self, text: str) -> list[tuple[float, float]]:
        said = f" {terms(text)} "
        return [
            ages
            for name in self.strict
            for word, ages in self._profile.term(name).ages_of.items()
            if padded(word) in said
        ]

    def _wrong_way(self, book: Book, index: int) -> str:
        passage = book.passages[index]
        for kind in ("route", "form"):
            wanted, stated = asked(self._frame, kind), of_kind(passage.qualifiers, kind)
            if wanted and stated and not wanted & stated and has_dose(passage.text) and offers(book, wanted):
                return f"it is for another {kind}"
        return ""

    def preference(self, book: Book, parent: Parent) -> float:
        """Text for the people asked about comes first, and text for other special groups last."""
        stated = [of_kind(book.passages[index].qualifiers, "population") for index in parent.passages]
        if self.special:
            exact = any(self.special & each and not (each & self._by_age) - self.people for each in stated)
            others = all(each - self.people - self._by_age for each in stated if each & self.special)
            share = sum(bool(self.special & each) for each in stated) / len(stated)
            return 0.3 * bool(share) + 0.4 * share + 0.2 * exact - 0.3 * others
        special = [each and not all(self._profile.term(name).default for name in each) for each in stated]
        return -0.3 * sum(map(bool, special)) / len(special)


def check_findings(findings: Findings, frame: Frame, profile: Profile) -> list[Verdict]:
    """The last gate for verbatim claims, whatever route found them. What fails is taken out.

    Their figures and denials are the source's own, so what is left to check is whose they are.
    """
    strict, verdicts = Fit(frame, profile).strict, []
    for pick in list(findings.picks):
        passage, stated = pick.passage, of_kind(pick.passage.qualifiers, "population")
        checks = {"entity": Check.passed(), "quote": Check.passed(), "population": Check.passed()}
        if frame.entities and pick.book.entry.entity not in frame.entities:
            checks["entity"] = Check.failed(f"it is about {pick.book.entry.entity}")
        if passage.kind == "quarantined":
            checks["quote"] = Check.failed("its text is quarantined")
        measured = any(profile.facet(facet).measured for facet in passage.facets)
        if strict and measured and not stated and _is_fixed_dose(passage.text):
            checks["population"] = Check.failed("it gives a dose without saying for whom")
        failed = {name: check for name, check in checks.items() if not check}
        verdicts += [
            Verdict(claim=passage.text[:120], check=n, outcome=c.outcome, reason=c.reason)
            for n, c in failed.items()
        ]
        if failed:
            findings.picks.remove(pick)
    passed = Verdict(
        claim=f"{len(findings.picks)} verbatim", check="entity, quote, population", outcome="passed"
    )
    return verdicts + [passed] * bool(findings.picks)


def _is_fixed_dose(text: str) -> bool:
    return has_dose(text) and "/kg" not in text.replace(" ", "")


def offers(book: Book, wanted: set[str]) -> bool:
    """Whether the product is given this way, as far as its document says."""
    dosed = (p for p in book.passages if wanted.intersection(p.qualifiers) and has_dose(p.text))
    return bool(wanted.intersection(book.entry.qualifiers)) or any(dosed)


def _texts(book: Book, index: int) -> tuple[str, ...]:
    """A passage and what governs it, the nearest first."""
    passage = book.passages[index]
    return passage.text, *reversed(passage.context), book.sections[passage.section]


def _nearest(book: Book, index: int, ranges: Ranges) -> list[tuple[float, float]]:
    return next((found for text in _texts(book, index) if (found := ranges(text, book.language))), [])
