"""The preconditions of a model's patch for XPath, filters, loaders and weak settings."""

import re

from assay.scan.fixes.change import Change, spelled
from assay.scan.fixes.context import Context
from assay.scan.fixes.scope import NoFix, argument, require
from assay.scan.fixes.templates import loaders, settings
from assay.scan.syntax import nodes as n

SHORTEST_TOKEN = 16  # bytes

_XPATH_VALUE = re.compile(r"""'[^'$]*\0[^']*'|"[^"$]*\0[^"]*"|\$\w+""")


def require_same_xpath(change: Change) -> None:
    new, call = change.new, change.successor
    before = spelled(change.old, change.old.operand)
    after = spelled(new, argument(call, int(n.last_name(call).endswith("select")), "path") or call)
    code = new.scope.text(new.scope.statement(call))
    for name in re.findall(r"\$(\w+)", after):
        require(re.search(rf"""\b{name}["']?\s*[=:]""", code), f"`${name}` is given no value")
    require(
        _XPATH_VALUE.sub("\0", before) == _XPATH_VALUE.sub("\0", after),
        "the expression is not the one that it was",
    )


def require_same_text(change: Change) -> None:
    """Escaping more than the value would turn the program's own syntax into data."""
    before, after = spelled(change.old, change.old.operand), spelled(change.new, change.operand)
    require(before == after, "the text around the value is not what it was")


def require_same_documents(change: Change) -> None:
    old, call = change.old, change.successor
    if not any("yaml" in name for name in old.callees):
        writer = old.mentioned(r"(pickle|marshal|dill)\.dumps?\(").rstrip("(")
        require(not writer, f"the project still writes this format, with `{writer}`")
        return
    loaders.require_standard_tags(old)
    names = change.new.tracer.names(change.new.here(argument(call, 1, "Loader") or call.callee))
    require(
        all(re.fullmatch(r"yaml\.(safe_load\w*|C?SafeLoader)", name) for name in names),
        "that is not the safe loader",
    )
    is_the_same = n.last_name(call).endswith("_all") == n.last_name(old.call).endswith("_all")
    require(is_the_same, "it reads another number of documents")


def require_literal_data(change: Change) -> None:
    if n.last_name(change.successor) in ("literal_eval", "loads"):
        loaders.require_literal_data(change.old)


def require_as_random(change: Change) -> None:
    old, new, call = change.old, change.new, change.successor
    settings.require_unseeded(old)
    names = new.tracer.names(new.here(call.callee))
    require(
        all(name.startswith(("secrets.", "random.SystemRandom()")) for name in names),
        "that is not the system's generator",
    )
    before, after = (_numbers(context, node) for context, node in ((old, old.call), (new, call)))
    least = SHORTEST_TOKEN if n.last_name(call).startswith("token_") else max(before, default=0)
    require(max(after, default=least) >= least, "the value is short enough to guess")


def _numbers(context: Context, call: n.Call) -> list[int]:
    nodes = n.walk(context.scope.statement(call))
    return [node.value for node in nodes if isinstance(node, n.Constant) and type(node.value) is int]


def require_verifiable_peer(change: Change) -> None:
    old, new, successor = change.old, change.new, change.successors[-1]
    settings.require_unintended(old, change.original or old.operand)
    code = new.scope.text(new.scope.function(successor) or successor)
    require(
        not re.search(r"check_hostname\s*=\s*False|CERT_OPTIONAL", code),
        "the host's name is still not checked",
    )
    loads = new.mentioned("load_(system_)?host_keys|ca_certs|cafile|load_verify_locations")
    require(
        loads or not re.search(r"wrap_socket\(.*cert_reqs|RejectPolicy", code),
        "no authorities or host keys are loaded",
    )
    is_request = isinstance(successor, n.Call) and any(
        re.match("requests|httpx", name) for name in old.callees
    )
    if is_request and isinstance(successor, n.Call):
        verify = argument(successor, None, "verify")
        if not (verify and new.is_text(new.here(verify))):  # A path names an authority of its own.
            settings.require_public_host(old)


def refuse_other_digests(change: Change) -> None:
    raise NoFix("what is already stored, or what the other side computes, would no longer match")
