"""Tables that have lost their cells.

Unless one can be cut into its rows again, which figure goes with which can no longer be told. Then it is
quarantined whole, with the tail that reads like sentences.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from assay.ask.answers import Language
from assay.ask.documents import Block
from assay.ask.ingest.flattened_rows import AMOUNT, CAPITAL, MIN_SENTENCE, rows_of
from assay.ask.ingest.pieces import Piece
from assay.ask.ingest.sentences import pieces
from assay.ask.language.quantities import has_dose
from assay.ask.readers.typography import ENDED, FIGURE_FIRST, any_of, is_dangling

MAX_CELL = 60  # characters
MAX_ROW = 400

TABLE_CAPTION = re.compile(rf"{any_of('table')}(?: \d+(?:[.-]\d+)?\w?)?(?:[.:]| [-\u2013\u2014(A-Z])")
_FIGURE = re.compile(r"[(<>≥≤±]*\d[\d.,]*[%)]*")
_DIGITS = re.compile("[0-9]+")
_CONNECTOR = re.compile(any_of("connector"))
# Figures with nothing between them but their units
_BARE_FIGURES = re.compile(rf"(?: \d[\d.]*(?<!\.)){{4}} |(?:{AMOUNT} (?:\* )?){{4}}")
# Where a row may begin: a capital, a comparison or a range, with no punctuation before it
_SEAM = re.compile(
    rf"(?<=[^\W\d_]) (?={CAPITAL}|[<>≥≤] ?\d|\d+ to less than \d"
    r"|\d+ ?(?:[-\u2013]|to) ?\d+ (?:[\d<>≥≤]|kg|m[lL]/))"
    rf"|(?:(?<=daily)|(?<=weekly)|(?<=\d days)) (?={AMOUNT})"
)
_OR = "or(?! (?:above|below|more|less|greater|older|younger))"
_CLAUSE_END = re.compile(rf"[,;:()\[\]]| (?:and|{_OR}|then|followed|plus|và|hoặc|rồi|sau) ")
_CROSS_REFERENCE = re.compile(r" \[ ?[Ss]ee [^\]]*\]")
_SENTENCE_START = re.compile(rf"{any_of('sentence_start')} ")


def _has_seams(text: str, names: frozenset[str]) -> bool:
    """One dose's row runs into the next: "30 mg once daily Inpatient treatment 1 mg/kg"."""
    for clause in _CLAUSE_END.split(text):
        for seam in _SEAM.finditer(clause):
            before = clause[max(0, seam.start() - MAX_ROW) : seam.start()]
            after = clause[seam.end() : seam.end() + MAX_ROW]
            is_limit = after[0] in "<>≥≤" and has_dose(after[:12])
            if _may_end_row(before, after, names) and has_dose(before) and has_dose(after) and not is_limit:
                return True
    return False


def _may_end_row(before: str, after: str, names: frozenset[str]) -> bool:
    is_within_name = before.rpartition(" ")[2].istitle() or after.partition(" ")[0].lower() in names
    return not is_dangling(before) and not is_within_name and not _SENTENCE_START.match(after)


def _is_mostly_figures(text: str) -> bool:
    words = text.split()
    if _BARE_FIGURES.search(text):
        return True
    # Each sign below needs nine figures or more.
    if len(words) < 20 or len(_DIGITS.findall(text)) < 9:
        return False
    figures = [bool(_FIGURE.fullmatch(word)) for word in words]
    adjacent = sum(a and b for a, b in pairwise(figures))
    if (sum(figures) > len(words) * 0.42 and adjacent > 2) or adjacent > 7:
        return True
    is_dense = sum(word.lstrip("(")[:1].isdigit() for word in words) > max(8, len(words) / 4)
    return (
        is_dense
        and "," not in text[-60:]
        and sum(map(bool, map(_CONNECTOR.fullmatch, words))) < len(words) / 14
    )


def _is_prose(text: str) -> bool:
    """A cell may hold a sentence, but rarely a long one in which no other cell has run in."""
    text = _CROSS_REFERENCE.sub("", text) or text
    has_seam = any(not is_dangling(text[: seam.start()]) for seam in _SEAM.finditer(text))
    is_ended = bool(ENDED.search(text)) or text[-1] in ")]"
    return len(text.split()) >= 9 and text[0].isupper() and is_ended and not has_seam


def ends_in_prose(table: str) -> bool:
    """Its tail, which was quarantined with it, has gone on for two sentences with no dose."""
    _, *sentences = table.split(". ")
    return sum(not has_dose(said) and len(said.split()) >= MIN_SENTENCE for said in sentences[-2:]) == 2


