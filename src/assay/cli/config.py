"""assay.toml, or [tool.assay] in pyproject.toml."""

import json
import re
import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from assay.errors import ConfigError
from assay.text import read_text, slip_advice

MAX_BYTES = 2**20

# A file in someone else's repository must not be able to set these.
_COMMAND_LINE_ONLY = ("disposable", "model_url", "test_command", "app", "hooks", "insecure")

Patterns = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


def _snake(table: Any) -> Any:
    """Keys may be written as the options are, `max-time`, or as `max_time`."""
    return (
        {key.replace("-", "_").lower(): v for key, v in table.items()} if isinstance(table, dict) else table
    )


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", protected_namespaces=())


class _Login(_Table):
    path: str
    body: dict[str, Any] = {}
    form: bool = False
    token: str | None = None
    header: str | None = None


class _OAuth2(_Table):
    grant: Literal["password", "client_credentials"] = "client_credentials"
    token_url: str | None = None
    client_id: str | None = None
    client_secret: str | None = None
    username: str | None = None
    password: str | None = None
    scope: str | None = None


class _Binding(_Table):
    producer: str
    value: str = "$response.body#/id"


class _Config(_Table):
    version: Literal[1] = 1
    url: str | None = None
    headers: dict[str, str] = {}
    other_headers: dict[str, str] = {}
    auth: str | None = None
    api_key: str | None = None
    login: Annotated[_Login | None, BeforeValidator(_snake)] = None
    oauth2: Annotated[_OAuth2 | None, BeforeValidator(_snake)] = None
    include: Patterns = []
    exclude: Patterns = []
    include_tag: Patterns = []
    exclude_tag: Patterns = []
    include_method: Patterns = []
    exclude_method: Patterns = []
    include_operation_id: Patterns = []
    exclude_operation_id: Patterns = []
    ca_bundle: str | None = None
    client_cert: str | None = None
    client_key: str | None = None
    wait_for_server: float | None = None
    allow: Patterns = []
    read_only: bool = False
    values: dict[str, dict[str, Any]] = {}
    bindings: dict[str, dict[str, _Binding]] = {}
    seed: int | None = None
    workers: int | None = None
    fuzz: float | None = None
    max_time: float | None = None
    max_requests: int | None = None
    rate: float | None = None
    timeout: float | None = None
    wait: float | None = None
    ref_root: str | None = None
    oracles: str | None = None
    baseline: str | None = None
    model: str | None = None
    library: str | None = None
    profile: str | None = None
    # These jobs check their own tables.
    scan: Annotated[dict[str, Any], BeforeValidator(_snake)] = {}
    serve: Annotated[dict[str, Any], BeforeValidator(_snake)] = {}


def read_config(path: Path) -> dict[str, Any]:
    table = _snake(_read(path))
    for key in _COMMAND_LINE_ONLY:
        if key in table or any(
            key in _snake(table[job]) for job in ("scan", "serve") if isinstance(table.get(job), dict)
        ):
            raise ConfigError(
                f"{path}: `{key}` cannot be set in a file. Pass --{key.replace('_', '-')} yourself."
            )
    try:
        config = _Config.model_validate(table)
    except ValidationError as error:
        first = error.errors()[0]
        where, reason = ".".join(map(str, first["loc"])), first["msg"].lower()
        if first["type"] == "extra_forbidden":
            near = get_close_matches(where, _Config.model_fields, 1)
            reason = "not a setting" + (f"; did you mean `{near[0]}`" if near else "")
        raise ConfigError(f"{path}: `{where}`: {reason}{'?' if 'mean' in reason else '.'}") from None
    return _settings(config, path)


def _read(path: Path) -> Any:
    text = read_text(path, MAX_BYTES, ConfigError)
    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        line = re.search(r"at line (\d+)", str(error))
        advice = slip_advice(text, int(line[1])) if line else ""
        raise ConfigError(f"{path}: not valid TOML: {error}.{advice}") from None
    tool = table.get("tool")
    return tool.get("assay", {}) if isinstance(tool, dict) else table


def _settings(config: _Config, path: Path) -> dict[str, Any]:
    settings = config.model_dump(exclude_unset=True, exclude={"version"})
    settings["path"] = path
    folder = path.parent
    if config.login or config.oauth2:
        from assay.api.options import Login, OAuth2
    if config.login:
        settings["login"] = Login(**config.login.model_dump())
    if config.oauth2:
        settings["oauth2"] = OAuth2(**config.oauth2.model_dump())
    settings["allow"] = [_label(label) for label in config.allow]
    settings["values"] = {_label(label): _dotted(values) for label, values in config.values.items()}
    settings["bindings"] = {
        _label(label): {name: (_label(b.producer), b.value) for name, b in inputs.items()}
        for label, inputs in config.bindings.items()
    }
    for key in ("oracles", "baseline", "ca_bundle", "client_cert", "client_key"):
        if key in settings:
            settings[key] = folder / settings[key]
    if config.ref_root and "://" not in config.ref_root:
        settings["ref_root"] = str(folder / config.ref_root)
    return settings


def _label(text: str) -> str:
    method, _, path = text.strip().partition(" ")
    return f"{method.upper()} {path.strip()}".strip()


def _dotted(values: dict[str, Any]) -> dict[str, Any]:
    """TOML reads `owner.name = "x"` as a nested table, and 2024-01-01 as a date."""
    flat: dict[str, Any] = {}
    for name, value in values.items():
        if isinstance(value, dict) and value:
            flat |= {f"{name}.{inner}": item for inner, item in _dotted(value).items()}
        else:
            flat[name] = json.loads(json.dumps(value, default=lambda moment: moment.isoformat()))
    return flat
