"""The parts that a block's text is cut into."""

from typing import Literal, NamedTuple


class Piece(NamedTuple):
    # A `marker` is a bullet in running text. The last three are of a table that has lost its cells.
    kind: Literal["sentence", "item", "heading", "subheading", "marker", "repeat", "caption", "row", "table"]
    start: int
    end: int
