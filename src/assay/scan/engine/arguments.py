"""Binding a call's arguments to a function's parameters."""

from assay.scan.engine import containers, storing
from assay.scan.engine.frames import Frame, Proxy
from assay.scan.engine.sites import Site
from assay.scan.engine.values import UNKNOWN, UNSET, Callee, Value, constant, join, listed
from assay.scan.syntax import nodes as n


def bind(frame: Frame, callee: Callee, site: Site) -> tuple[dict[str, Value], dict[str, n.Node]]:
    """Each parameter's value, and the expression that gave it."""
    positional = [*callee.given, *site.arguments]
    keywords, arguments, slots = dict(site.keywords), dict[str, Value](), dict[str, n.Node]()
    scope = Frame(frame.run, callee.function.module, None, callee.scope)
    for position, parameter in enumerate(callee.function.node.parameters):
        name, kind = parameter.name, parameter.kind
        slot: int | str = name
        if kind == "*":
            value = listed(positional[position:], "tuple", site.more)
        elif kind == "**":
            value = containers.updated(Value(kind="dict", items=keywords), site.more_named or UNKNOWN)
        elif not kind and position < len(positional):
            value, slot = positional[position], position - len(callee.given)
        elif name in keywords:
            value = keywords.pop(name)
        else:
            value = scope.evaluate(parameter.default).loose() if parameter.default else UNKNOWN
            if site.more_named:
                value = join(value, _from_mapping(frame, site, site.more_named, constant(name)))
            if site.more and not kind:
                value = join(value, site.more)
        if parameter.annotation and not (value.name or value.cls or value.kind) and value.const is UNSET:
            value = storing.typed(scope, value, parameter.annotation)
        arguments[name] = value
        if slot == -1 and (base := site.receiver_node):
            slots[name] = n.Name(base.start, base.end, "self") if n.last_name(base) == "super" else base
        elif slot in site.nodes:
            slots[name] = site.nodes[slot]
    return arguments, slots


def _from_mapping(frame: Frame, site: Site, mapping: Value, key: Value) -> Value:
    found = containers.item(mapping, key, "")
    return mapping.trait.keyed(frame, key, found, site.node) if isinstance(mapping.trait, Proxy) else found
