"""What `assay scan` and `assay fix` share: their options, and the scan itself."""

import json
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from assay.cli.terminal import warn
from assay.errors import AssayError

if TYPE_CHECKING:
    from assay.model import Model
    from assay.scan import Report

Paths = Annotated[list[Path], typer.Argument(metavar="PATH...", help="Python files, or folders of them.")]
LibraryCode = Annotated[
    bool, typer.Option("--library-code", help="Take the parameters of public functions for input too.")
]
MinConfidence = Annotated[
    str | None,
    typer.Option(metavar="LEVEL", help="low, medium (the default) or high. Low needs no known source."),
]
MinSeverity = Annotated[str | None, typer.Option(metavar="LEVEL", help="low (the default), medium or high.")]
Exclude = Annotated[
    list[str] | None, typer.Option(metavar="PATTERN", help="Leave out files, as .gitignore does.")
]
Ignore = Annotated[list[str] | None, typer.Option(metavar="RULE", help="Leave out a rule's findings.")]
Baseline = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Leave out the findings of an earlier --json or --sarif report."),
]
Since = Annotated[
    str | None, typer.Option(metavar="REV", help="Only findings that a git revision did not have.")
]
Jobs = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="How many processes to use. Default: up to one a core.")
]
TrackedOnly = Annotated[bool, typer.Option("--tracked-only", help="Leave out files that git does not track.")]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Neither read nor write the cache.")]
SarifFile = Annotated[
    Path | None, typer.Option("--sarif", metavar="FILE", help="Also write SARIF, with flows and fixes.")
]
ReviewFile = Annotated[
    Path | None,
    typer.Option("--github-review", metavar="FILE", help="Also write a pull request review, as JSON."),
]


class Progress:
    """Says nothing of a short scan. It keeps to one line on a terminal, and is sparing elsewhere."""

    def __init__(self) -> None:
        self._live = sys.stderr.isatty()
        self._next, self._width = time.monotonic() + (0.5 if self._live else 10), 0

    def __call__(self, stage: str, done: int, total: int) -> None:
        if time.monotonic() >= self._next:
            self._next = time.monotonic() + (0.1 if self._live else 10)
            line = f"{stage}: {done:,} of {total:,}"
            print(
                f"\r{line:<{self._width}}" if self._live else f"{line}\n", end="", file=sys.stderr, flush=True
            )
            self._width = len(line)

    def clear(self) -> None:
        if self._live and self._width:
            print(f"\r{'':<{self._width}}\r", end="", file=sys.stderr, flush=True)


def run_scan(
    paths: list[Path],
    settings: dict[str, Any],
    model: "Model | None",
    from_sarif: Path | None = None,
    *,
    exclude: list[str] | None,
    ignore: list[str] | None,
    **given: Any,
) -> "Report":
    """The command line wins over the file, and adds to its lists."""
    from assay.scan import Options, scan
    from assay.scan.options import from_table

    chosen = from_table(settings["scan"], settings["path"]) if settings.get("scan") else {}
    chosen |= {key: value for key, value in given.items() if value is not None}
    chosen["exclude"] = (*chosen.get("exclude", ()), *(exclude or ()))
    chosen["ignore"] = (
        *chosen.get("ignore", ()),
        *(rule.upper() for rules in ignore or () for rule in rules.split(",")),
    )
    progress = Progress()
    try:
        report = scan(paths, Options(**chosen), progress=progress, from_sarif=from_sarif)
        if model:
            from assay.scan.fixes.llm import consult

            consult(report, model, progress)
    finally:
        progress.clear()
    return report


def write_files(report: "Report", sarif: Path | None, review: Path | None) -> None:
    if sarif:
        from assay.scan.report.sarif import log

        _write(sarif, log(report))
    if review:
        from assay.scan.report import review as pull_request

        _write(review, pull_request.review(report))


def _write(path: Path, content: object) -> None:
    from assay.scan.project.files import has_python_suffix

    if has_python_suffix(path.name):  # As after `--sarif app.py src`, with the report's name forgotten.
        raise AssayError(f"{path}: a report would overwrite Python source. Give it another name.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(content, indent=2) + "\n", encoding="ascii")
    except OSError as error:
        raise AssayError(f"{path}: {error.strerror}.") from None


def print_json(report: "Report", **more: object) -> None:
    from assay.scan.report.document import document

    print(json.dumps(document(report) | more, indent=2))


def require_files(report: "Report") -> None:
    from assay.scan.report import text

    for line, _ in text.skipped(report):
        warn(line)
    if not report.files:
        raise AssayError("no Python file could be read, so nothing was checked.")
