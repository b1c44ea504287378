"""Finding monographs and their sections in a flow of blocks.

Heading levels cannot be trusted in converted text, so a profile's known headings decide where they can.
"""

import re
from collections import Counter
from dataclasses import replace

from assay.ask.answers import Language
from assay.ask.documents import Block, Draft, Emphasis, Section, Span
from assay.ask.ingest.ledger import Ledger
from assay.ask.ingest.section_titles import TitlesApart, may_be_title, opening_facet
from assay.ask.ingest.sections import as_printed, sections_at
from assay.ask.ingest.titles import bare_name, name_document, named_by_label, presentable
from assay.ask.language.quantities import has_dose
from assay.ask.language.words import Text
from assay.ask.profile import Profile, looks_like_name

_SUBSECTION = re.compile(r"(\d+)\.\d+\.? ?")
_NUMBERED = re.compile(r"(\d+)\.? ")
_PART_NAMES = ("information", "contents", "guide", "use", "summary", "panel", "leaflet")


def _with_numbered_sections(blocks: list[Block], profile: Profile) -> list[Block]:
    """Some US labels print "4.1 Allergy" without "4 CONTRAINDICATIONS". The law fixes the numbers."""
    numbering = profile.numbering
    if not any(block.text in numbering.signs for block in blocks):
        return blocks
    seen = {
        found[1]
        for block in blocks
        if (found := _NUMBERED.match(block.text))
        and (block.text.isupper() or profile.section_facet(block.text))
    }
    completed = []
    for block in blocks:
        dotted = _SUBSECTION.match(block.text) if block.kind in ("heading", "label") else None
        if dotted and dotted[1] not in seen and dotted[1] in numbering.sections:
            seen.add(dotted[1])
            completed.append(
                Block(
                    f"{dotted[1]} {numbering.sections[dotted[1]]}",
                    "heading",
                    max(1, block.level - 1),
                    pages=block.pages,
                    printed="",
                )
            )
        completed.append(block)
    return completed


def _type(block: Block) -> tuple[str, int, bool]:
    return block.kind, block.level, block.text.isupper()


def _outranks(other: Block, block: Block) -> bool:
    is_as_high = other.level <= block.level and other.text.isupper() >= block.text.isupper()
    return other.kind == "heading" and is_as_high


def _reads_as_title(text: str) -> bool:
    return (
        len(text) > 3
        and text[-1] not in ":.?,;"
        and text[0].isalnum()
        and len(text.split()) <= 8
        and ": " not in text
    )


def _is_body_text(block: Block) -> bool:
    return len(block.text) > 150 or (
        block.kind in ("text", "item", "row") and (has_dose(block.text) or block.text.endswith("."))
    )


def _as_label(heading: Block) -> Block:
    return replace(heading, kind="label", level=0, spans=[Span(0, len(heading.text), Emphasis.HEADING)])


