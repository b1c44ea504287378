"""Signing up and logging in through the spec's own operations."""

from assay.api.auth.session import Session
from assay.api.explore.search import Search
from assay.api.generate.builder import Builder
from assay.api.plan import Role, Step
from assay.api.safety.undo import Undo
from assay.api.state.addressing import Addresses
from assay.api.state.learning import Learner
from assay.api.state.progress import Progresses
from assay.api.state.resources import Resources
from assay.api.state.store import Account, Store
from assay.api.templates import Template

MAX_TRIES = 4  # Few enough not to lock a real account.


class Logins:
    def __init__(
        self,
        *,
        store: Store,
        session: Session,
        resources: Resources,
        addresses: Addresses,
        learner: Learner,
        progress: Progresses,
        undo: Undo,
        builder: Builder,
        search: Search,
    ) -> None:
        self._store, self._session = store, session
        self._resources, self._addresses, self._learner = resources, addresses, learner
        self._progress, self._undo, self._builder = progress, undo, builder
        self._search = search
        usable = [step for step in self._resources.steps if step.operation in self._resources.usable]
        self._steps = [step for step in usable if step.role is Role.LOG_IN]
        self._users = self._session.users_account()

    def visit(self, step: Step) -> None:
        """Log in with this operation, and act as that account if the user gave no credentials."""
        made = self._session.accounts
        for account in [self._users] if self._users else made[-1:]:
            self._log_in(step, account)
        if not self._users and not made and not self._progress[step].sent:
            self._search.pursue(step, self._addresses.targets(step), 1)
        self.adopt()

    def adopt(self) -> None:
        session = self._session
        if session.account is None:
            own = [] if session.given else session.accounts
            session.account = next((a for a in (self._users, *own) if a and a.credentials), None)
        if session.account and session.account.instance:
            self._addresses.protected.add(session.account.instance)

    def _log_in(self, step: Step, account: Account) -> bool:
        known = self._progress[step].success
        targets = self._addresses.targets(step)
        template = known.draft.template if known else None
        found = self._search.pursue(step, targets, MAX_TRIES, template, again=bool(known), account=account)
        # A login answers 401 where any other operation would name the field, so try the other identity.
        failure = self._progress[step].failure
        if not found and not known and failure and failure.status == 401:
            draft = self._builder.draft(step, Template(), targets[0], account=account)
            for slot, sent in draft.sent.items():
                if sent.options > 1 and not found:
                    found = self._search.pursue(
                        step, targets, 1, draft.template.edited(slot, choice=1), account=account
                    )
        if account.instance:
            self._undo.record(account.instance)
        return bool(found and account.credentials)

    def enter(self, account: Account) -> bool:
        """Get fresh credentials for an account."""
        working = [step for step in self._steps if self._progress[step].success]
        return (
            any(self._log_in(step, account) for step in working[:1]) if working else bool(account.credentials)
        )

    def own_account(self, *, wiped: bool = False) -> Account | None:
        """A logged-in account that the run made, for operations that end a session or change an account."""
        session = self._session
        alive = [a for a in (session.account, *session.accounts) if a and a.instance and a.instance.usable]
        for account in dict.fromkeys(alive):
            if self.enter(account):
                return account
            if wiped and account.instance:
                theirs = [resource for resource in self._store.made if resource.account is account]
                for resource in (account.instance, *theirs):
                    self._learner.forget(resource)
                self._undo.record()
        sign_ups = [step for step in self._resources.steps if step.role is Role.SIGN_UP]
        made = wiped and any(self._search.make(step) for step in sign_ups[:1])
        return session.accounts[-1] if made and self.enter(session.accounts[-1]) else None
