"""Giving findings their template fixes, from the cache where nothing that they rest on has changed."""

from collections import Counter
from typing import Any

from assay.evidence.checks import Check
from assay.scan.engine.results import Hit
from assay.scan.findings import Finding, Fix
from assay.scan.fixes.edits import Edit
from assay.scan.project.cache import digest
from assay.scan.project.project import Progress, Project
from assay.scan.project.workers import spread
from assay.scan.rules import RULES

# Each check parses its whole file, so a large file gets only so many in one scan.
BYTES_PER_FILE = 10_000_000
FEWEST_PER_FILE = 10
CHECK_COST = 30_000  # Checking one fix takes about as long as analysing this many bytes.


def add_fixes(
    project: Project, findings: list[Finding], saved: dict[str, Any], progress: Progress
) -> dict[str, Any]:
    """Gives what to save for the next scan."""
    packages = sorted(
        {package for outline in project.program.outlines.values() for package in outline["packages"]}
    )
    whole = digest(ascii((packages, list(project.entries))).encode())
    wanted, counts = {}, Counter[str]()
    for finding in (finding for finding in findings if finding.rule in RULES and RULES[finding.rule].fix):
        counts[path := finding.hit.place.path] += 1
        if counts[path] > max(FEWEST_PER_FILE, BYTES_PER_FILE // (len(project.sources[path].data) + 1)):
            finding.no_fix = "this file has too many to check at once: apply the others, and scan again"
        else:
            wanted[_key(project, finding, whole)] = finding
    results = {key: saved[key] for key in wanted if key in saved}
    missing = [key for key in wanted if key not in saved]
    work = [(wanted[key].hit, wanted[key].reproduced) for key in missing]
    size = sum(CHECK_COST + 3 * len(project.sources[hit.place.path].data) for hit, _ in work)
    for done, (key, result) in enumerate(
        zip(missing, spread(_plan, project, work, size, project.options.jobs), strict=True), 1
    ):
        results[key] = result
        progress("Checking fixes", done, len(missing))
    for key, finding in wanted.items():
        if isinstance(results[key], str):
            finding.no_fix = results[key]
        else:
            description, edits, confidence, checks = results[key]
            checked = tuple((name, Check(outcome, reason)) for name, outcome, reason in checks)
            finding.fix = Fix(description, tuple(Edit(*edit) for edit in edits), confidence, checked)
    return results


def _key(project: Project, finding: Finding, whole: str) -> str:
    hit = finding.hit
    runs = [
        project.entries[path].get("run")
        for path in sorted({hit.place.path, *(entry.path for entry in hit.entries)})
    ]
    return digest(ascii((hit, finding.reproduced, runs, whole)).encode())


def _plan(project: Project, work: tuple[Hit, bool]) -> Any:
    """A fix in the form that the cache keeps, or why there is none."""
    from assay.scan.fixes.templates import template_fix

    fix = template_fix(project, *work)
    if isinstance(fix, str):
        return fix
    return fix.description, fix.edits, fix.confidence, [(name, c.outcome, c.reason) for name, c in fix.checks]
