"""A limit or a restriction that stands apart from its doses is said with each of them.

It goes with them as a note, which is shown and excludes no patient. One that may be about other doses only is
marked as not sure.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise, takewhile

from assay.ask.documents import Governor
from assay.ask.ingest.extents import OPENS_WITH_CASE
from assay.ask.ingest.labels import is_announcing, is_remark, prohibits
from assay.ask.ingest.lists import depth_of
from assay.ask.ingest.outline import Node
from assay.ask.ingest.qualifiers import Qualifiers
from assay.ask.ingest.units import Unit
from assay.ask.language.quantities import has_dose
from assay.ask.readers.typography import LIMIT, RESTRICTS, any_of

MAX_REMARK = 250  # characters of its paragraph
MAX_REMARKS = 4  # on one dose
MAX_CRITERIA = 6
MAX_BARE_CASE = 7  # words
REACH = 80  # units

_CHANGES = re.compile(rf"\b{any_of('changing')}\b")
_STANDS_ALONE = re.compile(rf".{{0,20}}\b{any_of('usual')}\b")
_ON_ALL = re.compile(
    rf"\b(?:{'|'.join(map(any_of, ('all_doses', 'all_indications', 'all_routes', 'all_people')))})\b"
)


def changes_doses(text: str) -> bool:
    return bool(_CHANGES.search(text) or _ON_ALL.search(text))


def is_regimen(text: str) -> bool:
    """ "Give 5 mg, to a maximum of 20 mg" is a dose with its own limit."""
    limit = LIMIT.search(text)
    return has_dose(text[: limit.start()] if limit else text) and not is_remark(text)


def _qualifies(text: str) -> bool:
    return is_remark(text) or prohibits(text) or _restricts(text)


def _restricts(text: str) -> bool:
    return changes_doses(text) or bool(LIMIT.search(text) or RESTRICTS.search(text))


def remarks_on(units: list[Unit], qualifiers: Qualifiers) -> dict[Unit, list[Governor]]:
    """For the doses of a section."""
    remarks = dict.fromkeys(unit for unit in units if _is_free(unit) and _is_remark(unit))
    found: dict[Unit, list[Governor]] = defaultdict(list)
    for number, remark in enumerate(units):
        if remark not in remarks:
            continue
        before, after = units[max(0, number - REACH) : number][::-1], units[number + 1 : number + REACH]
        series = [unit for unit in _series_above(remark, before, remarks) if unit.gives_dose]
        # An amount after the doses of several groups may be the last one's alone.
        is_on_each = not remark.has_dose or _ON_ALL.search(remark.text) or len(set(map(_firm, series))) < 2
        sure = [*(series if is_on_each else series[:1]), *_announced(remark, before, after)]
        for dose in dict.fromkeys([*sure, *series, *_beside(remark, before, after, remarks)]):
            said = [*(node.text for node in dose.nodes), *(above.text for above in dose.block.above)]
            is_new = dose.gives_dose and dose not in remarks and remark.text not in said
            if is_new and len(found[dose]) < MAX_REMARKS:
                found[dose].append(Governor("note", remark.text, dose in sure))
    for dose, sentence in _cases(units, qualifiers):
        if not any(note.text == sentence.text for note in found[dose]):
            found[dose].append(Governor("note", sentence.text, sure=False))
    for dose, items in _criteria(units):
        found[dose] += (Governor("note", item.text) for item in items)
    return found


def _is_free(unit: Unit) -> bool:
    block = unit.block
    is_short_prose = unit.kind in ("text", "item") and block.kind != "note" and len(block.text) <= MAX_REMARK
    is_under_run_in = any(node.block == unit.number for node in unit.nodes)
    return unit.is_measured and is_short_prose and not is_under_run_in


def _is_remark(unit: Unit) -> bool:
    follows_dose = has_dose(unit.block.text[: unit.start])
    return not follows_dose and unit.text[-1] != ":" and not is_regimen(unit.text) and _qualifies(unit.text)


def _firm(unit: Unit) -> tuple[Node, ...]:
    return tuple(node for node, doubt in unit.path if not doubt or doubt.is_lifted)


def _is_under(unit: Unit, nodes: tuple[Node, ...]) -> bool:
    return set(nodes) <= set(unit.nodes)


def _series_above(remark: Unit, before: list[Unit], remarks: dict[Unit, None]) -> Iterator[Unit]:
    """The list or the table that it closes."""
    depth, above = depth_of(remark.block), _firm(remark)
    closed = [unit for unit in before if unit not in remarks and unit.block.kind != "note"]
    is_table = bool(closed) and closed[0].kind == "row"
    return takewhile(
        lambda unit: (
            (unit.kind == "row" if is_table else depth_of(unit.block) > depth) and _is_under(unit, above)
        ),
        closed,
    )


def _announced(remark: Unit, before: list[Unit], after: list[Unit]) -> Iterator[Unit]:
    """What follows under its heading, if it restricts that and no dose has come before it."""
    above = _firm(remark)
    earlier = takewhile(lambda unit: _is_under(unit, above), before)
    is_opening = remark.kind == "text" and not any(unit.gives_dose for unit in earlier)
    is_opening |= not any(unit.gives_dose for unit in before)
    if is_opening and _restricts(remark.text):
        yield from takewhile(lambda unit: _is_under(unit, above), after)


def _beside(remark: Unit, before: list[Unit], after: list[Unit], remarks: dict[Unit, None]) -> Iterator[Unit]:
    """The doses under other labels, which it may be about as well."""
    headings = tuple(node for node in remark.nodes if node.role == "heading")
    later = [unit for unit in after if unit.gives_dose and unit not in remarks]
    if _ON_ALL.search(remark.text) or (is_remark(remark.text) and not later):
        above = headings if later else headings[:-1]
        return (unit for unit in (*before, *after) if _is_under(unit, above))
    above = _firm(remark)
    is_limit = bool(LIMIT.search(remark.text) or _CHANGES.search(remark.text)) or prohibits(remark.text)
    if not is_limit or any(_is_under(unit, headings) for unit in later):
        return iter(())
    # It closes a series. That is the whole series' limit only if no other member has one of its own.
    last = next((node for node in above if node.position > 1), None)
    is_for_an_age = last and remark.has_dose and "age" in last.traits.dimensions
    outer = above[: above.index(last)] if last and not is_for_an_age else above
    series = [unit for unit in takewhile(lambda unit: _is_under(unit, outer), before) if _firm(unit) != above]
    return iter(()) if any(unit in remarks or LIMIT.search(unit.text) for unit in series) else iter(series)


def _cases(units: list[Unit], qualifiers: Qualifiers) -> Iterator[tuple[Unit, Unit]]:
    """A sentence with no dose may say whom the next is for: "In leukaemia the regimen differs."."""
    for number, (sentence, first) in enumerate(pairwise(units)):
        is_brief = (
            sentence.kind == "text"
            and len(sentence.block.text) < 2 * MAX_REMARK
            and sentence.block.kind != "note"
        )
        is_placed = any(node.text == sentence.text for node in first.nodes) or (
            sentence.has_label and sentence.text[-1] == "."
        )
        is_ended = any(node.role == "heading" for node in set(first.nodes) - set(sentence.nodes))
        if not (is_brief and first.is_measured) or is_ended or is_placed or sentence.has_dose:
            continue
        is_series = first.kind in ("row", "item")
        goes_on = first.gives_dose and not first.has_label and not _STANDS_ALONE.match(first.text)
        if (
            (is_series or goes_on)
            and (is_series or _is_under(first, _firm(sentence)))
            and _names_a_case(sentence, first, qualifiers)
        ):
            yield from (
                (unit, sentence) for unit in _run_of(units[number + 1 : number + REACH]) if unit.gives_dose
            )


def _run_of(units: list[Unit]) -> Iterator[Unit]:
    """The list, the table or the paragraph that they open with."""
    first = units[0]
    return takewhile(
        lambda unit: unit.block is first.block if first.kind == "text" else unit.kind == first.kind, units
    )


def _names_a_case(sentence: Unit, following: Unit, qualifiers: Qualifiers) -> bool:
    """It opens with one or is no more than one, or it stands right above a table and says more than that."""
    text = sentence.text
    if OPENS_WITH_CASE.match(text) or text[-1] != ".":
        return not OPENS_WITH_CASE.match(following.text) and qualifiers.states_condition(text)
    is_bare = len(text.split()) <= MAX_BARE_CASE and not is_announcing(text)
    return (is_bare or following.kind != "text") and bool(qualifiers.of(text))


def _criteria(units: list[Unit]) -> Iterator[tuple[Unit, list[Unit]]]:
    """A dose that leads in to a list of bare conditions, or that ends the sentence which led in to them."""
    for is_bare, group in groupby(
        range(len(units)), lambda n: units[n].kind == "item" and not units[n].has_dose
    ):
        run = list(group)
        items, lead = [units[n] for n in run], units[run[0] - 1]
        if is_bare and run[0] and lead.text.endswith(":") and len(run) <= MAX_CRITERIA:
            ending = (unit for unit in units[run[-1] + 1 : run[-1] + 2] if unit.text[:1].islower())
            yield from ((unit, items) for unit in (lead, *ending) if unit.gives_dose)
