"""The spans that a section is cut into, and their entry in the ledger."""

import re
from dataclasses import dataclass, field
from functools import cached_property

from assay.ask.documents import EMPTY_HEADINGS, LAYOUT, Block, Cell, Kind
from assay.ask.ingest.ledger import Ledger
from assay.ask.ingest.nodes import Node, Step
from assay.ask.language.quantities import has_dose

_BARE_FIGURES = re.compile(r"[<>≤≥]? ?\d[\d.,\u00b7\s\u2013-]*\S?")


@dataclass(eq=False)
class Unit:
    block: Block
    number: int  # of the block
    offset: int  # of the block in the section
    start: int
    end: int
    kind: Kind
    path: tuple[Step, ...]
    is_measured: bool
    is_in_order: bool
    has_label: bool = False  # it opens with one
    is_unplaced: bool = False  # it is set as a title, and was found to head nothing
    cells: tuple[Cell, ...] = ()
    text: str = field(init=False)

    def __post_init__(self) -> None:
        self.cells = self.block.cells
        self.extend(self.end)

    def extend(self, end: int) -> None:
        self.end, self.text = end, self.block.text[self.start : end]

    @property
    def nodes(self) -> tuple[Node, ...]:
        return tuple(node for node, _ in self.path)

    @cached_property
    def has_dose(self) -> bool:
        """Ask only once the section is cut, since a unit may still grow until then."""
        return has_dose(self.text)

    @cached_property
    def gives_dose(self) -> bool:
        """A cell may have its unit in its column's heading, or in a note."""
        if not self.is_measured or self.kind == "quarantined" or self.block.kind == "note":
            return False
        return self.has_dose or any(_BARE_FIGURES.fullmatch(cell.text) for cell in self.cells[1:])


Title = tuple[Node, Unit]  # a heading or a label that is no passage of its own


def with_empty_titles(units: list[Unit], titles: list[Title], section: str, ledger: Ledger) -> list[Unit]:
    """A title that turned out to head nothing is a passage, unless it is a mere heading."""
    empty = []
    for node, unit in titles:
        if node.has_text or node.text.lower() == section.lower():
            ledger.keep_part(unit.block, unit.text)
        elif node.role != "heading" or _is_sentence(node.text):
            unit.is_unplaced = not node.traits.is_neutral and node.role != "heading"
            empty.append(unit)
        else:
            ledger.drop_part(unit.block, unit.text, EMPTY_HEADINGS)
    return sorted([*units, *empty], key=lambda unit: (unit.number, unit.start))


def account(units: list[Unit], blocks: list[Block], ledger: Ledger) -> None:
    for unit in units:
        ledger.keep_part(unit.block, unit.text, is_quarantined=unit.kind == "quarantined")
    for block in blocks:
        ledger.drop(block.marker, LAYOUT)
        (ledger.quarantined if block.kind == "unreadable" else ledger.kept).append(block.printed or "")


def _is_sentence(heading: str) -> bool:
    if has_dose(heading):
        return ": " in heading
    is_set_as_title = heading[:1].isdigit() or heading.istitle() or heading.isupper()
    return len(heading.split()) > 3 and not is_set_as_title
