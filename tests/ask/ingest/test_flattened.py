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
            ["Prophylaxis | 30 mg once daily", "Inpatient treatment | 1 mg/kg once daily."],
        ),
        (
            "Table 2: Doses",
            ["10 to less than 25 kg | 50 mg", "25 to 49 kg | 87.5 mg", "50 kg or more | 125 mg."],
        ),
    ],
)
def test_one_column_of_plain_doses_is_cut_into_its_rows(caption, rows):
    assert [(*p.context, p.text) for p in passages(" ".join([caption, *rows]).replace(" |", ""))] == [
        (caption, row) for row in rows
    ]


@pytest.mark.parametrize(
    ("columns", "rows"),
    [
        ("Body Weight (kg) | Daily Dose", ["10 to less than 20 | 40 mg", "at least 20 | 60 mg"]),
        ("Weight | Loading Dose | Maintenance Dose", ["Over 50 kg | 160 mg (two 80 mg pens) | 80 mg weekly", "25 to 50 kg | 80 mg | 40 mg weekly"]),
        ("Body Weight | Dose | Number of Vials", ["Less than 60 kg | 500 mg | 2", "60 to 100 kg | 750 mg | 3"]),
        ("Creatinine Clearance | Dose", [">60 mL/min | 5 mg twice daily", "20 to 60 mL/min | 2 mg twice daily", "<20 mL/min | Not recommended"]),
    ],
)  # fmt: skip
def test_bands_in_order_with_alike_cells_are_rows_under_their_headings(columns, rows):
    found = passages(" ".join(["Table 1: Doses", columns, *rows, AFTER]).replace(" |", ""))
    assert [(*p.context, p.text) for p in found if p.cells] == [
        ("Table 1: Doses", columns, row) for row in rows
    ]
    assert " ".join(p.text for p in found if not p.cells and not p.governors) == AFTER


@pytest.mark.parametrize(
    "table",
    [
        "Weight Dosage Weeks 1 and 2 Weeks 3 to 24 8 to 10 kg 80 mg daily 40 mg weekly 11 to 15 kg 120 mg daily 60 mg weekly",
        "Weight Dose 10 to 20 kg 5 mg daily 21 to 30 kg 9 mg daily 10 to 15 kg 2 mg daily 16 to 30 kg 3 mg daily",
        "Weight Dose 10 to 20 kg 5 mg daily 21 to 30 kg 9 mg daily On dialysis 2 mg daily, given after each session.",
        "Weight Loading Dose Daily Dose 10 to 20 kg 50 mg 5 mg daily 21 to 30 kg 9 mg daily 31 to 40 kg 70 mg 7 mg daily",
    ],
    ids=["two tiers", "bands start again", "a row with no band", "an empty cell"],
)
def test_bands_that_prove_less_stay_quarantined(table):
    assert [p.kind for p in passages(f"Table 1: Doses {table}")] == ["quarantined"]


def test_each_age_group_of_a_drug_facts_panel_keeps_its_own_limit():
    rows = {
        "adults and children 12 years and over": "1 to 2 tablets every 4 hours; do not exceed 8 tablets, or ask a doctor",
        "children 6 to under 12 years": "1/2 tablet every 6 hours; do not exceed 3 tablets",
    }
    found = passages("Directions " + " ".join(f"{head} {dose}" for head, dose in rows.items()))
    assert [(*p.context, p.text) for p in found] == list(rows.items())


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


def test_a_list_whose_first_item_shares_the_line_of_its_lead_keeps_that_lead():
    shared = passages("Do not take it with: - Betazine tablets\n- Gammazine syrup\n")
    apart = passages("Do not take it with:\n- Betazine tablets\n- Gammazine syrup\n")
    assert [(each.text, each.governors) for each in shared] == [(each.text, each.governors) for each in apart]
    assert shared[-1].governors[-1].text.startswith("Do not take it with")


def test_a_cell_is_no_numbered_heading_and_governs_nothing_after_its_table():
    *_, last = passages(
        "DOSAGE 2.1 Adults The dose is 50 mg daily. 2.2 Children The dose is 5 mg/kg daily. Table 1: Weight Dose (mL) 4 kg or lower 1 "
        "Greater than 4 kg to 5 kg 1.4 Greater than 5 kg to 30 kg 8.5 Greater than 30 kg to 40 kg 10 Use a syringe. "
        "Go on for one week after the urine is sterile. Continued infection shows the need for tests. "
        "For suppression in children, doses as low as 1 mg/kg daily may be adequate [see Warnings and Precautions (5.2)]."
    )
    assert (last.kind, last.context, last.is_sure) == ("text", ("2.2 Children",), True)
    assert last.text.startswith("For suppression")
