"""A section's blocks as the spans that may be quoted, each with its path in the outline."""

import re
from collections.abc import Iterator

from assay.ask.answers import Language
from assay.ask.documents import LAYOUT, REPEATED, Block, Emphasis, Kind, Section
from assay.ask.ingest.audit import doubt_unwitnessed
from assay.ask.ingest.captions import with_captions
from assay.ask.ingest.extents import doubt_open_ends
from assay.ask.ingest.flattened import (
    TABLE_CAPTION,
    FlattenedTables,
    ends_in_prose,
    with_cell_lines_quarantined,
)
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
    with_numbered_labels,
)
from assay.ask.ingest.ledger import Ledger
from assay.ask.ingest.lists import depth_of, is_within_list, leads_list, with_bullets_ranked
from assay.ask.ingest.nodes import NO_TRAITS, TOPIC, Node, Place, Step, Traits
from assay.ask.ingest.outline import Outline
from assay.ask.ingest.pieces import Piece
from assay.ask.ingest.qualifiers import Qualifiers
from assay.ask.ingest.remarks import is_on_all
from assay.ask.ingest.sentences import pieces
from assay.ask.ingest.units import Title, Unit, account, with_empty_titles
from assay.ask.language.quantities import has_dose
from assay.ask.language.words import plain
from assay.ask.readers.typography import any_of

MAX_PASSAGE = 2400  # characters
MAX_GLUED = 900
MAX_CONTEXT = 400
NUMBERED = 900  # the level of a numbered heading in running text, which is below any marked one

