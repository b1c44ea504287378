"""Exchanges as a scenario. Each request noted where its values came from when they were chosen."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import replace
from typing import Any, cast

from assay.api.auth.session import Session
from assay.api.http.encoding import File
from assay.api.http.exchange import Exchange, Reference, Source
from assay.api.http.hooked import Hooked
from assay.api.http.references import map_leaves
from assay.api.options import Options
from assay.api.oracles.expectations import Expectation
from assay.api.plan import Phase, Plan, Role
from assay.api.plan.records import record
from assay.api.scenario.fresh import MadeUp
from assay.api.scenario.history import closure
from assay.api.scenario.model import (
    Answer,
    Credential,
    Identity,
    Link,
    Pinned,
    Place,
    Scenario,
    ScenarioStep,
    Upload,
)
from assay.api.state.names import Names
from assay.api.state.store import LOCATION
from assay.openapi import Operation
from assay.openapi.documents import pointer, split_pointer
from assay.openapi.model import essence


class Recorder:
    def __init__(self, plan: Plan, options: Options, names: Names, session: Session, hooked: Hooked) -> None:
        self.hooked = hooked
        self.plan, self.options, self.names, self.session = plan, options, names, session

    def made_up(self) -> MadeUp:
        names = self.names
        return MadeUp(names.token, names.password, names.marks, names.shortened)

    def chain(self, exchanges: Iterable[Exchange]) -> list[Exchange]:
        """These and all that they need. The accounts that send them are there already."""
        wanted = list(exchanges)
        return closure(wanted, given=self.accounts(closure(wanted), wanted))

    def accounts(self, chain: Sequence[Exchange], kept: Sequence[Exchange] = ()) -> dict[Exchange, str]:
        """The identity that acts for each account, by the exchange that made the account."""
        user = self.session.account and self.session.account.instance
        found = {exchange.sender: "other" for exchange in chain if exchange.sender}
        found |= {user.exchange: "user"} if user else {}
        return {made: who for made, who in found.items() if made not in kept}

    def scenario(
        self,
        chain: Sequence[Exchange],
        subject: Exchange,
        expect: Expectation,
        together: Set[Exchange] = frozenset(),
        *,
        verbatim: bool = False,
    ) -> Scenario:
        """`chain` is one that `chain` gave. With `verbatim`, made-up values stay as they were."""
        capture = _Capture(self, chain, verbatim=verbatim)
        steps = [replace(capture.step(exchange), together=exchange in together) for exchange in chain]
        at = chain.index(subject)
        arguments = map_leaves(expect.arguments, lambda value, _: capture.value(value))
        steps[at] = replace(steps[at], expect=replace(expect, **arguments))
        return capture.made_up.in_order(Scenario(steps))


class _Capture:
    def __init__(self, recorder: Recorder, chain: Sequence[Exchange], *, verbatim: bool) -> None:
        self._recorder, self._verbatim = recorder, verbatim
        self._steps: dict[Exchange, int | str] = dict(recorder.accounts(chain))
        self._steps |= {exchange: number for number, exchange in enumerate(chain)}
        self.made_up = recorder.made_up()

    def step(self, exchange: Exchange) -> ScenarioStep:
        request, session = exchange.request, self._recorder.session
        inputs: dict[str, Any] = {}
        for (location, name), value in request.parameters.items():
            inputs.setdefault(location, {})[name] = value
        if request.content is not None:
            inputs["body"] = request.body
        sources = {(source.location, *source.path): source for source in request.sources}
        step = self._recorder.plan.step_of[exchange.operation]
        public = step.role in (Role.LOG_IN, Role.SIGN_UP) or not session.private
        played = ScenarioStep(
            exchange.operation.label,
            self._input(exchange.operation, inputs, (), sources),
            "user" if public else cast(Identity, exchange.identity),
            _media(exchange),
            request.template.mutated if request.template else None,
            exchange.status,
        )
        ends_account = step.phase is Phase.SESSION_END or (step.phase is Phase.WIPE and step.about_self)
        return replace(played.mapped(_to_spare), identity="spare") if ends_account else played

    def _input(self, operation: Operation, value: Any, place: Place, sources: dict[Place, Source]) -> Any:
        name = ".".join(key for key in place[1:] if isinstance(key, str))
        if (source := sources.get(place)) and source.value == value:
            return self._link(source.reference, value)
        is_pinned = name and self._recorder.options.pins(operation).get(name, ...) == value
        if is_pinned or self._recorder.hooked.is_secret(name, value):
            return Pinned(name)
        if isinstance(value, dict):
            return {key: self._input(operation, item, (*place, key), sources) for key, item in value.items()}
        if isinstance(value, list):
            return [self._input(operation, item, (*place, n), sources) for n, item in enumerate(value)]
        return self._credential(operation, name.rpartition(".")[2], value) or self.value(value)

    def _credential(self, operation: Operation, name: str, value: Any) -> Credential | None:
        session = self._recorder.session
        logs_in = self._recorder.plan.step_of[operation].role is Role.LOG_IN
        for account in filter(None, [*session.accounts, session.users_account()]):
            if value in account.issued.values():
                return Credential(name)
            if logs_in and value in (offers := account.offers(name)):
                return Credential(name, offers.index(value))
        return None

    def value(self, value: Any) -> Any:
        match value:
            case Reference():
                return self._link(value, value.value)
            case Exchange():
                return Answer(int(self._steps[value]))
            case File():
                return Upload(
                    self.value(value.name), value.content_type, self.value(value.content.decode("latin-1"))
                )
        return value if self._verbatim else self.made_up.replace(value)

    def _link(self, reference: Reference, sent: Any) -> Link:
        row = reference.row and {key: self.value(value) for key, value in reference.row.items()}
        link = Link(self._steps[reference.exchange], _as_first_shown(reference), row)
        if type(sent) is type(reference.value):
            return link
        return replace(link, cast="string" if isinstance(sent, str) else "integer")


def _as_first_shown(reference: Reference) -> str:
    """A resource may have got a field from a later request, which the scenario need not hold."""
    head, _, keys = reference.expression.partition("#")
    if head != "$resource" or reference.row is not None:
        return reference.expression
    field, exchange = tuple(split_pointer(keys)), reference.exchange
    shown = [*record(exchange.json, ()).items(), *record(exchange.request.body, ()).items()]
    same = sorted((path for path, value in shown if value == reference.value), key=len)
    is_there = any(path[-1:] == field[-1:] for path, _ in shown)
    is_a_name = isinstance(reference.value, str) and not reference.value.isdecimal() and field != LOCATION
    return f"$resource#{pointer(same[0])}" if same and is_a_name and not is_there else reference.expression


def _to_spare(value: Any) -> Any:
    return replace(value, step="spare") if isinstance(value, Link) and isinstance(value.step, str) else value


def _media(exchange: Exchange) -> str | None:
    request, types = exchange.request, [media.type for media in exchange.operation.bodies]
    if request.content is None or not types:
        return None
    chosen = types[request.template.media % len(types)] if request.template else types[0]
    sent = essence(request.headers.get("Content-Type", ""))
    used = next((kind for kind in (chosen, *types) if essence(kind) == sent), chosen)
    return None if used == types[0] else used
