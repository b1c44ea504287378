"""Which files an ingest reads, and which sources it finds to be gone."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from assay.ask.language.words import tidy
from assay.ask.store import Source

_HIDDEN = (".", "~$")  # The second opens the name of Word's lock file.


def source_id(path: Path | str) -> str:
    return hashlib.sha256(str(path).encode(errors="replace")).hexdigest()[:16]


class Listing:
    """The files that were named, and all but the hidden ones in the folders that were named."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self.unlisted: dict[Path, str] = {}  # folders that could not be listed, with the cause
        self._files: dict[str, Path] = {}
        self._folders: set[str] = set()
        self._roots: list[str] = []
        for path in paths:
            if path.is_dir():
                self._roots.append(_prefix(path))
                self._walk(path)
            else:
                self._add(path)

    @property
    def files(self) -> list[Path]:
        return list(self._files.values())

    def _add(self, file: Path) -> None:
        self._files.setdefault(source_id(os.path.realpath(file)), file)

    def _walk(self, root: Path) -> None:
        for folder, inner, names in os.walk(root, onerror=self._failed, followlinks=True):
            is_new = os.path.realpath(folder) not in self._folders
            self._folders.add(os.path.realpath(folder))
            inner[:] = sorted(name for name in inner if is_new and not name.startswith(_HIDDEN))
            for name in sorted(names):
                if not name.startswith(_HIDDEN):
                    self._add(Path(folder, name))

    def _failed(self, error: OSError) -> None:
        self.unlisted[Path(error.filename)] = (error.strerror or "it cannot be listed").lower()

    def is_gone(self, source: Source) -> bool:
        """It came from one of these folders, and is no longer there."""
        return (
            source.id not in self._files
            and source.path.startswith(tuple(self._roots))
            and not source.path.startswith(tuple(map(_prefix, self.unlisted)))
            and not os.path.lexists(source.path)
        )


def _prefix(folder: Path) -> str:
    return tidy(os.path.realpath(folder)).rstrip(os.sep) + os.sep
