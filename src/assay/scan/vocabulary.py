"""The words and name patterns that the scanner's heuristics go by. They stand in `vocabulary.toml`."""

import re
import tomllib
from pathlib import Path

_ENTRIES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
WORDS: dict[str, frozenset[str]] = {name: frozenset(text.split()) for name, text in _ENTRIES["words"].items()}


def pattern(name: str) -> re.Pattern[str]:
    return re.compile(_ENTRIES["patterns"][name], re.VERBOSE)
