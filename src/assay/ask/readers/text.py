"""Plain text: paragraphs, lists, and headings shown by capitals, underlining or indentation."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from assay.ask.documents import FURNITURE, LAYOUT, Block, Dropped, Extracted, Flow, Part
from assay.ask.language.quantities import has_dose
from assay.ask.language.words import tidy
from assay.ask.readers.files import decode
from assay.ask.readers.paragraphs import as_item
from assay.ask.readers.text_tables import tables_in, with_columns_in_turn, with_tabs_as_bars
from assay.ask.readers.typography import (
    BULLET,
    ENDED,
    LIMIT,
    any_of,
    ends_limit,
    ends_range,
    is_bare_title,
    is_dangling,
    opens_entry,
    stands_alone,
)

_RULE = re.compile(r"\s*([-=~_*])\1{2,}\s*")
_MANUAL = re.compile(r"(\S+)\(\d\w*\)\s{2,}.*\1\(\d\w*\)\s*")
_PAGE = re.compile(rf"\b{any_of('page')} \d{{1,4}}(?: ?(?:of|/) ?\d+)?")
_NUMBERED_EDGE = re.compile(r"^\d{1,4}(?:\s\s|$)|\s\s\d{1,4}$|^[-\u2013] ?\d{1,4} ?[-\u2013]$")
_CLAUSE = re.compile(r"\s*\([a-z]\) [a-z]")
_OPTION = re.compile(r"--?[\w?\[]")
# A list's first item may stand on the line that brings it in. The next item shows that its mark is a bullet.
_BEFORE_FIRST_ITEM = re.compile(r"(?<=:) (?=([-+*•]) [^\n:]*\n\s*\1 )")


def paragraphs(text: str) -> list[Block]:
    """The text of one section. A line that goes on in lower case was only wrapped."""
    blocks: list[Block] = []
    is_open = False
    for printed in _BEFORE_FIRST_ITEM.sub("\n", text).expandtabs().splitlines():
        line, indent = tidy(printed), _indent(printed)
        if is_open and (ends_range(blocks[-1].text, line) or ends_limit(blocks[-1].text, line)):
            blocks[-1].text += " " + line
        elif bullet := BULLET.match(line):
            blocks.append(as_item(Block(line, indent=indent), bullet.end(), indent))
        elif (
            is_open
            and line
            and not opens_entry(blocks[-1].text, line)
            and not (indent > blocks[-1].indent and is_bare_title(blocks[-1].text))
            and (line[0].islower() or (line[0].isdigit() and is_dangling(blocks[-1].text)))
        ):
            blocks[-1].text += " " + line
        elif line:
            blocks.append(Block(line, indent=indent))
        is_open = bool(line) and line[-1] not in ".:;!?"
    return blocks


def read_text(content: bytes) -> Iterator[Part]:
    # nroff overstrikes a letter to make it bold, and marks a word that it broke with U+2010.
    text = re.sub(r".\x08|\u2010[ \t]*\n[ \t]*", "", decode(content))
    if not _MANUAL.match(text.lstrip().expandtabs()):
        text = with_columns_in_turn(with_tabs_as_bars(text))
    yield Extracted(text)
    text, furniture = _without_furniture(text)
    yield from (Dropped(line, FURNITURE) for line in furniture)
    lines = text.expandtabs().strip("\n").split("\n")
    title = ""
    if manual := _MANUAL.fullmatch(lines[0].strip()):
        title = manual[1].lower()
        header = re.compile(rf"\s\s{re.escape(manual[1])}\(\d\w*\)\s*$")
        yield Dropped(" ".join(filter(header.search, lines)), FURNITURE)
        lines = [line for line in lines if not header.search(line)]
    # A manual aligns its options with their descriptions, which makes no table.
    tables = {} if manual else tables_in(lines)
    rules = (line for number, line in enumerate(lines) if number not in tables and _RULE.fullmatch(line))
    yield Dropped("".join(rules), LAYOUT)
    yield Flow(list(_blocks(lines, tables)), title)


def _without_furniture(text: str) -> tuple[str, list[str]]:
    """Beside a form feed, a line with its page's number is a header or footer, as is one that repeats it.

    Only its "Page 14" stays, for the printed page.
    """
    pages, dropped = [page.strip("\n").split("\n") for page in text.split("\f")], list[str]()
    edges = [(page, end) for page in pages if len(pages) > 1 for end in {0, len(page) - 1}]
    rests = Counter(tidy(_PAGE.sub("", page[end])) for page, end in edges)
    openings = Counter(re.split(r"\s{3,}", page[end].strip())[0] for page, end in edges)
    named = {tidy(_PAGE.sub("", page[end])) for page, end in edges if _PAGE.search(page[end])}
    for page, end in edges:
        line, number = page[end], _PAGE.search(page[end])
        rest = tidy(_PAGE.sub("", line, 1))
        is_repeated = rests[rest] >= max(3, len(pages) - 1) and not has_dose(rest)
        is_numbered = (
            bool(_NUMBERED_EDGE.search(line.strip())) and not has_dose(line) and _stands_apart(page, end)
        )
        opening = re.split(r"\s{3,}", line.strip())[0]
        is_guide = openings[opening] > 1 and not has_dose(line) and _stands_apart(page, end)
        if (
            (rest in named or is_repeated or is_numbered or is_guide)
            and not ENDED.search(line.strip())
            and not LIMIT.search(line)
        ):
            page[end] = f"\n{number[0]}\n" if number else ""
            dropped.append(rest)
    return _in_sequence(["\n".join(page) for page in pages]), dropped


def _in_sequence(pages: list[str]) -> str:
    parts = pages[:1]
    for before, page in pairwise(pages):
        parts[-1:] = (
            [parts[-1].rstrip(), " ", page.lstrip()] if _runs_over(before, page) else [parts[-1], "\n", page]
        )
    return "".join(parts)


def _runs_over(text: str, page: str) -> bool:
    """The blank lines around a page break part no sentence."""
    last, first = text[-400:].rstrip().rpartition("\n")[2], page.lstrip().partition("\n")[0]
    opens_anew = not first[:1].islower() and not (first[:1].isdigit() and first.rstrip().endswith("."))
    is_open = len(last) > 30 and not (ENDED.search(last) or _PAGE.search(last) or "   " in last.strip())
    return is_open and not opens_anew and not opens_entry(last, first)


def _stands_apart(page: list[str], line: int) -> bool:
    neighbours = [*page[max(0, line - 1) : line], *page[line + 1 : line + 2]]
    return not any(map(str.strip, neighbours))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _blocks(lines: list[str], tables: dict[int, list[Block]]) -> Iterator[Block]:
    lengths = sorted(len(line.rstrip()) for line in lines if line.strip()) or [0]
    width = lengths[len(lengths) * 9 // 10]
    indents = [_indent(line) for line in lines if line.strip()]
    margin = sorted(indents)[len(indents) // 4] if indents else 0
    block: Block | None = None
    for number, (line, previous, following) in enumerate(
        zip(lines, ["", *lines], [*lines[1:], ""], strict=False)
    ):
        text = "" if _RULE.fullmatch(line) or number in tables else tidy(line)
        level = _heading_level(line, text, following, margin) if text else 0
        is_full = _is_full(previous, text, width)
        if block and ends_range(block.text, text, is_wrapped=is_full and block.kind == "text"):
            block.text += " " + text
        elif block and text and not level and _goes_on(block, (previous, line, following), width):
            block.text += " " * (not re.search(r"\w-$", block.text[-2:])) + text
        else:
            yield from (*filter(None, [block]), *tables.get(number, ()))
            yield from [Block(text, "heading", level)] * bool(level)
            block = _opened(text, _indent(line)) if text and not level else None
    yield from filter(None, [block])


def _opened(text: str, indent: int) -> Block:
    block, bullet = Block(text, indent=indent), BULLET.match(text)
    return as_item(block, bullet.end(), indent) if bullet else block


def _is_full(line: str, following: str, width: int) -> bool:
    """A line is wrapped only when the next word would not have fitted on it."""
    return len(line.rstrip()) + len(following.partition(" ")[0]) + 1 >= width * 0.9 >= 45 and width < 140


def _goes_on(block: Block, lines: tuple[str, str, str], width: int) -> bool:
    previous, line, following = lines
    text, step = tidy(line), _indent(line) - _indent(previous)
    if BULLET.match(text) or opens_entry(block.text, text):
        return False
    # An option's description hangs below it, and belongs to it.
    if (_OPTION.match(block.text) and step > 0) or _is_clause(previous, line, following):
        return True
    is_under_title = step > 0 and is_bare_title(previous.strip())
    if is_under_title or stands_alone(block.text, text, 1 - len(line.rstrip()) / width):
        return False
    is_wrapped = _is_full(previous, text, width) or text[0].islower() or is_dangling(previous.rstrip())
    is_wrapped |= text[0] == "(" and step > 0
    return (is_wrapped and step >= -4) or _hangs_on(block, previous, line)


def _hangs_on(block: Block, previous: str, line: str) -> bool:
    """The lines that hang below an entry are one sentence, until one of them has given a dose."""
    is_hanging = block.indent < _indent(previous) == _indent(line) and previous.lstrip()[:1].islower()
    return is_hanging and not has_dose(previous) and not ENDED.search(previous.rstrip())


def _is_clause(previous: str, line: str, following: str) -> bool:
    """Lettered criteria stay in their sentence, whose end would otherwise fall to the last of them."""
    before, own, after = (
        bool(_CLAUSE.match(each)) and not has_dose(each) for each in (previous, line, following)
    )
    return own and (before or previous.rstrip().endswith(":")) and (after or following[:1].islower())


def _heading_level(line: str, text: str, following: str, margin: int) -> int:
    if len(text) > 80 or text[-1] in ".,;" or BULLET.match(text) or _OPTION.match(text):
        return 0
    if rule := _RULE.fullmatch(following):
        return 1 if rule[1] == "=" else 2
    if _indent(line) < min(margin, 5):
        return 3 if _indent(line) else 2
    shouted = (
        text.isupper() and sum(map(str.isalpha, text)) > 3 and not re.search(r"\d ?(?:MG|ML)|: \S", text)
    )
    return 2 if shouted and not _indent(line) else 0
