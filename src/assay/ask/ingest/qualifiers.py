"""What a text says of whom and how, in the profile's terms."""

import re
from collections.abc import Iterable
from functools import lru_cache, partial

from assay.ask.answers import Language
from assay.ask.domains import domain_of
from assay.ask.ingest.nodes import CONDITION, TOPIC, Traits
from assay.ask.language.ranges import ranges
from assay.ask.language.words import Text
from assay.ask.profile import Profile
from assay.ask.readers.typography import any_of

# Labels of one family take each other's place.
_FAMILIES = {
    **dict.fromkeys(["words", "aim"], TOPIC),
    **dict.fromkeys(["kidney", "liver", "dialysis", "pregnancy", "breastfeeding"], CONDITION),
    "gestation": "age",
    "form": "route",
}
_AGED = re.compile(
    r"tuổi|age(?<!\wage)[sd]?\b|(?:year|month|week|day)s?[ -](?:old|and|or)\b"
    r"|(?:child|infant|adolescent|pediatric|neonate|trẻ)[^.;:]{0,30}\d"
)


_MODIFIER = re.compile(rf"{any_of('modifier')} ")
_DIGIT = re.compile("[0-9]")
REMEMBERED = 4096  # texts; headings come again from one document to the next


class Qualifiers:
    def __init__(self, profile: Profile, language: Language) -> None:
        self._profile, self._language = profile, language
        remembered = lru_cache(REMEMBERED)
        self.words = remembered(partial(Text, language=language))
        self.of = remembered(self._stated_in)
        self.traits = remembered(self._traits_of)
        self.is_measured = remembered(self._heads_doses)
        self.section_facet = remembered(profile.section_facet)
        self.facets_of = remembered(partial(profile.facets_of, language=language))
        self._dimensions = remembered(partial(domain_of(profile).dimensions, language=language))

    def _stated_in(self, text: str) -> list[str]:
        found = self._profile.stated.values(self.words(text))
        if not _DIGIT.search(text) or not _AGED.search(text.lower()):
            return found
        # "Patients 12 years and older" takes in adults; "children 12 years and older" does not.
        is_grown = not any(self._profile.term(qualifier).strict for qualifier in found)
        for low, high in (each.span for each in ranges(text, self._language) if each.kind == "age"):
            for name, term in self._profile.terms.items():
                is_of_age = term.ages and term.ages[0] <= low < term.ages[1]
                if is_of_age or (term.default and is_grown and low < 60 and high > 22):
                    found.append(name)
        return list(dict.fromkeys(found))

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

    def _heads_doses(self, title: str) -> bool:
        facets = self._profile.headings.values(Text(title, self._language))
        return any(self._profile.facet(facet).measured for facet in facets)

    def names_people(self, text: str) -> bool:
        return any(qualifier.startswith("population") for qualifier in self.of(text))

    def groups(self, text: str) -> frozenset[str]:
        terms = {name: self._profile.term(name) for name in self.of(text)}
        return frozenset(
            name if term.strict else "default"
            for name, term in terms.items()
            if term.strict or term.default or term.ages
        )

    def _traits_of(self, label: str) -> Traits:
        words, found = label.split(), self._families(label)
        openings = (self._families(" ".join(words[:count])) for count in (2, 4) if count < len(words))
        first = (len(found) > 1 and next(filter(None, openings), None)) or found or frozenset([TOPIC])
        first = first & found or found or first
        # In "Newborns (counted from the last period)", the later words only explain the first.
        found = found | first if TOPIC in first else found - {TOPIC}
        named = self._profile.stated.every(Text(label, self._language)) if found == {"route"} else []
        routes = [match.value for match in named if match.value.startswith("route")]
        is_aged, stated = "age" in first, self._dimensions(label)
        return Traits(
            found,
            groups=self.groups(label) if is_aged else frozenset(),
            routes=frozenset(routes),
            first=first,
            ages=tuple(each.span for each in ranges(label, self._language) if each.kind == "age")
            if is_aged
            else (),
            is_neutral=not stated,
            is_modifier=found == {TOPIC} and bool(_MODIFIER.match(label)),
            is_indication=stated == {"words"},
        )

    def states_condition(self, text: str) -> bool:
        return bool(self._families(text))

    def is_only_conditions(self, text: str) -> bool:
        found = self._families(text)
        return bool(found) and TOPIC not in found

    def _families(self, text: str) -> frozenset[str]:
        return frozenset(_FAMILIES.get(name, name) for name in self._dimensions(text))


_SHARED: dict[tuple[str, str | None, Language], Qualifiers] = {}


def qualifiers_of(profile: Profile, language: Language) -> Qualifiers:
    key = profile.name, profile.text, language
    if key not in _SHARED:
        _SHARED[key] = Qualifiers(profile, language)
    return _SHARED[key]
