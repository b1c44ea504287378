import io
import re

import pypdfium2 as pdfium
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from reportlab.pdfgen.canvas import Canvas

from assay.server.locate import Printed
from assay.server.sheets import MAX_HEIGHT, Quote, picture, sheets
from tests.server.serving import FORMULARY, ask, fill, in_process, refused


def evidence(client, citation, **query):
    return client.get("/v1/documents/{document}/passages/{passage}".format(**citation), params=query)


def cited(client, question):
    return ask(client, question)["claims"][0]["citations"][0]


def letters(text):
    return re.sub(r"\W", "", text.replace("\x02", "")).lower()


def under(pdf, sheet):
    """What PDFium reads under the middle of each mark."""
    text, width, height = pdf[sheet["page"] - 1].get_textpage(), sheet["width"], sheet["height"]
    lines = [
        (m["left"] * width, (1 - (m["top"] + m["bottom"]) / 2) * height, m["right"] * width)
        for m in sheet["marks"]
    ]
    return "".join(text.get_text_bounded(left + 1, y - 1, right - 1, y) for left, y, right in lines)


def test_every_passage_of_the_formulary_is_marked_where_it_is_printed(client):
    pdfs, places = {path.name: pdfium.PdfDocument(path) for path in FORMULARY}, []
    for document in client.get("/v1/documents").json()["documents"]:
        for passage in range(999):
            response = evidence(client, {"document": document["id"], "passage": passage})
            if response.status_code == 404:
                break
            found = response.json()
            marked = "".join(under(pdfs[found["source"]], sheet) for sheet in found["sheets"])
            assert letters(marked) == letters(found["text"])
            places.append((found["source"], found["page"], str(found["sheets"][0]["marks"])))
    # Monographs share sentences, and each must get its own.
    assert len(set(places)) == len(places) > 100


def test_a_quote_that_is_part_of_a_passage_is_marked_alone(client):
    citation = cited(client, "How is Velotrazine stored?")
    (sheet,) = evidence(client, citation, quote="below 25").json()["sheets"]
    assert letters(under(pdfium.PdfDocument(FORMULARY[0]), sheet)) == "below25"


def test_a_run_of_passages_has_both_page_numbers_and_a_picture(client):
    citation = cited(client, "How is Velotrazine stored?")
    found = evidence(client, citation, count=2).json()
    assert found["text"].startswith(citation["quote"]) and "refrigerator" in found["text"]
    assert (found["page"], found["printed_page"]) == (citation["page"], str(410 + citation["page"]))
    png = client.get(f"/v1/sources/{found['source_id']}/pages/{found['page']}")
    image = Image.open(io.BytesIO(png.content))
    assert (png.headers["content-type"], image.format) == ("image/png", "PNG")
    assert all(has_ink(image, mark) for mark in found["sheets"][0]["marks"])
    assert client.get(f"/v1/sources/{found['source_id']}/file").content == FORMULARY[0].read_bytes()


def has_ink(image, mark):
    sides = zip(("left", "top", "right", "bottom"), image.size * 2, strict=True)
    return image.convert("L").crop([mark[side] * size for side, size in sides]).getextrema()[0] < 100


@pytest.mark.parametrize("turn", [0, 90, 180])
def test_marks_follow_a_page_that_is_cropped_or_turned(turn):
    canvas = Canvas(file := io.BytesIO(), (600, 800))
    canvas.drawString(150, 300, "Take one tablet.")
    canvas.save()
    pdf = pdfium.PdfDocument(file.getvalue())
    pdf[0].set_cropbox(100, 250, 500, 750)
    pdf[0].set_rotation(turn)
    [sheet] = sheets(pdf, [Quote(1, "Take one tablet.", "", "")])
    image = Image.open(io.BytesIO(picture(pdf, 1)))
    assert sheet.marks and all(has_ink(image, mark.model_dump()) for mark in sheet.marks)


def test_a_huge_page_gives_a_picture_of_bounded_size():
    pdf = pdfium.PdfDocument.new()
    pdf.new_page(10, 14_400)
    assert Image.open(io.BytesIO(picture(pdf, 1))).height <= MAX_HEIGHT + 1


def test_only_ingested_pdfs_can_be_fetched(client, library, tmp_path):
    (notes := tmp_path / "notes.md").write_text(
        "# Zorvan\n\n## Storage\n\nKeep dry.\n\n## Dosage\n\nTake 5 mg."
    )
    fill(library, notes)
    text = evidence(client, cited(client, "Zorvan storage")).json()
    pdf = evidence(client, cited(client, "Velotrazine storage")).json()
    assert (text["text"], text["sheets"]) == ("Keep dry.", [])
    for source in (text["source_id"], "0" * 16, FORMULARY[0].name, str(notes).replace("/", "%2F"), "%00"):
        for rest in ("file", "pages/1"):
            assert refused(client.get(f"/v1/sources/{source}/{rest}")) == (404, "not_found")
    pages = [client.get(f"/v1/sources/{pdf['source_id']}/pages/{n}").status_code for n in (0, 99, 10**30)]
    assert pages == [422, 404, 404]


