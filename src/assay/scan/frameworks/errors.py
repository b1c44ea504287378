"""Error handlers, which are given what a handler raises."""

from collections.abc import Iterator

from assay.scan.engine import calls, exceptions
from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.program import Function
from assay.scan.engine.sites import Site
from assay.scan.engine.values import Callee, Value
from assay.scan.frameworks.known import HTML_FRAMEWORKS
from assay.scan.frameworks.requests import REQUEST
from assay.scan.syntax import nodes as n
from assay.scan.syntax.outline import REGISTERED_ERROR_HANDLER

hooks = Hooks[Frame]()


def _handled_classes(handler: Function) -> Iterator[n.Node]:
    for decorator in handler.node.decorators:
        yield from decorator.arguments if isinstance(decorator, n.Call) else ()
    for cls, name in REGISTERED_ERROR_HANDLER.findall(handler.module.source.data):
        if name.decode() == handler.last_name:
            yield n.Name(0, 0, cls.decode().rpartition(".")[2])


def _handlers(frame: Frame) -> Iterator[Callee]:
    """Also those that an application factory defines."""
    for function in frame.names.takers("error handler", frame.module.path):
        yield Callee(function)
        if function.text.count(b"def ") > 1 and (summary := frame.names.summary(function)):
            yield from summary.closures


@hooks.uncaught
def _handled(frame: Frame, error: Value) -> None:
    run = frame.run
    entry, returns_html = run.entry, run.returns_html
    for callee in _handlers(frame) if run.serves else ():
        handler = callee.function
        if not any(exceptions.catches(frame, each, error) for each in _handled_classes(handler)):
            continue
        run.entry, run.returns_html = handler, bool(HTML_FRAMEWORKS & handler.module.packages)
        arguments = [REQUEST, error] if len(handler.node.parameters) > 1 else [error]
        run.stack.append(frame)
        calls.call_function(
            frame, callee, Site(frame.function.node if frame.function else handler.node, arguments)
        )
        run.stack.pop()
    run.entry, run.returns_html = entry, returns_html
