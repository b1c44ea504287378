"""Refusing a path that resolves outside the folder that it was built from."""

import re
from collections.abc import Iterator
from itertools import takewhile

from assay.scan.fixes import pieces as p
from assay.scan.fixes.context import Context, Proposal
from assay.scan.fixes.facts import WORDS
from assay.scan.fixes.imports import reference
from assay.scan.fixes.scope import NoFix, is_pure, require
from assay.scan.syntax import nodes as n

_NORMALIZES = re.compile(r"os\.path\.(realpath|abspath|normpath)|str|pathlib\.Path")
_TAKES_TWO_PATHS = re.compile(r"shutil\.(copy\w*|move)|os\.(renames?|replace|link)")
_JOINS = ({"os.path.join"}, {"pathlib.Path"})
# Keeping a path inside one of these leaves the program's own source and settings within reach.
_WHOLE_PROGRAM = re.compile(r"__file__|getcwd|cwd|root_path")


def contain_path(context: Context) -> Iterator[Proposal]:
    require(context.hit.steps, "which part of the path is input is not known")
    require(not n.last_name(context.call).endswith("glob"), "input is part of a pattern")
    takes_two = any(map(_TAKES_TWO_PATHS.fullmatch, context.callees))
    others = [path for path in context.call.arguments[:2] if takes_two and _holds_input(context, path)]
    statement = context.scope.statement(context.call)
    maker, imports = reference(context.scope, statement, "pathlib.Path", bare=True)
    checks = [_check(context, path, maker) for path in dict.fromkeys([*others, context.operand])]
    refusal = '\traise PermissionError("The path is outside its folder.")'
    guard = context.scope.insert_before(
        statement, *(line for _, test in checks for line in (f"if {test}:", refusal))
    )
    folders = " or ".join(dict.fromkeys(f"`{folder}`" for folder, _ in checks))
    yield Proposal(f"Refuse a path that resolves outside {folders}.", [guard, *imports])


def _check(context: Context, path: n.Node, maker: str) -> tuple[str, str]:
    """A path's folder, and a test that is true if it lies outside."""
    scope, statement = context.scope, context.scope.statement(context.call)
    require(
        _runs_first(context, path, statement) and is_pure(path),
        "there is no place for a check before the file is used",
    )
    context.require_unguarded(path)
    folder, values = _folder(context, _unwrapped(context, path))
    for value in values:
        require(
            scope.statement(value) is statement or scope.unchanged(value, statement),
            "the folder may change between where the path is built and where it is used",
        )
    is_path = isinstance(path, n.Name | n.Call) and context.tracer.names(context.here(path)) == {
        "pathlib.Path()"
    }
    resolved = f"{scope.text(path) if is_path else f'{maker}({scope.text(path)})'}.resolve()"
    if n.last_name(context.call) in WORDS["spare_the_folder"]:
        return folder, f"not {resolved}.is_relative_to({maker}({folder}).resolve())"
    # To remove, move or open up the folder itself would reach all that is in it.
    return folder, f"{maker}({folder}).resolve() not in {resolved}.parents"


def _runs_first(context: Context, path: n.Node, statement: n.Node) -> bool:
    """Whether the call runs whenever its statement does, with the values that they have before it."""
    call, scope = context.call, context.scope
    between = [
        outer for outer in scope.ancestors(call) if outer is not statement and outer.start >= statement.start
    ]
    is_conditional = any(
        isinstance(o, n.Logical | n.Conditional | n.Comprehension | n.Function) for o in between
    )
    is_later_arm = isinstance(statement, n.If) and call.start > statement.branches[0].end
    is_repeated = isinstance(statement, n.Loop) and not statement.target
    names = [node for node in n.walk(path) if isinstance(node, n.Name)]
    is_bound_here = any(
        d.start >= statement.start and d.end <= call.start
        for name in names
        for d in scope.definitions(name.id, name)
    )
    return not (is_conditional or is_later_arm or is_repeated or is_bound_here)


