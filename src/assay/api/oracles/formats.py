"""The named formats of the predicate language. Each accepts every spelling in common use."""

import ipaddress
import re
from collections.abc import Callable
from datetime import date, datetime

_DATE = r"\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])"
_TIME = r"([01]\d|2[0-4]):[0-5]\d(:([0-5]\d|60)([.,]\d+)?)? ?([Zz]|[+-]\d\d(:?\d\d)?)?"
_ISO_8601 = rf"{_DATE}([Tt ]{_TIME})?|\d{{4}}(-\d\d|-W\d\d(-\d)?)?|\d{{8}}(T\d{{4,6}}(Z|[+-]\d+)?)?"
_SCHEME = r"[A-Za-z][A-Za-z0-9+.-]*:"
_MOMENT = re.compile(rf"{_DATE}([Tt ]{_TIME})?")


def _shaped(pattern: str) -> Callable[[str], bool]:
    return lambda text: re.fullmatch(pattern, text) is not None


def _ip_address(text: str) -> bool:
    try:
        ipaddress.ip_interface(text)
    except ValueError:
        return False
    return True


def _barcode(*lengths: int) -> Callable[[str], bool]:
    """A barcode may be followed by an add-on of two or five digits."""
    allowed = {length + extra for length in lengths for extra in (0, 2, 5)}
    return lambda text: (digits := re.sub("[ -]", "", text)).isdecimal() and len(digits) in allowed


# By name: how to say it, and the test.
FORMATS: dict[str, tuple[str, Callable[[str], bool]]] = {
    "date": ("a date, YYYY-MM-DD", _shaped(_DATE)),
    "date-time": ("a date and time", _shaped(f"{_DATE}[Tt ]{_TIME}")),
    "time": ("a time of day", _shaped(_TIME)),
    "iso-8601": ("an ISO 8601 date or time", _shaped(f"{_ISO_8601}|{_TIME}")),
    "duration": ("an ISO 8601 duration", _shaped(r"-?P(?=.)([\d.,]+[YMWD])*(T([\d.,]+[HMS])+)?")),
    "written-date": ("a date such as 12 Jun 2013", _shaped(r"\d\d? [A-Z][a-z]{2,8} \d{4}")),
    "unix-time": ("seconds since the Unix epoch", _shaped(r"-?\d{1,11}(\.\d+)?")),
    "url": ("a URL or an absolute path", _shaped(rf"({_SCHEME}|[\w.-]+@[\w.-]+:)\S+|(\.{{0,2}}/|[?#])\S*")),
    "uri-reference": ("a URI reference", _shaped(r"\S+")),
    "email": ("an e-mail address", _shaped(r"[^@]+@[^@\s]+")),
    "uuid": ("a UUID", _shaped(r"(?i)(urn:uuid:|\{)?[\da-f]{8}(-?[\da-f]{4}){3}-?[\da-f]{12}\}?")),
    "ip": ("an IP address", _ip_address),
    "country": ("a two-letter country code", _shaped(r"[A-Za-z]{2}")),
    "currency": ("a three-letter currency code", _shaped(r"[A-Za-z]{3}")),
    "language": ("a language tag", _shaped(r"([A-Za-z]{2,3}|[xi](?=-))([-_][A-Za-z\d]{1,8})*")),
    "media-type": ("a media type", _shaped(r"[\w.+*-]+/[\w.+*-]+\s*(;.*)?")),
    "base64": ("base64", _shaped(r"[A-Za-z\d+/_\r\n-]*={0,2}\s*")),
    "hex": ("hexadecimal", _shaped(r"(0x|#)?[\dA-Fa-f]+")),
    "integer": ("a whole number", _shaped(r"[+-]?\d+")),
    "decimal": ("a decimal number", _shaped(r"[+-]?(\d+(,\d{3})*(\.\d*)?|\.\d+)([eE][+-]?\d+)?")),
    "isbn": ("an ISBN", _shaped(r"(\d[ -]?){9}((\d[ -]?){3})?[\dXx]")),
    "issn": ("an ISSN", _shaped(r"\d{4}-?\d{3}[\dXx]")),
    "ean": ("an EAN barcode", _barcode(8, 13)),
    "upc": ("a UPC barcode", _barcode(8, 12)),
}


def moment(text: str) -> date | None:
    """A date, or a datetime when the text has a time."""
    if not _MOMENT.fullmatch(text):
        return None
    try:
        return date.fromisoformat(text) if len(text) == 10 else datetime.fromisoformat(text.upper())
    except ValueError:
        return None
