"""Text is a drug's only as far as something shows it.

Where a monograph's sections start again, another monograph may have begun whose title was not found.
"""

import re
from dataclasses import replace

from assay.ask.documents import Block, Draft, Section
from assay.ask.ingest.sections import as_printed
from assay.ask.language.words import plain
from assay.ask.profile import Profile


def with_unowned_quarantined(draft: Draft, profile: Profile) -> tuple[Draft, list[str]]:
    """Also gives the titles of the sections that nothing shows to be its own."""
    names = {plain(word) for name in (draft.entity, *draft.aliases) for word in name.split()[:1]}
    first, *later = _runs(draft.sections, profile)
    sections, unowned = list(first), []
    for run in later:
        # Any monograph may name another drug among its interactions.
        own = (section for section in run if not profile.facet(section.kind).pairs)
        words = (re.findall(r"\w+", plain(block.text)) for section in own for block in section.blocks)
        if any(map(names.intersection, words)):
            sections += run
        else:
            sections += map(_quarantined, run)
            unowned += [section.title for section in run]
    return replace(draft, sections=sections), unowned


def _runs(sections: list[Section], profile: Profile) -> list[list[Section]]:
    """One starts at a title that has been there before, unless a heading above it tells the two apart."""
    runs: list[list[Section]] = [[]]
    seen: set[str] = set()
    above: tuple[str, ...] = ()
    for section in sections:
        title, facet = plain(section.title).lstrip("0123456789. "), profile.facet(section.kind)
        if facet.measured and section.above != above:
            seen, above = set(), section.above
        goes_on = bool(runs[-1]) and runs[-1][-1].kind == section.kind
        if title in seen and not goes_on and (facet.measured or facet.warning):
            runs.append([])
            seen = set()
        seen.add(title)
        runs[-1].append(section)
    return runs


def _quarantined(section: Section) -> Section:
    if not section.blocks:
        return section
    text, printed = " ".join(b.text for b in section.blocks), " ".join(map(as_printed, section.blocks))
    return replace(
        section, blocks=[Block(text, "unreadable", pages=section.blocks[0].pages[:1], printed=printed)]
    )
