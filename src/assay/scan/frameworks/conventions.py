"""The functions that a framework calls by convention, as the `entries` of the data files describe them."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from assay.scan.engine.names import Names
from assay.scan.engine.program import Function
from assay.scan.frameworks import known
from assay.scan.frameworks.parameters import Role
from assay.scan.libraries import data

MAX_HEADER = 300  # bytes, in which a function's first parameters stand


class Convention:
    """One of the `entries` of a data file."""

    def __init__(self, entry: Mapping[str, Any]) -> None:
        self._entry = entry
        self._imports, self._decorators, self._bases = (
            frozenset(entry.get(key, "").split()) for key in ("imports", "decorators", "bases")
        )
        self.name, self._parameters = (re.compile(entry.get(key, ".*")) for key in ("name", "parameters"))
        self.parameter_words = re.findall(rb"\w+", entry.get("parameters", "").encode())
        self.returns_html: bool = entry.get("returns_html", False)

    def fits(self, names: Names, function: Function) -> bool:
        owner, module = function.owner, function.module
        if self._decorators and self._decorators.isdisjoint(function.decorators):
            return False
        if self._imports and self._imports.isdisjoint(module.packages):
            return False
        if "method_in_web_code" in self._entry and not (owner and module.is_web):
            return False
        if not all(word in function.text for word in self.parameter_words):
            return False
        if self._bases and not (owner and names.lineage(owner).has(*self._bases)):
            return False
        if not self.parameter_words:
            return True
        return bool(self._parameters.fullmatch(" ".join(each.name for each in function.node.parameters)))

    def role(self, function: Function) -> Role:
        entry = self._entry
        chosen, assumed = entry.get("input", []), entry.get("assumed", False)
        if assumed and not chosen:
            chosen = [each.name for each in function.node.parameters]
        every = not (chosen or assumed)
        return Role(
            entry.get("origin", ""),
            dict.fromkeys(chosen, 0),
            every,
            entry.get("typed", False),
            assumed,
            harmless=data.ruled_out(entry),
        )


_CONVENTIONS = [Convention(entry) for entry in known.tables("entries")]
_SIGNATURE = re.compile(
    b"|".join(max(each.parameter_words, key=len) for each in _CONVENTIONS if each.parameter_words)
)
_NAMES = re.compile(
    "|".join(f"(?:{each.name.pattern})" for each in _CONVENTIONS if each.name.pattern != ".*")
)


def fitting(names: Names, function: Function) -> list[Convention]:
    name = function.last_name
    if not (function.decorators or _NAMES.fullmatch(name) or _SIGNATURE.search(function.text, 0, MAX_HEADER)):
        return []
    return [each for each in _named(name) if each.fits(names, function)]


@cache
def _named(name: str) -> list[Convention]:
    return [each for each in _CONVENTIONS if each.name.fullmatch(name)]
