# ruff: noqa: E501  Each sample document reads best whole.
"""What is stored as sure needs a sign that it was read rightly."""

import json
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assay.ask.documents import Block, Draft, Extracted, Section
from assay.ask.ingest import read_file
from tests.ask.libraries import documents, write_records
from tests.ask.pdfs import drawn, table, typeset

HEADS = {"html": "<h1>Alfazine</h1><h2>Dosage</h2>", "md": "# Alfazine\n## Dosage\n", "txt": "ALFAZINE\n\nDOSAGE\n"}  # fmt: skip


def doses(path):
    """Each passage as its context, its text and its doubts."""
    return {
        entity: [(*p.context, p.text, *p.doubts) for p in document.passages if "dosage" in p.facets]
        for entity, document in documents(path).items()
    }


@pytest.fixture
def whole(tmp_path):
    def read(suffix, text):
        (tmp_path / f"a.{suffix}").write_text(text)
        return doses(tmp_path / f"a.{suffix}")

    return read


@pytest.fixture
def dosage(whole):
    return lambda suffix, body: whole(suffix, HEADS[suffix] + body)["Alfazine"]


def word(path, body, header=""):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("word/document.xml", f"<document><body>{body}</body></document>")
        archive.writestr("word/header1.xml", f"<hdr>{line(header)}</hdr>")
    return path


def line(text, level=0, style=""):
    heading = f'<pPr><pStyle val="Heading{level}"/></pPr>' * bool(level)
    return f"<p>{heading}<r><rPr>{style}</rPr><t>{text}</t></r></p>"


def test_doses_that_nothing_tells_apart_are_in_doubt(dosage):
    assert dosage("md", "1 g every 8 hours.\n\n20 mg/kg every 8 hours.\n") == [
        ("1 g every 8 hours.", "scope"),
        ("20 mg/kg every 8 hours.", "scope"),
    ]
    assert dosage("md", "Give 5 mg daily.\n\nIncrease to 10 mg daily.\n\nMaximum 20 mg daily.") == [
        ("Give 5 mg daily.",),
        ("Increase to 10 mg daily.",),
        ("Maximum 20 mg daily.",),
    ]


def test_one_label_over_two_doses_is_in_doubt_unless_a_heading_parts_them(dosage):
    twice = "{}Adults: 10 mg daily.\n\nChildren: 5 mg daily.\n\n{}Adults: 4 mg daily.\n"
    assert [p[-1] == "scope" for p in dosage("md", twice.format("", ""))] == [True, False, True]
    assert "scope" not in [p[-1] for p in dosage("md", twice.format("### Oral\n", "### Rectal\n"))]


def test_a_mark_without_its_note_and_half_a_sentence_are_in_doubt(dosage):
    assert dosage("md", "Give 5 mg daily†.") == [("Give 5 mg daily†.", "note")]
    assert dosage("md", "Give 5 mg daily†.\n\n† For 3 days.")[0] == ("Give 5 mg daily†.",)
    assert dosage("md", "Give 5 mg daily in") == [("Give 5 mg daily in", "order")]


def test_words_that_stand_apart_on_a_page_are_in_doubt(tmp_path):
    page = [(60, 60, "Alfazine", 16), (60, 130, "Dosage", 12), (60, 150, "Give 5 mg daily.", 10), (260, 150, "Give 9 mg", 10)]  # fmt: skip
    assert doses(drawn(tmp_path / "a.pdf", page))["Alfazine"][-1][-1] == "order"


def test_stray_words_may_be_a_condition(dosage):
    found = dosage("md", "[[ In children under 12 years ]]\n\nShake well.\n\nGive 5 mg daily.")
    assert found[-1] == ("[[ In children under 12 years ]] (?)", "Give 5 mg daily.")


def test_a_limit_after_a_list_item_may_be_its_own(dosage):
    found = dosage("md", "- Adults: 2 tablets daily.\n\nDo not exceed 6 tablets.")
    assert found[1] == ("Adults (?)", "Do not exceed 6 tablets.")


def test_a_flattened_table_has_ended_only_where_the_drug_is_named(tmp_path):
    text = (
        "2 DOSAGE AND ADMINISTRATION 2.1 Interactions Table 1: Changes Drug Dose Betazole 5 mg once daily Gammazole 10 mg once daily Deltazole 15 mg twice daily 20 mg daily Etazole 25 mg. "
        "If it is used at the same time as this, start with 5 mg once daily and take care over the first weeks. "
        "If it is used at the same time as that, start with 2 mg once daily and take care over the first weeks. "
        "The usual dose of Alfazine for those who take none of these is 40 mg once daily."
    )
    found = doses(write_records(tmp_path / "a.jsonl", ("Alfazine", {"dosage and administration": text})))
    assert [p[-1] == "order" for p in found["Alfazine"][-3:]] == [True, True, False]


