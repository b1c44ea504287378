"""Fixes that change one name or one setting."""

import re
from collections.abc import Iterator

from assay.scan import vocabulary
from assay.scan.fixes import pieces as p
from assay.scan.fixes.context import Context, Proposal
from assay.scan.fixes.facts import WORDS
from assay.scan.fixes.imports import reference
from assay.scan.fixes.origins import Expr, Imported
from assay.scan.fixes.scope import argument, require
from assay.scan.syntax import nodes as n
from assay.scan.syntax.edits import Edit

_SAYS_IT_IS_MEANT = vocabulary.pattern("says_it_is_meant")
_NAMED_HOST = re.compile(r"https://((?:[\w-]+\.)+[a-z]{2,})(?:[/?]|$)")
_CLAIMS = {"verify_aud": "audience", "verify_sub": "subject"}
_SEEDS = r"random\.(seed|setstate)\(|from random import .*\bseed\b"


def require_unintended(context: Context, setting: n.Node) -> None:
    """A weak setting that an option, a fallback or the function's name asks for is somebody's choice."""
    scope = context.scope
    require(
        not scope.is_conditional(setting),
        "the setting depends on a condition, so that someone may rely on it",
    )
    require(
        not _SAYS_IT_IS_MEANT.search(context.hit.function.name), "the function's name says that this is meant"
    )


def _switched(context: Context, setting: n.Node, value: str) -> Edit:
    require(isinstance(setting, n.Constant), "the setting's value is kept elsewhere")
    require_unintended(context, setting)
    return context.scope.replace(setting, value)


def system_random(context: Context) -> Iterator[Proposal]:
    callee = context.call.callee
    origins = context.tracer.origins(context.here(callee))
    is_shared = origins and all(isinstance(origin.node, Imported) for origin in origins)
    require(is_shared, "the generator is an object of its own, which may have a seed")
    context.require_callee(r"random\.\w+", "a function of `random`")
    require_unseeded(context)
    function = min(context.callees).removeprefix("random.")
    if isinstance(callee, n.Attribute):
        written, imports = f"{context.scope.text(callee.base)}.SystemRandom", list[Edit]()
    else:
        written, imports = reference(context.scope, callee, "secrets.SystemRandom")
    edit = context.scope.replace(callee, f"{written}().{function}")
    yield Proposal("Draw the value from `SystemRandom`, the operating system's generator.", [edit, *imports])


def require_unseeded(context: Context) -> None:
    is_seeded = context.mentioned(_SEEDS, tests=True) or any(
        n.last_name(node) == "seed" for node in context.scope.nodes
    )
    require(not is_seeded, "the project seeds the generator, and may depend on getting the same values again")


def secure_cookie(context: Context) -> Iterator[Proposal]:
    require(context.hit.operand != context.hit.place, "nothing shows that the site is served over HTTPS")
    require(
        not context.mentioned(r"COOKIE_SECURE\W{0,3} *= *False"),
        "the settings say that the site is served over HTTP",
    )
    edit = _switched(context, context.operand, "True")
    yield Proposal(
        "Send the cookie over HTTPS only. It is then lost on a site served over HTTP.", [edit], "medium"
    )


def verify_peer(context: Context) -> Iterator[Proposal]:
    is_request = isinstance(context.scope.at(*context.hit.place[1:]), n.Call) and argument(
        context.call, None, "verify"
    )
    require(
        is_request,
        "the setting is not that of one request, so which hosts and authorities it concerns is not shown",
    )
    context.require_callee(
        r"(requests|httpx)\.((Session|session)\(\)\.)?[a-z]+", "a request of requests or HTTPX"
    )
    require_public_host(context)
    yield Proposal(
        "Verify the server's certificate.", [_switched(context, context.operand, "True")], "medium"
    )


def require_public_host(context: Context) -> None:
    """Only such a host can be expected to have a certificate from an authority that is trusted already."""
    url = argument(context.call, int(n.last_name(context.call) == "request"), "url")
    origins = context.tracer.origins(context.here(url)) if url else []
    require(
        origins and all(_is_public(context, origin) for origin in origins),
        "the host is not shown to be a public one, so its certificate may need an authority of its own",
    )


def _is_public(context: Context, url: Expr) -> bool:
    text = ""
    for piece in p.take_apart(url.scope, url.node):
        constants = context.constants(url.to(piece.node)) if isinstance(piece, p.Slot) else None
        text += str(constants[0]) if constants and len(constants) == 1 else p.spelled([piece])
    host = _NAMED_HOST.match(text.replace("\2", ""))
    return host is not None and WORDS["private_domains"].isdisjoint(re.split("[.-]", host[1]))


def verify_token(context: Context) -> Iterator[Proposal]:
    call = context.call
    context.require_callee(r"(jose\.)?jwt\.decode", "that of PyJWT or python-jose")
    key, algorithms = argument(call, 1, "key"), argument(call, 2, "algorithms")
    require(key and algorithms, "the key and the algorithms are not known")
    require(all(context.constants(context.here(key or call)) or [True]), "the key is empty")
    require("none" not in context.scope.text(algorithms or call).lower(), "the algorithms include `none`")
    pairs = (node for node in n.walk(call) if isinstance(node, n.Pair))
    options = {pair.key.value: pair for pair in pairs if isinstance(pair.key, n.Constant)}
    old_switch = argument(call, None, "verify")
    require("verify_signature" in options or old_switch, "the options are kept elsewhere")
    edits = [_switched(context, old_switch, "True")] if old_switch else []
    if switch := options.get("verify_signature"):
        # PyJWT checks these claims along with the signature, and would refuse tokens that it took before.
        is_pyjwt = context.callees == {"jwt.decode"}
        claims = [claim for claim, given in _CLAIMS.items() if is_pyjwt and not argument(call, None, given)]
        quote = context.scope.text(switch)[0]
        kept_off = "".join(f", {quote}{claim}{quote}: False" for claim in claims if claim not in options)
        edits.append(_switched(context, switch.value, f"True{kept_off}"))
    yield Proposal(
        "Verify the token's signature, and with it the times between which it is valid.", edits, "medium"
    )


def no_debug(context: Context) -> Iterator[Proposal]:
    require(
        isinstance(context.scope.at(*context.hit.place[1:]), n.Call),
        "other settings may depend on debug mode",
    )
    context.require_callee(
        r"(flask|quart|fastapi|starlette|connexion|bottle|sanic|werkzeug)\..*", "a web framework's"
    )
    yield Proposal("Switch debug mode off.", [_switched(context, context.operand, "False")])
