"""The parts that a block's text is cut into."""

from typing import Literal, NamedTuple

from assay.ask.documents import Cell

TableKind = Literal["caption", "columns", "row", "table"]  # of a table that has lost its cells


class Piece(NamedTuple):
    # A `marker` is a bullet in running text.
    kind: Literal["sentence", "item", "heading", "subheading", "marker", "repeat"] | TableKind
    start: int
    end: int
    cells: tuple[Cell, ...] = ()
