import json
import re

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from assay.errors import SpecError
from assay.openapi import load
from assay.openapi.syntax import parse

YAML = "openapi: 3.0.3\ninfo: {title: Huế}\npaths:\n  /a:\n\n    # A comment\n    get: {}\n"
JSON = '{"openapi": "3.0.3",\n"info": {"title": "Huế"},\n"paths":\n{"/a":\n{\n\n"get": {}}}}'
BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("text", [YAML, JSON], ids=["yaml", "json"])
def test_how_a_file_was_saved_changes_nothing(write, text, newline, encoding):
    spec = load(write("spec", text.replace("\n", newline).encode(encoding)))
    assert (spec.title, spec.operations[0].node.place) == ("Huế", "spec:7")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "spec:1: not an OpenAPI document: it is empty"),
        ("Dear reader", "spec:1: not an OpenAPI document"),
        ("[1, 2]", "spec:1: not an OpenAPI document"),
        ("name: left-pad", "spec:1: not an OpenAPI document: it has no `openapi` or `swagger`"),
        ("\n<!DOCTYPE html>\n<style>a: b: c</style>", "spec:1: HTML or XML, not a spec"),
        ("info: {}\nopenapi: 4.0.0", "spec:2: version 4.0.0 is unknown"),
        ("openapi: 3.0.0\npaths: [a]", "spec:2: `paths` must map"),
        ('{"openapi": "3.0.0",\n"paths": {},\n}', "spec:3: not valid JSON"),
        ("openapi: 3.0.0\npaths:\n\t/a: {}", "spec:3: not valid YAML.*not tabs"),
        ("openapi:\xa03.0.0\npaths: {}", "spec:2: not valid YAML.*no-break space"),
        ("```yaml\nopenapi: 3.0.0\n```", "spec:1: not valid YAML.*Markdown fence"),
        ("openapi: Huế\ninfo: \x07", "spec:2: not valid YAML"),
        ("openapi: 3.0.0\n---\nopenapi: 3.1.0", "spec: holds 2 YAML documents"),
        (b"openapi: 3.0.0\ninfo: caf\xe9\n", "spec:2: not UTF-8"),
        ("a: &loop\n  b: *loop", r"spec:2: the alias \*loop names nothing"),
        (BOMB, "spec:8: YAML aliases expand to more than 2,000,000 values"),
        ("a:\n  " + "[" * 300, "spec:2: nested more than 200 levels"),
        ("[" * 100_000, "spec: nested more than 200 levels"),
        (f"a: &a {'[' * 150}{']' * 150}\nb: {'[' * 150}*a{']' * 150}", "spec:2: nested more than 200 levels"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_what_cannot_be_read_is_refused_with_its_cause(write, content, message):
    with pytest.raises(SpecError, match=f"^{message}"):
        load(write("spec", content))


@pytest.mark.parametrize("name", ["absent.yaml", "../api"])
def test_what_is_no_file_is_named(write, name):
    with pytest.raises(SpecError, match=f"^{name}: "):
        load(name)


def test_scalars_are_those_of_yaml_1_2():
    value, _ = parse("- [yes, 012, 0o17, 0x1F, 1_000, 1e3, ~, True, '1', !!str 2, 2024-01-01]", "a.yaml")
    assert json.dumps(value[0]) == '["yes", 12, 15, 31, "1_000", 1000.0, null, true, "1", "2", "2024-01-01"]'


def test_a_merge_key_yields_to_the_mapping_itself():
    value, _ = parse("a: &a {x: 1, y: 1, z: 1}\nb: {x: 2, <<: *a, z: 2}", "a.yaml")
    assert value["b"] == {"x": 2, "y": 1, "z": 2}


def trees(keys, leaves):
    return st.dictionaries(
        keys,
        st.recursive(leaves, lambda inner: st.lists(inner) | st.dictionaries(keys, inner), max_leaves=12),
        max_size=4,
    )


def places(node, keys=()):
    """Each path of keys, with the line on which PyYAML's own composer found it."""
    if isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            yield (*keys, key.value), key.start_mark.line + 1
            yield from places(value, (*keys, key.value))
    elif isinstance(node, yaml.SequenceNode):
        for index, value in enumerate(node.value):
            yield (*keys, str(index)), value.start_mark.line + 1
            yield from places(value, (*keys, str(index)))


class Dumper(yaml.SafeDumper):
    """PyYAML writes YAML 1.1, where `1e1` is a string and so needs no quotes."""


Dumper.add_implicit_resolver("!number", re.compile("[-+.0-9]"), None)
TEXT = st.text("ab01e ế/~:,#-\"'\\{}[]\n", max_size=6)
WRITERS = {
    "a.json": lambda value, indent: json.dumps(value, indent=indent),
    "a.yaml": lambda value, indent: yaml.dump(value, Dumper=Dumper, indent=indent, allow_unicode=True),
}


@pytest.mark.parametrize("name", WRITERS)
@given(
    value=trees(TEXT, st.none() | st.booleans() | st.integers() | st.floats(-9, 9) | TEXT),
    indent=st.sampled_from([None, 2, 4]),
)
def test_what_is_written_is_read_back_with_its_lines(name, value, indent):
    text = WRITERS[name](value, indent)
    parsed, line_of = parse(text, name)
    expected = dict(places(yaml.compose(text)))
    assert parsed == value
    assert {keys: line_of(keys) for keys in expected} == expected


def test_a_path_that_is_written_twice_keeps_both_its_methods():
    value, line_of = parse("paths:\n  /a:\n    get: {}\n  /a:\n    put: {}\n", "spec.yaml")
    assert value == {"paths": {"/a": {"get": {}, "put": {}}}}
    assert [line_of(["paths", "/a", method]) for method in ("get", "put")] == [3, 5]
