# ruff: noqa: E501  Each source reads best whole.
import pytest

from tests.ask.domains.drugs.monographs import calculated, shown


@pytest.mark.parametrize(
    ("dosage", "question", "first", "absent"),
    [
        ("Truyền tĩnh mạch: Người lớn, khởi đầu 5 - 7 mg/kg.\n\nTiêm vào khoang dưới màng nhện tủy sống: 1 mg/ngày cho người lớn.",
         "Alfazine tiêm tủy sống cho người lớn 70 kg liều bao nhiêu?", "1 mg/ngày", "7 mg/kg"),
        ("Trẻ em < 1 tháng tuổi: 2 mg/kg. Trẻ em 1 - 3 tháng tuổi: 2,5 mg/kg.\n\nTrẻ từ 1 đến 12 tuổi, cân nặng 16 - 23 kg: 45 mg mỗi lần.",
         "Liều alfazine cho trẻ 20 kg", "45 mg", "mg/kg"),
        ("Trẻ em cân nặng 40 kg trở lên: Dùng như liều người lớn.\n\nTrẻ sơ sinh cân nặng 2 kg trở lên: Tiêm tĩnh mạch, 50 mg/kg thể trọng/lần, 8 giờ/lần.\n\nNgười lớn: 250 - 500 mg/lần, 6 giờ/lần.",
         "Liều alfazine cho trẻ 12 tuổi 45 kg", "như liều người lớn", "50 mg/kg"),
        ("### Dosage in Adult Patients with Normal Renal Function\n\nInduction: 5 mg/kg every 12 hours.\n\nAdults with renal impairment: Adjust dosage based on creatinine clearance.",
         "Alfazine induction dose for 70 kg with CrCl 30", "Adjust dosage", "5 mg/kg"),
        ("### Medical Patients during Acute Illness\n\nThe recommended dose is 40 mg once a day.\n\n### Dose Reduction for Patients with Severe Renal Impairment\n\nProphylaxis in medical patients 30 mg once daily Inpatient treatment 1 mg/kg once daily.",
         "Alfazine prophylaxis dose for a 90 kg medical inpatient", "40 mg once a day", "once daily"),
        ("*Bệnh vảy nến, viêm khớp vảy nến*:\n\n- Uống mỗi ngày 2,5 mg liên tục 5 ngày.\n\nPhác đồ hàng tuần ít độc cho gan hơn. *Viêm khớp dạng thấp*: Uống 7,5 mg mỗi tuần 1 lần.",
         "Liều alfazine trong viêm khớp dạng thấp?", "7,5 mg mỗi tuần", "vảy nến"),
        ("*Uống:* Trẻ em 2 - 4 tuổi: 180 mg.\n\n*Đường trực tràng:* Trẻ em 1 - 3 tháng tuổi: 30 mg/kg một liều duy nhất. Trẻ em 3 tháng - 6 tuổi: 40 mg/kg một liều duy nhất.",
         "Bé 3 tuổi 14 kg uống alfazine liều bao nhiêu?", "180 mg", "mg/kg"),
        ("Trẻ 2 - 4 tuổi: 180 mg; Trẻ 4 - 6 tuổi: 240 mg.", "Liều alfazine cho bé 4 tuổi", "240 mg", "180 mg"),
        ("For patients under 65 years of age the dose is 30 mg. For patients 65 years and older, renally impaired patients and patients less than 50 kg, the dose is 15 mg.",
         "Alfazine dose for a 78 year old", "15 mg", "30 mg"),
        ("Take 40 mg daily. In patients taking valproate, take 10 mg daily.", "Alfazine dose if already on valproate", "10 mg", "40 mg"),
        ("Take 40 mg daily. In moderate hepatic impairment take 20 mg daily. In severe hepatic impairment take 10 mg daily.", "Alfazine dose, Child-Pugh C", "10 mg", "20 mg"),
        ("Take 10 mg daily. The maximum is 40 mg daily. In patients over 60 years of age the maximum is 20 mg daily.", "Max alfazine dose for my 72 year old mother", "20 mg daily", "XXX"),
    ],
)  # fmt: skip
def test_the_regimen_that_fits_leads_and_an_excluded_one_is_not_shown(drug, dosage, question, first, absent):
    answer = drug(dosage).answer(question)
    assert (first in answer.claims[0].text, absent in shown(answer), calculated(answer)) == (
        True,
        False,
        None,
    )


