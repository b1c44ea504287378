"""A module for each rule: its text, examples, sinks and hooks. The examples are bodies of a Flask view."""

from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.rules import (
    archive,
    argument,
    code,
    command,
    cookie,
    debug,
    deserialization,
    jwt,
    ldap,
    path,
    redirect,
    secret,
    session,
    sql,
    ssrf,
    template,
    tls,
    unread,
    unused_suppression,
    weak_hash,
    weak_random,
    xpath,
    xss,
    xxe,
)
from assay.scan.rules.model import GRADES, Grade, Rule

_MODULES = (
    *(sql, command, argument, code, template, xpath, ldap),
    *(path, archive, deserialization, xxe),
    *(xss, redirect, ssrf, session),
    *(weak_hash, weak_random, cookie, tls, jwt, secret, debug),
    *(unread, unused_suppression),
)
RULES: dict[str, Rule] = {module.RULE.id: module.RULE for module in _MODULES}
HOOKS: list[Hooks[Frame]] = [module.hooks for module in _MODULES if hasattr(module, "hooks")]

__all__ = ["GRADES", "HOOKS", "RULES", "Grade", "Rule"]
