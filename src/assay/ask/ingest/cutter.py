"""A section's blocks as the spans that may be quoted, each with its path in the outline."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby

from assay.ask.answers import Language
from assay.ask.documents import LAYOUT, REPEATED, Block, Emphasis, Kind, Section
from assay.ask.ingest.captions import with_captions
from assay.ask.ingest.flattened import FlattenedTables, with_cell_lines_quarantined
from assay.ask.ingest.footnotes import with_notes_attached
from assay.ask.ingest.labels import (
    DEPENDENT,
    Labels,
    RunIn,
    emphasis_at,
    heads_columns,
    is_announcing,
    is_bare_row,
    is_remark,
    is_statement,
    with_numbered_labels,
)
from assay.ask.ingest.ledger import Ledger
from assay.ask.ingest.outline import TOPIC, Node, Outline, Place, Step, Traits, in_doubt
from assay.ask.ingest.pieces import Piece
from assay.ask.ingest.qualifiers import Qualifiers
from assay.ask.ingest.sentences import pieces
from assay.ask.language.quantities import has_dose
from assay.ask.language.words import plain
from assay.ask.readers.typography import ENDED, any_of

MAX_PASSAGE = 2400  # characters
MAX_GLUED = 900
MAX_CONTEXT = 400
MAX_STRAY = 12  # words; more make a sentence that lacks its full stop
NUMBERED = 900  # the level of a numbered heading in running text, which is below any marked one

_CROSS_REFERENCE = re.compile(r"[\[(] ?[Ss]ee")
_EXCEPTION = re.compile(rf"\b{any_of('exception')}\b")
_FOR_WHOM = re.compile(rf"{any_of('for_whom')} [^,]{{3,90}}(?=,)")
_STANDS_ALONE = re.compile(rf".{{0,20}}\b{any_of('usual')}\b")
_POINTS_AHEAD = re.compile(rf"\b{any_of('ahead')}\b")
_MENTIONS_TABLE = re.compile(rf"\b{any_of('table')}\b")


@dataclass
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
    text: str = field(init=False)

    def __post_init__(self) -> None:
        self.extend(self.end)

    def extend(self, end: int) -> None:
        self.end, self.text = end, self.block.text[self.start : end]

    @cached_property
    def has_dose(self) -> bool:
        """Ask only once the section is cut, since a unit may still grow until then."""
        return has_dose(self.text)


class Cutter:
    def __init__(
        self,
        language: Language,
        names: frozenset[str],
        qualifiers: Qualifiers,
        ledger: Ledger,
    ) -> None:
        """`names` are the entity's own words, which are capitalised without being part of a heading."""
        self._language, self._names = language, names
        self._qualifiers, self._labels, self._ledger = qualifiers, Labels(qualifiers), ledger

    def units(self, section: Section, *, is_measured: bool, is_warning: bool) -> list[Unit]:
        self._is_warning = is_warning and not is_measured
        self._outline, self._units = Outline(), list[Unit]()
        self._section_is_measured = self._outline.is_measured = is_measured
        self._titles: list[tuple[Node, Unit]] = []  # headings and labels that are no passage of their own
        prose = [block for block in section.blocks if block.printed is None and block.kind != "note"]
        self._is_one_line = len(prose) < 4 or any(len(block.text) > 3000 for block in prose)
        self._has_been_flattened, self._section_title = False, section.title
        self._may_be_in_table = False  # Nothing has shown that the last flattened table has ended.
        blocks = with_notes_attached(_with_bullets_ranked(section.blocks))
        blocks = list(with_numbered_labels(blocks)) if is_measured else blocks
        blocks = with_captions(list(with_cell_lines_quarantined(blocks)))
        for level, heading in enumerate(section.above, -len(section.above)):
            self._outline.head(Node("heading", heading, level=level))
        self._offset, previous = 0, Block("")
        for self._number, (self._block, following) in enumerate(
            zip(blocks, [*blocks[1:], None], strict=False)
        ):
            self._read(self._block, previous, following)
            self._offset += len(self._block.text) + 1
            previous = previous if self._block.kind == "note" else self._block
        return self._accounted(blocks)

    def _read(self, block: Block, previous: Block, following: Block | None) -> None:
        outline = self._outline
        if block.kind != "note":
            outline.enter(block.box)
        if block.kind == "heading":
            self._head(block.level, 0, len(block.text))
        elif block.kind in ("row", "unreadable", "picture"):
            if block.kind != "picture" or outline.is_measured or _MENTIONS_TABLE.search(previous.text[-200:]):
                if block.printed != "":  # The first of its table
                    outline.paragraph(0, is_table=True)
                self._add(0, len(block.text), "row" if block.kind == "row" else "quarantined")
            else:
                self._ledger.drop(block.text, "captions of pictures")
        elif self._may_be_label(block) and self._labels.is_line(
            block, previous, following, is_measured=outline.is_measured
        ):
            outline.paragraph(_depth(block))
            is_guessed = block.kind != "label"
            is_condition = self._qualifiers.names_people(block.text)
            if following and not is_condition and heads_columns(block.text, following.text):
                self._caption(0, len(block.text))
            else:
                emphasis = Emphasis.ITALIC if is_guessed else min(emphasis_at(block, 0), Emphasis.ITALIC)
                self._label(emphasis, 0, len(block.text))
        elif block.kind == "note":
            self._add(0, len(block.text), "text", has_label=True)
        elif block.kind == "cut":
            self._ledger.drop(block.text, "marks of omission")
        else:
            goes_on = previous.kind == "text" and len(previous.text) < 200 and previous.text[-1:] not in ".!?"
            goes_on = goes_on and not (is_bare_row(previous.text) and ": " in block.text)
            outline.paragraph(
                _depth(block),
                is_table=bool(block.above),
                goes_on=goes_on,
                depends=bool(DEPENDENT.match(block.text)),
            )
            self._read_text(block, following)

    def _may_be_label(self, block: Block) -> bool:
        """Among warnings, a plain line that is taken for a label would never be quoted."""
        return not block.above and (block.kind == "label" or not self._is_warning)

    def _unit(self, start: int, end: int, kind: Kind, path: tuple[Step, ...]) -> Unit:
        is_in_order = self._block.is_in_order and not self._may_be_in_table
        place = self._block, self._number, self._offset, start, end
        return Unit(*place, kind, path, self._outline.is_measured, is_in_order)

    def _title(self, node: Node, start: int, end: int) -> None:
        above = tuple(
            Step(n, n.doubt) for n in (*self._outline.headings, *self._outline.labels) if n is not node
        )
        node.notes = self._block.notes
        self._titles.append((node, self._unit(start, end, "text", above)))
        titles = (n.text for n in (*self._outline.headings, *self._outline.labels) if n.place is Place.LINE)
        self._outline.is_measured = self._section_is_measured or any(
            map(self._qualifiers.is_measured, titles)
        )

    def _head(self, level: int, start: int, end: int) -> None:
        node = Node("heading", self._block.text[start:end].rstrip(": "), level=level)
        self._outline.head(node)
        for lead in (above for above in self._outline.headings if above.role == "lead"):
            self._outline.doubt_if_rivalled(lead, self._qualifiers.traits(node.text))
        self._title(node, start, end)

    def _label(self, emphasis: Emphasis, start: int, end: int) -> None:
        node = self._node(self._block.text[start:end].rstrip(":. "), emphasis)
        self._outline.open(node)
        self._title(node, start, end)

    def _subheading(self, start: int, end: int) -> None:
        """In text without line breaks. A numbered one outranks those that only their capitals show."""
        text = self._block.text[start:end]
        if seam := self._outline.is_measured and self._labels.seam(text):
            self._label(Emphasis.ITALIC, start, start + seam - 1)
        is_numbered = text[0].isdigit() and text[-1] == ":"
        self._label(Emphasis.BOLD if is_numbered else Emphasis.ITALIC, start + seam, end)

    def _caption(self, start: int, end: int) -> None:
        self._lead(self._block.text[start:end])
        self._title(self._outline.labels[-1], start, end)

    def _lead(self, said: str) -> None:
        traits = self._qualifiers.traits(said)
        text = _shortened(said)
        self._outline.open(
            Node(
                "lead", text, Traits(traits.dimensions - {TOPIC}, traits.groups, is_neutral=traits.is_neutral)
            )
        )

    def _read_text(self, block: Block, following: Block | None) -> None:
        depth, is_inline_list = _depth(block), False
        start = self._after_title(block.text) if not self._units else 0
        self._ledger.kept.append(block.text[:start] if block.printed is None else "")
        is_flattened = self._language == "en" and not block.pages and self._is_one_line
        is_flattened &= len(block.text) > 700 or start > 0 or self._has_been_flattened
        is_flattened &= not block.spans and not block.above
        self._has_been_flattened |= is_flattened
        for number, piece in enumerate(self._pieces(block, start, is_flattened)):
            is_listed = piece.kind in ("item", "row")
            if number and piece.kind != "marker" and (is_flattened or is_inline_list or is_listed):
                self._outline.paragraph(depth or is_listed, is_table=piece.kind in ("table", "caption"))
            is_inline_list = is_listed
            self._follow_table(piece)
            if piece.kind == "heading":
                self._head(NUMBERED, piece.start, piece.end)
            elif piece.kind == "subheading":
                self._subheading(piece.start, piece.end)
            elif piece.kind == "table":
                self._add(piece.start, piece.end, "quarantined")
            elif piece.kind == "caption":
                self._caption(piece.start, piece.end)
            elif piece.kind == "row":
                self._add(piece.start, piece.end, "item", has_label=True)
            elif piece.kind in ("repeat", "marker"):
                reason = REPEATED if piece.kind == "repeat" else LAYOUT
                self._ledger.drop(block.text[piece.start : piece.end] * (block.printed is None), reason)
            else:
                kind: Kind = "item" if depth or piece.kind == "item" else "text"
                self._sentence(
                    piece, kind, opens=piece.start == start or piece.kind == "item" or is_flattened
                )
        self._may_be_in_table = False
        last = self._units[-1].text if self._units and self._units[-1].block is block else "."
        if following and following.kind == "heading" and self._announces_condition(last):
            traits = self._qualifiers.traits(last)
            traits = Traits(traits.dimensions - {TOPIC}, traits.groups)
            self._outline.headings.append(Node("lead", _shortened(last), traits, level=following.level - 1))
        elif following and (_leads_list(last, depth, _depth(following)) or self._announces_condition(last)):
            self._lead(last)
        elif self._is_stray(block):
            self._outline.open_in_doubt(self._node(last, Emphasis.ITALIC))

    def _announces_condition(self, sentence: str) -> bool:
        """ "The following doses are for children." needs no colon."""
        is_pointing = self._outline.is_measured and sentence[-1:] == "." and _POINTS_AHEAD.search(sentence)
        return bool(is_pointing) and not has_dose(sentence) and self._qualifiers.states_condition(sentence)

    def _is_stray(self, block: Block) -> bool:
        """Among doses, words that are neither a sentence nor a dose may be a condition on what follows."""
        is_whole = bool(self._units) and self._units[-1].text == block.text and not block.above
        is_fragment = (
            block.text[-1:] not in ".:;!"
            and not ENDED.search(block.text)
            and len(block.text.split()) <= MAX_STRAY
        )
        is_plain = block.kind == "text" and ": " not in block.text and not has_dose(block.text)
        if not (self._outline.is_measured and is_whole and is_fragment and is_plain):
            return False
        return not is_statement(block.text) and self._qualifiers.states_condition(block.text)

    def _follow_table(self, piece: Piece) -> None:
        """Its cells may read as sentences. It has surely ended at a heading, or one that names the drug."""
        if piece.kind in ("table", "heading", "caption"):
            self._may_be_in_table = piece.kind == "table"
        elif self._may_be_in_table and piece.kind == "sentence":
            self._may_be_in_table = self._names.isdisjoint(
                plain(self._block.text[piece.start : piece.end]).split()
            )

    def _pieces(self, block: Block, start: int, is_flattened: bool) -> Iterator[Piece]:
        found = list(pieces(block.text, start, self._names, flattened=is_flattened))
        for piece in FlattenedTables(
            block.text, found, self._language, self._names, is_measured=self._outline.is_measured
        ).pieces():
            is_text = self._outline.is_measured and piece.kind in ("sentence", "item")
            has_labels = is_text and block.text.find(":", piece.start, piece.end) >= 0
            for cut in self._labels.cuts(block, piece.start, piece.end) if has_labels else ():
                yield piece._replace(end=cut - 1)
                piece = Piece("sentence", cut, piece.end)
            yield piece

    def _sentence(self, piece: Piece, kind: Kind, *, opens: bool) -> None:
        block, outline = self._block, self._outline
        _, start, end = piece
        is_measured = outline.is_measured
        run_ins = list(
            self._labels.run_ins(block, start, end, reads_plain=is_measured or opens, is_measured=is_measured)
        )
        if (
            run_ins
            and run_ins[-1].end >= end
            and not run_ins[-1].announces
            and self._stands_alone(run_ins[-1], end)
        ):
            *run_ins, last = run_ins
            self._open(run_ins, opens=opens)
            self._label(last.emphasis, run_ins[-1].end if run_ins else start, end)
            self._ledger.kept.append(
                block.text[start : run_ins[-1].end] if run_ins and block.printed is None else ""
            )
            return
        run_ins = [run_in for run_in in run_ins if run_in.end < end]
        self._open(run_ins, opens=opens)
        if run_ins or piece.kind == "item" or not self._is_glued(start, end, kind):
            self._add(start, end, kind, has_label=bool(run_ins))
        if block.text[end - 1] == ":":
            self._lead(block.text[run_ins[-1].end if run_ins else start : end])

    def _stands_alone(self, label: RunIn, end: int) -> bool:
        """A line such as "Children:" is a label. Outside a dose's section it reads better as a lead-in."""
        is_heading = self._outline.is_measured or (
            label.emphasis is not Emphasis.NONE and self._block.text[end - 1] != ":"
        )
        return is_heading and not is_announcing(label.text, label.emphasis)

    def _open(self, run_ins: list[RunIn], *, opens: bool) -> None:
        for number, run_in in enumerate(run_ins):
            if run_in.announces and number + 1 < len(run_ins):
                self._lead(run_in.text)
            elif not run_in.announces:
                place = Place.OPENING if opens and not number else Place.INSIDE
                seam = (
                    self._has_been_flattened and self._outline.is_measured and self._labels.seam(run_in.text)
                )
                if seam:
                    self._outline.open(self._node(run_in.text[: seam - 1], Emphasis.ITALIC))
                self._outline.open(self._node(run_in.text[seam:], run_in.emphasis, place))

    def _node(self, label: str, emphasis: Emphasis, place: Place = Place.LINE) -> Node:
        return Node("label", label, self._qualifiers.traits(label), emphasis, place)

    def _is_glued(self, start: int, end: int, kind: Kind) -> bool:
        """A sentence that only qualifies the one before is made part of it."""
        last, text = self._units[-1] if self._units else None, self._block.text
        if not last or last.block is not self._block or start - last.end > 1 or end - last.start >= MAX_GLUED:
            return False
        is_dependent = bool(_CROSS_REFERENCE.match(text, start) or DEPENDENT.match(text, start))
        if last.kind != "quarantined" and (is_dependent or not any(map(str.isalpha, text[start:end]))):
            last.extend(end)
            return True
        return False

    def _after_title(self, text: str) -> int:
        """openFDA's text opens with the section's own heading."""
        shouted = re.match(r"(?:\d{1,2}\.? )?(?:[A-Z&/][A-Zl&/]* ){1,7}", text)
        words = (shouted or re.match(r"(?:Directions|Uses|Warnings) |", text) or [""])[0].split()
        for count in range(len(words), 0, -1):
            title = " ".join(words[:count])
            is_whole = count == 1 or len(words[count - 1]) > 3
            if is_whole and len(title) < len(text) - 1 and self._qualifiers.section_facet(title):
                return len(title) + 1
        return 0

    def _add(self, start: int, end: int, kind: Kind, *, has_label: bool = False) -> None:
        text = self._block.text
        if kind in ("text", "item") and not any(map(str.isalnum, text[start:end])):
            self._ledger.drop(text[start:end] * (self._block.printed is None), LAYOUT)
            return
        said = text[start:end]
        # "Adults take 10 mg" ends a label "Children", but "The dose is as in adults" does not.
        opening = " ".join(said[:60].split()[:3]) if self._outline.labels and not has_label else ""
        groups = self._qualifiers.groups(opening) and self._qualifiers.groups(said[:80])
        if self._outline.labels and not has_label:
            self._end_labels_before(said, kind)
        doses_a_label = bool(self._outline.labels) and (kind == "quarantined" or has_dose(said))
        path = self._outline.path(Traits(frozenset(), groups), has_dose=doses_a_label)
        if kind == "text" and not has_label and (people := self._people_before(said)):
            path += (in_doubt(self._node(people, Emphasis.NONE, Place.INSIDE)),)
        while end - start > MAX_PASSAGE and kind in ("text", "item"):
            middle = _middle(text, start)
            self._units.append(self._unit(start, middle, kind, path))
            start = middle + (text[middle] == " ")
        self._units.append(self._unit(start, end, kind, path))

    def _people_before(self, said: str) -> str:
        """In "In the elderly, give no bolus. Start with 5 mg.", the dose may be theirs alone."""
        last = self._units[-1] if self._outline.is_measured and self._units else None
        opening = last and last.block is self._block and _FOR_WHOM.match(last.text)
        if not last or not opening or has_dose(last.text) or not has_dose(said) or _STANDS_ALONE.match(said):
            return ""
        names_people = self._qualifiers.names_people
        return opening[0] if names_people(opening[0]) and not names_people(said) else ""

    def _end_labels_before(self, said: str, kind: Kind) -> None:
        """A sentence may say that it is not about the label above it."""
        if kind == "text" and _EXCEPTION.search(said[:80]):
            self._outline.end_run_ins()
        if self._outline.is_measured and kind in ("text", "item") and is_remark(said):
            self._outline.doubt_series()

    def _accounted(self, blocks: list[Block]) -> list[Unit]:
        """With the titles that turned out to head nothing, where they say something themselves."""
        ledger, units = self._ledger, self._units
        for node, unit in self._titles:
            if node.has_text or node.text.lower() == self._section_title.lower():
                ledger.kept.append(unit.text if unit.block.printed is None else "")
            elif node.role != "heading" or _is_sentence(node.text):
                units.append(unit)
            else:
                ledger.drop(
                    unit.text if unit.block.printed is None else "", "headings with no text under them"
                )
        units.sort(key=lambda unit: (unit.number, unit.start))
        for unit in units:
            if unit.block.printed is None:
                (ledger.quarantined if unit.kind == "quarantined" else ledger.kept).append(unit.text)
        for block in blocks:
            ledger.drop(block.marker, LAYOUT)
            (ledger.quarantined if block.kind == "unreadable" else ledger.kept).append(block.printed or "")
        return units


