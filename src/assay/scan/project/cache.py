"""What earlier scans worked out, as one JSON file for each set of paths and options."""

import json
import os
import sys
import zlib
from contextlib import suppress
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import Any, TypedDict

import tree_sitter_python

from assay.folders import cache_folder
from assay.scan.syntax.outline import Outline

# Part of the path. Raise it when the layout changes. Any other change to the scanner is seen by `_stamp`.
VERSION = 1
KEPT_SCANS = 40


class FileEntry(TypedDict, total=False):
    digest: str
    problem: str  # why it has no outline
    problem_line: int
    outline: Outline
    run: str  # differs whenever the file is analysed again
    hits: list[Any]
    routes: list[Any]
    writes: list[Any]
    refuted: list[str]
    entered: list[str]
    leads: list[str]
    problems: list[tuple[str, bool]]
    active: list[str]
    reads: str  # see `short`


class Saved(TypedDict):
    files: dict[str, FileEntry]
    shared: dict[str, str]  # digests of what belongs to no one file
    fixes: dict[str, Any]


def digest(data: bytes) -> str:
    return blake2b(data, digest_size=16).hexdigest()


@cache
def short(key: str) -> str:
    return blake2b(key.encode(errors="replace"), digest_size=6).hexdigest()


def _stamp() -> bytes:
    """Of the scanner itself, so that no result outlives the code that made it."""
    files = sorted(path for path in Path(__file__).parents[1].rglob("*") if path.suffix in (".py", ".toml"))
    code = b"".join(path.read_bytes() for path in files)
    grammar = Path(tree_sitter_python.__file__).stat()
    return code + f"{sys.version} {grammar.st_mtime_ns}".encode()


class Cache:
    """A damaged file is a miss, and a folder that cannot be written costs only speed."""

    def __init__(self, identity: object) -> None:
        self._folder = cache_folder() / f"scan-v{VERSION}"
        self._path = self._folder / f"{digest(ascii(identity).encode() + _stamp())}.json"

    def load(self) -> Saved:
        with suppress(OSError):
            checksum, _, content = self._path.read_bytes().partition(b"\n")
            if checksum == b"%d" % zlib.crc32(content) and content:
                saved: Saved = json.loads(content)
                return saved
        return Saved(files={}, shared={}, fixes={})

    def save(self, saved: Saved) -> None:
        content = json.dumps(saved, separators=(",", ":"), check_circular=False).encode()
        with suppress(OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            part = self._path.with_suffix(f".{os.urandom(4).hex()}.part")
            part.write_bytes(b"%d\n" % zlib.crc32(content) + content)
            part.replace(self._path)
            for old in sorted(self._folder.iterdir(), key=lambda path: -path.stat().st_mtime)[KEPT_SCANS:]:
                old.unlink()
