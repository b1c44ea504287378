"""Which blocks of a flow are the titles of its sections.

Heading levels cannot be trusted in converted text, so a profile's known headings decide where they can.
"""

import re
from bisect import bisect_left
from collections import Counter
from dataclasses import replace
from itertools import islice, pairwise, starmap, takewhile

from assay.ask.answers import Language
from assay.ask.documents import Block, Emphasis, Section, Span
from assay.ask.ingest.labels import is_statement
from assay.ask.ingest.remarks import changes_doses
from assay.ask.ingest.section_titles import BARE_DOSE, TitlesApart, may_be_title, opening_facet
from assay.ask.ingest.sections import as_printed, sections_at
from assay.ask.ingest.titles import BANNER, ORDINAL, drug_named
from assay.ask.language.quantities import has_dose, has_time
from assay.ask.language.words import Text, plain
from assay.ask.profile import Profile
from assay.ask.readers.typography import BULLET, ENUMERATOR, FIGURE_FIRST, LIMIT, any_of

_PHASE = re.compile(rf"{any_of('stage')} (?i:dose)")
NUMBERED = re.compile(r"(\d+)\.? ")
_SECTION_NUMBER = re.compile(r"(\d{1,3})\.(\d{1,3})\.? ")
_SUBSECTION = re.compile(r"(\d+)\.\d+\.? ?")
_NAME_HEADING = re.compile(any_of("name_heading"))
_PART_NAMES = ("information", "contents", "guide", "use", "summary", "panel", "leaflet")

Type = tuple[str, int, bool]


