"""Where each character of a file went. White space is not counted."""

import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass

from assay.ask.documents import Block
from assay.ask.language.words import tidy

BATCH = 200  # texts, so that a large file is never copied whole


@dataclass(frozen=True)
class Characters:
    source: int
    kept: int
    quarantined: int
    dropped: dict[str, int]  # by reason
    unaccounted: int  # lost, gained or changed


class Ledger:
    """The reader counts the source, and each step what it keeps or drops. They must agree on each letter."""

    def __init__(self) -> None:
        self.source: list[str] = []
        self.kept: list[str] = []
        self.quarantined: list[str] = []
        self.dropped: dict[str, list[str]] = defaultdict(list)

    def drop(self, text: str, reason: str) -> None:
        self.dropped[reason].append(text)

    def keep_part(self, block: Block, text: str, *, is_quarantined: bool = False) -> None:
        """A block that has a printed form is booked whole, and so its parts are not."""
        if block.printed is None:
            (self.quarantined if is_quarantined else self.kept).append(text)

    def drop_part(self, block: Block, text: str, reason: str) -> None:
        if block.printed is None:
            self.drop(text, reason)

    def balance(self) -> Characters:
        source, kept, quarantined = _count(self.source), _count(self.kept), _count(self.quarantined)
        dropped = {reason: _count(texts) for reason, texts in self.dropped.items()}
        booked = sum(dropped.values(), kept + quarantined)
        unaccounted = max((source - booked).total(), (booked - source).total())
        sizes = {reason: _size(letters) for reason, letters in dropped.items() if letters}
        return Characters(_size(source), _size(kept), _size(quarantined), sizes, unaccounted)


def _count(texts: list[str]) -> Counter[str]:
    """Decomposed, so that a ligature counts as its letters, and NFC as NFD."""
    found, letters = Counter[str](), Counter[str]()
    for start in range(0, len(texts), BATCH):
        found.update("".join(texts[start : start + BATCH]).replace(" ", ""))
    for character, count in found.items():
        for letter in unicodedata.normalize("NFKD", tidy(character)).strip():
            letters[letter] += count
    return letters


def _size(letters: Counter[str]) -> int:
    return sum(count for letter, count in letters.items() if not unicodedata.combining(letter))
