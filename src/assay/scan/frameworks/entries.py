"""Recognising the functions that are called from outside."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from assay.scan import vocabulary
from assay.scan.engine import entries, kinds
from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.names import Names
from assay.scan.engine.program import Function
from assay.scan.engine.results import Route
from assay.scan.engine.values import ANYTHING, Callee, Value
from assay.scan.frameworks import known, parameters, requests, routers
from assay.scan.frameworks.known import (
    DATA,
    FRAMEWORKS,
    HTML_FRAMEWORKS,
    REQUEST_FIRST_FRAMEWORKS,
    TYPED_FRAMEWORKS,
    VERBS,
)
from assay.scan.frameworks.parameters import Role
from assay.scan.frameworks.routers import Decoration
from assay.scan.libraries import data
from assay.scan.syntax import nodes as n

hooks = Hooks[Frame]()
hooks.trigger_words("^(start_response|receive)$")

_ACCESSORS = tuple(vocabulary.words("accessor_prefixes"))
_KEEPS = re.compile(rb"\] *= *\(?(f|fn|func|function|handler|callback|cls)\b|\.append\(")
_is_tooling = cache(vocabulary.pattern("tooling").search)
_NESTED_ENTRY = re.compile(rb"\n[ \t]+(?:@|class )")
_INTERNAL = vocabulary.words("decorators_of_internal_functions")
_CALLERS_OWN = kinds.WHOLE | kinds.SESSION
# A helper's author cannot leave it to the callers to make a query or a command safe.
_IN_ANY_HELPER = kinds.SQL | kinds.COMMAND | kinds.CODE | kinds.TEMPLATE | kinds.XPATH | kinds.LDAP
_NEAR_A_SERVER = _IN_ANY_HELPER | kinds.DESERIALIZATION | kinds.PATH | kinds.XXE
_PARSING_DECORATORS = data.listed_in(DATA, "parsing_decorators")
_CLOSED_FIELD = re.compile(r"""["'](\w+)["']: *[\w.]*\b(?:Int|Integer|Float|Bool|Boolean|UUID|Date)\(""")
_PRIVATE = re.compile(r"(^|[./])_(?!_(init|call|new|[gs]etitem|delitem|getattr)__)")


class Convention:
    """One of the `entries` of a data file."""

    def __init__(self, entry: Mapping[str, Any]) -> None:
        self._entry = entry
        self._imports, self.decorators, self._bases = (
            frozenset(entry.get(key, "").split()) for key in ("imports", "decorators", "bases")
        )
        self.name, self._parameters = (re.compile(entry.get(key, ".*")) for key in ("name", "parameters"))
        self.parameter_words = re.findall(rb"\w+", entry.get("parameters", "").encode())
        self.returns_html: bool = entry.get("returns_html", False)

    def fits(self, names: Names, function: Function) -> bool:
        owner, module = function.owner, function.module
        if self.decorators and self.decorators.isdisjoint(function.decorators):
            return False
        if self._imports and self._imports.isdisjoint(module.packages):
            return False
        if "method_in_web_code" in self._entry and not (owner and module.is_web):
            return False
        if not all(word in function.text for word in self.parameter_words):
            return False
        if self._bases and not (owner and names.lineage(owner).has(*self._bases)):
            return False
        if not self.parameter_words:
            return True
        return bool(self._parameters.fullmatch(" ".join(each.name for each in function.node.parameters)))

    def role(self, function: Function) -> Role:
        entry = self._entry
        chosen, assumed = entry.get("input", []), entry.get("assumed", False)
        if assumed and not chosen:
            chosen = [each.name for each in function.node.parameters]
        every = not (chosen or assumed)
        return Role(
            entry.get("origin", ""),
            dict.fromkeys(chosen, 0),
            every,
            entry.get("typed", False),
            assumed,
            harmless=data.ruled_out(entry),
        )


_CONVENTIONS = [Convention(entry) for entry in known.tables("entries")]


_SIGNATURES = [max(each.parameter_words, key=len) for each in _CONVENTIONS if each.parameter_words]
_NAMES = re.compile(
    "|".join(f"(?:{each.name.pattern})" for each in _CONVENTIONS if each.name.pattern != ".*")
)


def _fitting(names: Names, function: Function) -> list[Convention]:
    name = function.name.rpartition(".")[2]
    if not (
        function.decorators or _NAMES.fullmatch(name) or any(word in function.text for word in _SIGNATURES)
    ):
        return []
    return [each for each in _CONVENTIONS if each.name.fullmatch(name) and each.fits(names, function)]


@hooks.may_be_entry
def _may_be_entered(names: Names, function: Function) -> bool:
    """It is asked of every function, so it goes by the text as far as it can."""
    owner = function.owner
    if names.library_code or _NESTED_ENTRY.search(function.text, function.text.find(b"def ")):
        return True
    if function.decorators & routers.DECORATORS or (owner and names.lineage(owner).has("Handler")):
        return True
    if _fitting(names, function) or _is_operation(names, function):
        return True
    return _has_no_caller(names, function) and not _is_reached_otherwise(names, function)


def _has_no_caller(names: Names, function: Function) -> bool:
    name, module = function.name.rpartition(".")[2], function.module
    if name.startswith("__") or module.is_test or _is_tooling(module.inside):
        return False
    names.memory.read("", "serves")
    # A method that is called on an unknown object is not visibly called either.
    return names.program.serves and bool(
        not names.calls_of(name) or (function.owner and function.quotes_a_value_in_sql)
    )


def _is_reached_otherwise(names: Names, function: Function) -> bool:
    """As a property, or as a callback that is handed on by name."""
    name = function.name.rpartition(".")[2]
    if function.decorators or function.quotes_a_value_in_sql:
        return not function.decorators.isdisjoint(("property", "cached_property", "setter"))
    is_dispatched = names.calls_of(f":{name}") or names.calls_of(f"{name.partition('_')[0]}_*")
    return not is_dispatched and bool(name.startswith("_") or names.calls_of(f"&{name}"))


@hooks.entry
def _enter(frame: Frame, callee: Callee) -> None:
    role = _role(frame, callee)
    frame.run.serves = bool(role.origin) and not role.harmless & kinds.UNSEEN_CALLER
    parameters.supply(frame, callee, role)
    function = callee.function
    is_verb = function.node.name.lower().removeprefix("do_") in VERBS
    if is_verb and function.owner and frame.names.lineage(function.owner).has("RequestHandler"):
        frame.variables["self"] = Value(cls=function.owner, trait=requests.Handler())


def _role(frame: Frame, callee: Callee) -> Role:
    function = callee.function
    if routes := [found for node in function.node.decorators if (found := routers.decoration(frame, node))]:
        return _routed(frame, function, routes)
    fitting = _fitting(frame.names, function)
    frame.run.returns_html = any(convention.returns_html for convention in fitting)
    for convention in fitting:
        if (role := convention.role(function)).origin:
            return role
    if _is_operation(frame.names, function):
        return Role("the request", every=True, typed=True)
    if frame.names.library_code and _is_public(callee):
        return Role("the caller", every=True, typed=True, harmless=_CALLERS_OWN)
    return _for_unseen_callers(frame, function) if _is_uncalled(frame, callee) else Role()


def _is_uncalled(frame: Frame, callee: Callee) -> bool:
    """In a server, what nothing calls by name may be called through a table, or by a framework."""
    function = callee.function
    if callee.scope or not (_has_no_caller(frame.names, function) and entries.own_parameters(callee)):
        return False
    return function.decorators.isdisjoint(_INTERNAL) or _is_registered(frame, function)


def _for_unseen_callers(frame: Frame, function: Function) -> Role:
    """The more there is to show that a dispatcher calls it, the more harm counts."""
    name, is_web, mentioned = function.node.name, function.module.is_web, frame.names.calls_of
    if is_web and function.node.parameters[0].name == "request":
        return Role("a URL that was not seen", every=True, assumed=True)
    role = Role("a caller that was not seen", every=True, typed=True, assumed=True)
    if function.quotes_a_value_in_sql and (mentioned(name) or mentioned(f"&{name}")):
        return role._replace(harmless=kinds.INPUT & ~kinds.SQL | kinds.WHOLE | kinds.UNSEEN_CALLER)
    is_in_a_table = mentioned(f":{name}") or _is_registered(frame, function)
    if (mentioned(f"{name.partition('_')[0]}_*") and not name.startswith(_ACCESSORS)) or (
        is_in_a_table and is_web
    ):
        return role._replace(harmless=kinds.INPUT & ~(_NEAR_A_SERVER | kinds.SSRF))
    if not is_in_a_table and (name.startswith("_") or mentioned(f"&{name}")):
        return Role()
    harmful = _NEAR_A_SERVER if is_web or (is_in_a_table and name[0] != "_") else _IN_ANY_HELPER
    return role._replace(harmless=kinds.INPUT & ~harmful | kinds.WHOLE | kinds.UNSEEN_CALLER)


def _is_registered(frame: Frame, function: Function) -> bool:
    """By a decorator of the project's own that keeps what it decorates."""
    written = (node.callee if isinstance(node, n.Call) else node for node in function.node.decorators)
    targets = (target for node in written for target in frame.evaluate(node).targets)
    return any(isinstance(target, Callee) and _KEEPS.search(target.function.text) for target in targets)


def _is_public(callee: Callee) -> bool:
    return not (callee.scope or callee.function.module.is_test or _PRIVATE.search(callee.function.name))


def _routed(frame: Frame, function: Function, routes: list[Decoration]) -> Role:
    run, module = frame.run, function.module
    for route in routes:
        router = routers.router_of(frame, route.router, None)
        run.routes.append(Route(router, route.pattern, route.methods, function.definition))
    owner = routes[0].router.name.partition(".")[0]
    frameworks = {owner} if owner in FRAMEWORKS else module.packages
    typed = bool(TYPED_FRAMEWORKS & frameworks)
    # `@app.route` on an application that is out of sight is Flask's, or one like it.
    like_flask = HTML_FRAMEWORKS & frameworks or (not module.is_web and b".route(" in function.text)
    run.returns_html = routes[0].html or (bool(like_flask) and not typed)
    run.fixed_path = all(re.fullmatch(r"[\w/.-]*", route.pattern) for route in routes)
    captured = {key: mask for route in routes for key, mask in routers.variables(route.pattern).items()}
    takes_request = bool(frameworks & REQUEST_FIRST_FRAMEWORKS)
    parsed = bool(function.decorators & _PARSING_DECORATORS)
    if parsed:
        header = function.text.partition(b"def ")[0].decode()
        captured |= dict.fromkeys(_CLOSED_FIELD.findall(header), kinds.INPUT)
    every = typed or parsed
    if not (every or captured) and any(ANYTHING in route.pattern for route in routes):
        return Role("the URL", every=True, assumed=True, routed=True, takes_request=takes_request)
    return Role("the request" if every else "the URL", captured, every, typed, takes_request=takes_request)


def _is_operation(names: Names, function: Function) -> bool:
    """Connexion calls the function that an `operationId` names."""
    names.memory.read("", "operations")
    operations = names.program.surroundings.operations
    if not operations:
        return False
    parts = [*function.module.path.removesuffix(".py").removesuffix("/__init__").split("/"), function.name]
    return any(".".join(parts[start:]) in operations for start in range(len(parts)))
