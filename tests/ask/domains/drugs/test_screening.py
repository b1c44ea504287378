# ruff: noqa: E501  Each source reads best whole.
import pytest

from tests.ask.domains.drugs.monographs import calculated, engine_with, monograph, shown
from tests.ask.libraries import talk

DOSAGE = "Adults: 4 mg/kg once daily."
FORBIDS = "Cardiovascular disease.\n\nUse with strong enzyme blockers."
ADULT = "Alfazine dose for gout, 50 years, 70 kg"


@pytest.fixture
def engine(drug):
    return drug(DOSAGE, uses="Indicated for gout.", forbids=FORBIDS)


def is_held(answer):
    return (answer.decision, " mg" in shown(answer), len(answer.plan.quick_replies)) == ("clarify", False, 1)


@pytest.mark.parametrize(
    "fact", ["had a stent last year", "takes Zorbix", "gravida 2", "K 6.1", "QTc 520", "already took 800 mg", "NYHA III", "no fever, angina", "not diabetic but has angina", "no spleen", "zorb blix zorb blix"]
)  # fmt: skip
def test_a_fact_that_has_no_place_in_the_source_holds_the_dose(engine, fact):
    answer = engine.answer(f"{ADULT}, {fact}")
    assert is_held(answer)
    assert answer.claims[0].text == "Cardiovascular disease."


@pytest.mark.parametrize(
    "question",
    ["Alfazine dose for gout, previous angina", "Alfazine dose, he uses a GTN spray", "Alfazine dose for gout, she is trying to conceive"],
)  # fmt: skip
def test_it_is_held_without_an_age_or_a_weight_too(engine, question):
    assert is_held(engine.answer(question))


@pytest.mark.parametrize(
    "words", ["could you kindly double check", "newly diagnosed, otherwise fit and well", "with fever", "no diabetes, asthma or allergies", "no cardiovascular disease", "creatinine 0.8 mg/dL"]
)  # fmt: skip
def test_words_that_say_nothing_against_it_do_not(engine, words):
    assert "4 mg/kg" in shown(engine.answer(f"{ADULT}, {words}"))


def test_the_asker_may_go_on_to_the_quoted_dose(engine):
    question = f"{ADULT}, has eczema"
    answer = talk(engine, question, engine.answer(question).plan.quick_replies[0])
    assert (answer.claims[0].text, calculated(answer)) == (DOSAGE, None)


@pytest.mark.parametrize(
    "turns",
    [
        ["She had a stent last year. What is alfazine for?", ADULT],
        ["What is alfazine for?", "he takes Zorbix", "and the dose for 70 kg?"],
        ["Alfazine dose for an adult with angina", "it's for gout"],
        [ADULT, "he has MG"],
        ["Alfazine dose adult", "she sleepwalked last time she took it", "so how much tonight?"],
        [ADULT, "sorry, that's pounds"],
        ["Alfazine dose, 50 years, 70 kg, has angina", "sorry, he is 52"],
    ],
)
def test_a_fact_from_an_earlier_turn_holds_it_too(engine, turns):
    assert is_held(talk(engine, *turns))


def test_an_earlier_question_is_no_fact(engine):
    assert calculated(talk(engine, "Can I drink grapefruit juice with alfazine?", ADULT)).startswith("280 mg")


@pytest.mark.parametrize(
    ("patient", "warning"),
    [
        ("12 weeks pregnant", "When pregnancy is detected, stop alfazine."),
        ("breastfeeding", "It passes into breast milk and may sedate the infant."),
        ("with cirrhosis", "Coma has occurred in patients with liver disease."),
        ("CrCl 20", "It accumulates in renal failure."),
    ],
)
def test_a_warning_on_the_patients_state_holds_it_in_any_words(drug, patient, warning):
    answer = drug(DOSAGE, more=f"## Warnings\n\n{warning}").answer(
        f"Alfazine dose, woman of 30 years, {patient}"
    )
    assert (is_held(answer), answer.claims[0].text) == (True, warning)


