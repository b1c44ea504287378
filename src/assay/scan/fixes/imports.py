"""Making a library's function available where a patch uses it."""

import builtins
import re
import sys
from typing import NamedTuple

from assay.scan.fixes.scope import NoFix, Scope, require
from assay.scan.syntax import nodes as n
from assay.scan.syntax.edits import Edit


class Reference(NamedTuple):
    text: str  # what to write
    edits: list[Edit]  # the import, unless the file has it


def reference(scope: Scope, use: n.Node, dotted: str, *, bare: bool = False) -> Reference:
    """For `module.name`. With `bare`, or where the module's name is taken, by `from module import name`."""
    module, _, name = dotted.rpartition(".")
    options = [(name, dotted, name, f"from {module} import {name}")]
    if "." not in module:
        options.insert(bare, (module, module, dotted, f"import {module}"))
    if not bare:
        options.append((alias := dotted.replace(".", "_"), dotted, alias, f"{options[-1][3]} as {alias}"))
    for bound, target, text, _ in options:
        if _targets(scope, use, bound) == {target}:
            return Reference(text, [])
    for bound, target, text, statement in options:
        if not scope.local_bindings(bound, use) and _is_free(scope, bound, target):
            position = import_position(scope, module)
            return Reference(text, [Edit(position, position, statement + scope.source.newline)])
    raise NoFix(f"the name `{options[0][0]}` is taken")


def require_builtin(scope: Scope, use: n.Node, *names: str) -> None:
    for name in names:
        require(not _targets(scope, use, name), f"the name `{name}` is taken")


def _targets(scope: Scope, use: n.Node, name: str) -> set[str]:
    """What a name is imported as at a use, with "" for any other binding that it may have."""
    if local := scope.local_bindings(name, use):
        certain = any(node.end <= use.start and scope.always_precedes(node, use) for node in local)
        return {dict(node.names)[name] if certain and isinstance(node, n.Import) else "" for node in local}
    bindings = scope.module.outline["names"].get(name, [])
    certain = any(
        end <= use.start and scope.source.line_start(start) == start for _, start, end, _ in bindings
    )
    return {target if certain and kind == "import" else "" for kind, _, _, target in bindings}


def _is_free(scope: Scope, name: str, target: str) -> bool:
    bindings = scope.module.outline["names"].get(name, [])
    if bindings:
        return all((kind, detail) == ("import", target) for kind, _, _, detail in bindings)
    # A star import, or a loop at the top level, may bind what the outline does not list.
    is_used = re.search(rb"(?<![\w.'\"</-])%b\s*[.(]" % name.encode(), scope.source.data)
    return not (hasattr(builtins, name) or (is_used and "*" in scope.module.outline["names"]))


def import_position(scope: Scope, module: str) -> int:
    """The standard library among the first imports, in alphabetical order, and any other after them."""
    outline, source = scope.module.outline, scope.source
    spans = {(b[1], b[2]) for bindings in outline["names"].values() for b in bindings if b[0] != "setter"}
    spans |= {(start, end) for start, end in outline["statements"].get("", ())}
    after = None
    for start, end in sorted(span for span in spans if source.line_start(span[0]) == span[0]):
        imported = re.match(r"(import|from) +(\w*)", source.text(start, min(end, start + 80)))
        is_earlier = imported and (
            module not in sys.stdlib_module_names
            or (imported[1] == "import" and imported[2] in sys.stdlib_module_names and imported[2] < module)
        )
        if not is_earlier:
            return start if after is None else after
        after = source.data.find(b"\n", end) + 1
    raise NoFix("there is no place for an import")
