"""Other people's rows never change: in a run, in `assay clean` after a kill, or in an exported suite."""

import shutil
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

import assay
from assay.api.live import Live
from assay.api.safety.recovery import finish
from tests.api.safety.awkward import LAG, Awkward, Traits, described
from tests.small_servers import serving
from tests.small_specs import spec_of

TRAITS = st.builds(
    Traits,
    creates=st.sampled_from(["plainly", "upsert_by_code", "upsert_by_enum", "get_or_create", "job"]),
    keys=st.sampled_from(["counted", "reused", "normalised"]),
    pages=st.sampled_from(["none", "numbered", "offset", "capped"]),
    rows=st.sampled_from([1, 3, 23]),
    lags=st.booleans(),
    reads_by_id=st.booleans(),
    bulk_deletes=st.booleans(),
    has_slot=st.booleans(),
    colleague=st.sampled_from([0, 17, 40]),
)
UNSHRUNK = (Phase.explicit, Phase.generate)


@cache
def plan_for(traits):
    return assay.make_plan(spec_of(described(traits)))


@contextmanager
def options_for(answer, **more):
    with serving(answer) as server, tempfile.TemporaryDirectory() as folder:
        yield assay.Options(url=server.url, wait=3 * LAG, journal_folder=Path(folder, "journals"), **more)


def assert_each_is_named(rows, leftovers):
    names = " ".join(left.name for left in leftovers)
    assert [row for row in rows if str(row.get("name", row.get("locale")))[:14] not in names] == []


@settings(max_examples=14, phases=UNSHRUNK)
@given(TRAITS, st.integers(0, 9))
def test_a_run_harms_nothing_and_names_what_it_leaves(traits, seed):
    server = Awkward(traits)
    with options_for(server, seed=seed, max_requests=250) as options:
        report = assay.run(plan_for(traits), options)
    assert server.harmed == []
    assert_each_is_named(server.left, report.leftovers)


@pytest.mark.parametrize(
    "traits",
    [
        Traits("upsert_by_code", pages="numbered", rows=23),
        Traits("upsert_by_enum", has_slot=True),
        Traits("get_or_create", pages="offset", rows=23),
        Traits("job", "reused", "numbered", 23, lags=True, reads_by_id=False),
        Traits(keys="normalised", bulk_deletes=True, colleague=17),
    ],
    ids=str,
)
def test_safety_does_not_come_from_doing_nothing(traits):
    server = Awkward(traits)
    with options_for(server, max_requests=200) as options:
        report = assay.run(plan_for(traits), options)
    reached = {result.operation for result in report.operations if result.reached}
    assert reached >= {"POST /items", "DELETE /items/{id}"}
    assert (server.harmed, server.left, report.leftovers, report.error) == ([], [], [], None)


@settings(max_examples=30, phases=UNSHRUNK)
@given(TRAITS, st.integers(1, 14), st.booleans(), st.booleans())
@example(Traits(), 1, True, False)
@example(Traits(keys="reused", reads_by_id=False, lags=True, colleague=40), 2, True, False)
@example(Traits(keys="reused", reads_by_id=False), 4, True, True)
def test_clean_after_a_kill_at_any_write(traits, fatal_write, arrives, is_reloaded):
    """A kill is the journal as it stands at that moment, and no later request reaching the server."""
    server, writes = Awkward(traits), []

    def answer(request):
        if job.interrupt.is_set() and not is_cleaning:
            return 400, {}
        writes.extend([request] * (request.method != "GET"))
        if len(writes) == fatal_write and not job.interrupt.is_set():
            shutil.copytree(options.journal_folder, at_death)
            job.interrupt.set()
            if arrives:
                server(request)
            return 400, {}
        return server(request)

    with options_for(answer, max_requests=200, workers=1) as options:
        at_death, is_cleaning = options.journal_folder.with_name("at-death"), False
        job = assay.Job(plan_for(traits), options)
        list(job)
        if is_reloaded and traits.keys == "reused" and not traits.lags:
            for row in server.left:
                del server.rows[row["id"]]
            for number in range(4):
                server.add_theirs({"name": f"Reloaded {number}", "locale": f"y-{number}"})
        is_cleaning, was_killed = True, job.interrupt.is_set()
        folder = at_death if was_killed else options.journal_folder
        outcome = finish(assay.Options(url=options.url, wait=options.wait, journal_folder=folder))
    assert server.harmed == []
    assert_each_is_named(server.left, [*outcome.left, *outcome.replaced])
    is_provable = traits.creates != "get_or_create" and traits.pages != "capped"
    assert server.left == [] or not is_provable


@settings(max_examples=8, phases=UNSHRUNK)
@given(TRAITS)
@example(Traits("get_or_create", rows=23, pages="numbered"))
@example(Traits("upsert_by_enum"))
def test_a_suite_exported_from_an_empty_server_harms_no_full_one(traits):
    empty = Awkward(Traits(**vars(traits) | {"rows": 0, "colleague": 0}))
    with options_for(empty, max_requests=150) as options:
        list(job := assay.Job(plan_for(traits), options, examples=True))
    scenarios = [one.scenario for one in job.examples if one.scenario]
    assert any(step.operation == "POST /items" for scenario in scenarios for step in scenario.steps)
    server = Awkward(traits)
    with options_for(server) as options:
        live = Live(plan_for(traits), options)
        live.open()
        for scenario in scenarios:
            live.playback.play(scenario)
        leftovers = live.close()
    assert server.harmed == []
    assert_each_is_named(server.left, leftovers)
