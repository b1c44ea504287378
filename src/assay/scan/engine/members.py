"""Reading an attribute: of a module, a class, an instance or anything else."""

from assay.scan import vocabulary
from assay.scan.engine import calls, kinds
from assay.scan.engine.frames import Frame, Proxy
from assay.scan.engine.names import Member
from assay.scan.engine.program import Class, Function, Package
from assay.scan.engine.sites import Site
from assay.scan.engine.traits import Guessed, Super
from assay.scan.engine.values import (
    UNKNOWN,
    UNSET,
    Callee,
    Classes,
    Value,
    is_from_unseen_caller,
    join_all,
    named,
    part,
)
from assay.scan.syntax import nodes as n

MAX_OVERRIDES = 8
MAX_SETTERS = 6

_OPAQUE = kinds.OPAQUE | kinds.INSIDE_OPAQUE
_CONTENTS = vocabulary.WORDS["content_attributes"]


def attribute(frame: Frame, base: Value, name: str, node: n.Node) -> Value:
    if base.items and (own := base.items.get(f".{name}")):
        return own
    if isinstance(base.trait, Proxy) and (found := base.trait.read(frame, base, name, node)):
        return found
    if isinstance(base.trait, Classes):
        found = join_all(attribute(frame, base.but(cls=cls, trait=None), name, node) for cls in base.classes)
        return found.but(trait=Guessed()) if found.targets and base.trait.are_guessed else found
    if base.cls and (found := _of_instance(frame, base, base.cls, name, node)):
        return found
    for target in base.targets:
        if isinstance(target, Package):
            return frame.names.member(base, name)
        if isinstance(target, Class):
            member = frame.names.in_class(target, name).value
            if found := modelled(frame, base, name, node):
                return found
            return _bound(member, base, on_class=True) if member else named(f"{base.name}.{name}")
    return _of_foreign(frame, base, name, node)


def _of_foreign(frame: Frame, base: Value, name: str, node: n.Node) -> Value:
    if base.trait and base.taints and (found := base.trait.attribute(part(base.taints, f".{name}"), name)):
        return found
    if found := modelled(frame, base, name, node):
        return found
    if base.taints:
        found = part(base.taints, f".{name}")
        if base.taints[0].safe & _OPAQUE == kinds.OPAQUE and name not in _CONTENTS:
            inside = Value(found.cleared(kinds.INSIDE_OPAQUE))
            return frame.guessing(inside, node, f"may be in `{name}` of what came back", unlikely=True)
        return found
    return frame.names.foreign(f"{base.name}.{name}") if base.name else UNKNOWN


def modelled(frame: Frame, base: Value, name: str, node: n.Node) -> Value | None:
    table = frame.hooks.attribute
    for read in table.find(f"{base.name or '?'}.{name}") if name in table.by_last else ():
        if found := read(frame, base, name, node):
            return found
    return None


def _of_instance(frame: Frame, base: Value, cls: Class, name: str, node: n.Node) -> Value | None:
    lineage = frame.names.lineage(cls)
    if not frame.needs(*lineage.modules):
        return UNKNOWN
    is_super = isinstance(base.trait, Super)
    if isinstance(base.trait, Super):
        member = frame.names.in_class(base.trait.after, name, inherited=True)
    else:
        member = frame.names.in_class(cls, name)
    if member.value and (callee := next((t for t in member.value.targets if isinstance(t, Callee)), None)):
        method = _bound(member.value, base.but(trait=None) if is_super else base, on_class=False)
        if callee.function.decorators & {"property", "cached_property"}:
            return calls.call_targets(frame, method, Site(node, []))
        if frame.run.has_input and calls.is_abstract(callee.function) and not is_super:
            overrides = _overrides(frame, base, cls, callee.function)
            return method.but(targets=overrides or method.targets, trait=Guessed() if overrides[1:] else None)
        return method
    for read in frame.hooks.field:
        if found := read(frame, base, cls, name, node):
            return found
    if base.taints:
        return part(base.taints, f".{name}")
    if found := field(frame, member, name):
        frame.run.has_input = frame.run.has_input or found.tainted
        return found
    return _of_foreign(frame, named(f"{lineage.foreign[-1]}()"), name, node) if lineage.foreign else None


def field(frame: Frame, member: Member, name: str) -> Value | None:
    """What any method may have left in an attribute."""
    values = [member.value] if member.value else []
    for setter in member.setters[:MAX_SETTERS]:
        is_wanted = setter is not frame.function and frame.needs(setter.module)
        summary = frame.names.summary(setter) if is_wanted else None
        own = summary.variables.get("self", UNKNOWN).items if summary else None
        kept = (own or {}).get(f".{name}", UNKNOWN)
        values.append(UNKNOWN if is_from_unseen_caller(kept) else kept)
    joined = join_all(values) if values else None
    # Code outside the class may set it too.
    return joined.but(const=UNSET, text=UNKNOWN.text) if joined and joined.const is None else joined


def _overrides(frame: Frame, base: Value, cls: Class, abstract: Function) -> tuple[Callee, ...]:
    """What a call of an abstract method runs, in the subclasses nearest to it."""
    name = abstract.last_name
    return tuple(
        Callee(method, () if "staticmethod" in method.decorators else (base.but(cls=method.owner),))
        for method in frame.names.methods(name, abstract.module.path, besides=abstract)
        if method.owner and cls in frame.names.lineage(method.owner).classes[1:]
    )[:MAX_OVERRIDES]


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
