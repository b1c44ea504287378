import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assay.api.oracles.evaluation import Call, holds
from assay.api.oracles.formats import FORMATS
from assay.api.oracles.predicates import OPERATORS, RELATIONS, PredicateError, parse_predicate

HOLDER = {"start": "2024-05-01T12:00:00.5Z", "net": "10.10", "tax": 2, "items": [1, 2], "kind": "file"}
CALL = Call(
    {("query", "limit"): 2, ("query", "ids"): ["a,b"]}, {"user": {"name": " Ann"}, "tags": ["x", "y"]}, 201
)
NOT_A_FILE = {"field": "kind", "op": "none_of", "values": ["file"]}

# A predicate, then values for which it holds, fails and is undecided.
CASES = [
    ({"op": "type", "type": "integer"}, [1, 2.0], [True, 1.5, "1"], [None]),
    ({"op": "present"}, [0, ""], [None], []),
    ({"op": "absent"}, [None, "", []], ["x"], []),
    ({"op": "absent", "when": NOT_A_FILE}, [], [], ["x"]),
    ({"op": "one_of", "values": ["open", "2"]}, ["OPEN", 2, ["open"]], ["shut", ["open", "shut"]], ["", {}]),
    ({"op": "unique"}, [[1, "1"]], [[1, 1]], ["aa"]),
    (
        {"op": "format", "format": "url"},
        ["https://a.example/{b}", "/v1", "git@a.example:b"],
        ["a b", "ab"],
        ["N/A", 1],
    ),
    ({"op": "format", "format": "date"}, ["2024-02-01"], ["2024-13-01", "01/02/2024"], [""]),
    ({"op": "format", "format": "unix-time"}, [1700000000], [1700000000000], []),
    ({"op": "pattern", "pattern": r"^\p{L}+$"}, ["é"], ["1"], [1]),
    ({"op": "between", "min": 1, "max": 9}, [1, "9"], [0, "9.5"], ["many", True]),
    ({"op": "between", "max": 2, "measure": "length"}, ["ab", ["ab"]], ["abc"], [123]),
    ({"op": ">", "value": 0}, [0.1], [0], []),
    (
        {"op": ">=", "field": "start"},
        ["2024-05-01T12:00:00Z", "2024-05-01T08:00:00-05:00"],
        ["2024-05-01T13:00:00+02:00", "2024-04-01"],
        ["0001-01-01T00:00:00Z", "2024-05-01T09:00:00", "2024-04-30", "soon"],
    ),
    ({"op": "==", "sum_of": ["net", "tax"]}, ["12.1", 12.1], [12.11], []),
    ({"op": "==", "size_of": "items"}, [2], [3], []),
    ({"op": "==", "status": True}, [201], [200], []),
    ({"op": "==", "request": "body.user.name"}, ["ann"], ["bob"], [1]),
    ({"op": "==", "request": "body.tags"}, [["y", "x"]], [["x"], []], []),
    ({"op": "==", "request": "query.unsent"}, [], [], [1]),
    ({"op": "in", "request": "query.ids"}, ["b"], ["c"], []),
    ({"op": "contains", "field": "kind"}, ["a/file/b", ["file"]], ["dir", ["dir"]], []),
    ({"op": "<=", "measure": "size", "request": "query.limit"}, [[1, 2]], [[1, 2, 3]], [3]),
    (
        {"op": "descending", "field": "n"},
        [[{"n": 2}, {"n": 2}]],
        [[{"n": 1}, {"n": 2}]],
        [[{"n": "a"}, {"n": "b"}]],
    ),
]


@pytest.mark.parametrize(("data", "true", "false", "undecided"), CASES, ids=[str(case[0]) for case in CASES])
def test_verdicts(data, true, false, undecided):
    predicate = parse_predicate(data)
    assert predicate.to_data() == data
    for values, expected in ((true, True), (false, False), (undecided, None)):
        assert [holds(predicate, value, HOLDER, CALL) for value in values] == [expected] * len(values)


def test_there_are_six_types():
    assert len({parse_predicate(case[0]).type for case in CASES}) == 6


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("price > 0", "must be a mapping"),
        ({"op": "eval"}, '`op` is "eval"'),
        ({"op": "between", "minimum": 1}, "takes no `minimum`"),
        ({"op": "between", "min": 2, "max": 1}, "above `max`"),
        ({"op": "between", "min": True}, "needs a number"),
        ({"op": "pattern", "pattern": "("}, "not a regular expression"),
        ({"op": "==", "field": "a", "value": 1}, "exactly one of"),
        ({"op": "==", "request": "limit"}, "such as query.limit"),
        ({"op": "present", "when": NOT_A_FILE | {"when": NOT_A_FILE}}, "no `when` of its own"),
    ],
)
def test_what_is_not_a_predicate_is_refused(data, message):
    with pytest.raises(PredicateError, match=message):
        parse_predicate(data)


MOMENTS = st.datetimes().map(lambda moment: moment.isoformat() + "+23:00")
SCALARS = (
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | MOMENTS | st.just(10**400)
)
JSON = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("n"), inner), max_leaves=5
)
KEYS = sorted({"when", *(key for _, keys in OPERATORS.values() for key in keys)})


@settings(max_examples=300)
@given(st.sampled_from(list(OPERATORS)), st.dictionaries(st.sampled_from(KEYS), JSON, max_size=2))
def test_any_data_is_refused_or_read_back_the_same(op, rest):
    try:
        predicate = parse_predicate({"op": op} | rest)
    except PredicateError:
        return
    assert parse_predicate(predicate.to_data()) == predicate
    assert predicate.describe("x")


@settings(max_examples=200)
@given(JSON, JSON)
def test_any_value_gets_a_verdict(value, other):
    data = [case[0] for case in CASES] + [{"op": op, "field": "n"} for op in RELATIONS]
    data += [{"op": "format", "format": name} for name in FORMATS]
    verdicts = {str(each): holds(parse_predicate(each), value, {"n": other}, CALL) for each in data}
    assert set(verdicts.values()) <= {True, False, None}
    if not isinstance(value, list):
        below, not_below = (verdicts[str({"op": op, "field": "n"})] for op in ("<", ">="))
        assert (below, not_below) in ((True, False), (False, True), (None, None))
