"""Where Assay keeps things between runs."""

import os
from pathlib import Path


def cache_folder() -> Path:
    if chosen := os.environ.get("ASSAY_CACHE_DIR"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "assay"
