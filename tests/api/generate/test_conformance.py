"""Requests as OpenAPI says that they are written."""

import base64
import json
from email import message_from_bytes

import pytest

from assay import Login, OAuth2
from assay.api.http.encoding import File, build_request, encode_body
from assay.api.http.exchange import Exchange, Request
from tests.small_servers import run, serving
from tests.small_specs import integer, listing, operation, query, record, ref, spec_of, text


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


def test_an_api_key_goes_to_the_scheme_that_is_one():
    schemes = {
        "oauth": {"type": "oauth2", "flows": {}},
        "key": {"type": "apiKey", "in": "header", "name": "X-Key"},
    }
    with serving(lambda _: (200, {})) as server:
        run(spec_of({"GET /a": operation(record())}, securitySchemes=schemes), server, api_key="k3y-k3y")
    assert (server.seen[0].headers.get("x-key"), server.seen[0].headers.get("authorization")) == (
        "k3y-k3y",
        None,
    )


def test_client_credentials_are_form_encoded_inside_basic():
    oauth2 = OAuth2(token_url="/token", client_id="app:1", client_secret="a b+c%")
    with serving(lambda _: (200, {"access_token": "t0ken-t0ken"})) as server:
        run(spec_of({"GET /a": operation(record())}), server, oauth2=oauth2)
    assert base64.b64decode(server.seen[0].headers["authorization"].split()[1]) == b"app%3A1:a+b%2Bc%25"


def test_an_xsrf_cookie_is_decoded_for_its_header():
    with serving(lambda _: (200, {}, {"set-cookie": "XSRF-TOKEN=abc%2Bdef%3D; Path=/"})) as server:
        run(spec_of({"GET /a": operation(record())}), server, login=Login("/login"))
    headers = server.seen[1].headers
    assert (headers["x-xsrf-token"], headers["cookie"]) == ("abc+def=", "XSRF-TOKEN=abc%2Bdef%3D")


def encoded(kind, schema, value, **more):
    described = {"requestBody": {"content": {kind: {"schema": schema, **more}}}}
    return encode_body(spec_of({"POST /a": described}).operations[0].bodies[0], value)


def test_xml_follows_the_xml_objects():
    pet = record(
        id=integer(xml={"attribute": True}),
        name=text(xml={"name": "label", "prefix": "s", "namespace": "urn:sample"}),
        tags=listing(text(xml={"name": "tag"})) | {"xml": {"wrapped": True}},
        toys=listing(text()) | {"xml": {"name": "ignored"}},
    ) | {"xml": {"name": "pet"}}
    value = {"id": 1, "name": "a<b", "tags": ["x", "y"], "toys": ["z"]}
    assert encoded("application/xml", pet, value)[1] == (
        b'<pet id="1"><s:label xmlns:s="urn:sample">a&lt;b</s:label>'
        b"<tags><tag>x</tag><tag>y</tag></tags><toys>z</toys></pet>"
    )


def test_multipart_follows_its_encoding():
    limit = {"X-Limit": {"required": True, "schema": integer(default=5)}}
    encoding = {
        "photo": {"contentType": "image/jpeg, image/gif", "headers": limit},
        "note": {"contentType": "application/json"},
        "ids": {"style": "form", "explode": False},
    }
    value = {"photo": File("a.txt", "text/plain", b"x"), "note": "hi", "ids": [1, 2]}
    kind, content = encoded("multipart/form-data", record(), value, encoding=encoding)
    photo, note, ids = message_from_bytes(f"Content-Type: {kind}\r\n\r\n".encode() + content).get_payload()
    assert (photo["content-type"], photo["x-limit"]) == ("image/jpeg", "5")
    assert (note["content-type"], note.get_payload(), ids.get_payload()) == (
        "application/json",
        '"hi"',
        "1,2",
    )


def test_a_header_with_json_content_is_json():
    header = {"name": "X-Args", "in": "header", "content": {"application/json": {"schema": record()}}}
    (described,) = spec_of({"GET /a": operation(record(), header)}).operations
    value = {"path": 'caf\u00e9 "x" | 100%'}
    assert json.loads(build_request(described, {("header", "X-Args"): value}).headers["X-Args"]) == value


@pytest.mark.parametrize("charset", ["iso-8859-1", "utf-16", "utf-8"])
def test_a_response_is_read_in_its_charset(charset):
    (described,) = spec_of({"GET /a": operation(record())}).operations
    headers = {"content-type": f'application/json; charset="{charset.upper()}"'}
    exchange = Exchange(described, Request("GET", "/a"), 200, headers, '{"n": "caf\u00e9"}'.encode(charset))
    assert exchange.json == {"n": "caf\u00e9"}
