"""Giving findings their template fixes, from the cache where nothing that they rest on has changed."""

from collections import Counter
from typing import Any, NamedTuple

from assay.evidence.checks import Check
from assay.scan.engine.results import Hit
from assay.scan.findings import Finding, Fix
from assay.scan.project.cache import digest
from assay.scan.project.project import Progress, Project
from assay.scan.project.workers import spread
from assay.scan.rules import RULES
from assay.scan.syntax.edits import Edit

# Each check parses its whole file, so a large file gets only so many in one scan.
BYTES_PER_FILE = 10_000_000
FEWEST_PER_FILE = 10
CHECK_COST = 30_000  # Checking one fix takes about as long as analysing this many bytes.


class _Work(NamedTuple):
    hit: Hit
    reproduced: bool
    earlier: Any  # what was planned for the same finding when other files were different


def unfit_for_a_patch(project: Project, finding: Finding) -> str:
    """Why nobody's patch is offered for a finding, if that is so."""
    if project.source(finding.hit.place.path).cell_lines:
        return "a notebook is not patched"
    # The user asked for another scanner's finding to be patched, which holds unless its flow is in doubt.
    is_vouched_for = finding.imported_from and not finding.hit.steps
    return (
        "" if finding.confidence == "high" or is_vouched_for else "a patch needs a finding of high confidence"
    )


def add_fixes(
    project: Project, findings: list[Finding], saved: dict[str, Any], progress: Progress
) -> dict[str, Any]:
    """Gives what to save for the next scan."""
    wanted, counts = {}, Counter[str]()
    for finding in (finding for finding in findings if finding.rule not in RULES):
        finding.no_fix = "none of Assay's rules matches it"
    for finding in (finding for finding in findings if finding.rule in RULES and RULES[finding.rule].fix):
        finding.no_fix = unfit_for_a_patch(project, finding)
        if finding.no_fix:
            continue
        counts[path := finding.hit.place.path] += 1
        if counts[path] > max(FEWEST_PER_FILE, BYTES_PER_FILE // (len(project.sources[path].data) + 1)):
            finding.no_fix = "this file has too many to check at once: apply the others, and scan again"
        else:
            wanted[_key(project, finding)] = finding
    # A precondition may rest on any file, so a template runs again after any change. Its checks need not.
    whole = digest(ascii([(path, entry["digest"]) for path, entry in project.entries.items()]).encode())
    results = {key: saved[key] for key in wanted if key in saved and saved[key][0] == whole}
    missing = [key for key in wanted if key not in results]
    work = [_Work(wanted[key].hit, wanted[key].reproduced, saved.get(key, ("", ""))[1]) for key in missing]
    size = sum(CHECK_COST + 3 * len(project.sources[each.hit.place.path].data) for each in work)
    planned = spread(_plan, project, work, size, project.options.jobs)
    for done, (key, result) in enumerate(zip(missing, planned, strict=True), 1):
        results[key] = [whole, result]
        progress("Checking fixes", done, len(missing))
    for key, finding in wanted.items():
        if isinstance(result := results[key][1], str):
            finding.no_fix = result
        else:
            description, edits, confidence, checks = result
            checked = tuple((name, Check(outcome, reason)) for name, outcome, reason in checks)
            finding.fix = Fix(description, tuple(Edit(*edit) for edit in edits), confidence, checked)
    return results


def _key(project: Project, finding: Finding) -> str:
    hit = finding.hit
    paths = sorted({hit.place.path, *(entry.path for entry in hit.entries)})
    runs = [project.entries[path].get("run") for path in paths]
    return digest(ascii((hit, finding.reproduced, runs)).encode())


def _plan(project: Project, work: _Work) -> Any:
    """The first proposal that passes the checks, in the form that the cache keeps, or why there is none."""
    from assay.scan.fixes.checks import check, first_failure
    from assay.scan.fixes.context import Context
    from assay.scan.fixes.scope import NoFix
    from assay.scan.fixes.templates import TEMPLATES

    reason = ""
    try:
        context = Context(project.program, work.hit)
        for description, proposed, confidence in TEMPLATES[work.hit.rule](context):
            edits = sorted(set(proposed))
            if not isinstance(work.earlier, str) and edits == [Edit(*edit) for edit in work.earlier[1]]:
                return work.earlier
            checks = check(project, context, edits, reproduced=work.reproduced)
            if not (reason := first_failure(checks)):
                return description, edits, confidence, [(name, c.outcome, c.reason) for name, c in checks]
    except NoFix as refusal:
        if not reason:
            return str(refusal)
    except RecursionError:
        return "the code is nested too deeply"
    except Exception as error:  # The findings matter more than one patch.
        return f"its template failed, which is a bug in Assay ({type(error).__name__}: {error})"
    return f"the edit that was tried failed a check: {reason}"
