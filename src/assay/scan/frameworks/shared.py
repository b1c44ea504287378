"""What a hook or a factory leaves for handlers, on Flask's `g`, on a `state`, or on the application."""

from dataclasses import dataclass

from assay.scan.engine import members
from assay.scan.engine.frames import Frame, Proxy
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.results import StepKind
from assay.scan.engine.sites import Store
from assay.scan.engine.values import UNKNOWN, Value, is_from_unseen_caller, join_all
from assay.scan.syntax import nodes as n

hooks = Hooks[Frame]()

# By the last name of the holder, as it is written.
_HOLDERS = {
    "g": "g",
    "state": "state",
    "app": "app",
    "current_app": "app",
    "config": "config",
    "extensions": "extensions",
}


@dataclass(frozen=True)
class Namespace(Proxy):
    holder: str

    def read(self, frame: Frame, base: Value, name: str, node: n.Node) -> Value | None:
        if self.holder == "app" and name in ("config", "extensions"):
            return Value(name=f"{base.name}.{name}", trait=Namespace(name))
        key = f"{self.holder}.{name}"
        nearby = frame.names.takers(key, frame.module.path)
        setters = ([each for each in nearby if each.module is frame.module] or nearby)[: members.MAX_SETTERS]
        summaries = [summary for setter in setters if (summary := frame.names.summary(setter))]
        kept = [summary.variables[key] for summary in summaries if key in summary.variables]
        value = frame.run.shared.get(key) or join_all(kept)
        frame.run.has_input = frame.run.has_input or bool(value.deep)
        return None if value is UNKNOWN else value

    def keyed(self, frame: Frame, key: Value, found: Value, node: n.Node) -> Value:
        return (key.string and self.read(frame, UNKNOWN, key.string, node)) or found


hooks.values.add("{flask,quart}.g", Value(name="flask.g", trait=Namespace("g")))
hooks.values.add("{flask,quart}.current_app", Value(name="flask.current_app", trait=Namespace("app")))


@hooks.attribute("request.{app,state} request.app.state {fastapi.FastAPI,starlette.*.Starlette}().state")
def _holder(frame: Frame, base: Value, name: str, node: n.Node) -> Value:
    return Value(name=f"{base.name}.{name}", trait=Namespace(name))


@hooks.store
def _stored(frame: Frame, store: Store) -> None:
    holder, value = _HOLDERS.get(n.last_name(store.target.base)), store.value
    if store.holder.is_carrier and value.deep:  # As middleware does.
        holder = "request"
    if (
        holder
        and not is_from_unseen_caller(value)
        and (value.deep or value.cls or value.targets or value.name.endswith(")"))
    ):
        kept = frame.noting(value, store.target, StepKind.STORE, f"is stored on `{holder}`")
        frame.run.shared[f"{holder}.{store.key.text}"] = kept
