"""What governs the text at each point of a section: its path in the document's tree.

Headings nest by their levels. Labels and lead-ins show none, so one holds until a sibling replaces it: one
that is set like it and speaks of the same dimension, as "Children" does after "Adults". Where the layout
leaves it open whether one still holds, it is kept, and marked as not sure.
"""

from assay.ask.documents import Block, Emphasis
from assay.ask.ingest.nodes import CONDITION, COUNTER, INDENT, TOPIC, Node, Place, Step, Suspicion, Traits

MAX_OPEN = 12


def _may_be_peers(outer: Node, node: Node) -> bool:
    """Nothing shows where the indications under a plain "Eye infections:" end."""
    return outer.role == "label" and outer.emphasis is node.emphasis and TOPIC in outer.shares(node)


def _is_one_band(label: Node) -> bool:
    """ "Over 40 kg: 75 mg" ends a series, and owns no table after it."""
    is_range = label.traits.dimensions <= {"age", "weight"} and any(map(str.isdigit, label.text))
    return is_range and label.position > 1 and label.has_dose


def _is_within_item(label: Node, following: Block) -> bool:
    """It runs into a line that is indented under an item, and so ends at the next."""
    is_run_in = label.place is not Place.LINE and label.has_dose and not label.level
    return is_run_in and label.indent > following.indent


def _ends_subdivision(outer: Node, last: Node, node: Node) -> bool:
    """After the treatment and the prevention of one illness, another illness stands beside it."""
    are_illnesses = outer.traits.is_indication and node.traits.is_indication and not last.traits.is_indication
    return are_illnesses and last.position > 1 and _may_be_peers(outer, node)


def _may_go_on(sibling: Node, node: Node) -> bool:
    """ "Otitis in adults: 10 mg. Children: 5 mg." may still be about otitis."""
    is_wider = bool(sibling.traits.dimensions - node.traits.dimensions - {"age", "weight"})
    is_about_more = sibling.place is not Place.LINE and not sibling.traits.first & node.traits.first
    is_near = is_about_more or sibling.paragraph == node.paragraph
    return is_wider and is_near and TOPIC not in node.traits.dimensions


def _may_be_lesser(node: Node, sibling: Node) -> bool:
    """A plain line may subdivide a title as well as follow it."""
    return node.is_guessed and not node.level and sibling.type < node.type and sibling.shares(node) == {TOPIC}


def _is_next_weight(sibling: Node, node: Node) -> bool:
    """ "Children of 20 to 35 kg: 10 mg; over 35 kg: 20 mg" is still about children."""
    has_both = sibling.traits.dimensions >= {"age", "weight"}
    return has_both and node.traits.dimensions == {"weight"} and sibling.paragraph == node.paragraph


def _can_be_settled(doubt: Suspicion) -> bool:
    return not (doubt.is_unlikely or doubt.is_lasting)


def _is_shown_above(outer: Node, node: Node, sibling: Node | None) -> bool:
    """Whether the layout shows that one label governs another. What they say can only suggest it."""
    if "lead" in (outer.role, node.role) or outer.paragraph == node.paragraph:
        return True
    # What sets a plain line apart, such as its colour, may rank above any emphasis.
    is_ranked = not (node.is_guessed and node.is_title and outer.has_dose)
    is_listed = outer.level < node.level and (
        outer.level > 0 or outer.place is Place.LINE or not outer.has_dose
    )
    if is_listed or outer.encloses(node.indent) or (is_ranked and outer.type < node.type):
        return True
    first = sibling if sibling and outer in sibling.certain_under else outer.first_child
    if first is None or first.type != node.type:
        return False
    is_counted_apart = bool(COUNTER.match(outer.text)) and not COUNTER.match(node.text)
    return (
        outer.type != node.type or is_counted_apart or (bool(first.shares(node)) and not outer.shares(node))
    )


