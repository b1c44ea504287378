"""A chart or a guideline names a drug in each row, column, label or sentence.

Each drug gets a document, with the text around it that names no other. In a monograph such a dose stays where
it is, in doubt.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby

from assay.ask.documents import CELL_BREAK, Cell, Document, Draft, Governor, Passage
from assay.ask.ingest.extents import OPENS_WITH_CASE
from assay.ask.ingest.footnotes import marks_in
from assay.ask.ingest.qualifiers import qualifiers_of
from assay.ask.ingest.remarks import is_regimen
from assay.ask.ingest.section_titles import DRUG_COLUMN
from assay.ask.ingest.titles import (
    GUIDELINE,
    bare_name,
    drug_named,
    is_everyday,
    is_strange,
    may_name_drug,
    presentable,
)
from assay.ask.language.quantities import has_dose
from assay.ask.language.words import Text, language_of, plain
from assay.ask.profile import Profile
from assay.ask.readers.typography import any_of, is_dangling

MAX_NAME = 4  # words

# A word right before an amount, or parted from it by a route or a colon
_BEFORE_AMOUNT = re.compile(
    r"\b((?:[A-Z][a-z]+ium |Natri |Kali |Calci |Magnesi |Acid )?[A-Za-z]{5,})(?=(?: \([^()]*\))?:?"
    r"(?: (?!or |and |hoặc |và |[A-Z][a-z])[^\W\d]{2,12}){0,2}"
    rf"(?::? |: {any_of('age_group')} )(\d.{{0,16}}))"
)
_TURNING_TO = re.compile(
    rf"(?<!not )(?<![Kk]hông )\b{any_of('turning_to')} ([A-Za-z]{{5,}})"
    r"|(?:^|[:,] )([A-Z][a-z]{4,})(?= (?:is|may|can|should|là|được) (?!not|contra))"
)
_GIVEN = re.compile(rf"\b{any_of('turning_to')} $")
_NOUN_BEFORE_AMOUNT = re.compile(rf"(?:^|\b{any_of('turning_to')} )((?:[^\W\d]+ ){{0,3}}([^\W\d]+)) (?=\d)")
_OR = re.compile(r"^(?i:or|and|plus|then|hoặc|và|\+) ")
_STAGE = re.compile(any_of("stage"))
_ALTERNATIVE = re.compile(rf"{any_of('alternative')}\b")

Owned = tuple[str, Passage]  # with an empty name, if it is no one drug's


def by_drug(draft: Draft, document: Document, profile: Profile) -> Iterator[tuple[Draft, Document]]:
    """Any other document comes back whole."""
    if _is_monograph(draft, document, profile):
        passages = (_doubted_if_anothers(passage, draft, profile) for passage in document.passages)
        yield draft, replace(document, passages=tuple(passages))
        return
    found = [_named_in(passage, profile) for passage in document.passages]
    for number, passage in enumerate(document.passages):
        is_dosed = any(map(_is_regimen, document.passages[number : number + 2]))
        if is_dosed and not any(found[number : number + 2 - _is_regimen(passage)]):
            found[number] = _turned_to(passage.text, profile)
    if not any(found) and not any(next(_by_column(row, profile), None) for row in document.passages):
        yield draft, document
        return
    for number, passage in enumerate(document.passages):
        if not found[number] and _is_of_something_else(passage.text, profile):
            found[number] = [draft.entity]
    owned = list(_owned(document.passages, found, profile))
    names = list(dict.fromkeys(name for name, _ in owned if name))
    if not any(name and has_dose(passage.text) for name, passage in owned):
        yield draft, document
        return
    for title in dict.fromkeys([document.sections[0], draft.sections[0].title]):
        if " " in title and not profile.section_facet(title):
            owned = [(name, passage if name == title else _under(title, passage)) for name, passage in owned]
    for name in names:
        own = [passage for owner, passage in owned if owner == name]
        passages = (
            _without_others_notes(passage, name, names)
            for owner, passage in owned
            if owner == name or (not owner and _is_about(passage, own, document))
        )
        yield Draft(name, []), replace(document, passages=_renumbered(_as_doses(passages, own, profile)))
    notes = {each.text for name, passage in owned if name for each in passage.governors}
    if any(not name and _is_regimen(passage) and passage.text not in notes for name, passage in owned):
        yield draft, replace(document, passages=_renumbered(passage for name, passage in owned if not name))


def dosed_drugs(text: str, profile: Profile) -> list[str]:
    """Those whose amount the text gives, as in "Alfazine 5 mg"."""
    names = (
        found[1] for found in _BEFORE_AMOUNT.finditer(text) if has_dose(found[2]) and _is_name(found, profile)
    )
    return list(dict.fromkeys(name.capitalize() for name in names))


def _is_name(found: re.Match[str], profile: Profile) -> bool:
    """A word with no drug's ending is one if it is given, or has a capital and heads nothing."""
    word, before, after = found[1].split()[-1], found.string[: found.start()], found.string[found.end() :]
    is_placed = _GIVEN.search(before) or (word[0].isupper() and ":" not in after.partition(found[2])[0])
    return may_name_drug(word, profile) or (bool(is_placed) and is_strange(word, profile))


