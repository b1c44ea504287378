"""A chart or a guideline names a drug in each row, column, label or sentence.

Each drug gets a document, with the text around it that names no other. In a monograph such a dose stays where
it is, in doubt.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby

from assay.ask.documents import CELL_BREAK, Cell, Document, Draft, Governor, Passage
from assay.ask.ingest.drugs_named import (
    dosed_drugs,
    drug_columns,
    drug_in_cell,
    heading_drug,
    is_of_something_else,
    mentioned,
    spoken_of,
    turned_to,
)
from assay.ask.ingest.footnotes import marks_in
from assay.ask.ingest.qualifiers import qualifiers_of
from assay.ask.ingest.remarks import is_on_all, is_regimen, trails_dose
from assay.ask.ingest.section_titles import DRUG_COLUMN
from assay.ask.ingest.titles import GUIDELINE, drug_named, is_everyday, may_name_drug
from assay.ask.language.quantities import has_dose
from assay.ask.language.words import language_of, plain
from assay.ask.profile import Profile
from assay.ask.readers.typography import any_of

_ALTERNATIVE = re.compile(rf"{any_of('alternative')}\b")

Owned = tuple[str, Passage]  # with an empty name, if it is no one drug's


def by_drug(draft: Draft, document: Document, profile: Profile) -> Iterator[tuple[Draft, Document]]:
    """Any other document comes back whole."""
    if _is_monograph(draft, document, profile):
        passages = (_doubted_if_anothers(passage, draft, profile) for passage in document.passages)
        yield draft, replace(document, passages=tuple(passages))
        return
    owned = list(_Owners(document.passages, draft.entity, profile).owned())
    names = list(dict.fromkeys(name for name, _ in owned if name))
    if not any(name not in ("", draft.entity) and has_dose(passage.text) for name, passage in owned):
        yield draft, document
        return
    for title in dict.fromkeys([document.sections[0], draft.sections[0].title]):
        if " " in title and not profile.section_facet(title):
            owned = [(name, passage if name == title else _under(title, passage)) for name, passage in owned]
    for name in names:
        own = [passage for owner, passage in owned if owner == name]
        passages = (
            _without_others(passage, name, names, profile)
            for owner, passage in owned
            if owner == name or (not owner and _is_about(passage, own, document))
        )
        yield Draft(name, []), replace(document, passages=_renumbered(_as_doses(passages, own, profile)))


class _Owners:
    """A dose is a drug's only if something shows it. Any other stays under the document's title."""

    def __init__(self, passages: tuple[Passage, ...], title: str, profile: Profile) -> None:
        self._passages, self._title, self._profile = passages, title, profile
        self._columns = drug_columns(passages, profile)
        self._named = list(map(self._named_in, passages))
        for number, passage in enumerate(passages):
            is_dosed = any(map(_is_regimen, passages[number : number + 2]))
            if is_dosed and not any(self._named[number : number + 2 - _is_regimen(passage)]):
                self._named[number] = turned_to(passage.text, profile)
        self._known = list(dict.fromkeys(name for names in self._named for name in names))
        self._notes = {each.text for passage in passages for each in passage.governors if each.role == "note"}

    @property
    def names_any(self) -> bool:
        return bool(self._known)

    def owned(self) -> Iterator[Owned]:
        last: list[str] = []
        for number, passage in enumerate(self._passages):
            if columns := list(self._by_column(passage)):
                self._known += (name for name, _ in columns if name not in self._known)
                yield from columns
                last = []
                continue
            last, is_sure = self._owners_of(number, last)
            yield from ((name, passage if is_sure else _doubted(passage)) for name in last or [""])

    def _owners_of(self, number: int, last: list[str]) -> tuple[list[str], bool]:
        """With whether that is sure. `last` are those of the passage before."""
        passage, before = self._passages[number], self._passages[max(0, number - 1)]
        if named := self._named[number]:
            is_by_label = not mentioned(" ".join([passage.text, *_path(passage, sure=True)]), named)
            return named, len(named) == 1 and not is_by_label
        if is_of_something_else(passage.text, self._profile):
            return [self._title], True
        if named := mentioned(passage.text, self._known):
            return named, not _is_regimen(passage) or len(named) == 1
        if last and (
            trails_dose(passage.text) or (before.section, before.block) == (passage.section, passage.block)
        ):
            return last, True
        if last and self._may_go_on(number):
            return last, not has_dose(passage.text)
        is_unowned = _is_regimen(passage) and passage.text not in self._notes
        return [self._title] * is_unowned, not (is_unowned and last)

    def _names_people(self, label: str) -> bool:
        return qualifiers_of(self._profile, language_of(label)).names_people(label)

    def _may_go_on(self, number: int) -> bool:
        """It gives another dose of the drug before it, or stands between that and the next drug."""
        passage, before = self._passages[number], self._passages[number - 1]
        if passage.cells:
            heads = (cell.text for cell in passage.cells if cell.column in self._columns)
            return bool(before.cells) and any(heads) and _bands(before) == _bands(passage)
        is_near = _headings(before) == _headings(passage) or bool(drug_named(before.text, self._profile))
        has_left = not all(map(self._names_people, {*_path(before, sure=True)} - {*_path(passage)}))
        if before.cells or has_left or not is_near or is_on_all(passage.text):
            return False
        following = self._passages[number + 1 : number + 2]
        is_between = any(_path(after) == _path(passage) for after in following if _is_regimen(after))
        return _is_regimen(passage) or (passage.kind == "item" and has_dose(passage.text)) or is_between

    def _named_in(self, passage: Passage) -> list[str]:
        return next(filter(any, self._candidates(passage)), [])

    def _candidates(self, passage: Passage) -> Iterator[list[str]]:
        """By its drug column, else by its own words, else by the nearest label that names any."""
        profile = self._profile
        for cell in (cell for cell in passage.cells if cell.column in self._columns):
            yield (
                several
                if len(several := dosed_drugs(cell.text, profile)) > 1
                else [drug_in_cell(cell, profile)]
            )
        for text in (*(cell.text for cell in passage.cells[:1]), passage.text):
            yield dosed_drugs(text, profile) or [drug_named(text, profile)]
        if passage.kind == "quarantined":
            return
        labels = [each for each in reversed(passage.governors) if each.role != "note"]
        yield from ([heading_drug(each.text, profile)] for each in labels[:1] if not has_dose(each.text))
        yield spoken_of(passage.text, profile) if _is_regimen(passage) and not passage.cells else []
        yield from (dosed_drugs(each.text, profile) or [heading_drug(each.text, profile)] for each in labels)

    def _by_column(self, row: Passage) -> Iterator[Owned]:
        """Where a column's heading or each cell names a drug, each gets the row's heads and its own cells."""
        profile = self._profile
        names = [list(filter(None, [heading_drug(cell.column, profile)])) for cell in row.cells]
        if (
            row.cells
            and DRUG_COLUMN.fullmatch(row.cells[0].column)
            and profile.section_facet(row.cells[0].text)
        ):
            names = [[], *([cell.column] * bool(cell.column) for cell in row.cells[1:])]  # A form's first row
        facet = profile.section_facet(row.cells[0].text) if any(names) else None
        if not any(names) and not any(cell.column in self._columns for cell in row.cells):
            names = [dosed_drugs(cell.text, profile) for cell in row.cells]
            names *= len({tuple(own) for own in names if own}) > 1
        for name in dict.fromkeys(name for own in names for name in own):
            places = [n for n, own in enumerate(names) if name in own or not own]
            cells = tuple(row.cells[n] for n in places)
            marks = _marks(row.cells) - _marks(cells)  # Those of the other drugs' cells
            own_row = row._replace(
                text=CELL_BREAK.join(cell.text for cell in cells),
                cells=cells,
                governors=tuple(
                    g for g in row.governors if g.role != "note" or not g.text.startswith(tuple(marks))
                ),
                facets=(facet,) if facet else row.facets,
            )
            yield name, _doubted(own_row) if any(len(names[n]) > 1 for n in places) else own_row


def _under(title: str, passage: Passage) -> Passage:
    """A chart's title may say whom its doses are for."""
    is_unsaid = has_dose(passage.text) and not any(title in each.text for each in passage.governors)
    return passage._replace(governors=(*passage.governors, Governor("note", title))) if is_unsaid else passage


