"""The pieces of source that a suite is made of."""

import ast
import json
import re
from fnmatch import fnmatch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assay.api.oracles.faults import Expectation
from assay.api.report.suite import preamble
from assay.api.report.suite.assertions import Assertions, code
from assay.api.report.suite.requests import Unwritable
from assay.api.report.suite.source import docstring, lines, slug, subscript
from assay.api.report.suite.support import Api, Ledger, Reply, unique
from tests.api.report.helpers import ANY_TEXT
from tests.small_servers import serving

VALUES = st.recursive(
    st.one_of(st.none(), st.booleans(), st.integers(), st.floats(allow_nan=False), ANY_TEXT, st.binary()),
    lambda inner: st.one_of(st.lists(inner, max_size=4), st.dictionaries(ANY_TEXT, inner, max_size=4)),
    max_leaves=8,
)


@given(VALUES, ANY_TEXT)
def test_a_value_reads_back_from_its_source(value, padding):
    value = [value, padding + padding[-1:] * 100 + padding]
    source = "\n".join(lines(value, str, indent=""))
    assert source.isascii()
    assert eval(source, {"__builtins__": {"float": float}}) == value


@given(ANY_TEXT)
def test_a_docstring_is_one_string_with_the_same_words(text):
    source = "\n".join(["def f():", *docstring(text)])
    (function,) = ast.parse(source.encode()).body
    (statement,) = function.body
    assert statement.value.value.split() == text.split()


@given(ANY_TEXT)
def test_names_and_keys(text):
    assert f"test_{slug(text)}".isidentifier()
    assert eval(f"holder{subscript([text, 0])}", {"holder": {text: ["found"]}}) == "found"


def reply(body, **rest):
    return Reply("GET", "/", {}, {"limit": "2"}, {"a": 1}, [], 200, text=json.dumps(body), **rest)


def passes(expect, faulty, body, **rest):
    source = Assertions(expect, faulty, "other", code, lambda _: 'reply.query["limit"]').lines()
    imports, support = preamble.supporting("has_format(")
    names = {"re": re, "fnmatch": fnmatch, "__name__": __name__}
    exec("\n".join([imports, *support[1:], "NOTHING = object()"]), names)
    try:
        exec("\n".join(source), names | {"reply": reply(body, **rest), "other": reply([{"a": 1}])})
    except AssertionError:
        return False
    return True


def keyword(**stated):
    return Expectation("keyword", ("a",), stated)


def predicate(op, **rest):
    return Expectation("predicate", ("a",), {"op": op, **rest})


