"""Reading an entity's name off the head of a document."""

import re
from itertools import takewhile

from assay.ask.documents import Block, Draft
from assay.ask.language.grammar import is_ordinary
from assay.ask.language.quantities import has_dose, has_time
from assay.ask.language.words import Text, is_syllable, language_of, plain
from assay.ask.profile import Profile, looks_like_name
from assay.ask.readers.typography import ENUMERATOR, any_of

_STRENGTH = re.compile(
    r"\b\d[\d.,]*\s*(?:mg|mcg|[µμ]g|(?:micro|milli)?grams?|g|ml|iu|%)(?:/\w+)?(?!\w)|[®™]", re.IGNORECASE
)
ORDINAL = re.compile(r"^(?:[IVX]{1,5}[.)]|\d{1,3}(?:\.\d{1,3})*[.)]?) (?=[^\W\d]{3})")
GUIDELINE = re.compile(rf"\b{any_of('guideline')}\b")
BANNER = re.compile(rf"{any_of('banner')}\b")
_NAME = re.compile(rf"(?!{any_of('not_a_name')}$)[A-Za-z]{{3,}}{any_of('name_ending')}")
# The names of illnesses and the adjectives of medicine end otherwise.
_STRANGE = re.compile(
    rf"(?i)(?!{any_of('not_a_name')}$)[a-z]{{4,}}[b-rt-xz](?<!ism|ion|ant|ent|ive|ure)(?<!al|ic|er|ar)"
)
_ABOUT = re.compile(rf"^(?:{any_of('about_drug')}:? )+|(?: {any_of('about_drug')})+ ?$")
_TITLE_PARTS = re.compile(r": | \(| [-\u2013\u2014] | (?=(?:for|in|cho|trong|ở) (?!oral|injection|use))")
_HOW_OFTEN = re.compile(rf"\b{any_of('how_often')}\b")
_BETWEEN_NAMES = re.compile(r"by|and|with|và|acid|[+/&]|[A-Z]{1,3}\d*|\d+")


def may_name_drug(word: str, profile: Profile) -> bool:
    """It has a drug's ending, and is no everyday word."""
    is_like_one = _NAME.fullmatch(word) or looks_like_name(word, profile)
    return bool(is_like_one) and not is_ordinary(word, "en") and not profile.stated.find(Text(word, "en"))


def is_strange(word: str, profile: Profile) -> bool:
    """It has no drug's ending, but is no word of the language or the field either."""
    is_known = (
        is_everyday(word) or profile.stated.find(Text(word, "en")) or word.lower() in profile.vocabulary
    )
    return bool(_STRANGE.fullmatch(word)) and not is_known


def is_everyday(title: str) -> bool:
    """By its first word."""
    first = re.findall(r"\w*", title)[0]
    return is_ordinary(first, "en") or is_syllable(first)


def drug_named(title: str, profile: Profile) -> str:
    """That of a line which says no more than "2. Alfazine 10 mg tablets" or "Dose of alfazine by mouth"."""
    text = _ABOUT.sub("", ENUMERATOR.sub("", ORDINAL.sub("", title)).partition("(")[0]).strip(":- ")
    first, *others = re.split(r"[\s,/-]+", _STRENGTH.sub(" ", text).strip().removeprefix("Co-"))
    if len(text) > 60 or title[:1].islower() or not may_name_drug(first, profile):
        return ""
    others = " ".join(others).removesuffix(route_in(" ".join(others), profile)).split()
    naming = {*profile.naming.suffixes, *profile.naming.noise, *profile.naming.variants}
    is_name = all(
        w.lower() in naming or _BETWEEN_NAMES.fullmatch(w) or may_name_drug(w, profile) for w in others
    )
    return presentable(bare_name(text.removesuffix(route_in(text, profile)), profile)) if is_name else ""


