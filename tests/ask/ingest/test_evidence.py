# ruff: noqa: E501  Each sample document reads best whole.
"""A dose is sure only as far as the layout shows what governs it, and whose it is."""

import pytest

from tests.ask.ingest.test_doubts import HEADS, line, word
from tests.ask.libraries import documents
from tests.ask.pdfs import column, drawn

CHART = "|Drug|Dose|\n|-|-|\n|Alfazine|1 mg|\n|Betazine|2 mg|\n\n"


def described(passage):
    """Its path, with "?" before what is not sure and notes in brackets, and then its doubts."""
    steps = ("?" * (not g.sure) + (f"[{g.text}]" if g.role == "note" else g.text) for g in passage.governors)
    return " > ".join(steps) + "".join(f" !{doubt}" for doubt in passage.doubts)


def find(path, amount):
    return {
        name: described(p)
        for name, document in documents(path).items()
        for p in document.passages
        if amount in p.text
    }


@pytest.fixture
def saved(tmp_path):
    def save(suffix, text):
        (path := tmp_path / f"a.{suffix}").write_text(text)
        return path

    return save


GOVERNING = {
    "indentation ranks plain lines": ("txt", "Gout\n\n  With food\n\n    Adults: 9 mg\n\nFever\n\n  Adults: 2 mg\n", "Fever > Adults"),
    "so do margins": ("html", '<p>Gout<p style="margin-left:2em">Adults: 9 mg<p>Prevention of fever in those who travel far from home<p style="margin-left:2em">2 mg daily', "Prevention of fever in those who travel far from home"),
    "underlining ranks above italics": ("html", "<p><u>Gout</u><p>Give 9 mg.<p><i>Elderly</i><p>Give 2 mg.<p><u>Fever</u><p>Give 5 mg.", "Gout > Elderly"),
    "titles that are set alike show no rank": ("md", "**Gout**\n\n**Fever**\n\nGive 2 mg.", "?Gout > Fever"),
    "nor does a plain line after an emphasised one": ("md", "*Gout*\n\nGive 9 mg.\n\nChildren\n\nGive 2 mg.", "?Gout > Children"),
    "nothing ends the last label": ("md", "**Gout**\n\nGive 9 mg.\n\n**Fever**\n\nGive 5 mg.\n\nFor renal impairment, give 2 mg.", "?Fever"),
    "but it holds over more of the same": ("md", "**Gout**\n\nGive 9 mg.\n\n**Fever**\n\nGive 5 mg.\n\nThen give 2 mg.", "Fever"),
    "a title that heads nothing": ("html", "<div>Adult</div><div>Child</div><div>2 mg IV</div>", "Child !scope"),
    "a title within a sentence": ("md", "Give 9 mg. Marsh fever The dose is 5 mg. Later give 2 mg.", " !scope"),
    "a sentence that names a case": ("md", "In the elderly, give no bolus. Start with 2 mg.", "?[In the elderly, give no bolus.]"),
    "a title that only a full stop ends": ("md", "Marsh cough. Give 9 mg. Fen fever. Give 2 mg.", "?Fen fever"),
    "a question above a table": ("md", "Is the child over 10 kg?\n\n|Yes|No|\n|-|-|\n|9 mg|2 mg|", "Is the child over 10 kg?"),
    "a limit below a table": ("md", "|Age|Dose|\n|-|-|\n|Child|2 mg|\n\nNever more than 8 mg a day.", "[Never more than 8 mg a day.]"),
    "a limit after the last label": ("md", "**Gout**\n\nGive 2 mg.\n\n**Fever**\n\nGive 5 mg.\n\nMaximum 8 mg a day.", "Gout > ?[Maximum 8 mg a day.]"),
    "a child's limit is no adult's": ("md", "**Adults**\n\nGive 2 mg.\n\n**Children**\n\nGive 1 mg.\n\nMaximum 8 mg a day.", "Adults"),
    "a limit in a section of its own": ("md", "Give 2 mg.\n## Maximum\n8 mg a day", "[Maximum: 8 mg a day]"),
    "criteria after their dose": ("md", "Give 2 mg with either of these:\n\n- age over 80\n- weight under 60 kg", "[age over 80] > [weight under 60 kg]"),
    "a row unlike its band's first": ("md", "|Who|Dose|\n|-|-|\n|Gout||\n|Adults|9 mg|\n|Fever|2 mg|", "Gout !scope"),
    "doses under no column heading": ("html", "<table><tr><td>Child<td>2 mg<td>8 mg<tr><td>Adult<td>4 mg<td>9 mg</table>", " !order"),
    "the lines between two rules are one row": ("txt", "+---+---+\n|Age|Dose|\n+---+---+\n|Child|2 mg|\n|or frail|daily|\n+---+---+\n|Adult|9 mg|\n+---+---+\n", ""),
    "links as tabs": ("html", '<ul><li><a href="#a">Adults</a><li><a href="#c">Children</a></ul><div id=a>9 mg</div><div id=c>2 mg</div>', "Children"),
    "a menu that names patients": ("html", "<select><option>Adults<option>Children</select><p>Give 2 mg.", "?[Adults Children]"),
    "a line within a list ends nothing": ("txt", "* Tablets:\n- Adults: 9 mg.\nWith food.\n- Children: 2 mg.\n* Syrup:\n- Infants: 1 mg.\n", "Tablets > Children"),
    "a label that narrows ends nothing": ("md", "**Gout**\n\nGive 9 mg.\n\n**With a diuretic**\n\nGive 2 mg.", "?Gout > With a diuretic"),
    "a bare list above a dose": ("md", "- Gout\n- Fever\n\nGive 2 mg.", "?[Gout] > ?[Fever]"),
    "notes that share a line": ("html", "<p>Adults: 9 mg*<p>Children: 2 mg**<p>* for a day ** for a week", "Children > [** for a week]"),
    "a paragraph ends where a panel starts": ("html", "<p>Swallow it whole.<details><summary>Adults</summary><p>9 mg</details><details><summary>Renal impairment</summary><p>2 mg</details>", "Renal impairment"),
    "doses run together in a cell": ("md", "|Who|Dose|\n|-|-|\n|Adult Child|9 mg daily 2 mg daily|", " !order"),
    "a range's dash opens a line": ("txt", "- Gout: give 1\n- 2 mg daily.\n", "Gout"),
    "or may": ("txt", "- For gout about 1\n- 2 mg daily.\n", "?For gout about 1 !order"),
    "a case that points ahead": ("md", "Give 9 mg.\n\nFor treatment, use the following instead.\n\nGive 2 mg.", "?[For treatment, use the following instead.] !scope"),
    "a sentence between a dose and a list": ("md", "Take 9 mg.\n\nUlcers need a smaller amount than that as a rule.\n\n- Adults: 2 mg", "Adults > ?[Ulcers need a smaller amount than that as a rule.]"),
    "a few words between two doses": ("md", "Start 9 mg. Frail patients are different. Start 2 mg.", "?[Frail patients are different.]"),
    "a quotation in an item": ("md", "- Adults: 9 mg\n  > Maximum 2 mg\n- Children: 1 mg", "Adults > Adults: 9 mg"),
    "a label that its heading excludes": ("md", "### Adults\nGive 9 mg.\n\n**Children**\n\nGive 2 mg.", "?Adults > Children"),
    "a limit on all leaves a dose its own": ("md", "**Gout**\n\nGive 2 mg. Do not exceed 9 mg in any indication.", "Gout > ?[Do not exceed 9 mg in any indication.]"),
    "a note that opens with a figure": ("md", "Give 2 mg.\\*\n\n\\* 1 mg if frail.", "[* 1 mg if frail.]"),
    "the last row's head wraps": ("txt", "Case      Dose\nGout      2 mg\nFever     9 mg\n(oral only)\n", ""),
    "after a table of tables": ("html", "<table><tr><th>Indication<th>Regimen<tr><td>Gout<td><table><tr><th>Age<th>Dose<tr><td>Adults<td>9 mg</table></table><p>If over 100 kg, give 2 mg.", ""),
    "another drug's dose": ("md", CHART, " !scope"),
}  # fmt: skip


