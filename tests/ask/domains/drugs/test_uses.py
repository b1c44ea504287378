"""The regimen that leads is the one for the illness that was asked about, by whatever name."""

import pytest

from tests.ask.domains.drugs.monographs import calculated, shown

USES = "Indicated for polyarticular septic arthritis (pSA) and for non-small cell lung cancer (NSCLC)."
DOSAGE = "### pSA\n\nGive 10 mg daily.\n\n### Non-small cell lung cancer\n\nGive 70 mg daily."


@pytest.mark.parametrize(
    ("use", "dose"),
    [("polyarticular septic arthritis", "10 mg"), ("pSA", "10 mg"), ("NSCLC", "70 mg"), ("mNSCLC", "70 mg")],
)
def test_an_abbreviation_and_its_words_find_the_same_regimen(drug, use, dose):
    answer = drug(DOSAGE, uses=USES).answer(f"Alfazine dose for {use}, adult")
    assert [claim.text for claim in answer.claims if "mg" in claim.text] == [f"Give {dose} daily."]


def test_a_regimen_whose_use_is_named_in_the_sentence_before_it_leads(drug):
    dosage = (
        "The usual dose is 10 mg every 6 hours.\n\nBalanced anesthesia needs more. The dose is 90 mg once."
    )
    answer = drug(dosage, uses="Pain and balanced anesthesia.").answer(
        "Alfazine for balanced anesthesia, adult, dose"
    )
    assert "90 mg" in answer.claims[0].text


def test_one_illness_of_the_heart_does_not_get_the_dose_of_another(drug):
    engine = drug("### Myocardial infarction\n\nGive 50 mg every 6 hours.", uses="Myocardial infarction.")
    assert "50 mg" not in shown(engine.answer("Alfazine dose in heart failure, adult"))


def test_an_attack_is_treated_unless_prevention_is_asked_for(drug):
    dosage = (
        "For prophylaxis of gout, give 3 mg daily.\n\nFor treatment of gout, give 9 mg at the first twinge."
    )
    assert "9 mg" in drug(dosage, uses="Gout.").answer("Alfazine dose for gout, adult").claims[0].text


@pytest.mark.parametrize(
    "regimen",
    [
        "The dose for patients not receiving a diuretic is 10 mg daily.",
        "The dose is 10 mg/m 2 every 21 days.",
        "The dose is 10 mg given as one tablet a day. Some patients may require 40 mg.",
        "The antihypertensive dose is 10 mg daily.",
    ],
)
def test_a_plain_regimen_leads(drug, regimen):
    answer = drug(regimen, uses="Hypertension.").answer("Alfazine dose for hypertension, adult")
    assert (answer.decision, "10 mg" in answer.claims[0].text) == ("answer", True)


@pytest.mark.parametrize(("rest", "result"), [("through a central line", "140 mg"), ("in smokers", None)])
def test_words_after_the_dose_are_a_condition_only_where_they_open_a_case(drug, rest, result):
    answer = drug(f"Adults: 2 mg/kg daily {rest}.").answer("Alfazine dose, adult, 70 kg")
    assert (calculated(answer) and calculated(answer)[:6]) == result
