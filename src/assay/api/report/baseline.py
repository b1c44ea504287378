"""Which of a report's cases an earlier report already holds."""

from collections.abc import Callable
from dataclasses import replace

from assay.api.report.model import Case, Finding, Report

IsKnown = Callable[[Finding, Case], bool]


def against_baseline(report: Report, baseline: Report) -> Report:
    """A known cause in another operation is new."""
    is_known = _by_id(baseline) if baseline.version > 1 else _by_version_1(baseline, report)
    findings = [
        replace(finding, cases=[replace(case, new=not is_known(finding, case)) for case in finding.cases])
        for finding in report.findings
    ]
    return replace(report, findings=findings, has_baseline=True)


def _ids(finding: Finding, case: Case) -> set[str]:
    return {finding.id, *case.aliases}


def _by_id(baseline: Report) -> IsKnown:
    known = {(key, c.operation) for f in baseline.findings for c in f.cases for key in _ids(f, c)}
    return lambda finding, case: any((key, case.operation) in known for key in _ids(finding, case))


def _by_version_1(baseline: Report, report: Report) -> IsKnown:
    """That version's checks were fewer, and named some causes otherwise.

    So a cause is known in all its operations. And an old finding whose id no longer occurs stands for
    those of its check, or about its field, in the same operation.
    """
    current = {key for f in report.findings for case in f.cases for key in _ids(f, case)}
    old = {finding.id for finding in baseline.findings}
    renamed = {mark for finding in baseline.findings if finding.id not in current for mark in _marks(finding)}
    known = {
        finding.id
        for finding in report.findings
        if any(_ids(finding, case) & old for case in finding.cases) or _marks(finding) & renamed
    }
    return lambda finding, _: finding.id in known


def _marks(finding: Finding) -> set[tuple[str, ...]]:
    path = (finding.expect or {}).get("path")
    about_a_field = isinstance(path, list) and path and finding.check in _ABOUT_ONE_FIELD
    subject = str(path[-1]) if about_a_field and path else finding.check
    return {(finding.kind, case.operation, subject) for case in finding.cases}


_ABOUT_ONE_FIELD = ("body_fits_schema", "reads_back", "relationship_check", "write_only_stays_hidden")