@pytest.mark.parametrize(("suffix", "body", "expected"), GOVERNING.values(), ids=GOVERNING)
def test_what_is_said_with_a_dose(saved, suffix, body, expected):
    assert find(saved(suffix, HEADS[suffix] + body), "2 mg") == {"Alfazine": expected}


OWNING = {
    "in a sentence": ("# Fever guideline\n## Mild\n- Alfazine 9 mg\n## Severe\n- Zemorin 2 mg", {"Zemorin": "Severe > [Fever guideline]"}),
    "two in one": ("# Fever guideline\n- Alfazine 9 mg plus Zemorin 2 mg", dict.fromkeys(["Alfazine", "Zemorin"], "[Fever guideline] !scope")),
    "run in": ("# Chart\n## By mouth\n**1. Alfazine:** 9 mg.\n\n**2. Zemorin:** 2 mg.\n## By injection\n**1. Alfazine:** 5 mg.", {"Zemorin": "By mouth"}),
    "in a column": ("# Chart\n||Alfazine|Zemorin|\n|-|-|-|\n|Adult dose|9 mg|2 mg|", {"Zemorin": ""}),
    "after a monograph": ("# Alfazine\n## Dosage\nGive 9 mg.\n## Storage\nKeep dry.\n\n**Zemorin**\n\nAdults: 2 mg.", {"Zemorin": "Adults"}),
    "after its lead-in": ("# Chart\n## Alfazine\nAdults: 9 mg.\n\nIf that fails, change to:\n## Zemorin\nGive 2 mg.", {"Zemorin": "[If that fails, change to:]"}),
    "after its case": ("# Fever guideline\n## First line: Alfazine\n### Dose\nGive 9 mg.\n## If allergic: Zemorin\n### Dose\nGive 2 mg.", {"Zemorin": "If allergic > [Fever guideline]"}),
    "in the row of a case": ("# Chart\n|Drug|Dose|\n|-|-|\n|Alfazine|9 mg|\n|if already on it|2 mg|", {"Alfazine": " !scope"}),
    "after a change of drug": ("# Fever guideline\nAlfazine 9 mg daily.\n\nOr use Zemorin.\n\nThe dose is 2 mg.", {"Zemorin": "?Or use Zemorin. > [Fever guideline] !scope"}),
    "beside another's note": ("# Chart\n||Alfazine|Zemorin|\n|-|-|-|\n|Adult dose|9 mg†|2 mg|\n\n† 5 mg if frail.", {"Zemorin": ""}),
    "in the row of a stage": ("# Chart\n|Drug|Dose|\n|-|-|\n|Alfazine|9 mg|\n|Maintenance|2 mg|", {"Alfazine": " !scope"}),
    "as a sentence's subject": ("# Fever guideline\nAlfazine 9 mg daily. Zemorin may be used; the dose is 2 mg.", {"Zemorin": "[Fever guideline]"}),
    "in a panel": ("# Chart\n<details><summary>Alfazine</summary><h4>Dose</h4>2 mg</details><details><summary>Zemorin</summary><h4>Dose</h4>9 mg</details>", {"Alfazine": ""}),
    "with a companion": ("# Chart\n## Amoxicillin\n### Dose\nGive 9 mg.\n### With betazine\n#### Dose\nGive 2 mg.\n## Zemorin\n### Dose\nGive 5 mg.", {"Amoxicillin": "With betazine > Dose"}),
    "in a line with no stop": ("# Fever guideline\n## Mild\nAlfazine 9 mg twice daily\n\nZemorin 2 mg daily.", {"Zemorin": "Mild > [Fever guideline]"}),
    "after an allergy": ("# Fever guideline\n- Alfazine: adults 9 mg\n- Penicillin allergy: Zemorin 2 mg", {"Zemorin": "Penicillin allergy > [Fever guideline]"}),
    "a combination": ("# Alfazine\n## Dosage\nGive 9 mg.\n# Alfazine + Zemorin\n## Dosage\nGive 2 mg.", {"Alfazine + Zemorin": ""}),
    "a limit after a chart": (f"# Chart\n{CHART}Alfazine is strong. Its dose is capped at 12 mg.".replace("|2 mg", "|3 mg"), {"Alfazine": ""}),
}  # fmt: skip


