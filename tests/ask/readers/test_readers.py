# ruff: noqa: E501  Each sample document reads best whole.
import io
import json
import unicodedata
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assay.ask.documents import Block, Draft, Section
from assay.ask.errors import Unreadable
from assay.ask.ingest import read_file
from assay.ask.ingest.formats import READERS
from assay.ask.ingest.passages import document_of
from assay.ask.profile import load_profile
from tests.ask.libraries import FORMULARY, documents, engine_of, outline, write_records

SPL = """<?xml version="1.0"?><document xmlns="urn:hl7-org:v3"><component><structuredBody>
<component><section><subject><manufacturedProduct><manufacturedProduct><name>ALFEX</name><formCode displayName="TABLET"/>
 <asEntityWithGeneric><genericMedicine><name>alfazine citrate</name></genericMedicine></asEntityWithGeneric></manufacturedProduct>
 <consumedIn><substanceAdministration><routeCode displayName="ORAL"/></substanceAdministration></consumedIn>
</manufacturedProduct></subject></section></component>
<component><section><code displayName="DOSAGE &amp; ADMINISTRATION SECTION"/><title>2 HOW TO DOSE</title>
 <component><section><title>2.1 Children</title><text><paragraph>Give 10<sup>3</sup> units.</paragraph>
  <table><caption>Table 1</caption><thead><tr><th>Weight</th><th>Dose</th></tr></thead><tbody>
   <tr><td>under 20 kg</td><td rowspan="2">5 mg</td></tr><tr><td>20 to 30 kg</td></tr></tbody></table>
  <table><tbody><tr><td>a</td><td>1 mg</td></tr><tr><td>b</td><td>2 mg</td><td>3 mg</td></tr></tbody></table>
 </text></section></component></section></component>
<component><section><code displayName="CONTRAINDICATIONS SECTION"/><text><paragraph>Not for use in:</paragraph>
 <list><item>gout</item></list></text></section></component>
</structuredBody></component></document>"""

EXPECTED = [
    ("Dosage", "Adults", "Take 50 µg daily."),
    ("Contraindications", "Not for use in:"),
    ("Contraindications", "Not for use in:", "gout"),
    ("Storage", "Store below 25 °C."),
]


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def word(*paragraphs):
    body = "".join(
        f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>'
        for style, text in paragraphs
    )
    body = body.replace("µ", '</w:t><w:sym w:font="Symbol" w:char="F06D"/><w:t>')
    return zipped({"word/document.xml": f'<w:document xmlns:w="urn:w"><w:body>{body}</w:body></w:document>'})


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.md", "# Alfazine\n## Dosage\n*Adults*\n\nTake 50 µg\ndaily.\n## Contraindications\nNot for use in:\n- gout\n## Storage\nStore below 25 <sup>o</sup> C."),
        ("a.HTML", "<title>x</title><nav>Menu</nav><h1>Alfazine</h1><h2>Dosage</h2><h3>Adults</h3><p>Take 50 &micro;g daily.<script>x</script>"
                   "<h2>Contraindications</h2><p>Not for use in:<ul><li>gout</ul><h2>Storage</h2><p>Store below 25&nbsp;°C."),
        ("a.txt", "Alfazine\n========\n\nDosage\n------\nAdults\nTake 50 µg\ndaily.\n\nContraindications\n-----\nNot for use in:\n- gout\n\nStorage\n---\nStore below 25 °C."),
        ("a.docx", word(("Title", "Alfazine"), ("Heading1", "Dosage"), ("Heading2", "Adults"), ("", "Take 50 µg daily."), ("Heading1", "Contraindications"),
                        ("", "Not for use in:"), ("List Bullet", "gout"), ("Heading1", "Storage"), ("", "Store below 25 °C."))),
    ],
)  # fmt: skip
def test_each_format_gives_the_same_passages(saved, name, content):
    assert {entity: outline(document) for entity, document in documents(saved(name, content)).items()} == {
        "Alfazine": EXPECTED
    }


@pytest.mark.parametrize("name", ["a.xml", "a.zip", "bulk.zip"])
def test_spl(saved, name):
    label = zipped({"x.xml": SPL, "x.jpg": "picture"})
    path = saved(name, {"a.xml": SPL, "a.zip": label, "bulk.zip": zipped({"x.zip": label})}[name])
    entry, document = read_file(path).upload.records[0].entry, documents(path)["Alfazine Citrate"]
    assert (entry.aliases, entry.product) == (("ALFEX",), "ALFEX (alfazine citrate) tablet, oral")
    table = ("2 HOW TO DOSE", "2.1 Children", "Table 1", "Weight | Dose")
    assert outline(document)[:3] == [
        ("2 HOW TO DOSE", "2.1 Children", "Give 10³ units."),
        (*table, "under 20 kg | 5 mg"),
        (*table, "20 to 30 kg | 5 mg"),
    ]
    assert [(p.kind, p.facets[0]) for p in document.passages[3:]] == [
        ("quarantined", "dosage"), ("text", "contraindications"), ("item", "contraindications"),
    ]  # fmt: skip


