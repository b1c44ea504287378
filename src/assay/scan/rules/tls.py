"""Certificates and host keys that are not verified."""

import re

from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.sites import Site
from assay.scan.engine.values import Value
from assay.scan.rules import conditions
from assay.scan.rules.model import Rule
from assay.scan.syntax import nodes as n

hooks = Hooks[Frame]()
hooks.trigger_words(
    "^(ssl|verify|cert_none|check_hostname)$|verify_(ssl|certs)|ssl_verify|validate_cert|unverified"
)


RULE = Rule(
    "PYTHON-TLS-001",
    "Certificate or host key not verified",
    295,
    "high",
    "Without verification, anyone on the network can stand in for the server. Where an option such as "
    "`verify` or `insecure` selects it, the finding has low confidence.",
    "Leave verification on. For a private authority, pass its certificate.",
    unsafe="""requests.get("https://bank.example.com", verify=False, timeout=5)""",
    safe="""requests.get("https://bank.example.com", timeout=5)""",
    fix="Changes `verify=False`, for a public host.",
)


def _report(frame: Frame, node: n.Node, message: str, operand: n.Node, at_most: str = "high") -> None:
    confidence = conditions.unless_optional(frame, node)
    frame.report(RULE, node, message, operand, at_most if confidence == "high" else confidence)


@hooks.call("ssl._create_unverified_context paramiko.*.{AutoAddPolicy,WarningPolicy}")
def _unverified(frame: Frame, site: Site) -> None:
    _report(frame, site.node, "Any certificate or host key is accepted.", site.node)


def _is_verification(site: Site, keyword: str) -> bool:
    if keyword == "verify":
        requests = site.last in ("get", "post", "put", "patch", "delete", "head", "request", "send")
        return requests or site.name.startswith(("requests.", "httpx.", "boto3.", "hvac."))
    return keyword in ("verify_ssl", "ssl_verify", "verify_certs", "validate_cert", "validate_certs") or (
        keyword == "ssl" and site.name.startswith("aiohttp.")
    )


@hooks.keyword
def _keyword(frame: Frame, site: Site, keyword: str, value: Value) -> None:
    written = site.nodes.get(keyword, site.node)
    if (value.name == "ssl.CERT_NONE" and conditions.is_just(value, written)) or (
        keyword == "cert_reqs" and value.const == "CERT_NONE"
    ):
        _report(frame, site.node, "The server's certificate is not checked.", written, "medium")
    elif value.const is False and _is_verification(site, keyword):
        is_local = any(re.search(r"//(localhost|127\.|\[::1)", each.text) for each in site.values())
        _report(
            frame,
            site.node,
            f"`{keyword}=False` accepts any certificate.",
            written,
            "medium" if is_local else "high",
        )


@hooks.assignment
def _setting(frame: Frame, target: n.Node, value: Value, written: n.Node) -> None:
    is_off = value.name in ("ssl.CERT_NONE", "ssl._create_unverified_context")
    if is_off and conditions.is_just(value, written) and conditions.holder_name(target):
        _report(
            frame,
            conditions.statement(target, written),
            "The server's certificate is not checked.",
            written,
            "medium",
        )
    elif value.const is False and conditions.assigned_name(target) == "check_hostname":
        # Python asks for this before `CERT_NONE`, and then that is the finding.
        if b"CERT_NONE" not in (frame.function.text if frame.function else frame.module.source.data):
            message = "A certificate for any name is accepted."
            _report(frame, conditions.statement(target, written), message, written, "medium")
    elif (
        value.const is False
        and isinstance(written, n.Constant)
        and conditions.assigned_name(target) == "verify"
        and re.search("(?i)session|client|^s$", conditions.holder_name(target))
    ):
        _report(
            frame, conditions.statement(target, written), "`verify = False` accepts any certificate.", written
        )
