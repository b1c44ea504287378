"""The patient: all that a conversation has said of who is to be treated, for what and how."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import pairwise

from assay.ask.domains.drugs.conditions import scope_from
from assay.ask.domains.drugs.figures import frequency
from assay.ask.domains.drugs.lexicon import Reader, Token
from assay.ask.domains.drugs.scopes import (
    CHILD,
    FAILED_KIDNEY,
    IMPAIRED_KIDNEY,
    IMPAIRED_LIVER,
    NORMAL_LIVER,
    PRETERM,
    TERM,
    Choice,
    Condition,
    Measure,
    Wording,
)
from assay.ask.language import grammar
from assay.ask.language.ranges import Span, joined
from assay.ask.language.words import Text
from assay.ask.retrieve.search import class_words

NEONATE = Span(0, 0.08)
# Without an age in figures, an adult is not taken to be elderly.
WORKING_AGE = Span(18, 65)
ADULT_WEIGHT = Span(40, 400)
HEALTHY_KIDNEY, POOR_KIDNEY = Span(90, math.inf), Span(0, 60)
TERM_WEIGHT = 2.5
# From so many kilograms, a child is at least so many years old. Wide on purpose: they only rule out.
_OLDER_BY_WEIGHT = ((6.5, 0.1), (10, 0.35), (13, 0.7), (16, 1.2), (20, 2), (30, 5), (40, 7))
_ADULT_FROM = 50  # kg, when nothing is said of age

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
_HISTORY = re.compile(r"(?i)\b(?:ha(?:s|ve)|with|history of|bị|mắc|tiền sử) ([^.?!]+)[.!]")
_MONTHS = re.compile(r"(?i)\d+ ?(?:months?|mos?|th[aá]ng)")
_CLINICAL = ("word", "term_of_art", "comorbid")
_PERSONAL = re.compile(
    r"(?i)\b(?:i|i'm|im|my|he|she|his|her|tôi|toi|em|mình|cháu|bn|bệnh nhân|benh nhan|patient|pt)\b"
)


@dataclass(frozen=True)
class Patient:
    spans: dict[str, Span] = field(default_factory=dict)  # by dimension, as they were said
    choices: dict[str, frozenset[str]] = field(default_factory=dict)
    words: dict[str, str] = field(
        default_factory=dict
    )  # clinical words of no dimension, with how each was typed
    pairs: frozenset[tuple[str, str]] = frozenset()  # of words that stood side by side
    classes: frozenset[str] = frozenset()  # the words for the classes of medicines among them
    everyday: frozenset[str] = frozenset()  # those of the words that are in ordinary talk too
    denied: frozenset[str] = frozenset()
    treated: frozenset[str] = frozenset()  # the words that say what is to be treated
    alongside: frozenset[str] = frozenset()  # other medicines, and illnesses that are not being treated
    allergic: bool = False
    frequency: Span | None = None
    wants_limit: bool = False
    unread: tuple[str, ...] = ()  # figures that were not understood, or that contradict each other
    said: dict[str, str] = field(default_factory=dict)  # by dimension
    younger_by_weight: tuple[tuple[float, float], ...] = ()

    @property
    def weight(self) -> float | None:
        span = self.spans.get("weight")
        return round(span.low, 1) if span and span.high - span.low < 0.01 else None

    @property
    def years(self) -> float | None:
        span = self.spans.get("age")
        return span.low if span and span.high - span.low < 0.001 else None

    @property
    def is_described(self) -> bool:
        return bool(self.spans) or self.allergic or bool({"dialysis", "breastfeeding"} & self.choices.keys())

    @property
    def age_by_weight(self) -> Span:
        weight = self.spans.get("weight", Span(0, math.inf))
        low = max((years for kilograms, years in _OLDER_BY_WEIGHT if weight.low >= kilograms), default=0)
        high = min(
            (years for kilograms, years in self.younger_by_weight if weight.high <= kilograms), default=150
        )
        return Span(low, high)

    @property
    def age(self) -> Span:
        said, weight = self.spans.get("age"), self.spans.get("weight")
        if said is None and "gestation" in self.spans:
            said = NEONATE if self.spans["gestation"] != TERM else CHILD
        if said is None and (weight is None or weight.low >= _ADULT_FROM or "pregnancy" in self.spans):
            return WORKING_AGE
        if said == CHILD and weight is None:
            return Span(NEONATE.high, CHILD.high)
        said = said or (CHILD if weight and weight.high <= ADULT_WEIGHT.low else Span(0, WORKING_AGE.high))
        if said.contains(WORKING_AGE) and said.low >= WORKING_AGE.low:
            return WORKING_AGE
        return (
            said.within(self.age_by_weight)
            if self.years is None and said.overlaps(self.age_by_weight)
            else said
        )

    @property
    def is_child(self) -> bool:
        return self.age.high <= CHILD.high

    def span(self, dimension: str) -> Span | None:
        """What was said, or else what follows from it. None means that it does not apply, as pregnancy."""
        if dimension == "age":
            return self.age
        if dimension in self.spans:
            return self.spans[dimension]
        if dimension == "gestation":
            grown = self.age.low > 0.25 or self.spans.get("weight", Span(0, 1)).low >= TERM_WEIGHT
            return TERM if grown else Span(PRETERM.low, TERM.high)
        return {
            "weight": Span(0, ADULT_WEIGHT.high) if self.age.low < CHILD.high else ADULT_WEIGHT,
            "kidney": FAILED_KIDNEY if self.choices.get("dialysis") else HEALTHY_KIDNEY,
            "liver": NORMAL_LIVER,
        }.get(dimension)

    def asks(self, dimension: str, value: str) -> bool:
        """For this value, and no other."""
        return self.choices.get(dimension) == frozenset([value])

    def as_adult(self) -> "Patient":
        return replace(self, spans=self.spans | {"age": WORKING_AGE})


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


def is_personal(text: str, patient: Patient) -> bool:
    """Whether the words are about one patient, and not about a group in general."""
    return (
        patient.weight is not None
        or patient.years is not None
        or bool(patient.is_described and _PERSONAL.search(text))
    )


def _is_another(earlier: Patient, later: Patient) -> bool:
    before, now = earlier.spans.get("age"), later.spans.get("age")
    if now is None:
        return (
            "weight" in later.spans and not earlier.age.overlaps(later.age_by_weight) and before is not None
        )
    return not earlier.age.overlaps(now) if before or "weight" in earlier.spans else False


def merged(earlier: Patient, later: Patient) -> Patient:
    """What is said later wins. Another age is another patient, for whom only the question stays the same."""
    if _is_another(earlier, later):
        kept = {
            name: values
            for name, values in earlier.choices.items()
            if name not in ("dialysis", "breastfeeding")
        }
        words = {word: said for word, said in earlier.words.items() if word not in earlier.alongside}
        earlier = replace(
            earlier,
            spans={},
            choices=kept,
            words=words,
            allergic=False,
            unread=(),
            said={n: earlier.said[n] for n in kept if n in earlier.said},
        )
    # A new indication takes the place of the last.
    replaced = later.words.keys() - later.alongside
    words = {
        w: said
        for w, said in earlier.words.items()
        if (w in earlier.alongside or not replaced) and w not in later.denied
    }
    narrower = {n: s for n, s in earlier.spans.items() if n in later.spans and later.spans[n].contains(s)}
    return Patient(
        earlier.spans | later.spans | narrower,
        earlier.choices | later.choices,
        words | later.words,
        earlier.pairs | later.pairs,
        earlier.classes | later.classes,
        earlier.everyday | later.everyday,
        (earlier.denied - later.words.keys()) | later.denied,
        (earlier.treated & words.keys()) | later.treated,
        earlier.alongside | later.alongside,
        earlier.allergic or later.allergic,
        later.frequency or earlier.frequency,
        later.wants_limit or (earlier.wants_limit and not later.choices.get("phase")),
        (*earlier.unread, *later.unread),
        earlier.said | later.said | {name: earlier.said[name] for name in narrower},
        later.younger_by_weight,
    )


def person_only(patient: Patient) -> Patient:
    """What still holds when the question, or the drug, is another."""
    kept = {name: values for name, values in patient.choices.items() if name in ("dialysis", "breastfeeding")}
    words = {word: said for word, said in patient.words.items() if word in patient.alongside}
    said = {name: text for name, text in patient.said.items() if name in patient.spans or name in kept}
    return replace(
        patient,
        choices=kept,
        words=words,
        treated=frozenset(),
        frequency=None,
        wants_limit=False,
        unread=(),
        said=said,
    )


def _differs(earlier: Patient, later: Patient) -> bool:
    pairs = (earlier.weight, later.weight), (earlier.years, later.years)
    return any(before is not None and now is not None and before != now for before, now in pairs)


def _new_result(earlier: Patient, later: Patient) -> Patient:
    """ "It is now 22" gives a new clearance, where the last figure was one."""
    measured = [name for name in earlier.said if name in earlier.spans]
    bare = [said for said in later.unread if said.isdigit()]
    if measured[-1:] != ["kidney"] or later.spans or len(bare) != 1:
        return later
    return replace(
        later,
        spans={"kidney": Span.at(int(bare[0]))},
        said=later.said | {"kidney": f"{bare[0]} mL/min"},
        unread=(),
    )


def _person_in(text: str, reader: Reader) -> Patient | None:
    """What an earlier question said of one patient. "My patient has porphyria." still holds."""
    patient = read_patient(text, reader)
    told = [read_patient(each, reader) for each in _HISTORY.findall(text) if _PERSONAL.search(text)]
    illnesses = frozenset(word for each in told for word in each.words.keys() - each.everyday)
    if not illnesses and not is_personal(text, patient):
        return None
    return person_only(replace(patient, alongside=patient.alongside | (illnesses & patient.words.keys())))


def patient_of(background: Sequence[str], circumstances: Sequence[str], reader: Reader) -> Patient:
    """A new question is about the same person as the last, unless it describes another."""
    first, *later = (read_patient(text, reader) for text in circumstances or [""])
    people = [*(person for text in background if (person := _person_in(text, reader))), first]
    patient = reduce(lambda known, next_: next_ if _differs(known, next_) else merged(known, next_), people)
    return reduce(lambda known, next_: merged(known, _new_result(known, next_)), later, patient)