def drug_and_case(title: str, profile: Profile) -> tuple[str, list[str]]:
    """Of a title such as "Second line: Alfazine by mouth (children)". No drug, if it names none."""
    parts = [part.strip(") ") for part in _TITLE_PARTS.split(ORDINAL.sub("", title)) if part.strip(") ")]
    names = [drug_named(part, profile) for part in parts]
    place = next((n for n, name in enumerate(names) if name), None)
    if place is None or (any(names[place + 1 :]) and place):
        return "", []
    cases = (part for part, name in zip(parts, names, strict=True) if not name and _is_a_case(part, profile))
    return names[place], [*cases, *filter(None, [route_in(parts[place], profile)])]


def _is_a_case(words: str, profile: Profile) -> bool:
    """Unlike another name, a salt or a form."""
    first = plain(words).partition(" ")[0]
    is_naming = first in profile.naming.suffixes or first in profile.naming.noise or has_dose(words)
    return not (is_naming or re.match(rf"{any_of('continued')}$", words)) and (
        " " in words or is_everyday(words) or bool(profile.stated.find(Text(words, "en")))
    )


def route_in(title: str, profile: Profile) -> str:
    """The words that end it, if they are one."""
    text = Text(title, language_of(title))
    last = (match for match in profile.stated.find(text) if match.places[-1] == len(text.words) - 1)
    return next((text.said(m.places[0], m.places[-1] + 1) for m in last if m.value.startswith("route")), "")


def presentable(name: str) -> str:
    """ "SILDENAFIL CITRAT" as "Sildenafil citrat"; "VITAMIN B12" keeps its "B12"."""
    if not name.isupper() and not name.islower():
        return name
    words = [
        word
        if (len(word) < 3 and word.isascii() and (name.isascii() or len(word) < 2)) or not word.isalpha()
        else word.lower()
        for word in name.split()
    ]
    text = " ".join(words)
    return text[:1].upper() + text[1:]


def named_by_label(line: str, profile: Profile) -> list[str] | None:
    """The names in a line such as "Generic name: X"; None if it is no such line."""
    label, colon, rest = line.partition(":")
    if not colon or plain(label).strip() not in map(plain, profile.naming.labels):
        return None
    names = re.split(r"[;()]", re.split(r"\.(?: |$)", rest.strip())[0])
    names = [name.strip() for name in names if 2 < len(name.strip()) < 80]
    # In "Hydroxyzine (hydrochloride and pamoate)", the brackets hold no name.
    return [
        name for name in names if name[0].isupper() or plain(name.split()[0]) not in profile.naming.suffixes
    ]


def bare_name(text: str, profile: Profile) -> str:
    """Without strengths, and without the words for a product's form that stand around it."""
    noise = set(profile.naming.noise)
    words: list[str] = []
    for word in _STRENGTH.sub(" ", text).split():
        if not set(word.strip(",.:").lower().split("-")) <= noise and any(map(str.isalnum, word)):
            words.append(word)
        elif words:
            break
    return " ".join(words).strip(",.:-– ")  # noqa: RUF001


def _product(title: str, name: str, brand: str, profile: Profile) -> str:
    """ "Lipitor (atorvastatin calcium) tablet", without the packager who may follow in the title."""
    forms = [word.strip(",") for word in title.partition(name)[2].split()]
    form = " ".join(dict.fromkeys(takewhile(lambda word: word in profile.naming.noise, forms)))
    is_generic = not brand or plain(brand.split()[0]) in plain(name)
    return f"{presentable(name) if is_generic else f'{brand.title()} ({name})'} {form}".strip()


def name_document(blocks: list[Block], first_section: int, title: str, profile: Profile) -> Draft | None:
    """For a label or a leaflet, which is about one product."""
    head = [block for block in blocks[: min(first_section, 12)] if block.kind != "cut"]
    head = list(takewhile(lambda block: not is_dose_line(block), head))
    lines = [*(block.text for block in head), title, *(block.text for block in blocks[:4])]
    patterned = next(filter(None, (_by_pattern(line, profile) for line in lines)), None)
    return patterned or _by_rank(head, blocks, profile) or _by_only_drug(head, profile)


