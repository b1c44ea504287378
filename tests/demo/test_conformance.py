"""With its faults off, the shop keeps to its spec whatever it is sent."""

import json
import re

import pytest

from assay import demo
from assay.demo.shop import ROUTES
from assay.openapi import load
from assay.openapi.validation import Validator

SPEC = load(demo.SPEC)
REQUESTS, RESPONSES = Validator("request"), Validator("response")
BODIES = {
    "POST /auth/register": {"email": "bob@example.com", "name": "Bob", "password": "long-enough"},
    "POST /auth/login": dict(zip(("email", "password"), demo.CUSTOMER, strict=True)),
    "POST /categories": {"name": "Pots", "department": "home"},
    "POST /products": {"name": "Urn", "price": 5, "stock": 1, "categoryId": 1},
    "PATCH /products/{productId}": {"name": "Urn", "price": 5, "stock": 1},
    "POST /orders": {"items": [{"productId": 1, "quantity": 1}]},
}
VALUES = [
    *(None, True, 1.5, [], {}, [[]], -1, 0, 101, 10_001, 1_000_001, 2**31, 2**63, -(10**30)),
    *("", "1", "a\0b", "\ud800", "Huế 🍵", "x" * 7, "x" * 73, "x" * 81, "x" * 100_000, "a..b@example.com"),
]
WORDS = ["'", "-1", "0", "1.5", "101", "x", "%00", "%ED%A0%80", "%D9%A1", "1%0A", str(2**63), "9" * 5000]


def each(operations):
    return pytest.mark.parametrize("operation", list(operations), ids=lambda operation: operation.label)


def send(client, operation, key="1", query="", content=None, headers=()):
    """Sends the request, holds the response to the spec, and gives its status."""
    if content is None and operation.label in BODIES:
        content = json.dumps(BODIES[operation.label])
    url = re.sub(r"\{\w+\}", key, operation.path) + query
    headers = {"Content-Type": "application/json", **dict(headers)}
    response = client.request(operation.method, url, content=content, headers=headers)
    documented = operation.responses[str(response.status_code)]
    if documented.content:
        schema = documented.media_for(response.headers["Content-Type"]).schema
        assert RESPONSES.violations(schema, response.json()) == []
    else:
        assert not response.content
    return response.status_code


def mutants(value):
    yield from VALUES
    if isinstance(value, list):
        yield value * 21
        yield from ([mutant] for mutant in mutants(value[0]))
    if isinstance(value, dict):
        yield value | {"id": "x"}
        for name in value:
            yield {key: member for key, member in value.items() if key != name}
            yield from (value | {name: mutant} for mutant in mutants(value[name]))


def test_the_spec_lists_every_route_and_who_may_call_it():
    routes = {f"{method} {path}": route[1] for path in ROUTES for method, route in ROUTES[path].items()}
    assert {operation.label: not operation.secured for operation in SPEC.operations} == routes
    assert not SPEC.problems


@each(SPEC.operations)
def test_a_plain_request_succeeds_but_only_with_credentials(visit, operation):
    _, client = visit()
    if operation.secured:
        for credentials in ("", "Bearer", "Bearer wrong", b"Bearer \xff", "Basic YTpi"):
            assert send(client, operation, headers={"Authorization": credentials}) == 401
    assert send(client, operation, key="3" if "categories" in operation.path else "1") < 300


@each(SPEC.by_label[label] for label in BODIES)
def test_a_body_that_breaks_the_schema_is_refused(visit, operation):
    _, client = visit()
    for body in mutants(BODIES[operation.label]):
        status = send(client, operation, content=json.dumps(body))
        if REQUESTS.violations(operation.body_schema, body) != []:
            assert status in (400, 422), body
    for content in ("", "{", "[" * 100_000, "1" * 5000, b"\xff\xfe{"):
        assert send(client, operation, content=content) == 400
    assert send(client, operation, headers={"Content-Type": "text/plain"}) == 400


@each(operation for operation in SPEC.operations if operation.parameters)
def test_a_parameter_that_breaks_the_schema_is_refused(visit, operation):
    _, client = visit()
    for parameter in operation.parameters:
        if parameter.location == "path":
            assert {send(client, operation, key=word) for word in WORDS} == {404}
            continue
        for word in ["", f"1&{parameter.name}=2", *WORDS]:
            numeric = parameter.name != "name" and re.fullmatch("-?[0-9]{1,30}", word)
            value = int(word) if numeric else word
            expected = 422 if REQUESTS.violations(parameter.schema, value) else 200
            assert send(client, operation, query=f"?{parameter.name}={word}") == expected, word


def test_what_is_not_readable_http_gets_the_documented_400(visit):
    _, client = visit()
    assert send(client, SPEC.by_label["GET /me"], headers={f"X-{n}": "1" for n in range(101)}) == 400
