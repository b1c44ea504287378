import pytest

from assay.ask.ingest import read_file
from tests.ask.libraries import documents, outline
from tests.ask.pdfs import column, drawn, typeset

DRUGS = {"Orlavexin": 40, "Pendrazole": 15, "Quilomast": 5, "Tarn": 80}


def monograph(name, y=100, title=str.upper):
    return [
        (60, y, title(name), 16),
        (60, y + 24, "Indications", 12),
        (60, y + 40, "It treats marsh cough, as pendrazole, quilomast and tarn do.", 10),
        (60, y + 64, "Dosage", 12),
        (60, y + 80, f"The usual adult dose is {DRUGS[name]} mg once daily.", 10),
    ]


def book(tmp_path, furniture):
    pages = [[*monograph(name), *furniture(number, name)] for number, name in enumerate(DRUGS, 1)]
    return drawn(tmp_path / "book.pdf", *pages, font="Helvetica")


def doses(path):
    return {
        entity: [p.text for p in d.passages if "dosage" in p.facets] for entity, d in documents(path).items()
    }


USUAL = {name: [f"The usual adult dose is {dose} mg once daily."] for name, dose in DRUGS.items()}


@pytest.mark.parametrize(
    ("footer", "printed"),
    [
        (lambda n: f"{n + 410}", ["411", "412", "413", "414"]),
        (lambda n: f"7-{n + 10}", ["7-11", "7-12", "7-13", "7-14"]),
        (lambda n: f"Page {n} of 4", ["1", "2", "3", "4"]),
        (lambda n: f"Ward formulary 2019 {n + 20}", ["21", "22", "23", "24"]),
        (lambda n: "2019", [None] * 4),
    ],
)
def test_the_printed_page(tmp_path, footer, printed):
    path = book(tmp_path, lambda number, _: [(280, 770, footer(number), 9)])
    assert [document.passages[0].printed_page for document in documents(path).values()] == printed
    assert doses(path) == USUAL


def test_a_guide_word_that_names_the_next_drug_is_dropped(tmp_path):
    names = [*DRUGS, "Zemafil"]
    assert doses(book(tmp_path, lambda number, _: [(450, 40, names[number], 8)])) == USUAL


@pytest.mark.parametrize(
    "limit", ["Do not exceed {dose}0 mg per day.", "Do not exceed 45 mg", "Not beyond day {n}"]
)
@pytest.mark.parametrize("title", [str.upper, str.title])
def test_a_limit_that_opens_every_page_is_text(tmp_path, limit, title):
    limits = [limit.format(dose=dose, n=n) for n, dose in enumerate(DRUGS.values(), 1)]
    tops = [
        [],
        *([(60, 60, text, 10), (60, 84, "Storage", 12), (60, 100, "Keep it dry.", 10)] for text in limits),
    ]
    pages = [
        [*top, *(monograph(name, 130, title) if name else [])]
        for top, name in zip(tops, [*DRUGS, ""], strict=True)
    ]
    found = doses(drawn(tmp_path / "book.pdf", *pages, font="Helvetica"))
    assert {name: " ".join(texts) for name, texts in found.items()} == {
        name: f"{USUAL[name][0]} {text}" for name, text in zip(DRUGS, limits, strict=True)
    }


@pytest.mark.parametrize("angle", [0, 4, 45, 90])
def test_a_watermark_is_dropped_with_its_reason(tmp_path, angle):
    def watermark(canvas):
        canvas.translate(100, 600)
        canvas.rotate(angle)
        canvas.setFont("Helvetica", 48)
        canvas.drawString(0, 0, "REVIEW COPY")

    path = book(tmp_path, lambda *_: [watermark])
    assert doses(path) == USUAL
    assert read_file(path).characters.dropped["watermarks and stamps"] == 40


def test_a_dose_that_is_struck_out_is_not_quoted(tmp_path):
    path = typeset(
        tmp_path / "a.pdf", "Take <strike>50 mg</strike> 25 mg daily, up to 10<super>3</super> units."
    )
    assert doses(path) == {"Alfazine": ["Take 25 mg daily, up to 10³ units."]}


def test_run_in_labels_are_found_by_their_type(tmp_path):
    path = typeset(
        tmp_path / "a.pdf",
        "<b>By mouth:</b> Children 2 to 4 years: 180 mg. Children 5 to 8 years: 240 mg.",
        "<b>Rectally:</b> Children 2 to 8 years: 40 mg/kg.",
    )
    assert [[g.text for g in p.governors] for p in documents(path)["Alfazine"].passages[1:4]] == [
        ["By mouth", "Children 2 to 4 years"],
        ["By mouth", "Children 5 to 8 years"],
        ["Rectally", "Children 2 to 8 years"],
    ]


@pytest.mark.parametrize(
    ("end", "start", "word"),
    [
        ("alpha-", "dextrovane", "alpha-dextrovane"),
        ("pendra-", "zole", "pendrazole"),
        ("10-", "20 mg", "10-20 mg"),
    ],
)
def test_a_hyphen_at_the_end_of_a_line(tmp_path, end, start, word):
    lines = column(
        60, 192, f"Its level is raised by many medicines, and most of all by {end}", f"{start} taken daily."
    )
    path = drawn(tmp_path / "a.pdf", [*monograph("Tarn"), *lines], font="Helvetica")
    assert f"by {word} taken daily." in doses(path)["Tarn"][-1]


@pytest.mark.parametrize("gutter", [8, 12, 30])
def test_columns_that_are_drawn_row_by_row(tmp_path, gutter):
    def text(name):
        return [
            *(
                name.upper(),
                "Indications",
                "It treats the marsh cough that is",
                "caught in autumn, and the fever.",
            ),
            *("Dosage", f"The usual dose of it is {DRUGS[name]} mg, to", "be taken once a day with a meal."),
        ]

    rows = enumerate(zip(text("Orlavexin"), text("Pendrazole"), strict=True))
    sizes = [16, 12, 10, 10, 12, 10, 10]
    page = [
        (x, 100 + 14 * n, t, sizes[n])
        for n, pair in rows
        for x, t in zip((60, 258 + gutter), pair, strict=True)
    ]
    found = documents(drawn(tmp_path / "a.pdf", page))
    assert outline(found["Pendrazole"])[1:] == [
        ("Dosage", "The usual dose of it is 15 mg, to be taken once a day with a meal.")
    ]
