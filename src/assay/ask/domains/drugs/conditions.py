"""Reading a heading, a clause or a question into a scope.

No word is lost: one of no dimension is a condition too.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise, starmap, takewhile
from typing import NamedTuple

from assay.ask.domains.drugs import dimensions
from assay.ask.domains.drugs.dimensions import JOINERS, ORGANS, WORDS
from assay.ask.domains.drugs.lexicon import ADULT, Token
from assay.ask.domains.drugs.reader import Reader
from assay.ask.domains.drugs.scopes import PEOPLE, Atom, Condition, Mode, Phrase, Scope, Wording

_MODES: dict[str, Mode] = {
    "denies": "denied",
    "optional": "optional",
    "reason": "reason",
    "medicated": "medicated",
}
_OPENERS = ("opens", "conditional", "purpose", "has")
_EMPTY = ("neutral", "chatter", "person", "mark", *_OPENERS, *_MODES)
_CASES = ("conditional", "person", "has", "medicated", "comorbid", "only")
_MODIFIERS = ("severity", "aim", "phase")
_ALWAYS_ALTERNATIVES = ({"kidney", "liver"}, {"pregnancy", "breastfeeding"}, {"kidney", "dialysis"})


class _Part(NamedTuple):
    """An atom at its place among the tokens."""

    atom: Atom
    first: int
    last: int
    mode: Mode


def _ends_a_mode(token: Token, following: Token | None) -> bool:
    listing = token.value == "," and following is not None and following.kind in (*WORDS, *JOINERS)
    return token.kind == "dose" or (token.kind == "mark" and token.value != "(" and not listing)


def _modes(tokens: Sequence[Token]) -> list[Mode]:
    """A word such as "without" holds to the end of its list.

    What is done after the last dose is no condition.
    """
    last_dose = max(
        (place for place, token in enumerate(tokens) if token.kind == "dose"), default=len(tokens)
    )
    modes: list[Mode] = []
    mode: Mode = "plain"
    filled = False
    for place, (token, following) in enumerate(zip(tokens, [*tokens[1:], None], strict=False)):
        if token.kind in _MODES and mode != "reason" and (mode != "denied" or filled):
            mode, filled = _MODES[token.kind], False
        elif token.kind in ("then", "step") and place > last_dose:
            mode, filled = "optional", False
        elif _ends_a_mode(token, following) or (token.kind in _OPENERS and filled and mode != "reason"):
            mode = "plain"
        elif token.kind not in _EMPTY:
            filled = True
        modes.append(mode)
    return modes


def _nearest_label(tokens: Sequence[Token], places: list[int]) -> list[int]:
    """In "under 3 years it is adjusted: under 3 months: 3 mg" the dose is for the last age alone."""
    ages = [place for place in places if tokens[place].kind == "age"]
    colons = [n for n in range(ages[0], ages[-1]) if tokens[n].value == ":"] if ages else []
    is_label = bool(colons) and any(token.value == ":" for token in tokens[ages[-1] + 1 : ages[-1] + 2])
    return [place for place in places if place > colons[-1]] if is_label else places


def _dimension_parts(tokens: Sequence[Token], modes: list[Mode], skipped: set[int]) -> Iterator[_Part]:
    found: dict[tuple[str, Mode], list[tuple[int, Atom]]] = {}
    aged: dict[Mode, list[int]] = {}
    organs = (place for place, token in enumerate(tokens) if token.kind in ORGANS)
    skipped = skipped | {grade for place in organs for grade in dimensions.grades(tokens, place)}
    for place, (token, said) in enumerate(zip(tokens, modes, strict=True)):
        if token.kind in _EMPTY or token.kind in WORDS:
            continue
        # "Taking oral anticoagulants" says nothing of this drug's route.
        if (
            said in ("optional", "reason")
            or place in skipped
            or (said == "medicated" and token.kind in ("route", "solid", "form"))
        ):
            continue
        mode: Mode = "denied" if said == "denied" else "plain"
        for atom in dimensions.atoms_at(tokens, place):
            found.setdefault((atom.dimension, mode), []).append((place, atom))
        if token.kind in ("group", "age"):
            aged.setdefault(mode, []).append(place)
    for (_, mode), same in found.items():
        yield _Part(dimensions.merged([atom for _, atom in same]), same[0][0], same[-1][0], mode)
    for mode, places in aged.items():
        places = _nearest_label(tokens, places)
        yield _Part(dimensions.age(tokens, places), places[0], places[-1], mode)


def _is_word(token: Token, heading: bool) -> bool:
    """A range of something unknown, such as "10 - 25", is a condition that was not read."""
    if token.kind == "number":
        return heading or not token.value.single
    return token.kind in WORDS or (
        token.kind == "time" and heading and token.value is not None and not token.value.single
    )


def _phrase(tokens: list[Token], mode: Mode) -> Phrase:
    specific = [token for token in tokens if token.kind != "broad"]
    words = tuple(token.value if isinstance(token.value, str) else token.kind for token in specific)
    known = frozenset(token.value for token in specific if token.kind in ("term_of_art", "comorbid"))
    return Phrase(
        words,
        known,
        bool(words) and (mode == "medicated" or any(token.kind == "comorbid" for token in specific)),
    )


def _runs(tokens: Sequence[Token], modes: list[Mode], heading: bool) -> Iterator[list[int]]:
    """The places of the words of each wording. A dose, a colon or a change of mode ends one."""
    run: list[int] = []
    for place, token in enumerate(tokens):
        is_word = _is_word(token, heading)
        if run and (
            token.kind == "dose"
            or token.value in (":", ";", ".")
            or (is_word and modes[place] != modes[run[-1]])
        ):
            yield run
            run = []
        if is_word and modes[place] != "reason":
            run.append(place)
    if run:
        yield run


def _wording(tokens: Sequence[Token], run: list[int], mode: Mode) -> tuple[Wording, int]:
    """And the place at which its first alternative ends."""
    alternatives: list[list[list[Token]]] = [[[tokens[run[0]]]]]
    first_end = len(tokens)
    for last, place in pairwise(run):
        between = tokens[last + 1 : place]
        opened = any(token.kind in _OPENERS for token in between)
        listed = any(token.kind == "both" or token.value in (",", "(") for token in between)
        # "Giảm đau và hạ sốt" names two purposes.
        opened = opened and [token.kind for token in between] != ["both", "purpose"]
        another_illness = tokens[place].kind == "comorbid" and any(
            t.kind == "comorbid" for t in alternatives[-1][0]
        )
        if any(token.kind == "either" for token in between) or (listed and (another_illness or not opened)):
            alternatives.append([[]])
            if any(tokens[each].kind != "broad" for each in run if each <= last):
                first_end = min(first_end, last)
        elif opened or (tokens[place].kind == "comorbid") != (tokens[last].kind == "comorbid"):
            alternatives[-1].append([])
        alternatives[-1][-1].append(tokens[place])
    # In "asthma or bronchitis in smokers", the last condition may hold for both.
    if len(alternatives) < 4 and all(len(each) == 1 for each in alternatives[:-1]):
        alternatives = [[each[0], *alternatives[-1][1:]] for each in alternatives]
    phrases = [tuple(_phrase(words, mode) for words in each) for each in alternatives]
    # "Meningitis and other infections of the brain" is not met by naming nothing.
    specific = [each for each in phrases if any(phrase.words for phrase in each)]
    return Wording(tuple(specific or phrases)), first_end


def _are_alternatives(tokens: Sequence[Token], first: _Part, second: _Part) -> bool:
    """ "Over 65 or under 50 kg"; "the elderly and patients with kidney disease"."""
    names = {first.atom.dimension, second.atom.dimension}
    alike = first.mode == second.mode or {first.mode, second.mode} == {"plain", "medicated"}
    if not alike or not names <= PEOPLE | {"words"} or first.last > second.first:
        return False
    between = tokens[first.last + 1 : second.first]
    kinds = {token.kind for token in between} | {"both" for token in between if token.value == ","}
    if "dose" in kinds or not kinds.intersection(JOINERS):
        return names == {"kidney", "liver"}
    beside = {token.kind for token in tokens[second.first : second.last + 2]}
    are_people = "words" not in names or tokens[first.last].kind == "comorbid"
    another_person = are_people and bool({"person", "group"} & (kinds | beside))
    if tokens[second.last].kind == "comorbid" and first.atom.dimension in PEOPLE:
        # "The elderly, patients with liver disease, and poor metabolizers" are people too.
        serial = [token.value for token in between[:1]] == [","] and "both" in {t.kind for t in between}
        another_person = serial or (first.atom.dimension == "age" and not kinds.intersection(_OPENERS))
    # "Over 65, renally impaired or under 50 kg"
    later = takewhile(lambda token: token.kind not in ("dose", "mark"), tokens[second.last + 1 :])
    in_a_list = "words" not in names and kinds & {*JOINERS} and any(token.kind == "either" for token in later)
    return bool(in_a_list) or "either" in kinds or another_person or names in _ALWAYS_ALTERNATIVES


def _parts(tokens: Sequence[Token], heading: bool) -> list[_Part]:
    modes = _modes(tokens)
    parts: list[_Part] = []
    skipped: set[int] = set()
    for run in _runs(tokens, modes, heading):
        wording, first_end = _wording(tokens, run, modes[run[0]])
        parts += [_Part(wording, run[0], run[-1], modes[run[0]])] if wording.words else []
        # In a list of indications, "severe" or "neonatal" belongs to one of them and not to all.
        skipped |= {
            n for n in range(first_end, min(run[-1] + 2, len(tokens))) if tokens[n].kind in _MODIFIERS
        }
        skipped |= {
            n
            for n in range(first_end, run[-1] - 1)
            if tokens[n].kind == "group" and tokens[n + 1].value == ","
        }
    dose = next((place for place, token in enumerate(tokens) if token.kind == "dose"), len(tokens))
    if any(token.kind == "phase" for token in tokens[:dose]):
        skipped |= {place for place in range(dose, len(tokens)) if tokens[place].kind == "phase"}
    return sorted([*parts, *_dimension_parts(tokens, modes, skipped)], key=lambda part: part.first)


def _trails_a_dose(tokens: Sequence[Token], first: int, text: str) -> bool:
    """As in "5 mg through a central line", and not as in "5 mg in smokers" or "5 mg for gout"."""
    dose = next((place for place in range(first) if tokens[place].kind == "dose"), None)

    def opens_a_case(token: Token, following: Token) -> bool:
        is_a_preposition = token.kind == "purpose" or text[token.start : token.end] in (
            "in",
            "with",
            "ở",
            "cho",
        )
        return token.kind in _CASES or (is_a_preposition and following.kind in (*WORDS, "severity"))

    return dose is not None and not any(starmap(opens_a_case, pairwise(tokens[dose:])))


def scope_from(tokens: Sequence[Token], text: str, *, heading: bool = False, sure: bool = True) -> Scope:
    groups: list[list[_Part]] = []
    for part in _parts(tokens, heading):
        if groups and _are_alternatives(tokens, groups[-1][-1], part):
            groups[-1].append(part)
        else:
            groups.append([part])

    def condition(group: list[_Part]) -> Condition:
        said = text[tokens[group[0].first].start : tokens[group[-1].last].end]
        trailing = _trails_a_dose(tokens[: group[-1].last + 1], group[0].first, text)
        return Condition(tuple(part.atom for part in group), group[0].mode, said, heading, sure, trailing)

    return tuple(map(condition, groups))


def for_adults(tokens: Sequence[Token]) -> list[Token]:
    """Where nobody else is named, "adult dosage" says whom it is for."""
    return [each._replace(kind="group", value=ADULT) if each.kind == "as_adult" else each for each in tokens]


def read_scope(
    text: str, reader: Reader, *, column: str = "", heading: bool = False, sure: bool = True
) -> Scope:
    tokens = reader.tokens(text, column)
    if not any(token.kind in ("group", "age", "weight") for token in tokens):
        tokens = for_adults(tokens)
    return scope_from(tokens, text, heading=heading, sure=sure)
