"""Whether a patched command is the command that it was, with input that each program treats as data."""

import re
from collections.abc import Callable
from contextlib import suppress

from assay.scan.fixes import pieces as p
from assay.scan.fixes.change import Change, spelled
from assay.scan.fixes.conditions.general import is_membership
from assay.scan.fixes.context import Context
from assay.scan.fixes.origins import Expr
from assay.scan.fixes.scope import argument, names_in, require
from assay.scan.fixes.templates import command, command_text
from assay.scan.fixes.templates.command_text import INPUT, Word
from assay.scan.syntax import nodes as n

MAX_PATTERN = 200  # characters

_HARMLESS = "a"
_HARMFUL_WORDS = ("-a", "--a", "a b", "a;b", "a|b", "a'b", "$(a)", "../a", "/a")
_END_OPTIONS = ("--", "--end-of-options", "-e")
_STRICT_TESTS = ("isalnum", "isdigit", "isdecimal", "ip_address")
_REFUSES_A_DASH = re.compile(r"""startswith\(["']-["']\)""")

_Mark = Callable[[Expr], str]


def require_same_command(change: Change) -> None:
    old, new, call = change.old, change.new, change.successor
    items = _items(new, call)
    if _has_shell(new, call):
        require(items is None, "a shell is given a list, and runs only its first word")
        line = _line(new, call, lambda value: INPUT if _is_quoted(value) else _HARMLESS)
        require(
            INPUT not in "".join(command_text.QUOTED.findall(line)),
            "`shlex.quote` does not hold inside other quotes",
        )
    else:
        require(items is not None, "without a shell, the whole command is taken for the program's name")
    if items is not None and _items(old, old.call) is None:
        needs_a_shell = command_text.needs_a_shell(_line(old, old.call, lambda _: INPUT))
        require(not needs_a_shell, "the command needs a shell, and no longer has one")
    require(_meaning(old, old.call) == _meaning(new, call), "the command's words are not those that it had")
    start = _HARMLESS * any(_REFUSES_A_DASH.search(new.scope.text(test)) for test in change.guards)
    words = _words(new, call, lambda value: _HARMLESS if _is_restricted(change, value) else start + INPUT)
    require(not command_text.terminators(words), "the value can still be read as an option")


def _has_shell(context: Context, call: n.Call) -> bool:
    if shell := argument(call, None, "shell"):
        return context.scope.text(shell) != "False"
    return any(
        re.fullmatch(command.ALWAYS_A_SHELL, name) for name in context.tracer.names(context.here(call.callee))
    )


def _is_quoted(value: Expr) -> bool:
    return n.last_name(value.scope.built(value.node)) == "quote"


def _items(context: Context, call: n.Call) -> list[n.Node] | None:
    if n.last_name(call) == "create_subprocess_exec":
        return call.arguments
    given = context.scope.built(argument(call, 0, "args") or call)
    return given.items if isinstance(given, n.Sequence) else None


def _line(context: Context, call: n.Call, mark: _Mark) -> str:
    return spelled(context, argument(call, 0, "args", "cmd") or call, mark)


def _words(context: Context, call: n.Call, mark: _Mark) -> list[Word]:
    if (items := _items(context, call)) is None:
        return command_text.words(_line(context, call, mark))
    found = []
    for at, item in enumerate(items):
        built = context.scope.built(item)
        is_written = isinstance(built, n.Constant) or len(p.take_apart(context.scope, built)) > 1
        found.append(Word(spelled(context, built, mark) if is_written else mark(context.here(item)), at, at))
    return found


def _meaning(context: Context, call: n.Call) -> list[str]:
    words = _words(context, call, lambda _: INPUT)
    return [word.text.removeprefix("./") for word in words if word.text not in _END_OPTIONS]


def _is_restricted(change: Change, value: Expr) -> bool:
    """Whether the patch admits only listed values, or those of a form that has no room for harm."""
    new, names = change.new, names_in(value.node) - {"str", "shlex"}
    if not new.has_input(value) or any(
        n.last_name(o.node) in ("int", "ip_address") for o in new.ingredients(value)
    ):
        return True
    for node in n.walk(*change.guards, *change.added_calls):
        if isinstance(node, n.Comparison) and is_membership(node) and names_in(node.left) & names:
            return True
        is_test = isinstance(node, n.Call) and names_in(node) & names
        if (
            isinstance(node, n.Call)
            and is_test
            and (n.last_name(node) in _STRICT_TESTS or _refuses_harm(new, node))
        ):
            return True
    return False


def _refuses_harm(context: Context, test: n.Call) -> bool:
    if n.last_name(test) not in ("fullmatch", "match") or not test.arguments:
        return False
    parts = (
        part for node in (test.callee, test.arguments[0]) for part in context.ingredients(context.here(node))
    )
    pattern = next((part.node.value for part in parts if isinstance(part.node, n.Constant)), None)
    with suppress(re.error):
        is_usable = isinstance(pattern, str) and len(pattern) <= MAX_PATTERN
        return is_usable and not any(getattr(re, n.last_name(test))(pattern, word) for word in _HARMFUL_WORDS)
    return False