def _with_numbered_sections(blocks: list[Block], profile: Profile) -> list[Block]:
    """Some US labels print "4.1 Allergy" without "4 CONTRAINDICATIONS". The law fixes the numbers."""
    numbering = profile.numbering
    if not any(block.text in numbering.signs for block in blocks):
        return blocks
    seen = {
        found[1]
        for block in blocks
        if (found := NUMBERED.match(block.text))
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


def type_of(block: Block) -> Type:
    return block.kind, block.level, block.text.isupper()


def reads_as_title(text: str) -> bool:
    return (
        len(text) > 3
        and text[-1] not in ":.?,;"
        and text[0].isalnum()
        and len(text.split()) <= 8
        and ": " not in text
    )


def _as_labels(blocks: list[Block]) -> list[Block]:
    return [
        replace(
            block,
            kind="label",
            level=0,
            size=-block.level,
            spans=[Span(0, len(block.text), Emphasis.HEADING)],
        )
        if block.kind == "heading"
        else block
        for block in blocks
    ]


def _with_peers_as_labels(blocks: list[Block]) -> list[Block]:
    """A converter may give all headings one level. That shows where one has no text but the next."""
    pairs = (pair for pair in pairwise(blocks) if pair[0].kind == pair[1].kind == "heading")
    are_flat = any(first.level == second.level and not first.text[0].isdigit() for first, second in pairs)
    return _as_labels(blocks) if are_flat else blocks


class Headings:
    def __init__(self, blocks: list[Block], profile: Profile, language: Language) -> None:
        self._profile, self._language = profile, language
        self._titles = TitlesApart(_with_numbered_sections(blocks, profile), profile)
        self.blocks = self._titles.blocks
        # Under "4 CLINICAL PARTICULARS", "4.3 Contraindications" is a section. Under "8 USE IN SPECIFIC
        # POPULATIONS", which is one itself, "8.1 Pregnancy" is not.
        self._numbers = {
            found[1]
            for block in self.blocks
            if (found := NUMBERED.match(block.text)) and profile.section_facet(block.text)
        }
        self.facets = {
            index: facet
            for index, block in enumerate(self.blocks)
            if may_be_title(block) and (facet := self._facet(block))
        }
        if self.facets and self._is_banner(first := min(self.facets)):
            del self.facets[first]
        self.facets = {n: facet for n, facet in self.facets.items() if not self._is_counted_case(n)}
        for index in self._phases():
            del self.facets[index]
        known = [self.blocks[index] for index in self.facets]
        known = [block for block in known if block.kind != "text"] or known
        self._bullets = {found[0][0] for block in known if (found := BULLET.match(f"{block.marker} "))}
        self.types = set(map(type_of, known))
        self.are_shouted = sum(block.text.isupper() for block in known) > len(known) * 0.6
        levels = Counter(block.level for block in known if block.kind == "heading")
        self.top = min(levels, default=1000)
        self._unknown = [
            n for n, block in enumerate(self.blocks) if block.kind == "heading" and n not in self.facets
        ]
        # The one level at which the known headings stand, if the source is that orderly
        self.level = next((level for level, count in levels.items() if count > len(known) * 0.8), None)

    def _facet(self, block: Block) -> str | None:
        text, profile = block.text, self._profile
        if text.isupper() and re.match("WARNINGS?: ", text) and "boxed_warning" in profile.facets:
            return "boxed_warning"
        if len(text) > 120:
            return None
        if dotted := _SUBSECTION.match(text):
            return None if dotted[1] in self._numbers else profile.section_facet(text[dotted.end() :])
        if block.kind == "text":
            is_sentence = not text[0].isalnum() or ENUMERATOR.sub("", text)[0].islower() or text[-1] == "."
            is_for_some = len(text.split()) == 2 and plain(text.split()[1]) in BARE_DOSE  # "Adult dose"
            is_for_some = is_for_some and not (is_statement(text) or changes_doses(text))
            return (
                None if is_sentence else profile.section_facet(text) or profile.amounts * is_for_some or None
            )
        stands_out = block.kind == "heading" or text.isupper() or NUMBERED.match(text)
        return profile.section_facet(text) or (opening_facet(text, profile) if stands_out else None)

    def _is_counted_case(self, index: int) -> bool:
        """After "1. Mild disease", "2. Pregnancy" is another case and no section."""
        number = NUMBERED.match(self.blocks[index].text)
        if not number or not self.names_people(self.blocks[index]):
            return False
        earlier = reversed(range(max(0, index - 40), index))
        before = next((n for n in earlier if self.blocks[n].text.startswith(f"{int(number[1]) - 1}. ")), None)
        return (
            before is not None
            and before not in self.facets
            and any(has_dose(b.text) for b in self.blocks[before:index])
        )

    def _phases(self) -> list[int]:
        """Within "Dosage", "Initial dose" in another type is a label, which later ones may end."""
        phases, title = list[int](), None
        for index, facet in self.facets.items():
            block = self.blocks[index]
            is_within = title and block.kind != "heading" and type_of(block) != type_of(title)
            if is_within and _PHASE.match(block.text):
                phases.append(index)
            else:
                title = block if self._profile.facet(facet).measured else None
        return phases

    def _is_banner(self, index: int) -> bool:
        """ "Instructions for use" above the product's name, which is set larger, opens no section."""
        block, *below = self.blocks[index : index + 2]
        if index > 2 or not below or index + 1 in self.facets:
            return False
        if below[0].kind != "heading":
            return bool(BANNER.match(block.text) and drug_named(below[0].text, self._profile))
        is_lesser = block.kind != "heading" or block.level > below[0].level or bool(BANNER.match(block.text))
        return is_lesser and self.could_title(below[0].text)

    def within_numbered_sections(self) -> set[int]:
        """The blocks between "4.2 Posology" and "4.3 Contraindications", which are of one monograph."""
        numbers = ((n, _SECTION_NUMBER.match(self.blocks[n].text)) for n in self.facets)
        counted = [(n, int(number[1]), int(number[2])) for n, number in numbers if number]
        return {
            index
            for (start, chapter, section), (end, *following) in pairwise(counted)
            if following == [chapter, section + 1]
            for index in range(start + 1, end)
        }

    def is_subsection(self, index: int) -> bool:
        """ "14.1 Alfazine" stands between "14 Clinical studies" and "16 How supplied"."""
        own = _SECTION_NUMBER.match(self.blocks[index].text)
        if not own or index in self.facets:
            return False
        counted = {n: int(found[1]) for n in self.facets if (found := NUMBERED.match(self.blocks[n].text))}
        before = [counted[n] for n in sorted(counted) if n < index]
        after = [counted[n] for n in sorted(counted) if n > index]
        return before[-1:] == [int(own[1])] and after[:1] > before[-1:]

    def could_name(self, title: str) -> bool:
        """It is no known heading, and says neither for whom nor how a drug is given."""
        text = Text(ORDINAL.sub("", title), self._language)
        stated = self._profile.stated.find(text)
        is_condition = any(match.value.startswith("population") or not match.places[0] for match in stated)
        is_known = self._profile.headings.find(text) or _NAME_HEADING.fullmatch(text.text)
        return text.text[0].isalpha() and not is_known and not is_condition

    def was_run_in(self, title: Block) -> bool:
        return self._titles.was_run_in(title)

    def could_title(self, text: str) -> bool:
        """ "Full prescribing information" starts the sections again too."""
        name = text.partition(" (")[0]
        return reads_as_title(name) and self.could_name(name) and text.split()[-1].lower() not in _PART_NAMES

    def sections(self, start: int, end: int, name: str) -> list[Section]:
        """Of one monograph, which has this name."""
        titles: list[int] = []
        for index in range(start, end):
            if self._opens_section(index, titles[-1]) if titles else index in self.facets:
                titles.append(index)
        opening, *sections = sections_at(self._ranked(start, end), [index - start for index in titles], name)
        for section in (opening, *sections):
            section.blocks = list(self._titles.rejoined(section.blocks))
        if opening.blocks and opening.blocks[0].text.lower() == name.lower():
            opening.printed = as_printed(opening.blocks.pop(0))
        parts = self._parts(start, titles, name)
        people = self._people_above(start, [*titles, start][0], list(parts.values())) if start < end else ()
        lacks_dosage = not any(map(self._gives_doses, titles))
        if lacks_dosage and self._holds_doses(opening, is_all=not titles or start > 0):
            opening.kind, opening.above = self._profile.amounts, people if start else ()
        for before, section, index in zip([opening, *sections], sections, titles, strict=False):
            section.kind = self.facets.get(index, "").replace("_", " ")
            section.kind = section.kind or self._profile.amounts * (
                self._limits_dose(index) or (lacks_dosage and self._holds_doses(section, is_all=False))
            )
            if self._gives_doses(index):
                section.above, section.blocks = people, _with_peers_as_labels(section.blocks)
            if part := parts.get(index):
                section.above += (part.text.rstrip(": "),)
            if part is self.blocks[index - 1] and before.blocks:
                section.printed = f"{as_printed(before.blocks.pop())} {section.printed}"
        return [opening, *sections]

    def _ranked(self, start: int, end: int) -> list[Block]:
        """Where levels mean nothing, subheadings nest as labels do, by what they say."""
        blocks = self.blocks[start:end]
        is_converted = not any(page.number for block in blocks[:1] for page in block.pages)
        return _as_labels(blocks) if self.level is None and self.facets and is_converted else blocks

    def _holds_doses(self, opening: Section, *, is_all: bool) -> bool:
        """A monograph may go straight to "Adults", or be no more than a title and a dose."""
        if is_all and any(has_dose(block.text) for block in opening.blocks[:40]):
            return True
        return any(starmap(self._heads_dose, pairwise([*opening.blocks, Block("")])))

    def _parts(self, start: int, titles: list[int], name: str) -> dict[int, Block]:
        """A heading above a section is not the document's title if it has a peer or is a condition."""
        counts = Counter(self.facets.get(n) for n in titles)
        divided = (
            n for n in titles if self._gives_doses(n) or (n in self.facets and counts[self.facets[n]] > 1)
        )
        found = {n: part for n in divided if (part := self._part_above(n, start))}
        kinds = Counter(map(type_of, {id(part): part for part in found.values()}.values()))
        return {
            title: part
            for title, part in found.items()
            if name.lower() not in part.text.lower()
            and (kinds[type_of(part)] > 1 or self._states_condition(part))
        }

    def _people_above(self, start: int, first_section: int, parts: list[Block]) -> tuple[str, ...]:
        """ "Neonatal" in the title of the book, of the chapter or of the document, if it names no others."""
        title, before = (
            self.blocks[max(0, start - 1)],
            bisect_left(self._unknown, start - 1) if self.level or not self.facets else 0,
        )
        earlier = (self.blocks[self._unknown[n]] for n in reversed(range(before)))
        chapters = (block for block in earlier if block.level < title.level)
        cover = self.blocks[: min(3, first_section, next(iter(self.facets), 3))]
        for block in (
            *islice(chapters, 1),
            *(block for block in cover if block.kind in ("heading", "label") and not self._has_peer(block)),
        ):
            text = Text(block.text, self._language)
            people = [
                match for match in self._profile.stated.find(text) if match.value.startswith("population")
            ]
            if people and not any(block is part for part in parts):
                is_one_group = len({match.value for match in people}) == 1
                return (text.said(people[0].places[0], people[-1].places[-1] + 1),) if is_one_group else ()
        return ()

    def _has_peer(self, title: Block) -> bool:
        """Unlike the title of the whole."""
        others = (self.blocks[n] for n in self._unknown if self.blocks[n] is not title)
        return title is not self.blocks[0] and any(type_of(other) == type_of(title) for other in others)

    def _heads_dose(self, block: Block, following: Block) -> bool:
        label, colon, rest = block.text.partition(":")
        is_label = block.kind in ("heading", "label") or (bool(colon) and len(label) < 40)
        stated = self._profile.stated.values(Text(label, self._language)) if is_label else []
        return any(name.startswith("population") for name in stated) and has_dose(rest or following.text)

    def _gives_doses(self, title: int) -> bool:
        return self._profile.facet(self.facets.get(title, "")).measured

    def names_people(self, block: Block) -> bool:
        stated = self._profile.stated.values(Text(block.text, self._language))
        return any(name.startswith("population") for name in stated)

    def _states_condition(self, block: Block) -> bool:
        return bool(self._profile.stated.find(Text(block.text, self._language)))

    def _part_above(self, title: int, start: int) -> Block | None:
        """The heading under which a section stands, as "Dose" may under "Children"."""
        block = self.blocks[title]
        for index in reversed(range(start, title)):
            other = self.blocks[index]
            if other.kind not in ("heading", "label") or index in self.facets:
                continue
            is_higher = other.kind == "heading" and (block.kind != "heading" or other.level < block.level)
            is_adjacent = index + 1 == title
            if is_higher and (is_adjacent or self.level is not None or block.kind != "heading"):
                return None if NUMBERED.match(other.text) and _SUBSECTION.match(block.text) else other
            if is_adjacent and self._states_condition(other):
                return other
        return None

    def _opens_section(self, index: int, current: int) -> bool:
        if index not in self.facets:
            return self._opens_unknown_section(index, current)
        block, above = self.blocks[index], self.blocks[current]
        if self._is_label_among_doses(index, current) or self._is_passing_dose(index, current):
            return False
        if self._titles.was_run_in(block) and block.text.isupper() and not self._states_condition(block):
            return True
        if self.are_shouted or (above.text.isupper() and self.level is not None):
            return block.text.isupper() or not above.text.isupper()
        if self.level is not None:
            return block.kind == "heading" and block.level <= self.level
        if above.kind == "heading" and block.kind != "heading":
            return False
        is_subdivision = self.facets[index] in self._profile.facets_of(above.text, self._language)
        return not is_subdivision or block.level <= above.level

    def _opens_unknown_section(self, index: int, current: int) -> bool:
        block, above = self.blocks[index], self.blocks[current]
        if self._titles.was_run_in(block) and block.text.isupper():
            is_alike = (
                self._titles.was_run_in(above) and above.text.isupper() and not self._gives_doses(current)
            )
            return block.marker[:1] in self._bullets or is_alike
        if block.kind != "heading" or _SUBSECTION.match(block.text):
            return False
        if self.are_shouted:
            return block.text.isupper() and block.level <= above.level and bool(NUMBERED.match(block.text))
        if block.level != self.level:
            return False
        if self._states_condition(block):
            is_general = self._gives_doses(current) and not self._states_condition(above)
            return not is_general and self._limits_dose(index)
        # A converter may give every heading one level. The doses are still those of the dose's section.
        ahead = takewhile(lambda n: n not in self.facets, range(index + 1, min(index + 8, len(self.blocks))))
        is_subheading = (
            self.blocks[current + 1].kind == "heading" and self.blocks[current + 1].level == above.level
        )
        return not (
            self._gives_doses(current) and is_subheading and any(has_dose(self.blocks[n].text) for n in ahead)
        )

    def _limits_dose(self, title: int) -> bool:
        """ "Renal impairment" may be a section of its own, far from the doses that it changes."""
        text = "".join(block.text for block in self.blocks[title + 1 : title + 2])
        is_dose = has_dose(text) and (len(text) < 120 or bool(LIMIT.search(text)))
        is_bare_dose = len(text) < 120 and bool(FIGURE_FIRST.match(text)) and has_time(text)
        is_for_some = is_bare_dose or self._states_condition(self.blocks[title])
        return is_dose and title not in self.facets and is_for_some

    def _is_passing_dose(self, index: int, current: int) -> bool:
        """A bare "Dose:" among the interactions or under overdose is another drug's."""
        block = self.blocks[index]
        is_bare = self._titles.was_run_in(block) and plain(block.text) in BARE_DOSE
        facet = self._profile.facet(self.facets.get(current, ""))
        return is_bare and (facet.pairs or self.facets.get(current) in ("overdose", "antidote"))

    def _is_label_among_doses(self, index: int, current: int) -> bool:
        """There "Pregnancy: 5 mg" and "Renal impairment" say whom they are for, and "Dose:" opens nothing."""
        block, above = self.blocks[index], self.blocks[current]
        is_run_in = self._titles.was_run_in(block)
        is_lesser = (is_run_in and not self._titles.was_run_in(above)) or (
            block.kind == "text" and above.kind != "text"
        )
        if not self._gives_doses(current):
            return False
        is_same = self.facets[index] == self.facets[current]
        is_bare = is_same and len(block.text.split()) == 1
        is_unlike = block.kind != "heading" and (block.text, block.kind) != (above.text, above.kind)
        is_under_label = is_same and index == current + 2 and not has_dose(self.blocks[index - 1].text)
        is_under_label &= self.blocks[index - 1].text[-1:] != "." and type_of(block) != type_of(above)
        return (
            is_under_label
            or (is_lesser and self._states_condition(block))
            or (is_bare and (is_run_in or is_unlike))
        )
