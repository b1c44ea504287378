"""Stored input: what a request writes to a model's field is input where that field is read."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from assay.scan.engine import dispatch, kinds
from assay.scan.engine.frames import Frame, Proxy
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.names import Lineage, Names
from assay.scan.engine.program import Class, Function
from assay.scan.engine.results import StepKind, Write
from assay.scan.engine.sites import Site, Store
from assay.scan.engine.values import HARMLESS, UNKNOWN, Value, listed, named, part, steps
from assay.scan.frameworks import forms
from assay.scan.frameworks.known import DATA
from assay.scan.libraries import data
from assay.scan.syntax import nodes as n

hooks = Hooks[Frame]()

_TEXT_FIELDS = data.listed_in(DATA, "text_fields")
_COLUMNS = data.listed_in(DATA, "columns")
_RELATIONS = data.listed_in(DATA, "relations")
_GIVE_ONE = data.listed_in(DATA, "queries_for_one")
_GIVE_MANY = data.listed_in(DATA, "queries_for_many")
_GIVE_A_PAIR = data.listed_in(DATA, "queries_for_a_pair")
_WRITING = data.listed_in(DATA, "queries_that_write")
_SAVING_VIEWS = data.listed_in(DATA, "saving_views")
_DECLARES = re.compile(rf"\b({'|'.join(sorted(_TEXT_FIELDS | _COLUMNS | _RELATIONS))})\(".encode())
_OWN_RECORDS = re.compile(rb"self\.(object\b|get_object\(|get_queryset\()")
_TEXT_TYPE = re.compile(r"\b(String|Text|Unicode|UnicodeText|VARCHAR|TEXT|JSONB?|LargeBinary|str)\b")
_RESTRICTED = re.compile(r"choices|primary_key|editable *= *False|validators")
_HARMLESS = kinds.INPUT & ~(kinds.RUNS | kinds.XSS | kinds.PATH | kinds.URL | kinds.XPATH | kinds.LDAP)


@dataclass(frozen=True)
class Query(Proxy):
    """A manager, a query set or a statement, or with `method` one of its methods."""

    cls: Class
    method: str = ""

    def read(self, frame: Frame, base: Value, name: str, node: n.Node) -> Value | None:
        return Value(name=named(f"{base.name}.{name}").name, trait=Query(self.cls, name))

    def call(self, frame: Frame, site: Site) -> Value | None:
        if self.method in _WRITING:
            _write_all(frame, self.cls, site)
        if self.method not in _GIVE_ONE | _GIVE_MANY | _GIVE_A_PAIR:
            return None
        proof = dispatch.looked_up(frame, site).proves
        if self.method in _GIVE_MANY:
            return _query(self.cls, f"{site.name}()").but(proves=proof)
        record = Value(cls=self.cls, proves=proof)
        return record if self.method in _GIVE_ONE else listed([record, HARMLESS], "tuple")


def _query(cls: Class, name: str) -> Value:
    return Value(name=named(name).name, rest=Value(cls=cls), trait=Query(cls))


def _class_in(value: Value) -> Class | None:
    if isinstance(value.trait, Query):
        return value.trait.cls
    return next((target for target in value.targets if isinstance(target, Class)), None)


@hooks.attribute("*.{objects,query}")
def _manager(frame: Frame, base: Value, name: str, node: n.Node) -> Value | None:
    cls = _class_in(base)
    member = frame.names.in_class(cls, name).value if cls else None
    is_own = member and (member.targets or member.cls)
    return _query(cls, f"{base.name}.{name}") if cls and not is_own else None


@hooks.model("*.{query,scalars,exec} {sqlalchemy,sqlmodel}.*.select *.SQLAlchemy().select")
@hooks.sink_result("*.execute")
@hooks.model("*.execute")
def _selected(frame: Frame, site: Site) -> Value | None:
    cls = _class_in(site.first) if len(site.arguments) == 1 else None
    return _query(cls, f"{site.name}()") if cls else None


@hooks.override("*.{get_object_or_404,aget_object_or_404,get_or_404,first_or_404,one_or_404}")
@hooks.model("*.{get,scalar}")
def _fetched(frame: Frame, site: Site) -> Value | None:
    cls = _class_in(site.first) if site.arguments else None
    if not cls or (
        site.last == "get" and "session" not in f"{site.name} {n.dotted(site.receiver_node)}".lower()
    ):
        return None
    dispatch.looked_up(frame, site)
    return Value(cls=cls)


def _is_text(frame: Frame, cls: Class, name: str) -> bool:
    """Whether it is a stored field that takes any text."""
    declared = frame.names.in_class(cls, name).value
    maker = declared.name.removesuffix("()").rpartition(".")[2] if declared else ""
    if not (maker in _TEXT_FIELDS or maker in _COLUMNS or (declared and "sqlmodel" in cls.module.packages)):
        return False
    found = frame.names.annotation(cls, name)
    if not found or frame.names.lineage(cls).has("Form", "Serializer", "Schema"):
        return False
    written = found[0].source.text(found[1].start, found[1].end)
    if maker in _TEXT_FIELDS:
        return not _RESTRICTED.search(written) and frame.names.lineage(cls).has("Model", "Document")
    is_table = maker in _COLUMNS or frame.names.lineage(cls).has("SQLModel")
    return is_table and bool(_TEXT_TYPE.search(written)) and not _RESTRICTED.search(written)


def _identity(cls: Class, name: str) -> str:
    return f"{cls.module.path}::{cls.name}.{name}"


@hooks.field
def _read(frame: Frame, base: Value, cls: Class, name: str, node: n.Node) -> Value | None:
    if base.taints or cls.module.is_test:
        return None
    if not _is_text(frame, cls, name):
        return _related(frame, cls, name)
    note = f"stored input may be in `{cls.name}.{name}`"
    value = frame.source(node, _identity(cls, name), note, _HARMLESS, StepKind.STORED_SOURCE)
    return value.mapped(lambda t: t._replace(trail=(t.trail[0]._replace(callee=_identity(cls, name)), None)))


def _related(frame: Frame, cls: Class, name: str) -> Value | None:
    declared = frame.names.in_class(cls, name).value
    if not (declared and declared.name.removesuffix("()").rpartition(".")[2] in _RELATIONS):
        return None
    found = frame.names.annotation(cls, name)
    call = found[1].value if found else None
    if not (found and isinstance(call, n.Call) and call.arguments):
        return None
    first = call.arguments[0]
    written = str(first.value).rpartition(".")[2] if isinstance(first, n.Constant) else n.dotted(first)
    other = _class_in(frame.names.dotted(found[0], written)) if written else None
    return Value(cls=other) if other else None


def write(frame: Frame, cls: Class, name: str, value: Value, node: n.Node) -> None:
    if frame.module.is_test or not (value.deep and _is_text(frame, cls, name)):
        return
    stored = frame.step(node, StepKind.STORE, f"is stored in `{cls.name}.{name}`")
    for taint in map(frame.run.checks.shown_in, value.deep):
        trail = steps(taint.trail)
        if trail[0].kind == StepKind.SOURCE:
            frame.run.writes.append(Write(_identity(cls, name), taint.safe, taint.guesses, (*trail, stored)))


def _write_all(frame: Frame, cls: Class, site: Site) -> None:
    given = {**(site.keywords.get("defaults", UNKNOWN).items or {}), **site.keywords}
    for name, value in given.items():
        write(frame, cls, str(name), value, site.node)


@hooks.construction
def _made(frame: Frame, cls: Class, site: Site) -> None:
    if frame.run.has_input:
        _write_all(frame, cls, site)


@hooks.store
def _assigned(frame: Frame, store: Store) -> None:
    if store.holder.cls and isinstance(store.target, n.Attribute):
        write(frame, store.holder.cls, store.target.name, store.value, store.target)


@hooks.intercept("*.save")
def _saved_form(frame: Frame, site: Site) -> None:
    form = site.receiver or UNKNOWN
    if form.cls and form.taints:
        _write_listed(frame, form.cls, f"{form.cls.name}.Meta", form, site.node)


@hooks.assignment
def _saving_view(frame: Frame, target: n.Node, value: Value, written: n.Node) -> None:
    """A generic view saves the form that its class names, or the `fields` that it lists itself."""
    if frame.function or n.dotted(target) not in ("fields", "form_class", "serializer_class"):
        return
    view = frame.module.class_at(target.start)
    if view and frame.names.lineage(view).has(*_SAVING_VIEWS):
        form = _class_in(value) or view
        body = frame.source(target, view.name, f"input comes from the request to `{view.name}`")
        _write_listed(frame, form, form.name if form is view else f"{form.name}.Meta", body, target)


def _write_listed(frame: Frame, form: Class, options: str, body: Value, node: n.Node) -> None:
    """`options` is the class that has the `model` and its `fields`."""
    model, fields = (
        frame.names.in_module(form.module, f"{options}.{name}") or UNKNOWN for name in ("model", "fields")
    )
    if cls := _class_in(model):
        for name in (field.text for field in fields.members()):
            write(
                frame,
                cls,
                name,
                forms.validated(frame, form, name, part(body.taints, f".{name}"), node),
                node,
            )


@hooks.field
def _of_generic_view(frame: Frame, base: Value, cls: Class, name: str, node: n.Node) -> Value | None:
    """Django's and REST framework's views fetch the `model` or `queryset` that their class names."""
    if name not in ("object", "get_object", "get_queryset"):
        return None
    stated = (frame.names.in_class(cls, each).value or UNKNOWN for each in ("model", "queryset"))
    if not (model := next(filter(None, map(_class_in, stated)), None)):
        return None
    return (
        Value(cls=model)
        if name == "object"
        else Value(trait=Query(model, "get" if name == "get_object" else "all"))
    )


@hooks.holds_input
def _has_text_fields(names: Names, cls: Class) -> bool:
    def look() -> bool:
        lineage = names.lineage(cls)
        declared = (found for each in lineage.classes for found in _declarations(names, each))
        return (lineage.has("Model", "Document") or _maps_columns(lineage)) and any(declared)

    return bool(names.memory.recall((cls, _has_text_fields), look))


def _maps_columns(lineage: Lineage) -> bool:
    """SQLAlchemy's base class has whatever name the project gives it."""
    return any(
        b"olumn(" in module.source.data for module in lineage.modules if "django" not in module.packages
    )


def _declarations(names: Names, cls: Class) -> Iterator[bool]:
    names.memory.read(cls.module.path)
    for start, end in cls.module.outline["statements"].get(cls.name, ()):
        yield _DECLARES.search(cls.module.source.data, start, end) is not None
    yield "sqlmodel" in cls.module.packages


@hooks.may_be_entry
def _reads_its_own_fields(names: Names, function: Function) -> bool:
    owner = function.owner
    if not owner:
        return False
    return _has_text_fields(names, owner) or (_OWN_RECORDS.search(function.text) is not None)


@hooks.model("*.as_manager")
def _as_manager(frame: Frame, site: Site) -> Value | None:
    cls = _class_in(site.receiver or UNKNOWN)
    return Value(cls=cls) if cls else None
