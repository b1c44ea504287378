"""Reading what one question says of the patient."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from assay.ask.domains.drugs.conditions import scope_from
from assay.ask.domains.drugs.figures import frequency
from assay.ask.domains.drugs.lexicon import Reader, Token
from assay.ask.domains.drugs.patient import POOR_KIDNEY, Patient
from assay.ask.domains.drugs.scopes import (
    IMPAIRED_KIDNEY,
    IMPAIRED_LIVER,
    Choice,
    Condition,
    Measure,
    Wording,
)
from assay.ask.language import grammar
from assay.ask.language.ranges import Span, joined
from assay.ask.language.words import Text
from assay.ask.retrieve.search import class_words

# The organ that a test is of, and the result from which it is raised, in mg/dL or U/L and in µmol/L
_LABS = {
    **dict.fromkeys(("creatinine", "creatinin", "creat", "scr", "cr"), ("kidney", 1.3, 115)),
    **dict.fromkeys(("bilirubin", "bili"), ("liver", 2, 34)),
    **dict.fromkeys(("alt", "ast", "sgpt", "sgot"), ("liver", 120, 120)),
}
_MOLAR_FROM = 20
_LAB_RESULT = re.compile(
    rf"(?i)\b(?P<test>{'|'.join(_LABS)})(?: (?:is|of|was|now|level|máu|là))*[ :=]+"
    r"(?P<value>\d+(?:[.,]\d+)?)(?!\d| ?ml)"
)
_RULED_OUT = re.compile(r"(?i)\b(\w+) (?:(?:is|was|has been) )?(?:ruled out|excluded)\b")
_MONTHS = re.compile(r"(?i)\d+ ?(?:months?|mos?|th[aá]ng)")
_CLINICAL = ("word", "term_of_art", "comorbid")


def _points(tokens: Sequence[Token]) -> list[Token]:
    """In a question, "4 years" is an age and not the range from four to five."""
    aged = any(token.kind == "age" and token.value.single for token in tokens)
    tokens = [token._replace(kind="person") if aged and token.kind == "group" else token for token in tokens]
    return [
        token._replace(value=token.value._replace(span=Span.at(token.value.span.low)))
        if token.kind in ("age", "weight", "clearance", "weeks") and token.value.single
        else token
        for token in tokens
    ]


def _with_bare_age(tokens: list[Token], text: str) -> list[Token]:
    """In "nausea, 14 months, 10 kg" the months are an age, if nothing else is."""
    if any(token.kind == "age" for token in tokens) or not any(token.kind == "weight" for token in tokens):
        return tokens

    def is_age(before: Token, token: Token) -> bool:
        return (
            token.kind == "time"
            and before.value == ","
            and bool(_MONTHS.fullmatch(text[token.start : token.end]))
        )

    return [
        *tokens[:1],
        *(t._replace(kind="age") if t.value and is_age(before, t) else t for before, t in pairwise(tokens)),
    ]


def _with_lab_results(patient: Patient, text: str) -> Patient:
    """A raised result shows that the organ is impaired, but not how far.

    It stays unread, and nothing is calculated.
    """
    for match in _LAB_RESULT.finditer(text):
        organ, conventional, molar = _LABS[match["test"].lower()]
        value = float(match["value"].replace(",", "."))
        if organ not in patient.spans and value >= (molar if value >= _MOLAR_FROM else conventional):
            span = POOR_KIDNEY if organ == "kidney" else IMPAIRED_LIVER
            patient = replace(
                patient, spans=patient.spans | {organ: span}, said=patient.said | {organ: match[0]}
            )
    return patient


def _roles(tokens: Sequence[Token]) -> tuple[set[str], set[str]]:
    """The words for what is to be treated, and those for what comes alongside."""
    roles: dict[str, set[str]] = {"treated": set(), "alongside": set(), "": set()}
    role = ""
    for token, following in zip(tokens, [*tokens[1:], None], strict=False):
        if token.kind in ("purpose", "aim"):
            role = "treated"
        elif token.kind in ("medicated", "allergy", "optional"):
            role = "alongside"
        elif token.kind in (
            "opens",
            "conditional",
            "has",
            "mark",
            "person",
            "sex",
            "group",
            "age",
            "weight",
            "name",
            "chatter",
        ):
            role = ""
        elif token.kind in _CLINICAL:
            describes = following is not None and following.kind in (
                "person",
                "sex",
                "group",
                "age",
                "weight",
            )
            roles["alongside" if token.kind == "comorbid" else "" if describes else role].add(token.value)
    return roles["treated"], roles["alongside"]


def _unread(tokens: Sequence[Token], text: str) -> list[str]:
    def is_unread(before: Token | None, token: Token) -> bool:
        duration = token.kind == "time" and before is not None and before.kind in ("purpose", "neutral")
        in_name = token.kind == "number" and text[token.start - 1 : token.start] == "-"
        return token.kind in ("dose", "number", "time") and not (
            duration or in_name or (token.kind == "time" and token.value is None)
        )

    return [
        text[t.start : t.end]
        for before, t in zip([None, *tokens], tokens, strict=False)
        if is_unread(before, t)
    ]


def _has_a_point(measure: Measure) -> bool:
    """ "Adults and children over 7" is one group. "An adult and a child of 7" is two patients."""
    return len(measure.spans) > 1 and any(span.high - span.low < 0.01 for span in measure.spans)


def _with_condition(patient: Patient, condition: Condition) -> Patient:
    spans, choices, said = dict(patient.spans), dict(patient.choices), dict(patient.said)
    denied, unread = set(patient.denied), list(patient.unread)
    for atom in condition.atoms:
        if isinstance(atom, Wording):
            denied |= atom.words if condition.mode == "denied" else set()
        elif condition.mode == "denied":
            choices |= {atom.dimension: frozenset()} if atom.dimension == "dialysis" else {}
            unread += [condition.said] * (atom.dimension in ("age", "weight", "route", "form"))
        elif isinstance(atom, Choice):
            choices[atom.dimension], said[atom.dimension] = atom.values, condition.said
        elif isinstance(atom, Measure):
            whole = Span(min(span.low for span in atom.spans), max(span.high for span in atom.spans))
            spans[atom.dimension], said[atom.dimension] = (
                POOR_KIDNEY if whole == IMPAIRED_KIDNEY else whole,
                condition.said,
            )
            unread += [condition.said] * (len(joined(atom.spans)) > 1 or _has_a_point(atom))
    return replace(
        patient, spans=spans, choices=choices, said=said, denied=frozenset(denied), unread=tuple(unread)
    )


def read_patient(text: str, reader: Reader) -> Patient:
    text = _RULED_OUT.sub(r", not \1,", text)
    tokens, profile = _points(_with_bare_age(reader.tokens(text), text)), reader.lexicon.profile
    child = next((term for term in profile.terms.values() if term.younger_by_weight), None)
    patient = Patient(younger_by_weight=tuple(child.younger_by_weight) if child else ())
    # "Taking" and "in combination with" bring in words; they do not make an age or a weight optional.
    plain_tokens = [t._replace(kind="opens") if t.kind in ("optional", "reason") else t for t in tokens]
    for condition in scope_from(_without_question_tag(plain_tokens, text), text):
        patient = _with_condition(patient, condition)
    patient = _with_lab_results(patient, text)
    clinical = [token for token in tokens if token.kind in _CLINICAL and token.value not in patient.denied]
    words = {token.value: text[token.start : token.end] for token in clinical}
    kin = [
        label
        for said in words.values()
        for label in (*class_words(said, profile), *_other_names(said, reader))
    ]
    treated, alongside = _roles(tokens)
    said = Text(text, reader.language)
    lists = (grammar.COMMON_WORDS, grammar.FUNCTION_WORDS, profile.everyday_words, profile.cues)
    ordinary = {
        said.spans[place][0] for phrases in lists for match in phrases.every(said) for place in match.places
    }
    everyday = frozenset(
        token.value for token in clinical if token.kind == "word" and token.start in ordinary
    )
    return replace(
        patient,
        words=words,
        everyday=everyday,
        pairs=frozenset((a.value, b.value) for a, b in pairwise(clinical) if b.start - a.end == 1),
        classes=frozenset(t.value for label in kin for t in reader.tokens(label) if t.kind in _CLINICAL),
        treated=frozenset(treated & words.keys() - everyday),
        alongside=frozenset(alongside & words.keys()),
        allergic=any(t.kind == "allergy" and not _is_denied(tokens, n) for n, t in enumerate(tokens))
        and bool(
            re.search(
                r"(?i)allerg\w* to|allerg(?:y|ies)\b|anaphyla|dị ứng|di ung|quá mẫn|mẫn cảm|phản vệ", text
            )
        ),
        frequency=frequency(tokens, text),
        wants_limit=any(token.kind == "limit" for token in tokens)
        or bool(re.search(r"(?i)\b(?:highest|the most)\b", text)),
        unread=(*patient.unread, *_unread(tokens, text)),
    )


def _other_names(said: str, reader: Reader) -> list[str]:
    profile = reader.lexicon.profile
    name = profile.generic_of.get(said.lower(), said.lower())
    return [name, *(other for names in profile.naming.same if name in names for other in names)]


def _is_denied(tokens: Sequence[Token], place: int) -> bool:
    return any(token.kind == "denies" for token in tokens[max(0, place - 3) : place])


def _without_question_tag(tokens: list[Token], text: str) -> list[Token]:
    """In "có dùng được không cho trẻ 2 tuổi", "không" asks and denies nothing."""

    def denies(token: Token, following: Sequence[Token]) -> bool:
        governed = next(
            (
                each
                for each in following
                if each.kind not in ("neutral", "has", "medicated") and text[each.start : each.end] != "on"
            ),
            None,
        )
        return governed is not None and governed.kind not in (
            "opens",
            "conditional",
            "purpose",
            "mark",
            "group",
            "person",
            "age",
            "weight",
            "name",
            "chatter",
        )

    return [
        t._replace(kind="neutral") if t.kind == "denies" and not denies(t, tokens[n + 1 :]) else t
        for n, t in enumerate(tokens)
    ]
