"""Assignment. Storing into a member rebinds the variable that holds it."""

from assay.scan.engine import containers, declared, settings, sinks
from assay.scan.engine.frames import Frame
from assay.scan.engine.values import UNKNOWN, Value, constant, element, part
from assay.scan.syntax import nodes as n


def assign(frame: Frame, target: n.Node, value: Value, written: n.Node | None = None) -> None:
    """`written` is the expression that gave the value."""
    if type(target) is n.Name:
        if value.deep:
            sinks.named_secret(frame, target.id, value, target)
            value = frame.noting(value, target, f"is assigned to `{target.id}`")
        frame.variables[target.id] = value
        frame.rebound.add(target.id)
    elif isinstance(target, n.Sequence):
        _unpack(frame, target.items, value)
    elif isinstance(target, n.Starred):
        assign(frame, target.value, Value(kind="list", rest=value))
    elif isinstance(target, n.Attribute | n.Subscript):
        holder = frame.evaluate(target.base)
        key = constant(target.name) if isinstance(target, n.Attribute) else frame.evaluate(target.index)
        sinks.stored(frame, target, holder, key, value, written or target)
        _store(frame, target, holder, key, frame.noting(value, target, "is stored"))
    if written and frame.is_entry:
        settings.assigned(frame, target, value, written)


def write_back(frame: Frame, target: n.Node, value: Value) -> None:
    """The object that an expression names has changed."""
    if isinstance(target, n.Name):
        frame.variables[target.id] = value
    elif isinstance(target, n.Attribute):
        _store(frame, target, _peek(frame, target.base), constant(target.name), value)
    elif isinstance(target, n.Subscript):
        _store(frame, target, _peek(frame, target.base), _peek(frame, target.index), value)


def _peek(frame: Frame, node: n.Node) -> Value:
    """Without making a call a second time."""
    return frame.evaluate(node) if n.dotted(node) or isinstance(node, n.Constant | n.Subscript) else UNKNOWN


def _store(frame: Frame, target: n.Attribute | n.Subscript, holder: Value, key: Value, value: Value) -> None:
    if isinstance(target, n.Attribute):
        write_back(frame, target.base, holder.with_item(f".{target.name}", value))
    else:
        write_back(frame, target.base, containers.stored(holder, key, value))


def _unpack(frame: Frame, targets: list[n.Node], value: Value) -> None:
    items = value.items or {}
    by_position = value.kind in ("list", "tuple") and not any(isinstance(t, n.Starred) for t in targets)
    for position, target in enumerate(targets):
        if by_position and position in items:
            assign(frame, target, items[position])
        elif value.members():
            assign(frame, target, element(value))
        else:
            assign(frame, target, part(value.taints, f"[{position}]"))


def typed(frame: Frame, value: Value, annotation: n.Node) -> Value:
    """An annotation tells the type. It is not enforced, so it makes no input harmless."""
    meant = declared.instance(frame, annotation)
    if value is UNKNOWN:
        return meant.but(items=None) if meant.items else meant
    return (
        value.but(name=meant.name, cls=meant.cls) if meant.cls or (meant.name and not meant.kind) else value
    )
