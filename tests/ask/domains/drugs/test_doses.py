# ruff: noqa: E501  Each source reads best whole.
import pytest

from tests.ask.libraries import said

CHILDREN = [
    "for a child",
    "for my 5-year-old",
    "for my daughter, she is 4",
    "for a toddler of 14 kg",
    "cho bé 3 tuổi",
    "for 18 months old",
]


@pytest.mark.parametrize("child", CHILDREN)
@pytest.mark.parametrize(
    "dosage",
    [
        "Take 500 mg twice daily.",
        "Adults: 500 mg twice daily.",
        "Adults:\n- 500 mg twice daily\nChildren:\n- 5 mg/kg daily",
        "Children: 5 mg/kg daily. The usual dose is otherwise 500 mg twice daily.",
        "Directions adults and children 12 years and over: take 500 mg daily children under 12 years: ask a doctor",
        "Người lớn: Uống 500 mg mỗi ngày.\nTrẻ em: Uống 5 mg/kg mỗi ngày.",
    ],
)
def test_a_childs_question_never_gets_an_adult_dose_unmarked(library_of, child, dosage):
    answer = library_of(("Alfazine", {"Dosage": dosage})).answer(f"Alfazine dose {child}")
    for claim in answer.claims:
        is_marked = "12 years and over" in " ".join([*claim.context, claim.text])
        assert "500" not in claim.text or (child == "for a child" and is_marked)
    assert answer.decision != "abstain" or "mg/kg" not in dosage


def test_a_child_outside_the_stated_ages_gets_no_dose(formulary):
    answer = formulary.answer("velotrazine dose for a 1 year old weighing 9 kg")
    assert (answer.decision, answer.reason, answer.claims) == ("abstain", "not_in_source", [])


def test_what_the_source_says_in_place_of_a_childs_dose_is_shown(formulary):
    answer = formulary.answer("corvaxamide dose for my son")
    assert (answer.decision, answer.claims[0].text) == (
        "abstain",
        "The safety of Corvaxamide in children has not been established.",
    )


def test_a_dose_for_adolescents_is_not_one_for_a_small_child(library_of):
    engine = library_of(("Alfazine", {"Dosage": "Adolescents: 25 mg daily."}))
    decisions = [
        engine.answer(f"alfazine dose for a {who}").decision
        for who in ("6 year old", "toddler", "15 year old")
    ]
    assert decisions == ["abstain", "abstain", "answer"]


def test_a_guessed_heading_for_children_ends_where_adults_are_named(library_of):
    dosage = (
        "2 DOSAGE AND ADMINISTRATION Pediatric Patients The dose is 75 mg. Arthritis in adults: as follows. "
        "With a loading dose, give 6 mg/kg (max. 300 mg)."
    )
    answer = library_of(("Alfazine", {"Dosage": dosage})).answer("alfazine dose for a child of 20 kg")
    assert said(answer) == "The dose is 75 mg."


def test_a_childs_dose_comes_from_the_numbered_part_and_not_from_its_summary(library_of):
    dosage = (
        "2 DOSAGE AND ADMINISTRATION Seizures in Pediatric Patients Fibromyalgia ( 2.2 ) 300 mg/day. "
        "2.1 Pediatric Patients The dose is 75 mg. 2.2 Fibromyalgia In adults, give 300 mg/day."
    )
    assert (
        said(library_of(("Alfazine", {"Dosage": dosage})).answer("alfazine dose for kids"))
        == "The dose is 75 mg."
    )


def test_a_note_on_children_is_no_dose_for_them(library_of):
    sections = {
        "Dosage": "Take 50 mg.",
        "Use in specific populations": "Safety in children is not established.",
    }
    answer = library_of(("Alfazine", sections)).answer("alfazine dose for kids")
    assert (answer.decision, said(answer)) == ("abstain", "Safety in children is not established.")


def test_an_adult_does_not_get_a_childs_dose(formulary):
    assert "mg/kg" not in said(formulary.answer("lumeridone dose for a 30 year old weighing 70 kg"))


def test_a_dose_that_is_not_for_the_group_asked_about_is_partial(formulary, library_of):
    assert formulary.answer("lumeridone dose in kidney disease").decision == "partial"
    renal = library_of(("Alfazine", {"Dosage": "Children with renal impairment: 2 mg daily."}))
    assert renal.answer("alfazine dose for kids").claims == []


def test_a_dose_is_not_cut_from_its_maximum(library_of):
    filler = "\n".join(f"Note {n} is about {'something else and ' * 12}no more." for n in range(12))
    dosage = f"The starting dose is 50 mg at night.\n{filler}\nPatients must not exceed 200 mg per day."
    answer = library_of(("Alfazine", {"Dosage": dosage})).answer("starting dose of alfazine")
    assert answer.claims[0].text.startswith("The starting dose")
    assert "not exceed 200 mg" in said(answer)
    assert "not exceed 200 mg" in answer.claims[1].text


@pytest.mark.parametrize("who", ["my mum is", "my aunt is nearly", "grandad is", "my nan's"])
def test_a_relatives_bare_age_is_read(formulary, who):
    assert "2.5 mg" in formulary.answer(f"{who} 84, what is the dose of corvaxamide").claims[0].text


@pytest.mark.parametrize("patient", ["an 80 year old", "an adult with renal impairment"])
@pytest.mark.parametrize("label", ["Adults with renal impairment; the elderly", "Elderly; renal impairment"])
def test_people_listed_with_a_semicolon_share_the_dose(library_of, patient, label):
    dosage = f"Adults: 120 mg daily.\n\n{label}: 60 mg daily."
    assert (
        "60 mg"
        in library_of(("Alfazine", {"Dosage": dosage})).answer(f"Alfazine dose for {patient}").claims[0].text
    )


@pytest.mark.parametrize(
    "first", ["Not for children", "Children should see a doctor", "Children: ask a doctor"]
)
def test_a_clause_that_says_something_of_its_people_shares_no_dose(library_of, first):
    engine = library_of(("Alfazine", {"Dosage": f"{first}; adults: 500 mg daily."}))
    assert "500" not in said(engine.answer("Alfazine dose for my 5-year-old"))


@pytest.mark.parametrize("others", ["", " và bệnh nhân suy thận"])
def test_a_heading_for_the_elderly_is_not_read_as_one_for_adults(library_of, others):
    dosage = f"Người lớn: Uống 120 mg mỗi ngày.\n\nLiều dùng cho người lớn tuổi{others}: Uống 60 mg mỗi ngày."
    engine = library_of(("Alfazine", {"Liều dùng": dosage}))
    leads = [engine.answer(f"liều Alfazine cho người {age} tuổi").claims[0].text for age in (30, 80)]
    assert ["120 mg" in leads[0], "60 mg" in leads[1]] == [True, True]


@pytest.mark.parametrize(("patient", "dose"), [("cụ 80 tuổi", "60 mg"), ("cháu mới 5 tuổi", "30 mg")])
def test_an_age_is_never_read_as_an_interval(library_of, patient, dose):
    dosage = "Người lớn: 120 mg mỗi ngày.\nNgười già: 60 mg mỗi ngày.\nTrẻ em 2 - 11 tuổi: 30 mg mỗi ngày."
    answer = library_of(("Alfazine", {"Liều dùng": dosage})).answer(f"{patient} liều Alfazine bao nhiêu")
    assert dose in answer.claims[0].text
