"""Input that chooses which fields of an object are set."""

import re

from assay.scan import vocabulary
from assay.scan.engine import kinds, sinks
from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.program import Class
from assay.scan.engine.sites import Site
from assay.scan.engine.values import ANYTHING, UNKNOWN, Value
from assay.scan.rules.model import Rule

hooks = Hooks[Frame]()

_WHOLE_BODY = vocabulary.pattern("whole_body")
_IS_CHECKED = re.compile(rb"(check|valid|\.load\b|parse)\w*\(\s*\w")
_MODELS = ("Model", "Base", "Document", "declarative_base()")

RULE = Rule(
    "PYTHON-ASSIGN-001",
    "Mass assignment",
    915,
    "medium",
    "Where a request's own keys name the fields, it can also set `is_admin`, `owner_id` or `price`.",
    "Name the fields that may be set, or put the body through a form or a schema that does.",
    unsafe="""user = types.SimpleNamespace()
for field, value in request.get_json().items():
    setattr(user, field, value)""",
    safe="""user = types.SimpleNamespace()
for field, value in request.get_json().items():
    if field in ("name", "town"):
        setattr(user, field, value)""",
    kind=kinds.MASS_ASSIGNMENT,
    danger="the names of an object's fields",
)


def _report(frame: Frame, site: Site, names: Value | None, *, is_whole: bool) -> None:
    """Only what comes straight from the request counts: a form or a schema has chosen its own fields."""
    taints = [t for t in (names or UNKNOWN).taints if t.key.startswith("request.") and not t.guesses]
    if (
        taints
        and frame.function
        and _IS_CHECKED.search(frame.module.source.data, frame.function.definition.start, site.node.start)
    ):
        return
    if taints := [taint for taint in taints if not is_whole or _WHOLE_BODY.fullmatch(taint.key)]:
        sinks.reach(
            frame,
            RULE,
            Value(tuple(taints)),
            site.node,
            site.node,
            site.name,
            doubt="the object may have no field to protect",
        )


@hooks.intercept("setattr")
def _by_name(frame: Frame, site: Site) -> None:
    if (name := site.get(1)) and name.text == ANYTHING:
        _report(frame, site, name, is_whole=False)


@hooks.intercept("*.{create,update,update_or_create,get_or_create}")
def _by_manager(frame: Frame, site: Site) -> None:
    if frame.run.has_input and site.receiver_node:
        receiver = frame.text(site.receiver_node)
        if re.search(r"\.objects\b", receiver):
            _report(frame, site, site.more_named, is_whole=True)
        elif re.search(r"\.(query\b|__dict__$)", receiver):
            _report(frame, site, site.more_named or site.first, is_whole=True)


@hooks.construction
def _by_constructor(frame: Frame, cls: Class, site: Site) -> None:
    if site.more_named and site.more_named.taints:
        lineage = frame.names.lineage(cls)
        is_checked = lineage.has("BaseModel", "RootModel") and not lineage.has(".Model")
        if lineage.has(*_MODELS) and not is_checked and not frame.names.in_class(cls, "__init__").value:
            _report(frame, site, site.more_named, is_whole=True)
