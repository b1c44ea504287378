"""Finding a small scenario that brings an exchange about again, on fresh resources."""

from collections.abc import Callable, Sequence, Set
from functools import partial

from assay.api.engine.playback import Playback, Played
from assay.api.http.exchange import Exchange
from assay.api.oracles.expectations import Expectation
from assay.api.scenario.history import History
from assay.api.scenario.model import Scenario
from assay.api.scenario.shrinking import without_inputs, without_steps

EARLIER_WRITES = (0, 4, 24)  # that are tried in turn, to set up the state that it needs
MAX_SHRINKS = 12  # runs spent on its steps, and as many on its inputs at each depth
MAX_DEPTH = 3

Wanted = Callable[[Played], bool]


class Reproducer:
    def __init__(self, playback: Playback, history: History) -> None:
        self._playback, self._recorder, self._history = playback, playback.recorder, history

    def find(
        self,
        premises: Sequence[Exchange],
        expect: Expectation,
        wanted: Wanted,
        together: Set[Exchange] = frozenset(),
    ) -> Played:
        """The first premise is the subject. If no run is as `wanted`, this gives the plainest."""
        subject, core = premises[0], self._recorder.chain(premises)
        writes, tried = self._history.before(core, subject), list[Played]()
        if subject.identity == "other" and not expect.universal:
            writes = []  # One of them may be what gave that user access.
        for count in sorted({min(count, len(writes)) for count in EARLIER_WRITES}):
            chain = self._recorder.chain([*core, *writes[:count]])
            optional = [number for number, exchange in enumerate(chain) if exchange not in core]
            played = self._playback.play(self._recorder.scenario(chain, subject, expect, together), optional)
            if wanted(played) and (not count or self._is_steady(played, wanted)):
                return played
            tried.append(played)
            if played.withheld:
                break
        return next((played for played in tried if not wanted(played)), tried[0])

    def with_fewest_steps(self, played: Played, wanted: Wanted) -> Played:
        smaller = self._shrunk(played, wanted, partial(without_steps, played.scenario, played.optional))
        return smaller if smaller is played or self._is_steady(smaller, wanted) else played

    def _is_steady(self, played: Played, wanted: Wanted) -> bool:
        """It may have leaned on what the scenario before it left in the server, so it must follow itself."""
        return wanted(self._playback.play(played.scenario))

    def with_fewest_inputs(self, played: Played, wanted: Wanted) -> Played:
        step_of = self._playback.player.step
        hooked = self._playback.recorder.hooked.places.__getitem__
        for depth in range(1, MAX_DEPTH + 1):
            shrink = partial(without_inputs, played.scenario, step_of, depth, hooked=hooked)
            played = self._shrunk(played, wanted, shrink)
        return played

    def _shrunk(
        self, played: Played, wanted: Wanted, shrink: Callable[[Callable[[Scenario], bool]], object]
    ) -> Played:
        shown, tried = [played], [played.scenario]

        def shows(scenario: Scenario) -> bool:
            if scenario in tried or len(tried) > MAX_SHRINKS:
                return any(scenario == one.scenario for one in shown)
            tried.append(scenario)
            if is_shown := wanted(again := self._playback.play(scenario)):
                shown.append(again)
            return is_shown

        shrink(shows)
        return shown[-1]
