"""Reading an attribute: of a request, a module, an instance or anything else."""

import re

from assay.scan.engine import calls, declared, guards
from assay.scan.engine.frames import Frame, Site
from assay.scan.engine.program import Class, Function, Package
from assay.scan.engine.values import HARMLESS, PATH, UNKNOWN, Callee, Value, constant, named, part, ruling_out
from assay.scan.rules import kinds
from assay.scan.rules.sources import CONSTANTS, REQUEST_MEMBERS, SERVER_MEMBERS
from assay.scan.syntax import nodes as n

MAX_OVERRIDES = 8

_MAPPINGS = (
    "json",
    "get_json",
    "form",
    "args",
    "GET",
    "POST",
    "query_params",
    "values",
    "json_body",
    "media",
)
_ALPHABETS = {f"string.{name}": "a0" for name in ("ascii_letters", "ascii_lowercase", "digits", "hexdigits")}
_OWN_ADDRESS = ("path", "full_path", "path_info", "base_url")


def attribute(frame: Frame, base: Value, name: str, node: n.Attribute) -> Value:
    if base.items and (own := base.items.get(f".{name}")):
        return own
    if base.kind[:3] == "req":
        return _of_request(frame, base, name, node)
    if base.cls and (found := _of_instance(frame, base, base.cls, name, node)):
        return found
    for target in base.targets:
        if isinstance(target, Package):
            return frame.analysis.names.member(base, name)
        if isinstance(target, Class):
            member = frame.analysis.names.in_class(target, name).value
            return _bound(member, base, on_class=True) if member else named(f"{base.name}.{name}")
        if name in ("delay", "apply_async", "s", "si", "remote", "send", "__wrapped__"):  # Task queues.
            return base
    if base.taints:
        return _of_input(base, name)
    is_module = base.name and "(" not in base.name and not base.name.startswith("request.")
    if name == "request" and not is_module and not frame.analysis.knows(f"{base.name}.request"):
        return Value(name="request", kind="request?")
    return _of_foreign(frame, base.name, name, node) if base.name else UNKNOWN


def _of_foreign(frame: Frame, holder: str, name: str, node: n.Node) -> Value:
    dotted, catalog = f"{holder}.{name}", frame.analysis.catalog
    if name in catalog.sources.by_last and (found := catalog.sources.find(dotted)):
        return frame.source(node, dotted, f"input comes from `{name}`", found[0]).but(about=("reader", None))
    if holder == "flask.g" and (kept := frame.analysis.names.on_g(frame.module, name)):
        frame.run.has_input = True
        return kept
    if name == "request":
        return frame.analysis.names.foreign(dotted)
    if dotted in CONSTANTS or dotted in _ALPHABETS:
        return constant(CONSTANTS.get(dotted) or _ALPHABETS[dotted], False)
    return named(PATH if holder == PATH and name == "parent" else dotted)


def _of_request(frame: Frame, request: Value, name: str, node: n.Node) -> Value:
    members = REQUEST_MEMBERS if request.kind == "request" else SERVER_MEMBERS
    if name not in members or (name in _OWN_ADDRESS and frame.run.fixed_path):
        return named(f"request.{name}")
    value = frame.source(node, f"request.{name}", f"input comes from `request.{name}`", members[name])
    return value.but(kind="dict" if name in _MAPPINGS else "", about=("reader", name))


def _of_input(base: Value, name: str) -> Value:
    value = part(base.taints, f".{name}")
    match base.about, name:
        case ("url", url), "netloc" | "hostname" | "host":
            return value.but(about=("host", url))
        case ("url", url), "scheme":
            return Value(tuple(taint.clearing(kinds.INPUT) for taint in value.taints), about=("scheme", url))
        case ("url", _), "path" | "query" | "fragment":
            return value.mapped(lambda taint: taint.clearing(kinds.SSRF))
        case ("host", url), "is_private" | "is_global":
            public = ruling_out(url, kinds.SSRF)
            return guards.test(public) if name == "is_global" else guards.test({}, public)
    if (
        name in ("port", "size", "content_length", "year", "month", "day", "errors", "pk", "id")
        and base.taints[0].guessed
    ):
        return HARMLESS
    if base.name == PATH:
        if name == "name":
            return Value(base.cleared(kinds.PATH))
        if name in ("stem", "suffix"):
            return Value(value.cleared(kinds.PATH))
        if name in ("parents", "parts"):
            return value.but(about=(name, base))
        return Value(base.taints, name=PATH, about=("ancestor", base)) if name == "parent" else value
    return value


