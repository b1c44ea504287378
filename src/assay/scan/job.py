"""A whole scan: from paths to findings with their fixes."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from assay.folders import repository_of
from assay.scan import rules
from assay.scan.engine.results import Hit
from assay.scan.findings import Finding, Skipped
from assay.scan.fixes.planning import add_fixes
from assay.scan.options import Options
from assay.scan.project import baseline, files, git
from assay.scan.project.cache import Cache, Saved
from assay.scan.project.describing import Describer
from assay.scan.project.project import Progress, Project
from assay.scan.project.report import Report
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
    root, repository = _root(resolved), repository_of(_common_folder(resolved))
    if options.tracked_only:
        listing = git.Repository(repository, "--tracked-only").tracked_part(listing)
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
            findings, left_out = _chosen(describer, hits)
            for reason, known in _known(describer, now, resolved, repository, root):
                new = baseline.new_findings(findings, known, describer)
                left_out += Counter({reason: len(findings) - len(new)})
                findings = new
        fixes = add_fixes(project, findings, saved["fixes"], progress) if options.fixes else saved["fixes"]
    if cache and (project.changed or any(saved["fixes"].get(key) is not fixes[key] for key in fixes)):
        cache.save(Saved(files=project.entries, shared=project.shared, fixes=fixes))
    skipped += [
        Skipped(Path(path), reason, wholly=False)
        for path, source in project.sources.items()
        for _, reason in source.problems
    ]
    skipped += [
        Skipped(Path(path), problem, wholly=False)
        for path, entry in project.entries.items()
        for problem, _ in entry.get("problems", ())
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


def _known(
    describer: Describer, now: Saved, given: list[Path], repository: Path | None, root: Path
) -> Iterator[tuple[str, list[baseline.Known]]]:
    """The findings that are not new, by how that is known."""
    project, options = describer.project, describer.project.options
    if options.baseline:
        yield "in the baseline", baseline.read(options.baseline, describer.anchored(f"{root}/_")[:-1])
    if options.since:
        # The old code is scanned too, so that taking a guard away counts, though the sink's line is the same.
        listing, contents = git.Repository(repository, "--since").at(options.since, project.listing, given)
        old = Project(listing, options, contents)
        old.update(now, lambda *_: None)
        findings, _ = _chosen(Describer(old, hits := old.hits(), repository or root), hits)
        yield f"already there at {options.since}", [baseline.Known.of(finding) for finding in findings]


def _chosen(describer: Describer, hits: list[Hit]) -> tuple[list[Finding], Counter[str]]:
    project, options = describer.project, describer.project.options
    suppressions = Suppressions(project)
    # Every comment is asked, so that one for a finding which is left out anyway counts as used.
    suppressed = {hit for hit in hits if suppressions.cover(hit)}
    notes = [
        *rules.unread.hits(project.unread(), project.source),
        *(suppressions.unused() if options.unused_suppressions else ()),
    ]

    def reason_to_leave_out(finding: Finding) -> str | None:
        if finding.rule in options.ignore:
            return "of ignored rules"
        if finding.confidence not in GRADES[GRADES.index(options.min_confidence) :]:
            return "of lower confidence"
        # Code that was not read may hold a finding of any severity.
        if finding.severity not in GRADES[GRADES.index(options.min_severity) :] and finding.hit not in notes:
            return "of lower severity"
        return "suppressed by comments" if finding.hit in suppressed else None

    findings = [
        describer.finding(hit) for hit in sorted([*hits, *notes], key=lambda hit: (hit.place, hit.rule))
    ]
    reasons = [reason_to_leave_out(finding) for finding in findings]
    kept = [finding for finding, reason in zip(findings, reasons, strict=True) if not reason]
    return kept, Counter(filter(None, reasons))
