"""Finding the monographs in a flow of blocks."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice, pairwise
from typing import NamedTuple

from assay.ask.answers import Language
from assay.ask.documents import Block, Draft, Section
from assay.ask.ingest.chapters import Titled, in_chapters
from assay.ask.ingest.drug_titles import COUNT, NARROWS, DrugTitles, drug_of, names_the_head, outranks
from assay.ask.ingest.headings import NUMBERED, Headings, Type, reads_as_title, type_of
from assay.ask.ingest.ledger import Ledger
from assay.ask.ingest.section_titles import is_named_outright, may_be_title
from assay.ask.ingest.sections import as_printed
from assay.ask.ingest.titles import (
    ORDINAL,
    bare_name,
    drug_and_case,
    is_dose_line,
    may_name_drug,
    name_document,
    named_by_label,
    presentable,
)
from assay.ask.language.quantities import has_dose
from assay.ask.language.words import plain
from assay.ask.profile import Profile, looks_like_name
from assay.ask.readers.typography import any_of

_DATE = re.compile(r" \d\d?[-/](?: ?\w{1,3}[-/] ?\d{2,4})?$")
_CONTINUED = re.compile(rf"{any_of('continued')}\b")
_RELEASE = re.compile("[cemsx]r|xl|la")


class _Candidate(NamedTuple):
    """A line that could be a monograph's title."""

    place: int
    block: Block
    between: list[Block]  # it and the next section
    repeated: int  # how many of the next three sections the last monograph had too; 0 unless most
    is_first: bool  # no section stands between it and the last title, or the start
    last: Block | None  # the title of the last monograph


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
        if related := self._related_titles(first):
            starts = sorted({*starts, *related})
        elif (
            head
            and not is_labelled
            and all(names_the_head(self._blocks[start], head) for start in starts if start > first)
        ):
            starts = []
        elif (
            not (head and first and names_the_head(self._blocks[first - 1], head))
            or min(starts, default=first) < first
        ):
            starts = sorted(self._first_title(starts, first) + starts)
        starts = starts if is_labelled else DrugTitles(self._headings, self._profile).added_to(starts, head)
        starts = list(self._without_cases(starts))
        if not starts or (first < starts[0] and not is_labelled):
            draft = head or Draft(presentable(file_stem.replace("_", " ")), [])
            opening = [
                replace(draft, sections=self._sections(0, [*starts, len(self._blocks)][0], draft.entity))
            ]
        else:
            opening = self._front_matter(starts[0], file_stem)
        drafts = self._drafts_at(starts)
        parts = [Titled(self._blocks[start], draft) for start, draft in zip(starts, drafts, strict=True)]
        return opening + in_chapters(
            self._blocks[: min(first, *starts)] if starts else [],
            parts,
            file_stem,
            self._profile,
            self._ledger,
        )

    def _drafts_at(self, starts: list[int]) -> list[Draft]:
        """A section that outranks a drug's name goes back to the drug whose name outranks the section."""
        drafts: dict[int, Draft] = {}
        for start, end in pairwise([*starts, len(self._blocks)]):
            back = next((n for n in range(start, end) if n in self._facets and self._is_above(n, start)), end)
            outer = (n for n in reversed(drafts) if back < end and self._is_above(n, back))
            owner = next((drafts[n] for n in islice(outer, 1) if self._is_resumed(n, start, back)), None)
            drafts[start] = self._draft(start, back if owner else end)
            if owner:
                owner.sections += self._sections(back, end, owner.entity)
        return list(drafts.values())

    def _is_resumed(self, title: int, aside: int, section: int) -> bool:
        """A converter's levels are too uneven to show it."""
        levels = {self._blocks[n].level for n in self._facets if title < n < aside}
        return levels == {self._blocks[section].level} and bool(drug_of(self._blocks[title], self._profile))

    def _is_above(self, first: int, second: int) -> bool:
        """By the levels of marked headings, which a PDF has not."""
        upper, lower = self._blocks[first], self._blocks[second]
        return upper.kind == lower.kind == "heading" and upper.level < lower.level < 7

    def _without_cases(self, starts: list[int]) -> Iterator[int]:
        """Within a monograph's sections, a line needs more to be a title."""
        last = -1
        for start, end in pairwise([*starts, len(self._blocks)]):
            section = max((n for n in range(last + 1, start) if n in self._facets), default=None)
            title = self._blocks[max(0, last)]
            if section is None or not (
                self._is_case(start, end, section, title) or self._is_aside(start, last)
            ):
                yield (last := start)

    def _is_aside(self, start: int, last: int) -> bool:
        """It is set lower than the drug's name, and the drug's sections go on after it."""
        block, title = self._blocks[start], self._blocks[max(0, last)]
        is_lower = block.kind != "heading" or (
            block.level > title.level + 1 and any(p.number for p in block.pages)
        )
        if title.kind != "heading" or not is_lower or self._label_after(start) is not None:
            return False
        end = next(
            (n for n in range(start, len(self._blocks)) if outranks(self._blocks[n], title)),
            len(self._blocks),
        )
        before, after = (
            {self._blocks[n].text.lower() for n in span if n in self._facets}
            for span in (range(last + 1, start), range(start, end))
        )
        return (
            before.isdisjoint(after)
            and (bool(after) or not drug_of(block, self._profile))
            and bool(drug_of(title, self._profile) or self._title_type == type_of(title))
        )

    def _is_case(self, start: int, end: int, section: int, title: Block) -> bool:
        """Where levels mean nothing, "Children" is set as a drug's name is. Among doses it names no drug."""
        block = self._blocks[start]
        is_among_doses = self._profile.facet(self._facets[section]).measured and block.level >= title.level
        if not is_among_doses or drug_of(block, self._profile) or self._label_after(start) is not None:
            return False
        has_sections = start + 1 in self._facets and self._headings.could_name(block.text)
        is_first = not any(has_dose(other.text) for other in self._blocks[section:start])
        is_subdivided = any(type_of(other) == type_of(block) for other in self._blocks[section + 1 : start])
        is_for_some = not self._headings.could_name(block.text) and end > start + 1
        return not has_sections and (is_first or is_for_some or is_subdivided)

    def _front_matter(self, end: int, file_stem: str) -> list[Draft]:
        """A book's opening chapters are no drug's text."""
        if end > 20 or any(has_dose(block.text) and block.kind != "heading" for block in self._blocks[:end]):
            return [Draft(file_stem, self._sections(0, end, file_stem))]
        self._drop(self._blocks[:end], "text before the first monograph")
        return []

    def _draft(self, start: int, end: int) -> Draft:
        name, _, gloss = _DATE.sub("", ORDINAL.sub("", self._blocks[start].text)).rstrip(": ").partition(" (")
        name, gloss = presentable(name), "" if _CONTINUED.match(gloss) else presentable(gloss)
        is_name = bool(gloss) and plain(gloss.split()[0]).strip("),") not in self._profile.naming.suffixes
        aliases = [*(self._label_after(start) or []), *[gloss.rstrip(")")] * is_name]
        product = name if has_dose(name) else ""  # "Alfazine 10 mg tablets"
        name = presentable(bare_name(name, self._profile) if product else "") or name
        drug, cases = drug_and_case(self._blocks[start].text, self._profile)
        if drug and (cases or not name.lower().startswith(drug.lower()[:4])):
            name, aliases = drug, [alias for alias in aliases if alias not in cases]
        sections = self._sections(start + 1, end, name)
        for section in sections:
            section.above += tuple(cases) * self._profile.facet(section.kind).measured
        return Draft(name, sections, aliases, product, as_printed(self._blocks[start]))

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
        kind, starts, seen = self._title_type, list[int](), set[str]()
        drug: Block | None = None  # the heading that is open, if it names a drug
        enclosed = self._headings.within_numbered_sections()
        for index, block in enumerate(self._blocks):
            if index in enclosed and index not in self._facets and not self._names_a_drug(block.text):
                continue
            if self._headings.is_subsection(index):
                continue
            if drug and block.kind == "heading" and NARROWS.match(block.text) and not outranks(block, drug):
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
        own, last = COUNT.match(block.text), COUNT.match(self._blocks[starts[-1]].text) if starts else None
        if not (own and last and int(own[1]) == int(last[1]) + 1 and self._headings.could_title(block.text)):
            return False
        between = self._blocks[starts[-1] + 1 : index]
        is_alike = type_of(block) == type_of(self._blocks[starts[-1]]) and index not in self._facets
        return is_alike and not any(COUNT.match(other.text) for other in between)

    def _related_titles(self, first: int) -> list[int]:
        """Headings that rank with the first drug's, and name another drug, combination or product."""
        names = {
            index: frozenset(filter(self._is_telling, re.findall(r"\w+", plain(block.text))))
            for index, block in enumerate(self._blocks)
            if block.kind == "heading"
            and index not in self._facets
            and may_name_drug(block.text.partition(" ")[0], self._profile)
        }
        title = next((index for index in names if index < first), None)
        if title is None:
            return []
        own, top = self._blocks[title], self._headings.top
        ranked = (
            n
            for n in names
            if outranks(self._blocks[n], own) or (self._blocks[n].level <= top and n + 1 in self._facets)
        )
        others = [n for n in ranked if n > first and not names[n] <= names[title] and self._has_dose_after(n)]
        return [title, *others] if others else []

    def _is_telling(self, word: str) -> bool:
        return (
            may_name_drug(word, self._profile)
            or word in self._profile.naming.variants
            or word in ("with", "and", "va")
            or bool(_RELEASE.fullmatch(word))
        )

    def _has_dose_after(self, title: int) -> bool:
        ahead = range(title + 1, min(title + 12, len(self._blocks)))
        return any(self._profile.facet(self._facets.get(n, "")).measured for n in ahead)

    def _first_title(self, starts: list[int], first: int) -> list[int]:
        """The line before the first section is a title too, if it is set like the next."""
        later = [start for start in starts if start > first]
        if not later or not first or first - 1 in starts:
            return []
        line = self._blocks[first - 1]
        is_alike = type_of(line) == type_of(self._blocks[later[0]]) and self._headings.could_title(line.text)
        return [first - 1] * is_alike

    def _names_a_drug(self, title: str) -> bool:
        """One, and not a class in the plural."""
        return any(looks_like_name(word, self._profile) and word[-1] not in "sS" for word in title.split())

    def _is_part_of_drug(self, index: int) -> bool:
        """Under a drug's name, "Endocarditis" may have sections of its own."""
        block = self._blocks[index]
        is_orderly = self._headings.level is not None and block.level < self._headings.level
        return is_orderly and not self._names_a_drug(block.text) and self._label_after(index) is None

    @cached_property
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
        if not may_be_title(block) or len(block.text) > 90 or (block.kind == "text" and is_dose_line(block)):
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
        is_near = ahead[0] <= index + (1 if repeated < 2 else 3)
        if any(again) and is_near and self._is_new_drug(block, last):
            return True
        line = _Candidate(index, block, self._blocks[index + 1 : ahead[0]], repeated, not seen, last)
        rules = [self._is_set_like_last_title, self._repeats_opening]
        # A numbered line may as well be the last of a table of contents.
        rules += [] if re.match(r"\d+(?:\.\d| )", block.text) else [self._heads_restart, self._is_named_title]
        return any(rule(line) for rule in rules)

    def _is_new_drug(self, block: Block, last: Block | None) -> bool:
        title = last or self._blocks[0]
        is_as_loud = block.text.partition(" ")[0].isupper() >= title.text.isupper()
        return is_as_loud and drug_of(block, self._profile) not in ("", drug_of(title, self._profile))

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
        if not headings.could_name(block.text) or any(outranks(other, block) for other in between):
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
