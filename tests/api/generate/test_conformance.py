"""Requests as OpenAPI says that they are written."""

import pytest

from tests.small_servers import run, serving
from tests.small_specs import integer, operation, query, record, ref, spec_of, text


def first_request(body, **schemas):
    spec = spec_of({"POST /pets": operation(record(), body=body)}, schemas=schemas)
    with serving(lambda _: (200, {})) as server:
        run(spec, server, disposable=True, max_requests=6)
    return server.seen[0]


def marker(**mapping):
    return {"discriminator": {"propertyName": "kind", "mapping": mapping}}


CAT = record(kind=text(), lives=integer())


@pytest.mark.parametrize("prefix", ["#/components/schemas/", ""])
def test_a_mapping_is_matched_by_the_whole_name(prefix):
    body = {"oneOf": [ref("Cat"), ref("BigCat")]} | marker(big=f"{prefix}BigCat", small=f"{prefix}Cat")
    assert first_request(body, Cat=CAT, BigCat=dict(CAT)).json["kind"] == "small"


@pytest.mark.parametrize(
    ("sent", "mapping", "kind"),
    [("Cat", {}, "Cat"), ("Cat", {"tom": "Cat"}, "tom"), ("Pet", {"tom": "Cat"}, "tom")],
)
def test_a_discriminator_on_a_parent_names_the_child(sent, mapping, kind):
    cat = {"allOf": [ref("Pet"), record(lives=integer()) | {"required": ["lives"]}]}
    body = first_request(ref(sent), Pet=record(kind=text()) | marker(**mapping), Cat=cat).json
    assert (body["kind"], "lives" in body) == (kind, True)


def linked(link, consumer):
    source = operation(record())
    source["responses"]["200"]["links"] = {"next": {"operationId": "next", **link}}
    spec = spec_of({"GET /source": source, "POST /next": consumer | {"operationId": "next"}})
    with serving(lambda _: (200, {"ticket": 7, "draft": {"colour": "teal", "size": 3}})) as server:
        run(spec, server, disposable=True, max_requests=8)
    return next(request for request in server.seen if request.method == "POST")


def test_a_link_may_give_constants_and_expressions_inside_a_string():
    parameters = {"mode": "strict", "depth": 4, "flag": True, "label": "t-{$response.body#/ticket}-x"}
    schemas = {
        "mode": text(enum=["lax", "strict"]),
        "depth": integer(),
        "flag": {"type": "boolean"},
        "label": text(),
    }
    consumer = operation(record(), *(query(name, schema) for name, schema in schemas.items()))
    sent = linked({"parameters": parameters}, consumer).query
    assert sent == {"mode": "strict", "depth": "4", "flag": "true", "label": "t-7-x"}


def test_a_link_may_give_the_whole_body_by_one_expression():
    consumer = operation(record(), body=record(colour=text(), size=integer()))
    assert linked({"requestBody": "$response.body#/draft"}, consumer).json == {"colour": "teal", "size": 3}
