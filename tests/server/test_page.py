"""The chat page in Chromium."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from assay.ask.documents import Block, Draft, Section
from assay.ask.ingest import make_upload
from assay.ask.profile import load_profile
from assay.ask.store import open_library
from tests.ask.pdfs import picture, typeset
from tests.server.serving import FORMULARY, KEY, fill, served

pytestmark = pytest.mark.external

MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script>'
PHONE = {"viewport": {"width": 320, "height": 640}, "is_mobile": True, "has_touch": True}
ZORVAN = """# Zorvan

## Indications

Gout.

## Dosage

| Weight | Dose | Interval | Route | Duration | Monitoring | Alternative |
|-|-|-|-|-|-|-|
| 10 kg | 5 mg | daily | mouth | fortnight | electrocardiogram | none |
| 20 kg | {} mg | daily | mouth | fortnight | electrocardiogram | none |

## Contraindications

Asthma.
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("page")


def publish(folder, dose):
    (folder / "zorvan.md").write_text(ZORVAN.format(dose))
    return fill(folder / "library.db", folder / "zorvan.md")


@pytest.fixture(scope="module")
def server(folder, formulary):
    shutil.copy(formulary, folder / "library.db")
    with served(publish(folder, 10)) as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(browser, server):
    """Opens the page, and fails the test if a script fails or anything is asked of another server."""
    trouble, contexts = [], []
    expect.set_options(timeout=20_000)

    def opened(url=server.url, **options):
        contexts.append(browser.new_context(**{"viewport": {"width": 1280, "height": 800}} | options))
        page = contexts[-1].new_page()
        page.on("pageerror", trouble.append)
        page.on("console", lambda said: "Content Security" in said.text and trouble.append(said.text))
        page.on("request", lambda sent: url in sent.url or trouble.append(sent.url))
        page.goto(url)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert trouble == []


def last(page):
    return page.locator(".turn:last-child .answer:not(.draft)")


def ask(page, question):
    page.locator("#question").fill(question)
    page.keyboard.press("Enter")
    expect(page.locator(".asked").last).to_have_text(question)
    expect(last(page)).to_be_visible()
    return last(page)


def drawn(page):
    expect(page.locator("#evidence img").first).not_to_have_js_property("naturalWidth", 0)


def test_ask_follow_up_open_the_evidence_and_reload(visit):
    page = visit()
    warning = ask(page, "Who must not take Velotrazine?").locator(".warning")
    expect(warning.get_by_role("listitem").nth(1)).to_have_text("severe hepatic impairment")
    answer = ask(page, "and the dose for children?")
    expect(answer.locator("h4").first).to_have_text("Children 2 to 11 years")
    expect(answer).not_to_contain_text("[1]")

    answer.get_by_role("button", name="Show evidence").first.click()
    pane = page.get_by_role("dialog", name="Evidence")
    expect(pane.locator("mark").first).to_contain_text("Give 10 mg/kg once daily")
    expect(pane).to_contain_text("Printed page 411 · PDF page 1")
    drawn(page)
    for _ in ("near", "whole"):
        mark, window = (
            pane.locator(".mark").first.bounding_box(),
            pane.locator(".window").first.bounding_box(),
        )
        assert window["x"] < mark["x"] < mark["x"] + mark["width"] < window["x"] + window["width"]
        assert window["y"] < mark["y"] < mark["y"] + mark["height"] < window["y"] + window["height"]
        pane.locator(".sheet button").first.click()
    with page.expect_download() as download:
        pane.get_by_role("button", name="Download the PDF").click()
    assert download.value.path().read_bytes() == FORMULARY[0].read_bytes()

    before = page.locator("#turns").inner_text()
    page.reload()
    expect(page.locator("#turns")).to_have_text(before, use_inner_text=True)
    expect(ask(page, "how is it stored?")).to_contain_text("below 25 °C")


def test_a_quick_reply_answers_a_clarification(visit):
    page = visit()
    ask(page, "dose of Lumeridane")
    page.reload()
    last(page).get_by_role("button", name="Lumeridone").click()
    expect(last(page)).to_contain_text("Inject 40 mg")
    expect(page.get_by_role("button", name="Lumeridine")).to_be_hidden()


def test_conversations_are_kept_apart_and_can_be_deleted(visit, server):
    page = visit()
    ask(page, "How is Velotrazine stored?")
    path = "/v1/conversations/" + page.locator("#conversations li").get_attribute("data-id")
    page.get_by_role("button", name="New conversation").click()
    expect(ask(page, "and the dose?")).to_contain_text("Which medicine")
    page.get_by_role("button", name=re.compile("^How is Velotrazine stored")).click()
    expect(page.locator(".asked")).to_have_text(["How is Velotrazine stored?"])
    for choice, status, listed in (("Cancel", 200, 2), ("Delete", 404, 1)):
        page.get_by_role("button", name="Delete: How is").click()
        page.locator("#confirm").get_by_role("button", name=choice).click()
        expect(page.locator("#conversations li")).to_have_count(listed)
        assert server.client.get(path).status_code == status
    expect(page.locator("#welcome")).to_be_visible()


