"""`assay ingest`: read documents into a library."""

import json
import os
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from assay.cli.library import LibraryOption, location
from assay.cli.options import AsJson, ConfigFile, Verbose, read_settings
from assay.cli.terminal import console, printable, show, warn
from assay.errors import AssayError
from assay.wording import counted


def ingest(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files, or folders of them.")],
    where: LibraryOption = None,
    profile: Annotated[
        str | None,
        typer.Option(
            metavar="NAME_OR_FILE", help="drugs, general or your own. Picked for each file if not given."
        ),
    ] = None,
    dense: Annotated[
        bool, typer.Option("--dense", help="Also index by meaning. Needs the `dense` extra.")
    ] = False,
    embedder: Annotated[str | None, typer.Option(metavar="NAME", help="The model for --dense.")] = None,
    as_json: AsJson = False,
    verbose: Verbose = False,
    config: ConfigFile = None,
) -> None:
    """Read PDF, SPL, openFDA JSON, Markdown, HTML, DOCX, text, JSON Lines or OpenAPI into a library."""
    from assay.ask.dense import DEFAULT_EMBEDDER, open_embedder
    from assay.ask.ingest import Reading, read_file
    from assay.ask.ingest.folders import Listing
    from assay.ask.profile import load_profile
    from assay.ask.store import Source, open_library
    from assay.cli.ingest_report import Report
    from assay.joins.reference import is_spec, read_spec

    settings = read_settings(config)
    library, chosen = location(where, settings), profile or settings.get("profile")
    wanted = load_profile(chosen) if chosen else None
    before: Sequence[Source] = []
    if "://" in library or Path(library).exists():
        with closing(open_library(library)) as store:  # To fail now, and not after a long read.
            before = store.catalog().sources
    model = open_embedder(embedder or DEFAULT_EMBEDDER) if dense or embedder else None
    listing = Listing(paths)
    own = {os.path.realpath(library + suffix) for suffix in ("", "-wal", "-shm")}
    files = [file for file in listing.files if os.path.realpath(file) not in own]
    readings = [Reading(folder, skipped=[cause]) for folder, cause in listing.unlisted.items()]
    with console(stderr=True).status("Reading") as status:
        for number, file in enumerate(files, 1):
            status.update(printable(f"Reading {number:,} of {len(files):,}: {file.name}").replace("[", "\\["))
            readings.append(
                read_spec(file, model) if is_spec(file) else read_file(file, profile=wanted, embedder=model)
            )
        if uploads := [reading.upload for reading in readings if reading.upload]:
            status.update("Writing the library")
            with closing(open_library(library, create=True)) as store:
                store.replace(uploads, listing.is_gone)
    gone = list(filter(listing.is_gone, before))
    report = Report(readings, {source.id for source in before}, gone if uploads else [], verbose)
    for line in report.warnings():
        warn(line)
    if as_json:
        print(json.dumps(report.as_data()))
    if not uploads:
        left = f" It still holds {counted(len(gone), 'file')} from there; see `assay library remove`." * bool(
            gone
        )
        raise AssayError(f"Nothing could be read, so the library is unchanged.{left}")
    if not as_json:
        show(report.summary(library))
