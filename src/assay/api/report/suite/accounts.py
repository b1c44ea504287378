"""How the suite gets credentials: from the environment, or by signing up and logging in as the run did."""

import base64
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from assay.api.auth.tokens import find_token
from assay.api.http.exchange import Exchange
from assay.api.plan import Role
from assay.api.report.hiding import Hider
from assay.api.report.suite.history import History, is_mutated, leaves
from assay.api.report.suite.requests import Filled, Filler, Unwritable
from assay.api.report.suite.source import Code, Invocation, Joined, lines, subscript
from assay.api.state.store import Account
from assay.openapi import Operation


class Accounts:
    def __init__(self, history: History, hider: Hider) -> None:
        self._history, self._hider, self._session = history, hider, history.runner.session
        self.needed = bool(self._session.private)
        self.sign_up: Exchange | None = None  # set if the suite can make an account and log it in
        self._login: Exchange | None = None
        self._credentials: dict[str, Any] = {}
        self._logins = [
            e for e in history.worked if history.step(e).role is Role.LOG_IN and not is_mutated(e)
        ]
        for account in (self._session.account, *self._session.accounts):
            if account and account.instance and account.credentials and not self.sign_up:
                with suppress(Unwritable):
                    self._learn(account, account.instance.exchange)
        removals = [
            e for s in history.runner.undo.self_removers for e in history.of_step[s] if not is_mutated(e)
        ]
        self._removal = next((e for e in removals if not e.request.sources), None)

    def _fill(self, exchange: Exchange) -> Filled:
        return Filler(self._history, self._hider, exchange).fill()

    def _logins_of(self, account: Account) -> list[Exchange]:
        names = set(account.names.values())
        return [e for e in self._logins if any(value in names for _, value in leaves(e.request.body))]

    def _learn(self, account: Account, sign_up: Exchange) -> None:
        login = next(reversed(self._logins_of(account)), None)
        if self._fill(sign_up).takes or (
            login and {t.exchange for t in self._fill(login).takes} != {sign_up}
        ):
            return
        given = {**account.credentials.headers, **{f"?{n}": v for n, v in account.credentials.query.items()}}
        self._credentials = {
            name: self._credential(name, value, sign_up, login or sign_up) for name, value in given.items()
        }
        self.sign_up, self._login = sign_up, login

    def _credential(self, name: str, value: str, sign_up: Exchange, issuer: Exchange) -> Any:
        history, reply = self._history, "account" if issuer is sign_up else "login"
        cookies = [
            line.partition(";")[0].partition("=") for line in issuer.headers.get("set-cookie", "").split("\n")
        ]
        if name == "Cookie" and any(content and content in value for _, _, content in cookies):
            return Code(f'"; ".join(map("=".join, {reply}.cookies.items()))')
        if cookie := next((cookie for cookie, _, content in cookies if content == value), None):
            return Code(f"{reply}.cookies{subscript([cookie.strip()])}")
        token = find_token(issuer.json if issuer.has_json else issuer.text.strip(), issuer.headers)
        if token and value.endswith(token):
            if taken := history.within(issuer, token):
                return Joined([*filter(None, [value.removesuffix(token)]), taken])
            if header := next(
                (header for header, text in issuer.headers.items() if text.endswith(token)), None
            ):
                last = Code(f"{reply}.headers{subscript([header])}.split()[-1]")
                return Joined([*filter(None, [value.removesuffix(token)]), last])
        if value.startswith("Basic "):
            user = base64.b64decode(value[6:]).decode().partition(":")[0]
            if taken := history.within(sign_up, user):
                return Joined(["Basic ", Invocation("in_base64", [Joined([taken, ":", Code("PASSWORD")])])])
        raise Unwritable(f"no reply holds {name}")

    def part(self, exchange: Exchange, identity: str) -> str | None:
        """Whether the exchange made, or logged in, an account that acts under this identity."""
        user = self._session.account
        acting = [a for a in self._session.accounts if a.credentials and (a is user) == (identity == "user")]
        for account in acting if self.sign_up and identity != "nobody" else ():
            if account.instance and account.instance.exchange is exchange:
                return "account"
            if exchange in self._logins_of(account):
                return "login"
        return None

    def closes(self, operation: Operation) -> bool:
        """Whether it makes an account that can delete itself."""
        return bool(self.sign_up and self._removal and self.sign_up.operation is operation)

    def functions(self, sign_up: list[str]) -> Iterator[str]:
        """`sign_up` holds the lines that make an account, with whatever undoes that."""

        def naming(exchange: Exchange) -> str:
            return "account" if exchange is self.sign_up else "login"

        yield "\n".join(["def new_account(api):", *sign_up, "    return log_in(api, account)"])
        body = []
        if self._login:
            body = lines(self._fill(self._login).call("api.anonymous", ".succeeded()"), naming, "login = ")
        replies = [Code("account"), *([Code("login")] if self._login else [])]
        body += lines(Invocation("api.acting_as", [self._credentials, *replies]), naming, "return ")
        yield "\n".join(["def log_in(api, account):", *body])
        if self.sign_up and self._removal:
            removal = self._fill(self._removal).call("user", '.expect("2XX", "401", "404")')
            yield _CLOSE + "\n".join(lines(removal, naming))


_CLOSE = """\
def close_account(api, account):
    try:
        user = log_in(api, account)
    except AssertionError:
        if api.ledger.deleted:  # The test has closed it.
            return
        raise
"""
