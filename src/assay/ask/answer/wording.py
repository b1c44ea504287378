"""Everything that Assay says in its own words, in English and Vietnamese."""

import tomllib
from pathlib import Path

from assay.ask.answers import Language

_WORDING: dict[str, dict[str, str]] = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


def say(key: str, language: Language, **values: str) -> str:
    return _WORDING[key][language].format(**values)
