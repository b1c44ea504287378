"""The loader's side of what the headers in tests/cases ask for."""

from assay.openapi.validation import Validator, matches


def flaws(direction, schema, value):
    return [(found.field, found.keyword) for found in Validator(direction).violations(schema, value)]


def test_yaml_scalars_keep_their_meaning(case):
    (operation,) = case("01").operations
    fields = operation.result_schema.properties
    assert list(operation.responses) == ["200"]
    assert list(fields) == ["on", "label", "fitted"]
    assert fields["label"].enum == ["NO", "off", "12:30", "="]
    assert fields["fitted"].examples == ["2024-02-29"]


def test_recursive_schemas_load_and_validate(case):
    spec = case("02")
    folder, knot = (operation.body_schema for operation in spec.operations)
    assert not spec.problems
    assert folder.properties["inner"].items is folder
    assert knot.properties["next"] is knot
    assert flaws("request", folder, {"title": "a", "inner": [{"inner": []}]}) == [("inner.title", "required")]


def test_a_ref_resolves_against_the_file_that_holds_it(case):
    (operation,) = case("03").operations
    boat = operation.result_schema
    assert (operation.label, [p.name for p in operation.parameters]) == ("GET /boats/{boatId}", ["boatId"])
    assert (boat.name, boat.required, boat.properties["berths"].type) == ("boat", {"berths"}, "integer")
    assert operation.node.place.endswith("{boatId}.yaml:2")


def test_required_depends_on_direction(case):
    locker = case("04").operations[0].body_schema
    assert flaws("request", locker, {"name": "a", "pin": "1"}) == []
    assert flaws("request", locker, {"name": "a"}) == [("pin", "required")]
    assert flaws("response", locker, {"id": 1, "name": "a"}) == []
    assert flaws("response", locker, {"name": "a"}) == [("id", "required")]
    assert locker.properties["id"].read_only and locker.properties["pin"].write_only


def test_nullable_holds_beside_composition(case):
    goat = case("05").operations[0].result_schema
    assert flaws("response", goat, {"keeper": None, "diet": None}) == []
    assert flaws("response", goat, {"diet": "rocks"}) == [("diet", "enum")]
    assert flaws("response", goat, {"keeper": {"id": 1}}) == [("keeper.id", "type")]


def test_unicode_property_escapes(case):
    town = case("06").operations[0].body_schema
    assert flaws("request", town, {"name": "Huế"}) == []
    assert flaws("request", town, {"name": "Hue9"}) == [("name", "pattern")]
    pattern = town.properties["name"].text("pattern")
    assert [matches(pattern, text) for text in ("Huế", "Hue9", "Hu\ud800")] == [True, False, False]
