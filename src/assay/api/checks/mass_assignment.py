"""A client cannot set a field that is read-only, or one that grants a privilege and is no input."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from assay.api.checks.context import Context, NotRun, Probe, collection_of
from assay.api.checks.subjects import Subjects
from assay.api.checks.updates import updaters
from assay.api.checks.viewer import Viewer
from assay.api.checks.views import View, declared
from assay.api.generate.inclusion import far_reaching
from assay.api.generate.values import fits
from assay.api.http.references import sent
from assay.api.oracles.faults import Fault
from assay.api.oracles.predicates import show
from assay.api.oracles.record_expectations import IsNot
from assay.api.plan import Role, Step
from assay.api.plan.fields import is_id
from assay.api.plan.inputs import element, fields_of
from assay.api.plan.records import Path
from assay.api.plan.words import singular, split, squash, vocabulary
from assay.api.state.progress import Attempt
from assay.api.state.resources import creates, kind_of
from assay.openapi import Schema

CHECK = "read_only_stays_fixed"
MAX_SINGLE = 4  # fields that are tried alone, if all together are refused
ODD_AMOUNT = 73  # that no server arrives at by itself
ODD_DAY = "2011-03-07"

_PRIVILEGES = vocabulary("admin superuser staff role verified approved premium paid balance credit")


def probes(context: Context) -> Iterator[Probe]:
    for step in (*context.reached(Role.CREATE, Role.SIGN_UP), *updaters(context)):
        known = context.progress[step].success
        has_object = known and isinstance(known.draft.request.body, dict)
        if has_object and (protected := dict(_protected(context, step))):
            yield Probe(CHECK, step, partial(_check, context, step, protected), collection_of(step))


def _protected(context: Context, step: Step) -> Iterator[tuple[Path, Schema]]:
    """On a shared server, no field that would grant something."""
    operation, inputs = step.operation, {squash(item.leaf) for item in step.fields}
    known = context.progress[step].success
    answer = View.of(known.exchange, step.noun) if known else None
    beside = (other.operation.result_schema for other in context.resources.at(step.shape) if not other.lists)
    shown = answer.schema if answer else next(filter(None, beside), None)
    envelope = answer.path if answer and declared(operation.body_schema, answer.path) else ()
    taken = declared(operation.body_schema, envelope)
    for name, schema in (fields_of(element(shown)) if shown else {}).items() | (
        fields_of(taken) if taken else {}
    ).items():
        is_privilege = (
            not _PRIVILEGES.isdisjoint(map(singular, split(name)))
            and squash(name).removeprefix("is") not in inputs
        )
        if squash(name) in inputs or is_id(name) or not (schema.read_only or is_privilege):
            continue
        if not (context.options.guards(step) and (is_privilege or far_reaching(name))):
            yield (*envelope, name), schema


def _other_value(context: Context, name: str, schema: Schema, usual: Any) -> Any:
    if schema.enum:
        options = sorted(schema.enum, key=lambda value: str(value).lower() not in _PRIVILEGES)
    elif schema.type == "boolean":
        options = [not usual]
    elif schema.format in ("date", "date-time"):
        options = [ODD_DAY if schema.format == "date" else f"{ODD_DAY}T12:00:00Z"]
    else:
        options = [ODD_AMOUNT, "admin" if "role" in split(name) else context.names.fresh()]
    return next((value for value in options if value != usual and fits(value, schema)), None)


def _check(context: Context, step: Step, protected: dict[Path, Schema]) -> None:
    with Subjects(context, step) as subjects:

        def write(values: dict[Path, Any]) -> tuple[Attempt, View | None]:
            template = context.template(step)
            for path, value in values.items():
                template = template.with_value(("body", path), value)
            target = subjects.current()
            attempt = subjects.send(template, keep=True)
            viewer = (
                Viewer(context, attempt.made) if creates(step) else Viewer.of_write(context, step, target)
            )
            view = (viewer.look() or View.of(attempt.exchange, step.noun)) if attempt.ok else None
            context.discard(attempt.made if step.role is not Role.SIGN_UP else None)
            return attempt, view

        plain, usual = write({})
        if not usual:
            unseen = "no operation shows the resource"
            raise NotRun(unseen if plain.exchange else context.withheld(step, unseen))
        drawn = {
            path: _other_value(context, path[-1], protected[path], usual.record.get(path[-1]))
            for path in sorted(protected)
        }
        values = {path: value for path, value in drawn.items() if value is not None}
        results = [(values, *write(values))] if values else []
        if len(values) > 1 and not results[0][1].ok:
            alone = sorted(values, key=lambda path: protected[path].read_only)[:MAX_SINGLE]
            results = [({path: values[path]}, *write({path: values[path]})) for path in alone]
        if not any(attempt.exchange for _, attempt, _ in results):
            raise NotRun(context.withheld(step, "none of its fixed fields can be given another value"))
        for tried, attempt, view in results:
            if view:
                context.report(
                    *(_fault(context, step, path, protected[path], attempt, view) for path in tried)
                )
            elif attempt.exchange and 400 <= attempt.exchange.status < 500:
                context.verdict(CHECK, step)


def _fault(
    context: Context, step: Step, path: Path, schema: Schema, attempt: Attempt, view: View
) -> Fault | None:
    assert attempt.exchange
    value, name = sent(attempt.exchange, *path), path[-1]
    kind = " ".join(kind_of(step)) or "record"  # Its create and its updates often share the code.
    expect = IsNot(view.path, (name,), value, view.where)
    if context.judge(CHECK, step, expect, view.exchange).outcome != "failed":
        return None
    why = "is read-only" if schema.read_only else "is no input of the operation"
    return Fault(
        CHECK,
        "bug",
        f"{kind} {name}",
        f"A client can set the {name} of a {kind}, which {why}",
        f"It was sent {show(value.value)}, and {view.exchange.operation.label} gives that.",
        view.exchange,
        schema.node,
        "readOnly: true" if schema.read_only else None,
        [attempt.exchange] if attempt.exchange is not view.exchange else [],
        expect,
        step.operation,
        "high" if _PRIVILEGES.isdisjoint(map(singular, split(name))) else "critical",
    )
