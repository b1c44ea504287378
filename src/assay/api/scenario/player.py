"""Running a scenario, a step at a time. Every request goes through the executor, and so through the gate."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol, cast

from assay.api.generate.builder import Builder
from assay.api.http.encoding import File, text
from assay.api.http.error_parser import summarise
from assay.api.http.exchange import Exchange
from assay.api.http.workers import Workers
from assay.api.options import Options
from assay.api.plan import Phase, Plan, Role, Step
from assay.api.scenario.drafting import draft
from assay.api.scenario.executor import Executor
from assay.api.scenario.fresh import FreshValues
from assay.api.scenario.model import (
    Answer,
    Credential,
    Fresh,
    Identity,
    Link,
    Pinned,
    Scenario,
    ScenarioStep,
    Text,
    Upload,
    map_values,
)
from assay.api.scenario.resolving import Blocked, Origin, Resolved, Withheld, resolve
from assay.api.state.addressing import Addresses
from assay.api.state.names import Names
from assay.api.state.progress import Attempt, Draft, Progresses, succeeded
from assay.api.state.resources import Resources
from assay.api.state.store import Account, Instance, Store
from assay.evidence import Check

_REFUSALS = (401, 403)
_UNAVAILABLE = (429, 502, 503, 504)


class Identities(Protocol):
    def sender(self, identity: Identity) -> Account | None:
        """None stands for the session's user. Raises Withheld if there is no such account."""

    def holder(self, identity: Identity) -> Account:
        """The account behind an identity, for its login or its record. Raises Withheld if there is none."""


@dataclass(frozen=True, kw_only=True)
class Player:
    plan: Plan
    options: Options
    names: Names
    store: Store
    resources: Resources
    addresses: Addresses
    progress: Progresses
    builder: Builder
    executor: Executor
    workers: Workers

    def step(self, label: str) -> Step:
        operation = self.plan.spec.by_label.get(label)
        if operation is None:
            raise Blocked(f"the spec no longer has {label}")
        if operation not in self.resources.usable:
            raise Withheld(f"{label} is left out of this run" if not operation.broken else operation.broken)
        return self.plan.step_of[operation]

    def last_reads(self, steps: Sequence[ScenarioStep]) -> list[int]:
        """The steps after the last write."""
        writes = [n for n, step in enumerate(steps) if self.step(step.operation).role is not Role.READ]
        return list(range(max(writes, default=-1) + 1, len(steps)))

    def may_lag(self, scenario: Scenario) -> bool:
        """Whether it judges a read by a write, which a search index or a replica may show late."""
        reads, subject = self.last_reads(scenario.steps), scenario.subject
        is_about_state = subject.identity == "user" and not (subject.expect and subject.expect.universal)
        return scenario.at in reads and reads[0] > 0 and is_about_state

    def look_up(self, instance: Instance) -> None:
        for reader in self.resources.readers[instance.source][:1]:
            target = self.addresses.targets(reader, instance)[0]
            reading = self.builder.draft(reader, self.progress[reader].template, target)
            self.executor.attempt(reader, reading, counts=False)