def test_labels_that_have_run_together_are_parted(tmp_path):
    text = "2 DOSAGE AND ADMINISTRATION Treatment of influenza Adults: 75 mg twice daily. Children: 30 mg twice daily."
    (document,) = documents(write_records(tmp_path / "a.jsonl", ("Alfazine", {"dosage": text}))).values()
    assert [g.text for g in document.passages[-1].governors] == ["Treatment of influenza", "Children"]


def test_another_illness_ends_the_treatment_and_prevention_of_one(dosage):
    body = "Eye infection:\n\nTreatment of keratitis: 4 mg daily.\n\nPrevention of keratitis: 2 mg daily.\n\nChickenpox: 8 mg daily."
    assert dosage("md", body)[1:] == [("Eye infection", "Prevention of keratitis: 2 mg daily."), ("Chickenpox: 8 mg daily.",)]  # fmt: skip


def test_sections_that_come_again_under_no_name_are_quarantined(tmp_path):
    again = "## Dosage\nGive {} mg{}.\n## Contraindications\nAsthma.\n"
    path = tmp_path / "a.md"
    path.write_text("# Alfazine\n" + again.format(5, "") + "\n![](b.png)\n\n" + again.format(200, ""))
    assert [p.text for p in documents(path)["Alfazine"].passages if p.kind == "quarantined"] == ["Give 200 mg.", "Asthma."]  # fmt: skip
    assert "come again under no drug's name" in read_file(path).skipped[0]
    path.write_text("# Alfazine\n" + again.format(5, "") + again.format(200, " of Alfazine"))
    assert not read_file(path).skipped


def test_a_bold_line_before_the_sections_start_again_is_a_title(whole):
    again = "## Dosage\nGive {} mg.\n## Contraindications\nAsthma.\n"
    found = whole("md", "# Yorbat\n" + again.format(5) + "\n**Zelmar**\n\n" + again.format(200))
    assert found == {"Yorbat": [("Give 5 mg.",)], "Zelmar": [("Give 200 mg.",)]}


@pytest.mark.parametrize("parts", [("Adults", "Children"), ("Endocarditis", "Sepsis")])
def test_a_heading_above_a_doses_section_governs_it(whole, parts):
    body = "".join(
        f"## {part}\n### Dose\nGive {n} mg.\n### Cautions\nAsthma.\n" for n, part in enumerate(parts, 1)
    )
    assert whole("md", f"# Alfazine\n{body}") == {"Alfazine": [(parts[0], "Give 1 mg."), (parts[1], "Give 2 mg.")]}  # fmt: skip


def test_the_people_in_a_books_title_govern_its_doses(whole):
    body = "".join(
        f"## {name}\n### Dose\nGive 2 mg.\n### Cautions\nAsthma.\n" for name in ("Alfazine", "Betazine")
    )
    assert whole("md", f"# Neonatal formulary\n{body}")["Betazine"] == [("Neonatal", "Give 2 mg.")]


def test_headings_of_one_level_nest_where_one_has_no_text(dosage):
    body = "## Malaria\n## Adults\nGive 6 mg.\n## Gout\n## Adults\nGive 3 mg.\n## Contraindications\nAsthma."
    assert dosage("md", body) == [("Malaria", "Adults", "Give 6 mg."), ("Gout", "Adults", "Give 3 mg.")]


def test_a_header_that_restricts_the_doses_is_said_with_them(tmp_path):
    body = line("Alfazine", 1) + line("Dosage", 2) + line("Give 5 mg.")
    for header, notes in ("Intensive care only", 1), ("Do not use after the review date", 0):
        [passage] = documents(word(tmp_path / "a.docx", body, header))["Alfazine"].passages
        assert [each.text for each in passage.governors] == [header] * notes


