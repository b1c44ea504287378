"""Running headers, footers and watermarks: taken out of the text, and read for the printed page number.

A header often names the next entity, so one left in could put text under the wrong name. A line of the text
taken for one could be a dose's maximum. So furniture must show itself as such, in its place and its type.
"""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import pairwise

from assay.ask.documents import FURNITURE, STAMPS
from assay.ask.language.quantities import has_dose
from assay.ask.readers.pdf.sheets import Line, Sheet, rows_of, usual_size
from assay.ask.readers.typography import ENDED, any_of

MARGIN = 0.13  # of the page's height
TOLERANCE = 6  # points by which one place may differ from page to page

_NUMBER = r"(?P<chapter>(?:\d{1,2}|[A-Z])[-–.])?(?P<number>\d{1,4})"  # noqa: RUF001
_NAMED_PAGE = re.compile(rf"\b{any_of('page')}:? {_NUMBER}\b|^[-–—] ?(?P<dashed>\d{{1,4}}) ?[-–—]$")  # noqa: RUF001
_DATE = re.compile(r"\d\d?[-/. ](?:[A-Za-z]{3,9}|\d\d?)[-/. ]\d{4}")
_EDGE_NUMBERS = (re.compile(rf"^{_NUMBER}(?= |$|/\d+$)"), re.compile(rf"(?<= ){_NUMBER}$"))

Type = tuple[float, bool, bool]


@dataclass
class _Row:
    """One at the top or the foot of its page."""

    sheet: Sheet
    lines: list[Line]
    gap: float  # to the text, from baseline to baseline

    def __post_init__(self) -> None:
        self.text = " ".join(line.text for line in self.lines)
        self.place = round(self.lines[0].y / TOLERANCE)
        self.type = _type(max(self.lines, key=lambda line: len(line.text)))
        self.numbers = _page_numbers(self.lines)


def _type(line: Line) -> Type:
    return line.size, line.bold, line.italic


def _page_numbers(lines: list[Line]) -> list[tuple[str, int]]:
    """What could be one, with its chapter."""
    found = []
    for line in lines:
        if named := _NAMED_PAGE.search(line.text):
            found.append((named["chapter"] or "", int(named["number"] or named["dashed"])))
        elif not has_dose(line.text[:16]) or not line.text[0].isdigit():
            edges = (pattern.search(line.text) for pattern in _EDGE_NUMBERS)
            found += [(edge["chapter"] or "", int(edge["number"])) for edge in edges if edge]
    return found


def strip_furniture(sheets: list[Sheet]) -> None:
    body = usual_size(sheets)
    _strip_watermarks(sheets, body)
    for sheet in sheets:
        sheet.drop([line for line in sheet.lines if _is_date_stamp(line, sheet)], STAMPS)
    margins = _Margins(sheets, body)
    for row, printed in [(row, margins.printed(row)) for row in margins.rows]:
        if printed or margins.repeats(row) or margins.is_running_head(row) or margins.is_lone_header(row):
            row.sheet.printed = printed or row.sheet.printed
            row.sheet.drop(row.lines, FURNITURE)
    # A page that opens a chapter has no header.
    for before, sheet, after in zip(sheets, sheets[1:], sheets[2:], strict=False):
        known = (before.printed or "").isdecimal() and (after.printed or "").isdecimal()
        if not sheet.printed and known and int(after.printed or 0) - int(before.printed or 0) == 2:
            sheet.printed = str(int(before.printed or 0) + 1)


def _is_date_stamp(line: Line, sheet: Sheet) -> bool:
    """The date of a revision, in small type beside a title."""
    beside = (
        other for other in sheet.lines if abs(other.y - line.y) < other.size and other.right < line.left
    )
    return bool(_DATE.fullmatch(line.text)) and any(other.size > 1.2 * line.size for other in beside)


def strip_overprint(sheet: Sheet) -> None:
    """Text may be printed twice, to look bold."""
    pairs = pairwise(sorted(sheet.lines, key=lambda line: (line.text, round(line.y / 3), line.left)))
    doubles = [b for a, b in pairs if a.text == b.text and abs(a.left - b.left) < 1 and abs(a.y - b.y) < 1]
    sheet.drop(doubles, "text that is printed twice")


def _strip_watermarks(sheets: list[Sheet], body: float) -> None:
    """Large type that lies over the text, or stands in the middle of most pages."""
    large = [
        (sheet, line) for sheet in sheets for line in sheet.lines if line.text and line.size > 2.2 * body
    ]
    repeats = Counter((line.text, round(line.y)) for _, line in large)
    for sheet, line in large:
        lies_over = any(
            line.y - 0.7 * line.size < other.y < line.y + other.size / 2
            and min(line.right, other.right) - max(line.left, other.left) > line.size
            for other in sheet.lines
            if other.size < line.size / 2
        )
        is_repeated = repeats[line.text, round(line.y)] >= max(2, len(sheets) * 0.8)
        if lies_over or (is_repeated and line.y > sheet.height / 4):
            sheet.drop([line], STAMPS)


