"""`assay test`: run a spec's operations against a live server."""

import gc
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from assay.cli import model_options, reports, target
from assay.cli import options as shared
from assay.cli.oracles import OracleFile

MODEL_SHARE = 0.4  # of --max-time


def test(
    spec: Annotated[
        str | None,
        typer.Argument(
            metavar="[SPEC]", help="An OpenAPI file or URL. With --app, by default the one it serves."
        ),
    ] = None,
    url: shared.Url = None,
    header: shared.Headers = None,
    other_header: shared.OtherHeaders = None,
    auth: shared.Auth = None,
    include: shared.Include = None,
    exclude: shared.Exclude = None,
    include_tag: shared.IncludeTag = None,
    exclude_tag: shared.ExcludeTag = None,
    include_method: shared.IncludeMethod = None,
    exclude_method: shared.ExcludeMethod = None,
    include_operation_id: shared.IncludeId = None,
    exclude_operation_id: shared.ExcludeId = None,
    app: target.App = None,
    hooks: target.HookFile = None,
    ca_bundle: target.CaBundle = None,
    client_cert: target.ClientCert = None,
    client_key: target.ClientKey = None,
    insecure: target.Insecure = False,
    wait_for_server: target.WaitForServer = None,
    disposable: shared.Disposable = False,
    read_only: shared.ReadOnly = False,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="Fixes the run's choices. [default: 0]")
    ] = None,
    workers: Annotated[int | None, typer.Option(metavar="N", help="Scenarios at once. [default: 8]")] = None,
    fuzz: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="After the checks, send random sequences for this long."),
    ] = None,
    max_time: Annotated[float | None, typer.Option(metavar="S", help="End within this many seconds.")] = None,
    max_requests: Annotated[
        int | None, typer.Option(metavar="N", help="Send no more than this many.")
    ] = None,
    rate: Annotated[
        float | None, typer.Option(metavar="N", help="At most this many requests a second.")
    ] = None,
    timeout: Annotated[float | None, typer.Option(metavar="S", help="For each answer. [default: 10]")] = None,
    source: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The API's Python source, to point findings at their handlers."),
    ] = None,
    oracles: OracleFile = None,
    baseline: shared.Baseline = None,
    as_json: shared.AsJson = False,
    verbose: shared.Verbose = False,
    ref_root: shared.RefRoot = None,
    config: shared.ConfigFile = None,
    html: reports.Html = None,
    junit: reports.Junit = None,
    sarif: reports.Sarif = None,
    har: reports.Har = None,
    pytest: reports.Pytest = None,
    model: model_options.ModelName = None,
    model_url: model_options.ModelUrl = None,
    model_calls: model_options.ModelCalls = model_options.DEFAULT_CALLS,
    model_timeout: model_options.ModelTimeout = model_options.DEFAULT_TIMEOUT,
    single_call: model_options.SingleCall = False,
) -> None:
    """Test a live API: run each operation with real ids, and check each response against the spec."""
    gc.set_threshold(100_000)  # A run keeps nearly all that it allocates.
    from assay.api.job import Job
    from assay.cli.ending import Ending
    from assay.cli.watching import watch

    settings = shared.read_settings(config)
    oracles, baseline = oracles or settings.get("oracles"), baseline or settings.get("baseline")
    files = reports.Files(html, junit, sarif, har, pytest, inputs=[spec, oracles, baseline])
    ending = Ending(files, baseline, as_json=as_json, verbose=verbose)
    with target.opened(app, hooks, ca_bundle, client_cert, client_key, insecure) as given:
        options = shared.run_options(
            settings, url, header, auth, other_header, include=include or None, exclude=exclude or None,
            disposable=disposable, read_only=read_only or None,
            seed=seed, fuzz=fuzz, max_time=max_time, max_requests=max_requests, rate=rate,
            timeout=timeout, workers=workers, include_tag=include_tag, exclude_tag=exclude_tag,
            include_method=include_method, exclude_method=exclude_method,
            include_operation_id=include_operation_id, exclude_operation_id=exclude_operation_id,
            wait_for_server=wait_for_server, **given,
        )  # fmt: skip
        plan = target.plan_for(spec, options, settings, ref_root)
        options = target.at_base_path(options, plan)
        if source:
            from assay.cli.scan_options import require_files, run_scan

            scanned = run_scan([source], settings, None, exclude=None, ignore=None, fixes=False)
            require_files(scanned)
        asked = model_options.open_model(
            model_options.chosen_name(model, model_url, settings),
            model_url,
            calls=model_calls,
            timeout=model_timeout,
            seconds=options.max_time and MODEL_SHARE * options.max_time,
        )
        job = Job(plan, options, oracles=oracles, model=asked, single_call=single_call, examples=bool(pytest))
        report = watch(job, files.record)
    if app:
        report = replace(report, error=report.error or options.app.failure)
    if source:
        from assay.joins.handlers import with_handlers

        report = with_handlers(report, plan.spec, scanned)
    ending.end(report, plan, job)
