"""A draft as a document: passages with their facets, gathered into the parents that are searched."""

import re
from collections import Counter
from collections.abc import Iterator

from assay.ask.documents import (
    CELL_BREAK,
    EMPTY_HEADINGS,
    Document,
    Draft,
    Emphasis,
    Governor,
    Page,
    Passage,
    Section,
)
from assay.ask.ingest.captions import MAX_CAPTION
from assay.ask.ingest.cutter import MAX_PASSAGE, Cutter
from assay.ask.ingest.doubts import doubts_of
from assay.ask.ingest.footnotes import marks_in, said_by
from assay.ask.ingest.ledger import Ledger
from assay.ask.ingest.nodes import TOPIC, Node, Place, governors
from assay.ask.ingest.qualifiers import Qualifiers, qualifiers_of
from assay.ask.ingest.remarks import changes_doses, remarks_on
from assay.ask.ingest.section_titles import BARE_DOSE
from assay.ask.ingest.units import Unit
from assay.ask.language.words import language_of, plain
from assay.ask.profile import Profile, padded
from assay.ask.readers.typography import any_of

PARENT_WORDS = 110  # a parent ends at the first good place after this many
WHOLE_WORDS = 260  # a section or a list this short is one parent
MAX_QUARANTINED = 4 * MAX_PASSAGE  # characters that are searched; the rest is only on its page

_FIGURE = re.compile(r"\d ?[^\W\d]")  # with its unit, unlike a cross-reference

_FOR_ALL = {
    dimension: re.compile(rf"\b{any_of(words)}\b")
    for dimension, words in ((TOPIC, "all_indications"), ("age", "all_people"), ("route", "all_routes"))
}

Titles = tuple[str, ...]


def document_of(draft: Draft, profile: Profile, ledger: Ledger | None = None) -> Document:
    ledger = ledger or Ledger()
    language = language_of(
        " ".join(block.text[:400] for section in draft.sections for block in section.blocks[:3])
    )
    names = frozenset(plain(word) for name in (draft.entity, *draft.aliases) for word in name.split()[:1])
    qualifiers = qualifiers_of(profile, language)
    cutter = Cutter(language, names, qualifiers, ledger)
    titles: list[str] = []
    passages: list[Passage] = []
    for section in draft.sections:
        part = _Section(section, profile, names, qualifiers)
        if units := cutter.units(section, is_measured=part.is_measured, is_warning=part.is_warning):
            passages += part.passages(units, len(titles), passages[-1].parent + 1 if passages else 0)
            titles.append(section.title)
            ledger.kept.append(section.printed)
        else:
            ledger.drop(section.printed, EMPTY_HEADINGS)
    ledger.kept.append(draft.printed)
    return Document(language, tuple(titles), tuple(passages))


def _paths(units: list[Unit]) -> Iterator[tuple[Governor, ...]]:
    """What follows a figure in its paragraph may be about it, and keeps the same doubtful conditions."""
    figured: Unit | None = None
    for unit in units:
        if unit.is_measured and (
            unit.kind == "quarantined"
            or _FIGURE.search(unit.text)
            or unit.has_dose
            or changes_doses(unit.text)
        ):
            figured = unit
        is_dose = figured is not None and figured.block is unit.block and figured.path == unit.path
        yield governors(unit.path, is_dose=is_dose)


def _quote(unit: Unit) -> str:
    if unit.cells:
        return CELL_BREAK.join(cell.text for cell in unit.cells)
    return unit.text[:MAX_QUARANTINED] if unit.kind == "quarantined" else unit.text


def _notes(unit: Unit) -> Iterator[Governor]:
    if unit.block.notes:
        marks = {"", *marks_in(said_by(unit.block, unit.text))}
        yield from (Governor("note", text) for mark, text in unit.block.notes if mark in marks)
    yield from (Governor("note", note.text) for node, _ in unit.path for note in node.notes)


