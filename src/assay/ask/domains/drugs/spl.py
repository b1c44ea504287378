"""Structured Product Labeling: the XML of a label on DailyMed."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from assay.ask.documents import Block, Draft, Dropped, Part, Section
from assay.ask.errors import Unreadable
from assay.ask.readers.files import parse_xml
from assay.ask.readers.markup import blocks_of, notes_of, prepare, text_of


def read_spl(content: bytes) -> Iterator[Part]:
    root = parse_xml(content)
    body = root.find("component/structuredBody")
    if body is None:
        raise Unreadable("it is XML, but not an SPL label")
    products = body.findall(".//subject/manufacturedProduct/*[name]")
    generics = _unique([text_of(name) for name in body.findall(".//genericMedicine/name")])
    brands = _unique([text_of(product.find("name")) for product in products])
    if not generics and not brands:
        raise Unreadable("the label names no product")
    moieties = _unique([text_of(name) for name in body.findall(".//activeMoiety/name")])
    name = (generics or brands)[0]
    # "Corticotropin" names "repository corticotropin". A prodrug's moiety is another drug.
    bare = [each for each in moieties if len(moieties) == 1 and each.lower() in name.lower().split()]
    entity = name.title()
    product = _product(body, products, name, brands)
    yield from prepare(body)
    for data in (*body.iter("subject"), *body.iter("observationMedia")):
        yield Dropped("".join(data.itertext()), "product data")
    sections = [section for element in body.findall("component/section") for section in _sections(element)]
    yield Draft(entity, sections, _unique([*brands, *bare]), product)


def _product(body: Element, products: list[Element], name: str, brands: list[str]) -> str:
    """ "Viagra (sildenafil citrate) tablet, oral". A kit's swabs and diluent do not give it their routes."""
    forms = _unique([_display(product.find("formCode")) for product in products])
    forms = [form for form in forms if form != "kit"] or forms
    others = [part for part in body.iter("part") if name.lower() not in text_of(part).lower()]
    excluded = {route for part in others for route in part.iter("routeCode")}
    routes = _unique([_display(route) for route in body.iter("routeCode") if route not in excluded])
    is_branded = bool(brands) and brands[0].lower() not in name.lower()
    named = f"{brands[0]} ({name.lower()})" if is_branded else (brands or [name])[0].title()
    return ", ".join([f"{named} {' or '.join(forms)}".strip(), *routes])


def _unique(names: list[str]) -> list[str]:
    return list({name.lower(): name for name in names if name}.values())


def _display(code: Element | None) -> str:
    return "" if code is None else code.get("displayName", "").lower()


def _kind(section: Element) -> str:
    return _display(section.find("code")).removesuffix(" section").removeprefix("otc - ")


def _sections(element: Element) -> Iterator[Section]:
    title, kind = text_of(element.find("title")), _kind(element)
    children = element.findall("component/section")
    # Some labels wrap their real sections in one that has no type.
    if kind in ("", "spl unclassified") and any(
        _kind(child) not in ("", "spl unclassified") for child in children
    ):
        yield Section(title or kind, list(_own_blocks(element, 1)), kind, title)
        for child in children:
            yield from _sections(child)
    else:
        yield Section(title or kind.capitalize(), list(_blocks(element, 1)), kind, title)


def _own_blocks(section: Element, level: int) -> Iterator[Block]:
    # The highlights come first, as a summary of what follows.
    for path in ("excerpt/highlight/text", "text"):
        for text in section.findall(path):
            yield from blocks_of(text)
        yield Block("", "heading", level + 1)
    yield from notes_of(section.find("title"))


def _blocks(section: Element, level: int) -> Iterator[Block]:
    yield from _own_blocks(section, level)
    for child in section.findall("component/section"):
        title, untyped = text_of(child.find("title")), _kind(child) in ("spl unclassified", _kind(section))
        yield Block(title or ("" if untyped else _kind(child).capitalize()), "heading", level, printed=title)
        yield from _blocks(child, level + 1)
