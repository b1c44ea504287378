"""openFDA's drug label JSON. A section is one line of text, and its tables are given again as HTML."""

import re
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element

from assay.ask.documents import REPEATED, Block, Draft, Dropped, Extracted, Part, Section
from assay.ask.errors import Unreadable
from assay.ask.language.words import tidy
from assay.ask.readers.html import parse_html
from assay.ask.readers.markup import blocks_of, prepare, take_out
from assay.ask.readers.records import read_record
from assay.ask.readers.text import paragraphs

_PRODUCT_DATA = ("spl_product_data_elements", "spl_indexing_data_elements")
_HIGHLIGHTS = re.compile(r"needed to use (.{3,80}?) safely")
_INGREDIENT = re.compile(
    r"(?:Active ingredients?\b ?(?:\(.*?\))?:? ?)?([A-Z][A-Za-z -]{3,50}?),? (?:USP,? )?\(?\d", re.I
)


def read_label_or_record(data: Any) -> Iterator[Part]:
    is_label = isinstance(data, dict) and ("openfda" in data or ("set_id" in data and "entity" not in data))
    return _label(data) if is_label else read_record(data)


def _strings(value: Any) -> list[str]:
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []


def _label(data: dict[str, Any]) -> Iterator[Part]:
    fields = data["openfda"] if isinstance(data.get("openfda"), dict) else {}
    generic, brands, routes = (
        [tidy(name) for name in _strings(fields.get(key))] for key in ("generic_name", "brand_name", "route")
    )
    texts = {key: "\n\n".join(strings) for key, value in data.items() if (strings := _strings(value))}
    if not generic and not brands:
        generic, brands = _names_in(texts)
    if not generic and not brands:
        raise Unreadable("it names no drug")
    prose = {key: text for key, text in texts.items() if not key.endswith("_table")}
    yield Extracted(" ".join(prose.values()))
    sections = []
    for key, text in prose.items():
        if key in _PRODUCT_DATA:
            yield Dropped(text, "product data")
        elif _is_subsection(key, prose):
            yield Dropped(text, REPEATED)
        else:
            # A subsection's tables are in its section's text too.
            tables = [html for name in texts if name.endswith("_table") for html in _strings(data[name])]
            sections.append(Section(tidy(key).replace("_", " "), list(_with_tables(text, tables))))
    name = (generic or brands)[0].title()
    product = name if not brands or brands[0].title() == name else f"{brands[0]} ({name.lower()})"
    yield Draft(name, sections, [*generic, *brands], ", ".join([product, *map(str.lower, routes)]))


def _is_subsection(key: str, texts: dict[str, str]) -> bool:
    """`pregnancy` is given again, heading and all, within its section. A bare "None." may occur anywhere."""
    text = texts[key]
    is_headed = key.partition("_")[0] in text[:60].lower() or bool(re.match(r"\d+\.\d+ ", text))
    is_first = key == next(name for name, other in texts.items() if other == text)
    return is_headed and (not is_first or any(text in other and text != other for other in texts.values()))


def _names_in(texts: dict[str, str]) -> tuple[list[str], list[str]]:
    """Generic and brand names. The product data run them together, with the ingredients."""
    words = tidy(texts.get(_PRODUCT_DATA[0], "")).split()
    lower = [word.lower() for word in words]
    body = " ".join(text for key, text in texts.items() if key not in _PRODUCT_DATA).lower()
    # The generic name comes again as the active ingredient.
    for start in range(min(len(words), 7)):
        again = next(
            (n for n in range(start + 1, min(len(words), start + 7)) if lower[n] == lower[start]), None
        )
        if again and " ".join(lower[start:again]) in body:
            return [" ".join(words[start:again])], [" ".join(words[:start])] if start else []
    if found := _INGREDIENT.match(tidy(texts.get("active_ingredient", ""))):
        return [found[1]], []
    if found := _HIGHLIGHTS.search(body):
        return [], [found[1]]
    return [], words[:1]


def _with_tables(text: str, tables: list[str]) -> Iterator[Block]:
    """Each table's rows take the place of its flattened text."""
    places = [index for index, character in enumerate(text) if not character.isspace()] if tables else []
    squeezed, found = "".join(text.split()), []
    for html in dict.fromkeys(tables):
        matches = _places_of(parse_html(html), squeezed)
        found += [(places[match.start()], places[match.end() - 1] + 1, html) for match in matches]
    position = 0
    for start, end, html in sorted(found):
        if start >= position:
            yield from paragraphs(text[position:start])
            yield from _rows(html, text[start:end])
            position = end
    yield from paragraphs(text[position:])


def _places_of(table: Element, squeezed: str) -> Iterator[re.Match[str]]:
    """Its cells in their order. The text may have its footnotes, with their marks, before or among them."""
    notes = ["".join("".join(note.itertext()).split()) for note in table.iter("footnote")]
    for note in table.iter("footnote"):
        take_out(note, "")
    cells = [cell for text in table.itertext() if (cell := "".join(text.split()))]
    between = f"(?:{'|'.join([*map(re.escape, filter(None, notes)), '[*†‡§¶]'])})*" if notes else ""
    if cells and all(cell in squeezed for cell in cells):
        yield from re.finditer(between.join(["", *map(re.escape, cells), ""]), squeezed)


def _rows(html: str, flattened: str) -> list[Block]:
    root = parse_html(html)
    list(prepare(root))
    blocks = list(blocks_of(root))
    for number, block in enumerate(blocks):
        block.printed, block.marker = "" if number else flattened, ""
    return blocks or [Block(flattened, "unreadable")]
