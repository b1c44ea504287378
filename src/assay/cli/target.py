"""Reaching the API: by the network or in this process, with certificates and hooks, and finding its spec."""

import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, redirect_stdout
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from assay.errors import AssayError, ConfigError, SpecError

if TYPE_CHECKING:
    from assay.api.http.client import Client
    from assay.api.options import Options
    from assay.api.plan import Plan
    from assay.openapi import Spec

App = Annotated[
    str | None,
    typer.Option(
        "--app", metavar="MODULE:NAME", help="An ASGI or WSGI application, to call in this process."
    ),
]
HookFile = Annotated[
    Path | None,
    typer.Option("--hooks", metavar="FILE.py", help="Functions that supply values, sign, log in or check."),
]
CaBundle = Annotated[Path | None, typer.Option(metavar="FILE", help="The CAs to trust, in PEM form.")]
ClientCert = Annotated[Path | None, typer.Option(metavar="FILE", help="A client certificate, in PEM form.")]
ClientKey = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Its key, if that is in a file of its own.")
]
Insecure = Annotated[bool, typer.Option("--insecure", help="Do not check the server's certificate.")]
WaitForServer = Annotated[
    float | None, typer.Option(metavar="S", help="Wait this long for the server to start.")
]

USUAL_SPEC_PATHS = (
    "/openapi.json", "/api/openapi.json", "/swagger.json", "/api/swagger.json", "/api/schema/", "/schema/",
    "/api/v1/openapi.json", "/api/v1/swagger.json", "/openapi.yaml", "/schema/openapi.json",
    "/openapi/openapi.json", "/apispec_1.json", "/api/schema", "/openapi", "/swagger/?format=openapi",
)  # fmt: skip


@contextmanager
def opened(
    app: str | None,
    hooks: Path | None,
    ca_bundle: Path | None,
    client_cert: Path | None,
    client_key: Path | None,
    insecure: bool,
) -> Iterator[dict[str, Any]]:
    """Gives fields of Options. Meanwhile, what the user's code prints goes to standard error."""
    given: dict[str, Any] = {
        "ca_bundle": ca_bundle,
        "client_cert": client_cert,
        "client_key": client_key,
        "insecure": insecure,
        "code_flags": [*(["--app", app] if app else []), *(["--hooks", str(hooks)] if hooks else [])],
    }
    with ExitStack() as stack:
        if app or hooks:
            stack.enter_context(redirect_stdout(sys.stderr))
        if hooks:
            from assay.cli.hooks import load_hooks

            given["hooks"] = load_hooks(hooks)
        if app:
            from assay.api.http.apps import mount
            from assay.api.safety.journal import default_folder
            from assay.user_code import import_object

            given["app"] = stack.enter_context(closing(mount(import_object(app))))
            # Applications share one address, so each has its journals to itself.
            name = sha256(f"{Path.cwd()} {app}".encode(errors="replace")).hexdigest()[:16]
            given["journal_folder"] = default_folder() / name
        yield given


def plan_for(
    spec: str | None, options: "Options", settings: Mapping[str, Any], ref_root: str | None
) -> "Plan":
    from assay.api.http.availability import await_server
    from assay.api.http.budget import Budget, Stop
    from assay.api.http.client import Client
    from assay.api.plan import make_plan

    if not spec and options.app is None:
        raise ConfigError("Give an OpenAPI file or URL, or an application that serves one with --app.")
    budget, ref_root = Budget(None, None, threading.Event()), ref_root or settings.get("ref_root")
    with closing(Client(options, budget)) as client:
        try:
            await_server(client, options, budget)
            loaded = _load(spec, options, client, ref_root) if spec else _discover(options, client, ref_root)
        except Stop as stop:
            raise AssayError(f"{stop}.") from None
    return make_plan(loaded, settings.get("bindings"))


def at_base_path(options: "Options", plan: "Plan") -> "Options":
    """Without --url, an application is called under the path that its spec gives."""
    from assay.api.options import IN_PROCESS

    base = plan.spec.base_path if options.url == IN_PROCESS and "{" not in plan.spec.base_path else ""
    return replace(options, url=f"{IN_PROCESS}/{base.lstrip('/')}") if base else options


def _load(spec: str, options: "Options", client: "Client", ref_root: str | None) -> "Spec":
    """A spec that the target itself serves is fetched with the target's credentials."""
    from assay.api.auth.tokens import basic
    from assay.api.http.network import Network
    from assay.openapi import load
    from assay.openapi.sources import is_url, origin

    if options.app is not None and spec.startswith("/") and not Path(spec).exists():
        spec = "/".join(options.url.split("/")[:3]) + spec
    if not is_url(spec):
        return load(spec, ref_root=ref_root)
    try:
        served = origin(spec) == origin(options.url)
    except ValueError as error:
        raise SpecError(f"Not a file name or URL: {error}.") from None
    if served:
        headers = {**(basic(*options.auth).headers if options.auth else {}), **options.headers}
        return load(spec, ref_root=ref_root, headers=headers, transport=client.transport)
    with Network(spec, replace(options, client_cert=None, client_key=None)) as transport:
        return load(spec, ref_root=ref_root, transport=transport)


def _discover(options: "Options", client: "Client", ref_root: str | None) -> "Spec":
    own = getattr(options.app.app, "openapi_url", None)
    telling = None
    for path in dict.fromkeys((own if isinstance(own, str) else USUAL_SPEC_PATHS[0], *USUAL_SPEC_PATHS)):
        try:
            return _load("/".join(options.url.split("/")[:3]) + path, options, client, ref_root)
        except SpecError as error:
            telling = telling or (None if "answered 404" in str(error) else error)
    raise ConfigError(
        "The application serves no spec at the usual paths. Give a file, or its path on the application."
        + (
            f" {telling} If it insists on a host or on HTTPS, give that address with --url."
            if telling
            else ""
        )
    )
