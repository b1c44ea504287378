import pytest

from assay.api.generate.llm import suggest_values
from tests.scripted_model import Raw, scripted
from tests.small_specs import exchange, integer, operation, query, record, spec_of, text

BODY = record(
    colour=text(pattern="^#[0-9a-f]{6}$"),
    code=text(),
    box=record(size=integer(maximum=9)),
    id=integer(readOnly=True),
    password=text(),
)
LABEL = "PUT /labels/{name}"
SPEC = spec_of({LABEL: operation(record(), query("dry", {"type": "boolean"}), body=BODY)})
FAILED = exchange(SPEC, LABEL, {"error": "bad colour for hunter2"}, body={"password": "hunter2"}, status=422)


def suggest(reply):
    with scripted(reply) as endpoint:
        return suggest_values(endpoint.model(), FAILED.operation, FAILED), endpoint.questions[0]


def values(pairs):
    return {"values": [{"input": name, "value": value} for name, value in pairs.items()]}


def test_values_come_back_typed():
    found, _ = suggest(
        values({"body.colour": '"#00ff00"', "body.code": "12", "body.box.size": "3", "query.dry": "true"})
    )
    assert found == {
        ("body", "colour"): "#00ff00",
        ("body", "code"): "12",
        ("body", "box.size"): 3,
        ("query", "dry"): True,
    }


def test_what_does_not_exist_or_fit_or_is_not_the_models_to_choose_is_dropped():
    wrong = {
        "body.colour": "green",
        "body.box.size": "10",
        "body.ghost": "1",
        "body.code": "null",
        "query.dry": 1,
    }
    withheld = {"path.name": "production", "body.id": "1", "body.password": "guess"}
    assert suggest(values(wrong | withheld))[0] == {}


def test_hosts_are_replaced_by_reserved_ones():
    [value] = suggest(values({"body.code": "https://shop.acme.com/hook"}))[0].values()
    assert value.endswith("example.com/hook")


def test_the_prompt_has_the_error_and_no_secret():
    _, question = suggest(values({}))
    assert "422" in question and "bad colour" in question and "hunter2" not in question


@pytest.mark.parametrize("reply", [Raw(500), "no idea"])
def test_a_failing_model_suggests_nothing(reply):
    assert suggest(reply)[0] == {}
