"""What the schema does not give is learned from the server's errors."""

import pytest

from tests.small_servers import run, serving, statuses
from tests.small_specs import integer, operation, record, spec_of, text

FORM = record(name=text(), kind=text(), size=integer()) | {"required": ["name"]}
SPEC = spec_of({"POST /pens": operation(record(id=integer()), body=FORM)})


def has_kind(request):
    return request.field("kind") is not None


def is_felt(request):
    return request.field("kind") == "felt"


@pytest.mark.parametrize(
    ("error", "satisfied"),
    [
        ({"detail": [{"loc": ["body", "kind"], "msg": "Field required"}]}, has_kind),
        ({"kind": ["This field is required."]}, has_kind),
        ({"errors": [{"field": "kind", "defaultMessage": "must not be null"}]}, has_kind),
        (
            {"title": "Invalid", "errors": [{"pointer": "#/kind", "detail": "must be one of felt, ball"}]},
            is_felt,
        ),
        ("kind must be one of 'felt', 'ball'", is_felt),
        ({"message": "size must be at least 250"}, lambda r: r.field("size") == 250),
        ({"message": "missing required field 'ink'"}, lambda r: r.field("ink")),
        ({"name": ["Enter a valid email address."]}, lambda r: str(r.field("name")).endswith("@example.com")),
    ],
)
def test_the_second_request_does_what_the_error_asked(error, satisfied):
    with serving(lambda request: (200, {"id": 1}) if satisfied(request) else (400, error)) as server:
        run(SPEC, server, disposable=True)
    assert [request.status for request in server.seen[:2]] == [400, 200]


def test_an_error_reveals_a_dependency_that_the_names_hide():
    needs = record(holder_id=text(format="uuid")) | {"required": ["holder_id"]}
    made, drawer = record(id=text()), "7d0c7b9e-6c5f-4b53-9d8a-1f2e3d4c5b6a"
    spec = spec_of({"POST /desk_drawers": operation(made), "POST /pens": operation(made, body=needs)})

    def answer(request):
        if request.path == "/pens" and request.field("holder_id") != drawer:
            return 404, {"detail": "Desk drawer not found."}
        return 200, {"id": drawer}

    with serving(answer) as server:
        assert run(spec, server, disposable=True).reached == 2


def test_name_is_tried_against_id_and_the_key_comes_from_a_nested_field():
    repo = record(id=integer(), name=text(), owner=record(login=text()))
    spec = spec_of({"POST /repos": operation(repo, body=FORM), "GET /repos/{owner}/{repo}": operation(repo)})

    def answer(request):
        found = request.method == "POST" or request.path == "/repos/ann/41"
        return (
            (200, {"id": 41, "name": server.seen[0].field("name"), "owner": {"login": "ann"}})
            if found
            else (404, {})
        )

    with serving(answer) as server:
        assert run(spec, server, disposable=True).reached == 2


def test_a_pinned_value_is_sent_as_given():
    with serving(lambda _: (200, {"id": 1})) as server:
        run(SPEC, server, disposable=True, values={"POST /pens": {"kind": "quill"}})
    assert server.seen[0].field("kind") == "quill"


def test_the_root_cause_is_the_producer_that_failed():
    thing = record(id=integer())
    labels = ("POST /orgs", "POST /orgs/{org}/teams", "GET /orgs/{org}/teams/{team}", "GET /ping")
    with serving(lambda r: (200, {}) if r.path == "/ping" else (403, {"message": "no seats left"})) as server:
        report = run(spec_of(dict.fromkeys(labels, operation(thing))), server, disposable=True)
    (cause,) = report.root_causes
    assert (cause.operation, cause.blocks) == ("POST /orgs", list(labels[1:3]))
    assert "no seats left" in cause.reason
    assert statuses(report)["POST /orgs"] == "unreached"


def clinic(field, schema, good):
    """Visits refer to vets by a name that gives nothing away, and the error names no kind of thing."""
    made, vet = record(id=integer(), name=text()), {"id": 41}
    operations = {
        "POST /vets": operation(made, body=record(name=text())),
        "GET /vets/{id}": operation(made),
        "POST /visits": operation(made, body=record(name=text(), **{field: schema}) | {"required": [field]}),
        **{f"DELETE /{kind}/{{id}}": operation(record()) for kind in ("vets", "visits")},
    }

    def answer(request):
        if request.line == "POST /visits" and request.field(field) != good:
            return 400, {field: [f'Invalid pk "{request.field(field)}" - object does not exist.']}
        if request.line == "POST /vets":
            vet["name"] = request.field("name")
        return (201 if request.method == "POST" else 200), vet

    return spec_of(operations), answer


def test_a_nameless_foreign_key_is_searched_for_only_on_a_disposable_server():
    spec, answer = clinic("doctor", integer(), 41)
    with serving(answer) as server:
        assert statuses(run(spec, server, disposable=True, max_requests=40))["POST /visits"] == "passed"
    with serving(answer) as server:
        run(spec, server)
    sent = [request.field("doctor") for request in server.seen if request.line == "POST /visits"]
    assert sent and min(sent) >= 10**9


def test_a_reference_by_address_gets_the_things_path():
    spec, answer = clinic("vet", text(format="uri"), "/vets/41")
    with serving(answer) as server:
        assert statuses(run(spec, server, max_requests=40))["POST /visits"] == "passed"
