"""The resources and values that a step's links stand for, now that the earlier steps have run again."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from assay.api.http.exchange import Exchange, Reference
from assay.api.http.references import read
from assay.api.plan import Step
from assay.api.plan.records import Path
from assay.api.state.addressing import qualifier
from assay.api.state.progress import Attempt
from assay.api.state.store import Instance, Store
from assay.openapi.documents import split_pointer

RESOURCE = "$resource"


class Blocked(Exception):
    """A step could not be sent as it was recorded. The message says why."""


class Withheld(Blocked):
    """By a safety rule, or for lack of a setting."""


@dataclass(frozen=True)
class Origin:
    """What one step brought about: its exchange, and the resources that it made or showed."""

    exchange: Exchange
    instances: list[Instance]

    @classmethod
    def of(cls, attempt: Attempt, store: Store) -> "Origin":
        exchange, parents = attempt.exchange, attempt.draft.parents
        assert exchange
        if attempt.made:
            return cls(exchange, [attempt.made])
        shown = [i for i in store.of([exchange.operation]) if list(i.parents) == parents]
        return cls(
            exchange, sorted(shown, key=lambda i: (i.exchange is not exchange, i.template is not None))
        )

    def instance(self, row: Mapping[str, Any] | None) -> Instance:
        """The row that was meant, or else another: a list of existing records may have changed."""
        if not self.instances:
            raise Blocked(f"{self.exchange.operation.label} gave no resource to go on with")
        meant = (i for i in self.instances if all(i.fields.get((k,)) == v for k, v in (row or {}).items()))
        return next(meant, self.instances[0])


@dataclass(frozen=True)
class Resolved:
    value: Any
    reference: Reference
    instance: Instance | None
    field: Path | None


def resolve(
    origin: Origin,
    expression: str,
    row: Mapping[str, Any] | None,
    step: Step,
    look_up: Callable[[Instance], None],
) -> Resolved:
    """`look_up` reads a resource, for a field that its create did not show."""
    if not expression.startswith(RESOURCE):
        return _in_exchange(origin, expression)
    instance, field = origin.instance(row), None
    if expression.startswith(f"{RESOURCE}#"):
        field = tuple(split_pointer(expression.partition("#")[2]))
        if field not in instance.fields:
            look_up(instance)
        value = instance.fields.get(field)
    elif expression.startswith(f"{RESOURCE}.path."):
        name = expression.removeprefix(f"{RESOURCE}.path.")
        if qualifier(step, name, instance) is None:
            look_up(instance)
        value = qualifier(step, name, instance)
    else:
        value = instance.address
    if value is None:
        raise _lacking(origin, expression)
    return Resolved(value, instance.refer(value, expression), instance, field)


def _in_exchange(origin: Origin, expression: str) -> Resolved:
    value = read(expression, origin.exchange)
    if value is None and expression.startswith("$response"):
        raise _lacking(origin, expression)
    reference = Reference(value, origin.exchange, expression)
    for instance in origin.instances:
        fields = [path for path, held in instance.fields.items() if held == value]
        if fields:
            named = (path for path in fields if expression.endswith(f"/{path[-1]}"))
            return Resolved(value, reference, instance, next(named, fields[0]))
    return Resolved(value, reference, None, None)


def _lacking(origin: Origin, expression: str) -> Blocked:
    return Blocked(f"{origin.exchange.operation.label} gave nothing at {expression}")
