"""What a successful request did to the run's accounts: opened one, logged one in, or changed one."""

from assay.api.auth.masking import Secrets
from assay.api.auth.session import Session
from assay.api.auth.tokens import basic
from assay.api.http.exchange import Exchange
from assay.api.options import Login
from assay.api.plan import Role, Step
from assay.api.plan.fields import is_identity
from assay.api.plan.inputs import is_password
from assay.api.plan.words import squash
from assay.api.state.names import Names
from assay.api.state.progress import Attempt
from assay.api.state.resources import at_item
from assay.api.state.store import Account
from assay.openapi.operations import FORM


class Accounts:
    def __init__(self, session: Session, secrets: Secrets, names: Names) -> None:
        self._session, self._secrets, self._names = session, secrets, names

    def note(self, step: Step, attempt: Attempt, account: Account | None) -> None:
        assert attempt.exchange
        request, sent = attempt.draft.request, attempt.draft.sent
        passwords = [
            s.value
            for (_, path), s in sent.items()
            if path and is_password(path[-1]) and isinstance(s.value, str)
        ]
        mutated = attempt.draft.template.mutated
        for password in passwords if not mutated else ():
            self._secrets.add(None if self._names.marks(password) else password)
        if mutated:
            return
        if step.role is Role.LOG_IN and account:
            if isinstance(request.body, dict):
                account.login = Login(request.target, request.body, request.headers["Content-Type"] == FORM)
            self._session.take_token(account, attempt.exchange)
        elif attempt.made and passwords:
            fields = {
                squash(p[-1]): v
                for p, v in attempt.made.fields.items()
                if len(p) == 1 and self._names.marks(v)
            }
            names = {
                n: str(v)
                for n, v in fields.items()
                if is_identity(n) or n == "id" or (at_item(step) and n == "location")
            }
            if names or step.role is Role.SIGN_UP:
                told = {
                    squash(p[-1]): s.value
                    for (_, p), s in sent.items()
                    if p and is_identity(p[-1]) and isinstance(s.value, str)
                }
                self._open(step, attempt.exchange, Account(names | told, passwords[0], attempt.made))
        elif step.role is Role.END_SESSION and (acting := account or self._session.account):
            changed = {
                squash(p[-1]): s.value for (_, p), s in sent.items() if p and squash(p[-1]) in acting.names
            }
            acting.names, acting.password = (
                {**acting.names, **changed},
                passwords[-1] if passwords else acting.password,
            )

    def _open(self, step: Step, exchange: Exchange, account: Account) -> None:
        self._session.accounts.append(account)
        if step.role is Role.SIGN_UP:
            assert account.instance
            account.instance.owned = account.instance.owned or bool(account.names)
            self._session.take_token(account, exchange)
        if not account.credentials and self._session.uses_basic and (user := account.offers("username")):
            account.credentials = basic(user[0], account.password)
            self._secrets.add_credentials(account.credentials)
