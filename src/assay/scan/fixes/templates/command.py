"""Running a command without a shell, or quoting its values where it needs one."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from assay.scan.fixes import pieces as p
from assay.scan.fixes.context import Context, Proposal
from assay.scan.fixes.imports import reference, require_builtin
from assay.scan.fixes.origins import Expr
from assay.scan.fixes.scope import NoFix, Scope, argument, has_unpacking, require
from assay.scan.fixes.templates import command_text
from assay.scan.fixes.templates.command_text import INPUT, OTHER, Terminator
from assay.scan.syntax import nodes as n
from assay.scan.syntax.edits import Edit
from assay.scan.syntax.formats import Hole, open_quote

ALWAYS_A_SHELL = r"os\.(system|popen)|subprocess\.get(status)?output|asyncio\.(\w+\.)?create_subprocess_shell"
SUBPROCESS = r"subprocess\.(run|call|check_call|check_output|Popen)"

_ONE_ARGUMENT = "A value is then one argument, even if it is empty or holds spaces or `*`."
_POSIX_SHELL = re.compile(r"((/usr)?/bin/)?(ba|da)?sh")
_BY_PLATFORM = re.compile(r"os\.name|sys\.platform|platform\.system")
_SHELL_SYNTAX = r"""[\s|&;<>$`'"\\*?~]|^-"""


class Part(NamedTuple):
    """A piece of the command, and the text that it stands for."""

    expression: n.Node
    piece: p.Piece
    text: str


def without_shell(context: Context) -> Iterator[Proposal]:
    scope, expressions = _built(context, _command_line(context))
    parts = [
        Part(expression, piece, _text(context, scope, piece))
        for expression, pieces in expressions
        for piece in pieces
    ]
    line = "".join(part.text for part in parts)
    require(INPUT in line, "the command is put together out of sight")
    require(re.search(r"^\s*[^\s\0]", line), "input names the program: choose it from a list")
    values = [Expr(scope, s.node) for part in parts if part.text == INPUT for s in p.slots([part.piece])]
    may_be_empty = any(
        isinstance(c.node, n.Constant) and c.node.value == "" for v in values for c in context.ingredients(v)
    )
    terminators = command_text.terminators(command_text.words(line), may_be_empty=may_be_empty)
    for value in values:
        context.require_single(value)
        context.require_plain(value, _SHELL_SYNTAX, "shell syntax")
        require_builtin(scope, value.node, "str")
    shell = argument(context.call, None, "shell")
    is_written_here = len(expressions) == 1 and context.scope.built(context.operand) is expressions[0][0]
    parts = list(_terminated(parts, terminators))
    if shell and is_written_here and _can_be_listed(parts) and not _handles_failure(context):
        edits = [
            scope.replace(parts[0].expression, _listed(context, scope, parts)),
            scope.replace(shell, "False"),
        ]
        yield Proposal(f"Pass the command as a list of arguments, with no shell. {_ONE_ARGUMENT}", edits)
    quote = reference(scope, values[0].node, "shlex.quote")
    edits = _quoted(context, scope, parts, quote.text, is_rewritten=bool(terminators))
    yield Proposal(
        f"Quote each value for the shell with `shlex.quote`. {_ONE_ARGUMENT}", [*edits, *quote.edits]
    )


def _command_line(context: Context) -> Expr:
    """The text that a POSIX shell is given."""
    call, scope = context.call, context.scope
    context.require_callee(
        f"{ALWAYS_A_SHELL}|{SUBPROCESS}", "a call of the standard library that starts a shell"
    )
    require(not has_unpacking(call), "the call's arguments are not written out")
    is_posix = not argument(call, None, "executable") and not _BY_PLATFORM.search(
        scope.text(scope.function(call) or call)
    )
    require(is_posix, "the shell may be that of Windows, where `shlex.quote` does not hold")
    if isinstance(listed := scope.built(context.operand), n.Sequence):
        words = [item.value if isinstance(item, n.Constant) else INPUT for item in listed.items]
        require(words[:1] != [INPUT], "input names the program: choose it from a list")
        is_script = len(words) == 3 and _POSIX_SHELL.fullmatch(str(words[0])) and words[1] == "-c"
        require(is_script, "input is a script for an interpreter other than `sh -c`")
        return context.here(listed.items[2])
    shell = argument(call, None, "shell")
    has_shell = (
        context.constants(context.here(shell)) == [True]
        if shell
        else re.fullmatch(ALWAYS_A_SHELL, min(context.callees))
    )
    require(has_shell, "the command is not shown to be run by a shell")
    require(not shell or isinstance(shell, n.Constant), "the `shell` setting is kept elsewhere")
    return context.here(context.operand)


def _built(context: Context, line: Expr) -> tuple[Scope, list[tuple[n.Node, list[p.Piece]]]]:
    """The expressions that make up the line, here or in the one caller that puts input into it."""
    if context.hit.steps and context.holes and context.holes[0].scope is not line.scope:
        scope = context.holes[0].scope
        wholes = {hole.to(hole.scope.whole_string(hole.node)) for hole in context.holes}
        require(len(wholes) == 1, "several callers build the command")
        require(wholes <= set(context.tracer.origins(line)), "the command is changed after it is built")
        whole = wholes.pop().node
        require(
            not isinstance(scope.parents[whole], n.Assign) or _is_used_once(scope, whole),
            "the command is also used elsewhere",
        )
        return scope, [(whole, p.take_apart(scope, whole))]
    scope, built = line.scope, p.builders(line.scope, line.node)
    p.require_sole_use(scope, line.node, built, "command")
    is_certain = len(built) == 1 or all(scope.always_precedes(step.statement, line.node) for step in built)
    require(is_certain, "the command is built in steps that depend on a condition")
    found = [(step.expression, p.take_apart(scope, step.expression)) for step in built]
    require(
        not any(p.is_variable(pieces[0], line.node) for _, pieces in found if pieces),
        "the command is built from itself",
    )
    return scope, found


def _is_used_once(scope: Scope, value: n.Node) -> bool:
    statement = scope.statement(value)
    return (
        isinstance(statement, n.Assign) and len(scope.uses(n.dotted(statement.targets[0]), [statement])) == 1
    )


def _text(context: Context, scope: Scope, piece: p.Piece) -> str:
    if not isinstance(piece, p.Slot):
        return piece.value if isinstance(piece, p.Character) else ""
    value = Expr(scope, piece.node)
    if Hole(0, piece.suffix).numeric or context.is_number(value):
        return "1"
    if context.is_suspect(value):
        return INPUT
    if (constants := context.constants(value)) and len(constants) == 1 and not piece.suffix:
        return str(constants[0])
    context.require_plain(value, _SHELL_SYNTAX, "shell syntax")
    return OTHER


def _terminated(parts: list[Part], terminators: list[Terminator]) -> Iterator[Part]:
    pending, offset = {terminator.before.start: terminator.text for terminator in terminators}, 0
    for part in parts:
        if part.text and offset in pending:
            own = (o.piece for o in parts if o.expression is part.expression)
            quote = next((piece.quote for piece in own if isinstance(piece, p.Character)), '"')
            yield from (Part(part.expression, p.Character(c, quote), c) for c in f"{pending.pop(offset)} ")
        yield part
        offset += len(part.text)
    require(not pending, "part of the command is not written here")


def _can_be_listed(parts: list[Part]) -> bool:
    """Another value may be several words, which only a shell would split."""
    is_simple = all(part.text in (INPUT, "1") for part in parts if isinstance(part.piece, p.Slot))
    return is_simple and not command_text.needs_a_shell("".join(part.text for part in parts))


def _handles_failure(context: Context) -> bool:
    """For a missing program a shell gives a status, where a list of arguments raises another exception."""
    scope, call = context.scope, context.call
    is_tried = any(isinstance(outer, n.Try) for outer in scope.ancestors(call))
    reads_status = any(
        n.last_name(node) in ("returncode", "stderr", "wait", "poll") for node in scope.around(call)
    )
    return is_tried or reads_status or n.last_name(call) == "call"


def _typed(context: Context, scope: Scope, slot: p.Slot) -> p.Slot:
    return slot._replace(
        is_text=slot.is_text or (not slot.suffix and context.is_text(Expr(scope, slot.node)))
    )


def _listed(context: Context, scope: Scope, parts: list[Part]) -> str:
    pieces = [part.piece for part in parts if part.text]
    line, listed = p.spelled(pieces), []
    quote = next(piece.quote[0] for piece in pieces if isinstance(piece, p.Character))
    for word in command_text.words(line):
        quoted = command_text.QUOTED.finditer(line, word.start, word.end)
        marks = {at for match in quoted for at in (match.start(), match.end() - 1)}
        inside = [pieces[at] for at in range(word.start, word.end) if at not in marks]
        if len(inside) == 1 and isinstance(only := inside[0], p.Slot):
            listed.append(p.as_text(scope, _typed(context, scope, only)))
        else:
            listed.append(p.write(scope, inside, quote))
    return f"[{', '.join(listed)}]"


def _quoted(
    context: Context, scope: Scope, parts: list[Part], function: str, *, is_rewritten: bool
) -> list[Edit]:
    edits, before = [], ""
    for expression, own in groupby(parts, lambda part: part.expression):
        pieces = []
        for _, piece, text in own:
            if isinstance(piece, p.Slot) and text == INPUT:
                # Its own quotes would mean nothing inside others.
                piece = _typed(context, scope, piece)._replace(wrapper=function, outside=open_quote(before))
            pieces.append(piece)
            before += text
        wrapped = [slot for slot in p.slots(pieces) if slot.wrapper]
        if wrapped and (is_rewritten or any(slot.outside or slot.suffix for slot in wrapped)):
            edits.append(p.rewrite(scope, expression, _outside_quotes(pieces)))
        elif len(pieces) != len(p.take_apart(scope, expression)):
            raise NoFix("the value's options cannot be ended in the statement that adds it")
        else:
            edits += {scope.replace(slot.node, p.as_text(scope, slot)) for slot in wrapped}
    return edits


def _outside_quotes(pieces: list[p.Piece]) -> list[p.Piece]:
    """Closes the shell's quotes before each value, and opens them again after it."""
    style = next((piece.quote for piece in pieces if isinstance(piece, p.Character)), '"')
    new: list[p.Piece] = []
    is_closed_here = False
    for position, piece in enumerate(pieces):
        if is_closed_here:
            is_closed_here = False
        elif isinstance(piece, p.Slot) and piece.outside:
            mark = p.characters(piece.outside, style)
            is_opened_here = p.spelled(new[-1:]) == piece.outside
            is_closed_here = p.spelled(pieces[position + 1 : position + 2]) == piece.outside
            new = [*(new[:-1] if is_opened_here else new + mark), piece, *([] if is_closed_here else mark)]
        else:
            new.append(piece)
    return new
