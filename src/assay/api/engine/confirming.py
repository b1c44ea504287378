"""Running each suspect's scenario again, alone, so that a stray 502, lag or the run's own load is no bug."""

import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial

from assay.api.checks.responses import error_signature
from assay.api.engine.playback import Playback, Played, resend, run
from assay.api.engine.reproducing import Reproducer
from assay.api.engine.suspects import Suspect, Suspects
from assay.api.http.availability import Availability
from assay.api.http.budget import Budget
from assay.api.http.exchange import Exchange
from assay.api.oracles.faults import Fault
from assay.api.plan import Role
from assay.api.scenario.contents import makers
from assay.api.scenario.history import closure, premises
from assay.api.scenario.model import Scenario
from assay.api.scenario.player import Play

REQUESTS_A_STEP = 5  # to send it, to prove what it made to be ours, and to delete that
REQUESTS_TO_SHRINK = 30  # one finding, on average
FIRST_PAUSE = 0.25


class Confirmer:
    def __init__(
        self,
        suspects: Suspects,
        playback: Playback,
        reproducer: Reproducer,
        budget: Budget,
        availability: Availability,
    ) -> None:
        self._suspects, self._playback, self._reproducer = suspects, playback, reproducer
        self._player, self._recorder, self._budget = playback.player, playback.recorder, budget
        self._availability = availability
        self._repeated: set[Suspect] = set()
        self._tried: set[Suspect] = set()

    def _doubtful(self) -> list[Suspect]:
        """The first case of each cause comes first, so that a short budget is spent breadth first."""
        ranked = [
            (rank, cases[0].fault.kind != "bug", suspect)
            for cases in self._suspects.by_cause()
            for rank, suspect in enumerate(cases)
            if suspect.fault.kind != "gap"
            and not self._may_stop_the_server(suspect)
            and (not suspect.is_self_evident or (rank == 0 and suspect.fault.kind == "bug"))
        ]
        return [suspect for *_, suspect in sorted(ranked, key=lambda entry: entry[:2])]

    def _to_reproduce(self) -> list[Suspect]:
        """Only the first case needs a scenario, and a crash that has recurred needs no more proof."""
        firsts = {cases[0] for cases in self._suspects.by_cause()}
        return [s for s in self._doubtful() if s in firsts or not (s.is_crash and s.outcome == "repeated")]

    def _may_stop_the_server(self, suspect: Suspect) -> bool:
        return bool(self._availability.outages) and not suspect.fault.exchange.status

    @property
    def cost(self) -> int:
        doubtful = self._to_reproduce()
        shrinking = REQUESTS_TO_SHRINK * len({suspect.cause for suspect in doubtful})
        return shrinking + sum(REQUESTS_A_STEP * len(suspect.chain) for suspect in doubtful)

    @property
    def has_untried(self) -> bool:
        bugs = (cases for cases in self._suspects.by_cause() if cases[0].fault.kind == "bug")
        return any(self._tried.isdisjoint(cases) for cases in bugs)

    def repeat(self) -> Iterator[None]:
        """Ask again while the resources are as they were: some state cannot be set up afresh."""
        for suspect in self._doubtful():
            if suspect in self._repeated or suspect.is_self_evident:
                continue
            if suspect.is_crash or self._is_read(suspect.fault.exchange):
                self._repeated.add(suspect)
                played = self._ask_again(suspect)
                suspect.may_be_late = not suspect.is_crash and self._to_settle(suspect) > 0
                if _shows(suspect, played):
                    suspect.outcome = "repeated"
                elif played.check:
                    suspect.outcome = "passed"
                yield

    def settle(self) -> Iterator[None]:
        """Ask a last time for what may only have been late, where `wait` has passed since its writes."""
        for suspect in self._doubtful():
            if suspect.may_be_late and suspect.outcome == "repeated" and self._to_settle(suspect) <= 0:
                suspect.may_be_late = not _shows(suspect, self._ask_again(suspect))
                yield

    def _is_read(self, exchange: Exchange) -> bool:
        return self._player.plan.step_of[exchange.operation].role is Role.READ

    def _ask_again(self, suspect: Suspect) -> Played:
        fault, reads = suspect.fault, self._is_read(suspect.fault.exchange)
        chain = self._recorder.chain(premises(fault))
        scenario = self._recorder.scenario(chain, fault.exchange, fault.expect, verbatim=reads)
        compared = [chain.index(exchange) for exchange in premises(fault)]
        again = [n for n in self._player.last_reads(scenario.steps) if n in compared] if reads else []
        return self._playback.repeat(scenario, chain, again or [scenario.at])

    def _to_settle(self, suspect: Suspect) -> float:
        """The seconds that its writes may still take to show."""
        written = [one.started for one in closure(premises(suspect.fault)) if not self._is_read(one)]
        is_users = suspect.fault.exchange.identity == "user" or not self._recorder.session.private
        return max(written) + self._player.options.wait - time.time() if written and is_users else 0

    def confirm(self) -> Iterator[None]:
        """Call it once the run's resources are deleted, since a scenario must not lean on them."""
        reproduced: dict[Suspect, Played] = {}
        doubtful = self._to_reproduce()
        # What is proven lacks only its scenario. The others may yet turn out to be no fault.
        proven = [suspect for suspect in doubtful if suspect.is_crash or suspect.has_settled]
        for suspects in ([suspect for suspect in doubtful if suspect not in proven], proven):
            for suspect in suspects:
                if played := self._reproduce(suspect):
                    reproduced[suspect] = played
                yield
            yield from self._wait_for_lag([one for one in reproduced if one.may_be_late])
        yield from self._wait_for_deletes([one for one in doubtful if one not in reproduced])
        for first, *_ in self._suspects.by_cause():
            if first.outcome == "reproduced":
                self._shrink(first, reproduced[first])
                yield

    def _wait_for_deletes(self, suspects: Sequence[Suspect]) -> Iterator[None]:
        """No more is made of a kind that cannot be deleted, so what has stayed is the only evidence."""
        for suspect in suspects:
            has_stayed = suspect.fault.check == "deleted_is_gone" and suspect.outcome == "repeated"
            if has_stayed and suspect.may_be_late:
                self._budget.sleep(self._to_settle(suspect))
                is_too_soon = self._to_settle(suspect) > 0
                suspect.may_be_late = is_too_soon or not _shows(suspect, self._ask_again(suspect))
                yield

    def _needed(self, fault: Fault) -> list[Exchange]:
        return [*premises(fault), *makers(fault, self._player.plan, self._player.store)]

    def untried_scenario(self, fault: Fault) -> Scenario:
        chain = self._recorder.chain(self._needed(fault))
        return self._recorder.scenario(chain, fault.exchange, fault.expect, set(fault.together))

    def _find(self, suspect: Suspect) -> Played:
        fault, shows = suspect.fault, partial(_shows, suspect)
        return self._reproducer.find(self._needed(fault), fault.expect, shows, set(fault.together))

    def _reproduce(self, suspect: Suspect) -> Played | None:
        played = self._find(suspect)
        if not _shows(suspect, played) and suspect.first_seen:
            earlier = self._find(rival := Suspect(suspect.first_seen))
            if _shows(rival, earlier) or (earlier.check and suspect.outcome == "untried"):
                suspect.fault, played = rival.fault, earlier
        fault, shows = suspect.fault, partial(_shows, suspect)
        suspect.scenario = played.scenario
        self._tried.add(suspect)
        if shows(played):
            suspect.may_be_late = not suspect.has_settled and self._player.may_lag(played.scenario)
            suspect.outcome = "reproduced"
            return played
        suspect.obstacle = played.check.reason or "it did not recur on fresh resources"
        if played.check and suspect.outcome == "untried" and not fault.together:
            suspect.outcome = "passed"
        return None

    def _shrink(self, suspect: Suspect, played: Played) -> None:
        shows = partial(_shows, suspect)
        smaller = self._reproducer.with_fewest_steps(played, shows)
        suspect.scenario = smaller.scenario
        if suspect.fault.expect.universal:
            smallest = self._reproducer.with_fewest_inputs(smaller, shows)
            # Otherwise the first requests stay, whose values the finding's words quote.
            if smallest is not smaller or len(smallest.exchanges) > len(suspect.chain):
                suspect.scenario, suspect.shown = smallest.scenario, smallest.exchanges

    def _wait_for_lag(self, suspects: Sequence[Suspect]) -> Iterator[None]:
        """A search index or a replica may show a write late. One wait serves all the suspects."""
        with ExitStack() as stack:
            waiting: dict[Suspect, tuple[Play, Scenario]] = {}
            for suspect in suspects:
                assert suspect.scenario
                play = stack.enter_context(self._playback.playing())
                if (played := run(play, suspect.scenario)).failed:
                    waiting[suspect] = play, suspect.scenario
                elif played.check and not suspect.scenario.is_race:
                    suspect.outcome = "lagged"  # This time the write had shown already.
                yield
            left, pause = min(self._player.options.wait, self._budget.seconds_left / 2), FIRST_PAUSE
            deadline, is_over = time.monotonic() + left, left <= 0
            while waiting and not is_over:
                left = max(deadline - time.monotonic(), 0)  # The reads in between are part of the wait.
                self._budget.sleep(min(pause, left))
                is_over, pause = left <= pause, 3 * pause
                for suspect, (play, scenario) in list(waiting.items()):
                    if resend(play, scenario, self._player.last_reads(scenario.steps)).check:
                        suspect.outcome = "lagged"
                        del waiting[suspect]
                    yield
        for suspect in suspects:
            suspect.may_be_late = False


def _shows(suspect: Suspect, played: Played) -> bool:
    """It fails, and in the same way."""
    if not played.failed:
        return False
    before, now = suspect.fault.exchange, played.exchange
    return before.status // 100 == now.status // 100 and (not suspect.is_crash or _same_crash(before, now))


def _same_crash(before: Exchange, now: Exchange) -> bool:
    """Messages quote the values that were sent, so only their beginnings are compared."""
    first, second = ((error_signature(e) or "").split()[:3] for e in (before, now))
    return before.status == now.status and first == second
