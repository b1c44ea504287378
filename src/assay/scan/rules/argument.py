"""Input that a program takes for an option."""

import re
from collections.abc import Iterator
from itertools import pairwise

from assay.scan import vocabulary
from assay.scan.engine import containers, kinds
from assay.scan.engine.frames import Frame
from assay.scan.engine.sinks import EVERY, Sink, Verdict
from assay.scan.engine.sites import Site
from assay.scan.engine.values import ANYTHING, Value, constant, join_all, listed
from assay.scan.rules import command
from assay.scan.rules.model import Rule

_DANGEROUS_OPTIONS = vocabulary.WORDS["programs_with_dangerous_options"]
_ENDS_OPTIONS = re.compile(rb"""["' ]--(end-of-options)?["' ]""")
_TAKES_A_VALUE = re.compile(r"-\w|--(branch|message|output|url|file|depth|author)")
_GIT = (
    "git.{Repo().git,Git(),cmd.Git()}.{archive,blame,checkout,clone,diff,fetch,grep,log,ls_remote,pull,push,"
    "rebase,rev_list,rev_parse,show}"
)
_DOUBT = "whether an option does harm depends on the program"


def _options(frame: Frame, command: Value) -> Iterator[Value]:
    """The words of a command that could be taken for an option that does harm."""
    words = list((command.items or {}).values()) if command.kind in ("list", "tuple") else []
    if words and any(
        name.rpartition("/")[2] in _DANGEROUS_OPTIONS for name in (words[0].text, *words[0].strings)
    ):
        for before, word in pairwise(words):
            if word.const in ("--", "--end-of-options"):
                return
            if not _TAKES_A_VALUE.fullmatch(before.text):
                yield word
        # The order of the other words is not known, so a `--` anywhere is taken to come before them.
        texts = (caller.function.text for caller in frame.run.stack if caller.function)
        if command.rest and not any(_ENDS_OPTIONS.search(text) for text in texts):
            yield command.rest


def _option(frame: Frame, site: Site, value: Value) -> Verdict:
    commands = [value] if value.kind else _stages(value)
    return join_all(word for each in commands for word in _options(frame, each))


def _stages(line: Value) -> list[Value]:
    """The commands of a shell line. A value that is quoted for the shell is still a word of its own."""
    quoted = kinds.SHELL_QUOTED | kinds.STARTS_WORD | kinds.COMMAND
    word = Value(
        tuple(taint.forgetting(kinds.ARGUMENT) for taint in line.deep if taint.safe & quoted == quoted)
    )
    stages = re.split("[|;&]+", line.text) if word.deep else []
    return [
        listed(word if text == ANYTHING else constant(text) for text in stage.split()) for stage in stages
    ]


def _git_option(frame: Frame, site: Site, value: Value) -> Verdict:
    """GitPython passes each argument on to git."""
    return _option(frame, site, containers.extended(listed([constant("git")]), value))


RULE = Rule(
    "PYTHON-CMDI-002",
    "Argument injection",
    88,
    "medium",
    "Programs such as git, ssh, tar and rsync have options that run commands or write files. Input that "
    "starts with `-` is taken for one, even with no shell.",
    "Put `--` before the input, or refuse input that starts with `-`.",
    unsafe="""subprocess.run(["git", "clone", request.args["url"]])""",
    safe="""subprocess.run(["git", "clone", "--", request.args["url"]])""",
    kind=kinds.ARGUMENT,
    danger="a place where the program expects options",
    sinks=(
        Sink(command.PROCESSES, 0, "args command", _option, _DOUBT),
        Sink(command.SHELL_COMMANDS, 0, "cmd command", _option, _DOUBT),
        Sink(_GIT, EVERY, "", _git_option, _DOUBT),
        Sink(command.SPREAD_PROCESSES, EVERY, "", _option, _DOUBT),
    ),
)
