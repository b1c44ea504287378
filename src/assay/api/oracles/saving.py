"""Writing the oracle file."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from assay.api.oracles.oracle import Oracle
from assay.api.oracles.saved import KEYS, VERSION
from assay.errors import ConfigError

_HEADER = """\
# Oracles for `--oracles FILE`. Set `enabled: false` to switch one off; deleting it only undoes your edit.
# An entry with just an `id` and `enabled: false` switches it off in every operation.
# Change `predicate` or `tier` to edit one. `constraint` is a reading aid, and is ignored.
"""


class _Dumper(yaml.CSafeDumper):
    """PyYAML writes YAML 1.1, in which `1e3` is text, and Assay reads 1.2, in which it is a number."""


_Dumper.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+.\d][\w.+-]*$"), list("-+.0123456789")
)


def save(path: Path, oracles: Iterable[Oracle]) -> int:
    """Write YAML, or JSON if the name says so. What schema validation enforces is left out."""
    keys = (*KEYS[:4], "constraint", *KEYS[4:])
    rows = [oracle.to_data() for oracle in oracles if oracle.claim.source != "schema"]
    text = json.dumps(
        {"version": VERSION, "oracles": [{key: row[key] for key in keys} for row in rows]}, indent=2
    )
    try:
        if path.suffix.lower() != ".json":
            options: dict[str, Any] = {"sort_keys": False, "default_flow_style": None, "allow_unicode": True}
            text = _HEADER + yaml.dump(json.loads(text), Dumper=_Dumper, width=110, **options)
        path.write_text(text.rstrip() + "\n", encoding="utf-8")
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}.") from None
    except UnicodeEncodeError:
        raise ConfigError(f"{path}: the spec holds text that YAML cannot. Save to a .json file.") from None
    return len(rows)
