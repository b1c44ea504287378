# ruff: noqa: E501, RUF001  Each source and answer reads best whole, with its own signs.
import pytest

from tests.ask.domains.drugs.monographs import calculated, engine_with, monograph, shown
from tests.ask.libraries import said, talk


@pytest.mark.parametrize(
    ("dosage", "patient", "text"),
    [
        ("Children: 10 mg/kg once daily. Do not exceed 300 mg per day.", "a child of 20 kg",
         "200 mg once daily: 20 kg × 10 mg/kg = 200 mg, within the stated maximum (300 mg per day)."),
        ("Children: 10 mg/kg once daily. Do not exceed 300 mg per day.", "a child of 35 kg",
         "300 mg once daily: 35 kg × 10 mg/kg = 350 mg, capped at the stated maximum (300 mg per day)."),
        ("Children: 10 mg/kg/day to 15 mg/kg/day, up to 400 mg/day.", "a child of 30 kg",
         "300–400 mg a day: 30 kg × 10 mg/kg/day to 15 mg/kg = 300–450 mg, capped at the stated maximum (400 mg/day)."),
        ("Children: 20 mcg/kg per dose, not to exceed 0.5 mg per dose.", "a child of 66 lb",
         "500 mcg a dose: 29.9 kg × 20 mcg/kg = 598 mcg, capped at the stated maximum (0.5 mg)."),
        ("Children: 15 mg/kg as a single dose. Inject no more than 50 mg per minute.", "a child of 20 kg",
         "300 mg as a single dose: 20 kg × 15 mg/kg = 300 mg."),
        ("Adults: 20 mg/kg daily; children: 5 mg/kg daily.", "a child of 10 kg", "50 mg a day: 10 kg × 5 mg/kg = 50 mg."),
        ("Children under 20 kg: 8 mg/kg daily. Children 20 kg or more: 6 mg/kg daily.", "a child of 20 kg",
         "120 mg a day: 20 kg × 6 mg/kg = 120 mg."),
        ("In children the total daily dose is 30 mg/kg orally in 3 divided doses for 7 days.", "a 4 year old, 16 kg",
         "480 mg a day, in 3 divided doses, for 7 days, by mouth: 16 kg × 30 mg/kg = 480 mg."),
        ("Children: 6 mg/kg on the first day, followed by 3 mg/kg once daily.", "a child of 20 kg",
         "120 mg on the first day, to start: 20 kg × 6 mg/kg = 120 mg. Then 60 mg once daily: 20 kg × 3 mg/kg = 60 mg."),
        ("The dose for adults is 8 mg per kg as a single infusion. One more infusion may be given. Doses exceeding 800 mg per infusion are not recommended.", "an adult of 120 kg",
         "800 mg as a single infusion, by injection: 120 kg × 8 mg per kg = 960 mg, capped at the stated maximum (800 mg)."),
        ("### Adults\n\n250 mg every 6 hours. The maximum dose is 4 grams daily.\n\n### Pediatric Patients\n\nThe daily dose is 75 to 100 mg/kg in equally divided doses.", "a 12-year-old, 55 kg",
         "4000 mg a day, in equally divided doses: 55 kg × 75 to 100 mg/kg = 4125–5500 mg, capped at the maximum for adults (4 grams daily)."),
    ],
)  # fmt: skip
def test_a_dose_by_weight_begins_with_its_result_and_keeps_its_limits(drug, dosage, patient, text):
    answer = drug(dosage).answer(f"Alfazine dose for {patient}")
    assert (answer.claims[0].text, answer.claims[0].kind, answer.plan.mode) == (text, "inferred", "inference")