def _is_of_something_else(text: str, profile: Profile) -> bool:
    """ "Give the antidote 2 mg" and "Activated charcoal 50 g" name no drug, and are not of the last."""
    found = _NOUN_BEFORE_AMOUNT.search(text)
    if not found or not has_dose(text[found.end() : found.end() + 24]) or has_dose(text[: found.end()]):
        return False
    qualifiers = qualifiers_of(profile, language_of(text))
    return not is_dangling(found[1]) and all(qualifiers.traits(said).is_indication for said in found.groups())


def _turned_to(text: str, profile: Profile) -> list[str]:
    """ "Use Alfazine instead." and "Alfazine is next." name the drug of the dose that follows."""
    words = (found[1] or found[2] for found in _TURNING_TO.finditer(text))
    return [word.capitalize() for word in words if may_name_drug(word, profile)]


def _owned(passages: tuple[Passage, ...], found: list[list[str]], profile: Profile) -> Iterator[Owned]:
    """`found` are the drugs that each gives a dose of. Any other is of those it mentions or follows."""
    known = list(dict.fromkeys(name for names in found for name in names))
    last: list[str] = []
    for before, passage, dosed in zip([*passages[:1], *passages], passages, found, strict=False):
        if columns := list(_by_column(passage, profile)):
            known += (name for name, _ in columns if name not in known)
            yield from columns
            continue
        names, is_sure = (
            dosed or _mentioned(passage.text, known),
            len(dosed) < 2 and not _is_shared(passage, dosed),
        )
        is_same_paragraph = (before.section, before.block) == (passage.section, passage.block)
        is_titled = bool(drug_named(before.text, profile))
        may_go_on = has_dose(passage.text) and (is_titled or _headings(before) == _headings(passage))
        if not names and (
            is_same_paragraph or (may_go_on and (is_regimen(passage.text) or passage.kind == "item"))
        ):
            names, is_sure = last, is_same_paragraph
        last = names
        yield from ((name, passage if is_sure else _doubted(passage)) for name in names or [""])


def _is_shared(row: Passage, names: list[str]) -> bool:
    """Its drug is named beside a dose in one cell, and another cell may be about some other."""
    is_named = [bool(_mentioned(cell.text, names)) for cell in row.cells[1:] if cell.text]
    is_beside_dose = any(has_dose(cell.text) and _mentioned(cell.text, names) for cell in row.cells[1:])
    return (
        is_beside_dose
        and not all(is_named)
        and not any(DRUG_COLUMN.fullmatch(cell.column) for cell in row.cells)
    )