def _shortened(lead: str) -> str:
    half = MAX_CONTEXT // 2
    return (
        lead
        if len(lead) <= MAX_CONTEXT
        else f"{lead[:half].rpartition(' ')[0]} … {lead[-half:].partition(' ')[2]}"
    )


def _with_bullets_ranked(blocks: list[Block]) -> list[Block]:
    """A list may show its levels by its bullets alone, without indenting them."""
    ranked: list[Block] = []
    for _, run in groupby(blocks, lambda block: block.level if block.kind == "item" else None):
        items = list(run)
        bullets = list(dict.fromkeys(block.marker[:1] for block in items if not block.marker[:1].isalnum()))
        is_nested = items[0].kind == "item" and len(bullets) > 1 and all(bullets)
        ranked += [
            replace(block, level=block.level + 1) if is_nested and block.marker[:1] != bullets[0] else block
            for block in items
        ]
    return ranked


def _leads_list(sentence: str, depth: int, next_depth: int) -> bool:
    """A lead-in needs no colon: "If you have kidney problems", and then a list."""
    is_unended = sentence[-1:] not in ".:" if depth else sentence[-1:].isalpha() and not has_dose(sentence)
    return next_depth > depth and is_unended and len(sentence) < 120


def _depth(block: Block) -> int:
    return block.level + 1 if block.kind == "item" else 0


def _is_sentence(heading: str) -> bool:
    if has_dose(heading):
        return ": " in heading
    return (
        len(heading.split()) > 3
        and not heading[0].isdigit()
        and not heading.istitle()
        and not heading.isupper()
    )


def _middle(text: str, start: int) -> int:
    """A good place to part a sentence that is too long."""
    earliest, latest = start + MAX_PASSAGE // 4, start + MAX_PASSAGE // 2
    comma = max(text.rfind(mark, earliest, latest) for mark in ("; ", ", "))
    return comma + 1 if comma > 0 else max(text.rfind(" ", start, latest), earliest)
