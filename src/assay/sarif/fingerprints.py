"""`primaryLocationLineHash`, as GitHub's upload action computes it. It warns of any other value."""

import re
from collections import Counter
from pathlib import Path

WINDOW = 100  # UTF-16 code units, from the start of the line and without blanks
BASE = 37
END_OF_FILE = "\uffff"


class LineHashes:
    def __init__(self, file: Path) -> None:
        text = re.sub(r"\r\n?", "\n", file.read_bytes().decode(errors="replace"))
        lines = [line.encode("utf-16-le") for line in re.sub("[ \t]", "", text + END_OF_FILE).split("\n")]
        whole = "\n".encode("utf-16-le").join(lines) + bytes(2 * WINDOW)
        self._windows: list[tuple[bytes, int]] = []
        seen, start = Counter[bytes](), 0
        for line in lines:
            seen[window := whole[start : start + 2 * WINDOW]] += 1
            self._windows.append((window, seen[window]))
            start += len(line) + 2

    def at(self, line: int) -> str | None:
        if not 1 <= line <= len(self._windows):
            return None
        (window, count), value = self._windows[line - 1], 0
        for low, high in zip(window[::2], window[1::2], strict=True):
            value = (value * BASE + (high << 8 | low)) % 2**64
        return f"{value:x}:{count}"