@pytest.mark.parametrize("in_list", [False, True])
@pytest.mark.parametrize(
    ("expect", "wrong", "right"),
    [
        (keyword(type="integer"), "1", 1),
        (keyword(type="integer"), True, None),
        (keyword(type="string"), ["x"], "x"),
        (keyword(type="string"), [1], ["x"]),
        (keyword(type="array"), "x", ["x"]),
        (keyword(enum=["x"]), "y", "x"),
        (keyword(const=2), 1, 2),
        (keyword(minimum=0), -1, 0),
        (keyword(exclusiveMaximum=5), 5, 4.5),
        (keyword(multipleOf=0.1), 0.25, 0.3),
        (keyword(maxLength=2), "abc", "ab"),
        (keyword(minItems=1), [], [1]),
        (keyword(uniqueItems=True), [1, 1], [1, 2]),
        (keyword(pattern="^[A-Z]+$"), "a", "A"),
        (keyword(format="uuid"), "x", "123e4567-e89b-12d3-a456-426614174000"),
        (Expectation("hidden", ("a",)), "secret", "***"),
        (Expectation("equals", ("a",), 4), 1, "4"),
        (Expectation("equals", ("a",), expression="$request.body#/a"), None, 1.0),
        (Expectation("includes", ("a",), expression="$response.body#/0/a"), 2, 1),
        (Expectation("excludes", ("a",), "x"), "x", "y"),
        (Expectation("same", ("a",)), 2, 1),
        (Expectation("disjoint", ("a",)), 1, 2),
        (predicate("present"), None, 0),
        (predicate("absent"), "x", ""),
        (predicate("one_of", values=["x"]), ["x", "y"], ["X"]),
        (predicate("none_of", values=[0]), 0, 1),
        (predicate("format", format="date"), "1/2/2020", "2020-02-01"),
        (predicate("format", format="unix-time"), 10**12, 10**9),
        (predicate("between", min=1, max=3), 4, "3"),
        (predicate("between", measure="length", max=2), "abc", None),
        (predicate("between", measure="size", max=0), [1], []),
        (predicate("<=", measure="size", request="query.limit"), [1, 2, 3], [1, 2]),
        (predicate("==", size_of="items"), 3, 2),
        (predicate("==", sum_of=["n", "n"]), 3, 10),
        (predicate(">=", field="at"), "2019-01-01T00:00:00Z", "2020-01-01T01:00:00.5+01:00"),
        (predicate("in", request="query.limit"), 3, 2),
        (predicate("contains", value="b"), "xyz", "ABC"),
        (predicate("descending", field="n"), [{"n": 1}, {"n": 2}], [{"n": 2}, {"n": 1}]),
        (predicate("present", when={"field": "n", "op": "==", "value": 5}), None, 1),
    ],
)
def test_a_check_fails_on_the_wrong_value_and_passes_on_the_right_one(expect, wrong, right, in_list):
    def body(value):
        holder = {"a": value, "items": [1, 2], "n": 5, "at": "2020-01-01T00:00:00Z"}
        return [holder] if in_list else holder

    assert not passes(expect, body(wrong), body(wrong))
    assert passes(expect, body(wrong), body(right))


def test_checks_of_absence_conditions_and_headers():
    assert not passes(keyword(required=True), {}, {})
    assert passes(keyword(required=True), {}, {"a": None})
    assert passes(predicate("present", when={"field": "n", "op": "==", "value": 5}), {}, {"n": 6})
    counted = Expectation("counted")
    assert [passes(counted, [], [1], headers={"x-total-count": n}) for n in "12"] == [True, False]


@pytest.mark.parametrize(
    "expect",
    [keyword(oneOf=[{}]), keyword(pattern=r"\p{L}"), Expectation("novel"), Expectation("includes", ("id",))],
)
def test_what_cannot_be_checked_is_refused_and_not_left_to_pass(expect):
    with pytest.raises(Unwritable):
        passes(expect, {}, {})


def test_an_id_that_has_gone_to_another_thing_is_not_deleted():
    """The test deletes a parent, its child goes too, and the server gives the child's id to someone else."""

    def answer(asked):
        return {
            "POST": (201, {"id": 5, "name": asked.field("name")}),
            "GET": (200, {"id": 5, "name": "theirs"}),
        }.get(asked.method, (204, None))

    with serving(answer) as server:
        api = Api(server.url, {}, Ledger())
        api.post(
            "/kids", json={"name": unique()}, undo=lambda a, m: a.discard(m, "DELETE", "/kids/{id}", m["id"])
        )
        api.delete("/parents/{id}", 1)
        api.ledger.clean_up()
    assert [asked.path for asked in server.seen if asked.method == "DELETE"] == ["/parents/1"]


@pytest.mark.parametrize(("status", "deleted"), [(201, ["DELETE /carts/5"]), (200, [])])
def test_a_nameless_thing_is_ours_only_if_the_server_says_that_it_is_new(status, deleted):
    with serving(lambda _: (status, {"id": 5})) as server:
        api = Api(server.url, {}, Ledger())
        api.post("/carts", undo=lambda a, made: a.discard(made, "DELETE", "/carts/{id}", made["id"]))
        api.ledger.clean_up()
    assert server.lines[1:] == deleted


def test_credentials_do_not_follow_a_redirect_out_of_the_api():
    with serving(lambda _: (200, {})) as elsewhere:
        with serving(lambda _: (302, None, {"location": f"{elsewhere.url}/x"})) as server:
            status = Api(server.url, {}, Ledger(), {"Authorization": "k"}).get("/a").status
        assert (status, elsewhere.seen) == (302, [])