class Monographs:
    def __init__(self, blocks: list[Block], profile: Profile, language: Language, ledger: Ledger) -> None:
        self._profile, self._language, self._ledger = profile, language, ledger
        self._titles = TitlesApart(_with_numbered_sections(blocks, profile), profile)
        self._blocks = self._titles.blocks
        # Under "4 CLINICAL PARTICULARS", "4.3 Contraindications" is a section. Under "8 USE IN SPECIFIC
        # POPULATIONS", which is one itself, "8.1 Pregnancy" is not.
        self._numbers = {
            found[1]
            for block in self._blocks
            if (found := _NUMBERED.match(block.text)) and profile.section_facet(block.text)
        }
        self._facets = {
            index: facet
            for index, block in enumerate(self._blocks)
            if may_be_title(block) and (facet := self._facet(block))
        }
        if self._facets and self._is_banner(first := min(self._facets)):
            del self._facets[first]
        known = [self._blocks[index] for index in self._facets]
        known = [block for block in known if block.kind != "text"] or known
        self._section_types = set(map(_type, known))
        self._shouted = sum(block.text.isupper() for block in known) > len(known) * 0.6
        levels = Counter(block.level for block in known if block.kind == "heading")
        self._top = min(levels, default=1000)
        # The one level at which the known headings stand, if the source is that orderly
        self._level = next((level for level, count in levels.items() if count > len(known) * 0.8), None)

    def _facet(self, block: Block) -> str | None:
        if (
            block.text.isupper()
            and re.match("WARNINGS?: ", block.text)
            and "boxed_warning" in self._profile.facets
        ):
            return "boxed_warning"
        if len(block.text) > 120:
            return None
        if dotted := _SUBSECTION.match(block.text):
            return (
                None
                if dotted[1] in self._numbers
                else self._profile.section_facet(block.text[dotted.end() :])
            )
        if block.kind == "text":
            return (
                self._profile.section_facet(block.text)
                if block.text[0].isalnum() and block.text[-1] != "." and not block.text[0].islower()
                else None
            )
        if facet := self._profile.section_facet(block.text):
            return facet
        stands_out = block.kind == "heading" or block.text.isupper() or _NUMBERED.match(block.text)
        return opening_facet(block.text, self._profile) if stands_out else None

    def _is_banner(self, index: int) -> bool:
        """ "Instructions for use" above the product's name, which is set larger, opens no section."""
        block, *below = self._blocks[index : index + 2]
        if index > 2 or not below or below[0].kind != "heading" or index + 1 in self._facets:
            return False
        is_lesser = block.kind != "heading" or block.level > below[0].level
        return is_lesser and self._could_title(below[0].text)

    def _ahead(self, index: int, count: int) -> list[str]:
        return [
            self._facets[n] for n in range(index + 1, min(index + 80, len(self._blocks))) if n in self._facets
        ][:count]

    def _label_after(self, index: int) -> list[str] | None:
        following = [block for block in self._blocks[index + 1 : index + 4] if block.kind != "cut"]
        return named_by_label(following[0].text, self._profile) if following else None

    def _opens_entity(self, index: int, seen: set[str], last: int | None) -> bool:
        """`seen` are the sections since `last`, which is the title of the monograph before."""
        block = self._blocks[index]
        if not may_be_title(block) or len(block.text) > 90:
            return False
        if self._label_after(index) is not None:
            return block.kind != "text" or block.text[-1] != "."
        if index in self._facets or not _reads_as_title(block.text) or not (ahead := self._ahead(index, 3)):
            return False
        between = self._blocks[
            index + 1 : next(n for n in range(index + 1, len(self._blocks)) if n in self._facets)
        ]
        restarts = ahead[0] in seen and sum(facet in seen for facet in ahead) >= min(2, len(ahead))
        if restarts and last is not None and self._is_set_like(block, self._blocks[last], between):
            return True
        if restarts and last is None and not between and self._repeats_opening(index):
            return True
        if not self._could_name(block.text) or any(_outranks(other, block) for other in between):
            return False
        if block.kind == "text":
            return not between and (restarts or not seen) and self._is_name(index, is_fresh=restarts)
        if self._level is not None and block.kind == "heading" and block.level < self._level:
            return not block.pages or block.pages[0].number is None or self._is_name(index, is_fresh=restarts)
        if block.text.isupper() and not self._shouted:
            return (block.kind == "heading" and (restarts or not seen)) or (
                self._is_name(index) and len(between) < 4
            )
        is_near = len(between) < 3 and not self._ends_list(index)
        return (
            (restarts or (not seen and last is None))
            and is_near
            and self._is_name(index, is_fresh=not between)
        )

    def _is_set_like(self, block: Block, title: Block, between: list[Block]) -> bool:
        """Where the sections start again, a line in the last title's type is the next title."""
        is_alike = _type(block) == _type(title) and not any(_type(other) == _type(title) for other in between)
        is_own_type = _type(title) not in self._section_types and title.kind == "heading"
        return is_alike and (is_own_type or not between)

    def _repeats_opening(self, index: int) -> bool:
        """It stands before its sections as the first title does, whatever either is called."""
        first = min(self._facets)
        block, title = self._blocks[index], self._blocks[max(0, first - 1)]
        is_marked = block.kind != "text" or self._facets[index + 1] == self._facets[first]
        are_names = self._could_title(title.text) and self._could_title(block.text)
        return (
            first > 0
            and _type(block) == _type(title)
            and is_marked
            and are_names
            and block.text != title.text
        )

    def _ends_list(self, index: int) -> bool:
        """An interacting drug's name may head the last paragraph of its section."""
        return index + 1 not in self._facets and not self._blocks[index].text.isupper()

    def _could_name(self, title: str) -> bool:
        text = Text(title, self._language)
        names_people = any(name.startswith("population") for name in self._profile.stated.values(text))
        return title[0].isalpha() and not self._profile.headings.find(text) and not names_people

    def _is_name(self, index: int, *, is_fresh: bool = False) -> bool:
        """`is_fresh` where the sections start again, though the last monograph may have named this drug."""
        first = self._blocks[index].text.split()[0].lower()
        following = " ".join(
            block.text for block in self._blocks[index + 1 : index + 30] if block.kind != "heading"
        )
        before = " ".join(
            block.text for block in self._blocks[max(0, index - 60) : index] if block.kind != "heading"
        )
        # A word that the text before it also uses is no new name.
        fresh = is_fresh or first not in before.lower()
        return fresh and (looks_like_name(first, self._profile) or following.lower().count(first) > 1)

    def _title_type(self) -> tuple[str, int, bool] | None:
        """That of the lines at which the sections start again, if it is kept for them."""
        opening: Counter[tuple[str, int, bool]] = Counter()
        restarted: set[tuple[str, int, bool]] = set()
        seen: set[str] = set()
        title: Block | None = None
        for index, block in enumerate(self._blocks):
            if index in self._facets:
                if title and _type(title) not in self._section_types and self._could_title(title.text):
                    opening[_type(title)] += 1
                    restarted |= {_type(title)} if self._facets[index] in seen else set()
                seen.add(self._facets[index])
                title = None
            elif block.kind == "heading":
                title = block
            elif title and len(block.text) > 400:
                title = None
        above = [
            kind
            for kind, count in opening.most_common()
            if count > 1 and kind in restarted and kind[1] < self._top
        ]
        return above[0] if above else None

    def _could_title(self, text: str) -> bool:
        """ "Full prescribing information" starts the sections again too."""
        name = text.partition(" (")[0]
        return (
            _reads_as_title(name) and self._could_name(name) and text.split()[-1].lower() not in _PART_NAMES
        )

    def _starts(self) -> list[int]:
        """The titles of the monographs, and of the chapters and appendices that end one."""
        kind, starts, seen = self._title_type(), list[int](), set[str]()
        for index, block in enumerate(self._blocks):
            is_peer = (
                kind is not None
                and block.kind == "heading"
                and block.level <= kind[1] + bool(block.pages)
                and index not in self._facets
            )
            if is_peer or self._opens_entity(index, seen, starts[-1] if starts else None):
                starts.append(index)
                seen = set()
            elif index in self._facets:
                seen.add(self._facets[index])
        return starts

    def drafts(self, title: str, file_stem: str) -> list[Draft]:
        starts = self._starts()
        first = min(self._facets, default=len(self._blocks))
        labelled = any(self._label_after(start) is not None for start in starts)
        head = name_document(self._blocks, first, title, self._profile)
        if (
            head
            and not labelled
            and not any(start > first for start in starts if self._other_than(head, start))
        ):
            starts = []
        drafts = []
        if not starts or (first < starts[0] and not labelled):
            draft = head or Draft(presentable(file_stem.replace("_", " ")), [])
            drafts.append(
                replace(
                    draft, sections=self._split(0, starts[0] if starts else len(self._blocks), draft.entity)
                )
            )
        elif starts[0] > 20 or any(
            has_dose(block.text) and block.kind != "heading" for block in self._blocks[: starts[0]]
        ):
            # A book's opening chapters are no drug's text.
            drafts.append(Draft(file_stem, self._split(0, starts[0], file_stem)))
        else:
            self._drop(self._blocks[: starts[0]], "text before the first monograph")
        for start, end in zip(starts, [*starts[1:], len(self._blocks)], strict=False):
            name, _, gloss = self._blocks[start].text.partition(" (")
            name, gloss = presentable(name), presentable(gloss)
            aliases = [*(self._label_after(start) or []), *[gloss.rstrip(")")] * bool(gloss)]
            product = name if has_dose(name) else ""  # "Alfazine 10 mg tablets"
            name = (product and bare_name(name, self._profile)) or name
            drafts.append(
                Draft(
                    name, self._split(start + 1, end, name), aliases, product, as_printed(self._blocks[start])
                )
            )
        return drafts

    def _other_than(self, head: Draft, start: int) -> bool:
        names = " ".join([head.entity, *head.aliases]).lower()
        return self._blocks[start].text.split()[0].lower() not in names

    def _split(self, start: int, end: int, name: str) -> list[Section]:
        starts: list[int] = []
        current: int | None = None
        for index in range(start, end):
            if self._opens_section(index, current):
                starts.append(index - start)
                current = index
        blocks = self._blocks[start:end]
        if self._level is None:
            # Levels mean nothing here, so subheadings nest as labels do, by what they say.
            is_converted = not any(page.number for block in blocks[:1] for page in block.pages)
            blocks = [_as_label(b) if b.kind == "heading" and is_converted else b for b in blocks]
        sections = sections_at(blocks, starts, name)
        for section in sections:
            section.blocks = list(self._titles.rejoined(section.blocks))
        for section, index in zip(sections[1:], starts, strict=True):
            section.kind = self._facets.get(start + index, "").replace("_", " ")
        # A table of contents has the same numbered headings, and comes first.
        last = {
            section.title: number for number, section in enumerate(sections) if _NUMBERED.match(section.title)
        }
        listed = {
            number for number, section in enumerate(sections) if last.get(section.title, number) > number
        }
        kept = []
        for number, section in enumerate(sections):
            if number in listed and not any(_is_body_text(block) for block in section.blocks):
                self._drop([Block(section.printed), *section.blocks], "the table of contents")
            else:
                kept.append(section)
        return kept

    def _drop(self, blocks: list[Block], reason: str) -> None:
        self._ledger.drop(" ".join(map(as_printed, blocks)), reason)

    def _is_condition_on_dose(self, index: int, current: int) -> bool:
        """Among doses, "Pregnancy: 5 mg" and "Renal impairment" say whom they are for."""
        block, above = self._blocks[index], self._blocks[current]
        is_run_in = self._titles.was_run_in(block)
        is_lesser = (is_run_in and not self._titles.was_run_in(above)) or (
            block.kind == "text" and above.kind != "text"
        )
        among_doses = self._profile.facet(self._facets.get(current, "")).measured
        return among_doses and is_lesser and bool(self._profile.stated.find(Text(block.text, self._language)))

    def _opens_section(self, index: int, current: int | None) -> bool:
        block = self._blocks[index]
        above = None if current is None else self._blocks[current]
        if index not in self._facets:
            if block.kind != "heading" or above is None or _SUBSECTION.match(block.text):
                return False
            if self._shouted:
                return (
                    block.text.isupper()
                    and block.level <= above.level
                    and bool(re.match(r"\d+\.? ", block.text))
                )
            return block.level == self._level and not self._profile.stated.find(
                Text(block.text, self._language)
            )
        if above is None or current is None:
            return True
        if self._is_condition_on_dose(index, current):
            return False
        if ((self._shouted or above.text.isupper()) and self._level is not None) or self._shouted:
            return block.text.isupper() or not above.text.isupper()
        if self._level is not None:
            return block.kind == "heading" and block.level <= self._level
        if above.kind == "heading" and block.kind != "heading":
            return False
        return (
            self._facets[index] not in self._profile.facets_of(above.text, self._language)
            or block.level <= above.level
        )