def _under(title: str, passage: Passage) -> Passage:
    """A chart's title may say whom its doses are for."""
    is_unsaid = has_dose(passage.text) and not any(title in each.text for each in passage.governors)
    return passage._replace(governors=(*passage.governors, Governor("note", title))) if is_unsaid else passage


def _headings(passage: Passage) -> list[str]:
    return [each.text for each in passage.governors if each.role == "heading"]


def _mentioned(text: str, names: list[str]) -> list[str]:
    words = set(re.findall(r"\w+", plain(text)))
    return [name for name in names if plain(name.split()[0]) in words]


def _without_others_notes(passage: Passage, name: str, names: list[str]) -> Passage:
    kept = (
        each
        for each in passage.governors
        if each.role != "note" or name in (_mentioned(each.text, names) or [name])
    )
    return passage._replace(governors=tuple(kept))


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


def _named_in(passage: Passage, profile: Profile) -> list[str]:
    """By its drug column, else by its own words, else by the nearest label that names any."""
    if name := _in_drug_column(passage, profile):
        return [name]
    labels = (each.text for each in reversed(passage.governors) if each.role != "note")
    texts = (
        [passage.text]
        if passage.kind == "quarantined"
        else [*(c.text for c in passage.cells[:1]), passage.text, *labels]
    )
    found = (dosed_drugs(text, profile) or list(filter(None, [drug_named(text, profile)])) for text in texts)
    return next(filter(None, found), [])


def _in_drug_column(row: Passage, profile: Profile) -> str:
    named = next((cell.text for cell in row.cells if DRUG_COLUMN.fullmatch(cell.column)), "")
    name = bare_name(_OR.sub("", named).partition("(")[0], profile) if named else ""
    # A row for one illness or one group may stand under its drug's.
    words = name.split()
    is_case = (len(words) > 1 and all(map(is_everyday, words))) or _opens_as_case(name, profile)
    return presentable(name) if len(words) <= MAX_NAME and not is_case else ""


def _opens_as_case(name: str, profile: Profile) -> bool:
    stated = profile.stated.find(Text(name, language_of(name)))
    return bool(_STAGE.fullmatch(name) or OPENS_WITH_CASE.match(name)) or any(
        match.places[0] == 0 and match.value.startswith(("population", "route")) for match in stated
    )


def _by_column(row: Passage, profile: Profile) -> Iterator[Owned]:
    """Under columns that are headed by drugs, each gets the row's heads and its own cells."""
    names = [
        drug_named(cell.column, profile) or drug_named(cell.column.partition(" ")[0], profile)
        for cell in row.cells
    ]
    facet = profile.section_facet(row.cells[0].text) if any(names) else None
    for name in dict.fromkeys(filter(None, names)):
        cells = tuple(cell for cell, own in zip(row.cells, names, strict=True) if own in ("", name))
        text = CELL_BREAK.join(cell.text for cell in cells)
        marks = _marks(row.cells) - _marks(cells)  # Those of the other drugs' cells
        governors = tuple(g for g in row.governors if g.role != "note" or not g.text.startswith(tuple(marks)))
        facets = (facet,) if facet else row.facets
        yield name, row._replace(text=text, cells=cells, governors=governors, facets=facets)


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
    return any(above <= {each.text for each in other.governors} for other in own) or not passage.facets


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
    if may_name_drug(name, profile) or (draft.product and not GUIDELINE.search(draft.entity)):
        return True
    if GUIDELINE.search(draft.entity):
        return False
    has_own_sections = len({passage.facets[:1] for passage in document.passages}) > 2
    mentions = (name in plain(passage.text) for passage in document.passages)
    is_a_name = len(draft.entity.split()) < 3 or not is_everyday(draft.entity)
    return is_a_name and (has_own_sections or sum(mentions) > 1)


def _renumbered(passages: Iterable[Passage]) -> tuple[Passage, ...]:
    """A parent is on one facet."""
    runs = groupby(passages, lambda passage: (passage.parent, passage.facets))
    return tuple(passage._replace(parent=number) for number, (_, run) in enumerate(runs) for passage in run)
