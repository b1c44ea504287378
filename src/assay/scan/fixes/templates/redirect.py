"""Falling back to a page of this site, where a redirect's target is input."""

import re
from collections.abc import Iterator

from assay.scan.fixes.context import Context, Proposal
from assay.scan.fixes.facts import WORDS
from assay.scan.fixes.imports import reference
from assay.scan.fixes.origins import Expr
from assay.scan.fixes.scope import argument, require
from assay.scan.syntax import nodes as n
from assay.scan.syntax.edits import Edit

# A path, a query, a fragment or a relative address. Browsers read `//`, `/\` and `/<tab>/` as a host.
SAME_SITE = r"/(?![/\\\s])|[?#]|[\w.~%+;=,@-]+(?:[/?#]|$)"

_LOOKS_AT_HOST = re.compile(r"""netloc|hostname|["']https?:""")
_BUILDS_A_PATH = re.compile(r"(flask|quart)\.url_for\(\)|django\.urls\.reverse\(\)")


def local_redirect(context: Context) -> Iterator[Proposal]:
    scope, target = context.scope, context.operand
    context.require_callee(r"(flask|django)\..*([rR]edirect)", "a redirect of Flask or Django")
    require(
        not _LOOKS_AT_HOST.search(scope.text(scope.function(target) or target)),
        "the redirect seems meant to leave the site: compare its host with a list",
    )
    context.require_unguarded(target)
    inputs, fallbacks = _alternatives(context, context.here(target))
    require(inputs, "the target is not the input itself")
    is_return = all(_key(each) in WORDS["return_parameters"] for each in inputs)
    require(is_return or fallbacks, "nothing shows that the target is meant to be a page of this site")
    fallback = next(
        (each.text for each in fallbacks if each.scope is scope and scope.unchanged(each.node, context.call)),
        '"/"',
    )
    request = next(
        (scope.text(node) for node in n.walk(inputs[0].node) if n.last_name(node) == "request"), ""
    )
    require(request and inputs[0].scope is scope, "the request is read in another place")
    statement = scope.statement(context.call)
    is_at_once = isinstance(statement, n.Exit | n.Assign) and statement.value is context.call
    require(is_at_once, "the redirect is part of a larger expression, so there is no place for a check")
    name, lines, edits = scope.text(target), list[str](), list[Edit]()
    # Code after an assignment may read the variable again, and must find it as it was.
    if not isinstance(target, n.Name) or isinstance(statement, n.Assign):
        lines, name = [f"{scope.fresh_name('target')} = {name}"], scope.fresh_name("target")
        edits.append(scope.replace(target, name))
    if min(context.callees).startswith("django"):
        check, imports = reference(scope, target, "django.utils.http.url_has_allowed_host_and_scheme")
        test, kept = f"{check}({name}, {request}.get_host())", "a page of this site"
    else:
        match, imports = reference(scope, target, "re.match")
        given = "" if context.is_text(context.here(target)) else f"{name} and "
        # A login page is often given the whole address of the page to return to.
        test = f'{given}({name}.startswith({request}.host_url) or {match}(r"{SAME_SITE}", {name}))'
        test = f"({test})" if given else test
        kept = f"a path, or an address that starts with `{request}.host_url`"
    edits.append(scope.insert_before(statement, *lines, f"if not {test}:", f"\t{name} = {fallback}"))
    yield Proposal(f"Redirect only to {kept}, and otherwise to `{fallback}`.", [*edits, *imports], "medium")


def _alternatives(context: Context, target: Expr) -> tuple[list[Expr], list[Expr]]:
    """The parameters that the target may be, and the pages of this site."""
    inputs, fallbacks = list[Expr](), list[Expr]()
    for origin in context.tracer.origins(target):
        if context.is_request_text(origin) and not re.search("headers|cookies|COOKIES", origin.text):
            inputs.append(origin)
            default = argument(origin.node, 1, "default") if isinstance(origin.node, n.Call) else None
            more_inputs, more_fallbacks = _alternatives(context, origin.to(default)) if default else ([], [])
            inputs, fallbacks = inputs + more_inputs, fallbacks + more_fallbacks
        elif not (isinstance(origin.node, n.Constant) and not origin.node.value):
            is_path = isinstance(origin.node, n.Constant) and re.match(r"/(?!/)", str(origin.node.value))
            is_built = all(map(_BUILDS_A_PATH.fullmatch, context.tracer.names(origin)))
            require(
                is_path or is_built or _is_route_name(context, origin.node),
                "the target is not always the input itself, or a page of this site",
            )
            fallbacks.append(origin)
    return inputs, fallbacks


def _is_route_name(context: Context, node: n.Node) -> bool:
    """Django's `redirect` looks such a name up, and its test of the host lets it through."""
    is_name = isinstance(node, n.Constant) and re.fullmatch(r"[\w-]+", str(node.value))
    return bool(is_name) and context.callees == {"django.shortcuts.redirect"}


def _key(parameter: Expr) -> str:
    key = argument(node, 0) if isinstance(node := parameter.node, n.Call) else getattr(node, "index", None)
    return str(key.value).lower() if isinstance(key, n.Constant) else ""
