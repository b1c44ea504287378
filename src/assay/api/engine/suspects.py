"""The faults that a run has seen: the simplest for each cause and operation, and what a second try showed."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from assay.api.engine.misfits import merged_misfits
from assay.api.http.exchange import Exchange
from assay.api.oracles.expectations import NoServerError
from assay.api.oracles.faults import Fault
from assay.api.scenario.history import closure, premises
from assay.api.scenario.model import Scenario
from assay.openapi import Operation

Cause = tuple[str, str, str]  # the kind, the check and its cause
# reproduced: on fresh resources. repeated: only on those that the run had then. passed: it did not recur.
Outcome = Literal["untried", "reproduced", "repeated", "passed", "lagged"]


@dataclass(eq=False)
class Suspect:
    fault: Fault
    outcome: Outcome = "untried"
    scenario: Scenario | None = None
    shown: Sequence[Exchange] = ()  # a run of its scenario, if that is simpler than what first showed it
    obstacle: str | None = None  # why its scenario did not show it
    may_be_late: bool = False  # it is a read after a write, and has not been given `wait` to come right
    aliases: Sequence[Cause] = ()  # causes that were merged into its own
    worked_later: bool = False  # it is a crash, and the very same request has succeeded since
    first_seen: Fault | None = None  # a simpler one may lean on what that one left behind

    @property
    def cause(self) -> Cause:
        return self.fault.kind, self.fault.check, self.fault.cause

    @property
    def chain(self) -> Sequence[Exchange]:
        return self.shown or closure(premises(self.fault))

    @property
    def exchange(self) -> Exchange:
        return self.shown[self.scenario.at] if self.shown and self.scenario else self.fault.exchange

    @property
    def is_crash(self) -> bool:
        return isinstance(self.fault.expect, NoServerError)

    @property
    def has_settled(self) -> bool:
        """It has shown again, after its writes had had their time to show."""
        return self.outcome == "repeated" and not self.may_be_late

    @property
    def is_self_evident(self) -> bool:
        """One answer proves it, whatever else went on. But a second user may have been given access."""
        is_a_strangers = self.fault.exchange.identity == "other" and not self.fault.expect.universal
        return not self.is_crash and not is_a_strangers and len(premises(self.fault)) == 1

    @property
    def weight(self) -> tuple[bool, int, int]:
        request = self.exchange.request
        size = len(request.target) + len(request.content or b"")
        return self.outcome != "reproduced", len(self.chain), size


class Suspects:
    def __init__(self) -> None:
        self._causes: dict[Cause, dict[Operation, Suspect]] = {}
        self._crashed: dict[object, list[Suspect]] = {}
        self._held: set[Exchange] = set()

    def __iter__(self) -> Iterator[Suspect]:
        return (suspect for cases in self._causes.values() for suspect in cases.values())

    def holds(self, exchange: Exchange) -> bool:
        return exchange in self._held

    def note_success(self, exchange: Exchange) -> None:
        for suspect in self._crashed.pop(_as_sent(exchange), ()):
            suspect.worked_later = True

    def by_cause(self) -> list[list[Suspect]]:
        """The simplest case of each comes first."""
        groups = (list(cases.values()) for cases in self._causes.values())
        return [sorted(cases, key=lambda one: one.weight) if cases[1:] else cases for cases in groups]

    def add(self, faults: Iterable[Fault]) -> list[Fault]:
        """Returns those whose cause is new."""
        new = []
        for fault, merged in merged_misfits(faults):
            cases = self._causes.setdefault((fault.kind, fault.check, fault.cause), {})
            new += [] if cases else [fault]
            known, suspect = cases.get(fault.operation), Suspect(fault)
            suspect.aliases = list(
                {*(Suspect(one).cause for one in merged), *(known.aliases if known else ())}
            )
            if known:
                known.aliases, suspect.first_seen = suspect.aliases, known.first_seen or known.fault
            if (
                known is None
                or known.outcome == "passed"
                or (known.outcome == "untried" and suspect.weight < known.weight)
            ):
                cases[fault.operation] = suspect
                self._held.add(fault.exchange)
                if suspect.is_crash:
                    self._crashed.setdefault(_as_sent(fault.exchange), []).append(suspect)
        return new


def _as_sent(exchange: Exchange) -> object:
    return exchange.request.method, exchange.request.target, exchange.request.content, exchange.identity
