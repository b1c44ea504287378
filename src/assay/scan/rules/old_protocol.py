"""Versions of SSL and TLS that are no longer safe."""

import re

from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.program import Function
from assay.scan.engine.sites import Site
from assay.scan.engine.values import UNSET, Value
from assay.scan.rules import conditions
from assay.scan.rules.model import Rule
from assay.scan.syntax import nodes as n

hooks = Hooks[Frame]()
hooks.trigger_words("(ssl|tls)v\\d")

_OLD = re.compile(
    r"ssl\.(PROTOCOL_|TLSVersion\.)(?P<name>SSLv[23]|TLSv1|TLSv1_1)|OpenSSL\.SSL\.(?P<own>SSLv[23]|TLSv1|TLSv1_1)_METHOD"
)

RULE = Rule(
    "PYTHON-TLS-002",
    "Obsolete version of TLS",
    327,
    "medium",
    "SSL, TLS 1.0 and TLS 1.1 have known attacks, and RFC 8996 retires them.",
    "Use `ssl.create_default_context()`, which asks for TLS 1.2 or later.",
    unsafe="""context = ssl.SSLContext(ssl.PROTOCOL_TLSv1)""",
    safe="""context = ssl.create_default_context()""",
)


def _check(frame: Frame, value: Value, written: n.Node, where: n.Node) -> None:
    if value.const is UNSET and (found := _OLD.fullmatch(value.name)) and conditions.is_just(value, written):
        frame.report(RULE, where, f"{found['name'] or found['own']} is allowed.", where)


@hooks.call("ssl.SSLContext OpenSSL.SSL.Context")
def _context(frame: Frame, site: Site) -> None:
    _check(frame, site.first, next(iter(site.nodes.values()), site.node), site.node)


@hooks.keyword
def _keyword(frame: Frame, site: Site, keyword: str, value: Value) -> None:
    if keyword in ("ssl_version", "tls_version", "version", "ssl_minimum_version"):
        _check(frame, value, site.nodes.get(keyword, site.node), site.node)


@hooks.assignment
def _minimum(frame: Frame, target: n.Node, value: Value, written: n.Node) -> None:
    if type(target) is n.Attribute and target.name in ("minimum_version", "maximum_version"):
        _check(frame, value, written, conditions.statement(target, written))


@hooks.definition
def _default(frame: Frame, function: Function) -> None:
    for parameter in function.node.parameters:
        if type(parameter.default) is n.Attribute and "v" in parameter.default.name:
            _check(frame, frame.evaluate(parameter.default), parameter.default, parameter)
