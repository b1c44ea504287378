import pytest

from assay.ask.ingest import read_file
from assay.ask.profile import load_profile
from tests.ask.libraries import FORMULARY, documents, engine_of, outline, said
from tests.ask.pdfs import column, drawn


@pytest.mark.parametrize("language", ["en", "vi"])
def test_the_two_column_formulary_reads_as_its_markdown_does(language):
    printed, written = (documents(FORMULARY / f"formulary-{language}{suffix}") for suffix in (".pdf", ".md"))
    assert list(printed) == list(written)
    for entity, document in written.items():
        assert outline(printed[entity]) == outline(document)
    pages = {(p.page, p.printed_page) for document in printed.values() for p in document.passages}
    assert pages == {(page, str(410 + page)) for page in range(1, len(pages) + 1)}
    assert len(pages) > 1


def test_a_printed_table_is_quoted_by_the_row_with_both_page_numbers(tmp_path):
    engine = engine_of(tmp_path, FORMULARY / "formulary-en.pdf")
    assert "10 to 29 mL/min | 100 mg | every 24 hours" in said(
        engine.answer("velotrazine dose in renal impairment")
    )
    citation = engine.answer("How is velotrazine stored?").claims[0].citations[0]
    evidence = engine.evidence(citation.document, citation.passage)
    assert (evidence.page, evidence.printed_page) == (citation.page, citation.printed_page) == (2, "412")
    assert engine.store.file(evidence.source_id) == (FORMULARY / "formulary-en.pdf").read_bytes()


def test_a_sentence_runs_across_columns_a_footnote_a_header_and_a_hyphen(tmp_path):
    left = column(
        50,
        120,
        "The kettle is filled from the cold tap",
        "and is set on its base, where a hidden",
        "element heats the water until it boils",
        "and a strip of two metals bends in the",
    )
    right = column(
        320,
        120,
        "steam, which opens the switch, so that",
        "the kettle cannot be left to boil away",
        "and the handle, which is made of a non-",
        "conducting plastic, stays at a tempera-",
    )
    note = [(50, 700, "* Other kettles differ.", 7)]
    level = [line for pair in zip(left, right, strict=True) for line in pair]
    path = drawn(
        tmp_path / "kettles.pdf",
        [(50, 40, "Kettle Weekly 71", 10), (50, 90, "Boiling", 14), *note, *level],
        [
            (50, 40, "72 Kettle Weekly", 10),
            *column(50, 120, "ture that a hand can bear. A non-conducting lid helps."),
        ],
    )
    passages = documents(path)["Boiling"].passages
    sentence = " ".join(text for _, _, text, _ in left + right).replace("non- ", "non-")
    assert [(p.text, p.printed_page) for p in passages if "kettles differ" not in p.text.lower()] == [
        (sentence[:-1] + "ture that a hand can bear.", "71"),
        ("A non-conducting lid helps.", "72"),
    ]


def test_a_label_that_prints_only_its_subsection_numbers(tmp_path):
    lines = [
        "ALFEX- alfazine tablet, coated Acme Labs",
        "1.1 Gout",
        "It treats gout.",
        "4.1 Asthma",
        "Not in asthma.",
        "8.1 Pregnancy",
        "No data.",
    ]
    path = drawn(
        tmp_path / "a.pdf", [(50, 120 + 30 * n, text, 10) for n, text in enumerate([*lines, "x" * 80 + "."])]
    )
    document = documents(path, profile=load_profile("drugs"))["Alfazine"]
    assert (
        read_file(path, profile=load_profile("drugs")).upload.records[0].entry.product
        == "Alfex (alfazine) tablet coated"
    )
    assert outline(document)[1:3] == [
        ("1 INDICATIONS AND USAGE", "1.1 Gout", "It treats gout."),
        ("4 CONTRAINDICATIONS", "4.1 Asthma", "Not in asthma."),
    ]


def test_a_label_beside_a_cell_is_not_read_into_its_sentence(tmp_path):
    cell = column(150, 212, "The level of the first is raised by the second when they", "are taken together.")
    page = [*column(50, 150, "x" * 80 + "."), *cell, (50, 218, "Impact:", 10)]
    (document,) = documents(drawn(tmp_path / "a.pdf", page)).values()
    assert document.passages[-1].text == (
        "Impact: The level of the first is raised by the second when they are taken together."
    )


def test_a_scanned_page_among_others_is_named_and_quarantined(tmp_path):
    reading = read_file(drawn(tmp_path / "a.pdf", column(50, 200, "This page has some text on it."), None))
    assert (reading.skipped, reading.upload.source.quarantined) == (["no readable text on page 2"], 1)


def test_bad_pdfs_are_named_and_skipped(tmp_path):
    whole = (FORMULARY / "formulary-en.pdf").read_bytes()
    for name, content in (
        ("cut off", whole[: len(whole) // 2]),
        ("damaged", b"%PDF-1.4\nrubbish\n%%EOF"),
        ("not a PDF", b"<html>"),
    ):
        (tmp_path / f"{name}.pdf").write_bytes(content)
    drawn(tmp_path / "scanned.pdf", None, None)
    drawn(tmp_path / "encrypted.pdf", column(50, 200, "Secret."), encrypt="password")
    for path in tmp_path.iterdir():
        reading = read_file(path)
        assert (reading.upload, path.stem in reading.skipped[0]) == (None, True), path.stem
