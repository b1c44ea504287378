"""Another scanner's SARIF results, as findings that take the same way to a fix as our own."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from assay.errors import ConfigError
from assay.scan import rules
from assay.scan.engine.results import Definition, Hit, Place
from assay.scan.engine.table import Table
from assay.scan.findings import Finding, Skipped
from assay.scan.fixes.scope import Scope, outermost_span
from assay.scan.project.baseline import read_json
from assay.scan.project.describing import Describer, secret_parts
from assay.scan.project.project import Project
from assay.scan.rules import Rule
from assay.scan.rules.foreign import rule_for_code, rule_for_cwe, rules_for_code
from assay.scan.syntax import nodes as n

MAX_RESULTS = 25_000
MAX_MESSAGE = 500  # characters

_CWE = re.compile(r"(?i)cwe[-/_ ]?0*(\d{1,5})")


class Result(NamedTuple):
    tool: str
    code: str
    cwe: int | None
    message: str
    uri: str
    line: int
    column: int


def imported(file: Path, describer: Describer, own: list[Hit], skipped: list[Skipped]) -> list[Finding]:
    """Only scanned files are looked at, whatever the results name. The others are added to `skipped`."""
    try:
        results = list(_results(read_json(file)))
    except (KeyError, TypeError, AttributeError, IndexError, ValueError, OverflowError):
        raise ConfigError(f"{file}: not a SARIF 2.1.0 log.") from None
    if len(results) > MAX_RESULTS:
        raise ConfigError(f"{file}: more than {MAX_RESULTS:,} results.")
    project = describer.project
    by_name: dict[str, list[str]] = {}
    for path in project.program.outlines:
        by_name.setdefault(path.rpartition("/")[2], []).append(path)
    by_file: dict[str, list[Hit]] = {}
    for hit in own:
        by_file.setdefault(hit.place.path, []).append(hit)
    chosen: dict[tuple[Place, str], tuple[Hit, Result, bool]] = {}
    for result in results:
        found = _scanned_file(result.uri, by_name)
        if not found or not 1 <= result.line <= len(project.sources[found].starts):
            reason = f"has no line {result.line}" if found else "is not among the files scanned"
            skipped.append(
                Skipped(Path(result.uri), f"{result.tool} reports {result.code} in it, but it {reason}")
            )
            continue
        hit, reproduced = _hit(project, found, result, by_file.get(found, []))
        chosen.setdefault((hit.place, hit.rule), (hit, result, reproduced))
        if hit.rule == rules.secret.RULE.id:
            literals = re.findall(r"""\"[^"]+"|'[^']+'""", project.sources[found].text(*hit.place[1:]))
            describer.secrets += [part for literal in literals for part in secret_parts(literal)]
    findings = []
    for _, (hit, result, reproduced) in sorted(chosen.items()):
        finding = describer.finding(hit)
        finding.imported_from, finding.reproduced = f"{result.tool} {result.code}", reproduced
        finding.cwe = finding.cwe or result.cwe
        findings.append(finding)
    return findings


def _results(log: Any) -> Iterator[Result]:
    for run in log["runs"]:
        parts = (run["tool"]["driver"], *run["tool"].get("extensions", ()))
        rules = {rule["id"]: rule for part in parts for rule in part.get("rules") or ()}
        for result in run.get("results") or ():
            statuses = [entry.get("status", "accepted") for entry in result.get("suppressions") or ()]
            is_fault = result.get("kind") not in ("pass", "notApplicable")
            is_open = "accepted" not in statuses and result.get("baselineState") != "absent"
            if is_fault and is_open and result.get("locations"):
                yield _result(run, rules, result)


def _result(run: Any, rules: dict[str, Any], result: Any) -> Result:
    driver = run["tool"]["driver"]
    code = _rule_id(run["tool"], result)
    rule = rules.get(code, {})
    properties = rule.get("properties", {})
    code = properties["id"] if rule_for_code(str(properties.get("id"))) else code  # Ruff has its code there.
    taxa = [*result.get("taxa", ()), *(link["target"] for link in rule.get("relationships", ()))]
    named = [f"{taxon.get('toolComponent', {}).get('name')}-{taxon.get('id')}" for taxon in taxa]
    cwes = [int(cwe) for cwe in _CWE.findall(json.dumps([result.get("properties"), properties, named]))]
    cwe = next((cwe for cwe in cwes if rule_for_cwe(cwe)), cwes[0] if cwes else None)
    place = result["locations"][0].get("physicalLocation", {})
    artifact, line = place.get("artifactLocation", {}), int(place.get("region", {}).get("startLine", 1))
    if "uri" not in artifact and artifact.get("index", -1) >= 0:
        artifact = run["artifacts"][artifact["index"]]["location"]
    uri = artifact.get("uri", "")
    path = unquote(urlsplit(uri).path if uri.startswith("file:") else uri).replace("\\", "/")
    templates = driver.get("globalMessageStrings", {}) | rule.get("messageStrings", {})
    message = _message(result.get("message", {}), templates) or code
    return Result(
        str(driver["name"]),
        code,
        cwe,
        message,
        path,
        line,
        int(place.get("region", {}).get("startColumn", 1)),
    )


def _rule_id(tool: Any, result: Any) -> str:
    """A result may name its rule, give its index, or have none."""
    reference = result.get("rule", {})
    if name := result.get("ruleId") or reference.get("id"):
        return str(name)
    index = reference.get("index", result.get("ruleIndex", -1))
    extension = reference.get("toolComponent", {}).get("index", -1)
    part = tool["extensions"][extension] if extension >= 0 else tool["driver"]
    return str(part["rules"][index]["id"]) if index >= 0 else "unnamed"


