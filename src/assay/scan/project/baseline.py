"""Telling new findings from those that an earlier report or revision had."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, Self
from urllib.parse import unquote

from assay.errors import ConfigError
from assay.sarif.model import FINGERPRINT
from assay.scan.findings import Finding, Route
from assay.scan.project.describing import Describer
from assay.text import read_text, slip_advice

MAX_REPORT_BYTES = 256 * 2**20


def read_json(path: Path) -> Any:
    text = read_text(path, MAX_REPORT_BYTES, ConfigError)
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        cause = f"{error}.{slip_advice(text, error.lineno)}" if text.strip() else "the file is empty."
    except (ValueError, RecursionError):
        cause = "it is nested too deeply, or has too long a number."
    raise ConfigError(f"{path}: not valid JSON: {cause}")


class Known(NamedTuple):
    fingerprint: str
    rule: str
    path: str
    function: str | None  # None where a report of an earlier release does not say
    routes: tuple[Route, ...] | None  # likewise
    shape: str = ""

    @classmethod
    def of(cls, finding: Finding) -> Self:
        return cls(finding.fingerprint, *finding.identities[0][:3], finding.routes, finding.shape)


def entry(finding: Finding) -> dict[str, Any]:
    """What a report says of a finding, besides its fingerprint, so that it can serve as a baseline."""
    _, path, function, _ = finding.identities[0]
    return {
        "path": path,
        "function": function,
        "shape": finding.shape,
        "routes": [route._asdict() for route in finding.routes],
    }


def read(path: Path, prefix: str) -> list[Known]:
    """A report that `--json` or `--sarif` wrote. `prefix` leads from the repository's root to its own."""
    report = read_json(path)
    try:
        if "runs" in report:
            return [_from_sarif(result, prefix) for run in report["runs"] for result in run["results"]]
        if report["version"] != 1:
            raise ConfigError(
                f"{path}: this version of Assay cannot read a report of version {report['version']!r}."
            )
        return [_from_json(finding, prefix) for finding in report["findings"]]
    except (KeyError, TypeError, IndexError, AttributeError):
        raise ConfigError(f"{path}: a baseline is what `assay scan --json` or `--sarif` wrote.") from None


def _stated(fingerprint: str, rule: str, identity: Any) -> Known:
    routes = tuple(Route(str(r["path"]), str(r["function"]), str(r["pattern"])) for r in identity["routes"])
    return Known(
        str(fingerprint),
        str(rule),
        str(identity["path"]),
        str(identity["function"]),
        routes,
        str(identity["shape"]),
    )


def _from_json(finding: Any, prefix: str) -> Known:
    if "identity" in finding:
        return _stated(finding["fingerprint"], finding["rule"], finding["identity"])
    routes = tuple(Route(prefix + function["path"], function["name"]) for function in finding["entered_from"])
    return Known(
        str(finding["fingerprint"]),
        finding["rule"],
        prefix + finding["path"],
        finding["function"] or "",
        routes,
    )


def _from_sarif(result: Any, prefix: str) -> Known:
    prints = result["partialFingerprints"]
    if FINGERPRINT in prints:
        return _stated(prints[FINGERPRINT], result["ruleId"], result["properties"]["identity"])
    uri = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
    return Known(str(prints["primaryLocationLineHash"]), result["ruleId"], prefix + unquote(uri), None, None)


def new_findings(findings: list[Finding], known: list[Known], describer: Describer) -> list[Finding]:
    """Renaming a file, a function or a variable makes no finding new. A further route into it does."""
    places = _Places(describer)
    by_print = {old.fingerprint: old for old in known}
    pairs = {finding: old for finding in findings if (old := by_print.get(finding.fingerprint))}
    taken = set(pairs.values())
    orphans: dict[str, list[Known]] = {}
    for old in known:
        if old not in taken:
            orphans.setdefault(old.rule, []).append(old)
    for finding in (finding for finding in findings if finding not in pairs):
        candidates = orphans.get(finding.rule, [])
        if renamed := next((old for old in candidates if _is_renamed(finding, old, places)), None):
            candidates.remove(renamed)
            pairs[finding] = renamed
        # An earlier release reported a helper's sink, where each of its callers is reported now.
        elif at_sink := next(
            filter(None, (by_print.get(f"{i.digest}:1") for i in finding.identities[1:])), None
        ):
            pairs[finding] = at_sink
    for finding, old in pairs.items():
        finding.new_routes = () if old.routes is None else _added(finding.routes, old.routes, places)
    return [finding for finding in findings if finding not in pairs or finding.new_routes]


class _Places:
    """The files and functions that there are now."""

    def __init__(self, describer: Describer) -> None:
        outlines = describer.project.program.outlines
        self._sources = {describer.anchored(path): describer.project.sources[path] for path in outlines}
        self._functions = {
            describer.anchored(path): outline["functions"] for path, outline in outlines.items()
        }
        self._describer = describer

    def has(self, path: str, function: str | None) -> bool:
        if path not in self._functions:  # It may only lie outside what was scanned this time.
            return self._describer.exists(path)
        if not function:
            return True
        for name, start, end in self._functions[path]:
            inner = function.removeprefix(f"{name}.").rpartition(".")[2]
            is_nested = function.startswith(f"{name}.") and (
                inner == "<lambda>" or f"def {inner}(" in self._sources[path].text(start, end)
            )
            if name == function or is_nested:
                return True
        return False


def _is_renamed(finding: Finding, old: Known, places: _Places) -> bool:
    own = finding.identities[0]
    as_it_was = own._replace(path=old.path, function=own.function if old.function is None else old.function)
    has_its_code = (old.shape and old.shape == finding.shape) or old.fingerprint.startswith(as_it_was.digest)
    return bool(has_its_code) and (as_it_was == own or not places.has(old.path, old.function))


def _added(now: tuple[Route, ...], before: tuple[Route, ...], places: _Places) -> tuple[Route, ...]:
    """The routes that no earlier one accounts for: by its function, its pattern, or its being gone."""
    unpatterned = {route[:2] for route in before if not route.pattern}
    added = [route for route in now if route not in before and route[:2] not in unpatterned]
    left = [route for route in before if route not in now]
    tests: list[Callable[[Route, Route], bool]] = [
        lambda new, old: new[:2] == old[:2],
        lambda new, old: not places.has(old.path, old.function) and new.pattern == old.pattern,
        lambda new, old: (
            not places.has(old.path, old.function) and (new.function == old.function or not old.pattern)
        ),
    ]
    for is_the_same in tests:
        for new in added.copy():
            if old := next((old for old in left if is_the_same(new, old)), None):
                added.remove(new)
                left.remove(old)
    return tuple(added)
