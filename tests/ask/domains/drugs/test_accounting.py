"""All that was asked has its place in the answer, and all that the source says is shown to be harmless."""

import pytest

from tests.ask.domains.drugs.monographs import calculated, engine_with, monograph, shown
from tests.ask.libraries import talk

BY_AGE = """Adults: 6 mg/kg by mouth every 12 hours.

Children 1 year to 17 years: 4 mg/kg by mouth every 12 hours.

Adults over 75 years: 3 mg/kg by mouth every 12 hours."""
PHASED = "Loading dose: 15 mg/kg IV over 20 minutes.\n\nMaintenance: 3 mg/kg IV every 12 hours."


@pytest.fixture(scope="module")
def ward(tmp_path_factory):
    texts = monograph(BY_AGE, forbids="Seizure disorder. Pregnancy."), monograph(PHASED, name="Betoxin")
    return engine_with(tmp_path_factory.mktemp("ward"), *texts)


def lead(answer):
    return answer.claims[0].text if answer.decision in ("answer", "partial") else ""


@pytest.mark.parametrize(
    "patient",
    [
        "40 y 60 kg, has fits",
        "40 y 60 kg, creatinine doubled",
        "40 y 60 kg, was told never to take it",
        "40 y 60 kg, nil by mouth",
        "40 y 60 kg, does not have normal renal function",
        "40 y 60 kg, K 6.2",
        "30 y 60 kg, due in May",
        "almost 1 year old, 10 kg",
        "5 y, 20 kg last year",
        "12 y, weighs 90",
        "my 12 year old, I'm 70 kg",
    ],
)
def test_what_is_told_and_not_understood_holds_the_dose(ward, patient):
    assert "mg/kg" not in lead(ward.answer(f"Alfazine dose for {patient}"))


@pytest.mark.parametrize(
    ("patient", "dose"),
    [
        ("40 y 60 kg, NKDA, otherwise well, thanks", "360 mg"),
        ("40 y 60 kg, BP 120/80, HR 76, K 4.1", "360 mg"),
        ("M81 60 kg", "180 mg"),
        ("eighty two year old, 60 kg", "180 mg"),
        ("18/12 old, 22 lb 8 oz", "40.8 mg"),
        ("5 yo wt 20", "80 mg"),
    ],
)
def test_ward_notation_and_harmless_remarks_are_read(ward, patient, dose):
    assert calculated(ward.answer(f"Alfazine dose, {patient}")).startswith(dose)


def test_a_weight_alone_shows_no_adult(ward):
    answer = ward.answer("Alfazine dose, 60 kg")
    assert (calculated(answer), "depends on age" in answer.plan.limitation) == (None, True)


@pytest.mark.parametrize("turn", ["and her little brother?", "what about me", "sorry wrong weight"])
def test_a_figure_that_is_taken_back_is_not_used_until_it_is_given_again(ward, turn):
    held = talk(ward, "Alfazine dose, 5 y, 20 kg", turn)
    again = ward.answer("3 years, 14 kg", held.conversation)
    assert (lead(held), calculated(again)[:5]) == ("", "56 mg")


@pytest.mark.parametrize("said", ["second dose", "already loaded", "day 3 dose", "no loading dose"])
def test_a_loading_dose_is_never_a_later_one(ward, said):
    assert "15 mg/kg" not in lead(ward.answer(f"Betoxin dose, 40 y, 60 kg, {said}"))


@pytest.mark.parametrize(
    ("dosage", "asked", "figure"),
    [
        ("Start with 20 mg daily. Increase after a week to 50 mg daily.", "maintenance dose", "50 mg"),
        (
            "The dose is 100 mg daily. Increase slowly from a starting dose of 25 mg.",
            "starting dose",
            "25 mg",
        ),
        (
            "The usual dose is 1 g daily. In meningitis the dose should not exceed 3 g.",
            "dose, meningitis",
            "3 g",
        ),
        (
            "Gout; bursitis; and osteoarthritis 25 mg twice daily.\n\nMigraine: 75 mg once.",
            "dose for gout",
            "25 mg",
        ),
        ("Chemotherapy nausea: 8 mg daily.\n\nVertigo: 4 mg daily.", "dose for chemo nausea", "8 mg"),
    ],
)
def test_the_amount_that_has_most_of_the_question_leads(drug, dosage, asked, figure):
    uses = "For gout, bursitis, osteoarthritis, migraine, meningitis, nausea, vertigo."
    first = lead(drug(dosage, uses=uses).answer(f"Alfazine {asked}, adult"))
    assert figure in first


