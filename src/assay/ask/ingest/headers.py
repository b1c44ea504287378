"""Running headers in text that was converted from a PDF, where one lands wherever the page ended.

They often name the next entity, so one left in could put text under the wrong name.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise, takewhile

from assay.ask.documents import FURNITURE, Block, Page
from assay.ask.ingest.ledger import Ledger
from assay.ask.ingest.sections import as_printed
from assay.ask.language.quantities import has_dose
from assay.ask.readers.typography import ENDED, RESTRICTS, any_of, ends_limit, is_dangling, opens_entry

MAX_HEADER = 90  # characters
MAX_BETWEEN = 4  # lines of a footer and a header

_PAGE = rf"{any_of('page')} (\d{{1,4}})(?: ?(?:of|/) ?\d+)?"
_PAGE_LINE = re.compile(rf"{_PAGE}|- ?(\d{{1,4}}) ?-")
_TITLED_PAGE = re.compile(rf".{{0,{MAX_HEADER}}}?\b{_PAGE}(?:\W.{{0,{MAX_HEADER}}})?")
_PAGE_NUMBER = re.compile(
    rf"\b{_PAGE}|^\W*\d{{1,4}}(?:\W*$| \W)|\W \d{{1,4}}$|(?<![\w ])\d{{3}}\b| \d{{3,4}}$"
)
_CONTINUED = re.compile(rf"(.+?),? \(?{any_of('continued')}\.?\)?")
_GUIDE = r"[^\W\d][^\d:;.]{0,60}?(?:\d+[^\d:;.]{0,20}?)?"
_BOOK = r"(?P<book>[^\W\da-z]{4,}(?: \d)?)"
# "848 Betazin BOOK 2" on a left page, and "BOOK 2 Betazin 849" on a right one
_SIDES = (
    re.compile(rf"(?P<page>\d{{1,4}}) {_GUIDE} {_BOOK}"),
    re.compile(rf"{_BOOK} {_GUIDE} (?P<page>\d{{1,4}})"),
)


def strip_headers(blocks: list[Block], ledger: Ledger) -> list[Block]:
    books = "|".join(map(re.escape, _books(blocks)))
    inline = re.compile(
        rf"(?<!\S)(?:(\d{{1,4}}) (?=[A-ZĐ]){_GUIDE} (?:{books})|(?:{books}) {_GUIDE} (\d{{1,4}}))(?!\S)"
    )
    titled = _titled_pages(blocks)
    kept: list[Block] = []
    printed: str | None = None
    has_turned = was_cut = False
    for part in (
        part for block in blocks for part in titled.get(id(block)) or _parts(block, inline if books else None)
    ):
        if isinstance(part, re.Match):
            ledger.drop(part[0], FURNITURE)
            number = int(part[1] or part[2])
            if printed is None and len(kept) <= 40:
                _number_first_page(kept, number - 1)
            printed, has_turned, was_cut = str(number), True, False
            continue
        was_cut |= part.kind == "cut"
        if was_cut and part.kind == "heading" and part.text.isupper():
            printed = None  # Any number of pages may have been left out.
        part.pages = [Page(0, None, printed)] if printed else []
        if kept and _goes_on(kept[-1], part) and (has_turned or _is_one_sentence(kept[-1].text, part.text)):
            kept[-1].extend(part)
        else:
            kept.append(part)
        has_turned = False
    return kept


def with_sentences_bridged(blocks: list[Block], ledger: Ledger) -> list[Block]:
    """Short lines that a dose's sentence runs across are a page's furniture, though they come only once."""
    kept: list[Block] = []
    for block in blocks:
        between = list(takewhile(_may_be_furniture, reversed(kept[-MAX_BETWEEN:])))
        starts = (len(kept) - count - 1 for count in range(1, min(len(between) + 1, len(kept))))
        start = next((n for n in starts if _runs_across(kept[n], kept[n + 1 :], block)), None)
        if start is None:
            kept.append(block)
        else:
            ledger.drop(" ".join(map(as_printed, kept[start + 1 :])), FURNITURE)
            kept[start].extend(block)
            del kept[start + 1 :]
    return kept


def _may_be_furniture(block: Block) -> bool:
    is_line = _is_prose(block) and block.kind != "item" and len(block.text) < MAX_HEADER
    return is_line and not (ENDED.search(block.text) or has_dose(block.text) or RESTRICTS.search(block.text))


def _runs_across(start: Block, between: list[Block], end: Block) -> bool:
    has_turned = any(_PAGE_NUMBER.search(block.text) or _CONTINUED.fullmatch(block.text) for block in between)
    is_rest = _goes_on(start, end) and end.text[-1] == "." and has_dose(f"{start.text} {end.text}")
    return has_turned and is_rest and _is_one_sentence(start.text, end.text)


def without_continued_headings(blocks: list[Block], ledger: Ledger) -> Iterator[Block]:
    """ "Alfazine (continued)" only repeats a heading that is open, and ends nothing under it."""
    above: list[Block] = []
    for block in blocks:
        repeat = _is_prose(block) and len(block.text) < MAX_HEADER and _CONTINUED.fullmatch(block.text)
        if repeat and any(heading.text.lower() == repeat[1].lower() for heading in above):
            ledger.drop(as_printed(block), FURNITURE)
            continue
        if block.kind == "heading":
            above = [*(heading for heading in above if heading.level < block.level), block]
        yield block


def _is_prose(block: Block) -> bool:
    return block.kind in ("text", "label", "heading", "item") and block.printed is None


def _titled_pages(blocks: list[Block]) -> dict[int, list[re.Match[str]]]:
    """By their ids, lines such as "Formulary, page 14" that come again with the next page's number."""
    alike: dict[str, dict[int, re.Match[str]]] = defaultdict(dict)
    for block in blocks:
        if _is_prose(block) and block.text[-1:] != "." and (line := _TITLED_PAGE.fullmatch(block.text)):
            alike[line[0][: line.start(1)] + line[0][line.end(1) :]][id(block)] = line
    counting = (
        lines
        for lines in alike.values()
        if any(int(b[1]) - int(a[1]) in (1, 2) for a, b in pairwise(lines.values()))
        or all(_is_lone_footer(line[0]) for line in lines.values())
    )
    return {block: [line] for lines in counting for block, line in lines.items()}


