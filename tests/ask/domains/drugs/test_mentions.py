"""A rule is found by whom or how much it mentions, however it is worded and wherever it stands."""

import pytest

from tests.ask.domains.drugs.monographs import calculated, shown

RATE = "Adults and children: 2 mg/kg by mouth every 12 hours."
USUAL = "Alfazine dose, 50 year old, 55 kg"


def engine_with_rule(drug, section, rule):
    if section == "Dosage":
        return drug(f"{RATE} {rule}")
    return (
        drug(RATE, forbids=rule)
        if section == "Contraindications"
        else drug(RATE, more=f"## {section}\n\n{rule}")
    )


@pytest.mark.parametrize(
    ("section", "rule", "patient"),
    [
        ("Dosage", "For a toddler, two thirds of this amount is enough.", "2 year old, 12 kg"),
        ("Dosage", "In women, halve the dose.", "my mother, 60, 70 kg"),
        ("Dosage", "The amount is lowered by 30% after age 65.", "70 year old, 70 kg"),
        ("Dosage", "Boys receive 1 mg/kg.", "my son, 9 years, 30 kg"),
        ("Dosage", "This dose is for adults only.", "8 year old, 26 kg"),
        ("Dosage", "The minimum age is 6 years.", "3 year old, 14 kg"),
        ("Dosage", "A body weight of at least 20 kg is required.", "4 year old, 15 kg"),
        ("Dosage", "Treatment may begin once the child has turned three.", "2 year old, 12 kg"),
        ("Dosage", "Patients past their 70th birthday take half of this.", "78 year old, 60 kg"),
        ("Dosage", "Anyone over 60 kg is dosed as 60 kg.", "45 year old, 75 kg"),
        ("Dosage", "Children not yet of school age should not have it.", "3 year old, 14 kg"),
        ("Warnings", "Anyone under eighteen should be given something else.", "15 year old, 55 kg"),
        ("Warnings", "The elderly tolerate only 1 mg/kg.", "75 year old, 70 kg"),
        ("Warnings", "Although indicated for children, it is dangerous below 2 years.", "1 year old, 10 kg"),
        ("Geriatric use", "Give once daily.", "78 year old, 60 kg"),
        ("Precautions", "Those who have had an eightieth birthday get half the dose.", "84 y, 60 kg"),
        ("Contraindications", "Children who are not yet of walking age (12 months).", "8 month old, 8 kg"),
        ("Warnings", "No child under 10 kg may be given it.", "7 month old, 8 kg"),
        ("Warnings", "Do not give it to anyone in a pram.", "7 month old, 8 kg"),
        ("Warnings", "Deaths have occurred in infants.", "9 month old, 8 kg"),
        ("Warnings", "People over 80 have died of arrhythmia at usual doses.", "85 year old, 60 kg"),
        ("Warnings", "Men must not take it.", "45 year old man, 80 kg"),
        ("Warnings", "It has perforated the gut in children and is forbidden in them.", "8 year old, 26 kg"),
        ("Adverse reactions", "It must not be given to children under 3 years.", "2 year old, 12 kg"),
        ("Notes", "Not to be given to patients under 16 years.", "12 year old, 40 kg"),
        ("Contraindications", "Infancy.", "7 month old, 8 kg"),
    ],
)
def test_a_sentence_that_singles_the_patient_out_leads(drug, section, rule, patient):
    engine = engine_with_rule(drug, section, rule)
    answer = engine.answer(f"Alfazine dose, {patient}")
    assert (answer.claims[0].text, calculated(answer)) == (rule, None)
    other_sex = ", woman" if patient.endswith(" man, 80 kg") else ", man"
    assert calculated(engine.answer(USUAL + other_sex)).startswith("110 mg")


@pytest.mark.parametrize(
    "sentence",
    [
        "Safety has been established in infants.",
        "In a trial, infants had the same rate of rash as older children.",
        "Monitor growth in infants.",
    ],
)
def test_a_harmless_sentence_holds_nothing_back(drug, sentence):
    answer = engine_with_rule(drug, "Warnings", sentence).answer("Alfazine dose, 9 month old, 8 kg")
    assert calculated(answer).startswith("16 mg")


@pytest.mark.parametrize(
    ("section", "rule"),
    [
        ("Warnings", "Single doses above 120 mg cause arrhythmia."),
        ("Warnings", "The upper bound for one dose is 120 mg."),
        ("Adverse reactions", "Seizures occur with single doses over 120 mg."),
        ("Dosage", "Daily exposure over 250 mg causes seizures."),
    ],
)
def test_no_calculation_passes_an_amount_that_may_be_a_limit(drug, section, rule):
    engine = engine_with_rule(drug, section, rule)
    answer = engine.answer("Alfazine dose, 45 year old, 80 kg")
    assert (calculated(answer), rule in shown(answer)) == (None, True)
    assert "could pass" in answer.plan.warnings[0]
    assert calculated(engine.answer(USUAL)).startswith("110 mg")


