# ruff: noqa: E501  Each sample document reads best whole.
"""Monographs, sections and footnotes, wherever a layout puts them."""

import pytest
from reportlab.platypus import PageBreak, Paragraph, SimpleDocTemplate

from tests.ask.libraries import documents
from tests.ask.pdfs import BODY, HEADING, TITLE, drawn, table

DOSES = {"Abrolix": 250, "Bem Tra": 400}


def doses(path):
    return {
        entity: [(*(g.text for g in p.governors), p.text) for p in document.passages if "dosage" in p.facets]
        for entity, document in documents(path).items()
    }


def saved(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    return tmp_path / name


PRINTED = {
    "headings": lambda dose: [Paragraph("Indications", HEADING), "Gout.", Paragraph("Dosage", HEADING), f"Take {dose} mg.", PageBreak()],
    "run in": lambda dose: ["<b>Indications:</b> Gout.", f"<b>Dosage:</b> Take {dose} mg."],
    "after a bullet": lambda dose: ["<b>• INDICATIONS AND DOSE</b>", f"Take {dose} mg.", "<b>• SIDE-EFFECTS</b> Rash."],
    "beside": lambda dose: [table([["<b>Indications</b>", "Gout."], ["<b>Dosage</b>", f"Take {dose} mg."], ["<b>Overdose</b>", "Coma at 9 g."]], widths=[110, 300])],
}  # fmt: skip


@pytest.mark.parametrize("layout", PRINTED)
def test_a_title_is_known_by_its_type_and_not_by_its_name(tmp_path, layout):
    parts = [
        part for name, dose in DOSES.items() for part in (Paragraph(name, TITLE), *PRINTED[layout](dose))
    ]
    SimpleDocTemplate(str(tmp_path / "a.pdf")).build(
        [Paragraph(p, BODY) if isinstance(p, str) else p for p in parts]
    )
    assert doses(tmp_path / "a.pdf") == {name: [(f"Take {dose} mg.",)] for name, dose in DOSES.items()}


def test_a_heading_beside_the_titles_ends_a_monograph_though_it_has_no_sections(tmp_path):
    text = "".join(
        f"## {name}\n**Indications.** Gout.\n\n**Dosage.** Take {dose} mg.\n" for name, dose in DOSES.items()
    )
    found = doses(saved(tmp_path, "a.md", f"# Ward list\n{text}## Cyvazine\nTake 50 mg.\n"))
    assert found == {name: [(f"Take {dose} mg.",)] for name, dose in DOSES.items()} | {
        "Cyvazine": [("Take 50 mg.",)]
    }


def test_a_footnote_at_the_end_of_a_file_goes_to_its_own_drug(tmp_path):
    text = "".join(
        f"# {name}\n## Dosage\nTake {dose} mg.[^{dose}]\n## Storage\nDry.\n" for name, dose in DOSES.items()
    )
    path = saved(tmp_path, "a.md", f"{text}\n[^250]: Only in women.\n[^400]: Not with warfarin.")
    assert doses(path)["Abrolix"] == [
        ("[^250]: Only in women.", "Take 250 mg.[^250]"),
        ("[^250]: Only in women.",),
    ]
    assert "women" not in str(documents(path)["Bem Tra"])


def test_a_footnote_at_the_foot_of_a_page_goes_to_its_dose(tmp_path):
    head = [
        (60, 100, "ALFAZINE", 16),
        (60, 130, "Dosage", 12),
        (60, 150, "Take 75 mg weekly.", 10),
        (146, 146, "1", 6),
    ]
    foot = [
        (60, 180, "Storage", 12),
        (60, 200, "Keep it dry and out of the sun.", 10),
        (60, 740, "1 Halve it over 75 years.", 7),
    ]
    assert doses(drawn(tmp_path / "a.pdf", head + foot, font="Helvetica"))["Alfazine"][0] == (
        "1 Halve it over 75 years.",
        "Take 75 mg weekly.¹",
    )


def test_two_columns_of_lists_are_not_a_table(tmp_path):
    left = [
        (50, 100, "ALFAZINE", 16),
        (50, 124, "Dosage", 12),
        (50, 140, "• Adults", 10),
        (64, 152, "• 20 mg daily", 10),
        (50, 164, "• Elderly", 10),
    ]
    right = [(319, 100, "• 10 mg daily", 10), (305, 124, "Storage", 12), (305, 140, "Keep it dry.", 10)]
    assert doses(drawn(tmp_path / "a.pdf", left + right, font="Helvetica")) == {
        "Alfazine": [("Adults", "20 mg daily"), ("Elderly", "10 mg daily")]
    }


def test_html_whose_elements_end_what_they_open(tmp_path):
    page = (
        "<article><h1>Alfazine</h1><h2>Dosage</h2><dl><dt>Adults<dd>1<sup>1</sup>/<sub>2</sub> tablets</dl>"
        "<details><summary>Pregnancy</summary><p>5 <font face=Symbol>m</font>g</details><footer>Never exceed 9 mg.</footer></article>"
    )
    assert doses(saved(tmp_path, "a.html", page))["Alfazine"] == [
        ("Adults", "Never exceed 9 mg.", "1 1/2 tablets"),
        ("Pregnancy", "Never exceed 9 mg.", "5 µg"),
        ("Never exceed 9 mg.",),
    ]


def test_lettered_lines_and_bullets_that_show_their_level_by_their_sign(tmp_path):
    text = "ALFAZIN\n\nLIỀU DÙNG\n\na) Đường uống\n- Người lớn: 40 mg.\n+ Suy gan: 8 mg.\nb) Đường tiêm\n- Người lớn: 45 mg.\n\nBẢO QUẢN\n\nNơi khô."
    assert [path[:-1] for path in doses(saved(tmp_path, "a.txt", text))["Alfazin"]] == [
        ("a) Đường uống", "Người lớn"), ("a) Đường uống", "Người lớn", "Suy gan"), ("b) Đường tiêm", "Người lớn"),
    ]  # fmt: skip
