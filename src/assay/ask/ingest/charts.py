"""A chart or a guideline names a drug in each row, column, label or sentence.

Each drug gets a document, with the text around it that names no other. In a monograph such a dose stays where
it is, in doubt.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby

from assay.ask.documents import CELL_BREAK, Document, Draft, Passage
from assay.ask.ingest.remarks import is_regimen
from assay.ask.ingest.section_titles import DRUG_COLUMN
from assay.ask.ingest.titles import bare_name, drug_named, may_name_drug, presentable
from assay.ask.language.quantities import has_dose
from assay.ask.language.words import plain
from assay.ask.profile import Profile, looks_like_name

MAX_NAME = 4  # words

# A word right before an amount, or parted from it by a route or a colon
_BEFORE_AMOUNT = re.compile(
    r"\b([A-Za-z]{5,})(?=(?: \([^()]*\))?:?(?: (?!or |and |hoặc |và )[^\W\d]{2,12}){0,2}:? (\d.{0,16}))"
)

Owned = tuple[str, Passage]  # with an empty name, if it is no one drug's


def by_drug(draft: Draft, document: Document, profile: Profile) -> Iterator[tuple[Draft, Document]]:
    """Any other document comes back whole."""
    if _is_monograph(draft, document, profile):
        passages = (_doubted_if_anothers(passage, draft, profile) for passage in document.passages)
        yield draft, replace(document, passages=tuple(passages))
        return
    owned = list(_owned(document.passages, profile))
    names = {name: plain(name.split()[0]) for name, _ in owned if name}
    if not any(name and has_dose(passage.text) for name, passage in owned):
        yield draft, document
        return
    for name, word in names.items():
        own = [passage for owner, passage in owned if owner == name]
        passages = (
            passage._replace(facets=passage.facets or (profile.amounts,)) if owner else passage
            for owner, passage in owned
            if owner == name or (not owner and _is_about(passage, word, names.values(), own))
        )
        yield Draft(name, []), replace(document, passages=_renumbered(passages))
    if any(not name and _is_regimen(passage) for name, passage in owned):
        yield draft, replace(document, passages=_renumbered(passage for name, passage in owned if not name))


def dosed_drugs(text: str, profile: Profile) -> list[str]:
    """Those whose amount the text gives, as in "Alfazine 5 mg"."""
    found = (word for word, rest in _BEFORE_AMOUNT.findall(text) if has_dose(rest))
    return list(dict.fromkeys(word.capitalize() for word in found if may_name_drug(word, profile)))


def _owned(passages: tuple[Passage, ...], profile: Profile) -> Iterator[Owned]:
    names: list[str] = []
    for before, passage in zip([None, *passages], passages, strict=False):
        if columns := list(_by_column(passage, profile)):
            yield from columns
            continue
        goes_on = before is not None and (before.section, before.block) == (passage.section, passage.block)
        names = _named_in(passage, profile) or (names if goes_on else [])
        own = _doubted(passage) if len(names) > 1 else passage
        yield from ((name, own) for name in names or [""])


def _named_in(passage: Passage, profile: Profile) -> list[str]:
    """By its drug column, else by its own words, else by the nearest label that names any."""
    if name := _in_drug_column(passage, profile):
        return [name]
    labels = (each.text for each in reversed(passage.governors) if each.role != "note")
    texts = (
        [passage.text]
        if passage.kind == "quarantined"
        else [*(c.text for c in passage.cells[:1]), passage.text, *labels]
    )
    found = ([name] if (name := drug_named(text, profile)) else dosed_drugs(text, profile) for text in texts)
    return next(filter(None, found), [])


def _in_drug_column(row: Passage, profile: Profile) -> str:
    named = next((cell.text for cell in row.cells if DRUG_COLUMN.fullmatch(cell.column)), "")
    name = bare_name(named.partition("(")[0], profile) if named else ""
    return presentable(name) if len(name.split()) <= MAX_NAME else ""


def _by_column(row: Passage, profile: Profile) -> Iterator[Owned]:
    """Under columns that are headed by drugs, each gets the row's heads and its own cells."""
    names = [
        drug_named(cell.column, profile) or drug_named(cell.column.partition(" ")[0], profile)
        for cell in row.cells
    ]
    facet = profile.section_facet(row.cells[0].text) if any(names) else None
    for name in dict.fromkeys(filter(None, names)):
        cells = tuple(cell for cell, own in zip(row.cells, names, strict=True) if own in ("", name))
        text = CELL_BREAK.join(cell.text for cell in cells)
        yield name, row._replace(text=text, cells=cells, facets=(facet,) if facet else row.facets)


def _is_regimen(passage: Passage) -> bool:
    return passage.kind != "quarantined" and is_regimen(passage.text)


def _is_about(passage: Passage, word: str, all_words: Iterable[str], own: list[Passage]) -> bool:
    """General text holds for a drug if it names it, or names none and stands above one of its passages."""
    mentioned = set(re.findall(r"\w+", plain(" ".join([passage.text, *passage.context])))).intersection(
        all_words
    )
    if mentioned or _is_regimen(passage):
        return word in mentioned
    above = {each.text for each in passage.governors if each.role != "note"}
    return any(above <= {each.text for each in other.governors} for other in own) or not passage.facets


def _doubted(passage: Passage) -> Passage:
    return passage._replace(doubts=tuple(dict.fromkeys([*passage.doubts, "scope"])))


def _doubted_if_anothers(passage: Passage, draft: Draft, profile: Profile) -> Passage:
    if profile.amounts not in passage.facets or passage.kind == "quarantined" or not has_dose(passage.text):
        return passage
    names = {plain(name)[:5] for name in (draft.entity, *draft.aliases)}
    heads = (
        *(each.text for each in passage.governors if each.role != "note"),
        *(c.text for c in passage.cells[:2]),
    )
    others = [
        *filter(None, (drug_named(head, profile) for head in heads)),
        *dosed_drugs(passage.text[:40], profile),
    ]
    said = plain(" ".join([passage.text, *(cell.column for cell in passage.cells)]))
    is_own = any(name in said for name in names) or any(plain(other)[:5] in names for other in others)
    return _doubted(passage) if others and not is_own else passage


def _is_monograph(draft: Draft, document: Document, profile: Profile) -> bool:
    name = plain(draft.entity.partition(" ")[0])
    if draft.product or looks_like_name(name, profile) or may_name_drug(name, profile):
        return True
    has_own_sections = len({passage.facets[:1] for passage in document.passages}) > 2
    mentions = (name in plain(passage.text) for passage in document.passages)
    return len(draft.entity.split()) < 3 and (has_own_sections or sum(mentions) > 1)


def _renumbered(passages: Iterable[Passage]) -> tuple[Passage, ...]:
    """A parent is on one facet."""
    runs = groupby(passages, lambda passage: (passage.parent, passage.facets))
    return tuple(passage._replace(parent=number) for number, (_, run) in enumerate(runs) for passage in run)
