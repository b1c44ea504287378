"""Options that several commands share, and how they combine with the configuration file."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from assay.errors import ConfigError

if TYPE_CHECKING:
    from assay.api.options import Options

SpecArgument = Annotated[str, typer.Argument(metavar="SPEC", help="An OpenAPI file or URL.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else, on standard output.")]
Verbose = Annotated[bool, typer.Option("--verbose", "-v", help="Shorten no list in the summary.")]
RefRoot = Annotated[
    str | None, typer.Option(metavar="DIR|URL", help="Another folder or origin that a $ref may reach.")
]
ConfigFile = Annotated[
    Path | None, typer.Option("--config", metavar="FILE", help="Instead of assay.toml or pyproject.toml.")
]
Url = Annotated[str | None, typer.Option("--url", metavar="URL", help="The API's base address.")]
Headers = Annotated[
    list[str] | None, typer.Option("--header", "-H", metavar="'NAME: VALUE'", help="Send with every request.")
]
OtherHeaders = Annotated[
    list[str] | None,
    typer.Option(
        "--other-header", metavar="'NAME: VALUE'", help="A second user's credentials, for access checks."
    ),
]
Baseline = Annotated[
    Path | None, typer.Option(metavar="REPORT.json", help="Fail only on what it does not have.")
]
Auth = Annotated[
    str | None,
    typer.Option(
        metavar="USER:PASSWORD", envvar="ASSAY_AUTH", help="For basic authentication or the spec's login."
    ),
]
Include = Annotated[list[str] | None, typer.Option(metavar="RE", help="Only paths that match.")]
Exclude = Annotated[list[str] | None, typer.Option(metavar="RE", help="No paths that match.")]
IncludeTag = Annotated[list[str] | None, typer.Option(metavar="TAG", help="Only operations with this tag.")]
ExcludeTag = Annotated[list[str] | None, typer.Option(metavar="TAG", help="No operations with this tag.")]
IncludeMethod = Annotated[
    list[str] | None, typer.Option(metavar="METHOD", help="Only operations with this method.")
]
ExcludeMethod = Annotated[
    list[str] | None, typer.Option(metavar="METHOD", help="No operations with this method.")
]
IncludeId = Annotated[
    list[str] | None, typer.Option(metavar="ID", help="Only operations with this operationId.")
]
ExcludeId = Annotated[
    list[str] | None, typer.Option(metavar="ID", help="No operations with this operationId.")
]
ReadOnly = Annotated[bool, typer.Option("--read-only", help="Send reads and the login, and nothing else.")]
Disposable = Annotated[
    bool, typer.Option("--disposable", help="The server is throwaway: send what would be withheld, too.")
]


def read_settings(path: Path | None) -> dict[str, Any]:
    """The configuration as a mapping of what it sets; empty if there is none."""
    if path is None:
        project = Path("pyproject.toml")
        if Path("assay.toml").is_file():
            path = Path("assay.toml")
        elif project.is_file() and b"tool.assay" in project.read_bytes():
            path = project
        else:
            return {}
    from assay.cli.config import read_config

    return read_config(path)


def run_options(
    settings: Mapping[str, Any],
    url: str | None,
    headers: Sequence[str] | None,
    auth: str | None,
    other_headers: Sequence[str] | None = None,
    **given: Any,
) -> "Options":
    """The command line wins over the file."""
    from assay.api.http.client import merge_headers
    from assay.api.options import Options
    from assay.cli.variables import expand

    secrets = list(settings.get("secrets", ()))
    # Reports name the server, so its address is no secret.
    chosen: dict[str, Any] = {
        key: expand(value, [] if key == "url" else secrets)
        for key, value in settings.items()
        if key in Options.__dataclass_fields__ and key != "secrets"
    }
    chosen["secrets"] = secrets
    chosen |= {key: value for key, value in given.items() if value is not None}
    in_process = given.get("app") is not None
    if not (url := url or ("" if in_process else chosen.get("url"))) and not in_process:
        raise ConfigError("Give the API's address with --url. The spec's `servers` are never used.")
    for key, lines in (("headers", headers or ()), ("other_headers", other_headers or ())):
        if any(":" not in line for line in lines):
            raise ConfigError("A header is written -H 'Name: value'.")
        typed = {name.strip(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
        chosen[key] = merge_headers(chosen.get(key, {}), typed)
    if (auth := auth or chosen.get("auth")) and ":" not in auth:
        raise ConfigError("--auth is written USER:PASSWORD.")
    chosen |= {"url": url, "auth": tuple(auth.split(":", 1)) if auth else None}
    return Options(**chosen)


def credentials_from_environment(names: Sequence[str], settings: Mapping[str, Any]) -> dict[str, Any]:
    """Options from the variables that curl lines use. `names` are headers, and "?name" query parameters."""
    from assay.api.report.calls import variable

    def given(identity: str) -> dict[str, str]:
        return {name: value for name in names if (value := os.environ.get(variable(name, identity)))}

    def headers(identity: str) -> dict[str, str]:
        return {name: value for name, value in given(identity).items() if not name.startswith("?")}

    key = next((value for name, value in given("user").items() if name.startswith("?")), None)
    return {
        "headers": {**settings.get("headers", {}), **headers("user")},
        "other_headers": {**settings.get("other_headers", {}), **headers("other")},
        **({"api_key": key} if key else {}),
    }
