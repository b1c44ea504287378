"""What the dosing rules say in their own words."""

from collections.abc import Iterable
from pathlib import Path

from assay.ask.answer.wording import Wording

say = Wording(Path(__file__).with_suffix(".toml"))


def quoted(phrases: Iterable[str]) -> str:
    return ", ".join(f"“{phrase}”" for phrase in list(dict.fromkeys(phrases))[:5])
