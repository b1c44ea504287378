import pytest

from assay.openapi.validation import Validator

PET = {"$ref": "#/$defs/Pet"}
NAMED = {
    "Pet": {"type": "object", "required": ["name"], "properties": {"pin": {"writeOnly": True}}},
    "Alias": PET,
}


@pytest.mark.parametrize(
    "schema",
    [
        PET,
        {"$ref": "#/$defs/Alias"},
        {"allOf": [PET], "description": "A"},
        {"anyOf": [PET, {"type": "null"}]},
    ],
)
def test_a_wrapper_has_the_name_and_fields_of_its_target(schema_of, schema):
    pet = schema_of(schema, **NAMED)
    assert (pet.name, pet.type, list(pet.properties)) == ("Pet", "object", ["pin"])


def test_all_of_merges_fields_and_their_keywords(schema_of):
    dog = schema_of({"allOf": [PET, {"required": ["pin"], "properties": {"pin": {"maxLength": 4}}}]}, **NAMED)
    assert (dog.name, dog.required) == (None, {"name", "pin"})
    assert dog.properties["pin"].write_only and dog.properties["pin"].number("maxLength") == 4


def test_narrowing_keeps_what_the_variants_share(schema_of):
    choice = schema_of({"required": ["kind"], "oneOf": [PET, {"required": ["wheels"]}]}, **NAMED)
    assert [variant.required for variant in choice.narrowed] == [{"kind", "name"}, {"kind", "wheels"}]


@pytest.mark.parametrize(
    ("schema", "value", "expected"),
    [
        ({"minimum": 0, "exclusiveMinimum": True}, 0, ["exclusiveMinimum"]),
        ({"minimum": 0, "exclusiveMinimum": False}, 0, []),
        ({"exclusiveMaximum": 5}, 5, ["exclusiveMaximum"]),
        ({"maximum": 5}, 10**400, ["maximum"]),
        ({"multipleOf": 0.01}, 19.99, []),
        ({"type": "integer"}, True, ["type"]),
        ({"format": "date"}, "2023-02-29", ["format"]),
        ({"oneOf": [{"type": "number"}, {"type": "integer"}]}, 1, []),
        ({"oneOf": [{"type": "string"}, PET]}, {}, ["required"]),
        ({"allOf": [PET, PET]}, {}, ["required"]),
        ({"allOf": [PET, {"required": ["pin"]}]}, {"name": "a"}, []),
        ({"allOf": [PET, {"required": ["age"]}]}, {"name": "a"}, ["required"]),
        ({"allOf": [PET, {"nullable": True}]}, None, []),
        ({"allOf": [PET]}, None, ["type"]),
        ({"type": ["string", None]}, None, []),
        ({"not": {"type": "string"}}, "a", ["not"]),
        ({"if": {"const": 1}, "then": False}, 2, []),
    ],
    ids=lambda value: str(value)[:40],
)
def test_violations(schema_of, schema, value, expected):
    found = Validator("response").violations(schema_of(schema, **NAMED), value)
    assert [violation.keyword for violation in found] == expected


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"pattern": "(", "maxLength": "1", "required": True, "type": "text"}, "abc"),
        ({"patternProperties": {"(": {}}, "additionalProperties": False}, {"a": 1}),
        ({"not": {"format": "uri"}}, "a b"),
        ({"if": {"propertyNames": {"const": "a"}}, "then": False}, {"b": 1}),
        ({"pattern": r"^(?=a)(a+)+\1$"}, "a" * 50 + "b"),
    ],
)
def test_what_cannot_be_checked_raises_no_alarm(schema_of, schema, value):
    assert Validator("response").violations(schema_of(schema), value) == []


def test_half_a_surrogate_pair_is_undecided(schema_of):
    assert Validator("response").violations(schema_of({"maxLength": 1}), "a\ud800") is None
