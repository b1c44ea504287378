"""Reading data with a loader that runs nothing and fetches nothing."""

import re
from collections.abc import Iterator

from assay.scan.fixes.context import Context, Proposal
from assay.scan.fixes.imports import reference
from assay.scan.fixes.origins import Imported
from assay.scan.fixes.scope import NoFix, argument, has_unpacking, require
from assay.scan.syntax import nodes as n

_YAML_TAGS = r"add_(multi_)?constructor|add_(implicit|path)_resolver|YAMLObject|!python/|yaml\.dump(_all)?\("
_FETCHES_A_DTD = ("load_dtd", "dtd_validation", "attribute_defaults", "no_network")
_CONTAINER_METHODS = ("get", "items", "keys", "values")


def literal_eval(context: Context) -> Iterator[Proposal]:
    call = context.call
    is_plain = len(call.arguments) == 1 and not (call.keywords or has_unpacking(call))
    require(context.callees == {"eval"} and is_plain, "only `eval` of one expression has a safe equivalent")
    require_literal_data(context)
    written, imports = reference(context.scope, call, "ast.literal_eval")
    edits = [context.scope.replace(call.callee, written), *imports]
    yield Proposal(
        "Read the value with `ast.literal_eval`. It takes literals, and no arithmetic.", edits, "medium"
    )


def require_literal_data(context: Context) -> None:
    """The text is the input as it came, and the program takes the result for a list or a dictionary."""
    scope, call = context.scope, context.call
    for origin in context.tracer.origins(context.here(call.arguments[0])):
        require(
            type(origin.node) not in (n.FString, n.Binary, n.Augment)
            and n.last_name(origin.node) not in ("format", "join", "compile"),
            "the expression is code with input in it, not a literal",
        )
    require(
        context.is_text(context.here(call.arguments[0]), or_none=True), "the value is not shown to be text"
    )
    statement = scope.parents[call]
    uses = scope.uses(n.dotted(statement.targets[0]), [statement]) if isinstance(statement, n.Assign) else []
    require(
        any(_is_used_as_container(scope.parents[use], use) for use in (call, *uses)),
        "nothing shows that the text is a literal, and `ast.literal_eval` would refuse names and arithmetic",
    )


def _is_used_as_container(user: n.Node, value: n.Node) -> bool:
    match user:
        case n.Subscript():
            return user.base is value
        case n.Attribute():
            return user.name in _CONTAINER_METHODS
        case n.Loop() | n.Clause():
            return user.target is not None
        case n.Call():
            return n.dotted(user.callee) in ("len", "sum", "sorted", "list", "dict", "set", "min", "max")
    return isinstance(user, n.Starred) or (isinstance(user, n.Keyword) and user.name is None)


def safe_yaml(context: Context) -> Iterator[Proposal]:
    scope, call = context.scope, context.call
    require(any("yaml" in name for name in context.callees), "this format cannot be loaded safely")
    context.require_callee(r"yaml\.(unsafe_|full_)?load(_all)?", "a function of PyYAML")
    require(not has_unpacking(call), "the call's arguments are not written out")
    require_standard_tags(context)
    if loader := argument(call, 1, "Loader"):
        names = context.tracer.names(context.here(loader))
        is_own = any(
            not isinstance(origin.node, Imported) for origin in context.tracer.origins(context.here(loader))
        )
        require(not is_own, "the loader is the project's own: derive it from `yaml.SafeLoader`")
        safe = "CSafeLoader" if all(re.fullmatch(r"yaml\.C\w+", name) for name in names) else "SafeLoader"
    else:
        safe = "safe_load_all" if min(context.callees).endswith("_all") else "safe_load"
    written, imports = reference(scope, call, f"yaml.{safe}")
    yield Proposal(
        "Use YAML's safe loader, which refuses every `!!python` tag.",
        [scope.replace(loader or call.callee, written), *imports],
    )


def require_standard_tags(context: Context) -> None:
    if used := context.mentioned(_YAML_TAGS):
        raise NoFix(
            f"the project uses `{used.rstrip('(')}`, so documents may have tags that the safe loader refuses"
        )


def no_entities(context: Context) -> Iterator[Proposal]:
    context.require_callee(r"(lxml|xml)\..*", "a parser of lxml or the standard library")
    stated = [context.here(given) for given in [argument(context.call, None, "resolve_entities")] if given]
    for switch in stated or context.holes:
        maker = next((o for o in switch.scope.ancestors(switch.node) if isinstance(o, n.Call)), context.call)
        require(isinstance(switch.node, n.Constant), "the parser's setting is kept elsewhere")
        require(
            switch.scope is context.scope,
            "the parser is made elsewhere, and its other users may need entities",
        )
        require(
            not switch.scope.is_conditional(maker),
            "entities are switched on by a condition, and so on purpose",
        )
        require(
            not argument(maker, None, *_FETCHES_A_DTD),
            "the parser also reads DTDs, which the documents may depend on",
        )
        # Before 5.0, lxml takes "internal" for true.
        also = " A document's own entities are then not expanded either." * min(context.callees).startswith(
            "lxml"
        )
        yield Proposal(f"Switch external entities off.{also}", [switch.scope.replace(switch.node, "False")])
    raise NoFix("the parser's setting is kept elsewhere")


def defused_xml(context: Context) -> Iterator[Proposal]:
    scope, call = context.scope, context.call
    context.require_callee(
        r"xml\.(etree\.ElementTree\.(fromstring|XML|parse)|dom\.minidom\.parse(String)?)",
        "one that `defusedxml` has too",
    )
    require(
        len(context.callees) == len(call.arguments) == 1 and not call.keywords,
        "the call has arguments that `defusedxml` may not take",
    )
    is_used = any("defusedxml" in outline["packages"] for outline in context.program.outlines.values())
    require(is_used, "the project does not use `defusedxml`: add it to the dependencies, and import it")
    written, imports = reference(scope, call, "defusedxml." + min(context.callees).split(".", 2)[2])
    yield Proposal(
        "Parse it with `defusedxml`, which refuses entities.",
        [scope.replace(call.callee, written), *imports],
        "medium",
    )


def tar_filter(context: Context) -> Iterator[Proposal]:
    context.require_callee(
        r"tarfile\.(open|TarFile(\.open)?)\(\)\.extract(all)?", "a method of a tar archive"
    )
    require(not argument(context.call, None, "filter"), "the filter was chosen on purpose")
    require(
        not argument(context.call, None, "numeric_owner"),
        "the archive's owners are kept, which the filter drops",
    )
    yield Proposal(
        "Extract with the `data` filter, which Python has had since 3.8.17, 3.9.17, 3.10.12 and 3.11.4.",
        [context.scope.add_argument(context.call, 'filter="data"')],
        "medium",
    )
