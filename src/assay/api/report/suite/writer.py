"""Laying a suite out: fixtures that tests share, a test for each bug, and one for each operation."""

import builtins
import hashlib
import keyword
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from assay.api.checks.judging import Cause, weight
from assay.api.engine.runner import Runner
from assay.api.http.exchange import Exchange
from assay.api.oracles.faults import Fault
from assay.api.plan import Role, Step
from assay.api.plan.words import singular
from assay.api.report.findings import finding_id
from assay.api.report.hiding import Hider
from assay.api.report.model import Finding, Report
from assay.api.report.suite import preamble
from assay.api.report.suite.assertions import Assertions
from assay.api.report.suite.history import History, is_mutated, named
from assay.api.report.suite.permits import Level, Permit
from assay.api.report.suite.requests import Filler, Unwritable
from assay.api.report.suite.script import MAX_TRIED, Act, Script, Undo
from assay.api.report.suite.source import (
    INDENT,
    Code,
    Invocation,
    Naming,
    docstring,
    flat,
    lines,
    literal,
    slug,
    subscript,
    takes,
)
from assay.api.report.tape import Tape
from assay.api.state.progress import succeeded
from assay.api.state.resources import at_item
from assay.openapi import Operation

_OURS = """api anonymous other credentials own_account connect secret disposable from_environment new_account
log_in close_account has_format reply item value made name kind is_shown account login user pytest request
cache capsys capfd caplog monkeypatch recwarn tmp_path tmpdir subtests worker_id testrun_uid base_url"""
_RESERVED = {*_OURS.split(), *dir(builtins), *keyword.kwlist, *(n for m in preamble.MODULES for n in vars(m))}
_DEEDS = {Role.READ: "read", Role.CHANGE: "changed", Role.DELETE: "deleted"}


@dataclass
class _Test:
    name: str
    about: str
    subject: Exchange
    earlier: Sequence[Exchange] = ()
    fault: Fault | None = None
    permit: Permit = field(default_factory=Permit)
    shared: list[Act] = field(default_factory=list)  # played by fixtures
    own: list[Act] = field(default_factory=list)  # played in its body


def suite(
    report: Report,
    runner: Runner,
    causes: Mapping[Cause, Mapping[Operation, Fault]],
    tape: Tape,
    hider: Hider,
) -> str:
    faults = {
        finding_id(check, f"{kind} {cause}"): min(cases.values(), key=weight)
        for (kind, check, cause), cases in causes.items()
    }
    return _Writer(report, Script(History(runner, tape, hider), hider)).write(faults)


