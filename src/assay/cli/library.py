"""`assay library`: see and remove what has been ingested."""

import json
import os
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

import typer

from assay.cli.options import AsJson, ConfigFile, read_settings
from assay.cli.terminal import show
from assay.errors import ConfigError
from assay.wording import counted

LibraryOption = Annotated[
    str | None,
    typer.Option(
        "--library",
        envvar="ASSAY_LIBRARY",
        metavar="FILE_OR_URL",
        help="An SQLite file or a postgresql:// URL.  [default: assay-library.db]",
    ),
]

library = typer.Typer(help="List or remove the documents in a library.", no_args_is_help=True)


def location(given: str | None, settings: Mapping[str, Any]) -> str:
    from assay.ask.store import DEFAULT_LIBRARY

    return given or settings.get("library") or DEFAULT_LIBRARY


@library.command("list")
def list_sources(
    where: LibraryOption = None,
    entities: Annotated[bool, typer.Option("--entities", help="Name every entity.")] = False,
    as_json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """List the files in a library, with the entities found in each."""
    from assay.ask.documents import VERSION
    from assay.ask.store import open_library

    with closing(open_library(location(where, read_settings(config)))) as store:
        catalog = store.catalog()
    names: dict[str, dict[str, None]] = {source.id: {} for source in catalog.sources}
    for entry in catalog.entries:
        names[entry.source][entry.entity] = None
    if as_json:
        sources = [
            {key: value for key, value in vars(source).items() if key != "profile_text"}
            | {"entities": list(names[source.id])}
            for source in catalog.sources
        ]
        print(json.dumps({"revision": catalog.revision, "sources": sources}))
        return
    lines, outdated = [], {entry.source for entry in catalog.entries if entry.version < VERSION}
    for source in catalog.sources:
        found, passages = list(names[source.id]), counted(source.passages, "passage")
        more = "" if entities or len(found) <= 8 else f" and {len(found) - 8:,} more"
        lines += [
            (source.path, "bold"),
            (
                f"  {source.profile} profile, {passages}, {source.quarantined:,} quarantined"
                + ", read by an earlier Assay: ingest it again" * (source.id in outdated),
                "dim",
            ),
            (f"  {', '.join(found[:8] if more else found)}{more}", ""),
        ]
    show(lines or [("The library is empty.", "")])


@library.command()
def remove(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Its path or its name, as listed.")],
    where: LibraryOption = None,
    config: ConfigFile = None,
) -> None:
    """Take files out of a library. The files themselves are not touched."""
    from assay.ask.store import open_library

    with closing(open_library(location(where, read_settings(config)))) as store:
        sources, chosen = store.catalog().sources, {}
        for file in files:
            exact = [
                source
                for source in sources
                if source.path in (file, os.path.realpath(file)) or source.id == file
            ]
            named = exact or [source for source in sources if Path(source.path).name == file]
            if not named:
                raise ConfigError(
                    f"{file} is not in the library, so nothing was removed. See `assay library list`."
                )
            if len(named) > 1:
                raise ConfigError(
                    f"Several files are called {file}: {', '.join(s.path for s in named)}. Give the path."
                )
            chosen[named[0].id] = named[0]
        store.remove(chosen)
    show(
        (f"Removed {source.path} ({counted(source.documents, 'document')}).", "")
        for source in chosen.values()
    )
