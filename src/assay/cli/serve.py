"""`assay serve`: the chat page and the HTTP API."""

import os
from contextlib import closing
from typing import Annotated

import typer

from assay.cli import model_options
from assay.cli.library import LibraryOption, location
from assay.cli.options import ConfigFile, read_settings
from assay.cli.terminal import warn
from assay.wording import counted


def serve(
    where: LibraryOption = None,
    host: Annotated[
        str | None,
        typer.Option(metavar="H", help="Any but loopback needs ASSAY_SERVE_KEY.  [default: 127.0.0.1]"),
    ] = None,
    port: Annotated[
        int | None, typer.Option(metavar="N", help="0 takes a free one.  [default: 8000]")
    ] = None,
    workers: Annotated[int | None, typer.Option(metavar="N", help="Processes.  [default: 1]")] = None,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A name by which this server is reached.")
    ] = None,
    trust_proxy: Annotated[
        list[str] | None,
        typer.Option(metavar="ADDRESS", help="Believe X-Forwarded-For from this address or network."),
    ] = None,
    rate: Annotated[
        float | None, typer.Option(metavar="N", help="Requests a second from one address.  [default: 200]")
    ] = None,
    keep_traces: Annotated[
        int | None, typer.Option(metavar="N", help="Delete all but the newest traces.  [default: 10000]")
    ] = None,
    trace_days: Annotated[
        float | None, typer.Option(metavar="N", help="Delete traces older than this.  [default: 14]")
    ] = None,
    reranker: Annotated[
        str | None, typer.Option(metavar="NAME", help="A cross-encoder, as for `assay ask`.")
    ] = None,
    config: ConfigFile = None,
    model_name: model_options.ModelName = None,
    model_url: model_options.ModelUrl = None,
    model_calls: Annotated[
        int, typer.Option(min=0, metavar="N", help="The most calls that a worker makes in a minute.")
    ] = model_options.DEFAULT_CALLS,
    model_timeout: model_options.ModelTimeout = model_options.DEFAULT_TIMEOUT,
) -> None:
    """Serve a library's answers, with a chat page."""
    from assay.ask.dense import open_embedder, open_reranker
    from assay.ask.store import open_library
    from assay.server import running
    from assay.server.settings import KEY_VARIABLE, ModelSettings, Settings, read_options

    file = read_settings(config)
    given = {
        "host": host,
        "port": port,
        "workers": workers,
        "allow_host": allow_host,
        "trust_proxy": trust_proxy,
        "rate": rate,
        "keep_traces": keep_traces,
        "trace_days": trace_days,
    }
    options = read_options(file.get("serve", {}), file.get("path"), given)
    name, model = model_name or (file.get("model") if model_url else None), None
    # Opened here only to be checked. Each worker opens its own.
    if model_options.open_model(name, model_url) and name and model_url:
        key = _secret("ASSAY_MODEL_KEY")
        model = ModelSettings(name=name, url=model_url, key=key, calls=model_calls, timeout=model_timeout)
    settings = Settings(
        **options.model_dump(),
        library=location(where, file),
        key=_secret(KEY_VARIABLE),
        model=model,
        reranker=reranker,
    )
    with closing(open_library(settings.library)) as store:
        catalog = store.catalog()
    # Fetched now, once for all workers, so that a missing one is told here and not to the first asker.
    for embedder in {source.embedder for source in catalog.sources if source.embedder}:
        open_embedder(embedder)
    if reranker:
        open_reranker(reranker)
    documents = len(catalog.entries)
    with running.listen(settings.host, settings.port) as listener:
        keyed = f", to callers with the key in {KEY_VARIABLE}" if settings.key else ""
        warn(f"Serving {counted(documents, 'document')} at {running.address(listener)}{keyed}. Ctrl-C stops.")
        if not documents:
            warn("The library is empty. Add to it with `assay ingest`; the server needs no restart.")
        running.serve(settings, listener)


def _secret(variable: str) -> str | None:
    return os.environ.get(variable, "").strip() or None
