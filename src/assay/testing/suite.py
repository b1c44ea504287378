"""The settings of an exported suite, and the fixture that its tests take."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pytest

from assay.api.http.budget import Stop
from assay.api.live import Live
from assay.api.options import Options
from assay.api.plan import Plan
from assay.api.report.calls import variable
from assay.cli import options as shared
from assay.cli.hooks import load_hooks
from assay.cli.target import at_base_path, plan_for
from assay.errors import AssayError, ConfigError
from assay.openapi.sources import is_url
from assay.testing.api import Api
from assay.testing.outcomes import fail, warn_of
from assay.user_code import import_object

TIMEOUT = 30.0
_CERTIFICATES = ("ca_bundle", "client_cert", "client_key")
_BUDGETS = ("max_time", "max_requests")  # of a run, which a suite is not


class _Secret(str):
    __slots__ = ()


def secret(name: str) -> str | None:
    """The value of an environment variable. Without it, the tests that need the value are skipped."""
    return _Secret(value) if (value := os.environ.get(name)) else None


def _set(named: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in named.items() if value is not None}


@dataclass(kw_only=True)
class Suite:
    spec: str
    credentials: Sequence[str] = ()  # the headers, and "?name" query parameters, that carry them
    headers: Mapping[str, str | None] = field(default_factory=dict, repr=False)
    values: Mapping[str, Mapping[str, Any]] = field(default_factory=dict, repr=False)
    bindings: Mapping[str, Mapping[str, Sequence[str]]] = field(default_factory=dict)
    allow: Sequence[str] = ()
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()

    def __post_init__(self) -> None:
        self._live: Live | None = None
        self._failure: str | None = None

    def fixture(self, file: str) -> Any:
        """The `api` fixture. `file` is the suite's own, to which the spec's path is relative."""

        @pytest.fixture(name="api")
        def api(request: pytest.FixtureRequest) -> Iterator[Api]:
            live = self._open(Path(file).parent, request)
            try:
                with live.playback.playing() as play:
                    yield Api(play, live)
            finally:
                live.take_exchanges()

        return api

    def _open(self, folder: Path, request: pytest.FixtureRequest) -> Live:
        """One session serves all the tests of a process."""
        if not self._live and not self._failure:
            try:
                plan, options = self._configured(folder)
                self._live = live = Live(plan, options, self.credentials)
                request.session.addfinalizer(self._close)
                live.open()
                if self.credentials and not live.runner.session.private:
                    raise ConfigError(f"Set {' and '.join(map(variable, self.credentials))}.")
            except (AssayError, Stop) as error:
                self._failure = self._live.mask(str(error)) if self._live else str(error)
        if self._failure or not self._live:
            fail(self._failure or "")
        return self._live

    def _close(self) -> None:
        assert self._live
        live, self._live = self._live, None
        warn_of(live.close())

    def _settings(self) -> dict[str, Any]:
        """As a configuration file gives them. One that ASSAY_CONFIG names has the last word."""
        bindings = {label: {n: tuple(b) for n, b in named.items()} for label, named in self.bindings.items()}
        settings: dict[str, Any] = {
            "headers": _set(self.headers),
            "values": {label: _set(values) for label, values in self.values.items()},
            "bindings": bindings,
            "allow": self.allow,
            "include": self.include,
            "exclude": self.exclude,
            "timeout": TIMEOUT,
            "secrets": [
                v
                for named in (self.headers, *self.values.values())
                for v in named.values()
                if isinstance(v, _Secret)
            ],
        }
        if config := secret("ASSAY_CONFIG"):
            configured = shared.read_settings(Path(config)).items()
            settings |= {key: value for key, value in configured if value and key not in _BUDGETS}
        return settings | shared.credentials_from_environment(self.credentials, settings)

    def _configured(self, folder: Path) -> tuple[Plan, Options]:
        settings, timeout = self._settings(), secret("ASSAY_TIMEOUT")
        app, hooks = secret("ASSAY_APP"), secret("ASSAY_HOOKS")
        if not (url := secret("ASSAY_URL") or ("" if app else settings.get("url", ""))) and not app:
            raise ConfigError("Set ASSAY_URL to the API's base address.")
        disposable = (secret("ASSAY_DISPOSABLE") or "").lower() in ("1", "true", "yes")
        files: dict[str, Any] = {n: Path(file) for n in _CERTIFICATES if (file := secret(variable(n)))}
        options = shared.run_options(
            settings,
            url.strip(),
            None,
            secret("ASSAY_AUTH"),
            disposable=disposable,
            app=app and import_object(app),
            hooks=hooks and load_hooks(Path(hooks)),
            **files,
            timeout=timeout and _seconds(timeout),
        )
        plan = plan_for(self._spec(folder, options.url), options, settings, None)
        return plan, at_base_path(options, plan)

    def _spec(self, folder: Path, url: str) -> str:
        spec = self.spec.replace("{origin}", "/".join(url.split("/")[:3]))
        if (moved := secret("ASSAY_SPEC")) or is_url(spec):
            return moved or spec
        if not (folder / spec).is_file():
            raise ConfigError(f"The spec is not at {folder / spec}. Set ASSAY_SPEC to where it is.")
        return str(folder / spec)


def _seconds(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise ConfigError(f"ASSAY_TIMEOUT is a number of seconds, not {text!r}.") from None
