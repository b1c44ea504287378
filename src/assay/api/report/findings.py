"""Root causes as findings, the gravest first, each with the requests that show it."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import get_args

from assay.api.engine.suspects import Cause, Suspect
from assay.api.oracles.faults import Severity
from assay.api.report.calls import Transcriber
from assay.api.report.model import Case, Finding

_KINDS = ("bug", "warning", "gap")


def finding_id(cause: Cause) -> str:
    kind, check, key = cause
    return hashlib.sha256(f"{check}\n{kind} {key}".encode(errors="replace")).hexdigest()[:8]


def findings(causes: Mapping[Cause, Sequence[Suspect]], transcriber: Transcriber) -> list[Finding]:
    return sorted((_finding(cause, cases, transcriber) for cause, cases in causes.items()), key=_rank)


def _rank(finding: Finding) -> tuple[object, ...]:
    severity = get_args(Severity).index(finding.severity)
    crash = finding.check == "no_server_error"
    return _KINDS.index(finding.kind), severity, not crash, -len(finding.cases), finding.title


def _finding(cause: Cause, cases: Sequence[Suspect], transcriber: Transcriber) -> Finding:
    first, fault, mask = cases[0], cases[0].fault, transcriber.mask
    chain = first.chain
    scenario = transcriber.scenario(first.scenario) if first.scenario else None
    return Finding(
        id=finding_id(cause),
        kind=fault.kind,
        check=fault.check,
        title=transcriber.prose(fault.title, fault.exchange, fault.expect),
        quote=fault.quote,
        file=fault.node.file,
        line=fault.node.line,
        pointer=fault.node.pointer,
        cases=[
            Case(
                one.fault.operation.label,
                transcriber.prose(one.fault.detail, one.fault.exchange, one.fault.expect),
                one.fault.node.file,
                one.fault.node.line,
                transcriber.curl(one.exchange),
                aliases=list(map(finding_id, one.aliases)),
                traceback=one.fault.exchange.traceback and mask(one.fault.exchange.traceback),
            )
            for one in cases
        ],
        chain=transcriber.calls(chain, first.exchange, fault.expect),
        at=chain.index(first.exchange),
        expect=transcriber.expectation(fault.expect),
        severity=min((one.fault.severity for one in cases), key=get_args(Severity).index),
        confirmed=first.outcome in ("reproduced", "repeated"),
        reproduced=first.outcome == "reproduced",
        scenario=scenario,
        obstacle=first.obstacle and mask(first.obstacle),
    )
