"""The elements of HTML, and their counterparts in SPL, as blocks."""

import re
from collections.abc import Iterator
from dataclasses import replace
from xml.etree.ElementTree import Element

from assay.ask.documents import HIDDEN, NAVIGATION, STRUCK, Block, Dropped, Emphasis, Extracted, Note, Span
from assay.ask.language.quantities import has_dose
from assay.ask.readers.paragraphs import Run, joined, paragraphs_of
from assay.ask.readers.tables import GridCell, headed_blocks, span, table_blocks
from assay.ask.readers.typography import (
    ENDED,
    in_symbol_font,
    raised,
    underlined_sign,
)

INLINE = frozenset(
    "a abbr b big cite code content em font footnote footnoteRef i ins kbd linkHtml mark q samp small span "  # noqa: SIM905
    "strong sub sup tt u var wbr".split()
)
NOT_SHOWN = {
    **dict.fromkeys(["script", "style", "head", "title", "template", "noscript", "svg"], HIDDEN),
    **dict.fromkeys(["nav", "footer", "select", "button"], NAVIGATION),
    **dict.fromkeys(["del", "s", "strike"], STRUCK),
}
_HIDDEN = re.compile(r"display: ?none|visibility: ?hidden|font-size: ?0(?![.\d])")
_NOTES = ("footnote", "footnoteRef")
_PICTURES = {"img", "renderMultiMedia"}
_SYMBOL_FONT = re.compile(r"(?i)^symbol;|font-family: ?.?symbol\b")
_IN_AN_EM = {"px": 16, "pt": 12, "em": 1, "rem": 1, "cm": 0.42, "mm": 4.2, "in": 0.17}
_MARGIN = re.compile(rf"(?:margin|padding)-left: ?(\d*\.?\d+)({'|'.join(_IN_AN_EM)})")
_EMPHASES = {
    Emphasis.BOLD: re.compile(r"^(?:b|strong) |bold|font-weight: ?[6-9]00"),
    Emphasis.UNDERLINED: re.compile(r"^u |underline"),
    Emphasis.ITALIC: re.compile(r"^(?:i|em) |italic"),
}


def prepare(root: Element) -> Iterator[Extracted | Dropped]:
    """Counts the text, and empties the elements that a reader of the page does not see."""
    for element in root.iter():
        style = f"{element.get('style', '')} {element.get('styleCode', '')}"
        if element.text and _SYMBOL_FONT.search(f"{element.get('face', '')};{style}"):
            element.text = in_symbol_font(element.text)
        if element.text and (element.tag == "u" or "underline" in style):
            element.text = underlined_sign(element.text)
        if element.tag == "math" or (element.tag == "input" and element.get("value", "")[:1].isdigit()):
            text = element.get("value") or _formula(element)
            _empty(element)
            element.tag, element.text = "span", text
        if element.tag == "img" and _is_sign(element.get("alt", "")):
            element.tag, element.text = "span", element.get("alt")
    for cell in filter(_is_pictured, root.iter("td")):
        for picture in [picture for picture in cell.iter("img") if picture.get("alt", "").strip()]:
            picture.tag, picture.text = "span", f" {picture.get('alt')} "
    for element in root.iter("sup"):
        if not element.findall(".//footnote") and not element.findall(".//footnoteRef"):
            text = raised("".join(element.itertext()))
            _empty(element)
            element.text = text
    notes = {note.get("ID"): text_of(note) for note in root.iter("footnote")}
    for reference in root.iter("footnoteRef"):
        reference.set("text", notes.get(reference.get("IDREF"), ""))
    yield Extracted("".join(root.itertext()))
    for element in root.iter():
        if reason := _why_not_shown(element, is_spl=root.tag != "root"):
            yield take_out(element, reason)


def _formula(element: Element) -> str:
    """MathML in one line."""
    parts = [_formula(child) for child in element if child.tag != "annotation"]
    if element.tag == "mfrac":
        return " " + "/".join(part if part.isalnum() else f"({part})" for part in parts)
    if element.tag == "msup":
        return "".join([*parts[:1], *map(raised, parts[1:])])
    return (element.text or "").strip() + "".join(parts)


def _is_pictured(cell: Element) -> bool:
    """All that it says is in a picture, such as a tick or a cross."""
    return cell.find(".//img") is not None and not text_of(cell)


def _is_sign(text: str) -> bool:
    """An old page may have a picture for "≤" or "µg"."""
    return 0 < len(text.strip()) < 4 and not text.isascii()


def _why_not_shown(element: Element, *, is_spl: bool) -> str | None:
    style = element.get("style", "")
    if "hidden" in element.attrib or (style and _HIDDEN.search(style)):
        return HIDDEN
    if "line-through" in style:
        return STRUCK
    return None if is_spl and element.tag == "title" else NOT_SHOWN.get(element.tag)


def take_out(element: Element, reason: str) -> Dropped:
    dropped = Dropped((" " * (reason == NAVIGATION)).join(element.itertext()), reason)
    _empty(element)
    element.tag = "span"
    return dropped