_CROSS_REFERENCE = re.compile(r"[\[(] ?[Ss]ee")
_EXCEPTION = re.compile(rf"\b{any_of('exception')}\b")
_POINTS_AHEAD = re.compile(rf"\b{any_of('ahead')}\b")
_MENTIONS_TABLE = re.compile(rf"\b{any_of('table')}\b")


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
        self._titles: list[Title] = []
        prose = [block for block in section.blocks if block.printed is None and block.kind != "note"]
        self._is_one_line = len(prose) < 4 or any(len(block.text) > 3000 for block in prose)
        self._has_been_flattened = False
        self._may_be_in_table = False  # Nothing has shown that the last flattened table has ended.
        blocks = with_notes_attached(with_bullets_ranked(section.blocks))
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
        units = with_empty_titles(self._units, self._titles, section.title, self._ledger)
        account(units, blocks, self._ledger)
        doubt_open_ends(units, self._qualifiers)
        doubt_unwitnessed(units, self._qualifiers)
        return units

    def _read(self, block: Block, previous: Block, following: Block | None) -> None:
        if block.kind != "note":
            self._outline.enter(block, self._number)
        if block.kind == "heading":
            self._head(block.level, 0, len(block.text))
        elif block.kind in ("row", "unreadable", "picture"):
            self._read_table(block, previous)
        elif self._may_be_label(block) and self._labels.is_line(
            block, previous, following, is_measured=self._outline.is_measured
        ):
            self._read_label(block, following)
        elif block.kind == "note":
            self._add(0, len(block.text), "text", has_label=True)
        elif block.kind == "cut":
            self._ledger.drop(block.text, "marks of omission")
        else:
            self._outline.paragraph(
                depth_of(block),
                is_table=bool(block.above),
                goes_on=_is_next_line_of_list(previous, block),
                depends=bool(DEPENDENT.match(block.text)) or is_within_list(previous, block, following),
            )
            self._read_text(block)
            self._open_what_it_announces(block, previous, following)

    def _read_table(self, block: Block, previous: Block) -> None:
        may_be_table = self._outline.is_measured or _MENTIONS_TABLE.search(previous.text[-200:])
        if block.kind == "picture" and not may_be_table:
            self._ledger.drop(block.text, "captions of pictures")
            return
        if block.printed != "":  # The first of its table
            self._outline.paragraph(0, is_table=True)
        self._add(0, len(block.text), "row" if block.kind == "row" else "quarantined")

    def _read_label(self, block: Block, following: Block | None) -> None:
        self._outline.paragraph(depth_of(block))
        is_condition = self._qualifiers.names_people(block.text)
        if following and not is_condition and heads_columns(block.text, following.text):
            self._caption(0, len(block.text))
        else:
            emphasis = emphasis_at(block, 0) if block.kind == "label" else Emphasis.NONE
            self._label(min(emphasis, Emphasis.ITALIC), 0, len(block.text))

    def _may_be_label(self, block: Block) -> bool:
        """Among warnings, a plain line that is taken for a label would never be quoted."""
        return not block.above and (block.kind == "label" or not self._is_warning)

    def _unit(
        self, start: int, end: int, kind: Kind, path: tuple[Step, ...], *, has_label: bool = False
    ) -> Unit:
        is_in_order = self._block.is_in_order and not self._may_be_in_table
        place = self._block, self._number, self._offset, start, end
        return Unit(*place, kind, path, self._outline.is_measured, is_in_order, has_label)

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
        text = self._block.text[start:end].rstrip(": ")
        traits = self._qualifiers.traits(text) if self._outline.is_measured and text else NO_TRAITS
        node = Node("heading", text, traits, level=level)
        self._outline.head(node)
        for lead in (above for above in self._outline.headings if above.role == "lead"):
            self._outline.doubt_if_rivalled(lead, self._qualifiers.traits(node.text))
        self._title(node, start, end)

    def _label(self, emphasis: Emphasis, start: int, end: int) -> None:
        node = self._node(self._block.text[start:end].rstrip(":. \u2013\u2014"), emphasis)
        node.is_guessed = emphasis_at(self._block, start) is Emphasis.NONE
        self._outline.open(node)
        self._title(node, start, end)

    def _subheading(self, start: int, end: int) -> None:
        """In text without line breaks. A numbered one outranks those that only their capitals show."""
        text = self._block.text[start:end]
        *outer, last = self._labels.parted(text) if self._outline.is_measured else [text]
        for label in outer:
            self._label(Emphasis.ITALIC, start, start + len(label))
            start += len(label) + 1
        is_numbered = text[0].isdigit() and text[-1] == ":"
        self._label(Emphasis.BOLD if is_numbered else Emphasis.ITALIC, end - len(last), end)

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

    def _read_text(self, block: Block) -> None:
        depth, is_inline_list, is_in_head = depth_of(block), False, False
        start = self._after_title(block.text) if not self._units else 0
        self._ledger.keep_part(block, block.text[:start])
        is_flattened = self._has_lost_its_breaks(block, opens_with_title=start > 0)
        self._has_been_flattened |= is_flattened
        for number, piece in enumerate(self._pieces(block, start, is_flattened)):
            is_listed = piece.kind in ("item", "row") or (piece.kind == "sentence" and is_in_head)
            is_in_head = piece.kind == "columns"
            if number and piece.kind != "marker" and (is_flattened or is_inline_list or is_listed):
                self._outline.paragraph(
                    depth or is_listed, is_table=piece.kind in ("table", "caption", "columns")
                )
            is_inline_list = is_listed
            self._follow_table(piece)
            self._read_piece(piece, opens=piece.start == start or piece.kind == "item" or is_flattened)
        self._may_be_in_table = False

    def _has_lost_its_breaks(self, block: Block, *, opens_with_title: bool) -> bool:
        is_bare = self._language == "en" and not (block.pages or block.spans or block.above)
        is_run_together = len(block.text) > 700 or opens_with_title or self._has_been_flattened
        return is_bare and self._is_one_line and is_run_together

    def _read_piece(self, piece: Piece, *, opens: bool) -> None:
        kind, start, end, cells = piece
        match kind:
            case "heading":
                self._head(NUMBERED, start, end)
            case "subheading":
                self._subheading(start, end)
            case "table":
                self._add(start, end, "quarantined")
            case "caption":
                self._caption(start, end)
            case "row":
                self._add(start, end, "row", has_label=True)
                self._units[-1].cells = cells
            case "columns":
                self._ledger.keep_part(self._block, self._block.text[start:end])
            case "repeat" | "marker":
                reason = REPEATED if kind == "repeat" else LAYOUT
                self._ledger.drop_part(self._block, self._block.text[start:end], reason)
            case _:
                is_item = self._block.kind == "item" or kind == "item"
                self._sentence(piece, "item" if is_item else "text", opens=opens)

    def _open_what_it_announces(self, block: Block, previous: Block, following: Block | None) -> None:
        """A paragraph's last words may govern what comes after it."""
        if not following or not self._units or self._units[-1].block is not block:
            return
        last = self._units[-1].text
        if following.kind == "heading" and self._announces_condition(last):
            traits = self._qualifiers.traits(last)
            traits = Traits(traits.dimensions - {TOPIC}, traits.groups)
            self._outline.headings.append(Node("lead", _shortened(last), traits, level=following.level - 1))
        elif leads_list(last, block, following) or self._announces_condition(last):
            self._lead(last)
        elif (
            self._outline.is_measured
            and last == block.text
            and self._labels.is_stray(block, previous, following)
        ):
            self._outline.open_in_doubt(self._node(last, Emphasis.ITALIC))

    def _announces_condition(self, sentence: str) -> bool:
        """ "The following doses are for children." needs no colon."""
        is_pointing = sentence[-1:] == "?" or (sentence[-1:] == "." and _POINTS_AHEAD.search(sentence))
        is_bare = self._outline.is_measured and not has_dose(sentence)
        return bool(is_pointing) and is_bare and self._qualifiers.states_condition(sentence)

    def _follow_table(self, piece: Piece) -> None:
        """Its cells may read as sentences. It has surely ended at a heading, or one that names the drug."""
        said = self._block.text[piece.start : piece.end]
        if piece.kind in ("table", "heading", "caption", "columns"):
            self._may_be_in_table = piece.kind == "table" and not ends_in_prose(said)
        elif self._has_been_flattened and TABLE_CAPTION.match(said):
            self._may_be_in_table = True
        elif self._may_be_in_table and piece.kind == "sentence":
            self._may_be_in_table = self._names.isdisjoint(plain(said).split())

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
        _, start, end, _ = piece
        is_measured = outline.is_measured
        is_in_series = any(
            node.block == self._number and node.emphasis is Emphasis.NONE for node in outline.labels[-1:]
        )
        reads_plain = is_measured or opens or is_in_series
        run_ins = list(
            self._labels.run_ins(block, start, end, reads_plain=reads_plain, is_measured=is_measured)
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
            self._ledger.keep_part(block, block.text[start : run_ins[-1].end] if run_ins else "")
            return
        run_ins = [run_in for run_in in run_ins if run_in.end < end]
        self._open(run_ins, opens=opens)
        if not run_ins and self._has_been_flattened and is_measured:
            for label in self._labels.parted(self._labels.before_amount(block.text[start:end]))[:-1]:
                outline.open(self._node(label, Emphasis.ITALIC))
        if run_ins or piece.kind == "item" or not self._is_glued(start, end, kind):
            self._add(start, end, kind, has_label=bool(run_ins))
            if is_measured and not run_ins and self._labels.may_head_sentence(block.text, start, end):
                outline.open_in_doubt(self._node(block.text[start : end - 1], Emphasis.NONE, Place.INSIDE))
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
                may_be_several = self._has_been_flattened and self._outline.is_measured
                *outer, last = self._labels.parted(run_in.text) if may_be_several else [run_in.text]
                for label in outer:
                    self._outline.open(self._node(label, Emphasis.ITALIC))
                self._outline.open(self._node(last, run_in.emphasis, place))

    def _node(self, label: str, emphasis: Emphasis, place: Place = Place.LINE) -> Node:
        return Node("label", label, self._qualifiers.traits(label), emphasis, place)

    def _is_glued(self, start: int, end: int, kind: Kind) -> bool:
        """A sentence that only qualifies the one before is made part of it."""
        last, text = self._units[-1] if self._units else None, self._block.text
        if not last or last.block is not self._block or start - last.end > 1 or end - last.start >= MAX_GLUED:
            return False
        if self._outline.is_measured and is_on_all(text[start:end]) and has_dose(text[start:end]):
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
            self._ledger.drop_part(self._block, text[start:end], LAYOUT)
            return
        said = text[start:end]
        # "Adults take 10 mg" ends a label "Children", but "The dose is as in adults" does not.
        opening = " ".join(said[:60].split()[:3]) if self._outline.labels and not has_label else ""
        groups = self._qualifiers.groups(opening) and self._qualifiers.groups(said[:80])
        if self._outline.labels and not has_label:
            self._end_labels_before(said, kind)
        doses_a_label = bool(self._outline.labels) and (kind == "quarantined" or has_dose(said))
        path = self._outline.path(Traits(frozenset(), groups), has_dose=doses_a_label)
        while end - start > MAX_PASSAGE and kind in ("text", "item"):
            middle = _middle(text, start)
            self._units.append(self._unit(start, middle, kind, path))
            start = middle + (text[middle] == " ")
        self._units.append(self._unit(start, end, kind, path, has_label=has_label))

    def _end_labels_before(self, said: str, kind: Kind) -> None:
        """A sentence may say that it is not about the label above it."""
        if kind == "text" and _EXCEPTION.search(said[:80]):
            self._outline.end_run_ins()
        if self._outline.is_measured and kind in ("text", "item") and is_remark(said):
            self._outline.doubt_series()


def _shortened(lead: str) -> str:
    half = MAX_CONTEXT // 2
    return (
        lead
        if len(lead) <= MAX_CONTEXT
        else f"{lead[:half].rpartition(' ')[0]} … {lead[-half:].partition(' ')[2]}"
    )


def _is_next_line_of_list(previous: Block, block: Block) -> bool:
    is_unended = previous.kind == "text" and len(previous.text) < 200 and previous.text[-1:] not in ".!?"
    return is_unended and not (is_bare_row(previous.text) and ": " in block.text)


def _middle(text: str, start: int) -> int:
    """A good place to part a sentence that is too long."""
    earliest, latest = start + MAX_PASSAGE // 4, start + MAX_PASSAGE // 2
    comma = max(text.rfind(mark, earliest, latest) for mark in ("; ", ", "))
    return comma + 1 if comma > 0 else max(text.rfind(" ", start, latest), earliest)