class Outline:
    def __init__(self) -> None:
        self.headings: list[Node] = []
        self.labels: list[Node] = []
        self.is_measured = False  # the text gives doses, so no condition on it may be lost
        self._paragraph = 0
        self._depth = 0
        self._block, self._number, self._box = Block(""), 0, 0
        self._outside: tuple[list[Node], list[Step]] = ([], [])

    def enter(self, block: Block, number: int) -> None:
        """The next block of the section."""
        self._block, self._number = block, number
        self._follow_box(block.box)
        if self.is_measured and block.kind in ("text", "label", "item") and not block.above:
            self._follow_indent(block)

    def _follow_box(self, box: int) -> None:
        """What a box opens ends with it, unless the box only holds a title for the text after it."""
        if box == self._box:
            return
        if self._box and all(node.has_text for node in (*self.headings[-1:], *self.labels[-1:])):
            self.headings, steps = self._outside
            self.labels = [node for node, _ in steps]
            for node, doubt in steps:
                node.doubt = doubt
        is_panel = box and self._block.kind == "item" and not self._block.pages
        for lead in (node for node in self.labels if is_panel and node.role == "lead" and node.has_list):
            lead.doubt = Suspicion(is_unlikely=True)  # The panel is no item of its list.
        self._box, self._outside = box, (list(self.headings), [Step(n, n.doubt) for n in self.labels])

    def _follow_indent(self, block: Block) -> None:
        """A label whose text is indented ends where the text comes back, unless its type says otherwise."""
        for index, node in enumerate(self.labels):
            is_plain = node.is_guessed or node.emphasis is Emphasis.NONE
            if block.kind == "item" and _is_within_item(node, block):
                del self.labels[index:]
                return
            if node.block == self._number - 1 and node.place is Place.LINE and node.role == "label":
                is_indented = block.indent >= node.indent + INDENT
                node.is_outdented = is_indented and (is_plain or block.kind != "item")
            elif node.is_outdented and not node.encloses(block.indent):
                node.doubt, node.is_outdented = Suspicion(), False
                del self.labels[index + (not is_plain) :]
                return

    def head(self, heading: Node) -> None:
        """One without text only ends those at its level."""
        for peer in (node for node in self.headings if node.level >= heading.level):
            peer.is_followed = True
            if peer.level == heading.level and not heading.text[:1].isdigit():
                heading.first, heading.position = peer.first or peer, peer.position + 1
        self.headings = [node for node in self.headings if node.level < heading.level]
        self.headings += [heading] * bool(heading.text)
        self.labels = []

    @staticmethod
    def doubt_if_rivalled(lead: Node, heading: Traits) -> None:
        """A sentence above several headings may end at a later one that names other patients."""
        if lead.has_text and lead.traits.dimensions & heading.dimensions:
            lead.doubt = Suspicion()

    def path(self, opening: Traits, *, has_dose: bool) -> tuple[Step, ...]:
        """For the next passage, whose first words have these traits."""
        steps = []
        for node in (*self.headings, *self.labels):
            if node.role != "heading" and node.has_text and node.traits.contradicts(opening):
                node.doubt = Suspicion(is_contradicted=True) if has_dose else node.doubt or Suspicion()
                continue
            if node.place is Place.INSIDE and 0 < node.sibling_passages <= node.passages:
                node.doubt = node.doubt or Suspicion()  # What outlasts the series may be about all of it.
            steps.append(Step(node, node.doubt))
            node.passages, node.has_dose = node.passages + 1, node.has_dose or has_dose
            if node.settles and has_dose:
                node.settles.is_lifted = True
        return tuple(steps)

    def end_run_ins(self) -> None:
        """The innermost, if it has had its dose, and those above it that are in doubt."""
        if self.labels and self.labels[-1].place is not Place.LINE and self.labels[-1].has_dose:
            self.labels.pop()
        while self.labels and self.labels[-1].place is not Place.LINE and self.labels[-1].doubt:
            self.labels.pop()

    def doubt_series(self) -> None:
        """A remark after the last of several labels may be about them all."""
        for node in self.labels:
            if node.position > 1 and node.has_dose:
                node.doubt = node.doubt or Suspicion()

    def paragraph(
        self, depth: int, *, is_table: bool = False, goes_on: bool = False, depends: bool = False
    ) -> None:
        """A paragraph, a list item or a table begins.

        `goes_on` if it reads as one more line of a list, and `depends` if it only qualifies the last.
        """
        self._paragraph, self._depth, depth_before = self._paragraph + 1, depth, self._depth
        for node in self.labels:
            if node.is_outdented and not is_table:
                continue
            is_announcing = node.place is Place.LINE or self._ends_in_lead(node)
            if is_table and depth < node.level <= depth_before and node.has_dose:
                # After a list, a table may be its last branch's or the whole list's.
                node.doubt = node.doubt or Suspicion()
            elif is_table and not is_announcing and _is_one_band(node):
                node.doubt = Suspicion(is_unlikely=True)
            elif depth > node.level or (is_table and is_announcing):
                node.has_list |= not node.doubt
            elif depth and depth == node.level and not node.has_text:
                # In a list that has lost its indentation, the lead-in to the whole may have ended here.
                for outer in (
                    outer
                    for outer in self.labels
                    if outer.role == node.role and outer.level < depth and outer.emphasis is Emphasis.NONE
                ):
                    outer.doubt = outer.doubt or Suspicion()
            elif not node.doubt and node.has_text and self._lapses(node, goes_on=goes_on):
                has_list_ended = node.level > 0 or (node.role == "lead" and node.has_list)
                node.doubt = Suspicion(is_unlikely=has_list_ended and not (depends and not depth))

    def _ends_in_lead(self, run_in: Node) -> bool:
        """ "By mouth: the dose depends on the indication:" holds as long as its lead-in does."""
        inner = self.labels[self.labels.index(run_in) + 1 :]
        return any(n.place is Place.LINE and n.paragraph == run_in.paragraph and not n.doubt for n in inner)

    def _lapses(self, node: Node, *, goes_on: bool) -> bool:
        if node.place is not Place.LINE:
            return not self._ends_in_lead(node)
        if node.role == "label" and node.emphasis is not Emphasis.NONE and not node.level:
            return False
        # In a list that has lost its indentation, the items that follow are its own.
        is_flat_list = not node.has_list and (self._depth == node.level > 0 or goes_on)
        return not is_flat_list and (node.has_list or node.role == "lead" or self._depth < node.level)

    def open(self, node: Node) -> None:
        self._place(node)
        node.level = self._depth
        if ended := self._ended_by(node):
            self._replace(ended, node)
        else:
            self._nest(node)
        for parent in self.labels[-1:]:
            parent.first_child = parent.first_child if parent.has_text else node
            if self.is_measured and not _is_shown_above(parent, node, ended):
                parent.doubt = parent.doubt or Suspicion(is_likely=True)
                parent.doubt.is_lasting |= parent.is_title and node.is_title
        for heading in self.headings[-1:] if node.place is Place.LINE and node.role == "label" else ():
            if heading.has_text and heading.traits.contradicts(node.traits):
                heading.doubt = Suspicion()  # "Children" is no part of "Adults", whatever its type.
        node.certain_under = [outer for outer in self.labels if not outer.doubt]
        for outer in self.labels:
            outer.children |= node.traits.dimensions
            outer.has_peer_below |= outer.emphasis is node.emphasis and not outer.has_text
        self.labels = [*self.labels[1 - MAX_OPEN :], node]

    def _place(self, node: Node) -> None:
        node.paragraph, node.block = self._paragraph, self._number
        node.indent, node.size, node.is_boxed = self._block.indent, self._block.size, bool(self._box)

    def open_in_doubt(self, node: Node) -> None:
        """For words that may be no label at all. What they would end is then in doubt too."""
        self._place(node)
        node.level = self._depth
        strays = (
            other for other in self.labels if other.is_stray and other.place is node.place is Place.INSIDE
        )
        ended = next(strays, None) or self._ended_by(node)
        node.doubt, node.is_guessed, node.is_stray = Suspicion(), True, True
        if ended and ended.doubt:
            del self.labels[self.labels.index(ended) :]
        elif ended:
            ended.doubt = Suspicion()
        self.labels = [*self.labels[1 - MAX_OPEN :], node]

    def _ended_by(self, node: Node) -> Node | None:
        contradicted = next((other for other in self.labels if other.traits.contradicts(node.traits)), None)
        counted = (other for other in reversed(self.labels) if node.is_counted_after(other))
        return next(counted, None) or self._list_peer(node) or contradicted or self._sibling(node)

    def _list_peer(self, node: Node) -> Node | None:
        """Back from a nested list, an item ends the one at its own depth, whatever either says."""
        if not node.level or not self.labels or self.labels[-1].level <= node.level:
            return None
        peers = (other for other in reversed(self.labels) if other.level == node.level and other.has_list)
        return next((other for other in peers if (other.role, other.place) == (node.role, node.place)), None)

    def _sibling(self, node: Node) -> Node | None:
        candidates = [
            other for other in reversed(self.labels) if other.has_text and self._may_end(node, other)
        ]
        if node.traits.first == {TOPIC} or not self.is_measured:
            exact = (
                other for other in candidates if (other.emphasis, other.place) == (node.emphasis, node.place)
            )
            candidates = [*exact, *candidates]
        candidates = [
            other for other in candidates if other.traits.first & node.traits.first or node.echoes(other)
        ] or candidates
        alike = [other for other in candidates if other.rank == node.rank]
        if self.is_measured and node.is_title and not node.traits.is_neutral:
            alike.sort(key=lambda other: other.traits.is_neutral)
        return alike[0] if alike else candidates[-1] if candidates else None

    def _may_end(self, node: Node, other: Node) -> bool:
        if other.role != node.role or other.encloses(node.indent):
            return False
        if node.role == "lead" or other.level > node.level:
            return other.level >= node.level
        if other.level == node.level > 0 and other.has_list:
            return True  # Items of one list, each with items of its own
        if (
            self.is_measured
            and node.is_title
            and other.is_title
            and (
                node.traits.is_neutral > other.traits.is_neutral
                or node.traits.is_modifier > other.traits.is_modifier
            )
        ):
            return False  # "Dose reduction" may still be about the indication above it.
        if other.level < node.level and other.has_list and not other.doubt:
            return False  # A list's items stand under its label.
        is_emphasised_alike = (
            other.emphasis is node.emphasis is not Emphasis.NONE and not other.has_peer_below
        )
        if other.rank < node.rank and not is_emphasised_alike:
            return False
        is_set_alike = other.rank == node.rank and node.emphasis is not Emphasis.NONE
        if is_set_alike and other.traits.dimensions == {"severity"} and node.traits.first == {TOPIC}:
            return True  # "Severe infection", and then "Meningitis"
        if not self.is_measured:
            return other.rank == node.rank or bool(node.shares(other))
        # "Children: by mouth: 1 to 5 years: ... By injection: 1 to 5 years: ..."
        is_above_them = not self.labels[-1].has_text and node.shares(other) <= other.children - {TOPIC}
        is_narrowed = node.traits.dimensions < other.traits.dimensions and not other.has_dose
        return (bool(node.shares(other)) or node.echoes(other)) and not is_above_them and not is_narrowed

    def _replace(self, sibling: Node, node: Node) -> None:
        index = self.labels.index(sibling)
        if index and self.is_measured and _ends_subdivision(self.labels[index - 1], sibling, node):
            index, sibling = index - 1, self.labels[index - 1]
        leading = [other for other in self.labels[index + 1 :] if not other.has_text]
        node.first = sibling.first or sibling
        for ended in self.labels[index:]:
            ended.is_followed = True
        del self.labels[index:]
        if node.role == "label":
            self._confirm(sibling.certain_under, node)
        if self.labels and node.place is Place.OPENING and _may_be_peers(self.labels[-1], node):
            self.labels[-1].doubt = self.labels[-1].doubt or Suspicion()
        if leading and self.labels and self._yields(self.labels[-1], leading[0]):
            self.labels.pop()
        is_lesser = _may_be_lesser(node, sibling) or _is_next_weight(sibling, node)
        if not leading and (is_lesser or _may_go_on(sibling, node)):
            sibling.doubt = Suspicion(is_lasting=is_lesser)
            self.labels.append(sibling)
        elif node.role == "label" and sibling.doubt and _can_be_settled(sibling.doubt):
            node.settles = sibling.doubt
        self.labels += leading
        if sibling.paragraph == node.paragraph:
            node.sibling_passages = max(sibling.passages, sibling.sibling_passages)
        node.position, node.children = sibling.position + 1, sibling.children

    def _confirm(self, outers: list[Node], node: Node) -> None:
        """What surely governed a label governs its sibling, and all between them."""
        for outer in outers:
            is_left = outer.level >= node.level > 0 and outer.has_list
            if outer.doubt and not (outer.doubt.is_lasting or is_left) and outer in self.labels:
                outer.doubt.is_lifted, outer.doubt = True, None

    @staticmethod
    def _yields(outer: Node, moved: Node) -> bool:
        """A label that opens the same subdivisions anew stands beside the one that had them before."""
        return outer.emphasis >= moved.emphasis and TOPIC in moved.shares(outer)

    def _nest(self, node: Node) -> None:
        """It has no sibling, so the labels that are open may or may not go on above it."""
        for index, outer in reversed(list(enumerate(self.labels))):
            is_parent = outer.rank < node.rank and not (
                outer.emphasis is node.emphasis and node.shares(outer)
            )
            is_known_child = node.traits.dimensions <= outer.children and not outer.doubt
            is_within = outer.encloses(node.indent) or (outer.level < node.level and not outer.doubt)
            if not outer.has_text or is_known_child or is_within:
                break
            if self._closes(node, outer):
                del self.labels[index:]
            elif is_parent or (node.role == "lead" and (outer.place is Place.LINE or outer.passages == 1)):
                break
            elif (
                outer.doubt
                and outer is not self.labels[-1]
                and not self.labels[index + 1].traits.is_neutral
                and outer.rank == node.rank
                and node.place is Place.LINE
            ):
                outer.doubt = Suspicion(is_unlikely=True)  # A second line in its own type has followed it.
            else:
                outer.doubt = outer.doubt or Suspicion()

    def _closes(self, node: Node, outer: Node) -> bool:
        if node.role == "lead":
            return False
        if node.is_title and node.rank < outer.rank:
            return True
        if outer.traits.dimensions == {"phase"} and outer.has_dose and outer.doubt:
            return True  # "Initial dose: 5 mg" has no subdivisions in a later paragraph.
        # After "Adults" and "Children", "Renal impairment" is about both.
        is_condition = CONDITION in node.traits.dimensions and node.place is not Place.INSIDE
        is_in_series = outer.rank > node.rank or any(label.position > 1 for label in self.labels)
        return is_condition and is_in_series and node.emphasis <= outer.emphasis