@pytest.mark.parametrize(
    ("suffix", "body"),
    [
        ("html", "<button role=tab aria-controls=a>Adults</button><button role=tab aria-controls=b>Children</button><div id=a>Give 8 mg.</div><div id=b hidden>Give 2 mg.</div>"),
        ("html", "<nav><a data-toggle=tab href=#a>Adults</a><a data-toggle=tab href=#b>Children</a></nav><div id=a>Give 8 mg.</div><div id=b>Give 2 mg.</div>"),
        ("html", "<button>Adults</button><div>Give 8 mg.</div><button>Children</button><div style=display:none>Give 2 mg.</div>"),
        ("md", '=== "Adults"\n\n    Give 8 mg.\n\n=== "Children"\n\n    !!! warning\n        Give 2 mg.\n'),
    ],
)  # fmt: skip
def test_tabs_and_accordions_head_their_panels(dosage, suffix, body):
    assert dosage(suffix, body) == [("Adults", "Give 8 mg."), ("Children", "Give 2 mg.")]


@pytest.mark.parametrize(
    ("suffix", "body", "text"),
    [
        ("html", "Give 5 mg if <u>&lt;</u> 50 kg.", "Give 5 mg if ≤ 50 kg."),
        ("html", "Give 5 mg if <img alt=≥> 50 kg.", "Give 5 mg if ≥ 50 kg."),
        ("html", "Give <span style='text-decoration: line-through'>9</span> 5 mg.", "Give 5 mg."),
        ("md", r"Give $5 \mu \mathrm{g} / \mathrm{m}^{2}$.", "Give 5 µg/m²."),
        ("md", "Give 5 mg at 15 - 25 o C, in the dark.", "Give 5 mg at 15 - 25 o C, in the dark."),
        ("txt", "The dose must not exceed\n\nFormulary   Page 14\n\f\nFormulary   Page 15\n\n80 mg.", "The dose must not exceed 80 mg."),
    ],
)  # fmt: skip
def test_signs_and_sentences_stay_whole(dosage, suffix, body, text):
    assert dosage(suffix, body) == [(text,)]


def test_a_head_above_one_of_its_columns_covers_its_group(dosage):
    table = "| | | Oral | Rectal | |\n|-|-|-|-|-|\n| **Weight** | **First** | **Then** | **First** | **Then** |\n| 10 kg | 4 mg | 2 mg | 8 mg | 6 mg |\n"
    assert dosage("md", table)[0][0] == "Weight | Oral First | Oral Then | Rectal First | Rectal Then"


def test_two_doses_under_one_column_heading_are_quarantined(tmp_path):
    table = "| Weight | Dose | Weight | Dose |\n|-|-|-|-|\n| 10 kg | 4 mg | 30 kg | 8 mg |\n"
    (tmp_path / "a.md").write_text(HEADS["md"] + table)
    assert [p.kind for p in documents(tmp_path / "a.md")["Alfazine"].passages] == ["quarantined"]


def test_a_ditto_mark_stands_for_the_cell_above(dosage):
    table = '| Age | Dose | Gap |\n|-|-|-|\n| 1 year | 4 mg | 8 hours |\n| 2 years | " | -nt- |\n'
    assert dosage("md", table)[1][-1] == "2 years | 4 mg | 8 hours"


def test_a_monograph_laid_out_as_a_table_may_hold_a_table(whole):
    inner = "<table><tr><th>Weight<th>Dose<tr><td>10 kg<td>3 mg</table>"
    page = f"<h1>Alfazine</h1><table><tr><td>Indications<td>Gout.<tr><td>Dosage<td>{inner}</table>"
    assert whole("html", page) == {"Alfazine": [("Weight | Dose", "10 kg | 3 mg")]}


def test_capitals_in_bold_open_a_section_without_a_colon(whole):
    text = "# Alfazine\n**DOSAGE** 5 mg daily.\n\n**CAUTIONS** elderly; seizures.\n\n**SIDE EFFECTS** Rash."
    assert whole("md", text) == {"Alfazine": [("5 mg daily.",)]}


def test_a_records_text_under_an_unknown_key_is_named(tmp_path):
    section = {"title": "Dosage", "text": "Give 9 mg.", "id": "a1", "parts": [{"text": "At most 5 mg"}]}
    (tmp_path / "a.jsonl").write_text(json.dumps({"entity": "Alfazine", "sections": [section]}))
    assert read_file(tmp_path / "a.jsonl").skipped == ["Alfazine has text under `parts`, which is not read"]


@given(st.data())
def test_any_one_character_that_is_lost_or_changed_is_unaccounted(tmp_path_factory, data):
    source = "Store at -20 °C: 5-10 µg • daily."
    place = data.draw(st.sampled_from([n for n, letter in enumerate(source) if letter != " "]))
    text = source[:place] + data.draw(st.sampled_from(["", "x"])) + source[place + 1 :]
    path = tmp_path_factory.getbasetemp() / "a.x"
    path.write_text("")
    parts = [Extracted(source), Draft("Alfazine", [Section("Storage", [Block(text)])])]
    assert read_file(path, readers={".x": lambda _: parts}).characters.unaccounted == 1