class FlattenedTables:
    """Those among the sentences of one block."""

    def __init__(
        self, text: str, pieces: list[Piece], language: Language, names: frozenset[str], *, is_measured: bool
    ) -> None:
        self._is_measured = is_measured
        self._text, self._pieces, self._language, self._names = text, pieces, language, names
        self._said = [text[piece.start : piece.end] for piece in pieces]
        self._tabular = [
            piece.kind in ("sentence", "item") and self._is_table(said)
            for piece, said in zip(pieces, self._said, strict=True)
        ]

    def _is_table(self, text: str) -> bool:
        if (figures := len(_DIGITS.findall(text))) < 2:
            return False
        # Vietnamese parts thousands with spaces, so bare figures show nothing there.
        is_figures = self._language == "en" and figures > 3 and _is_mostly_figures(text)
        return is_figures or (self._is_measured and _has_seams(text, self._names))

    def pieces(self) -> Iterator[Piece]:
        index = 0
        while index < len(self._pieces):
            if end := self._table_at(index):
                start, stop = self._pieces[index].start, self._pieces[end - 1].end
                rows = rows_of(self._text, start, stop) if self._language == "en" else []
                yield from rows or [Piece("table", start, stop)]
                if rows and rows[-1].end < stop:
                    yield from self._after(rows[-1].end + 1, stop)
            else:
                yield self._pieces[index]
            index = end or index + 1

    def _after(self, start: int, end: int) -> Iterator[Piece]:
        """The text that a table's last row ran into."""
        text = self._text[:end]
        found = list(pieces(text, start, self._names, flattened=True))
        return FlattenedTables(
            text, found, self._language, self._names, is_measured=self._is_measured
        ).pieces()

    def _table_at(self, start: int) -> int:
        """Where it ends, or 0 if none starts here."""
        if not self._tabular[start] and not TABLE_CAPTION.match(self._said[start]):
            return 0
        end = next((n for n in range(start + 1, len(self._said)) if self._has_ended(n)), len(self._said))
        whole = " ".join(self._said[start:end])
        figures = len(re.findall(r"(?<![\w.])\d+", whole))
        has_figures = figures > 5 and (has_dose(whole) or figures > whole.count(" ") / 10)
        return end if has_figures or any(self._tabular[start:end]) else 0

    def _has_ended(self, index: int) -> bool:
        """At a numbered heading, or where prose takes up again: under a subheading, or for two sentences."""
        kind, said, ahead = self._pieces[index].kind, self._said[index], slice(index, index + 3)
        is_captioned = [bool(TABLE_CAPTION.match(text)) for text in self._said[ahead]]
        if kind in ("heading", "repeat") or (is_captioned[0] and any(self._tabular[index - 2 : index])):
            return True
        if any(self._tabular[ahead]) and not any(is_captioned):
            return False
        if kind == "subheading":
            return self._is_prose(index + 1)
        is_last = index + 1 == len(self._pieces) or self._pieces[index + 1].kind in ("heading", "subheading")
        may_be_a_cell = has_dose(said) and len(said.split()) < 16
        return (
            self._is_prose(index)
            and not may_be_a_cell
            and (is_last or self._is_prose(index + 1) or is_captioned[1])
        )

    def _is_prose(self, index: int) -> bool:
        is_sentence = index < len(self._said) and self._pieces[index].kind == "sentence"
        return is_sentence and not self._tabular[index] and _is_prose(self._said[index])


def with_cell_lines_quarantined(blocks: list[Block]) -> Iterator[Block]:
    """A table that was copied as text has a line for each cell."""
    index = 0
    while index < len(blocks):
        is_within_run = (
            index > 0 and _is_cell(blocks[index - 1]) and not TABLE_CAPTION.match(blocks[index].text)
        )
        end = index if is_within_run else _cell_lines_end(blocks, index)
        if end > index:
            run = blocks[index:end]
            yield replace(
                run[0],
                text=" ".join(b.text for b in run),
                kind="unreadable",
                spans=[],
                printed=" ".join(b.marker + b.original for b in run),
                marker="",
            )
        else:
            yield blocks[index]
        index = max(end, index + 1)


def _is_cell(block: Block) -> bool:
    is_plain = block.kind in ("text", "label") and not block.above
    return (
        is_plain
        and len(block.text) <= MAX_CELL
        and not block.text.endswith((".", ":"))
        and ": " not in block.text
    )


def _cell_lines_end(blocks: list[Block], start: int) -> int:
    is_captioned = blocks[start].kind in ("text", "label") and bool(TABLE_CAPTION.match(blocks[start].text))
    if not is_captioned and not _is_cell(blocks[start]):
        return start
    end, figures, longer = start + 1, 0, 0
    for index in range(start + 1, len(blocks)):
        block = blocks[index]
        longer = 0 if _is_cell(block) else longer + 1
        if (
            block.kind not in ("text", "label", "item")
            or TABLE_CAPTION.match(block.text)
            or longer > 4 * is_captioned
        ):
            break
        # A short line between paragraphs is a heading, unless it is a figure or follows another.
        if not longer and (
            FIGURE_FIRST.match(block.text) or (end == index and not _heads_prose(blocks, index))
        ):
            end = index + 1
            figures += bool(FIGURE_FIRST.match(block.text))
    in_a_row = sum(all(FIGURE_FIRST.match(b.text) for b in pair) for pair in pairwise(blocks[start:end]))
    return end if figures >= 3 and (is_captioned or in_a_row >= 2) and end - start >= 6 else start


def _heads_prose(blocks: list[Block], index: int) -> bool:
    if index + 1 == len(blocks):
        return False
    following = blocks[index + 1]
    is_label = (
        blocks[index].kind == "label" and following.kind in ("text", "item") and not _is_cell(following)
    )
    return is_label or len(following.text) > 2 * MAX_CELL
