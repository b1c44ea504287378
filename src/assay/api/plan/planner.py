"""Spec to plan."""

from collections.abc import Sequence

from assay.api.plan.binding import Binder
from assay.api.plan.catalog import Catalog
from assay.api.plan.declared import Stated, declared
from assay.api.plan.edges import edges_of
from assay.api.plan.fields import is_id, names_a_field
from assay.api.plan.inputs import inputs_of
from assay.api.plan.model import Binding, Phase, Plan, Step
from assay.api.plan.ordering import order
from assay.api.plan.roles import Role, assign_roles, is_about_self, is_bare_command, last_words, may_disable
from assay.api.plan.routes import Key, Routes
from assay.api.plan.words import canonical, match, split
from assay.openapi import Operation, Spec

_PHASES = {
    Role.SIGN_UP: Phase.AUTH,
    Role.LOG_IN: Phase.AUTH,
    Role.DELETE: Phase.DELETE,
    Role.WIPE: Phase.WIPE,
    Role.END_SESSION: Phase.SESSION_END,
}


def make_plan(spec: Spec, stated: Stated | None = None) -> Plan:
    """Infer what each operation needs, and order them all. `stated` holds the user's own bindings."""
    operations = list(spec.by_label.values())
    routes = Routes(operations)
    inputs = {operation: inputs_of(operation) for operation in operations}
    roles = assign_roles(routes, inputs)
    catalog = Catalog(routes, roles)
    given = declared(spec, inputs, stated or {})
    roles.update(_item_writers(catalog, Binder(catalog, inputs, given)))
    catalog.add_item_creators()
    binder = Binder(catalog, inputs, given)
    steps = []
    for operation in operations:
        bindings = binder.bind(operation)
        subject = _subject(catalog, operation, bindings)
        steps.append(
            Step(
                operation=operation,
                role=roles[operation],
                phase=_phase(routes, operation, roles[operation]),
                shape=routes.shapes[operation],
                noun=catalog.nouns[operation],
                keys=routes.keys[operation],
                fields=inputs[operation],
                inputs=bindings,
                subject=subject,
                links=_links(catalog, operation, subject),
                lists=operation in catalog.supplied and roles[operation] is Role.READ,
                about_self=is_about_self(routes, operation),
                row_fields=catalog.row_fields(operation)
                if any(i.required and names_a_field(i.leaf) for i in inputs[operation])
                else (),
            )
        )
    return Plan(spec, order(steps, edges_of(spec, steps, catalog)))


def _phase(routes: Routes, operation: Operation, role: Role) -> Phase:
    if may_disable(routes, operation, role):
        return Phase.DISABLE
    if role is Role.CHANGE and is_bare_command(routes, operation):
        return Phase.WIPE
    return _PHASES.get(role, Phase.USE)


def _item_writers(catalog: Catalog, binder: Binder) -> dict[Operation, Role]:
    """A PUT or POST on /items/{key} creates when nothing else supplies that key, and otherwise links."""
    routes, roles = catalog.routes, {}
    for operation, keys in routes.keys.items():
        if operation.method not in ("PUT", "POST") or not keys or keys[-1].item != routes.shapes[operation]:
            continue
        if catalog.roles[operation] not in (Role.CREATE, Role.CHANGE):
            continue
        key = keys[-1]
        offers = [c for c in binder.offers(operation, key) if catalog.creates(c.producer)]
        elsewhere = any(c.rule == "token" and c.confidence >= 0.7 for c in offers)
        posted = bool(catalog.creators_at.get(key.collection))
        twin = operation.method == "PUT" and routes.at(key.item, "POST")
        stated = catalog.creates(operation) or "201" in operation.responses
        listed = catalog.listers_at.get(key.collection) and not routes.at(key.item, "DELETE", "GET")
        looks_up = any(
            c.rule == "path" and c.producer.method == "POST" and not routes.keys[c.producer] for c in offers
        )
        acts = not stated and not routes.at(key.item, "GET", "DELETE") and _has_stored_sibling(routes, key)
        if (
            twin
            or acts
            or (looks_up and is_id(key.names[-1]))
            or (not posted and (elsewhere or (listed and not stated)) and not (stated and operation.bodies))
        ):
            roles[operation] = Role.CHANGE
        elif not posted:
            roles[operation] = Role.CREATE
    return roles


def _has_stored_sibling(routes: Routes, key: Key) -> bool:
    """Beside it stands a collection with a key of the same name, whose items can be deleted."""
    return any(
        other.item != key.item and other.own in key.names and routes.at(other.item, "DELETE")
        for other in routes.beside(key)
    )


def _subject(catalog: Catalog, operation: Operation, bindings: Sequence[Binding]) -> Binding | None:
    keys = catalog.routes.keys[operation]
    if keys:
        name = keys[-1].own or keys[-1].names[-1]
        return next((b for b in bindings if b.input.location == "path" and b.input.leaf == name), None)
    # In POST /channels/archive, `channel` names the subject as an `id` would.
    noun = canonical(last_words(catalog.routes.shapes[operation][:-1]))
    by_noun = (b for b in bindings if b.input.required and canonical(split(b.input.leaf)) == noun)
    acts_on_one = operation.method == "POST" and not catalog.creates(operation)
    by_path = (binding for binding in bindings if binding.rule == "path")
    return next(by_path, None) or (next(by_noun, None) if acts_on_one else None)


def _links(catalog: Catalog, operation: Operation, subject: Binding | None) -> bool:
    keys, shape = catalog.routes.keys[operation], catalog.routes.shapes[operation]
    if not subject or not keys or keys[-1].item != shape or subject.rule != "token":
        return False
    if catalog.collections.get(subject.producer) == keys[-1].collection[:-1]:
        return False
    same_noun = match(keys[-1].noun, catalog.nouns[subject.producer])
    return not same_noun or (len(keys) > 1 and bool(catalog.routes.at(shape, "PUT", "POST")))
