import re
import shutil
from dataclasses import replace

import pytest
from hypothesis import given, settings
from lxml import html

from assay.api.plan import make_plan
from assay.api.report.baseline import against_baseline
from assay.api.report.model import Result
from assay.api.report.page import page
from assay.api.report.page.graph import graph
from tests.api.report.helpers import ANY_TEXT, MARKUP, report
from tests.small_specs import integer, operation, record, spec_of, text

PLAN = make_plan(spec_of({"GET /a": operation(record()), "GET /b": operation(record())}))


def shape(source):
    return [(element.tag, sorted(element.attrib)) for element in html.fromstring(source.encode()).iter()]


@settings(max_examples=40)
@given(ANY_TEXT)
def test_text_never_changes_the_page_s_structure(text):
    text = "x" + text.replace("/", "")
    assert shape(page(report(text), PLAN)) == shape(page(report("x"), PLAN))


def test_root_causes_come_first_and_bugs_stand_apart():
    root = html.fromstring(page(report(), PLAN))
    order = ["causes", "bugs", "warnings", "gaps", "operations", "dependencies", "leftovers", "notes"]
    assert root.xpath("//section/@id") == order
    assert root.xpath("//*[@id='bugs']//details[contains(@class, 'finding')]/@id") == ["finding-aaaa0001"]
    assert "list_products at app/shop.py:40" in root.get_element_by_id("bugs").text_content()


@pytest.mark.parametrize(
    ("whole", "verdict"),
    [
        (report(), "1 bug"),
        (report(findings=[]), "No bugs"),
        (against_baseline(report(), report()), "No new bugs, 1 known"),
        (report(error="The run stopped."), "Not finished"),
    ],
)
def test_the_verdict(whole, verdict):
    assert html.fromstring(page(whole, PLAN)).find_class("verdict")[0].text == verdict


def test_operations_are_grouped_under_the_resource_they_need(shop_run):
    data = graph(shop_run.report, shop_run.plan)
    names = [group["name"] for group in data["groups"]]
    parents = {g["name"]: names[g["parent"]] for g in data["groups"] if g["parent"] is not None}
    assert parents == {"products": "categories", "orders": "products"}
    group_of = {one["label"]: names[one["group"]] for one in data["operations"]}
    assert (group_of["GET /orders"], group_of["POST /orders/{orderId}/pay"]) == ("orders", "orders")


