from random import Random
from urllib.parse import parse_qsl, unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assay.api.generate.mutations import MUTATIONS
from assay.api.generate.values import Values
from assay.api.http.encoding import build_request
from assay.api.state.names import Names, reserved
from assay.openapi.validation import Validator
from tests.small_specs import operation, query, record, spec_of, text


def described(*parameters, path="/things"):
    return spec_of({f"GET {path}": operation(record(), *parameters)}).operations[0]


@pytest.mark.parametrize(
    ("style", "explode", "value", "written"),
    [
        ("form", True, [1, 2], "c=1&c=2"),
        ("form", False, {"r": 1, "g": 2}, "c=r,1,g,2"),
        ("form", True, {"r": 1, "g": 2}, "r=1&g=2"),
        ("spaceDelimited", False, [1, 2], "c=1%202"),
        ("pipeDelimited", False, [1, 2], "c=1|2"),
        ("deepObject", True, {"r": True}, "c%5Br%5D=true"),
    ],
)
def test_query_styles(style, explode, value, written):
    target = build_request(
        described(query("c", {}, style=style, explode=explode)), {("query", "c"): value}
    ).target
    assert target == f"/things?{written}"


@pytest.mark.parametrize(
    ("style", "explode", "written"),
    [
        ("simple", False, "1,2"),
        ("label", True, ".1.2"),
        ("matrix", False, ";c=1,2"),
        ("matrix", True, ";c=1;c=2"),
    ],
)
def test_path_styles(style, explode, written):
    parameter = query("c", {}, style=style, explode=explode) | {"in": "path"}
    assert (
        build_request(described(parameter, path="/things/{c}"), {("path", "c"): [1, 2]}).target
        == f"/things/{written}"
    )


OPEN = described(query("q", text()), query("X-Note", text()) | {"in": "header"}, path="/things/{id}/parts")


@given(st.text(min_size=1) | st.sampled_from([".", "..", "../x", "a\r\nHost: b", "?a#b"]))
def test_any_text_stays_one_value(value):
    request = build_request(OPEN, {("path", "id"): value, ("query", "q"): value, ("header", "X-Note"): value})
    parts = urlsplit(request.target)
    _, things, key, rest = parts.path.split("/")
    assert (things, unquote(key), rest) == ("things", value, "parts")
    assert key not in (".", "..")
    assert parse_qsl(parts.query) == [("q", value)]
    assert request.headers["X-Note"].isprintable()


def schema_of(keywords):
    return described(query("value", keywords)).parameters[0].schema


@st.composite
def scalars(draw):
    low = draw(st.integers(-50, 50))
    high = low + draw(st.integers(4, 60))
    return draw(
        st.sampled_from(
            [
                {"type": "integer", "minimum": low, "maximum": high, "multipleOf": 3},
                {"type": "number", "exclusiveMinimum": low, "exclusiveMaximum": high},
                {"type": "string", "minLength": abs(low), "maxLength": abs(low) + high - low},
                {"type": "string", "pattern": f"^[A-Z]{{2}}-\\d{{{abs(low) + 1}}}$"},
                *(
                    {"type": "string", "format": name}
                    for name in ("uuid", "date", "date-time", "email", "ipv4")
                ),
            ]
        )
    )


@given(scalars(), st.booleans(), st.randoms(use_true_random=False))
def test_the_first_candidate_fits_its_schema(keywords, unique, random):
    schema = schema_of(keywords)
    value = Values(Names(), random).candidates("value", schema, "", (), unique=unique)[0]
    assert Validator("request").violations(schema, value) == []


@pytest.mark.parametrize(
    "value", ["a@example.com", "https://assay.example.com/a", "https://assay.example.com", "a.example.com"]
)
def test_spoilt_text_keeps_its_reserved_domain(value):
    schema = schema_of(text(maxLength=40))
    for mutation in MUTATIONS.values():
        mutated = mutation.apply(value, schema) if mutation.applies(schema) else None
        if isinstance(mutated, str) and "example" in mutated:
            assert "example.com/" in mutated or mutated.endswith(("@example.com", ".example.com"))
    assert reserved(value) == value


@pytest.mark.parametrize(
    ("name", "description", "wanted"),
    [
        ("content", "An emoji.", "+1"),
        ("filter", 'Encoded as JSON: {"tags": ["a"]}', '{"tags": ["a"]}'),
        ("mode", "One of fast, slow.", "slow"),
    ],
)
def test_a_description_offers_values(name, description, wanted):
    assert wanted in Values(Names(), Random(0)).candidates(
        name, schema_of(text()), description, (), unique=False
    )
