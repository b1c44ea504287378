"""A dosing chart has a drug in each row or label. Each gets a document, with the text around it."""

import re
from collections.abc import Iterator
from dataclasses import replace

from assay.ask.documents import Document, Draft, Passage
from assay.ask.ingest.titles import bare_name, presentable
from assay.ask.language.quantities import has_dose
from assay.ask.language.words import plain
from assay.ask.profile import Profile, looks_like_name
from assay.ask.readers.typography import any_of

MAX_NAME = 4  # words

_DRUG_COLUMN = re.compile(any_of("drug_column"))


def by_drug(draft: Draft, document: Document, profile: Profile) -> Iterator[tuple[Draft, Document]]:
    """Any other document comes back whole."""
    owners = [_drug_of(passage, profile) for passage in document.passages]
    dosed = {name for name, row in zip(owners, document.passages, strict=True) if name and has_dose(row.text)}
    if len(dosed) < 2 or _is_monograph(draft, document, profile):
        yield draft, document
        return
    names = {name: plain(name.split()[0]) for name in owners if name}
    named = [set(names.values()).intersection(_words(passage)) for passage in document.passages]
    doses = tuple(name for name, facet in profile.facets.items() if facet.measured)[:1]
    for name, word in names.items():
        passages = (
            passage._replace(facets=passage.facets or doses) if owner else passage
            for passage, owner, mentioned in zip(document.passages, owners, named, strict=True)
            if owner == name or (not owner and (word in mentioned or not mentioned))
        )
        yield Draft(name, []), replace(document, passages=_renumbered(passages))


def _drug_of(row: Passage, profile: Profile) -> str:
    named = next((cell.text for cell in row.cells[:3] if _DRUG_COLUMN.fullmatch(cell.column)), "")
    labels = (
        governor.text for governor in reversed(row.governors) if governor.sure and governor.role != "note"
    )
    named = named or next((text for text in labels if looks_like_name(text, profile) and " " not in text), "")
    name = bare_name(named.partition("(")[0], profile)
    return presentable(name) if len(name.split()) <= MAX_NAME else ""


def _is_monograph(draft: Draft, document: Document, profile: Profile) -> bool:
    """There such a table lists the drugs that are given with it."""
    name = plain(draft.entity.partition(" ")[0])
    is_spoken_of = sum(name in plain(passage.text) for passage in document.passages) > 1
    has_own_sections = len({passage.facets[:1] for passage in document.passages}) > 4
    is_name = len(draft.entity.split()) < 3 and (is_spoken_of or has_own_sections)
    return is_name or bool(draft.product) or looks_like_name(name, profile)


def _words(passage: Passage) -> list[str]:
    return re.findall(r"\w+", plain(" ".join([passage.text, *passage.context])))


def _renumbered(passages: Iterator[Passage]) -> tuple[Passage, ...]:
    parents: dict[int, int] = {}
    return tuple(p._replace(parent=parents.setdefault(p.parent, len(parents))) for p in passages)
