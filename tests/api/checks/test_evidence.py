"""Faults of nested resources and of two users, each beside the correct habit that looks most like it."""

import itertools
import operator

import pytest

from tests.small_servers import run, serving
from tests.small_specs import integer, listing, operation, query, record, spec_of, text

ANN, BOB = ({"Authorization": f"Bearer token-of-{name}"} for name in ("ann", "bob"))
FORM = {"name": text(), "description": text(), "slug": text()}
SHELF = record(id=integer(), owner=text(), name=text())
JAR = record(id=integer(), owner=text(), state=text(), **FORM)
DONE = {"responses": {"204": {"description": "Done"}}}


def pantry_spec(patch):
    operations = {
        "POST /shelves": operation(SHELF, body=record(name=text())),
        "GET /shelves": operation(listing(SHELF)),
        "GET /shelves/{id}": operation(SHELF),
        "DELETE /shelves/{id}": DONE,
        "GET /shelves/{id}/summary": operation(record(mean=integer())),
        "POST /shelves/{id}/jars": operation(JAR, body=record(**FORM) | {"required": ["name"]}),
        "GET /shelves/{id}/jars": operation(listing(JAR)),
        "GET /jars": operation(listing(JAR)),
        "GET /jars/{id}": operation(JAR),
        "PATCH /jars/{id}": operation(JAR, body=record(**FORM)) | {"description": patch},
        "POST /jars/{id}/close": operation(JAR),
        "DELETE /jars/{id}": DONE,
    }
    secured = {label: entry | {"security": [{"key": []}]} for label, entry in operations.items()}
    return spec_of(secured, securitySchemes={"key": {"type": "http", "scheme": "bearer"}})


class Pantry:
    """Anyone may read and change a jar, unless it is `private`. Only its owner may delete it."""

    def __init__(self, *traits):
        self.has, self.ids = set(traits).__contains__, itertools.count(1)
        self.tables, self.deleted = {"shelves": {}, "jars": {}}, []

    def __call__(self, request):
        user = request.headers.get("authorization", "")[-3:]
        table, key, part = (*request.path.strip("/").split("/"), None, None)[:3]
        form = request.json if isinstance(request.json, dict) else {}
        form = {name: value for name, value in form.items() if name in FORM and isinstance(value, str)}
        if not user:
            return 401, {}
        if not key:
            return (
                self.add(table, user, form) if request.method == "POST" else (200, self.seen_by(user, table))
            )
        row = self.tables[table].get(key)
        if not row or (self.has("private") and row["owner"] != user):
            return 404, {}
        if part:
            return getattr(self, part)(request, row, user, form)
        if request.method == "PATCH":
            return self.change(row, user, form)
        if request.method == "DELETE":
            if row["owner"] != user and not self.has("anyone_deletes"):
                return 403, {}
            self.deleted.append(self.tables[table].pop(key))
            return 204, None
        return 200, row

    def seen_by(self, user, table):
        is_open = not self.has("private") or self.has("open_list")
        return [row for row in self.tables[table].values() if is_open or row["owner"] == user]

    def add(self, table, user, form, **more):
        key = next(self.ids)
        self.tables[table][str(key)] = {"id": key, "owner": user, "name": "", **form, **more}
        return 201, self.tables[table][str(key)]

    def jars(self, request, shelf, user, form):
        if request.method == "POST":
            return (
                self.add("jars", user, form, shelf_id=shelf["id"], state="open")
                if "name" in form
                else (400, {})
            )
        jars = [*self.seen_by(user, "jars"), *(self.deleted if self.has("keeps_deleted") else ())]
        return 200, [
            j for j in jars if "shelf_id" in j and (j["shelf_id"] == shelf["id"] or self.has("all_shelves"))
        ]

    def summary(self, _, shelf, *__):
        is_empty = all(jar["shelf_id"] != shelf["id"] for jar in self.tables["jars"].values())
        return (500, {}) if is_empty and self.has("divides_by_zero") else (200, {"mean": 1})

    def close(self, _, jar, user, __):
        jar["state"] = "closed"
        return 200, jar

    def change(self, jar, user, form):
        if jar["owner"] != user and self.has("owner_changes"):
            return 403, {}
        if jar["state"] == "open" or self.has("writes_when_closed"):
            jar.update(form)
        if self.has("slug_follows") and "slug" not in form:
            jar["slug"] = f"the-{jar.get('description') or jar['name']}"
        return (200, jar) if jar["state"] == "open" else (409, {})