def test_a_replaced_document_gives_no_evidence_and_no_old_page(client, library, tmp_path):
    (path := tmp_path / "book.pdf").write_bytes(FORMULARY[0].read_bytes())
    fill(library, path)
    [listed] = [
        d for d in client.get("/v1/documents?name=velo").json()["documents"] if d["source"] == path.name
    ]
    citation = {"document": listed["id"], "passage": 0}
    page = f"/v1/sources/{evidence(client, citation).json()['source_id']}/pages/1"
    old = client.get(page).content
    path.write_bytes(FORMULARY[1].read_bytes())
    fill(library, path)
    assert refused(evidence(client, citation)) == (404, "not_found")
    assert client.get(page).content != old


def test_the_library_is_listed_and_its_examples_are_answered(client):
    overview = client.get("/v1/library").json()
    assert overview["entities"] == 7
    assert {example["language"] for example in overview["examples"]} == {"en", "vi"}
    for example in overview["examples"]:
        answer = ask(client, example["question"])
        assert (answer["decision"], answer["plan"]["language"]) == ("answer", example["language"])
    found = client.get("/v1/documents", params={"name": " LUMÉ", "offset": 1}).json()
    assert (found["total"], [d["entity"] for d in found["documents"]]) == (2, ["Lumeridone"])
    assert client.get("/v1/documents", params={"name": "velorex"}).json()["total"] == 1


def marked(first, quote, following="", **around):
    text = first + following
    return [text[span.start : span.stop] for span in Printed(first, following).find(quote, **around)]


def test_a_quote_is_found_across_hyphens_ligatures_and_a_running_header():
    first, following = (
        "Dose. Give <5 mg of the puri\ufb01ed pre-\r\nparation\n",
        "412 ZOLPIDEM\nonce a day. Stop.",
    )
    quote = "Give <5 mg of the purified preparation once a day."
    assert marked(first, quote, following) == [
        "Give <5 mg of the puri\ufb01ed pre-\r\nparation",
        "once a day.",
    ]


def test_a_sentence_that_stands_twice_is_told_apart_by_its_surroundings():
    page = "ALFA Uses Gout. Storage Keep dry. BETA Uses Fever. Storage Keep dry. GAMMA"
    [first] = Printed(page).find("Keep dry.", before="Alfa Uses Gout. Storage")
    [second] = Printed(page).find("Keep dry.", before="Beta Uses Fever. Storage")
    assert (first.start, second.start) == (page.index("Keep"), page.rindex("Keep"))


def test_what_is_not_on_the_page_is_not_marked():
    assert marked("Store the tablets in a dry place.", "Store the vials upright, away from children.") == []
    assert marked("Nothing here.", "Keep it dry.", "Keep it dry.") == marked("Text.", "…") == []


@given(st.data(), st.lists(st.text("abcdeđộ123", min_size=1, max_size=7), min_size=1, max_size=40))
def test_any_run_of_words_is_found_in_its_own_place(data, words):
    start = data.draw(st.integers(0, len(words) - 1))
    stop = data.draw(st.integers(start + 1, len(words)))
    before, quote, after = (" ".join(part) for part in (words[:start], words[start:stop], words[stop:]))
    spans = Printed(f"{before}\r\n{quote}\r\n{after}").find(quote, before, after)
    assert spans == [range(len(before) + 2, len(before) + 2 + len(quote))]


def test_a_heading_between_two_cited_passages_is_shown(client):
    answer = ask(client, "Velotrazine dose for a 6 year old")
    first = min(
        (claim["citations"][0] for claim in answer["claims"] if "mg/kg" in claim["citations"][0]["quote"]),
        key=lambda c: c["passage"],
    )
    text = evidence(client, first | {"passage": first["passage"] - 1}, count=2).json()["text"]
    assert "Children 2 to 11 years\nGive 10 mg/kg" in text


def test_the_text_around_a_quote_is_under_the_same_conditions(library, tmp_path):
    text = "# Lumetrazine\n## Dosage\nAdults:\n\nGive 40 mg. Take it with food.\n\nChildren:\n\nGive 5 mg."
    (tmp_path / "lumetrazine.md").write_text(text)
    with in_process(fill(library, tmp_path / "lumetrazine.md")) as client:
        found = evidence(client, cited(client, "Lumetrazine dose for adults")).json()
    assert (found["text"], found["after"]) == ("Give 40 mg.", "Take it with food.")
