"""In a server, what nothing calls by name may be called through a table, or by a framework."""

import re
from functools import cache

from assay.scan import vocabulary
from assay.scan.engine import entries, kinds
from assay.scan.engine.frames import Frame
from assay.scan.engine.names import Names
from assay.scan.engine.program import Function
from assay.scan.engine.values import Callee
from assay.scan.frameworks.parameters import Role
from assay.scan.syntax import nodes as n

_ACCESSORS = tuple(vocabulary.WORDS["accessor_prefixes"])
_KEEPS = re.compile(rb"\] *= *\(?(f|fn|func|function|handler|callback|cls)\b|\.append\(")
_TAKES_NOTHING = re.compile(rb"(@.*\s+)*(async )?def \w+\((self|cls)?\)")
_is_tooling = cache(vocabulary.pattern("tooling").search)
_INTERNAL = vocabulary.WORDS["decorators_of_internal_functions"]
# A helper's author cannot leave it to the callers to make a query or a command safe.
_IN_ANY_HELPER = kinds.SQL | kinds.COMMAND | kinds.CODE | kinds.TEMPLATE | kinds.XPATH | kinds.LDAP
_NEAR_A_SERVER = _IN_ANY_HELPER | kinds.DESERIALIZATION | kinds.PATH | kinds.XXE
_ROLE = Role("a caller that was not seen", every=True, typed=True, assumed=True)


def may_be(names: Names, function: Function) -> bool:
    """Whether it may have a role, by its text alone."""
    if not _has_no_caller(names, function) or _TAKES_NOTHING.match(function.text):
        return False
    if function.decorators or function.quotes_a_value_in_sql:
        return function.decorators.isdisjoint(("property", "cached_property", "setter"))
    return (
        _is_in_a_table(names, function)
        or _has_a_prefix(names, function)
        or not _is_handed_on(names, function)
    )


def role(frame: Frame, callee: Callee) -> Role:
    """The more there is to show that a dispatcher calls it, the more harm counts."""
    function, names = callee.function, frame.names
    if callee.scope or not (_has_no_caller(names, function) and entries.own_parameters(callee)):
        return Role()
    is_registered, is_web = _is_registered(frame, function), function.module.is_web
    if function.decorators & _INTERNAL and not is_registered:
        return Role()
    if is_web and function.node.parameters[0].name == "request":
        return Role("a URL that was not seen", every=True, assumed=True)
    if names.calls_of(function.last_name):
        return _as_a_helper(kinds.SQL)
    is_listed = is_registered or _is_in_a_table(names, function)
    if _has_a_prefix(names, function) or (is_listed and is_web):
        return _ROLE._replace(harmless=kinds.INPUT & ~(_NEAR_A_SERVER | kinds.SSRF))
    if not is_listed and _is_handed_on(names, function):
        return _as_a_helper(kinds.SQL) if function.quotes_a_value_in_sql else Role()
    is_near_a_server = is_web or (is_listed and not function.last_name.startswith("_"))
    return _as_a_helper(_NEAR_A_SERVER if is_near_a_server else _IN_ANY_HELPER)


def _as_a_helper(harmful: int) -> Role:
    return _ROLE._replace(harmless=kinds.INPUT & ~harmful | kinds.WHOLE | kinds.UNSEEN_CALLER)


def _has_no_caller(names: Names, function: Function) -> bool:
    module = function.module
    if function.last_name.startswith("__") or module.is_test or _is_tooling(module.inside):
        return False
    names.memory.read("", "serves")
    if not names.program.serves:
        return False
    # A method that is called on an unknown object is not visibly called either.
    return not names.calls_of(function.last_name) or bool(function.owner and function.quotes_a_value_in_sql)


def _is_in_a_table(names: Names, function: Function) -> bool:
    return bool(names.calls_of(f":{function.last_name}"))


def _has_a_prefix(names: Names, function: Function) -> bool:
    """As in `getattr(self, "do_" + verb)`."""
    name = function.last_name
    return not name.startswith(_ACCESSORS) and bool(names.calls_of(f"{name.partition('_')[0]}_*"))


def _is_handed_on(names: Names, function: Function) -> bool:
    """As a callback, or else it is private."""
    return function.last_name.startswith("_") or bool(names.calls_of(f"&{function.last_name}"))


def _is_registered(frame: Frame, function: Function) -> bool:
    """By a decorator of the project's own that keeps what it decorates."""
    written = (node.callee if isinstance(node, n.Call) else node for node in function.node.decorators)
    targets = (target for node in written for target in frame.evaluate(node).targets)
    return any(isinstance(target, Callee) and _KEEPS.search(target.function.text) for target in targets)
