import json

import pytest

from assay.api.oracles import OracleBook
from assay.api.oracles.saving import save
from assay.errors import ConfigError
from tests.small_specs import exchange, integer, operation, record, ref, spec_of, text


def make_spec(stars="Between 1 and 5."):
    review = record(stars=integer(stars), code=text("One of `1e3`, `no` or `0o7`."), url=text(format="uri"))
    return spec_of({f"GET /{name}": operation(ref("Review")) for name in "ab"}, schemas={"Review": review})


SPEC = make_spec()


def everything(book, spec=SPEC):
    return [oracle for operation in spec.operations for oracle in book.oracles(operation)]


def kinds(book, stars, spec=SPEC):
    return [f.kind for label in spec.by_label for f in book.judge(exchange(spec, label, {"stars": stars}))]


@pytest.fixture
def file(tmp_path):
    save(tmp_path / "oracles.yaml", everything(OracleBook(SPEC)))
    return tmp_path / "oracles.yaml"


def edited(file, old, new):
    file.write_text(file.read_text().replace(old, new, 1))
    return OracleBook(SPEC, file)


@pytest.mark.parametrize("name", ["oracles.yaml", "oracles.json"])
def test_an_unedited_file_changes_nothing(tmp_path, name):
    mined = everything(OracleBook(SPEC))
    save(tmp_path / name, mined)
    book = OracleBook(SPEC, tmp_path / name)
    assert book.problems == []
    assert [oracle.to_data() for oracle in everything(book)] == [oracle.to_data() for oracle in mined]


def test_switching_off_in_one_operation(file):
    assert kinds(edited(file, "enabled: true", "enabled: false"), 7) == ["bug"]


def test_switching_off_everywhere(file):
    stars = next(oracle for oracle in everything(OracleBook(SPEC)) if oracle.type == "range_check")
    file.write_text(f"version: 1\noracles:\n- {{id: {stars.id}, enabled: false}}")
    assert kinds(OracleBook(SPEC, file), 7) == []


def test_an_edit_replaces_the_mined_oracle_and_survives_saving(file):
    save(file, everything(edited(file, "max: 5", "max: 10")))
    assert kinds(OracleBook(SPEC, file), 7) == ["bug"]
    assert kinds(edited(file, "tier: stated", "tier: inferred"), 11) == ["warning", "bug"]


def test_an_oracle_whose_quote_has_gone_only_warns(file):
    changed = make_spec("Any number.")
    book = OracleBook(changed, file)
    assert kinds(book, 7, changed) == ["warning", "warning"]
    assert "oracle 1 only warns, since its quote is no longer in the spec" in book.problems[0]


OWN = {"operation": "GET /a", "field": "stars", "predicate": {"op": "!=", "value": 3}}


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (7, "it must be a mapping"),
        (OWN | {"enabeld": False}, "`enabeld` is not one of"),
        (OWN | {"enabled": "no"}, "`enabled` must be true or false"),
        (OWN | {"tier": "sure"}, "`tier` must be stated or inferred"),
        (OWN | {"operation": "GET /c"}, 'the spec has no operation "GET /c"'),
        (OWN | {"field": "star"}, 'the response of GET /a has no field "star"'),
        (OWN | {"predicate": {"op": "<", "field": "max"}}, 'there is no field "max" beside "stars"'),
        (OWN | {"predicate": {"op": "<", "request": "query.max"}}, 'GET /a has no input "query.max"'),
        (OWN | {"predicate": "stars > 0"}, "a predicate must be a mapping"),
        ({"id": "o1"}, "it has no `operation`"),
    ],
)
def test_a_malformed_entry_is_named_and_the_rest_kept(file, entry, message):
    file.write_text(f"version: 1\noracles:\n- {json.dumps(entry)}\n- {json.dumps(OWN)}\n")
    book = OracleBook(SPEC, file)
    [problem] = book.problems
    assert problem.startswith(f"{file}:3: oracle 1 is skipped: {message}")
    assert kinds(book, 3) == ["bug"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not an oracle file"),
        (b"version: 2\noracles: []", "`version` is 2, and Assay reads 1"),
        (b"version: 1\noracles: [", ":3: not valid YAML"),
        (b"caf\xe9: 1", "not UTF-8"),
        (b"a: " + b"[" * 500, "nested more than"),
    ],
    ids=range(5),
)
def test_an_unusable_file_is_refused(file, content, message):
    file.write_bytes(content)
    with pytest.raises(ConfigError, match=message):
        OracleBook(SPEC, file)