def _is_lone_footer(line: str) -> bool:
    return not (
        has_dose(line) or re.search(rf"\b{any_of('instruction')}\b|[(:]", line) or RESTRICTS.search(line)
    )


def _books(blocks: list[Block]) -> Iterator[str]:
    """A name in capitals that short lines share, with a page number at their other end."""
    found: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for block in blocks:
        if _is_prose(block) and len(block.text) <= MAX_HEADER and not block.text.isupper():
            for side, pattern in enumerate(_SIDES):
                header = pattern.fullmatch(block.text)
                if header and header["book"].isupper() and not has_dose(block.text):
                    found[header["book"]].append((int(header["page"]), side))
    for book, pages in found.items():
        rising = sum(b > a for (a, _), (b, _) in pairwise(pages)) >= (len(pages) - 1) * 0.8
        is_high, has_edition = pages[0][0] > 30, book[-1].isdigit()
        # "NYHA class 1" and "NYHA class 2" count up too, but pages alternate or run high.
        alternates = len({side for _, side in pages}) == 2
        if (has_edition and is_high) or (len(pages) > 1 and (alternates or (rising and is_high))):
            yield book


def _parts(block: Block, inline: re.Pattern[str] | None) -> Iterator[Block | re.Match[str]]:
    if _is_prose(block) and (alone := _PAGE_LINE.fullmatch(block.text)):
        yield alone
        return
    while inline and _is_prose(block) and (header := inline.search(block.text)):
        if header.start():
            yield block.before(header.start() - 1)
        yield header
        block = block.after(header.end() + 1)
        if not block.text:
            return
    yield block


def _number_first_page(blocks: list[Block], number: int) -> None:
    for block in reversed(blocks):
        if block.kind == "cut":
            break
        block.pages = [Page(0, None, str(number))]


def _is_one_sentence(start: str, end: str) -> bool:
    """A converter also ends a paragraph where a column ends, or a picture stands."""
    if ends_limit(start, end):
        return True
    if start[-1:].isalpha() and is_dangling(start):
        return end[0].islower() or end[0].isdigit()
    if end[0].isdigit():
        return (
            start[-1:].isalpha()
            and has_dose(start)
            and "," in start[-30:]
            and end[-1] == "."
            and ": " not in end
        )
    is_entry = end[1:2] in (")", ".") or ": " in end[:40] or opens_entry(start, end)
    return end[0].islower() and len(start.split()) > 4 - has_dose(start) * ("," in start) and not is_entry


def _goes_on(last: Block, block: Block) -> bool:
    is_broken = last.kind in ("text", "item") and _is_prose(last) and last.text[-1:] not in ".:;!?"
    return (
        is_broken
        and block.kind == "text"
        and _is_prose(block)
        and not re.match(r"[A-ZĐ][^:.]{2,60}:", block.text)
    )
