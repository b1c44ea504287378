"""Faults that a proxy can give a real server: which an operation could have, and the answers that result."""

import json
import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from benchmarks.meter import Reply, Request

Send = Callable[[Request], Reply]
Options = Iterator[tuple[str, list[Any]]]  # a kind of fault, and the names that it may act on

THINNING = 0.6  # the share left alone of the resources that could have only a crash or an open door

_PAGING = {
    "limit": r"_?(limit|per_?page|page_?size|max_?results)",
    "page": r"_?(offset|page|skip)",
    "sort": r"_?(sort|sort_?by|order_?by|ordering)",
}
_SEARCH = {"q", "query", "search", "keyword", "pattern", "since", "before", "after"}
_TOTAL = re.compile(r"total|count|total_?(count|entries|items|results)", re.IGNORECASE)


@dataclass
class Seen:
    """What an operation answered in the run with no faults."""

    body: Any
    status: int
    refuses_anonymous: bool = False


@dataclass
class Fault:
    kind: str
    name: Any  # of the input or field that it acts on
    status: int  # of the operation's successes
    shown: bool = False  # it has changed an answer
    first_answers: dict[str, Reply] = field(default_factory=dict)

    @property
    def is_crash(self) -> bool:
        return self.kind.startswith("crash")


def resource(operation: str) -> str:
    """A collection and its item path are one."""
    return re.sub(r"\{[^}]*\}", "{}", operation.partition(" ")[2]).rstrip("/").removesuffix("/{}")


def parsed(data: bytes) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(data)


def items_of(body: Any) -> list[Any]:
    """The list of objects that a response is, or wraps."""
    wraps = isinstance(body, dict) and "id" not in body
    lists = body.values() if wraps else [body]
    return next((one for one in lists if isinstance(one, list) and one and isinstance(one[0], dict)), [])


def _words(name: str) -> set[str]:
    return set(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()))


def _is_key(name: str) -> bool:
    return bool(_words(name) & {"id", "uuid", "key"})


def _scalars(record: dict[str, Any]) -> list[str]:
    return sorted(k for k, v in record.items() if isinstance(v, str | int) and v != "" and not _is_key(k))


def _resolve(spec: Any, node: Any) -> dict[str, Any]:
    """The schema behind references, `allOf` and the first alternative of a union."""
    for _ in range(20):
        if not isinstance(node, dict):
            return {}
        if "$ref" in node:
            keys, node = node["$ref"].split("/")[1:], spec
            for key in keys:
                node = node.get(key.replace("~1", "/").replace("~0", "~"), {})
        elif parts := node.get("allOf") or node.get("anyOf") or node.get("oneOf"):
            node = parts[0]
        else:
            break
    return node


