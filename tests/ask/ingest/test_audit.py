# ruff: noqa: E501  Each sample document reads best whole.
"""What the finished tree and a PDF's content stream must show before a dose is sure."""

import re

import pytest

from tests.ask.ingest.formularies import Formulary
from tests.ask.ingest.test_evidence import find
from tests.ask.libraries import documents, write_records
from tests.ask.pdfs import column, drawn

DOSAGE = "# Alfazine\n\n## Dosage\n\n"
GUIDE = "# Marsh fever guideline\n\n"
PAGE = "<h1>Alfazine</h1><h2>Dosage</h2>"

# Each has a dose of 2 mg, and what governs it under each name.
CASES = {
    "two tiers that are set alike": ("md", DOSAGE + "**Immediate-release capsules**\n\n**Opioid-naive**\n\nGive 9 mg.\n\n**Switching from morphine**\n\nGive 2 mg.", {"Alfazine": "?Immediate-release capsules > Switching from morphine"}),
    "a label within an item ends at the next": ("txt", "ALFAZINE\n\nDosage\n- Give 9 mg.\n  Under 20 kg: 3 mg.\n- If that fails, give 2 mg.\n", {"Alfazine": ""}),
    "a rate that closes a series": ("md", DOSAGE + "**Gout**\n\nGive 2 mg.\n\n**Fever**\n\nGive 1 mg.\n\nInfuse no faster than 10 mg/minute.", {"Alfazine": "Gout > ?[Infuse no faster than 10 mg/minute.]"}),
    "a dose for other people than its label's": ("md", DOSAGE + "**Children**\n\nGive 9 mg.\n\nIn adults give 2 mg.", {"Alfazine": ""}),
    "words that trail a dose": ("md", DOSAGE + "Give 2 mg once\n\n(only if no steroid was given)", {"Alfazine": "[(only if no steroid was given)]"}),
    "a case that is carried over": ("md", DOSAGE + "Gout, by mouth, adult 9 mg daily.\n\nChild 2 mg daily.", {"Alfazine": "?[Gout, by mouth]"}),
    "a card's other rows": ("md", DOSAGE + "|||\n|-|-|\n|Dose|2 mg|\n|Route|By mouth|", {"Alfazine": "[Route | By mouth]"}),
    "a guideline's next drug": ("md", GUIDE + "Give Alfazine 9 mg.\n\nIf that fails, give Betazine 2 mg.", {"Betazine": "[Marsh fever guideline]"}),
    "a dose of something else": ("md", GUIDE + "Give Alfazine 9 mg.\n\nGive Betazine 5 mg.\n\nGive the antidote 2 mg.", {"Marsh fever guideline": ""}),
    "a weight is not something else": ("md", GUIDE + "Give Alfazine 9 mg.\n\nGive Betazine 5 mg.\n\nIf under 50 kg give 2 mg.", {"Betazine": "[Marsh fever guideline] !scope"}),
    "a row under its drug's": ("md", "|Drug|Dose|\n|-|-|\n|Alfazine|9 mg|\n|↳ by mouth|2 mg|\n|Betazine|5 mg|", {"Alfazine": " !scope"}),
    "a lead-in that turns to another drug": ("md", DOSAGE + "Give 9 mg.\n\nIn gout, use betazine instead:\n\n- 2 mg daily", {"Alfazine": "In gout, use betazine instead !scope"}),
    "a warning that points past a heading": ("md", DOSAGE + "- Give 9 mg.\n\nDo not use the following at home.\n\n### Gout\n\nGive 2 mg.", {"Alfazine": "Gout > ?[Do not use the following at home.]"}),
    "a form with two keys in each row": ("md", DOSAGE + "|Ward|ICU|Route|IV|\n|-|-|-|-|\n|Loading dose|9 mg|Maintenance dose|2 mg|", {"Alfazine": "[Route | IV]"}),
    "one card's limit is not the next card's": ("md", DOSAGE + "|||\n|-|-|\n|Adults|9 mg|\n|Maximum|90 mg|\n\n|||\n|-|-|\n|Children|2 mg|\n|Frail|1 mg|", {"Alfazine": ""}),
    "a title with a gloss": ("md", "**ALFAZINE**\n\nUses: gout.\n\nDose: 9 mg.\n\n**GAVORIN** (restricted)\n\nUses: fever.\n\nDose: 2 mg.", {"Gavorin": "restricted"}),
    "a switch to a name with no usual ending": ("md", DOSAGE + "Adults: 9 mg.\n\nIf that fails, change to Emexa. Give 2 mg.", {"Alfazine": "?Adults > ?[If that fails, change to Emexa.] !scope"}),
    "a panel after a lead-in's list": ("html", PAGE + "<p>Give 9 mg if:<ul><li>frail<li>thin</ul><details><summary>Gout</summary><p>2 mg</details>", {"Alfazine": "Gout"}),
    "a band that opens in lower case": ("txt", "ALFAZINE\n\nDosage\nChildren 1 to 3 years: 9 mg.\n         from 4 to 8 years: 2 mg.\n", {"Alfazine": "from 4 to 8 years"}),
    "a duration that ends a list": ("md", DOSAGE + "- Adults: 2 mg\n- Children: 1 mg\n- Treat for no more than 14 days.", {"Alfazine": "Adults > ?[Treat for no more than 14 days.]"}),
    "the headings of a table of tables": ("html", PAGE + "<table><tr><td>Phase<td>Dose<tr><td>Loading<td>2 mg<tr><td>Later<td><table><tr><td>Adults<td>9 mg<tr><td>Children<td>1 mg</table></table>", {"Alfazine": "Loading"}),
    "a section after another drug's card": ("html", PAGE + "<p>9 mg<h2>Related</h2><div><h3>Betazine</h3><p>Dose: 5 mg.</div><h2>Side effects</h2><p>Rash above 2 mg.", {"Alfazine": ""}),
    "a form that names its drug": ("html", "<h1>Infusions</h1><table><tr><th>Drug name<th colspan=2>Gavor valate<tr><td>Dose<td>Adult<td>2 mg<tr><td>Cautions<td colspan=2>Rash</table>", {"Gavor valate": "Infusions"}),
    "a weight band after a child's": ("md", DOSAGE + "Children 6 to 18 years, 20 to 35 kg: 9 mg; over 35 kg: 2 mg.", {"Alfazine": "?Children 6 to 18 years, 20 to 35 kg > over 35 kg"}),
    "a drug that was had before": ("md", GUIDE + "Give Alfazine 9 mg.\n\nGive Betazine 5 mg.\n\nIf the patient has already had ondansetron, the dose is 2 mg.", {"Betazine": "[Marsh fever guideline] !scope"}),
    "a subsection that names the drug": ("md", "# Alfazine\n## 1 Indications\nGout.\n## 2 Dosage\nGive 9 mg.\n## 14 Clinical studies\n### 14.1 Alfazine Hydrochloride\nThey took 2 mg.\n## 16 How supplied\nIn jars.", {"Alfazine": "14.1 Alfazine Hydrochloride"}),
}  # fmt: skip