@pytest.mark.parametrize(
    ("dosage", "question", "begins", "absent"),
    [
        ("Liều tiêm truyền tĩnh mạch ở người suy thận như sau:\n\n| Độ thanh thải creatinin (ml/phút) | Cách dùng |\n|-|-|\n| 25 - 50 | 10 mg/kg, cách nhau 12 giờ |\n| 10 - 25 | 10 mg/kg, cách nhau 24 giờ |\n| < 10 | 5 mg/kg, cách nhau 24 giờ |",
         "Liều alfazine cho bệnh nhân 60 kg, ClCr 15 ml/phút?", "600 mg cách nhau 24 giờ", "12 giờ"),
        ("### Pediatric Patients\n\nFor serious infections other than meningitis, the total daily dose is 50 mg/kg.\n\nIn the treatment of meningitis, the dose is 100 mg/kg.",
         "Alfazine dose for meningitis in a child of 20 kg", "2000 mg", "50 mg/kg"),
        ("Trẻ em cân nặng < 10 kg: 10 mg/kg cách 4 - 6 giờ/lần; tối đa 30 mg/kg/24 giờ.",
         "Liều alfazine cho trẻ 8 kg?", "80 mg cách 4 - 6 giờ/lần: 8 kg × 10 mg/kg = 80 mg; tối đa 240 mg (3 liều) trong 24 giờ", "= 40 mg"),
        ("### Adult Dosage\n\nIn STEMI the dose is 1 mg/kg every 12 hours. Reduce the dosage in patients ≥75 years of age.\n\n### Geriatric Patients\n\nFor acute ST-segment elevation myocardial infarction in patients ≥75 years of age, give 0.75 mg/kg every 12 hours.",
         "Alfazine STEMI dose for an 82 year old, 70 kg", "52.5 mg every 12 hours", "is 1 mg/kg"),
        ("*Trẻ em:*\n\n3 tháng - 12 tuổi: Liều thường tính theo diện tích cơ thể.\n\nNhiễm HSV: 250 mg/m2, cách 8 giờ/lần.\n\nTrẻ sơ sinh cho tới 3 tháng tuổi:\n\nNhiễm HSV lan tỏa: 20 mg/kg/lần, cách 8 giờ/lần, cho trong 14 ngày.",
         "Liều alfazine cho trẻ sơ sinh 3 kg nhiễm HSV lan tỏa", "60 mg cách 8 giờ/lần, trong 14 ngày", "250 mg"),
        ("Trẻ từ 2 đến 18 tuổi bắt đầu từ liều 200 microgram/kg (tối đa 10 mg) một tuần 1 lần.",
         "Liều alfazine cho trẻ 15 tuổi 60 kg", "10 mg một tuần 1 lần", "10000"),
        ("Trẻ em: Uống 0,6 mg/kg hoặc tiêm bắp 1,1 mg/kg.", "alfazine tiem bap cho tre 20 kg lieu bao nhieu", "22 mg", "0,6"),
        ("Tiêm bắp 25 - 100 mg/lần đối với người lớn và liều 1,1 mg/kg đối với trẻ em.", "Liều alfazine cho trẻ 20 kg", "22 mg", "100 mg"),
        ("| Age | Treatment | Prophylaxis |\n|-|-|-|\n| 1 to 5 years | 4 mg/kg twice daily | 2 mg/kg once daily |\n| 6 to 12 years | 3 mg/kg twice daily | 1 mg/kg once daily |",
         "Alfazine prophylaxis dose, 7 years old, 25 kg", "25 mg once daily", "twice"),
        ("Children:\n\n- Loading dose: 10 mg/kg as a single dose.\n- Maintenance dose: 2 mg/kg every 12 hours.",
         "Alfazine maintenance dose for a child of 20 kg", "40 mg every 12 hours", "10 mg/kg"),
    ],
)  # fmt: skip
def test_only_the_regimen_that_fits_is_calculated_or_quoted(drug, dosage, question, begins, absent):
    answer = drug(dosage).answer(question)
    assert (calculated(answer) or "").startswith(begins)
    assert absent not in shown(answer)


CHILD = "Alfazine dose for a 6 year old of 20 kg"


@pytest.mark.parametrize(
    ("dosage", "question", "why"),
    [
        ("Children: 5 mg/kg daily.", CHILD + ", is 250 mg right?", "“250 mg”"),
        ("Children: 5 mg/kg daily.", CHILD + ", creatinine 0.9", "kidney impairment"),
        ("Children: 5 mg/kg daily.", CHILD + " with CrCl 20", "kidney impairment"),
        ("Children: 5 mg/kg daily.", "Alfazine dose for a 17 year old of 300 kg", "do not seem to agree"),
        ("Children with a central line: 5 mg/kg daily.", CHILD, "“central line”"),
        ("For severe infections in children, give 5 mg/kg daily.", CHILD, "“severe”"),
        ("Children: 5 mg/kg orally or 2 mg/kg intravenously.", CHILD, "more than one regimen"),
        ("Children: 5 mg/kg every 12 hours or 8 mg/kg once daily.", CHILD, "more than one regimen"),
        ("Children: 5 mg/kg daily. Stop short of 80 mg.", CHILD, "No dose was calculated"),
        ("Children: 5 mg/kg daily. The ceiling is seventy-five milligrams.", CHILD, "could not be read"),
        ("Children: 5 mg/kg daily (40 to 80 mg).", CHILD, "“40 to 80 mg”"),
        ("Children: 5 mg/kg daily, at most 100 mg/m2.", CHILD, "could not be read"),
        ("Children: 15 mg/kg every 6 hours (maximum 1 g daily).", CHILD, "“1 g daily”"),
        ("Children under 8 years: 8 mg/kg daily. Children 8 years or older: 6 mg/kg daily. Do not exceed 100 mg daily.", CHILD, "“100 mg daily”"),
        ("Adults: 50 mg once daily.\n\nChildren: 5 mg/kg once daily.", CHILD, "dose for adults"),
        ("In children, 5 mg/kg has been used.", CHILD, "plain regimen"),
        ("Children: 5 mg/kg daily. Dose by ideal body weight.", CHILD, "ideal weight"),
        ("Ở người béo phì, liều phải tính theo cân nặng lý tưởng để tránh quá liều.\n\nNgười lớn: 10 mg/kg/lần, cách 8 giờ/lần.", "Liều alfazine cho người béo phì 120 kg", "cân nặng lý tưởng"),
        ("Trẻ em: Uống 1,125 mg/kg, ngày 1 lần.", "Liều alfazine cho trẻ 20 kg", "“1,125 mg/kg” có thể đọc theo hai cách"),
        ("Children 2 to 11 years: 5 mg/kg daily.", "Alfazine dose for a child of 12 kg", "“Children 2 to 11 years”"),
    ],
)  # fmt: skip
def test_what_is_not_understood_withholds_the_calculation_and_says_why(drug, dosage, question, why):
    answer = drug(dosage).answer(question)
    assert calculated(answer) is None
    assert why in " ".join([*answer.plan.warnings, answer.plan.limitation])


