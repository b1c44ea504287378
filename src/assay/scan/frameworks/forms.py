"""Forms, serializers, schemas and pydantic's models: input, with what each field's declaration rules out."""

import re
from dataclasses import dataclass

from assay.scan import vocabulary
from assay.scan.engine import annotations, calls, containers, dispatch, kinds, members, regexes
from assay.scan.engine.frames import Frame, Proxy, Run
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.names import Names
from assay.scan.engine.program import Class
from assay.scan.engine.results import StepKind
from assay.scan.engine.sites import Site
from assay.scan.engine.traits import Super
from assay.scan.engine.values import (
    HARMLESS,
    PLAIN,
    UNKNOWN,
    Callee,
    Trait,
    Value,
    constant,
    part,
    ruling_out,
)
from assay.scan.frameworks.known import DATA
from assay.scan.libraries import data
from assay.scan.syntax import nodes as n

hooks = Hooks[Frame]()

_HAS_VALIDATORS = vocabulary.pattern("restricting_validator")
_FREE_TEXT = vocabulary.WORDS["free_text_declarations"]
_CHECKS_ALL = vocabulary.pattern("validator_of_all_fields")
_RAW_DATA = data.listed_in(DATA, "form_attributes_with_raw_input")
_NOT_FIELDS = data.listed_in(DATA, "form_attributes_without_input")


@dataclass(frozen=True)
class Constraint(Trait):
    pattern: str


class Bound(Proxy):
    """A form or a serializer that holds a request's data, whether or not its class is known."""

    def read(self, frame: Frame, base: Value, name: str, node: n.Node) -> Value | None:
        if name in _NOT_FIELDS:
            return UNKNOWN
        if base.cls or name not in ("cleaned_data", "validated_data"):
            return None
        checked = Value(part(base.taints, f".{name}").cleared(kinds.SESSION), kind="dict")
        return frame.guessing(checked, node, "is checked by a form whose class was not seen")


@dataclass(frozen=True)
class Fields(Proxy):
    """The checked data of a form."""

    cls: Class

    def keyed(self, frame: Frame, key: Value, found: Value, node: n.Node) -> Value:
        return validated(frame, self.cls, key.string or "", found, node)


@hooks.model("{fastapi,pydantic,ninja}.{Query,Path,Body,Form,Header,Cookie,Field,constr,StringConstraints}")
def _constrained(frame: Frame, site: Site) -> Value:
    pattern = site.get(None, "pattern regex")
    return Value(trait=Constraint(pattern.string)) if pattern and pattern.string else UNKNOWN


@dataclass(frozen=True)
class Validator(Trait):
    function: Value


@hooks.model("pydantic.*.AfterValidator")
def _validator(frame: Frame, site: Site) -> Value:
    return Value(trait=Validator(site.first))


def after_validators(frame: Frame, declared: Value, value: Value, node: n.Node) -> Value:
    """Those that `Annotated` adds to its type."""
    for extra in declared.members():
        if isinstance(extra.trait, Validator) and value.deep:
            site, alive = Site(node, [value]), frame.alive
            function = extra.trait.function
            value = (
                calls.call_targets(frame, function, site) if function.targets else calls.guess(frame, site)
            )
            value, frame.alive = value.knowing(frame.facts), alive
    return value


def checked_data(value: Value, cls: Class) -> Value:
    return Value(value.cleared(kinds.IN_A_SCHEMA), kind="dict", trait=Fields(cls))


def _bound_input(frame: Frame, site: Site) -> Value:
    """The form's own copy. What is still read from the request may have been checked by the form."""
    given = map(frame.run.checks.shown_in, calls.given_input(frame, site).cleared(kinds.IN_A_SCHEMA))
    own = Value(tuple(taint._replace(key=f"form {taint.key}") for taint in given))
    for value in site.values():
        frame.examined(value, site.node, calls.written_name(frame, site))
    return own


def takes_any_text(declaration: n.Node | None) -> bool:
    """Of an annotation, or of the call that declares a field."""
    if isinstance(declaration, n.Call):
        is_restricted = any(
            re.search("pattern|regex|valid|^$", each.name or "") for each in declaration.keywords
        )
        has_validators = any(isinstance(each, n.Sequence) for each in declaration.arguments)
        return n.last_name(declaration) in _FREE_TEXT and not (is_restricted or has_validators)
    if isinstance(declaration, n.Name | n.Attribute):
        return n.last_name(declaration) in _FREE_TEXT
    if isinstance(declaration, n.Constant):
        return declaration.value in (None, ..., *_FREE_TEXT)
    return declaration is None or all(map(takes_any_text, n.children(declaration)))


