"""Secrets from pins and hooks stand in a stored request as their names, to be filled in from those again."""

import json
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any
from urllib.parse import quote, unquote

from assay.api.auth.masking import Secrets
from assay.api.http.hooked import Hooked
from assay.api.http.references import map_leaves
from assay.api.options import Options
from assay.errors import ConfigError
from assay.evidence.redactor import MIN_SECRET_LENGTH

_FORMS: dict[str, Callable[[str], str]] = {
    "text": str,
    "json": lambda text: json.dumps(text)[1:-1],
    "url": lambda text: quote(text, safe=""),
}
_MARK = re.compile(r"<pinned:(text|json|url):([^:<>]*):([^:<>]*)>")


@lru_cache(maxsize=1)
def _marks(secrets: tuple[tuple[tuple[str, str], str], ...]) -> list[tuple[str, str]]:
    """Each spelling with its mark, the longest first."""
    marks = {
        spell(value): f"<pinned:{form}:{quote(label, safe='')}:{quote(name, safe='')}>"
        for value, (label, name) in {value: key for key, value in secrets}.items()
        for form, spell in _FORMS.items()
    }
    return sorted(marks.items(), key=lambda pair: -len(pair[0]))


class PinnedSecrets:
    def __init__(self, options: Options, secrets: Secrets, hooked: Hooked) -> None:
        self._values, self._hooked = options.values, hooked
        self._pinned = {
            (label, name): str(value)
            for label, pins in options.values.items()
            for name, value in pins.items()
            if secrets.value(value) != value and len(str(value)) >= MIN_SECRET_LENGTH
        }

    def hidden(self, data: Any) -> Any:
        marks = _marks(tuple((self._hooked.latest | self._pinned).items()))

        def hide(leaf: Any, _: object) -> Any:
            for spelling, mark in marks if isinstance(leaf, str) else ():
                leaf = leaf.replace(spelling, mark)
            return leaf

        return map_leaves(data, hide) if marks else data

    def restored(self, data: Any) -> Any:
        return map_leaves(
            data, lambda leaf, _: _MARK.sub(self._value, leaf) if isinstance(leaf, str) else leaf
        )

    def _value(self, mark: re.Match[str]) -> str:
        label, name = unquote(mark[2]), unquote(mark[3])
        pins = self._values.get(label, {})
        value = pins[name] if name in pins else self._hooked.secret(label, name)
        if value is None:
            raise ConfigError(
                f"The clean-up needs the pinned value `{name}`. Give the run's --config or --hooks."
            )
        return _FORMS[mark[1]](str(value))
