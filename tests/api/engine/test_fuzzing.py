"""`--fuzz` finds what needs an odd valid value or a sequence, and nothing on a sound server."""

import json
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import assay
from assay.api.explore.fuzz_values import NOTHING, draw
from assay.openapi.validation import Validator
from tests.api.scenario.items import SPEC, Items
from tests.small_servers import serving
from tests.small_specs import operation, spec_of

# The budget, and not the clock, ends these runs.
FUZZ = {"fuzz": 600, "max_requests": 700}


def report_of(answer, tmp_path, **options):
    (tmp_path / "spec.json").write_text(json.dumps(SPEC))
    plan = assay.make_plan(assay.load(str(tmp_path / "spec.json")))
    with serving(answer) as server:
        options = assay.Options(url=server.url, wait=0.01, workers=1, journal_folder=tmp_path, **options)
        return assay.run(plan, options), server


class Restocked(Items):
    """Crashes when a stock of some tens or more is lowered, but not to next to nothing."""

    def change(self, key, fields):
        return (
            (500, {})
            if 9 < fields.get("stock", 0) < self.rows[key]["stock"] < 10**7
            else super().change(key, fields)
        )


class Clipping(Items):
    """Says that it saved a note, and keeps it only if it has no capital letter."""

    def change(self, key, fields):
        kept = {
            name: value
            for name, value in fields.items()
            if name != "note" or not any(map(str.isupper, value))
        }
        return 200, super().change(key, kept)[1] | fields


class Clinging(Items):
    """Does not delete an item whose note has a digit or a blank."""

    def __call__(self, asked):
        note = self.rows.get(asked.path.rpartition("/")[2], {}).get("note", "")
        clings = asked.method == "DELETE" and any(one.isdigit() or one.isspace() for one in note)
        return (204, None) if clings else super().__call__(asked)


def test_resources_with_random_contents_get_the_checks_of_deletes(tmp_path):
    assert report_of(Clinging(), tmp_path, disposable=True)[0].bugs == []
    report, _ = report_of(Clinging(), tmp_path, disposable=True, **FUZZ | {"max_requests": 2500})
    assert [bug.check for bug in report.bugs] == ["deleted_is_gone"]


@pytest.mark.parametrize(("server", "check"), [(Restocked, "no_server_error"), (Clipping, "reads_back")])
def test_it_finds_what_the_checks_alone_do_not(tmp_path, server, check):
    assert report_of(server(), tmp_path)[0].bugs == []
    (bug,) = report_of(server(), tmp_path, **FUZZ | {"max_requests": 1500})[0].bugs
    assert (bug.check, bug.cases[0].operation, bug.confirmed, bug.obstacle) == (
        check,
        "PATCH /items/{id}",
        True,
        None,
    )
    assert len(bug.scenario) <= 3


def test_a_sound_server_gives_no_finding_and_keeps_its_rows(tmp_path):
    items = Items()
    items.create({"name": "theirs"})
    before = {key: dict(row) for key, row in items.rows.items()}
    report, _ = report_of(items, tmp_path, **FUZZ)
    assert (report.findings, items.rows) == ([], before)
    assert all("survives_fuzzing" in result.checks for result in report.operations)


def test_the_seed_fixes_the_sequences(tmp_path):
    def stocks(seed):
        _, server = report_of(Items(), tmp_path, seed=seed, **FUZZ | {"max_requests": 400})
        return [
            (asked.method, asked.field("stock"))
            for asked in server.seen
            if str(asked.field("stock"))[:1] != "1"
        ][-100:]

    assert stocks(1) == stocks(1) != stocks(2)


SCALARS = st.one_of(
    st.fixed_dictionaries(
        {"type": st.sampled_from(["integer", "number"])},
        optional={"minimum": st.integers(-5, 5), "maximum": st.integers(6, 10**12), "multipleOf": st.just(3)},
    ),
    st.fixed_dictionaries(
        {"type": st.just("string")},
        optional={
            "maxLength": st.integers(3, 300),
            "minLength": st.integers(0, 3),
            "format": st.sampled_from(["date", "date-time", "uri"]),
        },
    ),
)
ARRAYS = st.fixed_dictionaries(
    {"type": st.just("array"), "items": SCALARS},
    optional={"maxItems": st.integers(0, 3), "uniqueItems": st.just(True)},
)


@given(SCALARS | ARRAYS, st.integers())
def test_a_drawn_value_fits_its_schema(described, seed):
    schema = spec_of({"GET /a": operation(described)}).operations[0].result_schema
    value = draw(schema, Random(seed), None)
    assert value is NOTHING or Validator("request").violations(schema, value) == []
