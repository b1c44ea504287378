"""What annotations and field declarations say of a value."""

from assay.scan.engine import regexes
from assay.scan.engine.frames import Frame, Run
from assay.scan.engine.program import Class
from assay.scan.engine.values import HARMLESS, PLAIN, UNKNOWN, Value, join_all, named
from assay.scan.rules import kinds
from assay.scan.rules.sources import FRAMEWORKS, REQUEST_TYPES
from assay.scan.syntax import nodes as n

# Types that a framework checks before the handler runs, and that leave no room for an attack.
_CLOSED = frozenset(
    [
        "int",
        "float",
        "bool",
        "UUID",
        "UUID4",
        "date",
        "datetime",
        "time",
        "timedelta",
        "Decimal",
        "Literal",
        "PositiveInt",
        "NonNegativeInt",
        "conint",
        "StrictInt",
        "PositiveFloat",
        "Int",
        "Integer",
        "Float",
        "Boolean",
        "Bool",
        "IntegerField",
        "FloatField",
        "DecimalField",
        "BooleanField",
        "DateField",
        "DateTimeField",
        "TimeField",
        "UUIDField",
        "ChoiceField",
        "TypedChoiceField",
        "MultipleChoiceField",
        "SlugField",
        "ModelChoiceField",
        "ModelMultipleChoiceField",
        "PrimaryKeyRelatedField",
        "SelectField",
        "RadioField",
        "IPAddressField",
        "GenericIPAddressField",
        "IPvAnyAddress",
        "IPv4Address",
        "IPv6Address",
    ]
)
_WRAPPERS = ("Optional", "Union", "Annotated", "Final", "ClassVar")
_OPEN = (
    "str",
    "bytes",
    "Any",
    "object",
    "AnyStr",
    "dict",
    "list",
    "Dict",
    "List",
    "tuple",
    "set",
    "Callable",
)


def instance(frame: Frame, annotation: n.Node | None) -> Value:
    """An unknown value of the annotated type. What `Annotated` adds is in its items."""
    if annotation is None:
        return UNKNOWN
    if isinstance(annotation, n.Constant):
        written = annotation.value
        if not isinstance(written, str):
            return HARMLESS
        is_name = all(word.isidentifier() for word in written.split("."))
        return of_type(frame, frame.analysis.names.dotted(frame.module, written)) if is_name else UNKNOWN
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
                return Value(about=("list of", member.cls)) if member.cls else HARMLESS
        return instance(frame, annotation.base)
    last = n.last_name(annotation)
    if last in _CLOSED:
        return HARMLESS
    if last in _OPEN or not last:
        return UNKNOWN
    value = frame.evaluate(annotation)
    return value if isinstance(annotation, n.Call) else of_type(frame, value)


def of_type(frame: Frame, kind: Value) -> Value:
    match kind.about:
        case ("alias", Value() as meant):
            return meant
    if cls := next((target for target in kind.targets if isinstance(target, Class)), None):
        return (
            HARMLESS
            if frame.analysis.names.lineage(cls).has("Enum")
            else Value(cls=cls, name=f"{kind.name}()")
        )
    if kind.name.endswith(REQUEST_TYPES) and kind.name.partition(".")[0] in FRAMEWORKS:
        return Value(name="request", kind="request")
    return named(f"{kind.name}()") if kind.name else UNKNOWN


def of_members(declared: Value) -> tuple[str, Class] | None:
    return declared.about if declared.about and declared.about[0] == "list of" else None


def constraint(*declarations: Value) -> int:
    """What `Query(pattern=...)` and its like rule out."""
    patterns = (value.about[1] for value in declarations if value.about and value.about[0] == "constraint")
    return next((regexes.proved_by(pattern, "search") for pattern in patterns), 0)


def field(frame: Frame, cls: Class, name: str, value: Value) -> Value:
    """Input that was read from a model, a form or a serializer, with what its declaration rules out."""
    if not (found := frame.analysis.names.annotation(cls, name)):
        return value
    module, statement = found
    scope = Frame(Run(frame.analysis), module, None)
    declared = instance(scope, statement.annotation)
    default = scope.evaluate(statement.value) if statement.value else UNKNOWN
    closed = declared.text == PLAIN or n.last_name(statement.value) in _CLOSED
    mask = kinds.INPUT if closed else constraint(declared, default, *declared.members())
    return value.mapped(lambda taint: taint.clearing(mask)).but(cls=declared.cls, about=of_members(declared))
