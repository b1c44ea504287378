"""`assay demo`: plan and test a small shop that has faults planted in it."""

import os
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from assay.cli import options as shared
from assay.cli.terminal import show
from assay.errors import AssayError


def demo(
    copy: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Only copy the shop's source and spec there.")
    ] = None,
    verbose: shared.Verbose = False,
) -> None:
    """Start a small shop API on loopback, test it with no credentials given, and show its faults."""
    from assay import demo as shop
    from assay.api.job import Job
    from assay.api.options import Options
    from assay.api.plan import make_plan
    from assay.api.report.plans import table
    from assay.api.report.summary import summary
    from assay.api.safety.verdicts import Verdicts
    from assay.cli.watching import watch
    from assay.openapi import load

    if copy:
        shop.copy(copy)
        show([(f"The shop is in {copy}. Start it with: python {copy / 'server.py'} --port 8000", "")])
        return
    plan = make_plan(load(min(os.path.relpath(shop.SPEC), str(shop.SPEC), key=len)))
    show(table(plan, Verdicts.of(plan, Options(url="http://localhost"))))
    with shop.serve(faults=shop.FAULTS, seeded=True) as running, tempfile.TemporaryDirectory() as folder:
        show([(f"\nTesting the shop at {running.url}, with no credentials given", "bold")])
        before = running.snapshot()
        report = watch(Job(plan, Options(url=running.url, wait=0.5, journal_folder=Path(folder))))
        untouched = running.snapshot() == before
    show(summary(report, verbose=verbose))
    if report.error:
        raise AssayError(report.error)
    show([(f"The data that the shop had before is {'as it was' if untouched else 'NOT as it was'}.", "")])
    raise typer.Exit(0 if report.bugs and untouched else 2)
