"""How far the last label of a series is shown to hold.

The next label ends each of the others. Nothing ends the last, so what follows it may be about the whole
series. It is sure only over doses that are set like its first, or like those of the labels before it.
"""

import re
from collections import defaultdict
from collections.abc import Hashable

from assay.ask.ingest.nodes import Node, Step, unproven
from assay.ask.ingest.qualifiers import Qualifiers
from assay.ask.ingest.units import Unit
from assay.ask.readers.typography import any_of

OPENS_WITH_CASE = re.compile(rf"{any_of('for_whom')} ")
_CASE = "a paragraph that opens with whom it is for"


def doubt_open_ends(units: list[Unit], qualifiers: Qualifiers) -> None:
    forms: dict[Node, set[Hashable]] = defaultdict(set)  # by the first label of each series
    dosed: set[Node] = set()
    ended: set[Node] = set()
    for unit in (unit for unit in units if unit.is_measured):
        outside = set(ended)
        for depth, node in enumerate(unit.nodes if unit.gives_dose else ()):
            is_last_subheading = node.role == "heading" and node.position > 1
            if (node.role != "label" and not is_last_subheading) or node.block == unit.number:
                continue
            form, known = _form(unit, unit.nodes[depth + 1 :], qualifiers), forms[node.first or node]
            is_other = form not in known and (node.role == "label" or form == _CASE)
            if node in dosed and is_other and not _has_shown_end(node):
                ended.add(node)
            known.add(form)
            dosed.add(node)
        if ended:
            unit.path = tuple(_doubted(step) if step.node in ended else step for step in unit.path)
        ended = outside if unit.block.box else ended  # After a box, the text goes on as before it.


def _has_shown_end(label: Node) -> bool:
    """A later label, or the end of its list, its box or its indented text."""
    return label.is_followed or (
        label.role == "label" and (label.level > 0 or label.is_outdented or label.is_boxed)
    )


def _form(unit: Unit, below: tuple[Node, ...], qualifiers: Qualifiers) -> Hashable:
    """That of the next label beneath, or else that of its paragraph."""
    if label := next((node for node in below if node.role == "label"), None):
        return label.type, label.traits.first, label.level
    opening = " ".join(unit.block.text.split()[:4])
    return _CASE if unit.kind == "text" and qualifiers.names_people(opening) else unit.block.kind


def _doubted(step: Step) -> Step:
    return unproven(step.node) if step.is_sure else step
