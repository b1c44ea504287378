"""Input that a shell reads, or that names the program."""

import re

from assay.scan import vocabulary
from assay.scan.engine import kinds, sinks
from assay.scan.engine.frames import Frame
from assay.scan.engine.sinks import EVERY, Sink, Verdict
from assay.scan.engine.sites import Site
from assay.scan.engine.values import ANYTHING, HARMLESS, UNKNOWN, UNSET, Value, constant, element
from assay.scan.rules.model import Rule

PROCESSES = (
    "{,gevent.}subprocess.{run,call,check_call,check_output,Popen} "
    "{anyio,trio,trio.lowlevel}.{run,open}_process"
)
SHELL_COMMANDS = (
    "os.{system,popen,popen2,popen3} {subprocess,commands}.{getoutput,getstatusoutput} delegator.run "
    "asyncio.*.create_subprocess_shell pexpect.{run,spawn} *.{exec_command,subprocess_shell} platform.popen"
)
SPREAD_PROCESSES = "asyncio.*.create_subprocess_exec os.exec{l,le,lp,lpe}"

_SHELLS = vocabulary.pattern("interpreter")
_SCRIPT_FOLLOWS = re.compile(r"-\w?[ce]|/[cCkK]|-[cC]ommand")


def _process(frame: Frame, site: Site, value: Value) -> Verdict:
    # AnyIO gives a string to a shell unasked.
    shell = site.keywords.get("shell", constant(site.name.startswith("anyio.") and not value.kind))
    if not value.kind and (shell.const is UNSET or shell.const):
        return True if shell.const is not UNSET else None
    words = list((value.items or {}).values())
    if not value.kind:
        program = value if value.text[:1] == ANYTHING and value.deep else UNKNOWN
    elif words and not words[0].deep:
        return _script(value) or UNKNOWN
    else:
        program = words[0] if words else element(value)
    # With no shell, a library runs the very program that its caller names.
    return HARMLESS if not shell.const and sinks.is_as_given(program) else program


def _script(command: Value) -> Value | None:
    """The word of a command that an interpreter runs."""
    words = list((command.items or {}).values())
    for position, word in enumerate(words):
        if _SCRIPT_FOLLOWS.fullmatch(word.text) and any(_SHELLS.fullmatch(w.text) for w in words[:position]):
            return words[position + 1] if position + 1 < len(words) else command.rest
    is_remote = len(words) > 2 and words[0].text == "ssh" and " " in words[-1].text
    return words[-1] if is_remote else None


RULE = Rule(
    "PYTHON-CMDI-001",
    "Command injection",
    78,
    "high",
    "A shell reads `;`, `|` and `$(...)` in input as more commands. Input that names the program runs "
    "anything, with or without a shell.",
    "Pass a list of arguments and no shell. Where a shell is needed, put each value through `shlex.quote`.",
    unsafe="""subprocess.run("wc -l -- " + request.args["file"], shell=True)""",
    safe="""subprocess.run(["wc", "-l", "--", request.args["file"]])""",
    kind=kinds.COMMAND,
    danger="a command",
    unsourced="built",
    sinks=(
        Sink(f"{SHELL_COMMANDS} os.startfile", 0, "cmd command"),
        Sink("{invoke,fabric.api}.{run,sudo,local} fabric.Connection().{run,sudo,local}", 0, "command"),
        Sink(
            PROCESSES,
            0,
            "args command",
            _process,
        ),
        Sink(SPREAD_PROCESSES, EVERY, "", _process),
        Sink("os.{execv,execve,execvp,execvpe,posix_spawn,posix_spawnp} pty.spawn"),
        Sink("os.spawn{l,le,lp,lpe,v,ve,vp,vpe}", 1),
    ),
    fix="Passes a list of arguments, or quotes each value where the command needs a shell.",
)
