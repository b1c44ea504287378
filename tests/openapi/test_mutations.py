"""However a spec is damaged, the result is a Spec that can be used or a SpecError."""

import json
import re
from functools import cached_property
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assay import demo
from assay.errors import SpecError
from assay.openapi import Schema, load
from assay.openapi.syntax import parse
from assay.openapi.validation import Validator
from tests.openapi.test_versions import SWAGGER

CASES = sorted(Path(__file__).parent.parent.glob("cases/0[124-7]*.yaml"))
TEXTS = [SWAGGER, *(path.read_text(encoding="utf-8") for path in (demo.SPEC, *CASES))]
KEYS = """$ref $id type enum const format pattern required properties patternProperties additionalProperties
items prefixItems allOf anyOf oneOf not if nullable minimum exclusiveMinimum multipleOf minLength examples
schema content encoding name in parameters requestBody responses links security additionalOperations"""
ODD = [None, True, False, 0, -1, 10**400, float("inf"), "", "(", "\ud800", "#", "#/paths", "body", "formData"]
JUNK = st.recursive(
    st.sampled_from(ODD),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=2)
    ),
    max_leaves=4,
)
FACETS = [name for name, member in vars(Schema).items() if isinstance(member, property | cached_property)]


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("mutants") / "spec.yaml"


def containers(value, pointer="#"):
    if isinstance(value, dict | list):
        yield value, pointer
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from containers(member, f"{pointer}/{str(key).replace('/', '~1')}")


def use(file):
    try:
        spec = load(file)
    except SpecError as error:
        assert str(error).startswith(str(file))
        return
    assert all(re.match(rf"{re.escape(str(file))}:\d+: ", problem.message) for problem in spec.problems)
    schemas = []
    for operation in spec.operations:
        media = [
            *operation.bodies,
            *(m for response in operation.responses.values() for m in response.content),
        ]
        schemas += [holder.schema for holder in (*operation.parameters, *media) if holder.schema]
    schemas, validator = list(dict.fromkeys(schemas)), Validator("response")
    for schema in schemas:
        assert schema.node.line >= 1
        for value in (None, "a", 1.5, [1], dict.fromkeys(schema.properties, 0)):
            assert isinstance(validator.violations(schema, value), list | None)
        for name in FACETS:
            facet = getattr(schema, name)
            inner = (
                facet.values() if isinstance(facet, dict) else facet if isinstance(facet, list) else [facet]
            )
            # Narrowing makes new schemas, and can do so for ever in a recursive one.
            schemas += [s for s in inner if isinstance(s, Schema) and s not in schemas and len(schemas) < 150]


@settings(max_examples=150)
@given(text=st.sampled_from(TEXTS), junk=st.lists(JUNK, min_size=1, max_size=8), random=st.randoms())
def test_damaged_structure(file, text, junk, random):
    root, _ = parse(text, "spec.yaml")
    for value in json.loads(json.dumps(junk)):
        found = list(containers(root))
        holder, _ = random.choice(found)
        value = {"$ref": random.choice(found)[1]} if random.random() < 0.3 else value
        if isinstance(holder, list):
            holder.append(value)
        else:
            holder[random.choice(random.choice([list(holder) or [""], KEYS.split()]))] = value
    file.write_text(json.dumps(root, indent=1))
    use(file)


@settings(max_examples=150)
@given(
    text=st.sampled_from(TEXTS), noise=st.text(" \n\t\0:-?[]{},&*!|>'\"%<#a", max_size=3), random=st.randoms()
)
def test_damaged_text(file, text, noise, random):
    start = random.randrange(len(text))
    file.write_bytes((text[:start] + noise + text[start + random.randrange(30) :]).encode())
    use(file)
