"""Finding the monographs in a flow of blocks."""

import re
from collections import Counter, defaultdict
from dataclasses import replace
from typing import NamedTuple

from assay.ask.answers import Language
from assay.ask.documents import Block, Draft, Section
from assay.ask.ingest.headings import NUMBERED, Headings, Type, reads_as_title, type_of
from assay.ask.ingest.ledger import Ledger
from assay.ask.ingest.section_titles import is_named_outright, may_be_title
from assay.ask.ingest.sections import as_printed
from assay.ask.ingest.titles import ORDINAL, bare_name, name_document, named_by_label, presentable
from assay.ask.language.quantities import has_dose
from assay.ask.language.words import plain
from assay.ask.profile import Profile, looks_like_name

_COUNT = re.compile(r"(\d{1,3})[.)] ")


class _Candidate(NamedTuple):
    """A line that could be a monograph's title."""

    place: int
    block: Block
    between: list[Block]  # it and the next section
    repeated: int  # how many of the next three sections the last monograph had too; 0 unless most
    is_first: bool  # no section stands between it and the last title, or the start
    last: Block | None  # the title of the last monograph


def _outranks(other: Block, block: Block) -> bool:
    is_as_high = other.level <= block.level and other.text.isupper() >= block.text.isupper()
    return other.kind == "heading" and is_as_high


def _is_body_text(block: Block) -> bool:
    return len(block.text) > 150 or (
        block.kind in ("text", "item", "row") and (has_dose(block.text) or block.text.endswith("."))
    )


