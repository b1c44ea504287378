"""The shop as a folder of its own, to run, scan and patch."""

import re
from pathlib import Path

from assay.errors import AssayError

FILES = ("faults.py", "inputs.py", "server.py", "shop.py", "store.py", "openapi.yaml")


def copy(folder: Path) -> list[Path]:
    """Write the shop's source and spec. `python FOLDER/server.py --port N` runs it, and prints its URL."""
    targets = [folder / name for name in FILES]
    try:
        if taken := [str(target) for target in targets if target.exists() or target.is_symlink()]:
            raise AssayError(f"The shop would overwrite {', '.join(taken)}. Choose another folder.")
        folder.mkdir(parents=True, exist_ok=True)
        for target in targets:
            text = Path(__file__).with_name(target.name).read_text(encoding="utf-8")
            # A script is in no package, so it imports its neighbours by their bare names.
            target.write_text(re.sub(r"(?m)^from \. |(?<=^from )\.", "", text), encoding="utf-8")
    except OSError as error:
        raise AssayError(f"{error.filename}: {error.strerror}.") from None
    return targets
