"""Fixes that change one name or one setting."""

import re
from collections.abc import Iterator

from assay.scan.fixes.context import Context, NoFix, Proposal, outermost
from assay.scan.fixes.edits import Edit
from assay.scan.syntax import nodes as n

# Such text is meant to hold names or arithmetic.
_MEANT_AS_CODE = re.compile(r"(?i)formula|calc|equation|condition|activation|class|func|script|\bcode\b")


def _setting(context: Context, value: str) -> Edit:
    if not isinstance(context.operand, n.Constant):
        raise NoFix("the setting's value is kept elsewhere")
    return context.replace(context.operand, value)


def _renamed(node: n.Attribute, name: str) -> Edit:
    return Edit(node.end - len(node.name.encode()), node.end, name)


def literal_eval(context: Context) -> Iterator[Proposal]:
    call = context.call
    if n.dotted(call.callee) != "eval" or len(call.arguments) != 1 or call.keywords:
        raise NoFix("only `eval` of one expression has a safe equivalent")
    if isinstance(context.built(context.operand), n.FString | n.Binary):
        raise NoFix("the expression is code with input in it, not a literal")
    parent = context.parents[call]
    if (isinstance(parent, n.Call) and parent.callee is call) or _MEANT_AS_CODE.search(context.text(call)):
        raise NoFix("the text seems meant to be code, which `ast.literal_eval` would refuse")
    edits = [context.replace(call.callee, "ast.literal_eval"), *context.importing("ast", call)]
    yield Proposal(
        "Read the value with `ast.literal_eval`. It takes literals, and no arithmetic.", edits, "medium"
    )


def safe_yaml(context: Context) -> Iterator[Proposal]:
    call, name = context.call, n.last_name(context.call)
    if not context.hit.callee.startswith("yaml.") and "yaml" not in context.text(call.callee):
        raise NoFix("this format cannot be loaded safely")
    if context.hit.callee.startswith("yaml.Unsafe()"):
        raise NoFix('the reader is made elsewhere: make it with `typ="safe"`')
    loader = (
        call.arguments[1]
        if len(call.arguments) > 1
        else next((k.value for k in call.keywords if k.name == "Loader"), None)
    )
    if loader and any(
        binding[0] == "class" for binding in context.module.outline["names"].get(n.dotted(loader), ())
    ):
        raise NoFix("the loader has tags of its own: derive it from `yaml.SafeLoader`")
    callee = call.callee
    module = context.text(callee.base) if isinstance(callee, n.Attribute) else "yaml"
    edits = [] if isinstance(callee, n.Attribute) else context.importing("yaml", call)
    safe = f"{module}.{'SafeLoader' if loader else 'safe_load_all' if name.endswith('_all') else 'safe_load'}"
    yield Proposal("Use YAML's safe loader.", [*edits, context.replace(loader or callee, safe)])


def no_entities(context: Context) -> Iterator[Proposal]:
    stated = next(
        (keyword.value for keyword in context.call.keywords if keyword.name == "resolve_entities"), None
    )
    for path, start, end in context.hit.holes:
        nodes = n.walk(*outermost(context.program, path, start)) if path == context.module.path else ()
        stated = next((node for node in nodes if (node.start, node.end) == (start, end)), None)
        if not stated:
            raise NoFix("the parser is made in another file")
    call, description = context.call, "Switch external entities off."
    if isinstance(stated, n.Constant):
        yield Proposal(description, [context.replace(stated, "False")])
    elif isinstance(stated, n.Call) and n.last_name(stated) == "XMLParser":
        yield Proposal(description, [context.add_argument(stated, "resolve_entities=False")])
    elif not stated and n.last_name(call) == "iterparse":
        yield Proposal(description, [context.add_argument(call, "resolve_entities=False")])
    elif not stated and isinstance(call.callee, n.Attribute) and ".etree." in context.hit.callee:
        parser = f"parser={context.text(call.callee.base)}.XMLParser(resolve_entities=False)"
        yield Proposal(description, [context.add_argument(call, parser)])
    else:
        raise NoFix("the parser's setting is kept elsewhere")


def tar_filter(context: Context) -> Iterator[Proposal]:
    call = context.call
    opened = context.built(call.callee.base) if isinstance(call.callee, n.Attribute) else call
    uses_zip = any(n.last_name(node) == "ZipFile" for node in context.scope(call))
    is_tar = isinstance(opened, n.Call) and n.dotted(opened.callee).startswith("tarfile.")
    if n.last_name(call) == "unpack_archive" or (uses_zip and not is_tar):
        raise NoFix("the archive may be a zip file, which takes no filter")
    if any(keyword.name == "filter" for keyword in call.keywords):
        raise NoFix("the filter was switched off on purpose")
    edit = context.add_argument(call, 'filter="data"')
    yield Proposal(
        "Extract with the `data` filter, which Python has had since 3.8.17, 3.9.17, 3.10.12 and 3.11.4.",
        [edit],
    )


def system_random(context: Context) -> Iterator[Proposal]:
    callee = context.call.callee
    if "numpy" in context.hit.steps[0].note if context.hit.steps else False:
        raise NoFix("NumPy's generators have no secure equivalent")
    edit = context.replace(callee, f"secrets.SystemRandom().{n.last_name(callee)}")
    yield Proposal(
        "Draw the value from `secrets.SystemRandom`.", [edit, *context.importing("secrets", callee)]
    )


def secure_cookie(context: Context) -> Iterator[Proposal]:
    is_missing = context.hit.operand == context.hit.place
    edit = context.add_argument(context.call, "secure=True") if is_missing else _setting(context, "True")
    yield Proposal("Send the cookie over HTTPS only.", [edit])


def verify_peer(context: Context) -> Iterator[Proposal]:
    node = context.operand
    name = node.callee if isinstance(node, n.Call) else node
    secure = {"_create_unverified_context": "create_default_context", "CERT_NONE": "CERT_REQUIRED"}
    secure |= dict.fromkeys(("AutoAddPolicy", "WarningPolicy"), "RejectPolicy")
    if isinstance(name, n.Attribute) and name.name in secure:
        edit = _renamed(name, secure[name.name])
    else:
        edit = _setting(context, '"CERT_REQUIRED"' if "CERT_NONE" in context.text(node) else "True")
    yield Proposal(
        "Verify the server. It must then have a certificate or key that you trust.", [edit], "medium"
    )


def verify_token(context: Context) -> Iterator[Proposal]:
    call = context.call
    given = {keyword.name for keyword in call.keywords} | set(
        ("token", "key", "algorithms")[: len(call.arguments)]
    )
    if not given >= {"key", "algorithms"}:
        raise NoFix("the key and the algorithms are not known")
    switches = [
        node.value
        for node in n.walk(call)
        if (isinstance(node, n.Keyword) and node.name == "verify")
        or (
            isinstance(node, n.Pair)
            and isinstance(node.key, n.Constant)
            and node.key.value == "verify_signature"
        )
    ]
    if not switches:
        raise NoFix("the options are kept elsewhere")
    yield Proposal("Verify the token's signature.", [context.replace(switch, "True") for switch in switches])


def no_debug(context: Context) -> Iterator[Proposal]:
    yield Proposal("Switch debug mode off.", [_setting(context, "False")])
