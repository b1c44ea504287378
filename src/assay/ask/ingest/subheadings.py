"""Finding the headings in English text that has lost its line breaks, by their capitals."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import Literal

from assay.ask.ingest.pieces import Piece
from assay.ask.language.quantities import has_dose
from assay.ask.readers.typography import any_of, is_dangling

MAX_WORDS = 28

_STARTERS = (
    "The|A|An|In|For|If|It|When|This|These|There|Do|As|Because|Since|Although|While|After|Before|Prior|To|At|On|"
    "Some|Many|Most|All|No|Take|Start|Give|Begin|"
    "Avoid|Consider|Administer|Initiate|Monitor|Advise|Instruct|Discontinue|Based|Due|See"
)
_PHASES = "(?:Initial|Usual|Starting|Recommended)(?= (?:[a-z]+ )?dos\\w+(?: is| of|:)? \\d)"
_PHASES += "|(?:Therapy|Dosage|Treatment)(?= (?:should|must) )"
_SMALL = (
    "and|or|of|in|with|for|to|the|on|at|from|by|a|an|due|who|are|that|during|without|after"
    "|than|less|&|\u2013|-"
)
_UNIT = r"kg|lbs?|m ?2|mL/min\S*|years?|months?|age|older|more|greater"
_WORD = rf"(?:[(\[]?[A-Z≥≤<>\dβ\u03b1][^\s:]*|(?P<small>{_SMALL})|(?:{_UNIT})[,)]?|\([^()]{{1,40}}\))"
_TITLE_WORD = re.compile(rf"{_WORD}(?: |$|(?=:))")
_NUMBER = re.compile(r"\d{1,2}\.\d{1,2}\.? (?=[A-Z])")
_STARTER = re.compile(rf"(?:{_STARTERS}),? ")
# "Due to" and "A" open a sentence, but not in "Changes Due to Age" or "Vitamin A Deficiency".
_OPENING = re.compile(rf"(?!(?:Due to|Prior to|Based on|A) [A-Z])(?:{_STARTERS}),? |Clinical Impact")
_SHORT_HEADING = re.compile(
    rf"([A-Z][^\s:;.]+(?: [^\s:;.]+){{0,9}}?)(?<!,) (?!A |No )(?:{_STARTERS}|{_PHASES}),? (?=[a-z\d])"
)
_UP_TO_SENTENCE = re.compile(
    rf"[^.:;•]{{1,160}}?(?<!,)(?= (?!A |No |Prior|Due|Based)(?:{_STARTERS}),? [a-z\d])"
)
_VERB = re.compile(rf"\b(?=[a-z]){any_of('announcing')}\b")
_TITLE_SEAM = re.compile(
    rf" {any_of('title_end')}(?: (?:Recommendations|Information|Guidelines))? (?=[A-Z][a-z])"
    rf"(?!(?:{any_of('title_rest')}|{any_of('connector')})\b)"
    rf"| (?!{any_of('people')} )[A-Z]\w+ (?=(?=[A-Z]){any_of('people')}\b)"
)
# "2. PLAGUE:", "4 Years to < 16 Years Initiate", "For Oral Administration The"
_PLAIN_HEADING = re.compile(
    r"\d\d?\. [A-Z]{4}[A-Z ]*:(?= )"
    rf"|\d[\d.]* (?:\w+ )?to [<\w ]{{1,16}} (?:Years|Months|kg)(?: of Age)?(?= (?:{_STARTERS}) )"
    rf"|(?:Adults|Children|Neonates)(?= (?!{any_of('title_rest')}\b)[A-Z][a-z]+(?: [a-z]+){{0,4}} \d+ m?g)"
    r"|For [A-Z]\w+ (?:Administration|Use)(?= [A-Z][a-z]+ [a-z])"
)
# A word before a dash or a bare amount ends a heading, and opens no sentence.
_LAST_WORD = re.compile(
    r"([A-Z]\w+)(?: ?[\u2013\u2014](?= ?[A-Z])| -(?= [A-Z])|(?<=Disease|isorder|yndrome)(?= \d))"
)
_DASH_AND_DOSE = re.compile(r"[A-Z][a-z]+ [-\u2013] \d")
_RUN_IN = re.compile(r"[A-Z][a-z]+ (?:Dosing|Dosage|Route|Administration) [A-Z][^.:]{0,60}:")
_UNENDED = re.compile(r" (?<=[a-z] )(?=[A-Z][a-z]+ (?:(?:of|with|in|and) )?[A-Z(])")

Kind = Literal["heading", "subheading"]
Words = list[re.Match[str]]


def headings_apart(text: str, piece: Piece, names: frozenset[str], *, before_list: bool) -> Iterator[Piece]:
    """`names` are the entity's own words, which are capitalised without being part of a heading."""
    kind, start, end, _ = piece
    while start < end:
        found = kind == "sentence" and (
            _plain_heading(text, start, end)
            or _heading(text, start, end, names, before_list)
            or _short_heading(text, start, end)
        )
        piece = found or Piece(kind, start, _unpunctuated_end(text, start, end, names, before_list))
        yield piece
        kind, start = "sentence", piece.end + (text[piece.end : piece.end + 1] == " ")


def with_headings_parted(text: str, found: list[Piece]) -> Iterator[Piece]:
    """In "2.2 Adult Dosage Abdominal Surgery", a later subheading shows that the first has run in."""
    titles = [piece for piece in found if piece.kind in ("heading", "subheading")]
    subdivided = {title for title, following in pairwise(titles) if following.kind == "subheading"}
    for piece in found:
        is_merged = piece.kind == "heading" and piece in subdivided
        if seam := is_merged and _TITLE_SEAM.search(text, piece.start, piece.end):
            yield from (piece._replace(end=seam.end() - 1), Piece("subheading", seam.end(), piece.end))
        else:
            yield piece