def test_a_dose_does_not_take_the_name_of_the_next_row(drug):
    engine = drug("Psychosis - 5 mg daily Tic Disorder - 2 mg daily", uses="For psychosis and tic disorder.")
    assert "5 mg" not in shown(engine.answer("Alfazine dose for tic disorder, adult"))


def test_a_childs_general_dose_does_not_stand_in_for_a_use_that_adults_have_a_dose_for(drug):
    dosage = "Children: 2 mg/kg daily.\n\nAdults: for hypertension, 80 mg daily."
    engine = drug(dosage, uses="Indicated for edema and hypertension.")
    assert "mg" not in shown(engine.answer("Alfazine dose for hypertension, 3 y, 14 kg"))
    assert "2 mg/kg" in lead(engine.answer("Alfazine dose for edema, 3 y, 14 kg"))


def test_another_uses_dose_is_not_shown_while_one_is_held_back(drug):
    part = "### {}\n\n{} mg daily. CrCl 15 to 50 mL/min: {} mg daily.\n\n"
    dosage = part.format("Gout", 60, 30) + part.format("Migraine", 40, 20)
    answer = drug(dosage, uses="Indicated for gout and migraine.").answer("Alfazine dose for gout, CrCl 12")
    assert "20 mg" not in shown(answer)


def test_a_table_for_an_unknown_weight_is_not_for_a_child_who_was_weighed(drug):
    dosage = "Infants: 3 mg/kg twice daily.\n\nInfants, weight unknown: 24 mg twice daily."
    assert calculated(drug(dosage).answer("Alfazine dose, 7 months old, 7 kg")).startswith("21 mg")


@pytest.mark.parametrize(
    ("sentence", "is_harmless"),
    [
        ("Lighten the load for the wee ones.", False),
        ("Women get a fifth less.", False),
        ("Shake well, and give it with food.", True),
        ("Continue for ten days.", True),
        ("Omit it in glaucoma or myasthenia with liver disease.", True),
    ],
)
def test_a_sentence_that_is_not_shown_to_be_harmless_stops_the_calculation(drug, sentence, is_harmless):
    answer = drug(f"Children: 2 mg/kg every 12 hours. {sentence}").answer("Alfazine dose, 3 y, 14 kg")
    assert bool(calculated(answer)) == is_harmless
    assert is_harmless or sentence in shown(answer)


@pytest.mark.parametrize(
    "limit",
    [
        "No single injection may be larger than four milligrams.",
        "The dose stops rising at 30 kg.",
        "The dose is the same from 30 kg upwards (4 mg).",
    ],
)
def test_a_limit_in_other_words_under_the_use_stops_the_calculation(drug, limit):
    engine = drug(f"Nausea: children: 0.15 mg/kg IV every 8 hours. {limit}", uses="Nausea.")
    answer = engine.answer("Alfazine IV dose for nausea, 11 y, 40 kg")
    assert not (calculated(answer) or "").startswith("6 mg")
    assert limit in shown(answer)


def test_a_rule_after_the_last_use_holds_for_the_first(drug):
    rule = "Older people should be started on less than half the amounts above."
    engine = drug(f"Gout: 25 mg at night.\n\nMigraine: 10 mg at night.\n\n{rule}", uses="Gout and migraine.")
    assert lead(engine.answer("Alfazine dose for gout, 78 y")) == rule
    assert "25 mg" in lead(engine.answer("Alfazine dose for gout, 40 y"))


