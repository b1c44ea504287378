"""Which of a handler's parameters hold input, and which hold a request."""

from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import NamedTuple

from assay.scan import vocabulary
from assay.scan.engine import annotations, calls, entries, kinds, members
from assay.scan.engine.frames import Frame, Run
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.program import Class, Function
from assay.scan.engine.results import StepKind
from assay.scan.engine.sites import Site
from assay.scan.engine.traits import Generator
from assay.scan.engine.values import HARMLESS, PLAIN, UNKNOWN, Callee, Trait, Value, listed
from assay.scan.frameworks import forms, requests
from assay.scan.frameworks.forms import Bound
from assay.scan.frameworks.requests import POSSIBLE_REQUEST, REQUEST
from assay.scan.syntax import nodes as n

hooks = Hooks[Frame]()

_NUMBERED = vocabulary.pattern("numeric_parameter")
_SUPPLIED = vocabulary.WORDS["supplied_parameters"]
_SUPPLIED_TYPES = vocabulary.pattern("supplied_types")


class Role(NamedTuple):
    """How a function is called from outside."""

    origin: str = ""  # completes "input comes from"
    variables: Mapping[str | int, int] = MappingProxyType({})  # of its route, with what each rules out
    every: bool = False  # all its parameters hold input
    typed: bool = False  # and their annotations are enforced
    assumed: bool = False  # its route is not in sight, and may take only numbers
    takes_request: bool = False  # first, whatever its name
    routed: bool = False  # its route is in sight, though not what that captures
    harmless: int = 0


@dataclass(frozen=True)
class Dependency(Trait):
    provider: Value


@hooks.model("{fastapi,fastapi.params}.{Depends,Security}")
def _depends(frame: Frame, site: Site) -> Value:
    return Value(trait=Dependency(site.first))


def supply(frame: Frame, callee: Callee, role: Role) -> None:
    """Into a frame that `entries.start` made."""
    is_web, position, supplied = callee.function.module.is_web, 0, dict[str, Value]()
    for index, parameter in enumerate(entries.own_parameters(callee)):
        name = parameter.name
        meant = frame.variables[name] if parameter.annotation else UNKNOWN
        is_named_so = name == "request" or (name == "req" and is_web)
        if meant.is_carrier or (index == 0 and role.takes_request and not parameter.kind):
            supplied[name] = REQUEST
        elif (
            is_named_so
            and (not meant.name or meant.name.endswith("Request()"))
            and (role.assumed or not role.typed)
        ):
            is_foreign = meant.name and not meant.cls
            supplied[name] = REQUEST if is_web and not is_foreign else POSSIBLE_REQUEST
        elif role.origin:
            declared = annotations.instance(frame, parameter.annotation)
            supplied[name] = _from_outside(frame, parameter, position, declared, role)
            position += 1
    frame.variables |= supplied


def frame_for(run: Run, callee: Callee, role: Role) -> Frame:
    frame = entries.start(run, callee)
    supply(frame, callee, role)
    return frame


def _is_no_text(parameter: n.Parameter) -> bool:
    default = parameter.default
    is_number = isinstance(default, n.Constant) and isinstance(default.value, int | float)
    return is_number or _NUMBERED.search(parameter.name) is not None


def _harmless_for(parameter: n.Parameter, position: int, meant: Value, role: Role) -> int | None:
    """The kinds of sink that its route's converter makes it safe for. None if it is no input."""
    if role.assumed and (meant.cls or meant.name or _is_no_text(parameter)):
        return None
    if parameter.kind in ("*", "**") and role.variables:
        return min(role.variables.values(), key=int.bit_count)
    is_supplied = parameter.name in _SUPPLIED or _SUPPLIED_TYPES.search(meant.name)
    otherwise = 0 if role.every and not is_supplied else None
    return role.variables.get(parameter.name, role.variables.get(position, otherwise))


