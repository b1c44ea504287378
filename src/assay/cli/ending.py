"""How `test` and `check` end: the baseline, the summary or JSON, the files, and the exit code."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import typer

from assay.api.plan import Plan
from assay.api.report.baseline import against_baseline
from assay.api.report.document import read_report, report_json
from assay.api.report.model import Report
from assay.api.report.summary import summary
from assay.cli.reports import Files
from assay.cli.terminal import show
from assay.errors import AssayError

if TYPE_CHECKING:
    from assay.api.job import Job


class Ending:
    """Make it first, so that a bad baseline is refused before any work is done."""

    def __init__(self, files: Files, baseline: Path | None, *, as_json: bool, verbose: bool) -> None:
        self._files, self._as_json, self._verbose = files, as_json, verbose
        self._baseline = read_report(baseline) if baseline else None

    def end(self, report: Report, plan: Plan, job: "Job | None" = None) -> NoReturn:
        report = against_baseline(report, self._baseline) if self._baseline else report
        if self._as_json:
            print(json.dumps(report_json(report)))
        elif report.reached or report.findings or not report.error:
            show(summary(report, verbose=self._verbose))
        self._files.write(report, plan, job)
        if report.error:
            raise AssayError(report.error)
        raise typer.Exit(report.exit_code)