def _of_instance(frame: Frame, base: Value, cls: Class, name: str, node: n.Node) -> Value | None:
    names = frame.analysis.names
    lineage = names.lineage(cls)
    if not frame.needs(*lineage.modules):
        return UNKNOWN
    member = names.in_class(cls, name, inherited=base.about == ("super", None))
    if member.value and (callee := next((t for t in member.value.targets if isinstance(t, Callee)), None)):
        method = _bound(member.value, base.but(about=None) if base.about else base, on_class=False)
        if callee.function.decorators & {"property", "cached_property"}:
            return calls.call_targets(frame, method, Site(node, []))
        if frame.run.has_input and calls.is_abstract(callee.function) and not base.about:
            return method.but(targets=_overrides(frame, base, cls, callee.function) or method.targets)
        return method
    if base.taints:
        value = part(base.taints, f".{name}")
        if name in ("cleaned_data", "validated_data", "data"):
            return value.but(kind="dict", about=("fields", cls))
        return _validated(frame, cls, name, value, node)
    if frame.analysis.library_code and not member.setters and _is_callers_field(frame, cls, name):
        note = f"input comes from the caller as `{cls.name}.{name}`"
        given = frame.source(node, f"{cls.name}.{name}", note, kinds.WHOLE | kinds.SESSION)
        return declared.field(frame, cls, name, given)
    if name == "request" and (cls.module.is_web or lineage.has("View", "Handler", "ViewSet")):
        if not lineage.has("BaseRequestHandler", "StreamRequestHandler"):
            return Value(name="request", kind="request")
    elif name in ("cleaned_data", "validated_data") and lineage.has("Form", "Serializer"):
        value = frame.source(node, f"{cls.name}.{name}", f"input comes from `{name}`")
        return value.but(kind="dict", about=("fields", cls))
    elif name == "kwargs" and lineage.has("View", "ViewSet"):
        return frame.source(node, "view.kwargs", "input comes from the URL").but(kind="dict")
    for ancestor in lineage.bases:
        dotted, catalog = f"{ancestor}().{name}", frame.analysis.catalog
        if name in catalog.sources.by_last and catalog.sources.find(dotted):
            return _of_foreign(frame, f"{ancestor}()", name, node)
    if found := names.field(member, name, frame):
        frame.run.has_input = frame.run.has_input or found.hot
        return None if name == "request" and not found.hot else found
    return (
        _of_foreign(frame, f"{lineage.foreign[-1]}()", name, node)
        if lineage.foreign and name != "request"
        else None
    )


def _overrides(frame: Frame, base: Value, cls: Class, abstract: Function) -> tuple[Callee, ...]:
    """What a call of an abstract method runs, in the subclasses nearest to it."""
    analysis, own = frame.analysis, (abstract.module.path, abstract.name)
    name = abstract.name.rpartition(".")[2]
    analysis.memory.read("", f"method {name}")
    namesakes = [entry for entry in analysis.program.methods.get(name, ()) if entry != own]
    return tuple(
        Callee(method, () if "staticmethod" in method.decorators else (base.but(cls=method.owner),))
        for method in analysis.names.candidates(namesakes, abstract.module.path)
        if method.owner and cls in analysis.names.lineage(method.owner).classes[1:]
    )[:MAX_OVERRIDES]


def _is_callers_field(frame: Frame, cls: Class, name: str) -> bool:
    """A public dataclass or model takes its fields from whoever makes one."""
    names = frame.analysis.names
    if cls.name.startswith("_") or name.startswith("_") or name.isupper() or cls.module.is_test:
        return False
    is_record = cls.name in cls.module.outline["decorators"] or names.lineage(cls).has(
        "BaseModel", "NamedTuple"
    )
    return is_record and name in names.fields(cls)


def _validated(frame: Frame, cls: Class, name: str, value: Value, node: n.Node) -> Value:
    """A field of a model or serializer, after its declaration and the class's own validators."""
    value, module = declared.field(frame, cls, name, value), cls.module
    if not value.deep or module.packages.isdisjoint(("pydantic", "rest_framework")):
        return value
    frame.analysis.memory.read(module.path)
    decorator = re.compile(rf"""@[\w.]*validator\([^)]*["']{re.escape(name)}["']""".encode())
    for qualified, start, end in module.outline["functions"]:
        if qualified.rpartition(".")[0] != cls.name:
            continue
        function = module.function(qualified, start, end)
        if qualified.endswith(f".validate_{name}") or decorator.search(function.text):
            outcome = calls.call_function(frame, Callee(function, (Value(cls=cls),)), Site(node, [value]))
            value = outcome.result.knowing(outcome.facts)
    return value


def _bound(member: Value, holder: Value, *, on_class: bool) -> Value:
    if not any(isinstance(target, Callee) for target in member.targets):
        return member
    targets = []
    for target in member.targets:
        if isinstance(target, Callee) and "staticmethod" not in target.function.decorators:
            if "classmethod" in target.function.decorators:
                target = target._replace(
                    given=(holder if on_class or not holder.cls else Value(targets=(holder.cls,)),)
                )
            elif not on_class:
                target = target._replace(given=(holder,))
        targets.append(target)
    return Value(name=member.name, targets=tuple(targets))


def keyed(frame: Frame, holder: Value, key: Value, found: Value, node: n.Node) -> Value:
    """Some members of a request's mappings are set by the server, and some of a form's are checked."""
    name = key.string or ""
    match holder.about:
        case ("fields", Class() as cls):
            return _validated(frame, cls, name, found, node)
        case ("reader", "META" | "environ") if name and not name.startswith(
            ("HTTP_", "QUERY", "PATH", "wsgi.in")
        ):
            return UNKNOWN
        case ("reader", "META" | "environ" | "headers") if name.lower().endswith(("referer", "host")):
            return found.mapped(lambda taint: taint.clearing(kinds.REDIRECT))
    return found
