"""A file's text, and positions in it. Every span in the scanner is a range of `Source.data`."""

import io
import re
import tokenize
from bisect import bisect_right
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Self

if TYPE_CHECKING:
    from assay.scan.syntax.nodes import Node


class Unreadable(Exception):
    """The file cannot be scanned. The message says why."""

    def __init__(self, reason: str, line: int = 1) -> None:
        super().__init__(reason)
        self.line = line


class NotPython(Unreadable):
    """The file is in another language, so that leaving it out is no fault."""


class CellLine(NamedTuple):
    """Where a line of a notebook's code stands. All three count from 1."""

    cell: int
    line: int
    file_line: int


class Source:
    """`data` is UTF-8 with no BOM, whatever the file's own encoding. Line ends are as they were."""

    def __init__(self, data: bytes, encoding: str = "utf-8") -> None:
        self.data, self.encoding = data, encoding
        self.cell_lines: list[CellLine] = []  # in a notebook, one for each line
        self.problems: list[tuple[int, str]] = []  # the lines at which code was left out, and why
        self.spellings: dict[str, bytes] = {}  # the lines that encoding would not give back as they were
        self.code: dict[tuple[int, int], list[Node]] = {}  # what has been lowered, by span

    @classmethod
    def decode(cls, raw: bytes) -> Self:
        """Reads the BOM and the coding line as Python does."""
        if b"\0" in raw:
            raise Unreadable("it holds NUL bytes: it is binary, or UTF-16, which Python cannot run")
        try:
            encoding, _ = tokenize.detect_encoding(io.BytesIO(raw).readline)
            text = raw.decode(encoding)
            source = cls(text.encode(), encoding)
            if not encoding.startswith("utf-8") and text.encode(encoding) != raw:
                # Some encodings, such as cp932, have two codes for one character.
                source.spellings = dict(zip(text.split("\n"), raw.split(b"\n"), strict=False))
            return source
        except (SyntaxError, UnicodeError, LookupError) as error:
            raise Unreadable(f"its encoding is wrong ({error})") from None

    def encode(self) -> bytes:
        """The bytes on disk."""
        text = self.data.decode()
        return (
            b"\n".join(map(self.encode_line, text.split("\n")))
            if self.spellings
            else text.encode(self.encoding)
        )

    def encode_line(self, line: str) -> bytes:
        return self.spellings.get(line) or line.encode(self.encoding.removesuffix("-sig"))

    def with_data(self, data: bytes) -> Self:
        source = type(self)(data, self.encoding)
        source.spellings = self.spellings
        return source

    def cell_line(self, line: int) -> CellLine | None:
        return self.cell_lines[min(line, len(self.cell_lines)) - 1] if self.cell_lines else None

    def file_line(self, line: int) -> int:
        return place.file_line if (place := self.cell_line(line)) else line

    def text(self, start: int, end: int) -> str:
        return self.data[start:end].decode(errors="replace")

    @cached_property
    def newline(self) -> str:
        return "\r\n" if self.data.count(b"\r\n") * 2 > self.data.count(b"\n") else "\n"

    @cached_property
    def starts(self) -> list[int]:
        """Where each line starts. A form feed or U+2028 ends no line."""
        return [0, *(match.end() for match in re.finditer(b"\n", self.data))]

    def line(self, offset: int) -> int:
        return bisect_right(self.starts, offset)

    def line_start(self, offset: int) -> int:
        return self.data.rfind(b"\n", 0, offset) + 1

    def line_end(self, offset: int) -> int:
        """Before the line break."""
        end = self.data.find(b"\n", offset)
        return len(self.data) if end < 0 else end - (self.data[end - 1 : end] == b"\r" and end > offset)

    def line_text(self, line: int) -> str:
        start = self.starts[line - 1]
        return self.text(start, self.line_end(start))

    def column(self, offset: int) -> int:
        """From 1, in UTF-16 code units."""
        return len(self.text(self.line_start(offset), offset).encode("utf-16-le")) // 2 + 1

    def indentation(self, offset: int) -> str:
        line = self.text(self.line_start(offset), offset)
        return line[: len(line) - len(line.lstrip())]
