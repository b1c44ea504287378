"""Evaluating a call: what is called, whether it is a sink, and what comes back."""

import re

from assay.scan.engine import (
    calls,
    containers,
    contents,
    entries,
    expressions,
    guards,
    library,
    members,
    objects,
    pages,
    routing,
    settings,
    sinks,
    storing,
    strings,
)
from assay.scan.engine.frames import Frame, Site, handles
from assay.scan.engine.program import Class
from assay.scan.engine.values import (
    HARMLESS,
    UNKNOWN,
    Callee,
    Value,
    element,
    join,
    join_all,
    named,
    part,
    ruling_out,
    united,
)
from assay.scan.rules import kinds
from assay.scan.rules.sources import FRAMEWORKS
from assay.scan.syntax import nodes as n

MAX_NAMESAKES = 3
MAX_STACK_BY_NAME = 5

# They call the function that they are given with what a client sends.
_SERVERS = ("gradio.", "websockets.serve", "websockets.asyncio.server.serve", "asyncio.start_server")
_READS = ("read", "readline", "readlines", "group", "groups", "groupdict", "getvalue", "text", "json")
_COMMON_METHODS = frozenset(name for kind in (str, list, dict, set, bytes) for name in dir(kind)) | frozenset(
    [
        "read",
        "write",
        "close",
        "open",
        "send",
        "save",
        "delete",
        "execute",
        "filter",
        "all",
        "first",
        "run",
        "start",
        "load",
        "put",
        "post",
    ]
)


@handles(n.Call)
def call(frame: Frame, node: n.Call) -> Value:
    written, routes = node.callee, len(frame.run.routes)
    site = Site(node, [])
    if type(written) is n.Attribute:
        receiver = site.receiver = frame.evaluate(written.base)
        site.method = written.name
        is_plain = receiver.cls is None and (receiver.taints or receiver.kind in ("list", "dict"))
        callee = UNKNOWN if is_plain else members.attribute(frame, receiver, written.name, written)
        site.name = (callee.kind[:3] != "req" and callee.name) or f"{receiver.name or '?'}.{written.name}"
    else:
        callee = frame.evaluate(written)
        site.name = callee.name
    _arguments(frame, node, site)
    if callee.about and callee.about[0] == "keywords":  # from `functools.partial`
        site.keywords = callee.about[1] | site.keywords
    last = site.name.rpartition(".")[2]
    if frame.is_entry:
        settings.called(frame, site, last)
    if last in routing.CALLS and routing.is_router(site, last):
        return routing.constructed(frame, site, last)
    if last in routing.CALLS and frame.is_entry and (result := routing.called(frame, site, last, routes)):
        return result
    if frame.is_entry and site.name.startswith(_SERVERS):
        entries.enter_callbacks(frame, site)
    return apply(frame, callee, site, last)


def _arguments(frame: Frame, node: n.Call, site: Site) -> None:
    for argument in node.arguments:
        value = frame.evaluate(argument)
        if type(argument) is n.Starred and containers.is_exact(value) and not site.more:
            site.arguments += value.members()
        elif type(argument) is n.Starred or site.more:
            each = element(value) if type(argument) is n.Starred else value
            site.more = join(site.more, each) if site.more else each
        else:
            site.nodes[len(site.arguments)] = argument
            site.arguments.append(value)
    for keyword in node.keywords:
        value = frame.evaluate(keyword.value)
        if keyword.name:
            site.keywords[keyword.name], site.nodes[keyword.name] = value, keyword.value
            if value.deep:
                sinks.named_secret(frame, keyword.name, value, keyword)
            continue
        site.keywords |= {key: item for key, item in (value.items or {}).items() if isinstance(key, str)}
        if value.taints or value.rest or value.items is None:
            site.more_named = value.but(items=None) if value.items else value


