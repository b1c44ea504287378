"""What a document's text shows of its product: other names, routes and forms."""

import re
from collections import Counter

from assay.ask.documents import Document, Draft
from assay.ask.ingest.titles import bare_name
from assay.ask.language.words import Text, is_syllable, plain
from assay.ask.profile import Profile

MIN_TELLING = 10  # names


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
    return found if is_own else []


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
