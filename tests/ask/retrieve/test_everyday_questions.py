"""Questions in a patient's own words, on a label that is full of near misses."""

import pytest

from tests.ask.libraries import engine_of, said, write_records

LABELS = [
    (
        "Velotrazine",
        {
            "Indications and usage": "Velotrazine is indicated for hypertension.",
            "Dosage and administration": (
                "2.1 Switching\nVelotrazine should be stopped before linezolid is started. "
                "Do not start it until two weeks after stopping linezolid.\n"
                "2.2 Adults\nThe starting dose is 10 mg once daily in the morning. "
                "It may be doubled if the blood pressure is still above the goal at the next two visits. "
                "Measure the blood pressure while the patient is seated, and again on standing. "
                "The full effect is seen within two weeks. "
                "A gradual reduction rather than abrupt cessation is recommended."
            ),
            "Warnings and precautions": (
                "Hepatitis has been reported, most often in the first three months of treatment. "
                "Measure the enzymes before the first dose, and whenever jaundice appears. "
                "Alopecia has been reported, and was reversible in most of those who had it. "
                "Fasting glucose may increase. Prolonged use may cause fractures."
            ),
            "Drug interactions": (
                "7.1 Phenytoin\nThe elimination half-life of phenytoin is prolonged.\n"
                "7.2 Inhibitors\nMonitor for edema when it is given with CYP3A inhibitors.\n"
                "7.3 Depressants\nAlcohol deepens sedation.\n7.4 Juice\nGrapefruit can raise its levels.\n"
                "7.5 Diet\nThe vitamin K in food may weaken it."
            ),
            "Storage": "Store at room temperature.",
            "Description": "Each tablet contains starch and lactose.",
        },
    ),
    (
        "Corvaxamide",
        {
            "Indications and usage": "Corvaxamide is indicated for angina.",
            "Dosage and administration": (
                "Take 5 mg once daily. Take it on an empty stomach. Swallow whole and do not crush."
            ),
            "Contraindications": "Corvaxamide is contraindicated in reflux esophagitis.",
            "Clinical pharmacology": "It is metabolized in the liver. Its half-life is 9 hours.",
        },
    ),
]


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("labels")
    return engine_of(folder, write_records(folder / "labels.jsonl", *LABELS))


@pytest.mark.parametrize(
    ("question", "first"),
    [
        ("how do i stop taking velotrazine", "A gradual reduction"),
        ("can i quit velotrazine cold turkey", "A gradual reduction"),
        ("how long does it take for velotrazine to kick in", "The full effect"),
        ("when will velotrazine start to work", "The full effect"),
        ("can velotrazine make my hair fall out", "Alopecia"),
        ("does velotrazine raise blood sugar", "Fasting glucose"),
        ("what are the long term effects of velotrazine", "Prolonged use"),
        ("can i have a glass of wine with velotrazine", "Alcohol"),
        ("side effects of velotrazine with alcohol", "Alcohol"),
        ("what foods should i avoid with velotrazine", "The vitamin K"),
        ("velotrazine and cabbage?", "The vitamin K"),
        ("is corvaxamide good for heartburn", "Corvaxamide is contraindicated"),
        ("velotrazine: what does grapefruit do?", "Grapefruit"),
        ("is there lactose in velotrazine", "Each tablet"),
    ],
)
def test_what_was_asked_comes_first(engine, question, first):
    assert engine.consider(question).answer.claims[0].text.startswith(first)


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ("is it ok to crush corvaxamide pills", "do not crush"),
        ("can i cut my corvaxamide in half", "Swallow whole"),
        ("do i need to eat before taking corvaxamide", "empty stomach"),
        ("how long does corvaxamide stay in your system", "9 hours"),
        ("how long does it take for corvaxamide to wear off", "9 hours"),
        ("can i quit velotrazine cold turkey", "gradual reduction"),
    ],
)
def test_it_is_whole_where_the_source_says(engine, question, words):
    answer = engine.consider(question).answer
    assert answer.decision == "answer"
    assert words in said(answer)


@pytest.mark.parametrize(
    "question",
    [
        "can i take velotrazine on an empty stomach",
        "when does velotrazine expire",
        "is there gluten in velotrazine",
        "which is better velotrazine or corvaxamide",
    ],
)
def test_it_is_partial_where_the_source_only_comes_near(engine, question):
    answer = engine.consider(question).answer
    assert answer.decision == "partial"
    assert answer.plan.limitation or answer.plan.warnings


