"""Paragraphs and tables, written in each format that is read."""

import json
import textwrap
import zipfile
from dataclasses import dataclass, field
from html import escape

from reportlab import platypus
from reportlab.lib.styles import ParagraphStyle


@dataclass
class Line:
    runs: list[tuple[str, str]]  # each with its tag: "b", "i", "u" or none
    heading: int = 0
    depth: int = 0  # in a list
    indent: int = 0

    @property
    def text(self):
        return "".join(text for text, _ in self.runs)

    def marked(self, form="<{1}>{0}</{1}>"):
        return "".join(form.format(escape(text), tag) if tag else escape(text) for text, tag in self.runs)


@dataclass
class Table:
    rows: list[list[str]]


@dataclass
class Panels:
    """Side by side, where the format can do that."""

    sides: list[list[Line]]


@dataclass
class Part:
    """A monograph's title, or one of its sections."""

    title: list[Line]
    body: list[Line | Table | Panels] = field(default_factory=list)


def _in_turn(body):
    for each in body:
        yield from (line for side in each.sides for line in side) if isinstance(each, Panels) else [each]


def _flow(books):
    return [each for book in books for part in book for each in (*part.title, *_in_turn(part.body))]


def _html_table(table):
    rows = ("".join(f"<td>{escape(cell)}</td>" for cell in row) for row in table.rows)
    return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"


def _nested(flow, paragraph, outer, inner, form="<{1}>{0}</{1}>"):
    written, depth = "", 0
    for each in (*flow, Line([])):
        own = min(getattr(each, "depth", 0), depth + 1)
        written += f"</{inner}></{outer}>" * (depth - own)
        if own:
            written += f"{f'<{outer}>' if own > depth else f'</{inner}>'}<{inner}>{each.marked(form)}"
        elif isinstance(each, Table):
            written += _html_table(each)
        elif each.runs:
            written += paragraph(each)
        depth = own
    return written


def html(path, books, rng):
    def paragraph(line):
        tag = f"h{line.heading}" if line.heading else "p"
        return f'<{tag} style="margin-left:{2 * line.indent}em">{line.marked()}</{tag}>'

    path.write_text("<meta charset=utf-8>" + _nested(_flow(books), paragraph, "ul", "li"), "utf-8")


def xml(path, books, rng):
    form = '<content styleCode="{1}">{0}</content>'
    (name, *sections), written = books[0], ""
    for part in sections:
        text = _nested(
            _in_turn(part.body), lambda p: f"<paragraph>{p.marked(form)}</paragraph>", "list", "item", form
        )
        title = part.title[0].text
        written += f"<component><section><title>{title}</title><text>{text}</text></section></component>"
    for tag, style in (("b", "bold"), ("i", "italics"), ("u", "underline")):
        written = written.replace(f'styleCode="{tag}"', f'styleCode="{style}"')
    product = f"<manufacturedProduct><name>{name.title[0].text}</name></manufacturedProduct>"
    subject = f"<subject><manufacturedProduct>{product}</manufacturedProduct></subject>"
    body = f"<component><section>{subject}</section></component>{written}"
    path.write_text(
        f"<document><component><structuredBody>{body}</structuredBody></component></document>", "utf-8"
    )


def md(path, books, rng):
    signs, written, is_flat = {"b": "**{}**", "i": "*{}*", "u": "<u>{}</u>", "": "{}"}, "", rng.random() < 0.2
    for each in _flow(books):
        if isinstance(each, Table):
            head, *rows = (f"|{'|'.join(row)}|" for row in each.rows)
            written += "\n".join(["\n", head, "|-" * len(each.rows[0]) + "|", *rows])
            continue
        opening = f"{'  ' * (each.depth - 1)}- " if each.depth else ""
        opening += f"{'##' if is_flat else '#' * each.heading} " * bool(each.heading)
        text = "".join(signs[tag].format(text) for text, tag in each.runs)
        written += "\n" * (1 + (not each.depth)) + opening + text
    path.write_text(written, "utf-8")


def _typed(flow, rng):
    bullets, width = rng.choice(["---", "-+*", "•--", "*-+"]), rng.choice([60, 72, 1000])
    step = rng.choice(["  ", "    "] + [""] * (len(set(bullets)) == 3))
    gap, lines = rng.choice([[], [""]]), []
    for each in flow:
        if isinstance(each, Table):
            rows = ("".join(cell.ljust(38) for cell in row).rstrip() for row in each.rows)
            lines += ["", *rows, ""]
            continue
        opening = (
            f"{step * (each.depth - 1)}{bullets[each.depth % 3 - 1]} " if each.depth else "  " * each.indent
        )
        wrapped = textwrap.wrap(
            each.text, width, initial_indent=opening, subsequent_indent=" " * len(opening)
        )
        lines += ["", each.text.upper()] if 0 < each.heading < 3 else [*gap * (not each.depth), *wrapped]
    return "\n".join(lines)


def txt(path, books, rng):
    path.write_text(_typed(_flow(books), rng), "utf-8")