@pytest.mark.parametrize(
    ("name", "allergy", "has_dose"),
    [("Alfacillin", "amoxicillin", False), ("Cefalfazin", "penicillin", False), ("Alfazine", "penicillin", False), ("Alfathromycin", "penicillin", True)],
)  # fmt: skip
def test_an_allergy_passes_only_for_a_drug_known_to_be_of_another_class(drug, name, allergy, has_dose):
    engine = drug(DOSAGE, name=name, forbids="Hypersensitivity to this drug or its class.")
    assert (
        "4 mg/kg" in shown(engine.answer(f"{name} dose for an adult with a {allergy} allergy"))
    ) is has_dose


@pytest.mark.parametrize(
    ("dosage", "question", "first", "absent"),
    [
        ("The dose is 60 mg daily. Reduce it to 30 mg in patients with CrCl 15 to 50 mL/min, patients who weigh less than 60 kg, or patients who are taking zorbix.",
         "Alfazine dose for an adult of 55 kg", "30 mg", "60 mg"),
        ("For gout, give 3 mg daily.\n\nFor elderly or debilitated patients, give 1 mg daily.", "Alfazine dose for gout, 80 years old", "1 mg", "3 mg"),
        ("Give 20 mg daily, up to 40 mg daily.\n\nIn patients over 60 years the maximum is 20 mg daily.", "Alfazine dose, 80 years old", "maximum is 20", "40 mg"),
    ],
)  # fmt: skip
def test_a_lower_dose_for_this_patient_takes_the_usual_ones_place(drug, dosage, question, first, absent):
    answer = drug(dosage, uses="Indicated for gout.").answer(question)
    assert (first in answer.claims[0].text, absent in shown(answer)) == (True, False)


def test_an_injection_is_not_one_into_the_spinal_fluid(drug):
    assert " mg" not in shown(
        drug("Adults: 50 mg by injection.").answer("Alfazine intrathecal dose for an adult")
    )


def test_a_form_that_is_only_for_older_children_says_so(drug):
    only = "Viên nén chỉ phù hợp cho trẻ em trên 12 tuổi."
    answer = drug(f"{only}\n\nNgười lớn: Uống 60 mg.").answer("Alfazine cho bé 8 tuổi uống bao nhiêu?")
    assert (answer.claims[0].text, "60 mg" in shown(answer)) == (only, False)


def test_an_exception_among_the_contraindications_forbids_nothing(drug):
    forbids = (
        "Chống chỉ định để trị ho ở trẻ dưới 12 tuổi. Trẻ trên 12 tuổi có thể dùng liều như liều người lớn."
    )
    answer = drug("Trẻ em 12 - 18 tuổi: Uống 30 mg.", forbids=forbids).answer("Liều alfazine trẻ 14 tuổi")
    assert "30 mg" in answer.claims[0].text


def test_one_dose_for_two_illnesses_has_a_row_for_each(drug):
    dosage = "### Gout\n\n60 mg twice daily or 120 mg once daily.\n\n### Hives\n\n60 mg twice daily or 180 mg once daily."
    answer = drug(dosage, uses="Gout and hives.").answer("Alfazine dose")
    rows = [(row.scope, answer.claims[row.claim].text[:6]) for row in answer.plan.regimens.rows]
    assert rows == [("Gout", "60 mg "), ("Hives", "60 mg ")]


def test_sources_that_disagree_give_no_dose_to_a_patient_whom_they_forbid(tmp_path):
    texts = (monograph(f"Adults: {dose} mg once daily.", forbids="Asthma.") for dose in (5, 8))
    answer = engine_with(tmp_path, *texts).answer("Alfazine adult dose, she has asthma")
    assert (answer.claims[0].text, " mg" in shown(answer)) == ("Asthma.", False)


def test_a_clearance_below_every_band_does_not_get_the_usual_dose(drug):
    answer = drug(f"{DOSAGE}\n\nCrCl 15 to 29 mL/min: 2 mg/kg once daily.").answer(
        "Alfazine dose, adult, CrCl 9"
    )
    assert (is_held(answer), answer.claims[0].text) == (True, "CrCl 15 to 29 mL/min")


def test_a_medicine_is_no_indication_because_its_class_is_named_there(drug):
    engine = drug(f"{DOSAGE}\n\nHalve it in those taking valproate.", uses="An antiepileptic for seizures.")
    assert is_held(engine.answer("Alfazine dose, adult of 70 kg, on Depakote"))
