"""One pytest test for each operation of a spec, run with the team's own fixtures."""

import json
import os
import tempfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, closing
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import pytest

from assay.api.http.apps import mount
from assay.api.job import Job
from assay.api.options import Options
from assay.api.plan import Plan
from assay.api.report.baseline import against_baseline
from assay.api.report.document import read_report
from assay.api.report.model import Finding, Report
from assay.api.report.summary import in_full
from assay.cli import options as shared
from assay.cli import target
from assay.errors import AssayError, ConfigError
from assay.openapi import Operation
from assay.openapi.sources import is_url
from assay.testing.outcomes import fail, skip, warn_of

IN_PROCESS_WAIT = 1.0  # seconds; an application in this process has no replica to lag
_SETTINGS = {*Options.__dataclass_fields__, "auth"}
_CHOICES = [name for name in Options.__dataclass_fields__ if name.startswith(("include", "exclude"))]


def each_operation(spec: Any, *, config: str | Path | None = None, **choices: Any) -> pytest.MarkDecorator:
    """Runs the test once for each operation, which it takes as `operation`.

    `spec` is a file, a URL, a document, or an application that serves one. `choices` are `include`,
    `exclude_tag` and the like. They choose the tests; one that excludes also keeps an operation from use.
    """
    if unknown := choices.keys() - set(_CHOICES):
        raise TypeError(f"{min(unknown)!r} is not one of {', '.join(_CHOICES)}")
    choices = {name: [given] if isinstance(given, str) else given for name, given in choices.items()}
    try:
        settings = shared.read_settings(Path(config) if config else None)
        plan = _plan(spec, settings)
        chosen = Options(
            url="http://localhost", **{n: settings[n] for n in _CHOICES if n in settings} | choices
        )
        chosen.check_choices(plan.spec.operations)
        if not (operations := list(filter(chosen.covers, plan.spec.operations))):
            raise ConfigError("No operation of the spec is chosen.")
    except AssayError as error:
        raise pytest.Collector.CollectError(str(error)) from None
    settings |= {name: given for name, given in choices.items() if name.startswith("exclude")}
    tests = [OperationTest(plan, operation, settings) for operation in operations]
    return pytest.mark.parametrize("operation", tests, ids=[one.label for one in tests])


def _plan(spec: Any, settings: Mapping[str, Any]) -> Plan:
    if isinstance(spec, str | os.PathLike):
        place = os.fspath(spec)
        served = is_url(place) and place.startswith(settings.get("url") or "\0")
        options = shared.run_options(settings, None, None, None) if served else Options(url=_origin(place))
        return target.plan_for(place, options, settings, None)
    # FastAPI gives its document without being started, which may need the tests' fixtures.
    document = spec.openapi() if callable(getattr(spec, "openapi", None)) else spec
    with closing(mount(_serving(document) if isinstance(document, Mapping) else spec)) as app:
        return target.plan_for(None, Options(app=app), settings, None)


def _origin(place: str) -> str:
    return "/".join(place.split("/")[:3]) if is_url(place) else "http://localhost"


def _serving(document: Mapping[str, Any]) -> Callable[..., Iterable[bytes]]:
    def app(_: object, start_response: Callable[..., object]) -> Iterable[bytes]:
        start_response("200 OK", [("Content-Type", "application/json")])
        return [json.dumps(document, indent=1, default=str).encode()]

    return app


class OperationTest:
    def __init__(self, plan: Plan, operation: Operation, settings: Mapping[str, Any]) -> None:
        self._plan, self._operation, self._settings = plan, operation, settings
        self.label, self.method, self.path = operation.label, operation.method, operation.path
        self.tags, self.operation_id = operation.tags, operation.operation_id

    def __repr__(self) -> str:
        return f"<{self.label}>"

    def test(
        self, app: Any = None, *, url: str | None = None, baseline: str | Path | None = None, **options: Any
    ) -> Report:
        """Make what the operation needs, run every check on it, and delete what was made.

        The test fails on a bug, and is skipped if the operation could not be made to succeed. `options`
        are those of `assay.Options`, such as `headers` and `disposable`.
        """
        __tracebackhide__ = True
        if isinstance(app, str):
            app, url = None, app
        if unknown := options.keys() - _SETTINGS:
            close = "".join(
                f" Did you mean `{name}`?" for name in get_close_matches(min(unknown), _SETTINGS, 1)
            )
            fail(f"There is no setting `{min(unknown)}`.{close}")
        try:
            report = self._run(app, url, options)
            known = baseline or self._settings.get("baseline")
            report = against_baseline(report, read_report(Path(known))) if known else report
        except AssayError as error:
            problem = str(error)
        else:
            return self._judge(report)
        return fail(problem)

    def _run(self, app: Any, url: str | None, given: dict[str, Any]) -> Report:
        settings = {name: value for name, value in self._settings.items() if not name.startswith("include")}
        with ExitStack() as stack:
            if app is not None:
                # On the test's own thread, where its database transaction is.
                settings = {"wait": IN_PROCESS_WAIT} | settings | {"workers": 1}
                given.setdefault("journal_folder", Path(stack.enter_context(tempfile.TemporaryDirectory())))
            headers, auth = given.pop("headers", {}), given.pop("auth", None)
            lines = [f"{name}: {value}" for name, value in headers.items()]
            others = [f"{name}: {value}" for name, value in given.pop("other_headers", {}).items()]
            login = auth if auth is None or isinstance(auth, str) else ":".join(auth)
            options = shared.run_options(settings, url, lines, login, others, app=app, **given)
            options = target.at_base_path(options, self._plan)
            job = Job(self._plan, options, oracles=settings.get("oracles"), focus=self._operation)
            return next(event for event in job if isinstance(event, Report))

    def _judge(self, report: Report) -> Report:
        __tracebackhide__ = True
        warn_of(report.leftovers)
        (result,) = (one for one in report.operations if one.operation == self.label)
        if bugs := [bug for finding in report.bugs if (bug := self._own_part(finding)) and bug.new]:
            titles = "; ".join(bug.title for bug in bugs)
            details = (line for bug in bugs for line, _ in in_full(bug, None))
            fail("\n".join([titles, *details]))
        if report.error and result.status != "withheld":
            fail(report.error)
        if not result.reached and result.status != "failed":
            cause = f"{result.blocked_by} {result.reason}" if result.blocked_by else result.reason
            skip(f"{self.label} is {result.status}: {cause}")
        return report

    def _own_part(self, finding: Finding) -> Finding | None:
        """A bug in an operation that this one only needs is left to that operation's test."""
        cases = [case for case in finding.cases if case.operation == self.label]
        if finding.chain[finding.at].operation == self.label:
            return replace(finding, cases=cases or finding.cases[:1])
        is_first = cases and cases[0] is finding.cases[0]
        return replace(finding, cases=cases, chain=finding.chain if is_first else []) if cases else None
