"""Whether a hyphen at the end of a line belongs to the word."""

import re
from functools import cached_property
from itertools import pairwise

from assay.ask.documents import LAYOUT, Dropped
from assay.ask.readers.pdf.sheets import Sheet
from assay.ask.readers.typography import any_of

_PREFIX = re.compile(any_of("prefix"))
_WORD = re.compile(r"\w+(?:-\w+)*")
_LAST = re.compile(r"[\w-]*$")


class Hyphens:
    """It shows in how the document writes that word, and its parts, elsewhere."""

    def __init__(self, sheets: list[Sheet]) -> None:
        self._sheets = sheets

    def joined(self, before: str, after: str, sheet: Sheet) -> str:
        """The text before a line's end, with its last hyphen only if that belongs to the word."""
        if self._belongs(before[-40:-1], after):
            return before[:-1] + "-"
        sheet.dropped.append(Dropped("-", LAYOUT))
        return before[:-1]

    @cached_property
    def _words(self) -> set[str]:
        words: set[str] = set()
        for sheet in self._sheets:
            # Without the halves of broken words
            text = re.sub(r"[\xad-]\n", "_", "".join(f"{line.text}\n" for line in sheet.lines).lower())
            words.update(_WORD.findall(text))
        return words | {f"{a}-{b}" for word in words if "-" in word for a, b in pairwise(word.split("-"))}

    def _belongs(self, before: str, after: str) -> bool:
        compound = _LAST.findall(before)[0].lower()
        start, rest = compound.rpartition("-")[2], re.findall(r"^\w*", after)[0]
        if not (start.isalpha() and len(start) > 1 and rest.islower()) or f"{start}-{rest}" in self._words:
            return True
        if start + rest in self._words:
            return False
        are_words = len(start) > 3 and len(rest) > 3 and {start, rest} <= self._words
        return are_words or bool(_PREFIX.fullmatch(start))
