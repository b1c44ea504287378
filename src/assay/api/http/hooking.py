"""Calling the user's hooks. One that raises ends the run, but not its clean-up."""

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from datetime import date, time
from enum import Enum
from typing import Any, TypeVar

from assay.api.hooks import Hooks, Inputs, RawRequest, Response
from assay.api.http.budget import Budget, Stop
from assay.api.http.encoding import File, build_request
from assay.api.http.exchange import Exchange, Request
from assay.api.http.references import map_leaves
from assay.api.options import is_header
from assay.openapi import Media, Operation
from assay.openapi.model import essence
from assay.user_code import failure_of

T = TypeVar("T")

_LOCATIONS = {"path": "path", "query": "query", "header": "headers", "cookie": "cookies"}


class HookFailed(Stop):
    def __init__(self, hook: Callable[..., object], error: BaseException) -> None:
        super().__init__(f"the hook `{getattr(hook, '__name__', hook)}` failed: {failure_of(error, hook)}")


def call(hook: Callable[..., T], argument: object, budget: Budget) -> T | None:
    try:
        return hook(argument)
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # pytest.fail and sys.exit raise no Exception.
        budget.halt(HookFailed(hook, error))
        return None


def sendable(value: Any) -> Any:
    """With a UUID, a date, an enum member or the like written as it would be in JSON."""

    def leaf(item: Any, _: object) -> Any:
        if isinstance(item, Enum | set | frozenset):
            return sendable(item.value if isinstance(item, Enum) else sorted(item, key=str))
        if item is None or isinstance(item, str | int | float | File):
            return item
        if isinstance(item, bytes):
            return File("upload", "application/octet-stream", item)
        return item.isoformat() if isinstance(item, date | time) else str(item)

    return map_leaves(value, leaf)


def as_headers(given: object) -> dict[str, str]:
    """Raises TypeError."""
    if not isinstance(given, Mapping) or not all(is_header(name, value) for name, value in given.items()):
        raise TypeError("it must return a dict of header names and one-line strings")
    return dict(given)


def signature(hooks: Hooks, request: RawRequest, budget: Budget) -> Mapping[str, str]:
    assert hooks.sign
    try:
        return as_headers(call(hooks.sign, request, budget) or {})
    except TypeError as error:
        budget.halt(HookFailed(hooks.sign, error))
        return {}


def changed(hooks: Hooks, operation: Operation, request: Request, budget: Budget) -> Request:
    """The same request if the hook changes nothing."""
    assert hooks.change
    inputs = inputs_of(operation, request)
    returned: object = call(hooks.change, inputs, budget)
    if returned is not None and returned is not inputs:
        budget.halt(HookFailed(hooks.change, TypeError("it must change its argument in place")))
    if inputs == inputs_of(operation, request):
        return request
    values = {slot: value for slot, value in request.parameters.items() if slot[0] not in _LOCATIONS}
    try:
        for location, attribute in _LOCATIONS.items():
            values |= {
                (location, name): value for name, value in sendable(getattr(inputs, attribute)).items()
            }
        built = build_request(
            operation, values, _media(operation, request, inputs.body), sendable(inputs.body)
        )
    except (TypeError, ValueError, AttributeError, RecursionError) as error:
        budget.halt(HookFailed(hooks.change, TypeError(f"its values cannot be sent: {error}")))
        return request
    sources = [
        s
        for s in request.sources
        if value_at(built, s.location, s.path) == value_at(request, s.location, s.path)
    ]
    return replace(built, template=request.template, sources=sources)


def value_at(request: Request, location: str, place: Sequence[str | int]) -> Any:
    """The value of an input, or None."""
    value = (
        request.body
        if location == "body"
        else {n: v for (at, n), v in request.parameters.items() if at == location}
    )
    for key in place:
        try:
            value = value[key]
        except (KeyError, IndexError, TypeError):
            return None
    return value


def _media(operation: Operation, request: Request, body: Any) -> Media | None:
    if body is None and request.content is None:
        return None
    sent = essence(request.headers.get("Content-Type", ""))
    declared = (media for media in operation.bodies if essence(media.type) == sent)
    return next(declared, Media(sent or "application/json", None))


def objections(hooks: Hooks, exchange: Exchange, budget: Budget) -> dict[str, str | None]:
    """For each of the user's checks, why the exchange fails it, or None."""
    template = exchange.request.template
    response = Response(
        exchange.operation.label, exchange.status, dict(exchange.headers), exchange.text,
        deepcopy(exchange.json), inputs_of(exchange.operation, exchange.request), exchange.identity,
        bool(template and template.mutated),
    )  # fmt: skip
    found: dict[str, str | None] = {}
    for name, check in hooks.checks.items():
        try:
            if check(response) is not None:
                raise TypeError("a check returns nothing, and fails by `assert`")
            found[name] = None
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            if isinstance(error, AssertionError) or type(error).__name__ == "Failed":  # by pytest.fail
                found[name] = failure_of(error, check)
            else:
                budget.halt(HookFailed(check, error))
    return found


def inputs_of(operation: Operation, request: Request) -> Inputs:
    path, query, headers, cookies = (
        {name: deepcopy(value) for (where, name), value in request.parameters.items() if where == location}
        for location in _LOCATIONS
    )
    return Inputs(operation.label, path, query, headers, cookies, deepcopy(request.body))
