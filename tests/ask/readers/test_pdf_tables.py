import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reportlab.platypus import Spacer

from tests.ask.libraries import documents, engine_of, said
from tests.ask.pdfs import column, drawn, picture, table, typeset

ALL = (0, 0), (-1, -1)
RULES = {
    "grid": [("GRID", *ALL, 0.5, "black")],
    "open at the sides": [("INNERGRID", *ALL, 0.5, "black")],
    "between rows": [("LINEBELOW", *ALL, 0.5, "black")],
    "between columns": [("BOX", *ALL, 0.5, "black"), ("LINEBEFORE", *ALL, 0.5, "black")],
    "three rules": [
        ("LINEABOVE", (0, 0), (-1, 1), 0.5, "black"),
        ("LINEBELOW", (0, -1), (-1, -1), 0.5, "black"),
    ],
    "shaded": [("ROWBACKGROUNDS", *ALL, ["lightgrey", "white"])],
    "none": [],
}
HEAD = ["Creatinine clearance", "Dose", "Interval"]
RENAL = [
    ["30 to 59 mL/min", "250 mg", "every 12 hours"],
    ["10 to 29 mL/min", "100 mg", "every 24 hours"],
    ["below 10 mL/min", "50 mg", "every 48 hours"],
]
WRAPPED = [
    [
        "Ear, nose and throat infections that are severe",
        "875 mg every 12 hours or 500 mg every 8 hours",
        "10 days",
    ],
    ["Skin", "250 mg once daily", "5 days"],
    ["Lower Respiratory Tract Infections", "500 mg twice daily", "7 days, or until the fever has gone"],
]


def dosage(path):
    return [passage for passage in documents(path)["Alfazine"].passages if "dosage" in passage.facets]


def cells(path):
    return [[tuple(cell) for cell in passage.cells] for passage in dosage(path) if passage.kind == "row"]


def under(head, rows):
    return [list(zip(head, row, strict=True)) for row in rows]


@pytest.mark.parametrize("rules", RULES)
@pytest.mark.parametrize("align", ["LEFT", "CENTER", "RIGHT"])
def test_a_table_is_read_however_it_is_ruled_and_aligned(tmp_path, rules, align):
    printed = table([HEAD, *RENAL], *RULES[rules], ("ALIGN", (1, 0), (-1, -1), align))
    path = typeset(tmp_path / "a.pdf", "Table 1. Renal impairment", printed, "Take it with food.")
    assert cells(path) == under(HEAD, RENAL)
    *rows, after = dosage(path)
    assert {row.context[0] for row in rows} == {"Table 1. Renal impairment"}
    assert (after.text, after.context) == ("Take it with food.", ())


@pytest.mark.parametrize("rules", RULES)
@pytest.mark.parametrize("align", ["TOP", "MIDDLE", "BOTTOM"])
def test_wrapped_cells_stay_in_their_rows(tmp_path, rules, align):
    head = ["Infection", "Dose", "Duration"]
    printed = table([head, *WRAPPED], *RULES[rules], ("VALIGN", *ALL, align), widths=[130, 130, 110])
    assert cells(typeset(tmp_path / "a.pdf", printed)) == under(head, WRAPPED)


def test_cells_that_span_are_repeated(tmp_path):
    rows = [
        ["Age", "Dose", ""],
        ["", "By mouth", "By vein"],
        ["Children", "", ""],
        ["2 to 5 years", "5 mg", "2 mg"],
        ["6 to 11 years", "10 mg", ""],
    ]
    spans = [((0, 0), (0, 1)), ((1, 0), (2, 0)), ((0, 2), (2, 2)), ((2, 3), (2, 4))]
    path = typeset(tmp_path / "a.pdf", table(rows, *RULES["grid"], *(("SPAN", *span) for span in spans)))
    head = ["Age", "Dose By mouth", "Dose By vein"]
    assert cells(path) == under(head, [["2 to 5 years", "5 mg", "2 mg"], ["6 to 11 years", "10 mg", "2 mg"]])
    assert {row.governors for row in dosage(path)} == {(("band", "Children", True),)}


