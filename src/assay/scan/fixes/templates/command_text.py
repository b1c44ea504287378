"""Reading a command far enough to tell what each program does with a value in it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from assay.scan.fixes.facts import FACTS, WORDS
from assay.scan.fixes.scope import require

# In a command's text these stand for input, and for any other value that is pasted in.
INPUT, OTHER = "\0", "\1"

_TOKEN = re.compile(
    r"""(?P<operator>&&|\|\||[|;\n]|\d?>>?&?|&>|[&<])|(?:[^\s'"|&;<>]|'[^']*'|"[^"]*")+|['"]"""
)
QUOTED = re.compile("'[^']*'|\"[^\"]*\"")
_SEPARATORS = ("&&", "||", ";", "\n", "&")
_HARMLESS_OUTPUT = re.compile(r"/dev/null|[12]|[^\0\1]*\.(log|txt|out)")


class Program(NamedTuple):
    """See facts.toml."""

    flags: str = ""
    valued: str = ""
    long: str = ""
    ends: str = "--"
    data: int | None = None
    gives_data: str = ""
    optional: bool = False


PROGRAMS = {name: Program(**facts) for name, facts in FACTS["programs"].items()}


class Word(NamedTuple):
    text: str  # without its quotes
    start: int
    end: int
    is_operator: bool = False


class Terminator(NamedTuple):
    """What must be put before a word, so that input after it is not read as an option."""

    before: Word
    text: str


def words(line: str) -> list[Word]:
    expands = re.search(r"[$`\\]|<<", re.sub("'[^'\"]*'", "", line)) or re.search(
        r"[(){}#!]", QUOTED.sub("", line)
    )
    require(not expands, "the shell expands or groups part of the command")
    found = []
    for match in _TOKEN.finditer(line):
        require(match[0] not in "'\"", "a quote in the command is not closed")
        text = QUOTED.sub(lambda quoted: quoted[0][1:-1], match[0])
        found.append(Word(text, *match.span(), bool(match["operator"])))
    return found


def needs_a_shell(line: str) -> bool:
    has_escapes = re.match(r"\s*echo (-e|.*\\)", line)  # The shell's own `echo` reads them in its own way.
    return (
        bool(has_escapes)
        or any(word.is_operator for word in words(line))
        or bool(re.search(r"[*?~\[]", QUOTED.sub("", line)))
    )


def terminators(command: Sequence[Word], *, may_be_empty: bool = False) -> list[Terminator]:
    """Refuses unless every program that input reaches, in every stage of a pipe, treats it as data."""
    found, stage, is_fed = list[Terminator](), list[Word](), False
    for word in (*command, Word(";", 0, 0, True)):
        if not (word.is_operator and word.text in (*_SEPARATORS, "|")):
            stage.append(word)
            continue
        has_input = any(INPUT in each.text for each in stage)
        if stage and (has_input or is_fed):
            arguments = _without_redirections(stage)
            if is_fed:
                _require_filter(arguments)
            if has_input:
                found += _terminator(arguments, may_be_empty)
        stage, is_fed = [], word.text == "|" and (has_input or is_fed)
    return found


def _without_redirections(stage: list[Word]) -> list[Word]:
    arguments, remaining = [], iter(stage)
    for word in remaining:
        if not word.is_operator:
            arguments.append(word)
            continue
        file = next(remaining, word).text
        require(INPUT not in file, "input names a file that the shell opens")
        require(
            word.text == "<" or _HARMLESS_OUTPUT.fullmatch(file), "input is written to a file that may be run"
        )
    require(arguments, "the command names no program")
    return arguments


def _name(arguments: Sequence[Word]) -> str:
    return re.sub(r"^(/usr)?/s?bin/", "", arguments[0].text)


def _require_filter(arguments: Sequence[Word]) -> None:
    name = _name(arguments).replace(OTHER, "...")
    require(name in WORDS["filters"], f"input is piped to `{name}`, which is not known to treat it as data")


def _terminator(arguments: Sequence[Word], may_be_empty: bool) -> list[Terminator]:
    name = _name(arguments)
    require(INPUT not in name, "input names the program: choose it from a list")
    require(OTHER not in name, "the program is not named here")
    if len(arguments) > 1 and f"{name} {arguments[1].text}" in PROGRAMS:
        name, arguments = f"{name} {arguments[1].text}", arguments[1:]
    require(name in PROGRAMS, f"`{name}` is not known to treat its arguments as data")
    program = PROGRAMS[name]
    if not program.ends:
        return []
    operands, is_ended = _operands(name, program, arguments[1:])
    is_given = program.gives_data and any(word.text.startswith(program.gives_data) for word in arguments)
    files = [] if program.data is None else operands[0 if is_given else program.data :]
    require(
        all(INPUT not in word.text for word in files),
        f"input would still choose the file that `{name}` shows",
    )
    is_left_out = may_be_empty and program.optional and any(word.text == INPUT for word in operands)
    require(not is_left_out, f"an empty value now gives `{name}` no argument, and would give it an empty one")
    # An empty value before it would leave input at the start of its word.
    if is_ended or not any(word.text.lstrip(OTHER).startswith(INPUT) for word in operands):
        return []
    is_last = list(arguments[-len(operands) :]) == operands
    require(is_last, "options follow the value, so that nothing can stop it from being read as one")
    return [Terminator(operands[0], program.ends)]


def _operands(name: str, program: Program, arguments: Sequence[Word]) -> tuple[list[Word], bool]:
    """The words that are no option and no option's value, and whether the options end before input."""
    operands, remaining = list[Word](), iter(arguments)
    short = re.compile(rf"-[{program.flags}\n]*(?P<valued>[{program.valued}\n](?P<value>.*))?", re.DOTALL)
    for word in remaining:
        if word.text in ("--", program.ends):
            return [*operands, *remaining], all(INPUT not in each.text for each in operands)
        require(
            not word.text.startswith(OTHER) or "/" in word.text, "part of the command is not written here"
        )
        if not word.text.startswith("-"):
            operands.append(word)
        elif "".join(word.text[2:].partition("=")[:2]) not in program.long.split():
            option = short.fullmatch(word.text)
            shown = re.split("[\0\1=]", word.text)[0]
            require(option, f"the option `{shown}` of `{name}` is not known to be harmless")
            if option and option["valued"] and not option["value"]:
                next(remaining, None)
    return operands, False
