"""The drugs that a sentence, a label or a row gives a dose of."""

import re
from collections import defaultdict
from collections.abc import Iterable

from assay.ask.documents import Cell, Passage
from assay.ask.ingest.extents import OPENS_WITH_CASE
from assay.ask.ingest.qualifiers import qualifiers_of
from assay.ask.ingest.section_titles import DRUG_COLUMN
from assay.ask.ingest.titles import (
    ORDINAL,
    bare_name,
    drug_named,
    is_everyday,
    is_strange,
    may_name_drug,
    presentable,
    route_in,
)
from assay.ask.language.quantities import has_dose
from assay.ask.language.words import Text, language_of, plain
from assay.ask.profile import Profile, looks_like_name
from assay.ask.readers.typography import NOTE_MARK, any_of, is_dangling

MAX_NAME = 4  # words

# A word right before an amount, or parted from it by a route, a colon or a leader
_BEFORE_AMOUNT = re.compile(
    r"\b((?:[A-Z][a-z]+ium |Natri |Kali |Calci |Magnesi |Acid |Co-)?"
    r"[A-Za-z]{5,}(?:[-/][a-z]{6,})?|Vitamin [A-K]\d{0,2})"
    r"(?=(?: \([^()]*\))?[:,]?(?: (?!or |and |hoặc |và |[A-Z][a-z])[^\W\d]{2,12}){0,3}"
    rf"(?:[:,]? | ?[-\u2013\u2014.]+ |: {any_of('age_group')} )(\d.{{0,16}}))"
)
_AFTER_AMOUNT = re.compile(r"(\d \S+) of ([A-Za-z]{5,})")
_TURNING_TO = re.compile(
    rf"(?<!not )(?<![Kk]hông )(?<!đang )(?<!who )\b{any_of('turning_to')} ([A-Za-z]{{5,}})"
    r"|(?:^|[:,] |^For )([A-Z][a-z]{4,})(?= (?:is|it is|may|can|should|là|được) (?!not|contra))"
)
_SWITCHING_TO = re.compile(rf"\b{any_of('switching_to')} ([A-Z][a-z]{{3,}})\b")
_GIVEN = re.compile(rf"\b{any_of('turning_to')} $")
_NOUN_BEFORE_AMOUNT = re.compile(rf"(?:^|\b{any_of('turning_to')} )((?:[^\W\d]+ ){{0,3}}([^\W\d]+)) (?=\d)")
_NOT_GIVEN = re.compile(any_of("not_given"))
_WITH = re.compile(rf"(?:^[Ww]ith(?:out)?|\b{any_of('alongside')}) $")
_SUBSTANCE = re.compile(rf"{any_of('substance')}\b")
_OR = re.compile(r"^(?i:or|and|plus|then|hoặc|và|\+) ")
_STAGE = re.compile(any_of("stage"))


def dosed_drugs(text: str, profile: Profile) -> list[str]:
    """Those whose amount the text gives, as in "Alfazine 5 mg"."""
    before = (
        each[1] for each in _BEFORE_AMOUNT.finditer(text) if has_dose(each[2]) and _is_name(each, profile)
    )
    after = (each[2] for each in _AFTER_AMOUNT.finditer(text) if has_dose(each[1]))
    names = (*before, *(word for word in after if may_name_drug(word, profile) or is_strange(word, profile)))
    return list(
        dict.fromkeys(name.capitalize() if name.isupper() or name.islower() else name for name in names)
    )


def _is_name(found: re.Match[str], profile: Profile) -> bool:
    """A word with no drug's ending is one if it is given, or has a capital and heads nothing."""
    word, between = re.split("[ /-]", found[1])[-1], found.string[found.end() : found.start(2)]
    is_placed = _GIVEN.search(found.string[: found.start()]) or between == " "
    is_name = (
        found[1].startswith("Vitamin ")
        or may_name_drug(word, profile)
        or (bool(is_placed) and is_strange(word, profile))
    )
    return is_name and " with " not in between and not _is_a_condition(found)


def _is_a_condition(name: re.Match[str]) -> bool:
    """As in "With warfarin", "patients taking warfarin" and "warfarin allergy"."""
    return bool(_WITH.search(name.string, 0, name.start()) or _NOT_GIVEN.match(name.string, name.end() + 1))