def test_an_answer_that_comes_late_stays_in_its_own_conversation(visit):
    page, held = visit(), []
    page.route("**/query", lambda route: held.append(route), times=1)
    with page.expect_request("**/query"):
        page.locator("#question").fill("How is Velotrazine stored?")
        page.keyboard.press("Enter")
    page.get_by_role("button", name="New conversation").click()
    held[0].continue_()
    expect(page.locator("#conversations li")).to_have_count(1)
    expect(ask(page, "and the dose?")).to_contain_text("Which medicine")
    expect(page.locator(".turn")).to_have_count(1)


def test_markup_in_a_document_or_a_question_stays_text(visit, folder):
    blocks = [Block(f"Tins {MARKUP}", "heading", 3), Block(f"Keep {MARKUP} dry.")]
    draft = Draft("Quillam", [Section(f"Storage {MARKUP}", blocks)], product=MARKUP)
    store = open_library(folder / "library.db")
    store.replace([make_upload("<img src=x>.md", [draft], load_profile("drugs"))])
    store.close()
    page = visit()
    ask(page, MARKUP)
    page.reload()
    expect(page.locator("#conversations .title")).to_have_text(MARKUP)
    expect(page.locator(".asked")).to_have_text(MARKUP)
    answer = ask(page, "How is Quillam stored?")
    expect(answer.locator(".group p")).to_have_text(f"Keep {MARKUP} dry.")
    answer.get_by_role("button", name="Show evidence").click()
    expect(page.locator("mark")).to_have_text(f"Keep {MARKUP} dry.")
    expect(page.locator("#evidence header")).to_contain_text(f"{MARKUP} · <img src=x>.md")
    assert (page.title(), page.locator("img[src=x], body script").count()) == ("Assay", 0)


def test_vietnamese_on_a_phone(visit):
    page = visit(locale="vi-VN", **PHONE)
    expect(page.get_by_role("heading", level=1)).to_have_text("Bạn cần tra cứu điều gì?")
    page.locator("#examples").get_by_role("button", name="Benzarilin").tap()
    last(page).get_by_role("button", name="Xem căn cứ").first.tap()
    drawn(page)
    assert page.get_by_role("dialog", name="Căn cứ").bounding_box()["width"] == 320
    page.get_by_role("button", name="Đóng").tap()
    expect(ask(page, "Zorvan dosage").get_by_role("row")).to_have_count(3)
    ask(page, "x" * 300)
    assert page.evaluate("[document.documentElement.scrollWidth, scroller.scrollWidth]") == [320, 320]
    page.get_by_role("button", name="Các cuộc trò chuyện").tap()
    page.get_by_role("button", name="English").tap()
    page.reload()
    expect(page.locator("html")).to_have_attribute("lang", "en")


def test_the_keyboard_is_enough(visit):
    page = visit()
    box, keys = page.get_by_role("textbox", name="Your question"), page.keyboard
    expect(box).to_be_focused()
    keys.type("Velotrazine")
    keys.press("Shift+Enter")
    keys.type("storage")
    box.dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    expect(box).to_have_value("Velotrazine\nstorage")
    keys.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("below 25 °C")
    link = page.get_by_role("button", name="Show evidence")
    link.focus()
    keys.press("Enter")
    expect(page.get_by_role("button", name="Close")).to_be_focused()
    expect(link).to_have_attribute("aria-expanded", "true")
    keys.press("Escape")
    expect(link).to_be_focused()
    keys.press("/")
    expect(box).to_be_focused()
    expect(box).to_be_empty()


