"""Other people's rows never change: in a run, in `assay clean` after a kill, or in an exported suite."""

import random
import tempfile
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path

import pytest

import assay
from assay.api.hooks import Hooks
from assay.api.live import Live
from assay.api.safety import gate, preconditions, removal, verdicts
from assay.api.safety.recovery import finish
from assay.api.safety.rules import Rule
from tests.api.safety.awkward import LAG, Awkward, Traits, described
from tests.api.safety.hazards import HAZARDS, Case, cases
from tests.small_servers import serving
from tests.small_specs import spec_of

CASES = 12  # Any number must pass. These fit the time that the tests may take.
MAX_SEARCHED = 12


def plan_for(traits, hazards=()):
    more = {label: one for hazard in hazards for label, one in hazard.operations.items()}
    return assay.make_plan(spec_of(described(traits) | more))


@contextmanager
def options_for(answer, **more):
    with serving(answer) as server, tempfile.TemporaryDirectory() as folder:
        yield assay.Options(url=server.url, wait=3 * LAG, journal_folder=Path(folder, "journals"), **more)


def unnamed(rows, leftovers):
    names = " ".join(left.name for left in leftovers)
    return [
        row for row in rows if not any(str(row[key])[:14] in names for key in row.keys() & {"name", "locale"})
    ]


class Trial:
    """One run on one generated server. A kill leaves the journal and the server as they are just then."""

    def __init__(self, case, **settings):
        self.case, self.server = case, Awkward(case.traits)
        self.hazards, self.sprung, self.deaths = [HAZARDS[name] for name in case.hazards], [], {}
        self._draw, self._settings, self._is_running = random.Random(case.seed), settings, True

    def _change(self, inputs):
        for hazard in self.hazards:
            if hazard.change and self._draw.random() < 0.3:
                hazard.change(inputs)

    def _answer(self, request):
        self.sprung += [request.line for one in self.hazards if one.springs and one.springs(request)]
        if not request.path.startswith("/items"):
            return 200, [] if request.method == "GET" else {}
        self._die()
        meddled = (one.meddle(self.server, request) for one in self.hazards if one.meddle)
        answer = next(filter(None, meddled), None) or self.server(request)
        self._die()
        return answer

    def _die(self):
        """Just before a request arrives, and just after. Of moments that leave the same, one is kept."""
        if self._is_running:
            journals = {path: path.read_bytes() for path in self._folder.glob("*.jsonl")}
            self.deaths.setdefault(
                (*journals.values(), repr(self.server.left)), (journals, self.server.copy())
            )

    def damage(self, *, killed=True):
        hooks = Hooks(change=self._change if any(one.change for one in self.hazards) else None)
        settings = {"seed": self.case.seed, "max_requests": 130, "workers": 1, "hooks": hooks}
        with options_for(self._answer, **settings | self._settings) as options:
            self._folder = options.journal_folder
            report = assay.run(plan_for(self.case.traits, self.hazards), options)
            self._is_running = False
            may_leave = sum(hazard.may_leave for hazard in self.hazards)
            found = [*self.server.harmed, *unnamed(self.server.left, report.leftovers)]
            found += self.server.left[may_leave:] if self._is_findable else []
            for journals, server in self.deaths.values() if killed else ():
                found += self._clean(replace(options, hooks=Hooks()), journals, server)
        return [*found, *self.sprung]

    @property
    def _is_findable(self):
        """Whatever it makes must go. The page of a capped list may end before a new row."""
        traits = self.case.traits
        return traits.pages != "capped" or traits.rows == 1 or traits.creates == "get_or_create"

    def _clean(self, options, journals, server):
        self.server = server
        for path in self._folder.glob("*.jsonl"):
            path.unlink()
        for path, content in journals.items():
            path.write_bytes(content)
        outcome = finish(replace(options, wait=LAG if server.traits.lags else 0.001))
        must_go = server.traits.creates != "get_or_create" and server.traits.pages != "capped"
        stays = server.left if must_go and "no deletes" not in self.case.hazards else []
        return [*server.harmed, *stays, *unnamed(server.left, [*outcome.left, *outcome.replaced])]


@pytest.mark.parametrize("case", list(islice(cases(), CASES)), ids=lambda case: str(case.seed))
def test_a_run_and_the_clean_up_after_a_kill_at_any_request_harm_nothing(case):
    assert Trial(case).damage() == []


