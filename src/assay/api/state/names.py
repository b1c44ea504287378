"""Names that are this run's alone, and hosts that are nobody's."""

import ipaddress
import re
import secrets
import string
import uuid
from contextlib import suppress
from typing import Any

from assay.api.plan.words import singular, split, vocabulary

DOMAIN = "example.com"
_TOKEN_LETTERS = "bcdfghjkmnpqrstvwxz"
RUN_NAME = re.compile(f"assay[{_TOKEN_LETTERS}]{{7}}[a-z]*")  # of this run or any other

_RESERVED = re.compile(r"(^|\.)(example(\.(com|org|net))?|test|invalid)\.?$", re.IGNORECASE)
_DOCUMENTATION = ("192.0.2.", "198.51.100.", "203.0.113.")
_HOST = re.compile(
    r"(?:(?<=://)|(?<=^//))(?:[^/\s@\"']*@)?(?P<url>\[[^\]\s]*\]|[^/\s:?#<>]*[^/\s:?#<>\"',;)])"
    r"|(?<=[^\s@]@)(?P<mail>[\w-]+(?:\.[\w-]+)*\.[a-z]{2,})"
    r"|(?<![\w.])(?P<ip>\d{1,3}(?:\.\d{1,3}){3})(?!\w|\.\d)"
    r"|(?:(?<=//)|(?<![\w./-]))"
    r"(?P<bare>localhost|(?:[\w-]{1,63}\.){1,10}(?P<ending>[a-z]{2,24}))(?![\w@-]|\.\w)",
    re.IGNORECASE,
)
# Any other dotted name is a host only in a field that holds hosts, after `www.` or before a port.
_ENDINGS = vocabulary(
    "com org net edu gov mil int info biz dev app cloud tech online site xyz shop store local internal lan "
    "corp intranet localdomain svc cluster"
)
_FILE_ENDINGS = vocabulary("py js ts md sh rs go gz db rb cs cc pl ps so kt hs xz id on at to by up in is of")
_HOST_FIELDS = vocabulary(
    "host hostname domain fqdn server nameserver endpoint url uri broker origin proxy website site relay "
    "gateway upstream master peer addr"
)


def _is_host(found: re.Match[str], holds_hosts: bool) -> bool:
    name, ending = found["bare"].lower(), (found["ending"] or "local").lower()
    is_country = len(ending) == 2 and ending not in _FILE_ENDINGS
    has_port = re.match(r":\d", found.string[found.end() :])
    return bool(holds_hosts or ending in _ENDINGS or is_country or has_port or name.startswith("www."))


def _reserve(found: re.Match[str], holds_hosts: bool) -> str:
    host = found["ip"] or found["url"] or found["mail"] or found["bare"]
    if host.startswith((*_DOCUMENTATION, "[2001:db8:")) or _RESERVED.search(host):
        return found[0]
    if found["ip"]:
        return f"192.0.2.{int(host.rpartition('.')[2]) % 256}"
    if found["bare"] and not _is_host(found, holds_hosts):
        return found[0]
    # A name of the run's stays in front, so that the value is still the run's own.
    label = own[0] if (own := RUN_NAME.search(host)) else "assay"
    return DOMAIN if found["mail"] and not own else f"{label}.{DOMAIN}"


def reserved(value: Any, field: str = "") -> Any:
    """The value with each host, mail domain and IP address replaced by one reserved for documentation."""
    if isinstance(value, dict):
        return {key: reserved(item, str(key)) for key, item in value.items()}
    if isinstance(value, list):
        return [reserved(item, field) for item in value]
    if not isinstance(value, str) or not ("." in value or ":" in value or "localhost" in value):
        return value
    if value.count(":") > 1 and not value.lower().startswith("2001:db8:"):
        with suppress(ValueError):
            ipaddress.IPv6Interface(value)
            return "2001:db8::1" + "/128" * ("/" in value)
    holds_hosts = not _HOST_FIELDS.isdisjoint(map(singular, split(field)))
    return _HOST.sub(lambda found: _reserve(found, holds_hosts), value)


class Names:
    """The token does not come from the seed: two runs with one seed must not take each other's resources."""

    def __init__(self) -> None:
        self.token = "".join(secrets.choice(_TOKEN_LETTERS) for _ in range(7))
        self.password = f"Aa1!{secrets.token_hex(6)}"
        self._count = 0
        self._issued: set[str] = set()
        self.shortened: set[str] = set()  # names that were given too little room for the token

    def fresh(self, room: float | None = None) -> str:
        """Lower-case letters only, which nearly every rule for names accepts."""
        self._count += 1
        serial, number = "", self._count
        while number or len(serial) < 2:
            number, digit = divmod(number, 26)
            serial = string.ascii_lowercase[digit] + serial
        name = f"assay{self.token}{serial}"
        name = name if room is None else name[max(0, len(name) - int(room)) :]
        if self.token not in name:
            self.shortened.add(name)
        return name

    def uuid(self) -> str:
        value = str(uuid.uuid4())
        self._issued.add(value)
        return value

    def number(self) -> int:
        """Far above the ids that a server counts up to, and still within 32 bits."""
        value = 10**9 + secrets.randbelow(10**9)
        self._issued.add(str(value))
        return value

    def marks(self, value: Any) -> bool:
        """Whether this value can only have come from this run."""
        return (isinstance(value, str) or type(value) is int) and (
            self.token in str(value).lower() or str(value) in self._issued
        )

    def is_fresh(self, value: Any) -> bool:
        """Whether the run made it up as a name, even one with no room for the token."""
        return self.marks(value) or value in self.shortened
