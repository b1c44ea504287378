"""Cutting a block into sentences, and finding the headings in text that has lost its line breaks."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from rapidfuzz.distance import Prefix

from assay.ask.language.quantities import has_dose
from assay.ask.readers.typography import any_of, is_dangling

REPEAT = 400  # characters

_REFERENCE = r"\(\s?\d{1,2}(?:\.\d{1,2})?(?:\s?,\s?\d{1,2}(?:\.\d{1,2})?)*\s?\)"
_STARTERS = (
    "The|A|An|In|For|If|It|When|This|These|There|Do|As|Because|Since|Although|While|After|Before|Prior|To|At|On|"
    "Some|Many|Most|All|No|Take|Avoid|Consider|Administer|Initiate|Monitor|Advise|Instruct|Discontinue|Based|Due"
)
_NOT_AN_END = re.compile(
    r"(?:\b(?:e\.g|i\.e|eg|ie|vs|[Mm]ax|St|Dr|No|approx|Inc|Co|Ltd|U\.S|v\.v"
    r"|Fig|al|spp|[bt]\.i\.d|q\.d|[A-Z])|^\d{1,2}|(?i:table|figure|bảng) \d+)$"
)
_FOOTNOTE = r"\d(?:,\d)*(?=\ [A-ZĐ]\w*[^\W\d])(?<=[^\d]\.\d)"
_CUT = re.compile(
    rf"""
      # the end of a sentence, with its footnote or cross-reference
      (?P<stop>[.!?])["”\u2019)]?(?:{_FOOTNOTE})?
      (?:\ ?{_REFERENCE}\.?|\ \[[Ss]ee\ [^\]]{{0,200}}\]\.?)?\ +(?=\S)
      # the end of a highlight
      | (?:{_REFERENCE}|\])\ +(?=[A-Z][a-z]|[A-Z]{{3}})(?!(?:AND|OR)\b)
      # a numbered heading, a caption, or the storage that follows a list of packs
      | \ (?=\d{{1,2}}\.\d{{1,2}}\.?\ [A-Z][A-Za-z-]+\ )
      | \ (?=(?:TABLE|Table)\ \d+[.:]\ [A-Z])
      | (?<=[\d)a-z])\ (?=Store\ [a-z]|Storage\b(?!\ and\ Handling\ ?\())
      # a bullet
      | (?P<bullet>\ ?[•●▪■◦∘]\ ?|\ o\ (?=[A-Z])|(?<=[:.])\ [-\u2013\u2212]\ (?=[^\d\s])
          |(?<=[a-z])\ \u2212\ (?=[A-Z]))
      # the next row of a Drug Facts panel's directions
      | (?<=[a-z])\ (?<!\bfor\ )(?=(?:adults|children)\ (?:and\ children\ )?(?:under\ )?\d[\w\ ]{{0,30}}
          (?::|\ take\ |\ ask\ |\ do\ not\ use))
    """,
    re.VERBOSE,
)
_SMALL = "and|or|of|in|with|for|to|the|on|at|from|by|a|an|due|who|are|that|during|without|after|&|–|-"  # noqa: RUF001
_TITLE_WORD = re.compile(rf"(?:[(\[]?[A-Z≥≤<>\dβα][^\s:]*|(?P<small>{_SMALL})|\([^()]{{1,40}}\)) ")  # noqa: RUF001
_NUMBER = re.compile(r"\d{1,2}\.\d{1,2}\.? (?=[A-Z])")
_STARTER = re.compile(rf"(?:{_STARTERS}),? ")
# "Due to" and "A" open a sentence, but not in "Changes Due to Age" or "Vitamin A Deficiency".
_OPENING = re.compile(rf"(?!(?:Due to|Prior to|Based on|A) [A-Z])(?:{_STARTERS}),? |Clinical Impact")
_SHORT_HEADING = re.compile(
    rf"([A-Z][^\s:;.]+(?: [^\s:;.]+){{0,9}}?)(?<!,) (?!A |No )(?:{_STARTERS}),? (?=[a-z\d])"
)
_TITLE_SEAM = re.compile(
    rf" {any_of('title_end')} (?=[A-Z][a-z])(?!(?:{any_of('title_rest')}|{any_of('connector')})\b)"
)
_LABELS = re.compile(r"(?i:\b(?:in|see|table|figure|section|day|week|version|and|or|to|of)|[(,<>≥≤=]) ?$")


class Piece(NamedTuple):
    # A `marker` is a bullet in running text. The last three are of a table that has lost its cells.
    kind: Literal["sentence", "item", "heading", "subheading", "marker", "repeat", "caption", "row", "table"]
    start: int
    end: int


def pieces(text: str, start: int, names: frozenset[str], *, flattened: bool) -> Iterator[Piece]:
    """`names` are the entity's own words, which are capitalised without being part of a heading."""
    found = _pieces(text, start, names, flattened)
    return _without_repeats(text, _with_headings_parted(text, list(found))) if flattened else found


def _with_headings_parted(text: str, found: list[Piece]) -> Iterator[Piece]:
    """In "2.2 Adult Dosage Abdominal Surgery", a later subheading shows that the first has run in."""
    titles = [piece for piece in found if piece.kind in ("heading", "subheading")]
    subdivided = {title for title, following in pairwise(titles) if following.kind == "subheading"}
    for piece in found:
        is_merged = piece.kind == "heading" and piece in subdivided
        if seam := is_merged and _TITLE_SEAM.search(text, piece.start, piece.end):
            yield from (piece._replace(end=seam.end() - 1), Piece("subheading", seam.end(), piece.end))
        else:
            yield piece


def _without_repeats(text: str, found: Iterator[Piece]) -> Iterator[Piece]:
    """openFDA often gives a section's subsections twice, the second time under the last one's heading."""
    until, after_heading = 0, False
    for piece in found:
        sample = text[piece.start : piece.start + REPEAT]
        if piece.start >= until and not after_heading and len(sample) == REPEAT:
            earlier = text.find(sample, max(0, piece.start - 150 * REPEAT), piece.start)
            if earlier >= 0:
                until = piece.start + Prefix.similarity(
                    text[earlier : piece.start], text[piece.start : 2 * piece.start - earlier]
                )
        yield piece if piece.end > until else piece._replace(kind="repeat")
        after_heading = piece.kind in ("heading", "subheading") and piece.end > until


def _pieces(text: str, start: int, names: frozenset[str], flattened: bool) -> Iterator[Piece]:
    kind = "sentence"
    for cut in (*_CUT.finditer(text, start), None):
        if cut and not _is_cut(text, start, cut, flattened):
            continue
        end = len(text) if cut is None else cut.start() if cut["bullet"] else cut.end()
        end = start + len(text[start:end].rstrip())
        while (
            flattened
            and kind == "sentence"
            and (heading := _heading(text, start, end, names) or _short_heading(text, start, end))
        ):
            yield heading
            start = heading.end + 1
        if start < end:
            yield Piece("item" if kind == "item" else "sentence", start, end)
        if cut:
            start, kind = cut.end(), "item" if cut["bullet"] else "sentence"
            if bullet := re.match(r"[•●▪■◦] ?|[-–o] (?=[^\d\sa-z])", text[start : start + 3]):  # noqa: RUF001
                start, kind = start + bullet.end(), "item"
            if "o" in text[end:start]:
                yield Piece("marker", end, start)


def _is_cut(text: str, start: int, cut: re.Match[str], flattened: bool) -> bool:
    if cut.start() < start:
        return False
    before, following = text[max(start, cut.start() - 16) : cut.start()], text[cut.end() : cut.end() + 1]
    if cut["stop"]:
        opened = text.count("(", max(start, cut.start() - 80), cut.end()) > text.count(
            ")", max(start, cut.start() - 80), cut.end()
        )
        degrees = before.endswith(("°C", "°F", " C", "vitamin D", "vitamin K")) or re.search(
            r"(?:in|see) Table \d+$", before
        )
        return not following.islower() and not opened and bool(degrees or not _NOT_AN_END.search(before))
    return bool(cut["bullet"]) or (flattened and not _LABELS.search(before))


def _short_heading(text: str, start: int, end: int) -> Piece | None:
    """One in sentence case shows only in the capital after it: "Pediatric patients The usual"."""
    found = _SHORT_HEADING.match(text, start, end)
    if not found or has_dose(found[1]) or is_dangling(found[1]) or _STARTER.match(found[0]):
        return None
    return Piece("subheading", start, found.end(1))


def _heading(text: str, start: int, end: int, names: frozenset[str]) -> Piece | None:
    """Capitalised words, up to the one that opens the sentence after them."""
    numbered = _NUMBER.match(text, start, end)
    position = numbered.end() if numbered else start
    words: list[re.Match[str]] = []
    while len(words) < 24 and (word := _TITLE_WORD.match(text, position, end)):
        words.append(word)
        position = word.end()
    if not words or (
        not numbered and (words[0]["small"] or not words[0][0][0].isupper() or _STARTER.match(words[0][0]))
    ):
        return None
    kind: Literal["heading", "subheading"] = "heading" if numbered else "subheading"
    if numbered and text[position:end].istitle() and " " not in text[position:end] and text[end - 1] != ":":
        return Piece(kind, start, end)
    openers = [
        index
        for index, word in enumerate(words)
        if index
        and word[0][0].isupper()
        and not words[index - 1]["small"]
        and not words[index - 1][0].endswith(", ")
        and not word[0].startswith(("Years", "Months"))
    ]
    sure = [n for n in openers if _OPENING.match(text, words[n].start())]
    named = [
        n
        for n in openers
        if words[n][0].strip(" ,®").lower() in names and words[n - 1][0].strip().lower() not in names
    ]
    if not numbered:
        own = [word for word in words[: (sure or named or openers or [0])[-1]] if word[0][0].isupper()]
        plain_words = all(not re.search(r"[.,;]|\d ?mg", word[0]) for word in own)
        if (
            not plain_words
            or not own
            or own[0][0].strip().lower() in names
            or own[0][0].startswith(("Table", "TABLE", "Day"))
        ):
            return None
        if not sure and (len(own) < 2 or any(word[0].isupper() for word in own[:1])):
            return None
    opener = sure[0] if sure else named[-1] if named else openers[-1] if openers else None
    if opener is None:
        # "2.1 Adults Dosing: ..." and a heading in sentence case have no sure end.
        return (
            Piece(kind, start, words[0].end() - 1)
            if numbered and text[position : position + 1].isupper()
            else None
        )
    return Piece(kind, start, words[opener].start() - 1)
