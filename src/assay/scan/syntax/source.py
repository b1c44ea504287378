"""A file's text, and positions in it. Every span in the scanner is a range of `Source.data`."""

import io
import re
import tokenize
from bisect import bisect_right
from functools import cached_property
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from assay.scan.syntax.nodes import Node


class Unreadable(Exception):
    """The file cannot be scanned. The message says why."""


class Source:
    """`data` is UTF-8 with no BOM, whatever the file's own encoding. Line ends are as they were."""

    def __init__(self, data: bytes, encoding: str = "utf-8") -> None:
        self.data, self.encoding = data, encoding
        self.is_notebook = False
        self.code: dict[tuple[int, int], list[Node]] = {}  # what has been lowered, by span

    @classmethod
    def decode(cls, raw: bytes) -> Self:
        """Reads the BOM and the coding line as Python does."""
        if b"\0" in raw:
            raise Unreadable("it holds NUL bytes: it is binary, or UTF-16, which Python cannot run")
        try:
            encoding, _ = tokenize.detect_encoding(io.BytesIO(raw).readline)
            return cls(raw.decode(encoding).encode(), encoding)
        except (SyntaxError, UnicodeError, LookupError) as error:
            raise Unreadable(f"its encoding is wrong ({error})") from None

    def encode(self) -> bytes:
        """The bytes on disk."""
        return self.data.decode().encode(self.encoding)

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
