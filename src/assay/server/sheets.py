"""Pages of an ingested PDF: their pictures, and the boxes that mark a quote on them."""

import asyncio
import ctypes
import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import lru_cache
from typing import NamedTuple, TypeVar

import pypdfium2 as pdfium
import pypdfium2.raw as raw
from pydantic import BaseModel, Field

from assay.ask.readers.pdf.glyphs import MAX_PAGE_CHARACTERS
from assay.server.locate import Printed
from assay.server.problems import Refusal

WIDTH, MAX_HEIGHT = 1500, 4000  # pixels
KEPT_OPEN = 4
_GRID = 100_000

Result = TypeVar("Result")

# PDFium must never be in two threads at once, even for different documents.
_PDF_THREAD = ThreadPoolExecutor(1, "pdf")


class Mark(BaseModel):
    """A box, in fractions of the page's width and height, from its top left corner."""

    left: float
    top: float
    right: float
    bottom: float


class Sheet(BaseModel):
    """A page of the PDF."""

    page: int = Field(ge=1)
    width: float = Field(description="In points.")
    height: float
    marks: list[Mark] = Field(description="Empty if the quote could not be found on the page.")


class Quote(NamedTuple):
    page: int  # where it begins
    text: str
    before: str
    after: str


class Pdfs:
    def __init__(self, read: Callable[[str], bytes | None]) -> None:
        @lru_cache(KEPT_OPEN)
        def opened(source: str, revision: int) -> pdfium.PdfDocument:
            if (content := read(source)) is None:
                raise Refusal("not_found", "The library has no PDF with this id.")
            return pdfium.PdfDocument(content)

        self._opened = opened

    async def picture(self, source: str, revision: int, page: int) -> bytes:
        return await _alone(lambda: picture(self._opened(source, revision), page))

    async def sheets(self, source: str, revision: int, quotes: Sequence[Quote]) -> list[Sheet]:
        return await _alone(lambda: sheets(self._opened(source, revision), quotes))


async def _alone(work: Callable[[], Result]) -> Result:
    return await asyncio.wrap_future(_PDF_THREAD.submit(work))


def picture(pdf: pdfium.PdfDocument, number: int) -> bytes:
    """As a PNG."""
    if number > len(pdf):
        raise Refusal("not_found", f"The PDF ends at page {len(pdf)}.")
    with closing(pdf[number - 1]) as page:
        width, height = page.get_size()
        with closing(page.render(min(WIDTH / width, MAX_HEIGHT / height), may_draw_forms=False)) as bitmap:
            png = io.BytesIO()
            bitmap.to_pil().save(png, "PNG", compress_level=3)
            return png.getvalue()


def sheets(pdf: pdfium.PdfDocument, quotes: Sequence[Quote]) -> list[Sheet]:
    """The pages on which these quotes begin, and any on to which they run."""
    found: dict[int, Sheet] = {}
    for number in sorted({quote.page for quote in quotes if quote.page <= len(pdf)}):
        with ExitStack() as stack:
            leaves = [_Leaf(pdf, n, stack) for n in (number, number + 1) if n <= len(pdf)]
            printed = Printed(*(leaf.text for leaf in leaves))
            here = [quote for quote in quotes if quote.page == number]
            places = [at for q in here for span in printed.find(q.text, q.before, q.after) for at in span]
            offset = 0
            for leaf in leaves:
                marks = _lines(leaf.boxes(at - offset for at in places if 0 <= at - offset < len(leaf.text)))
                if marks or leaf.number == number:
                    found.setdefault(leaf.number, leaf.blank()).marks += marks
                offset += len(leaf.text)
    return list(found.values())


class _Leaf:
    """An open page. `text` has a character for each of PDFium's, so that their indexes agree."""

    def __init__(self, pdf: pdfium.PdfDocument, number: int, stack: ExitStack) -> None:
        self.number, self._page = number, stack.enter_context(closing(pdf[number - 1]))
        self._letters = stack.enter_context(closing(self._page.get_textpage()))
        count = min(self._letters.count_chars(), MAX_PAGE_CHARACTERS)
        codes = (raw.FPDFText_GetUnicode(self._letters.raw, index) for index in range(count))
        self.text = "".join(chr(min(code, 0x10FFFF)) for code in codes) + "\n"

    def blank(self) -> Sheet:
        width, height = self._page.get_size()
        return Sheet(page=self.number, width=width, height=height, marks=[])

    def boxes(self, places: Iterable[int]) -> Iterator[Mark]:
        for place in places:
            if not self.text[place].isspace():
                left, bottom, right, top = self._letters.get_charbox(place, loose=True)
                across, down = zip(self._shown_at(left, bottom), self._shown_at(right, top), strict=True)
                yield Mark(left=min(across), top=min(down), right=max(across), bottom=max(down))

    def _shown_at(self, x: float, y: float) -> tuple[float, float]:
        """A page may be cropped or turned."""
        across, down = ctypes.c_int(), ctypes.c_int()
        raw.FPDF_PageToDevice(self._page.raw, 0, 0, _GRID, _GRID, 0, x, y, across, down)
        return min(max(across.value / _GRID, 0), 1), min(max(down.value / _GRID, 0), 1)


def _lines(boxes: Iterable[Mark]) -> list[Mark]:
    """Joins the boxes of neighbouring letters."""
    lines: list[Mark] = []
    for box in boxes:
        line = lines[-1] if lines else None
        level = line and line.top <= (box.top + box.bottom) / 2 <= line.bottom
        if line and level and line.left <= box.left <= line.right + 2 * (line.bottom - line.top):
            line.right = max(line.right, box.right)
            line.top, line.bottom = min(line.top, box.top), max(line.bottom, box.bottom)
        else:
            lines.append(box)
    return lines
