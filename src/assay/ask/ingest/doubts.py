"""A second look at each dose, which asks for the signs that it was read whole.

The rules that cut and nest a text can be wrong in any layout that they do not know. What they leave behind
then looks alike: half a sentence, a mark without its note, one label over two different doses.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from assay.ask.documents import Cell, Doubt, Governor
from assay.ask.ingest.flattened import TABLE_CAPTION
from assay.ask.ingest.flattened_rows import AMOUNT
from assay.ask.ingest.footnotes import marks_in, said_by
from assay.ask.ingest.labels import INSTRUCTION, is_announcing, is_statement
from assay.ask.ingest.nodes import Node
from assay.ask.ingest.qualifiers import Qualifiers
from assay.ask.ingest.units import Unit
from assay.ask.language.quantities import has_dose
from assay.ask.readers.typography import BULLET, ENDED, LIMIT, NOTE_MARK, any_of, is_dangling

MAX_BARE = 90  # characters

_ALTERNATIVE = re.compile(rf"{any_of('alternative')}\b")
# "7,5 20 mg" has lost its dash. "1 500 mg", "1 1/2 tablets" and "Day 1 20 mg" have not.
_NO_DASH = re.compile(
    r"(?<![\w.,/])(?<!\d )(?<![Dd]ay )(?<![Ww]eek )(?!\d\d? \d{3}|\d{3} 000)\d[\d,]* (?=\d[\d.,]* )"
)
_RANGE = r"(?:[<>≥≤] ?\d[\d.,]*|\d[\d.,]* ?(?:[-\u2013]|to) ?\d[\d.,]*)(?: ?[^\W\d][\w/]*)?"
_TWO_RANGES = re.compile(rf"{_RANGE}(?<!to)(?<!and)(?<!đến)(?<!và)(?: {_RANGE})+")
_BARE_CELLS = re.compile(rf"{AMOUNT} {AMOUNT}")
_SENTENCE_WITHIN = re.compile(
    r" (?=[A-Z])(?:(?<=[^\W\d]{2} )(?=.[a-z])"
    rf"(?:{any_of('sentence_start')}|{any_of('instruction')}) (?=[a-z\d])"
    r"|(?:(?<=daily )|(?<=weekly )|(?<=\d hours )|(?<=\d days ))[A-Z][a-z]+ "
    r"|(?<=/day )[A-Z][\w' ]{3,70} - \d"
    r"|(?<=[a-z]{2} )(?<!vitamin )(?<!hepatitis )(?<!influenza )A (?:single |dos|total |start))"
)
_TITLE_AT_END = re.compile(r"(?<=[^\W\dA-Z]) [A-ZĐ][^\W\dA-Z]{2,}(?: [^\W\d]+)+$")
_AMOUNTS = re.compile(
    r"\d[\d.,]* ?(?:mg|mcg|[µμ]g|g|micrograms?|units?|IU|đơn vị)\b(?! ?/ ?d?[lL]\b)(?:/(?:kg|m[²2]))?"
)
_JOINS = re.compile(rf"[,;:.()+/=\xd7\u2013-]\B|[(+/=\u2013-]|\b(?:{any_of('joining')})\b|{LIMIT.pattern}")
_LACKS_UNIT = re.compile(r"\b(?:to|of|đến|tới) \d[\d.,]*(?<=\d)$")
_BARE_END = re.compile(r" \d[\d.,]*(?<=\d)$")
_FIGURE = re.compile(r"(?<![\d.,])(?<!\( )\d[\d.,]*(?= ?[^\W\d])")  # with its unit, unlike a reference


def doubts_of(units: list[Unit], qualifiers: Qualifiers) -> Iterator[tuple[Doubt, ...]]:
    """For each unit of a section."""
    doses = [unit for unit in units if unit.gives_dose]
    unexplained = _under_repeated_labels(doses)
    unscoped = {
        *_rivals(doses, qualifiers),
        *_after_unplaced_words(units, qualifiers),
        *_under_doubtful_bands(units, qualifiers),
    }
    is_after_break = False  # The rest of a broken sentence may have become the next dose.
    for before, unit, after in zip([None, *units], units, [*units[1:], None], strict=False):
        lacks_end = unit.is_measured and _lacks_end(unit, after)
        if not unit.gives_dose:
            is_after_break |= lacks_end
            yield ()
            continue
        is_broken = is_after_break or lacks_end or _lacks_start(before, unit)
        signs: dict[Doubt, bool] = {
            "order": (is_broken and unit.kind != "row") or _is_garbled(unit) or _is_irregular_row(unit.cells),
            "note": _lacks_note(unit),
            "scope": _label_of(unit) in unexplained or unit in unscoped or _follows_other_people(unit),
        }
        is_after_break = lacks_end or (is_after_break and unit.kind == "row")
        yield tuple(doubt for doubt, holds in signs.items() if holds)


class _Unplaced(NamedTuple):
    """Words that may be a title, and govern nothing."""

    dimensions: frozenset[str]  # empty if they have run into a sentence
    nodes: set[Node]  # those that were open when the text went on
    is_hidden: bool = False  # They were quarantined, and may have ended any of those.

    def is_ended_at(self, unit: Unit) -> bool:
        """By a title that may be its sibling, or by a heading that cannot stand beneath it."""
        if self.is_hidden and any(node.role == "label" and node in self.nodes for node in unit.nodes):
            return False
        return any(
            node.role == "heading" or (node.is_title and node.traits.dimensions >= self.dimensions)
            for node in set(unit.nodes) - self.nodes
        )


def _after_unplaced_words(units: list[Unit], qualifiers: Qualifiers) -> Iterator[Unit]:
    unplaced: list[_Unplaced] = []
    for before, unit, after in zip([None, *units], units, [*units[1:], None], strict=False):
        unplaced = [each for each in unplaced if not each.is_ended_at(unit)]
        if after and (unit.is_unplaced or _is_fragment(before, unit, after, qualifiers)):
            kinds = qualifiers.traits(unit.text).first
            heads = {node for node in after.nodes if node.role == "heading" and node not in unit.nodes}
            peers = {node for later in units for node in later.nodes if (node.first or node) in heads}
            unplaced.append(_Unplaced(kinds, {*after.nodes, *peers}))
        elif unit.is_measured and (_may_hide_title(unit) or _has_title_within(unit)):
            unplaced.append(_Unplaced(frozenset(), set(unit.nodes), _may_hide_title(unit)))
        if unplaced:
            yield unit


def _is_fragment(before: Unit | None, unit: Unit, after: Unit, qualifiers: Qualifiers) -> bool:
    """It names a case, and is neither a sentence, an entry of a list, nor the label of what follows."""
    text, block = unit.text, unit.block
    is_line = unit.kind in ("text", "item") and block.kind != "note" and block.printed is None
    is_line &= not any(n.role == "heading" for n in {*after.nodes} - {*unit.nodes})
    if not (unit.is_measured and is_line) or unit.has_dose or len(text) > MAX_BARE or ENDED.search(text):
        return False
    is_led = before is not None and (
        before.text.endswith(":") or (before.kind == "item" and not before.has_dose)
    )
    is_listed = unit.kind == "item" and (
        after.kind != "item" or not after.has_dose or (is_led and text == block.text)
    )
    is_advice = ": " in text or text[0].islower() or INSTRUCTION.match(text) or LIMIT.search(text)
    is_clause = is_announcing(text) or (text != block.text and len(text.split()) > 4)
    is_label = any(node.block == unit.number and node.text in text for node in after.nodes)
    may_be_case = qualifiers.states_condition(text) or (text.isupper() and text == block.text)
    return may_be_case and not (is_listed or is_advice or is_clause or is_label or is_statement(text))


def _under_doubtful_bands(units: list[Unit], qualifiers: Qualifiers) -> Iterator[Unit]:
    """A band holds for rows that are headed like its first. A label above a table may be its first band."""
    label, heads = None, dict[tuple[Governor, ...], frozenset[str]]()
    for unit in (unit for unit in units if unit.kind == "row" and unit.cells):
        bands = tuple(above for above in unit.block.above if above.role == "band")
        if unit.block.printed:
            label, heads = None if bands else _label_above(unit), {}
        if not bands:
            continue
        own = qualifiers.traits(
            " ".join(unit.cells[0]) if unit.cells[0].text[:1].isdigit() else unit.cells[0].text
        ).first
        own = frozenset([unit.cells[0].text[0]]) if BULLET.match(unit.cells[0].text) else own
        is_replaced = label and any(label.traits.contradicts(qualifiers.traits(band.text)) for band in bands)
        if heads.setdefault(bands, own).isdisjoint(own) or (label and not is_replaced):
            heads[bands] = frozenset()
            yield unit


def _label_above(unit: Unit) -> Node | None:
    return next((node for node in unit.nodes[-1:] if node.role == "label"), None)


def _may_hide_title(unit: Unit) -> bool:
    """What could not be read may be no table, but text with titles of its own."""
    return unit.block.kind == "unreadable" and not TABLE_CAPTION.match(unit.text)


def _has_title_within(unit: Unit) -> bool:
    """ "Crohn's disease A single dose", or "5 mg daily Bipolar disorder" at the end of a paragraph."""
    text = unit.text if unit.kind in ("text", "item") else ""
    tail = unit.has_dose and unit.end == len(unit.block.text) and _TITLE_AT_END.search(text)
    seams = (*_SENTENCE_WITHIN.finditer(text), *([tail] if tail and has_dose(text[: tail.start()]) else []))
    return any(not is_dangling(text[: seam.start()]) for seam in seams)


def _is_garbled(unit: Unit) -> bool:
    after_gaps = (unit.text[gap.end() :].split()[:2] for gap in _NO_DASH.finditer(unit.text))
    lacks_dash = not unit.cells and any(has_dose(" ".join(words)) for words in after_gaps)
    is_last = unit.end == len(unit.block.text)
    is_unclosed = unit.text.count("(") > unit.text.count(")") and is_last and not ENDED.search(unit.text)
    has_bare_cells = not unit.cells and bool(_BARE_CELLS.search(unit.text))
    return not unit.is_in_order or is_unclosed or lacks_dash or has_bare_cells


def _is_irregular_row(cells: tuple[Cell, ...]) -> bool:
    """In a row that was read rightly, each cell is whole and holds one entry, under a heading that is one."""
    lacks_head = len(cells) > 2 and bool(cells[0].column) and not cells[0].text
    lacks_columns = sum(has_dose(text) and not column for column, text in cells[1:]) > 1
    return (
        lacks_head
        or lacks_columns
        or (bool(cells) and not cells[0].column and cells[0].text.endswith(".") and has_dose(cells[0].text))
        or any(
            _TWO_RANGES.fullmatch(text)
            or ((text[-1:].islower() or (text[-1:] == "," and not column)) and is_dangling(text))
            or (len(column) > MAX_BARE and has_dose(column))
            or _has_unjoined_doses(text)
            or (
                text[:1].isdigit()
                and column[:1].isdigit()
                and not any(map(str.isalpha, column + text + cells[0].text))
            )
            for column, text in cells
        )
    )


def _has_unjoined_doses(cell: str) -> bool:
    """Between two amounts of one entry stands a sign, or a word that joins them."""
    return not all(_JOINS.search(between) for between in _AMOUNTS.split(cell)[1:-1])


def _lacks_start(before: Unit | None, unit: Unit) -> bool:
    """One that opens in lower case has lost its start, unless it is an entry or something leads in to it."""
    block = unit.block
    is_paragraph = unit.kind == "text" and not unit.start and not block.above
    if before and before.kind == "quarantined" and is_paragraph and unit.text[0].isdigit():
        return not unit.has_label and unit.nodes == before.nodes
    is_sentence = block.text[-1] == "." or any(page.number for page in block.pages)
    is_entry = ": " in unit.text[:40] or NOTE_MARK.match(unit.text)
    if not (before and is_paragraph and is_sentence and unit.text[0].islower()) or is_entry:
        return False
    opens_label = any(step not in before.path and not step.doubt for step in unit.path[-1:])
    limits_list = before.kind == "item" and bool(LIMIT.search(unit.text))
    return not opens_label and not limits_list and not before.text.endswith((":", ";"))


def _lacks_end(unit: Unit, after: Unit | None) -> bool:
    if unit.end == len(unit.block.text) and not unit.cells and _LACKS_UNIT.search(unit.text):
        return unit.has_dose
    if after and after.block.marker[:1] in ("-", "\u2013") and after.text[0].isdigit() and not unit.has_dose:
        return bool(_BARE_END.search(unit.text))  # That bullet may be the dash of a range.
    goes_on = after is not None and (after.block is unit.block or after.kind == "item")
    offers_a_choice = bool(re.search(r"[,;] \w+$", unit.text))
    is_label = after is not None and unit.block.kind == "label"
    return unit.kind == "text" and is_dangling(unit.text) and not (goes_on or offers_a_choice or is_label)


def _lacks_note(unit: Unit) -> bool:
    block, nodes = unit.block, unit.nodes
    marks = marks_in(" ".join([said_by(block, unit.text[1:]), *(node.text[1:] for node in nodes)]))
    notes = {note.mark for notes in (block.notes, *(node.notes for node in nodes)) for note in notes}
    is_placed = "" in notes or block.kind == "note" or any(above.role == "note" for above in block.above)
    return bool(marks - notes) and not is_placed


def _rivals(doses: list[Unit], qualifiers: Qualifiers) -> set[Unit]:
    """Whole paragraphs, side by side, that each give a dose and say nothing of whom it is for."""
    alike: dict[tuple[Node, ...], list[Unit]] = defaultdict(list)
    for unit in doses:
        is_paragraph = unit.block.kind == "text" and not unit.start and len(unit.text) < MAX_BARE
        if is_paragraph and not is_statement(unit.text) and not _ALTERNATIVE.match(unit.text):
            alike[unit.nodes].append(unit)
    groups = (units for units in alike.values() if len(units) > 1)
    bare = ([unit for unit in units if _is_bare(unit.text, qualifiers)] for units in groups)
    return {unit for units in bare if len({unit.text for unit in units}) > 1 for unit in units}


def _is_bare(text: str, qualifiers: Qualifiers) -> bool:
    return not LIMIT.search(text) and ":" not in text and not qualifiers.states_condition(text)


def _follows_other_people(unit: Unit) -> bool:
    return any(doubt and doubt.is_contradicted and not doubt.is_unlikely for _, doubt in unit.path)


def _label_of(unit: Unit) -> Node | None:
    return None if unit.cells else _label_above(unit)


def _under_repeated_labels(doses: list[Unit]) -> set[Node]:
    """Where "Adults" has two different doses, something above them must tell them apart."""
    figures: dict[Node, set[str]] = defaultdict(set)
    above: dict[Node, set[str]] = {}
    namesakes: dict[str, list[Node]] = defaultdict(list)
    for unit in doses:
        if label := _label_of(unit):
            if label not in above:
                above[label] = {node.text for node, _ in unit.path}
                namesakes[label.text.lower()].append(label)
            figures[label].update(_FIGURE.findall(unit.text))
    unexplained: set[Node] = set()
    for first, second in (pair for nodes in namesakes.values() for pair in combinations(nodes[:50], 2)):
        differ = not figures[first] <= figures[second] and not figures[second] <= figures[first]
        if differ and above[second] <= above[first]:
            unexplained |= {first, second} if above[first] == above[second] else {second}
    return unexplained
