"""The result of a run as plain data. Every text in it has had its credentials masked."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from assay.api.engine.outcomes import Status
from assay.api.oracles.faults import Kind, Severity
from assay.api.safety.recovery import Leftover

FORMAT: Literal["assay-report"] = "assay-report"
VERSION = 2


@dataclass(frozen=True)
class Take:
    """An input that is read from an earlier call of the same chain."""

    location: str  # path, query, header, cookie or body
    path: list[str | int]  # the parameter's name, or the keys within the body
    call: int  # the earlier call's index in the chain
    expression: str  # an OpenAPI runtime expression, such as $response.body#/id


@dataclass(frozen=True)
class Call:
    operation: str
    identity: str  # user, other or nobody
    method: str
    target: str  # path and query, relative to the base URL
    headers: dict[str, str]
    body: str | None  # as sent; bytes that are not UTF-8 are escaped as lone surrogates
    status: int
    content_type: str
    response: str  # its beginning
    curl: str
    takes: list[Take] = field(default_factory=list)
    recipe: dict[str, Any] | None = None  # only in a report of version 1


@dataclass(frozen=True)
class ScanFinding:
    rule: str
    message: str
    file: str
    line: int


@dataclass(frozen=True)
class Handler:
    """The function that serves an operation, and what a scan of the source found in it."""

    file: str
    line: int
    function: str
    findings: list[ScanFinding] = field(default_factory=list)


@dataclass(frozen=True)
class Case:
    """One operation in which a finding shows."""

    operation: str
    detail: str
    file: str
    line: int
    curl: str
    new: bool = True  # not in the baseline
    handler: Handler | None = None
    aliases: list[str] = field(default_factory=list)  # ids of the causes that were merged into this case
    traceback: str | None = None  # if the application ran in this process


@dataclass(frozen=True)
class Finding:
    id: str  # the same from run to run
    kind: Kind
    check: str
    title: str
    quote: str | None  # the spec's own words
    file: str
    line: int
    pointer: str
    cases: list[Case]  # the first is the one that `chain` shows
    chain: list[Call]
    at: int  # the index in the chain of the call that shows the fault
    expect: dict[str, Any] | None = None  # what that call should have given; see oracles/expectations.py
    severity: Severity = "medium"
    confirmed: bool = False  # it was seen again, when nothing else was running
    reproduced: bool = False  # its scenario showed it on fresh resources, so one that passes shows a fix
    scenario: list[dict[str, Any]] | None = None  # the first case's steps, for `assay replay`
    obstacle: str | None = None  # why the scenario did not show it on fresh resources

    @property
    def new(self) -> bool:
        return any(case.new for case in self.cases)


@dataclass(frozen=True)
class Result:
    operation: str
    status: Status
    reached: bool
    requests: int
    reason: str | None  # of a blocked operation: what became of the one that blocks it
    blocked_by: str | None
    file: str
    line: int
    checks: list[str] = field(default_factory=list)  # that came to a verdict; it has passed only these
    not_run: dict[str, str] = field(default_factory=dict)  # those that apply and did not, each with why
    supply: str | None = None  # lines of assay.toml that, filled in, would give what it lacks


@dataclass(frozen=True)
class RootCause:
    operation: str
    reason: str  # worded to follow the operation's label
    blocks: list[str]


@dataclass(frozen=True)
class Report:
    title: str
    spec: str
    url: str
    seed: int
    disposable: bool
    token: str  # that every name made by the run carries
    credentials: list[str]  # the headers, and "?name" query parameters, that authenticated requests carried
    requests: int
    seconds: float
    operations: list[Result]
    findings: list[Finding]
    leftovers: list[Leftover] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # flaws in the spec, and what was cut short or skipped
    error: str | None = None  # why the job could not be done
    format: Literal["assay-report"] = FORMAT
    version: int = VERSION
    has_baseline: bool = False  # it was compared with one
    harmful: str | None = None  # the operation with which existing data changed

    def why_not_again(self, operations: Iterable[str]) -> str | None:
        """For a scenario of these. The harm may have come with a delete, which follows any write."""
        may_harm = any(label == self.harmful or not label.startswith("GET ") for label in operations)
        return f"existing data changed with {self.harmful} in the run" if self.harmful and may_harm else None

    @property
    def counts(self) -> Counter[str]:
        return Counter(result.status for result in self.operations)

    @property
    def reached(self) -> int:
        return sum(result.reached for result in self.operations)

    @property
    def checks_run(self) -> int:
        return sum(len(result.checks) for result in self.operations)

    @property
    def checks_not_run(self) -> int:
        return sum(len(result.not_run) for result in self.operations)

    @property
    def bugs(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.kind == "bug"]

    @property
    def root_causes(self) -> list[RootCause]:
        """Those that block the most come first."""
        causes: dict[str, RootCause] = {}
        for result in self.operations:
            if result.blocked_by:
                cause = RootCause(result.blocked_by, result.reason or "", [])
                causes.setdefault(result.blocked_by, cause).blocks.append(result.operation)
        return sorted(causes.values(), key=lambda cause: (-len(cause.blocks), cause.operation))

    @property
    def exit_code(self) -> int:
        return 2 if self.error else int(any(finding.new for finding in self.bugs))