def _optional_inputs(spec: Any, operation: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """Query parameters and top-level JSON fields, each by name with its schema."""
    method, _, path = operation.partition(" ")
    item = spec["paths"][path]
    node = item[method.lower()]
    parameters = [_resolve(spec, p) for p in (*item.get("parameters", ()), *node.get("parameters", ()))]
    optional = (p for p in parameters if p.get("in") == "query" and not p.get("required"))
    content = _resolve(spec, node.get("requestBody")).get("content", {})
    media = content.get("application/json", next((p for p in parameters if p.get("in") == "body"), {}))
    body = _resolve(spec, media.get("schema"))
    fields = {name: _resolve(spec, schema) for name, schema in body.get("properties", {}).items()}
    return (
        {p["name"]: _resolve(spec, p.get("schema", p)) for p in optional},
        {n: s for n, s in fields.items() if n not in body.get("required", ()) and not s.get("readOnly")},
    )


def _of_list(query: dict[str, Any], body: Any, methods: set[str]) -> Options:
    first = items_of(body)[0]
    paging = {kind: [n for n in query if re.fullmatch(shape, n, re.I)] for kind, shape in _PAGING.items()}
    yield from ((f"{kind} ignored", names) for kind, names in paging.items())
    known, taken = _SEARCH.union(*map(_words, first)), {name for names in paging.values() for name in names}
    yield "filter ignored", [name for name in query if _words(name) & known and name not in taken]
    if isinstance(body, dict):
        yield (
            "wrong total",
            [key for key, value in body.items() if _TOTAL.fullmatch(key) and type(value) is int],
        )
    if "GET" in methods:
        yield "wrong value in a list", _scalars(first)
    if methods & {"POST", "PUT"}:
        yield "item left out of a list", [None]


def _options(spec: Any, operation: str, seen: dict[str, Seen]) -> Options:
    method, _, path = operation.partition(" ")
    (query, fields), body = _optional_inputs(spec, operation), seen[operation].body
    beside = [other for other in seen if other != operation and resource(other) == resource(operation)]
    methods, at_item = {other.partition(" ")[0] for other in beside}, path.rstrip("/").endswith("}")
    inputs = dict(sorted((query | fields).items()))
    if seen[operation].refuses_anonymous:
        yield "open to anyone", [None]
    yield "crash on one input", list(inputs)
    yield "crash on two inputs", list(pairwise(inputs))
    yield "crash on one choice", [(n, s["enum"][-1]) for n, s in inputs.items() if len(s.get("enum", ())) > 2]
    if method == "GET" and items_of(body) and not at_item:
        yield from _of_list(query, body, methods)
    elif method == "GET" and at_item and isinstance(body, dict) and beside:
        yield "wrong value in a read", _scalars(body)
        yield "field missing from a read", _scalars(body)
        if methods & {"PATCH", "PUT"}:
            yield "stale read", [None]
    elif method == "DELETE" and at_item and "GET" in methods:
        yield "delete does nothing", [None]
    elif method in ("POST", "PUT", "PATCH"):
        reads = (seen[other].body for other in beside if other.startswith("GET"))
        shown = {name for read in reads if isinstance(read, dict) for name in read}
        yield "field not saved", [name for name in fields if name in shown and not _is_key(name)]


def choose(spec: Any, seen: dict[str, Seen], seed: int) -> dict[str, Fault]:
    """One fault a resource. Those with least choice go first, and take the kind that is rarest so far."""
    dice, used, faults = random.Random(seed), Counter[str](), {}
    by_resource: dict[str, list[tuple[str, str, Any]]] = defaultdict(list)
    for operation in sorted(seen):
        options = _options(spec, operation, seen)
        by_resource[resource(operation)] += [
            (operation, k, dice.choice(names)) for k, names in options if names
        ]
    for group in sorted(filter(None, by_resource.values()), key=len):
        semantic = [option for option in group if not option[1].startswith(("crash", "open"))]
        if semantic or dice.random() >= THINNING:
            operation, kind, name = min(semantic or group, key=lambda one: (used[one[1]], dice.random()))
            used[kind] += 1
            faults[operation] = Fault(kind, name, seen[operation].status)
    return faults


def _altered(value: Any) -> Any:
    if isinstance(value, int):
        return not value if isinstance(value, bool) else value + 1
    if not isinstance(value, str) or not value:
        return value
    if re.match(r"\d{4}-\d\d-\d\d", value):
        return f"{int(value[:4]) - 1:04}{value[4:]}"
    return value[:-1] + ("b" if value.endswith("a") else "a")


def _crashes(fault: Fault, given: dict[str, Any]) -> bool:
    if fault.kind == "crash on one choice":
        return str(given.get(fault.name[0])) == str(fault.name[1])
    return fault.name in given if fault.kind == "crash on one input" else all(n in given for n in fault.name)


def _rewritten(fault: Fault, reply: Reply) -> Reply | None:
    kind, name, body = fault.kind, fault.name, parsed(reply.body)
    items, record = items_of(body), body if isinstance(body, dict) else {}
    if kind == "item left out of a list" and len(items) > 1:
        items.pop()
    elif kind == "field missing from a read":
        record.pop(name, None)
    elif kind.startswith("wrong"):
        for holder in items if kind == "wrong value in a list" else [record]:
            if isinstance(holder, dict) and name in holder:
                holder[name] = _altered(holder[name])
    return reply._replace(body=json.dumps(body).encode()) if body != parsed(reply.body) else None


def _after_success(fault: Fault, request: Request, reply: Reply, send: Send) -> Reply | None:
    parts = urlsplit(request.url)
    query = parse_qsl(parts.query, keep_blank_values=True)
    if fault.kind.endswith("ignored") and fault.name in dict(query):
        rest = urlencode([(name, value) for name, value in query if name != fault.name])
        other = send(replace(request, url=f"{parts.path}?{rest}"))
        differs = other.status == 200 and items_of(parsed(other.body)) != items_of(parsed(reply.body))
        return other if differs else None
    if fault.kind == "stale read":
        first = fault.first_answers.setdefault(request.url, reply)
        return first if first.body != reply.body else None
    return _rewritten(fault, reply)


def misbehave(fault: Fault, request: Request, send: Send, credentials: tuple[str, str]) -> Reply:
    """The answer of a server that has this fault."""
    body = parsed(request.body)
    sent = body if isinstance(body, dict) else {}
    is_known = credentials[0].lower() in map(str.lower, request.headers)
    given = dict(parse_qsl(urlsplit(request.url).query, keep_blank_values=True)) | sent
    if fault.is_crash and _crashes(fault, given):
        reply, shown = Reply(500, [("Content-Type", "text/plain")], b"Internal Server Error"), True
    elif fault.kind == "open to anyone" and not is_known:
        reply = send(replace(request, headers=request.headers | dict([credentials])))
        shown = reply.status < 300
    elif fault.kind == "delete does nothing" and is_known:
        content = b"" if fault.status == 204 else b"{}"
        reply, shown = Reply(fault.status, [("Content-Type", "application/json")], content), True
    elif fault.kind == "field not saved" and fault.name in sent:
        rest = {name: value for name, value in sent.items() if name != fault.name}
        reply = send(replace(request, body=json.dumps(rest).encode()))
        echo = parsed(reply.body)
        shown = reply.status < 300 and not (
            isinstance(echo, dict) and echo.get(fault.name) == sent[fault.name]
        )
    else:
        reply = send(request)
        wrong = _after_success(fault, request, reply, send) if reply.status == 200 else None
        reply, shown = wrong or reply, wrong is not None
    fault.shown |= shown
    return reply
