"""What a document's text shows of its product: other names, routes and forms."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import takewhile

from assay.ask.documents import Document, Draft
from assay.ask.ingest.qualifiers import qualifiers_of
from assay.ask.ingest.titles import bare_name, is_strange, may_name_drug
from assay.ask.language.quantities import has_dose
from assay.ask.language.words import Text, is_syllable, plain
from assay.ask.profile import Profile
from assay.ask.readers.typography import any_of

MIN_TELLING = 10  # names

_COMPOSITION = re.compile(any_of("composition"))


def listed_names(draft: Draft, document: Document, profile: Profile) -> list[str]:
    """The names in a section such as "Brand names"."""
    lists = [p.text for p in document.passages if any(profile.facet(facet).aliases for facet in p.facets)]
    names = (
        bare_name(re.split(r"\(| \d", name)[0], profile)
        for text in lists
        for name in re.split(r"[;,]|\.$", text)
    )
    found = [name for name in names if len(name) > 3 and name[0].isupper() and len(name.split()) < 4]
    found = [name for name in found if not is_syllable(name.split()[0])]
    # A converter may put the next monograph's list here. In a long one, some brand echoes the drug's name.
    stems = {
        word[:4] for name in (draft.entity, *draft.aliases) for word in plain(name).split() if len(word) > 3
    }
    is_own = len(found) < MIN_TELLING or any(stem in plain(name) for name in found for stem in stems)
    return [*found * is_own, *_only_ingredient(document, profile)]


def _only_ingredient(document: Document, profile: Profile) -> list[str]:
    """A leaflet may have the generic name only where it says what the product contains."""
    texts = [
        passage.text
        for passage in document.passages[:20]
        if has_dose(passage.text)
        and _COMPOSITION.search(" ".join([document.sections[passage.section], *passage.context]))
    ]
    names = {
        word.lower() for text in texts for word in re.findall(r"\w+", text) if may_name_drug(word, profile)
    }
    names -= set(profile.naming.suffixes)
    return list(names) if len(names) == len(texts) == 1 else []


def product_qualifiers(draft: Draft, document: Document, profile: Profile) -> tuple[str, ...]:
    """The routes and forms of the product: those in or after its name, or else those its directions name."""
    names = Text(" , ".join([draft.entity, draft.product, *draft.aliases]), document.language)
    named = [qualifier for qualifier in profile.asked.values(names) if not qualifier.startswith("population")]
    counts: Counter[str] = Counter()
    opening = next((p for p in document.passages if set(profile.overview).intersection(p.facets)), None)
    for passage in document.passages:
        if passage is opening or any(profile.facet(facet).measured for facet in passage.facets):
            ways = [qualifier for qualifier in passage.qualifiers if not qualifier.startswith("population")]
            counts.update(ways * (3 if passage is opening else 1))
    usual = _usual(counts)
    if not any(map(_is_route, named)):
        named += _usual(Counter(filter(_is_route, _forms_after_name(draft, document, profile))))
    has_route = any(map(_is_route, named))
    unshown = set(filter(_is_route, usual)) if has_route else _of_other_drugs(draft, document, profile)
    return tuple(dict.fromkeys([*named, *(each for each in usual if each not in unshown)]))


def _of_other_drugs(draft: Draft, document: Document, profile: Profile) -> set[str]:
    """The routes and forms that are named only with another drug, as in "oral estrogen"."""
    name, facets = plain(draft.entity).partition(" ")[0], {profile.amounts, *profile.overview}
    routed = (
        p for p in document.passages if facets.intersection(p.facets) and any(map(_is_route, p.qualifiers))
    )
    words = qualifiers_of(profile, document.language).words
    texts = [words(text) for text in {t for p in routed for t in (p.text, *p.context)}]
    found = [(text, match) for text in texts for match in profile.stated.find(text)]
    following = {w for text, m in found if _is_route(m.value) for w in text.words[m.places[-1] + 1 :][:1]}
    others = {
        word for word in following - {name} if may_name_drug(word, profile) or is_strange(word, profile)
    }
    own = {match.value for text, match in found if others.isdisjoint(text.words)}
    return {match.value for _, match in found} - own


def _is_route(qualifier: str) -> bool:
    return qualifier.startswith("route")


def _usual(counts: Counter[str]) -> list[str]:
    top = max(counts.values(), default=0)
    return [name for name, count in counts.most_common() if count == top or count >= max(3, top * 0.5)]


def _forms_after_name(draft: Draft, document: Document, profile: Profile) -> Iterator[str]:
    """ "Alfazine tablets" shows the route, as "vaginal thrush" or another drug's injection does not."""
    names = "|".join({re.escape(name.lower()) for name in (draft.entity, *draft.aliases[:5])})
    naming = {*profile.naming.noise, *profile.naming.suffixes}
    text = " ".join(
        passage.text for passage in document.passages if profile.amounts in passage.facets
    ).lower()
    for after in re.findall(rf"(?:{names})((?: \w+){{1,4}})", text) if document.language == "en" else ():
        form = " ".join(takewhile(naming.__contains__, after.split()))
        yield from profile.stated.values(Text(form, "en")) if form else ()
