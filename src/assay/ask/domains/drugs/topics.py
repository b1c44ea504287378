"""What a sentence without an amount is about. One that is shown to be about none of these may be a rule."""

from assay.ask.domains.drugs.clauses import Statement
from assay.ask.domains.drugs.dimensions import ORGANS
from assay.ask.domains.drugs.fit import Fitting
from assay.ask.domains.drugs.lexicon import CLINICAL, LISTS, has_wording
from assay.ask.domains.drugs.monograph import Monograph
from assay.ask.profile import looks_like_name

_HARMLESS = tuple(LISTS["topics"])
_OF_A_CONDITION = (
    *ORGANS,
    *("term_of_art", "comorbid", "allergy", "medicated", "dialysis", "failed_kidney"),
    *("pregnancy", "trimester", "breastfeeding"),
)
_OF_A_TITLE = ("aim", "broad", "mark", "name", "neutral", "purpose")
_OF_GIVING = ("route", "form", "solid", "infusion", "manner", "preparation")


def names_another_condition(statement: Statement, fitting: Fitting) -> bool:
    """An illness, a state or another medicine, any of which the asker would have had to mention."""
    text, profile = statement.text, fitting.monograph.profile
    for token in statement.tokens:
        said = text[token.start : token.end]
        is_a_name = token.kind == "word" and looks_like_name(said, profile)
        is_named = token.kind in _OF_A_CONDITION or is_a_name or has_wording(said, "ailment")
        if is_named and not (token.kind in CLINICAL and token.value in fitting.patient.words):
            return True
    return False


def _lessens(statement: Statement) -> bool:
    """It asks for less of the drug, and not only once something has happened."""
    text = statement.text
    is_on_an_event = statement.has("conditional") and not has_wording(text, "somebody", "having")
    is_later = is_on_an_event or statement.has("then") or has_wording(text, "in_time")
    return has_wording(text, "lessens") and has_wording(text, "doses", "giving") and not is_later


def _is_a_title(statement: Statement, monograph: Monograph) -> bool:
    """It brings in what follows, or only names what the drug is for."""
    rest = (each for each in statement.tokens if each.kind not in _OF_A_TITLE)
    return statement.text.endswith(":") or all(
        each.kind in CLINICAL and each.value in monograph.indication_words for each in rest
    )


def is_harmless(statement: Statement, monograph: Monograph) -> bool:
    """It is on handling, meals, monitoring, the length of a course or the like, and asks for no less."""
    is_on_a_topic = any(map(statement.has, _OF_GIVING)) or has_wording(statement.text, *_HARMLESS)
    return _is_a_title(statement, monograph) or (is_on_a_topic and not _lessens(statement))
