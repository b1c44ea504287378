"""The lines of a page, with where they stand and how they are set."""

import ctypes
import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import closing
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from assay.ask.documents import STAMPS, STRUCK, Dropped, Emphasis, Span
from assay.ask.language.words import tidy
from assay.ask.readers.paragraphs import add_span
from assay.ask.readers.pdf.drawings import Drawings
from assay.ask.readers.pdf.sheets import WORD_GAP, Box, Line, Sheet
from assay.ask.readers.typography import raised, underlined_sign, with_symbols

MAX_PAGE_CHARACTERS = 100_000
MAX_STAMP = 120  # characters
MIN_PICTURE = 100, 30  # points; a smaller one holds no table

# pdfium gives U+FFFE or U+0002 for a hyphen that ends a line, and then no line break.
_LINE = re.compile(r"\S(?:[^\r\n\ufffe\x02]*[^\s\ufffe\x02])?[\ufffe\x02]?")
_WORD = re.compile(r"\S+")
_LETTER = re.compile(r"[^\W_]")
_MAY_HOLD_MARK = re.compile(r".\d|^[a-k\d][A-Z]")
_HYPHENS = re.compile("[\ufffe\x02\xad]")
_GARBLED = re.compile("[\ufffd\x00\x01\x03-\x08\x0e-\x1f\ue000-\uefff]")
_LIGATURE = re.compile("[ﬀ-ﬄ]")


class _Word(NamedTuple):
    start: int
    end: int
    left: float
    right: float
    bottom: float  # of its first character
    is_uneven: bool  # it may hold a superscript


def read_sheet(pdf: pdfium.PdfDocument, index: int) -> Sheet:
    with closing(pdf[index]) as page, closing(page.get_textpage()) as letters:
        left, bottom, right, top = page.get_bbox()
        text, drawings = with_symbols(_text_of(letters)), Drawings(page, top)
        sheet = Sheet(
            index + 1,
            top - bottom,
            text,
            left + right,
            pdf.get_page_label(index) or None,
            rules=drawings.rules,
            shades=drawings.shades,
        )
        is_scanned = len(text.strip()) < 20 and bool(drawings.pictures)
        if is_scanned or len(text) > MAX_PAGE_CHARACTERS or len(_GARBLED.findall(text)) > len(text) / 10:
            sheet.unreadable, sheet.text = True, tidy(text)
            return sheet
        glyphs = _Glyphs(letters, text, top, drawings.rules)
        sheet.lines = list(glyphs.lines())
    sheet.text = _HYPHENS.sub("-", "".join(glyphs.characters))
    sheet.dropped.append(Dropped(_HYPHENS.sub("-", " ".join(glyphs.struck)), STRUCK))
    if len(turned := tidy(_HYPHENS.sub("-", " ".join(glyphs.turned)))) > MAX_STAMP:
        sheet.sideways = turned
    else:
        glyphs.slanted.append(turned)
    sheet.dropped.append(Dropped(_HYPHENS.sub("-", " ".join(glyphs.slanted)), STAMPS))
    for line in _after_dots(sheet.lines, drawings.dots):
        line.has_drawn_bullet = True
    sheet.pictures = [
        Line("", box.left, box.right, box.top + 5, 5, is_picture=True)
        for box in drawings.pictures
        if _may_hold_a_table(box, sheet.lines)
    ]
    return sheet


def _after_dots(lines: list[Line], dots: list[Box]) -> Iterator[Line]:
    for line in lines if len(dots) <= len(lines) else ():
        beside = (dot for dot in dots if line.y - line.size < dot.top and dot.bottom < line.y + 1)
        if any(0 < line.left - dot.right < 2 * line.size for dot in beside):
            yield line


def _may_hold_a_table(box: Box, lines: list[Line]) -> bool:
    """One with text over it is a background, or a scan that has been through OCR."""
    is_large = box.right - box.left >= MIN_PICTURE[0] and box.bottom - box.top >= MIN_PICTURE[1]
    return is_large and not any(
        box.left < line.left < box.right and box.top < line.y < box.bottom for line in lines
    )


def _text_of(letters: pdfium.PdfTextPage) -> str:
    """With a character for each of pdfium's."""
    text: str = letters.get_text_range(errors="replace")
    if len(text) != (count := letters.count_chars()) <= MAX_PAGE_CHARACTERS:
        codes = (raw.FPDFText_GetUnicode(letters.raw, index) for index in range(count))
        return "".join(chr(code) if 0 < code < 0x110000 else "\ufffd" for code in codes)
    return text


@lru_cache(maxsize=256)
def _font_style(name: bytes) -> tuple[bool, bool]:
    return bool(re.search(rb"(?i)bold|black|heavy|demi", name)), bool(re.search(rb"(?i)ital|obli", name))


