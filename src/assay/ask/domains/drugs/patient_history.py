"""The patient of a conversation: what each turn adds, replaces, or says of somebody else."""

import re
from collections.abc import Collection
from dataclasses import replace
from functools import reduce

from assay.ask.answers import Frame
from assay.ask.domains.drugs.patient import Patient
from assay.ask.domains.drugs.patient_reading import read_patient
from assay.ask.domains.drugs.reader import Reader
from assay.ask.language.ranges import RELATIVE, Span

# What a turn tells of somebody, as against what it asks: "she has gout", but not "can she have alcohol?"
_TOLD = re.compile(
    r"(?i)(?:(?<!can )(?<!could )(?<!should )(?<!may )(?<!will )(?<!would )(?<!do )(?<!does )(?<!must )"
    rf"\b(?:i|im|s?he|s?hes|they|who|patient|pt|someone|child|baby|man|woman|{RELATIVE})\b"
    r"|\b(?:history of|hx|known|diagnosed)\b|^(?:also |and )?(?:has|takes|taking|on)\b"
    r"|(?<!có )(?<!gây )\b(?:bị|mắc|tiền sử|đang|có bệnh|dị ứng)\b)"
    r"(?:(?!\b(?:what|how|can|could|should|is it|does|do|which|when|would|will|thì|liều)\b)[^.?!])+"
)
_PERSONAL = re.compile(
    r"(?i)\b(?:i|i'm|im|my|he|she|his|her|tôi|toi|em|mình|cháu|bn|bệnh nhân|benh nhan|patient|pt)\b"
)
_ANOTHER_PERSON = re.compile(
    r"(?i)(?:^(?:and|còn|con)|\b(?:about|(?:and|same|now) for|còn cho)) "
    rf"(?P<who>me|myself|(?:my|his|her|the|our) (?:\w+ )?(?:{RELATIVE}|twin|other one)"
    r"|(?:an)?other patient|next patient|(?:em|anh|chị|mẹ|má|bố|ba|ông|bà|vợ|chồng|tôi|đứa)(?: \w+)?)\b"
)
_OF_THE_BODY = ("age", "weight", "gestation")
_OF_THE_PERSON = ("dialysis", "breastfeeding", "setting")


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


def _of_another(earlier: Patient, later: Patient) -> Patient:
    """What stays when the age changes. It may be a correction, so an illness goes only with a childhood."""
    spans = {name: span for name, span in earlier.spans.items() if name not in _OF_THE_BODY}
    if earlier.is_child != later.is_child:
        words = {word: said for word, said in earlier.words.items() if word not in earlier.alongside}
        choices = {name: values for name, values in earlier.choices.items() if name not in _OF_THE_PERSON}
        earlier, spans = replace(earlier, choices=choices, words=words, history={}, allergic=False), {}
    said = {name: text for name, text in earlier.said.items() if name in spans or name in earlier.choices}
    return replace(earlier, spans=spans, said=said, unread=(), remarks=(), doubted={})


def merged(earlier: Patient, later: Patient) -> Patient:
    """What is said later wins, and nothing else is forgotten."""
    if _is_another(earlier, later) or "age" in later.doubted:
        earlier = _of_another(earlier, later)
    kept = {word: said for word, said in earlier.words.items() if word not in later.denied}
    # A new indication takes the place of the last.
    replaces = later.words.keys() - later.alongside - later.everyday
    words = {word: said for word, said in kept.items() if word in earlier.alongside or not replaces}
    narrower = {n: s for n, s in earlier.spans.items() if n in later.spans and later.spans[n].contains(s)}
    return Patient(
        spans=earlier.spans | later.spans | narrower,
        choices=earlier.choices | later.choices,
        words=words | later.words,
        history=earlier.history | {word: kept[word] for word in earlier.facts if word in kept},
        pairs=earlier.pairs | later.pairs,
        kin=earlier.kin | later.kin,
        classes=earlier.classes | later.classes,
        terms=earlier.terms | later.terms,
        everyday=earlier.everyday | later.everyday,
        denied=(earlier.denied - later.words.keys()) | later.denied,
        lacks=earlier.lacks | later.lacks,
        treated=(earlier.treated & words.keys()) | later.treated,
        alongside=earlier.alongside | later.alongside,
        present=earlier.present | later.present,
        allergens=earlier.allergens | later.allergens,
        allergic=earlier.allergic or later.allergic,
        frequency=later.frequency or earlier.frequency,
        wants_limit=later.wants_limit or (earlier.wants_limit and not later.choices.get("phase")),
        proposed=later.proposed,
        unread=earlier.unread + later.unread,
        remarks=earlier.remarks + later.remarks,
        doubted={name: said for name, said in earlier.doubted.items() if name not in later.spans}
        | later.doubted,
        said=earlier.said | later.said | {name: earlier.said[name] for name in narrower},
        younger_by_weight=later.younger_by_weight,
    )


def _person_only(patient: Patient, told: Collection[str]) -> Patient:
    """What still holds when the question, or the drug, is another."""
    kept = {name: values for name, values in patient.choices.items() if name in _OF_THE_PERSON}
    facts = {word: said for word, said in patient.words.items() if word in told}
    return replace(
        patient,
        choices=kept,
        words={word: said for word, said in facts.items() if word in patient.alongside},
        history=facts,
        treated=frozenset(),
        frequency=None,
        wants_limit=False,
        unread=(),
        remarks=(),
        said={name: text for name, text in patient.said.items() if name in patient.spans or name in kept},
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


def _of_whom(earlier: Patient, later: Patient, text: str) -> Patient:
    """ "And her brother?" is somebody else, of no known age."""
    another = _ANOTHER_PERSON.search(text) if earlier.is_described and "age" not in later.spans else None
    return replace(later, doubted=later.doubted | {"age": another["who"]}, remarks=()) if another else later


def _told(text: str, reader: Reader) -> list[Patient]:
    return [read_patient(each, reader) for each in _TOLD.findall(text)]


def _turn(text: str, reader: Reader) -> Patient:
    """What is told of somebody is a fact about them, however ordinary its words."""
    patient = read_patient(text, reader)
    told = {word for each in _told(text, reader) for word in each.words} if patient.words else set()
    return replace(patient, present=patient.present | (told & patient.words.keys()))


def _person_in(text: str, reader: Reader, *, follows: bool) -> Patient | None:
    """What an earlier question said of one patient. "My patient has porphyria." still holds."""
    patient, told = read_patient(text, reader), _told(text, reader)
    words = {word for each in told for word in each.words.keys() - each.everyday}
    if patient.weight is not None or patient.years is not None:
        words |= patient.treated | patient.present | patient.alongside
    elif not words and not any(each.is_described for each in told) and not is_personal(text, patient):
        # "For children" still holds in a follow-up, though nobody in particular was meant.
        aged = follows and "age" in patient.spans
        return Patient({"age": patient.spans["age"]}, said={"age": patient.said["age"]}) if aged else None
    return _person_only(patient, words)


def patient_of(frame: Frame, reader: Reader) -> Patient:
    """A new question is about the same person as the last, unless it describes another."""
    first, *later = (_turn(text, reader) for text in frame.circumstances or [""])
    follows = frame.depends_on_previous_turn and reader.lexicon.profile.amounts in frame.facets
    earlier = (_person_in(text, reader, follows=follows) for text in frame.background)
    people = [*filter(None, earlier), first]
    patient = reduce(lambda known, next_: next_ if _differs(known, next_) else merged(known, next_), people)
    for text, turn in zip(frame.circumstances[1:], later, strict=True):
        patient = merged(patient, _of_whom(patient, _new_result(patient, turn), text))
    return patient