def _headings(passage: Passage) -> list[str]:
    return [each.text for each in passage.governors if each.role == "heading"]


def _bands(passage: Passage) -> list[str]:
    return [each.text for each in passage.governors if each.role == "band"]


def _path(passage: Passage, *, sure: bool = False) -> list[str]:
    """Without the labels that it opens with."""
    above = (each for each in passage.governors if each.role != "note" and (each.sure or not sure))
    return [each.text for each in above if each.text not in passage.text]


def _without_others(passage: Passage, name: str, names: list[str], profile: Profile) -> Passage:
    """A note on another drug is not its own, and a band that is another's name has ended."""

    def is_anothers(governor: Governor) -> bool:
        if governor.role == "band":
            return drug_named(governor.text, profile) not in ("", name) and not mentioned(
                governor.text, [name]
            )
        return governor.role == "note" and name not in (mentioned(governor.text, names) or [name])

    return passage._replace(governors=tuple(each for each in passage.governors if not is_anothers(each)))


def _as_doses(passages: Iterable[Passage], own: list[Passage], profile: Profile) -> Iterator[Passage]:
    """A chart's title may name another facet, or none."""
    texts = {passage.text for passage in own}
    for passage in passages:
        is_dose = passage.text in texts and (
            not passage.facets or (has_dose(passage.text) and not profile.warns(passage.facets))
        )
        yield (
            passage._replace(facets=tuple(dict.fromkeys([profile.amounts, *passage.facets])))
            if is_dose
            else passage
        )


