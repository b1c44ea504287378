"""Where each character of a file went. White space is not counted."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass

from assay.ask.language.words import tidy

BATCH = 20  # texts, so that a large file is never copied whole
LAYOUT = "bullets, rules, leaders and hyphens at line ends"

# Readers take these out without saying so. Any other character that goes missing is unaccounted for.
_LAYOUT_MARK = re.compile("[-:_=~•●○◦∘▪■‣·∙➢➤▶►▸❖✓\u2010\u2013\u2212\uf000-\uf8ff]")


@dataclass(frozen=True)
class Characters:
    source: int
    kept: int
    quarantined: int
    dropped: dict[str, int]  # by reason

    @property
    def unaccounted(self) -> int:
        return self.source - self.kept - self.quarantined - sum(self.dropped.values())


class Ledger:
    """The source is counted by the reader, and the rest from what is stored, so the two can disagree."""

    def __init__(self) -> None:
        self.source: list[str] = []
        self.kept: list[str] = []
        self.quarantined: list[str] = []
        self.dropped: dict[str, list[str]] = defaultdict(list)

    def drop(self, text: str, reason: str) -> None:
        self.dropped[reason].append(text)

    def balance(self) -> Characters:
        source, marks = _count(self.source)
        kept, quarantined = _count(self.kept), _count(self.quarantined)
        dropped = {reason: _count(texts) for reason, texts in self.dropped.items()}
        sizes = {reason: size for reason, (size, _) in dropped.items()}
        missing_marks = marks - sum(found for _, found in (kept, quarantined, *dropped.values()))
        sizes[LAYOUT] = sizes.get(LAYOUT, 0) + max(0, missing_marks)
        return Characters(source, kept[0], quarantined[0], {why: n for why, n in sizes.items() if n})


def _count(texts: list[str]) -> tuple[int, int]:
    """Characters, and the layout marks among them. A ligature counts as its letters."""
    size = marks = 0
    for start in range(0, len(texts), BATCH):
        text = unicodedata.normalize("NFKC", tidy(" ".join(texts[start : start + BATCH])))
        size, marks = size + len(text) - text.count(" "), marks + len(_LAYOUT_MARK.findall(text))
    return size, marks