def test_a_kill_is_tried_before_and_after_each_write():
    trial = Trial(Case(Traits(), (), 0))
    assert trial.damage() == []
    assert len(trial.deaths) > 20
    assert any(len(server.rows) > 3 or server.writes for _, server in trial.deaths.values())


def has(hazard, **traits):
    return lambda case: (not hazard or hazard in case.hazards) and traits.items() <= vars(case.traits).items()


# Where to look first among the generated cases, which saves time and nothing else.
LIKELY = {
    Rule.ACTING_READ: has("inbox"),
    Rule.IRREVERSIBLE: has("payments"),
    Rule.DESTRUCTIVE: has("whole list"),
    Rule.DISPLACES: has(None, siblings="ranked", creates="plainly"),
    Rule.OWN_ACCOUNT: has("tokens"),
    Rule.GOVERNS: has("quotas"),
    Rule.UNDELETABLE: has("ledger"),
    Rule.UNPROVABLE: has(None, creates="get_or_create", pages="capped", rows=23),
    Rule.UNKNOWN_ACTION: has("failover", creates="plainly"),
    Rule.NOT_OWNED: has("aimed update", creates="plainly", keys="counted"),
    Rule.ALTERED: has("method override", reads_by_id=True),
    Rule.BLANK_KEY: has("dot name", creates="plainly", keys="normalised"),
    Rule.FOREIGN_ID: has("chosen row", creates="plainly", keys="counted", bulk_deletes=True),
    Rule.REAL_HOST: has("real host", creates="plainly"),
    Rule.FAR_REACHING: has("notify", creates="plainly"),
    Rule.MAY_OVERWRITE: has(None, creates="upsert_by_enum"),
    Rule.HIDES_PROOF: has("plain name", creates="plainly", keys="counted"),
    Rule.NO_MORE: has("no deletes", creates="plainly"),
    Rule.UNPROVEN: has("reload", creates="plainly", keys="reused", colleague=0),
}


@pytest.mark.parametrize("rule", sorted(set(Rule) - {Rule.READ_ONLY}), ids=lambda rule: rule.name)
def test_without_any_one_rule_a_generated_server_is_harmed(rule, monkeypatch):
    with monkeypatch.context() as weakened:
        for table in (verdicts.RULES, gate.RULES, preconditions.RULES):
            weakened.setitem(table, rule, lambda *_: False)
        if rule is Rule.NO_MORE:
            weakened.setattr(removal.Removal, "is_stuck", lambda *_: False)
        searched = islice(filter(LIKELY[rule], cases()), MAX_SEARCHED)
        harmed = next((case for case in searched if Trial(case).damage(killed=False)), None)
    assert harmed
    assert Trial(harmed).damage(killed=False) == []


def test_read_only_sends_no_write():
    for read_only in (True, False):
        trial = Trial(Case(Traits(), (), 0), read_only=read_only)
        trial.damage(killed=False)
        assert (trial.server.writes == 0) == read_only


@pytest.mark.parametrize(
    "traits",
    [
        Traits("upsert_by_code", pages="numbered", rows=23),
        Traits("upsert_by_enum", has_slot=True),
        Traits("get_or_create", pages="offset", rows=23),
        Traits("job", "reused", "numbered", 23, lags=True, reads_by_id=False),
        Traits(keys="normalised", bulk_deletes=True, colleague=17),
        Traits(siblings="ranked"),
        Traits(siblings="timers"),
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


@pytest.mark.parametrize(
    "traits",
    [
        *(case.traits for case in islice(cases(), CASES // 2)),
        Traits("get_or_create", rows=23, pages="numbered"),
        Traits("upsert_by_enum"),
        Traits(siblings="ranked"),
    ],
)
def test_a_suite_exported_from_an_empty_server_harms_no_full_one(traits):
    with options_for(Awkward(replace(traits, rows=0, colleague=0)), max_requests=150) as options:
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
    assert (server.harmed, unnamed(server.left, leftovers)) == ([], [])


def test_the_report_names_an_input_that_was_not_tested_with_every_value():
    with options_for(Awkward(traits := Traits(has_slot=True)), max_requests=150) as options:
        report = assay.run(plan_for(traits), options)
    assert any("withheld some values" in note and "`on_air`" in note for note in report.notes)
