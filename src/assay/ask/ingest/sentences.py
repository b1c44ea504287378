"""Cutting a block into sentences."""

import re
from collections.abc import Iterator

from rapidfuzz.distance import Prefix

from assay.ask.ingest.pieces import Piece
from assay.ask.ingest.subheadings import headings_apart, with_headings_parted
from assay.ask.readers.typography import any_of

REPEAT = 400  # characters

_REFERENCE = r"\(\s?\d{1,2}(?:\.\d{1,2})?(?:\s?,\s?\d{1,2}(?:\.\d{1,2})?)*\s?\)"
_NOT_AN_END = re.compile(
    r"(?:\b(?:e\.g|i\.e|eg|ie|vs|[Mm]ax|St|Dr|No|approx|Inc|Co|Ltd|U\.S|v\.v"
    r"|NOTE|Note|NB|Fig|al|spp|[bt]\.i\.d|q\.d|[A-Z])"
    r"|^\d{1,2}(?:\.\d{1,2})*|^[a-z]|^[ivx]+|^[IVX]+|(?i:table|figure|bảng) \d+)$"
)
_FOOTNOTE = r"\d(?:,\d)*(?=\ [A-ZĐ]\w*[^\W\d])(?<=[^\d]\.\d)"
_CUT = re.compile(
    rf"""
      # what every cut opens with, which spares trying each kind at each letter
      (?=[.!?(\]•●▪■◦∘]|\ [^a-np-z])(?:
      # the end of a sentence, with its footnote or cross-reference
      (?P<stop>[.!?])(?<!\.\.\.\.)["”\u2019)]?(?:{_FOOTNOTE})?
      (?:\ ?{_REFERENCE}\.?|\ \[[Ss]ee\ [^\]]{{0,200}}\]\.?)?\ +(?=\S)
      # the end of a highlight
      | (?:{_REFERENCE}|\])\ +(?=[A-Z][a-z]|[A-Z]{{3}})(?!(?:AND|OR)\b)
      # a numbered heading, a caption, or the storage that follows a list of packs
      | (?P<numbered>\ )(?=\d{{1,2}}\.\d{{1,2}}\.?\ [A-Z][A-Za-z-]+\ )
      | \ (?=(?:TABLE|Table)\ \d+[.:]\ [A-Z])
      | (?<=[\d)a-z])\ (?=Store\ [a-z]|Storage\b(?!\ and\ Handling\ ?\())
      # a bullet
      | (?P<bullet>\ ?(?:[•●▪◦∘]|■(?![a-z]))\ ?|\ o\ (?=[A-Z\d])(?![CF]\b)
          |(?<=[:.])\ [-\u2013\u2212]\ (?=[^\d\s])
          |(?<=[a-z])\ \u2212\ (?=[A-Z]))
      # the next part of a Drug Facts panel's warnings
      | (?<=[a-z)])\ (?=[A-Z])(?={any_of("drug_facts")}\b)
      )
    """,
    re.VERBOSE,
)
# The head of a row in a Drug Facts panel's directions
_AGE_GROUP = re.compile(
    r"(?i)(?<!for )(?<!\bin )(?<!\bto )(?<!\bof )(?<!and )\b(?:consumers with liver or kidney disease"
    r"|(?:adults (?:and|&) children|adults|children)(?: ages?)? (?:under )?\d+(?: to (?:under )?\d+)? years?"
    r"(?: of age| old)?(?: (?:and|or) (?:over|older))?):?(?= \S)"
)
_HEADING_NUMBER = re.compile(r"(\d{1,2})\.(\d{1,2})\.? [A-Z]")
_ENDS_ON_FIGURE = re.compile(r"\d(?: \S+)?(?<![.)\]])$")
_LABELS = re.compile(r"(?i:\b(?:in|see|table|figure|section|day|week|version|and|or|to|of)|[(,<>≥≤=]) ?$")


def pieces(text: str, start: int, names: frozenset[str], *, flattened: bool) -> Iterator[Piece]:
    """`names` are the entity's own words, which are capitalised without being part of a heading."""
    if flattened and text.startswith("Directions"):
        return _by_age_group(text, start, names)
    found = _pieces(text, start, names, flattened)
    return _without_repeats(text, with_headings_parted(text, list(found))) if flattened else found


def _by_age_group(text: str, start: int, names: frozenset[str]) -> Iterator[Piece]:
    for head in _AGE_GROUP.finditer(text, start):
        yield from _pieces(text[: head.start()], start, names, True)
        yield Piece("subheading", *head.span())
        start = head.end() + 1
    yield from _pieces(text, start, names, True)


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
    kind, last = "sentence", None
    for cut in (*_CUT.finditer(text, start), None):
        last = _number_at(text, start) or last
        if cut and (not _is_cut(text, start, cut, flattened) or _is_before_cell(text, cut, last)):
            continue
        end = len(text) if cut is None else cut.start() if cut["bullet"] else cut.end()
        end = start + len(text[start:end].rstrip())
        piece = Piece("item" if kind == "item" else "sentence", start, end)
        if flattened:
            yield from headings_apart(text, piece, names, before_list=bool(cut and cut["bullet"]))
        elif start < end:
            yield piece
        if cut:
            start, kind = cut.end(), "item" if cut["bullet"] else "sentence"
            if bullet := re.match(r"[•●▪■◦] ?|[-–o] (?=[^\d\sa-z])", text[start : start + 3]):  # noqa: RUF001
                start, kind = start + bullet.end(), "item"
            if text[end:start].strip():
                yield Piece("marker", end, start)


def _number_at(text: str, position: int) -> tuple[int, int] | None:
    found = _HEADING_NUMBER.match(text, position)
    return found and (int(found[1]), int(found[2]))


def _is_before_cell(text: str, cut: re.Match[str], last: tuple[int, int] | None) -> bool:
    """Among a table's figures, "8.5 Greater than 30 kg" is a heading only if it goes on their count."""
    own = _number_at(text, cut.end()) if cut["numbered"] else None
    if not own or not _ENDS_ON_FIGURE.search(text[max(0, cut.start() - 16) : cut.start()]):
        return False
    chapter, section = last or (own[0], 0)
    return own[0] != chapter or own[1] not in (1, section, section + 1, section + 2)


def _ends_dose(before: str, after: str) -> bool:
    """The stop of "t.i.d." also ends its sentence, if a capitalised word follows."""
    return bool(re.search(r"\b[btq]\.i\.d$", before)) and after.istitle() and after[0].isalpha()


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
        is_end = (
            degrees or _ends_dose(before, text[cut.end() : cut.end() + 3]) or not _NOT_AN_END.search(before)
        )
        return not following.islower() and not opened and bool(is_end)
    return bool(cut["bullet"]) or (flattened and not _LABELS.search(before))
