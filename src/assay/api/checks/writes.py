"""What was written reads back, and a patch leaves the other fields alone."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from assay.api.checks.context import Context
from assay.api.checks.views import Resource
from assay.api.generate.inclusion import far_reaching, harmless_switch
from assay.api.http.exchange import Exchange
from assay.api.oracles.evaluation import compare
from assay.api.oracles.faults import Fault, Kind, expectation
from assay.api.oracles.predicates import show
from assay.api.plan import Input, Step
from assay.api.plan.fields import PROSE, is_id, is_name, last_word
from assay.api.plan.inputs import element, fields_of
from assay.api.plan.records import Path
from assay.api.plan.words import split, vocabulary
from assay.api.state.learning import identity
from assay.api.state.progress import Attempt, Draft, Sent
from assay.api.state.store import Instance
from assay.evidence.secrets import is_secret_name
from assay.openapi import Schema

MAX_SINGLE_CHANGES = 3

# The server has the last word on these, whatever is sent.
_MANAGED = vocabulary(
    "created updated modified version revision etag timestamp count position order index sort"
)


def read_resource(context: Context, reader: Step, instance: Instance) -> tuple[Exchange, Resource] | None:
    """Only an answer that is about this very resource."""
    exchange = context.on(reader, instance)
    if not exchange or not exchange.ok or not isinstance(exchange.json, dict):
        return None
    resource = Resource.of(exchange.json, instance.kind)
    ids = identity(resource.fields, instance.kind), identity(instance.fields, instance.kind)
    return (exchange, resource) if None in ids or str(ids[0]) == str(ids[1]) else None


def _comparable(draft: Draft) -> Iterator[tuple[Path, Sent]]:
    for (location, path), sent in draft.sent.items():
        plain = type(sent.value) in (str, int, float, bool) and all(
            isinstance(key, str) for key in sent.place
        )
        hidden = not path or sent.schema.write_only or is_secret_name(path[-1])
        if location == "body" and plain and not hidden and _MANAGED.isdisjoint(split(path[-1])):
            yield path, sent


def _agrees(sent: Any, kept: Any) -> bool:
    """Servers wrap, prefix and reformat what they keep, and leave out what is false or empty."""
    if kept in (None, "") or isinstance(kept, dict | list):
        return not sent or isinstance(kept, dict | list)
    texts = str(sent).lower(), str(kept).lower()
    within = isinstance(sent, str) and len(sent) > 3 and (texts[0] in texts[1] or texts[1] in texts[0])
    return within or compare(sent, kept) in (0, None)


def _declared(schema: Schema | None, path: Path) -> Schema | None:
    for key in path:
        schema = fields_of(element(schema)).get(key) if schema else None
    return schema


def _is_derived(schema: Schema) -> bool:
    return schema.read_only or schema.get("deprecated") is True or "deprecated" in schema.description.lower()


def check_saved(
    context: Context, writer: Step, reader: Step, write: Attempt, instance: Instance, before: Resource | None
) -> Resource | None:
    """`before`: the resource as it was, if the write changed it. Returns it as it is now."""
    answer, now = write.exchange, list[Resource]()
    if not answer or answer.status == 202:
        return None
    echo = Resource.of(answer.json, instance.kind)

    def look() -> list[Fault]:
        if not (found := read_resource(context, reader, instance)):
            return []
        now.append(found[1])
        lost = (
            _lost(context, writer, answer, echo, *found, before, *each) for each in _comparable(write.draft)
        )
        return [fault for fault in lost if fault]

    # Only a server that has said "saved" may be lagging; one that never took the value will not come round.
    faults = context.lasting(look)
    if now:
        context.verdict("reads_back", writer, faults)
    return now[-1] if now else None


def _lost(
    context: Context,
    writer: Step,
    write: Exchange,
    echo: Resource,
    read: Exchange,
    resource: Resource,
    before: Resource | None,
    path: Path,
    sent: Sent,
) -> Fault | None:
    place = resource.place(path)
    kept, shown = (
        resource.fields.get(place),
        _declared(read.operation.result_schema, (*resource.prefix, *place)),
    )
    if (
        (place not in resource.fields and not shown)
        or (shown and _is_derived(shown))
        or _agrees(sent.value, kept)
    ):
        return None
    if any(other[: len(place)] == place != other for other in resource.fields):
        return None  # A key was sent, and the resource that it names comes back.
    said = echo.fields.get(echo.place(path))
    echoed = said not in (None, "") and _agrees(sent.value, said)
    untouched = (
        kept == before.fields.get(place) if before else kept in (None, "", 0, sent.schema.get("default"))
    )
    if not echoed and not untouched:
        return None  # The server made something of it.
    # A switch, a choice or a reference may count only beside another field. Words and numbers always do.
    wording = last_word(path[-1]) in PROSE and context.names.marks(sent.value)
    number = type(sent.value) in (int, float) and not sent.schema.enum and not is_id(path[-1])
    conditional = any(
        word in sent.schema.description.lower() for word in ("only", "ignored", "if ", "deprecated")
    )
    plain = (wording or (number and (sent.required or before))) and len(place) == 1 and not conditional
    kind: Kind = "bug" if echoed or plain else "warning"
    name, label = ".".join(path), writer.operation.label
    told = ", and the answer showed it" if echoed else ""
    return Fault(
        "reads_back",
        kind,
        f"{label} {name}",
        f"{label} does not save {name}",
        f"It was sent {show(sent.value)}{told}, but {read.operation.label} then gives {show(kept)}.",
        read,
        sent.schema.node,
        earlier=[write],
        expect=expectation(
            "equals", (*resource.prefix, *place), other=write, expression=expression_for("request", path)
        ),
        culprit=writer.operation,
    )


def expression_for(side: str, path: Path) -> str:
    return f"${side}.body#" + "".join("/" + key.replace("~", "~0").replace("/", "~1") for key in path)


def check_changes(context: Context, updater: Step, reader: Step, instance: Instance, created: Draft) -> None:
    if not (found := read_resource(context, reader, instance)):
        return
    first, before = found
    target, base = context.addresses.targets(updater, instance)[0], context.template(updater)
    others = {
        item.path: value
        for item in updater.fields
        if (value := _other_value(context, updater, item, before)) is not None
    }

    def changed(paths: list[Path], was: Resource) -> tuple[Attempt, Resource | None] | None:
        template = base
        for path in paths:
            template = template.with_value(("body", path), others[path])
        attempt = context.send(updater, target, template)
        if not attempt or not attempt.ok:
            return None
        return attempt, check_saved(context, updater, reader, attempt, instance, was)

    if updater.operation.method == "PATCH" and (small := changed(list(others)[:1], before)) and small[1]:
        _leaves_the_rest(context, updater, reader, instance, small[0], (first, before), created)
        before = small[1]
        others = dict(list(others.items())[1:])
    if others and not changed(list(others), before):
        for path in list(others)[:MAX_SINGLE_CHANGES] if len(others) > 1 else ():
            changed([path], before)


def _other_value(context: Context, updater: Step, item: Input, resource: Resource) -> Any:
    """A valid value that the field does not have now. Keys and references stay as they are."""
    schema, place = item.schema, resource.place(item.path)
    if item.location != "body" or len(place) != 1 or ("body", item.path) in updater.bindings:
        return None
    if is_id(item.leaf) or is_name(item.leaf) or far_reaching(item.leaf) or is_secret_name(item.leaf):
        return None
    text = schema.type == "string" and last_word(item.leaf) in PROSE
    if not (text or schema.type in ("integer", "number") or harmless_switch(item.leaf, schema)):
        return None
    candidates = context.values.candidates(item.leaf, schema, item.description, (), unique=True)
    return next((value for value in candidates if value != resource.fields.get(place, False)), None)


def _leaves_the_rest(
    context: Context,
    updater: Step,
    reader: Step,
    instance: Instance,
    patch: Attempt,
    earlier: tuple[Exchange, Resource],
    created: Draft,
) -> None:
    """Only what the client itself set is held to stay: the server may derive the rest."""
    (first, before), write, label = earlier, patch.exchange, updater.operation.label
    sent = {before.place(path) for _, path in patch.draft.sent}
    settled: Mapping[Path, Sent] = {
        place: given
        for path, given in _comparable(created)
        if (place := before.place(path)) not in sent and before.fields.get(place) == given.value
    }
    found = read_resource(context, reader, instance) if settled else None
    if not found or not write:
        return
    read, now = found
    faults = [
        Fault(
            "patch_leaves_the_rest",
            "bug",
            f"{label} {'.'.join(place)}",
            f"{label} changes {'.'.join(place)}, which it was not sent",
            f"It was {show(given.value)} before the patch, and is {show(now.fields.get(place))} after it.",
            read,
            updater.operation.node,
            earlier=[first, write],
            expect=expectation("same", (*now.prefix, *place), other=first),
            culprit=updater.operation,
        )
        for place, given in settled.items()
        if not _agrees(given.value, now.fields.get(place))
    ]
    # One slip, such as treating the patch as a whole new resource, usually lies behind them all.
    if len(faults) > 1:
        names = ", ".join(".".join(fault.expect.arguments["path"]) for fault in faults)
        title = f"{label} changes fields that it was not sent"
        faults = [replace(faults[0], cause=label, title=title, detail=f"{names}. {faults[0].detail}")]
    context.verdict("patch_leaves_the_rest", updater, faults)
