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
        "can i take expired velotrazine",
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
