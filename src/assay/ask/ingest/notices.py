"""Dropped text may restrict the doses, as the header "Adults only" does. It is then said with them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from assay.ask.documents import (
    FRONT_MATTER,
    FURNITURE,
    NAVIGATION,
    OUTSIDE_MAIN,
    STAMPS,
    Draft,
    Dropped,
    Governor,
    Part,
)
from assay.ask.ingest.labels import is_remark
from assay.ask.ingest.remarks import changes_doses
from assay.ask.language.quantities import has_dose, has_time
from assay.ask.language.words import Text, language_of, tidy
from assay.ask.profile import Profile
from assay.ask.readers.typography import LIMIT, RESTRICTS, any_of

MAX_NOTICE = 300  # characters
MAX_NOTICES = 10
MAX_LABEL = 80

_VISIBLE = (FRONT_MATTER, FURNITURE, STAMPS, NAVIGATION, OUTSIDE_MAIN)
_ON_DOCUMENT = re.compile(rf"\b{any_of('on_document')}\b")
_SENTENCE_END = re.compile(r"(?<=[.!])\s+(?=[^\sa-z\d])|\n")


def sentences_of(texts: Iterable[str]) -> Iterator[str]:
    found = dict.fromkeys(tidy(said) for text in dict.fromkeys(texts) for said in _SENTENCE_END.split(text))
    return (said for said in found if 0 < len(said) < MAX_NOTICE)


def notices_in(parts: Iterable[Part], profile: Profile) -> list[Governor]:
    """Words that only name some patients, such as a row's head printed sideways, are marked as not sure."""
    texts = (part.text for part in parts if isinstance(part, Dropped) and part.reason in _VISIBLE)
    return [
        Governor("note", said, is_sure)
        for said in sentences_of(texts)
        if (is_sure := is_notice(said, profile)) or _names_people(said, profile)
    ][:MAX_NOTICES]


def is_notice(said: str, profile: Profile) -> bool:
    """ "Do not use after the review date" is about the document."""
    if changes_doses(said) or (LIMIT.search(said) and (has_dose(said) or has_time(said))):
        return True
    is_about_use = has_dose(said) or profile.stated.find(Text(said, language_of(said)))
    return bool(RESTRICTS.search(said) and (is_about_use or not _ON_DOCUMENT.search(said)))


def _names_people(said: str, profile: Profile) -> bool:
    stated = profile.stated.values(Text(said, language_of(said))) if len(said) < MAX_LABEL else []
    return any(name.startswith("population") for name in stated)


def with_notices(draft: Draft, notices: list[Governor], profile: Profile) -> Draft:
    """With those of its own other sections too."""
    own = list(_own_notices(draft, profile))[:MAX_NOTICES]
    sections = [
        replace(section, notices=(*section.notices, *notices, *own * (not LIMIT.match(section.title))))
        for section in draft.sections
    ]
    return replace(draft, sections=sections)


def _own_notices(draft: Draft, profile: Profile) -> Iterator[Governor]:
    """A short section such as "Maximum" or "Notes", and a restriction that stands under the title."""
    for number, section in enumerate(draft.sections):
        text = " ".join(block.text for block in section.blocks)
        if LIMIT.match(section.title) and has_dose(text) and len(text) < MAX_NOTICE:
            yield Governor("note", f"{section.title}: {text}")
        elif (
            not section.kind
            and len(text) < MAX_NOTICE
            and (not number or is_remark(section.title.rstrip("s")))
        ):
            sentences = sentences_of(block.text for block in section.blocks)
            yield from (Governor("note", said, not number) for said in sentences if is_notice(said, profile))
