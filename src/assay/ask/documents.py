"""What readers produce (blocks and drafts), and what the library keeps (documents and passages)."""

import json
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any, Literal, NamedTuple, Self

from assay.ask.answers import Language

CELL_BREAK = " | "
VERSION = 2  # of a stored document

# Reasons for which text is dropped
LAYOUT = "bullets, rules, leaders and hyphens at line ends"
FURNITURE = "running headers and footers"
STAMPS = "watermarks and stamps"
NAVIGATION = "navigation"
OUTSIDE_MAIN = "text outside the page's main part"
FRONT_MATTER = "front matter"
HIDDEN = "text that is not shown"
STRUCK = "struck-out text"
REPEATED = "text that the source repeats"
EMPTY_HEADINGS = "headings with no text under them"

# `label` is an emphasised line or a run-in heading, `lead` the sentence that leads in to a list or a table,
# `band` a row that spans its table, and `note` a footnote that the passage refers to.
Role = Literal["heading", "label", "lead", "caption", "band", "row", "column", "note"]
Kind = Literal["text", "item", "row", "quarantined"]
# What is not shown of a dose: that its words are whole and in order, its footnote, or all its conditions.
Doubt = Literal["order", "note", "scope"]


class Governor(NamedTuple):
    """A node of a document's tree. What it says holds for the passages beneath it."""

    role: Role
    text: str
    sure: bool = True  # False where the layout does not show whether it still holds

    @property
    def shown(self) -> str:
        return self.text if self.sure else f"{self.text} (?)"


class Cell(NamedTuple):
    column: str  # the heading above it, if the table has one
    text: str


class Note(NamedTuple):
    mark: str  # empty if the source does not show where in the block it is referred to
    text: str


class Page(NamedTuple):
    """From `offset` on, a block's text stands on this page."""

    offset: int
    number: int | None
    printed: str | None


class Emphasis(IntEnum):
    """Strongest first."""

    HEADING = 0
    BOLD = 1
    UNDERLINED = 2
    ITALIC = 3
    NONE = 4


class Span(NamedTuple):
    start: int
    end: int
    emphasis: Emphasis


@dataclass
class Block:
    """A run of text as the source sets it apart."""

    text: str
    # `label` is an emphasised line that may be a heading, `cut` marks text that the source leaves out,
    # and `unreadable` is a table or page whose order is in doubt.
    kind: Literal["heading", "label", "text", "item", "row", "note", "unreadable", "picture", "cut"] = "text"
    level: int = 0  # of a heading or an item; the outermost is the lowest
    above: tuple[Governor, ...] = ()  # from its table
    pages: list[Page] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)  # the emphasised parts
    cells: tuple[Cell, ...] = ()
    notes: tuple[Note, ...] = ()
    marker: str = ""  # the bullet, or a heading's anchor, that was taken off
    # The characters of the file that it stands for, where they are not its text: a cell that spans rows is
    # printed once, and a restored heading not at all.
    printed: str | None = None
    box: int = 0  # the same for the blocks of one text box or aside, and 0 in the running text
    is_in_order: bool = True  # False where cells or columns may have run together
    indent: float = 0  # of its first line, in ems
    size: float = 0  # of a label; greater for one in larger type

    @property
    def original(self) -> str:
        return self.text if self.printed is None else self.printed

    def extend(self, other: "Block", between: str = " ") -> None:
        shift = len(self.text) + len(between)
        self.text += between + other.text
        self.notes += other.notes
        self.pages += [page._replace(offset=page.offset + shift) for page in other.pages]
        self.spans += [Span(start + shift, end + shift, style) for start, end, style in other.spans]

    def before(self, offset: int) -> "Block":
        spans = [Span(start, min(end, offset), style) for start, end, style in self.spans if start < offset]
        return replace(self, text=self.text[:offset], spans=spans)

    def after(self, offset: int) -> "Block":
        """Its text from this offset on."""
        return replace(
            self,
            text=self.text[offset:],
            marker="",
            pages=[page._replace(offset=max(0, page.offset - offset)) for page in self.pages],
            spans=[Span(max(0, a - offset), b - offset, style) for a, b, style in self.spans if b > offset],
        )


@dataclass
class Section:
    title: str
    blocks: list[Block]
    kind: str = ""  # the source's own name for its type, where the title may not tell it
    printed: str = ""  # the title as the file has it
    above: tuple[str, ...] = ()  # what headings outside it say of it, such as "Children" above "Dose"
    notices: tuple[Governor, ...] = ()  # what is said elsewhere in the file, and may hold for its doses


@dataclass
class Draft:
    """One entity's text. A reader that cannot tell entities apart gives `Flow` instead."""

    entity: str
    sections: list[Section]
    aliases: list[str] = field(default_factory=list)
    product: str = ""  # what the text describes, such as "Viagra (sildenafil citrate) tablet, oral"
    printed: str = ""  # the heading that names it, if that is in no section


