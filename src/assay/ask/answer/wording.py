"""Everything that Assay says in its own words, in English and Vietnamese."""

import tomllib
from pathlib import Path

from assay.ask.answers import Language


class Wording:
    def __init__(self, path: Path) -> None:
        self._texts: dict[str, dict[str, str]] = tomllib.loads(path.read_text("utf-8"))

    def __call__(self, key: str, language: Language, **values: str) -> str:
        return self._texts[key][language].format(**values)


say = Wording(Path(__file__).with_suffix(".toml"))
