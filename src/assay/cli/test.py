"""`assay test`: run a spec's operations against a live server."""

import json
from typing import Annotated

import typer

from assay.cli import options as shared
from assay.cli.terminal import show
from assay.errors import AssayError


def test(
    spec: shared.SpecArgument,
    url: shared.Url = None,
    header: shared.Headers = None,
    auth: shared.Auth = None,
    include: shared.Include = None,
    exclude: shared.Exclude = None,
    disposable: shared.Disposable = False,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="Fixes the run's choices. [default: 0]")
    ] = None,
    max_time: Annotated[float | None, typer.Option(metavar="S", help="End within this many seconds.")] = None,
    max_requests: Annotated[
        int | None, typer.Option(metavar="N", help="Send no more than this many.")
    ] = None,
    rate: Annotated[
        float | None, typer.Option(metavar="N", help="At most this many requests a second.")
    ] = None,
    timeout: Annotated[float | None, typer.Option(metavar="S", help="For each answer. [default: 10]")] = None,
    as_json: shared.AsJson = False,
    verbose: shared.Verbose = False,
    ref_root: shared.RefRoot = None,
    config: shared.ConfigFile = None,
) -> None:
    """Test a live API: run each operation with real ids, and check each response against the spec."""
    from assay.api.job import Job
    from assay.api.report.document import report_json
    from assay.api.report.summary import summary
    from assay.cli.watching import watch

    settings = shared.read_settings(config)
    options = shared.run_options(
        settings, url, header, auth, include=include or None, exclude=exclude or None, disposable=disposable,
        seed=seed, max_time=max_time, max_requests=max_requests, rate=rate, timeout=timeout,
    )  # fmt: skip
    report = watch(Job(shared.plan_for(spec, options, settings, ref_root), options))
    if as_json:
        print(json.dumps(report_json(report)))
    elif report.reached or report.findings or not report.error:
        show(summary(report, verbose=verbose))
    if report.error:
        raise AssayError(report.error)
    raise typer.Exit(report.exit_code)