@pytest.mark.parametrize(
    ("forbids", "dosage", "question"),
    [
        ("Alfazine is contraindicated for all children younger than 12 years of age.", "Children: 1 mg/kg daily.", "Alfazine dose for an 8 year old, 25 kg"),
        ("Chống chỉ định giảm đau cho tất cả các trẻ em (dưới 18 tuổi) thực hiện cắt amiđan.", "Trẻ em 12 - 18 tuổi, uống 30 - 60 mg cách nhau 6 giờ để giảm đau.", "Trẻ 14 tuổi vừa cắt amidan, liều alfazine giảm đau?"),
        ("Không được tiêm tĩnh mạch, động mạch hoặc dưới da.", "Người lớn: Uống 25 mg.", "Alfazine tiêm tĩnh mạch được không?"),
        ("Ba tháng cuối của thai kỳ.", "Người lớn: Uống 25 mg.", "Thai 34 tuần uống alfazine được không?"),
        ("Phản ứng phản vệ trong lần điều trị trước với bất cứ một penicilin hoặc cephalosporin nào.", "Người lớn: Uống 25 mg.", "Dị ứng penicillin có dùng được alfazine không?"),
        ("Người bệnh bị hen, suy gan hoặc suy thận (mức lọc cầu thận dưới 30 ml/phút).", "Người lớn: Uống 25 mg.", "Liều alfazine cho người bị hen"),
        ("Người bệnh bị hen, suy gan hoặc suy thận (mức lọc cầu thận dưới 30 ml/phút).", "Người lớn: Uống 25 mg.", "Liều alfazine, ClCr 20"),
        ("Asthma, children under 2 years, pregnant women.", "Children: 1 mg/kg daily.", "Alfazine dose for a 9 month old, 8 kg"),
        ("Concomitant use of nitrates.", "Adults: 1 mg/kg daily.", "Alfazine dose for a man of 70 kg taking nitroglycerin"),
    ],
)  # fmt: skip
def test_what_forbids_comes_first_and_no_dose_follows(drug, forbids, dosage, question):
    answer = drug(dosage, forbids=forbids).answer(question)
    assert (answer.claims[0].text, " mg" in shown(answer)) == (forbids, False)


def test_a_contraindication_for_others_forbids_nothing(drug):
    engine = drug(
        "Children: 1 mg/kg daily.",
        forbids="Children under 2 years. Severe renal impairment. Ba tháng cuối của thai kỳ.",
    )
    assert calculated(engine.answer("Alfazine dose for a 6 year old of 20 kg, no kidney disease")).startswith(
        "20 mg"
    )


def test_not_established_forbids_from_any_section(drug):
    more = "## Use in specific populations\n\nSafety in pediatric patients below the age of 6 years has not been established."
    engine = drug("Pediatric patients: 1 mg/kg daily.", more=more)
    young, older = (engine.answer(f"Alfazine dose for a {years} year old of 20 kg") for years in (5, 6))
    assert (young.decision, young.claims[0].text[:6], calculated(young)) == ("abstain", "Safety", None)
    assert calculated(older).startswith("20 mg")


@pytest.mark.parametrize(
    "question",
    [
        "Alfazine dose for scabies",
        "Alfazine IV dose",
        "Alfazine dose for a newborn",
        "Alfazine dose for my dog",
    ],
)
def test_no_dose_stands_in_for_another_use_route_or_patient(drug, question):
    answer = drug("Adults: 20 mg orally.\n\nChildren: 10 mg orally.", uses="Indicated for gout.").answer(
        question
    )
    assert (answer.decision, " mg" in shown(answer)) == ("abstain", False)


def test_what_was_not_mentioned_counts_as_absent_and_the_answer_says_so(drug):
    answer = drug("Adults: 40 mg daily.\n\nRenal impairment: 10 mg daily.").answer(
        "Alfazine dose for an adult"
    )
    assert (shown(answer).count(" mg"), answer.plan.limitation) == (
        1,
        "The source has other doses for kidney impairment.",
    )


def test_the_tail_of_a_table_that_ran_together_is_not_quoted(drug):
    dosage = (
        "Table 1. Escalation Regimen In Patients TAKING Valproate In Patients NOT TAKING Valproate Weeks 1 and 2 25 mg every other day "
        "25 mg every day Weeks 3 and 4 25 mg every day 50 mg/day Week 5 onward Increase by 25 to 50 mg/day every 1 to 2 weeks. "
        "Increase by 50 mg/day every 1 to 2 weeks. Usual maintenance dose 100 to 200 mg/day with valproate alone."
    )
    answer = drug(dosage).answer("Alfazine starting dose if already on valproate")
    assert (answer.claims, answer.reason) == ([], "quarantined")


def test_a_toxic_dose_is_not_answered_with_a_treatment_dose(drug):
    more = "## Quá liều và xử trí\n\nTử vong đã xảy ra với liều thấp 7 mg. Liều gây độc khoảng 10 mg."
    answer = drug(
        "Liều ban đầu là 1 mg. Đợt uống mới phải cách 3 ngày vì thuốc có thể gây độc.", more=more
    ).answer("Liều gây độc của alfazine là bao nhiêu?")
    assert ("10 mg" in shown(answer), "là 1 mg" in shown(answer)) == (True, False)


