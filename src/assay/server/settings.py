"""What an operator may set, and the rules that keep a server private."""

import ipaddress
import re
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from assay.errors import ConfigError

KEY_VARIABLE = "ASSAY_SERVE_KEY"
MIN_KEY = 16

_MAKE_KEY = f"Make one with: export {KEY_VARIABLE}=$(openssl rand -hex 24)"

Names = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Options(BaseModel):
    """The `[serve]` table of the configuration file. The command line has an option for each."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)

    host: str = Field("127.0.0.1", min_length=1)
    port: int = Field(8000, ge=0, le=65535)
    workers: int = Field(1, ge=1, le=256)
    allow_host: Names = []
    trust_proxy: Names = []
    rate: float = Field(200, gt=0)  # requests a second from one address
    keep_traces: int = Field(10_000, ge=0, lt=2**63)
    trace_days: float = Field(14, gt=0)


class ModelSettings(BaseModel):
    name: str
    url: str
    key: str | None = Field(None, repr=False)
    calls: int  # a minute, for each worker
    timeout: float


class Settings(Options):
    library: str = Field(repr=False)
    key: str | None = Field(None, repr=False)
    model: ModelSettings | None = None
    reranker: str | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name in self.allow_host:
            if not re.fullmatch(r"[\w.-]+", name, re.ASCII):
                raise ConfigError(f"--allow-host takes a bare name such as ask.example.org, not {name!r}.")
        for proxy in self.trust_proxy:
            try:
                ipaddress.ip_network(proxy)
            except ValueError:
                raise ConfigError(f"--trust-proxy takes an IP address or network, not {proxy!r}.") from None
        # A name other than localhost means that a proxy brings other people's requests to loopback.
        public = [host for host in (self.host, *self.allow_host) if not is_loopback(host)]
        if public and not self.key:
            raise ConfigError(f"Serving on {public[0]} lets others in, so it needs an API key. {_MAKE_KEY}")
        if self.key and not re.fullmatch(f"[!-~]{{{MIN_KEY},}}", self.key):
            raise ConfigError(
                f"{KEY_VARIABLE} needs {MIN_KEY} or more ASCII characters, with no spaces. {_MAKE_KEY}"
            )
        return self


def read_options(table: dict[str, Any], file: object, given: dict[str, Any]) -> Options:
    """What is `given` on the command line wins over the file's table."""
    given = {name: value for name, value in given.items() if value is not None}
    try:
        return Options.model_validate(table | given)
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0])
        where = f"--{name.replace('_', '-')}" if name in given else f"{file}: `serve.{name}`"
        if first["type"] != "extra_forbidden":
            raise ConfigError(f"{where}: {first['msg'].lower()}.") from None
        hint = f"The key is read from {KEY_VARIABLE}" if "key" in name else "They are "
        known = "" if "key" in name else ", ".join(Options.model_fields)
        raise ConfigError(f"{where}: not a setting. {hint}{known}.") from None
