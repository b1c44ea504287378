"""Input in an LDAP filter."""

import re

from assay.scan.engine import kinds
from assay.scan.engine.frames import Frame
from assay.scan.engine.sinks import Sink, Verdict
from assay.scan.engine.sites import Site
from assay.scan.engine.values import Value
from assay.scan.rules import conditions
from assay.scan.rules.model import Rule


def _directory(frame: Frame, site: Site, value: Value) -> Verdict:
    return "ldap" in conditions.receiver(site).lower() or re.match(r"\([&|!(]*\w+=", value.text) is not None


RULE = Rule(
    "PYTHON-LDAP-001",
    "LDAP injection",
    90,
    "high",
    "`*`, `(` and `)` in input change a search filter, which can list the directory or pass a login.",
    "Put each value through `escape_filter_chars`.",
    unsafe="""directory = ldap3.Connection("ldap.example.com")
directory.search("dc=example", f"(uid={request.args['user']})")""",
    safe="""directory = ldap3.Connection("ldap.example.com")
user = ldap3.utils.conv.escape_filter_chars(request.args["user"])
directory.search("dc=example", f"(uid={user})")""",
    kind=kinds.LDAP,
    danger="an LDAP filter",
    sinks=(
        Sink("*.{search,paged_search}", 1, "search_filter", _directory),
        Sink("*.{search_s,search_st,search_ext,search_ext_s}", 2, "filterstr"),
    ),
    fix="Escapes each value with the library's `escape_filter_chars`.",
)