def may_be_a_guard(annotation: n.Node | None, default: n.Node | None) -> bool:
    return not (takes_any_text(annotation) and (not isinstance(default, n.Call) or takes_any_text(default)))


def constraint(*declarations: Value) -> int:
    """What `Query(pattern=...)` and its like rule out."""
    stated = (value.trait.pattern for value in declarations if isinstance(value.trait, Constraint))
    return next((regexes.proved_by(pattern, "search") for pattern in stated), 0)


def field(frame: Frame, cls: Class, name: str, value: Value, node: n.Node) -> Value:
    """Input that was read from a model, a form or a serializer, with what its declaration rules out."""
    value = value.mapped(lambda taint: taint.forgetting(kinds.IN_A_SCHEMA))
    if not (found := frame.names.annotation(cls, name)):
        is_unseen = frame.names.lineage(cls).foreign
        return (
            frame.noting(value, node, StepKind.CHECK, f"is in `{name}`, whose declaration was not seen")
            if is_unseen
            else value
        )
    module, statement = found
    scope = Frame(Run(frame.run.context), module, None)
    declared = annotations.instance(scope, statement.annotation)
    default = scope.evaluate(statement.value) if statement.value else UNKNOWN
    closed = declared.text == PLAIN or n.last_name(statement.value) in frame.hooks.closed_types
    mask = kinds.INPUT if closed else constraint(declared, default, *declared.members()) | kinds.SESSION
    mask |= kinds.IN_A_SCHEMA * bool(declared.cls or annotations.of_members(declared))
    value = after_validators(frame, declared, value, node)
    written = module.source.text(statement.start, statement.end)
    if not closed and _HAS_VALIDATORS.search(written):
        value = frame.guessing(value, node, f"is checked by the validators of `{name}`")
    elif not (closed or declared.cls) and may_be_a_guard(statement.annotation, statement.value):
        value = frame.noting(value, node, StepKind.CHECK, f"is in `{name}`, whose type may be a guard")
    elif _checks_all_fields(frame, cls):
        value = frame.noting(
            value, node, StepKind.CHECK, f"is in `{cls.name}`, whose validator may be a guard"
        )
    return value.mapped(lambda taint: taint.clearing(mask)).but(
        cls=declared.cls, trait=annotations.of_members(declared)
    )


def _checks_all_fields(frame: Frame, cls: Class) -> bool:
    """By a method that is given all the fields, and that is not followed."""
    classes = frame.names.lineage(cls).classes
    if frame.function and frame.function.owner in classes:
        return False
    return any(_has_validator_of_all(frame.names, each) for each in classes)


def _has_validator_of_all(names: Names, cls: Class) -> bool:
    """It is asked at each read of a field, and a class may be thousands of lines long."""
    return bool(names.memory.recall((cls, _CHECKS_ALL), lambda: _CHECKS_ALL.search(names.text(cls).decode())))


def validated(frame: Frame, cls: Class, name: str, value: Value, node: n.Node) -> Value:
    """A field of a model or serializer, after its declaration and the class's own validators."""
    value, module = field(frame, cls, name, value, node), cls.module
    lineage = frame.names.lineage(cls)
    if value.deep and lineage.has("Form"):
        is_cleaning = frame.function and frame.function.owner in lineage.classes
        return value if is_cleaning else _cleaned(frame, cls, name, value, node)
    if not value.deep or module.packages.isdisjoint(("pydantic", "rest_framework")):
        return value
    frame.names.memory.read(module.path)
    decorator = re.compile(rf"""@[\w.]*validator\([^)]*["']{re.escape(name)}["']""".encode())
    for qualified, start, end in module.outline["functions"]:
        if qualified.rpartition(".")[0] != cls.name:
            continue
        function = module.function(qualified, start, end)
        if qualified.endswith(f".validate_{name}") or decorator.search(function.text):
            outcome = calls.call_function(frame, Callee(function, (Value(cls=cls),)), Site(node, [value]))
            value = outcome.result.knowing(outcome.facts)
    return value


def _is_callers_field(frame: Frame, cls: Class, name: str) -> bool:
    """A public dataclass or model takes its fields from whoever makes one."""
    names = frame.names
    if cls.name.startswith("_") or name.startswith("_") or name.isupper() or cls.module.is_test:
        return False
    is_record = cls.name in cls.module.outline["decorators"] or names.lineage(cls).has(
        "BaseModel", "NamedTuple"
    )
    return is_record and name in names.fields(cls)


