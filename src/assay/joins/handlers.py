"""Which function serves which operation, and so which of a scan's findings a request can reach."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from assay import scan
from assay.api.report.model import Handler, Report, ScanFinding
from assay.openapi import Operation, Spec
from assay.scan.findings import Entrance
from assay.scan.report.text import shown

Segments = tuple[str, ...]
Served = Mapping[Operation, Sequence[scan.Function]]

_SEVERITIES = ("high", "medium", "low")


def _segments(path: str) -> Segments:
    return tuple(re.sub(r"\{[^{}]*\}", "{}", part) for part in path.partition("?")[0].split("/") if part)


def handlers_of(spec: Spec, scanned: scan.Report) -> Served:
    """By route where the code has routes, and by `operationId` where the spec does the routing."""
    routes: dict[Segments, list[scan.Handler]] = {}
    for handler in scanned.handlers:
        routes.setdefault(_segments(handler.pattern), []).append(handler)
    paths = {_segments(operation.path) for operation in spec.operations}
    in_code, in_spec = _prefixes(spec, paths, set(routes))
    served = {}
    for operation in spec.operations:
        path = _segments(operation.path)
        there = routes.get((*in_code, *path[len(in_spec) :]), ()) if path[: len(in_spec)] == in_spec else ()
        exact = [h.function for h in there if operation.method in h.methods]
        found = exact or [h.function for h in there if not h.methods] or _by_id(operation, scanned)
        if found:
            served[operation] = list(dict.fromkeys(found))
    return served


def _prefixes(spec: Spec, paths: set[Segments], routes: set[Segments]) -> tuple[Segments, Segments]:
    """What the code's routes, or the spec's paths, begin with and the others lack. One holds for all."""
    options: list[tuple[Segments, Segments]] = [((), ()), (_segments(spec.base_path), ())]
    options += [(start, ()) for start in _starts(routes)]
    options += [((), start) for start in _starts(paths)]

    def fits(option: tuple[Segments, Segments]) -> int:
        in_code, in_spec = option
        rests = (path[len(in_spec) :] for path in paths if path[: len(in_spec)] == in_spec)
        # A bare key or an empty path would fit under any prefix.
        return sum((*in_code, *rest) in routes for rest in rests if set(rest) - {"{}"})

    return max(options, key=fits)


def _starts(paths: set[Segments]) -> list[Segments]:
    return sorted({path[:end] for path in paths for end in (1, 2, 3) if "{}" not in path[:end]})


def _by_id(operation: Operation, scanned: scan.Report) -> list[scan.Function]:
    node, name = operation.node, operation.operation_id
    module = node.text("x-openapi-router-controller") or node.text("x-swagger-router-controller")
    found = scanned.functions(f"{module}.{name}" if module else name) if name else []
    return found if len(found) == 1 else []


def _passes_through(finding: scan.Finding, function: scan.Function) -> bool:
    inside = finding.path == function.path and function.line <= finding.line <= function.end_line
    return inside or function in finding.entered_from


def rank_by_exposure(scanned: scan.Report, spec: Spec) -> None:
    """Name each finding's operations. What anyone can reach comes first, and what no request can, last."""
    served = handlers_of(spec, scanned)
    for finding in scanned.findings:
        entrances = [
            Entrance(operation.label, operation.secured)
            for operation, functions in served.items()
            if any(_passes_through(finding, function) for function in functions)
        ]
        finding.entrances = tuple(sorted(entrances, key=lambda entrance: entrance.needs_login))
    scanned.findings.sort(key=lambda finding: (finding.exposure, _SEVERITIES.index(finding.severity)))
    scanned.unserved = [operation.label for operation in spec.operations if operation not in served]


def with_handlers(report: Report, spec: Spec, scanned: scan.Report) -> Report:
    """The API's findings, each case with its handler and what the scan found on the way through it."""
    handlers = {}
    for operation, (function, *_) in handlers_of(spec, scanned).items():
        beside = [
            ScanFinding(finding.rule, finding.message, shown(finding.path), finding.line)
            for finding in scanned.findings
            if _passes_through(finding, function)
        ]
        handlers[operation.label] = Handler(shown(function.path), function.line, function.name, beside)
    findings = [
        replace(
            finding, cases=[replace(case, handler=handlers.get(case.operation)) for case in finding.cases]
        )
        for finding in report.findings
    ]
    lost = {case.operation for finding in findings for case in finding.cases if not case.handler}
    some = ", ".join(sorted(lost)[:5]) + " and more" * (len(lost) > 5)
    notes = [f"No handler was found in the source for {some}."]
    return replace(report, findings=findings, notes=[*report.notes, *notes * bool(lost)])
