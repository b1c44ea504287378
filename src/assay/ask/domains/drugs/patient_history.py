"""The patient of a conversation: what each turn adds, replaces, or says of somebody else."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

from assay.ask.domains.drugs.lexicon import Reader
from assay.ask.domains.drugs.patient import Patient
from assay.ask.domains.drugs.patient_reading import read_patient
from assay.ask.language.ranges import Span

_HISTORY = re.compile(r"(?i)\b(?:ha(?:s|ve)|with|history of|bị|mắc|tiền sử) ([^.?!]+)[.!]")
_PERSONAL = re.compile(
    r"(?i)\b(?:i|i'm|im|my|he|she|his|her|tôi|toi|em|mình|cháu|bn|bệnh nhân|benh nhan|patient|pt)\b"
)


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
