"""In a guideline, what stands above and around the drugs says what their doses are for."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from assay.ask.documents import EMPTY_HEADINGS, Block, Draft, Governor
from assay.ask.ingest.headings import type_of
from assay.ask.ingest.ledger import Ledger
from assay.ask.ingest.notices import MAX_NOTICES, is_notice, sentences_of
from assay.ask.ingest.remarks import is_regimen
from assay.ask.ingest.titles import GUIDELINE, ORDINAL, drug_and_case, is_everyday, may_name_drug
from assay.ask.language.quantities import has_dose
from assay.ask.language.words import Text, language_of
from assay.ask.profile import Profile
from assay.ask.readers.typography import any_of, is_dangling

MAX_DRUGS = 40  # more make a formulary, whose chapters are classes of drugs
MAX_GENERAL = 12  # blocks; more make a chapter with a subject of its own

_LEADS_ON = re.compile(rf"^{any_of('leading_on')}\b")
_ON_ALL_DRUGS = re.compile(rf"\b{any_of('all_drugs')}\b")
_CLASS = re.compile(rf"\b{any_of('drug_class')}\b")


class Titled(NamedTuple):
    title: Block
    draft: Draft

    @property
    def blocks(self) -> list[Block]:
        return [block for section in self.draft.sections for block in section.blocks]

    @property
    def has_regimen(self) -> bool:
        return any(is_regimen(block.text) for block in self.blocks)

    @property
    def name(self) -> str:
        return ORDINAL.sub("", self.title.text).rstrip(": ")

    @property
    def type(self) -> tuple[object, ...]:
        """With the form of its number: "II.", "2." and "2.1" are of different ranks."""
        number = ORDINAL.match(self.title.text)
        return *type_of(self.title), re.sub(r"\d+", "1", re.sub("[IVX]+", "I", number[0])) if number else ""


def in_chapters(
    front: list[Block], parts: list[Titled], file_stem: str, profile: Profile, ledger: Ledger
) -> list[Draft]:
    """`front` is what stands before the first title. Each drug's doses get the chapters above them."""
    guideline = _Guideline(front, parts, profile)
    drugs = guideline.drugs
    used = {id(chapter) for drug in guideline.by_use for chapter in guideline.conditions(drug)}
    for drug in guideline.by_use:
        guideline.place(drug)
    for part in parts:
        if not part.blocks and id(part) not in used:
            ledger.drop(part.draft.printed, EMPTY_HEADINGS)
            part.draft.printed = ""
        elif id(part) not in guideline.paths and 0 < len(drugs) < MAX_DRUGS and is_everyday(part.name):
            part.draft.entity = file_stem
    return [part.draft for part in parts]


class _Guideline:
    def __init__(self, front: list[Block], parts: list[Titled], profile: Profile) -> None:
        self._front, self._parts, self._profile = front, parts, profile
        named = {id(part) for part in parts if _is_drug(part, profile)}
        types = {part.type for part in parts if id(part) in named}
        self.drugs = [
            part for part in parts if id(part) in named or (part.type in types and part.has_regimen)
        ]
        self.paths = _paths(parts, set(map(id, self.drugs)))
        self.by_use = self.drugs if self._is_by_use() else []
        placed = {*self.paths, *(id(chapter) for path in self.paths.values() for chapter in path)}
        self._general = [part.blocks for part in parts if id(part) not in placed]
        self._lead_ins = {id(part): _lead_in(before) for before, part in pairwise(parts)}
        self._cases = {chapter.name.lower() for drug in self.by_use for chapter in self.conditions(drug)}

    def _is_by_use(self) -> bool:
        """It has few drugs, or one of them in several chapters."""
        chapters: dict[str, set[int]] = defaultdict(set)
        for drug in self.drugs:
            chapters[drug.draft.entity].update(map(id, self.paths[id(drug)][-1:]))
        return len(self.drugs) <= MAX_DRUGS or any(len(own) > 1 for own in chapters.values())

    def conditions(self, drug: Titled) -> list[Titled]:
        return [each for each in self.paths[id(drug)] if _is_condition(each, self._parts, self._profile)]

    def place(self, drug: Titled) -> None:
        names, notes = [chapter.name for chapter in self.conditions(drug)], tuple(self._notes(drug))
        for section in drug.draft.sections:
            if self._profile.facet(section.kind).measured:
                own = (
                    said for said in section.above if not any(said.lower() in case for case in self._cases)
                )
                section.above, section.notices = (*names, *own), notes

    def _notes(self, drug: Titled) -> Iterator[Governor]:
        """The guideline's title, what its general text says, and the words around the drug's own."""
        path, conditions = self.paths[id(drug)], set(map(id, self.conditions(drug)))
        titles = [block.text for block in self._front[:2] if block.kind != "text"]
        titles += (chapter.name for chapter in path if id(chapter) not in conditions)
        around = [self._front, *(chapter.blocks for chapter in path), *self._general]
        notices = [*filter(GUIDELINE.search, titles), *_said_of(drug.draft, around, self._profile)]
        yield from (Governor("note", notice) for notice in notices[:MAX_NOTICES])
        yield from self._lead_ins.get(id(drug), ())
        if drug is not self.drugs[-1]:
            closing = [block for block in self.drugs[-1].blocks[-1:] if _ON_ALL_DRUGS.search(block.text)]
            for said in _said_of(drug.draft, [closing], self._profile):
                yield Governor("note", said, sure=False)