def apply(frame: Frame, callee: Value, site: Site, last: str) -> Value:
    """What the rules say of a function counts for more than its source, even where that is scanned."""
    catalog, name = frame.analysis.catalog, site.name
    if last in pages.RENDERERS and any(value.hot for value in site.values()):
        pages.rendered(frame, site, last)
    if last == "set_cookie" and (content := site.get(1, "value")):
        sinks.named_secret(frame, "cookie", content, site.node)
    if last in contents.WRITERS and frame.run.has_input:
        contents.note_writing(frame, site, last)
    if callee.targets and _is_open_unpickler(frame, callee):
        site.name, last = "pickle.Unpickler", "Unpickler"
    if last in catalog.sinks.by_last and sinks.called(frame, site, scanned=bool(callee.targets)):
        return library.after_sink(frame, site, last)
    if callee.about and callee.about[0] == "reader":
        return _read(frame, callee, site)
    if last in catalog.sources.by_last and (found := catalog.sources.find(name)):
        return frame.source(site.node, name + frame.unique(site.node), f"input comes from `{last}`", found[0])
    if last in catalog.validators.by_last and (found := catalog.validators.find(name)):
        return guards.test(ruling_out(site.get(0, "url") or UNKNOWN, found[0]))
    if last in catalog.sanitizers.by_last and (found := catalog.sanitizers.find(name)):
        return library.converted(site, found[0])
    models = library.MODELS.find(name) if last in library.MODELS.by_last else None
    if models and (not callee.targets or name.partition(".")[0] in FRAMEWORKS):
        return models[0](frame, site)
    if callee.targets:
        if site.method == "apply_async":
            site = library.spread(site, site.get(0, "args"), site.get(1, "kwargs"))
        return calls.call_targets(frame, callee, site)
    if callee.cls and (invoke := members.attribute(frame, callee, "__call__", _nowhere(site))).targets:
        return calls.call_targets(frame, invoke, site)
    if site.receiver and (result := _builtin_method(frame, site, site.receiver)):
        return result
    return _unseen(frame, callee, site, last)


def _is_open_unpickler(frame: Frame, callee: Value) -> bool:
    """A subclass is safe only if it says which classes may be loaded."""
    cls, names = callee.targets[0], frame.analysis.names
    return (
        isinstance(cls, Class)
        and "pickle" in cls.module.packages
        and names.lineage(cls).has("pickle.Unpickler", "pickle._Unpickler")
        and not names.in_class(cls, "find_class").value
    )


def _read(frame: Frame, reader: Value, site: Site) -> Value:
    """`request.get_json()` gives all of its input, and `self.get_argument("q")` one member."""
    key = site.get(0)
    if not key or isinstance(key.const, int):
        return reader.but(about=None)
    member = part(reader.taints, f"[{key.const!r}]" if key.string else frame.unique(site.node))
    return members.keyed(frame, reader, key, member, site.node)


def _nowhere(site: Site) -> n.Attribute:
    return n.Attribute(site.node.start, site.node.end, site.node, "")


def _builtin_method(frame: Frame, site: Site, receiver: Value) -> Value | None:
    if receiver.taints and (result := guards.method(site, receiver)):
        return result
    if result := objects.method(frame, site, receiver):
        return result
    is_foreign = receiver.name and not receiver.kind and not receiver.taints
    if not is_foreign and (result := strings.method(frame, site, receiver)):
        return result
    if receiver.name.endswith("Markup()"):  # It escapes what is put into it.
        return receiver
    if is_foreign and site.method in ("format", "replace", "join") and any(v.deep for v in site.values()):
        return strings.method(frame, site, receiver)  # A constant that is defined out of sight.
    if is_foreign or not (receiver.kind or receiver.hot or any(value.hot for value in site.arguments)):
        return None
    if not receiver.kind and not receiver.hot and site.method not in ("append", "extend", "get"):
        return None
    suffix = expressions.key_suffix(frame, site.nodes.get(0, site.node))
    if not (change := containers.method(site, receiver, suffix)):
        return None
    result, changed = change
    if changed and isinstance(site.node, n.Call) and isinstance(site.node.callee, n.Attribute):
        storing.write_back(frame, site.node.callee.base, changed)
    if (cast := site.keywords.get("type")) and cast.name in ("int", "float", "bool", "uuid.UUID"):
        return HARMLESS
    key = site.get(0)
    return members.keyed(frame, receiver, key, result, site.node) if key and receiver.about else result