def test_a_brand_is_not_read_as_a_salt(drug):
    engine = drug(
        "Người lớn: Uống 200 mg.", more="## Tên thương mại\n\n*Advelfen 400; Alfazine Stada; Nuvofen.*"
    )
    assert engine.answer("Liều alfazine cho người lớn").plan.lead == "Alfazine (đường uống), cho người lớn:"


def test_a_frequency_heading_that_runs_in_governs_what_follows(drug):
    more = "## Tác dụng không mong muốn (ADR)\n\n*Thường gặp, ADR >1/100*\n\nTiêu hóa: Táo bón.\n\n*Hiếm gặp, ADR < 1/1 000* Dị ứng: Phản ứng phản vệ.\n\nThần kinh: Co giật."
    first = drug("Uống 1 mg.", more=more).answer("Alfazine có gây co giật không?").claims[0]
    assert (first.text, first.context[0]) == ("Thần kinh: Co giật.", "Hiếm gặp, ADR < 1/1 000")


@pytest.mark.parametrize(
    ("dosage", "question", "first"),
    [
        ("Take 20 mg daily, up to a maximum of 40 mg daily.\n\nThe maximum for patients over 60 years of age, patients with hepatic impairment, and for poor metabolizers is 20 mg daily.",
         "alfazine max dose in elderly", "is 20 mg"),
        ("Children: 10 mg/kg daily.\n\n### Renal impairment\n\nIf creatinine clearance is below 30 mL/min, halve the dose.",
         "Alfazine dose, 5 years, 18 kg, creatinine 310 umol/L", "halve"),
        ("### Gout\n\nGive 6 mg daily.\n\n### Gout: laboratory values\n\nIf the platelet count falls, reduce the dose to 4 mg.", "Alfazine dose for gout", "6 mg"),
        ("Người lớn: Uống 1 mg mỗi giờ.\n\nĐiều trị xơ gan: Mỗi ngày 1 mg.\n\nLiều lượng ở người suy thận và suy gan: Phải thận trọng. Nếu thanh thải creatinin 35 - 50 ml/phút, uống 0,6 mg/ngày.",
         "Liều alfazine khi thanh thải creatinin 40 ml/phút", "0,6 mg"),
        ("Uống 200 mg.\n\n### Thuốc mỡ\n\nBôi lên tổn thương 5 lần mỗi ngày.", "thuốc mỡ alfazine bôi ngày mấy lần", "5 lần"),
    ],
)  # fmt: skip
def test_what_is_said_for_this_case_leads(drug, dosage, question, first):
    answer = drug(dosage).answer(question)
    assert (first in answer.claims[0].text, calculated(answer)) == (True, None)


def test_an_adults_weeks_of_gestation_are_a_pregnancy(drug):
    answer = drug("Adults: 4 mg/kg daily.", forbids="Pregnancy.").answer(
        "Alfazine dose, 29 y, 68 kg, 22 weeks gestation"
    )
    assert (answer.decision, shown(answer).strip()) == ("abstain", "Contraindications Pregnancy.")


def test_a_like_indication_does_not_stand_in_for_one_that_has_no_dose_at_this_age(drug):
    dosage = "### Chemotherapy-induced nausea\n\nChildren 6 months to 17 years: 150 mcg/kg.\n\n### Postoperative nausea\n\nChildren 2 years and over: 100 mcg/kg."
    engine = drug(dosage, uses="Chemotherapy-induced nausea; postoperative nausea.")
    answer = engine.answer("Alfazine for postoperative nausea, 14 months, 10 kg")
    assert (answer.decision, "mcg" in shown(answer)) == ("abstain", False)


BY_AGE = "Adults under 65 years: 4 mg/kg once daily.\n\nAdults 65 years and over: 2 mg/kg once daily."


@pytest.mark.parametrize("patient", ["79 y 80 kg", "79 years, 80 kg", "79 yrs weighing 80 kg"])
def test_years_that_a_dose_is_asked_for_are_an_age(drug, patient):
    assert "160 mg" in calculated(drug(BY_AGE).answer(f"Alfazine dose for {patient}"))


def test_years_on_a_drug_are_no_age(drug):
    answer = drug("Children under 12 years: 1 mg/kg once daily.\n\nAdults: 4 mg/kg once daily.").answer(
        "Alfazine dose, has been on it for 5 years, 80 kg"
    )
    assert "80 mg" not in (calculated(answer) or "")


def test_months_that_may_be_an_age_stop_a_calculation(drug):
    engine = drug("Children: 4 mg/kg once daily.")
    assert "36 mg" in calculated(engine.answer("Alfazine dose, child 9 kg"))
    assert calculated(engine.answer("Alfazine dose in a child, for 10 months 9 kg")) is None