def _unpunctuated_end(text: str, start: int, end: int, names: frozenset[str], before_list: bool) -> int:
    """A list's last item has no full stop, and runs into the next heading."""
    for seam in _UNENDED.finditer(text, start, end):
        before = text[max(start, seam.start() - 400) : seam.start()]
        is_unended = before.rpartition(" ")[2].islower() and not is_dangling(before)
        if is_unended and _RUN_IN.match(text, seam.end(), end) and not before.endswith("see"):
            return seam.start()
        if is_unended and has_dose(before):
            heading = _heading(text, seam.end(), end, names, before_list)
            if heading and (heading.end == end or _OPENING.match(text, heading.end + 1)):
                return seam.start()
    return end


def _plain_heading(text: str, start: int, end: int) -> Piece | None:
    found = _PLAIN_HEADING.match(text, start, end)
    return found and Piece("subheading", start, found.end())


def _short_heading(text: str, start: int, end: int) -> Piece | None:
    """One in sentence case shows only in the capital after it: "Pediatric patients The usual"."""
    found = _SHORT_HEADING.match(text, start, end)
    if not found or has_dose(found[1]) or is_dangling(found[1]):
        return None
    is_for = found[0].startswith("For ") and found[0].endswith(" The ") and not _VERB.search(found[1])
    if _STARTER.match(found[0]) and not is_for:
        return None
    return Piece("subheading", start, found.end(1))


def _heading(text: str, start: int, end: int, names: frozenset[str], before_list: bool) -> Piece | None:
    """Capitalised words, up to the one that opens the sentence after them."""
    numbered = _NUMBER.match(text, start, end)
    kind: Kind = "heading" if numbered else "subheading"
    position = numbered.end() if numbered else start
    words = list(islice(_title_words(text, position, end), MAX_WORDS))
    position = words[-1].end() if words else position
    if not words or not (numbered or (words[0][0][0].isupper() and not _STARTER.match(words[0][0]))):
        return None
    is_whole = position == end and (bool(numbered) or before_list) and text[end - 1] != "."
    if is_whole and (numbered or _may_be_subheading(words, names)):
        return Piece(kind, start, end)
    opener, is_sure = _opener(text, words, names)
    if not (numbered or is_sure) and _DASH_AND_DOSE.match(text, words[opener].start(), end):
        return None  # They are all one run-in label.
    if numbered and not is_sure and (whole := _sentence_case_end(text, numbered.end(), end)):
        stop = whole
    elif text[position : position + 1] == ":" and not is_sure:
        stop = _end_before_label(text, start, position) or (position + 1) * bool(numbered)
    elif not opener:  # A heading in sentence case has no sure end.
        stop = (words[0].end() - 1) * bool(numbered and text[position : position + 1].isupper())
    else:
        title = words[: opener + 1]
        stop = 0 if is_sure else _end_at_dash(text, title, end, names, is_numbered=bool(numbered))
        if not stop and (numbered or _is_clear_subheading(title[:-1], names, is_sure=is_sure)):
            stop = title[-1].start() - 1
    return Piece(kind, start, stop) if stop else None


def _title_words(text: str, position: int, end: int) -> Iterator[re.Match[str]]:
    while word := _TITLE_WORD.match(text, position, end):
        yield word
        position = word.end()


def _end_before_label(text: str, start: int, colon: int) -> int:
    """Up to a colon the words are a run-in label, which a heading may have run into. Or 0."""
    seam = _TITLE_SEAM.search(text, start, colon)
    return seam.end() - 1 if seam else 0


def _end_at_dash(text: str, words: Words, end: int, names: frozenset[str], *, is_numbered: bool) -> int:
    """After the last word, if a dash or a bare amount shows that it opens no sentence. Or 0."""
    last = _LAST_WORD.match(text, words[-1].start(), end)
    if not last or last[1].lower() in names or last.end() == end:
        return 0
    return last.end() if is_numbered or _may_be_subheading(words, names) else 0


def _is_clear_subheading(words: Words, names: frozenset[str], *, is_sure: bool) -> bool:
    own = [word for word in words if word[0][0].isupper()]
    return (is_sure or (len(own) > 1 and not own[0][0].isupper())) and _may_be_subheading(own, names)


def _sentence_case_end(text: str, start: int, end: int) -> int:
    """Of a title with words in lower case, and no verb, before a capital that opens a sentence. Or 0."""
    found = _UP_TO_SENTENCE.match(text, start, end)
    is_title = found and not (is_dangling(found[0]) or has_dose(found[0]) or _VERB.search(found[0]))
    return found.end() if found and is_title else 0


def _opener(text: str, words: Words, names: frozenset[str]) -> tuple[int, bool]:
    """Which word opens the sentence, and whether it is one that opens no heading. 0 if none can."""
    bare = [word[0].strip(" ,®").lower() for word in words]
    candidates = [
        index
        for index, (before, word) in enumerate(pairwise(words), 1)
        if word[0][0].isupper() and not before["small"] and not before[0].endswith(", ")
        if not word[0].startswith(("Years", "Months"))
    ]
    if sure := [index for index in candidates if _OPENING.match(text, words[index].start())]:
        return sure[0], True
    named = [index for index in candidates if bare[index] in names and bare[index - 1] not in names]
    return (named or candidates or [0])[-1], False


def _may_be_subheading(words: Words, names: frozenset[str]) -> bool:
    said = "".join(word[0] for word in words)
    is_plain = not re.search(r"[,;]|\.(?!\d)", said) and not has_dose(said) and len(said.strip()) > 2
    return (
        is_plain
        and words[0][0].strip().lower() not in names
        and not said.startswith(("Table", "TABLE", "Day"))
    )
