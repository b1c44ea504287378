"""Replies on disk, one file each, named by a digest of the request. Prompts are not stored."""

import hashlib
import json
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from assay.model.completions import Completion

# Part of the path. Raise it when the entries, or what their key covers, change.
VERSION = 1


class Cache:
    """A damaged entry is a miss, and a folder that cannot be written costs only speed."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / f"model-v{VERSION}"

    def get(self, request: Any) -> Completion | None:
        with suppress(OSError, ValueError):
            match json.loads(self._path(request).read_bytes()):
                case {"text": str(text), "cut_short": bool(cut_short)}:
                    return Completion(text, cut_short)
        return None

    def put(self, request: Any, completion: Completion) -> None:
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            # Renaming keeps a half-written entry from other processes.
            with tempfile.NamedTemporaryFile("w", dir=self._folder, suffix=".part", delete=False) as file:
                json.dump({"text": completion.text, "cut_short": completion.cut_short}, file)
            Path(file.name).replace(self._path(request))

    def _path(self, request: Any) -> Path:
        return (
            self._folder / f"{hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()}.json"
        )
