"""What readers produce (blocks and drafts), and what the library keeps (documents and passages)."""

import json
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Self

from assay.ask.answers import Language

CELL_BREAK = " | "


class Page(NamedTuple):
    """From `offset` on, a block's text stands on this page."""

    offset: int
    number: int | None
    printed: str | None


@dataclass
class Block:
    """A run of text as the source sets it apart."""

    text: str
    # `label` is an emphasised line that may be a heading, `cut` marks text that the source leaves out,
    # and `unreadable` is a table or page whose order is in doubt.
    kind: Literal["heading", "label", "text", "item", "row", "unreadable", "cut"] = "text"
    level: int = 0  # of a heading or an item; the outermost is the lowest
    above: tuple[str, ...] = ()  # a row's caption and column headings
    pages: list[Page] = field(default_factory=list)


@dataclass
class Section:
    title: str
    blocks: list[Block]
    kind: str = ""  # the source's own name for its type, where the title may not tell it


@dataclass
class Draft:
    """One entity's text. A reader that cannot tell entities apart gives `Flow` instead."""

    entity: str
    sections: list[Section]
    aliases: list[str] = field(default_factory=list)
    product: str = ""  # what the text describes, such as "Viagra (sildenafil citrate) tablet, oral"


@dataclass
class Flow:
    """Blocks in reading order, in which entities and sections have yet to be found."""

    blocks: list[Block]
    title: str = ""


@dataclass
class Skipped:
    """A part of a file that could not be read."""

    reason: str


class Passage(NamedTuple):
    """The least that may be quoted: a sentence with those that qualify it, a list item or a row."""

    text: str
    section: int
    parent: int  # passages that are read together; the unit of search
    start: int  # in the section's text, with its blocks a line each
    kind: Literal["text", "item", "row", "quarantined"]
    context: tuple[str, ...]  # the headings and lead-ins that govern it, outermost first
    facets: tuple[str, ...]
    qualifiers: tuple[str, ...]  # such as "population:child"
    page: int | None
    printed_page: str | None


@dataclass(frozen=True)
class Entry:
    """What the catalogue knows of a document."""

    id: str  # a digest of the content, so an id never comes to mean other text
    source: str  # the source's id
    file: str
    profile: str
    entity: str
    aliases: tuple[str, ...]
    product: str
    qualifiers: tuple[str, ...]  # the product's own, such as "route:oral"

    @classmethod
    def from_json(cls, text: str) -> Self:
        data = json.loads(text)
        return cls(**data | {"aliases": tuple(data["aliases"]), "qualifiers": tuple(data["qualifiers"])})

    def to_json(self) -> str:
        return json.dumps(vars(self), ensure_ascii=False)


@dataclass(frozen=True)
class Document:
    language: Language
    sections: tuple[str, ...]
    passages: tuple[Passage, ...]

    @classmethod
    def from_json(cls, text: str) -> Self:
        language, sections, rows = json.loads(text)
        passages = (
            Passage(text, section, parent, start, kind, tuple(context), tuple(facets), tuple(tags), *pages)
            for text, section, parent, start, kind, context, facets, tags, *pages in rows
        )
        return cls(language, tuple(sections), tuple(passages))

    def to_json(self) -> str:
        return json.dumps([self.language, self.sections, self.passages], ensure_ascii=False)