class Monographs:
    def __init__(self, blocks: list[Block], profile: Profile, language: Language, ledger: Ledger) -> None:
        self._profile, self._ledger = profile, ledger
        self._headings = Headings(blocks, profile, language)
        self._blocks, self._facets = self._headings.blocks, self._headings.facets

    def drafts(self, title: str, file_stem: str) -> list[Draft]:
        starts, first = self._starts(), min(self._facets, default=len(self._blocks))
        is_labelled = any(
            self._label_after(n) is not None or is_named_outright(self._blocks[n]) for n in starts
        )
        head = name_document(self._blocks, first, title, self._profile)
        if bare := [] if is_labelled else self._titles_without_sections(head):
            starts = sorted({*starts, *bare})
        elif head and not is_labelled and all(self._names(head, start) for start in starts if start > first):
            starts = []
        elif not (head and first and self._names(head, first - 1)):
            starts = sorted(self._first_title(starts, first) + starts)
        if not starts or (first < starts[0] and not is_labelled):
            draft = head or Draft(presentable(file_stem.replace("_", " ")), [])
            opening = [
                replace(draft, sections=self._sections(0, [*starts, len(self._blocks)][0], draft.entity))
            ]
        else:
            opening = self._front_matter(starts[0], file_stem)
        drafts = list(map(self._draft, starts, [*starts[1:], len(self._blocks)]))
        self._place_in_chapters(dict(zip(starts, drafts, strict=True)))
        return opening + drafts

    def _place_in_chapters(self, drafts: dict[int, Draft]) -> None:
        """Where one drug has doses in several chapters, the chapters are what they are given for."""
        above: list[int] = []
        dosed: list[tuple[int, Section]] = []
        chapters: dict[str, set[int]] = defaultdict(set)
        for index, block in enumerate(self._blocks):
            if block.kind == "heading":
                above = [n for n in above if self._blocks[n].level < block.level]
            is_in_chapter = index in drafts and bool(above) and above[-1] in drafts
            if is_in_chapter and not self._names_a_drug(self._blocks[above[-1]].text):
                for section in drafts[index].sections:
                    if self._profile.facet(section.kind).measured:
                        dosed.append((above[-1], section))
                        chapters[drafts[index].entity].add(above[-1])
            above += [index] * (block.kind == "heading")
        dosed = dosed if any(len(own) > 1 for own in chapters.values()) else []
        for chapter, section in dosed:
            section.above = (ORDINAL.sub("", self._blocks[chapter].text), *section.above)
        for start in sorted(drafts.keys() - {chapter for chapter, _ in dosed}):
            if not any(section.blocks for section in drafts[start].sections):
                self._ledger.drop(drafts[start].printed, "headings with no text under them")
                drafts[start].printed = ""

    def _front_matter(self, end: int, file_stem: str) -> list[Draft]:
        """A book's opening chapters are no drug's text."""
        if end > 20 or any(has_dose(block.text) and block.kind != "heading" for block in self._blocks[:end]):
            return [Draft(file_stem, self._sections(0, end, file_stem))]
        self._drop(self._blocks[:end], "text before the first monograph")
        return []

    def _draft(self, start: int, end: int) -> Draft:
        name, _, gloss = ORDINAL.sub("", self._blocks[start].text).partition(" (")
        name, gloss = presentable(name), presentable(gloss)
        is_name = bool(gloss) and plain(gloss.split()[0]).strip("),") not in self._profile.naming.suffixes
        aliases = [*(self._label_after(start) or []), *[gloss.rstrip(")")] * is_name]
        product = name if has_dose(name) else ""  # "Alfazine 10 mg tablets"
        name = (product and bare_name(name, self._profile)) or name
        sections = self._sections(start + 1, end, name)
        return Draft(name, sections, aliases, product, as_printed(self._blocks[start]))

    def _names(self, head: Draft, start: int) -> bool:
        names = " ".join([head.entity, *head.aliases]).lower()
        return ORDINAL.sub("", self._blocks[start].text).partition(" ")[0].lower() in names

    def _sections(self, start: int, end: int, name: str) -> list[Section]:
        """Without a table of contents, which has the same numbered headings, and comes first."""
        sections, kept = self._headings.sections(start, end, name), []
        last = {section.title: section for section in sections if NUMBERED.match(section.title)}
        for section in sections:
            if last.get(section.title, section) is section or any(map(_is_body_text, section.blocks)):
                kept.append(section)
            else:
                self._drop([Block(section.printed), *section.blocks], "the table of contents")
        return kept

    def _drop(self, blocks: list[Block], reason: str) -> None:
        self._ledger.drop(" ".join(map(as_printed, blocks)), reason)

    def _starts(self) -> list[int]:
        """The titles of the monographs, and of the chapters and appendices that end one."""
        kind, starts, seen = self._title_type(), list[int](), set[str]()
        drug: Block | None = None  # the heading that is open, if it names a drug
        enclosed = self._headings.within_numbered_sections()
        for index, block in enumerate(self._blocks):
            if index in enclosed and index not in self._facets and not self._names_a_drug(block.text):
                continue
            is_heading = block.kind == "heading" and index not in self._facets
            is_peer = is_heading and kind is not None and block.level <= kind[1] + bool(block.pages)
            if is_heading and (drug is None or block.level <= drug.level):
                drug = block if self._names_a_drug(block.text) else None
            elif is_heading and self._is_part_of_drug(index):
                continue
            if (
                is_peer
                or self._is_counted_on(index, starts)
                or self._opens_entity(index, seen, self._blocks[starts[-1]] if starts else None)
            ):
                starts.append(index)
                seen = set()
            elif index in self._facets:
                seen.add(self._facets[index])
        return starts

    def _is_counted_on(self, index: int, starts: list[int]) -> bool:
        """After the titles "1." and "2.", "3." is one, unless something between has started a count anew."""
        block = self._blocks[index]
        own, last = _COUNT.match(block.text), _COUNT.match(self._blocks[starts[-1]].text) if starts else None
        if not (own and last and int(own[1]) == int(last[1]) + 1 and self._headings.could_title(block.text)):
            return False
        between = self._blocks[starts[-1] + 1 : index]
        is_alike = type_of(block) == type_of(self._blocks[starts[-1]]) and index not in self._facets
        return is_alike and not any(_COUNT.match(other.text) for other in between)

    def _titles_without_sections(self, head: Draft | None) -> list[int]:
        """Lines of one type, each above a dose, are titles if one is a drug's name and none stands above."""
        blocks, could_title = self._blocks[: min(self._facets, default=None)], self._headings.could_title
        lines = [n for n, block in enumerate(blocks) if may_be_title(block) and could_title(block.text)]
        names = [n for n in lines if self._names_a_drug(ORDINAL.sub("", blocks[n].text).split()[0])]
        names = names or [n for n in lines if head and blocks[n].text.lower() == head.entity.lower()]
        if not names:
            return []
        kind = type_of(blocks[names[0]])
        titles = [n for n in lines if type_of(blocks[n]) == kind and self._heads_dose(n)]
        if len(titles) < 2 or names[0] not in titles:
            return []
        # What stands higher ends the last of them.
        headings = (n for n in lines if blocks[n].kind == "heading")
        return titles + [n for n in headings if kind[0] != "heading" or blocks[n].level < kind[1]]

    def _first_title(self, starts: list[int], first: int) -> list[int]:
        """The line before the first section is a title too, if it is set like the next."""
        later = [start for start in starts if start > first]
        if not later or not first or first - 1 in starts:
            return []
        line = self._blocks[first - 1]
        is_alike = type_of(line) == type_of(self._blocks[later[0]]) and self._headings.could_title(line.text)
        return [first - 1] * is_alike

    def _heads_dose(self, index: int) -> bool:
        """One follows closely, and before any other line that is set like it and could be a title."""
        for other in self._blocks[index + 1 : index + 4]:
            if has_dose(other.text):
                return True
            if type_of(other) == type_of(self._blocks[index]) and self._headings.could_title(other.text):
                break
        return False

    def _names_a_drug(self, title: str) -> bool:
        """One, and not a class in the plural."""
        return any(looks_like_name(word, self._profile) and word[-1] not in "sS" for word in title.split())

    def _is_part_of_drug(self, index: int) -> bool:
        """Under a drug's name, "Endocarditis" may have sections of its own."""
        block = self._blocks[index]
        is_orderly = self._headings.level is not None and block.level < self._headings.level
        return is_orderly and not self._names_a_drug(block.text) and self._label_after(index) is None

    def _title_type(self) -> Type | None:
        """That of the lines at which the sections start again, if it is kept for them."""
        headings, opening, restarted, seen = self._headings, Counter[Type](), set[Type](), set[str]()
        title: Block | None = None
        for index, block in enumerate(self._blocks):
            if index in self._facets:
                if title and type_of(title) not in headings.types and headings.could_title(title.text):
                    opening[type_of(title)] += 1
                    restarted |= {type_of(title)} if self._facets[index] in seen else set()
                seen.add(self._facets[index])
                title = None
            elif block.kind == "heading":
                title = block
            elif title and len(block.text) > 400:
                title = None
        usual = (kind for kind, count in opening.most_common() if count > 1 and kind in restarted)
        return next((kind for kind in usual if kind[1] < headings.top), None)

    def _label_after(self, index: int) -> list[str] | None:
        following = [block for block in self._blocks[index + 1 : index + 4] if block.kind != "cut"]
        return named_by_label(following[0].text, self._profile) if following else None

    def _opens_entity(self, index: int, seen: set[str], last: Block | None) -> bool:
        """`seen` are the sections since `last`, which is the title of the monograph before."""
        block = self._blocks[index]
        if not may_be_title(block) or len(block.text) > 90:
            return False
        if self._label_after(index) is not None:
            return block.kind != "text" or block.text[-1] != "."
        if is_named_outright(block):
            return any(n in self._facets for n in range(index + 1, index + 4))
        if index in self._facets or not reads_as_title(block.text):
            return False
        ahead = [n for n in range(index + 1, index + 80) if n in self._facets][:3]
        if not ahead:
            return False
        again = [self._facets[n] in seen for n in ahead]
        repeated = sum(again) if again[0] and sum(again) >= min(2, len(again)) else 0
        line = _Candidate(index, block, self._blocks[index + 1 : ahead[0]], repeated, not seen, last)
        rules = [self._is_set_like_last_title, self._repeats_opening]
        # A numbered line may as well be the last of a table of contents.
        rules += [] if re.match(r"\d+(?:\.\d| )", block.text) else [self._heads_restart, self._is_named_title]
        return any(rule(line) for rule in rules)

    def _is_set_like_last_title(self, line: _Candidate) -> bool:
        if not line.repeated or line.last is None:
            return False
        kind = type_of(line.last)
        is_alike = type_of(line.block) == kind and kind not in map(type_of, line.between)
        is_own_type = kind not in self._headings.types and line.last.kind == "heading"
        return is_alike and (is_own_type or not line.between)

    def _repeats_opening(self, line: _Candidate) -> bool:
        """It stands before its sections as the first title does, whatever either is called."""
        first = min(self._facets)
        if not line.repeated or line.between or not first:
            return False
        block, title = line.block, self._blocks[first - 1]
        is_marked = (
            block.kind != "text"
            or ORDINAL.match(block.text)
            or self._facets[line.place + 1] == self._facets[first]
        )
        are_names = self._headings.could_title(title.text) and self._headings.could_title(block.text)
        return type_of(block) == type_of(title) and bool(is_marked) and are_names and block.text != title.text

    def _heads_restart(self, line: _Candidate) -> bool:
        """It stands out, and right after it several sections come again."""
        stands_out = line.block.kind != "text" and not line.between
        return stands_out and line.repeated > 1 and self._headings.could_title(line.block.text)

    def _is_named_title(self, line: _Candidate) -> bool:
        """The less its type shows, the more it must read as a new name."""
        index, block, between, repeated, is_first, last = line
        headings, restarts = self._headings, bool(repeated)
        if not headings.could_name(block.text) or any(_outranks(other, block) for other in between):
            return False
        if block.kind == "text":
            return not between and (restarts or is_first) and self._is_name(index, is_fresh=restarts)
        if headings.level is not None and block.kind == "heading" and block.level < headings.level:
            is_marked_up = not block.pages or block.pages[0].number is None
            return is_marked_up or self._is_name(index, is_fresh=restarts)
        if block.text.isupper() and not headings.are_shouted:
            opens_sections = block.kind == "heading" and (restarts or is_first)
            return opens_sections or (len(between) < 4 and self._is_name(index))
        # An interacting drug's name may head the last paragraph of its section.
        is_near = len(between) < 3 and (not between or block.text.isupper())
        opens_sections = restarts or (is_first and last is None)
        return opens_sections and is_near and self._is_name(index, is_fresh=not between)

    def _is_name(self, index: int, *, is_fresh: bool = False) -> bool:
        """`is_fresh` where the sections start again, though the last monograph may have named this drug."""
        first = ORDINAL.sub("", self._blocks[index].text).split()[0].lower()
        following = " ".join(
            block.text for block in self._blocks[index + 1 : index + 30] if block.kind != "heading"
        )
        before = " ".join(
            block.text for block in self._blocks[max(0, index - 60) : index] if block.kind != "heading"
        )
        # A word that the text before it also uses is no new name.
        fresh = is_fresh or first not in before.lower()
        return fresh and (looks_like_name(first, self._profile) or following.lower().count(first) > 1)
