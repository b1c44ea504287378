"""Dependencies that somebody stated: the spec's `links`, and the user's configuration."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import unquote

from assay.api.plan.inputs import Input
from assay.api.plan.rules import Candidate
from assay.errors import ConfigError
from assay.openapi import Link, Operation, Spec
from assay.openapi.documents import pointer, split_pointer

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
                for name, value in _expressions(link, inputs[consumer]):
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
            if not value.startswith("$"):
                raise ConfigError(f"The binding of {name!r} needs an expression such as $response.body#/id.")
            found[consumer, name] = [Candidate(spec.by_label[source], "configuration", 1.0, why, value)]
    return dict(found)


def _referenced(spec: Spec, reference: str) -> Operation | None:
    keys = split_pointer(unquote(reference.partition("#")[2]))
    return spec.by_label.get(f"{keys[2].upper()} {keys[1]}") if len(keys) == 3 else None


def _expressions(link: Link, inputs: Sequence[Input]) -> Iterator[tuple[str, str]]:
    for name, value in link.parameters.items():
        location, _, rest = name.partition(".")
        yield rest if rest and location in ("path", "query", "header", "cookie") else name, _written(value)
    for item in inputs:
        if item.location == "body" and item.schema.type != "object" and (value := _part(link.body, item)):
            yield item.name, value


def _part(body: Any, item: Input) -> str | None:
    """The expression for one input, out of a body that may be an expression at any level."""
    for depth, key in enumerate(item.path):
        if isinstance(body, str) and (whole := _written(body)).startswith("$"):
            keys = (*item.path[depth:], *["0"] * (item.schema.type == "array"))
            return whole + "#" * ("#" not in whole) + pointer(keys)
        body = body.get(key) if isinstance(body, dict) else None
        body = next(iter(body), None) if isinstance(body, list) else body
    return None if body is None else _written(body)


def _written(value: Any) -> str:
    """An expression as it is. A constant, or text with expressions inside it, as JSON."""
    alone = re.fullmatch(r"(\$[^{}]+)|\{(\$[^{}]+)\}", value) if isinstance(value, str) else None
    return alone[1] or alone[2] if alone else json.dumps(value, default=str)
