"""Running a command without a shell, or quoting its values where it needs one."""

import re
from collections.abc import Iterator
from contextlib import suppress

from assay.scan.fixes import pieces as p
from assay.scan.fixes.context import Context, NoFix, Proposal
from assay.scan.fixes.edits import Edit
from assay.scan.syntax import nodes as n
from assay.scan.syntax.formats import Hole, open_quote

SHELL_SYNTAX = re.compile(r"[|&;<>$`*?~(){}\[\]\\#!\n%]")

_WORD = re.compile(r"""(?:[^\s'"]|'[^']*'|"[^"]*")+""")
_BUILTINS = (
    "cd",
    "source",
    ".",
    "export",
    "exec",
    "eval",
    "type",
    "dir",
    "set",
    "ulimit",
    "command",
    "time",
    "copy",
    "del",
)
# What follows one of these is read by a second shell, which one layer of quotes does not reach.
_READS_AGAIN = re.compile(
    r"\b(\w*sh|python[\d.]*|perl|ruby|node|su)\b.* -\w?[ce]\b|\bcmd(\.exe)? "
    r"|\b(ssh|eval|awk|sed|watch|powershell)\b"
)
_OPTIONS = re.compile(r"(?i)(^|_)(args|arguments|flags|options|opts|params)$")
_COMMAND_START = re.compile(r"(^|[|&;(`\n]|\b(sudo|xargs|env|exec|nohup))\s*[\w/.'\"-]*$")


def without_shell(context: Context) -> Iterator[Proposal]:
    shell = next((keyword.value for keyword in context.call.keywords if keyword.name == "shell"), None)
    if shell and re.search(r"""(?i)win|["']nt["']""", context.text(shell)):
        raise NoFix("the shell is that of Windows, where `shlex.quote` does not hold")
    with suppress(NoFix):
        yield _argument_list(context)
    yield _quoted(context.where_built() or context)


def _argument_list(context: Context) -> Proposal:
    call, operand = context.call, context.operand
    shell = next((keyword.value for keyword in call.keywords if keyword.name == "shell"), None)
    expression = context.built(operand)
    uses = [
        node for node in context.scope(operand) if isinstance(node, n.Name) and node.id == n.dotted(operand)
    ]
    if (
        not isinstance(shell, n.Constant)
        or len(uses) > 2
        or any(k.name == "executable" for k in call.keywords)
    ):
        raise NoFix
    pieces = [piece for piece in p.take_apart(context, expression) if not isinstance(piece, p.Break)]
    text = p.spelled(pieces)
    program = text.split()[0] if text.strip() else "\0"
    if (
        SHELL_SYNTAX.search(text)
        or open_quote(text)
        or _READS_AGAIN.search(text)
        or re.search("[\0=]", program)
        or program in _BUILTINS
    ):
        raise NoFix
    # A value that holds no input may be several options, which only a shell would split.
    if not all(context.is_suspect(slot.node) or Hole(0, slot.suffix).numeric for slot in p.slots(pieces)):
        raise NoFix
    if any(_is_several_words(context, slot.node) for slot in p.slots(pieces)):
        raise NoFix
    words, quote = [], next(piece.quote[0] for piece in pieces if isinstance(piece, p.Character))
    for match in _WORD.finditer(text):
        marks = {
            at + match.start()
            for quoted in re.finditer("'[^']*'|\"[^\"]*\"", match[0])
            for at in (quoted.start(), quoted.end() - 1)
        }
        word = [pieces[at] for at in range(*match.span()) if at not in marks]
        is_value = len(word) == 1 and isinstance(word[0], p.Slot)
        words.append(p.as_text(context, p.slots(word)[0]) if is_value else p.write(context, word, quote))
    edits = [context.replace(expression, f"[{', '.join(words)}]"), context.replace(shell, "False")]
    return Proposal("Pass the command as a list of arguments, with no shell.", edits)


def _quoted(context: Context) -> Proposal:
    edits, before = [], ""
    built = p.builders(context, context.operand)
    for whole, statement in built:
        is_list = isinstance(whole, n.Sequence) or isinstance(statement, n.Expression)
        for expression in whole.items if isinstance(whole, n.Sequence) else [whole]:
            pieces = p.take_apart(context, expression)
            before, text = "" if is_list else before, p.spelled(pieces)
            marked = [_marked(context, piece, before + text[:at]) for at, piece in enumerate(pieces)]
            before += text
            edits += _edits(context, expression, marked) if marked != pieces else []
    if not edits:
        raise NoFix("the whole command is input, or is built elsewhere")
    imports = context.importing("shlex", built[0][0])
    return Proposal("Quote each value for the shell with `shlex.quote`.", [*edits, *imports])


def _is_several_words(context: Context, node: n.Node) -> bool:
    """Quoting it would hand the program one argument where it now gets many."""
    is_joined = re.match(r"""["'] +["']\.join\(""", context.text(context.built(node)))
    return bool(is_joined or _OPTIONS.search(n.last_name(node)))


def _marked(context: Context, piece: p.Piece, before: str) -> p.Piece:
    """A slot that needs quoting gets its wrapper."""
    if not isinstance(piece, p.Slot) or not context.is_suspect(piece.node) or Hole(0, piece.suffix).numeric:
        return piece
    if context.text(piece.node) == n.dotted(context.operand):  # As in `command = command + ...`.
        return piece
    if _is_several_words(context, piece.node) and not open_quote(before):
        raise NoFix("a value stands for several arguments: quote each where they are put together")
    before = before.replace("\2", "")
    if _READS_AGAIN.search(before):
        raise NoFix("the command hands its text to a second interpreter")
    if _COMMAND_START.search(before):
        raise NoFix("input names the program: choose it from a list")
    # Its own quotes would mean nothing inside others.
    return piece._replace(wrapper="shlex.quote", outside=open_quote(before))


def _edits(context: Context, expression: n.Node, pieces: list[p.Piece]) -> list[Edit]:
    marked = [slot for slot in p.slots(pieces) if slot.wrapper]
    if not any(slot.outside or slot.suffix for slot in marked):
        return list({context.replace(slot.node, p.as_text(context, slot)) for slot in marked})
    new: list[p.Piece] = []
    skip = False
    for position, piece in enumerate(pieces):
        if skip:
            skip = False
        elif isinstance(piece, p.Slot) and piece.outside:
            style = next((other.quote for other in pieces if isinstance(other, p.Character)), '"')
            mark = p.characters(piece.outside, style)
            opened_here = p.spelled(new[-1:]) == piece.outside
            skip = p.spelled(pieces[position + 1 : position + 2]) == piece.outside
            new = [*(new[:-1] if opened_here else new + mark), piece, *([] if skip else mark)]
        else:
            new.append(piece)
    return [p.rewrite(context, expression, new)]
