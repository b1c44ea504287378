"""Lines in reading order to headings, paragraphs and lists, across columns and pages."""

import re
from collections import Counter

from assay.ask.documents import Block, Page
from assay.ask.readers.layout import Line, Sheet
from assay.ask.readers.text import BULLET

_CAPTION = re.compile(r"(?:table|bảng|figure|hình) \d+\w?[.:]", re.IGNORECASE)
_NUMBERED = re.compile(r"\d{1,2}\.\d{1,2}\.? [A-ZĐ]")
_ENDED = re.compile(r"[.!?:][\"”’)\]*†§¶]*$")  # noqa: RUF001
_DANGLING = re.compile(r"(?:[,(/–-]|\b(?:and|or|of|in|with|for|to|the|và|của|cho|khi|hoặc))$", re.IGNORECASE)  # noqa: RUF001


def to_blocks(sheets: list[Sheet]) -> list[Block]:
    sizes: Counter[float] = Counter()
    for sheet in sheets:
        for line in sheet.lines:
            sizes[line.size] += len(line.text) if line.cells == 1 and _ENDED.search(line.text) else 1
    # Whether a hyphen at the end of a line belongs to the word shows in how it is written elsewhere.
    text = " ".join(line.text for sheet in sheets for line in sheet.lines).lower()
    writer = _Writer(sizes.most_common(1)[0][0] if sizes else 10, set(re.findall(r"\b\w+-\w+", text)))
    for sheet in sheets:
        if sheet.unreadable:
            writer.unreadable("", sheet)
            continue
        tabular = _tabular(sheet.lines)
        for line, in_table in zip(sheet.lines, tabular, strict=True):
            if in_table:
                writer.unreadable(line.text, sheet)
            elif line.text.strip("-_ \xad"):
                writer.add(line, sheet)
    return writer.blocks


def _tabular(lines: list[Line]) -> list[bool]:
    """Rows with several cells, with the wrapped cells between and just after them."""
    marks = [False] * len(lines)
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
    def __init__(self, body_size: float, hyphenated: set[str]) -> None:
        self.blocks: list[Block] = []
        self._body, self._hyphenated = body_size, hyphenated
        self._last: Line | None = None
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
        last = self._last
        if (
            last
            and self.blocks[-1].kind in ("text", "item")
            and not _ENDED.search(last.text)
            and _fills(last)
        ):
            if not self._waiting or last.size >= self._waiting[1].size or sheet.number > self._waiting[2] + 3:
                self._waiting = self.blocks[-1], last, sheet.number

    def add(self, line: Line, sheet: Sheet) -> None:
        text = line.text.strip("- ") if line.text.startswith("---") else line.text
        if self._last and self._continues(self.blocks[-1], self._last, line):
            self._extend(self.blocks[-1], line, sheet)
        elif self._resumes(line, sheet) and self._waiting:
            block, self._waiting = self._waiting[0], None
            # What interrupted it goes before it, so that the next line finds it last.
            self.blocks.append(
                self.blocks.pop(
                    next(n for n in range(-1, -len(self.blocks) - 1, -1) if self.blocks[n] is block)
                )
            )
            self._extend(block, line, sheet)
        else:
            self._set_aside(sheet)
            self.blocks.append(self._open(text, line, sheet))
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
                text[bullet.end() :], "item", 1 + round((line.left - line.column[0]) / 12), pages=pages
            )
        text = text[bullet.end() :] if bullet else text
        large = line.size > self._body * 1.15
        shouted = text.isupper() and sum(map(str.isalpha, text)) > 5 and line.size >= self._body * 0.95
        if text.endswith(".") or text[0].islower() or _CAPTION.match(text):
            return Block(text, pages=pages)
        if large or (shouted and line.bold) or (_NUMBERED.match(text) and (line.bold or not _fills(line))):
            # Larger type ranks higher, and capitals above lower case.
            return Block(text, "heading", max(1, 200 - round(line.size * 2) * 2 - shouted), pages=pages)
        return Block(text, "label" if line.bold or line.italic or shouted else "text", pages=pages)

    def _continues(self, block: Block, last: Line, line: Line) -> bool:
        if BULLET.match(line.text) and not (
            line.text[0] in "-–" and last.text[-1].isdigit() and line.text[2:3].isdigit()
        ):
            return False
        if (
            abs(line.size - last.size) > 0.6
            or _CAPTION.match(line.text)
            or (_NUMBERED.match(line.text) and not _DANGLING.search(last.text))
        ):
            return False
        drop = line.y - last.y
        same_column = line.column == last.column and drop > 0
        if same_column and drop > 2.4 * line.size:
            return False
        lower = line.text[0].islower() or (
            line.text[0] == "(" and not _ENDED.search(last.text) and line.bold == last.bold
        )
        if last.text.endswith("\xad"):
            return True
        word = (line.right - line.left) * (len(line.text.partition(" ")[0]) + 1) / len(line.text)
        wrapped = last.right + word + line.size > last.column[1]
        if block.kind in ("heading", "label"):
            alike = (line.bold, line.italic) == (
                last.bold,
                last.italic,
            ) and line.text.isupper() == last.text.isupper()
            centred = abs(line.left + line.right - last.left - last.right) < 4 < line.left - line.column[0]
            runs_on = wrapped or _DANGLING.search(last.text) or (centred and line.size > self._body * 1.15)
            return (lower and (wrapped or alike)) or bool(
                alike and runs_on and same_column and drop < 1.6 * line.size and last.text[-1] != ":"
            )
        if (line.bold and not last.bold) and not (lower and wrapped):
            return False
        if _ENDED.search(last.text):
            indented = (
                line.left - line.column[0] > last.left - last.column[0] + line.size / 2
                and block.kind != "item"
            )
            outdented = block.kind == "item" and line.left < last.left - 2
            spaced = same_column and drop > 1.55 * line.size
            fresh = indented or outdented or spaced or (line.opens_bold and not last.bold and not last.italic)
            return lower or (wrapped and not fresh)
        return wrapped or bool(_DANGLING.search(last.text))

    def _extend(self, block: Block, line: Line, sheet: Sheet) -> None:
        if block.text.endswith("\xad"):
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
