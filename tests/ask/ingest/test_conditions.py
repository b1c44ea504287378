# ruff: noqa: E501  Each sample document reads best whole.
"""A dose keeps its drug, its conditions and its limits."""

import json

import pytest

from assay.ask.documents import Document
from assay.ask.ingest import read_file
from tests.ask.ingest.test_doubts import HEADS, doses
from tests.ask.libraries import documents
from tests.ask.pdfs import drawn


def saved(tmp_path, suffix, text):
    (path := tmp_path / f"a.{suffix}").write_text(text)
    return path


def dosage(tmp_path, suffix, body):
    return doses(saved(tmp_path, suffix, HEADS[suffix] + body))["Alfazine"]


def test_indications_inside_a_numbered_section_are_no_drugs(tmp_path):
    text = "# Summary of Product Characteristics\n## 1. NAME OF THE MEDICINAL PRODUCT\nAlfazine 300 micrograms solution for injection\n\n## 4.1 Therapeutic indications\nCough.\n\n## 4.2 Posology and method of administration\n"
    for illness, amount in ("Established marsh cough", 5), ("Fen fever in donors", 10):
        text += f"*{illness}*\n\n*Posology*\n\nThe dose is {amount} mg daily.\n\n*Method of administration*\n\nInject slowly.\n\n"
    found = doses(saved(tmp_path, "md", text + "## 4.3 Contraindications\nComa.\n"))
    assert list(found) == ["Alfazine"]
    assert ("Fen fever in donors (?)", "Posology", "The dose is 10 mg daily.") in found["Alfazine"]


def test_a_drug_in_two_chapters_keeps_each_as_its_condition(tmp_path):
    text = "# Guideline\n"
    for illness, amount in ("1. Marsh cough", 5), ("2. Fen fever", 10):
        text += f"## {illness}\n### Alfazine\nDosage: {amount} mg daily.\n### Betazine\nDosage: 1 mg daily.\n"
    reading = read_file(saved(tmp_path, "md", text))
    assert [Document.from_json(record.body).passages[0].context for record in reading.upload.records] == [
        ("Marsh cough",)
    ] * 2 + [("Fen fever",)] * 2
    assert reading.characters.dropped["headings with no text under them"] == len("Guideline")


@pytest.mark.parametrize("suffix", ["txt", "md"])
def test_a_limit_keeps_its_amount_across_a_break(tmp_path, suffix):
    found = dosage(tmp_path, suffix, "Give 10 mg once daily. Do not exceed\n\n20 mg daily.\n")
    assert found[-1][-1].endswith("Do not exceed 20 mg daily.")


def test_a_printed_limit_keeps_its_amount(tmp_path):
    lines = [
        ("Alfazine", 16),
        ("Dosage", 12),
        ("Give 10 mg daily. Do not exceed", 10),
        ("20 mg daily.", 10),
        ("Take it with a glass of water, at the same time on each day.", 10),
    ]
    drawn(tmp_path / "a.pdf", [(50, 100 + 14 * n, *line) for n, line in enumerate(lines)])
    assert any(
        "Do not exceed 20 mg daily." in p.text for p in documents(tmp_path / "a.pdf")["Alfazine"].passages
    )


def test_a_dose_after_lettered_criteria_has_them_all(tmp_path):
    found = dosage(
        tmp_path,
        "txt",
        "With any two of:\n  (a) age over 80 years\n  (b) weight under 60 kg\n  (c) a weak heart\nthe dose is 2 mg daily.\n",
    )
    assert "(a) age over 80 years (b) weight under 60 kg (c) a weak heart the dose is 2 mg" in found[-1][-1]


def test_notes_on_one_line_go_each_to_its_mark(tmp_path):
    path = saved(
        tmp_path,
        "html",
        HEADS["html"]
        + "<p>Adults: 5 mg<sup>a</sup><p>Children: 2 mg<sup>b</sup><p><sup>a</sup> For 5 days. <sup>b</sup> Halve in fever.",
    )
    notes = [
        [g.text for g in p.governors if g.role == "note"]
        for p in documents(path)["Alfazine"].passages
        if " mg" in p.text
    ]
    assert notes == [["ᵃ For 5 days."], ["ᵇ Halve in fever."]]