class Play:
    """One run of one scenario. With `shared`, others use the server's data and credentials afterwards."""

    def __init__(self, player: Player, identities: Identities, *, shared: bool = True) -> None:
        self._player, self._identities, self._shared = player, identities, shared
        self.fresh = FreshValues(player.names)
        self.attempts: dict[int, Attempt] = {}
        self._origins: dict[int, Origin] = {}

    def exchange(self, number: int) -> Exchange:
        return self._origins[number].exchange

    def assume(self, number: int, origin: Origin) -> None:
        """Take a step as having run."""
        self._origins[number] = origin

    def run(self, scenario: Scenario, skipped: Callable[[int], bool] = lambda _: False) -> None:
        """Raises Blocked if a step fails that the subject needs, unless it can be `skipped`."""
        for group in scenario.groups():
            try:
                self.send({number: scenario.steps[number] for number in group})
                for number in group if len(group) == 1 and group != [scenario.at] else ():
                    self.require(number, scenario.steps[number].status)
            except Blocked:
                if not all(map(skipped, group)):
                    raise
                for number in group:
                    self._origins.pop(number, None)

    @property
    def done(self) -> list[int]:
        return sorted(self._origins)

    def send(self, steps: dict[int, ScenarioStep]) -> None:
        """One step, or several at once."""
        calls = [self._prepare(step) for step in steps.values()]
        attempts = self._player.workers.together(*calls) if len(calls) > 1 else [calls[0]()]
        for (number, step), attempt in zip(steps.items(), attempts, strict=True):
            if not attempt.exchange:
                raise Withheld(f"{step.operation} is withheld: {attempt.refusal}")
            self.attempts[number] = attempt
            self._origins[number] = Origin.of(attempt, self._player.store)

    def require(self, number: int, status: int) -> None:
        """That a step which prepares the ground has worked, if it worked when it was recorded."""
        exchange = self.exchange(number)
        if (status < 300 and status and not succeeded(exchange)) or exchange.status in _UNAVAILABLE:
            raise Blocked(f"{exchange.operation.label} answered {summarise(exchange)[:300]}")

    def _prepare(self, played: ScenarioStep) -> Callable[[], Attempt]:
        player = self._player
        step = player.step(played.operation)
        inputs = map_values(played.inputs, partial(self._fill, step, played.identity))
        request = draft(step, replace(played, inputs=inputs), player.addresses)
        logs_in = step.role is Role.LOG_IN and any(isinstance(v, Credential) for v in played.values)
        account = (self._identities.holder if logs_in else self._identities.sender)(played.identity)
        if self._shared and (harm := _harms_others(step, request, account)):
            raise Withheld(f"{played.operation} is withheld: {harm}")
        counts = 0 < played.status < 400 and not played.mutated and played.identity == "user"
        return partial(player.executor.attempt, step, request, account, counts=counts)

    def _fill(self, step: Step, identity: Identity, value: Any) -> Any:
        match value:
            case Link():
                return self._follow(step, value)
            case Answer():
                return self._origin(value.step).exchange
            case Fresh():
                return self.fresh.get(value)
            case Text():
                return "".join(text(_plain(part)) for part in value.parts)
            case Upload():
                return File(value.name, value.content_type, value.content.encode("latin-1", "replace"))
            case Pinned():
                label, pins = step.operation.label, self._player.options.pins(step.operation)
                if value.name in pins:
                    return pins[value.name]
                if (secret := self._player.builder.hooked.secret(label, value.name)) is None:
                    raise Withheld(
                        f"{label} needs `{value.name}` among the configured values, or from a hook"
                    )
                return secret
            case Credential():
                account = self._identities.holder(identity)
                offers = account.offers(value.name) or list(account.issued.values())
                if not offers:
                    raise Blocked(f"the account has no {value.name}")
                return offers[value.choice % len(offers)]
        return value

    def _follow(self, step: Step, link: Link) -> Resolved:
        found = resolve(self._origin(link.step), link.expression, link.row, step, self._player.look_up)
        if link.cast == "integer" and str(found.value).isdecimal():
            return replace(found, value=int(found.value))
        return replace(found, value=str(found.value)) if link.cast == "string" else found

    def _origin(self, step: int | str) -> Origin:
        if isinstance(step, int):
            if step not in self._origins:
                raise Blocked(f"step {step + 1} has not run")
            return self._origins[step]
        instance = self._identities.holder(cast(Identity, step)).instance
        if not instance:
            raise Withheld("it needs the record of an account that Assay has made")
        return Origin(instance.exchange, [instance])

    def value(self, label: str, value: Any) -> Any:
        """A placeholder's value, or those within a list or mapping."""
        step = self._player.step(label)
        return map_values(value, lambda one: _plain(self._fill(step, "user", one)))

    def verdict(self, number: int, step: ScenarioStep) -> Check:
        """Whether a step that has been sent meets its expectation."""
        assert step.expect
        exchange = self.exchange(number)
        expect = replace(step.expect, **self.value(step.operation, step.expect.arguments))
        check = expect.judge(exchange)
        if _went_astray(step, exchange) and (check or exchange.status != step.status):
            return Check.undecided(f"{step.operation} answered {summarise(exchange)[:300]}")
        return check

    @property
    def made(self) -> Sequence[Instance]:
        return [attempt.made for attempt in self.attempts.values() if attempt.made]


def _plain(value: Any) -> Any:
    return value.value if isinstance(value, Resolved) else value


def _went_astray(step: ScenarioStep, exchange: Exchange) -> bool:
    """The request did not get as far as when it was recorded, so its answer shows nothing either way."""
    assert step.expect
    status = exchange.status
    if status == step.status:
        return False
    if status in _UNAVAILABLE or not status:
        return 0 < step.status < 500 or status == 429
    if status in _REFUSALS and step.identity == "user":
        return status == 401 or step.expect.universal
    aimed_at_nothing = step.mutated and step.mutated[0][0] == "path"
    has_links = any(isinstance(value, Link) for value in step.values)
    worked = 200 <= step.status < 300
    lost = status == 404 and has_links and not aimed_at_nothing
    return step.expect.universal and (lost or (worked and not exchange.ok))


def _harms_others(step: Step, request: Draft, account: Account | None) -> str | None:
    """What even a throwaway server is spared while other scenarios are still to run on it."""
    spare_account = bool(account and account.instance)
    if step.phase is Phase.SESSION_END and not spare_account:
        return "it may end the credentials that other tests use"
    if step.phase is Phase.WIPE and not (step.about_self and spare_account):
        return "it may destroy the data that other tests use"
    if step.phase is Phase.DISABLE:
        return "it may stop the server that other tests use"
    subject = request.subject
    if step.role in (Role.CHANGE, Role.DELETE) and subject and not (subject.owned or subject.inside_owned):
        return None if step.links else "it writes to something that was there before"
    return None
