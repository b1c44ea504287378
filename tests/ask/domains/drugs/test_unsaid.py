"""What the patient was not said to have does not lead, and the source is not said to lack what it has."""

import pytest

from tests.ask.domains.drugs.monographs import calculated, shown
from tests.ask.libraries import talk

GOUT = "Indicated for the treatment of gout."


def unfolded(answer):
    groups = (group for group in answer.plan.groups if group.role != "rest")
    return " ".join(answer.claims[place].text for group in groups for place in group.claims)


def notes(answer):
    return " ".join([*answer.plan.warnings, answer.plan.limitation])


def test_a_dose_for_liver_disease_is_not_for_the_healthy_because_a_word_beside_it_is_unread(drug):
    hepatic = "Patients with hepatic impairment (Child-Pugh class A or B) should take 3 mg every other day."
    engine = drug(f"### Gout\n\n{hepatic}\n\nTake 8 mg once daily.", uses=GOUT)
    usual = unfolded(engine.answer("Alfazine dose for gout, adult"))
    assert ("8 mg" in usual, "3 mg" in usual) == (True, False)
    assert "3 mg" in engine.answer("Alfazine dose for gout, mild hepatic impairment").claims[0].text


def test_a_share_for_an_unmentioned_condition_follows_the_usual_dose(drug):
    share = "Patients with QRT deficiency require 10% of the recommended dosage."
    engine = drug(f"Adults: 2 mg/kg once daily.\n\n### QRT deficiency\n\n{share}")
    answer = engine.answer("Alfazine dose, adult, 70 kg")
    assert "2 mg/kg" in answer.claims[0].text
    assert share in unfolded(answer)


def test_a_ban_in_kidney_disease_is_shown_and_is_not_called_a_dose(drug):
    answer = drug("Adults: Take 40 mg every 8 hours. Do not use if eGFR <30 mL/min.").answer("Alfazine dose")
    assert "40 mg" in answer.claims[0].text
    assert ("eGFR <30" in unfolded(answer), "other doses" in notes(answer)) == (True, False)


def test_rows_come_with_the_interval_and_maximum_that_govern_them_all(drug):
    rule = "Doses for children 2 to 12 years may be repeated every 6 hours, at most 4 doses in 24 hours."
    rows = "Children 2 to 5 years: 60 mg.\n\nChildren 6 to 12 years: 120 mg."
    engine = drug(f"### Pain\n\n{rows}\n\n{rule}", uses="Pain and fever.")
    assert rule in unfolded(engine.answer("Alfazine dose for children"))


def test_rows_whose_labels_differ_only_in_case_are_chosen_apart(drug):
    engine = drug("Thông thường, người lớn uống 500 mg mỗi lần.\n\nNgười lớn: Uống 1 viên x 3 lần/ngày.")
    listed = engine.answer("Liều alfazine")
    chosen = [talk(engine, "Liều alfazine", row.reply).claims[0].text for row in listed.plan.regimens.rows]
    assert ["500 mg" in text for text in chosen] == [True, False]


def test_those_whom_a_ban_compares_with_are_not_banned(drug):
    ban = (
        "Alfazine is not recommended in children younger than 6 years because they had more reactions "
        "(e.g., rash) than patients 6 years and older."
    )
    engine = drug(f"Children 6 years and older: 30 mg once daily.\n\n{ban}")
    assert "30 mg" in engine.answer("Alfazine dose, 8 year old").claims[0].text
    assert "advises against" in notes(engine.answer("Alfazine dose, 4 year old"))


@pytest.mark.parametrize(("genotype", "is_banned"), [("*3/*3", True), ("*1/*3", False)])
def test_a_ban_on_one_genotype_only_holds_the_dose_for_another(drug, genotype, is_banned):
    engine = drug("Adults: 2 mg once daily.", forbids="Patients with a CYP2C9*3/*3 genotype.")
    answer = engine.answer(f"Alfazine dose, adult, CYP2C9 {genotype}")
    assert ("advises against" in notes(answer), "2 mg" in shown(answer)) == (is_banned, False)


def test_the_source_is_not_said_to_lack_a_dose_that_was_not_found(drug):
    engine = drug("### Gout\n\nAdults: 8 mg once daily.", uses=GOUT)
    assert "I found no dose" in notes(engine.answer("Alfazine dose for GA, adult"))


@pytest.mark.parametrize("words", ["Never inject", "Do not inject", "Do not infuse"])
def test_a_limit_that_names_the_route_holds_for_that_route(drug, words):
    warning = f"## Warnings\n\n{words} more than 15 mg at one time."
    engine = drug("Adults: 0.2 mg/kg intravenously every 6 hours.", more=warning)
    answer = engine.answer("Alfazine IV dose, adult, 110 kg")
    assert (calculated(answer), "15 mg" in unfolded(answer)) == (None, True)
    assert calculated(engine.answer("Alfazine IV dose, adult, 60 kg")).startswith("12 mg")


def test_a_share_for_people_who_may_be_the_patient_still_leads(drug):
    engine = drug("Adults: 2 mg/kg once daily.\n\nOctogenarians should receive half the usual dose.")
    assert "half" in engine.answer("Alfazine dose, 84 years old, 60 kg").claims[0].text