def spoken_of(text: str, profile: Profile) -> list[str]:
    """The drugs that a sentence names anywhere, other than as a condition."""
    words = (word for word in re.finditer(r"\b[A-Za-z]{6,}\b", text) if not _is_a_condition(word))
    return list(dict.fromkeys(word[0].capitalize() for word in words if looks_like_name(word[0], profile)))


def turned_to(text: str, profile: Profile) -> list[str]:
    """ "Use Alfazine instead." and "Alfazine is next." name the drug of the dose that follows."""
    words = (found[1] or found[2] for found in _TURNING_TO.finditer(text))
    named = [word.capitalize() for word in words if may_name_drug(word, profile)]
    return named or [word for word in _SWITCHING_TO.findall(text) if not is_everyday(word)]


def heading_drug(title: str, profile: Profile) -> str:
    """That of a label or a column's heading which opens with its name. Not of "Penicillin allergy"."""
    first = ORDINAL.sub("", title).partition(" ")[0].rstrip(":,")
    return "" if _NOT_GIVEN.search(title) else drug_named(title, profile) or drug_named(first, profile)


def is_of_something_else(text: str, profile: Profile) -> bool:
    """ "Give the antidote 2 mg" and "Activated charcoal 50 g" name no drug, and are not of the last."""
    found = _NOUN_BEFORE_AMOUNT.search(text)
    if not found or not has_dose(text[found.end() : found.end() + 24]) or has_dose(text[: found.end()]):
        return False
    qualifiers = qualifiers_of(profile, language_of(text))
    with_figure = " ".join([found[1], *text[found.end() :].split()[:2]])  # as in "If under 50 kg"
    is_case = is_dangling(found[1]) or qualifiers.traits(with_figure).dimensions & {"age", "weight"}
    return not is_case and all(qualifiers.traits(said).is_indication for said in found.groups())


def mentioned(text: str, names: Iterable[str]) -> list[str]:
    words = set(re.findall(r"\w+", plain(text)))
    return [name for name in names if re.findall(r"\w{3,}|$", plain(name))[0] in words]


def drug_columns(rows: Iterable[Passage], profile: Profile) -> set[str]:
    """Those that are headed so, or in which most cells open with a drug's name and give no dose."""
    texts: dict[str, set[str]] = defaultdict(set)
    for cell in (cell for row in rows for cell in row.cells if cell.column and cell.text):
        texts[cell.column].add(cell.text)
    return {
        column
        for column, cells in texts.items()
        if DRUG_COLUMN.fullmatch(re.split(r",| [(/&] ?| and | và ", column)[0])
        or 2 * sum(bool(drug_named(text, profile)) and not has_dose(text) for text in cells) > len(cells) > 1
    }


def drug_in_cell(cell: Cell, profile: Profile) -> str:
    """Of a drug column, where a row for one illness or one group may stand under its drug's."""
    text = NOTE_MARK.sub("", _OR.sub("", cell.text)).partition("(")[0].strip()
    text = re.split(
        r" \d|, | (?:IV|IM|PO|SC|PR|TM|TB)\b", text.removesuffix(route_in(text, profile)) or text
    )[0]
    parts = [bare_name(part, profile) for part in re.split(" [/+] ", text)]
    name = "/".join(filter(None, parts))
    words = name.split()
    is_phrase = len(words) > 1 and all(map(is_everyday, words)) and not _SUBSTANCE.match(name)
    is_subordinate = not _OR.sub("", cell.text)[:1].isupper() and not drug_named(name.capitalize(), profile)
    is_case = not name or is_phrase or is_subordinate or _opens_as_case(name, profile)
    return presentable(name) if len(words) <= MAX_NAME and not is_case else ""


def _opens_as_case(name: str, profile: Profile) -> bool:
    stated = profile.stated.find(Text(name, language_of(name)))
    return bool(_STAGE.fullmatch(name) or OPENS_WITH_CASE.match(name)) or any(
        match.places[0] == 0 and match.value.startswith(("population", "route")) for match in stated
    )