def test_an_excluded_producer_is_still_shown(shop_run):
    only = [r for r in shop_run.report.operations if r.operation == "GET /categories/{categoryId}"]
    shown = graph(replace(shop_run.report, operations=only), shop_run.plan)["operations"]
    assert {one["label"]: one["status"] for one in shown}["POST /categories"] == "excluded"


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page, and fails the test if that logs an error or asks for anything."""
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    context.set_default_timeout(15_000)
    trouble, path = [], tmp_path / "report.html"

    def opened(source, anchor=""):
        path.write_text(source, encoding="utf-8")
        tab = context.new_page()
        tab.on("console", lambda message: trouble.append(message.text))
        tab.on("pageerror", lambda error: trouble.append(error))
        tab.on(
            "request", lambda request: request.url.startswith(path.as_uri()) or trouble.append(request.url)
        )
        tab.goto(path.as_uri() + anchor)
        return tab

    opened.trouble = trouble
    yield opened
    context.close()
    assert trouble == []


def chosen(tab):
    return tab.inner_text(".node.chosen .op")


@pytest.mark.external
def test_markup_stays_text_in_a_browser(visit):
    label = f"GET /{MARKUP.replace(' ', '')}"
    whole = report(MARKUP, operations=[Result(label, "unreached", False, 1, MARKUP, None, MARKUP, 1)])
    tab = visit(page(whole, make_plan(spec_of({label: operation(record())}))))
    assert (tab.inner_text("h1"), tab.inner_text("#bugs blockquote"), chosen(tab)) == (MARKUP, MARKUP, label)
    assert (tab.evaluate("window.hit"), tab.locator("img").count()) == (None, 0)


@pytest.mark.external
def test_the_policy_would_stop_markup_that_got_through(visit):
    tab = visit(page(report(), PLAN).replace("<h1>", "<script>window.hit = 1</script><h1>"))
    assert tab.evaluate("window.hit") is None
    assert "Content Security Policy" in visit.trouble.pop()


@pytest.mark.external
def test_filter_and_search(visit, shop_run):
    tab = visit(shop_run.text("html"))
    rows = tab.locator("tbody tr:visible td:nth-child(2)")
    tab.click(".legend .withheld")
    assert rows.all_inner_texts() == ["POST /admin/reset", "POST /orders/{orderId}/pay"]
    tab.keyboard.press("/")
    tab.keyboard.type("ORDERS undone")
    assert (rows.all_inner_texts(), tab.inner_text("#shown")) == (["POST /orders/{orderId}/pay"], "1 of 21")
    tab.keyboard.type("x")
    assert tab.is_visible("#none")


@pytest.mark.external
def test_a_link_opens_its_finding_and_curl_is_copied(visit, shop_run):
    (bug,) = [bug for bug in shop_run.report.bugs if bug.check == "closed_to_others"]
    tab = visit(shop_run.text("html"), f"#finding-{bug.id}")
    card = tab.locator(f"#finding-{bug.id}")
    assert card.locator("blockquote").inner_text() == bug.quote
    assert card.locator(".chain > li").count() == len(bug.chain)
    card.locator(".faulty .copy").press("Enter")
    card.get_by_text("Copied").wait_for()
    assert tab.evaluate("navigator.clipboard.readText()") == bug.chain[bug.at].curl


@pytest.mark.external
def test_the_graph_is_walked_with_the_keyboard(visit, shop_run):
    tab = visit(shop_run.text("html"))
    tab.locator("tbody [data-operation='POST /products']").press("Enter")
    above = ["POST /auth/register", "POST /auth/login", "POST /categories"]
    assert (tab.locator("button.node .op").all_inner_texts(), chosen(tab)) == (above, "POST /products")
    assert tab.locator(".chips [data-operation='POST /orders']").count() == 1
    assert tab.locator(".canvas path").count() == 4
    tab.locator("#focus:focus").wait_for()
    for key in ("Tab", "Tab", "Tab", "Enter"):
        tab.keyboard.press(key)
    assert chosen(tab) == "POST /categories"


@pytest.mark.external
def test_400_operations_on_a_phone_in_the_dark(visit):
    thing, described = record(id=integer(), name=text()), {}
    for outer in ("farm", "mine", "port", "mill", "fort", "bank", "park", "yard"):
        for inner in ("", "gate", "tool", "barn", "well", "road", "wall", "lamp", "pipe", "sign"):
            base = f"/{outer}s" + f"/{{{outer}Id}}/{inner}s" * bool(inner)
            item = f"{base}/{{{inner or outer}Id}}"
            labels = f"POST {base}", f"GET {base}", f"GET {item}", f"PUT {item}", f"DELETE {item}"
            described |= {label: operation(thing) for label in labels}
    results = [Result(label, "passed", True, 1, None, None, "spec.json", 1) for label in described]
    tab = visit(page(report("long" * 200, operations=results), make_plan(spec_of(described))))
    light = tab.evaluate("getComputedStyle(document.body).backgroundColor")
    tab.set_viewport_size({"width": 360, "height": 700})
    tab.emulate_media(color_scheme="dark")
    assert (tab.locator("#tree > li").count(), tab.locator(".marks .mark").count()) == (8, 400)
    tab.fill("#pick", "delete port lamp")
    tab.keyboard.press("Enter")
    assert chosen(tab) == "DELETE /ports/{portId}/lamps/{lampId}"
    assert tab.locator("button.node .op").all_inner_texts() == ["POST /ports", "POST /ports/{portId}/lamps"]
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360
    dark = tab.evaluate("getComputedStyle(document.body).backgroundColor")
    assert int(re.search(r"\d+", dark)[0]) < 60 < 200 < int(re.search(r"\d+", light)[0])