def test_an_age_limit_for_one_route_holds_that_route_alone(drug):
    limit = "Give it intravenously (only from 6 years of age) or subcutaneously (only from 2 years of age)."
    doses = "Intravenously: 10 mg/kg monthly.\n\nSubcutaneously: 2 mg/kg weekly."
    engine = drug(f"{limit}\n\n{doses}", uses="Indicated for gout in patients 2 years of age and older.")
    by_vein, by_skin = (engine.answer(f"Alfazine {way} dose, 4 years old, 16 kg") for way in ("IV", "SC"))
    assert ("mg/kg" in shown(by_vein), calculated(by_skin)[:5]) == (False, "32 mg")


def test_a_trial_in_women_does_not_lead_for_a_woman(drug):
    report = "Defects were seen in infants of women treated with 400 mg a day for months in a cohort."
    engine = drug("Adults: 150 mg once.", more=f"## Warnings\n\n{report}")
    assert engine.answer("Alfazine dose, 30 year old woman").claims[0].text == "Adults: 150 mg once."


def test_a_band_that_runs_downwards_holds(drug):
    engine = drug("Adults: 40 mg daily.\n\nCreatinine clearance of 40 to 20 mL/min: 10 mg daily.")
    assert "10 mg" in engine.answer("Alfazine dose, adult, CrCl 30").claims[0].text


def test_a_child_in_kidney_failure_does_not_get_the_usual_dose_where_only_adults_have_one_for_it(drug):
    engine = drug("Children: 2 mg/kg daily.\n\nAdults with renal impairment: 10 mg daily.")
    assert "mg" not in shown(engine.answer("Alfazine dose, 6 years, 20 kg, renal impairment"))


def test_a_rate_is_not_quoted_without_the_adult_dose_that_it_would_pass(drug):
    engine = drug("Children: 9 mg/kg daily, or 4 mg/kg twice daily.\n\nAdults: 400 mg daily.")
    answer = engine.answer("Alfazine dose, 16 years, 70 kg")
    assert ("400 mg" in shown(answer), "could pass" in " ".join(answer.plan.warnings)) == (True, True)


def test_a_calculation_without_an_interval_points_to_the_sentence_that_has_it(drug):
    answer = drug("The doses below are weekly.\n\nAdults: 0.2 mg/kg.").answer(USUAL)
    assert ("see below" in calculated(answer), "weekly" in shown(answer)) == (True, True)


def test_a_limit_in_millilitres_is_not_passed_over(drug):
    answer = drug(f"{RATE} Give no more than 6 mL at once.").answer("Alfazine dose, 45 year old, 80 kg")
    assert (calculated(answer), "6 mL" in shown(answer)) == (None, True)


@pytest.mark.parametrize("amount", ["half a gram", "500 mg"])
def test_a_limit_on_no_child_is_for_every_child(drug, amount):
    engine = drug(
        f"Children: 12 mg/kg every 12 hours.\n\nNo child should be given more than {amount} in one day."
    )
    heavy, light = (engine.answer(f"Alfazine dose, 10 years, {kg} kg") for kg in (32, 20))
    assert (calculated(heavy), amount in shown(heavy), calculated(light)[:6]) == (None, True, "240 mg")


@pytest.mark.parametrize(
    "rule", ["Dose anyone heavier than 100 kg as for 100 kg.", "The maximum is 800 mg a dose."]
)
def test_a_label_that_may_have_ended_does_not_hide_a_rule(drug, rule):
    renal = "Renal impairment: if creatinine clearance is below 30 mL/min, give 4 mg/kg every 24 hours."
    answer = drug(f"- Adults: 8 mg/kg every 12 hours\n\n{renal}\n\n{rule}").answer(
        "Alfazine dose, adult, 130 kg"
    )
    assert ("1040" in (calculated(answer) or ""), rule in shown(answer)) == (False, True)


def test_a_ban_on_a_bolus_holds_the_dose_for_one(drug):
    ban = "Do not administer it by rapid or bolus injection."
    engine = drug(f"Adults: 5 mg/kg intravenously over 1 hour every 12 hours.\n\n{ban}")
    pushed, infused = (engine.answer(f"Alfazine IV {way} dose, adult, 70 kg") for way in ("push", "infusion"))
    assert (pushed.claims[0].text, calculated(pushed), calculated(infused)[:6]) == (ban, None, "350 mg")


def test_advice_to_lower_the_dose_in_the_elderly_comes_before_the_adult_dose(drug):
    advice = "Người cao tuổi: cần chú ý giảm liều."
    engine = drug("Người lớn: uống 100 mg, ngày 3 lần.", more=f"## Thận trọng\n\n{advice}")
    assert engine.answer("Liều alfazine cho người già").claims[0].text == advice
