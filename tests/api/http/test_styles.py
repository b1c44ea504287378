"""APIs that are not plain REST."""

import itertools

import pytest

from tests.small_servers import run, serving
from tests.small_specs import integer, listing, operation, query, record, spec_of, text


def needing(**fields):
    return record(**fields) | {"required": list(fields)}


@pytest.mark.parametrize("budget", range(26, 34))
def test_remote_procedures_that_require_nothing_and_nest_their_ids(budget):
    runs, ids = {"theirs"}, itertools.count()
    by_id = operation(record(), body=record(run_id=text()))
    spec = spec_of(
        {
            "POST /runs/create": operation(record(), body=record(run_name=text())),
            "GET /runs/get": operation(record(), query("run_id", text(), required=True)),
            "POST /runs/delete": by_id,
        }
    )

    def answer(request):
        if request.path == "/runs/create":
            runs.add(key := f"{next(ids):032x}")
            return 200, {"run": {"info": {"run_id": key, "run_name": request.field("run_name")}}}
        key = request.query.get("run_id") or request.field("run_id")
        known = key in runs
        runs.difference_update([key] * (request.path == "/runs/delete"))
        return (200 if known else 404), {}

    with serving(answer) as server:
        assert run(spec, server, max_requests=budget).reached == 3
    assert runs == {"theirs"}


def test_a_json_api_relationship_finds_its_producer():
    linked = needing(data=needing(relationships=needing(author=needing(data=needing(id=text())))))
    spec = spec_of({"POST /authors": operation(record()), "POST /articles": operation(record(), body=linked)})
    with serving(lambda _: (201, {"data": {"id": "a7"}})) as server:
        run(spec, server, disposable=True, max_requests=10)
    sent = next(request.json for request in server.seen if request.path == "/articles")
    assert sent == {"data": {"relationships": {"author": {"data": {"id": "a7"}}}}}


def test_a_child_gets_a_richer_parent_when_a_plain_one_will_not_do():
    tables = {}
    spec = spec_of(
        {
            "PUT /tables/{name}": operation(record(), body=record(columns=needing(width=integer()))),
            "DELETE /tables/{name}": operation(record()),
            "POST /tables/{name}/rows": operation(record(), body=listing(record())),
        }
    )

    def answer(request):
        name = request.path.split("/")[2]
        if request.method == "PUT":
            tables[name] = request.field("columns")
        return (
            (400, {"error": "Wrong input"})
            if request.method == "POST" and not tables.get(name)
            else (200, {})
        )

    with serving(answer) as server:
        assert run(spec, server, max_requests=60, disposable=True).reached == 3


def test_a_field_named_like_the_thing_is_its_name_and_is_never_an_existing_one():
    realm = record(realm=text(example="master"))
    spec = spec_of(
        {
            "POST /realms": operation(record(), body=realm),
            "GET /realms": operation(listing(realm)),
            "DELETE /realms/{realm}": operation(record()),
        }
    )
    with serving(lambda r: (200, [{"realm": "master"}]) if r.method == "GET" else (201, None)) as server:
        run(spec, server, disposable=True, max_requests=30)
    names = [request.field("realm") for request in server.seen if request.field("realm")]
    assert names and len(set(names)) == len(names) and all(name.startswith("assay") for name in names)
