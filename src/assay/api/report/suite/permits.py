"""Whether a request of the run may be sent again, by the run's own safety rules."""

from dataclasses import dataclass, replace
from enum import IntEnum

from assay.api.http.exchange import Exchange
from assay.api.plan import Role, Step
from assay.api.plan.fields import is_id
from assay.api.plan.records import UUID
from assay.api.report.suite.history import History, is_mutated, named
from assay.api.report.suite.requests import Filled, Use
from assay.api.report.suite.source import Take
from assay.api.safety import gate as safety
from assay.api.state.resources import creates, removes


class Level(IntEnum):
    ANYWHERE = 0
    DISPOSABLE = 1
    NEVER = 2


@dataclass(frozen=True, order=True)
class Permit:
    level: Level = Level.ANYWHERE
    reason: str = ""


ENDS_SESSION = Permit(Level.NEVER, "it may end the credentials that all tests share")
WIPES = Permit(Level.NEVER, "it may destroy the data and credentials that other tests use")
FOREIGN = Permit(Level.NEVER, "it writes to something that the suite would not have made")


class Permits:
    def __init__(self, history: History) -> None:
        runner = history.runner
        self._history, self._options = history, runner.options
        self._safety = safety.Gate(
            replace(runner.options, disposable=False), runner.resources, runner.names, runner.session
        )

    def of(self, exchange: Exchange, filled: Filled, *, own_account: bool, undone: bool) -> Permit:
        """`undone`: whatever it makes is deleted afterwards, itself or with what holds it."""
        history, step = self._history, self._history.step(exchange)
        allowed = exchange.operation.label in self._options.allow
        if step.role is Role.READ:
            return Permit()
        if step.role is Role.END_SESSION and not own_account:
            return ENDS_SESSION
        if step.role is Role.WIPE and not (step.about_self and own_account):
            return WIPES
        if step.role is Role.LOG_IN:
            return Permit()
        found = [self._of_value(exchange, step, filled, use) for use in filled.uses]
        if rule := self._safety.of_step(step, own_account=own_account):
            found.append(Permit(Level.DISPOSABLE, rule))
        elif step.subject and not step.keys and not creates(step) and not filled.takes and not allowed:
            # With its subject left out, a write may act on everything.
            found += [FOREIGN] if self._options.disposable and not step.about_self else []
        makes = creates(step) or exchange in history.made
        kept = allowed or step.role is Role.SIGN_UP or (step.about_self and own_account)
        if makes and not undone and not kept:
            found.append(Permit(Level.DISPOSABLE, safety.UNDELETABLE))
        return max(found, default=Permit())

    def _of_value(self, exchange: Exchange, step: Step, filled: Filled, use: Use) -> Permit:
        history, path = self._history, named(use.keys)
        pinned = ".".join(path) in self._options.pins(exchange.operation)
        if pinned or history.is_made_up(use.value):
            return Permit()
        binding = step.bindings.get((use.location, path))
        if isinstance(use.written, Take):
            origin = use.written.exchange
            if use.written.holder or str(use.written.access[0]).startswith(".sent"):
                return Permit()
            if not history.is_inside_ours(origin) and not use.written.by_name:
                # A word from a catalogue, such as a licence's name, is no resource that the write acts on.
                word = use.location == "body" and not _is_id(use.value) and binding is not step.subject
                return Permit(Level.DISPOSABLE, safety.NOT_OWNED) if word else FOREIGN
            # A run without --disposable has sent only what it was sure of.
            made = history.made.get(origin)
            sure = made and (not binding or (made.source in binding.sources and binding.confidence >= 0.85))
            doubted = self._options.disposable and _is_id(use.value) and not sure and not use.written.by_name
            return Permit(Level.DISPOSABLE, safety.NOT_OWNED) if doubted else Permit()
        refers = (
            use.location == "path" or (binding and binding.confidence >= 0.8) or (path and is_id(path[-1]))
        )
        if not refers or not self._options.disposable:
            return Permit()
        if _is_id(use.value):
            return FOREIGN
        if use.location != "path":
            return Permit(Level.DISPOSABLE, safety.NOT_OWNED) if binding and use.value != "" else Permit()
        inside = any(
            u.location == "path" and isinstance(u.written, Take)
            for u in filled.uses[: filled.uses.index(use)]
        )
        listed = any(p.name == path[0] and p.schema.enum for p in exchange.operation.parameters)
        if listed or (inside and not removes(step)):
            return Permit()
        return Permit(Level.DISPOSABLE, safety.NOT_OWNED) if inside or is_mutated(exchange) else FOREIGN


def _is_id(value: object) -> bool:
    """It could be one that a server has given out."""
    text = str(value)
    return (text.isdecimal() and len(text) < 19 and int(text) > 0) or bool(UUID.fullmatch(text))
