"""Assignment. Storing into a member rebinds the variable that holds it."""

from assay.scan.engine import annotations, containers
from assay.scan.engine.frames import Frame
from assay.scan.engine.results import StepKind
from assay.scan.engine.sites import Site, Store
from assay.scan.engine.values import NONE, UNKNOWN, UNSET, Value, constant, element, part
from assay.scan.syntax import nodes as n


def assign(frame: Frame, target: n.Node, value: Value, written: n.Node | None = None) -> None:
    """`written` is the expression that gave the value."""
    if type(target) is n.Name:
        if value.deep:
            frame.naming(target.id, value, target)
            if not (type(written) is n.Name and value.is_mutable):  # Two names for it must hold one value.
                value = frame.noting(value, target, StepKind.ASSIGNMENT, f"is assigned to `{target.id}`")
        frame.variables[target.id] = value
        frame.rebound.add(target.id)
    elif isinstance(target, n.Sequence):
        _unpack(frame, target.items, value)
    elif isinstance(target, n.Starred):
        assign(frame, target.value, Value(kind="list", rest=value))
    elif isinstance(target, n.Attribute | n.Subscript):
        holder = frame.evaluate(target.base)
        key = constant(target.name) if isinstance(target, n.Attribute) else frame.evaluate(target.index)
        if frame.is_entry or frame.run.has_input:
            store = Store(target, holder, key, value, written or target)
            for observe_store in frame.hooks.store:
                observe_store(frame, store)
        if key.const is UNSET:  # Each member may be replaced by a clean one.
            frame.examined(holder, target, f"{n.last_name(target.base)}[...] =")
        if value.deep:
            frame.naming(f"{n.last_name(target.base)} {key.string or ''}".strip(), value, target)
        _store(frame, target, holder, key, frame.noting(value, target, StepKind.STORE, "is stored"))
    if written and frame.is_entry:
        for observe in frame.hooks.assignment:
            observe(frame, target, value, written)


def write_back(frame: Frame, target: n.Node, value: Value) -> None:
    """The object that an expression names has changed."""
    if isinstance(target, n.Name):
        before = frame.variables.get(target.id)
        frame.variables[target.id] = value
        if before and before.is_mutable and value.deep:
            for name, other in frame.variables.items():
                frame.variables[name] = other if other is value else _replaced(other, before, value)
    elif isinstance(target, n.Attribute):
        _store(frame, target, _peek(frame, target.base), constant(target.name), value)
    elif isinstance(target, n.Subscript):
        _store(frame, target, _peek(frame, target.base), _peek(frame, target.index), value)


def _replaced(holder: Value, before: Value, after: Value) -> Value:
    """One object is one value, so a change to it shows under each of its names."""
    if holder is before:
        return after
    if not holder.items or holder.nesting <= before.nesting:
        return holder
    items = {key: _replaced(item, before, after) for key, item in holder.items.items()}
    return holder if items == holder.items else holder.but(items=items)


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
    meant = annotations.instance(frame, annotation)
    if value is UNKNOWN:
        return meant.but(items=None) if meant.items else meant
    return (
        value.but(name=meant.name, cls=meant.cls)
        if meant.cls or (meant.name and not meant.is_carrier)
        else value
    )


def changed_receiver(frame: Frame, site: Site, changed: Value) -> Value:
    """For a method that changes its object, and gives nothing."""
    if site.receiver_node:
        write_back(frame, site.receiver_node, changed)
    return NONE.loose()
