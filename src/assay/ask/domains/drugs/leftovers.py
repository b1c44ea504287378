"""What a turn says beside the facts that were read from it.

Ordinary words can say that a dose is wrong: "has fits", "due in May", "that was last year". So they pass only
where they ask the question. Where they tell something, they must be on a short list.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from assay.ask.answers import Language
from assay.ask.domains.drugs.lexicon import LISTS, Token, has_wording, wording_of
from assay.ask.domains.drugs.patient import ADULT_WEIGHT, Patient
from assay.ask.language import grammar
from assay.ask.language.ranges import KILOGRAMS
from assay.ask.language.words import Phrases, Text, listed

_HARMLESS = Phrases((phrase, phrase) for phrase in listed(LISTS["patient"]["harmless"]))
_ORDINARY = frozenset(
    [
        *(
            "neutral",
            "chatter",
            "broad",
            "opens",
            "conditional",
            "purpose",
            "has",
            "either",
            "both",
            "denies",
        ),
        *("forbids", "step", "then", "report", "hedge", "reason", "optional", "medicated", "these", "only"),
        *("person", "preparation"),
    ]
)
_CLAUSE = re.compile(r"(?:[^,;.?!()]|[.,](?=\d))+")
_WEIGHT_UNIT = re.compile(r"(?i)k|lb|pound|st|c[aâ]n")


def _has_content(said: str, language: Language) -> bool:
    text = Text(said, language)
    lists = (grammar.FUNCTION_WORDS, _HARMLESS)
    return len({place for each in lists for match in each.every(text) for place in match.places}) < len(
        text.words
    )


def _ordinary_runs(
    tokens: Sequence[Token], text: str, everyday: frozenset[str]
) -> Iterator[tuple[str, bool]]:
    """The stretches between facts, each with whether it is a whole clause."""

    def is_ordinary(token: Token) -> bool:
        return token.kind in _ORDINARY or (token.kind == "word" and token.value in everyday)

    for clause in _CLAUSE.finditer(text):
        within = [each for each in tokens if clause.start() <= each.start < clause.end()]
        for ordinary, group in groupby(within, is_ordinary):
            run = list(group)
            if ordinary:
                yield text[run[0].start : run[-1].end], len(run) == len(within)


def remarks(tokens: Sequence[Token], text: str, everyday: frozenset[str], language: Language) -> list[str]:
    """Those that may bear on the dose, and were not understood."""
    found = [match[0] for match in wording_of("another_dose").finditer(text)]
    for said, is_a_clause in _ordinary_runs(tokens, text, everyday):
        verb = wording_of("tells").search(said)
        told = said if is_a_clause else said[verb.start() :] if verb else ""
        if not has_wording(said, "asks") and _has_content(told, language):
            found.append(told)
    return found


def _may_be_in_pounds(patient: Patient, language: Language) -> bool:
    """It has no unit, and would suit the age in either."""
    if language != "en" or not patient.weight or _WEIGHT_UNIT.search(patient.said["weight"]):
        return False
    lightest = min(ADULT_WEIGHT.low, 1.5 * patient.age.low + 6)
    return patient.weight * KILOGRAMS["lb"] >= lightest


def doubted(patient: Patient, text: str, language: Language) -> dict[str, str]:
    """The words that leave the age or the weight in doubt, until a later turn gives it again."""
    found = {}
    if "age" not in patient.spans and (match := wording_of("wrong_age").search(text)):
        found["age"] = match[0]
    kinds = ["old_weight", *["carers_weight"] * patient.is_child] if patient.weight else ["wrong_weight"]
    if match := next(filter(None, (wording_of(kind).search(text) for kind in kinds)), None):
        found["weight"] = match[0].strip(" ,.")
    return found | ({"weight": patient.said["weight"]} if _may_be_in_pounds(patient, language) else {})
