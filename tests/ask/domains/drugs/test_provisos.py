# ruff: noqa: E501  Each source reads best whole.
import pytest

from tests.ask.domains.drugs.monographs import calculated, shown

RATE = "Children 6 months to 17 years: 10 mg/kg once daily (maximum 500 mg)."
TODDLER, OLDER = "Alfazine dose, 18 months old, 11 kg", "Alfazine dose, 9 years old, 30 kg"


@pytest.mark.parametrize(
    ("section", "rule", "quotes_rate"),
    [
        ("Warnings", "It is never to be used in a child who weighs less than 15 kg.", False),
        ("Pediatric use", "Children younger than 2 years clear it slowly and should receive half of the dose.", True),
        ("Warnings", "Liver failure has occurred in children under 4 years, for whom there are other drugs.", False),
        ("Warnings", "It is unsuitable before the second birthday.", False),
        ("Warnings", "Avoid it in children lighter than 15 kg.", False),
        ("Precautions", "Under 2 years of age, a dose must not exceed 80 mg.", False),
    ],
)  # fmt: skip
def test_a_rule_for_the_patients_band_leads_from_any_section(drug, section, rule, quotes_rate):
    engine = drug(RATE, more=f"## {section}\n\n{rule}")
    young = engine.answer(TODDLER)
    assert (young.claims[0].text, calculated(young), "10 mg/kg" in shown(young)) == (rule, None, quotes_rate)
    assert calculated(engine.answer(OLDER)).startswith("300 mg")


def test_a_rule_for_heavy_adults_withholds_the_calculation(drug):
    rule = "Người nặng trên 100 kg: tính liều như người 100 kg."
    engine = drug(f"Người lớn: 1,5 mg/kg mỗi 12 giờ.\n\n{rule}")
    heavy, usual = (engine.answer(f"Liều alfazine người lớn {weight} kg") for weight in (130, 70))
    assert (heavy.claims[0].text, calculated(heavy), calculated(usual)[:6]) == (rule, None, "105 mg")


def test_a_footnote_limits_only_the_cell_that_has_its_mark(drug):
    table = "| Indication | Children |\n|-|-|\n| Gout | 8 mg/kg twice daily† |\n| Hives | 15 mg/kg twice daily |\n\n† Up to 200 mg per dose."
    engine = drug(table, uses="Gout and hives.")
    doses = [calculated(engine.answer(f"{OLDER}, for {use}"))[:6] for use in ("gout", "hives")]
    assert doses == ["200 mg", "450 mg"]


@pytest.mark.parametrize(
    ("uses", "dosage"),
    [
        ("Indicated for gout in adults, and for leukemia in children.", "### Gout\n\nGive 100 mg daily."),
        ("Indicated for spasm. It has not been found effective in a large number of the children with cerebral palsy who have tried it over the years.", "Give 100 mg daily."),
        ("Indicated for gout.", "The recommended adult dosage is 100 mg daily."),
        ("Indicated for gout.", "Give 200 mg daily, or 100 mg for patients less than 60 kg."),
        ("Indicated for gout in patients 2 years and older.", "Give 100 mg/kg daily."),
        ("Heartburn.", "adults and children 12 years and over: take 100 mg in 24 hours children under 12 years: ask a doctor"),
    ],
)  # fmt: skip
def test_a_child_gets_no_dose_that_the_source_does_not_give_to_such_children(drug, uses, dosage):
    assert "100 mg" not in shown(drug(dosage, uses=uses).answer(TODDLER))


def test_a_preterm_infant_outside_the_bands_does_not_get_the_term_dose(drug):
    engine = drug("Sơ sinh thiếu tháng trên 32 tuần tuổi thai: 7,5 mg/kg.\n\nSơ sinh: 10 mg/kg.")
    assert "mg/kg" not in shown(engine.answer("Liều alfazine trẻ sơ sinh 1,5 kg sinh non 30 tuần"))


@pytest.mark.parametrize(
    ("dosage", "question", "kept"),
    [
        ("The dose is 7 mg or 14 mg once daily.", "Alfazine dose", "7 mg or 14 mg once daily"),
        ("The dose is 5 mg for women and 10 mg for men, taken once daily.", "Alfazine dose for a woman", "once daily"),
        ("Trẻ 2 - 4 tuổi: 180 mg; Trẻ 4 - 6 tuổi: 240 mg. Các liều cho trẻ từ 2 - 6 tuổi có thể nhắc lại sau 6 giờ, tối đa 4 liều/24 giờ.", "Liều alfazine cho bé 3 tuổi", "tối đa 4 liều"),
        ("Adults: 1 mg/kg given as a single dose or twice daily.", "Alfazine dose for an adult of 70 kg", "70 mg given as a single dose or twice daily"),
    ],
)  # fmt: skip
def test_a_dose_is_not_cut_from_its_interval(drug, dosage, question, kept):
    answer = drug(dosage).answer(question)
    unfolded = [
        answer.claims[n] for group in answer.plan.groups if group.role != "rest" for n in group.claims
    ]
    assert any(kept in " ".join([*claim.context, claim.text]) for claim in unfolded)