def _by_only_drug(head: list[Block], profile: Profile) -> Draft | None:
    """The title may stand in a form's letterhead."""
    words = {word for block in head for word in block.text.split() if word[0].isupper()}
    names = {presentable(word) for word in words if may_name_drug(word, profile)}
    return Draft(names.pop(), []) if len(names) == 1 else None


def is_dose_line(block: Block) -> bool:
    """Unlike a product's name with its strength."""
    is_timed = has_time(block.text) or _HOW_OFTEN.search(block.text)
    return has_dose(block.text) and bool(block.kind in ("row", "item") or is_timed)


def _by_pattern(line: str, profile: Profile) -> Draft | None:
    for pattern in profile.naming.titles:
        if (found := pattern.search(line)) and (name := bare_name(found["name"], profile)):
            alias = bare_name(found.groupdict().get("alias") or "", profile)
            product = _product(found["name"], name, alias, profile) if "alias" in pattern.groupindex else ""
            if alias and name.lower().startswith(alias.lower()):
                name, alias = alias, name
            return Draft(name.title(), [], [alias] if alias else [], product)
    return None


def _drug_in(title: str, profile: Profile) -> str:
    return drug_named(title, profile) if title and _ABOUT.search(title) else ""


def _name_in(block: Block, profile: Profile) -> str:
    """Empty unless it could be a title."""
    name = _drug_in(block.text, profile) or bare_name(ORDINAL.sub("", block.text).partition("(")[0], profile)
    name = (":" in name and not GUIDELINE.search(name) and drug_and_case(name, profile)[0]) or name
    is_line = (
        block.kind in ("heading", "label", "text")
        and block.text[-1:] not in ".:"
        and not BANNER.match(block.text)
    )
    is_name = (
        len(name.split()) <= (14 if GUIDELINE.search(name) else 6)
        and not re.match(r"\d+[-.\u2013]", block.text)
        and not profile.section_facet(name)
    )
    text = Text(name, language_of(name))
    is_condition = any(len(match.places) == len(text.words) for match in profile.stated.find(text))
    return name if is_line and is_name and not is_condition else ""


def _by_rank(head: list[Block], blocks: list[Block], profile: Profile) -> Draft | None:
    text = plain(" ".join(block.text for block in blocks[:400]))
    names = {index: name for index, block in enumerate(head) if (name := _name_in(block, profile))}
    is_product = any(not is_everyday(name) and len(name.split()[0]) > 2 for name in names.values())

    def rank(index: int) -> tuple[int, ...]:
        name, first = names[index], plain(names[index].split()[0])
        is_foreign = not all(map(is_syllable, re.findall(r"[^\W\d]+", name)))
        is_heading = head[index].kind == "heading"
        return (
            looks_like_name(first, profile),
            may_name_drug(first, profile),
            bool(GUIDELINE.search(name)) and not is_product,
            not is_ordinary(first, "en"),
            is_foreign,
            text.count(first) > 1,
            is_heading,
            name.isupper(),
            -index,
        )

    if not names:
        return None
    index = max(names, key=rank)
    name, nearby = presentable(names[index]), [block.text for block in head[index : index + 2]]
    # A leaflet has the generic name in brackets, or alone on the next line.
    gloss = re.search(r"\((.+?)\)|\n([a-z]{6,}(?: [a-z]+)?)$", "\n".join(nearby))
    alias = bare_name(gloss[1] or gloss[2], profile) if gloss else ""
    alias = alias or next((names[n] for n in names if n == index - 1 and has_dose(head[n].text)), "")
    product = f"{name} ({alias})" if alias else nearby[0] * has_dose(nearby[0])
    return Draft(name, [], [alias] if alias else [], product)
