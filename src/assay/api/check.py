"""Judging recorded traffic by the same oracles as a live run. Nothing is sent."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from assay.api.auth.masking import Secrets
from assay.api.checks.judging import Judge
from assay.api.engine.causes import by_root_cause, failed_operations
from assay.api.engine.suspects import Suspects
from assay.api.http.error_parser import summarise
from assay.api.http.exchange import Exchange
from assay.api.http.recording import Recording, read_har
from assay.api.oracles import OracleBook
from assay.api.oracles.expectations import Hidden, items
from assay.api.oracles.faults import Fault
from assay.api.report.calls import Transcriber
from assay.api.report.findings import findings
from assay.api.report.model import Report, Result
from assay.api.report.privacy import redacted
from assay.api.scenario.verdicts import Verdicts
from assay.evidence.secrets import MASK, MASKED_EMAIL
from assay.openapi import Operation, Spec
from assay.openapi.validation import Validator

MAX_UNMATCHED = 5  # that a note names


def check(
    spec: Spec,
    har: Path,
    *,
    base_url: str | None = None,
    book: OracleBook | None = None,
    on_exchange: Callable[[Exchange], None] = lambda _: None,
) -> Report:
    """Check each request and response of a HAR file against the spec."""
    recording = read_har(har, spec, base_url=base_url)
    book = book or OracleBook(spec)
    judge, secrets = Judge(book, Validator("response")), Secrets(recording.secrets)
    suspects, verdicts = Suspects(), Verdicts()
    seen: dict[Operation, list[Exchange]] = defaultdict(list)
    for exchange in recording.exchanges:
        secrets.learn(exchange)
        # A browser records status 0 for a request that it cancelled itself.
        if exchange.status:
            seen[exchange.operation].append(exchange)
            verdicts.answered(exchange, book.kinds(exchange.operation))
            suspects.add(fault for fault in judge.faults(exchange) if not _is_about_a_mask(fault))
        on_exchange(exchange)
        if not suspects.holds(exchange):
            exchange.shrink()
    worked = {operation for operation, exchanges in seen.items() if any(one.ok for one in exchanges)}
    causes, results = by_root_cause(suspects, worked), []
    failed = failed_operations(causes)
    for operation in spec.operations:
        exchanges = seen[operation]
        reached = operation in worked
        said = secrets.mask(summarise(exchanges[-1]))[:300] if exchanges else "not in the recording"
        results.append(
            Result(
                operation.label,
                "failed" if operation in failed else "passed" if reached else "unreached",
                reached,
                len(exchanges),
                None if reached else said,
                None,
                operation.node.file,
                operation.node.line,
                verdicts.checks(operation),
            )
        )
    judged = sum(map(len, seen.values()))
    notes = [*recording.problems, *_unmatched(recording), *book.problems]
    report = Report(
        title=spec.title,
        spec=spec.root.file,
        url=recording.base_url,
        seed=0,
        disposable=False,
        token="",
        credentials=[],
        requests=judged,
        seconds=0,
        operations=results,
        findings=findings(causes, Transcriber(recording.base_url, secrets, [], {})),
        notes=[secrets.mask(note) for note in notes],
        error=None
        if judged
        else secrets.mask(" ".join([f"{har} has no answered request that the spec describes.", *notes[:3]])),
    )
    return redacted(report, secrets)


def _is_about_a_mask(fault: Fault) -> bool:
    """The recorder has put a mask in place of a value, and it is the mask that breaks the spec."""
    values = items(fault.exchange, fault.expect.arguments.get("path", ()))
    return not isinstance(fault.expect, Hidden) and (MASK in values or MASKED_EMAIL in values)


def _unmatched(recording: Recording) -> list[str]:
    if not recording.unmatched:
        return []
    named = ", ".join(request for request, _ in recording.unmatched.most_common(MAX_UNMATCHED))
    return [f"{recording.unmatched.total()} requests are no operation of the spec, such as {named}."]
