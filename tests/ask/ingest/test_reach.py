# ruff: noqa: E501  Each sample document reads best whole.
"""How far a label, a title or a note reaches, and figures that a layout takes apart."""

import zipfile

import pytest
from reportlab.platypus import Paragraph, SimpleDocTemplate

from tests.ask.libraries import documents
from tests.ask.pdfs import BODY, HEADING, TITLE, column, drawn


def doses(path):
    """Each passage's path and text, with a question mark on what is not sure."""
    return {
        entity: [
            (*("?" * (not g.sure) + g.text for g in p.governors), p.text)
            for p in document.passages
            if "dosage" in p.facets and p.kind != "quarantined"
        ]
        for entity, document in documents(path).items()
    }


def run(text, style=""):
    return f"<r><rPr>{style}</rPr><t>{text}</t></r>"


@pytest.fixture
def dosage(tmp_path):
    def read(suffix, body):
        path = tmp_path / f"a.{suffix}"
        if suffix == "docx":
            head = "".join(
                f'<p><pPr><pStyle val="Heading{level}"/></pPr>{run(title)}</p>'
                for level, title in ((1, "Alfazine"), (2, "Dosage"))
            )
            with zipfile.ZipFile(path, "w") as archive:
                archive.writestr("word/document.xml", f"<document><body>{head}{body}</body></document>")
        else:
            heads = {"html": "<h1>Alfazine</h1><h2>Dosage</h2>", "md": "# Alfazine\n## Dosage\n", "txt": "ALFAZINE\n\nDOSAGE\n"}  # fmt: skip
            path.write_text(heads[suffix] + body)
        return doses(path)["Alfazine"]

    return read


def test_titles_set_like_their_sections_part_monographs_whatever_their_names(tmp_path):
    names = {"Belotrane": 50, "Cavorine": 70, "Bem Tra": 90}
    text = "".join(
        f"**{name}**\n\n**Indications**\n\nGout.\n\n**Dosage**\n\nTake {dose} mg.\n\n"
        for name, dose in names.items()
    )
    (tmp_path / "a.md").write_text(text)
    assert doses(tmp_path / "a.md") == {name: [(f"Take {dose} mg.",)] for name, dose in names.items()}


def test_a_banner_above_the_name_is_no_section(tmp_path):
    parts = [("Directions", BODY), ("Sulmetin", TITLE), ("Dosage", HEADING), ("Take 5 mg daily, with a meal and a glass of water.", BODY)]  # fmt: skip
    SimpleDocTemplate(str(tmp_path / "a.pdf")).build([Paragraph(*part) for part in parts])
    assert list(doses(tmp_path / "a.pdf")) == ["Sulmetin"]


def test_short_columns_of_unequal_width_are_read_in_turn(tmp_path):
    page = [
        (40, 120, "Alfazine", 16),
        (40, 145, "Indications", 12),
        *column(40, 160, "Gout, in patients who cannot take other drugs for it."),
        (40, 185, "Dosage", 12),
        *column(40, 200, "Adults: 20 mg every 8 hours, up to 80 mg in any one", "day."),
        *column(390, 116, "Children: 2 mg daily, with", "a meal and some water."),
        (390, 148, "Storage", 12),
        *column(390, 163, "Keep it in a cool place."),
    ]
    assert doses(drawn(tmp_path / "a.pdf", page)) == {
        "Alfazine": [
            ("Adults", "Adults: 20 mg every 8 hours, up to 80 mg in any one day."),
            ("Children", "Children: 2 mg daily, with a meal and some water."),
        ]
    }


def test_three_short_columns_are_not_read_as_two_unequal_ones(tmp_path):
    names = {"Alfazine": 20, "Betazine": 30, "Cetazine": 40}
    page = [
        item
        for x, (name, dose) in zip((20, 215, 410), names.items(), strict=True)
        for item in (
            (x, 120, name, 16),
            (x, 145, "Indications", 12),
            *column(x, 160, "Gout in those who cannot", "take other drugs for it."),
            (x, 195, "Dosage", 12),
            *column(x, 210, f"Take {dose} mg with a meal and", "a large glass of water."),
        )
    ]
    found = doses(drawn(tmp_path / "a.pdf", page))
    assert {name: int(rows[0][-1].split()[1]) for name, rows in found.items()} == names


