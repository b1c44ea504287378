"""What `assay ingest` tells of the files that it read, skipped and removed."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass

from assay.ask.ingest import Reading
from assay.ask.ingest.folders import source_id
from assay.ask.ingest.formats import READERS
from assay.ask.store import Source
from assay.wording import counted

LISTED = 20
NAMED = 5  # entities of a file


def _entities(reading: Reading) -> list[str]:
    records = reading.upload.records if reading.upload else []
    return list(dict.fromkeys(record.entry.entity for record in records))


@dataclass
class Report:
    readings: list[Reading]
    before: set[str]  # the ids of the sources that the library held
    removed: list[Source]
    verbose: bool

    def _was_held(self, reading: Reading) -> bool:
        return source_id(os.path.realpath(reading.path)) in self.before

    def as_data(self) -> dict[str, object]:
        return {
            "files": list(map(self._file, self.readings)),
            "removed": [source.path for source in self.removed],
        }

    def _file(self, reading: Reading) -> dict[str, object]:
        source, characters = reading.upload.source if reading.upload else None, reading.characters
        return {
            "path": str(reading.path),
            "profile": source and source.profile,
            "replaced": source is not None and self._was_held(reading),
            "stale": source is None and self._was_held(reading),
            "entities": _entities(reading),
            "sections": reading.sections,
            "passages": source.passages if source else 0,
            "quarantined": source.quarantined if source else 0,
            "characters": characters and asdict(characters),
            "facets": dict(sorted(reading.facets.items())),
            "skipped": reading.skipped,
        }

    def warnings(self) -> Iterator[str]:
        for reading in self.readings:
            for reason in reading.skipped[: None if self.verbose else LISTED]:
                yield f"Skipped {'part of ' * bool(reading.upload)}{reading.path}: {reason}"
            if len(reading.skipped) > LISTED and not self.verbose:
                more = len(reading.skipped) - LISTED
                yield f"Skipped {more:,} more parts of {reading.path}; -v lists them."
            if not reading.upload and self._was_held(reading):
                advice = "`assay library remove` takes it out"
                yield f"The library still answers from the earlier {reading.path}; {advice}."
            if reading.upload and reading.characters and reading.characters.unaccounted > 0:
                lost = counted(reading.characters.unaccounted, "character")
                yield f"{lost} of {reading.path} got lost or changed in reading."
        if any(
            not reading.upload and reading.path.suffix.lower() not in READERS for reading in self.readings
        ):
            yield f"Assay reads {', '.join(READERS)} and OpenAPI files."

    def summary(self, library: str) -> Iterator[tuple[str, str]]:
        read = [(reading, reading.upload.source) for reading in self.readings if reading.upload]
        namesakes = Counter(reading.path.name for reading, _ in read)
        for reading, source in read[: None if self.verbose else LISTED]:
            names = _entities(reading)
            more = f" and {len(names) - NAMED:,} more" if len(names) > NAMED and not self.verbose else ""
            notes = f"{source.profile} profile" + ", replaced" * self._was_held(reading)
            file = reading.path.name if namesakes[reading.path.name] == 1 else reading.path
            yield f"{file} ({notes}): {', '.join(names[:NAMED] if more else names)}{more}", ""
        if len(read) > LISTED and not self.verbose:
            yield f"and {counted(len(read) - LISTED, 'more file')}; -v lists them", "dim"
        yield from (
            (f"Removed {source.path}, which is no longer in its folder.", "yellow") for source in self.removed
        )
        if facets := sum((reading.facets for reading, _ in read), Counter()):
            common = facets.most_common(None if self.verbose else 8)
            yield (
                "Documents with each facet: " + ", ".join(f"{name} {count:,}" for name, count in common),
                "dim",
            )
        yield from self._characters()
        totals = [
            counted(len({name for reading, _ in read for name in _entities(reading)}), "entity"),
            counted(sum(reading.sections for reading, _ in read), "section"),
            counted(sum(source.passages for _, source in read), "passage"),
        ]
        target = "the PostgreSQL library" if "://" in library else library  # A URL may hold a password.
        yield f"Read {counted(len(read), 'file')} into {target}: {', '.join(totals)}.", "bold"
        if quarantined := sum(source.quarantined for _, source in read):
            yield f"Tables and pages quarantined, and never quoted: {quarantined:,}.", "yellow"
        if skipped := len(self.readings) - len(read):
            yield f"Skipped {counted(skipped, 'file')}.", "yellow"

    def _characters(self) -> Iterator[tuple[str, str]]:
        counts = [reading.characters for reading in self.readings if reading.upload and reading.characters]
        dropped = sum((Counter(count.dropped) for count in counts), Counter())
        if counts:
            kept, quarantined = (
                sum(count.kept for count in counts),
                sum(count.quarantined for count in counts),
            )
            yield (
                f"Characters: {kept:,} kept, {quarantined:,} quarantined, {dropped.total():,} dropped.",
                "dim",
            )
        for reason, size in dropped.most_common() if self.verbose else ():
            yield f"  {size:,} dropped as {reason}", "dim"