def test_an_amount_in_the_instructions_for_preparing_it_is_no_regimen(drug):
    dosage = "### Recommended dosage\n\nGive 40 mg daily.\n\n### Preparation\n\nFor the 1200 mg dose, allow two hours."
    answer = drug(dosage).answer("Alfazine dose for an adult")
    assert "1200" not in shown(answer)


@pytest.mark.parametrize(
    ("dosage", "more", "shows"),
    [
        ("Children: 3 mg/kg twice daily.", "## Overdosage\n\nNo single dose should be greater than 80 mg in a child.", "80 mg"),
        ("### Gout\n\nAdults: 25 to 80 mg.\n\nChildren: 3 mg/kg.\n\n### Hives\n\nAdults: 400 mg.", "", "25 to 80 mg"),
        ("Children: 3 mg/kg twice daily. Children of 25 kg or more take a fixed 75 mg twice daily.", "", "75 mg"),
    ],
)  # fmt: skip
def test_no_calculation_passes_a_figure_that_stands_elsewhere(drug, dosage, more, shows):
    answer = drug(dosage, more=more, uses="Gout and hives.").answer(f"{OLDER}, for gout")
    assert (calculated(answer), shows in shown(answer)) == (None, True)


def test_one_item_of_a_list_of_people_is_enough(drug):
    dosage = "Patients under 65 years: 60 mg.\n\nPatients over 65 years, renally impaired and/or less than 50 kg: 30 mg."
    answer = drug(dosage).answer("Alfazine dose, 30 years old, 45 kg")
    assert ("30 mg" in answer.claims[0].text, "60 mg" in shown(answer)) == (True, False)


def test_a_calculation_keeps_an_interval_that_stands_in_the_next_sentence(drug):
    answer = drug("Children: 5 mg/kg. This is taken on the same day each week, never daily.").answer(OLDER)
    assert "each week" in calculated(answer)


def test_an_exception_for_one_illness_excludes_it_however_it_is_worded(drug):
    dosage = "Nhiễm HSV (trừ viêm não - màng não): 250 mg, cách 8 giờ/lần."
    assert "250 mg" not in shown(drug(dosage).answer("Liều alfazine viêm não HSV người lớn"))


@pytest.mark.parametrize(
    ("rule", "place"),
    [
        ("Women should receive three quarters of the dose.", 1),
        ("Smokers need double the dose.", 1),
        ("For anyone heavier than 90 kg, use 90 kg.", 0),
    ],
)
def test_a_rule_that_may_be_theirs_stops_the_calculation_and_leads_if_it_is(drug, rule, place):
    answer = drug(f"Adults: 2 mg/kg once daily.\n\n{rule}").answer("Alfazine dose, 50 years, 100 kg")
    assert (answer.claims[place].text, calculated(answer), bool(answer.plan.warnings)) == (
        rule,
        None,
        place == 1,
    )


def test_an_age_limit_in_the_indications_holds_a_dose_for_children(drug):
    engine = drug("Children: 1 mg/kg weekly.", uses="Gout in children 2 years of age and older.")
    assert "mg" not in shown(engine.answer(f"{TODDLER}, for gout"))


def test_an_illness_whose_dose_is_by_another_route_does_not_get_the_general_one(drug):
    engine = drug(
        "Give 50 mg/kg daily intravenously.\n\nFor gout, give 5 mg/kg intramuscularly.",
        uses="Gout and hives.",
    )
    assert "mg" not in shown(engine.answer("Alfazine IV dose for gout, adult of 70 kg"))


def test_a_clearance_before_the_word_dose_is_read(drug):
    engine = drug("CrCl 30 to 59 mL/min: 20 mg daily.\n\nCrCl 15 to 29 mL/min: 10 mg daily.")
    assert ("10 mg" in (said := shown(engine.answer("Alfazine adult CrCl 20 dose"))), "20 mg" in said) == (
        True,
        False,
    )


def test_a_dose_for_women_comes_before_the_general_one(drug):
    engine = drug("Gout: 0.5 mg/kg once daily.\n\nWomen: give 0.3 mg/kg instead.", uses="Gout.")
    answer = engine.answer("Alfazine dose for gout, woman, 30 years, 60 kg")
    assert "0.3 mg/kg" in answer.claims[0].text


def test_a_target_dose_does_not_answer_for_the_starting_dose(drug):
    assert "4 mg" not in shown(
        drug("The target dose is 4 mg once daily.").answer("Alfazine starting dose, adult")
    )