def _marks(cells: tuple[Cell, ...]) -> set[str]:
    return marks_in(" ".join(word for cell in cells for word in cell))


def _is_regimen(passage: Passage) -> bool:
    return passage.kind != "quarantined" and is_regimen(passage.text)


def _is_about(passage: Passage, own: list[Passage], document: Document) -> bool:
    """General text holds for a drug if it stands above one of its passages, or is a note on one."""
    note = Governor("note", passage.text)
    if _is_regimen(passage) or any(note in other.governors for other in document.passages):
        return any(note in other.governors for other in own)
    above = {each.text for each in passage.governors if each.role != "note"}

    def stands_above(others: Iterable[Passage]) -> bool:
        return any(above <= {g.text for g in other.governors if g.role != "note"} for other in others)

    return stands_above(own) or not (passage.facets or stands_above(filter(_is_regimen, document.passages)))


def _doubted(passage: Passage) -> Passage:
    return passage._replace(doubts=tuple(dict.fromkeys([*passage.doubts, "scope"])))


def _doubted_if_anothers(passage: Passage, draft: Draft, profile: Profile) -> Passage:
    if profile.amounts not in passage.facets or passage.kind == "quarantined" or not has_dose(passage.text):
        return passage
    names = {plain(name)[:5] for name in (draft.entity, *draft.aliases)}
    heads = (
        *(each.text for each in passage.governors if each.role != "note"),
        *(c.text for c in passage.cells[:2]),
    )
    others = [
        *filter(None, (drug_named(head, profile) for head in heads)),
        *dosed_drugs(passage.text[:40], profile),
        *(name for each in passage.governors for name in turned_to(each.text, profile)),
    ]
    alternatives = (each.text for each in passage.governors if _ALTERNATIVE.match(each.text))
    others += (
        word for text in alternatives for word in re.findall(r"\w+", text) if may_name_drug(word, profile)
    )
    said = plain(" ".join([passage.text, *(cell.column for cell in passage.cells)]))
    is_own = any(name in said for name in names) or any(plain(other)[:5] in names for other in others)
    return _doubted(passage) if others and not is_own else passage


def _is_monograph(draft: Draft, document: Document, profile: Profile) -> bool:
    name = plain(draft.entity.partition(" ")[0])
    is_titled = any(section.printed and section.kind for section in draft.sections)
    if not is_titled and any(set(_subjects(passage, profile)) - {name} for passage in document.passages):
        return False  # A memo or a chapter, which was named after the first drug in it
    if may_name_drug(name, profile) or (draft.product and not GUIDELINE.search(draft.entity)):
        return True
    if GUIDELINE.search(draft.entity):
        return False
    first = next(filter(_is_regimen, document.passages), None)
    is_dosed = any(section.printed and profile.facet(section.kind).measured for section in draft.sections)
    if is_dosed and first and not first.cells and not _Owners((first,), "", profile).names_any:
        return True  # Its first dose is of what the title names.
    has_own_sections = len({passage.facets[:1] for passage in document.passages}) > 2
    mentions = (len(name) > 2 and name in plain(passage.text) for passage in document.passages)
    is_a_name = len(draft.entity.split()) < 3 or not is_everyday(draft.entity)
    return is_a_name and (has_own_sections or sum(mentions) > 1)


def _subjects(passage: Passage, profile: Profile) -> Iterator[str]:
    text = re.sub(r"\([^()]*\)", "", passage.text)  # without what a product is made of
    names = (*dosed_drugs(text, profile), *turned_to(text, profile))
    return (plain(name).partition(" ")[0] for name in names if _is_regimen(passage))


def _renumbered(passages: Iterable[Passage]) -> tuple[Passage, ...]:
    """A parent is on one facet."""
    runs = groupby(passages, lambda passage: (passage.parent, passage.facets))
    return tuple(passage._replace(parent=number) for number, (_, run) in enumerate(runs) for passage in run)