def found(*traits, patch=""):
    with serving(Pantry(*traits)) as server:
        report = run(pantry_spec(patch), server, headers=ANN, other_headers=BOB, disposable=True)
    return {(finding.check, case.operation) for finding in report.bugs for case in finding.cases}


def test_faults_of_nested_resources():
    assert found("keeps_deleted", "divides_by_zero", "writes_when_closed") == {
        ("deleted_is_gone", "DELETE /jars/{id}"),
        ("no_server_error", "GET /shelves/{id}/summary"),
        ("refusal_changes_nothing", "PATCH /jars/{id}"),
    }


def test_a_list_that_overlooks_its_parent():
    assert found("all_shelves") == {("list_keeps_to_its_parent", "GET /shelves/{id}/jars")}


def test_a_list_that_shows_what_the_read_refuses():
    assert ("closed_to_others", "GET /shelves") in found("private", "open_list")


def test_who_may_not_change_a_resource_may_not_delete_it():
    assert found("owner_changes", "anyone_deletes") == {("closed_to_others", "DELETE /jars/{id}")}


def test_shared_editing_is_a_bug_only_against_the_specs_word():
    assert found("slug_follows", patch="Only the fields that are given change.") == set()
    assert found(patch="Only the owner may do this.") == {("closed_to_others", "PATCH /jars/{id}")}


def fixed_answer(body, schema, *parameters):
    with serving(lambda _: (200, body)) as server:
        report = run(spec_of({"GET /lines": operation(schema, *parameters)}), server)
    return [finding.check for finding in report.findings if finding.kind != "gap"], report.operations[0]


@pytest.mark.parametrize(("total", "expected"), [(1700, []), (3, ["total_counts_the_items"])])
def test_a_total_may_be_a_price(total, expected):
    items = [{"id": 1, "cents": 500, "quantity": 2}, {"id": 2, "cents": 700, "quantity": 1}]
    schema = record(items=listing(record(id=integer())), total=integer())
    assert fixed_answer({"items": items, "total": total}, schema)[0] == expected


@pytest.mark.parametrize(
    ("levels", "expected"), [("low low medium high", []), ("low high low medium", ["order_holds"])]
)
def test_words_may_have_an_order_of_their_own(levels, expected):
    rows = [{"id": number, "level": level} for number, level in enumerate(levels.split())]
    assert fixed_answer(rows, listing(record()), query("sort", text(enum=["level"])))[0] == expected


def test_an_order_that_no_two_items_could_break_has_not_been_checked():
    rows = [{"id": number, "size": 5} for number in range(4)]
    _, result = fixed_answer(rows, listing(record()), query("sort", text(enum=["size", "-size"])))
    assert "order_holds" in result.not_run
    assert "order_holds" not in result.checks


@pytest.mark.parametrize(("passes", "expected"), [(operator.ge, set()), (operator.gt, {"filter_holds"})])
def test_a_bound_that_is_said_to_be_inclusive_lets_its_day_through(passes, expected):
    rows = [{"id": number, "day": f"2024-03-0{number}"} for number in (3, 1, 5)]
    bound = query("day_from", text(format="date")) | {"description": "On or after this day."}
    spec = spec_of({"GET /lines": operation(listing(record()), bound)})
    with serving(
        lambda asked: (200, [r for r in rows if passes(r["day"], asked.query.get("day_from", ""))])
    ) as server:
        assert {finding.check for finding in run(spec, server).bugs} == expected
