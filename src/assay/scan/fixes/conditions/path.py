"""Whether a patched path is the path that it was, and is kept inside its own folder."""

import re
from collections.abc import Iterator

from assay.scan.fixes import pieces as p
from assay.scan.fixes.change import Change
from assay.scan.fixes.context import Context
from assay.scan.fixes.facts import WORDS
from assay.scan.fixes.origins import Expr
from assay.scan.fixes.scope import require
from assay.scan.syntax import nodes as n

MAX_DEPTH = 20  # of the expressions that build a path

_INPUT = "\0"
_TOUCH_ONE_FILE = ("send_from_directory", "remove", "unlink")
_EXCLUDES_THE_FOLDER = re.compile(r"\.parents?\b|startswith\(.*(os\.sep|/[\"'])|fullmatch| or .*==|== .* or ")
_JOINS = ("Path", "safe_join", "send_from_directory", "realpath", "abspath", "normpath", "str")


def require_strict_folder(change: Change) -> None:
    old, new, call = change.old, change.new, change.successor
    if not old.hit.steps:  # It is an archive's members that are at fault.
        return
    before = _shape(old, old.here(old.operand))
    after = _shape(new, new.here(call if n.last_name(call) in _JOINS else change.operand))
    require(before == after, "the path is not the one that it was")
    folder = before[: before.partition(_INPUT)[0].rfind("/") + 1]
    for boundary in _boundaries(change, before):
        inside = _shape(new, new.here(boundary)).rstrip("/") + "/"
        is_own = inside.startswith(folder) and before.startswith(inside)
        require(is_own, "it keeps the path inside another folder than its own")
    if n.last_name(call) not in {*WORDS["spare_the_folder"], *_TOUCH_ONE_FILE}:
        guards = " or ".join(map(new.scope.text, change.guards))
        require(_EXCLUDES_THE_FOLDER.search(guards), "the check admits the folder itself")


def _boundaries(change: Change, path: str) -> Iterator[n.Node]:
    """The folders that the patch keeps a path inside."""
    new = change.new
    for node in n.walk(*change.guards, *change.added_calls):
        match node:
            case n.Call(arguments=[folder, *_]) if n.last_name(node) in ("safe_join", "send_from_directory"):
                yield folder
            case n.Call(callee=n.Attribute(name="is_relative_to" | "startswith", base=tested)):
                yield from node.arguments if _shape(new, new.here(tested)).startswith(path) else ()
            case n.Comparison():
                for tested, other in ((node.left, node.right), (node.right, node.left)):
                    is_above = n.last_name(new.scope.built(tested)) in ("parents", "parent", "commonpath")
                    yield from [other] if is_above and new.has_input(new.here(tested)) else ()


def _shape(context: Context, path: Expr, depth: int = 0) -> str:
    """A path as text, with a mark for input, and the code of any other part that is not a literal."""
    require(depth < MAX_DEPTH, "the path is built in too many steps")

    def joined(separator: str, *parts: n.Node) -> str:
        return re.sub("/+", "/", separator.join(_shape(context, path.to(x), depth + 1) for x in parts))

    if path.text in ("os.sep", "os.path.sep"):
        return "/"
    origins = context.tracer.origins(path)
    is_traced = len(origins) == 1 and origins[0].node in origins[0].scope.parents
    path = origins[0] if is_traced else path
    match node := path.node:
        case n.Constant(value=str(text)):
            return text
        case n.Binary(operator="/"):
            return joined("/", node.left, node.right)
        case n.Call(callee=n.Attribute(name="resolve" | "absolute" | "joinpath", base=base)):
            return joined("/", base, *node.arguments)
        case n.Call(arguments=[name]) if n.last_name(node) in ("basename", "secure_filename"):
            return joined("", name).rpartition("/")[2]
        case n.Call() if n.last_name(node) in _JOINS or n.dotted(node.callee).endswith("path.join"):
            return joined("/", *node.arguments)
    if len(pieces := p.take_apart(path.scope, node)) > 1:
        parts = (joined("", x.node) if isinstance(x, p.Slot) else p.spelled([x]) for x in pieces)
        return re.sub("/+", "/", "".join(parts).replace("\2", ""))
    return _INPUT if context.has_input(path) else f"<{path.text.replace('/', '')}>"