def test_figures_with_nothing_between_them_are_in_doubt(dosage):
    assert dosage("md", "Give 7.5 mg or take 2 5 mg daily.")[0][-1] == "order"
    assert dosage("md", "Give 1 500 mg, and on day 2 250 mg.") == [("Give 1 500 mg, and on day 2 250 mg.",)]
    table = "| CrCl | Dose |\n|-|-|\n| > 10 0 - 10 | 4 mg 2 mg |\n| > 10 to < 30 | 3 mg |\n"
    assert [row[-1] == "order" for row in dosage("md", table)] == [True, False]


def test_the_last_band_of_a_series_owns_no_table(dosage):
    table = "Table 3: Prevention\n\n| Weight | Dose |\n|-|-|\n| 10 kg | 3 mg |\n"
    found = dosage("md", f"Under 40 kg: 30 mg.\n\nOver 40 kg: 75 mg.\n\n{table}")
    assert found[-1] == ("Table 3: Prevention", "Weight | Dose", "10 kg | 3 mg")


def two_columns(left, right):
    lines = [
        (x, 130 + 12 * n, text, 10) for x, side in ((36, left), (304, right)) for n, text in enumerate(side)
    ]
    return [(36, 90, "Alfazine", 16), (36, 115, "Dosage", 12), *lines]


def test_a_figure_that_ends_a_justified_line_is_no_number_of_the_next_column(tmp_path):
    filler = ["It is taken with a glass of water or milk."] * 4
    page = two_columns([*filler, "The dose for an adult who is well is", "mg daily, and it is taken after a meal.", *filler], filler * 3)  # fmt: skip
    found = doses(drawn(tmp_path / "a.pdf", [*page, (263, 178, "30", 10)]))["Alfazine"]
    assert ("The dose for an adult who is well is 30 mg daily, and it is taken after a meal.",) in found


def test_a_column_that_opens_within_another_sentence_puts_its_page_in_doubt(tmp_path):
    filler = ["It is taken with a glass of water or milk."] * 4
    page = two_columns(["Give 5 mg daily, in the morning or at noon.", *filler, "Swallow it."], ["under twelve years it is taken after meals.", *filler])  # fmt: skip
    assert doses(drawn(tmp_path / "a.pdf", page))["Alfazine"][0][-1] == "order"


def test_ranges_stacked_beside_one_head_are_rows(tmp_path):
    rows = [
        ["Usual dose", "CrCl", "Give"],
        ["200 mg", "> 10\n0 - 10", "No change\n100 mg"],
        ["400 mg", "Any", "300 mg"],
    ]
    found = doses(typeset(tmp_path / "a.pdf", table(rows, ("GRID", (0, 0), (-1, -1), 0.5, "black"))))
    assert [row[-1] for row in next(iter(found.values())) if " | " in row[-1]][:2] == ["200 mg | > 10 | No change", "200 mg | 0 - 10 | 100 mg"]  # fmt: skip


@pytest.mark.parametrize(("last", "count"), [("Alfaron", 10), ("Zebron", 0)])
def test_a_long_list_of_brands_is_a_drugs_own_only_if_one_echoes_its_name(tmp_path, last, count):
    brands = "; ".join([*(f"Glib{letter}rex" for letter in "abcdefghi"), last])
    (tmp_path / "a.md").write_text(
        f"{HEADS['md']}Give 5 mg.\n## Contraindications\nGout.\n## Brand names\n{brands}."
    )
    assert len(read_file(tmp_path / "a.md").upload.records[0].entry.aliases) == count


def test_a_pages_style_sheet_strikes_out_and_raises(dosage):
    sheet = "<style>p .old{text-decoration:line-through} .up{vertical-align:super} a:nosuch(){font-weight:bold}</style>"
    body = "<p>Give <span class=old>10</span>5 mg if under 10<span class=up>9</span>/L.</p>"
    assert dosage("html", sheet + body) == [("Give 5 mg if under 10⁹/L.",)]
    assert dosage("html", body) == [("Give 10 5 mg if under 10 9/L.", "order")]


def test_rows_outside_a_tbody_follow_the_head(dosage):
    table = "<table><thead><tr><th>Age<th>Dose</thead><tr><td>Adult<td>4 mg</table>"
    assert dosage("html", table) == [("Age | Dose", "Adult | 4 mg")]