def _unwrapped(context: Context, path: n.Node) -> n.Node:
    """The expression that joins the path, without the calls that only tidy it."""
    path = context.scope.built(path)
    if (
        isinstance(path, n.Call)
        and isinstance(path.callee, n.Attribute)
        and path.callee.name in ("resolve", "absolute")
    ):
        return _unwrapped(context, path.callee.base)
    if isinstance(path, n.Call) and len(path.arguments) == 1:
        names = context.tracer.names(context.here(path.callee))
        if names and all(map(_NORMALIZES.fullmatch, names)):
            return _unwrapped(context, path.arguments[0])
    return path


def _segments(context: Context, path: n.Node) -> list[n.Node]:
    """The operands of `/`, `os.path.join` and `Path`."""
    if isinstance(path, n.Binary) and path.operator == "/":
        return [*_segments(context, path.left), path.right]
    if isinstance(path, n.Call) and context.tracer.names(context.here(path.callee)) in _JOINS:
        return path.arguments
    return [path]


def _folder(context: Context, path: n.Node) -> tuple[str, list[n.Node]]:
    """The part of a path that comes before any input, with the expressions in it."""
    scope, segments = context.scope, _segments(context, path)
    pieces: list[p.Piece] = [
        piece for piece in p.take_apart(scope, segments[0]) if not isinstance(piece, p.Break)
    ]
    first = pieces[0].node if pieces and isinstance(pieces[0], p.Slot) else None
    if first and _holds_input(context, first):  # It adds to a path that was built earlier.
        earlier = _unwrapped(context, first)
        require(
            earlier is not path and earlier is not first, "the folder that the file should be in is not known"
        )
        return _folder(context, earlier)
    if len(segments) > 1 and not _holds_input(context, segments[0]):
        values = list(takewhile(lambda segment: not _holds_input(context, segment), segments[:-1]))
        text, literal = ", ".join(map(scope.text, values)), ""
    else:
        fixed = _before_input(context, pieces)
        require(fixed, "the folder that the file should be in is not known")
        values, literal = [slot.node for slot in p.slots(fixed)], p.spelled(fixed).replace("\0", "")
        text = scope.text(values[0]) if len(fixed) == len(values) == 1 else p.write(scope, fixed, '"')
    require(
        _is_narrow(context, literal, values),
        "the folder holds the whole program, so that staying inside it would protect nothing",
    )
    return text, values


def _is_narrow(context: Context, literal: str, values: list[n.Node]) -> bool:
    """Whether the folder has a name of its own, or comes from the settings."""
    parts = [part.node for value in values for part in context.ingredients(context.here(value))]
    names = [literal, *(part.value for part in parts if isinstance(part, n.Constant))]
    if any(isinstance(name, str) and name.strip("./") for name in names):
        return True
    is_computed = any(context.constants(context.here(value)) is None for value in values)
    return is_computed and not any(_WHOLE_PROGRAM.search(n.last_name(part)) for part in parts)


def _holds_input(context: Context, node: n.Node) -> bool:
    is_on_flow = any(
        step.path == context.scope.module.path and node.start <= step.start and step.end <= node.end
        for step in context.hit.steps[:-1]
    )
    return is_on_flow or context.has_input(context.here(node))


def _before_input(context: Context, pieces: list[p.Piece]) -> list[p.Piece]:
    """Up to the last separator. Text that runs on into the input is the start of a name, and no folder."""
    first = next(
        (
            at
            for at, piece in enumerate(pieces)
            if isinstance(piece, p.Slot) and _holds_input(context, piece.node)
        ),
        0,
    )
    before = p.spelled(pieces[:first])
    if before.endswith("\0") and isinstance(last := pieces[first - 1], p.Slot):
        endings = context.constants(context.here(last.node)) or [""]
        if all(isinstance(ending, str) and ending.endswith("/") for ending in endings):
            return pieces[:first]
        raise NoFix(f"`{context.scope.text(last.node)}` is not shown to end with a separator")
    return pieces[: max(0, before.rfind("/"))]
