"""`assay scan`: find vulnerabilities in Python source."""

from typing import Annotated

import typer

from assay.cli import model_options
from assay.cli import options as shared
from assay.cli import scan_options as common
from assay.cli.terminal import show


def scan(
    paths: common.Paths,
    as_json: shared.AsJson = False,
    sarif: common.SarifFile = None,
    github_review: common.ReviewFile = None,
    spec: Annotated[
        str | None,
        typer.Option("--spec", metavar="SPEC", help="Rank findings by the API operations that reach them."),
    ] = None,
    baseline: common.Baseline = None,
    since: common.Since = None,
    library_code: common.LibraryCode = False,
    min_confidence: common.MinConfidence = None,
    min_severity: common.MinSeverity = None,
    exclude: common.Exclude = None,
    ignore: common.Ignore = None,
    no_fixes: Annotated[bool, typer.Option("--no-fixes", help="Only find; propose no patches.")] = False,
    unused_suppressions: Annotated[
        bool, typer.Option("--unused-suppressions", help="Also report comments that silence nothing.")
    ] = False,
    full_flows: Annotated[bool, typer.Option("--full-flows", help="Show every step of every flow.")] = False,
    tracked_only: common.TrackedOnly = False,
    jobs: common.Jobs = None,
    no_cache: common.NoCache = False,
    config: shared.ConfigFile = None,
    model: model_options.ModelName = None,
    model_url: model_options.ModelUrl = None,
    model_calls: model_options.ModelCalls = model_options.DEFAULT_CALLS,
    model_timeout: model_options.ModelTimeout = model_options.DEFAULT_TIMEOUT,
) -> None:
    """Follow input through Python source to where it does harm, and suggest checked fixes."""
    from assay.scan.report import text

    settings = shared.read_settings(config)
    name = model_options.chosen_name(model, model_url, settings)
    if spec:
        from assay.openapi import load

        api = load(spec, ref_root=settings.get("ref_root"))
    report = common.run_scan(
        paths,
        settings,
        model_options.open_model(name, model_url, calls=model_calls, timeout=model_timeout),
        exclude=exclude,
        ignore=ignore,
        baseline=baseline,
        since=since,
        library_code=library_code or None,
        min_confidence=min_confidence,
        min_severity=min_severity,
        fixes=not no_fixes,
        unused_suppressions=unused_suppressions or None,
        tracked_only=tracked_only,
        jobs=jobs,
        cache=not no_cache,
    )
    if spec:
        from assay.joins.handlers import rank_by_exposure

        rank_by_exposure(report, api)
    common.write_files(report, sarif, github_review)
    if as_json:
        common.print_json(report)
    else:
        show(text.findings(report, folded=not full_flows))
    common.require_files(report)
    if not as_json:
        show(text.summary(report))
        if fixable := sum(finding.fix is not None for finding in report.findings):
            show([(f"{fixable} can be fixed: `assay fix` prints the patch, and writes it with --apply.", "")])
    raise typer.Exit(1 if report.findings else 0)
