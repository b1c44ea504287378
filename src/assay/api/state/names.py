"""Names that are this run's alone, and hosts that are nobody's."""

import ipaddress
import re
import secrets
import string
import uuid
from typing import Any

DOMAIN = "example.com"

_RESERVED = re.compile(r"(^|\.)(example(\.(com|org|net))?|test|invalid)$", re.IGNORECASE)
_HOST = re.compile(
    r"(?<=://)(?:[^/\s@\"']*@)?(?P<url>\[[^\]\s]*\]|[^/\s:?#\"'<>]+)"
    r"|(?<=[\w.+-]@)(?P<mail>[\w-]+(?:\.[\w-]+)*\.[a-z]{2,})"
    r"|(?<![\w.])(?P<ip>\d{1,3}(?:\.\d{1,3}){3})(?![\w.])"
    r"|^(?P<bare>localhost|(?:[\w-]+\.)+(?:com|org|net|io|dev|app|co|edu|gov|info|cloud|local|internal|uk|de))(?=[:/]|$)",
    re.IGNORECASE,
)


def _reserve(found: re.Match[str]) -> str:
    if found["ip"]:
        return f"192.0.2.{int(found['ip'].rpartition('.')[2]) % 256}"
    host = found["url"] or found["mail"] or found["bare"]
    return host if _RESERVED.search(host) else DOMAIN if found["mail"] else f"assay.{DOMAIN}"


def reserved(value: Any) -> Any:
    """The value with each host, mail domain and IP address replaced by one reserved for documentation."""
    if isinstance(value, dict):
        return {key: reserved(item) for key, item in value.items()}
    if isinstance(value, list):
        return [reserved(item) for item in value]
    if not isinstance(value, str):
        return value
    if value.count(":") > 1:
        try:
            ipaddress.IPv6Address(value)
        except ValueError:
            pass
        else:
            return "2001:db8::1"
    return _HOST.sub(_reserve, value)


class Names:
    """The token does not come from the seed: two runs with one seed must not take each other's resources."""

    def __init__(self) -> None:
        self.token = "".join(secrets.choice("bcdfghjkmnpqrstvwxz") for _ in range(7))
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
        return type(value) in (str, int) and (self.token in str(value).lower() or str(value) in self._issued)