def _outer_rows(sheet: Sheet) -> list[_Row]:
    rows, outer = rows_of(sheet.lines), dict[int, _Row]()
    for ordered, edge in ((rows[:4], 0.0), (rows[::-1][:4], sheet.height)):
        for count, (row, inner) in enumerate(pairwise([*ordered, None]), 1):
            if row is None or count > 3 or abs(row[0].y - edge) > sheet.height * MARGIN:
                break
            gap = abs(inner[0].y - row[0].y) if inner else sheet.height
            if inner is None or gap > 1.45 * min(row[0].size, inner[0].size):
                for lines in ordered[:count]:
                    if all(line.is_text for line in lines):
                        outer.setdefault(id(lines), _Row(sheet, lines, gap))
    return list(outer.values())


class _Margins:
    def __init__(self, sheets: list[Sheet], body: float) -> None:
        self._body, self._pages = body, len(sheets)
        self._enough = 2 if len(sheets) < 8 else 3
        self.rows = [row for sheet in sheets for row in _outer_rows(sheet)]
        self._votes = Counter(vote for row in self.rows for vote in {self._vote(row, n) for n in row.numbers})
        self._repeats = Counter((row.place, row.type, row.text) for row in self.rows)
        self._alike = Counter((row.place, row.type) for row in self.rows)
        self._used = Counter(
            place for sheet in sheets for place in {round(line.y / TOLERANCE) for line in sheet.lines}
        )
        outer = {id(line) for row in self.rows for line in row.lines}
        self._inner: dict[Type, set[str]] = defaultdict(set)
        pitches: list[float] = []
        for sheet in sheets:
            inner = [line for line in sheet.lines if id(line) not in outer]
            for line in inner:
                self._inner[_type(line)].add(line.text.lower())
            pitches += [b.y - a.y for a, b in pairwise(inner[:40]) if b.y - a.y > a.size / 2]
        self._pitch = sorted(pitches)[len(pitches) // 2] if pitches else 0
        self._titles = {
            text for kind, texts in self._inner.items() if kind[0] > body or kind[1] for text in texts
        }

    @staticmethod
    def _vote(row: _Row, number: tuple[str, int]) -> tuple[int, str, int]:
        return row.place, number[0], number[1] - row.sheet.number

    def printed(self, row: _Row) -> str | None:
        """The page's number, if the row has one that counts up with the pages."""
        is_bare = not re.search(r"[^\W\d]{2}", row.text) or bool(_NAMED_PAGE.match(row.text))
        if len(row.text) > 160 or (not is_bare and self._is_body_text(row)):
            return None
        for chapter, number in row.numbers:
            place, _, offset = self._vote(row, (chapter, number))
            votes = sum(self._votes[near, chapter, offset] for near in (place - 1, place, place + 1))
            # One page of a chapter, or of a document, has no other to count up with.
            is_alone = (
                (offset == 0 and not chapter) or self._pages == 1 or (bool(chapter) and self._is_steady(row))
            )
            is_year = 1900 < number < 2100 and row.text.isdecimal()
            if votes >= self._enough or (is_bare and len(row.text) < 20 and is_alone and not is_year):
                return f"{chapter}{number}"
        return None

    def repeats(self, row: _Row) -> bool:
        """The very same words, in the same type, in a place that the text does not use."""
        count = sum(
            self._repeats[near, row.type, row.text] for near in (row.place - 1, row.place, row.place + 1)
        )
        is_usual = count >= max(self._enough, self._pages * 0.3) and count >= self._used[row.place] * 0.4
        if not is_usual or row.text.lower() in self._inner.get(row.type, ()):
            return False
        if self._is_own_type(row):
            return True
        is_sentence = bool(ENDED.search(row.text))
        return self._is_apart(row) and not (
            is_sentence and (count < self._pages or re.search(r"\d", row.text))
        )

    def is_running_head(self, row: _Row) -> bool:
        """A guide word changes from page to page. It is small, or repeats a title in another type."""
        is_name = len(row.text.split()) <= 8 and not re.search(r"\d|[.:;,]$", row.text)
        repeats_title = all(line.text.lower() in self._titles for line in row.lines)
        is_minor = row.type[0] < self._body * 0.95 or (repeats_title and row.type[0] <= self._body)
        is_set_off = self._is_own_type(row) or (repeats_title and self._is_apart(row))
        return is_name and is_minor and is_set_off and self._is_steady(row)

    def is_lone_header(self, row: _Row) -> bool:
        """On a single page nothing repeats, but a header is set as the page's number is."""
        is_like_number = any(other.type == row.type and other.text.isdecimal() for other in self.rows)
        is_title = len(row.text.split()) <= 8 and not ENDED.search(row.text) and not has_dose(row.text)
        return (
            self._pages == 1
            and is_like_number
            and is_title
            and row.type not in self._inner
            and row.type[0] < self._body
        )

    def _is_steady(self, row: _Row) -> bool:
        return self._alike[row.place, row.type] >= max(self._enough, self._pages * 0.4)

    def _is_own_type(self, row: _Row) -> bool:
        return (row.type not in self._inner and row.type[0] != self._body) or row.type[0] < self._body * 0.9

    def _is_apart(self, row: _Row) -> bool:
        return row.gap > max(1.45 * self._pitch, 1.7 * row.type[0])

    def _is_body_text(self, row: _Row) -> bool:
        """A title such as "Week 2", or a line that happens to end in a figure."""
        is_title = len(row.lines) == 1 and row.type[0] > self._body * 1.15
        return is_title or (len(row.lines) == 1 and not self._is_own_type(row) and not self._is_apart(row))
