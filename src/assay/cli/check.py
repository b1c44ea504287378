"""`assay check`: judge recorded traffic against a spec."""

from pathlib import Path
from typing import Annotated

import typer

from assay.cli import model_options, reports
from assay.cli import options as shared
from assay.cli.oracles import OracleFile


def check(
    spec: shared.SpecArgument,
    traffic: Annotated[Path, typer.Argument(metavar="TRAFFIC.har", help="From a browser, a proxy or --har.")],
    url: Annotated[
        str | None, typer.Option("--url", metavar="URL", help="The API's base address, if not evident.")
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
    model: model_options.ModelName = None,
    model_url: model_options.ModelUrl = None,
    model_calls: model_options.ModelCalls = model_options.DEFAULT_CALLS,
    model_timeout: model_options.ModelTimeout = model_options.DEFAULT_TIMEOUT,
    single_call: model_options.SingleCall = False,
) -> None:
    """Check recorded traffic against the spec and its oracles. Sends nothing to the API."""
    from assay.api.check import check as check_traffic
    from assay.api.oracles import OracleBook
    from assay.api.oracles.llm import consult
    from assay.api.plan import make_plan
    from assay.cli.ending import Ending
    from assay.openapi import load

    settings = shared.read_settings(config)
    oracles, baseline = oracles or settings.get("oracles"), baseline or settings.get("baseline")
    files = reports.Files(html, junit, sarif, inputs=[spec, traffic, oracles, baseline])
    ending = Ending(files, baseline, as_json=as_json, verbose=verbose)
    plan = make_plan(load(spec, ref_root=ref_root or settings.get("ref_root")))
    book = OracleBook(plan.spec, oracles)
    asked = model_options.open_model(
        model_options.chosen_name(model, model_url, settings),
        model_url,
        calls=model_calls,
        timeout=model_timeout,
    )
    notes = consult(book, asked, plan, single_call=single_call).notes if asked else []
    report = check_traffic(plan.spec, traffic, base_url=url, book=book)
    report.notes.extend(notes)
    ending.end(report, plan)
