"""Monographs that only a drug's name and its doses mark, as in a guideline. No sections start again there."""

import re
from collections.abc import Iterator
from itertools import takewhile

from assay.ask.documents import Block, Draft
from assay.ask.ingest.headings import Headings, Type, reads_as_title, type_of
from assay.ask.ingest.labels import is_statement
from assay.ask.ingest.section_titles import may_be_title
from assay.ask.ingest.titles import (
    ORDINAL,
    drug_and_case,
    drug_named,
    is_strange,
)
from assay.ask.language.quantities import has_dose
from assay.ask.language.words import plain
from assay.ask.profile import Profile
from assay.ask.readers.typography import any_of

_FOR_PEOPLE = re.compile(rf"\b{any_of('age_group')}\b[^.]{{0,30}}\d")
NARROWS = re.compile(rf"{any_of('modifier')} ")
_ILLNESS = re.compile(rf"{any_of('illness')}\b")
COUNT = re.compile(r"(\d{1,3})[.)] ")


def outranks(other: Block, block: Block) -> bool:
    is_as_high = other.level <= block.level and other.text.isupper() >= block.text.isupper()
    return other.kind == "heading" and is_as_high


def drug_of(title: Block, profile: Profile) -> str:
    return (
        drug_and_case(title.text, profile)[0] if title.kind == "heading" else drug_named(title.text, profile)
    )


def names_the_head(title: Block, head: Draft) -> bool:
    names = " ".join([head.entity, *head.aliases]).lower()
    return ORDINAL.sub("", title.text).partition(" ")[0].lower() in names


def _may_be_line(block: Block) -> bool:
    """A plain line with an amount is a dose, or says what the product contains."""
    return (
        may_be_title(block) and len(block.text) < 90 and not (block.kind == "text" and has_dose(block.text))
    )


