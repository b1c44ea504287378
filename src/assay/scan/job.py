"""A whole scan: from paths to findings with their fixes."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache as remembered
from pathlib import Path

from assay.scan.findings import Finding, Report, Skipped
from assay.scan.fixes.planning import add_fixes
from assay.scan.options import Options
from assay.scan.project import files
from assay.scan.project.cache import Cache, Saved
from assay.scan.project.describing import Describer
from assay.scan.project.project import Progress, Project
from assay.scan.project.suppression import Suppressions
from assay.scan.project.workers import tuned
from assay.scan.rules import GRADES


def scan(
    paths: Iterable[Path | str],
    options: Options | None = None,
    *,
    progress: Progress = lambda stage, done, total: None,
    from_sarif: Path | None = None,
) -> Report:
    """Scanned code is never imported or run. With `from_sarif`, the findings are that file's."""
    given, options = [Path(path) for path in paths], options or Options()
    listing = files.discover(given, options.exclude, (options.base or Path()).resolve())
    resolved = [Path(os.path.realpath(path)) for path in given]
    root, repository = _root(resolved), files.repository_of(_common_folder(resolved))
    identity = (resolved, options.library_code, options.extensions, options.exclude, options.base, Path.cwd())
    cache = Cache(identity) if options.cache else None
    with tuned():
        saved = cache.load() if cache else Saved(files={}, shared={}, fixes={})
        project = Project(listing, options)
        project.update(saved, progress)
        now = Saved(files=project.entries, shared=project.shared, fixes=saved["fixes"])
        hits = project.hits()
        describer = Describer(project, hits, repository or root)
        skipped = [Skipped(Path(path), reason) for path, reason in project.skipped.items()]
        if from_sarif:
            from assay.scan.importing import imported

            findings, left_out = imported(from_sarif, describer, hits, skipped), Counter[str]()
        else:
            findings = [describer.finding(hit) for hit in hits]
            findings, left_out = _chosen(findings, project, _known(project, now, repository, root))
        fixes = add_fixes(project, findings, saved["fixes"], progress) if options.fixes else saved["fixes"]
    if cache and (project.changed or any(saved["fixes"].get(key) is not fixes[key] for key in fixes)):
        cache.save(Saved(files=project.entries, shared=project.shared, fixes=fixes))
    skipped += [
        Skipped(Path(path), problem, wholly=False)
        for path, entry in project.entries.items()
        for problem in entry.get("problems", ())
    ]
    return Report(
        root,
        findings,
        len(project.program.outlines),
        sorted(skipped),
        dict(left_out),
        describer.secrets,
        project,
    )


def _common_folder(paths: Sequence[Path]) -> Path:
    return Path(
        os.path.commonpath([path if path.is_dir() else path.parent for path in paths] or [Path.cwd()])
    )


def _root(paths: Sequence[Path]) -> Path:
    """The working folder, or for code that lies elsewhere, the folder that holds it."""
    common = _common_folder(paths)
    here = Path.cwd()
    return here if common.is_relative_to(here) and here != here.parent else common


def _known(project: Project, now: Saved, repository: Path | None, root: Path) -> dict[str, set[str]]:
    """The fingerprints of findings that are not new, by how that is known."""
    options, known = project.options, {}
    if not (options.baseline or options.since):
        return {}
    from assay.scan.project import baseline

    if options.baseline:
        known["in the baseline"] = baseline.baseline(options.baseline)
    if options.since:
        # The old code is scanned too, so that taking a guard away counts, though the sink's line is the same.
        old = Project(
            project.listing, options, baseline.contents_at(options.since, repository, project.listing)
        )
        old.update(now, lambda *_: None)
        describer = Describer(old, hits := old.hits(), repository or root)
        findings, _ = _chosen([describer.finding(hit) for hit in hits], old, {})
        known[f"already there at {options.since}"] = {finding.fingerprint for finding in findings}
    return known


def _chosen(
    findings: list[Finding], project: Project, known: dict[str, set[str]]
) -> tuple[list[Finding], Counter[str]]:
    options = project.options
    suppressions = remembered(lambda path: Suppressions(project.sources[path]))

    def reason_to_leave_out(finding: Finding) -> str | None:
        if finding.rule in options.ignore:
            return "of ignored rules"
        if finding.confidence not in GRADES[GRADES.index(options.min_confidence) :]:
            return "of lower confidence"
        if finding.severity not in GRADES[GRADES.index(options.min_severity) :]:
            return "of lower severity"
        if suppressions(finding.hit.place.path).cover(finding.hit):
            return "suppressed by comments"
        return next((reason for reason, prints in known.items() if finding.fingerprint in prints), None)

    reasons = [reason_to_leave_out(finding) for finding in findings]
    kept = [finding for finding, reason in zip(findings, reasons, strict=True) if not reason]
    return kept, Counter(filter(None, reasons))
