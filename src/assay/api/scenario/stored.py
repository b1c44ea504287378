"""A scenario as JSON, and back. A value that is not a literal is an object with one key, such as `$link`."""

import math
from collections.abc import Mapping
from dataclasses import fields
from typing import Any, get_args

from assay.api.oracles.expectations import Expectation
from assay.api.scenario.model import (
    Answer,
    Credential,
    Fresh,
    Identity,
    Link,
    Pinned,
    Scenario,
    ScenarioStep,
    Text,
    Upload,
)

_KINDS = {
    f"${kind.__name__.lower()}": kind for kind in (Link, Answer, Fresh, Pinned, Credential, Text, Upload)
}
_MARKS = {kind: mark for mark, kind in _KINDS.items()}


def scenario_data(scenario: Scenario) -> list[dict[str, Any]]:
    return [_step_data(step) for step in scenario.steps]


def _step_data(step: ScenarioStep) -> dict[str, Any]:
    mutated = step.mutated and {"in": step.mutated[0][0], "path": step.mutated[0][1], "by": step.mutated[1]}
    optional = {
        "media": step.media,
        "mutated": mutated,
        "together": step.together,
    }
    data: dict[str, Any] = {
        "operation": step.operation,
        "identity": step.identity,
        "inputs": step.inputs,
        "status": step.status,
    }
    data = {key: _data(value) for key, value in (data | {k: v for k, v in optional.items() if v}).items()}
    return data | ({"expect": expectation_data(step.expect)} if step.expect else {})


def expectation_data(expect: Expectation) -> dict[str, Any]:
    return {"test": type(expect).__name__, **{name: _data(item) for name, item in expect.arguments.items()}}


def expectation_from(data: Mapping[str, Any]) -> Expectation:
    arguments = {name: _value(item) for name, item in data.items() if name != "test"}
    return Expectation.kinds[data["test"]](**arguments)


def _data(value: Any) -> Any:
    if mark := _MARKS.get(type(value)):
        given = {field.name: getattr(value, field.name) for field in fields(value)}
        defaults = {field.name: field.default for field in fields(value)}
        return {mark: {name: _data(item) for name, item in given.items() if item != defaults[name]}}
    if isinstance(value, Mapping):
        data = {str(key): _data(item) for key, item in value.items()}
        return {"$literal": data} if len(data) == 1 and next(iter(data)).startswith("$") else data
    if isinstance(value, list | tuple):
        return [_data(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return {"$float": str(value)}
    return value


def scenario_from(data: list[dict[str, Any]]) -> Scenario:
    """Raises ValueError if it is damaged."""
    try:
        scenario = Scenario([_step(entry) for entry in data])
        for number, step in enumerate(scenario.steps):
            limit = len(data) if step.expect else number
            if not all(0 <= need < limit for need in step.needs):
                raise ValueError(f"step {number + 1} refers to no earlier step")
    except (KeyError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError(f"{type(error).__name__}: {error}") from None
    if not scenario.steps:
        raise ValueError("it has no step")
    return scenario


def _step(data: Mapping[str, Any]) -> ScenarioStep:
    how, expect = data.get("mutated"), data.get("expect")
    if data["identity"] not in get_args(Identity):
        raise ValueError(f"an identity is one of {', '.join(get_args(Identity))}")
    inputs = _value(data["inputs"])
    return ScenarioStep(
        str(data["operation"]),
        {place: given if place == "body" else dict(given) for place, given in inputs.items()},
        data["identity"],
        data.get("media"),
        ((how["in"], tuple(how["path"])), how["by"]) if how else None,
        int(data["status"]),
        bool(data.get("together")),
        expectation_from(expect) if expect else None,
    )


def _value(data: Any) -> Any:
    if isinstance(data, list):
        return [_value(item) for item in data]
    if not isinstance(data, dict):
        return data
    mark = next(iter(data)) if len(data) == 1 else ""
    if mark == "$float":
        return float(data[mark])
    inner = data[mark] if mark.startswith("$") else data
    values = {key: _value(item) for key, item in inner.items()}
    return _KINDS[mark](**values) if mark.startswith("$") and mark != "$literal" else values
