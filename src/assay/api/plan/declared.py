"""Dependencies that somebody stated: the spec's `links`, and the user's configuration."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from urllib.parse import unquote

from assay.api.plan.inputs import Input
from assay.api.plan.rules import Candidate
from assay.errors import ConfigError
from assay.openapi import Link, Operation, Spec
from assay.openapi.documents import split_pointer

# By consumer, then by input name: the producer's label and a runtime expression.
Stated = Mapping[str, Mapping[str, tuple[str, str]]]


def declared(
    spec: Spec, inputs: Mapping[Operation, Sequence[Input]], stated: Stated
) -> dict[tuple[Operation, str], list[Candidate]]:
    found: dict[tuple[Operation, str], list[Candidate]] = defaultdict(list)
    by_id = {operation.operation_id: operation for operation in spec.operations if operation.operation_id}
    for producer in spec.operations:
        for response in producer.responses.values():
            for link in response.links:
                consumer = by_id.get(link.operation_id) or _referenced(spec, link.operation_ref)
                if consumer is None or consumer is producer:
                    continue
                for name, value in _expressions(link):
                    why = f"its response declares the link {link.name}"
                    found[consumer, name].append(Candidate(producer, "link", 1.0, why, value))
    for label, bindings in stated.items():
        for name, (source, value) in bindings.items():
            for wanted in (label, source):
                if wanted not in spec.by_label:
                    raise ConfigError(f"The configuration names {wanted!r}, which is not in the spec.")
            consumer = spec.by_label[label]
            if all(item.name != name for item in inputs[consumer]):
                raise ConfigError(f"The configuration binds {name!r}, which is not an input of {label}.")
            why = "the configuration says so"
            found[consumer, name] = [Candidate(spec.by_label[source], "configuration", 1.0, why, value)]
    return dict(found)


def _referenced(spec: Spec, reference: str) -> Operation | None:
    keys = split_pointer(unquote(reference.partition("#")[2]))
    return spec.by_label.get(f"{keys[2].upper()} {keys[1]}") if len(keys) == 3 else None


def _expressions(link: Link) -> Iterator[tuple[str, str]]:
    for name, value in (
        *link.parameters.items(),
        *(link.body.items() if isinstance(link.body, dict) else ()),
    ):
        location, _, rest = name.partition(".")
        if isinstance(value, str) and value.strip("{").startswith("$"):
            yield (
                rest if rest and location in ("path", "query", "header", "cookie") else name,
                value.strip("{}"),
            )
