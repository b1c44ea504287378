"""Deleting what a run has made, at its end."""

from collections.abc import Iterator

from assay.api.auth.masking import Secrets
from assay.api.auth.session import Session
from assay.api.explore.logins import Logins
from assay.api.explore.search import Search
from assay.api.http.budget import Budget
from assay.api.http.error_parser import summarise
from assay.api.options import Options
from assay.api.plan import Role, Step
from assay.api.plan.fields import is_name
from assay.api.safety.gate import Gate
from assay.api.safety.guard import Guard
from assay.api.safety.recovery import MAX_PASSES, Leftover
from assay.api.safety.undo import Undo
from assay.api.scenario.executor import Executor
from assay.api.state.addressing import Addresses
from assay.api.state.learning import Learner, identity
from assay.api.state.progress import Draft, Progresses
from assay.api.state.resources import Resources
from assay.api.state.store import Instance, Store
from assay.api.templates import Template


class Cleanup:
    def __init__(
        self,
        *,
        options: Options,
        secrets: Secrets,
        store: Store,
        budget: Budget,
        session: Session,
        resources: Resources,
        addresses: Addresses,
        learner: Learner,
        gate: Gate,
        progress: Progresses,
        undo: Undo,
        guard: Guard,
        executor: Executor,
        search: Search,
        logins: Logins,
    ) -> None:
        self._options, self._secrets, self._store = options, secrets, store
        self._budget, self._session, self._resources = budget, session, resources
        self._addresses, self._learner, self._gate = addresses, learner, gate
        self._progress, self._undo, self._executor = progress, undo, executor
        self._guard, self._search, self._logins = guard, search, logins
        self._refused: dict[Instance, str] = {}
        self._survivors: dict[Instance, str] = {}

    def survived(self, instance: Instance, why: str) -> None:
        """Its delete answers with success and does nothing, so it will be left."""
        self._survivors[instance] = self._refused[instance] = why

    def delete_resources(self) -> Iterator[None]:
        """Everything but the accounts that the run is logged in to. Yields after each request or few."""
        for creator, parents in list(self._guard.doubtful):
            if not any(parent.owned for parent in parents):
                self._guard.list_beside(creator, parents, self._executor.attempt)
                yield
        self._guard.doubtful.clear()
        for creator in self.swept():
            if self._budget.affords(2):
                self._guard.list_beside(creator, (), self._executor.attempt)
                yield
        accounts = {a.instance for a in self._session.accounts if a.credentials and self._undo.self_removers}
        for number in range(MAX_PASSES):
            left = [i for i in reversed(self._store.made) if i.owned and not i.gone]
            for instance in left:
                kept = instance in self._addresses.protected or instance in accounts
                # A child goes with its parent; it is deleted singly only if the parent will not go.
                inside = (
                    not number
                    and instance.inside_owned
                    and not self._outlives(instance)
                    and self._gate.removable(instance.parents[-1])
                )
                if not kept and not inside and (not instance.lost or self._outlives(instance)):
                    self.delete(instance)
                    yield
            if number and not any(instance.gone for instance in left):
                return

    def swept(self) -> list[Step]:
        """Creators whose lists are looked through once more, for what the run's other writes made there."""
        resources = self._resources
        tops = [
            s
            for s in resources.steps
            if s.role is Role.CREATE and not s.keys and resources.removers[s.operation]
        ]
        listed = [
            s for s in tops if any(self._progress[lister].success for lister in resources.listers(s)[:1])
        ]
        return listed if self._store.made and not self._options.disposable else []

    def _outlives(self, instance: Instance) -> bool:
        """Whether it has an address outside its parent's, and so may stay when the parent goes."""
        removers = self._resources.removers[instance.source]
        return any(len(step.keys) <= 1 for step in removers)

    def delete_accounts(self) -> Iterator[None]:
        for account in sorted(self._session.accounts, key=lambda a: a is self._session.account):
            instance = account.instance
            if not instance or not instance.owned or instance.lost:
                continue
            for step in self._undo.self_removers[:1]:
                if self._logins.enter(account) and self._search.pursue(
                    step, [()], 2, again=True, account=account
                ):
                    self._learner.forget(instance)
            if not instance.gone:
                self.delete(instance)
            self._undo.record()
            yield

    def delete(self, instance: Instance) -> None:
        account = instance.account if instance.account and instance.account.credentials else None
        for step, draft in list(self._undo.deletions(instance))[:2]:
            attempt = self._executor.attempt(step, draft, account)
            exchange = attempt.exchange
            if exchange and exchange.status in (400, 422) and draft.template == Template():
                target = self._addresses.targets(step, instance)[:1]
                self._search.pursue(step, target, 3, vary=False, again=True, account=account)
            if exchange and exchange.status in (404, 410) and _names_it(draft, instance):
                self._learner.forget(instance)
                self._undo.record()
            if instance.gone:
                return
            if exchange:
                self._refused[instance] = f"{step.operation.label} answered {summarise(exchange)}"

    def leftovers(self) -> list[Leftover]:
        found = []
        for instance in self._store.made:
            removable = self._resources.removers[instance.source]
            inside = any(outer.owned for outer in instance.containers)
            holder = instance.account and instance.account.instance
            went_with_account = holder and holder.gone and not removable
            if (
                (instance.lost and instance not in self._survivors)
                or inside
                or went_with_account
                or not (instance.template or removable)
            ):
                continue
            if (
                not instance.owned
                and instance.exchange.status == 200
                and not self._learner.marks_of(instance.fields)
            ):
                continue  # It answered with something that was there before.
            if not instance.owned:
                why = "the run cannot tell whether it made this or it was there before"
            else:
                usual = "the run ended before it could be deleted" if removable else "no operation deletes it"
                why = self._refused.get(instance, usual)
            keys = [
                v
                for p, v in instance.fields.items()
                if len(p) == 1 and (is_name(p[0]) or p[0] in ("id", "email"))
            ]
            made_by = (instance.maker or instance.source).label
            found.append(
                Leftover(made_by, self._secrets.mask(", ".join(map(str, keys[:2]))), self._secrets.mask(why))
            )
        return found


def _names_it(draft: Draft, instance: Instance) -> bool:
    """Whether a 404 for this request means that the resource is gone, and not that another key was wanted."""
    if draft.picks:
        return draft.picks[-1].certain
    own_id = identity(instance.fields, instance.kind)
    return own_id is None or any(str(own_id) in str(sent.value) for sent in draft.sent.values())
