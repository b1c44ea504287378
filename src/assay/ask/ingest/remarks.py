"""Words that stand apart from the doses they may be about are said with each of them.

They go with a dose as a note, which is shown and excludes no patient. A note is sure only if it limits or
restricts, and its place shows which doses it is about.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, groupby, product, takewhile

from assay.ask.documents import CELL_BREAK, Governor
from assay.ask.ingest.extents import OPENS_WITH_CASE
from assay.ask.ingest.labels import (
    DEPENDENT,
    INSTRUCTION,
    MAX_GUESSED_WORDS,
    is_announcing,
    is_remark,
    prohibits,
)
from assay.ask.ingest.lists import depth_of
from assay.ask.ingest.nodes import INDENT, Node
from assay.ask.ingest.qualifiers import Qualifiers
from assay.ask.ingest.units import Unit
from assay.ask.language.quantities import has_dose
from assay.ask.readers.typography import ENUMERATOR, LIMIT, RESTRICTS, any_of

MAX_REMARK = 250  # characters of its paragraph; twice that, if the dose is in it too
MAX_REMARKS = 4  # on one dose
MAX_CRITERIA = 6
REACH = 80  # units

_CHANGES = re.compile(rf"\b{any_of('changing')}\b")
_ATTRIBUTE = re.compile(rf"(?:{any_of('attribute')}|{any_of('limit')}|{any_of('remark')})s?\b")
_CASES = re.compile(r"((?:[^\W\d][^\d,;:.()]{2,40}, ){0,3}[^\W\d][^\d,;:.()]{1,30}?),? \d")
_POINTS = re.compile(rf"\b{any_of('pointing')}\b")
_STANDS_ALONE = re.compile(rf".{{0,20}}\b{any_of('usual')}\b")
_ON_ALL = re.compile(
    rf"\b(?:{'|'.join(map(any_of, ('all_doses', 'all_indications', 'all_routes', 'all_people')))})\b"
)


def changes_doses(text: str) -> bool:
    return bool(_CHANGES.search(text)) or is_on_all(text)


def is_on_all(text: str) -> bool:
    return bool(_ON_ALL.search(text))


def is_regimen(text: str) -> bool:
    """ "Give 5 mg, to a maximum of 20 mg" is a dose with its own limit."""
    limit = LIMIT.search(text)
    return has_dose(text[: limit.start()] if limit else text) and not is_remark(text)


def trails_dose(text: str) -> bool:
    """It is no sentence of its own, and so goes on from the one before."""
    return (text[0].islower() or text[0] == "(") and not (
        ": " in text or CELL_BREAK in text or ENUMERATOR.match(text)
    )


def remarks_on(units: list[Unit], qualifiers: Qualifiers) -> dict[Unit, list[Governor]]:
    """For the doses of a section."""
    loose = set(filter(_is_loose, units))
    found: dict[Unit, list[Governor]] = defaultdict(list)
    for number, unit in enumerate(units):
        if unit not in loose:
            continue
        before, after = units[max(0, number - REACH) : number][::-1], units[number + 1 : number + REACH]
        for dose, is_sure in _Remark(unit, before, after, loose, qualifiers).doses().items():
            said = [*(node.text for node in dose.nodes), *(above.text for above in dose.block.above)]
            if unit.text.rstrip(".") not in said and unit.text not in said and len(found[dose]) < MAX_REMARKS:
                found[dose].append(Governor("note", unit.text, is_sure))
    for dose, items, is_led in _criteria(units):
        found[dose] += (Governor("note", item.text, is_led) for item in items)
    for dose, cases in _carried_over(units, qualifiers):
        found[dose].append(Governor("note", cases, sure=False))
    for dose, row in _attributes(units):
        found[dose].append(Governor("note", row.text))
    return found


def _carried_over(units: list[Unit], qualifiers: Qualifiers) -> Iterator[tuple[Unit, str]]:
    """After "Gout, by mouth, ADULT 5 mg", "CHILD 2 mg" may be for gout and by mouth too."""
    last: list[str] = []
    doses = [unit for unit in units if unit.gives_dose]
    for before, dose in zip([None, *doses], doses, strict=False):
        found = None if dose.has_label or dose.cells else _CASES.match(dose.text)
        own = [said for said in found[1].split(", ") if qualifiers.states_condition(said)] if found else []
        own *= not any(map(is_announcing, own))
        kinds = [qualifiers.traits(said).first for said in last]
        is_parallel = (
            own and before and before.nodes == dose.nodes and qualifiers.traits(own[0]).first in kinds
        )
        outer = last[: kinds.index(qualifiers.traits(own[0]).first)] if is_parallel else []
        yield from [(dose, ", ".join(outer))] * bool(outer)
        last = [*outer, *own]


def _attributes(units: list[Unit]) -> Iterator[tuple[Unit, Unit]]:
    """In a card of two columns, the rows "Route" and "Maximum" are about its doses."""
    tables = dict(zip(units, accumulate(bool(unit.block.printed) for unit in units), strict=True))
    for _, group in groupby(
        units, lambda unit: (len(unit.cells), unit.nodes, unit.block.above, tables[unit])
    ):
        rows = [unit for unit in group if len(unit.cells) == 2]
        own = [row for row in rows if _ATTRIBUTE.match(row.cells[0].text)]
        yield from product((row for row in rows if row.gives_dose and row not in own), own[:MAX_REMARKS])


def _is_loose(unit: Unit) -> bool:
    """A sentence among doses that is none itself, and leads in to nothing."""
    is_sentence = unit.kind in ("text", "item") and unit.block.kind != "note" and unit.text[-1] != ":"
    is_brief = len(unit.block.text) < 2 * MAX_REMARK and len(unit.text) < MAX_REMARK
    return unit.is_measured and is_sentence and is_brief and not is_regimen(unit.text)


def _firm(unit: Unit) -> tuple[Node, ...]:
    """What surely governs it. "Important" does not."""
    sure = (step.node for step in unit.path if step.is_sure)
    return tuple(node for node in sure if not is_remark(node.text))


def _is_under(unit: Unit, nodes: tuple[Node, ...]) -> bool:
    return set(nodes) <= set(unit.nodes)


class _Remark:
    def __init__(
        self, unit: Unit, before: list[Unit], after: list[Unit], loose: set[Unit], qualifiers: Qualifiers
    ) -> None:
        """`before` are in reverse order."""
        self._unit, self._text, self._above, self._qualifiers = unit, unit.text, _firm(unit), qualifiers
        self._before, self._after, self._loose = before, after, loose

    def doses(self) -> dict[Unit, bool]:
        """Those that it may be about, each with whether it surely is."""
        if trailed := self._trailed():
            return {trailed: True}
        if ahead := self._under_next_heading():
            return dict.fromkeys(ahead, False)
        following = self._run_after() if self._names_a_case or self._may_lead else []
        may_close = self._is_free and (self._qualifies or self._names_a_case)
        closed = self._series_above() if may_close and not (following and _POINTS.search(self._text)) else []
        possible, sure = [*closed, *following], list[Unit]()
        if self._is_free and self._qualifies:
            # An amount after the doses of several groups may be the last one's alone.
            is_on_each = not self._unit.has_dose or self._is_on_all or len(set(map(_firm, closed))) < 2
            is_between = any(unit.kind != "text" for unit in following)
            sure = [*([] if is_between else closed if is_on_each else closed[:1]), *self._announced()]
            possible += [*self._under_other_labels(), *self._list_it_ends()]
        if not any(map(self._is_dose, self._after)) and self._is_lone_maximum():
            possible += (unit for unit in self._before if _firm(unit) != self._above)
        return {unit: unit in sure for unit in (*sure, *possible) if self._is_dose(unit)}

    def _trailed(self) -> Unit | None:
        """The dose that it goes on from. After a list, only words in brackets are the last item's alone."""
        last = next((unit for unit in self._before[:1] if self._is_dose(unit) and unit.kind != "row"), None)
        is_own = last and (last.kind == "text" or self._text[0] == "(") and self._unit.kind == "text"
        return last if last and is_own and trails_dose(self._text) and _is_under(last, self._above) else None

    def _under_next_heading(self) -> list[Unit]:
        """The doses that it points to, if a heading stands between."""
        opened = (node for unit in self._after[:1] for node in unit.nodes if node not in self._unit.nodes)
        heading = next((node for node in opened if node.role == "heading"), None)
        if not heading or not (self._qualifies and _POINTS.search(self._text)) or "instead" in self._text:
            return []
        return [unit for unit in self._after if heading in unit.nodes and self._is_dose(unit)]

    def _is_dose(self, unit: Unit) -> bool:
        return unit.gives_dose and unit not in self._loose

    @cached_property
    def _is_free(self) -> bool:
        """No dose and no label in its own paragraph claims it."""
        unit = self._unit
        is_under_run_in = any(node.block == unit.number for node in self._above)
        return self._is_on_all or (
            len(unit.block.text) <= MAX_REMARK
            and not is_under_run_in
            and not is_regimen(unit.block.text[: unit.start])
        )

    @cached_property
    def _is_on_all(self) -> bool:
        return is_on_all(self._text)

    @cached_property
    def _is_limit(self) -> bool:
        return bool(LIMIT.search(self._text) or _CHANGES.search(self._text)) or prohibits(self._text)

    @cached_property
    def _qualifies(self) -> bool:
        return (
            self._is_limit or self._is_on_all or is_remark(self._text) or bool(RESTRICTS.search(self._text))
        )

    @cached_property
    def _names_a_case(self) -> bool:
        """As "In leukaemia the regimen differs." does, or words that make no sentence."""
        unit, text = self._unit, self._text
        if unit.has_dose or unit.kind == "item" or (unit.has_label and text[-1] == "."):
            return False
        is_a_clause = OPENS_WITH_CASE.match(text) or text[-1] != "."
        return self._qualifiers.states_condition(text) if is_a_clause else self._qualifiers.names_people(text)

    @cached_property
    def _may_lead(self) -> bool:
        """ "For treatment, use the following." does, though its words state no known condition."""
        unit, text = self._unit, self._text
        is_line = unit.kind == "text" and unit.block.text == text
        is_pointing = OPENS_WITH_CASE.match(text) and ((is_line and "," in text) or _POINTS.search(text))
        return not unit.has_dose and bool(is_pointing or self._parts_doses(is_line=is_line))

    def _parts_doses(self, *, is_line: bool) -> bool:
        """After a dose in prose, "Frail patients are different." may be what tells the next from it."""
        is_after_dose = any(
            unit.gives_dose and unit.kind == "text" and unit.nodes[:1] == self._unit.nodes[:1]
            for unit in self._before[:1]
        )
        if not is_after_dose or self._qualifies or self._unit.has_label or self._unit.kind != "text":
            return False
        is_brief = len(self._text.split()) <= MAX_GUESSED_WORDS and not INSTRUCTION.match(self._text)
        is_before_list = is_line and any(unit.kind != "text" for unit in self._after[:1])
        return is_before_list or (is_brief and self._qualifiers.states_condition(self._text))

    def _run_after(self) -> list[Unit]:
        """The list, the table or the paragraph right after it, unless that says itself whom it is for."""
        if not self._after:
            return []
        first = self._after[0]
        if any(node.role == "heading" for node in set(first.nodes) - set(self._unit.nodes)):
            return []
        if first.kind != "text":
            return list(takewhile(lambda unit: unit.kind == first.kind, self._after))
        is_its_own = first.has_label or _STANDS_ALONE.match(first.text) or OPENS_WITH_CASE.match(first.text)
        goes_on = first.gives_dose and not is_its_own and set(first.nodes) <= set(self._unit.nodes)
        return (
            list(takewhile(lambda unit: unit.block is first.block and not unit.has_label, self._after))
            * goes_on
        )

    def _series_above(self) -> list[Unit]:
        """The doses of the list or the table that it closes."""
        depth = depth_of(self._unit.block)
        above = [unit for unit in self._before if unit not in self._loose and unit.block.kind != "note"]
        is_table = bool(above) and above[0].kind == "row"
        series = takewhile(
            lambda unit: unit.kind == "row" if is_table else depth_of(unit.block) > depth, above
        )
        return list(filter(self._is_dose, takewhile(lambda unit: _is_under(unit, self._above), series)))

    def _announced(self) -> Iterator[Unit]:
        """What follows under its heading, if no dose has come before it."""
        is_item = self._unit.kind == "item"
        earlier = takewhile(lambda unit: is_item or _is_under(unit, self._above), self._before)
        if not is_remark(self._text) and not any(unit.gives_dose for unit in earlier):
            yield from takewhile(lambda unit: _is_under(unit, self._above), self._after)

    def _under_other_labels(self) -> list[Unit]:
        headings = tuple(node for node in self._unit.nodes if node.role == "heading")
        later = list(filter(self._is_dose, self._after))
        is_headed_remark = is_remark(self._text) or any(
            is_remark(node.text) for node in self._unit.nodes[-1:]
        )
        if self._is_on_all or (is_headed_remark and not later):
            above = headings if later else headings[:-1]
            return [unit for unit in (*self._before, *self._after) if _is_under(unit, above)]
        is_closing = self._is_limit and not any(_is_under(unit, headings) for unit in later)
        return self._series_it_closes() if is_closing else []

    def _list_it_ends(self) -> list[Unit]:
        """A last item such as "For no more than 14 days" is on the items beside it."""
        depth = depth_of(self._unit.block)
        following = (unit for unit in self._after[:1] if _is_under(unit, self._above))
        is_last = depth and not any(depth_of(unit.block) >= depth for unit in following)
        if not is_last or not self._is_limit or self._unit.has_dose or self._unit.has_label:
            return []
        others = (unit for unit in self._before if unit.block.kind != "note")
        return list(takewhile(lambda u: depth_of(u.block) >= depth and _is_under(u, self._above), others))

    def _is_lone_maximum(self) -> bool:
        """It is in no list, says nothing of whom it is for, and no other is worded like it."""
        unit, opening = self._unit, re.split(r"\d", self._text)[0]
        is_indented = any(unit.block.indent >= node.indent + INDENT for node in unit.nodes)
        is_paragraph = unit.kind == "text" and not (unit.block.above or is_indented or unit.has_label)
        is_maximum = (
            unit.has_dose and bool(LIMIT.search(opening)) and len(self._qualifiers.of(self._text)) != 1
        )
        is_for_an_age = (
            not self._qualifiers.of(self._text)
            and DEPENDENT.match(self._text)
            and any("age" in n.traits.first for n in self._above[-1:])
        )
        is_repeated = any(opening in other.text for other in self._before)
        is_with_dose = any(other.block is unit.block and other.gives_dose for other in self._before[:1])
        return is_paragraph and is_maximum and not (is_for_an_age or is_repeated or is_with_dose)

    def _series_it_closes(self) -> list[Unit]:
        """It is a limit for the whole series only if no other member has one. A child's is no adult's."""
        last = next((node for node in self._above if node.position > 1), None)
        is_for_an_age = last and self._unit.has_dose and "age" in last.traits.dimensions
        outer = self._above[: self._above.index(last)] if last and not is_for_an_age else self._above
        within = takewhile(lambda unit: _is_under(unit, outer), self._before)
        series = [unit for unit in within if _firm(unit) != self._above]
        wording = LIMIT if LIMIT.search(self._text) or not _CHANGES.search(self._text) else _CHANGES
        return [] if any(wording.search(unit.text) for unit in series) else series


def _criteria(units: list[Unit]) -> Iterator[tuple[Unit, list[Unit], bool]]:
    """A list of bare conditions, with the dose above or below it, and whether a sentence leads in to it."""
    places = range(len(units))
    for is_bare, group in groupby(places, lambda n: units[n].kind == "item" and not units[n].has_dose):
        run = list(group)
        items, lead = [units[n] for n in run], units[run[0] - 1]
        is_led = run[0] > 0 and lead.text.endswith(":")
        if not is_bare or len(run) > MAX_CRITERIA or (run[0] and lead.kind == "item"):
            continue
        following = (unit for unit in units[run[-1] + 1 : run[-1] + 2] if unit.block.kind != "row")
        ending = (
            u
            for u in following
            if u.text[:1].islower()
            or not (is_led or u.has_label or u.nodes != items[-1].nodes or u.kind == "item")
        )
        yield from ((unit, items, is_led) for unit in (*[lead] * is_led, *ending) if unit.gives_dose)