@pytest.mark.parametrize(("text", "expected"), OWNING.values(), ids=OWNING)
def test_whose_dose_it_is(saved, text, expected):
    assert find(saved("md", text), "2 mg") == expected


def test_a_plain_label_ends_at_the_next_in_any_section(saved):
    path = saved("md", "# Fees\n## Entry\nAdults: 9 euros. Children: 2 euros.")
    assert find(path, "2 euros") == {"Fees": "Children"}


def test_sections_may_share_a_paragraph(saved):
    path = saved(
        "md", "# Alfazine\nUses: fever. Dose: 2 mg. Renal impairment: 1 mg. Contraindications: gout."
    )
    facets = [passage.facets[0] for passage in documents(path)["Alfazine"].passages]
    assert facets == ["indications", "dosage", "dosage", "contraindications"]


def test_terms_in_a_row_share_all_their_definitions(saved):
    path = saved("html", HEADS["html"] + "<dl><dt>Gout<dt>Fever<dd>9 mg<dd>Stop after a week</dl>")
    assert [p.context for p in documents(path)["Alfazine"].passages if "Stop" in p.text] == [
        ("Gout",),
        ("Fever",),
    ]


def test_a_figure_raised_by_its_position_is_a_power(tmp_path, saved):
    runs = (
        '<p><r><t>Give 2 x 10</t></r><r><rPr><position val="6"/></rPr><t>3</t></r><r><t> units.</t></r></p>'
    )
    typed = word(tmp_path / "a.docx", line("Alfazine", 1) + line("Dosage", 2) + runs)
    page = saved(
        "html", HEADS["html"] + '<p>Give 2 x 10<span style="position:relative;top:-4px">3</span> units.'
    )
    assert find(typed, "10³ units") == find(page, "10³ units") == {"Alfazine": ""}