@dataclass
class Flow:
    """Blocks in reading order, in which entities and sections have yet to be found."""

    blocks: list[Block]
    title: str = ""


@dataclass
class Skipped:
    """A part of a file that could not be read."""

    reason: str


@dataclass
class Extracted:
    """A file's text before any of it is interpreted. All of it must be kept, quarantined or dropped."""

    text: str


@dataclass
class Dropped:
    text: str
    reason: str


Part = Draft | Flow | Skipped | Extracted | Dropped


class Passage(NamedTuple):
    """The least that may be quoted: a sentence with those that qualify it, a list item or a row."""

    text: str
    section: int
    parent: int  # passages that are read together; the unit of search
    start: int  # in the section's text, with its blocks a line each
    kind: Kind
    governors: tuple[Governor, ...]  # its path in the tree, outermost first
    facets: tuple[str, ...]
    qualifiers: tuple[str, ...]  # such as "population:child"
    page: int | None
    printed_page: str | None
    block: int = 0  # the number of its paragraph in the section
    cells: tuple[Cell, ...] = ()  # of a row
    doubts: tuple[Doubt, ...] = ()

    @property
    def is_sure(self) -> bool:
        return not self.doubts and all(governor.sure for governor in self.governors)

    @property
    def context(self) -> tuple[str, ...]:
        """What must be shown above it. For a row, the last holds the column headings."""
        shown = [
            governor.shown
            for governor in self.governors
            if governor.role != "note" and not (governor.role == "label" and self._opens_with(governor.text))
        ]
        if any(cell.column for cell in self.cells):
            shown.append(CELL_BREAK.join(cell.column for cell in self.cells))
        return tuple(shown)

    def _opens_with(self, label: str) -> bool:
        return self.text.startswith(label) or f": {label}:" in self.text[:200]


@dataclass(frozen=True)
class Entry:
    """What the catalogue knows of a document."""

    id: str  # a digest of the content, so an id never comes to mean other text
    source: str  # the source's id
    file: str  # in a catalogue, as much of the path as tells it from other files
    profile: str
    entity: str
    aliases: tuple[str, ...]
    product: str
    qualifiers: tuple[str, ...]  # the product's own, such as "route:oral"
    version: int = VERSION

    @classmethod
    def from_json(cls, text: str) -> Self:
        data = {"version": 1} | json.loads(text)
        return cls(**data | {"aliases": tuple(data["aliases"]), "qualifiers": tuple(data["qualifiers"])})

    def to_json(self) -> str:
        return json.dumps(vars(self), ensure_ascii=False)


@dataclass(frozen=True)
class Document:
    language: Language
    sections: tuple[str, ...]
    passages: tuple[Passage, ...]
    # Version 1 lost run-in headings, so what governs its passages is not known without the source.
    scoped: bool = True

    @classmethod
    def from_json(cls, text: str) -> Self:
        data = json.loads(text)
        if isinstance(data, list):
            language, sections, rows = data
            return cls(language, tuple(sections), tuple(map(_from_version_1, rows)), scoped=False)
        paths: list[tuple[Governor, ...]] = [()]
        for above, *governor in data["nodes"]:
            paths.append((*paths[above], Governor(*governor)))
        passages = tuple([_passage(paths, row) for row in data["passages"]])
        return cls(data["language"], tuple(data["sections"]), passages)

    def to_json(self) -> str:
        """The tree is stored once: each node names the one above it, and each passage its node."""
        nodes: dict[tuple[int, Governor], int] = {}
        rows = []
        for passage in self.passages:
            node = 0
            for governor in passage.governors:
                node = nodes.setdefault((node, governor), len(nodes) + 1)
            rows.append([*passage[:5], node, *passage[6:-1], *passage.doubts])
        data = {
            "language": self.language,
            "sections": self.sections,
            "nodes": [[above, *governor] for above, governor in nodes],
            "passages": rows,
        }
        return json.dumps(data, ensure_ascii=False, separators=(",", ":"))


def _passage(paths: list[tuple[Governor, ...]], row: list[Any]) -> Passage:
    text, section, parent, start, kind, node, facets, tags, page, printed, block, cells, *doubts = row
    place = text, section, parent, start, kind, paths[node], tuple(facets), tuple(tags), page, printed, block
    return Passage(*place, tuple(map(Cell._make, cells)), tuple(doubts))


def _from_version_1(row: list[Any]) -> Passage:
    text, section, parent, start, kind, context, facets, tags, page, printed = row
    cells: tuple[Cell, ...] = ()
    if kind == "row":
        texts = text.split(CELL_BREAK)
        headed = bool(context) and context[-1].count(CELL_BREAK) == len(texts) - 1 > 0
        cells = tuple(map(Cell, context.pop().split(CELL_BREAK) if headed else [""] * len(texts), texts))
    governors = tuple(Governor("lead" if said.endswith(":") else "heading", said) for said in context)
    place = text, section, parent, start, kind, governors, tuple(facets), tuple(tags), page, printed
    return Passage(*place, block=parent, cells=cells)
