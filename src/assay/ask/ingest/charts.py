"""A dosing chart has a drug in each row or label. Each gets a document, with the text around it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from assay.ask.documents import Document, Draft, Passage
from assay.ask.ingest.section_titles import DRUG_COLUMN
from assay.ask.ingest.titles import bare_name, presentable
from assay.ask.language.quantities import has_dose
from assay.ask.language.words import Text, language_of, plain
from assay.ask.profile import Profile, looks_like_name

MAX_NAME = 4  # words


def by_drug(draft: Draft, document: Document, profile: Profile) -> Iterator[tuple[Draft, Document]]:
    """Any other document comes back whole."""
    owners = [] if _is_monograph(draft, document, profile) else _owners(document.passages, profile)
    if (
        len(
            {
                name
                for name, row in zip(owners, document.passages, strict=False)
                if name and has_dose(row.text)
            }
        )
        < 2
    ):
        yield draft, document
        return
    names = {name: plain(name.split()[0]) for name in owners if name}
    named = [set(names.values()).intersection(_words(passage)) for passage in document.passages]
    doses = (profile.amounts,)
    for name, word in names.items():
        passages = (
            passage._replace(facets=passage.facets or doses) if owner else passage
            for passage, owner, mentioned in zip(document.passages, owners, named, strict=True)
            if owner == name or (not owner and (word in mentioned or not mentioned))
        )
        yield Draft(name, []), replace(document, passages=_renumbered(passages))


def _owners(passages: tuple[Passage, ...], profile: Profile) -> list[str]:
    """A label names a drug if it reads like one, or is one word and stands as deep as one that does."""
    paths = [
        [(depth, each.text) for depth, each in enumerate(p.governors) if each.sure and each.text.isalpha()]
        for p in passages
    ]
    named = {step for step in set(chain(*paths)) if looks_like_name(step[1], profile)}
    depths = {depth for depth, _ in named}
    owners = []
    for passage, path in zip(passages, paths, strict=True):
        own = [step for step in path if step in named] or [step for step in path if step[0] in depths]
        labels = (text for _, text in reversed(own) if not profile.stated.find(Text(text, language_of(text))))
        owners.append(_drug_of(passage, profile) or presentable(next(labels, "")))
    return owners


def _drug_of(row: Passage, profile: Profile) -> str:
    named = next((cell.text for cell in row.cells[:3] if DRUG_COLUMN.fullmatch(cell.column)), "")
    name = bare_name(named.partition("(")[0], profile) if named else ""
    return presentable(name) if len(name.split()) <= MAX_NAME else ""


def _is_monograph(draft: Draft, document: Document, profile: Profile) -> bool:
    """There such a table lists the drugs that are given with it."""
    name = plain(draft.entity.partition(" ")[0])
    if draft.product or looks_like_name(name, profile):
        return True
    has_own_sections = len({passage.facets[:1] for passage in document.passages}) > 2
    mentions = (name in plain(passage.text) for passage in document.passages)
    return len(draft.entity.split()) < 3 and (has_own_sections or sum(mentions) > 1)


def _words(passage: Passage) -> list[str]:
    return re.findall(r"\w+", plain(" ".join([passage.text, *passage.context])))


def _renumbered(passages: Iterator[Passage]) -> tuple[Passage, ...]:
    parents: dict[int, int] = {}
    return tuple(p._replace(parent=parents.setdefault(p.parent, len(parents))) for p in passages)
