"""A check of a section's finished tree, which asks for a witness to each step of a dose's path.

The outline decides line by line, and cannot know what comes next. This sees the whole section, and uses none
of the outline's rules: only how labels are set, what they speak of, and where their like have stood before.
"""

import re
from collections import defaultdict
from collections.abc import Hashable
from itertools import groupby

from assay.ask.ingest.labels import MAX_GUESSED_WORDS, Labels
from assay.ask.ingest.lists import depth_of
from assay.ask.ingest.nodes import CONDITION, COUNTER, INDENT, TOPIC, Node, Place, Step, Suspicion
from assay.ask.ingest.qualifiers import Qualifiers
from assay.ask.ingest.remarks import changes_doses
from assay.ask.ingest.units import Unit
from assay.ask.language.quantities import has_dose

_SEAM = re.compile(r"(?<=[^\W\d]{3}) (?=[A-Z][a-z]+ [a-z\d])")

Path = tuple[Node, ...]
Steps = tuple[Step, ...]


def doubt_unwitnessed(units: list[Unit], qualifiers: Qualifiers) -> None:
    """A heading ends every label, so the text under each is checked on its own."""
    for _, group in groupby(units, lambda unit: [node for node in unit.nodes if node.role == "heading"]):
        labelled = [unit for unit in group if unit.is_measured and any(map(_is_label, unit.nodes))]
        doses = [unit for unit in labelled if unit.gives_dose or _changes_dose(unit)]
        own = {dose: label for dose in doses if (label := _unmarked_label(dose, qualifiers))}
        tree = _Tree([(*dose.path, *([Step(own[dose], None)] if dose in own else ())) for dose in doses])
        for unit in labelled:
            unit.path = _without_others(tree.checked(unit.path, own.get(unit)), unit, qualifiers)


def _unmarked_label(dose: Unit, qualifiers: Qualifiers) -> Node | None:
    """The words before a dose may end a label, as any other label would."""
    said = "" if dose.has_label or dose.cells else Labels(qualifiers).before_amount(dose.text)
    if not said:
        return None
    traits, level = qualifiers.traits(said), depth_of(dose.block)
    return Node("label", said, traits, place=Place.OPENING, level=level, indent=dose.block.indent)


def _without_others(path: Steps, dose: Unit, qualifiers: Qualifiers) -> Steps:
    """A label such as "Children" is in doubt above a dose that says it is for adults."""
    if not dose.gives_dose or not any(node.traits.groups for node, _ in path):
        return path
    groups = qualifiers.groups(re.split(r"\d", dose.text.rpartition(": ")[2])[0])
    return tuple(_doubted(step) if groups and _is_for_others(step.node, groups) else step for step in path)


def _is_for_others(node: Node, groups: frozenset[str]) -> bool:
    return node.role == "label" and bool(node.traits.groups) and node.traits.groups.isdisjoint(groups)


def _changes_dose(unit: Unit) -> bool:
    return unit.is_measured and unit.has_label and changes_doses(unit.text)


def _is_label(node: Node) -> bool:
    """A lead-in that is no sentence may be a title too."""
    is_bare = node.role == "lead" and node.text[-1] not in ":." and not has_dose(node.text)
    return node.role == "label" or (is_bare and len(node.text.split()) <= MAX_GUESSED_WORDS)


def _in_doubt(node: Node) -> Step:
    return Step(node, Suspicion())


def _doubted(step: Step) -> Step:
    return _in_doubt(step.node) if step.is_sure else step


def _look(label: Node) -> Hashable:
    """On a line of its own or run in: either may be used for the same rank."""
    emphasis, size, _, is_lower = label.type
    return emphasis, size, is_lower, label.level, bool(COUNTER.match(label.text))


def _are_parallel(first: Node, second: Node) -> bool:
    are_alike = _look(first) == _look(second) and first.traits.is_modifier == second.traits.is_modifier
    return are_alike and bool(first.traits.first & second.traits.first)


def _is_enclosed(outer: Node, inner: Node) -> bool:
    return inner.level > outer.level or inner.indent >= outer.indent + INDENT


def _is_set_lower(outer: Node, inner: Node) -> bool:
    (*own, _, is_lower), (*below, _, is_lower_below) = outer.type, inner.type
    return (own, is_lower) < (below, is_lower_below)


def _are_run_in_alike(first: Node, second: Node) -> bool:
    return Place.LINE not in (first.place, second.place) and _look(first) == _look(second)


def _rivals(outer: Node, inner: Node) -> bool:
    """One phase or route is no part of another, and an age group is none of a range of ages or a severity."""
    kinds, own = outer.traits.dimensions, inner.traits.first
    is_other_route = "route" in kinds and own == {"route"} and not _is_enclosed(outer, inner)
    is_other_age = own == {"age"} and bool(outer.traits.ages) and not inner.traits.ages
    is_other_age |= "age" in own and "severity" in outer.traits.first and _are_run_in_alike(outer, inner)
    return "phase" in outer.shares(inner) or is_other_route or is_other_age


