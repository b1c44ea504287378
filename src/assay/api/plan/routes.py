"""Paths as nouns and the keys that pick one of each."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from assay.api.plan.words import Words, canonical, split, squash, vocabulary
from assay.openapi import Operation
from assay.openapi.operations import PLACEHOLDER

# A path's segments with every parameter's name removed, so that /users/{id} equals /users/{name}/.
Shape = tuple[str, ...]

KEY_WORDS = vocabulary("id uuid guid uid pk sid gid name slug key code number index identifier handle")
_FILLER = re.compile(r"v\d[\w.]*|\d[\d.-]*|api|rest|-|")
# In /channels.create, but not in /signing-key.gpg or /v1.0.
_RPC_DOT = (
    r"(?<=[a-z])\.(?![^{]*\})(?=(?:add|get|set|new|[a-z][A-Za-z]{3,})$)(?!html$|atom$|diff$|patch$|jpeg$)"
)


def shape_of(path: str) -> Shape:
    """`/items/{id}.json` has the shape of `/items/{id}`, and `/items/{id}:stop` of `/items/{id}/stop`."""
    return tuple("{}" if "{" in segment else segment for segment in _segments(path))


def _segments(path: str) -> list[str]:
    path = re.sub(r"\.(json|xml|ya?ml)$", "", re.split(r"[#?]", path)[0].rstrip("/"))
    return [segment for segment in re.split(rf"/|:(?![^{{]*\}})(?=[a-z])|{_RPC_DOT}", path) if segment]


def shared_length(first: Shape, second: Shape) -> int:
    """How many segments two paths have in common at their start."""
    differing = (at for at, (one, other) in enumerate(zip(first, second, strict=False)) if one != other)
    return next(differing, min(len(first), len(second)))


def literals(shape: Shape) -> list[Words]:
    """The words of each segment that is neither a parameter nor a version."""
    return [words for part in shape if not _FILLER.fullmatch(part) and (words := split(part))]


@dataclass(frozen=True)
class Key:
    """The path parameters that together pick one resource, such as {owner}/{repo}."""

    names: tuple[str, ...]
    own: str | None  # the one that names the resource itself; the others qualify it
    noun: Words
    collection: Shape
    item: Shape


class Routes:
    def __init__(self, operations: Sequence[Operation]) -> None:
        self.shapes = {operation: shape_of(operation.path) for operation in operations}
        self._at: dict[Shape, list[Operation]] = {}
        for operation, shape in self.shapes.items():
            self._at.setdefault(shape, []).append(operation)
        self._prefixes = {shape[:end] for shape in self._at for end in range(len(shape) + 1)}
        self.keys = {operation: list(self._keys(operation)) for operation in operations}
        self._beside: dict[Shape, set[Key]] = {}
        for key in (key for keys in self.keys.values() for key in keys):
            self._beside.setdefault(key.collection[:-1], set()).add(key)

    def beside(self, key: Key) -> set[Key]:
        """The keys of the collections that have the same parent."""
        return self._beside[key.collection[:-1]]

    def at(self, shape: Shape, *methods: str) -> list[Operation]:
        return [op for op in self._at.get(shape, ()) if not methods or op.method in methods]

    def has_items(self, collection: Shape) -> bool:
        return (*collection, "{}") in self._prefixes

    def _keys(self, operation: Operation) -> Iterator[Key]:
        shape, segments = self.shapes[operation], _segments(operation.path)
        start = 0
        for end, part in enumerate(shape, 1):
            if part != "{}":
                start = end
            elif shape[end : end + 1] != ("{}",) or self.at(shape[:end], "POST", "PUT", "DELETE"):
                names = tuple(name for text in segments[start:end] for name in PLACEHOLDER.findall(text))
                noun = split(shape[start - 1]) if start and not _FILLER.fullmatch(shape[start - 1]) else ()
                if names:
                    yield Key(names, _own(names, noun), noun, shape[:start], shape[:end])
                start = end


def _own(names: tuple[str, ...], noun: Words) -> str | None:
    if len(names) == 1:
        return names[0]
    head = canonical(noun)[-1:]
    named = [name for name in names if head and head[0] in canonical(split(name))]
    generic = [name for name in names if squash(name) in KEY_WORDS | {"sha"}]
    return next(iter(named[-1:] + generic), None)
