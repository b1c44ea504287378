"""Running headers and footers: taken out of the text, and read for the printed page number.

They often name the next entity, so one left in could put text under the wrong name.
"""

import re
from collections import Counter, defaultdict
from itertools import pairwise

from assay.ask.documents import Block, Page
from assay.ask.readers.layout import Line, Sheet, rows_of

_NUMBER = re.compile(r"(?<![\w.,/-])\d{1,4}(?![\w,%-]|\.\d)")
_EDGE_NUMBER = re.compile(r"^(\d{1,4}) (?=\D)|(?<=\D) (\d{1,4})$|(?<=\d) (\d{2,4})$")
_PAGE_LINE = re.compile(r"(?:page|trang) (\d{1,4})(?: ?(?:of|/) ?\d+)?|- ?(\d{1,4}) ?-", re.IGNORECASE)


def _outer_rows(sheet: Sheet) -> list[list[Line]]:
    """Rows at the top and the foot of the page that stand apart from its text."""
    rows, outer = rows_of(sheet.lines), []
    for ordered, edge in ((rows[:3], 0.0), (rows[::-1][:3], sheet.height)):
        for count, (row, inner) in enumerate(pairwise([*ordered, None]), 1):
            if row is None or count > 2 or abs(row[0].y - edge) > sheet.height * 0.13:
                break
            if inner is None or abs(inner[0].y - row[0].y) > 1.45 * min(row[0].size, inner[0].size):
                outer += ordered[:count]
    return list({id(row): row for row in outer}.values())


def strip_margins(sheets: list[Sheet]) -> None:
    candidates = [
        (sheet, row, " ".join(line.text for line in row)) for sheet in sheets for row in _outer_rows(sheet)
    ]
    offsets: Counter[tuple[int, int]] = Counter()
    repeats: Counter[tuple[int, str]] = Counter()
    for sheet, row, text in candidates:
        place = round(row[0].y / 6)
        offsets.update({(place, int(number) - sheet.number) for number in _NUMBER.findall(text)})
        repeats[place, re.sub(r"\d+", "", text)] += 1
    enough = 2 if len(sheets) < 8 else 3
    for sheet, row, text in candidates:
        place = round(row[0].y / 6)
        votes = {
            number: sum(offsets[near, int(number) - sheet.number] for near in (place - 1, place, place + 1))
            for number in _NUMBER.findall(text)
        }
        number = max(votes, key=lambda number: votes[number], default="")
        numbered = number and (votes[number] >= enough or text == number or _PAGE_LINE.fullmatch(text))
        if numbered and len(text) < 160:
            sheet.printed = number
        # In a book of short monographs, the same heading may well open several pages.
        elif repeats[place, re.sub(r"\d+", "", text)] < max(enough, len(sheets) * 0.3):
            continue
        gone = set(map(id, row))
        sheet.lines = [line for line in sheet.lines if id(line) not in gone]
    # A page that opens a chapter has no header.
    for before, sheet, after in zip(sheets, sheets[1:], sheets[2:], strict=False):
        known = (before.printed or "").isdecimal() and (after.printed or "").isdecimal()
        if not sheet.printed and known and int(after.printed or 0) - int(before.printed or 0) == 2:
            sheet.printed = str(int(before.printed or 0) + 1)


def _header_pages(blocks: list[Block]) -> dict[int, int]:
    """Short lines with a number at one end, which share a word such as the book's name and count up."""
    sharing: dict[str, list[tuple[int, int]]] = defaultdict(list)
    pages = {}
    for index, block in enumerate(blocks):
        if block.kind not in ("text", "label", "heading") or len(block.text) > 90 or block.text[-1:] in ".:;":
            continue
        if alone := _PAGE_LINE.fullmatch(block.text):
            pages[index] = int(alone[1] or alone[2])
        elif found := _EDGE_NUMBER.search(block.text):
            number = int(found[1] or found[2] or found[3])
            rest = (block.text[: found.start()] + " " + block.text[found.end() :]).split()
            for word in {rest[0], rest[-1], *(word for word in rest if word.isupper())}:
                if word.isupper() and len(word) > 3 and not block.text.isupper():
                    sharing[word].append((index, number))
    for lines in sharing.values():
        rising = sum(b > a for (_, a), (_, b) in pairwise(lines))
        sides = {blocks[index].text[0].isdigit() for index, _ in lines}
        # "NYHA class 1" and "NYHA class 2" count up too, but pages alternate or run high.
        paged = rising >= (len(lines) - 1) * 0.8 and (lines[0][1] > 30 or len(sides) == 2)
        # One line alone must also show an edition, as in "NAME 2".
        if paged and (len(lines) > 1 or re.search(r"[A-Z]{4,} \d\b", blocks[lines[0][0]].text)):
            pages |= dict(lines)
    return pages


def strip_headers(blocks: list[Block]) -> list[Block]:
    """For text converted from a PDF, where a header lands wherever the page ended."""
    pages = _header_pages(blocks)
    if not pages:
        return blocks
    kept: list[Block] = []
    printed: str | None = None
    was_cut = False
    for index, block in enumerate(blocks):
        if index in pages:
            if printed is None:
                for earlier in reversed(kept):
                    if earlier.kind == "cut" or len(kept) > 40:
                        break
                    earlier.pages = [Page(0, None, str(pages[index] - 1))]
            printed, was_cut = str(pages[index]), False
            continue
        was_cut |= block.kind == "cut"
        if was_cut and block.kind == "heading" and block.text.isupper():
            printed = None  # Any number of pages may have been left out.
        last = kept[-1] if kept and index - 1 in pages else None
        if last and last.kind in ("text", "item") and block.kind == "text" and last.text[-1] not in ".:;!?":
            last.pages.append(Page(len(last.text) + 1, None, printed))
            last.text += " " + block.text
        else:
            block.pages = [Page(0, None, printed)]
            kept.append(block)
    return kept
