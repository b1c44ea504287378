"""Reading what one question says of the patient."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, takewhile

from assay.ask.domains.drugs.conditions import for_adults, scope_from
from assay.ask.domains.drugs.figures import frequency
from assay.ask.domains.drugs.impairments import is_healthy
from assay.ask.domains.drugs.leftovers import doubted, remarks
from assay.ask.domains.drugs.lexicon import CLINICAL, Token, has_wording
from assay.ask.domains.drugs.notation import in_plain_notation
from assay.ask.domains.drugs.patient import POOR_KIDNEY, Patient
from assay.ask.domains.drugs.reader import Reader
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

# The organ that a test is of, and the result from which it is raised, in mg/dL or U/L and in µmol/L
_LABS = {
    **dict.fromkeys(("creatinine", "creatinin", "creat", "scr", "cr"), ("kidney", 1.3, 115)),
    **dict.fromkeys(("bilirubin", "bili"), ("liver", 2, 34)),
    **dict.fromkeys(("alt", "ast", "sgpt", "sgot"), ("liver", 120, 120)),
}
_MOLAR_FROM = 20
_LAB_RESULT = re.compile(
    rf"(?i)\b(?P<test>{'|'.join(_LABS)})(?: (?:is|of|was|now|level|máu|là))*[ :=]+"
    r"(?P<value>\d+(?:[.,]\d+)?)(?!\d|[.,]\d| ?ml)"
    r"(?: ?(?:mg ?/ ?dl|(?:[uµμ]|micro)mol(?: ?/ ?l)?|i?u ?/ ?l))?"
)
_IN_A_NAME = re.compile(r"(?i)(?:\w-|\b(?:type|hsv) )$")
_SEXES = {
    "female": re.compile(r"(?i)\b(?:she|gái|\d\d ?(?:yo ?)?f)\b"),
    "male": re.compile(r"(?i)\b(?:he|trai|\d\d ?(?:yo ?)?m)\b"),
}
_DAY = re.compile(r"(?i)\b(?:day|week) $")
_NEARLY = re.compile(r"(?i)\b(?:almost|nearly|gần|sắp|gan|sap) (?:được |tròn )?$")
_A_WEEK = 0.02  # years
_MONTHS = re.compile(r"(?i)\d+ ?(?:months?|mos?|th[aá]ng)")
_YEARS = re.compile(r"(?i)[\d.]+ ?y(?:ea)?r?s?")
_LASTING = re.compile(
    r"(?i)\b(?:for|over|after|past|last|first|next|than|up to|within|trong|sau|đã|được|hơn|suốt)"
    r"(?: (?:about|around|nearly|khoảng|gần))? $"
)
_FOR = re.compile(r"(?i)\bfor $")
_HAS_LASTED = re.compile(
    r"(?i)\b(?:been|ha[sd]|have|on|t(?:ak(?:e[ns]?|ing)|ook)|us(?:ed|ing)|continu\w+)\b[^,;.]*$"
)
_ALLERGY = re.compile(
    r"(?i)allerg(?:ic|y|ies)\b(?! (?:rhinitis|conjunctivitis|asthma))|anaphyla|hypersensitiv"
    r"|(?<!mũi )d[ịi] [ứu]ng|qu[áa] m[ẫa]n|m[ẫa]n c[ảa]m|ph[ảa]n v[ệe]"
)
_TAKEN = re.compile(r"(?i)\b(?:already|took|taken|had|got|gave|received|was given|far|ago|đã|vừa|lỡ|rồi)\b")
_ENDS_A_DENIAL = (",", ".", ";", "but", "just", "only", "however", "nhưng", "chỉ", "mà")
_PEOPLE = ("person", "sex", "group", "age", "weight")
# The role of the words that follow a token of each kind
_ROLES = {
    **dict.fromkeys(("purpose", "aim"), "treated"),
    **dict.fromkeys(("medicated", "optional"), "alongside"),
    **dict.fromkeys(("opens", "conditional", "has"), "present"),
    **dict.fromkeys(("mark", "name", "chatter", *_PEOPLE), ""),
    "person": "present",
    "allergy": "allergen",
}


def _as_a_person(group: Token, ages: list[Span]) -> Token:
    """Beside an age it adds nothing, unless it is somebody else: "29, and trying for a baby"."""
    is_another = min(age.low for age in ages) > group.value.high + 10
    return group._replace(kind="word", value="child") if is_another else group._replace(kind="person")


def _point(token: Token, text: str) -> Token:
    """One who is "almost 2" is not yet 2."""
    is_short = token.kind == "age" and _NEARLY.search(text, 0, token.start)
    figure = token.value.span.low
    return token._replace(
        value=token.value._replace(span=Span.at(figure - min(_A_WEEK, figure / 8) * bool(is_short)))
    )


def _points(tokens: Sequence[Token], text: str) -> list[Token]:
    """In a question, "4 years" is an age and not the range from four to five."""
    ages = [token.value.span for token in tokens if token.kind == "age" and token.value.single]
    if not any(token.kind in ("age", "group") for token in tokens):
        tokens = for_adults(tokens)
    tokens = [_as_a_person(token, ages) if ages and token.kind == "group" else token for token in tokens]
    return [
        _point(token, text)
        if token.kind in ("age", "weight", "clearance", "weeks") and token.value.single
        else token
        for token in tokens
    ]


def _with_bare_age(tokens: list[Token], text: str) -> list[Token]:
    """In "nausea, 14 months, 10 kg" and "dose for 79 y" the time is an age, if nothing else is."""
    if any(token.kind == "age" for token in tokens):
        return tokens
    has_weight = any(token.kind == "weight" for token in tokens)

    def kind(token: Token) -> str:
        if token.kind != "time" or not token.value:
            return token.kind
        said = text[token.start : token.end]
        if not _LASTING.search(text, 0, token.start):
            return "age" if has_weight and _MONTHS.fullmatch(said) else token.kind
        if _HAS_LASTED.search(text, 0, token.start) or not _FOR.search(text, 0, token.start):
            return token.kind
        if _YEARS.fullmatch(said):
            return "age"
        # "For 10 months, 9 kg" may be either, so it is a figure that was not read.
        return "number" if has_weight and _MONTHS.fullmatch(said) else token.kind

    return [token._replace(kind=kind(token)) for token in tokens]


def _with_lab_results(patient: Patient, results: list[re.Match[str]]) -> Patient:
    """A raised result shows that the organ is impaired, but not how far."""
    for match in results:
        organ, conventional, molar = _LABS[match["test"].lower()]
        value = float(match["value"].replace(",", "."))
        # With less muscle, the same creatinine means a lower clearance.
        share = 1 if organ == "liver" else 0.5 if patient.is_child else 0.75 if patient.is_elderly else 1
        if organ not in patient.spans and value >= share * (molar if value >= _MOLAR_FROM else conventional):
            span = POOR_KIDNEY if organ == "kidney" else IMPAIRED_LIVER
            patient = replace(
                patient, spans=patient.spans | {organ: span}, said=patient.said | {organ: match[0]}
            )
    return patient


def _roles(tokens: Sequence[Token]) -> dict[str, set[str]]:
    """The clinical words by what stands before them: "for gout", "has gout", "taking warfarin"."""
    roles: dict[str, set[str]] = defaultdict(set)
    role = ""
    for token, following in zip(tokens, [*(each.kind for each in tokens[1:]), ""], strict=False):
        role = _ROLES.get(token.kind, role)
        if token.kind == "comorbid":
            roles["alongside"].add(token.value)
        elif token.kind in CLINICAL:
            # "A diabetic patient", "a penicillin allergy"
            own = "present" if following in _PEOPLE else "allergen" if following == "allergy" else role
            roles[own].add(token.value)
    return roles


def _unread(tokens: Sequence[Token], text: str) -> list[str]:
    """A dose that was already taken is a fact about the patient. Any other is only asked about."""

    def is_unread(token: Token) -> bool:
        if token.kind == "time":
            is_one_day = text[token.start : token.end].lower() in ("1 ngày", "1 ngay", "1 day")
            duration = is_one_day or _LASTING.search(text, 0, token.start)
            return token.value is not None and not duration
        if token.kind == "interval":
            return not token.value.times and token.value.period.endswith((" month", " year"))
        if token.kind == "number":
            is_an_article = token.value.span.low == 1 and text.startswith(" ", token.end)
            return not (is_an_article or _IN_A_NAME.search(text, 0, token.start))
        return token.kind == "dose" and bool(_TAKEN.search(text))

    unread = filter(is_unread, tokens)
    return ["".join(_DAY.findall(text, 0, token.start)) + text[token.start : token.end] for token in unread]


def _everyday(clinical: Sequence[Token], text: str, reader: Reader) -> frozenset[str]:
    said, profile = Text(text, reader.language), reader.lexicon.profile
    lists = (grammar.COMMON_WORDS, grammar.FUNCTION_WORDS, profile.everyday_words)
    places = [match.places for phrases in lists for match in phrases.every(said)]
    # "Overdose" is a cue too, and no ordinary word in a question about a dose.
    places += [match.places for match in profile.cues.every(said) if profile.facet(match.value[0]).measured]
    starts = {said.spans[place][0] for each in places for place in each}
    words = (t for t in clinical if text.isupper() or not text[t.start : t.end].isupper())
    return frozenset(token.value for token in words if token.start in starts)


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
            unread += [condition.said] * (
                atom.dimension in ("age", "weight", "route", "form") or is_healthy(atom)
            )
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


def _with_choices(patient: Patient, text: str) -> Patient:
    sexes = frozenset(sex for sex, pattern in _SEXES.items() if pattern.search(text))
    speeds = frozenset(["rapid"] * has_wording(text, "rapid"))
    implied = {name: values for name, values in (("sex", sexes), ("speed", speeds)) if values}
    return replace(patient, choices=implied | patient.choices)


def _with_words(patient: Patient, tokens: list[Token], text: str, reader: Reader) -> Patient:
    clinical = [token for token in tokens if token.kind in CLINICAL and token.value not in patient.denied]
    words = {token.value: text[token.start : token.end] for token in clinical}
    profile = reader.lexicon.profile
    kin = {word: [*profile.classes_of(said), *_other_names(said, reader)] for word, said in words.items()}
    # "Allergic rhinitis" is an illness to treat.
    is_an_allergy = bool(_ALLERGY.search(text))
    roles = _roles([token for token in tokens if is_an_allergy or token.kind != "allergy"])
    treated, alongside, present, allergens = (
        frozenset(roles[role] & words.keys()) for role in ("treated", "alongside", "present", "allergen")
    )
    everyday = _everyday([token for token in tokens if token.kind == "word"], text, reader)
    lacking = (t for t in tokens if t.kind == "word" and t.value in patient.denied - everyday)
    return replace(
        patient,
        words=words,
        lacks={token.value: text[token.start : token.end] for token in lacking},
        everyday=everyday,
        terms=frozenset(token.value for token in clinical if token.kind != "word"),
        pairs=frozenset((a.value, b.value) for a, b in pairwise(clinical) if b.start - a.end == 1),
        kin=kin,
        classes={
            word: list(filter(None, map(reader.keys, labels))) for word, labels in kin.items() if labels
        },
        treated=treated - everyday,
        alongside=alongside | allergens | {word for word, labels in kin.items() if labels},
        present=present,
        allergens=allergens - everyday,
        allergic=is_an_allergy
        and any(token.kind == "allergy" and not _is_denied(tokens, n) for n, token in enumerate(tokens)),
    )


def _is_proposed(token: Token, text: str) -> bool:
    """A dose, or the minutes over which to give one."""
    is_a_speed = token.kind == "time" and token.value is None and text.endswith("over ", 0, token.start)
    return is_a_speed or token.kind in ("dose", "unconfirmed")


def read_patient(text: str, reader: Reader) -> Patient:
    text = in_plain_notation(reader.spelled_out(text))
    results = list(_LAB_RESULT.finditer(text))
    text = _LAB_RESULT.sub(",", text)
    tokens, profile = _points(_with_bare_age(reader.tokens(text), text), text), reader.lexicon.profile
    child = next((term for term in profile.terms.values() if term.younger_by_weight), None)
    patient = Patient(younger_by_weight=tuple(child.younger_by_weight) if child else ())
    # "Taking" and "in combination with" bring in words; they do not make an age or a weight optional.
    plain_tokens = [t._replace(kind="opens") if t.kind in ("optional", "reason") else t for t in tokens]
    for condition in scope_from(_with_short_denials(_without_question_tag(plain_tokens, text), text), text):
        patient = _with_condition(patient, condition)
    patient = _with_words(_with_choices(_with_lab_results(patient, results), text), tokens, text, reader)
    return replace(
        patient,
        frequency=frequency(tokens, text),
        wants_limit=any(token.kind == "limit" for token in tokens) or has_wording(text, "highest"),
        proposed=tuple(text[token.start : token.end] for token in tokens if _is_proposed(token, text)),
        unread=(*patient.unread, *_unread(tokens, text)),
        remarks=tuple(remarks(tokens, text, patient.everyday, reader.language)),
        doubted=doubted(patient, text, reader.language),
    )


def _other_names(said: str, reader: Reader) -> list[str]:
    profile = reader.lexicon.profile
    name = profile.generic_of.get(said.lower(), said.lower())
    same = [other for names in profile.naming.same if name in names for other in names]
    return [each for each in (name, *same) if each != said.lower()]


def _is_denied(tokens: Sequence[Token], place: int) -> bool:
    before = takewhile(lambda token: token.kind not in ("mark", "both"), reversed(tokens[:place][-3:]))
    return any(token.kind == "denies" for token in before)


def _with_short_denials(tokens: list[Token], text: str) -> list[Token]:
    """In "no fever, asthma" and "not nursing but pregnant" the denial ends early. Only "or" prolongs it."""
    found: list[Token] = []
    is_denying = False
    for place, token in enumerate(tokens):
        said = text[token.start : token.end].lower()
        in_a_list = said == "," and any(each.kind == "either" for each in tokens[place + 2 : place + 6])
        ends = is_denying and not in_a_list and (token.kind == "both" or said in _ENDS_A_DENIAL)
        is_denying = token.kind == "denies" or (is_denying and not ends)
        found.append(token._replace(kind="mark", value=";") if ends else token)
    return found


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
