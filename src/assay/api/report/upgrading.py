"""A scenario for a finding that holds none: one from a report of version 1, or from recorded traffic."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from email import message_from_bytes, policy
from typing import Any, cast
from urllib.parse import parse_qsl

from assay.api.http.decoding import decode_body, decode_parameters
from assay.api.http.matching import Router, segments_of
from assay.api.http.references import map_leaves
from assay.api.oracles import expectations
from assay.api.oracles.expectations import Expectation
from assay.api.plan import Plan, Role, Step
from assay.api.plan.inputs import is_password
from assay.api.plan.records import UUID
from assay.api.report.model import Call, Finding
from assay.api.scenario.fresh import MadeUp
from assay.api.scenario.model import (
    Answer,
    Credential,
    Fresh,
    Identity,
    Link,
    Pinned,
    Place,
    Scenario,
    ScenarioStep,
    Upload,
)
from assay.api.scenario.stored import expectation_from
from assay.evidence.secrets import MASK
from assay.openapi.model import essence, is_json

_MADE_UP_NUMBER = re.compile(r"1\d{9}")


def scenario_of_calls(finding: Finding, token: str, plan: Plan) -> Scenario:
    """Raises ValueError if the calls cannot be read, or their operations are no longer in the spec."""
    made_up = MadeUp(token or "\0", "", lambda value: False, set())
    keys = MadeUp("\0", "", _looks_made_up, set())
    steps = []
    try:
        for call in finding.chain:
            if call.operation not in plan.spec.by_label:
                raise ValueError(f"the spec no longer has {call.operation}")
            step = plan.step_of[plan.spec.by_label[call.operation]]
            played = _step(call, step)
            writes = bool(token) and step.role is not Role.READ
            steps.append(played.mapped(keys.replace) if writes else played)
        steps[finding.at] = replace(steps[finding.at], expect=_expectation(finding.expect))
    except (KeyError, TypeError, AttributeError, IndexError, StopIteration) as error:
        raise ValueError(f"its requests cannot be read: {type(error).__name__}: {error}") from None
    return made_up.in_order(Scenario([step.mapped(made_up.replace) for step in steps]))


def _looks_made_up(value: Any) -> bool:
    return bool(UUID.fullmatch(str(value)) or _MADE_UP_NUMBER.fullmatch(str(value)))


def _step(call: Call, step: Step) -> ScenarioStep:
    inputs: dict[str, Any] = {}
    for (location, name), value in _parameters(call, step).items():
        inputs.setdefault(location, {})[name] = value
    kind = next((value for name, value in call.headers.items() if name.lower() == "content-type"), "")
    if call.body is not None:
        inputs["body"] = _body(call.body, kind, step)
    takes = {(take.location, *take.path): take for take in call.takes}

    def linked(value: Any, place: Place) -> Any:
        name = ".".join(key for key in place[1:] if isinstance(key, str))
        if take := takes.get(place):
            return _link(take.call, take.expression, value)
        if step.role is Role.LOG_IN and name and name != "grant_type" and isinstance(value, str):
            return (
                Credential(name.rpartition(".")[2]) if value == MASK or value.startswith("assay") else value
            )
        if isinstance(value, str) and MASK in value:
            return Fresh("password") if is_password(name) else Pinned(name)
        return value

    how = (call.recipe or {}).get("spoilt")
    media = next((m.type for m in step.operation.bodies if essence(m.type) == essence(kind)), None)
    identity = cast(Identity, call.identity) if step.role is not Role.LOG_IN else "user"
    mutated = ((how["in"], tuple(how["path"])), how["by"]) if how else None
    return ScenarioStep(call.operation, map_leaves(inputs, linked), identity, media, mutated, call.status)


def _link(step: int, expression: str, value: Any) -> Link:
    if expression == "$response.header.Location":
        expression = "$resource#/Location"
    return Link(step, expression, cast="string" if isinstance(value, str) else "integer")


def _parameters(call: Call, step: Step) -> Mapping[tuple[str, str], Any]:
    path, _, query = call.target.partition("?")
    match = Router([step.operation]).matches(call.method, segments_of(path))[()]
    headers = {name.lower(): value for name, value in call.headers.items()}
    cookies = (piece.strip().partition("=")[::2] for piece in headers.get("cookie", "").split(";"))
    sent = {
        "path": list(match.values.items()),
        "query": parse_qsl(query, keep_blank_values=True, errors="surrogatepass"),
        "header": [pair for pair in headers.items() if pair[0] not in ("accept", "content-type")],
        "cookie": list(cookies),
    }
    declared = decode_parameters(step.operation, sent)
    names = {parameter.name for parameter in step.operation.parameters}
    added = {("query", name): text for name, text in sent["query"] if name.partition("[")[0] not in names}
    return added | declared


def _body(text: str, kind: str, step: Step) -> Any:
    content = text.encode(errors="surrogateescape")
    if is_json(essence(kind)):
        with suppress(ValueError):
            return json.loads(text)
    body = decode_body(step.operation, kind, content)
    if not isinstance(body, dict):
        return Upload("", kind, content.decode("latin-1"))
    message = message_from_bytes(f"Content-Type: {kind}\r\n\r\n".encode() + content, policy=policy.HTTP)
    for part in message.walk():
        if name := part.get_filename():
            data = cast(bytes, part.get_payload(decode=True)).decode("latin-1")
            field = str(part.get_param("name", header="content-disposition"))
            body[field] = Upload(name, part.get_content_type(), data)
    return body


def _expectation(stored: Mapping[str, Any] | None) -> Expectation:
    if not stored:
        return expectations.NoServerError()
    if stored["test"] in Expectation.kinds:
        return expectation_from(stored)
    path, value, other = tuple(stored["path"]), stored["value"], stored["other"]
    wanted = Link(other, stored["expression"]) if stored["expression"] else value
    match stored["test"]:
        case "status":
            return (
                expectations.NoServerError() if value == ["2XX", "3XX", "4XX"] else expectations.Status(value)
            )
        case "keyword":
            return expectations.FitsSchema(path, next(iter(value)))
        case "predicate" if value["op"] in ("ascending", "descending"):
            return expectations.Ordered((*path, *value["field"].split(".")), value["op"])
    kind, *arguments = {
        "content_type": ("ContentType", value),
        "json": ("IsJson",),
        "hidden": ("Hidden", path),
        "predicate": ("Holds", path, value),
        "equals": ("Equals", path, wanted),
        "includes": ("Includes", path, wanted),
        "excludes": ("Excludes", path, wanted),
        "counted": ("Counted", path),
        "same": ("Same", path, Answer(other)),
        "disjoint": ("Disjoint", path, Answer(other)),
    }[stored["test"]]
    return Expectation.kinds[str(kind)](*arguments)
