# ruff: noqa: E501  Each source reads best whole.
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


@pytest.mark.parametrize(
    ("dosage", "lead"),
    [
        (
            "Start with 100 mg or 1 tablet. Increase it by 200 mg a day, or 50 mg for the liquid.",
            "100 mg",
        ),
        ("Days 1 to 3: 50 mg at bedtime.\n\nDays 4 to 6: 75 mg twice daily.", "50 mg"),
        ("The starting dose is 60 mg/m 2 to 75 mg/m 2 every 21 days. Most respond to 40 mg/m 2.", "60 mg"),
    ],
)
def test_a_later_step_or_a_remark_is_not_the_starting_dose(drug, dosage, lead):
    assert lead in drug(dosage).answer("Alfazine starting dose, adult").claims[0].text


def test_a_rate_under_adult_dosage_is_not_a_childs(drug):
    engine = drug("### Adult dosage\n\nGive 1 mg/kg every 12 hours.")
    assert "mg" not in shown(engine.answer("Alfazine dose, 9 years, 30 kg"))


def test_a_childs_starting_dose_does_not_pass_the_adults(drug):
    child = "Children: The starting dose is 0.2 mg/kg once daily. The maximum is 40 mg daily."
    engine = drug(f"Adults: The starting dose is 10 mg once daily.\n\n{child}")
    heavy, light = (engine.answer(f"Alfazine starting dose, 15 years, {kg} kg") for kg in (90, 45))
    assert (calculated(heavy), "10 mg" in shown(heavy), calculated(light)[:4]) == (None, True, "9 mg")


def test_a_band_for_an_illness_that_was_not_asked_about_does_not_lead(drug):
    dosage = "### Meningitis\n\nNeonates under 2 kg: 50 mg/kg daily.\n\n### Usual\n\nNeonates: 6 mg/kg daily."
    answer = drug(dosage, uses="Infection and meningitis.").answer("Alfazine dose, 5 days old, 1.8 kg")
    assert "6 mg/kg" in answer.claims[0].text


def test_an_increment_is_not_cut_from_the_words_that_make_it_one(drug):
    step = "Increase it in increments of 500 mg weekly or 850 mg every 2 weeks, up to a maximum of 2,550 mg a day."
    answer = drug(f"Start with 500 mg twice daily. {step}").answer("Alfazine maximum dose")
    assert answer.claims[0].text.startswith("Increase")


def test_not_yet_of_an_age_is_under_it(drug):
    engine = drug("Children: 5 mg/kg daily.", forbids="Children who are not yet of walking age (12 months).")
    assert calculated(engine.answer("Alfazine dose, 4 years, 16 kg")).startswith("80 mg")


def test_the_word_injection_does_not_end_a_label_for_one_route(drug):
    dosage = "Intravenous route: Give 2 mg/kg.\n\nIntramuscular route: Give 6 mg/kg. A dose of 9 mg/kg works within 4 minutes of injection."
    assert "9 mg/kg" not in shown(drug(dosage).answer("Alfazine IV dose, adult, 80 kg"))


def test_a_sentence_with_two_doses_does_not_give_way_to_another_illness(drug):
    gout = "### Tophaceous gout\n\nThe starting dose is 30 mg daily with 15 mg at night."
    engine = drug(
        f"{gout}\n\n### Chronic hives\n\nThe starting dose is 45 mg daily.",
        uses="Tophaceous gout. Chronic hives.",
    )
    assert (
        "30 mg" in engine.answer("Alfazine starting dose for chronic tophaceous gout, adult").claims[0].text
    )


def test_an_illness_that_only_begins_alike_is_another(drug):
    dosage = (
        "### Gastroesophageal reflux\n\nGive 15 mg daily.\n\n### Gastroparesis\n\nThe elderly: 5 mg daily."
    )
    engine = drug(dosage, uses="Gastroesophageal reflux. Gastroparesis.")
    assert "15 mg" not in shown(engine.answer("Alfazine dose for gastroparesis, 40 years old"))