def _records(path, books, text_of):
    records = (
        {
            "entity": name.title[0].text,
            "sections": [{"title": s.title[0].text, "text": text_of(s)} for s in sections],
        }
        for name, *sections in books
    )
    path.write_text("\n".join(map(json.dumps, records)))


def jsonl(path, books, rng):
    _records(path, books, lambda section: _typed(_in_turn(section.body), rng))


def ndjson(path, books, rng):
    """Without line breaks, as openFDA's text is."""

    def said(each):
        if isinstance(each, Table):
            return " ".join(cell for row in each.rows for cell in row)
        return "• " * bool(each.depth) + each.text

    _records(path, books, lambda s: " ".join([s.title[0].text.upper(), *map(said, _in_turn(s.body))]))


def docx(path, books, rng):
    def paragraph(line):
        style = (
            f'<pStyle val="Heading{line.heading}"/>' * bool(line.heading)
            + f'<ind left="{480 * line.indent}"/>'
        )
        style += f'<numPr><ilvl val="{line.depth - 1}"/><numId val="1"/></numPr>' * bool(line.depth)
        runs = (
            f"<r><rPr>{f'<{tag}/>' * bool(tag)}</rPr><t>{escape(text)}</t></r>" for text, tag in line.runs
        )
        return f"<p><pPr>{style}</pPr>{''.join(runs)}</p>"

    def table(rows):
        cells = ("".join(f"<tc>{''.join(map(paragraph, cell))}</tc>" for cell in row) for row in rows)
        return f"<tbl>{''.join(f'<tr>{row}</tr>' for row in cells)}</tbl>"

    body = (
        table([[[Line([(cell, "")])] for cell in row] for row in each.rows])
        if isinstance(each, Table)
        else paragraph(each)
        for each in _flow(books)
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("word/document.xml", f"<document><body>{''.join(body)}</body></document>")


class _Typesetter:
    def __init__(self, rng):
        self.columns, self.height = rng.choice([1, 1, 2, 2, 3]), rng.choice([300, 420, 842])
        self.is_banded = self.columns > 1 and rng.random() < 0.3  # each title spans the columns
        self._font = rng.choice([("Helvetica", "Helvetica-Bold"), ("Times-Roman", "Times-Bold")])
        self._size, self._space, self._alignment = (
            rng.choice([8, 9, 10]),
            rng.choice([3, 4, 6]),
            rng.choice([0, 0, 4]),
        )
        self._rules = rng.choice([("GRID", (0, 0), (-1, -1)), ("LINEBELOW", (0, 0), (-1, 0)), None])
        self._style = [("VALIGN", (0, 0), (-1, -1), rng.choice(["TOP", "MIDDLE"]))]

    def set(self, each):
        if isinstance(each, Panels):
            cells = [list(map(self.set, side)) for side in each.sides]
            if self.columns > 1:
                return platypus.KeepTogether([line for cell in cells for line in cell])
            return platypus.Table([cells], style=[("VALIGN", (0, 0), (-1, -1), "TOP")])
        if isinstance(each, Table):
            cells = [
                [self.set(Line([(c, "" if n else "b")])) for c in row] for n, row in enumerate(each.rows)
            ]
            rules = [(*self._rules, 0.5, "black")] if self._rules else []
            return platypus.Table(cells, style=self._style + rules, repeatRows=1, spaceAfter=8)
        size = self._size + {1: 6, 2: 3, 3: 1.5}.get(each.heading, 0)
        indent = 12 * (each.depth or each.indent)
        style = ParagraphStyle(
            "",
            fontName=self._font[bool(each.heading)],
            fontSize=size,
            leading=size * 1.2,
            spaceAfter=self._space,
            alignment=self._alignment * (not each.heading),
            leftIndent=indent,
            bulletIndent=indent - 9,
        )
        return platypus.Paragraph(each.marked(), style, bulletText="•" * bool(each.depth))

    def bands(self, books):
        for title, *sections in books:
            body = [self.set(each) for part in sections for each in (*part.title, *_in_turn(part.body))]
            share = -(-len(body) // self.columns)
            yield from map(self.set, title.title)
            sides = [body[share * n : share * (n + 1)] for n in range(self.columns)]
            yield platypus.Table([sides], style=[("VALIGN", (0, 0), (-1, -1), "TOP")])


def pdf(path, books, rng):
    def furniture(canvas, document):
        canvas.setFont("Helvetica", 7)
        canvas.drawString(40, height - 22, "Hospital Formulary")
        canvas.drawRightString(555, 18, str(document.page + 210))

    setter = _Typesetter(rng)
    if setter.is_banded:
        story, columns, height = list(setter.bands(books)), 1, 1400
    else:
        story = [setter.set(each) for book in books for part in book for each in (*part.title, *part.body)]
        columns, height = setter.columns, setter.height
    frames = [
        platypus.Frame(40 + n * 520 / columns, 36, 520 / columns - 6, height - 72) for n in range(columns)
    ]
    template = platypus.PageTemplate(frames=frames, onPage=furniture)
    platypus.BaseDocTemplate(str(path), pagesize=(595, height), pageTemplates=[template]).build(story)


FORMATS = [pdf, html, md, txt, docx, xml, jsonl, ndjson]