@pytest.mark.parametrize(
    ("suffix", "body"),
    [
        ("md", "Give 2 mg/kg daily, up to a maximum\n\n<!-- image -->\n\nof 80 mg."),
        ("md", "Give 2 mg/kg daily, up to a maximum of\n\n80 mg."),
        ("txt", "Give 2 mg/kg daily, up to a maximum of\n\nFormulary   Page 41\n\fFormulary\n\n80 mg."),
    ],
)
def test_a_sentence_that_a_converter_broke_is_joined(dosage, suffix, body):
    assert dosage(suffix, body) == [("Give 2 mg/kg daily, up to a maximum of 80 mg.",)]


def test_the_dose_after_a_broken_sentence_is_in_doubt(dosage):
    assert dosage("md", "The dose must be less than\n\nSee over.\n\n80 mg daily.")[-1] == (
        "80 mg daily.",
        "order",
    )


def test_a_remark_or_a_limit_for_all_may_close_a_series(dosage):
    series = "**Gout**\n\nGive 5 mg.\n\n**Fever**\n\nGive 9 mg.\n\n"
    assert dosage("md", series + "Never more than 20 mg for any indication.")[-1][:-1] == ()
    assert dosage("md", series + "Note: never more than 20 mg.")[-1][:-1] == ("Fever (?)",)


def test_numbered_titles_and_a_leaflets_banner(whole):
    body = "".join(f"### 2.{n}. {name}\n**Dosage:** {n} mg.\n\n**Contraindications:** Gout.\n" for n, name in enumerate(["Mevo", "Nura"], 1))  # fmt: skip
    assert whole("md", f"# Gastritis\n{body}") == {"Mevo": [("1 mg.",)], "Nura": [("2 mg.",)]}
    leaflet = "TỜ HƯỚNG DẪN SỬ DỤNG THUỐC\nERVOMAX\n\nChỉ định: Viêm họng.\nLiều dùng: Uống 5 mg.\nChống chỉ định: Mẫn cảm."
    assert whole("txt", leaflet) == {"Ervomax": [("Uống 5 mg.",)]}


def test_each_drug_of_a_chart_gets_its_rows_and_the_text_that_names_no_other(whole):
    table = "| Drug | Dose |\n|-|-|\n| Kelva | 4 mg |\n| Lorbi | 50 mg |\n"
    notes = "\nAll are for adults.\n\nAvoid Lorbi in gout."
    assert whole("md", f"# Ward 7 antiemetics\n## Dosage\n{table}{notes}") == {
        "Kelva": [("Drug | Dose", "Kelva | 4 mg"), ("All are for adults.",)],
        "Lorbi": [("Drug | Dose", "Lorbi | 50 mg"), ("All are for adults.",), ("Avoid Lorbi in gout.",)],
    }
    assert list(whole("md", HEADS["md"] + table)) == ["Alfazine"]


def test_boxes_side_by_side_end_at_the_heading_below_them(tmp_path):
    page = two_columns(*([who, f"Give {dose} once daily for seven days here.", "Swallow it with a glass of water or milk."] for who, dose in (("Adults:", "9 mg"), ("Children:", "6 mg"))))  # fmt: skip
    page += [(36, 190, "Contraindications", 12), (36, 205, "Gout.", 10)]
    found = doses(drawn(tmp_path / "a.pdf", page))["Alfazine"]
    assert ("Children", "Give 6 mg once daily for seven days here.") in found


TABLE = "| Weight | Dose |\n|-|-|\n| 10 kg | {} mg |\n\n"


