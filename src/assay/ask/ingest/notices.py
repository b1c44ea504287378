"""A header, a footer or a stamp may restrict the doses: "Adults only". It is then said with them."""

import re
from collections.abc import Iterable
from dataclasses import replace

from assay.ask.documents import Block, Draft, Dropped, Part
from assay.ask.language.quantities import has_dose, has_time
from assay.ask.language.words import Text, language_of, tidy
from assay.ask.profile import Profile
from assay.ask.readers.typography import LIMIT, RESTRICTS, any_of

MAX_NOTICE = 300  # characters
MAX_NOTICES = 10

_ON_DOCUMENT = re.compile(rf"\b{any_of('on_document')}\b")
_SENTENCE_END = re.compile(r"(?<=[.!])\s+(?=[^\sa-z\d])|\n")


def notices_in(parts: Iterable[Part], profile: Profile) -> list[str]:
    texts = {part.text: None for part in parts if isinstance(part, Dropped) and part.is_visible}
    sentences = dict.fromkeys(tidy(said) for text in texts for said in _SENTENCE_END.split(text))
    return [said for said in sentences if len(said) < MAX_NOTICE and _is_notice(said, profile)][:MAX_NOTICES]


def _is_notice(said: str, profile: Profile) -> bool:
    """ "Do not use after the review date" is about the document."""
    if LIMIT.search(said) and (has_dose(said) or has_time(said)):
        return True
    is_about_use = has_dose(said) or profile.stated.find(Text(said, language_of(said)))
    return bool(RESTRICTS.search(said) and (is_about_use or not _ON_DOCUMENT.search(said)))


def with_notices(draft: Draft, notices: list[str], profile: Profile) -> Draft:
    blocks = [Block(notice, "note", printed="") for notice in notices]
    sections = [
        replace(section, blocks=[*blocks, *section.blocks])
        if profile.facet(section.kind).measured
        else section
        for section in draft.sections
    ]
    return replace(draft, sections=sections)
