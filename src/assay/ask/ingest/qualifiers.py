"""What a text says of whom and how, in the profile's terms."""

import re
from collections.abc import Iterable

from assay.ask.answers import Language
from assay.ask.ingest.outline import CONDITION, TOPIC, Traits
from assay.ask.language.quantities import age_ranges
from assay.ask.language.words import Text
from assay.ask.profile import Profile

_AGED = re.compile(r"\d[ -]?(?:years?|months?|weeks?|tuổi|tháng)|\bage", re.IGNORECASE)


class Qualifiers:
    def __init__(self, profile: Profile, language: Language) -> None:
        self._profile, self._language = profile, language
        self._known: dict[str, list[str]] = {}
        self._measured: dict[str, bool] = {}

    def of(self, text: str) -> list[str]:
        if text not in self._known:
            found = self._profile.stated.values(Text(text, self._language))
            # "Patients 12 years and older" takes in adults; "children 12 years and older" does not.
            grown = not any(self._profile.term(qualifier).strict for qualifier in found)
            for low, high in age_ranges(text, self._language) if _AGED.search(text) else ():
                for name, term in self._profile.terms.items():
                    if (term.ages and term.ages[0] <= low < term.ages[1]) or (
                        term.default and grown and low < 60 and high > 22
                    ):
                        found.append(name)
            self._known[text] = list(dict.fromkeys(found))
        return self._known[text]

    def nearest(self, texts: Iterable[str]) -> tuple[str, ...]:
        """Of each kind of qualifier, the first that is stated wins; a condition adds to an age."""
        found: dict[str, list[str]] = {}
        for text in texts:
            own: dict[str, list[str]] = {}
            for qualifier in self.of(text):
                own.setdefault(self._kind(qualifier), []).append(qualifier)
            found = own | found
        return tuple(qualifier for qualifiers in found.values() for qualifier in qualifiers)

    def _kind(self, qualifier: str) -> str:
        term = self._profile.term(qualifier)
        return "age" if term.ages or term.default else qualifier.partition(":")[0]

    def is_measured(self, title: str) -> bool:
        """Whether a title says that doses follow."""
        if title not in self._measured:
            facets = self._profile.headings.values(Text(title, self._language))
            self._measured[title] = any(self._profile.facet(facet).measured for facet in facets)
        return self._measured[title]

    def names_people(self, text: str) -> bool:
        return any(qualifier.startswith("population") for qualifier in self.of(text))

    def groups(self, text: str) -> frozenset[str]:
        terms = {name: self._profile.term(name) for name in self.of(text)}
        return frozenset(
            name if term.strict else "default"
            for name, term in terms.items()
            if term.strict or term.default or term.ages
        )

    def traits(self, label: str) -> Traits:
        families = {"population": CONDITION, "form": "route"}
        found = {families.get(kind, kind) for kind in map(self._kind, self.of(label))}
        found |= {"weight"} if re.search(r"\d ?kg", label) else set()
        routes = {name for name in self.of(label) if name.startswith("route") and found == {"route"}}
        return Traits(frozenset(found or {TOPIC}), self.groups(label), frozenset(routes))