def _message(message: Any, templates: Any) -> str:
    text = str(message.get("text") or templates.get(message.get("id"), {}).get("text", ""))
    if not (arguments := message.get("arguments")):
        return text  # Few tools double their braces when there is nothing to fill in.
    values = {"{{": "{", "}}": "}"} | {
        f"{{{at}}}": str(value)[:MAX_MESSAGE] for at, value in enumerate(arguments)
    }
    return re.sub(r"\{\{|\}\}|\{\d+\}", lambda mark: values.get(mark[0], mark[0]), text[:MAX_MESSAGE])


def _scanned_file(uri: str, by_name: dict[str, list[str]]) -> str | None:
    """The log may come from another checkout, so the one file whose path ends most like the URI is taken."""
    candidates = by_name.get(uri.rpartition("/")[2], [])
    if (exact := Path(uri).absolute().as_posix()) in candidates:
        return exact
    parts = [part for part in uri.split("/") if part not in ("", ".")]
    for start in range(len(parts)):
        if alike := [path for path in candidates if path.endswith("/" + "/".join(parts[start:]))]:
            return alike[0] if len(alike) == 1 and (start == 0 or uri.startswith("/")) else None
    return None


def _rule_of(result: Result) -> Rule | None:
    """A code of Bandit's or Ruff's that has no rule here is not matched by its CWE, which is too wide."""
    is_known_code = re.fullmatch(r"[BS]\d{3}", result.code) is not None
    return rule_for_code(result.code) or (
        rule_for_cwe(result.cwe) if result.cwe and not is_known_code else None
    )


def _function_at(project: Project, scope: Scope, place: Place) -> Definition:
    path, start, _ = place
    around = [node for node in scope.nodes if isinstance(node, n.Function) and node.start <= start < node.end]
    if not around:
        return Definition(path, 0, 0, "")
    outer = [
        name for name, first, last in project.program.outlines[path]["functions"] if first <= start < last
    ]
    return Definition(
        path, around[-1].start, around[-1].end, ".".join([*outer, *(f.name for f in around[1:])])
    )


def _hit(project: Project, path: str, result: Result, own: list[Hit]) -> tuple[Hit, bool]:
    """Our own finding for the result, or else one made from the code at its line."""
    rule, source = _rule_of(result), project.sources[path]
    line_start = source.starts[result.line - 1]
    start = line_start + len(source.indentation(source.line_end(line_start)).encode())
    line = Place(path, start, max(start, source.line_end(start)))
    module = project.program.module(path)
    scope = Scope(module, outermost_span(module, start))

    def touches(node: n.Node) -> bool:
        """Some tools point at where the text is built, and others at the call that uses it."""
        built = [
            d for name in n.walk(node) if isinstance(name, n.Name) for d in scope.definitions(name.id, name)
        ]
        strings = [d for d in built if isinstance(d, n.Assign | n.Augment) and rule and rule.kind]
        return any(
            source.line(part.start) <= result.line <= source.line(part.end) for part in (node, *strings)
        )

    def distance(offset: int) -> tuple[int, int]:
        return abs(source.line(offset) - result.line), abs(source.column(offset) - result.column)

    meant = {each.id for each in rules_for_code(result.code) or filter(None, [rule])}
    # A flow that we only suppose adds nothing to what the other scanner has seen.
    alike = [hit for hit in own if hit.rule in meant and not hit.premise]
    alike = [hit for hit in alike if touches(scope.at(*hit.place[1:]) or n.Node(*hit.place[1:]))]
    calls = [node for node in scope.nodes if isinstance(node, n.Call) and touches(node)]
    calls.sort(key=lambda call: distance(call.start))
    nearest = min(alike, key=lambda hit: distance(hit.place.start), default=None)
    # Of two calls on a line, the result may point at one that Assay does not report.
    is_another = rule and any(
        distance(call.start) == (0, 0)
        and _operand(rule, call)
        and call.start != (nearest and nearest.place.start)
        for call in calls
    )
    if nearest and not is_another:
        return nearest, True
    call, operand = next(((c, o) for c in calls if rule and (o := _operand(rule, c))), (None, None))
    function = _function_at(project, scope, line)
    place = Place(path, call.start, call.end) if call else line
    operand_place = Place(path, operand.start, operand.end) if operand else place
    message = (
        "A secret is written in the source."
        if rule is rules.secret.RULE
        else " ".join(result.message.split())[:MAX_MESSAGE]
    )
    return Hit(rule.id if rule else result.code, place, function, "medium", message, operand_place), False


def _operand(rule: Rule, call: n.Call) -> n.Node | None:
    name = n.last_name(call)
    for _, sink in Table((sink.calls, sink) for sink in rule.sinks).by_last.get(name, ()):
        if sink.position is not None and 0 <= sink.position < len(call.arguments):
            return call.arguments[sink.position]
    switch = {rules.tls.RULE.id: "verify", rules.debug.RULE.id: "debug", rules.cookie.RULE.id: "secure"}.get(
        rule.id
    )
    if rule is rules.weak_random.RULE and n.dotted(call.callee).startswith("random."):
        return call
    return next((keyword.value for keyword in call.keywords if switch and keyword.name == switch), None)
