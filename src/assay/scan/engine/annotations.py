"""What annotations say of a value."""

from assay.scan import vocabulary
from assay.scan.engine.frames import Frame
from assay.scan.engine.program import Class
from assay.scan.engine.traits import ListOf, TypeAlias
from assay.scan.engine.values import HARMLESS, PLAIN, UNKNOWN, Value, join_all, named
from assay.scan.syntax import nodes as n

_WRAPPERS = ("Optional", "Union", "Annotated", "Final", "ClassVar")
_OPEN = vocabulary.WORDS["open_types"]


def instance(frame: Frame, annotation: n.Node | None) -> Value:
    """An unknown value of the annotated type. What `Annotated` adds is in its items."""
    if annotation is None:
        return UNKNOWN
    if isinstance(annotation, n.Constant):
        written = annotation.value
        if not isinstance(written, str):
            return HARMLESS
        is_name = all(word.isidentifier() for word in written.split("."))
        return of_type(frame, frame.names.dotted(frame.module, written)) if is_name else UNKNOWN
    if isinstance(annotation, n.Binary):
        return join_all([instance(frame, annotation.left), instance(frame, annotation.right)])
    if isinstance(annotation, n.Subscript):
        outer = n.last_name(annotation.base)
        inner = annotation.index.items if isinstance(annotation.index, n.Sequence) else [annotation.index]
        if outer == "Annotated" and inner:
            extras = {f"#{position}": frame.evaluate(extra) for position, extra in enumerate(inner[1:])}
            return instance(frame, inner[0]).but(items=extras)
        if outer in _WRAPPERS:
            return join_all(instance(frame, option) for option in inner)
        if outer.lower() in ("list", "set", "sequence") and inner:
            member = instance(frame, inner[0])
            if member.text == PLAIN or member.cls:
                return Value(trait=ListOf(member.cls)) if member.cls else HARMLESS
        return instance(frame, annotation.base)
    last = n.last_name(annotation)
    if last in frame.hooks.closed_types:
        return HARMLESS
    if last in _OPEN or not last:
        return UNKNOWN
    value = frame.evaluate(annotation)
    return value if isinstance(annotation, n.Call) else of_type(frame, value)


def of_type(frame: Frame, kind: Value) -> Value:
    if isinstance(kind.trait, TypeAlias):
        return kind.trait.meant
    if cls := next((target for target in kind.targets if isinstance(target, Class)), None):
        return HARMLESS if frame.names.lineage(cls).has("Enum") else Value(cls=cls, name=f"{kind.name}()")
    if known := frame.hooks.instances.find(kind.name):
        return known[0]
    return named(f"{kind.name}()") if kind.name else UNKNOWN


def of_members(declared: Value) -> ListOf | None:
    return declared.trait if isinstance(declared.trait, ListOf) else None
