"""A fix is a list of edits against known text. The diff and every report derive from it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from assay.scan.syntax.source import Source

CONTEXT = 3


class Edit(NamedTuple):
    start: int
    end: int
    text: str

    def clashes(self, other: "Edit") -> bool:
        """Two fixes may make the very same edit, such as adding one import."""
        return self != other and self.start < other.end and other.start < self.end


class Change(NamedTuple):
    """Whole lines, each with its line end."""

    line: int
    old: list[str]
    new: list[str]


def apply(source: Source, edits: Iterable[Edit]) -> Source:
    return source.with_data(_applied(source.data, sorted(set(edits)), 0, len(source.data)))


def _applied(data: bytes, edits: Sequence[Edit], start: int, end: int) -> bytes:
    pieces = []
    for edit in edits:
        pieces += [data[start : edit.start], edit.text.encode()]
        start = edit.end
    return b"".join([*pieces, data[start:end]])


def moved(offset: int, edits: Iterable[Edit]) -> int:
    """Where a position is after the edits."""
    return offset + sum(
        len(edit.text.encode()) - (edit.end - edit.start) for edit in set(edits) if edit.end <= offset
    )


def _lines(data: bytes) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", data.decode())


def changes(source: Source, edits: Iterable[Edit]) -> Iterator[Change]:
    groups: list[list[Edit]] = []
    for edit in sorted(set(edits)):
        if groups and source.line(edit.start) <= source.line(groups[-1][-1].end):
            groups[-1].append(edit)
        else:
            groups.append([edit])
    for group in groups:
        start, end = (
            source.line_start(group[0].start),
            source.data.find(b"\n", group[-1].end) + 1 or len(source.data),
        )
        line, old, new = (
            source.line(start),
            _lines(source.data[start:end]),
            _lines(_applied(source.data, group, start, end)),
        )
        while old and new and old[-1] == new[-1]:
            old, new = old[:-1], new[:-1]
        while old and new and old[0] == new[0]:
            line, old, new = line + 1, old[1:], new[1:]
        if old or new:
            yield Change(line, old, new)


def secure_code(source: Source, edits: Iterable[Edit]) -> str:
    """The lines that the edits write."""
    return (
        "".join(line for change in changes(source, edits) for line in change.new)
        .replace("\r\n", "\n")
        .rstrip("\n")
    )


def hunks(source: Source, edits: Iterable[Edit], context: int = CONTEXT) -> Iterator[str]:
    """The lines of a unified diff, after its header."""
    groups: list[list[Change]] = []
    for change in changes(source, edits):
        if groups and change.line - (groups[-1][-1].line + len(groups[-1][-1].old)) <= 2 * context:
            groups[-1].append(change)
        else:
            groups.append([change])
    starts, shift = [*source.starts, *[len(source.data)] * (context + 2)], 0

    def kept(first: int, stop: int) -> list[str]:
        return [f" {line}" for line in _lines(source.data[starts[first - 1] : starts[stop - 1]])]

    for group in groups:
        first = position = max(1, group[0].line - context)
        body: list[str] = []
        for change in group:
            body += [
                *kept(position, change.line),
                *(f"-{line}" for line in change.old),
                *(f"+{line}" for line in change.new),
            ]
            position = change.line + len(change.old)
        body += kept(position, position + context)
        old, new = (sum(line[0] != sign for line in body) for sign in "+-")
        yield f"@@ -{first - (not old)},{old} +{first + shift - (not new)},{new} @@\n"
        shift += new - old
        yield from (
            line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in body
        )


def header(name: str) -> str:
    if re.search(r'["\\\x00-\x1f]', name):
        escaped = re.sub(r'["\\\x00-\x1f]', lambda match: f"\\{ord(match[0]):03o}", name)
        return f'--- "a/{escaped}"\n+++ "b/{escaped}"\n'
    ending = "\t" if " " in name else ""
    return f"--- a/{name}{ending}\n+++ b/{name}{ending}\n"


def diff(name: str, source: Source, edits: Iterable[Edit]) -> str:
    """A BOM is part of the first line, as git sees it."""
    if source.encoding == "utf-8-sig":
        source, edits = (
            Source("\ufeff".encode() + source.data),
            [Edit(start + 3, end + 3, text) for start, end, text in edits],
        )
    return header(name) + "".join(hunks(source, edits))


def patch(name: str, source: Source, edits: Iterable[Edit]) -> bytes:
    """The diff with its lines in the file's own encoding, which is what `git apply` compares."""
    body = diff(name, source, edits).removeprefix(header(name))
    lines = (line[:1].encode() + source.encode_line(line[1:]) for line in body.split("\n"))
    return header(name).encode(errors="surrogateescape") + b"\n".join(lines)