def test_tenths_of_a_kilogram_count_no_doses(drug):
    assert "85 mg" in calculated(
        drug("Children: 10 mg/kg once daily.").answer("Alfazine bé 8 tháng 8kg5 liều bao nhiêu")
    )


TABLE = """| Indication | Age | Loading dose | Maintenance dose | Maximum daily dose |
|---|---|---|---|---|
| Gout | 2 to 11 years | 6 mg/kg | 3 mg/kg once daily | 200 mg |
| Gout | 12 years and older | 4 mg/kg | 2 mg/kg once daily* | 300 mg |
| Prophylaxis | 2 years and older | None | 1 mg/kg once daily | 50 mg |

\\* Patients taking rifampicin need 3 mg/kg once daily."""


@pytest.mark.parametrize(
    ("dosage", "question", "figure"),
    [
        (TABLE, "Alfazine loading dose for gout, 7 years, 24 kg", "144 mg"),
        (TABLE, "Alfazine maintenance dose for gout, 45 years, 80 kg", "160 mg"),
        (TABLE, "Alfazine maintenance dose for gout, 45 years, 80 kg, on rifampin", None),
        ("Trẻ em từ 6 tháng: uống 0,25 mg/kg/ngày.", "Liều alfazine cho bé 4 tuổi 16 kg", "4 mg"),
        ("### Thiếu niên\n\nTrẻ 3 - 16 tuổi: Uống 0,4 mg/kg mỗi tuần 1 lần. Không dùng hằng ngày.", "Liều alfazine cho trẻ 10 tuổi 30 kg", "12 mg"),
    ],
)  # fmt: skip
def test_another_rows_limit_or_anothers_footnote_does_not_withhold_a_dose(drug, dosage, question, figure):
    result = calculated(drug(dosage, uses="Gout.").answer(question))
    assert figure in result if figure else result is None


def test_the_usual_route_is_not_named_over_anothers_dose(drug):
    engine = drug("Người lớn: Uống 200 mg. Trẻ em: Uống 100 mg.\n\nNgười lớn: Tiêm bắp 50 mg.")
    assert "uống" not in engine.answer("Liều alfazine tiêm bắp cho người lớn").plan.lead


def test_a_strength_or_a_gene_variant_is_no_regimen(drug):
    engine = drug(
        "Dạng bào chế 60mg, 120mg chỉ phù hợp cho người lớn. Biến thể 1639G>A.\n\nUống 30 mg mỗi ngày."
    )
    plan = (answer := engine.answer("Liều alfazine")).plan
    assert (answer.claims[0].text, plan.regimens) == ("Uống 30 mg mỗi ngày.", None)


def test_the_section_on_interactions_leads_when_no_other_drug_is_named(drug):
    more = "## Precautions\n\nConcomitant disease is common.\n\n## Drug interactions\n\nAspirin raises its level."
    assert (
        "Aspirin" in drug("Take 5 mg.", more=more).answer("What does alfazine interact with?").claims[0].text
    )


def test_an_illness_from_an_earlier_turn_still_forbids(drug):
    engine = drug("Adults: 20 mg/kg daily.", forbids="Myasthenia gravis.")
    first = engine.answer("My patient has myasthenia gravis. What is alfazine for?")
    answer = engine.answer("dose for an adult of 60 kg?", first.conversation)
    assert (answer.decision, answer.claims[0].text) == ("abstain", "Myasthenia gravis.")


@pytest.mark.parametrize(
    ("dosage", "forbids", "question", "first"),
    [
        ("Người lớn: 15 mg/kg.", "Dị ứng penicilin.", "Liều alfazine người lớn 60 kg, từng sốc phản vệ với amoxicillin", "penicilin"),
        ("### Meningitis\n\n20 mg/kg daily.\n\n### Cellulitis\n\n8 mg/kg daily.", "", "Alfazine dose, adult 70 kg, cellulitis, meningitis ruled out", "8 mg"),
        ("Adults: 8 mg daily.\n\nIn patients over 75 years do not exceed 4 mg daily.", "", "Alfazine dose for an 82 year old", "4 mg"),
    ],
)  # fmt: skip
def test_what_changes_the_usual_dose_leads(drug, dosage, forbids, question, first):
    assert first in drug(dosage, forbids=forbids).answer(question).claims[0].text


def test_no_regimen_follows_a_contraindication_that_applies(drug):
    engine = drug("Trẻ trên 12 tuổi có thể dùng liều như liều người lớn.", forbids="Trẻ em cắt amidan.")
    answer = engine.answer("trẻ vừa cắt amidan dùng alfazine được không")
    assert ("amidan" in answer.claims[0].text, "người lớn" in shown(answer)) == (True, False)
