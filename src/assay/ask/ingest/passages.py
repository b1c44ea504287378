"""A draft's sections as passages, each with the headings and qualifiers that govern it."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Literal

from assay.ask.answers import Language
from assay.ask.documents import Block, Document, Draft, Governor, Page, Passage, Section
from assay.ask.ingest.sentences import is_flattened_table, pieces
from assay.ask.language.quantities import age_ranges, has_dose
from assay.ask.language.words import Text, language_of, plain
from assay.ask.profile import Profile, padded

PARENT_WORDS = 110  # a parent ends at the first good place after this many
WHOLE_WORDS = 260  # a section or a list this short is one parent
MAX_PASSAGE = 2400  # characters
MAX_CONTEXT = 260
# Levels below any real heading's: a number in running text, and a line or words that only look like one
NUMBERED, LABEL = 900, 1000
FLAT = 0.5  # how far above its items a lead-in stands, when the source does not indent them

# A sentence that opens like this means nothing, or something else, without the one before.
_DEPENDENT = re.compile(
    r"(?:however|therefore|thus|thereafter|then|otherwise|if (?:necessary|needed"
    r"|required|tolerated|so)|this (?:may|can|dose|dosage)"
    r"|these doses|may be (?:increased|repeated|titrated)|(?:the )?(?:dose|dosage) "
    r"(?:may|can) (?:then |subsequently )?be|max(?:imum)?\b"
    r"|(?:the )?max(?:imum)? (?:\w+ ){0,2}(?:dose|dosage) is|do not exceed"
    r"|not to exceed|tuy nhien|sau do|do do|vi vay|vi the|neu can"
    r"|co the tang|(?:lieu )?toi da|khong (?:dung |duoc |nen )?(?:vuot )?qua)\b"
)
_AGED = re.compile(r"\d[ -]?(?:years?|months?|weeks?|tuổi|tháng)|\bage", re.IGNORECASE)

Kind = Literal["text", "item", "row", "quarantined"]


def document_of(draft: Draft, profile: Profile) -> Document:
    sample = " ".join(block.text[:400] for section in draft.sections for block in section.blocks[:3])
    language = language_of(sample)
    names = frozenset(plain(word) for name in (draft.entity, *draft.aliases) for word in name.split()[:1])
    titles: list[str] = []
    passages: list[Passage] = []
    for section in draft.sections:
        cutter = _Cutter(section, profile, language, names)
        parent = passages[-1].parent + 1 if passages else 0
        if found := cutter.passages(len(titles), parent):
            titles.append(section.title)
            passages += found
    return Document(language, tuple(titles), tuple(passages))


def _is_title(block: Block, previous: Block, following: Block) -> bool:
    """A heading that is not marked as one: "Atrial Fibrillation" between two paragraphs."""
    if (
        block.kind != "text"
        or following.kind not in ("text", "item")
        or not 3 < len(block.text) < 70
        or block.text[-1] in ".:;,"
    ):
        return False
    capitalised = all(word[0].isupper() for word in re.findall(r"[^\W\d]{5,}", block.text.partition("(")[0]))
    between = (previous.kind == "heading" or previous.text.endswith((".", "]"))) and len(following.text) > 70
    return capitalised and between and block.text[0].isupper() and not has_dose(block.text)


@dataclass
class _Unit:
    block: Block
    offset: int  # of the block in the section
    start: int
    end: int
    kind: Kind
    headings: tuple[str, ...]
    leads: tuple[str, ...]
    qualifiers: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return self.block.text[self.start : self.end]


class _Cutter:
    def __init__(self, section: Section, profile: Profile, language: Language, names: frozenset[str]) -> None:
        self._section, self._profile, self._language, self._names = section, profile, language, names
        self._facets = tuple(
            dict.fromkeys(
                f for title in (section.title, section.kind) for f in profile.facets_of(title, language)
            )
        )
        if section.kind == "boxed warning":
            self._facets = tuple(profile.facets_of(section.kind, language))
        self._units: list[_Unit] = []
        self._headings: list[tuple[int, str]] = []
        self._leads: list[tuple[float, str]] = []
        self._numbers = {id(block.pages): number for number, block in enumerate(section.blocks)}
        self._known: dict[str, list[str]] = {}

    def _qualifiers(self, text: str) -> list[str]:
        if text not in self._known:
            found = self._profile.stated.values(Text(text, self._language))
            # "Patients 12 years and older" takes in adults; "children 12 years and older" does not.
            grown = not any(self._profile.term(qualifier).strict for qualifier in found)
            for low, high in age_ranges(text, self._language) if _AGED.search(text) else ():
                for name, term in self._profile.terms.items():
                    if (term.ages and term.ages[0] <= low < term.ages[1]) or (
                        term.default and grown and low < 60 and high > 22
                    ):
                        found.append(name)
            self._known[text] = list(dict.fromkeys(found))
        return self._known[text]

    def _head(self, level: int, text: str) -> None:
        self._headings = [heading for heading in self._headings if heading[0] < level]
        self._headings += [(level, text.rstrip(": ")[:MAX_CONTEXT])] * bool(text)
        self._leads = []

    def _read(self) -> None:
        offset, blocks, previous = 0, self._section.blocks, Block("")
        for block, following in zip(blocks, [*blocks[1:], None], strict=False):
            if following and _is_title(block, previous, following):
                block = replace(block, kind="label")
            previous = block
            heads = following is not None and following.kind != "heading"
            if block.kind == "heading":
                self._head(block.level, block.text)
            elif (
                heads
                and self._is_label(block)
                and not (following and self._is_label(following) and has_dose(block.text))
            ):
                # Of two labels in a row, the first governs the second.
                nested = bool(self._headings) and self._headings[-1][0] == LABEL and not self._used()
                deep = self._headings[-1][0] if self._headings else 0
                self._head(deep + 1 if nested else self._label_level(block.text), block.text)
            elif block.kind == "unreadable":
                self._add(block, offset, 0, min(len(block.text), 4 * MAX_PASSAGE), "quarantined")
            elif block.kind == "row":
                self._leads = []
                self._add(block, offset, 0, len(block.text), "row")
            elif block.kind != "cut":
                self._read_text(block, offset)
            offset += len(block.text) + 1

    def _used(self) -> bool:
        return bool(self._units) and self._units[-1].headings == tuple(text for _, text in self._headings)

    def _label_level(self, text: str) -> int:
        """A label takes the place of the last of its kind: "Children" that of "Adults", not of "Asthma"."""
        about_people = self._names_people(text)
        labels = [(level, other) for level, other in self._headings if level >= LABEL]
        alike = [level for level, other in labels if self._names_people(other) == about_people]
        if alike:
            return alike[-1]
        return labels[-1][0] + 1 if labels and about_people else LABEL

    def _names_people(self, text: str) -> bool:
        return any(qualifier.startswith("population") for qualifier in self._qualifiers(text))

    def _is_label(self, block: Block) -> bool:
        if block.kind == "label":
            return not has_dose(block.text) or block.text.endswith(":")
        # A line of its own that only says who is meant
        short = (
            block.kind == "text"
            and len(block.text) < 70
            and block.text[-1] not in ".;,"
            and ": " not in block.text
        )
        return (
            short and block.text[0].isupper() and not has_dose(block.text) and self._names_people(block.text)
        )

    def _read_text(self, block: Block, offset: int) -> None:
        start = self._after_title(block.text) if not self._units else 0
        text = block.text[start:]
        flattened = (
            self._language == "en"
            and (len(text) > 700 or start > 0)
            and not block.pages
            and len(self._section.blocks) < 4
        )
        depth = block.level + 1 if block.kind == "item" else 0
        for number, piece in enumerate(pieces(text, self._names, flattened=flattened)):
            said = text[piece.start : piece.end]
            if piece.kind in ("heading", "subheading"):
                self._head(NUMBERED if piece.kind == "heading" else LABEL, said)
                continue
            self._leave_group(said)
            inline = piece.kind == "item"
            level = depth + inline
            if number == 0 or not depth:
                self._leave_lists(level, said)
            kind: Kind = "item" if level else "text"
            if self._language == "en" and (
                is_flattened_table(said) or (self._in_table(block) and is_flattened_table(said, 0.14))
            ):
                kind = "quarantined"
            self._add(
                block, offset, start + piece.start, start + piece.end, kind, glue=number > 0 and not inline
            )
            ends = start + piece.end == len(block.text)
            if said.endswith(":") or (depth and ends and said[-1] != "." and len(said) < 120):
                self._leads.append(
                    (
                        level,
                        said if len(said) <= MAX_CONTEXT else "… " + said[-MAX_CONTEXT:].partition(" ")[2],
                    )
                )

    def _leave_group(self, text: str) -> None:
        """A guessed heading such as "Children" ends where a sentence opens with another age group."""
        level, heading = self._headings[-1] if self._headings else (0, "")
        above = self._age_groups(heading) if level >= LABEL else set()
        if above and (named := self._age_groups(text[:80])) and not named & above:
            self._head(level, "")

    def _age_groups(self, text: str) -> set[str]:
        terms = {name: self._profile.term(name) for name in self._qualifiers(text)}
        return {name for name, term in terms.items() if term.strict or term.default}

    def _leave_lists(self, level: int, text: str) -> None:
        """A lead-in governs the deeper items after it. Where none is deeper, those level with it."""
        fresh = bool(self._units) and self._units[-1].text.endswith(":") and bool(self._leads)
        if fresh and self._leads[-1][0] >= level:
            # In a list that has lost its indentation, what stood above may no longer apply.
            self._leads = [
                *(self._leads[:-1] if text.endswith(":") else ()),
                (level - FLAT, self._leads[-1][1]),
            ]
            return
        leads = [lead for lead in self._leads if lead[0] < level]
        if leads and leads[-1][0] == level - FLAT:
            about_people = self._names_people(leads[-1][1])
            if text.endswith(":") or (self._names_people(text) if about_people else not level):
                leads.pop()
        self._leads = leads

    def _after_title(self, text: str) -> int:
        """openFDA's text opens with the section's own heading."""
        shouted = re.match(r"(?:\d{1,2}\.? )?(?:[A-Z&/][A-Zl&/]* ){1,7}", text)
        words = (
            shouted[0].split()
            if shouted
            else text.split(None, 1)[:1]
            if re.match(r"(?:Directions|Uses|Warnings) ", text)
            else []
        )
        for count in range(len(words), 0, -1):
            title = " ".join(words[:count])
            if (
                self._profile.section_facet(title)
                and len(title) < len(text) - 1
                and (count == 1 or len(words[count - 1]) > 3)
            ):
                return len(title) + 1
        return 0

    def _in_table(self, block: Block) -> bool:
        return bool(self._units) and self._units[-1].kind == "quarantined" and self._units[-1].block is block

    def _add(self, block: Block, offset: int, start: int, end: int, kind: Kind, glue: bool = False) -> None:
        while end - start > MAX_PASSAGE and kind in ("text", "item"):
            middle = max(
                block.text.rfind(mark, start + MAX_PASSAGE // 4, start + MAX_PASSAGE // 2)
                for mark in ("; ", ", ")
            )
            middle = (
                middle + 1
                if middle > 0
                else max(block.text.rfind(" ", start, start + MAX_PASSAGE // 2), start + MAX_PASSAGE // 4)
            )
            self._add(block, offset, start, middle, kind)
            start, glue = middle + (block.text[middle] == " "), False
        last = self._units[-1] if self._units else None
        headings = tuple(text for _, text in self._headings)
        text = block.text[start:end]
        if kind != "quarantined" and not any(map(str.isalpha, text)) and kind != "row":
            return
        if glue and last and last.block is block and last.headings == headings and end - last.start < 900:
            aside = text.startswith(("[see", "[See", "(See", "(see", "( See"))
            if kind == last.kind != "quarantined" and (aside or _DEPENDENT.match(plain(text[:60]))):
                last.end = end
                return
        leads = tuple(lead for _, lead in self._leads) + tuple(g.text for g in block.above)
        self._units.append(_Unit(block, offset, start, end, kind, headings, leads))

    def _governing(self, unit: _Unit) -> tuple[str, ...]:
        """Of each kind of qualifier, the nearest that is stated wins; a condition adds to an age."""
        found: dict[str, list[str]] = {}
        for text in (unit.text, *reversed(unit.leads), *reversed(unit.headings), self._section.title):
            own: dict[str, list[str]] = {}
            for qualifier in self._qualifiers(text):
                term = self._profile.term(qualifier)
                kind = "age" if term.ages or term.default else qualifier.partition(":")[0]
                own.setdefault(kind, []).append(qualifier)
            found = own | found
        return tuple(qualifier for qualifiers in found.values() for qualifier in qualifiers)

    def passages(self, section: int, parent: int) -> list[Passage]:
        self._read()
        sizes: Counter[tuple[str, ...]] = Counter()
        for unit in self._units:
            sizes[unit.headings] += unit.text.count(" ") + 1
        facets = {
            headings: tuple(
                dict.fromkeys([*self._facets, *(f for h in headings for f in self._subfacets(h))])
            )
            for headings in sizes
        }
        passages: list[Passage] = []
        words, last = 0, None
        for unit in self._units:
            if last and self._parts(last, unit, words, sizes[unit.headings]):
                parent, words = parent + 1, 0
            words, last = words + unit.text.count(" ") + 1, unit
            page = next(
                (p for p in reversed(unit.block.pages) if p.offset <= unit.start), Page(0, None, None)
            )
            passages.append(
                Passage(
                    unit.text.replace("\xad", "-"),
                    section,
                    parent,
                    unit.offset + unit.start,
                    unit.kind,
                    (
                        *(Governor("heading", text) for text in unit.headings),
                        *(Governor("lead", text) for text in unit.leads),
                    ),
                    facets[unit.headings],
                    self._governing(unit),
                    page.number,
                    page.printed,
                    self._numbers[id(unit.block.pages)],
                    unit.block.cells,
                )
            )
        return passages

    def _subfacets(self, heading: str) -> list[str]:
        """A subheading such as "Skin adverse reactions" does not make a warning the adverse reactions."""
        profile = self._profile
        found = profile.facets_of(heading, self._language)
        opening = plain(self._section.title).partition(" ")[0] in self._names
        if (not self._facets and not opening) or profile.section_facet(re.sub(r"^[\d.]+ ", "", heading)):
            return found
        measured = any(profile.facet(facet).measured for facet in self._facets)
        return [
            name
            for name, facet in ((name, profile.facet(name)) for name in found)
            if (measured and facet.measured)
            or facet.narrow
            or any(padded(s) in padded(heading) for s in facet.subheadings)
        ]

    def _parts(self, last: _Unit, unit: _Unit, words: int, total: int) -> bool:
        if last.headings != unit.headings or "quarantined" in (last.kind, unit.kind):
            return True
        if self._profile.naming.common:
            return (
                unit.block is not last.block and not last.text.endswith(":") and unit.kind != "item"
            ) or words > PARENT_WORDS
        if total <= WHOLE_WORDS or last.text.endswith(":"):
            return False
        if unit.block is not last.block and unit.kind == "text" and words > PARENT_WORDS / 2:
            return True
        # A dose whose sentence does not say who it is for must stay with the one that does.
        bound = self._names_people(last.text) or (has_dose(unit.text) and not self._names_people(unit.text))
        return words > (WHOLE_WORDS if bound or unit.kind == "item" else PARENT_WORDS)
