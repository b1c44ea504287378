"""Escaping a value, or checking it, just where it is used."""

import re
from collections.abc import Iterator

from assay.scan.fixes import pieces as p
from assay.scan.fixes.context import Context, NoFix, Proposal, is_pure
from assay.scan.fixes.edits import Edit
from assay.scan.syntax import nodes as n

# Here entities are decoded before the text is run or followed, or it is not in quotes at all.
_NOT_PLAIN_HTML = re.compile(
    r"""(?is)<(script|style)\b(?!.*</\1).*$|<[^>]*\s(on\w+\s*=[^>]*|(href|src|action)\s*=\s*["']?)$|<[^>"']*(("[^"]*"|'[^']*')[^>"']*)*$"""
)


def _holes(context: Context) -> list[tuple[n.Node, str]]:
    """Where input joins a string in this function, each with the text before it."""
    found = []
    for place in context.hit.holes:
        if not (node := context.at(place)):
            raise NoFix("the text is built in another function")
        whole = node
        for outer in context.ancestors(node):
            is_part = isinstance(
                outer,
                n.Field | n.FString | n.Adjacent | n.Binary | n.Sequence | n.Keyword | n.Pair | n.Dictionary,
            )
            if not (is_part or (isinstance(outer, n.Call) and n.last_name(outer) in ("format", "join"))):
                break
            whole = outer if isinstance(outer, n.FString | n.Adjacent | n.Binary | n.Call) else whole
        pieces = p.take_apart(context, whole)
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
    holes = _holes(context)
    if any(_NOT_PLAIN_HTML.search(before) for _, before in holes):
        raise NoFix("the value stands in a script, an address or a tag, where escaping HTML is not enough")
    nodes = [node for node, _ in holes] or [context.operand]
    if not holes and (
        n.last_name(context.built(context.operand)) in ("dumps", "format", "render")
        or isinstance(context.built(context.operand), n.Binary)
    ):
        raise NoFix("the page is built in a way that cannot be followed")
    if not holes and len(context.definitions(n.dotted(context.operand), context.operand)) > 1:
        raise NoFix("the page is built in a way that cannot be followed")
    if not holes and any(step.note == "joins a string" for step in context.hit.steps):
        raise NoFix("the page is built in another function")
    for module in ("html", "markupsafe"):
        try:
            imports = context.importing(module, nodes[0])
        except NoFix:
            continue  # `html` is a common name for the page itself.
        if module == "html" or context.module.packages & {"flask", "quart", "jinja2", "markupsafe"}:
            # Adding a Markup to a string would escape the string too.
            edits = (
                _wrapped(context, nodes, "html.escape")
                if module == "html"
                else [
                    context.replace(node, f"str(markupsafe.escape({context.text(node)}))")
                    for node in dict.fromkeys(nodes)
                ]
            )
            yield Proposal(
                f"Escape the value with `{module}.escape`.", [*edits, *imports], "high" if holes else "medium"
            )
            return
    function = "django.utils.html" if "django" in context.module.packages else "xml.sax.saxutils"
    if function.startswith("xml"):
        raise NoFix("the name `html` is taken")
    edits = _wrapped(context, nodes, f"{function}.escape")
    yield Proposal(
        "Escape the value with Django's `escape`.", [*edits, *context.importing(function, nodes[0])]
    )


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
    if isinstance(context.built(target), n.FString) or "://" in context.text(context.built(target)):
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
    test = f"pathlib.Path({context.text(path)}).resolve().is_relative_to(pathlib.Path({folder}).resolve())"
    check = context.insert_before(
        statement, f"if not {test}:", '\traise PermissionError("The path is outside its folder.")'
    )
    yield Proposal(
        f"Refuse a path that resolves outside `{folder}`.", [check, *context.importing("pathlib", statement)]
    )


def _normalised(call: n.Call) -> n.Node | None:
    name = n.last_name(call)
    if name in ("resolve", "absolute") and isinstance(call.callee, n.Attribute):
        return call.callee.base
    return (
        call.arguments[0]
        if name in ("realpath", "abspath", "normpath", "str", "Path") and len(call.arguments) == 1
        else None
    )


def _folder(context: Context, expression: n.Node) -> tuple[str, list[n.Node]]:
    """The part of a path that comes before the input, with the expressions in it."""
    parts: list[n.Node] = []
    while isinstance(expression, n.Binary) and expression.operator == "/":
        expression, parts = expression.left, [expression.right, *parts]
    if (
        isinstance(expression, n.Call)
        and n.last_name(expression) in ("join", "Path")
        and len(expression.arguments) > 1
    ):
        parts = [*expression.arguments, *parts]
    elif parts:
        parts.insert(0, expression)
    joins = {step[1:3] for step in context.hit.steps if step.note.startswith("joins")}

    def has_input(node: n.Node) -> bool:
        return any((inner.start, inner.end) in joins for inner in n.walk(node)) or not (
            joins or isinstance(node, n.Constant) or node is parts[0] if parts else True
        )

    if parts:
        fixed = parts[: next((position for position, part in enumerate(parts) if has_input(part)), 0)]
        if fixed:
            return ", ".join(context.text(part) for part in fixed), fixed
    else:
        pieces = [piece for piece in p.take_apart(context, expression) if not isinstance(piece, p.Break)]
        first = next(
            (
                at
                for at, piece in enumerate(pieces)
                if isinstance(piece, p.Slot) and context.is_suspect(piece.node)
            ),
            0,
        )
        cut = p.spelled(pieces[:first]).rfind("/")
        fixed_pieces = (
            pieces[:cut] if cut > 0 else pieces[:first] if p.spelled(pieces[:first]) == "\0" else []
        )
        if fixed_pieces:
            return p.value_of(context, fixed_pieces), [slot.node for slot in p.slots(fixed_pieces)]
    raise NoFix("the folder that the file should be in is not known")
