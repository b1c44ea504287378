import pytest

from assay.openapi import validation
from assay.openapi.validation import Validator
from tests.small_specs import integer, listing, operation, record, ref, spec_of, text

BRANCHES = [record(op=text(enum=[kind]), of=ref("Node")) | {"required": ["op", "of"]} for kind in "abcdef"]
LEAF = record(value=integer()) | {"required": ["value"]}
CHOICE = {"Node": {"oneOf": [*BRANCHES, LEAF]}}
DIAMOND = {
    "Base": record(of=ref("Node"), value=integer()),
    "Node": {"allOf": [ref("Base"), record(of=ref("Node"))]},
}


def judged(schemas, leaf, depth=40):
    for _ in range(depth):
        leaf = {"op": "f", "of": leaf}
    (described,) = spec_of({"GET /a": operation(listing(ref("Node")))}, schemas=schemas).operations
    return Validator("response").violations(described.result_schema, [leaf])


@pytest.mark.parametrize("schemas", [CHOICE, DIAMOND])
def test_a_deep_value_of_a_recursive_schema_is_judged_at_its_leaf(schemas):
    assert judged(schemas, {"value": 1}) == []
    (violation,) = judged(schemas, {"value": "1"})
    assert (violation.path, violation.keyword) == ((0, *["of"] * 40, "value"), "type")


def test_past_the_limit_the_value_is_undecided_not_good(monkeypatch):
    monkeypatch.setattr(validation, "MAX_REVISITED", 5000)
    assert judged(CHOICE, {"value": 1}) is None
