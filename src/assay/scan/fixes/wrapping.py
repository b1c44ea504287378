"""Escaping a value, or checking it, just where it is used."""

import re
from collections.abc import Iterator
from contextlib import suppress

from assay.scan.fixes import pieces as p
from assay.scan.fixes.context import Context, NoFix, Proposal, is_pure
from assay.scan.fixes.edits import Edit
from assay.scan.syntax import nodes as n

# Here entities are decoded before the text is run or followed, or it is not in quotes at all.
_NOT_PLAIN_HTML = re.compile(
    r"""(?is)<(script|style)\b(?!.*</\1).*$|<[^>]*\s(on\w+\s*=[^>]*|(href|src|action)\s*=\s*["']?)$|<[^>"']*(("[^"]*"|'[^']*')[^>"']*)*$"""
)
_HOST_CHECK = re.compile(
    r"""(\bin .*(netloc|hostname)$|(netloc|hostname)\.\w+with\(|startswith\(\(?["']https?://\w)"""
)


def _holes(context: Context) -> list[tuple[n.Node, str]]:
    """Where input joins a string in this function, each with the text before it."""
    found = []
    for place in context.hit.holes:
        if not (node := context.at(place)):
            raise NoFix("the text is built in another function")
        pieces = p.take_apart(context, context.whole_string(node))
        at = [
            position
            for position, piece in enumerate(pieces)
            if isinstance(piece, p.Slot) and piece.node is node
        ]
        if any(slot.suffix for slot in p.slots(pieces) if slot.node is node):
            raise NoFix("a value has a format that cannot be kept")
        found += [(node, p.spelled(pieces[:position])) for position in at or [0]]
    return found


def _wrapped(context: Context, nodes: list[n.Node], function: str) -> list[Edit]:
    outermost = {node for node in nodes if not set(context.ancestors(node)).intersection(nodes)}
    edits = []
    for node in sorted(outermost, key=lambda node: node.start):
        parent = context.parents[node]
        is_text = isinstance(parent, n.Binary | n.Augment) and parent.operator == "+"
        edits.append(
            context.replace(
                node, f"{function}({context.text(node) if is_text else f'str({context.text(node)})'})"
            )
        )
    return edits


def escape_html(context: Context) -> Iterator[Proposal]:
    if context.hit.callee == "template":
        raise NoFix("the template switches escaping off: remove its `|safe`")
    if (builder := context.where_built()) and "<" in builder.text(builder.operand):
        context = builder
    holes = _holes(context)
    if any(_NOT_PLAIN_HTML.search(before) for _, before in holes):
        raise NoFix("the value stands in a script, an address or a tag, where escaping HTML is not enough")
    nodes = [node for node, _ in holes] or [_whole_page(context)]
    packages = context.module.packages
    # `html` is a common name for the page itself, so there are others to fall back on.
    modules = [
        "html",
        *["django.utils.html"] * ("django" in packages),
        *["markupsafe"] * ("flask" in packages),
    ]
    for module in modules:
        with suppress(NoFix):
            imports = context.importing(module, nodes[0])
            edits = _wrapped(context, nodes, f"{module}.escape")
            if module == "markupsafe":  # Adding its result to a string would escape that string too.
                edits = [edit._replace(text=f"str({edit.text})") for edit in edits]
            confidence = "high" if holes else "medium"
            yield Proposal(f"Escape the value with `{module}.escape`.", [*edits, *imports], confidence)
            return
    raise NoFix("the name `html` is taken")


def _whole_page(context: Context) -> n.Node:
    """The response itself, where it is the input and has no markup of its own."""
    page, built = context.operand, context.built(context.operand)
    is_composed = isinstance(built, n.Binary) or n.last_name(built) in ("dumps", "format", "render")
    in_steps = len(context.definitions(n.dotted(page), page)) > 1
    if is_composed or in_steps or any(step.note == "joins a string" for step in context.hit.steps):
        raise NoFix("the page is built in a way that cannot be followed")
    return page


def escape_filter(context: Context) -> Iterator[Proposal]:
    nodes = [node for node, _ in _holes(context)]
    if not nodes:
        raise NoFix("the whole filter is input")
    module = "ldap3.utils.conv" if n.last_name(context.call) in ("search", "paged_search") else "ldap.filter"
    try:
        imports = context.importing(module, nodes[0])
    except NoFix:
        # Importing ldap3 brings this module with it.
        imports = context.importing(module.removesuffix(".utils.conv"), nodes[0])
    yield Proposal(
        "Escape the value with `escape_filter_chars`.",
        [*_wrapped(context, nodes, f"{module}.escape_filter_chars"), *imports],
    )