class DrugTitles:
    def __init__(self, headings: Headings, profile: Profile) -> None:
        self._headings, self._profile = headings, profile
        self._blocks, self._facets = headings.blocks, headings.facets

    def added_to(self, starts: list[int], head: Draft | None) -> list[int]:
        """A dose under a drug's name is that drug's, though no sections start again there."""
        named = list(self._named_drugs(set(starts), head.entity if head else ""))
        is_alone = len(named) == 1 and not starts
        is_the_head = (
            is_alone
            and head
            and (names_the_head(self._blocks[named[0]], head) or named[0] < min(self._facets, default=0))
        )
        kinds = {type_of(self._blocks[n]) for n in named}
        peers = [n for n in range(len(self._blocks)) if kinds and self._is_peer(n, kinds)]
        if len(named) > 1 and all(has_dose(" ".join(b.text for b in self._blocks[n : n + 3])) for n in named):
            peers += (n for n in range(named[0], len(self._blocks) - 1) if self._is_listed_with(n, kinds))
        if any(map(self._heads_box, named)):
            peers += (n for n in range(named[0], len(self._blocks)) if self._heads_card(n, kinds))
        if not named or (
            is_the_head and not any(n > named[0] and self._is_peer(n, kinds, as_drug=True) for n in peers)
        ):
            return starts
        found = {*starts, *named, *peers}
        found = found.union(*map(self._lines_above, found))
        # A heading that ranks with a chapter's is the next chapter's.
        lowest = max(
            (self._blocks[n].level for n in found - {*named, *peers} if self._blocks[n].kind == "heading"),
            default=0,
        )
        chapters = (
            n for n, block in enumerate(self._blocks) if block.kind == "heading" and block.level <= lowest
        )
        return sorted(found.union(n for n in chapters if n not in self._facets))

    def _is_listed_with(self, index: int, titles: set[Type]) -> bool:
        """In a list of drugs, a line that is set as their names are and names no illness is one more."""
        block, following = self._blocks[index : index + 2]
        is_alike = block.kind == "label" and type_of(block) in titles and index not in self._facets
        is_name = is_alike and not _ILLNESS.search(block.text) and self._headings.could_title(block.text)
        return (
            is_name
            and has_dose(following.text)
            and not NARROWS.match(block.text)
            and not is_statement(block.text)
        )

    def _heads_box(self, index: int) -> bool:
        return self._blocks[index].box not in (0, self._blocks[index - 1].box if index else 0)

    def _heads_card(self, index: int, titles: set[Type]) -> bool:
        """Where a drug has a box to itself, so has each other."""
        block = self._blocks[index]
        is_alike = self._heads_box(index) and type_of(block) in titles and index not in self._facets
        return is_alike and _may_be_line(block) and not self._headings.names_people(block)

    def _named_drugs(self, starts: set[int], entity: str) -> Iterator[int]:
        enclosed, facet = self._headings.within_numbered_sections(), ""
        owner: Block | None = None
        for index, block in enumerate(self._blocks):
            facet = "" if index in starts else self._facets.get(index, facet)
            is_name = _may_be_line(block) and (block.text == entity or drug_of(block, self._profile))
            is_new = is_name and index not in enclosed and index not in starts
            if is_new and self._has_own_doses(index, owner or Block(entity), bool(facet)):
                yield index
                owner, facet = block, ""
            elif index in starts or (is_name and not owner and not facet):
                owner = block

    def _has_own_doses(self, title: int, owner: Block, is_in_section: bool) -> bool:
        """`owner` has the monograph so far. Its brand, or a drug that is given with it, is only a label."""
        block, last = self._blocks[title], min(title + 9, len(self._blocks))
        ahead = takewhile(lambda n: not self._ends_text_of(title, n), range(title + 1, last))
        text = " ".join(self._blocks[n].text for n in ahead)
        name = plain(drug_of(owner, self._profile)).partition(" ")[0]
        is_beneath = owner.kind == "heading" and not outranks(block, owner)
        if not has_dose(text) or not name or not (is_in_section or is_beneath):
            return has_dose(text)
        has_more_sections = any(n > title for n in self._facets) and not self._restarts(title)
        is_combination = (
            type_of(block) == type_of(owner) and block.text != owner.text and drug_of(block, self._profile)
        )
        if is_combination and not is_in_section:
            return True
        if (
            has_more_sections
            or (block.box and is_in_section and not owner.box)
            or name in plain(f"{block.text} {text}")
        ):
            return False
        is_line = not self._headings.was_run_in(block)
        is_peer = owner.kind == "heading" and not is_beneath
        return is_peer or bool(COUNT.match(block.text) or (is_line and _FOR_PEOPLE.search(text)))

    def _ends_text_of(self, title: int, index: int) -> bool:
        block = self._blocks[index]
        is_higher = (
            block.kind == "heading" and index in self._facets and self._blocks[title].kind != "heading"
        )
        return is_higher or (_may_be_line(block) and bool(drug_of(block, self._profile)))

    def _restarts(self, title: int) -> bool:
        """The next section after it has been there before it."""
        following = next(self._blocks[n].text.lower() for n in self._facets if n > title)
        return any(self._blocks[n].text.lower() == following for n in self._facets if title - 200 < n < title)

    def _lines_above(self, title: int) -> Iterator[int]:
        """Title-like lines right above a drug's name are of its chapter, and not the last drug's text."""
        for index in reversed(range(max(0, title - 2), title)):
            block = self._blocks[index]
            is_marked = block.kind != "text" or block.text.isupper() or ORDINAL.match(block.text)
            is_line = may_be_title(block) and reads_as_title(block.text) and not has_dose(block.text)
            if not (is_line and is_marked) or index in self._facets:
                return
            yield index

    def _is_peer(self, index: int, titles: set[Type], *, as_drug: bool = False) -> bool:
        """A heading that ranks with the drugs' names, or above them, ends the last drug.

        So does one strange word that is set as they are.
        """
        block = self._blocks[index]
        word = ORDINAL.sub("", block.text)
        if index in self._facets or (is_strange(word, self._profile) and type_of(block) in titles):
            return index not in self._facets and self._headings.could_title(block.text)
        ranks = (kind != "heading" or block.level <= level for kind, level, _ in titles)
        is_alike = (
            type_of(block) in titles
            and self._headings.could_title(block.text)
            and block.level > self._blocks[0].level
        )
        return block.kind == "heading" and all(ranks) and (is_alike or not as_drug)
