"""The cases about running behave as their headers say."""

import itertools
from urllib.parse import unquote

from assay.openapi.validation import Validator
from tests.api.report import helpers
from tests.api.scenario.items import SPEC, Items
from tests.small_servers import bugs, case, run, serving, statuses


def test_a_recursive_body_is_finite_and_an_endless_one_is_skipped_with_its_reason():
    spec = case(2)
    with serving(lambda request: (201, request.json)) as server:
        report = run(spec, server, disposable=True)
    assert (
        Validator("request").violations(spec.by_label["POST /folders"].body_schema, server.seen[0].json) == []
    )
    assert "POST /knots" not in server.lines
    assert "no finite body" in next(r.reason for r in report.operations if r.operation == "POST /knots")


def test_read_only_is_not_sent_and_write_only_must_not_come_back():
    for shown, expected in (({}, set()), ({"pin": "1234"}, {("write_only_stays_hidden", "POST /lockers")})):
        with serving(lambda _, shown=shown: (201, {"id": 1, "name": "a", **shown})) as server:
            assert bugs(run(case(4), server, disposable=True)) == expected
        assert server.seen[0].json.keys() == {"name", "pin"}


def test_a_pattern_with_unicode_properties_gets_a_matching_value():
    spec = case(6)
    with serving(lambda request: (201, request.json)) as server:
        run(spec, server, disposable=True)
    assert Validator("request").violations(spec.operations[0].body_schema, server.seen[0].json) == []


def test_styles_are_honoured_and_only_a_comma_inside_an_item_is_escaped():
    with serving(lambda _: (200, {})) as server:
        run(case(7), server)
    size, _, colours = server.seen[0].target.partition("&colours=")
    assert (unquote(size), colours) == ("/kites?size[min]=2&size[max]=9", "red,a%2Cb")


def test_a_parent_outlives_its_children():
    ids, living = itertools.count(1), set()

    def answer(request):
        if request.method == "POST" and request.path.removesuffix("/hives") in {*living, "/farms"}:
            living.add(path := f"{request.path}/k{next(ids)}")
            return 201, {"id": path.rpartition("/")[2]}
        if request.path not in living:
            return 404, {}
        if request.method == "DELETE" and any(path.startswith(request.path + "/") for path in living):
            return 409, {}
        living.difference_update([request.path] * (request.method == "DELETE"))
        return (204, None) if request.method == "DELETE" else (200, {})

    with serving(answer) as server:
        report = run(case(8), server, disposable=True)
    order = list(dict.fromkeys((request.method, request.path.count("/")) for request in server.seen))
    assert order == [("POST", 1), ("POST", 3), ("GET", 4), ("DELETE", 4), ("DELETE", 2)]
    assert (report.reached, living) == (5, set())


def rendering(polls_needed):
    polls = itertools.count(1)

    def answer(request):
        if request.method == "POST":
            return 202, None, {"Location": "/renders/r7"}
        return (200 if request.path == "/renders/r7" and next(polls) > polls_needed else 404), {}

    return serving(answer)


def test_what_was_only_accepted_is_polled_for():
    with rendering(2) as server:
        report = run(case(11), server, disposable=True, wait=5)
    assert server.lines[:4] == ["POST /renders", *["GET /renders/r7"] * 3]
    assert (report.reached, report.findings) == (2, [])


def test_what_never_appears_blocks_its_dependants():
    with rendering(10**6) as server:
        report = run(case(11), server, disposable=True, wait=0.2)
    assert statuses(report) == {"POST /renders": "passed", "GET /renders/{renderId}": "blocked"}
    assert report.findings == []


def test_logging_out_comes_last():
    accounts, sessions = [], set()

    def answer(request):
        token = request.headers.get("authorization", "").removeprefix("Bearer ")
        if request.path == "/auth/register":
            accounts.append(request.json)
            return 201, {"id": f"u{len(accounts)}"}
        if request.path == "/auth/login" and request.json in accounts:
            sessions.add(token := f"session-number-{len(server.seen)}")
            return 200, {"token": token}
        if token not in sessions:
            return 401, {}
        sessions.difference_update([token] * (request.path == "/auth/logout"))
        return (204, None) if request.path == "/auth/logout" else (200, {})

    with serving(answer) as server:
        report = run(case(14), server)
    assert server.lines[:3] == ["POST /auth/register", "POST /auth/login", "GET /diary"]
    assert server.lines[-1] == "POST /auth/logout"
    assert set(statuses(report).values()) == {"passed"}


def test_a_write_without_credentials_that_gets_204_and_changes_nothing_is_no_bug(tmp_path):
    items = Items()

    def answer(asked):
        if "authorization" in asked.headers:
            return items(asked)
        return (401, {}) if asked.method in ("GET", "POST") else (204, None)

    secured = SPEC | {
        "security": [{"key": []}],
        "components": {"securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}},
    }
    with serving(answer) as server:
        report = helpers.run(
            secured, server.url, tmp_path, headers={"Authorization": "Bearer k3y-of-mine"}
        ).report
    assert [one.kind for one in report.findings if one.check == "needs_credentials"] == ["gap"]