def _opens_with_rival(outer: Node, inner: Node) -> bool:
    """ "Rectal Initial dose" is two labels, and the first may end "By mouth" for all that follows."""
    seam = _SEAM.search(inner.text)
    return bool(seam and len(inner.traits.dimensions) > 1 and inner.traits.first & outer.traits.dimensions)


class _Tree:
    """Where a dose's labels part from the last dose's, the first new one is placed by what came before."""

    def __init__(self, doses: list[Steps]) -> None:
        self._unproven: dict[Node, list[Node]] = {}  # above a label, those that may have ended at it
        self._unended: dict[Node, list[Node]] = {}  # and those that were taken to end, and may go on
        self._openers: dict[Node, list[Node]] = defaultdict(list)  # by the first label of each series
        self._rivalled: set[Node] = set()
        seen: set[Node] = set()
        before: Path = ()
        last: Path = ()
        for steps in doses:
            path = tuple(step.node for step in steps if step.may_hold and _is_label(step.node))
            depth = next((n for n, node in enumerate(path) if node not in seen), len(path))
            above, new = path[:depth], path[depth:]
            if new:
                self._check(new[0], above, before)
            if len(new) == 1 and (tier := self._upper_tier(new[0], last[depth:])):
                self._unended[new[0]] = [tier]
            for place, node in enumerate(new):
                self._openers[node.first or node] += new[place + 1 :]
            seen.update(new)
            last = path
            sure = (step.node for step in steps if step.is_sure and step.node in path)
            before = tuple(each for node in sure for each in (*self._unended.get(node, ()), node))

    def checked(self, path: Steps, own: Node | None) -> Steps:
        """`own` is a label that has no step, and can only put those above it in doubt."""
        steps: list[Step] = []
        for step in (*path, *([Step(own, None)] if own else ())):
            unproven, lost = self._unproven.get(step.node, ()), self._unended.get(step.node, ())
            steps = [_doubted(outer) if outer.node in unproven else outer for outer in steps]
            steps = [*(outer for outer in steps if outer.node not in lost), *map(_in_doubt, lost), step]
        return tuple(steps[: -1 if own else None])

    def _check(self, label: Node, above: Path, before: Path) -> None:
        self._unproven[label] = [
            outer for depth, outer in enumerate(above, 1) if not self._holds(above[:depth], label)
        ]
        ended = [node for node in before if node not in above]
        peer = next((n for n, node in enumerate(ended) if _are_parallel(node, label)), 0)
        if peer and not (ended[0].block == label.block and _may_be_any_title(label)):
            self._unended[label] = [node for node in ended[:peer] if not _is_ended_by(node, label)]

    def _upper_tier(self, label: Node, ended: Path) -> Node | None:
        """Where two tiers are set alike, a label with its dose right under it may be of the lower."""
        if len(ended) < 2 or len({(_look(node), node.place) for node in (label, *ended[:2])}) > 1:
            return None
        outer = ended[0]
        is_line = label.place is Place.LINE and not COUNTER.match(label.text)
        is_tier = is_line and ended[1] in self._openers[outer.first or outer]
        return outer if is_tier and not outer.shares(label) - {TOPIC} else None

    def _holds(self, above: Path, label: Node) -> bool:
        """Whether the last of `above`, which has had a dose already, is shown to govern the label too."""
        outer = above[-1]
        if _opens_with_rival(outer, label):
            self._rivalled.add(outer)
        if _rivals(outer, label) or outer in self._rivalled:
            return False
        if _is_enclosed(outer, label) or label.traits.is_neutral:
            return True
        if any(_are_parallel(opener, label) for opener in self._openers[outer.first or outer]):
            return True
        if _are_parallel(outer, label):
            return False
        if outer.is_followed:
            return True
        if not outer.first:
            return (_look(outer), outer.place) != (_look(label), label.place)
        is_for_all = CONDITION in label.traits.first  # as kidney disease is, after the last of a series
        return not is_for_all and _is_set_lower(outer, label) and _look(label) not in map(_look, above)


def _may_be_any_title(label: Node) -> bool:
    """Neither its type nor its words make it the like of another."""
    return label.is_guessed and (label.traits.is_neutral or label.traits.first == {TOPIC})


def _is_ended_by(outer: Node, label: Node) -> bool:
    shared = outer.shares(label)
    return (
        outer.is_stray
        or outer.is_boxed
        or bool(shared - {TOPIC})
        or (bool(shared) and _look(outer) == _look(label))
    )
