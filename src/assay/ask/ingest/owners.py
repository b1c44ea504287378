"""Text is a drug's only as far as something shows it.

Where a monograph's sections start again, another monograph may have begun whose title was not found.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from assay.ask.documents import Block, Draft, Section, Skipped
from assay.ask.ingest.flattened import TABLE_CAPTION
from assay.ask.ingest.sections import as_printed
from assay.ask.language.words import plain
from assay.ask.profile import Profile
from assay.ask.readers.typography import any_of

_CITED = re.compile(rf"\b{any_of('table')} (\d+(?:[.-]\d+)?)")
_WITH = re.compile(rf"\b{any_of('modifier')} ")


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


def with_others_tables_quarantined(drafts: list[Draft]) -> Iterator[Draft | Skipped]:
    """A table floats, and may land in the next monograph."""
    names = {_first_word(draft) for draft in drafts}
    for number, draft in enumerate(drafts):
        neighbours = [*drafts[max(0, number - 1) : number], *drafts[number + 1 : number + 2]]
        for section in draft.sections if neighbours else ():
            for start, end, caption in reversed(list(_captioned_tables(section.blocks))):
                if _is_anothers(caption, draft, neighbours, names):
                    section.blocks[start:end] = [_as_one(section.blocks[start:end])]
                    yield Skipped(f"this stands under {draft.entity}, and may be another drug's: {caption}")
        yield draft


def _first_word(draft: Draft) -> str:
    return plain(draft.entity).partition(" ")[0]


def _is_anothers(caption: str, draft: Draft, neighbours: list[Draft], names: set[str]) -> bool:
    """Its caption names another of the file's drugs, or only a neighbour's text cites it."""
    words, number = set(re.findall(r"\w+", plain(caption))), _CITED.findall(caption)[:1]
    is_cited = [not _cited_in(each).isdisjoint(number) for each in (draft, *neighbours)]
    is_named = bool(names & words) and not _WITH.search(caption)
    return _first_word(draft) not in words and not is_cited[0] and (is_named or any(is_cited))


def _cited_in(draft: Draft) -> set[str]:
    texts = (block.text[1:] for section in draft.sections for block in section.blocks)
    return {number for text in texts for number in _CITED.findall(text)}


def _captioned_tables(blocks: list[Block]) -> Iterator[tuple[int, int, str]]:
    """Where each starts and ends, and its caption."""
    for start, block in enumerate(blocks):
        if block.kind != "row" or not block.printed:
            continue
        end = next((n for n in range(start + 1, len(blocks)) if blocks[n].printed != ""), len(blocks))
        if caption := next((above.text for above in block.above if above.role == "caption"), ""):
            yield start, end, caption
        elif start and TABLE_CAPTION.match(blocks[start - 1].text):
            yield start - 1, end, blocks[start - 1].text


def _runs(sections: list[Section], profile: Profile) -> list[list[Section]]:
    """One starts at a title that has been there before, unless a heading above it tells the two apart."""
    runs: list[list[Section]] = [[]]
    seen: set[str] = set()
    above: tuple[str, ...] = ()
    repeated = 0  # the last sections of the run, which have been there before too
    for section in sections:
        title, facet = plain(section.title).strip("0123456789.- "), profile.facet(section.kind)
        if facet.measured and section.above != above:
            seen, above = set(), section.above
        goes_on = bool(runs[-1]) and runs[-1][-1].kind == section.kind
        if title in seen and not goes_on and (facet.measured or facet.warning):
            last = runs.pop()
            runs += last[: len(last) - repeated], last[len(last) - repeated :]
            seen = set()
        repeated = (repeated + 1) * (title in seen)
        seen.add(title)
        runs[-1].append(section)
    return runs


def _quarantined(section: Section) -> Section:
    return replace(section, blocks=[_as_one(section.blocks)]) if section.blocks else section


def _as_one(blocks: list[Block]) -> Block:
    text, printed = " ".join(block.text for block in blocks), " ".join(map(as_printed, blocks))
    return Block(text, "unreadable", pages=blocks[0].pages[:1], printed=printed)
