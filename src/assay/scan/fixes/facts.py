"""What the templates know of calls, drivers and programs. It is kept in facts.toml."""

import tomllib
from importlib.resources import files
from typing import Any

from assay.scan.vocabulary import WORDS

FACTS: dict[str, Any] = tomllib.loads(files(__package__).joinpath("facts.toml").read_text("utf-8"))

__all__ = ["FACTS", "WORDS"]
