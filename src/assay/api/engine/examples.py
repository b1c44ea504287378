"""For each operation that a run reaches, a scenario in which it succeeds."""

from collections.abc import Iterator
from dataclasses import dataclass

from assay.api.engine.playback import Played
from assay.api.engine.reproducing import Reproducer
from assay.api.http.exchange import Exchange
from assay.api.oracles.expectations import Status
from assay.api.scenario.capture import Recorder
from assay.api.scenario.model import Scenario
from assay.api.state.progress import succeeded
from assay.openapi import Operation

MAX_SUCCESSES = 3  # of one operation, that are kept to try
REQUESTS_TO_TRY = 15  # one operation's scenario, on average


@dataclass(frozen=True)
class Example:
    scenario: Scenario
    obstacle: str | None = None  # why it did not work when the run tried it


class Examples:
    def __init__(self, reproducer: Reproducer, recorder: Recorder) -> None:
        self._reproducer, self._recorder = reproducer, recorder
        self._successes: dict[Operation, list[Exchange]] = {}
        self._tried: dict[Operation, Played] = {}

    def note(self, exchange: Exchange) -> None:
        template = exchange.request.template
        if succeeded(exchange) and not (template and template.mutated):
            known = self._successes.setdefault(exchange.operation, [])
            if known and exchange.identity != known[0].identity:
                return
            known.append(exchange)
            # A row that was only listed may not be there next time.
            known[:] = sorted(known, key=_leans_on_a_listed_row)[:MAX_SUCCESSES]

    @property
    def cost(self) -> int:
        return REQUESTS_TO_TRY * len(self._successes)

    def try_each(self) -> Iterator[None]:
        for operation, successes in list(self._successes.items()):
            for success in successes:
                played = self._reproducer.find([success], _as_before(success), _works)
                if played.check or operation not in self._tried:
                    self._tried[operation] = played
                yield
                if played.check:
                    break
        for operation, played in self._tried.items():
            if played.check and played.optional:
                self._tried[operation] = self._reproducer.with_fewest_steps(played, _works)
                yield

    def __iter__(self) -> Iterator[Example]:
        for operation, (success, *_) in self._successes.items():
            if not (played := self._tried.get(operation)):
                chain = self._recorder.chain([success])
                yield Example(self._recorder.scenario(chain, success, _as_before(success)))
            else:
                # A suite skips by itself what is withheld, and may be run with more allowed.
                yield Example(
                    played.scenario, None if played.check or played.withheld else played.check.reason
                )


def _leans_on_a_listed_row(success: Exchange) -> bool:
    return any(source.reference.row is not None for source in success.request.sources)


def _works(played: Played) -> bool:
    return bool(played.check)


def _as_before(success: Exchange) -> Status:
    return Status(["2XX"] if success.ok else [str(success.status)])
