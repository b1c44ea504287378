"""A quantity that nothing accounts for stops a calculation, wherever it stands."""

import pytest

from tests.ask.domains.drugs.monographs import calculated

DOSAGE = """Adults: 10 mg/kg intravenously every 12 hours.

Children 2 to 17 years: 6 mg/kg intravenously every 12 hours."""
QUESTION = "Alfazine IV dose, 50 years, 120 kg"


def placed(drug, sentence, section):
    if section == "Dosage":
        return drug(f"{DOSAGE}\n\n{sentence}")
    return drug(DOSAGE, more=f"## {section}\n\n{sentence}\n")


@pytest.mark.parametrize(
    ("section", "sentence"),
    [
        ("Dosage", "Cap: 0.8 g."),
        ("Dosage", "Nobody has been given more than 800 mg in trials."),
        ("Dosage", "Two vials a dose is plenty for anyone."),
        ("Dosage", "BMI 30 or more: use adjusted weight."),
        ("Dosage", "This dose is for intensive care only; on the ward give 5 mg/kg."),
        ("Precautions", "Two vials a dose is plenty for anyone."),
        ("Overdosage", "Count no more than 35 kg of body weight."),
        ("Precautions", "Use ideal weight in the obese."),
        ("Precautions", "For anyone heavier than a hundred kilos, count them as a hundred."),
    ],
)
def test_what_may_be_a_limit_is_shown_in_place_of_a_result(drug, section, sentence):
    answer = placed(drug, sentence, section).answer(QUESTION)
    assert calculated(answer) is None
    assert any(claim.text.rstrip(".") in sentence for claim in answer.claims)


@pytest.mark.parametrize(
    "sentence", ["Children under 12 kg get half of this dose only.", "Each vial contains 500 mg."]
)
def test_a_quantity_that_is_accounted_for_stops_nothing(drug, sentence):
    assert calculated(placed(drug, sentence, "Dosage").answer(QUESTION)).startswith("1200 mg")
