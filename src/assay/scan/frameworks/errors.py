"""Error handlers, which are given what a handler raises."""

from assay.scan.engine import calls, exceptions
from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.sites import Site
from assay.scan.engine.values import Callee, Value
from assay.scan.frameworks.known import HTML_FRAMEWORKS
from assay.scan.frameworks.requests import REQUEST
from assay.scan.syntax import nodes as n

hooks = Hooks[Frame]()


@hooks.uncaught
def _handled(frame: Frame, error: Value) -> None:
    run = frame.run
    entry, returns_html = run.entry, run.returns_html
    for handler in frame.names.takers("error handler", frame.module.path) if run.serves else ():
        decorators = [node for node in handler.node.decorators if isinstance(node, n.Call)]
        if not any(exceptions.catches(frame, each, error) for node in decorators for each in node.arguments):
            continue
        run.entry, run.returns_html = handler, bool(HTML_FRAMEWORKS & handler.module.packages)
        arguments = [REQUEST, error] if len(handler.node.parameters) > 1 else [error]
        run.stack.append(frame)
        calls.call_function(
            frame, Callee(handler), Site(frame.function.node if frame.function else handler.node, arguments)
        )
        run.stack.pop()
    run.entry, run.returns_html = entry, returns_html