@pytest.mark.parametrize(
    ("suffix", "body", "last"),
    [
        ("md", "The following doses are for children.\n\nGive 5 mg.", ("The following doses are for children.", "Give 5 mg.")),
        ("md", "Adults: 9 mg. Children: 5 mg. The total is never over 20 mg.", ("Children (?)", "The total is never over 20 mg.")),
        ("md", "**Children**\n\nGive 5 mg.\n\nAdults take 9 mg.\n\nIn gout give 30 mg.", ("Children (?)", "In gout give 30 mg.", "scope")),
        ("md", "### Children\nGive 5 mg.\n\nNever exceed 30 mg in any patient.", ("Never exceed 30 mg in any patient.",)),
        ("md", "1. Gout\n\nGive 9 mg.\n\n2. Sepsis.\n\nGive 80 mg.", ("Sepsis", "Give 80 mg.")),
        ("md", "- Children\n- 5 mg daily\n- Renal impairment (CrCl < 30)\n- 2 mg daily", ("Children (?)", "Renal impairment (CrCl < 30)", "2 mg daily")),
        ("md", f"{TABLE.format(5)}Table 1: Rectal\n\n{TABLE.format(50)}Table 2: Oral", ("Table 2: Oral", "Weight | Dose", "10 kg | 50 mg")),
        ("txt", "  Oral\n    Adults       9 mg daily\n    Children     5 mg daily\n  Rectal\n    Adults       4 mg daily\n    Children     2 mg daily", ("Rectal", "Children | 2 mg daily")),
        ("txt", "adult 10 mg daily\nchild 5 mg daily", ("child 5 mg daily",)),
        ("html", "<div role=table><div role=row><span role=columnheader>Age</span><span role=columnheader>Dose</span></div><div role=row><span role=cell>2</span><span role=cell>5 mg</span></div></div>", ("Age | Dose", "2 | 5 mg")),
        ("html", "<figure><table><tr><th>Age<th>Dose<tr><td>Adult<td>1 mg</table><figcaption>Rectal</figcaption></figure>", ("Rectal", "Age | Dose", "Adult | 1 mg")),
        ("html", "<fieldset><legend>Neonates</legend>Give 1 mg.</fieldset><p>In gout give 7 mg.</p>", ("In gout give 7 mg.",)),
    ],
)  # fmt: skip
def test_what_governs_the_last_dose(dosage, suffix, body, last):
    assert dosage(suffix, body)[-1] == last


def test_a_note_right_below_a_table_goes_with_its_rows(tmp_path):
    (tmp_path / "a.md").write_text(HEADS["md"] + TABLE.format(5) + "This table is for oral use.")
    assert (
        documents(tmp_path / "a.md")["Alfazine"].passages[0].governors[-1].text
        == "This table is for oral use."
    )


def test_doses_need_no_section_of_their_own(whole):
    assert whole("md", "# Alfazine\n## Adults\nGive 9 mg.\n## Contraindications\nGout.\n## Side effects\nRash.") == {"Alfazine": [("Adults", "Give 9 mg.")]}  # fmt: skip
    text = "Alfazine\nIndications: Gout.\nDose: 9 mg daily.\nOverdose: Give betazine.\nDose: 200 mg."
    assert whole("txt", text) == {"Alfazine": [("9 mg daily.",)]}


def test_word_tabs_make_a_table_and_larger_bold_type_a_heading(tmp_path):
    rows = "".join(line(row) for row in ("Weight\tFirst\tThen", "10 kg\t20 mg\t5 mg"))
    titles = [line(text, style=f'<b/><sz val="{size}"/>') for text, size in (("Alfazine", 36), ("Dosage", 32), ("Oral", 28), ("Meningitis", 28))]  # fmt: skip
    body = "".join([*titles[:3], line("Give 9 mg with a glass of water, and after a meal."), titles[3], rows])
    assert doses(word(tmp_path / "a.docx", body))["Alfazine"][-1] == ("Meningitis", "Weight | First | Then", "10 kg | 20 mg | 5 mg")  # fmt: skip


def test_a_second_heading_row_takes_over(dosage):
    table = "| Adults | Dose (mg) |\n|-|-|\n| Gout | 10 |\n| Children | Dose (mg/kg) |\n| Gout | 0.2 |\n"
    assert dosage("md", table)[-1] == ("Children | Dose (mg/kg)", "Gout | 0.2")


def test_numbered_lines_at_a_form_feed_leave_its_sentence_whole(dosage):
    body = "Give 9 mg on the first day, and afterwards\n4 mg daily.\nThe dose of 3 mg/kg is not\n\n412   Book\n\fBETA   413\n\nover 50 mg."
    assert [p[-1] for p in dosage("txt", body)] == ["Give 9 mg on the first day, and afterwards 4 mg daily.", "The dose of 3 mg/kg is not over 50 mg."]  # fmt: skip
    assert dosage("md", "Give 3 mg/kg, not\n\nBook, 412.\n\nover 50 mg.")[-1][:2] == ("over 50 mg.", "order")


def test_a_second_reference_to_an_spl_footnote_carries_it(tmp_path):
    text = "<paragraph>Adults: 9 mg.<footnote ID='f'>Not in gout.</footnote></paragraph><paragraph>Elderly: 4 mg.<footnoteRef IDREF='f'/></paragraph>"
    section = f"<section><title>Dosage</title><genericMedicine><name/></genericMedicine><subject><genericMedicine><name>Alfazine</name></genericMedicine></subject><text>{text}</text></section>"
    (tmp_path / "a.xml").write_text(f"<document><component><structuredBody><component>{section}</component></structuredBody></component></document>")  # fmt: skip
    assert documents(tmp_path / "a.xml")["Alfazine"].passages[-1].governors[-1].text == "Not in gout."


