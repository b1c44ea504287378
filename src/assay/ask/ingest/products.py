"""What a document's text shows of its product: other names, routes and forms."""

import re
from collections import Counter

from assay.ask.documents import Document, Draft
from assay.ask.ingest.titles import bare_name
from assay.ask.language.words import Text, is_syllable
from assay.ask.profile import Profile


def listed_names(document: Document, profile: Profile) -> list[str]:
    """The names in a section such as "Brand names"."""
    lists = [p.text for p in document.passages if any(profile.facet(facet).aliases for facet in p.facets)]
    names = (
        bare_name(re.split(r"\(| \d", name)[0], profile)
        for text in lists
        for name in re.split(r"[;,]|\.$", text)
    )
    return [
        name
        for name in names
        if name[:1].isupper() and len(name.split()) < 4 and len(name) > 3 and not is_syllable(name.split()[0])
    ]


def product_qualifiers(draft: Draft, document: Document, profile: Profile) -> tuple[str, ...]:
    """The routes and forms of the product: those in its name, or else those its directions keep naming."""
    names = Text(" , ".join([draft.entity, draft.product, *draft.aliases]), document.language)
    named = [qualifier for qualifier in profile.asked.values(names) if not qualifier.startswith("population")]
    counts: Counter[str] = Counter()
    opening = next((p for p in document.passages if set(profile.overview).intersection(p.facets)), None)
    for passage in document.passages:
        if passage is opening or any(profile.facet(facet).measured for facet in passage.facets):
            ways = [qualifier for qualifier in passage.qualifiers if not qualifier.startswith("population")]
            counts.update(ways * (3 if passage is opening else 1))
    top = max(counts.values(), default=0)
    usual = [
        qualifier for qualifier, count in counts.most_common() if count == top or count >= max(3, top * 0.5)
    ]
    if any(qualifier.startswith("route") for qualifier in named):
        usual = [qualifier for qualifier in usual if not qualifier.startswith("route")]
    return tuple(dict.fromkeys([*named, *usual]))
