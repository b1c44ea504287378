"""The content type of what a handler object writes, as in Tornado and `http.server`."""

from assay.scan.engine import calls, entries
from assay.scan.engine.frames import Frame, Run
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.program import Class
from assay.scan.engine.sites import Site
from assay.scan.engine.values import UNKNOWN, Callee, Value

hooks = Hooks[Frame]()

# The framework calls them around the handler's method.
_PREPARING = ("set_default_headers", "initialize", "prepare", "finish")


@hooks.intercept("*.{set_header,add_header,send_header}")
def _header(frame: Frame, site: Site) -> None:
    if site.first.text.lower() == "content-type":
        frame.run.content_type = (site.get(1, "value") or UNKNOWN).text


def content_type(frame: Frame, handler: Value) -> str | None:
    """The shape of the one that was set, in this run or else for the whole class."""
    cls = handler.cls
    if frame.run.content_type is not None or not cls:
        return frame.run.content_type
    return frame.names.memory.recall((cls, content_type), lambda: _prepared(frame, cls))


def _prepared(frame: Frame, cls: Class) -> str | None:
    run = Run(frame.run.context)
    run.serves = True
    for name in _PREPARING:
        for target in (frame.names.in_class(cls, name).value or UNKNOWN).targets:
            if isinstance(target, Callee):
                calls.run_body(entries.start(run, target._replace(given=(Value(cls=cls),))))
    return run.content_type