@pytest.mark.parametrize("suffix, text, expected", CASES.values(), ids=CASES)
def test_a_dose_is_as_sure_as_its_evidence(tmp_path, suffix, text, expected):
    (path := tmp_path / f"a.{suffix}").write_text(text)
    assert find(path, "2 mg") == expected


def test_advice_under_one_drugs_label_is_not_anothers(tmp_path):
    text = "**With a line**\n\nGive Alfazine 4 mg.\n\nRepeat once only.\n\n**No line**\n\nGive Betazine 2 mg."
    (path := tmp_path / "a.md").write_text(GUIDE + text)
    assert list(find(path, "Repeat once")) == ["Alfazine"]


def test_a_label_with_a_dash_is_not_parted_where_line_breaks_are_lost(tmp_path):
    text = "DOSAGE AND ADMINISTRATION " + "The dose must be chosen for each patient. " * 20
    text += "Frail or Elderly Patients - 9 mg t.i.d. Chronic or Resistant Patients - 2 mg t.i.d."
    path = write_records(tmp_path / "a.jsonl", ("Alfazine", {"Dosage and administration": text}))
    assert find(path, "2 mg") == {"Alfazine": "Chronic or Resistant Patients"}


def test_a_grid_of_titles_and_doses_is_a_table(tmp_path):
    cells = "".join(f"<div>{text}</div>" for text in ("<b>Gout</b>", "<b>Fever</b>", "2 mg", "9 mg"))
    (path := tmp_path / "a.html").write_text(
        f'{PAGE}<div style="display:grid;grid-template-columns:1fr 1fr">{cells}</div>'
    )
    assert [p.cells for p in documents(path)["Alfazine"].passages] == [(("Gout", "2 mg"), ("Fever", "9 mg"))]


