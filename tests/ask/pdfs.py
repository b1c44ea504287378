"""PDFs for tests: drawn line by line, or typeset."""

import io

from PIL import Image
from reportlab import platypus
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table

BODY = ParagraphStyle("body", fontName="Helvetica", fontSize=10, leading=12, spaceAfter=6)
HEADING = ParagraphStyle("heading", BODY, fontName="Helvetica-Bold", fontSize=12, leading=15, spaceBefore=8)
TITLE = ParagraphStyle("title", HEADING, fontSize=16, leading=20)


def drawn(path, *pages, font="Courier", **options):
    """A page is a list of (x, y from the top, text, font size) or of functions that draw; None is a scan."""
    canvas = Canvas(str(path), (600, 800), **options)
    for page in pages:
        if page is None:
            canvas.drawImage(ImageReader(Image.new("L", (20, 20))), 0, 0, 600, 800)
        for item in page or ():
            if callable(item):
                item(canvas)
                continue
            x, y, text, size = item
            canvas.setFont(f"{font}-Bold" if size > 10 else font, size)
            canvas.drawString(x, 800 - y, text)
        canvas.showPage()
    canvas.save()
    return path


def column(x, y, *lines):
    return [(x, y + 12 * number, line, 10) for number, line in enumerate(lines)]


def typeset(path, *dosage):
    """A monograph on Alfazine, with these paragraphs and tables as its dosage."""
    parts = [
        Paragraph("ALFAZINE", TITLE),
        Paragraph("Indications", HEADING),
        "Alfazine is indicated for marsh cough, and for the fever that comes with it, in adults and in "
        "children who have had it for more than a week and have not been helped by rest.",
        Paragraph("Dosage and administration", HEADING),
        *dosage,
        Paragraph("Storage", HEADING),
        "Store below 25 °C.",
    ]
    SimpleDocTemplate(str(path)).build([Paragraph(p, BODY) if isinstance(p, str) else p for p in parts])
    return path


def picture():
    content = io.BytesIO()
    Image.new("L", (20, 20)).save(content, "PNG")
    return platypus.Image(content, 300, 100)


def table(rows, *style, widths=None, **options):
    """With `widths`, the cells wrap."""
    cells = [[Paragraph(text, BODY) for text in row] for row in rows] if widths else rows
    return Table(cells, widths, style=list(style), hAlign="LEFT", spaceBefore=6, spaceAfter=10, **options)
