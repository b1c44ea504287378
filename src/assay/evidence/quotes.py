"""Finding a quotation in its source, whatever its case, spacing and style of quotation marks."""

import re
import unicodedata
from dataclasses import dataclass

_MARKS = str.maketrans(
    dict.fromkeys("'`\u2018\u2019\u201c\u201d", '"') | dict.fromkeys("\u2010\u2013\u2014\u2212", "-")
)
_PIECE = re.compile(r"\s+|.[\u0300-\u036f]*", re.DOTALL)
_SENTENCE_END = re.compile(
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\beg)(?<!\bvs)(?<!\bmax)(?<!\bmin)(?<!\.)[.!?](?=\s)|\n[ \t]*\n(?!\s*[-*] )",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Span:
    start: int
    end: int

    def of(self, text: str) -> str:
        return text[self.start : self.end]


def _fold_piece(piece: str) -> str:
    return " " if piece.isspace() else unicodedata.normalize("NFC", piece).casefold().translate(_MARKS)


def fold(text: str) -> str:
    """The form in which texts are compared. Accents stay, since they tell words apart."""
    return "".join(map(_fold_piece, _PIECE.findall(text))).strip()


def find_quote(quote: str, source: str) -> Span | None:
    """Where the source says this, in whole words: "up to 10" is not in "up to 100" or "up to 10.5"."""
    wanted = fold(quote)
    if not wanted:
        return None
    pieces = [(_fold_piece(match[0]), match.span()) for match in _PIECE.finditer(source)]
    origins = [span for piece, span in pieces for _ in piece]
    before = r"(?<!\w)" if wanted[0].isalnum() else ""
    after = r"(?!\w|(?<=\d)[.,]\d)" if wanted[-1].isalnum() else ""
    found = re.search(before + re.escape(wanted) + after, "".join(piece for piece, _ in pieces))
    return Span(origins[found.start()][0], origins[found.end() - 1][1]) if found else None


def sentences(text: str) -> list[Span]:
    """A bulleted list stays with the sentence that introduces it."""
    spans, start = [], 0
    for end in (*(match.end() for match in _SENTENCE_END.finditer(text)), len(text)):
        piece = text[start:end]
        if piece.strip():
            spans.append(Span(end - len(piece.lstrip()), start + len(piece.rstrip())))
        start = end
    return spans
