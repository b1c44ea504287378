"""JSON and JSON Lines of entities with their sections."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import product, starmap
from typing import Any

from pydantic import BaseModel, ValidationError

from assay.ask.documents import Draft, Extracted, Part, Section, Skipped
from assay.ask.errors import Unreadable
from assay.ask.language.quantities import has_dose
from assay.ask.language.words import tidy
from assay.ask.readers.files import decode
from assay.ask.readers.text import paragraphs
from assay.ask.readers.typography import any_of
from assay.text import slip_advice

_METADATA = re.compile(rf"(?:^|_){any_of('metadata')}$")

RecordReader = Callable[[Any], Iterable[Part]]


class _Section(BaseModel, extra="allow"):
    title: str
    text: str


class _Record(BaseModel, extra="allow"):
    entity: str
    aliases: list[str] | None = None
    sections: list[_Section]


def _is_text(key: str, value: Any) -> bool:
    """Unlike an id, a date, a URL or the name of the source."""
    if isinstance(value, dict | list):
        return any(starmap(_is_text, value.items() if isinstance(value, dict) else product([key], value)))
    is_worded = isinstance(value, str) and any(map(str.isalpha, value)) and "://" not in value
    return is_worded and (has_dose(value) or not _METADATA.search(key))


def read_record(data: Any) -> Iterator[Part]:
    if not isinstance(data, dict):
        raise Unreadable("it is not an object")
    try:
        record = _Record.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        raise Unreadable(f"`{'.'.join(map(str, first['loc']))}`: {first['msg'].lower()}") from None
    if not tidy(record.entity):
        raise Unreadable("`entity` is empty")
    extras = (pair for part in (record, *record.sections) for pair in (part.model_extra or {}).items())
    if unread := dict.fromkeys(f"`{key}`" for key, value in extras if _is_text(key, value)):
        yield Skipped(f"{tidy(record.entity)} has text under {', '.join(unread)}, which is not read")
    yield Extracted(" ".join(f"{section.title} {section.text}" for section in record.sections))
    sections = [Section(tidy(s.title), paragraphs(s.text), printed=s.title) for s in record.sections]
    yield Draft(tidy(record.entity), sections, [tidy(alias) for alias in record.aliases or ()])


def read_json_lines(content: bytes, read: RecordReader = read_record) -> Iterator[Part]:
    text = decode(content)
    if text.lstrip().startswith("["):  # Exporters give one array this suffix too.
        yield from read_json(content, read)
        return
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip():
                yield from read(_parse(line))
        except Unreadable as error:
            yield Skipped(f"line {number}: {error}")


def read_json(content: bytes, read: RecordReader = read_record) -> Iterator[Part]:
    data = _parse(decode(content))
    records = data.get("results", data) if isinstance(data, dict) else data
    for number, record in enumerate(records if isinstance(records, list) else [records], 1):
        try:
            yield from read(record)
        except Unreadable as error:
            yield Skipped(f"record {number}: {error}")


def _parse(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, " * ("\n" in text) + f"column {error.colno}"
        advice = slip_advice(text, error.lineno).removesuffix(".")
        raise Unreadable(f"it is not JSON ({error.msg}: {place}){'.' * bool(advice)}{advice}") from None
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"it is not JSON ({error})") from None