@hooks.field
def _read(frame: Frame, base: Value, cls: Class, name: str, node: n.Node) -> Value | None:
    if base.taints:
        value = part(base.taints, f".{name}")
        if name in ("cleaned_data", "validated_data", "data"):
            return checked_data(value, cls)
        is_a_form = frame.names.lineage(cls).has("Form", "Serializer")
        declared = frame.names.annotation(cls, name)
        if is_a_form and name not in _RAW_DATA and not (declared and isinstance(declared[1].value, n.Call)):
            return members.field(frame, frame.names.in_class(cls, name), name) or UNKNOWN
        return validated(frame, cls, name, value, node)
    names = frame.names
    if names.library_code and not names.in_class(cls, name).setters and _is_callers_field(frame, cls, name):
        note = f"input comes from the caller as `{cls.name}.{name}`"
        return field(
            frame,
            cls,
            name,
            frame.source(node, f"{cls.name}.{name}", note, kinds.WHOLE | kinds.SESSION),
            node,
        )
    if name in ("cleaned_data", "validated_data") and names.lineage(cls).has("Form", "Serializer"):
        value = frame.source(node, f"{cls.name}.{name}", f"input comes from `{name}`")
        return checked_data(value, cls)
    return None


@hooks.construction
def _bound_form(frame: Frame, cls: Class, site: Site) -> Value | None:
    if _fills_itself_in(frame.names, cls):
        return frame.source(site.node, cls.name, f"input comes from the form `{cls.name}`").but(cls=cls)
    if not any(value.tainted for value in site.values()):
        return None
    if not frame.names.lineage(cls).has("Form", "Serializer", "Schema"):
        return None
    empty = Value(cls=cls, name=f"{site.callee.name}()")
    own = _bound_input(frame, site)
    form = calls.initialised(frame, cls, site, empty) or empty
    return form.but(taints=own.taints, trait=Bound())


@hooks.model("*.{get_serializer,get_form}")
def _filled_in(frame: Frame, site: Site) -> Value:
    view, what = site.receiver.cls if site.receiver else None, site.method.removeprefix("get_")
    if not view or (what == "serializer" and "data" not in site.keywords):
        return UNKNOWN
    stated = frame.names.in_class(view, f"{what}_class").value
    value = frame.source(site.node, what, f"input comes from the request as a {what}")
    return value.but(cls=annotations.of_type(frame, stated or UNKNOWN).cls, trait=Bound())


@hooks.unseen_call
def _by_a_base_class(frame: Frame, site: Site) -> Value | None:
    receiver = site.receiver or UNKNOWN
    if receiver.cls and site.method in ("load", "loads") and frame.names.lineage(receiver.cls).has("Schema"):
        return checked_data(_bound_input(frame, site), receiver.cls)
    if receiver.taints and site.method in ("save", "get_object", "get_user", "get_queryset"):
        return UNKNOWN  # A form gives a record.
    return dispatch.looked_up(frame, site) if ".objects." in site.name and not receiver.taints else None


@hooks.model("django.*.validate_slug")
def _slug(frame: Frame, site: Site) -> Value:
    frame.learn(ruling_out(site.first, kinds.INPUT & ~kinds.ARGUMENT))
    return HARMLESS


@hooks.model("*.clean")
def _inherited_clean(frame: Frame, site: Site) -> Value | None:
    form = site.receiver or UNKNOWN
    return (form.items or {}).get(".cleaned_data") if isinstance(form.trait, Super) else None


def _cleaned(frame: Frame, cls: Class, name: str, value: Value, node: n.Node) -> Value:
    """A field of one of Django's forms, after `clean_<field>` and `clean`."""
    for method in (f"clean_{name}", "clean"):
        found = frame.names.in_class(cls, method).value or UNKNOWN
        callee = next((target for target in found.targets if isinstance(target, Callee)), None)
        if not (callee and value.deep and name.encode() in callee.function.text):
            continue
        form = Value(cls=cls, items={".cleaned_data": Value(value.deep, kind="dict")})
        outcome = calls.call_function(frame, callee._replace(given=(form,)), Site(node, []))
        if method == "clean":
            left = (outcome.changed.get("self", form).items or {}).get(".cleaned_data", UNKNOWN)
            value = containers.item(outcome.result if outcome.result.kind else left, constant(name), "")
        else:
            value = outcome.result
        value = value.knowing(outcome.facts)
    return value


@hooks.model("*.{model_validate,model_validate_json,parse_obj,parse_raw}")
def _parsed_model(frame: Frame, site: Site) -> Value:
    return _bound_input(frame, site).but(cls=annotations.of_type(frame, site.receiver or UNKNOWN).cls)


@hooks.holds_input
def _fills_itself_in(names: Names, cls: Class) -> bool:
    return "flask_wtf" in cls.module.packages and names.lineage(cls).has("FlaskForm")
