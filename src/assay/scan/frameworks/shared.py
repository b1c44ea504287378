"""What one handler or hook leaves on Flask's `g` for another."""

from assay.scan.engine import members
from assay.scan.engine.frames import Frame, Proxy
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.results import StepKind
from assay.scan.engine.sites import Store
from assay.scan.engine.values import UNKNOWN, Value, join_all
from assay.scan.syntax import nodes as n

hooks = Hooks[Frame]()


class Namespace(Proxy):
    def read(self, frame: Frame, base: Value, name: str, node: n.Node) -> Value | None:
        setters = frame.names.takers(f"g.{name}", frame.module.path)[: members.MAX_SETTERS]
        summaries = [summary for setter in setters if (summary := frame.names.summary(setter))]
        value = join_all(summary.variables.get(f"g.{name}", UNKNOWN) for summary in summaries)
        frame.run.has_input = frame.run.has_input or bool(value.deep)
        return value if value.deep else None


hooks.values.add("flask.g", Value(name="flask.g", trait=Namespace()))


@hooks.store
def _stored(frame: Frame, store: Store) -> None:
    if isinstance(store.holder.trait, Namespace) and store.value.deep:
        kept = frame.noting(store.value, store.target, StepKind.STORE, "is stored on `g`")
        frame.run.shared[f"g.{store.key.text}"] = kept
