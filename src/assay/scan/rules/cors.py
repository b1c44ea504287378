"""Letting any site read the answers to requests that carry cookies."""

import re

from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.sites import Site, Store
from assay.scan.engine.values import UNKNOWN, Value
from assay.scan.rules import conditions
from assay.scan.rules.model import Rule
from assay.scan.syntax import nodes as n

hooks = Hooks[Frame](rb"(?i)credentials|cors_")
hooks.trigger_words("^cors_")

_MESSAGE = "Any origin is allowed, together with credentials."

RULE = Rule(
    "PYTHON-CORS-001",
    "CORS that trusts every site",
    942,
    "medium",
    "Browsers refuse `*` together with credentials, so these libraries repeat the request's origin instead. "
    "Any site can then read what its visitor sees on this one. `*` alone is not reported.",
    "List the origins that you trust.",
    unsafe="""flask_cors.CORS(app, supports_credentials=True)""",
    safe="""flask_cors.CORS(app, origins=["https://shop.example.com"], supports_credentials=True)""",
)


def _is_any(origins: Value | None) -> bool:
    return origins is not None and any(each.const in ("*", ".*") for each in (origins, *origins.members()))


@hooks.call("flask_cors.{CORS,cross_origin}")
def _flask(frame: Frame, site: Site) -> None:
    resources = site.keywords.get("resources", UNKNOWN).members()
    origins = [(each.items or {}).get("origins") for each in resources if each.items] or [
        site.keywords.get("origins")
    ]
    is_unstated = (
        origins == [None] and not site.more_named and b"CORS_ORIGINS" not in frame.module.source.data
    )
    if conditions.switched(site, "supports_credentials", True) and (
        is_unstated or any(map(_is_any, origins))
    ):
        frame.report(RULE, site.node, _MESSAGE, site.node)


@hooks.call("*.{add_middleware,Middleware,CORSMiddleware}")
def _starlette(frame: Frame, site: Site) -> None:
    origins = (site.keywords.get(keyword) for keyword in ("allow_origins", "allow_origin_regex"))
    if conditions.switched(site, "allow_credentials", True) and any(map(_is_any, origins)):
        frame.report(RULE, site.node, _MESSAGE, site.node)


@hooks.assignment
def _django(frame: Frame, target: n.Node, value: Value, written: n.Node) -> None:
    is_any = value.const is True and n.dotted(target) in ("CORS_ALLOW_ALL_ORIGINS", "CORS_ORIGIN_ALLOW_ALL")
    if is_any and re.search(rb"(?m)^\s*CORS_ALLOW_CREDENTIALS *= *True", frame.module.source.data):
        frame.report(
            RULE,
            conditions.statement(target, written),
            _MESSAGE,
            written,
            conditions.for_production(frame, target),
        )


@hooks.store
def _repeated_origin(frame: Frame, store: Store) -> None:
    if store.value.deep and store.key.text.lower() == "access-control-allow-origin" and frame.function:
        code = frame.function.text.lower()
        if b"allow-credentials" in code and not re.search(rb"\bif .*( in |==|allow|match|valid|trust)", code):
            frame.report(RULE, store.target, _MESSAGE, store.written, "medium")
