"""Values that know where they stand, and the `$ref`s between them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any
from urllib.parse import unquote

from assay.errors import SpecError
from assay.openapi import syntax
from assay.openapi.sources import Sources

MAX_DOCUMENTS = 20_000


def pointer(keys: Iterable[str | int]) -> str:
    return "".join("/" + str(key).replace("~", "~0").replace("/", "~1") for key in keys)


def split_pointer(pointer: str) -> list[str]:
    return [key.replace("~1", "/").replace("~0", "~") for key in pointer.split("/")[1:]]


class Node:
    """A value in a document. Asking for what is absent, or of the wrong type, gives an empty answer."""

    __slots__ = ("document", "key", "parent", "value")

    def __init__(self, value: Any, document: Document, parent: Node | None = None, key: str = "") -> None:
        self.value, self.document, self.parent, self.key = value, document, parent, key

    def __getitem__(self, key: str) -> Node:
        return Node(self.get(key), self.document, self, key)

    def get(self, key: str) -> Any:
        return self.value.get(key) if type(self.value) is dict else None

    def text(self, key: str) -> str:
        value = self.get(key)
        return value if isinstance(value, str) else ""

    def members(self) -> Iterator[Node]:
        if type(self.value) is dict:
            for key, value in self.value.items():
                yield Node(value, self.document, self, key)

    def elements(self) -> Iterator[Node]:
        if type(self.value) is list:
            for index, value in enumerate(self.value):
                yield Node(value, self.document, self, str(index))

    @property
    def keys(self) -> list[str]:
        keys, node = [], self
        while node.parent is not None:
            keys.append(node.key)
            node = node.parent
        return keys[::-1]

    @property
    def pointer(self) -> str:
        """The JSON pointer to this value within its file."""
        return "".join("/" + key.replace("~", "~0").replace("/", "~1") for key in self.keys)

    @property
    def file(self) -> str:
        return self.document.name

    @property
    def line(self) -> int:
        return self.document.line_of(self.keys)

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}"

    def target(self) -> Node | None:
        """What this node's own `$ref` names, if it has one. Raises SpecError if that is nothing."""
        reference = self.get("$ref")
        if not isinstance(reference, str):
            return None
        try:
            return self.document.follow(reference)
        except (SpecError, ValueError) as error:
            reason = str(error).rstrip(".")
            raise SpecError(f"{self['$ref'].place}: $ref {reference} points nowhere: {reason}.") from None

    def resolved(self) -> Node:
        node, seen = self, set()
        while (target := node.target()) is not None:
            if id(target.value) in seen:
                raise SpecError(f"{self['$ref'].place}: $ref {self.get('$ref')} only leads back to itself.")
            seen.add(id(target.value))
            node = target
        return node


class Document:
    def __init__(self, address: str, sources: Sources, opened: dict[str, Document | SpecError]) -> None:
        self.address, self.name = address, sources.name(address)
        value, self.line_of = syntax.parse(sources.read(address), self.name)
        self.root = Node(value, self)
        self._sources, self._opened = sources, opened
        self._targets: dict[str, Node] = {}
        opened[address] = self

    def follow(self, reference: str) -> Node:
        if reference not in self._targets:
            file, _, fragment = reference.partition("#")
            self._targets[reference] = self._descend(self._open(file) if file else self.root, fragment)
        return self._targets[reference]

    def _open(self, file: str) -> Node:
        if ":" in file and file in self._labels:
            return self._labels[file]
        address = self._sources.locate(self.address, file)
        if address not in self._opened:
            if len(self._opened) >= MAX_DOCUMENTS:
                raise SpecError(f"the spec spans more than {MAX_DOCUMENTS:,} files")
            try:
                Document(address, self._sources, self._opened)
            except SpecError as error:
                self._opened[address] = error
        document = self._opened[address]
        if isinstance(document, SpecError):
            raise SpecError(str(document))
        return document.root

    @staticmethod
    def _descend(node: Node, fragment: str) -> Node:
        if fragment and not fragment.startswith("/"):
            if f"#{fragment}" in node.document._labels:
                return node.document._labels[f"#{fragment}"]
            fragment = f"/{fragment}"
        for key in split_pointer(unquote(fragment)):
            if isinstance(node.value, list) and key.isdecimal() and int(key) < len(node.value):
                node = Node(node.value[int(key)], node.document, node, key)
            elif node.get(key) is None:
                raise SpecError(f"{node.file} has no {key!r} there")
            else:
                node = node[key]
        return node

    @cached_property
    def _labels(self) -> dict[str, Node]:
        """Schemas by `$id` and `$anchor`, and the document by its `$self`."""
        labels, pending = {self.root.text("$self"): self.root}, [self.root]
        while pending:
            node = pending.pop()
            if node.text("$id"):
                labels[node.text("$id")] = node
            if node.text("$anchor"):
                labels["#" + node.text("$anchor")] = node
            pending += [*node.members(), *node.elements()]
        return labels
