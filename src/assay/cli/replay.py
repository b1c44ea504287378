"""`assay replay`: rerun the findings of a saved report."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from assay.cli import options as shared
from assay.cli import target
from assay.cli.terminal import show
from assay.errors import AssayError

_WORDS = {
    "reproduced": ("Still there", "bold red"),
    "gone": ("Gone", "green"),
    "undecided": ("Could not be rerun", "yellow"),
}


def replay(
    saved: Annotated[Path, typer.Argument(metavar="REPORT.json", help="What `assay test --json` printed.")],
    finding: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Only this one. [default: every bug]")
    ] = None,
    spec: Annotated[
        str | None, typer.Option("--spec", metavar="SPEC", help="Instead of the report's.")
    ] = None,
    url: Annotated[str | None, typer.Option("--url", metavar="URL", help="Instead of the report's.")] = None,
    header: shared.Headers = None,
    other_header: shared.OtherHeaders = None,
    auth: shared.Auth = None,
    app: target.App = None,
    hooks: target.HookFile = None,
    ca_bundle: target.CaBundle = None,
    client_cert: target.ClientCert = None,
    client_key: target.ClientKey = None,
    insecure: target.Insecure = False,
    disposable: shared.Disposable = False,
    oracles: Annotated[Path | None, typer.Option(hidden=True)] = None,  # A scenario holds its own oracle.
    as_json: shared.AsJson = False,
    ref_root: shared.RefRoot = None,
    config: shared.ConfigFile = None,
) -> None:
    """Rerun a report's findings with fresh resources, and say which are still there."""
    from assay.api.replay import Replay
    from assay.api.report.document import read_report
    from assay.cli.watching import interruptible

    earlier, settings = read_report(saved), shared.read_settings(config)
    settings |= shared.credentials_from_environment(earlier.credentials, settings)
    with target.opened(app, hooks, ca_bundle, client_cert, client_key, insecure) as given:
        options = shared.run_options(
            settings, url or (None if app else settings.get("url")) or earlier.url, header, auth,
            other_header, disposable=disposable, seed=earlier.seed, **given,
        )  # fmt: skip
        plan = target.plan_for(spec or earlier.spec, options, settings, ref_root)
        job = Replay(plan, options, earlier, finding or ())
        with interruptible(job.interrupt):
            results = job.run() if job.findings else []
    if not job.findings:
        show([(json.dumps({"findings": []}) if as_json else "The report has no bugs to replay.", "")])
        return
    if as_json:
        entries = [{"outcome": r.outcome, "reason": r.reason} | asdict(r.finding) for r in results]
        print(json.dumps({"findings": entries, "leftovers": [asdict(left) for left in job.leftovers]}))
    else:
        for result in results:
            word, style = _WORDS[result.outcome]
            show([(f"{word}: {result.finding.title}  [{result.finding.id}]", style)])
            if result.outcome != "gone":
                show([(f"    {result.reason}", "")])
        show(
            (f"Left on the server: {left.made_by}: {left.name} ({left.why})", "yellow")
            for left in job.leftovers
        )
    outcomes = {result.outcome for result in results}
    if "undecided" in outcomes and "reproduced" not in outcomes:
        raise AssayError(job.error or "Not every finding could be rerun.")
    raise typer.Exit(int("reproduced" in outcomes))