@pytest.mark.parametrize(
    "card",
    [
        "| Drug | {} |\n|-|-|\n| Indications | Gout. |\n| Dosage | {} mg. |\n\n",
        "Drug: {}\n\nIndications: Gout.\n\nDosage: {} mg.\n\n",
        "{}\n\n- Indications: Gout.\n- Dosage: {} mg.\n- Contraindications: Asthma.\n\n",
        "### {}\n\nAdults: {} mg.\n\n",
    ],
)
def test_drugs_on_cards_in_lists_and_under_bare_headings(whole, card):
    found = whole(
        "md", "# Ward 7 pain guideline\n\n" + card.format("Alcodone", 9) + card.format("Zemorin", 4)
    )
    assert {name: passages[-1][-1][-5:] for name, passages in found.items()} == {"Alcodone": "9 mg.", "Zemorin": "4 mg."}  # fmt: skip


def test_bare_titles_are_a_drugs_labels_under_its_own_name(whole):
    body = "**Zemorin**\n\nGive 1 mg.\n\n**Alcodone**\n\nGive 2 mg.\n"
    assert whole("md", f"# Neonatal pain chart\n{body}")["Zemorin"] == [("Neonatal", "Give 1 mg.")]
    assert list(whole("md", f"# Alfazine\n**Adults**\n\n{body}")) == ["Alfazine"]


def test_numbered_plain_titles(whole):
    text = "GUIDE TO BLOOD PRESSURE\n\n1. Irba\n- Indications: Gout.\n- Dosage: 9 mg.\n- Contraindications: Asthma.\n\n2. Jeno\n- Dosage: 4 mg.\n- Contraindications: Shock."
    assert whole("txt", text) == {"Irba": [("9 mg.",)], "Jeno": [("4 mg.",)]}


@pytest.mark.parametrize(
    ("text", "context"),
    [
        ("Pediatric Patients The dose is 2 mg. 2. PLAGUE: 9 mg daily.", ["2. PLAGUE"]),
        ("Pediatric Patients 1 Month to < 6 Months The dose is 2 mg. 6 Months to < 4 Years: 9 mg daily.", ["6 Months to < 4 Years"]),
        ("6 Months to < 4 Years: 2 mg daily. 4 Years to < 16 Years Initiate with 9 mg daily.", ["4 Years to < 16 Years"]),
        ("It is for single use only Intramuscular Dosing Patients <65 years of age: 9 mg.", ["Intramuscular Dosing", "Patients <65 years of age"]),
        ("Compatible Fluids The vial is clear. For Oral Administration Oral doses are 9 mg.", ["For Oral Administration"]),
    ],
)  # fmt: skip
def test_subheadings_in_text_without_line_breaks(tmp_path, text, context):
    path = write_records(tmp_path / "a.jsonl", ("Alfazine", {"dosage": f"DOSAGE AND ADMINISTRATION {text}"}))
    assert [
        g.text for g in documents(path)["Alfazine"].passages[-1].governors if g.sure and g.role != "note"
    ] == context


def test_a_products_route_is_that_of_the_form_after_its_name(tmp_path):
    text = "Vaginal candidiasis needs 9 mg. Vaginal itch needs 4 mg. Alfazine tablets are white."
    (record,) = read_file(write_records(tmp_path / "a.jsonl", ("Alfazine", {"dosage": text, "contraindications": "Gout."}))).upload.records  # fmt: skip
    assert record.entry.qualifiers == ("route:oral",)


@pytest.mark.parametrize(
    ("suffix", "body", "last"),
    [
        ("md", "In the elderly, take care. The usual dose is 2 mg.", ("The usual dose is 2 mg.",)),
        ("md", f"1. **Dialysis**\n\n   Give 9 mg.\n\n{TABLE.format(5)}", ("Dialysis (?)", "Weight | Dose", "10 kg | 5 mg")),
        ("md", "**Severe infection**\n\n- By mouth\n  - Adult: 9 mg\n\n**Surgical prophylaxis**\n\n- By injection\n  - Adult: 2 mg", ("Surgical prophylaxis", "By injection", "Adult: 2 mg")),
        ("md", "Give 9 mg.\n## Side effects\nRash.\n## Renal impairment\nAt most 2 mg.", ("At most 2 mg.",)),
        ("txt", "1. Treatment\na. Adults\nGive 9 mg.\n2. Arthritis\nGive 2 mg.", ("2. Arthritis", "Give 2 mg.")),
        ("html", "<div><div>After surgery</div><div><p>Give 9 mg.</div></div><p>Children: 2 mg.", ("Children: 2 mg.",)),
        ("html", "<ul><li><p><b>Hip surgery</b></p>30 mg.<li><p><b>Knee surgery</b></p>40 mg.</ul>", ("Knee surgery", "40 mg.")),
    ],
)  # fmt: skip
def test_where_a_label_ends(dosage, suffix, body, last):
    assert dosage(suffix, body)[-1] == last


