"""Keeping the journal in step with what the run owns."""

from collections.abc import Iterator

from assay.api.auth.session import Session
from assay.api.generate.builder import Builder
from assay.api.generate.filler import Unbuildable
from assay.api.options import Options
from assay.api.plan import Role, Step
from assay.api.plan.records import UUID
from assay.api.safety.gate import Gate
from assay.api.safety.journal import Entry, Journal
from assay.api.state.addressing import Addresses
from assay.api.state.learning import Learner
from assay.api.state.names import Names
from assay.api.state.progress import Draft, Progresses
from assay.api.state.resources import Resources
from assay.api.state.store import Instance
from assay.api.templates import Template


class Undo:
    def __init__(
        self,
        *,
        options: Options,
        names: Names,
        session: Session,
        resources: Resources,
        addresses: Addresses,
        learner: Learner,
        gate: Gate,
        progress: Progresses,
        journal: Journal,
        builder: Builder,
    ) -> None:
        self._options, self._names, self._session = options, names, session
        self._resources, self._addresses, self._learner = resources, addresses, learner
        self._gate, self._progress, self._journal = gate, progress, journal
        self._builder = builder
        self._numbers: dict[Instance, int] = {}
        self._children: dict[Instance, list[Instance]] = {}
        endings = [
            step for step in self._resources.steps if step.role is Role.END_SESSION and step.about_self
        ]
        # DELETE /me: how an account that the run made can delete itself.
        self.self_removers = [
            s
            for s in endings
            if s.operation.method == "DELETE"
            and not s.shape[-1].lower().endswith(("token", "session", "out"))
        ]

    def knows(self, instance: Instance) -> bool:
        return self._numbers.get(instance) in self._journal.open or instance.inside_owned

    def deletions(self, instance: Instance) -> Iterator[tuple[Step, Draft]]:
        """Requests that would delete it and that the safety rules allow."""
        for step in self._resources.removers[instance.source]:
            known = self._progress[step].success
            target = self._addresses.targets(step, instance)[0]
            try:
                draft = self._builder.draft(step, known.draft.template if known else Template(), target)
            except Unbuildable:
                continue
            named = not draft.picks or (draft.picks[-1].certain or self._options.disposable)
            if (
                named
                and all(pick.field or pick.values or not pick.instance for pick in draft.picks)
                and not self._gate.refusal(step, draft)
            ):
                yield step, draft

    def record(self, *also: Instance) -> None:
        changed, self._learner.changed = [*self._learner.changed, *also], []
        for instance in changed:
            if instance.owned and instance not in self._numbers:
                self._numbers[instance] = len(self._numbers)
                for parent in instance.parents[-1:]:
                    self._children.setdefault(parent, []).append(instance)
            if instance.owned:
                self._journal.put(self._numbers[instance], None if instance.lost else self._entry(instance))
                changed += self._children.get(instance, []) if instance.lost else []

    def _entry(self, instance: Instance) -> Entry | None:
        itself = next((a for a in self._session.accounts if a.instance is instance and a.login), None)
        if itself and self.self_removers:
            step = self.self_removers[0]
            return Entry(instance.source.label, "DELETE", step.operation.path, login=itself.login)
        for step, draft in self.deletions(instance):
            request, account = draft.request, instance.account or self._session.account
            content = request.content.decode(errors="replace") if request.content else None
            own = str(draft.picks[-1].values if draft.picks else request.target + (content or ""))
            expect = sorted(self._learner.marks_of(instance.fields))[:1]
            expect = expect or [
                str(v) for p, v in instance.fields.items() if len(p) == 1 and "creat" in p[0].lower()
            ]
            unique = self._names.token in own or UUID.search(own)
            readable = any(other.operation.method == "GET" for other in self._resources.at(step.shape))
            return Entry(
                made_by=(instance.maker or instance.source).label,
                method=request.method,
                target=request.target,
                content_type=request.headers.get("Content-Type"),
                content=content,
                check=request.target if readable and not unique else None,
                expect=[self._names.token if self._names.token in text else text for text in expect],
                login=account.login if account and account.instance else None,
            )
        return None
