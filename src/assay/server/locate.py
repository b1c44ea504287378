"""Where a quote stands in the text of a page.

The quote has lost its hyphens and line breaks, and a running header or another column may stand in the
middle of it. So only letters and digits are compared, and it may be found in several pieces.
"""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from rapidfuzz import fuzz

MIN_PIECE = 8  # letters; a shorter piece is taken only where it goes on from the last
NEAR = 600  # letters on each side that tell two occurrences apart
MAX_OCCURRENCES = 200


@lru_cache(maxsize=4096)
def _folded(character: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", character).casefold()))


def _letters(text: str) -> str:
    return "".join(map(_folded, text))


class Printed:
    """The text of a page, followed by that of the next, since a quote may run on."""

    def __init__(self, first: str, following: str = "") -> None:
        self._text = first + following
        self._letters, self._turn = _letters(self._text), len(_letters(first))
        self._places = [place for place, character in enumerate(self._text) for _ in _folded(character)]

    def find(self, quote: str, before: str = "", after: str = "") -> list[range]:
        """The spans of the text that make up a quote that begins on the first page.

        `before` and `after` are the source's text around it: two monographs on a page can share a
        sentence. The list is empty when less than half of the quote is there.
        """
        wanted, before, after = _letters(quote), _letters(before), _letters(after)
        pieces: list[range] = []
        done = 0
        while done < len(wanted):
            last = pieces[-1].stop if pieces else None
            if piece := self._piece(wanted[done:], before + wanted[:done], after, last):
                pieces.append(piece)
            done += len(piece) or 1
        return list(map(self._span, pieces)) if 2 * sum(map(len, pieces)) > len(wanted) else []

    def _piece(self, wanted: str, before: str, after: str, last: int | None) -> range:
        """The longest beginning of `wanted`. `last` is where the piece before it ended."""
        start, stop = 0, self._turn if last is None else len(self._letters)
        if (size := self._longest(wanted, start, stop)) < min(MIN_PIECE, len(wanted)) or (
            last is not None and size < MIN_PIECE
        ):
            if last is None:
                return range(0)
            start, stop = last, last + NEAR
            if (size := self._longest(wanted, start, stop)) < max(3, min(MIN_PIECE, len(wanted))):
                return range(0)
        before, after = before[-NEAR:], (wanted[size:] + after)[:NEAR]

        def likeness(at: int) -> float:
            behind = self._letters[max(0, at - len(before)) : at]
            ahead = self._letters[at + size : at + size + len(after)]
            # What stands right beside it counts as much as all the rest.
            sides = (before, behind), (before[-40:], behind[-40:]), (after, ahead), (after[:40], ahead[:40])
            return sum(fuzz.ratio(*side) for side in sides)

        best = max(self._occurrences(wanted[:size], start, stop), key=likeness)
        return range(best, best + size)

    def _longest(self, wanted: str, start: int, stop: int) -> int:
        """How much of it is found, beginning somewhere from `start` to before `stop`."""
        low, high = 0, len(wanted)
        while low < high:
            size = (low + high + 1) // 2
            found = self._letters.find(wanted[:size], start, stop + size - 1) >= 0
            low, high = (size, high) if found else (low, size - 1)
        return low

    def _occurrences(self, piece: str, start: int, stop: int) -> Iterator[int]:
        for _ in range(MAX_OCCURRENCES):
            if (at := self._letters.find(piece, start, stop + len(piece) - 1)) < 0:
                return
            yield at
            start = at + 1

    def _span(self, piece: range) -> range:
        """With the signs that cling to it, since "<5%." says more than "5"."""
        start, stop = self._places[piece.start], self._places[piece.stop - 1] + 1
        while start and self._is_sign(start - 1):
            start -= 1
        while stop < len(self._text) and self._is_sign(stop):
            stop += 1
        return range(start, stop)

    def _is_sign(self, place: int) -> bool:
        return not self._text[place].isspace() and not _folded(self._text[place])
