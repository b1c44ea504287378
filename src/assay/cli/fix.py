"""`assay fix`: print the checked fixes as a patch, or write them."""

import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from assay.cli import model_options
from assay.cli import options as shared
from assay.cli import scan_options as common
from assay.cli.terminal import console, printable, show, warn
from assay.wording import counted

if TYPE_CHECKING:
    from assay.scan import Finding, Report
    from assay.scan.fixes.applying import Patch

FromSarif = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Fix another scanner's findings instead.")
]
Apply = Annotated[bool, typer.Option("--apply", help="Write the fixes, instead of printing a patch.")]
Review = Annotated[bool, typer.Option("--review", "-i", help="Show each fix, and ask whether to take it.")]
TestCommand = Annotated[
    str | None,
    typer.Option(metavar="CMD", help="Run in a patched copy of this folder. Fixes that fail it are dropped."),
]
TestTimeout = Annotated[
    float, typer.Option(min=0.1, metavar="S", help="How long one run of the tests may take.")
]


def fix(
    paths: common.Paths,
    from_sarif: FromSarif = None,
    apply: Apply = False,
    review: Review = False,
    test_command: TestCommand = None,
    test_timeout: TestTimeout = 900,
    as_json: shared.AsJson = False,
    sarif: common.SarifFile = None,
    github_review: common.ReviewFile = None,
    baseline: common.Baseline = None,
    since: common.Since = None,
    library_code: common.LibraryCode = False,
    min_confidence: common.MinConfidence = None,
    min_severity: common.MinSeverity = None,
    exclude: common.Exclude = None,
    ignore: common.Ignore = None,
    jobs: common.Jobs = None,
    no_cache: common.NoCache = False,
    config: shared.ConfigFile = None,
    model: model_options.ModelName = None,
    model_url: model_options.ModelUrl = None,
    model_calls: model_options.ModelCalls = model_options.DEFAULT_CALLS,
    model_timeout: model_options.ModelTimeout = model_options.DEFAULT_TIMEOUT,
) -> None:
    """Print a patch of the checked fixes, for `git apply`. Nothing is written without --apply."""
    from assay.scan.fixes.applying import Patch

    settings = shared.read_settings(config)
    name = model_options.chosen_name(model, model_url, settings)
    report = common.run_scan(
        paths,
        settings,
        model_options.open_model(name, model_url, calls=model_calls, timeout=model_timeout),
        from_sarif,
        exclude=exclude,
        ignore=ignore,
        baseline=baseline,
        since=since,
        library_code=library_code or None,
        min_confidence=min_confidence,
        min_severity=min_severity,
        jobs=jobs,
        cache=not no_cache,
    )
    common.require_files(report)
    chosen = [finding for finding in report.findings if finding.fix]
    if review:
        chosen = _reviewed(report, chosen)
    if test_command and chosen:
        _test(report, chosen, test_command, test_timeout)
    patch = Patch(report, chosen)
    common.write_files(report, sarif, github_review)
    if apply:
        patch.write()
    if as_json:
        common.print_json(report, applied=[finding.fingerprint for finding in patch.included if apply])
    elif not apply:
        _print(patch)
    _conclude(report, patch, applied=apply)
    raise typer.Exit(1 if len(report.findings) > apply * len(patch.included) else 0)


def _reviewed(report: "Report", findings: "list[Finding]") -> "list[Finding]":
    from assay.scan.report import text

    chosen: list[Finding] = []
    out = console(stderr=True)
    for number, finding in enumerate(findings):
        for line, style in [*text.described(report, finding), ("", "")]:
            out.print(printable(line), style=style, soft_wrap=True)
        answer = ""
        while answer not in ("y", "n", "a", "q"):
            print(
                f"Take this fix ({number + 1} of {len(findings)})? [y]es, [n]o, [a]ll the rest, [q]uit: ",
                end="",
                file=sys.stderr,
                flush=True,
            )
            answer = (sys.stdin.readline() or "q").strip().lower()[:1]
        warn("")
        if answer in "aq":
            return chosen + (findings[number:] if answer == "a" else [])
        chosen += [finding] * (answer == "y")
    return chosen


def _test(report: "Report", chosen: "list[Finding]", command: str, timeout: float) -> None:
    from assay.scan.fixes.applying import Tests
    from assay.scan.project.describing import masked

    warn(f"Running the tests in a copy of {report.root}, without the fixes and with them.")
    tests = Tests(report, command, timeout)
    # Ending by an exception also ends the tests, and removes the copy that they run in.
    earlier = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        passed_before = tests.judge(chosen)
    finally:
        signal.signal(signal.SIGTERM, earlier)
    if all(finding.fix for finding in chosen):
        warn(
            "The tests pass before and after." if passed_before else "The tests fail before, and pass after."
        )
    else:
        warn(
            "The last run that failed ended with:\n"
            + "".join(f"  {line}\n" for line in masked(tests.output, report.secrets).splitlines())
        )


def _print(patch: "Patch") -> None:
    if sys.stdout.isatty():
        from assay.scan.project.describing import masked

        lines = (
            masked(patch.diff().decode(errors="replace"), patch.report.secrets)
            .replace("\r\n", "\n")
            .split("\n")
        )
        show((line, {"+": "green", "-": "red", "@": "cyan"}.get(line[:1], "")) for line in lines[:-1])
    else:
        sys.stdout.buffer.write(patch.diff())
        sys.stdout.buffer.flush()


def _conclude(report: "Report", patch: "Patch", *, applied: bool) -> None:
    from assay.scan.report.text import checked, shown

    for finding in report.findings:
        place = f"{shown(finding.path)}:{finding.line}: {finding.title}"
        if finding.fix and finding in patch.included:
            warn(f"{place}: {finding.fix.description}\n  Checked: {checked(finding.fix)}.")
        elif finding in patch.deferred:
            warn(f"{place}: its fix overlaps another. Run `assay fix` again once that one is in.")
        elif not finding.fix:
            warn(f"{place}: no patch{f' ({finding.no_fix})' * bool(finding.no_fix)}. {finding.advice}")
    found, files = counted(len(report.findings), "finding"), counted(len(patch.edits), "file")
    fixed = f"{len(patch.included)} of {found} in {files}"
    if not patch.included:
        warn("Nothing to patch." if report.findings else f"No findings in {counted(report.files, 'file')}.")
    elif applied:
        warn(f"Fixed {fixed}.")
    else:
        where = "" if report.root == Path.cwd() else f" in {report.root}"
        warn(f"The patch fixes {fixed}. Pipe it to `git apply`{where}, or pass --apply.")
