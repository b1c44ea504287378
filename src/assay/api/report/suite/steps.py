"""A scenario as the body of a test."""

import builtins
import keyword
import re
from dataclasses import MISSING, fields
from typing import Any

from assay.api.oracles.expectations import Expectation, Status
from assay.api.plan import Plan, Role
from assay.api.plan.words import singular
from assay.api.report.suite.source import INDENT, Code, Invocation, Joined, flat, lines, slug
from assay.api.scenario.model import (
    Answer,
    Credential,
    Fresh,
    Link,
    Pinned,
    Scenario,
    ScenarioStep,
    Text,
    Upload,
    map_values,
)
from assay.api.state.resources import creates
from assay.openapi.documents import split_pointer

_RESERVED = {"api", "expect", "pytest", "reply", "secret", *dir(builtins), *keyword.kwlist}
_SENDERS = {"user": "api", "other": "api.other", "nobody": "api.anonymous", "spare": "api.spare"}
_DEEDS = {Role.READ: "read", Role.CHANGE: "changed", Role.DELETE: "deleted"}


class Body:
    def __init__(self, scenario: Scenario, plan: Plan) -> None:
        self._scenario = scenario
        used = set().union(*(step.needs for step in scenario.steps))
        self._names = {scenario.at: "reply"}
        for number in sorted(used - {scenario.at}):
            noun = _noun(scenario.steps[number], plan)
            taken = set(self._names.values())
            self._names[number] = next(
                n for i in range(1, 99999) if (n := noun + f"_{i}" * (i > 1)) not in taken
            )

    def lines(self) -> list[str]:
        scenario, written = self._scenario, []
        for group in scenario.groups():
            indent = INDENT * (2 if group[1:] else 1)
            written += [f"{INDENT}with api.at_once():"] if group[1:] else []
            for number in group:
                prepares = number != scenario.at and not group[1:] and 0 < scenario.steps[number].status < 300
                name = f"{self._names[number]} = " if number in self._names else ""
                written += lines(self._call(scenario.steps[number], prepares=prepares), name, indent=indent)
        assert scenario.subject.expect
        return written + lines(self._verdict(scenario.subject))

    def _call(self, step: ScenarioStep, *, prepares: bool) -> Invocation:
        keywords = {place: self._source(given) for place, given in step.inputs.items()}
        if step.media:
            keywords["media"] = step.media
        if step.mutated:
            (location, path), mutation = step.mutated
            keywords["mutated"] = [mutation, location, *path]
        function = f"{_SENDERS[step.identity]}.{'given' if prepares else 'send'}"
        return Invocation(function, [step.operation], keywords)

    def _verdict(self, step: ScenarioStep) -> Invocation:
        expect: Expectation | None = step.expect
        assert expect
        if expect == Status(["2XX"]):
            return Invocation("reply.succeeds")
        required = [self._source(getattr(expect, f.name)) for f in fields(expect) if f.default is MISSING]
        optional = {
            f.name: self._source(getattr(expect, f.name))
            for f in fields(expect)
            if f.default is not MISSING and getattr(expect, f.name) != f.default
        }
        written = Invocation(f"expect.{type(expect).__name__}", required, optional)
        return Invocation("reply.meets", [written], {"was": step.status})

    def _source(self, value: Any) -> Any:
        return map_values(value, self._placeholder)

    def _placeholder(self, value: Any) -> Any:
        match value:
            case Link():
                return Code(self._link(value))
            case Answer():
                return Code(self._names[value.step])
            case Fresh(kind="password"):
                return Code("api.password")
            case Fresh():
                length = f", length={int(value.length)}" if value.length else ""
                return Code(f"api.{value.kind}({int(value.number)}{length}){'.upper()' * value.upper}")
            case Text(parts=[only]):
                return Invocation("str", [only])
            case Text():
                return Joined(value.parts)
            case Upload():
                return Invocation("api.file", [value.name, value.content_type, value.content])
            case Pinned():
                return Invocation("api.pinned", [value.name])
            case Credential():
                return Invocation("api.credential", [value.name, *([value.choice] if value.choice else [])])
        return value

    def _link(self, link: Link) -> str:
        holder = self._names[link.step] if isinstance(link.step, int) else f"{_SENDERS[link.step]}.account"
        holder += flat(Invocation(".row", [dict(link.row)])) if link.row else ""
        head, _, pointer = link.expression.partition("#")
        keys = split_pointer(pointer)
        if head == "$resource":
            access = f"[{', '.join(map(flat, keys))}]"
        elif head.startswith("$resource.path."):
            access = flat(Invocation(".key", [head.removeprefix("$resource.path.")]))
        elif head in ("$response.body", "$request.body"):
            steps = [int(key) if re.fullmatch("0|[1-9][0-9]{0,5}", key) else key for key in keys]
            access = flat(Invocation(".answered" if head == "$response.body" else ".sent", steps))
        else:
            access = flat(Invocation(".at", [link.expression]))
        return holder + access + {"string": ".as_text", "integer": ".as_number", None: ""}[link.cast]


def _noun(played: ScenarioStep, plan: Plan) -> str:
    step = plan.step_of[plan.spec.by_label[played.operation]]
    words = slug(" ".join(step.noun[-3:])).split("_")
    name = "_".join([*words[:-1], singular(words[-1])]) or "resource"
    if not creates(step):
        name = f"{name}_list" if step.lists else f"{_DEEDS.get(step.role, 'new')}_{name}"
    return f"new_{name}" if name in _RESERVED or name[0].isdigit() else name