@pytest.mark.parametrize(
    "dosage",
    [
        "Children: up to 30 mg/kg daily.",
        "Children: give nivolumab 3 mg/kg first.",
        "Children: give zorbix 3 mg/kg daily.",
        "Children: increase by 5 mg/kg each week.",
        "Children: at least 5 mg/kg daily.",
        "Children should not receive 5 mg/kg.",
    ],
)
def test_a_limit_a_step_or_another_drugs_rate_is_no_regimen(drug, dosage):
    assert calculated(drug(dosage).answer(CHILD)) is None


def test_a_calculation_cites_its_premises_and_shows_the_contraindications(drug):
    dosage = "Children:\n\n- Give 10 mg/kg once daily.\n- Take it with food.\n- The daily total must not exceed 250 mg."
    answer = drug(dosage, forbids="Porphyria.").answer("Alfazine for a child of 30 kg")
    assert answer.claims[0].text.startswith("250 mg once daily")
    assert [c.quote for c in answer.claims[0].citations] == [
        "Give 10 mg/kg once daily.",
        "The daily total must not exceed 250 mg.",
    ]
    assert "Porphyria." in [
        answer.claims[n].text for group in answer.plan.groups if group.role == "limits" for n in group.claims
    ]


def test_two_documents_with_different_rates_give_no_calculation(tmp_path):
    engine = engine_with(tmp_path, *(monograph(f"Children: {rate} mg/kg once daily.") for rate in (5, 8)))
    answer = engine.answer(CHILD)
    assert (answer.decision, calculated(answer)) == ("conflict", None)


def test_choosing_a_row_leads_to_its_calculation(drug):
    engine = drug(
        "### Children\n\nOtitis: 5 mg/kg twice daily.\n\nMeningitis: 20 mg/kg twice daily.",
        uses="Otitis and meningitis.",
    )
    listed = engine.answer(CHILD)
    assert ([row.scope for row in listed.plan.regimens.rows], calculated(listed)) == (
        ["Otitis", "Meningitis"],
        None,
    )
    for reply in (listed.plan.regimens.rows[1].reply, "the second one", "2", "it's for meningitis"):
        answer = talk(engine, CHILD, reply)
        assert (calculated(answer)[:18], "5 mg/kg" in said(answer)) == ("400 mg twice daily", False), reply


def test_the_patient_is_all_that_the_conversation_has_said(drug):
    engine = drug(
        "Adults: 1 mg/kg every 12 hours.\n\nCrCl below 30 mL/min: 1 mg/kg once daily.\n\nChildren: 2 mg/kg every 12 hours."
    )
    first = "Alfazine dose for an adult of 80 kg"
    assert calculated(talk(engine, first, "his CrCl is 22")).startswith("80 mg once daily")
    assert calculated(talk(engine, first, "his CrCl is 22", "what is it for?", "and the dose?")).startswith(
        "80 mg once daily"
    )
    assert calculated(talk(engine, first, "sorry, 70 kg not 80")).startswith("70 mg every 12 hours")
    assert calculated(talk(engine, first, "his CrCl is 22", "what about a child of 20 kg?")).startswith(
        "40 mg every 12"
    )
    assert calculated(talk(engine, first, "what about a 3 year old?")) is None
