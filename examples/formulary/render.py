"""Sets each Markdown formulary as a printed one is: two columns, running headers, offset page numbers.

usage: python examples/formulary/render.py [FOLDER_OF_DEJAVU_FONTS]
"""

import re
import sys
from pathlib import Path
from xml.sax.saxutils import escape

from reportlab.lib.pagesizes import A5
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase.pdfmetrics import registerFont, registerFontFamily
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.platypus import BaseDocTemplate, Frame, PageTemplate, Paragraph, Table

FONTS = "/usr/share/fonts/truetype/dejavu"
FIRST_PAGE = 411
MARGIN, GUTTER = 34, 16
TITLES = {"en": "FICTIONAL FORMULARY", "vi": "DƯỢC THƯ HƯ CẤU"}

BODY = ParagraphStyle("body", fontName="Serif", fontSize=8.5, leading=11.5, spaceAfter=5)
ITEM = ParagraphStyle("item", BODY, leftIndent=9, spaceAfter=2)
SUBHEADING = ParagraphStyle("subheading", BODY, fontName="Serif-Italic", keepWithNext=1, spaceAfter=2)
SECTION = ParagraphStyle("section", SUBHEADING, fontName="Serif-Bold", spaceBefore=4)
DRUG = ParagraphStyle("drug", SECTION, fontSize=12, leading=15, spaceBefore=14, spaceAfter=5)


def register_fonts(folder=FONTS):
    for style in ("", "-Bold", "-Italic"):
        registerFont(TTFont(f"Serif{style}", f"{folder}/DejaVuSerif{style}.ttf"))
    registerFontFamily("Serif", "Serif", "Serif-Bold", "Serif-Italic", "Serif-Bold")


def flowables(markdown):
    for block in markdown.strip().split("\n\n"):
        text = re.sub(r"\*\*(.+?)\*\*", r"<b>\1</b>", escape(block.removeprefix("> ")))
        if block.startswith("|"):
            rows = [line.strip("|").split("|") for line in block.splitlines() if not line.startswith("|-")]
            style = [("FONT", (0, 0), (-1, -1), "Serif", 6), ("GRID", (0, 0), (-1, -1), 0.3, "grey")]
            yield Table([[cell.strip() for cell in row] for row in rows], style=style, spaceAfter=6)
        elif block.startswith("- "):
            yield from (Paragraph(line[2:], ITEM, bulletText="•") for line in text.splitlines())
        elif block.startswith(("#", "*")) and not block.startswith("**"):
            style = {"#": DRUG, "##": SECTION}.get(block.split()[0], SUBHEADING)
            yield Paragraph(text.strip("#* "), style)
        else:
            yield Paragraph(text, BODY)


class Formulary(BaseDocTemplate):
    def __init__(self, path, title, size=A5):
        super().__init__(str(path), pagesize=size, title=title, invariant=True)
        width, height = (size[0] - 2 * MARGIN - GUTTER) / 2, size[1] - 2 * MARGIN - 20
        columns = [Frame(MARGIN + n * (width + GUTTER), MARGIN, width, height, 0, 0, 0, 0) for n in (0, 1)]
        self.addPageTemplates(PageTemplate(frames=columns, onPageEnd=self.header))
        self.drug = ""

    def afterFlowable(self, flowable):
        if getattr(flowable, "style", None) is DRUG:
            self.drug = flowable.getPlainText().capitalize()

    def header(self, canvas, _):
        """As in a dictionary, it names the last drug on the page, not the one whose text comes next."""
        number, (width, height) = str(FIRST_PAGE + self.page - 1), self.pagesize
        left, right = (self.title, number) if int(number) % 2 else (number, self.title)
        canvas.setFont("Serif", 7)
        canvas.drawString(MARGIN, height - MARGIN, left)
        canvas.drawRightString(width - MARGIN, height - MARGIN, right)
        canvas.setFont("Serif-Bold", 7)
        canvas.drawCentredString(width / 2, height - MARGIN, self.drug)
        canvas.setLineWidth(0.4)
        canvas.line(MARGIN, height - MARGIN - 5, width - MARGIN, height - MARGIN - 5)


if __name__ == "__main__":
    register_fonts(*sys.argv[1:])
    for language, title in TITLES.items():
        source = Path(__file__).with_name(f"formulary-{language}.md")
        Formulary(source.with_suffix(".pdf"), title).build(list(flowables(source.read_text("utf-8"))))
