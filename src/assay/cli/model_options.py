"""The options that every command with a model shares, and the model that they describe."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Annotated, Any

import typer

from assay.errors import ConfigError
from assay.folders import cache_folder

if TYPE_CHECKING:
    from assay.model import Model

DEFAULT_CALLS = 200
DEFAULT_TIMEOUT = 120.0

_PANEL = "Model (optional)"

ModelName = Annotated[
    str | None,
    typer.Option(
        "--model", envvar="ASSAY_MODEL", metavar="NAME", help="The model to ask.", rich_help_panel=_PANEL
    ),
]
ModelUrl = Annotated[
    str | None,
    typer.Option(
        "--model-url",
        envvar="ASSAY_MODEL_URL",
        metavar="URL",
        help="Its OpenAI-compatible endpoint. A key is read from ASSAY_MODEL_KEY.",
        rich_help_panel=_PANEL,
    ),
]
ModelCalls = Annotated[
    int,
    typer.Option("--model-calls", min=0, metavar="N", help="The most calls to make.", rich_help_panel=_PANEL),
]
ModelTimeout = Annotated[
    float,
    typer.Option(
        "--model-timeout",
        min=0.1,
        metavar="S",
        help="How long to wait for one reply.",
        rich_help_panel=_PANEL,
    ),
]
SingleCall = Annotated[
    bool,
    typer.Option(
        "--single-call", help="Observe and confirm oracles in one call, not two.", rich_help_panel=_PANEL
    ),
]


def chosen_name(name: str | None, url: str | None, settings: Mapping[str, Any]) -> str | None:
    """A configuration file's model counts only when the user has given its URL."""
    return name or (settings.get("model") if url else None)


def open_model(
    name: str | None,
    url: str | None,
    *,
    calls: int = DEFAULT_CALLS,
    timeout: float = DEFAULT_TIMEOUT,
    seconds: float | None = None,
    secrets: Iterable[str] = (),
) -> "Model | None":
    """None when no model is configured. `seconds` bounds all its use, from now."""
    if not name and not url:
        return None
    if not url:
        raise ConfigError("--model needs --model-url (or ASSAY_MODEL_URL): there is no default vendor.")
    if not name:
        raise ConfigError("--model-url needs --model (or ASSAY_MODEL).")
    from assay.model import Budget
    from assay.model.cache import Cache
    from assay.model.client import Endpoint

    key = os.environ.get("ASSAY_MODEL_KEY", "").strip() or None
    model = Endpoint(
        name, url, key=key, budget=Budget(calls, seconds), cache=Cache(cache_folder()), timeout=timeout
    )
    model.hide(*secrets)
    return model