def test_openfda_text_gets_its_headings_back_and_its_tables_set_aside(saved):
    dosage = (
        "2 DOSAGE AND ADMINISTRATION Adults: 10 mg daily ( 2.1 ) Take with food ( 2.2 ) 2.1 Dosage in Adults The dose is 10 mg. "
        "Do not exceed 20 mg. Pediatric Patients Give 1 mg/kg. 2.2 Renal Impairment See below. Table 1. Doses 60 900 300 400 600 30 400 200"
    )
    label = {
        "openfda": {"generic_name": ["ALFAZINE"], "brand_name": ["Alfex"]},
        "dosage_and_administration": [dosage],
        "id": "x",
    }
    path = saved("labels.json", json.dumps({"results": [label, {"openfda": {}}]}))
    assert read_file(path).skipped == ["record 2: it names no drug"]
    *passages, table = documents(path)["Alfazine"].passages
    assert [(*p.context, p.text) for p in passages] == [
        ("Adults: 10 mg daily ( 2.1 )",),
        ("Take with food ( 2.2 )",),
        ("2.1 Dosage in Adults", "The dose is 10 mg. Do not exceed 20 mg."),
        ("2.1 Dosage in Adults (?)", "Pediatric Patients", "Give 1 mg/kg."),
        ("2.2 Renal Impairment", "See below."),
    ]
    assert (passages[3].qualifiers, table.kind) == (("population:child",), "quarantined")


CONVERTED = """### **ALFAZIN**

**Tên chung quốc tế**: Alfazine.

# Chống chỉ đinh

Suy tim chưa được

SÁCH 2 **Betazin** 849

điều trị ổn định.

#### **Liều lượng và cách dùng**

## Trẻ em

Uống 5 mg.

850 **Betazin** SÁCH 2

## Độ ổn định và bảo quản

Dưới 30 °C.

#### BETAZIN

## Chống chỉ định

Hen.
"""


def test_a_book_converted_from_pdf(saved):
    found = documents(saved("book.md", CONVERTED))
    assert outline(found["Alfazin"])[1:] == [
        ("Chống chỉ đinh", "Suy tim chưa được điều trị ổn định."),
        ("Liều lượng và cách dùng", "Trẻ em", "Uống 5 mg."),
        ("Độ ổn định và bảo quản", "Dưới 30 °C."),
    ]
    assert [(p.facets[0], p.printed_page) for p in found["Alfazin"].passages[1:]] == [
        ("contraindications", "848"), ("dosage", "849"), ("storage", "850"),
    ]  # fmt: skip
    assert outline(found["Betazin"]) == [("Chống chỉ định", "Hen.")]


def test_numbered_sections_of_a_european_summary(saved):
    text = "# Alfazine 10 mg tablets\n## 4. CLINICAL PARTICULARS\n### 4.2 Posology\nTake 10 mg.\n### 4.3 Contraindications\nGout."
    assert outline(documents(saved("a.md", text), profile=load_profile("drugs"))["Alfazine"]) == [
        ("4.2 Posology", "Take 10 mg."), ("4.3 Contraindications", "Gout."),
    ]  # fmt: skip


@pytest.mark.parametrize("name", ["formulary-en.md", "formulary-vi.md"])
def test_a_file_as_people_save_it(saved, name):
    text = (FORMULARY / name).read_text("utf-8")
    messy = "\ufeff" + unicodedata.normalize("NFD", text).replace("\n\n", " \n\n\n").replace("\n", "\r\n")
    assert documents(saved(name, messy)) == documents(FORMULARY / name)


