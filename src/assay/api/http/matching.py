"""Which operation a recorded URL belongs to, when the base path is not known."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from urllib.parse import unquote

from assay.openapi import Operation
from assay.openapi.operations import PLACEHOLDER

MAX_BASE_SEGMENTS = 8

# OpenAPI has no way to say that a parameter holds slashes, so its name has to.
_SPANS_SEGMENTS = re.compile(r"\{[^{}]*(?:path|file|filename|ref|branch|[+*])\}|\{[+*].*\}", re.IGNORECASE)


@dataclass(frozen=True)
class Match:
    operation: Operation
    values: dict[str, str]  # of the path parameters, still percent-encoded
    literals: int  # how many of its segments are fixed


@dataclass
class _Branch:
    fixed: dict[str, "_Branch"] = field(default_factory=dict)
    templated: dict[str, "_Branch"] = field(default_factory=dict)
    operations: dict[str, Operation] = field(default_factory=dict)


def segments_of(path: str) -> tuple[str, ...]:
    return tuple(filter(None, path.split("/")))


class Router:
    def __init__(self, operations: Sequence[Operation]) -> None:
        self._root = _Branch()
        for operation in operations:
            branch = self._root
            for segment in segments_of(re.split("[?#]", operation.path)[0]):
                children = branch.templated if PLACEHOLDER.search(segment) else branch.fixed
                branch = children.setdefault(segment, _Branch())
            branch.operations.setdefault(operation.method, operation)

    def matches(self, method: str, segments: tuple[str, ...]) -> dict[tuple[str, ...], Match]:
        """The best match under each base path that gives one."""
        starts = range(min(len(segments), MAX_BASE_SEGMENTS) + 1)
        found = {
            segments[:start]: next(_walk(self._root, method, segments[start:], {}, 0), None)
            for start in starts
        }
        return {base: match for base, match in found.items() if match}


def _walk(
    branch: _Branch, method: str, rest: tuple[str, ...], values: dict[str, str], literals: int
) -> Iterator[Match]:
    """The most specific first: `/users/me`, then `/users/{id}.json`, then `/users/{id}`."""
    if not rest:
        if method in branch.operations:
            yield Match(branch.operations[method], values, literals)
        return
    if child := branch.fixed.get(unquote(rest[0])):
        yield from _walk(child, method, rest[1:], values, literals + 1)
    for template in sorted(branch.templated, key=lambda template: -len(PLACEHOLDER.sub("", template))):
        if (found := _fill(template, rest[0])) is not None:
            yield from _walk(branch.templated[template], method, rest[1:], values | found, literals)
    for template, child in branch.templated.items():
        if _SPANS_SEGMENTS.fullmatch(template) and method in child.operations:
            yield Match(child.operations[method], values | {template[1:-1]: "/".join(rest)}, literals)


def _fill(template: str, segment: str) -> dict[str, str] | None:
    """Read from the right, so that in `{name}.{format}` the name keeps its dots."""
    pieces = PLACEHOLDER.split(template)
    if not segment.startswith(pieces[0]) or not segment.endswith(pieces[-1]):
        return None
    rest, values = segment[len(pieces[0]) : len(segment) - len(pieces[-1])], {}
    for index in range(len(pieces) - 2, 1, -2):
        rest, _, values[pieces[index]] = (
            rest.rpartition(pieces[index - 1]) if pieces[index - 1] else ("", "", "")
        )
    values[pieces[1]] = rest
    return values if all(values.values()) else None
