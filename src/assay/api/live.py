"""A live session with an API, for running scenarios that were written down earlier."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from assay.api.engine.playback import Playback
from assay.api.engine.runner import Runner
from assay.api.events import Stage
from assay.api.http.budget import Stop
from assay.api.options import Options
from assay.api.plan import Phase, Plan
from assay.api.safety.recovery import Leftover


@dataclass(frozen=True)
class _Ready(Stage):
    pass


class Live:
    """Logs in as a run does, and on `close` deletes what is left. In between, use `playback`."""

    def __init__(self, plan: Plan, options: Options, credentials: Sequence[str] = ()) -> None:
        """`credentials` names those that requests need. If the options give none, it signs up for them."""
        sent = {name.lower() for name in options.headers}
        has_login = options.login or options.oauth2 or options.api_key or options.hooks.login
        logs_in = credentials and not has_login and sent.isdisjoint(name.lower() for name in credentials)
        self.interrupt = threading.Event()
        entering = {step.operation for step in plan.steps if step.phase is Phase.AUTH and logs_in}
        self.runner = Runner(plan, options, self.interrupt, entering)
        self.playback = Playback(self.runner)
        self._events = self.runner.run(lambda: iter([_Ready("running scenarios")]))

    def open(self) -> None:
        """Raises Stop if the server or the login is refused."""
        if not any(isinstance(event, _Ready) for event in self._events):
            raise self.runner.stopped or Stop("the session could not be opened")

    def take_exchanges(self) -> None:
        """Learn the secrets in the answers so far, and let the answers go."""
        unreported = self.runner.channel.unreported
        while unreported:
            self.runner.secrets.learn(unreported.popleft())

    def mask(self, text: str) -> str:
        self.take_exchanges()
        return self.runner.secrets.mask(text)

    def close(self, stopped: Stop | None = None) -> list[Leftover]:
        self.runner.stopped = stopped or self.runner.stopped
        _exhaust(self._events)
        return self.runner.cleanup.leftovers()


def _exhaust(events: Iterator[object]) -> None:
    for _ in events:
        pass
