"""PDF: the lines of each page, with where they stand and how they are set."""

import ctypes
import re
from collections.abc import Iterator
from contextlib import closing

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from assay.ask.documents import Flow, Skipped
from assay.ask.errors import Unreadable
from assay.ask.language.words import tidy
from assay.ask.readers.layout import Line, Sheet, reading_order
from assay.ask.readers.margins import strip_margins
from assay.ask.readers.prose import to_blocks

MAX_PAGES = 10_000
MAX_PAGE_CHARACTERS = 100_000

_LINE = re.compile(r"\S(?:[^\r\n\ufffe\x02]*[^\s\ufffe\x02])?[\ufffe\x02]?")
_GAP = re.compile(r" +")
_GARBLED = re.compile("[\ufffd\x00\x01\x03-\x08\x0e-\x1f\ue000-\uefff]")
# The Symbol font's codes. Dropped, "50 µg" would read "50 g".
_SYMBOLS = str.maketrans("\uf06d\uf0a3\uf0b3\uf0b0\uf0b1\uf0b4\uf061\uf062\uf03c\uf03e\uf02d", "µ≤≥°±×αβ<>-")  # noqa: RUF001
_LIGATURES = str.maketrans({"ﬁ": "fi", "ﬂ": "fl", "ﬀ": "ff", "ﬃ": "ffi", "ﬄ": "ffl"})
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def read_pdf(content: bytes) -> Iterator[Flow | Skipped]:
    if b"%PDF" not in content[:1024]:
        raise Unreadable("it is not a PDF")
    if b"%%EOF" not in content.rstrip(b"\0\r\n ")[-2048:]:
        raise Unreadable("the PDF is cut off")
    try:
        with closing(pdfium.PdfDocument(content)) as pdf:
            if len(pdf) > MAX_PAGES:
                raise Unreadable(f"it has more than {MAX_PAGES:,} pages")
            sheets = [_sheet(pdf, index) for index in range(len(pdf))]
            title = tidy(pdf.get_metadata_value("Title"))
    except pdfium.PdfiumError as error:
        locked = re.search("password|security", str(error), re.IGNORECASE)
        raise Unreadable("the PDF is encrypted" if locked else "the PDF is damaged") from None
    if not any(sheet.lines for sheet in sheets):
        raise Unreadable("the PDF has no readable text, so it is probably scanned; run OCR on it first")
    if unread := [str(sheet.number) for sheet in sheets if sheet.unreadable]:
        yield Skipped(f"no readable text on page {', '.join(unread[:12])}{'...' * (len(unread) > 12)}")
    strip_margins(sheets)
    for sheet in sheets:
        sheet.lines = reading_order(sheet.lines)
    yield Flow(to_blocks(sheets), title)


def _sheet(pdf: pdfium.PdfDocument, index: int) -> Sheet:
    with closing(pdf[index]) as page, closing(page.get_textpage()) as letters:
        _, bottom, _, top = page.get_bbox()
        sheet = Sheet(index + 1, top - bottom, [], pdf.get_page_label(index) or None)
        text = _Glyphs(letters, top).text
        if (
            len(text) > MAX_PAGE_CHARACTERS
            or len(_GARBLED.findall(text)) > len(text) / 10
            or (len(text.strip()) < 20 and any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])))
        ):
            sheet.unreadable = True
        else:
            sheet.lines = list(_Glyphs(letters, top, text).lines())
            # A table printed sideways
            sheet.unreadable = sum(len(line.text) for line in sheet.lines) < len(text.strip()) / 2 - 50
        return sheet


