"""Saved findings, run again."""

from dataclasses import replace
from pathlib import Path

import pytest

import assay
from assay import demo
from assay.api.replay import Replay
from assay.api.report.document import read_report
from tests.api.report.helpers import run, run_suite
from tests.api.scenario.items import SPEC, Items
from tests.small_servers import serving

VERSION_1 = Path(__file__).parent / "report/version_1/shop.json"


def outcomes(report, plan, server):
    return [one.outcome for one in Replay(plan, assay.Options(url=server.url, wait=0.01), report).run()]


@pytest.mark.parametrize(("faults", "outcome"), [(demo.FAULTS, "reproduced"), ((), "gone")])
def test_a_report_of_version_1(faults, outcome):
    report = read_report(VERSION_1)
    with demo.serve(faults=faults, seeded=True) as shop:
        before = shop.snapshot()
        assert outcomes(report, assay.make_plan(assay.load(demo.SPEC)), shop) == [outcome] * 11
        assert shop.snapshot() == before


class Mistyped(Items):
    def list(self, sort):
        status, rows = super().list(sort)
        return status, rows and [row | {"stock": str(row["stock"])} for row in rows]


class Unsorted(Items):
    def list(self, sort):
        return super().list(sort if sort != "-name" else "name")


@pytest.mark.parametrize(("server", "check"), [(Mistyped, "body_fits_schema"), (Unsorted, "order_holds")])
def test_a_fault_in_a_list_shows_on_an_empty_server_until_it_is_mended(tmp_path, server, check):
    with serving(server()) as faulty:
        done = run(SPEC, faulty.url, tmp_path)
    (bug,) = [found for found in done.report.bugs if found.check == check]
    report = replace(done.report, findings=[bug])
    for items, replayed, tested in ((server, "reproduced", "failure"), (Items, "gone", "passed")):
        with serving(items()) as running:
            assert outcomes(report, done.plan, running) == [replayed]
            assert list(run_suite(done, running.url, "-k", bug.id)[0].values()) == [tested]


def test_a_fix_that_shows_a_moment_late_is_still_a_fix(tmp_path):
    class Forgetful(Items):
        def change(self, key, fields):
            return 200, self.rows[key] | fields

    class Late(Items):
        stale = None

        def change(self, key, fields):
            self.stale = dict(self.rows[key])
            return super().change(key, fields)

        def read(self, key):
            stale, self.stale = self.stale, None
            return 200, stale or self.rows[key]

    with serving(Forgetful()) as faulty:
        done = run(SPEC, faulty.url, tmp_path)
    with serving(Late()) as running:
        assert set(outcomes(done.report, done.plan, running)) == {"gone"}
        assert set(run_suite(done, running.url, "-k", "test_bug_")[0].values()) == {"passed"}


@pytest.mark.parametrize("answer", [(200, []), (403, {}), (502, {})], ids=str)
def test_an_answer_that_shows_nothing_is_not_taken_for_a_fix(tmp_path, answer):
    with serving(Mistyped()) as faulty:
        done = run(SPEC, faulty.url, tmp_path, max_requests=60)
    items = Items()
    with serving(lambda asked: answer if asked.line == "GET /items" else items(asked)) as running:
        assert set(outcomes(done.report, done.plan, running)) == {"undecided"}
    assert items.rows == {}


def test_a_bug_whose_scenario_was_never_seen_to_fail_is_not_called_gone(tmp_path):
    with serving(Mistyped()) as faulty:
        done = run(SPEC, faulty.url, tmp_path, max_requests=60)
    bug = replace(done.report.bugs[0], confirmed=True, reproduced=False, obstacle=None)
    with serving(Items()) as running:
        assert outcomes(replace(done.report, findings=[bug]), done.plan, running) == ["undecided"]
