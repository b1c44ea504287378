"""What the user asks of a run."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import product
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from assay.api.hooks import Hooks
from assay.api.plan import Role, Step
from assay.errors import ConfigError
from assay.openapi import Operation

MAX_WORKERS = 64
_METHODS = {"get", "head", "post", "put", "patch", "delete", "options", "trace", "query"}
HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
# No server listens on port 0, so a report or a journal that names this address can never reach one.
IN_PROCESS = "http://localhost:0"


def is_header(name: object, value: object) -> bool:
    return (
        isinstance(name, str)
        and isinstance(value, str)
        and bool(HEADER_NAME.fullmatch(name))
        and value.isprintable()
    )


@dataclass(frozen=True)
class Login:
    """A request whose answer holds a token or sets a cookie."""

    path: str
    body: Mapping[str, Any] = field(default_factory=dict, repr=False)
    form: bool = False
    token: str | None = None  # the dotted field that holds it; found by name if not given
    header: str | None = None  # such as "X-Session: {token}"; taken from the spec if not given


@dataclass(frozen=True)
class OAuth2:
    grant: Literal["password", "client_credentials"] = "client_credentials"
    token_url: str | None = None  # by default, the path of the spec's tokenUrl on the target
    client_id: str | None = None
    client_secret: str | None = field(default=None, repr=False)
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    scope: str | None = None


@dataclass(frozen=True, kw_only=True)
class Options:
    url: str = ""
    app: Any = field(default=None, repr=False)  # an ASGI or WSGI application, to call in this process
    # The command-line words that gave `app` and `hooks`, which `assay clean` needs again.
    code_flags: Sequence[str] = field(default=(), repr=False)
    hooks: Hooks = field(default_factory=Hooks, repr=False)
    ca_bundle: Path | None = None
    client_cert: Path | None = None
    client_key: Path | None = None  # if it is not in the certificate's file
    insecure: bool = False  # do not check the server's certificate
    wait_for_server: float | None = None  # seconds
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    auth: tuple[str, str] | None = field(default=None, repr=False)
    api_key: str | None = field(default=None, repr=False)
    other_headers: Mapping[str, str] = field(default_factory=dict, repr=False)  # a second user's credentials
    login: Login | None = None
    oauth2: OAuth2 | None = None
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    include_tag: Sequence[str] = ()
    exclude_tag: Sequence[str] = ()
    include_method: Sequence[str] = ()
    exclude_method: Sequence[str] = ()
    include_operation_id: Sequence[str] = ()
    exclude_operation_id: Sequence[str] = ()
    disposable: bool = False
    read_only: bool = False
    allow: Sequence[str] = ()  # operations to send although the safety rules would withhold them
    # Pinned inputs, by operation label (or "*" for all) and then by dotted name.
    values: Mapping[str, Mapping[str, Any]] = field(default_factory=dict, repr=False)
    secrets: Sequence[str] = field(default=(), repr=False)  # more values to keep out of every output
    seed: int = 0
    workers: int = 8
    fuzz: float | None = None  # seconds
    max_time: float | None = None
    max_requests: int | None = None
    rate: float | None = None  # requests a second
    timeout: float = 10.0  # for one whole exchange
    wait: float = 10.0  # for something that was accepted with 202 to appear
    journal_folder: Path | None = None

    def __post_init__(self) -> None:
        if self.app is not None and not self.url:
            object.__setattr__(self, "url", IN_PROCESS)
        if self.app is None and self.url.startswith(IN_PROCESS):
            raise ConfigError("That run called an application in process. Pass --app MODULE:NAME, or --url.")
        if self.client_key and not self.client_cert:
            raise ConfigError("--client-key needs --client-cert.")
        try:
            parts = urlsplit(self.url)
            usable = (
                parts.scheme in ("http", "https")
                and parts.hostname
                and (parts.port != 0 or self.app is not None)
            )
        except ValueError:
            usable = False
        if not usable or parts.query or parts.fragment or not self.url.isprintable() or " " in self.url:
            raise ConfigError("--url must be the API's base address, such as http://localhost:8000/api.")
        if parts.username is not None:
            raise ConfigError("Keep credentials out of --url, where they would be shown. Use --auth.")
        if self.read_only and self.disposable:
            raise ConfigError("Choose one of --read-only and --disposable.")
        for name, value in (*self.headers.items(), *self.other_headers.items()):
            if not is_header(name, value):
                raise ConfigError("A header is written 'Name: value', on one line.")
        for pattern in (*self.include, *self.exclude):
            try:
                re.compile(pattern)
            except re.error as error:
                raise ConfigError(f"{pattern!r} is not a regular expression: {error}.") from None
        for name in ("fuzz", "max_time", "max_requests", "rate", "timeout", "wait", "wait_for_server"):
            if (number := getattr(self, name)) is not None and not 0 < number < 1e9:
                raise ConfigError(f"--{name.replace('_', '-')} must be a positive number below a billion.")
        if not 1 <= self.workers <= MAX_WORKERS:
            raise ConfigError(f"--workers must be between 1 and {MAX_WORKERS}.")

    def excludes(self, path: str) -> bool:
        return any(re.search(pattern, path) for pattern in self.exclude)

    def covers(self, operation: Operation) -> bool:
        included = not self.include or any(re.search(pattern, operation.path) for pattern in self.include)
        chosen = all(
            (not wanted or not wanted.isdisjoint(names)) and unwanted.isdisjoint(names)
            for names, wanted, unwanted in self._choices(operation)
        )
        return included and chosen and not self.excludes(operation.path)

    def _choices(self, operation: Operation) -> Iterator[tuple[set[str], set[str], set[str]]]:
        for kind, names in names_of(operation).items():
            wanted, unwanted = (getattr(self, f"{way}_{kind}") for way in ("include", "exclude"))
            yield _folded(names), _folded(wanted), _folded(unwanted)

    def check_choices(self, operations: Sequence[Operation]) -> None:
        """A misspelt exclusion would send what the user meant to keep out."""
        for kind, way in product(("tag", "method", "operation_id"), ("include", "exclude")):
            known = _folded(name for operation in operations for name in names_of(operation)[kind])
            known |= _METHODS if kind == "method" else set()
            for name in sorted(_folded(getattr(self, f"{way}_{kind}")) - known):
                near = "".join(f" Did you mean {word!r}?" for word in get_close_matches(name, known, 1))
                near = " Repeat the option for each." if "," in name else near
                raise ConfigError(f"--{way}-{kind.replace('_', '-')}: no operation has {name!r}.{near}")

    def guards(self, step: Step) -> bool:
        """Whether it writes to a server that holds other people's data."""
        return not self.disposable and step.role is not Role.READ

    def pins(self, operation: Operation) -> Mapping[str, Any]:
        return {**self.values.get("*", {}), **self.values.get(operation.label, {})}


def names_of(operation: Operation) -> dict[str, Sequence[str]]:
    return {"tag": operation.tags, "method": [operation.method], "operation_id": [operation.operation_id]}


def _folded(names: Iterable[str]) -> set[str]:
    return {name.casefold() for name in names}
