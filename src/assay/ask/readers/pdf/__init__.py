"""PDF: glyphs to lines, lines to tables and columns, and those to blocks."""

import re
from collections.abc import Iterator
from contextlib import closing

import pypdfium2 as pdfium

from assay.ask.documents import Extracted, Flow, Part, Skipped
from assay.ask.errors import Unreadable
from assay.ask.language.words import tidy
from assay.ask.readers.pdf.aligned import with_aligned_tables, with_tables_between_rules
from assay.ask.readers.pdf.furniture import strip_furniture, strip_overprint
from assay.ask.readers.pdf.glyphs import read_sheet
from assay.ask.readers.pdf.layout import reading_order
from assay.ask.readers.pdf.prose import to_blocks
from assay.ask.readers.pdf.ruled import mark_boxes, with_ruled_tables

MAX_PAGES = 10_000


def read_pdf(content: bytes) -> Iterator[Part]:
    if b"%PDF" not in content[:1024]:
        raise Unreadable("it is not a PDF")
    if b"%%EOF" not in content.rstrip(b"\0\r\n ")[-2048:]:
        raise Unreadable("the PDF is cut off")
    try:
        with closing(pdfium.PdfDocument(content)) as pdf:
            if len(pdf) > MAX_PAGES:
                raise Unreadable(f"it has more than {MAX_PAGES:,} pages")
            sheets = [read_sheet(pdf, index) for index in range(len(pdf))]
            title = tidy(pdf.get_metadata_value("Title"))
    except pdfium.PdfiumError as error:
        locked = re.search("password|security", str(error), re.IGNORECASE)
        raise Unreadable("the PDF is encrypted" if locked else "the PDF is damaged") from None
    if not any(sheet.lines for sheet in sheets):
        raise Unreadable("the PDF has no readable text, so it is probably scanned; run OCR on it first")
    if unread := [str(sheet.number) for sheet in sheets if sheet.unreadable]:
        yield Skipped(f"no readable text on page {', '.join(unread[:12])}{'...' * (len(unread) > 12)}")
    for sheet in sheets:
        strip_overprint(sheet)
        sheet.lines = with_ruled_tables(sheet)
        mark_boxes(sheet)
    strip_furniture(sheets)
    for before, sheet in zip([None, *sheets], sheets, strict=False):
        lines = [*with_tables_between_rules(sheet.lines, sheet.rules), *sheet.pictures]
        sheet.lines = with_aligned_tables(
            reading_order(lines, sheet.width, before.lines if before else ()), sheet.rules
        )
    yield Flow(to_blocks(sheets), title)
    for sheet in sheets:
        yield Extracted(sheet.text)
        yield from sheet.dropped