def test_lettered_sections_and_a_counted_title_without_any(whole):
    drug = "**{}. {}**\n\na\\) Indications: Shock.\n\nb\\) Dosage: {} mg.\n\n"
    text = drug.format(1, "Sore", 1) + drug.format(2, "Tado", 2) + "**3. Uvap**\n\nGive 3 mg."
    assert whole("md", text) == {"Sore": [("1 mg.",)], "Tado": [("2 mg.",)], "Uvap": [("Give 3 mg.",)]}


def test_a_last_page_keeps_the_columns_of_the_one_before(tmp_path):
    filler = ["It is taken with a glass of water or milk."] * 9
    last = [(36, 130, "In gout", 10), (36, 142, "Give 9 mg", 10), (36, 154, "It is white.", 10), (304, 130, "In fever", 10), (304, 142, "Give 2 mg", 10)]  # fmt: skip
    found = doses(drawn(tmp_path / "a.pdf", two_columns(filler, filler), last))["Alfazine"]
    assert found[-1] == ("In fever Give 2 mg", "scope")


@pytest.mark.parametrize(
    ("suffix", "body", "among"),
    [
        ("html", "<dl><dt>Elderly<dt>Hepatic impairment<dd>2 mg</dl>", ("Elderly", "2 mg")),
        ("md", "Give 2 mg with two of these:\n\n- age ≥ 80 years\n- weight ≤ 60 kg", ("Give 2 mg with two of these:", "age ≥ 80 years")),
        ("md", "*Gout*\n\nGive 9 mg.\n\n*Dose adjustment*\n\nGive 2 mg.", ("Gout (?)", "Dose adjustment", "Give 2 mg.")),
        ("md", "- By mouth: 9 mg.\n\n  Neonates: 2 mg.\n- By rectum: 4 mg.", ("By mouth", "Neonates: 2 mg.")),
        ("md", f"{TABLE.format(5)}The doses above are only for gout.", ("The doses above are only for gout.", "Weight | Dose", "10 kg | 5 mg")),
        ("html", "<table><tr><th>Age<th>Dose<tr><td>Child<td>9 mg (*)<tr><td colspan=2>(*) For a week<tr><td>Baby<td>2 mg</table>", ("Age | Dose", "Baby | 2 mg")),
    ],
)  # fmt: skip
def test_neighbours_that_do_and_do_not_govern(dosage, suffix, body, among):
    assert among in dosage(suffix, body)


def test_the_peers_of_the_heading_that_names_a_document_are_titles_too(whole):
    drugs = "### Ondav\nAdults: {} mg.\n### Cyclor\nAdults: {} mg.\n"
    found = whole(
        "md", "# Nausea after surgery: a guide\n## First line\n" + drugs.format(4, 50) + "\nOndav is white."
    )
    assert found["Ondav"] == [("First line", "Adults: 4 mg.")]


def test_a_row_head_between_two_lines_puts_its_page_in_doubt(tmp_path):
    page = [(60, 90, "Alfazine", 16), (60, 120, "Dosage", 12), (160, 140, "Give 9 mg daily.", 10), (60, 147, "Adults", 10), (160, 154, "Then give 4 mg.", 10)]  # fmt: skip
    assert {passage[-1] for passage in doses(drawn(tmp_path / "a.pdf", page))["Alfazine"] if "mg" in " ".join(passage)} == {"order"}  # fmt: skip


def test_a_band_with_no_rows_is_kept(dosage):
    bands = "".join(f"<tr><td colspan=2>{text}" for text in ("Not in gout", "Oral", "Adults"))
    found = dosage("html", f"<table><tr><th>Weight<th>Dose{bands}<tr><td>50 kg<td>9 mg</table>")
    assert found == [("Not in gout", "Oral", "Adults", "Weight | Dose", "50 kg | 9 mg")]
