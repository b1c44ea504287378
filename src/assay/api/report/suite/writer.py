"""Laying a suite out: its settings, a test for each bug, and one for each operation."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from assay.api.auth.masking import Secrets
from assay.api.engine.examples import Example
from assay.api.options import Options
from assay.api.plan import Plan
from assay.api.report.calls import variable
from assay.api.report.model import Finding, Report
from assay.api.report.suite.source import INDENT, Invocation, docstring, lines, slug
from assay.api.report.suite.steps import Body
from assay.api.scenario.model import Scenario
from assay.api.scenario.stored import scenario_from
from assay.openapi.sources import is_url

_ABOUT = """
    ASSAY_URL=http://localhost:8000 pytest THIS_FILE        # add -n 4, with pytest-xdist

Each test makes what it needs, under names of its own, and deletes it afterwards. Its requests pass the
safety rules of the installed Assay. A test_bug_* test fails while its bug is there.
"""
_VARIABLES = {
    "ASSAY_URL": "the API's base address",
    "ASSAY_APP": "MODULE:NAME of an application to call in this process instead",
    "ASSAY_SPEC": "the spec, if it has moved",
    "ASSAY_DISPOSABLE": "1 if the server is throwaway: what cannot be undone then runs too",
}
_IMPORTS = "import pytest\n\nfrom assay.testing import Suite, expect, secret  # noqa: F401"


def suite(
    report: Report,
    plan: Plan,
    options: Options,
    examples: Sequence[Example],
    secrets: Secrets,
    folder: Path,
) -> str:
    """`folder` is where the file will stand."""
    mask = secrets.mask
    bugs = [_bug(finding, plan, report) for finding in report.bugs if finding.scenario]
    blocks = [
        f"{_heading(report, mask)}\n\n{_IMPORTS}\n\n{_settings(report, plan, options, secrets, folder)}",
        *bugs,
        *_operations(examples, plan, report, mask),
    ]
    return "\n\n\n".join(blocks) + "\n"


def _heading(report: Report, mask: Callable[[str], str]) -> str:
    title = docstring(mask(f"Tests of {report.title or 'an API'}, written by Assay from a run.\n\n."), "")
    variables = _VARIABLES | {variable(name): f"the credential {slug(name)}" for name in report.credentials}
    width = max(map(len, variables))
    return "\n".join(
        [*title[:-3], _ABOUT, *(f"{n:<{width}}  {text}" for n, text in variables.items()), '"""']
    )


def _settings(report: Report, plan: Plan, options: Options, secrets: Secrets, folder: Path) -> str:
    mask = secrets.mask

    def public(name: str, value: Any) -> Any:
        return value if secrets.value(value) == value else Invocation("secret", [variable(name)])

    def each(named: Mapping[str, Any]) -> dict[str, Any]:
        return {name: public(name, value) for name, value in named.items()}

    given = {
        "credentials": report.credentials,
        "headers": each({n: v for n, v in options.headers.items() if n not in report.credentials}),
        "values": {label: each(values) for label, values in options.values.items()},
        "bindings": _bindings(plan),
        "allow": list(options.allow),
        "include": list(options.include),
        "exclude": list(options.exclude),
    }
    keywords = {
        "spec": mask(_spec(report, folder)),
        **{name: value for name, value in given.items() if value},
    }
    made = lines(Invocation("Suite", [], keywords), "suite = ", indent="")
    return "\n".join([*made, "api = suite.fixture(__file__)"])


def _bindings(plan: Plan) -> dict[str, dict[str, list[str]]]:
    found: dict[str, dict[str, list[str]]] = {}
    for step in plan.steps:
        for binding in (binding for binding in step.inputs if binding.rule == "configuration"):
            found.setdefault(step.operation.label, {})[binding.input.name] = [
                binding.producer.label,
                binding.value,
            ]
    return found


def _spec(report: Report, folder: Path) -> str:
    """Relative to the suite, so that both can move together. One on the server follows the server."""
    if is_url(report.spec):
        origin = "/".join(report.url.split("/")[:3])
        return report.spec.replace(f"{origin}/", "{origin}/", 1)
    spec = Path(report.spec).resolve()
    nearby = spec.is_relative_to(Path.cwd().resolve()) or spec.is_relative_to(folder.resolve())
    return Path(os.path.relpath(spec, folder.resolve())).as_posix() if nearby else str(spec)


def _bug(finding: Finding, plan: Plan, report: Report) -> str:
    assert finding.scenario
    case = finding.cases[0]
    quote = f'\n\nThe spec says: "{finding.quote[:400]}"' if finding.quote else ""
    about = re.sub(
        rf"(?i)[a-z]*{report.token}[a-z]*",
        "<name>",
        f"{finding.title}\n\n{case.operation}: {case.detail}{quote}",
    )
    # A test tries a race more often than the run did.
    scenario = scenario_from(finding.scenario)
    obstacle = (
        None
        if scenario.is_race
        else finding.obstacle and f"The run could not bring this bug about again: {finding.obstacle}"
    )
    name = f"test_bug_{finding.id}_{slug(finding.check)}"
    return _test(name, about, Body(scenario, plan), _harm(scenario, report) or obstacle)


def _operations(
    examples: Sequence[Example], plan: Plan, report: Report, mask: Callable[[str], str]
) -> Iterator[str]:
    def plain_name(label: str) -> str:
        return f"test_{slug(label.replace('{', ' by '))}"

    rivals = Counter(plain_name(label) for label in plan.spec.by_label)
    for example in sorted(examples, key=lambda one: one.scenario.subject.operation.split(" ", 1)[::-1]):
        label = example.scenario.subject.operation
        name = plain_name(label)
        if rivals[name] > 1:
            name += "_" + hashlib.sha256(ascii(label).encode()).hexdigest()[:6]
        obstacle = example.obstacle and mask(f"The run could not do this again: {example.obstacle}")
        obstacle = _harm(example.scenario, report) or obstacle
        yield _test(
            name, mask(plan.spec.by_label[label].summary[:300]), Body(example.scenario, plan), obstacle
        )


def _harm(scenario: Scenario, report: Report) -> str | None:
    why = report.why_not_again(step.operation for step in scenario.steps)
    return why and f"Not run, since {why}"


def _test(name: str, about: str, body: Body, obstacle: str | None) -> str:
    skip = lines(Invocation("pytest.mark.skip", [], {"reason": obstacle}), "@", indent="") if obstacle else []
    described = docstring(about, INDENT) if about.strip() else []
    return "\n".join([*skip, f"def {name}(api):", *described, *body.lines()])