def _is_drug(part: Titled, profile: Profile) -> bool:
    """By its name, by sections of its own, or by having doses and a name that is no everyday word."""
    sections = [section for section in part.draft.sections if section.kind and section.blocks]
    is_dosed = any(profile.facet(section.kind).measured for section in sections)
    has_sections = any(section.printed for section in sections)
    return (
        bool(drug_and_case(part.name, profile)[0] and part.blocks)
        or has_sections
        or (is_dosed and not is_everyday(part.name))
    )


def _paths(parts: list[Titled], drugs: set[int]) -> dict[int, list[Titled]]:
    """The chapters above each drug, by its id. One ends at the next title of its own type, or a higher."""
    paths: dict[int, list[Titled]] = {}
    above: list[Titled] = []
    for part in parts:
        ended = (n for n, chapter in enumerate(above) if _ends(part, chapter))
        above = above[: next(ended, None)]
        if id(part) in drugs:
            paths[id(part)] = above
        else:
            above = [*above, part]
    return paths


def _ends(part: Titled, chapter: Titled) -> bool:
    are_headings = part.title.kind == chapter.title.kind == "heading"
    is_higher = are_headings and part.title.level < chapter.title.level
    return is_higher or part.type == chapter.type


def _is_condition(chapter: Titled, parts: list[Titled], profile: Profile) -> bool:
    """Unlike the title of the whole, and a class of drugs."""
    name = chapter.name
    has_peer = any(other is not chapter and other.type == chapter.type for other in parts)
    is_stated = bool(profile.stated.find(Text(name, language_of(name))))
    return (has_peer or chapter is not parts[0]) and (
        is_stated or (len(name) > 3 and not _CLASS.search(name))
    )


def _lead_in(before: Titled) -> list[Governor]:
    """The last words before a drug's name may lead in to it: "If that fails, change to:"."""
    last = next((block for block in before.blocks[-1:] if block.kind in ("text", "label")), Block("."))
    sentence = last.text.rpartition(". ")[2]
    is_open = sentence[-1] == ":" or is_dangling(sentence) or bool(_LEADS_ON.search(sentence))
    return (
        [Governor("note", sentence, sure=sentence[-1] == ":")] if is_open and not has_dose(sentence) else []
    )


def _said_of(drug: Draft, around: list[list[Block]], profile: Profile) -> list[str]:
    """The limits and restrictions in the general text, unless they name other drugs only."""
    found = []
    for said in sentences_of(b.text for blocks in around if len(blocks) <= MAX_GENERAL for b in blocks):
        names = {word.lower() for word in re.findall(r"\w+", said) if may_name_drug(word, profile)}
        is_on_it = not names or drug.entity.lower().partition(" ")[0] in names
        if (
            is_on_it
            and not is_regimen(said)
            and (is_notice(said, profile) or (said[-1] == "." and _is_for_some(said, profile)))
        ):
            found.append(said)
    return found


def _is_for_some(sentence: str, profile: Profile) -> bool:
    stated = profile.stated.values(Text(sentence, language_of(sentence)))
    return not has_dose(sentence) and any(name.startswith("population") for name in stated)