def test_a_leaflet_is_named_by_the_line_below_its_banner(saved):
    text = "# Package leaflet:\n# Information for the patient\n**Alfazine 2 mg tablets**\n# 3. How to take it\nTake 9 mg."
    assert find(saved("md", text), "9 mg") == {"Alfazine": ""}


def test_a_short_line_is_not_wrapped_into_the_title_below_it(tmp_path):
    lines = [(50, "Alfazine", 16), (50, "Dosage", 12), (50, "Gout", 10), (70, "Adults: 9 mg twice daily", 10), (50, "Marsh fever", 10), (70, "Adults: 2 mg", 10)]  # fmt: skip
    path = drawn(tmp_path / "a.pdf", [(x, 100 + 13 * n, *line) for n, (x, *line) in enumerate(lines)])
    assert find(path, "2 mg") == {"Alfazine": "Marsh fever > Adults"}


def test_a_box_beside_a_longer_one_stays_in_its_section(tmp_path):
    heads = [(50, 60, "Alfazine", 16), (50, 90, "Dosage", 12), (50, 200, "Contraindications", 12)]
    left = column(
        60,
        110,
        "Adults: give 9 mg by mouth once a day",
        "with the evening meal and with water",
        "for as long as the fever goes on.",
        "Swallow each of the tablets whole.",
    )
    right = column(310, 110, "Children: give 2 mg by mouth once a day", "with the first meal of the morning.")
    path = drawn(tmp_path / "a.pdf", [*heads, *left, *right, *column(50, 220, "Long QT.")])
    assert [p.facets for p in documents(path)["Alfazine"].passages if "2 mg" in p.text] == [("dosage",)]


def test_three_columns_are_read_whichever_gutter_is_clearer(tmp_path):
    def monograph(x, name, amount, filler):
        text = [
            f"Give {amount} mg once a day with",
            *["water and with a light meal"] * filler,
            "as long as the fever lasts.",
        ]
        return [(x, 60, name, 14), (x, 80, "Dosage", 12), *column(x, 95, *text)]

    page = [
        *monograph(20, "Alfazine", 9, 2),
        *monograph(215, "Betazine", 2, 6),
        *monograph(410, "Zemorin", 5, 6),
    ]
    assert find(drawn(tmp_path / "a.pdf", page), "2 mg") == {"Betazine": ""}


def test_a_title_above_two_columns_ends_those_before_it(tmp_path):
    def monograph(y, name, amount):
        left = column(
            40,
            y + 40,
            "It is taken with a glass of water.",
            "It is taken with a glass of milk.",
            "Children of any age who cannot swallow",
        )
        right = column(
            310,
            y + 25,
            f"it are given {amount} mg by injection a day.",
            "It is injected slowly into a large vein.",
        )
        return [
            (40, y, name, 16),
            (40, y + 25, "Dosage", 11),
            *left,
            (310, y + 60, "Storage", 11),
            *right,
            *column(310, y + 75, "Keep it dry and away from the light."),
        ]

    path = drawn(tmp_path / "a.pdf", [*monograph(60, "Alfazine", 2), *monograph(200, "Zemorin", 9)])
    assert list(find(path, "2 mg")) == ["Alfazine"]
