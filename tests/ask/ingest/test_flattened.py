# ruff: noqa: E501  Each sample document reads best whole.
import pytest

from assay.ask.documents import Draft, Section
from assay.ask.ingest.passages import document_of
from assay.ask.language.quantities import has_dose
from assay.ask.profile import load_profile
from assay.ask.readers.text import paragraphs

AFTER = "Swallow the tablets whole with a full glass of water in the morning. They may be taken with food or on an empty stomach."


def passages(text):
    draft = Draft("Alfazine", [Section("Dosage", paragraphs(text))])
    return document_of(draft, load_profile("drugs")).passages


@pytest.mark.parametrize(
    "table",
    [
        "Table 1. Escalation With Valproate Without Valproate Weeks 1 and 2 25 mg every other day 25 mg every day "
        "Week 5 onward Increase by 25 mg/day every 2 weeks. Increase by 50 mg/day every week. Usual dose 100 mg/day.",
        # Each of these could be cut so that a dose falls to the wrong row.
        "Table 2. Age Dose Birth to less than 2 Years 150 units/kg twice daily 2 Years to less than 8 Years 125 units/kg "
        "twice daily 8 Years to less than 17 Years 100 units/kg twice daily.",
        "Table 3. Dose Indication 30 mg once daily Prophylaxis 1 mg/kg once daily Treatment 2 mg/kg once daily Embolism.",
        "Adults Otitis 500 mg once daily Skin 250 mg once daily Children Otitis 25 mg/kg once daily Skin 12 mg/kg daily.",
        "Children Adults 3 mg/kg 100 mg 6 mg/kg 200 mg 12 mg/kg 400 mg.",
        "Table 4: Doses\nWeight\nDose\nUnder 10 kg\n5 mg\n10 to 20 kg\n10 mg\nOver 20 kg\n20 mg\n",
    ],
)
def test_a_table_that_has_lost_its_cells_is_quarantined_with_its_tail(table):
    quarantined, *rest = passages(f"{table} {AFTER}")
    assert (quarantined.kind, quarantined.text) == ("quarantined", " ".join(table.split()))
    assert " ".join(passage.text for passage in rest) == AFTER


@pytest.mark.parametrize(
    ("caption", "rows"),
    [
        (
            "Table 1: Renal Impairment Indication Dosage",
            ["Prophylaxis 30 mg once daily", "Inpatient treatment 1 mg/kg once daily."],
        ),
        (
            "Table 2: Body Weight Dosage",
            ["10 to less than 25 kg 50 mg", "25 to 49 kg 87.5 mg", "50 kg or more 125 mg."],
        ),
    ],
)
def test_one_column_of_plain_doses_is_cut_into_its_rows(caption, rows):
    assert [(*p.context, p.text) for p in passages(" ".join([caption, *rows]))] == [
        (caption, row) for row in rows
    ]


def test_a_numbered_heading_is_parted_from_the_subheading_that_ran_into_it():
    text = (
        "2 DOSAGE AND ADMINISTRATION 2.1 Adult Dosage Abdominal Surgery The dose is 40 mg. "
        "Hip Surgery The dose is 30 mg. 2.2 Others Pediatric patients The dose is 1 mg/kg."
    )
    assert [passage.context for passage in passages(text)][:2] == [
        ("2.1 Adult Dosage", "Abdominal Surgery"),
        ("2.1 Adult Dosage", "Hip Surgery"),
    ]


@pytest.mark.parametrize(
    ("text", "contexts"),
    [
        (
            "2.1 Recommended Dosage Irritable Bowel Syndrome (IBS) : The dose is: • Adults : 290 mcg once daily "
            "Chronic Constipation in Adults The dose is 145 mcg once daily.",
            [
                ("2.1 Recommended Dosage", "Irritable Bowel Syndrome (IBS)", "The dose is:"),
                ("2.1 Recommended Dosage", "Chronic Constipation in Adults"),
            ],
        ),
        (
            "2.2 Dosage for Hypoglycemia Adults Weighing 20 kg or More • The dose is 1 mg. "
            "Pediatric Patients Weighing Less Than 20 kg • The dose is 0.5 mg.",
            [
                ("2.2 Dosage for Hypoglycemia", "Adults Weighing 20 kg or More"),
                ("2.2 Dosage for Hypoglycemia", "Pediatric Patients Weighing Less Than 20 kg"),
            ],
        ),
    ],
)
def test_a_subheading_is_taken_whole(text, contexts):
    assert [
        p.context for p in passages(f"2 DOSAGE AND ADMINISTRATION {text}") if has_dose(p.text)
    ] == contexts