def _unseen(frame: Frame, callee: Value, site: Site, last: str) -> Value:
    given = site.values()
    own = united(callee.taints, site.receiver.taints if site.receiver else ())
    result = named(f"{callee.name}()") if callee.name else UNKNOWN
    if not own and not any(value.hot for value in given):
        return result
    schema = site.receiver.cls if site.receiver and site.method in ("load", "loads") else None
    if schema and frame.analysis.names.lineage(schema).has("Schema"):
        return part(given[0].deep, ".load()").but(kind="dict", about=("fields", schema)) if given else UNKNOWN
    if handed_on := _callbacks(frame, site):
        return handed_on
    if candidates := _candidates(frame, callee, site):
        return join_all(calls.call_function(frame, candidate, site).result for candidate in candidates)
    if own and site.method in ("save", "get_object", "get_user", "get_queryset"):  # A form gives a record.
        return UNKNOWN
    if own:
        return part(own, f".{site.method}()", guessed=site.method not in _READS)
    if calls.LOOKUP.match(last) or ".objects." in site.name:
        for value in given:
            frame.learn(ruling_out(value, kinds.SESSION))
        return result
    guessed = calls.guess(frame, site)
    return guessed.but(name=result.name) if guessed.taints else result


def _callbacks(frame: Frame, site: Site) -> Value | None:
    """`Thread(target=f, args=(x,))`, `pool.submit(f, x)`, `map(f, xs)`: the function gets what follows it."""
    for slot, value in (*enumerate(site.arguments), *site.keywords.items()):
        is_function = any(isinstance(target, Callee) for target in value.targets)
        is_sink = site.method in (
            "submit",
            "run_in_executor",
            "to_thread",
            "add_task",
        ) and frame.analysis.catalog.sinks.find(value.name)
        if not (is_function or is_sink) or slot == "key":
            continue
        if "args" in site.keywords or "kwargs" in site.keywords:
            inner = library.spread(site, site.keywords.get("args"), site.keywords.get("kwargs"))
        else:
            inner = site.shifted(slot + 1 if isinstance(slot, int) else len(site.arguments))
        if "map" in site.name.rpartition(".")[2]:
            inner.arguments = [element(argument) for argument in inner.arguments]
        if any(argument.hot for argument in inner.values()):
            inner.name, alive = value.name, frame.alive
            result = apply(frame, value, inner, value.name.rpartition(".")[2])
            frame.alive = alive
            return Value(kind="list", rest=result) if "map" in site.name.rpartition(".")[2] else result
    return None


def _candidates(frame: Frame, callee: Value, site: Site) -> list[Callee]:
    """What may be meant, when the receiver's class or the function itself is not known."""
    analysis, receiver = frame.analysis, site.receiver
    # An attribute of a library's object may have been put there by the project.
    is_attached = re.search(r"\(\)\.\w+\.\w+$|^request\.\w+\.", callee.name)
    if (callee.name and not is_attached) or (receiver and receiver.taints):
        return []
    if receiver:
        # A guess at the method is not piled on other guesses, far from where they began.
        limit = MAX_STACK_BY_NAME if calls.is_sure(site.values()) else 2
        if site.method in _COMMON_METHODS or receiver.cls or len(frame.run.stack) > limit:
            return []
        analysis.memory.read("", f"method {site.method}")
        found = analysis.names.candidates(analysis.program.methods.get(site.method, []), frame.module.path)
        return [
            Callee(method, () if "staticmethod" in method.decorators else (Value(cls=method.owner),))
            for method in (found if len(found) <= MAX_NAMESAKES else [])
        ]
    # A function out of a table: any that is declared to take this class of object.
    cls = site.arguments[0].cls if site.arguments else None
    if not cls:
        return []
    analysis.memory.read("", f"taker {cls.name}")
    takers = analysis.names.candidates(analysis.program.takers.get(cls.name, []), cls.module.path)
    return [Callee(function) for function in takers if not function.name.startswith("_")]
