"""JSON Lines of entities with their sections, and openFDA's drug label JSON."""

import json
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, ValidationError

from assay.ask.documents import Draft, Section, Skipped
from assay.ask.errors import Unreadable
from assay.ask.language.words import tidy
from assay.ask.readers.files import decode
from assay.ask.readers.text import paragraphs

_NOT_TEXT = ("spl_product_data_elements", "spl_indexing_data_elements")


class _Section(BaseModel):
    title: str
    text: str


class _Record(BaseModel):
    entity: str
    aliases: list[str] | None = None
    sections: list[_Section]


def read_json_lines(content: bytes) -> Iterator[Draft | Skipped]:
    for number, line in enumerate(content.splitlines(), 1):
        try:
            if text := decode(line).strip():
                yield _draft(_parse(text))
        except Unreadable as error:
            yield Skipped(f"line {number}: {error}")


def read_json(content: bytes) -> Iterator[Draft | Skipped]:
    data = _parse(decode(content))
    records = data.get("results", data) if isinstance(data, dict) else data
    for number, record in enumerate(records if isinstance(records, list) else [records], 1):
        try:
            yield _draft(record)
        except Unreadable as error:
            yield Skipped(f"record {number}: {error}")


def _parse(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"it is not JSON ({error})") from None


def _draft(data: Any) -> Draft:
    if not isinstance(data, dict):
        raise Unreadable("it is not an object")
    if isinstance(data.get("openfda"), dict):
        return _label(data)
    try:
        record = _Record.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        raise Unreadable(f"`{'.'.join(map(str, first['loc']))}`: {first['msg'].lower()}") from None
    if not tidy(record.entity):
        raise Unreadable("`entity` is empty")
    sections = [Section(tidy(section.title), paragraphs(section.text)) for section in record.sections]
    return Draft(tidy(record.entity), sections, [tidy(alias) for alias in record.aliases or ()])


def _strings(value: Any) -> list[str]:
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []


def _label(data: dict[str, Any]) -> Draft:
    generic, brands, routes = (
        [tidy(name) for name in _strings(data["openfda"].get(key))]
        for key in ("generic_name", "brand_name", "route")
    )
    if not generic and not brands:
        raise Unreadable("its `openfda` block names no drug")
    name = (generic or brands)[0].title()
    texts = {
        key: "\n\n".join(_strings(value))
        for key, value in data.items()
        if _strings(value) and not key.endswith("_table") and key not in _NOT_TEXT
    }
    # A subsection, such as `pregnancy`, is given again within its section.
    sections = [
        Section(tidy(key).replace("_", " "), paragraphs(text))
        for key, text in texts.items()
        if not any(text in other and text != other for other in texts.values())
    ]
    product = name if not brands or brands[0].title() == name else f"{brands[0]} ({name.lower()})"
    return Draft(name, sections, [*generic, *brands], ", ".join([product, *map(str.lower, routes)]))
