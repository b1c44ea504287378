import json
from pathlib import Path

import pytest

from assay.errors import SpecError
from assay.openapi import load

SPEC = """openapi: 3.1.0
paths:
  /sound:
    get: {responses: {200: {description: ok}}}
  /pets:
    post:
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Pet"}}}}
    get:
      responses: {200: {content: {application/json: {schema: {$ref: "#/components/schemas/Pet"}}}}}
components:
  schemas:
    Pet:
      properties:
        owner: {$ref: "TARGET"}
    Loop: {$ref: "#/components/schemas/Loop"}
    "a/b c": {type: integer}
    Listed: {anyOf: [{type: string}, {type: integer}]}
    Anchored: {$anchor: here, type: integer}
    Identified: {$id: "urn:example:owner", type: integer}
"""


def referring_to(write, target, **options):
    return load(write("spec.yaml", SPEC.replace("TARGET", target)), **options)


def owner_type(spec):
    assert not spec.problems
    return spec.by_label["POST /pets"].body_schema.properties["owner"].type


@pytest.mark.parametrize(
    "target",
    [
        "#/components/schemas/a~1b%20c",
        "#/components/schemas/Listed/anyOf/1",
        "#here",
        "urn:example:owner",
        "spec.yaml#/components/schemas/Anchored",
        "../common/my%20types.json#/Id",
    ],
)
def test_ways_to_name_a_target(write, target):
    write("../common/my types.json", {"Id": {"type": "integer"}})
    assert owner_type(referring_to(write, target)) == "integer"


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("#/components/schemas/Owner", "spec.yaml has no 'Owner' there"),
        ("#/components/schemas/Listed/anyOf/2", "spec.yaml has no '2' there"),
        ("#/components/schemas/Loop", "only leads back to itself"),
        ("absent.yaml", "absent.yaml: No such file"),
        ("torn.json", "torn.json:2: not valid JSON"),
        ("a%00b", "points nowhere"),
    ],
)
def test_a_broken_ref_is_named_and_costs_only_what_uses_it(write, target, cause):
    write("torn.json", '{\n"a"')
    spec = referring_to(write, target)
    sound, post, get = spec.operations
    assert post.broken.startswith(f"spec.yaml:14: $ref {target} ") and cause in post.broken
    assert [problem.operation for problem in spec.problems] == ["POST /pets", "GET /pets"]
    assert not sound.broken
    assert not get.broken and get.result_schema is None


def test_a_broken_ref_in_another_file_is_placed_there(write):
    write("parts/owner.json", {"type": "object", "properties": {"home": {"$ref": "#/nothing"}}})
    assert referring_to(write, "parts/owner.json").problems[0].message.startswith("parts/owner.json:5: ")


def test_a_spec_with_nothing_left_is_refused(write):
    with pytest.raises(SpecError, match=r"^spec.yaml:3: \$ref a.yaml points nowhere"):
        load(write("spec.yaml", "openapi: 3.0.0\npaths:\n  /a: {$ref: a.yaml}"))


def test_a_schema_that_is_too_deep_costs_its_operation(write):
    write("deep.json", json.loads('{"items": ' * 300 + "{}" + "}" * 300))
    assert "nested more than 200 levels" in referring_to(write, "deep.json").by_label["POST /pets"].broken


@pytest.mark.parametrize(
    "target",
    ["../../far.json", "%2e%2e/%2e%2e/far.json", "{top}/far.json", "link.json", "../../project-2/far.json"],
)
def test_a_ref_beyond_the_parent_folder_needs_ref_root(write, tmp_path, target):
    for name in ("../../far.json", "../../project-2/far.json"):
        write(name, {"type": "integer"})
    Path("link.json").symlink_to("../../far.json")
    target = target.format(top=tmp_path)
    assert "allow it with --ref-root" in referring_to(write, target).by_label["POST /pets"].broken
    assert owner_type(referring_to(write, target, ref_root="../..")) == "integer"


def test_a_linked_spec_finds_the_files_beside_the_real_one(write):
    write("../../real/v1/id.json", {"type": "integer"})
    Path("spec.yaml").symlink_to(write("../../real/v1/spec.yaml", SPEC.replace("TARGET", "id.json")))
    assert owner_type(load("spec.yaml")) == "integer"