def _from_outside(frame: Frame, parameter: n.Parameter, position: int, meant: Value, role: Role) -> Value:
    name = parameter.name
    default = frame.evaluate(parameter.default) if parameter.default and role.typed else UNKNOWN
    for declaration in (default, *meant.members()):
        if isinstance(declaration.trait, Dependency):
            entries.note_privilege(frame, parameter, declaration.trait.provider.name.rpartition(".")[2])
            return _dependency(frame, declaration.trait.provider, parameter, meant)
    mask = _harmless_for(parameter, position, meant, role)
    if mask is None:
        return meant.but(items=None)
    if mask & kinds.INPUT == kinds.INPUT or (role.typed and meant.text == PLAIN):
        return HARMLESS
    mask = kinds.settle(mask | forms.constraint(meant, default, *meant.members()))
    mask |= role.harmless | kinds.IN_A_SCHEMA * bool(meant.cls or annotations.of_members(meant))
    note = f"input {'may come' if role.assumed else 'comes'} from {role.origin} as `{name}`"
    guessed = StepKind.GUESSED_SOURCE if role.routed else StepKind.ASSUMED_SOURCE
    kind = guessed if role.assumed else StepKind.SOURCE
    value = frame.source(parameter, f"{frame.definition.name}({name})", note, mask, kind)
    value = forms.after_validators(frame, meant, value, parameter) if role.typed else value
    if role.typed and not meant.cls and forms.may_be_a_guard(parameter.annotation, parameter.default):
        value = frame.noting(value, parameter, StepKind.CHECK, "has a declaration that may be a guard")
    if mask & kinds.OWN_CONVERTER:
        value = frame.guessing(value, parameter, "is checked by a converter that was not followed")
    return _as_declared(frame, parameter, value, meant, default)


def _as_declared(frame: Frame, parameter: n.Parameter, value: Value, meant: Value, default: Value) -> Value:
    """The input, in the form that the parameter's kind, name or annotation gives it."""
    name = parameter.name
    if parameter.kind == "*":
        return listed([], "tuple", value)
    if parameter.kind == "**":  # A library's keyword names are written by the programmer who calls it.
        return Value(kind="dict", rest=value)
    if name in ("environ", "scope", "receive"):
        return value.but(trait=requests.Member(name))
    if name in ("form", "serializer") and (owner := frame.function and frame.function.owner):
        stated = frame.names.in_class(owner, f"{name}_class").value
        return value.but(cls=(annotations.of_type(frame, stated) if stated else meant).cls, trait=Bound())
    if frame.function and frame.function.owner and (field := _as_field(frame, frame.function, name, value)):
        return field
    known_as = meant.name if meant.name.startswith("pathlib") else default.name
    return value.but(cls=meant.cls, name=known_as, trait=annotations.of_members(meant))


def _as_field(frame: Frame, method: Function, name: str, value: Value) -> Value | None:
    """A parameter whose type the method's class declares."""
    owner, called = method.owner, method.node.name
    if owner and called == "mutate":
        return forms.field(frame, owner.module.cls(f"{owner.name}.Arguments"), name, value, method.node)
    if not (owner and frame.names.lineage(owner).has("Serializer")):
        return None
    if called.startswith("validate_"):
        return forms.field(frame, owner, called.removeprefix("validate_"), value, method.node)
    is_all = called == "validate" or name == "validated_data"
    return forms.checked_data(value, owner) if is_all else None


def _dependency(frame: Frame, provider: Value, parameter: n.Parameter, meant: Value) -> Value:
    """FastAPI fills a dependency's parameters from the request as well, and passes on what it gives."""
    target = next(iter(provider.targets), meant.cls if provider is UNKNOWN else None)
    if provider.cls:  # An object that can be called.
        target = next(iter(members.attribute(frame, provider, "__call__", parameter).targets), None)
    made = target if isinstance(target, Class) else None
    if made and (initialiser := frame.names.in_class(made, "__init__").value):
        target = next(iter(initialiser.targets), None)
    if isinstance(target, Class):
        return (
            frame.source(
                parameter, parameter.name, f"input comes from the request as `{parameter.name}`"
            ).but(cls=target)
            if frame.names.fields(target)
            else Value(cls=target)
        )
    stack = frame.run.stack
    if (
        not isinstance(target, Callee)
        or len(stack) >= calls.MAX_STACK
        or frame.run.followed >= calls.MAX_FOLLOWED
    ):
        return meant.but(items=None)
    frame.run.followed += 1
    stack.append(frame)
    try:
        inner = frame_for(frame.run, target, Role("the request", every=True, typed=True))
        result = calls.run_body(inner)
    finally:
        stack.pop()
    if made:
        return inner.variables.get("self", meant).but(cls=made)
    if isinstance(result.trait, Generator):
        result = result.rest or UNKNOWN
    return result if result.tainted or result.name or result.cls else meant.but(items=None)
