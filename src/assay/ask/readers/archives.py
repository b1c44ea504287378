"""Zip files as DailyMed and openFDA serve them. DailyMed's bulk files hold a zip for each label."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from assay.ask.documents import Draft, Skipped
from assay.ask.errors import Unreadable
from assay.ask.readers.files import MAX_BYTES, MAX_RATIO, open_zip, unpack
from assay.ask.readers.records import read_json, read_json_lines
from assay.ask.readers.spl import read_spl

_READERS = {".xml": read_spl, ".json": read_json, ".jsonl": read_json_lines}
_IGNORED = ("", ".jpg", ".jpeg", ".png", ".gif")


def read_zip(content: bytes) -> Iterator[Draft | Skipped]:
    room = min(4 * MAX_BYTES, MAX_RATIO * len(content) + 2**23)

    def members(packed: bytes, nested: bool) -> Iterator[Draft | Skipped]:
        nonlocal room
        with open_zip(packed) as archive:
            if (room := room - sum(member.file_size for member in archive.infolist())) < 0:
                raise Unreadable("it unpacks to too much, like a zip bomb")
            for name in archive.namelist():
                suffix = PurePosixPath(name).suffix.lower()
                if suffix in _IGNORED or name.startswith("__MACOSX/"):
                    continue
                try:
                    if suffix in _READERS:
                        yield from _READERS[suffix](unpack(archive, name))
                    elif suffix == ".zip" and not nested:
                        yield from members(unpack(archive, name), nested=True)
                    else:
                        yield Skipped(f"{name}: only XML and JSON are read from a zip; unpack it first")
                except Unreadable as error:
                    if room < 0:
                        raise
                    yield Skipped(f"{name}: {error}")

    return members(content, nested=False)
