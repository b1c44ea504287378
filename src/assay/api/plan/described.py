"""Values that a description or an error message spells out."""

import html
import re
from functools import lru_cache

from assay.deferred import regex

MAX_TEXT = 1500

_VALUE = r"[\w./:+*@-]{1,60}"
_QUOTES = "`\"'\u2018\u2019\u201c\u201d"
_QUOTED = regex(rf"(?<!\w)[{_QUOTES}]({_VALUE})[{_QUOTES}](?!\w)")
_CONSTANTS = regex(r"\b[A-Z][A-Z_]{2,}(?:(?:,| or|, or) [A-Z][A-Z_]{2,}\b)+")
_INTRODUCED = regex(
    r"(?:\be\.?g\b\.?|for example|examples?:|such as|one of|can be|either|(?:values?|options)(?: are)?:"
    r"|defaults? to|default:|set to)[:,]? ([^.;()\n]*(?:\.\w[^.;() \n]*)*)",
    re.IGNORECASE,
)
_BRACKETED = regex(rf"[(\[]({_VALUE}(?:(?:,| ?\|| or) ?(?:or )?{_VALUE})+)[)\]]")
_BULLET = regex(rf"""(?:^[ \t]*[*-]|\s\*) +[`"']?({_VALUE}?)[`"']?(?=:? *$|: | - | \*)""", re.MULTILINE)
_DOCUMENT = regex(r'\{\s*".*\}')
_CHOICE = regex(
    r"one of|\b(?:valid|allowed|supported|possible|accepted|available) |values:|options:", re.IGNORECASE
)
_EXAMPLE = regex(r"\be\.?g\b|example|such as|\blike\b", re.IGNORECASE)


def _plain(text: str) -> str:
    marked = re.sub(r"</?code>", "`", text[:MAX_TEXT])
    return html.unescape(re.sub(r"</?[a-z][^<>]*>", " ", marked))


def _items(text: str) -> list[str]:
    words = (part.strip(_QUOTES + " []{}") for part in re.split(r",| or | and |\|", text))
    return [word for word in words if re.fullmatch(_VALUE, word) and word != "etc"]


@lru_cache(maxsize=8192)
def suggested(text: str) -> tuple[str, ...]:
    text = _plain(text)
    listed = [
        item for found in (*_INTRODUCED.findall(text), *_BRACKETED.findall(text)) for item in _items(found)
    ]
    found = (*_DOCUMENT.findall(text)[:1], *listed, *_QUOTED.findall(text), *_BULLET.findall(text))
    return tuple(dict.fromkeys(found))


@lru_cache(maxsize=8192)
def choices(text: str) -> tuple[str, ...]:
    """The values, if the text gives them as all that are allowed: an enum that its author wrote in prose."""
    text = _plain(text)
    if (cue := _CHOICE.search(text)) and len(values := suggested(text[cue.start() :])) > 1:
        return values
    if constants := _CONSTANTS.search(text):
        return tuple(_items(constants[0]))
    if _EXAMPLE.search(text):
        return ()
    bracketed, quoted = _BRACKETED.search(text), tuple(dict.fromkeys(_QUOTED.findall(text)))
    if bracketed and len(values := tuple(_items(bracketed[1]))) > 2:
        return values
    return quoted if len(quoted) > 1 and not _DOCUMENT.search(text) else ()
