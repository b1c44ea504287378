"""What input can still do, given the text that stands before it in a string."""

import re

from assay.scan.engine import kinds
from assay.scan.engine.values import ANYTHING, Value
from assay.scan.syntax.formats import open_quote

# After any of these, the rest of a URL cannot choose its host.
_HOST_IS_SETTLED = re.compile(
    r"[^/?#]*//[^/?#]+[/?#]|/[^/\\]|[^/:?#]+/(?!$)[^/]|[^/:?#]+/$|[^?#]*[?#]|[\0\1]+$"
)
_ATTRIBUTE_VALUE = re.compile(
    r"""<\w(?:[^<>"']|"[^"]*"|'[^']*')*?\s([\w:-]+)\s*=\s*("[^"]*|'[^']*|[^\s"'<>]*)\Z"""
)
_URL_ATTRIBUTES = ("href", "action", "formaction")
_NO_MARKUP = kinds.XSS | kinds.LACKS["<"]


class Position:
    def __init__(self, before: str, value: Value, *, is_hole: bool) -> None:
        self._before, self._is_bare = before, is_hole and value.text == ANYTHING
        self._gained = kinds.NOT_ABSOLUTE | kinds.ARGUMENT | kinds.CSV if before.strip("/") else 0
        if _HOST_IS_SETTLED.match(before):
            self._gained |= kinds.URL
        self._quote = open_quote(before + value.text.partition(ANYTHING)[0])

    def ruled_out(self, safe: int) -> int:
        """Of input that is put here, when `safe` was ruled out before."""
        before, quote = self._before, self._quote
        if before == "/" and safe & kinds.NOT_ABSOLUTE:
            safe |= kinds.ONE_SLASH | kinds.NO_HOST
            safe |= kinds.NO_BACKSLASH_HOST if safe & kinds.NO_LEADING_BACKSLASH else 0
        if before == "//" and safe & kinds.NOT_ABSOLUTE:
            safe |= kinds.NO_THREE_SLASHES
        if quote and safe & kinds.LACKS[quote]:
            safe |= kinds.SQL | kinds.XPATH
        if quote and safe & kinds.SHELL_QUOTED and self._is_bare:
            safe &= ~kinds.COMMAND  # Its own quotes mean nothing inside others.
        if safe & kinds.XSS and self._is_bare and "<" in before and not _is_inert_in_html(before, safe):
            safe &= ~_NO_MARKUP
        if before.endswith(" ") and not safe & kinds.ARGUMENT:
            safe |= kinds.STARTS_WORD
        if before:
            safe &= ~(kinds.NORMALIZED | kinds.WHOLE | kinds.OPAQUE | kinds.JSON)
        return kinds.settle(safe | self._gained)


def _is_inert_in_html(before: str, safe: int) -> bool:
    """Escaping `<` is enough between tags, but not inside one."""
    is_escaped_only = safe & kinds.LACKS["<"] and safe & kinds.INPUT != kinds.INPUT
    found = _ATTRIBUTE_VALUE.match(before, before.rfind("<")) if is_escaped_only else None
    if not found:
        return True
    name, written = found[1].lower(), found[2]
    if written[:1] not in ("'", '"'):
        return bool(safe & (kinds.LACKS[" "] | kinds.ATTRIBUTE_QUOTED))
    if not safe & kinds.LACKS[written[0]]:
        return False
    if name.startswith("on") or name == "srcdoc":  # Entities are decoded before it is run.
        return bool(safe & (kinds.LACKS["("] | kinds.LACKS["&"]))
    starts_a_url = name in _URL_ATTRIBUTES and len(written) == 1  # `javascript:` needs no markup.
    return not starts_a_url or bool(safe & (kinds.LACKS[":"] | kinds.REDIRECT))
