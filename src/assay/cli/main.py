"""The `assay` command. Each command imports its job only when it runs."""

import sys

import typer

from assay.cli.oracles import oracles
from assay.errors import AssayError

app = typer.Typer(
    help="A rule or a model proposes, and code checks it against the evidence.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
app.command()(oracles)


@app.callback()
def _commands() -> None:
    """Keeps a command a subcommand, however few there are."""


def main() -> None:
    try:
        app()
    except AssayError as error:
        from assay.cli.terminal import printable

        print(f"assay: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