def local_redirect(context: Context) -> Iterator[Proposal]:
    target = context.operand
    if not is_pure(target) or (
        isinstance(target, n.FString | n.Binary) and not isinstance(target, n.Logical)
    ):
        raise NoFix("the address is built in the call")
    names_a_site = any(
        isinstance(node, n.Comparison | n.Call) and _HOST_CHECK.search(context.text(node))
        for node in context.scope(target)
    )
    if (
        names_a_site
        or isinstance(context.built(target), n.FString)
        or "://" in context.text(context.built(target))
    ):
        raise NoFix("the redirect seems meant to leave the site: compare its host with a list")
    text = context.operand_text(target)
    edit = context.replace(target, f'{text} if re.match(r"/(?![/\\\\\\s])", {text} or "") else "/"')
    description = "Redirect only to a path on this site, and otherwise to `/`."
    yield Proposal(description, [edit, *context.importing("re", target)], "medium")


def contain_path(context: Context) -> Iterator[Proposal]:
    path, statement = context.operand, context.statement(context.call)
    if n.last_name(context.call) in ("glob", "rglob", "iglob"):
        raise NoFix("input is part of a pattern")
    between = [
        outer
        for outer in context.ancestors(context.call)
        if outer.start >= statement.start and outer is not statement
    ]
    is_conditional = any(
        isinstance(outer, n.Logical | n.Conditional | n.Comprehension | n.Function) for outer in between
    )
    is_later_arm = isinstance(statement, n.If) and context.call.start > statement.branches[0].end
    if (
        is_conditional
        or is_later_arm
        or (isinstance(statement, n.Loop) and not statement.target)
        or not is_pure(path)
    ):
        raise NoFix("there is no place for a check before the file is used")
    expression = context.built(path)
    while isinstance(expression, n.Call) and (inner := _normalised(expression)):
        expression = context.built(inner)
    folder, nodes = _folder(context, expression)
    if not all(context.unchanged(node, statement) for node in nodes):
        raise NoFix("the folder may change between where the path is built and where it is used")
    imported = [binding[3] for binding in context.module.outline["names"].get("Path", ())]
    maker = "Path" if imported == ["pathlib.Path"] and "Path" not in context.local_names else "pathlib.Path"
    whole = context.text(path) if n.last_name(path) == "Path" else f"{maker}({context.text(path)})"
    test = f"if not {whole}.resolve().is_relative_to({maker}({folder}).resolve()):"
    check = context.insert_before(
        statement, test, '\traise PermissionError("The path is outside its folder.")'
    )
    imports = context.importing("pathlib", statement) if maker != "Path" else []
    yield Proposal(f"Refuse a path that resolves outside `{folder}`.", [check, *imports])


def _normalised(call: n.Call) -> n.Node | None:
    name = n.last_name(call)
    if name in ("resolve", "absolute") and isinstance(call.callee, n.Attribute):
        return call.callee.base
    return (
        call.arguments[0]
        if name in ("realpath", "abspath", "normpath", "str", "Path") and len(call.arguments) == 1
        else None
    )


def _segments(path: n.Node) -> list[n.Node]:
    """The operands of `/`, `os.path.join` and `Path`."""
    if isinstance(path, n.Binary) and path.operator == "/":
        return [*_segments(path.left), path.right]
    is_joined = isinstance(path, n.Call) and n.last_name(path) in ("join", "Path") and len(path.arguments) > 1
    return path.arguments if isinstance(path, n.Call) and is_joined else [path]


def _folder(context: Context, path: n.Node) -> tuple[str, list[n.Node]]:
    """The part of a path that comes before the input, with the expressions in it."""
    if len(segments := _segments(path)) > 1:
        joins = {(step.start, step.end) for step in context.hit.steps if step.note.startswith("joins")}
        has_input = [any((node.start, node.end) in joins for node in n.walk(segment)) for segment in segments]
        if fixed := segments[: has_input.index(True) if any(has_input) else 1]:
            return ", ".join(context.text(segment) for segment in fixed), fixed
    else:
        pieces = [piece for piece in p.take_apart(context, path) if not isinstance(piece, p.Break)]
        suspects = (
            at
            for at, piece in enumerate(pieces)
            if isinstance(piece, p.Slot) and context.is_suspect(piece.node)
        )
        before = p.spelled(pieces[: next(suspects, 0)])
        if folder := pieces[: 1 if before == "\0" else max(0, before.rfind("/"))]:
            return p.value_of(context, folder), [slot.node for slot in p.slots(folder)]
    raise NoFix("the folder that the file should be in is not known")
