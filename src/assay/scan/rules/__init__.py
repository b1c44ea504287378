"""A module for each rule: its text, examples, sinks and hooks. The examples are bodies of a Flask view."""

from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.rules import (
    all_interfaces,
    archive,
    argument,
    autoescape,
    cleartext,
    code,
    command,
    configuration,
    cookie,
    cookie_access,
    cookie_site,
    cors,
    csrf,
    csv_formula,
    debug,
    deserialization,
    file_permissions,
    header,
    jwt,
    ldap,
    log_injection,
    logged_secret,
    mass_assignment,
    nosql,
    old_protocol,
    path,
    redirect,
    regex_backtracking,
    regex_injection,
    secret,
    session,
    sql,
    ssrf,
    stack_trace,
    template,
    temporary_file,
    timeout,
    tls,
    unread,
    unused_suppression,
    weak_cipher,
    weak_hash,
    weak_key,
    weak_random,
    xml_bomb,
    xpath,
    xss,
    xxe,
)
from assay.scan.rules.model import GRADES, Grade, Rule

_MODULES = (
    *(sql, command, argument, code, template, xpath, ldap),
    *(nosql, regex_injection, regex_backtracking, header, csv_formula, mass_assignment),
    *(path, archive, deserialization, xxe, xml_bomb, temporary_file, file_permissions),
    *(xss, autoescape, redirect, ssrf, session, csrf, cors, cookie, cookie_access, cookie_site),
    *(weak_hash, weak_random, weak_cipher, weak_key, tls, old_protocol, jwt),
    *(secret, logged_secret, log_injection, stack_trace, debug, cleartext, all_interfaces, timeout),
    *(unread, unused_suppression),
)
RULES: dict[str, Rule] = {module.RULE.id: module.RULE for module in _MODULES}
HOOKS: list[Hooks[Frame]] = [
    module.hooks for module in (*_MODULES, configuration) if hasattr(module, "hooks")
]

__all__ = ["GRADES", "HOOKS", "RULES", "Grade", "Rule"]
