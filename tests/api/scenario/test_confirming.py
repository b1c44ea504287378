"""A finding is confirmed by running its scenario again, and shrunk."""

import time

import pytest

from tests import small_servers
from tests.api.report.helpers import raw, run
from tests.api.scenario.items import SPEC, Items
from tests.small_servers import bugs, serving
from tests.small_specs import integer, operation, query, record, spec_of, text


def report_of(answer, folder, **options):
    with serving(answer) as server:
        return run(SPEC, server.url, folder, **options).report


def failing_once(status, when):
    items, failed = Items(), []

    def answer(asked):
        if not failed and when(asked):
            failed.append(asked)
            return status, {}
        return items(asked)

    return answer


ONCE = {
    "read": lambda asked: "sort" in asked.query,
    "write": lambda asked: asked.method == "PATCH",
    "invalid write": lambda asked: asked.method == "POST" and not asked.field("name"),
}


def test_a_sound_server_gives_no_finding(tmp_path):
    assert report_of(Items(), tmp_path).findings == []


@pytest.mark.parametrize("when", ONCE.values(), ids=ONCE)
def test_one_stray_502_is_no_finding(tmp_path, when):
    report = report_of(failing_once(502, when), tmp_path)
    assert (report.findings, report.exit_code) == ([], 0)


def test_a_crash_that_does_not_recur_is_a_warning(tmp_path):
    report = report_of(failing_once(500, ONCE["write"]), tmp_path)
    assert [(f.kind, f.title[:12], f.confirmed) for f in report.findings] == [
        ("warning", "Intermittent", False)
    ]


class Lagging(Items):
    """The list shows an item only some time after it was made."""

    def __init__(self, lag):
        super().__init__()
        self.lag, self.born = lag, {}

    def create(self, fields):
        status, row = super().create(fields)
        self.born[row["id"]] = time.monotonic()
        return status, row

    def list(self, sort):
        status, rows = super().list(sort)
        return status, [row for row in rows if time.monotonic() - self.born[row["id"]] > self.lag]


def test_a_list_that_lags_by_less_than_the_wait_is_no_finding(tmp_path):
    assert report_of(Lagging(1.5), tmp_path, wait=20).findings == []


def test_one_that_never_catches_up_is(tmp_path):
    class Dropping(Items):
        def list(self, sort):
            status, rows = super().list(sort)
            return status, rows and [{"id": 0, "name": "first"}] * (status == 200)

    (found,) = report_of(Dropping(), tmp_path).findings
    assert (found.check, found.confirmed) == ("created_is_listed", True)


def test_a_scenario_sets_up_the_state_that_a_crash_needs_and_no_more(tmp_path):
    class Fragile(Items):
        changed = frozenset()

        def change(self, key, fields):
            self.changed |= {key}
            return super().change(key, fields)

        def read(self, key):
            return (500, {}) if key in self.changed else super().read(key)

    report = report_of(Fragile(), tmp_path)
    assert bugs(report) == {("no_server_error", "GET /items/{id}")}
    steps = report.bugs[0].scenario
    assert [step["operation"] for step in steps] == ["POST /items", "PATCH /items/{id}", "GET /items/{id}"]
    assert (list(steps[0]["inputs"]["body"]), steps[1]["inputs"]["body"]) == (["name"], {})
    assert [call.operation for call in report.bugs[0].chain] == [step["operation"] for step in steps]


def test_the_required_fields_that_one_object_lacks_are_one_finding():
    schema = record(a=text(), b=text(), c=record(d=text()) | {"required": ["d"]}) | {"required": ["a", "b"]}
    with serving(lambda _: (200, {"c": {}})) as server:
        report = small_servers.run(spec_of({"GET /a": operation(schema)}), server)
    assert sorted(bug.cases[0].detail for bug in report.bugs) == [
        "It lacks a, b.",
        "c.d: is required but missing",
    ]


def test_a_crash_is_one_finding_although_some_handlers_hide_its_message():
    page = "<html><body>We are fixing the mistake now. Go back to home.</body></html>"
    answers = {
        "/a": (500, {"error": "int too large to convert to INTEGER"}),
        "/b": (500, {"message": "Fatal error"}),
        "/c": (500, None, {"content-type": "text/html"}),
    }

    def answer(asked):
        status, body, *headers = answers[asked.path]
        is_huge = asked.query.get("n", "").isdecimal() and int(asked.query["n"]) > 2**62
        return (status, body or raw(page.encode()), *headers) if is_huge else (200, {})

    spec = spec_of({f"GET {path}": operation(record(), query("n", integer())) for path in answers})
    with serving(answer) as server:
        (bug,) = small_servers.run(spec, server).bugs
    assert (bug.title, len(bug.cases)) == ("Server error: int too large to convert to INTEGER", 3)


def test_arrays_that_the_spec_takes_for_objects_are_one_finding():
    spec = spec_of({"GET /a": operation(record(tags=record(), owners=record(), size=integer()))})
    with serving(lambda _: (200, {"tags": [], "owners": [{}], "size": []})) as server:
        assert len(small_servers.run(spec, server).bugs) == 2


class Picky(Items):
    """Crashes on any note that is not plain letters."""

    def __init__(self, message):
        super().__init__()
        self.message = message

    def __call__(self, asked):
        note = asked.field("note")
        is_odd = isinstance(note, str) and not (note.isascii() and note.isalpha() and len(note) < 100)
        return (500, {"error": self.message.format(note[:30])}) if is_odd else super().__call__(asked)


@pytest.mark.parametrize(
    "message", ["Internal Server Error", "saveItem: cannot parse note {!a} near the end"]
)
def test_many_values_that_crash_one_input_are_one_finding_whatever_the_seed(tmp_path, message):
    (first,), (second,) = (report_of(Picky(message), tmp_path, seed=seed).bugs for seed in (1, 2))
    assert first.id == second.id
    assert sorted(case.operation for case in first.cases) == ["PATCH /items/{id}", "POST /items"]


class Armed(Items):
    """A note crashes only on an item with stock, and the first request to show that sets both."""

    def change(self, key, fields):
        status, row = super().change(key, fields)
        return (500, {}) if "note" in fields and row["stock"] else (status, row)


def test_a_crash_that_leans_on_an_earlier_write_gets_a_scenario_that_shows_it(tmp_path):
    [bug] = [one for one in report_of(Armed(), tmp_path).bugs if one.check == "no_server_error"]
    assert (bug.confirmed, bug.obstacle) == (True, None)


def test_a_delete_that_never_deletes_is_a_bug_although_nothing_more_may_be_made(tmp_path):
    items = Items()
    report = report_of(
        lambda asked: (204, None) if asked.method == "DELETE" else items(asked), tmp_path, wait=3
    )
    assert bugs(report) == {("deleted_is_gone", "DELETE /items/{id}")}
