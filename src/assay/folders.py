"""Where Assay keeps things between runs, and where a project starts."""

import os
from pathlib import Path


def cache_folder() -> Path:
    if chosen := os.environ.get("ASSAY_CACHE_DIR"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "assay"


def repository_of(folder: Path) -> Path | None:
    """The root of the git repository that a folder is in."""
    return next((parent for parent in (folder, *folder.parents) if (parent / ".git").exists()), None)
