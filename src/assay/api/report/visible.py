"""Characters that a file cannot hold, or that would hide or reorder the text around them."""

import re

_INVISIBLE = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def visible(text: str) -> str:
    """With those characters written as escapes."""
    return _INVISIBLE.sub(lambda match: ascii(match[0])[1:-1], text)
