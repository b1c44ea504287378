"""Keeping the journal in step with what the run owns."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from assay.api.generate.filler import Draft, Unbuildable
from assay.api.plan import Role, Step
from assay.api.plan.records import UUID
from assay.api.safety.journal import Entry
from assay.api.state.store import Instance
from assay.api.templates import Template

if TYPE_CHECKING:
    from assay.api.scenario.executor import Driver


class Undo:
    def __init__(self, driver: Driver) -> None:
        self._driver = driver
        self._numbers: dict[Instance, int] = {}
        self._children: dict[Instance, list[Instance]] = {}
        endings = [
            step for step in driver.resources.steps if step.role is Role.END_SESSION and step.about_self
        ]
        # DELETE /me: how an account that the run made can delete itself.
        self.self_removers = [
            s
            for s in endings
            if s.operation.method == "DELETE"
            and not s.shape[-1].lower().endswith(("token", "session", "out"))
        ]

    def knows(self, instance: Instance) -> bool:
        return self._numbers.get(instance) in self._driver.journal.open or instance.inside_owned

    def deletions(self, instance: Instance) -> Iterator[tuple[Step, Draft]]:
        """Requests that would delete it and that the safety rules allow."""
        driver = self._driver
        for step in driver.resources.removers[instance.source]:
            known = driver.progress[step].success
            target = driver.addresses.targets(step, instance)[0]
            try:
                draft = driver.draft(step, known.draft.template if known else Template(), target)
            except Unbuildable:
                continue
            named = not draft.picks or (draft.picks[-1].certain or driver.options.disposable)
            if (
                named
                and all(pick.field or pick.values or not pick.instance for pick in draft.picks)
                and not driver.refusal(step, draft)
            ):
                yield step, draft

    def record(self, *also: Instance) -> None:
        changed, self._driver.learner.changed = [*self._driver.learner.changed, *also], []
        for instance in changed:
            if instance.owned and instance not in self._numbers:
                self._numbers[instance] = len(self._numbers)
                for parent in instance.parents[-1:]:
                    self._children.setdefault(parent, []).append(instance)
            if instance.owned:
                self._driver.journal.put(
                    self._numbers[instance], None if instance.lost else self._entry(instance)
                )
                changed += self._children.get(instance, []) if instance.lost else []

    def _entry(self, instance: Instance) -> Entry | None:
        driver = self._driver
        itself = next((a for a in driver.session.accounts if a.instance is instance and a.login), None)
        if itself and self.self_removers:
            step = self.self_removers[0]
            return Entry(instance.source.label, "DELETE", step.operation.path, login=itself.login)
        for step, draft in self.deletions(instance):
            request, account = draft.request, instance.account or driver.session.account
            content = request.content.decode(errors="replace") if request.content else None
            own = str(draft.picks[-1].values if draft.picks else request.target + (content or ""))
            expect = sorted(driver.learner.marks_of(instance.fields))[:1]
            expect = expect or [
                str(v) for p, v in instance.fields.items() if len(p) == 1 and "creat" in p[0].lower()
            ]
            unique = driver.names.token in own or UUID.search(own)
            readable = any(other.operation.method == "GET" for other in driver.resources.at(step.shape))
            return Entry(
                made_by=(instance.maker or instance.source).label,
                method=request.method,
                target=request.target,
                content_type=request.headers.get("Content-Type"),
                content=content,
                check=request.target if readable and not unique else None,
                expect=[driver.names.token if driver.names.token in text else text for text in expect],
                login=account.login if account and account.instance else None,
            )
        return None
