"""The `assay` command. Each command imports its job only when it runs."""

import gc
import io
import sys
from collections.abc import Iterable
from importlib import import_module

import typer

from assay.cli.terminal import warn
from assay.errors import AssayError

# Each is the name of a module here, and of the function or the group of commands in it.
COMMANDS = (
    *("demo", "plan", "test", "oracles", "check", "replay", "clean"),
    *("scan", "fix"),
    *("ingest", "library", "ask", "serve", "trace"),
)


def build(names: Iterable[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        help="A rule or a model proposes, and code checks it against the evidence.",
        callback=lambda: None,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for name in names:
        command = getattr(import_module(f"assay.cli.{name}"), name)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        build([name for name in sys.argv[1:2] if name in COMMANDS] or COMMANDS)()
    except AssayError as error:
        warn(f"assay: {error}")
        sys.exit(2)
    finally:
        gc.freeze()  # Going through every object once more, on exit, would only cost time.
