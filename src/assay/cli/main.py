"""The `assay` command. Each command imports its job only when it runs."""

import io
import sys

import typer

from assay.cli.clean import clean
from assay.cli.demo import demo
from assay.cli.oracles import oracles
from assay.cli.plan import plan
from assay.cli.terminal import warn
from assay.cli.test import test
from assay.errors import AssayError

app = typer.Typer(
    help="A rule or a model proposes, and code checks it against the evidence.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (demo, plan, test, oracles, clean):
    app.command()(command)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except AssayError as error:
        warn(f"assay: {error}")
        sys.exit(2)
