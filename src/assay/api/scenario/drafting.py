"""A step's inputs as a draft, which the executor holds to the gate like any other."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from assay.api.http.encoding import build_request
from assay.api.http.exchange import Source
from assay.api.http.references import map_leaves
from assay.api.plan import Binding, Step
from assay.api.plan.routes import Key
from assay.api.scenario.model import Place, ScenarioStep
from assay.api.scenario.resolving import RESOURCE, Blocked, Resolved
from assay.api.state.addressing import Addresses, Pick
from assay.api.state.progress import Draft, Sent
from assay.api.state.resources import key_binding
from assay.api.state.store import Instance
from assay.api.templates import Slot, Template
from assay.openapi import Media, Node
from assay.openapi.schema import Schemas


def draft(step: Step, played: ScenarioStep, addresses: Addresses) -> Draft:
    """In `played`, each link has been resolved and each other placeholder filled in."""
    taken: dict[Place, Resolved] = {}

    def take(value: Any, place: Place) -> Any:
        if isinstance(value, Resolved):
            taken[place] = value
        return value.value if isinstance(value, Resolved) else value

    inputs = map_leaves(played.inputs, take)
    parameters = {(at, name): v for at, named in inputs.items() if at != "body" for name, v in named.items()}
    if missing := [name for key in step.keys for name in key.names if ("path", name) not in parameters]:
        raise Blocked(f"{step.operation.label} has no value for {missing[0]}")
    sources = [Source(str(place[0]), place[1:], one.value, one.reference) for place, one in taken.items()]
    media = _media(step, played.media) if "body" in inputs else None
    bodies = list(step.operation.bodies)
    template = Template(media=bodies.index(media) if media in bodies else 0, mutated=played.mutated)
    request = build_request(step.operation, parameters, media, inputs.get("body"), sources)
    picks = [_pick(step, key, inputs["path"], taken, addresses) for key in step.keys]
    named = {
        _slot(place): instance
        for place, one in taken.items()
        if place[0] != "path" and (instance := _meant(one, step.bindings.get(_slot(place))))
    }
    keyless = named.get((step.subject.input.location, step.subject.input.path)) if step.subject else None
    picked = {("path", name) for pick in picks for name in pick.values}
    return Draft(
        replace(request, template=template),
        template,
        picks,
        picks[-1].instance if picks else keyless,
        {slot: sent for slot, sent in _sent(step, inputs, taken) if (slot[0], *slot[1]) not in picked},
        list(dict.fromkeys(named.values())),
    )


def _media(step: Step, kind: str | None) -> Media:
    listed = (media for media in step.operation.bodies if kind in (None, media.type))
    return next(listed, None) or Media(kind or "application/json", None)


def _slot(place: Place) -> Slot:
    return str(place[0]), tuple(key for key in place[1:] if isinstance(key, str))


def _meant(taken: Resolved, binding: Binding | None) -> Instance | None:
    """A value that was read from an answer names its resource only if that is of the input's kind."""
    instance = taken.instance
    of_its_kind = instance and binding and not {instance.source, instance.maker}.isdisjoint(binding.sources)
    return instance if of_its_kind or taken.reference.expression.startswith(RESOURCE) else None


def _pick(
    step: Step, key: Key, path: Mapping[str, Any], taken: Mapping[Place, Resolved], addresses: Addresses
) -> Pick:
    own = taken.get(("path", key.own or key.names[-1]))
    instance = own and _meant(own, key_binding(step, key))
    if not own or not instance:
        return Pick(key, None, None, {}, False)
    values = {name: path[name] for name in key.names if ("path", name) in taken}
    return addresses.pick(step, key, instance, own.field, values)


def _sent(
    step: Step, inputs: Mapping[str, Any], taken: Mapping[Place, Resolved]
) -> Iterator[tuple[Slot, Sent]]:
    declared = {(item.location, item.path): item for item in step.fields}
    blank = Schemas().at(Node({}, step.operation.node.document))
    pending: list[tuple[Place, Any]] = [((location,), value) for location, value in inputs.items()]
    for place, value in pending:
        if isinstance(value, dict | list):
            members = value.items() if isinstance(value, dict) else enumerate(value)
            pending += [((*place, key), item) for key, item in members]
    # From the inside out, so that a list takes the slot that it shares with its items.
    for place, value in reversed(pending):
        if len(place) > 1 or place[0] == "body":
            item = declared.get(_slot(place))
            is_taken = any(other[: len(place)] == place for other in taken)
            origin = repr(value) if is_taken else (repr(value),)
            schema, required = (item.schema, item.required) if item else (blank, False)
            yield _slot(place), Sent(value, required, 1, origin, schema, place[1:])
