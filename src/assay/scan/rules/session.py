"""Input that is stored in the session unchecked."""

from assay.scan import vocabulary
from assay.scan.engine import kinds, sinks
from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.sites import Site, Store
from assay.scan.engine.values import UNKNOWN, Value, ruling_out
from assay.scan.rules.model import Rule
from assay.scan.syntax import nodes as n

hooks = Hooks[Frame]()

_GLANCES = vocabulary.WORDS["glances"]

RULE = Rule(
    "PYTHON-TRUST-001",
    "Unchecked input stored in the session",
    501,
    "low",
    "Other code trusts what the session holds. Input that is stored there unchecked gains that trust.",
    "Check the value first, or store what you looked up with it.",
    unsafe="""session["role"] = request.form["role"]""",
    safe="""if request.form["role"] in ("buyer", "seller"):
    session["role"] = request.form["role"]""",
    kind=kinds.SESSION,
    danger="the session",
)


@hooks.store
def _stored(frame: Frame, store: Store) -> None:
    is_session = store.holder.name in ("flask.session", "quart.session", "request.session")
    # A structure is a draft or the state of a flow. What other code trusts is a name, a role or an id.
    if is_session and isinstance(store.target, n.Subscript) and not (store.value.kind or store.value.cls):
        _report(frame, [store.key, store.value], store.target, store.written)


@hooks.intercept("{flask,quart,request}.session.{update,setdefault}")
def _updated(frame: Frame, site: Site) -> None:
    _report(frame, site.values(), site.node, site.node)


def _report(frame: Frame, values: list[Value], node: n.Node, operand: n.Node) -> None:
    stated = Value(tuple(taint for value in values for taint in value.deep if not taint.safe & kinds.OPAQUE))
    sinks.reach(frame, RULE, stated, node, operand, doubt="what the session is trusted with was not seen")


@hooks.condition
def _looked_at(frame: Frame, node: n.Node) -> None:
    """Input that other code has looked at, as a login does, is not stored unchecked."""
    for call in n.walk(node) if frame.module.is_web and b"session" in frame.module.vocabulary else ():
        if isinstance(call, n.Call) and n.last_name(call) not in _GLANCES:
            for argument in (*call.arguments, *(keyword.value for keyword in call.keywords)):
                if isinstance(argument, n.Name):
                    frame.learn(ruling_out(frame.variables.get(argument.id, UNKNOWN), kinds.SESSION))
