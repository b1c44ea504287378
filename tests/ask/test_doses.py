# ruff: noqa: E501, RUF001  Each expected answer reads best whole, with its own signs.
import pytest

from tests.ask.shelves import said, talk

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
        assert "500" not in claim.text or (child == "for a child" and "12 years and over" in claim.text)
    assert (answer.decision == "abstain") == ("hild" not in dosage and "Trẻ" not in dosage)


def test_a_child_outside_the_stated_ages_gets_no_dose(formulary):
    answer = formulary.answer("velotrazine dose for a 1 year old weighing 9 kg")
    assert (answer.decision, answer.reason, answer.claims) == ("abstain", "not_in_source", [])


def test_what_the_source_says_in_place_of_a_childs_dose_is_shown(formulary):
    answer = formulary.answer("corvaxamide dose for my son")
    assert (answer.decision, said(answer)) == (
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
    renal = library_of(("Alfazine", {"Dosage": "Children with renal impairment: 2 mg daily."})).answer(
        "alfazine dose for kids"
    )
    assert (renal.decision, renal.plan.warnings) == (
        "partial",
        ["These doses are only for kidney impairment."],
    )


@pytest.mark.parametrize(
    ("dosage", "weight", "text"),
    [
        ("Children: 10 mg/kg once daily. Do not exceed 300 mg per day.", "20 kg",
         "200 mg once daily: 20 kg × 10 mg/kg = 200 mg, within the stated maximum (300 mg per day)."),
        ("Children: 10 mg/kg once daily. Do not exceed 300 mg per day.", "35 kg",
         "300 mg once daily: 35 kg × 10 mg/kg = 350 mg, capped at the stated maximum (300 mg per day)."),
        ("Children: 15 mg/kg every 6 hours (maximum 1 g daily).", "30 kg",
         "250 mg every 6 hours: 30 kg × 15 mg/kg = 450 mg, capped at the stated maximum (1 g daily)."),
        ("Children: 10 mg/kg/day to 15 mg/kg/day, up to 400 mg/day.", "30 kg",
         "300–400 mg/day: 30 kg × 10 mg/kg/day to 15 mg/kg = 300–450 mg, capped at the stated maximum (400 mg/day)."),
        ("Children: 20 mcg/kg per dose, not to exceed 0.5 mg per dose.", "66 lb",
         "500 mcg per dose: 29.9 kg × 20 mcg/kg = 598 mcg, capped at the stated maximum (0.5 mg per dose)."),
        ("Children: 40 mg/kg/day in divided doses; maximum 500 mg per dose.", "30 kg",
         "1200 mg/day in divided doses: 30 kg × 40 mg/kg = 1200 mg; the stated maximum (500 mg per dose) also applies."),
        ("Children: increase by no more than 0.5 mg a week until between 0.1 and 0.2 mg/kg/day is reached.", "20 kg",
         "2–4 mg/day: 20 kg × 0.1 to 0.2 mg/kg = 2–4 mg."),
        ("Children: 15 mg/kg as a single dose. Inject no more than 50 mg per minute.", "20 kg",
         "300 mg as a single dose: 20 kg × 15 mg/kg = 300 mg."),
        ("Adults: 20 mg/kg daily; children: 5 mg/kg daily.", "10 kg", "50 mg daily: 10 kg × 5 mg/kg = 50 mg."),
        ("Children under 20 kg: 8 mg/kg daily. Children 20 kg or more: 6 mg/kg daily.", "20 kg",
         "120 mg daily: 20 kg × 6 mg/kg = 120 mg."),
    ],
)  # fmt: skip
def test_a_dose_by_weight_is_computed_and_capped(library_of, dosage, weight, text):
    answer = library_of(("Alfazine", {"Dosage": dosage})).answer(f"Alfazine dose for a child of {weight}")
    assert [claim.text for claim in answer.claims if claim.kind == "inferred"] == [text]
    assert answer.plan.mode == "inference"


def test_a_calculation_cites_its_premises_wherever_they_stand(library_of):
    dosage = "Children:\n- Give 10 mg/kg once daily.\n- Take it with food.\n- The daily total must not exceed 250 mg."
    claim = library_of(("Alfazine", {"Dosage": dosage})).answer("Alfazine for a child of 30 kg").claims[0]
    assert claim.text.startswith("250 mg once daily")
    assert [c.quote for c in claim.citations] == [
        "Give 10 mg/kg once daily.",
        "The daily total must not exceed 250 mg.",
    ]


def test_vietnamese_figures_and_a_follow_up_weight(formulary):
    answer = talk(formulary, "Liều benzarilin cho bé 5 tuổi nặng 12,5 kg?")
    assert answer.claims[0].text.startswith("156,25 mg mỗi lần 2 lần/ngày: 12,5 kg × 12,5 mg/kg")
    assert (
        talk(formulary, "Liều benzarilin cho trẻ 20 kg?", "Còn 30 kg?")
        .claims[0]
        .text.startswith("300 mg mỗi lần")
    )


@pytest.mark.parametrize(
    "dosage",
    [
        "Children: up to 30 mg/kg daily.",
        "Children: give nivolumab 3 mg/kg first.",
        "In children, 5 mg/kg has been used in one study.",
        "Children: increase by 5 mg/kg each week.",
        "Trẻ em uống mỗi ngày một lần 1,250 mg/kg.",
    ],
)
def test_a_limit_a_step_or_a_doubtful_figure_is_not_calculated_with(library_of, dosage):
    answer = library_of(("Alfazine", {"Dosage": dosage})).answer("Alfazine dose for a child of 20 kg")
    assert [claim.kind for claim in answer.claims] == ["verbatim"]


def test_a_dose_is_not_cut_from_its_maximum(library_of):
    filler = "\n".join(f"Note {n} is about {'something else and ' * 12}no more." for n in range(12))
    dosage = f"The starting dose is 50 mg at night.\n{filler}\nPatients must not exceed 200 mg per day."
    answer = library_of(("Alfazine", {"Dosage": dosage})).answer("starting dose of alfazine")
    assert answer.claims[0].text.startswith("The starting dose")
    assert "not exceed 200 mg" in said(answer)
    assert "Note 11" not in said(answer)
