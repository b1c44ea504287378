"""A report as JUnit XML: a case for each operation."""

import re
from collections import defaultdict
from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from assay.api.report.model import Case, Finding, Report, Result
from assay.api.report.summary import handler_lines
from assay.api.report.visible import visible

Shown = tuple[Finding, Case]


def junit(report: Report) -> str:
    shown: dict[str, list[Shown]] = defaultdict(list)
    for finding in report.findings:
        for case in finding.cases:
            shown[case.operation].append((finding, case))
    root = Element("testsuites", name="Assay")
    suite = _add(root, "testsuite", name=report.title or report.spec)
    properties = _add(suite, "properties")
    for name in ("spec", "url", "seed", "requests"):
        _add(properties, "property", name=name, value=str(getattr(report, name)))
    for result in report.operations:
        _case(suite, result, shown[result.operation])
    if report.error:
        # Without this, a run that was cut short would look green.
        _add(
            _add(suite, "testcase", classname="assay", name="The run", time="0"),
            "error",
            message=report.error,
        )
    left = [f"Left on the server: {one.made_by}: {one.name} ({one.why})" for one in report.leftovers]
    if left or report.notes:
        _add(suite, "system-out", "\n".join([*left, *report.notes]))
    totals = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
    for element in (root, suite):
        element.attrib |= {name: str(len(suite.findall(path))) for name, path in totals.items()}
        element.set("time", f"{report.seconds:.3f}")
    del root.attrib["skipped"]  # Jenkins's schema has no such attribute there.
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _case(suite: Element, result: Result, shown: list[Shown]) -> None:
    segments = [part for part in result.operation.partition(" ")[2].split("/") if part]
    group = next((part for part in segments if not re.fullmatch(r"api|v\d[\w.]*|\{.*", part)), "root")
    # CI systems split a class name at its dots.
    place = {"classname": group.replace(".", "_"), "file": result.file, "line": str(result.line)}
    element = _add(suite, "testcase", name=result.operation, time="0", **place)
    failing = [(finding, case) for finding, case in shown if finding.kind == "bug" and case.new]
    known = [finding.id for finding, case in shown if finding.kind == "bug" and not case.new]
    if failing:
        # Many readers show only the first failure of a case, so there is one, which tells of all.
        message = "; ".join(finding.title for finding, _ in failing)
        _add(element, "failure", _told(failing), message=message, type=failing[0][0].check)
    elif known:
        _add(element, "skipped", message=f"Known bugs, in the baseline: {', '.join(known)}")
    elif result.status == "blocked":
        _add(element, "skipped", message=f"Blocked by {result.blocked_by}, which {result.reason}")
    elif result.status in ("unreached", "withheld"):
        _add(element, "skipped", message=f"{result.status.capitalize()}: {result.reason}")
    notes = [f"Not run: {check}, since {reason}" for check, reason in result.not_run.items()]
    if lesser := [(finding, case) for finding, case in shown if finding.kind != "bug" or not case.new]:
        notes.insert(0, _told(lesser))
    if notes:
        _add(element, "system-out", "\n".join(notes))


def _told(shown: list[Shown]) -> str:
    return "\n\n".join("\n".join(_lines(finding, case)) for finding, case in shown)


def _lines(finding: Finding, case: Case) -> Iterator[str]:
    yield f"{finding.kind.capitalize()} {finding.id}: {finding.title}"
    yield case.detail
    yield f"{case.file}:{case.line}" + (f': "{finding.quote}"' if finding.quote else "")
    yield from handler_lines(case)
    yield from [call.curl for call in finding.chain] if case is finding.cases[0] else [case.curl]


def _add(parent: Element, tag: str, text: str = "", **attributes: str) -> Element:
    element = SubElement(parent, tag, {name: visible(value) for name, value in attributes.items()})
    element.text = visible(text)
    return element