class _Glyphs:
    """Asking about each character is too slow for a book, so a word is judged by its ends."""

    def __init__(self, letters: pdfium.PdfTextPage, text: str, top: float, rules: list[Box]) -> None:
        self._page, self._text, self._top = letters.raw, text, top
        self._down = [rule for rule in rules if not rule.is_level]
        self._across = sorted((rule for rule in rules if rule.is_level), key=lambda rule: rule.top)
        self._heights = [rule.top for rule in self._across]
        self._box, self._last, self._matrix = raw.FS_RECTF(), raw.FS_RECTF(), raw.FS_MATRIX()
        self._x, self._y = ctypes.c_double(), ctypes.c_double()
        self._name, self._flags = ctypes.create_string_buffer(128), ctypes.c_int()
        self.characters = list(text)  # with a raised "o" as the degree sign that it stands for
        self.turned: list[str] = []
        self.slanted: list[str] = []
        self.struck: list[str] = []

    def lines(self) -> Iterator[Line]:
        for match in _LINE.finditer(self._text):
            for words in self._pieces(self._words(*match.span())):
                if size := self._upright_size(words):
                    y = self._baseline(self._letter(max(words, key=lambda word: word.end - word.start)))
                    lines = (self._line(cell, y, size) for cell in self._between_rules(words, y, size))
                    yield from (line for line in lines if line.text)

    def _words(self, start: int, end: int) -> list[_Word]:
        first, last, page, measure = self._box, self._last, self._page, raw.FPDFText_GetLooseCharBox
        words = []
        for match in _WORD.finditer(self._text, start, end):
            start, end = match.span()
            measure(page, start, first)
            measure(page, end - 1, last)
            bottom = first.bottom
            words.append(_Word(start, end, first.left, last.right, bottom, abs(last.bottom - bottom) > 1))
        return words

    def _pieces(self, words: list[_Word]) -> Iterator[list[_Word]]:
        size, first = max(self._size(words[0].start), self._size(words[-1].start)) or 10, 0
        for number in range(1, len(words)):
            before, word = words[number - 1], words[number]
            gap = word.left - before.right
            if not -size < gap < WORD_GAP * size or abs(word.bottom - before.bottom) > 0.8 * size:
                yield words[first:number]
                first = number
        yield words[first:]

    def _upright_size(self, words: list[_Word]) -> float:
        """0 for text that is not upright, which is set aside."""
        longest = max(words, key=lambda word: word.end - word.start)
        size = self._size(self._letter(longest))
        run, rise = self._matrix.a, abs(self._matrix.b)
        if rise < run / 30 and size:
            return max(size, self._size(self._letter(words[0]))) if len(words) < 3 else size
        is_turned = abs(run) < rise / 30 or rise < -run / 30
        (self.turned if is_turned else self.slanted).append(self._text[words[0].start : words[-1].end])
        return 0

    def _letter(self, word: _Word) -> int:
        letter = _LETTER.search(self._text, word.start, word.end)
        return letter.start() if letter else word.start

    def _size(self, index: int) -> float:
        raw.FPDFText_GetMatrix(self._page, index, self._matrix)
        return float(abs(raw.FPDFText_GetFontSize(self._page, index) * self._matrix.d))

    def _baseline(self, index: int) -> float:
        raw.FPDFText_GetCharOrigin(self._page, index, self._x, self._y)
        return self._top - self._y.value

    def _between_rules(self, words: list[_Word], y: float, size: float) -> Iterator[list[_Word]]:
        """The text of two cells may touch, with only the rule between them."""
        left, right = words[0].left + 1, words[-1].right - 1
        walls = sorted(
            r.left for r in self._down if left < r.left < right and r.top < y - size / 3 < r.bottom
        )
        if not walls:
            yield words
            return
        cells: dict[int, list[_Word]] = {}
        for word in words:
            for part in self._parted(word, walls):
                cells.setdefault(bisect_left(walls, (part.left + part.right) / 2), []).append(part)
        yield from cells.values()

    def _parted(self, word: _Word, walls: list[float]) -> Iterator[_Word]:
        if any(word.left + 1 < wall < word.right - 1 for wall in walls):
            letters = [
                letter for index in range(word.start, word.end) for letter in self._words(index, index + 1)
            ]
            for before, letter in pairwise(letters):
                # Within a word, letters touch. One that overflows its cell stays whole.
                if letter.left - before.right > 0.2 and any(
                    before.right - 1 < w < letter.left + 1 for w in walls
                ):
                    yield word._replace(end=letter.start, right=before.right)
                    word = word._replace(start=letter.start, left=letter.left)
        yield word

    def _line(self, words: list[_Word], y: float, size: float) -> Line:
        struck = self._ruled(words, y - 0.5 * size, y - 0.15 * size)
        self.struck += [self._text[word.start : word.end] for word in struck]
        words = [word for word in words if word not in struck] if struck else words
        if not words:
            return Line("", 0, 0, y, size)
        underlined = self._ruled(words, y, y + 0.3 * size)
        is_one_run = self._run(words[0].start) == self._run(words[-1].end - 1)
        if is_one_run:
            said = [self._text[word.start : word.end] for word in words]
        else:
            bottom = min(word.bottom for word in words[:2])  # The first may be an exponent.
            said = [self._said(word, y, size, bottom) for word in words]
        for word in underlined if len(underlined) < len(words) else ():
            if (sign := underlined_sign(self._text[word.start : word.end])) in "≤≥±":
                said[words.index(word)] = self.characters[word.start] = sign
        is_broken = self._text[words[-1].end - 1] in "\ufffe\x02\xad"
        text = " ".join(said)
        text = text if text.isascii() and text.isprintable() and "  " not in text else _cleaned(text)
        styles = (
            [self._style(words[0])] * len(words) if is_one_run else self._styles(words, has_label=":" in text)
        )
        line = Line(text.strip() + "\xad" * is_broken, words[0].left, words[-1].right, y, round(size, 1))
        line.order = words[0].start
        if underlined or any(map(any, set(styles))):
            _emphasise(line, said, styles, [word in underlined for word in words])
        return line

    def _run(self, index: int) -> bytes:
        """The text object that draws a character. All of its characters have one type and one baseline."""
        return bytes(raw.FPDFText_GetTextObject(self._page, index))

    def _ruled(self, words: list[_Word], top: float, bottom: float) -> list[_Word]:
        """Those with a rule at this height that starts and ends with them, unlike a cell's border."""
        found = []
        for rule in self._across[bisect_left(self._heights, top) : bisect_right(self._heights, bottom)]:
            over = [word for word in words if rule.left - 4 < word.left and word.right < rule.right + 4]
            if over and over[0].left - rule.left < 4 and rule.right - over[-1].right < 4:
                found += over
        return list(dict.fromkeys(found))

    def _said(self, word: _Word, y: float, size: float, bottom: float) -> str:
        text = self._text[word.start : word.end]
        if not word.is_uneven and not _MAY_HOLD_MARK.search(text) and word.bottom - bottom < 1:
            return text
        said, position = "", word.start
        lifted = "".join(
            "^" if y - self._baseline(n) > size / 5 else " " for n in range(word.start, word.end)
        )
        for run in re.finditer(r"\^+", lifted):
            start, end = word.start + run.start(), word.start + run.end()
            part = self._text[start:end]
            lifted_part = raised(part) if any(map(str.isalnum, part)) else part
            if lifted_part == "°":
                self.characters[start] = "°"
            said, position = said + self._text[position:start] + lifted_part, end
        return said + self._text[position : word.end]

    def _styles(self, words: list[_Word], *, has_label: bool) -> list[tuple[bool, bool]]:
        sampled = {self._style(words[n]) for n in {0, min(1, len(words) - 1), len(words) - 1}}
        if len(sampled) == 1 and not has_label:
            return [sampled.pop()] * len(words)
        return list(map(self._style, words))

    def _style(self, word: _Word) -> tuple[bool, bool]:
        index = self._letter(word)
        raw.FPDFText_GetFontInfo(self._page, index, self._name, len(self._name), self._flags)
        bold, italic = _font_style(self._name.value)
        # A word processor that lacks the bold font draws each letter's outline too.
        drawn = not bold and raw.FPDFText_GetTextObject(self._page, index)
        is_outlined = (
            bool(drawn) and raw.FPDFTextObj_GetTextRenderMode(drawn) == raw.FPDF_TEXTRENDERMODE_FILL_STROKE
        )
        return bold or is_outlined, italic


def _emphasise(line: Line, words: list[str], styles: list[tuple[bool, bool]], underlined: list[bool]) -> None:
    spans, position = list[Span](), 0
    for word, (bold, italic), is_underlined in zip(map(_cleaned, words), styles, underlined, strict=True):
        if bold or italic or is_underlined:
            emphasis = Emphasis.BOLD if bold else Emphasis.UNDERLINED if is_underlined else Emphasis.ITALIC
            add_span(spans, Span(position, position + len(word), emphasis))
        position += len(word) + bool(word)
    worded = [style for style, word in zip(styles, words, strict=True) if word[:1].isalpha()] or styles
    line.spans, line.bold = tuple(spans), all(bold for bold, _ in worded)
    line.italic = all(italic for _, italic in worded) or all(underlined)


def _cleaned(text: str) -> str:
    """A hyphen within a line is printed, whatever its code."""
    text = _HYPHENS.sub("-", text[:-1]) + text[-1:]
    return tidy(_LIGATURE.sub(lambda ligature: unicodedata.normalize("NFKC", ligature[0]), text))
