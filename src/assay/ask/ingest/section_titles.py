"""Section titles, wherever a layout puts them: run in with their text, after a bullet, or beside it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, groupby, pairwise, starmap

from assay.ask.documents import Block, Governor
from assay.ask.ingest.titles import drug_named
from assay.ask.language.quantities import has_dose
from assay.ask.language.words import Text, language_of
from assay.ask.profile import Profile
from assay.ask.readers.tables import ROW_HEAD, RowBlock
from assay.ask.readers.typography import LIMIT, any_of

DRUG_COLUMN = re.compile(any_of("drug_column"))
_NAMED = re.compile(rf"({any_of('drug_column')}: )([^\W\d][^:.]{{2,50}})")
_RUN_IN = re.compile(r"((?:[\d.]+ )?[^:.]{4,70}): (?=\S)")
_STOP = re.compile(r"[.;] (?=[A-ZĐ])")
_AFTER_TITLE = re.compile(r"[.:]? +(?:[-\u2013\u2014] )?(?=[^\sa-z])")
_SPACE = re.compile(r"[.:]? +(?:[-\u2013\u2014] )?(?=\S)")  # Capitals need no capital after them.
_VERB = re.compile(rf"\b(?:{any_of('announcing')}|^{any_of('connector')})\b")
_REMARKS = ("warning", "lưu ý")
BARE_DOSE = ("dose", "lieu")


def may_be_title(block: Block) -> bool:
    is_from_table = block.kind == "text" and block.printed is not None
    return block.kind in ("heading", "label", "text") and bool(block.text) and not is_from_table


def opening_facet(title: str, profile: Profile) -> str | None:
    """Of a title that opens with a known heading and goes on: "3. How to take Sulvex"."""
    text = Text(title, language_of(title))
    for facet, places in profile.headings.find(text):
        opens = places[0] <= 1 + text.words[0].isdigit() or (
            len(places) > 1 and (title.isupper() or title[0].isdigit())
        )
        if opens and profile.section_facet(text.said(places[0], places[-1] + 1)):
            return facet
    return None


def _is_before_entries(rest: str) -> bool:
    """A title needs no capital after it, unless it is the subject of a sentence."""
    return not _VERB.search(" ".join(rest.split()[:4]))


def is_named_outright(title: Block) -> bool:
    """It stood after "Drug:", or beside that word in a table."""
    return title.kind == "heading" and bool(DRUG_COLUMN.fullmatch(title.marker.rstrip(": ")))


def _titled_once(rows: list[tuple[str, str, Block]]) -> Iterator[tuple[str, str, Block]]:
    """A title that spans rows was repeated in each."""
    for (before, _, _), (title, text, row) in pairwise([("", "", Block("")), *rows]):
        yield "" if title == before else title, text, row


def _row(title: str, text: str, row: Block) -> list[Block]:
    if DRUG_COLUMN.fullmatch(title.rstrip(": ")) and text:
        return [Block(text, "heading", ROW_HEAD - 1, pages=row.pages, marker=title)]
    entries = row.entries if isinstance(row, RowBlock) and " ".join(row.entries) == text else ()
    lists_doses = len(entries) > 1 and all(map(has_dose, entries[:-1]))
    items = [Block(entry, "item", 1, pages=row.pages) for entry in entries]
    blocks = [Block(title, "heading", ROW_HEAD, pages=row.pages)]
    blocks += items if lists_doses else [Block(text, pages=row.pages)]
    return [block for block in blocks if block.text]


class TitlesApart:
    """The blocks, with each such title as a block of its own."""

    def __init__(self, blocks: list[Block], profile: Profile) -> None:
        self._profile = profile
        self._wholes: dict[
            int, tuple[Block, int]
        ] = {}  # by the title's id: its block, and its number of parts
        self._reads_items = False
        self.blocks = self._parted(blocks)
        if not any(may_be_title(block) and self._is_title(block.text) for block in self.blocks):
            self._reads_items = True  # The sections may be the items of a list: "- Dosage: ...".
            self.blocks = self._parted(blocks)

    def _parted(self, blocks: list[Block]) -> list[Block]:
        runs: list[list[Block]] = []
        for block in blocks:
            if runs and block.printed == "" and len(block.cells) == len(runs[-1][0].cells) == 2:
                runs[-1].append(block)
            else:
                runs.append([block])
        return [part for run in runs for part in self._unrolled(run) or self._each_parted(run)]

    def was_run_in(self, title: Block) -> bool:
        return id(title) in self._wholes

    def rejoined(self, blocks: list[Block]) -> Iterator[Block]:
        """A title that opened no section is only a label of its paragraph."""
        index = 0
        while index < len(blocks):
            whole, parts = self._wholes.get(id(blocks[index]), (blocks[index], 1))
            yield whole
            index += parts

    def _unrolled(self, rows: list[Block]) -> list[Block]:
        """A table with section titles down its first column only lays out a monograph."""
        if len(rows[0].cells) != 2:
            return []
        head, text = (cell.column for cell in rows[0].cells)
        pairs = [(row.cells[0].text, row.cells[1].text, row) for row in rows]
        is_headed = self._is_title(head) or bool(DRUG_COLUMN.fullmatch(head))
        pairs = [(head, text, rows[0])] * is_headed + pairs
        openings = {text.partition(":")[0] for _, text, _ in pairs[is_headed:]}
        if sum(map(self._opens_with_title, openings)) > 1 and not any(row.above for row in rows):
            return self._in_turn(rows)
        titled = sum(
            self._opens_with_title(title) or self._heads_dose(title) or bool(DRUG_COLUMN.fullmatch(title))
            for title, _, _ in pairs
        )
        has_bare_title = any(
            self._is_title(title) and not self._heads_dose(title) for title, _, _ in pairs[is_headed:]
        )
        if not has_bare_title or titled < max(2, len(pairs) * 0.6) or not rows[0].printed:
            return []
        blocks = [Block(said, pages=rows[0].pages) for said in (head, text) if said and not is_headed]
        before: tuple[Governor, ...] = ()
        for above, group in groupby(pairs, lambda pair: pair[2].above):
            run = list(group)
            blocks += (Block(each.text, pages=run[0][2].pages) for each in above if each not in before)
            blocks += chain(*starmap(_row, _titled_once(run)))
            before = above
        return blocks

    def _in_turn(self, rows: list[Block]) -> list[Block]:
        """Each of its columns is a text with sections of its own."""
        columns = zip(*(row.cells for row in rows), strict=True)
        texts = (text for cells in columns for text in (cells[0].column, *(cell.text for cell in cells)))
        return list(self._each_parted([Block(text, pages=rows[0].pages) for text in texts if text]))

    def _is_title(self, text: str) -> bool:
        return 3 < len(text) < 70 and self._profile.section_facet(text) is not None

    def _heads_dose(self, text: str) -> bool:
        stated = self._profile.stated.values(Text(text, language_of(text)))
        return bool(LIMIT.match(text)) or any(name.startswith("population") for name in stated)

    def _opens_with_title(self, text: str) -> bool:
        return self._is_title(text) or (3 < len(text) < 70 and opening_facet(text, self._profile) is not None)

    def _cut_at_titles(self, block: Block) -> Iterator[Block]:
        """A paragraph that opens with one section's title may run on into the next: "Uses: ... Dose: ..."."""
        first = _RUN_IN.match(block.text) if block.kind == "text" and block.printed is None else None
        if first and self._is_title(first[1]):
            for stop in _STOP.finditer(block.text, first.end()):
                later = _RUN_IN.match(block.text, stop.end())
                if later and self._is_other_section(later[1], first[1]):
                    yield block.before(stop.start() + 1)
                    yield from self._cut_at_titles(block.after(stop.end()))
                    return
        yield block

    def _is_other_section(self, title: str, than: str) -> bool:
        """One such as "Renal impairment" may as well be a label within the section."""
        is_label = title.lower() in _REMARKS or self._profile.stated.find(Text(title, language_of(title)))
        return not is_label and self._profile.section_facet(title) not in (
            None,
            self._profile.section_facet(than),
        )

    def _each_parted(self, blocks: list[Block]) -> Iterator[Block]:
        for block in chain(*map(self._cut_at_titles, blocks)):
            if named := may_be_title(block) and _NAMED.fullmatch(block.text):
                title = Block(named[2], "heading", ROW_HEAD - 1, pages=block.pages, marker=named[1])
                self._wholes[id(title)] = block, 1
                yield title
                continue
            length, end = self._title_of(block)
            if not length:
                yield block
                continue
            title = Block(
                block.text[:length], "label", pages=block.pages, marker=block.marker + block.text[length:end]
            )
            rest = [replace(block.after(end), kind="text", level=0)] if end < len(block.text) else []
            whole = block if block.kind == "item" else replace(block, kind="text", level=0)
            self._wholes[id(title)] = whole, 1 + len(rest)
            yield from (title, *rest)

    def _title_of(self, block: Block) -> tuple[int, int]:
        """Its length, and where the text after it starts. Both are 0 if there is none."""
        text, is_item = block.text, block.kind == "item"
        if not is_item and not may_be_title(block):
            return 0, 0
        emphasised = (
            text[: block.spans[0].end].rstrip(".: ") if block.spans and not block.spans[0].start else ""
        )
        if is_item and emphasised and emphasised == text.rstrip(": "):
            is_known = self._is_title(text) or (text.isupper() and len(text) > 8)
            return (len(emphasised), len(text)) if is_known else (0, 0)
        run_in = _RUN_IN.match(text) if self._reads_items or not is_item else None
        after = emphasised and (
            _SPACE if emphasised.isupper() or _is_before_entries(text[len(emphasised) :]) else _AFTER_TITLE
        ).match(text, len(emphasised))
        for title, end in (
            (run_in[1], run_in.end()) if run_in else ("", 0),
            (emphasised, after.end()) if after else ("", 0),
        ):
            # "Dosage: children" is all heading.
            has_text = (
                block.kind in ("text", "item") or re.search(r"[.°]", text[end:]) or has_dose(text[end:])
            )
            is_shouted = title == emphasised and title.isupper() and len(title) > 8
            is_title = (
                self._is_title(title) or is_shouted or (not is_item and drug_named(title, self._profile))
            )
            if has_text and title.lower() not in _REMARKS and is_title:
                return len(title), end
        return 0, 0
