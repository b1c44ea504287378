"""Finding the entities and sections in a flow of blocks."""

import re
from collections import Counter
from collections.abc import Iterator

from assay.ask.documents import Block, Draft, Flow, Section, Skipped
from assay.ask.ingest.footnotes import with_notes_attached
from assay.ask.ingest.headers import strip_headers, with_sentences_bridged, without_continued_headings
from assay.ask.ingest.ledger import Ledger
from assay.ask.ingest.monographs import Monographs
from assay.ask.ingest.owners import with_others_tables_quarantined, with_unowned_quarantined
from assay.ask.ingest.sections import as_printed, sections_at
from assay.ask.language.words import language_of
from assay.ask.profile import Profile


def drafts_of(flow: Flow, profile: Profile, file_stem: str, ledger: Ledger) -> Iterator[Draft | Skipped]:
    paged = any(block.pages for block in flow.blocks[:1])
    blocks = flow.blocks if paged else strip_headers(flow.blocks, ledger)
    blocks = with_sentences_bridged(list(without_continued_headings(blocks, ledger)), ledger)
    blocks = with_notes_attached(blocks)
    if profile.naming.common:
        yield from (
            [_report(blocks, flow.title, file_stem)] if paged else _by_levels(blocks, flow.title, file_stem)
        )
        return
    language = language_of(" ".join(block.text for block in blocks[:200]))
    for found in with_others_tables_quarantined(
        Monographs(blocks, profile, language, ledger).drafts(flow.title, file_stem)
    ):
        if isinstance(found, Skipped):
            yield found
            continue
        draft, unowned = with_unowned_quarantined(found, profile)
        yield draft
        if unowned:
            titles = ", ".join(dict.fromkeys(unowned))
            yield Skipped(f"after {draft.entity}, these sections come again under no drug's name: {titles}")


def _report(blocks: list[Block], title: str, file_stem: str) -> Draft:
    """A PDF. The largest type on its cover may be the journal's name; the title is the one set twice."""
    headings = [index for index, block in enumerate(blocks) if block.kind == "heading"]
    opening = [index for index in headings if (blocks[index].pages[0].number or 0) <= 3][:30]
    keys = {index: re.sub(r"\W", "", blocks[index].text.lower()) for index in opening}
    counts = Counter(keys.values())
    first = min(opening, key=lambda index: (counts[keys[index]] < 2, blocks[index].level), default=None)
    if first is not None and (counts[keys[first]] > 1 or first < 3):
        title = blocks[first].text
        headings = [index for index in headings if index > max(n for n in opening if keys[n] == keys[first])]
    return Draft(title or file_stem, _top_sections(blocks, headings, title or file_stem), [file_stem])


def _by_levels(blocks: list[Block], title: str, file_stem: str) -> list[Draft]:
    """The outermost headings are entities if each has sections under it, and sections if not."""
    headings = [index for index, block in enumerate(blocks) if block.kind == "heading"]
    top = min((blocks[index].level for index in headings), default=0)
    tops = [index for index in headings if blocks[index].level == top]
    if tops and tops[0] < 3 and (len(tops) == 1 or (top == 1 and len(headings) >= 2 * len(tops))):
        drafts = []
        for start, end in zip(tops, [*tops[1:], len(blocks)], strict=True):
            inner, name = blocks[start + 1 : end], blocks[start].text
            below = [index for index, block in enumerate(inner) if block.kind == "heading"]
            aliases = [file_stem] * (len(tops) == 1)
            drafts.append(
                Draft(name, _top_sections(inner, below, name), aliases, printed=as_printed(blocks[start]))
            )
        drafts[0].sections[0].blocks[:0] = blocks[: tops[0]]
        return drafts
    return [Draft(title or file_stem, _top_sections(blocks, headings, title or file_stem), [file_stem])]


def _top_sections(blocks: list[Block], headings: list[int], title: str) -> list[Section]:
    counts = Counter(blocks[index].level for index in headings)
    level = min((level for level, count in counts.items() if count > 2), default=min(counts, default=0))
    return sections_at(blocks, [index for index in headings if blocks[index].level <= level], title)