LAUGHS = '<!DOCTYPE d [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;">]><document>&b;</document>'


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("bomb.xml", LAUGHS, "declares entities"),
        ("bomb.zip", zipped({"a.xml": b"\0" * 30_000_000}), "zip bomb"),
        ("bomb.docx", zipped({"word/document.xml": b" " * 30_000_000}), "zip bomb"),
        ("deep.xml", "<a>" * 5000 + "</a>" * 5000, "nested more than"),
        ("deep.html", "<div>" * 5000, "nested more than"),
        ("deep.json", "[" * 100_000, "not JSON"),
        ("cut.xml", SPL[:500], "malformed"),
        ("cut.zip", zipped({"a.xml": SPL})[:200], "not a whole zip"),
        ("other.xml", "<project/>", "not an SPL label"),
        ("latin.md", "café".encode("latin-1"), "not UTF-8"),
        ("binary.txt", b"text\0\0\0\1", "not text"),
        ("empty.md", "\n", "no text"),
        ("sheet.xlsx", "x", "no reader"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_bad_input_is_named_and_skipped(saved, name, content, reason):
    reading = read_file(saved(name, content))
    assert reading.upload is None
    assert reason in reading.skipped[0]


def test_a_malformed_line_costs_only_itself(tmp_path):
    path = write_records(tmp_path / "a.jsonl", ("Alfazine", {"Dosage": "5 mg"}))
    path.write_bytes(b'{"entity": \n\n{"entity": "B"}\n[]\n' + path.read_bytes())
    reading = read_file(path)
    assert [reason[:7] for reason in reading.skipped] == ["line 1:", "line 3:", "line 4:"]
    assert reading.upload.source.documents == 1


def test_a_caller_can_bring_a_reader(tmp_path, saved):
    def read_pairs(content):
        entity, text = content.decode().split("=")
        yield Draft(entity, [Section("Notes", [Block(text)])])

    engine = engine_of(tmp_path, saved("a.pairs", "kettle=It boils water."), readers={".pairs": read_pairs})
    assert engine.answer("What does the kettle do with water?").claims[0].text == "It boils water."


BITS = [
    "# ",
    "## Dosage",
    "\n",
    "\n\n",
    "*",
    "|",
    "|-|",
    "- ",
    "<b>",
    "<table><tr><td>",
    "<!",
    ":",
    "848 ",
    "Children",
    "5 mg",
    ". ",
    "(",
    " A",
]


@settings(max_examples=200, derandomize=True)
@given(
    st.sampled_from([".md", ".html", ".txt"]),
    st.lists(st.sampled_from(BITS) | st.text(max_size=3), max_size=25),
    st.booleans(),
)
def test_any_text_is_read_or_refused(tmp_path_factory, suffix, bits, drugs):
    path = tmp_path_factory.getbasetemp() / f"any{suffix}"
    path.write_text("".join(bits), "utf-8")
    reading = read_file(path, profile=load_profile("drugs" if drugs else "general"))
    assert reading.upload or reading.skipped
    assert not reading.upload or reading.characters.unaccounted == 0


@given(st.sampled_from(sorted(READERS)), st.binary(max_size=60))
def test_any_bytes_are_read_or_refused(suffix, content):
    try:
        list(READERS[suffix](content))
    except Unreadable as error:
        assert str(error)


@given(
    st.lists(
        st.sampled_from(
            ["Take 2.5 mg daily.", "See e.g. the table.", "Maximum: 4 g.", "Avoid St. John's wort!", "Rash"]
        ),
        min_size=1,
        max_size=12,
    )
)
def test_passages_are_spans_of_their_section_and_lose_nothing(sentences):
    text = " ".join(sentences)
    passages = document_of(Draft("X", [Section("Notes", [Block(text)])]), load_profile("drugs")).passages
    assert all(text[p.start :].startswith(p.text) for p in passages)
    assert " ".join(p.text for p in passages) == text


def texts(path):
    (document,) = documents(path, profile=load_profile("drugs")).values()
    return [(*p.context, p.text) if p.kind != "quarantined" else "quarantined" for p in document.passages]


@pytest.mark.parametrize(
    "text",
    [
        "Take 2*5 mg, then 3*10 mg daily.",
        "Take 5 mg*2, then 10 mg*3.",
        "Halve it in CYP2C9*2 and CYP2C9*3.",
        "> 50 kg: 1 g daily.",
        "Give <a quarter> of 5 mg if <10 kg or >80 years.",
        "[^1]: Weekly.",
    ],
)
def test_markdown_never_takes_a_sign_in_a_dose_for_markup(saved, text):
    assert texts(saved("a.md", f"# Alfazine\n## Dosage\n{text}")) == [(text,)]


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("|Age|Dose|\n|-|-|\n|Adults|5 mg|10 mg|", ["quarantined"]),
        ("|Adults|10 mg|\n|-|-|\n|Children|5 mg|", [("Adults | 10 mg",), ("Children | 5 mg",)]),
        ("|Age|Dose|\n|-|-|\n|Adults<br>Children|10 mg<br>5 mg|", [("Age | Dose", "Adults | 10 mg"), ("Age | Dose", "Children | 5 mg")]),
        ("|Age|Dose|\n|-|-|\n|Adults<br>Children<br>Infants|10 mg<br>5 mg|", ["quarantined"]),
        ("|Age|Route|Dose|\n|-|-|-|\n|Child|Oral|5 mg|\n||Vein|2 mg|", [("Age | Route | Dose", "Child | Oral | 5 mg"), ("Age | Route | Dose", "Child | Vein | 2 mg")]),
        ("|Age|Dose|\n|-|-|\n|Otitis||\n|Child|5 mg|", [("Otitis", "Age | Dose", "Child | 5 mg")]),
        ("![](doses.png)", ["quarantined"]),
    ],
)  # fmt: skip
def test_tables_as_people_write_them(saved, table, expected):
    assert texts(saved("a.md", f"# Alfazine\n## Dosage\n{table}")) == expected