@pytest.mark.parametrize(
    ("dosage", "asked"),
    [
        ("Type 2 diabetes: 1 mg once weekly.", "dose for type 1 diabetes, adult"),
        ("Adults: 1 mg daily.\n\n### Never\n\n- Give 20 mg as a bolus.", "bolus dose, adult"),
        ("Adults: 1 mg daily.", "IV dose, adult"),
        ("Adults: 1 mg daily. It is contraindicated if CrCl<50 mL/min.", "dose, adult, CrCl 40"),
    ],
)
def test_no_dose_leads_without_evidence_for_what_was_named(drug, dosage, asked):
    first = lead(drug(dosage, uses="For type 2 diabetes.").answer(f"Alfazine {asked}"))
    assert "20 mg" not in first
    assert "1 mg" not in first or "bolus" in asked


def test_an_outpatient_does_not_get_the_inpatients_dose(drug):
    engine = drug("Inpatients: 1.5 mg/kg once daily.\n\nOutpatients: 1 mg/kg every 12 hours.")
    assert calculated(engine.answer("Alfazine outpatient dose, 50 y, 70 kg")).startswith("70 mg")


def test_a_word_within_a_term_does_not_choose_the_other_use(drug):
    dosage = "Kidney transplant: 0.2 mg/kg daily.\n\nLiver transplant: 0.1 mg/kg daily."
    answer = drug(dosage, uses="Kidney or liver transplant.").answer(
        "Alfazine dose, transplant, adult, 70 kg"
    )
    assert (calculated(answer), len(answer.plan.regimens.rows)) == (None, 2)


def test_another_qualifier_of_the_illness_holds_the_dose(drug):
    engine = drug("Breast cancer: 1.5 mg/kg every 3 weeks.", uses="Breast cancer.")
    assert not lead(engine.answer("Alfazine dose, lung cancer, 60 y, 55 kg"))


def test_a_heading_that_runs_on_into_one_on_adults_is_not_for_children(drug):
    engine = drug("### Adult and Pediatric Patients with Gout Adult Patients with Gout\n\nGive 30 mg daily.")
    assert "30 mg" not in shown(engine.answer("Alfazine dose, 9 y, 31 kg"))


def test_a_limit_after_the_childrens_line_holds_for_an_adult(drug):
    limit = "The contents of one syringe (150 mg) is the most that may be given."
    engine = drug(f"Adults: 2 mg/kg weekly.\n\nChildren: 1.5 mg/kg weekly.\n\n{limit}")
    answer = engine.answer("Alfazine dose, adult, 95 kg")
    assert (calculated(answer), limit in shown(answer)) == (None, True)


def test_a_limits_column_says_that_it_is_for_each_dose(drug):
    table = "| Who | Dose | Maximum per dose |\n|-|-|-|\n| Children | 0.2 mg/kg twice daily | 6 mg |"
    assert calculated(drug(table).answer("Alfazine dose, 9 y, 25 kg")).startswith("5 mg")


USUAL = "Adults: 3 mg/kg IV every 12 hours.\n\nChildren from 1 year: 2 mg/kg IV every 12 hours."
PLACES = [
    f"{USUAL}\n\n{{}}",
    f"{{}}\n\n{USUAL}",
    f"{USUAL}\n\nRenal impairment: give every 24 hours.\n\n{{}}",
    f"### Infection\n\n{USUAL}\n\n### Notes\n\n{{}}",
    f"{USUAL}\n\n## Warnings\n\n{{}}",
]


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize(
    ("rule", "patient"),
    [
        ("The vial holds 80 mg, and no patient should ever get more than one vial.", "45 y, 90 kg"),
        ("Stop at 80 mg however heavy the patient.", "12 y, 45 kg"),
        ("After the 80th birthday the interval is doubled.", "84 y, 60 kg"),
        ("Preschool children: 0.7 mg/kg.", "4 y, 16 kg, IV"),
        ("Above 120 kg give a flat 70 mg.", "45 y, 130 kg"),
        ("Patients taking rifampicin: 0.7 mg/kg.", "4 y, 16 kg, on rifampicin"),
    ],
)
def test_a_rule_for_the_patient_stops_the_usual_dose_wherever_it_stands(drug, place, rule, patient):
    answer = drug(place.format(rule)).answer(f"Alfazine dose for infection, {patient}")
    assert not any(rate in (calculated(answer) or "") for rate in (" 2 mg/kg", " 3 mg/kg"))
    assert rule in shown(answer)


