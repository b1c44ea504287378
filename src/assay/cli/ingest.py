"""`assay ingest`: read documents into a library."""

import json
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from assay.cli.library import LibraryOption, counted, location
from assay.cli.options import AsJson, ConfigFile, Verbose, read_settings
from assay.cli.terminal import console, printable, show, warn
from assay.errors import AssayError

if TYPE_CHECKING:
    from assay.ask.ingest import Reading

LISTED = 20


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
    from assay.ask.ingest import files_in, read_file
    from assay.ask.profile import load_profile
    from assay.ask.store import open_library
    from assay.joins.reference import is_spec, read_spec, specs_in

    settings = read_settings(config)
    library, chosen = location(where, settings), profile or settings.get("profile")
    wanted = load_profile(chosen) if chosen else None
    if "://" in library or Path(library).exists():
        open_library(library).close()  # To fail now, and not after a long read.
    model = open_embedder(embedder or DEFAULT_EMBEDDER) if dense or embedder else None
    files, readings = list(dict.fromkeys([*files_in(paths), *specs_in(paths)])), []
    with console(stderr=True).status("Reading") as status:
        for number, file in enumerate(files, 1):
            status.update(printable(f"Reading {number:,} of {len(files):,}: {file.name}").replace("[", "\\["))
            readings.append(
                read_spec(file, model) if is_spec(file) else read_file(file, profile=wanted, embedder=model)
            )
        uploads = [reading.upload for reading in readings if reading.upload]
        replaced: set[str] = set()
        if uploads:
            status.update("Writing the library")
            with closing(open_library(library, create=True)) as store:
                replaced = {source.id for source in store.catalog().sources}
                store.replace(uploads)
    for reading in readings:
        for reason in reading.skipped[: None if verbose else LISTED]:
            warn(f"Skipped {'part of ' * bool(reading.upload)}{reading.path}: {reason}")
        if len(reading.skipped) > LISTED and not verbose:
            warn(f"Skipped {len(reading.skipped) - LISTED:,} more parts of {reading.path}; -v lists them.")
    if as_json:
        json.dump({"files": [_as_data(reading, replaced) for reading in readings]}, sys.stdout)
        print()
    if not uploads:
        raise AssayError("Nothing could be read, so the library is unchanged.")
    if not as_json:
        show(_summary(readings, replaced, library, verbose))


def _entities(reading: "Reading") -> list[str]:
    return (
        list(dict.fromkeys(record.entry.entity for record in reading.upload.records))
        if reading.upload
        else []
    )


def _as_data(reading: "Reading", replaced: set[str]) -> dict[str, object]:
    source = reading.upload.source if reading.upload else None
    return {
        "path": str(reading.path),
        "profile": source and source.profile,
        "replaced": source is not None and source.id in replaced,
        "entities": _entities(reading),
        "sections": reading.sections,
        "passages": source.passages if source else 0,
        "quarantined": source.quarantined if source else 0,
        "facets": dict(sorted(reading.facets.items())),
        "skipped": reading.skipped,
    }


def _summary(
    readings: list["Reading"], replaced: set[str], library: str, verbose: bool
) -> list[tuple[str, str]]:
    read = [(reading, reading.upload.source) for reading in readings if reading.upload]
    lines = []
    for reading, source in read[: None if verbose else LISTED]:
        names = _entities(reading)
        more = f" and {len(names) - 5:,} more" if len(names) > 5 and not verbose else ""
        notes = f"{source.profile} profile" + ", replaced" * (source.id in replaced)
        lines.append((f"{reading.path.name} ({notes}): {', '.join(names[:5] if more else names)}{more}", ""))
    if len(read) > LISTED and not verbose:
        lines.append((f"and {counted(len(read) - LISTED, 'more file')}; -v lists them", "dim"))
    facets = sum((reading.facets for reading, _ in read), Counter())
    if facets:
        common = facets.most_common(None if verbose else 8)
        lines.append(
            ("Documents with each facet: " + ", ".join(f"{name} {count:,}" for name, count in common), "dim")
        )
    totals = [
        counted(len({name for reading, _ in read for name in _entities(reading)}), "entity"),
        counted(sum(reading.sections for reading, _ in read), "section"),
        counted(sum(source.passages for _, source in read), "passage"),
    ]
    # A URL may hold a password.
    target = "the PostgreSQL library" if "://" in library else library
    lines.append((f"Read {counted(len(read), 'file')} into {target}: {', '.join(totals)}.", "bold"))
    if quarantined := sum(source.quarantined for _, source in read):
        lines.append((f"Tables and pages quarantined, and never quoted: {quarantined:,}.", "yellow"))
    if skipped := len(readings) - len(read):
        lines.append((f"Skipped {counted(skipped, 'file')}.", "yellow"))
    return lines
