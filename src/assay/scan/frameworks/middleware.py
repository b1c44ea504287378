"""What runs before a handler, and so may have refused its input: hooks, middleware, dependencies, callers."""

import re
from collections.abc import Iterable, Iterator

from assay.scan import vocabulary
from assay.scan.engine import checks
from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.program import Function, Module
from assay.scan.engine.results import Step, StepKind
from assay.scan.engine.values import UNKNOWN, Callee, Taint
from assay.scan.frameworks.known import DATA, FRAMEWORKS, VERBS
from assay.scan.libraries import data

hooks = Hooks[Frame]()

_OWN_METHODS = data.listed_in(DATA, "methods_before_a_handler")
_MIDDLEWARE_METHODS = data.listed_in(DATA, "middleware_methods")
_MIDDLEWARE_CLASS = vocabulary.pattern("middleware_class")
_MAKES_AN_APPLICATION = re.compile(rb"= *(\w+\.)?(Flask|Quart|FastAPI|Starlette|Application|Sanic|Bottle)\(")
_CHECKING_CALL = vocabulary.pattern("checking_call")
_ABOUT_THE_CALLER = vocabulary.pattern("inert_decorator")
_APPLIED = re.compile(rb"(?:\A@|method_decorator\(|decorators *=)([^\n]*)")
_ALL_INPUT = vocabulary.pattern("looks_at_all_input")


@hooks.distant_check
def _before_the_handler(frame: Frame, taint: Taint, kind: int) -> Step | None:
    handler, field = frame.run.entry, checks.field_of(taint)
    for function in _earlier(frame, handler) if handler else ():
        frame.names.memory.read(function.module.path)
        code = function.text.decode()
        is_named = field and re.search(
            rf"""(?i)["']{re.escape(field)}["']|def .*\b{re.escape(field)}\b""", code
        )
        is_delegated = any(
            not _ABOUT_THE_CALLER.search(call) for call in _CHECKING_CALL.findall(code, code.find("):"))
        )
        if function is not handler and (
            is_named or is_delegated or _ALL_INPUT.search(code) or _has_checked(frame, function, taint)
        ):
            path, start, _, name = function.definition
            note = f"may have been checked by `{name}`, which runs first"
            return Step(path, start, function.module.source.line_end(start), note, name, StepKind.CHECK)
    return None


def _earlier(frame: Frame, handler: Function) -> Iterator[Function]:
    names = frame.names
    for name in sorted(_OWN_METHODS) if handler.owner else ():
        found = handler.owner and names.in_class(handler.owner, name).value
        yield from (each.function for each in (found or UNKNOWN).targets if isinstance(each, Callee))
    for name in sorted(_MIDDLEWARE_METHODS):
        yield from (
            each
            for each in names.methods(name, "")
            if _is_middleware(frame, each) and not each.module.is_test
        )
    yield from (each for each in _registered(frame) if may_serve_with(each.module, handler.module))
    yield from _wrappers(frame, handler)
    yield from _callers(frame, handler)


def _has_checked(frame: Frame, function: Function, taint: Taint) -> bool:
    """Also by way of its helpers."""
    summary = frame.names.summary(function)
    return bool(summary and taint.key and summary.checks.on_any_path(taint.key))


def _wrappers(frame: Frame, handler: Function) -> Iterator[Function]:
    """What is put around it in a table of routes, by `method_decorator`, or on its class."""
    module, owner = handler.module, handler.owner
    for name in (handler.last_name, *([owner.name] if owner else [])):
        yield from _resolved(frame, frame.names.registered(f"around {name}"))
    written = _APPLIED.findall(frame.names.text(owner)) if owner else []
    names = (name.decode() for each in written for name in re.findall(rb"[\w.]+", each))
    yield from _resolved(frame, ((module.path, name) for name in names))


def _resolved(frame: Frame, written: Iterable[tuple[str, str]]) -> Iterator[Function]:
    for path, name in written:
        targets = frame.names.dotted(frame.names.program.module(path), name).targets
        yield from (each.function for each in targets if isinstance(each, Callee))


def _is_middleware(frame: Frame, method: Function) -> bool:
    if not method.owner:
        return False
    written = " ".join([method.module.inside, method.owner.name, *frame.names.lineage(method.owner).bases])
    return _MIDDLEWARE_CLASS.search(written) is not None


def _registered(frame: Frame) -> Iterator[Function]:
    """A decorator stands on the function itself, and a call may name one that is imported."""
    yield from frame.names.takers("hook", "")
    yield from _resolved(frame, frame.names.registered("named hook"))


def may_serve_with(hooked: Module, handling: Module) -> bool:
    """Files that use different frameworks, or that each make an application, do not share their hooks."""
    is_foreign = (
        hooked.is_web and handling.is_web and FRAMEWORKS.isdisjoint(hooked.packages & handling.packages)
    )
    are_apart = is_foreign or all(
        _MAKES_AN_APPLICATION.search(each.source.data) for each in (hooked, handling)
    )
    return not hooked.is_test and (hooked is handling or not are_apart)


def _callers(frame: Frame, function: Function) -> Iterator[Function]:
    """A helper that reads the request by itself is an entry too. Its callers may have looked first."""
    name = function.last_name
    if function.decorators or name in VERBS or not frame.names.calls_of(name):
        return
    frame.names.memory.read(function.module.path)
    for caller in (function.module.function(*each) for each in function.module.outline["functions"]):
        if f"{name}(".encode() in caller.text:
            yield caller
