"""Python's built-in functions, and those of the standard library that shape calls and containers."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce

from assay.scan.engine import calls, containers, guards, kinds, strings
from assay.scan.engine.frames import Frame, Proxy
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.program import Class
from assay.scan.engine.sites import Site
from assay.scan.engine.traits import BoundKeywords, Super, Tests
from assay.scan.engine.values import (
    HARMLESS,
    NONE,
    UNKNOWN,
    UNSET,
    Callee,
    Value,
    both,
    constant,
    element,
    join_all,
    listed,
    part,
    ruling_out,
)
from assay.scan.libraries import behaviours

hooks = Hooks[Frame]()

_CLOSED_CLASSES = ("int", "float", "bool", "uuid.UUID")


@hooks.override("str")
def _string(frame: Frame, site: Site) -> Value:
    if site.first.string is not None:
        return site.first
    text = behaviours.converted(kinds.NOSQL, frame, site)
    return text.but(trait=site.first.trait) if site.first.trait and site.first.deep else text


@hooks.model("len")
def _length(frame: Frame, site: Site) -> Value:
    text = site.first.string
    return behaviours.harmless(frame, site) if text is None else constant(len(text), site.first.firm)


@hooks.model("bool")
def _truth(frame: Frame, site: Site) -> Value:
    return guards.negated(guards.negated(site.first))


@hooks.model("next min max")
def _one(frame: Frame, site: Site) -> Value:
    return (
        element(site.first) if len(site.arguments) == 1 or site.name == "next" else join_all(site.arguments)
    )


@hooks.model("shlex.split")
def _words(frame: Frame, site: Site) -> Value:
    each = behaviours.parsed(frame, site)
    return (strings.words(site.first, each) or listed([], rest=each)) if each.deep else UNKNOWN


@hooks.model("*.get *.getlist")
def _converted_member(frame: Frame, site: Site) -> Value | None:
    """`request.args.get("page", type=int)`"""
    return HARMLESS if site.keywords.get("type", UNKNOWN).name in _CLOSED_CLASSES else None


@hooks.model("isinstance")
def _is_instance(frame: Frame, site: Site) -> Value:
    types = site.arguments[1].members() or [site.arguments[1]] if len(site.arguments) == 2 else [UNKNOWN]
    closed = all(kind.name in _CLOSED_CLASSES for kind in types)
    return guards.test(
        ruling_out(
            site.first, kinds.INPUT if closed else kinds.NOSQL * all(kind.name == "str" for kind in types)
        )
    )


@hooks.model("*.issuperset")
def _holds_all(frame: Frame, site: Site) -> Value | None:
    is_fixed = site.receiver and not site.receiver.deep
    return guards.test(ruling_out(element(site.first), kinds.INPUT)) if is_fixed else None


@hooks.model("all any")
def _quantified(frame: Frame, site: Site) -> Value:
    if not isinstance(site.first.trait, Tests):
        return HARMLESS
    true, false = site.first.trait.proof
    return guards.test(true) if site.name == "all" else guards.test({}, false)


@hooks.model("list tuple set frozenset sorted reversed collections.deque {queue,asyncio}.Queue")
def _collected(frame: Frame, site: Site) -> Value:
    if not site.arguments:
        return listed([])
    first = site.arguments[0]
    keeps_order = site.name in ("list", "tuple") and first.kind in ("list", "tuple")
    return first.but(kind=site.name) if keeps_order else containers.unordered(first)


@hooks.model("dict collections.{OrderedDict,defaultdict}")
def _dictionary(frame: Frame, site: Site) -> Value:
    first = site.arguments[0] if site.arguments else UNKNOWN
    if first.trait and len(site.values()) == 1:
        return first.but(kind="dict")
    given = Value(first.deep) if first.kind in ("list", "tuple") else first
    return containers.updated(
        containers.updated(Value(kind="dict", items=site.keywords), given), site.more_named or UNKNOWN
    )


@hooks.model("enumerate zip")
def _paired(frame: Frame, site: Site) -> Value:
    each = [element(argument) for argument in site.arguments]
    return listed([], rest=listed([HARMLESS, *each[:1]] if site.name == "enumerate" else each, "tuple"))


@hooks.model("filter")
def _filtered(frame: Frame, site: Site) -> Value:
    mask = kinds.ALPHANUMERIC if site.first.name in ("str.isalnum", "str.isdigit", "str.isalpha") else 0
    return listed([], rest=element(site.get(1) or UNKNOWN).mapped(lambda taint: taint.clearing(mask)))


@hooks.model("super")
def _super(frame: Frame, site: Site) -> Value:
    owner = frame.function.owner if frame.function else None
    own = frame.variables.get("self", UNKNOWN)
    return own.but(cls=own.cls or owner, trait=Super(owner), name="") if owner else UNKNOWN


@hooks.model("functools.partial")
def _partial(frame: Frame, site: Site) -> Value:
    bound = (
        t._replace(given=(*t.given, *site.arguments[1:])) for t in site.first.targets if isinstance(t, Callee)
    )
    name = "" if site.arguments[1:] else site.first.name
    return Value(targets=tuple(bound), name=name, trait=BoundKeywords(site.keywords))


@hooks.model("typing.cast")
def _type_cast(frame: Frame, site: Site) -> Value:
    return site.get(1) or UNKNOWN


@hooks.model("shutil.which")
def _program(frame: Frame, site: Site) -> Value:
    return site.first.but(const=UNSET)


@hooks.construction
def _enumerated(frame: Frame, cls: Class, site: Site) -> Value | None:
    if not (any(value.tainted for value in site.values()) and frame.names.lineage(cls).has("Enum")):
        return None
    frame.examined(site.first, site.node, cls.name)
    frame.learn(reduce(both, (guards.proved(value)[1] for value in site.values())))
    return HARMLESS


@dataclass(frozen=True)
class RecordType(Proxy):
    fields: list[str]

    def call(self, frame: Frame, site: Site) -> Value:
        given = (*zip(self.fields, site.arguments, strict=False), *site.keywords.items())
        spread = join_all(value for value in (site.more, site.more_named) if value)
        return _with_fields(part(spread.deep, frame.unique(site.node)), given)


def _with_fields(record: Value, fields: Iterable[tuple[str, Value]]) -> Value:
    for name, value in fields:
        record = record.with_item(f".{name}", value)
    return record


@hooks.model("collections.namedtuple")
def _record_type(frame: Frame, site: Site) -> Value:
    listed_fields = site.get(1, "field_names") or UNKNOWN
    written = " ".join(field.text for field in listed_fields.members() or [listed_fields])
    return Value(trait=RecordType(written.replace(",", " ").split()))


@hooks.model("types.SimpleNamespace argparse.Namespace")
def _namespace(frame: Frame, site: Site) -> Value:
    return RecordType([]).call(frame, site)


@hooks.model("*._replace dataclasses.replace")
def _replaced(frame: Frame, site: Site) -> Value:
    record = site.receiver if site.last == "_replace" else site.first
    return _with_fields(record or UNKNOWN, site.keywords.items())


@hooks.unseen_call
def _exception(frame: Frame, site: Site) -> Value | None:
    """Its message is what it was given."""
    own = site.receiver or UNKNOWN
    if site.name.isidentifier() and site.name.endswith(("Error", "Exception")):
        return calls.given_input(frame, site).but(name=f"{site.name}()")
    if site.method == "__init__" and own.cls and frame.names.lineage(own.cls).has("Error", "Exception"):
        frame.variables["self"] = own.but(trait=None).with_item(".args", listed(site.arguments, "tuple"))
        return NONE.loose()
    return None


@hooks.model("copy.{copy,deepcopy}")
def _copied(frame: Frame, site: Site) -> Value:
    return site.first.but()


@hooks.model("contextvars.ContextVar")
def _context_variable(frame: Frame, site: Site) -> Value:
    return listed([])  # of all that it may have been set to
