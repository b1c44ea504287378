"""Faults grouped by root cause, each with its shortest reproducing chain."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

from assay.api.checks.judging import Cause, chain_of, weight
from assay.api.http.exchange import Exchange
from assay.api.oracles.faults import Expectation, Fault
from assay.api.report.calls import Transcriber
from assay.api.report.model import Case, Finding
from assay.openapi import Operation

_ORDER = {"bug": 0, "warning": 1, "gap": 2}


def finding_id(check: str, cause: str) -> str:
    return hashlib.sha256(f"{check}\n{cause}".encode(errors="replace")).hexdigest()[:8]


def findings(causes: Mapping[Cause, Mapping[Operation, Fault]], transcriber: Transcriber) -> list[Finding]:
    for cases in causes.values():
        for fault in cases.values():
            for exchange in chain_of(fault):
                transcriber.hider.learn(exchange)
    found = [_finding(sorted(cases.values(), key=weight), transcriber) for cases in causes.values()]
    return sorted(found, key=lambda f: (_ORDER[f.kind], f.check != "no_server_error", -len(f.cases), f.title))


def _finding(faults: list[Fault], transcriber: Transcriber) -> Finding:
    first, mask = faults[0], transcriber.mask
    chain = chain_of(first)
    return Finding(
        id=finding_id(first.check, f"{first.kind} {first.cause}"),
        kind=first.kind,
        check=first.check,
        title=mask(first.title),
        quote=first.quote,
        file=first.node.file,
        line=first.node.line,
        pointer=first.node.pointer,
        cases=[
            Case(
                f.operation.label,
                mask(f.detail),
                f.node.file,
                f.node.line,
                transcriber.curl(f.exchange),
            )
            for f in faults
        ],
        chain=transcriber.calls(chain),
        at=chain.index(first.exchange),
        expect=_expectation(first.expect, chain, transcriber),
    )


def _expectation(expect: Expectation, chain: Sequence[Exchange], transcriber: Transcriber) -> dict[str, Any]:
    return {
        "test": expect.test,
        "path": list(expect.path),
        "value": transcriber.masked(expect.value, expect.path[-1] if expect.path else ""),
        "other": chain.index(expect.other) if expect.other in chain else None,
        "expression": expect.expression,
    }
