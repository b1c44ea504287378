"""The credentials that requests carry: given by the user, fetched as configured, or earned by signing up."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import quote_plus, urlencode, urlsplit

import httpx2

from assay.api.auth.masking import Secrets, is_credential
from assay.api.auth.tokens import basic, cookies_of, find_token, key_placement, placed, placements
from assay.api.hooks import RawRequest
from assay.api.http.budget import Stop
from assay.api.http.client import Answer, Client, Credentials
from assay.api.http.exchange import Exchange, Request
from assay.api.http.hooking import HookFailed, as_headers
from assay.api.options import Login, OAuth2, Options
from assay.api.plan.records import scalars
from assay.api.plan.words import squash
from assay.api.state.store import Account
from assay.errors import ConfigError
from assay.openapi import SecurityScheme
from assay.openapi.operations import FORM
from assay.openapi.sources import is_url


class Session:
    def __init__(
        self, options: Options, schemes: Mapping[str, SecurityScheme], client: Client, secrets: Secrets
    ) -> None:
        self._options, self._schemes, self._client, self._secrets = options, schemes, client, secrets
        self._placements = placements(schemes)
        self._tokens: dict[Account, tuple[str | None, Credentials]] = {}
        named = {scheme.parameter.lower() for scheme in schemes.values()}
        private = {n: v for n, v in options.headers.items() if is_credential(n) or n.lower() in named}
        self.common = Credentials({n: v for n, v in options.headers.items() if n not in private})
        self._given = Credentials(private)
        if options.auth:
            self._given |= basic(*options.auth)
        if options.api_key:
            self._given |= placed(key_placement(schemes), options.api_key)
        self._fetched = Credentials()
        self.accounts: list[Account] = []
        self.account: Account | None = None  # the one that ordinary requests are sent as
        for credentials in (self.common, self._given, Credentials(options.other_headers)):
            secrets.add_credentials(credentials)
        oauth2 = options.oauth2 or OAuth2()
        for secret in (*private.values(), options.api_key, oauth2.client_secret, oauth2.password):
            secrets.add(secret)
        secrets.add_settings(options)

    @property
    def given(self) -> bool:
        return bool(self._given or self.configured)

    @property
    def configured(self) -> bool:
        return bool(self._options.login or self._options.oauth2 or self._options.hooks.login)

    @property
    def is_own(self) -> bool:
        """Whether ordinary requests act for an account that the run made."""
        return bool(self.account and self.account.instance)

    @property
    def uses_basic(self) -> bool:
        declared = any(scheme.kind == "basic" for scheme in self._schemes.values())
        return declared or any(value.lower().startswith("basic ") for value in self._given.headers.values())

    @property
    def private(self) -> Credentials:
        return self.account.credentials if self.account else self._given | self._fetched

    def credentials(self, account: Account | None = None) -> Credentials:
        return self.common | (account.credentials if account else self.private)

    def users_account(self) -> Account | None:
        """`--auth` is for the spec's login, where the spec has no basic scheme."""
        if not self._options.auth or any(scheme.kind == "basic" for scheme in self._schemes.values()):
            return None
        return Account({"username": self._options.auth[0]}, self._options.auth[1])

    def take_token(self, account: Account, exchange: Exchange) -> bool:
        body = exchange.json if exchange.has_json else exchange.text.strip()
        token, cookies = find_token(body, exchange.headers), cookies_of(exchange.headers)
        if token or cookies:
            self._tokens[account] = token, cookies
            self._secrets.add_login_answer(body)
            account.issued = {
                squash(p[-1]): v
                for p, v in scalars(body)
                if p and "refresh" in p[-1].lower() and isinstance(v, str)
            }
            for refresh in account.issued.values():
                self._secrets.add(refresh)
            self._place(account)
        return bool(token or cookies)

    def _place(self, account: Account) -> None:
        token, cookies = self._tokens[account]
        account.credentials = cookies | (placed(self._placements[0], token) if token else Credentials())
        if account.login:
            account.login = replace(account.login, header=self._placements[0])
        self._secrets.add_credentials(account.credentials)
        self._secrets.add(token)

    def try_next_placement(self) -> bool:
        if self.account not in self._tokens or not self._tokens[self.account][0] or len(self._placements) < 2:
            return False
        del self._placements[0]
        for account in self._tokens:
            self._place(account)
        return True

    def fetch(self) -> None:
        """Log in as the configuration says. Raises Stop if that is refused."""
        if self._options.hooks.login:
            self._fetched = self._by_hook(self._options.hooks.login)
        elif self._options.oauth2:
            self._fetched = self._by_oauth2(self._options.oauth2)
        elif self._options.login:
            self._fetched = self.by_login(self._options.login)

    def _by_hook(self, login: Callable[[httpx2.Client], Mapping[str, str]]) -> Credentials:
        headers = (self.common | self._given).headers

        def sign(request: httpx2.Request) -> None:
            raw = RawRequest(request.method, str(request.url), dict(request.headers), request.read())
            request.headers.update(self._client.signature(raw))

        client = httpx2.Client(
            base_url=self._client.base,
            headers=headers,
            transport=self._client.transport,
            timeout=self._options.timeout,
            event_hooks={"request": [sign]},
        )
        try:
            credentials = Credentials(as_headers(login(client)))
        except (Stop, KeyboardInterrupt):
            raise
        except BaseException as error:
            raise HookFailed(login, error) from None
        self._secrets.add_credentials(credentials)
        for value in credentials.headers.values():
            self._secrets.add(value)
        return credentials

    def by_login(self, login: Login) -> Credentials:
        content = (urlencode(login.body) if login.form else json.dumps(login.body, default=str)).encode()
        headers = {"Content-Type": FORM if login.form else "application/json", "Accept": "application/json"}
        request = Request("POST", "/" + login.path.lstrip("/"), headers, content)
        answer = self._client.send(request, self.common | self._given)
        return self._credentials_from(answer, f"POST {request.target}", login.token, login.header)

    def _by_oauth2(self, oauth2: OAuth2) -> Credentials:
        declared = next(
            (url for s in self._schemes.values() if (url := s.token_urls.get(oauth2.grant))), None
        )
        address = oauth2.token_url or (declared and urlsplit(declared).path)
        if not address:
            raise ConfigError(f"The spec has no OAuth2 {oauth2.grant} flow. Give auth.oauth2.token_url.")
        base = urlsplit(self._client.base)
        # Only the user may name another host. The spec's tokenUrl gives a path on the target, no more.
        urls = [address] if is_url(address) else [f"{self._client.base}/{address.lstrip('/')}"]
        urls += [f"{base.scheme}://{base.netloc}{address}"] if address.startswith("/") and base.path else []
        fields = {
            "grant_type": oauth2.grant,
            "username": oauth2.username,
            "password": oauth2.password,
            "scope": oauth2.scope,
        }
        client = {"client_id": oauth2.client_id, "client_secret": oauth2.client_secret}
        # RFC 6749 prefers basic authentication of the client, but some servers read only the form.
        ways = (
            [(fields, basic(quote_plus(oauth2.client_id or ""), quote_plus(oauth2.client_secret)))]
            if oauth2.client_secret
            else []
        )
        for url in urls:
            for form, credentials in (*ways, (fields | client, Credentials())):
                self._secrets.add_credentials(credentials)
                content = urlencode({name: value for name, value in form.items() if value}).encode()
                request = Request("POST", "", {"Content-Type": FORM, "Accept": "application/json"}, content)
                answer = self._client.send(request, credentials, url=url, follow=False)
                if answer.status not in (400, 401, 422):
                    break
            if answer.status != 404:
                break
        return self._credentials_from(answer, f"POST {url}", "access_token", "Authorization: Bearer {token}")

    def _credentials_from(
        self, answer: Answer, what: str, field: str | None, header: str | None
    ) -> Credentials:
        text = answer.content.decode(errors="replace").strip()
        if not 200 <= answer.status < 400:
            said = answer.error or f"{answer.status} {' '.join(self._secrets.mask(text).split())[:200]}"
            raise Stop(f"the login failed: {what}: {said}")
        body: Any = text
        with suppress(ValueError, RecursionError):
            body = json.loads(text)
        self._secrets.add_login_answer(body)
        token, cookies = find_token(body, answer.headers, field), cookies_of(answer.headers)
        if not token and (field or not cookies):
            raise Stop(f"the login gave no {field or 'token and no cookie'}: {what} answered {answer.status}")
        credentials = cookies | (placed(header or self._placements[0], token) if token else Credentials())
        self._secrets.add(token)
        self._secrets.add_credentials(credentials)
        return credentials
