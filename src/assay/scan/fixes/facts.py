"""What the templates know of drivers, programs and names. It is kept in facts.toml."""

import tomllib
from importlib.resources import files
from typing import Any

FACTS: dict[str, Any] = tomllib.loads(files(__package__).joinpath("facts.toml").read_text("utf-8"))
WORDS: dict[str, frozenset[str]] = {name: frozenset(words.split()) for name, words in FACTS["words"].items()}