@pytest.mark.parametrize(
    ("equation", "written"),
    [
        (f"<f><num>{run(1)}</num><den>{run(2)}</den></f>", "1/2"),
        (f"{run(1)}<f><num>{run(1)}</num><den>{run(2)}</den></f>", "1 1/2"),
        (f"<f><num>{run('age')}</num><den>{run('age+12')}</den></f>", "age/(age+12)"),
        (f"<sSup><e>{run(10)}</e><sup>{run(3)}</sup></sSup>", "10³"),
        (f"<rad><deg/><e>{run(16)}</e></rad>", "√16"),
        (f"{run(2)}<d><e>{run('3+4')}</e></d>", "2(3+4)"),
    ],
)
def test_a_word_equation_keeps_its_value(dosage, equation, written):
    body = f"<p>{run('Take ')}<oMath>{equation}</oMath>{run(' mg.')}</p>"
    assert dosage("docx", body) == [(f"Take {written} mg.",)]


def test_a_raised_numerator_stays_apart_from_the_whole_number(dosage):
    assert dosage("html", "<p>Take 1<sup>1</sup>&frasl;<sub>2</sub> tablets.") == [
        ("Take 1 1\u20442 tablets.",)
    ]


def test_a_dash_that_opens_a_line_may_end_a_range(dosage):
    assert dosage("txt", "Raise it by 10\n- 20 mg a week.\n") == [("Raise it by 10 - 20 mg a week.",)]
    assert dosage("txt", "Day 1\n- 20 mg at night.\n") == [("Day 1", "20 mg at night.")]


@pytest.mark.parametrize(
    ("mark", "foot"),
    [
        ('<sup><a href="#n">1</a></sup>', '<footer><ol><li id="n">Not below 2 years.</ol></footer>'),
        ('<a href="#n"><sup>1</sup></a>', '<ol><li id="n">Not below 2 years.</ol>'),
        ("†", "<footer><p>† Not below 2 years.</footer>"),
    ],
)
def test_a_note_at_the_foot_of_a_web_page_governs_its_dose(dosage, mark, foot):
    found = dosage("html", f"<p>Take 5 mg{mark} daily.<h2>Storage</h2><p>Keep dry.</p>{foot}")
    assert found[0][0].endswith("Not below 2 years.")
    assert found[0][1].startswith("Take 5 mg")


def test_a_lead_in_needs_no_colon(dosage):
    lead = "If you have kidney problems or your doctor has told you that you may have them"
    assert (lead, "take 5 mg a day.") in dosage("md", f"{lead}\n- take 5 mg a day.\n")


def test_a_label_after_a_quarantined_table_is_not_part_of_it(dosage):
    cells = "".join(f"<div>{c}</div>" for c in ("Age", "Dose", "1-5 years", "5 mg", "6-12 years", "10 mg"))
    assert dosage("html", f"{cells}<p><b>Adults</b><p>Take 20 mg.") == [("Adults", "Take 20 mg.")]


@pytest.mark.parametrize(
    ("suffix", "body"),
    [
        ("html", "<p><b>Adults</b><p>Take 40 mg.</p><aside><h3>Renal impairment</h3><p>Take 10 mg.</aside><p>Raise it to 80 mg."),
        ("md", "**Adults**\n\nTake 40 mg.\n\n> **Renal impairment**\n>\n> Take 10 mg.\n\nRaise it to 80 mg."),
        ("docx", f"<p>{run('Adults', '<b/>')}</p><p>{run('Take 40 mg.')}<r><txbxContent><p>{run('Renal impairment', '<b/>')}</p><p>{run('Take 10 mg.')}</p></txbxContent></r></p><p>{run('Raise it to 80 mg.')}</p>"),
    ],
)  # fmt: skip
def test_a_label_in_a_box_ends_with_the_box(dosage, suffix, body):
    _, boxed, after = dosage(suffix, body)
    assert boxed[-2:] == ("Renal impairment", "Take 10 mg.")
    assert after == ("Adults", "Raise it to 80 mg.")


def test_a_table_after_a_nested_list_may_not_be_the_last_branchs(dosage):
    body = "- Adults\n  - Start at 10 mg.\n- Children\n  - Start at 2 mg.\n\n| Route | Dose |\n|-|-|\n| Oral | 20 mg |\n"
    assert dosage("md", body)[-1] == ("?Children", "Oral | 20 mg")


def test_a_limit_for_any_patient_is_not_the_last_labels(dosage):
    limit = "The maximum for any patient is 40 mg daily."
    assert dosage("md", f"Adults: 20 mg daily. Elderly: 5 mg daily. {limit}")[-1] == (limit,)


def test_column_headings_in_a_plain_line_are_sure_only_of_their_rows(dosage):
    body = "Weight Dose Times\n5-10 kg 25 mg 3\n11-20 kg 50 mg 3\nRenal impairment: 10 mg daily.\n"
    assert dosage("txt", body)[-2:] == [
        ("Weight Dose Times", "11-20 kg 50 mg 3"),
        ("Renal impairment", "Renal impairment: 10 mg daily."),
    ]