@pytest.mark.parametrize(
    "question",
    [
        "is it ok to crush velotrazine pills",
        "what is the half life of velotrazine",
        "does velotrazine cause swollen ankles",
        "does velotrazine make you sleepy",
    ],
)
def test_text_on_something_else_is_no_evidence(engine, question):
    answer = engine.consider(question).answer
    assert (answer.decision, answer.reason, answer.claims) == ("abstain", "not_in_source", [])


def test_the_usual_dose_leads_though_the_section_opens_with_much_else(library_of):
    dosage = (
        "2.1 Individualized Dosing\nThe dosage must be individualized for each patient. See a guideline.\n"
        "2.2 Target Ranges\nAn index above 4.0 gives no further benefit. Keep it between 2.0 and 3.0.\n"
        "2.3 Initial and Maintenance Dosing\nThe right start varies widely. "
        "The initial dose is usually 2 to 5 mg once daily. "
        "Typical maintenance doses are 2 to 10 mg once daily."
    )
    answer = library_of(("Alfazine", {"Dosage and administration": dosage})).answer(
        "What is the usual dose of alfazine?"
    )
    assert ("2 to 5 mg" in answer.claims[0].text, "2 to 10 mg" in answer.claims[1].text) == (True, True)


@pytest.mark.parametrize(
    ("section", "text", "question"),
    [
        ("Patient information", "Store Alfazine tablets at 20°C to 25°C.", "How should alfazine be stored?"),
        ("Precautions", "Check liver enzymes every 6 months.", "What monitoring does alfazine need?"),
        ("Precautions", "Stop treatment if the platelet count falls.", "When must alfazine stop?"),
        ("Warnings", "Sleep-walking has been reported.", "sleepwalking on alfazine"),
        ("Warnings", "Rest [see Dosage (2) and avoid alcohol [see Pharmacology (12)].", "alfazine and wine"),
        ("Warnings", "Anemia has been reported.", "alfazine anaemia"),
        ("Warnings", "Pulmonary fibrosis has been reported.", "alfazine and lungs?"),
    ],
)
def test_the_whole_document_is_searched_before_nothing_is_found(library_of, section, text, question):
    engine = library_of(("Alfazine", {"Dosage and administration": "Take 5 mg daily.", section: text}))
    assert engine.answer(question).claims[0].text == text


def test_an_item_is_shown_after_its_stem(library_of):
    warnings = (
        "Severe liver damage may occur if you\n- take more than the label says\n- drink alcohol every day"
    )
    answer = library_of(("Alfazine", {"Warnings": warnings})).answer("alfazine and beer")
    shown = " ".join([*answer.claims[0].context, *(claim.text for claim in answer.claims[:2])])
    assert shown.index("Severe liver damage") < shown.index("drink alcohol")


def test_a_fact_that_the_highlights_repeat_is_said_once(library_of):
    fact = "Alfazine may cause a painful swelling of the tendons"
    sections = {
        "Warnings": f"{fact} (5.1).",
        "Warnings and precautions": f"{fact} [see Adverse Reactions (6)].",
    }
    assert said(library_of(("Alfazine", sections)).answer("alfazine tendon")).count(fact) == 1


def test_a_vietnamese_word_is_not_found_in_one_with_other_diacritics(library_of):
    engine = library_of(
        ("Alfazin", {"Thận trọng": "Cần dùng thuốc gần bữa ăn, và báo cho người thân của họ."})
    )
    assert engine.answer("Alfazin có hại gan không?").claims == []


def test_a_search_that_finds_nothing_rules_nothing_out_and_offers_the_warnings(engine):
    answer = engine.answer("velotrazine and zorbing")
    assert "rules nothing out" in answer.plan.limitation
    assert "Hepatitis" in said(engine.answer(answer.plan.quick_replies[0], answer.conversation))


def test_the_boxed_warning_leads_the_warnings(library_of):
    sections = {
        "Warnings and precautions": "It may cause hiccups.",
        "Boxed warning": "It can stop the heart.",
    }
    answer = library_of(("Alfazine", sections)).answer("alfazine warnings")
    assert said(answer) == "It can stop the heart. It may cause hiccups."


def test_a_sentence_that_differs_by_one_name_is_no_repetition(library_of):
    text = " ".join(
        f"Wait a whole day before the next tablet after any {name}." for name in ("zorvex", "quillam")
    )
    assert "quillam" in said(
        library_of(("Alfazine", {"Drug interactions": text})).answer("alfazine interactions")
    )