def test_colours_follow_the_system_until_they_are_chosen(visit):
    page = visit(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(23, 27, 28)")
    page.get_by_role("button", name="Dark colours", pressed=True).click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_a_broken_stream_shows_no_part_of_an_answer_and_can_be_tried_again(visit):
    def cut_short(route):
        whole = route.fetch().text()
        route.fulfill(content_type="text/event-stream", body=whole[: whole.index("event: answer")])

    page = visit()
    page.route("**/query", cut_short, times=1)
    answer = ask(page, "How is Velotrazine stored?")
    expect(answer).to_contain_text("cannot be reached")
    expect(page.locator("#turns")).not_to_contain_text("25 °C")
    answer.get_by_role("button", name="Try again").click()
    expect(answer).to_contain_text("25 °C")
    expect(page.locator(".turn")).to_have_count(1)


def test_evidence_that_has_been_replaced_says_so(visit, folder):
    page = visit()
    answer = ask(page, "Zorvan dosage")
    publish(folder, 12)
    answer.get_by_role("button", name="Show evidence").click()
    expect(page.locator("#evidence")).to_contain_text("has been replaced")


def test_a_table_that_could_not_be_read_can_be_seen_on_its_page(visit, folder):
    fill(folder / "library.db", typeset(folder / "alfazine.pdf", "Table 1. Doses by weight", picture()))
    page = visit()
    ask(page, "Alfazine dose").get_by_role("button", name="Show it in the source").click()
    drawn(page)
    expect(page.locator("#evidence")).to_contain_text("PDF page 1")


def test_the_library_can_be_browsed_from_any_conversation(visit):
    page = visit()
    ask(page, "How is Velotrazine stored?")
    page.get_by_role("button", name="Library").click()
    expect(page.locator("#entities li", has_text="Velotrazine")).to_contain_text("Velorex")
    page.get_by_role("searchbox").fill("lumer")
    expect(page.locator("#entities b")).to_have_text(["Lumeridine", "Lumeridone"])
    page.locator("#entities button").last.click()
    expect(page.locator("#question")).to_have_value("Lumeridone: ")
    expect(page.locator("#question")).to_be_focused()


def test_copying_gives_the_answer_with_its_conditions_and_its_source(visit):
    page = visit(permissions=["clipboard-read"])
    answer = ask(page, "Velotrazine dose for children")
    answer.get_by_role("button", name="Copy").click()
    whole = page.evaluate("navigator.clipboard.readText()")
    answer.get_by_text("Give 10 mg/kg").first.select_text()
    page.keyboard.press("Control+C")
    for copied in (whole, page.evaluate("navigator.clipboard.readText()")):
        assert "Children 2 to 11 years\nGive 10 mg/kg once daily" in copied
        assert "Source: Velotrazine, Dosage and administration. formulary-en.pdf, p. 411" in copied
        assert not re.search("Show evidence|Cop[yi]", copied)


def test_a_selected_dose_is_copied_with_the_answers_limits(visit):
    page = visit(permissions=["clipboard-read"])
    answer = ask(page, "Velotrazine dose for a 10 year old of 20 kg")
    answer.locator(".group p .figure").first.select_text()
    page.keyboard.press("Control+C")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert answer.locator(".group p").first.inner_text() in copied
    assert "QT interval" in copied
    assert answer.locator(".limitation").inner_text() in copied
    answer.get_by_text("QT interval").first.select_text()
    page.keyboard.press("Control+C")
    assert page.evaluate("navigator.clipboard.readText()") == copied


def test_the_evidence_follows_the_answer_in_view(visit):
    page = visit(viewport={"width": 1280, "height": 420})
    ask(page, "Who must not take Velotrazine?").get_by_role("button", name="Show evidence").first.click()
    marks = page.locator("#evidence mark")
    expect(marks.last).to_contain_text("QT interval")
    ask(page, "How is Corvaxamide stored?")
    expect(marks.first).to_contain_text("original blister")
    ask(page, "dose of Lumeridane")
    expect(page.locator("#evidence")).to_contain_text("quotes nothing")
    page.evaluate("scroller.scrollTop = 0")
    expect(marks.last).to_contain_text("QT interval")


def test_the_last_words_of_an_answer_do_not_hold_its_evidence(visit):
    page = visit(viewport={"width": 1280, "height": 420})
    link = ask(page, "Who must not take Velotrazine?").locator(".evidence").first.element_handle()
    ask(page, "Corvaxamide dose")
    link.click()
    expect(page.locator("#evidence h3")).to_have_text("Velotrazine")
    link.evaluate("link => scroller.scrollTop += link.getBoundingClientRect().top - scroller.offsetTop - 5")
    expect(page.locator("#evidence h3")).to_have_text("Corvaxamide")


def test_choosing_a_regimen_goes_on_from_it_and_the_rest_is_folded(visit):
    page = visit(permissions=["clipboard-read"])
    table = ask(page, "Velotrazine dose in renal impairment").locator(".regimens")
    expect(table.locator("tbody tr")).to_have_count(3)
    dose = table.locator("tbody td").first
    expect(dose).to_have_text("250 mg; Interval: every 24 hours")
    expect(dose.locator(".figure").first).to_have_css("white-space", "nowrap")
    dose.click(click_count=3)
    expect(page.locator(".turn")).to_have_count(1)
    page.keyboard.press("Control+C")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert "Renal impairment in adults\nCreatinine clearance: 30 to 59 mL/min | 250 mg" in copied
    assert "every 48 hours" not in copied
    expect(last(page).locator("h4").first).to_have_text("Renal impairment in adults")
    table.get_by_role("button", name="10 to 29").click()
    expect(page.locator(".turn")).to_have_count(2)
    expect(last(page).locator(".part").first).to_contain_text("every 24 hours")
    expect(last(page).locator(".part").first).not_to_contain_text("every 48 hours")
    ask(page, "How is Corvaxamide stored?")
    page.get_by_role("button", name="below 10").click()
    expect(last(page).locator(".part").first).to_contain_text("every 48 hours")
    rest = ask(page, "Velotrazine dose").locator("details")
    expect(rest.locator(".group").first).to_be_hidden()
    rest.locator("summary").click()
    expect(rest.locator(".group").first).to_be_visible()


def test_titles_tell_conversations_apart(visit):
    page = visit()
    for drug in ("Velotrazine", "Corvaxamide"):
        page.get_by_role("button", name="New conversation").click()
        ask(page, "hello")
        ask(page, f"How is {drug} stored?")
    ask(page, "and Lumeridone?")
    titles = ["How is Corvaxamide stored?", "How is Velotrazine stored?"]
    expect(page.locator("#conversations .title")).to_have_text(titles)
    expect(page.locator("#conversations small").first).to_contain_text("Corvaxamide, Lumeridone")


@pytest.mark.parametrize("options", [{}, PHONE], ids=["beside", "over"])
def test_back_closes_the_pane(visit, options):
    page = visit(**options)
    link = ask(page, "How is Velotrazine stored?").get_by_role("button", name="Show evidence").first
    link.click()
    page.get_by_role("button", name="Close").click()
    page.wait_for_function("!history.state")
    link.click()
    page.go_back()
    expect(page.locator("#evidence")).to_be_hidden()
    expect(page.locator(".asked")).to_have_count(1)
    page.go_back()
    assert page.url == "about:blank"


def test_page_keys_scroll_the_answers_and_a_reload_keeps_the_place(visit):
    page = visit(viewport={"width": 1280, "height": 420})
    for drug in ("Velotrazine", "Corvaxamide", "Lumeridone", "Lumeridine"):
        ask(page, f"Who must not take {drug}?")
    page.keyboard.type("half a question")
    end = page.evaluate("scroller.scrollTop")
    page.keyboard.press("PageUp")
    page.keyboard.press("PageUp")
    higher = page.evaluate("scroller.scrollTop")
    page.keyboard.press("PageDown")
    place = page.evaluate("scroller.scrollTop")
    assert higher < place < end
    page.reload()
    expect(page.locator(".asked")).to_have_count(4)
    assert page.evaluate("scroller.scrollTop") == pytest.approx(place, abs=2)
    expect(page.locator("#question")).to_have_value("half a question")
    page.locator(".evidence").last.click()
    expect(page.locator("#evidence mark").first).to_be_visible()
    place = page.evaluate("scroller.scrollTop")
    page.keyboard.press("PageUp")
    assert page.evaluate("scroller.scrollTop") < place
    page.reload()
    expect(page.locator("#evidence mark").first).to_be_visible()


def test_enter_only_ends_a_word_that_is_being_composed(visit):
    page = visit()
    expect(page.locator("#question")).to_be_focused()
    keyboard = page.context.new_cdp_session(page)
    keyboard.send("Input.imeSetComposition", {"text": "liều", "selectionStart": 4, "selectionEnd": 4})
    keyboard.send(
        "Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 13}
    )
    keyboard.send("Input.insertText", {"text": "liều"})
    expect(page.locator("#question")).to_have_value("liều")
    expect(page.locator(".turn")).to_have_count(0)


def test_on_a_phone_the_answer_starts_in_view_and_the_marked_quote_can_be_read(visit):
    page = visit(**PHONE)
    answer = ask(page, "How is Velotrazine stored?" + "\n." * 30)
    expect(answer.locator(".group").first).to_be_in_viewport(ratio=1)
    answer.get_by_role("button", name="Show evidence").first.tap()
    drawn(page)
    expect(page.locator("#evidence mark").first).to_be_in_viewport(ratio=1)
    assert page.locator(".mark").first.bounding_box()["height"] >= 10.5


def test_a_key_is_asked_for_once(visit, library):
    with served(library, key=KEY) as server:
        page = visit(server.url)
        page.locator("#key").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_have_text("That key was not accepted.")
        page.locator("#key").fill(KEY)
        page.keyboard.press("Enter")
        expect(page.locator("#examples button").first).to_be_visible()
        ask(page, "How is Velotrazine stored?")
        page.reload()
        page.get_by_role("button", name="Show evidence").first.click()
        drawn(page)
        assert KEY not in server.log
