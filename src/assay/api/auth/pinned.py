"""Pinned secrets in a stored request stand as the names of their pins, to be filled in from the settings."""

import json
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import quote, unquote

from assay.api.auth.masking import Secrets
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


class PinnedSecrets:
    def __init__(self, options: Options, secrets: Secrets) -> None:
        self._values = options.values
        marks = {
            spell(str(value)): f"<pinned:{form}:{quote(label, safe='')}:{quote(name, safe='')}>"
            for label, pins in options.values.items()
            for name, value in pins.items()
            for form, spell in _FORMS.items()
            if secrets.value(value) != value and len(str(value)) >= MIN_SECRET_LENGTH
        }
        self._marks = sorted(marks.items(), key=lambda pair: -len(pair[0]))

    def hidden(self, data: Any) -> Any:
        def hide(leaf: Any, _: object) -> Any:
            for spelling, mark in self._marks if isinstance(leaf, str) else ():
                leaf = leaf.replace(spelling, mark)
            return leaf

        return map_leaves(data, hide) if self._marks else data

    def restored(self, data: Any) -> Any:
        return map_leaves(
            data, lambda leaf, _: _MARK.sub(self._value, leaf) if isinstance(leaf, str) else leaf
        )

    def _value(self, mark: re.Match[str]) -> str:
        label, name = unquote(mark[2]), unquote(mark[3])
        if name not in self._values.get(label, {}):
            raise ConfigError(f"The clean-up needs the pinned value `{name}`. Give the run's --config.")
        return _FORMS[mark[1]](str(self._values[label][name]))
