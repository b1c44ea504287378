"""Lines in reading order to headings, paragraphs and lists, across columns and pages."""

import re
from collections import Counter
from itertools import pairwise

from assay.ask.documents import Block, Page
from assay.ask.readers.layout import Line, Sheet
from assay.ask.readers.text import BULLET

DRAWN = 1  # the level of an item whose bullet is a drawing

_CAPTION = re.compile(r"(?:table|bảng|figure|hình)(?: \d+\w?)?[.:] ", re.IGNORECASE)
_HYPHENATED = re.compile(r"\b\w+-\w+")
_LEADER = re.compile(r" ?[.…]{4,} ?")
_REFERENCE = re.compile(r"(?:\d ?\)|\])$")
_NUMBERED = re.compile(r"\d{1,2}\.\d{1,2}\.? [A-ZĐ]")
_ENDED = re.compile(r"[.!?:][\"”’)\]*†§¶]*$")  # noqa: RUF001
_DANGLING = re.compile(r"(?:[,(/–-]|\b(?:and|or|of|in|with|for|to|the|và|của|cho|khi|hoặc))$", re.IGNORECASE)  # noqa: RUF001


def to_blocks(sheets: list[Sheet]) -> list[Block]:
    body, leading = _body_type(sheets)
    # Whether a hyphen at the end of a line belongs to the word shows in how it is written elsewhere.
    hyphenated = {
        word.lower() for sheet in sheets for line in sheet.lines for word in _HYPHENATED.findall(line.text)
    }
    writer = _Writer(body, leading, hyphenated)
    for sheet in sheets:
        if sheet.unreadable:
            writer.unreadable("", sheet)
            continue
        for line, in_table in zip(sheet.lines, _tabular(sheet.lines, body), strict=True):
            if in_table:
                writer.unreadable(line.text, sheet)
            elif line.text.strip("-_ \xad"):
                writer.add(line, sheet)
    for block in writer.blocks:
        block.text = _LEADER.sub(" ", block.text) if len(block.pages) == 1 else block.text
        if (
            block.kind == "text"
            and _NUMBERED.match(block.text)
            and len(block.text) < 200
            and not _ENDED.search(block.text)
        ):
            block.kind, block.level = "heading", _level(body, shouted=False)
    return [block for block in writer.blocks if block.text.strip() or block.kind == "unreadable"]


def _level(size: float, *, shouted: bool) -> int:
    """Larger type ranks higher, and capitals above lower case."""
    return max(1, 200 - round(size * 2) * 2 - shouted)


