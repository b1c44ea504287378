"""Zip files as DailyMed and openFDA serve them. DailyMed's bulk files hold a zip for each label."""

from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

from assay.ask.documents import Part, Skipped
from assay.ask.errors import Unreadable
from assay.ask.readers import Reader
from assay.ask.readers.files import MAX_BYTES, MAX_RATIO, open_zip, unpack

# A label refers to these, and is quarantined there if one may be a table.
_PICTURES = (".jpg", ".jpeg", ".png", ".gif")


def read_zip(content: bytes, readers: Mapping[str, Reader]) -> Iterator[Part]:
    room = min(4 * MAX_BYTES, MAX_RATIO * len(content) + 2**23)

    def members(packed: bytes, nested: bool) -> Iterator[Part]:
        nonlocal room
        with open_zip(packed) as archive:
            if (room := room - sum(member.file_size for member in archive.infolist())) < 0:
                raise Unreadable("it unpacks to too much, like a zip bomb")
            for name in archive.namelist():
                suffix = PurePosixPath(name).suffix.lower()
                if suffix in _PICTURES or name.endswith("/") or name.startswith("__MACOSX/"):
                    continue
                try:
                    if suffix in readers:
                        yield from readers[suffix](unpack(archive, name))
                    elif suffix == ".zip" and not nested:
                        yield from members(unpack(archive, name), nested=True)
                    else:
                        yield Skipped(f"{name}: only XML and JSON are read from a zip; unpack it first")
                except Unreadable as error:
                    if room < 0:
                        raise
                    yield Skipped(f"{name}: {error}")

    return members(content, nested=False)