@pytest.mark.parametrize("asked", ["dose 7 months 8 kg", "40 y 60 kg K 2.8 dose?"])
def test_a_figure_beside_the_word_dose_is_still_about_the_patient(ward, asked):
    assert "mg/kg" not in lead(ward.answer(f"Alfazine {asked}"))


def test_one_who_is_trying_for_a_baby_gets_no_dose_that_pregnancy_forbids(ward):
    assert "mg/kg" not in lead(ward.answer("Alfazine dose, I'm 30 and trying for a baby"))


def test_a_heavy_patient_may_be_one_of_the_obese(drug):
    answer = drug(f"{USUAL}\n\nObese patients: 0.7 mg/kg.").answer("Alfazine dose, 45 y, 130 kg")
    assert (calculated(answer), "0.7 mg/kg" in lead(answer)) == (None, True)


@pytest.mark.parametrize("place", [PLACES[0], PLACES[-1]])
@pytest.mark.parametrize(
    "rule",
    [
        "Cap: 0.2 g.",
        "Two vials a dose is plenty for anyone.",
        "BMI 30 or more: use adjusted weight.",
        "For anyone heavier than a hundred kilos, count them as a hundred.",
        "On the ward give 1 mg/kg.",
    ],
)
def test_what_may_make_the_result_smaller_stops_the_calculation(drug, place, rule):
    assert calculated(drug(place.format(rule)).answer("Alfazine dose, 50 y, 120 kg")) is None


def test_each_item_of_a_list_of_contraindications_forbids_by_itself(drug):
    engine = drug(USUAL, forbids="Contraindicated in infants under 18 months, nursing mothers and in gout.")
    assert "advises against" in engine.answer("Alfazine dose, 14 months old, 10 kg").plan.warnings[0]


def test_what_follows_the_same_load_is_no_loading_dose(drug):
    engine = drug(f"{PHASED}\n\nCrCl 20-49: the same load, then 2 mg/kg every 24 hours.")
    assert "2 mg/kg" not in (calculated(engine.answer("Alfazine loading dose, adult, 80 kg, CrCl 30")) or "")


@pytest.mark.parametrize(("patient", "dose"), [("2 y, 11 kg", "110 mg"), ("6 y, 20 kg", "")])
def test_a_childs_dose_with_no_interval_is_held_to_one_dose_of_an_adults(drug, patient, dose):
    engine = drug("Adults: 125 mg by mouth four times a day.\n\nChildren 10 mg/kg, up to the adult dose.")
    assert (calculated(engine.answer(f"Alfazine dose, {patient}")) or "")[:6] == dose


def test_a_maintenance_dose_for_the_patients_kidneys_is_no_exception_to_the_load(drug):
    engine = drug(
        "Loading dose: 8 mg/kg IV once.\n\nMaintenance dose, CrCl above 50 mL/min: 4 mg/kg IV daily."
    )
    assert calculated(engine.answer("Alfazine loading dose, adult, 50 kg, CrCl 80")).startswith("400 mg once")


def test_a_graft_is_found_where_the_source_lists_the_organs(drug):
    table = "| Transplant | Adults |\n|-|-|\n| Kidney | 0.2 mg/kg daily |\n| Liver | 0.1 mg/kg daily |"
    engine = drug(table, uses="Prevention of rejection after kidney or liver transplant.")
    assert calculated(engine.answer("Alfazine dose, kidney transplant, adult 65 kg")).startswith("13 mg")


def test_a_higher_dose_for_a_case_that_was_not_named_is_not_offered_to_the_elderly(drug):
    engine = drug(
        "### Geriatric or Debilitated\n\n1 mg twice daily.\n\nResistant patients - 5 mg twice daily."
    )
    assert "5 mg" not in shown(engine.answer("Alfazine dose for a frail 84 year old"))


def test_people_who_are_kept_to_one_route_get_no_dose_by_another(drug):
    engine = drug(f"{USUAL}\n\nPre-schoolers must only ever receive it by mouth.")
    assert "mg/kg" not in lead(engine.answer("Alfazine IV dose, 3 y, 14 kg"))
    assert "mg/kg" in lead(engine.answer("Alfazine IV dose, 40 y, 70 kg"))
