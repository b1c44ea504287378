"""Functions that a library calls later, with arguments that it is given now."""

from assay.scan.engine import calls, dispatch, members
from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.sites import Site
from assay.scan.engine.values import NONE, UNKNOWN, Callee, Target, Value, element, listed
from assay.scan.syntax import nodes as n

hooks = Hooks[Frame]()

_EXECUTORS = ("submit", "run_in_executor", "to_thread", "add_task")


def _spread(site: Site, arguments: Value | None, keywords: Value | None) -> Site:
    """The call that is made later with `args=` and `kwargs=`."""
    later = Site(site.node, list((arguments.items or {}).values()) if arguments else [])
    later.keywords = (
        {key: item for key, item in (keywords.items or {}).items() if isinstance(key, str)}
        if keywords
        else {}
    )
    return later


def _call(frame: Frame, function: Value, site: Site) -> Value:
    site.callee, site.name, alive = function, function.name, frame.alive
    result = dispatch.apply(frame, site)
    frame.alive = alive
    return result


@hooks.unseen_call
def _callback(frame: Frame, site: Site) -> Value | None:
    """`Thread(target=f, args=(x,))`, `pool.submit(f, x)`: the function gets what follows it."""
    for slot, value in (*enumerate(site.arguments), *site.keywords.items()):
        if value.cls and value.deep and site.method in _EXECUTORS:
            invoke = members.attribute(frame, value, "__call__", site.node)
            if invoke.targets:
                return _call(frame, invoke, site.shifted(slot + 1 if isinstance(slot, int) else 0))
        is_function = any(isinstance(target, Callee) for target in value.targets)
        is_sink = (site.method in _EXECUTORS or slot == "target") and frame.hooks.sink.find(value.name)
        if not (is_function or is_sink) or slot == "key":
            continue
        if "args" in site.keywords or "kwargs" in site.keywords:
            inner = _spread(site, site.keywords.get("args"), site.keywords.get("kwargs"))
        else:
            inner = site.shifted(slot + 1 if isinstance(slot, int) else len(site.arguments))
        if maps := "map" in site.last:
            inner.arguments = [element(argument) for argument in inner.arguments]
        bound = (each for target in value.targets if isinstance(target, Callee) for each in target.given)
        if any(argument.deep for argument in bound) or any(argument.tainted for argument in inner.values()):
            result = _call(frame, value, inner)
            return Value(kind="list", rest=result) if maps else result
    return None


@hooks.model("map")
def _mapped(frame: Frame, site: Site) -> Value:
    inner = Site(site.node, [element(value) for value in site.arguments[1:]])
    return listed([], rest=_call(frame, site.first, inner))


def _as_a_task(target: Target) -> Target:
    """With `bind=True`, Celery passes the task itself first."""
    if isinstance(target, Callee) and b"bind=True" in target.function.text.partition(b"def ")[0]:
        return target._replace(given=(UNKNOWN,))
    return target


@hooks.attribute("*.{delay,apply_async,s,si,remote,send,__wrapped__}")
def _task(frame: Frame, base: Value, name: str, node: n.Node) -> Value | None:
    """A task queue's ways of calling a function."""
    if not any(isinstance(target, Callee) for target in base.targets):
        return None
    base = base.but(targets=tuple(_as_a_task(target) for target in base.targets))
    return base.but(name=f"{base.name}.{name}") if name == "apply_async" else base


@hooks.intercept("*.apply_async")
def _queued(frame: Frame, site: Site) -> Value | None:
    later = _spread(site, site.get(0, "args"), site.get(1, "kwargs"))
    return calls.call_targets(frame, site.callee, later) if site.callee.targets else None


@hooks.model("*.start")
def _started(frame: Frame, site: Site) -> Value | None:
    thread = site.receiver or UNKNOWN
    if not (
        thread.cls and thread.deep and frame.names.lineage(thread.cls).has("Thread", "Process", "Greenlet")
    ):
        return None
    _call(frame, members.attribute(frame, thread, "run", site.node), Site(site.node, []))
    return NONE.loose()
