"""Putting values through an escaping function where they join a string."""

from collections.abc import Mapping

from assay.scan.fixes import pieces as p
from assay.scan.fixes.context import Context
from assay.scan.fixes.imports import reference, require_builtin
from assay.scan.fixes.origins import Expr
from assay.scan.fixes.scope import require
from assay.scan.syntax.edits import Edit


def wrapped(
    context: Context, slots: Mapping[Expr, p.Slot], function: str, *, bare: bool = False
) -> list[Edit]:
    edits = []
    for value, slot in slots.items():
        require(not slot.suffix, f"`{value.text}` has a format, which would then apply to the escaped text")
        require_builtin(value.scope, value.node, "str")
        written, imports = reference(value.scope, value.node, function, bare=bare)
        typed = slot._replace(is_text=slot.is_text or context.is_text(value), wrapper=written)
        edits += [value.scope.replace(value.node, p.as_text(value.scope, typed)), *imports]
    return edits
