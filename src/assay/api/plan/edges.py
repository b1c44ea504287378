"""What must run before what: bindings, the login, hints from schemas, and children before parents."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from assay.api.plan.catalog import Catalog, plain_name
from assay.api.plan.graph import SchemaGraph
from assay.api.plan.model import ENFORCED_FROM, Edge, Phase, Step
from assay.api.plan.roles import Role
from assay.openapi import Operation, Spec
from assay.openapi.schema import name_of

CHILDREN_FIRST = "children first"


def edges_of(spec: Spec, steps: Sequence[Step], catalog: Catalog) -> list[Edge]:
    """The strongest edge for each pair of operations."""
    offered = [
        *_bound(steps, catalog),
        *_auth(steps),
        *_schemas(spec, steps, catalog),
        *_deletes(steps, catalog),
    ]
    strongest: dict[tuple[Operation, Operation], Edge] = {}
    for edge in sorted(offered, key=strength):
        if edge.before is not edge.after:
            strongest.setdefault((edge.before, edge.after), edge)
    return list(strongest.values())


def strength(edge: Edge) -> tuple[bool, bool, float, str, str, str]:
    """Sorts the strongest first."""
    weak = edge.confidence < ENFORCED_FROM
    return weak, not edge.required, -edge.confidence, edge.before.label, edge.after.label, edge.why


def _bound(steps: Sequence[Step], catalog: Catalog) -> Iterator[Edge]:
    for step in steps:
        operation = step.operation
        for binding in step.inputs:
            why = f"it supplies `{binding.input.name}`"
            yield Edge(
                binding.producer, operation, binding.rule, binding.confidence, binding.input.required, why
            )
        for key in step.keys:
            for post in catalog.routes.at(key.collection, "POST"):
                yield Edge(post, operation, "path", 1.0, True, "it posts to the collection in this path")
        if step.links and operation.method not in ("PUT", "POST"):
            for writer in catalog.routes.at(step.shape, "PUT", "POST"):
                yield Edge(writer, operation, "path", 1.0, False, "it puts the item in this path there")


def _auth(steps: Sequence[Step]) -> Iterator[Edge]:
    logins = [step.operation for step in steps if step.role is Role.LOG_IN]
    sign_ups = [step.operation for step in steps if step.role is Role.SIGN_UP]
    for step in steps:
        if step.role is Role.LOG_IN:
            for sign_up in sign_ups:
                yield Edge(sign_up, step.operation, "auth", 1.0, True, "logging in needs an account")
        elif step.operation.secured and step.role is not Role.SIGN_UP and logins:
            login = min(logins, key=lambda op: (len(op.path), op.label))
            yield Edge(login, step.operation, "auth", 1.0, True, "this operation is secured")


def _schemas(spec: Spec, steps: Sequence[Step], catalog: Catalog) -> Iterator[Edge]:
    bodies = {
        step: (schema, spec.references.vertex(schema.node))
        for step in steps
        if step.phase is not Phase.AUTH and (schema := step.operation.body_schema)
    }
    graph = SchemaGraph(vertex for _, vertex in bodies.values())
    for step, (schema, vertex) in bodies.items():
        operation = step.operation
        own = catalog.supplied.get(operation)
        for name in {name_of(inner.node) for inner in graph.contained_in(vertex)} - {own and own.name}:
            for creator in catalog.nearest(operation, catalog.by_schema.get(name or "", ()))[:1]:
                why = f"{schema.name or 'the body'} contains {name}, which it creates"
                yield Edge(creator, operation, "transitive schema", 0.85, False, why)
        base = plain_name(schema.name) if schema.name else None
        if base and not (own and own.name and plain_name(own.name) == base):
            creators = catalog.by_schema.get(schema.name or "") or catalog.by_base.get(base, [])
            for creator in catalog.nearest(operation, creators)[:1]:
                made = catalog.supplied[creator]
                why = f"{schema.name} and {made and made.name}, which it creates, share a base name"
                yield Edge(creator, operation, "fuzzy schema name", 0.65, False, why)


def _deletes(steps: Sequence[Step], catalog: Catalog) -> Iterator[Edge]:
    step_of = {step.operation: step for step in steps}
    deletes = [step for step in steps if step.phase is Phase.DELETE]
    removers: dict[Operation, list[Step]] = defaultdict(list)
    for step in deletes:
        if step.subject and not step.links and (step.shape[-1:] == ("{}",) or not step.keys):
            removers[step.subject.producer].append(step)
    for step in deletes:
        for end in range(1, len(step.shape)):
            for parent in (
                catalog.routes.at(step.shape[:end], "DELETE") if step.shape[end - 1] == "{}" else ()
            ):
                yield Edge(step.operation, parent, CHILDREN_FIRST, 1.0, True, "it deletes something inside")
        # What it deletes was made from these, and a server may refuse to delete what is still in use.
        needs = {binding.producer: True for binding in step.inputs}
        for producer in list(needs):
            for binding in step_of[producer].inputs:
                needs[binding.producer] = needs.get(binding.producer, False) or binding.input.required
        for producer, required in needs.items():
            for remover in removers[producer] if step not in removers[producer] else ():
                why = "it deletes something that refers to this"
                yield Edge(step.operation, remover.operation, CHILDREN_FIRST, 0.9, required, why)
