"""YAML 1.2 text to plain values and their lines, from PyYAML's events."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import yaml

from assay.errors import SpecError
from assay.text import slip_advice

MAX_ALIASED_VALUES = 2_000_000

_WORDS: dict[str, object] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER = re.compile(
    r"(?P<int>[-+]?[0-9]{1,400})|(?P<based>0x[0-9a-fA-F]{1,400}|0o[0-7]{1,400})"
    r"|[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?"
)


@dataclass(slots=True)
class _Open:
    """A mapping or sequence whose end has not been read yet."""

    value: Any
    anchor: str | None
    values_before: int
    lines: dict[str, int]
    key: str | None = None
    height: int = 1


def _scalar(event: yaml.ScalarEvent) -> object:
    text = event.value
    if event.style or (event.tag and not event.tag.endswith((":int", ":float", ":bool", ":null"))):
        return text
    if text in _WORDS:
        return _WORDS[text]
    number = _NUMBER.fullmatch(text)
    if not number:
        return text
    return int(text) if number["int"] else int(text, 0) if number["based"] else float(text)


class _YamlBuilder:
    """PyYAML resolves scalars as YAML 1.1 does, where `NO` is false and `12:30` is 750."""

    def __init__(self, name: str, max_depth: int) -> None:
        self.name, self._max_depth = name, max_depth
        self.documents: list[Any] = []
        self.lines: dict[int, tuple[object, dict[str, int]]] = {}
        self._stack = [_Open(self.documents, None, 0, {})]
        self._anchors: dict[str | None, tuple[Any, int, int]] = {}
        self._values = self._aliased = 0

    def take(self, event: Any) -> None:
        kind, top, line = type(event), self._stack[-1], event.start_mark.line + 1
        if kind is yaml.ScalarEvent:
            self._values += 1
            value = event.value if top.key is None and type(top.value) is dict else _scalar(event)
            if event.anchor:
                self._anchors[event.anchor] = value, 1, 0
            self._place(value, line, 0)
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            self._check_depth(1, line)
            if type(top.value) is list:
                top.lines[str(len(top.value))] = line
            empty: object = {} if kind is yaml.MappingStartEvent else []
            self._stack.append(_Open(empty, event.anchor, self._values, {}))
            self._values += 1
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            self._stack.pop()
            # Holding the value keeps its id from being given to another.
            self.lines[id(top.value)] = top.value, top.lines
            if top.anchor:
                self._anchors[top.anchor] = top.value, self._values - top.values_before, top.height
            self._place(top.value, line, top.height)
        elif kind is yaml.AliasEvent:
            self._alias(event.anchor, line)

    def _alias(self, anchor: str, line: int) -> None:
        if anchor not in self._anchors:
            raise SpecError(f"{self.name}:{line}: the alias *{anchor} names nothing that ends before it.")
        value, size, height = self._anchors[anchor]
        self._values += size
        self._aliased += size
        if self._aliased > MAX_ALIASED_VALUES:
            raise SpecError(
                f"{self.name}:{line}: YAML aliases expand to more than {MAX_ALIASED_VALUES:,} values "
                "(an alias bomb?). Use $ref for what is repeated."
            )
        self._check_depth(height, line)
        self._place(value, line, height)

    def _check_depth(self, height: int, line: int) -> None:
        if len(self._stack) + height > self._max_depth + 1:
            raise SpecError(f"{self.name}:{line}: nested more than {self._max_depth} levels deep.")

    def _place(self, value: Any, line: int, height: int) -> None:
        top = self._stack[-1]
        if height >= top.height:
            top.height = height + 1
        if type(top.value) is list:
            top.lines.setdefault(str(len(top.value)), line)
            top.value.append(value)
        elif top.key is None:
            top.key = str(value)
            top.lines[top.key] = line
        else:
            sources = (value if isinstance(value, list) else [value]) if top.key == "<<" else []
            if sources and all(isinstance(source, dict) for source in sources):
                for source in sources:
                    top.value.update({key: item for key, item in source.items() if key not in top.value})
            elif top.key[:1] == "/" and type(top.value.get(top.key)) is dict and type(value) is dict:
                # A path that is written twice, once for each of its methods.
                merged = top.value[top.key] | value
                lines = [self.lines[id(part)][1] for part in (top.value[top.key], value)]
                top.value[top.key], self.lines[id(merged)] = merged, (merged, lines[0] | lines[1])
            else:
                top.value[top.key] = value
            top.key = None


def parse_yaml(text: str, name: str, max_depth: int) -> tuple[Any, Callable[[Sequence[str]], int]]:
    builder = _YamlBuilder(name, max_depth)
    try:
        for event in yaml.parse(text, Loader=yaml.CSafeLoader):
            builder.take(event)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise SpecError(f"{name}:{line}: not valid YAML: {error.problem}.{slip_advice(text, line)}") from None
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        raise SpecError(f"{name}:{line}: not valid YAML: {error.reason}.") from None
    documents = [document for document in builder.documents if document is not None]
    if len(documents) > 1:
        raise SpecError(f"{name}: holds {len(documents)} YAML documents. Keep the spec alone in its file.")
    root = documents[0] if documents else None

    def line_of(keys: Sequence[str]) -> int:
        value: Any = root
        line = 1
        for key in keys:
            lines = builder.lines.get(id(value), (None, {}))[1]
            if key not in lines or key == "<<":
                break
            line, value = lines[key], value[int(key) if isinstance(value, list) else key]
        return line

    return root, line_of