class _Glyphs:
    """Asking about each character is too slow for a book, so a line is judged by its ends."""

    def __init__(self, letters: pdfium.PdfTextPage, top: float, text: str | None = None) -> None:
        self._page, self._top = letters.raw, top
        self.text: str = letters.get_text_range(errors="replace") if text is None else text
        count = letters.count_chars()
        if len(self.text) != count <= MAX_PAGE_CHARACTERS:
            codes = (raw.FPDFText_GetUnicode(self._page, index) for index in range(count))
            self.text = "".join(chr(code) if 0 < code < 0x110000 else "\ufffd" for code in codes)
        self._box, self._matrix = raw.FS_RECTF(), raw.FS_MATRIX()
        self._x, self._y = ctypes.c_double(), ctypes.c_double()
        self._name, self._flags = ctypes.create_string_buffer(128), ctypes.c_int()

    def _origin(self, index: int) -> tuple[float, float]:
        raw.FPDFText_GetCharOrigin(self._page, index, self._x, self._y)
        return self._x.value, self._top - self._y.value

    def _right(self, index: int) -> float:
        raw.FPDFText_GetLooseCharBox(self._page, index, self._box)
        return float(self._box.right)

    def _size(self, index: int) -> float:
        """0 for text that is not upright, such as a stamp or a tab in the margin."""
        raw.FPDFText_GetMatrix(self._page, index, self._matrix)
        upright = abs(self._matrix.b) < abs(self._matrix.a) / 10
        return float(abs(raw.FPDFText_GetFontSize(self._page, index) * self._matrix.d)) if upright else 0.0

    def _style(self, index: int) -> tuple[bool, bool]:
        raw.FPDFText_GetFontInfo(self._page, index, self._name, len(self._name), self._flags)
        name = self._name.value.lower()
        bold = any(word in name for word in (b"bold", b"black", b"heavy", b"demi"))
        return bold, b"ital" in name or b"obli" in name

    def _is_outlined(self, index: int) -> bool:
        drawn = raw.FPDFText_GetTextObject(self._page, index)
        return bool(drawn) and raw.FPDFTextObj_GetTextRenderMode(drawn) == raw.FPDF_TEXTRENDERMODE_FILL_STROKE

    def lines(self) -> Iterator[Line]:
        for match in _LINE.finditer(self.text):
            start, end = match.span()
            line = self._line(start, end)
            if not line.size:
                continue
            # Cells of a table, and lines of two columns, come as one line that is too wide for its text.
            stretched = (
                not 0 < line.right - line.left < (end - start) * line.size * (0.62 if line.bold else 0.56)
            )
            if stretched or sum(map(str.isdigit, line.text)) > len(line.text) / 6 or end - start > 75:
                yield from self._pieces(start, end, line)
            else:
                yield line

    def _pieces(self, start: int, end: int, whole: Line) -> Iterator[Line]:
        first = start
        for gap in _GAP.finditer(self.text, start, end):
            x, y = self._origin(gap.end())
            if abs(x - self._right(gap.start() - 1)) > 1.25 * whole.size or abs(y - whole.y) > whole.size:
                yield self._line(start, gap.start())
                start = gap.end()
        yield whole if start == first else self._line(start, end)

    def _line(self, start: int, end: int) -> Line:
        text = self.text[start:end]
        letters = [
            index
            for index in (start, start + 2, (start + end) // 2, end - 1, end - 2)
            if start <= index < end
        ]
        letters = [index for index in letters if self.text[index].isalpha()] or [start]
        styles = [self._style(index) for index in letters]
        # A word processor that lacks the bold font draws each letter's outline too.
        if all(self._is_outlined(index) for index in (letters[0], letters[-1])):
            styles = [(True, italic) for _, italic in styles]
        size = max(self._size(letters[0]), self._size(letters[-1]))
        y = self._origin(letters[0])[1]
        # Run in with the number before it, a raised 3 would turn 10³ into 103.
        for digits in re.finditer(r"(?<=[\dm])\d", text):
            index = start + digits.start()
            if y - self._origin(index)[1] > size / 5:
                text = text[: digits.start()] + digits[0].translate(_RAISED) + text[digits.end() :]
        broken = text[-1] in "\ufffe\x02\xad"
        return Line(
            tidy(text.translate(_SYMBOLS).translate(_LIGATURES)) + "\xad" * broken,
            self._origin(start)[0],
            self._right(end - 1),
            y,
            round(size, 1),
            bold=all(bold for bold, _ in styles),
            italic=all(italic for _, italic in styles),
            opens_bold=styles[0][0] or styles[0][1],
        )