class _Writer:
    def __init__(self, report: Report, script: Script) -> None:
        self._report, self._script, self._history = report, script, script.history
        self._names = set(_RESERVED)
        self._fixture_of: dict[Exchange, str] = {}
        self._undo_names: dict[str, str] = {}  # by the function's body

    def write(self, faults: Mapping[str, Fault]) -> str:
        script, report, runner = self._script, self._report, self._history.runner
        bugs = [self._bug(finding, faults[finding.id]) for finding in report.bugs if finding.id in faults]
        steps = [step for step, progress in runner.progress.items() if progress.success]
        operations = list(
            self._operations(sorted(steps, key=lambda s: (s.operation.path, s.operation.method)))
        )
        for test in (*bugs, *operations):
            self._arrange(test)
        fixtures = list(self._fixtures([*bugs, *operations]))
        tests = {"Bugs": list(map(self._test, bugs)), "Operations": list(map(self._test, operations))}
        has_other = any(a.who == "other" for test in (*bugs, *operations) for a in (*test.shared, *test.own))
        sign_up = script.accounts.sign_up
        signs_up = bool(sign_up) and runner.session.is_own
        identities = list(
            preamble.identities(
                signs_up=signs_up,
                makes_accounts=bool(sign_up),
                has_other=has_other,
            )
        )
        if sign_up:
            act = script.act(sign_up)
            who = "api.anonymous" if act.who == "anonymous" else "api"
            identities += script.accounts.functions(self._play(act, str, "account = ", who=who))
        undoing = [f"def {name}(api, made):\n{body}" for body, name in self._undo_names.items()]
        imports, support = preamble.supporting("\n".join(line for group in tests.values() for line in group))
        sections = {
            "Users": identities,
            "Fixtures": fixtures,
            "Deleting": undoing,
            **tests,
            "Support": support,
        }
        head = [preamble.heading(report, script.hider, signs_up=signs_up), imports]
        head.append(preamble.settings(report, runner.session, script.hider, has_other=has_other))
        blocks = [
            b
            for title, group in sections.items()
            if group
            for b in (f"# --- {title} ".ljust(100, "-"), *group)
        ]
        return "\n\n\n".join(["\n\n".join(head), *blocks]) + "\n"

    def _bug(self, finding: Finding, fault: Fault) -> _Test:
        case, earlier = finding.cases[0], [*fault.earlier, *filter(None, [fault.expect.other])]
        if fault.expect.path and self._history.step(fault.exchange).lists:
            # An empty list would pass any check.
            contents = self._history.contents(fault.exchange)
            earlier += [e for e in contents if not self._script.permit(e).level] if not earlier else []
        quote = f'\n\nThe spec says: "{finding.quote[:400]}"' if finding.quote else ""
        about = f"{finding.title}\n\n{case.operation}: {case.detail}{quote}"
        about = self._history.name.sub("<name>", about)
        return _Test(f"test_bug_{finding.id}_{slug(finding.check)}", about, fault.exchange, earlier, fault)

    def _operations(self, steps: Sequence[Step]) -> Iterator[_Test]:
        def plain_name(step: Step) -> str:
            return f"test_{slug(re.sub(r'[{]', ' by ', step.operation.label))}"

        rivals = defaultdict(list)
        for step in self._history.runner.plan.steps:
            rivals[plain_name(step)].append(step)
        for step in steps:
            known, name = self._history.runner.progress[step].success, plain_name(step)
            assert known and known.exchange
            others = [e for e in self._history.of_step[step] if e.identity == known.exchange.identity]
            candidates = [known.exchange, *(e for e in others if not is_mutated(e))][:MAX_TRIED]
            best = min(candidates, key=self._cost)
            if len(rivals[name]) > 1:
                name += "_" + hashlib.sha256(ascii(step.operation.label).encode()).hexdigest()[:6]
            yield _Test(name, step.operation.summary[:300], best)

    def _cost(self, exchange: Exchange) -> tuple[Level, int]:
        """The first success is the plainest request, but not if it leans on what a list happened to hold."""
        reads = sum(
            self._history.step(act.exchange).role is Role.READ for act in self._script.chain(exchange)
        )
        return self._script.permit(exchange).level, reads

    def _arrange(self, test: _Test) -> None:
        """From the first request that the verdict rests on, the order matters, so those are in the body."""
        script = self._script
        test.permit = script.permit(test.subject, *test.earlier)
        if test.permit.level is not Level.NEVER:
            start = min(
                e.number
                for e in (test.subject, *test.earlier)
                if e is test.subject or e not in script.history.made
            )
            for act in script.chain(test.subject, *test.earlier):
                (test.shared if act.exchange.number < start else test.own).append(act)

    def _fixtures(self, tests: Sequence[_Test]) -> Iterator[str]:
        """Requests that read alike share a fixture, unless one test needs them both."""
        beside: dict[Exchange, set[Exchange]] = defaultdict(set)
        for test in tests:
            for act in test.shared:
                beside[act.exchange].update(other.exchange for other in test.shared)
        alike: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for exchange in sorted(beside, key=lambda exchange: exchange.number):
            act = self._script.act(exchange)
            arguments = self._arguments([act], act.needs)
            body = (*self._play(act, self._fixture_of.__getitem__, "return "), arguments)
            taken = {self._fixture_of.get(other) for other in beside[exchange]}
            name = next((name for name in alike[body] if name not in taken), None)
            if name is None:
                alike[body].append(name := _free(self._noun(exchange), self._names))
                yield "\n".join(["@pytest.fixture", f"def {name}({arguments}):", *body[:-1]])
            self._fixture_of[exchange] = name

    def _noun(self, exchange: Exchange) -> str:
        step = self._history.step(exchange)
        words = slug(" ".join(step.noun[-3:])).split("_")
        resource = "_".join([*words[:-1], singular(words[-1])]) or "resource"
        if exchange in self._history.made:
            name = resource
        elif step.role is not Role.READ and (step.links or not at_item(step)):
            name = f"after_{slug(exchange.operation.method)}_{'_'.join(words)}"
        else:
            name = f"{resource}_list" if step.lists else f"{_DEEDS.get(step.role, 'new')}_{resource}"
        hazard = name in _RESERVED or re.match(r"\d|test|pytest|setup|teardown|name_", name)
        return f"new_{name}" if hazard else name

    def _arguments(self, acts: Sequence[Act], needs: Iterable[Exchange]) -> str:
        users = {act.who for act in acts} | {"api" for act in acts if act.undo}
        ordered = sorted(set(needs), key=lambda exchange: exchange.number)
        return ", ".join(
            [
                *(u for u in ("api", "anonymous", "other") if u in users),
                *map(self._fixture_of.__getitem__, ordered),
            ]
        )

    def _play(self, act: Act, naming: Naming, before: str, then: str = "", who: str = "") -> list[str]:
        exchange, more = act.exchange, dict[str, Any]()
        if act.undo or act.closes:
            more["undo"] = Code(self._undo(act.undo) if act.undo else "close_account")
        if not then and succeeded(exchange):
            owned = exchange in self._history.made and self._history.made[exchange].owned
            then = ".created()" if owned else ".succeeded()" if exchange.ok else '.expect("2XX", "3XX")'
        written = [
            line for name, value in act.filled.names.items() for line in lines(value, str, f"{name} = ")
        ]
        return written + lines(act.filled.call(who or act.who, then, **more), naming, before)

    def _undo(self, undo: Undo) -> str:
        filled = undo.filled
        call = Invocation("api.discard", [Code("made"), filled.method, *filled.arguments], filled.keywords)
        written = [line for name, value in filled.names.items() for line in lines(value, str, f"{name} = ")]
        body = "\n".join([*written, *lines(call, lambda _: "made")])
        if body not in self._undo_names:
            self._undo_names[body] = _free(
                f"delete_{self._noun(undo.made).removeprefix('new_')}", self._names
            )
        return self._undo_names[body]

    def _test(self, test: _Test) -> str:
        mask, permit = self._script.hider.mask, test.permit
        about = docstring(mask(test.about)) if test.about.strip() else []
        try:
            if permit.level is Level.NEVER:
                raise Unwritable(permit.reason)
            arguments, body = self._body(test)
        except Unwritable as error:
            skip = lines(Invocation("pytest.skip", [f"Not exported. {error}."]), str)
            return "\n".join([f"def {test.name}():", *about, *skip])
        marks = (
            lines(Invocation("disposable", [f"{permit.reason}."]), str, "@", indent="")
            if permit.level
            else []
        )
        if any(act.own_account for act in (*test.shared, *test.own)):
            marks.append('@pytest.mark.usefixtures("own_account")')
        return "\n".join([*marks, f"def {test.name}({arguments}):", *about, *body])

    def _body(self, test: _Test) -> tuple[str, list[str]]:
        local, taken, used = {test.subject: "reply"}, set(self._names), set[Exchange]()

        def naming(exchange: Exchange) -> str:
            if exchange not in local and any(act.exchange is exchange for act in test.own):
                local[exchange] = _free(self._noun(exchange), taken)
            used.add(exchange)
            return local.get(exchange) or self._fixture_of[exchange]

        verdict, checks = self._verdict(test, naming) if test.fault else ("", [])
        for act in test.own:
            for take in act.filled.takes:
                naming(take.exchange) if not take.holder else None
        body = []
        for act in test.own:
            is_subject = act.exchange is test.subject
            kept = act.exchange in used or (is_subject and checks)
            body += self._play(act, naming, f"{local[act.exchange]} = " if kept else "", verdict * is_subject)
            body += [INDENT + line for line in checks if is_subject]
        wanted = {*used, *test.earlier, *(need for act in test.own for need in act.needs)}
        return self._arguments(test.own, (a.exchange for a in test.shared if a.exchange in wanted)), body

    def _verdict(self, test: _Test, naming: Naming) -> tuple[str, list[str]]:
        """What follows the call, and the lines after it."""
        assert test.fault
        expect, subject, history = test.fault.expect, test.subject, self._history
        if expect.test == "status":
            return f".expect({', '.join(literal(str(status)) for status in expect.value)})", []
        uses = self._script.act(subject).filled.uses

        def wanted(value: Any) -> str:
            for act in reversed([*test.shared, *test.own]):
                holds = act.exchange is not subject and (
                    act.exchange in history.made or history.is_made_up(value)
                )
                if holds and (found := history.within(act.exchange, value, [expect.path[-1:]])):
                    return flat(found, naming)
            written = Filler(history, self._script.hider, subject).value("body", (), value)
            if any(takes(written)) or history.is_made_up(value):
                raise Unwritable("its check needs a value of the old run")
            return flat(written, naming)

        def sent(name: str) -> str:
            location, _, rest = name.partition(".")
            if location == "body":
                return f"field_of(reply.sent, {literal(rest)})"
            if location in ("path", "query") and rest in {n for _, n in subject.request.parameters}:
                return f"reply.{location}{subscript([rest])}"
            use = next((u for u in uses if (u.location, ".".join(named(u.keys))) == (location, rest)), None)
            return flat(use.written, naming) if use else "None"

        other = naming(expect.other) if expect.other else ""
        checks = Assertions(expect, history.body(subject), other, wanted, sent).lines()
        status = ".succeeded()" if subject.ok and not is_mutated(subject) else '.expect("2XX", "3XX", "4XX")'
        return status, checks


def _free(name: str, taken: set[str]) -> str:
    found = next(
        n for n in (f"{name}_{i}" if i > 1 else name for i in range(1, len(taken) + 3)) if n not in taken
    )
    taken.add(found)
    return found
