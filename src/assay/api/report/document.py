"""A report as JSON, and back."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from assay.api.report.model import FORMAT, VERSION, Report
from assay.errors import ConfigError

MAX_BYTES = 256 * 2**20


def report_json(report: Report) -> dict[str, Any]:
    summary = {"operations": len(report.operations), "reached": report.reached, **report.counts}
    summary |= {
        f"{kind}s": sum(f.kind == kind for f in report.findings) for kind in ("bug", "warning", "gap")
    }
    summary |= {"checks_run": report.checks_run, "checks_not_run": report.checks_not_run}
    data = asdict(report)
    for finding, entry in zip(report.findings, data["findings"], strict=True):
        entry |= {"operations": [case.operation for case in finding.cases], "curl": finding.cases[0].curl}
        for call in entry["chain"]:
            del call["recipe"]
    causes = [asdict(cause) for cause in report.root_causes]
    return {
        "format": FORMAT,
        "version": VERSION,
        "exit_code": report.exit_code,
        "summary": summary,
        "root_causes": causes,
    } | data


def read_report(path: Path) -> Report:
    from pydantic import TypeAdapter, ValidationError

    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise ConfigError(f"{path}: larger than {MAX_BYTES >> 20} MB.")
        data = json.loads(content)
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{path}: not JSON: {error}. Save a report with `assay test --json`.") from None
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise ConfigError(f"{path}: not a report. Save one with `assay test --json`.")
    if (version := data.get("version")) not in range(1, VERSION + 1):
        raise ConfigError(f"{path} is a report of version {version!r}; this Assay reads up to {VERSION}.")
    try:
        report = TypeAdapter(Report).validate_python(data)
    except ValidationError as error:
        first = error.errors()[0]
        raise ConfigError(f"{path}: {'.'.join(map(str, first['loc']))}: {first['msg']}.") from None
    for number, finding in enumerate(report.findings):
        if not finding.cases or not 0 <= finding.at < len(finding.chain):
            raise ConfigError(f"{path}: findings.{number}: it needs a case, and a call of its chain at `at`.")
        if any(call.identity not in ("user", "other", "nobody") for call in finding.chain):
            raise ConfigError(f"{path}: findings.{number}: a call's identity is user, other or nobody.")
    return report