@pytest.mark.parametrize(
    ("alt", "kind", "text"), [('alt="No"', "row", "Cough | No | 5 mg"), ("", "quarantined", "Cough 5 mg")]
)
def test_a_picture_in_a_cell_is_read_or_its_table_quarantined(tmp_path, alt, kind, text):
    path = saved(
        tmp_path,
        "html",
        HEADS["html"]
        + f"<table><tr><th>Use<th>Oral<th>Dose<tr><td>Cough<td><img src=x.png {alt}><td>5 mg</table>",
    )
    [passage] = documents(path)["Alfazine"].passages
    assert passage.kind == kind
    assert passage.text.endswith(text)


def test_a_restriction_governs_the_subheadings_after_it(tmp_path):
    lead = "The following doses apply only to patients on haemodialysis."
    found = dosage(tmp_path, "md", f"{lead}\n### Loading\nGive 40 mg.\n### Maintenance\nGive 10 mg.\n")
    assert found[1:] == [(lead, "Loading", "Give 40 mg."), (lead, "Maintenance", "Give 10 mg.")]


def test_a_continued_title_ends_nothing(tmp_path):
    found = dosage(
        tmp_path, "md", "### Children\nGive 3 mg.\n# Alfazine (continued)\nThen give 1 mg daily.\n"
    )
    assert found[-1] == ("Children", "Then give 1 mg daily.")


def test_an_item_after_a_nested_list_ends_its_peer(tmp_path):
    found = dosage(
        tmp_path,
        "md",
        "1. Kidney transplant\n    - With betazine\n        - Day 1: 6 mg\n\n    Never exceed 20 mg.\n2. Lung disease\n\n    1 mg daily.\n",
    )
    assert found[-1] == ("Lung disease", "1 mg daily.")


def test_the_lines_of_a_cell_beside_a_title_stay_apart(tmp_path):
    text = "<h1>Alfazine</h1><table><tr><td>Indications<td>Cough<tr><td>Dosage<td>2 mg IV<br>Elderly: 1 mg IV<tr><td>Contraindications<td>Coma</table>"
    assert doses(saved(tmp_path, "html", text))["Alfazine"] == [("2 mg IV",), ("Elderly: 1 mg IV",)]


def test_a_flattened_subheading_may_end_in_a_range_of_ages(tmp_path):
    text = "2 DOSAGE AND ADMINISTRATION 2.1 Marsh Cough Adults The dose is 15 mg daily. Pediatric Patients (10 to 17 years) Start at 2 mg daily."
    label = {"openfda": {"generic_name": ["ALFAZINE"]}, "dosage_and_administration": [text]}
    found = doses(saved(tmp_path, "json", json.dumps({"results": [label]})))["Alfazine"]
    assert found[-1] == ("2.1 Marsh Cough", "Pediatric Patients (10 to 17 years)", "Start at 2 mg daily.")


def test_an_illness_stays_in_doubt_above_its_second_phase(tmp_path):
    text = "# Alfazine\n## Liều dùng\n" + "\n\n".join(
        ["Viêm loét dạ dày", "Đợt cấp", "Người lớn: 4 g/ngày", "Duy trì", "Người lớn: 2 g/ngày"]
    )
    last = documents(saved(tmp_path, "md", text))["Alfazine"].passages[-1]
    assert (last.governors[0].text, last.governors[0].sure) == ("Viêm loét dạ dày", False)


def test_a_chapter_ends_at_the_next_heading_of_its_level(tmp_path):
    chapters = [("First line", "Adults: 4 mg"), ("Second line", "Adults: 8 mg"), ("Children", "1 mg/kg")]
    text = "# Nausea guideline\n" + "".join(
        f"## {title}\n### Alfazine\n{dose} daily.\n" for title, dose in chapters
    )
    last = read_file(saved(tmp_path, "md", text)).upload.records[-1]
    assert Document.from_json(last.body).passages[-1].context == ("Children",)