def test_a_sentence_is_whole_across_a_page_break(tmp_path):
    (path := tmp_path / "a.md").write_text(
        DOSAGE + "Give 2 mg daily, not exceeding\n\nPage 14\n\n8 mg in a week."
    )
    assert find(path, "2 mg daily, not exceeding 8 mg in a week.") == {"Alfazine": ""}


def test_columns_under_a_title_are_read_before_the_next_title(tmp_path):
    page = []
    for top, name, amount in ((80, "Alfazine", 2), (200, "Betazine", 9)):
        page += [(50, top, name, 16), (50, top + 22, "Indications", 11)]
        page += column(50, top + 36, "For marsh cough, and for the fever", "that comes with it in autumn.")
        page += [(300, top + 22, "Dosage", 11)]
        page += column(
            300, top + 36, f"Give {amount} mg each day, with food, for", "as long as the cough lasts."
        )
    path = drawn(tmp_path / "a.pdf", page)
    assert (find(path, "2 mg"), find(path, "9 mg")) == ({"Alfazine": ""}, {"Betazine": ""})


def test_an_exponent_that_opens_a_run_of_text_stays_raised(tmp_path):
    exponent = [(146, 117, "6", 7), (153, 122, "units weekly.", 10)]
    page = [(50, 80, "Alfazine", 16), (50, 100, "Dosage", 12), (50, 122, "The dose is 2x10", 10)]
    path = drawn(tmp_path / "a.pdf", [*page, (50, 300, "Keep it cool.", 10), *exponent])
    assert find(path, "10⁶")


def test_a_box_that_heads_a_column_may_be_drawn_last(tmp_path):
    def lines(word, count):
        return [f"The {word} has a rule of its own, {n}." for n in range(count)]

    page = [*column(50, 80, *lines("kettle", 20)), *column(320, 200, *lines("teapot", 10))]
    path = drawn(tmp_path / "a.pdf", [*page, *column(320, 80, *lines("saucer", 8))])
    [document] = documents(path).values()
    said = re.findall("kettle|teapot|saucer", " ".join(passage.text for passage in document.passages))
    assert said == ["kettle"] * 20 + ["saucer"] * 8 + ["teapot"] * 10


# The test fails if one of these is mended, so that the list only shrinks.
MISREAD = {
    107: "capitals under a run-in label are taken to rank above it",
    174: "in a PDF, a title in capitals above a list is not placed",
    **dict.fromkeys([74, 81, 120, 163, 191, 193, 197], "several tiers of labels have lost their line breaks"),
}
SEEDS = [
    pytest.param(
        seed, marks=[pytest.mark.xfail(reason=MISREAD[seed], strict=True)] if seed in MISREAD else []
    )
    for seed in range(200)
]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_generated_formulary_is_read_rightly_or_with_doubt(tmp_path, seed):
    formulary = Formulary(seed)
    assert set(formulary.verdicts(formulary.saved(tmp_path))) <= {"right", "doubted"}