def _body_type(sheets: list[Sheet]) -> tuple[float, float]:
    """The largest size in which sentences run on, since tables and references may outnumber the text,
    and the space from line to line, in ems."""
    wraps = [
        (a, b) for sheet in sheets for a, b in pairwise(sheet.lines) if b.text[:1].islower() and _fills(a)
    ]
    sizes = Counter(line.size for _, line in wraps) or Counter(
        line.size for sheet in sheets for line in sheet.lines
    )
    body = max(
        (size for size, count in sizes.items() if count >= min(25, max(sizes.values()) / 2)), default=10
    )
    drops = sorted(
        (b.y - a.y) / b.size for a, b in wraps if b.size == body and 0.9 < (b.y - a.y) / b.size < 2.4
    )
    return body, drops[len(drops) // 3] if drops else 1.25


def _tabular(lines: list[Line], body: float) -> list[bool]:
    """Rows with several cells, with the wrapped cells between and just after them."""
    marks = [False] * len(lines)
    captioned = False
    for index, line in enumerate(lines):
        # Small type under a caption, up to its footnotes
        captioned = (
            (captioned or bool(_CAPTION.match(line.text)))
            and line.size < body * 0.92
            and line.text[:1] not in "*†§¶"
        )
        marks[index] = captioned
    split = [index for index, line in enumerate(lines) if line.cells > 1]
    for position, index in enumerate(split):
        following = split[position + 1] if position + 1 < len(split) else len(lines) + 99
        between = lines[index + 1 : following]
        if following - index <= 12 and sum(_fills(line) or line.bold for line in between) < 3:
            marks[index : following + 1] = [True] * (following + 1 - index)
        elif marks[index] or lines[index].cells > 2:
            marks[index] = True
            for after in range(index + 1, min(index + 12, len(lines))):
                line, above = lines[after], lines[after - 1]
                if (
                    _fills(line)
                    or line.bold
                    or not 0 < line.y - above.y < 1.5 * line.size
                    or _NUMBERED.match(line.text)
                ):
                    break
                marks[after] = True
    return marks


def _fills(line: Line) -> bool:
    return line.cells == 1 and line.right - line.left > 0.8 * (line.column[1] - line.column[0])


class _Writer:
    def __init__(self, body_size: float, leading: float, hyphenated: set[str]) -> None:
        self.blocks: list[Block] = []
        self._body, self._leading, self._hyphenated = body_size, leading, hyphenated
        self._margin = 0.0  # how far the last line that was no item is indented
        self._last: Line | None = None
        self._current = Block("")
        # A sentence that a table, a figure or a footnote has interrupted
        self._waiting: tuple[Block, Line, int] | None = None

    def unreadable(self, text: str, sheet: Sheet) -> None:
        last = self.blocks[-1] if self.blocks else None
        if (
            last
            and last.pages[0].number == sheet.number
            and (last.kind == "unreadable" or _CAPTION.match(last.text))
        ):
            last.kind, last.level, last.text = "unreadable", 0, f"{last.text} {text}"
        else:
            self._set_aside(sheet)
            self.blocks.append(Block(text, "unreadable", pages=[Page(0, sheet.number, sheet.printed)]))
        self._last = None

    def _set_aside(self, sheet: Sheet) -> None:
        last, waiting = self._last, self._waiting
        broken = (
            last and self._current.kind in ("text", "item") and not _ENDED.search(last.text) and _fills(last)
        )
        if last and broken and (not waiting or last.size >= waiting[1].size or sheet.number > waiting[2] + 3):
            self._waiting = self._current, last, sheet.number

    def add(self, line: Line, sheet: Sheet) -> None:
        text = line.text.strip("- ") if line.text.startswith("---") else line.text
        if self._last and self._continues(self._current, self._last, line):
            self._extend(self._current, line, sheet)
        elif self._resumes(line, sheet) and self._waiting:
            self._current, self._waiting = self._waiting[0], None
            self._extend(self._current, line, sheet)
        else:
            if self._last and line.size < self._last.size - 0.6:
                self._set_aside(sheet)
            elif self._waiting and line.size > self._waiting[1].size - 0.6:
                self._waiting = None
            self._current = self._open(text, line, sheet)
            self.blocks.append(self._current)
        self._last = line

    def _resumes(self, line: Line, sheet: Sheet) -> bool:
        if not self._waiting or sheet.number > self._waiting[2] + 3 or BULLET.match(line.text):
            return False
        _, broken, _ = self._waiting
        if abs(line.size - broken.size) > 0.2 or line.bold or line.cells > 1:
            return False
        if line.text[0].islower() or (_DANGLING.search(broken.text) and line.left - line.column[0] < 3):
            return True
        self._waiting = None
        return False

    def _open(self, text: str, line: Line, sheet: Sheet) -> Block:
        pages = [Page(0, sheet.number, sheet.printed)]
        bullet = BULLET.match(text)
        if bullet and not _NUMBERED.match(text, bullet.end()):
            return Block(
                text if text[0].isdigit() else text[bullet.end() :],
                "item",
                1 + round((line.left - line.column[0]) / 12),
                pages=pages,
            )
        text = text[bullet.end() :] if bullet else text
        indent, above = line.left - line.column[0], self.blocks[-1] if self.blocks else None
        listing = above and (above.kind in ("item", "label", "heading") or above.text.endswith(":"))
        # Its bullet is drawn, not set in type.
        plain = not (line.bold or line.italic or _NUMBERED.match(text))
        led = (
            above
            and plain
            and (above.text.endswith(":") or above.level == DRAWN)
            and indent > self._margin + 6
        )
        if led or (
            listing and text[0].islower() and (indent > self._margin + 6 or (above and above.kind == "item"))
        ):
            return Block(text, "item", DRAWN, pages=pages)
        self._margin = indent
        large = line.size > self._body * 1.15
        shouted = text.isupper() and sum(map(str.isalpha, text)) > 5 and line.size >= self._body * 0.95
        if text.endswith(".") or text[0].islower() or _CAPTION.match(text):
            return Block(text, pages=pages)
        if large or (shouted and line.bold) or (_NUMBERED.match(text) and (line.bold or not _fills(line))):
            return Block(text, "heading", _level(line.size, shouted=shouted), pages=pages)
        return Block(text, "label" if line.bold or line.italic or shouted else "text", pages=pages)

    def _continues(self, block: Block, last: Line, line: Line) -> bool:
        word = (line.right - line.left) * (len(line.text.partition(" ")[0]) + 1) / len(line.text)
        wrapped = last.right + word + line.size > last.column[1]
        ended = bool(_ENDED.search(last.text) or (_REFERENCE.search(last.text) and line.text[0].isupper()))
        dangling = bool(_DANGLING.search(last.text))
        if BULLET.match(line.text):
            # "15 / - 25 °C", and "areas: / 1) ..., 2) ..." in running text
            ranged = line.text[0] in "-–" and last.text[-1].isdigit() and line.text[2:3].isdigit()  # noqa: RUF001
            return ranged or (line.text[0].isdigit() and wrapped and last.text[-1] in ",:")
        if (
            abs(line.size - last.size) > 0.6
            or _CAPTION.match(line.text)
            or (_NUMBERED.match(line.text) and not dangling)
        ):
            return False
        drop = line.y - last.y if line.column == last.column and line.y > last.y else 0
        if last.text.endswith("\xad") and drop < 2.4 * line.size:
            return True
        if drop > self._leading * line.size * (2 if dangling else 1.22):
            return False
        lower = line.text[0].islower() or (line.text[0] == "(" and not ended and line.bold == last.bold)
        if block.kind in ("heading", "label"):
            alike = (line.bold, line.italic) == (
                last.bold,
                last.italic,
            ) and line.text.isupper() == last.text.isupper()
            centred = abs(line.left + line.right - last.left - last.right) < 4 < line.left - line.column[0]
            runs_on = wrapped or dangling or (centred and line.size > self._body * 1.15)
            return (lower and (wrapped or alike)) or bool(alike and runs_on and drop and last.text[-1] != ":")
        shouts = line.text.isupper() and not last.text.isupper() and sum(map(str.isalpha, line.text)) > 5
        if (line.bold and not last.bold and not (lower and wrapped)) or (shouts and ended):
            return False
        if not ended:
            # A cell is narrower than its column, so its lines do not look wrapped.
            in_cell = (
                lower and block.kind == "text" and len(last.text) > 45 and abs(line.left - last.left) < 1
            )
            return wrapped or dangling or (in_cell and line.left > line.column[0] + 60)
        indent = line.left - line.column[0] - (last.left - last.column[0])
        moved = indent < -2 if block.kind == "item" else indent > line.size / 2
        fresh = moved or (line.opens_bold and not last.bold and not last.italic)
        return wrapped and (lower or not fresh) and not (lower and last.text[-1] in ":" and indent > 6)

    def _extend(self, block: Block, line: Line, sheet: Sheet) -> None:
        if block.text.endswith("\xad") or (
            re.fullmatch(r"[a-z]-", block.text[-2:]) and line.text[0].islower()
        ):
            start, rest = re.findall(r"\w*$", block.text[-40:-1])[0], re.findall(r"^\w*", line.text)[0]
            whole = (
                start.isalpha()
                and rest.islower()
                and len(start) > 1
                and f"{start}-{rest}".lower() not in self._hyphenated
            )
            block.text = block.text[:-1] + "-" * (not whole)
        elif not re.search(r"\S[-–/]$", block.text[-2:]):  # noqa: RUF001
            block.text += " "
        if block.pages[-1].number != sheet.number:
            block.pages.append(Page(len(block.text), sheet.number, sheet.printed))
        block.text += line.text
        if block.kind in ("heading", "label") and (
            len(block.text) > 220
            or block.text.endswith(".")
            or (block.kind == "label" and not line.bold and not line.italic)
        ):
            block.kind, block.level = "text", 0
