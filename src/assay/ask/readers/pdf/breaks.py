"""Whether a line goes on from the one before it."""

import re

from assay.ask.documents import Block
from assay.ask.language.quantities import has_dose
from assay.ask.readers.pdf.sheets import Line
from assay.ask.readers.typography import (
    BULLET,
    CAPTION,
    ENDED,
    NOTE_MARK,
    ends_limit,
    is_dangling,
    opens_entry,
    stands_alone,
)

NUMBERED = re.compile(r"\d{1,2}\.\d{1,2}\.? [A-ZĐ]")
_REFERENCE = re.compile(r"(?:\d ?\)|\])$")


class LineBreak:
    def __init__(
        self, block: Block, last: Line, line: Line, body_size: float, leading: float, *, is_narrow: bool
    ) -> None:
        """`last` ends the block so far."""
        self._block, self._last, self._line, self._body, self._leading = block, last, line, body_size, leading
        first = line.text[0]
        self._is_ended = bool(ENDED.search(last.text) or (first.isupper() and _REFERENCE.search(last.text)))
        is_own_line = is_narrow and first.isupper() and not self._is_ended
        self._was_full = line.would_overflow(last, last.column[1]) and not is_own_line
        self._is_dangling = is_dangling(last.text) or ends_limit(block.text, line.text)
        self._is_lower = first.islower() or (first == "(" and not self._is_ended and line.bold == last.bold)
        self._drop = line.y - last.y if line.column == last.column and line.y > last.y else 0

    def is_wrap(self) -> bool:
        if BULLET.match(self._line.text):
            return self._only_looks_listed()
        if self._is_set_apart():
            return False
        if self._breaks_word():
            return True
        if self._drop > self._leading * self._line.size * (2 if self._is_dangling else 1.22):
            return False
        if self._continues_caption():
            return True
        if self._block.kind in ("heading", "label"):
            return self._continues_title()
        if self._opens_entry() or self._stands_out() or self._stands_alone():
            return False
        return self._continues_paragraph() if self._is_ended else self._continues_sentence()

    def _only_looks_listed(self) -> bool:
        """ "15 / - 25 °C", and "areas: / 1) ..., 2) ..." in running text."""
        text, end = self._line.text, self._last.text[-1]
        is_range = text[0] in "-\u2013" and end.isdigit() and text[2:3].isdigit()
        return is_range or (text[0].isdigit() and self._was_full and end in ",:")

    def _is_set_apart(self) -> bool:
        last, line = self._last, self._line
        is_title = bool(CAPTION.match(line.text) or NUMBERED.match(line.text)) and not self._is_dangling
        has_left_list = self._block.kind == "item" and self._drop > 0 and line.left < last.left - line.size
        is_next_page = line.order < last.order and line.y < last.y and self._is_lower
        has_left_box = line.box != last.box and not is_next_page
        if line.has_drawn_bullet or has_left_box or (has_left_list and last.has_drawn_bullet):
            return True
        return is_title or abs(line.size - last.size) > 0.6 or line.has_wide_gap or last.has_wide_gap

    def _breaks_word(self) -> bool:
        return self._last.text.endswith("\xad") and self._drop < 2.4 * self._line.size

    def _continues_caption(self) -> bool:
        are_bold = self._last.bold and self._line.bold
        return are_bold and bool(CAPTION.match(self._block.text)) and not ENDED.search(self._last.text)

    def _continues_title(self) -> bool:
        last, line = self._last, self._line
        is_alike = (line.bold, line.italic, line.text.isupper()) == (
            last.bold,
            last.italic,
            last.text.isupper(),
        )
        is_centred = abs(line.left + line.right - last.left - last.right) < 4 < line.left - line.column[0]
        runs_on = self._was_full or self._is_dangling or (is_centred and line.size > self._body * 1.15)
        if self._is_lower and (self._was_full or is_alike):
            return True
        return is_alike and runs_on and self._drop > 0 and last.text[-1] != ":"

    def _opens_entry(self) -> bool:
        may_end_range = self._line.text[0].isdigit() and not self._is_ended
        may_be_wrapped = self._was_full and ":" not in self._block.text
        return not may_end_range and not may_be_wrapped and opens_entry(self._last.text, self._line.text)

    def _stands_alone(self) -> bool:
        left, right = self._line.column
        return stands_alone(
            self._block.text, self._line.text, (right - self._line.right) / (right - left or 1)
        )

    def _stands_out(self) -> bool:
        last, line = self._last, self._line
        shouts = line.text.isupper() and not last.text.isupper() and sum(map(str.isalpha, line.text)) > 5
        is_bolder = line.bold and not last.bold and not (self._is_lower and self._was_full)
        ends_title = last.bold and last.text.isupper() and len(last.text) > 12 and line.text.istitle()
        return is_bolder or ends_title or (shouts and self._is_ended)

    def _continues_sentence(self) -> bool:
        last, line = self._last, self._line
        # A cell, or the text beside a box, is narrower than its column, so its lines do not look full.
        is_flush = abs(line.left - last.left) < 1 and self._is_lower and self._block.kind == "text"
        may_be_listed = self._block.text[0].islower() and not has_dose(self._block.text)
        is_in_cell = is_flush and len(last.text) > 30 and not may_be_listed
        # So is a table's footnote.
        is_in_note = (
            bool(NOTE_MARK.match(self._block.text)) and not NOTE_MARK.match(line.text) and self._drop > 0
        )
        if line.text[0].isupper() and self._drop > 0 and has_dose(last.text[-30:]) and not self._is_dangling:
            return self._was_full and abs(line.left - last.left) < 1 and ". " in self._block.text
        # No paragraph opens a column in lower case.
        has_turned = self._is_lower and not self._drop and has_dose(self._block.text)
        return (
            self._was_full
            or self._is_dangling
            or has_turned
            or is_in_cell
            or (is_in_note and len(last.text) > 45)
        )

    def _continues_paragraph(self) -> bool:
        last, line = self._last, self._line
        indent = line.left - line.column[0] - (last.left - last.column[0])
        if self._is_lower:
            return self._was_full and not (last.text[-1] == ":" and indent > 6)
        has_moved = indent < -2 if self._block.kind == "item" else indent > line.size / 2
        has_run_in = line.opens_emphasised and not last.bold and not last.italic
        return self._was_full and not has_moved and not has_run_in