def _empty(element: Element) -> None:
    element.text = None
    del element[:]


def _emphasis(element: Element) -> Emphasis:
    style = f"{element.tag} {element.get('styleCode', '')} {element.get('style', '')}"
    return next((emphasis for emphasis, sign in _EMPHASES.items() if sign.search(style)), Emphasis.NONE)


def _contents(element: Element, emphasis: Emphasis = Emphasis.NONE) -> Iterator[Run | Element]:
    """Its text, with the elements that interrupt it."""
    if element.attrib or element.tag in INLINE:
        emphasis = min(emphasis, _emphasis(element))
    yield Run(element.text or "", emphasis)
    for child in element:
        if child.tag in INLINE and child.tag not in _NOTES:
            yield from _contents(child, emphasis)
        else:
            yield child
        yield Run(child.tail or "", emphasis)


def _runs(element: Element) -> Iterator[Run]:
    for part in _contents(element):
        if isinstance(part, Run):
            yield part
        elif part.tag not in _NOTES:
            yield from (Run("\n"), *_runs(part), Run("\n"))


def text_of(element: Element | None) -> str:
    """Without its footnotes."""
    return "" if element is None else joined(_runs(element))


def notes_of(element: Element | None) -> Iterator[Block]:
    for note in element.iter("footnote") if element is not None else ():
        if text := text_of(note):
            yield Block(text, "note")


def blocks_of(element: Element, depth: int = 0) -> Iterator[Block]:
    margins = _MARGIN.findall(element.get("style", ""))
    indent = sum(float(length) / _IN_AN_EM[unit] for length, unit in margins)
    for block in _blocks_of(element, depth):
        block.indent += indent
        yield block


def _blocks_of(element: Element, depth: int) -> Iterator[Block]:
    lines: list[tuple[list[Run], bool]] = [([], True)]  # each with whether a forced break opens it
    notes: list[Element] = []
    for part in _contents(element):
        if isinstance(part, Run):
            lines[-1][0].append(part)
        elif part.tag == "br":
            lines.append(([], "soft" not in part.attrib))
        elif part.tag in _NOTES:
            notes.append(part)
            lines[-1][0].append(Run("", notes=tuple(_notes_at(part))))
        else:
            yield from _annotated(paragraphs_of(lines), notes)
            lines, notes = [([], True)], []
            yield from _structure(part, depth)
    yield from _annotated(paragraphs_of(lines), notes)


def _annotated(blocks: Iterator[Block], footnotes: list[Element]) -> Iterator[Block]:
    """Each note follows the first block that refers to it."""
    waiting = [note for footnote in footnotes for note in notes_of(footnote)]
    for block in blocks:
        yield block
        own = [note for note in waiting if Note("", note.text) in block.notes]
        yield from own
        waiting = [note for note in waiting if note not in own]
    yield from waiting


def _notes_at(element: Element) -> list[str]:
    """Those that it holds, and those that it refers to."""
    referred = (reference.get("text", "") for reference in element.iter("footnoteRef"))
    return [*(note.text for note in notes_of(element)), *filter(None, referred)]


def _structure(element: Element, depth: int) -> Iterator[Block]:
    if re.fullmatch("h[1-6]", element.tag):
        heading = text_of(element)
        if text := heading.rstrip(" ¶#"):
            yield Block(text, "heading", int(element.tag[1]), marker=heading[len(text) :])
    elif element.tag == "table":
        yield from _table(element, depth)
    elif element.tag in _PICTURES:
        alt = element.get("alt", "")
        yield Block(alt, "picture", printed="") if has_dose(alt) else Block(text_of(element), "picture")
    elif element.tag in ("dt", "summary") and (text := text_of(element)):
        # As the item above its definition or its details, it governs them and nothing after.
        yield Block(text, "item", depth + (element.tag == "dt"), spans=[Span(0, len(text), Emphasis.BOLD)])
    elif element.tag in ("dd", "details"):
        for block in _titled(list(blocks_of(element, depth + (2 if element.tag == "dd" else 1))), element):
            block.box = block.box or id(element) * (element.tag == "details" and not depth)
            yield (
                replace(block, kind="item", level=depth + 2)
                if block.kind == "text" and block.printed is None
                else block
            )
    elif element.tag in ("li", "item"):
        yield from _item(element, depth + 1)
    elif element.tag == "caption" and (text := text_of(element)):
        yield Block(text, "label", spans=[Span(0, len(text), Emphasis.BOLD)])
    elif element.tag == "div":
        yield from _card(list(blocks_of(element, depth)), id(element))
    elif element.tag in ("aside", "blockquote") or (
        element.tag == "list" and element.find("caption") is not None
    ):
        yield from (replace(block, box=id(element)) for block in blocks_of(element, depth))
    else:
        yield from blocks_of(element, depth)