@pytest.mark.parametrize("table", ["Age        Dose\n--------   -----\nAdults     10 mg\nChildren   5 mg", "Age | Dose\nAdults | 10 mg\nChildren | 5 mg", "Age\tDose\nAdults\t10 mg\nChildren\t5 mg"])  # fmt: skip
def test_a_table_in_plain_text(saved, table):
    path = saved("a.txt", f"Alfazine\n========\n\nDosage\n------\n\n{table}\n")
    assert texts(path) == [("Age | Dose", "Adults | 10 mg"), ("Age | Dose", "Children | 5 mg")]


def test_word_footnotes_merged_cells_and_tracked_changes(saved):
    def cell(text, merge=""):
        return f"<tc><tcPr>{merge}</tcPr><p><r><t>{text}</t></r></p></tc>"

    rows = [
        cell("Age") + cell("Dose"),
        cell("Adults") + cell('5 mg</t><footnoteReference id="2"/><t>', '<vMerge val="restart"/>'),
        cell("Elderly") + cell("", "<vMerge/>"),
    ]
    body = (
        "".join(f'<p><pPr><pStyle val="Heading{n}"/></pPr><r><t>{t}</t></r></p>' for n, t in ((1, "Alfazine"), (2, "Dosage")))
        + "<p><r><t>Take </t></r><del><r><delText>50</delText></r></del><ins><r><t>25</t></r></ins><r><t> </t></r>"
        + '<r><rPr><rFonts ascii="Symbol"/></rPr><t>m</t></r><r><t>g.</t></r></p>'
        + f"<tbl>{''.join(f'<tr>{row}</tr>' for row in rows)}</tbl>"
    )  # fmt: skip
    notes = '<footnotes><footnote id="2"><p><r><t>Weekly.</t></r></p></footnote></footnotes>'
    path = saved(
        "a.docx", zipped({"word/document.xml": f"<document>{body}</document>", "word/footnotes.xml": notes})
    )
    assert texts(path) == [
        ("Take 25 µg.",),
        ("Age | Dose", "Adults | 5 mg"),
        ("Age | Dose", "Elderly | 5 mg"),
        ("Weekly.",),
    ]
    assert documents(path)["Alfazine"].passages[2].governors == (("note", "Weekly.", True),)


PAGE = "<meta charset='{}'><h1>Alfazine</h1><h2>Dosage</h2><p>Take 50 µg at 25 °C."


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.md", "# Alfazine\n## Dosage\nTake 50 µg at 25 °C.".encode("utf-16")),
        ("a.jsonl", '{"entity": "Alfazine", "sections": [{"title": "Dosage", "text": "Take 50 µg at 25 °C."}]}\r\n'.encode("utf-16")),
        ("a.jsonl", '[\n{"entity": "Alfazine", "sections": [{"title": "Dosage", "text": "Take 50 µg at 25 °C."}]}\n]'.encode()),
        ("a.html", PAGE.format("windows-1252").encode("cp1252")),
        ("a.html", PAGE.format("iso-8859-1").encode()),
        ("a.html", PAGE.format("utf-8").encode("utf-16")),
    ],
    ids=["markdown", "lines", "an array for lines", "declared", "saved again as UTF-8", "saved again as UTF-16"],
)  # fmt: skip
def test_encodings(saved, name, content):
    assert texts(saved(name, content)) == [("Take 50 µg at 25 °C.",)]


def test_an_openfda_label_with_no_names_tables_and_a_section_that_says_none(saved):
    table = "<table><tr><td>Weight</td><td>Dose</td></tr><tr><td>20 kg</td><td>5 mg</td></tr></table>"
    label = {
        "openfda": {},
        "spl_product_data_elements": ["Alfex alfazine citrate ALFAZINE CITRATE ALFAZINE STARCH"],
        "dosage_and_administration": [
            "Give alfazine citrate by weight. Weight Dose 20 kg 5 mg Take it with food."
        ],
        "dosage_and_administration_table": [table],
        "contraindications": ["None."],
        "use_in_specific_populations": ["8.1 Pregnancy Known risks: None."],
        "pregnancy": ["8.1 Pregnancy Known risks: None."],
    }
    path = saved("a.json", json.dumps(label))
    document = documents(path)["Alfazine Citrate"]
    assert document.sections == (
        "dosage and administration",
        "contraindications",
        "use in specific populations",
    )
    assert texts(path)[1:4] == [("Weight | Dose", "20 kg | 5 mg"), ("Take it with food.",), ("None.",)]
    assert read_file(path).upload.records[0].entry.product == "Alfex (alfazine citrate)"
