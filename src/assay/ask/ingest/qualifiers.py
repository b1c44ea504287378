"""What a text says of whom and how, in the profile's terms."""

import re
from collections.abc import Iterable
from functools import cache, partial

from assay.ask.answers import Language
from assay.ask.domains import domain_of
from assay.ask.ingest.outline import CONDITION, TOPIC, Traits
from assay.ask.language.ranges import ranges
from assay.ask.language.words import Text
from assay.ask.profile import Profile

# Labels of one family take each other's place.
_FAMILIES = {
    **dict.fromkeys(["words", "aim"], TOPIC),
    **dict.fromkeys(["kidney", "liver", "dialysis", "pregnancy", "breastfeeding"], CONDITION),
    "gestation": "age",
    "form": "route",
}
_AGED = re.compile(
    r"(?i)tuổi|\bage[sd]?\b|(?:years?|months?|weeks?|days?)[ -](?:old|and|or)\b"
    r"|\b(?:child|infant|adolescent|pediatric|neonate|trẻ)[^.;:]{0,30}\d"
)


class Qualifiers:
    def __init__(self, profile: Profile, language: Language) -> None:
        self._profile, self._language = profile, language
        self._known: dict[str, list[str]] = {}
        self._dimensions = cache(partial(domain_of(profile).dimensions, language=language))
        self._traits: dict[str, Traits] = {}
        self._sections: dict[str, bool] = {}
        self._measured: dict[str, bool] = {}

    def of(self, text: str) -> list[str]:
        if text not in self._known:
            found = self._profile.stated.values(Text(text, self._language))
            # "Patients 12 years and older" takes in adults; "children 12 years and older" does not.
            grown = not any(self._profile.term(qualifier).strict for qualifier in found)
            stated = ranges(text, self._language) if _AGED.search(text) else []
            for low, high in (each.span for each in stated if each.kind == "age"):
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

    def names_section(self, label: str) -> bool:
        if label not in self._sections:
            self._sections[label] = self._profile.section_facet(label) is not None
        return self._sections[label]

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
        if label not in self._traits:
            self._traits[label] = self._read_traits(label)
        return self._traits[label]

    def _read_traits(self, label: str) -> Traits:
        words, found = label.split(), self._families(label)
        openings = (self._families(" ".join(words[:count])) for count in (2, 4) if count < len(words))
        first = (len(found) > 1 and next(filter(None, openings), None)) or found or frozenset([TOPIC])
        first = first & found or found or first
        # In "Newborns (counted from the last period)", the later words only explain the first.
        found = found | first if TOPIC in first else found - {TOPIC}
        named = self._profile.stated.every(Text(label, self._language)) if found == {"route"} else []
        routes = [match.value for match in named if match.value.startswith("route")]
        groups, stated = self.groups(label) if "age" in first else frozenset(), self._dimensions(label)
        return Traits(found, groups, frozenset(routes), first, not stated, stated == {"words"})

    def states_condition(self, text: str) -> bool:
        return bool(self._families(text))

    def is_only_conditions(self, text: str) -> bool:
        found = self._families(text)
        return bool(found) and TOPIC not in found

    def _families(self, text: str) -> frozenset[str]:
        return frozenset(_FAMILIES.get(name, name) for name in self._dimensions(text))