@pytest.mark.parametrize("rules", ["grid", "three rules", "none"])
@pytest.mark.parametrize("repeated", [0, 1])
@pytest.mark.parametrize("room", [445, 485])
def test_the_tail_of_a_table_on_the_next_page_keeps_its_headings(tmp_path, rules, repeated, room):
    head = ["Weight", "Dose"]
    rows = [[f"{10 * n} to {10 * n + 9} kg", f"{25 * n} mg daily"] for n in range(1, 8)]
    printed = table([head, *rows], *RULES[rules], repeatRows=repeated)
    path = typeset(tmp_path / "a.pdf", "Dose by weight:", Spacer(1, room), printed)
    assert cells(path) == under(head, rows)
    assert {row.page for row in dosage(path) if row.kind == "row"} == {1, 2}


def test_two_columns_of_cells_are_not_read_as_two_columns_of_prose(tmp_path):
    rows = [
        ["Adults and children over 12 years", "500 mg twice daily for seven days"],
        ["Children from 6 to 12 years old", "250 mg twice daily for seven days"],
        ["Children from 2 to 5 years old", "125 mg twice daily for five days"],
    ]
    assert cells(typeset(tmp_path / "a.pdf", table(rows, widths=[220, 220]))) == under(["", ""], rows)


def test_a_footnote_governs_the_row_that_refers_to_it(tmp_path):
    printed = table([["Age", "Dose"], ["Adults", "10 mg"], ["Children", "5 mg†"]], *RULES["grid"])
    adults, children, _ = dosage(typeset(tmp_path / "a.pdf", printed, "† Not below 2 years."))
    assert (adults.governors, children.governors) == ((), (("note", "† Not below 2 years.", True),))


def test_a_table_that_does_not_line_up_is_quarantined_with_its_tail(tmp_path):
    rows = [
        *[(50, 200, "Weeks 1 and 2", 10), (200, 200, "25 mg", 10), (330, 200, "50 mg", 10)],
        *[(50, 214, "Weeks 3 and 4", 10), (265, 214, "75 mg", 10)],
        *[(50, 228, "Week 5", 10), (200, 228, "Increase by", 10), (330, 228, "Increase by", 10)],
        (330, 240, "100 mg a week.", 10),
    ]
    head = [(50, 120, "ALFAZINE", 16), (50, 150, "Indications", 12), *column(50, 164, "Marsh cough.")]
    path = drawn(tmp_path / "a.pdf", [*head, (50, 184, "Dosage", 12), *rows], font="Helvetica")
    assert [(passage.kind, passage.text[-14:]) for passage in dosage(path)] == [
        ("quarantined", "100 mg a week.")
    ]
    answer = engine_of(tmp_path, path).answer("alfazine dose")
    assert (answer.reason, said(answer), [place.page for place in answer.plan.see]) == (
        "quarantined",
        "",
        [1],
    )


def test_a_picture_among_the_doses_is_quarantined(tmp_path):
    path = typeset(tmp_path / "a.pdf", "The dose depends on the weight.", picture())
    assert [passage.kind for passage in dosage(path)] == ["text", "quarantined"]


HEADS = [
    "Adults",
    "Children 6 to 11 years",
    "Older people who live alone and are frail",
    "Under 10 kg",
    "Otitis Media",
]
DOSES = [
    "5 mg",
    "10 to 20 mg/kg once daily",
    "250 mg every 8 hours or 500 mg every 12 hours",
    "Not recommended",
]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.sampled_from(HEADS), *[st.sampled_from(DOSES)] * 2), min_size=2, max_size=4),
    st.sampled_from(sorted(RULES)),
    st.sampled_from(["TOP", "MIDDLE", "BOTTOM"]),
    st.lists(st.integers(95, 150), min_size=3, max_size=3),
    st.sampled_from([0, 3]),
)
def test_no_cell_is_ever_given_to_another_row(tmp_path_factory, rows, rules, align, widths, padding):
    head = ["Patient", "By mouth", "By vein"]
    style = [
        *RULES[rules],
        ("VALIGN", *ALL, align),
        ("TOPPADDING", *ALL, padding),
        ("BOTTOMPADDING", *ALL, padding),
    ]
    path = typeset(tmp_path_factory.getbasetemp() / "any.pdf", table([head, *rows], *style, widths=widths))
    assert cells(path) == under(head, rows) or {passage.kind for passage in dosage(path)} == {"quarantined"}