class _Section:
    def __init__(
        self, section: Section, profile: Profile, names: frozenset[str], qualifiers: Qualifiers
    ) -> None:
        self._title, self._profile, self._qualifiers = section.title, profile, qualifiers
        self._notices = section.notices
        named = [section.kind] if section.kind == "boxed warning" else [section.title, section.kind]
        self._facets = tuple(dict.fromkeys(f for title in named for f in qualifiers.facets_of(title)))
        self._is_opening = plain(section.title).partition(" ")[0] in names
        self.is_warning = any(profile.facet(facet).warning for facet in self._facets)
        self.is_measured = any(profile.facet(facet).measured for facet in self._facets)

    def passages(self, units: list[Unit], section: int, parent: int) -> Iterator[Passage]:
        paths = list(_paths(units))
        titles = list(map(self._titles, units, paths))
        sizes: Counter[Titles] = Counter()
        for unit, own in zip(units, titles, strict=True):
            sizes[own] += unit.text.count(" ") + 1
        facets = {own: self._facets_under(own) for own in sizes}
        words, remarks = 0, remarks_on(units, self._qualifiers)
        for index, (unit, own, doubts) in enumerate(
            zip(units, titles, doubts_of(units, self._qualifiers), strict=True)
        ):
            if index and (titles[index - 1] != own or self._parts(units[index - 1], unit, words, sizes[own])):
                parent, words = parent + 1, 0
            words += unit.text.count(" ") + 1
            notes = (*_notes(unit), *remarks.get(unit, ()), *(self._notices if unit.gives_dose else ()))
            above = tuple(dict.fromkeys((*paths[index], *unit.block.above, *notes)))
            above = self._still_holding(above, unit) if unit.is_measured and above else above
            page = next(
                (p for p in reversed(unit.block.pages) if p.offset <= unit.start), Page(0, None, None)
            )
            columns = " | ".join(cell.column for cell in unit.cells)
            own_text = unit.text[:MAX_CAPTION] if unit.kind == "quarantined" else unit.text
            said = (own_text, columns, *(g.text for g in reversed(above) if g.role != "note"), self._title)
            yield Passage(
                _quote(unit),
                section,
                parent,
                unit.offset + unit.start,
                unit.kind,
                above,
                facets[own],
                self._qualifiers.nearest(said),
                page.number,
                page.printed,
                unit.number,
                unit.cells,
                doubts,
            )

    def _still_holding(self, above: tuple[Governor, ...], unit: Unit) -> tuple[Governor, ...]:
        """Without what the passage sets aside ("for all indications"), or a band of its table does."""
        traits = self._qualifiers.traits
        label = next((each for each in reversed(above) if each.role == "label"), Governor("label", ""))
        said = f"{label.text}, {unit.text}"
        general = {name for name, wording in _FOR_ALL.items() if wording.search(said)}
        is_general = any(wording.search(label.text) for wording in _FOR_ALL.values())
        inner = [each for each in above if each.role == "band"] or [
            each for each in above[1:] if each.role == "heading"
        ][-1:]
        bands = [traits(governor.text) for governor in inner]
        for depth, governor in enumerate(above if general or bands else ()):
            if (
                governor.role not in ("heading", "label", "band")
                or (is_general and governor is label)
                or unit.text.startswith(governor.text)
            ):
                continue
            own = traits(governor.text)
            if general & own.first and not own.is_neutral:
                kept = (
                    each
                    for each in above[depth:]
                    if each.role in ("caption", "note") or (is_general and each is label)
                )
                return (*above[:depth], *kept)
            if governor not in inner and any(map(own.contradicts, bands)):
                return self._still_holding((*above[:depth], *above[depth + 1 :]), unit)
        return above

    def _titles(self, unit: Unit, above: tuple[Governor, ...]) -> Titles:
        texts = {governor.text for governor in above if governor.sure}
        return tuple(node.text for node, _ in unit.path if node.text in texts and self._is_title(node))

    def _is_title(self, node: Node) -> bool:
        """A heading, or a label that stands out as one does or names a section."""
        if node.role != "label":
            return node.role == "heading"
        stands_out = node.place is Place.LINE and node.emphasis is not Emphasis.NONE
        return stands_out or bool(
            self._qualifiers.section_facet(node.text) and plain(node.text) not in BARE_DOSE
        )

    def _facets_under(self, titles: Titles) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self._facets, *(f for title in titles for f in self._subfacets(title))]))

    def _subfacets(self, heading: str) -> list[str]:
        """A subheading such as "Skin adverse reactions" does not make a warning the adverse reactions."""
        profile = self._profile
        found = self._qualifiers.facets_of(heading)
        is_in_unknown_section = not self._facets and not self._is_opening
        if (
            not found
            or is_in_unknown_section
            or self._qualifiers.section_facet(re.sub(r"^[\d.]+ ", "", heading))
        ):
            return found
        return [
            name
            for name, facet in ((name, profile.facet(name)) for name in found)
            if (self.is_measured and facet.measured)
            or facet.narrow
            or any(padded(s) in padded(heading) for s in facet.subheadings)
        ]

    def _parts(self, last: Unit, unit: Unit, words: int, total: int) -> bool:
        if "quarantined" in (last.kind, unit.kind):
            return True
        is_new_paragraph, is_led = unit.block is not last.block, last.text.endswith(":")
        if self._profile.naming.common:
            return (is_new_paragraph and not is_led and unit.kind != "item") or words > PARENT_WORDS
        if total <= WHOLE_WORDS or is_led:
            return False
        if is_new_paragraph and unit.kind == "text" and words > PARENT_WORDS / 2:
            return True
        if unit.block.above != last.block.above and words > PARENT_WORDS / 4:
            return True
        # A dose whose sentence does not say who it is for must stay with the one that does.
        names_people = self._qualifiers.names_people
        is_bound = names_people(last.text) or (unit.has_dose and not names_people(unit.text))
        return words > (WHOLE_WORDS if is_bound or unit.kind == "item" else PARENT_WORDS)