def _titled(blocks: list[Block], panel: Element) -> list[Block]:
    """A panel's summary ranks above the headings in it."""
    top = min((block.level for block in blocks if block.kind == "heading"), default=0)
    if top < 2 or blocks[0].kind != "item" or panel.find("summary") is None:
        return blocks
    return [replace(blocks[0], kind="heading", level=top - 1), *blocks[1:]]


def _card(blocks: list[Block], box: int) -> list[Block]:
    """An element that holds a title and its dose is a box, and the title ends with it."""
    if len(blocks) < 2 or any(block.box for block in blocks) or any(b.kind == "heading" for b in blocks[1:]):
        return blocks
    title = blocks[0]
    is_title = (
        (title.kind in ("text", "label") or (title.kind == "heading" and title.level > 2))
        and len(title.text) < 80
        and not ENDED.search(title.text.rstrip(":"))
    )
    is_card = is_title and not has_dose(title.text) and any(has_dose(block.text) for block in blocks)
    return [replace(block, box=box) for block in blocks] if is_card else blocks


def _item(element: Element, depth: int) -> Iterator[Block]:
    # SPL gives an item's bullet or number as its caption.
    caption = element.find("caption")
    marker = take_out(caption, "").text if caption is not None and len(text_of(caption)) < 4 else ""
    blocks = list(blocks_of(element, depth)) or [Block("", "cut")]
    blocks[0].marker += marker
    # By a caption, or by the first of its paragraphs
    paragraphs = sum(part.tag in ("p", "blockquote", "aside", "div") for part in element)
    has_own_text = bool((element.text or "").strip())
    is_headed = len(blocks) > 1 and (blocks[0].kind == "label" or paragraphs + has_own_text > 1)
    for block in blocks:
        if block.kind in ("text", "label"):
            block.kind, block.level = "item", depth + (is_headed and block is not blocks[0])
        yield block


def _table(table: Element, depth: int) -> Iterator[Block]:
    if "ragged" in table.attrib:
        yield Block(text_of(table), "unreadable")
        return
    rows_in = (
        (part.tag, row) for part in table for row in ([part] if part.tag == "tr" else part.findall("tr"))
    )
    ordered = sorted(rows_in, key=lambda pair: {"thead": -1, "tfoot": 1}.get(pair[0], 0))
    lines = [(part, [cell for cell in row if cell.tag in ("td", "th")]) for part, row in ordered]
    cells = [cell for _, line in lines for cell in line]
    if _lays_out_the_page(lines):
        yield from blocks_of(table, depth)
        return
    has_stray_text = _size(table) > sum(map(_size, (*cells, *table.findall("caption")[:1])))
    is_nested = any(cell.find(".//table") is not None for cell in cells)
    if (
        is_nested
        and not has_stray_text
        and table.find("caption") is None
        and not any(cell.get("rowspan") for cell in cells)
    ):
        yield from _nesting_table([line for _, line in lines], depth, id(table))
        return
    if has_stray_text or is_nested or any(map(_is_pictured, cells)):
        yield Block(text_of(table), "unreadable")
    else:
        rows = [[_cell(cell, in_head=part == "thead") for cell in line] for part, line in lines]
        yield from table_blocks(rows, text_of(table.find("caption")))
    yield from notes_of(table)


def _nesting_table(rows: list[list[Element]], depth: int, box: int) -> Iterator[Block]:
    """Its column headings head no row, and its last row's head ends with it."""
    if len(rows[0]) > 1 and all(cell.tag == "th" for cell in rows[0]):
        columns = " ".join(filter(None, map(text_of, rows[0])))
        yield from [Block(columns, printed=columns)] * bool(columns)
        rows = rows[1:]
    for block in headed_blocks([[list(blocks_of(cell, depth)) for cell in row] for row in rows]):
        yield replace(block, box=block.box or box)


def _size(element: Element) -> int:
    return len("".join("".join(element.itertext()).split()))


def _lays_out_the_page(lines: list[tuple[str, list[Element]]]) -> bool:
    cells = [cell for _, line in lines for cell in line]
    has_headings = any(inner.tag in ("h1", "h2", "h3") for cell in cells for inner in cell.iter())
    wraps_tables = len(lines) == 1 and any(cell.find(".//table") is not None for cell in cells)
    return has_headings or wraps_tables or all(len(line) == 1 for _, line in lines)


def _cell(cell: Element, *, in_head: bool) -> GridCell:
    runs = list(_runs(cell))
    # Only the breaks that `_runs` adds count, not those with which the file is indented.
    lines = "".join("\0" if run == Run("\n") else run.text for run in runs).split("\0")
    is_bold = all(run.emphasis is Emphasis.BOLD for run in runs if any(map(str.isalpha, run.text)))
    text = joined(runs)
    return GridCell(
        text,
        span(cell.get("colspan")),
        span(cell.get("rowspan")),
        header=in_head or cell.tag == "th" or (is_bold and any(map(str.isalpha, text))),
        lines=[said for line in lines if (said := joined([Run(line)]))],
        notes=_notes_at(cell),
    )
