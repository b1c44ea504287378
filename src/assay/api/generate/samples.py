"""Strings of the kinds that a name, a format or a description asks for."""

import base64
import os
import re
import struct
import zlib
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from assay.api.http.encoding import File
from assay.api.plan.inputs import is_password
from assay.api.plan.words import singular, split, vocabulary
from assay.api.state.names import DOMAIN, Names

_PAST = vocabulary("start since after from begin created birth birthday born min oldest hire")
_ENDS = vocabulary("end until to depart departure checkout return finish")
_PDF = (
    b"%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
    b"2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
    b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 72 72]>>endobj\ntrailer<</Root 1 0 R>>\n%%EOF\n"
)
_IMAGES = vocabulary("image avatar logo icon photo picture thumbnail png")


def png() -> bytes:
    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    side = 16
    pixels = zlib.compress((b"\0" + b"\x30\x70\xb0" * side) * side)
    header = struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", pixels) + chunk(b"IEND", b"")


def ssh_key() -> str:
    """Random bytes in the form of a public key, so that nobody holds its private half."""
    blob = b"".join(struct.pack(">I", len(part)) + part for part in (b"ssh-ed25519", os.urandom(32)))
    return f"ssh-ed25519 {_base64(blob)}"


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def moments(name: str) -> list[datetime]:
    """The likelier side of now first. Either way, an end comes after a start."""
    words = set(map(singular, split(name)))
    born = words & {"birth", "birthday", "dob"}
    days = (
        (-30 * 365, -1)
        if born
        else (-2, 1)
        if words & _PAST
        else (9, 2, -1)
        if words & _ENDS
        else (2, -1, 40)
    )
    now = datetime.now(UTC).replace(minute=0, second=0, microsecond=0)
    return [now + timedelta(days=count) for count in days]


def _with_check_digit(digits: str) -> str:
    weighted = sum(int(digit) * (3 if place % 2 else 1) for place, digit in enumerate(digits))
    return f"{digits}{-weighted % 10}"


def _table(hint: str, name: str) -> bytes:
    """With the columns that a description lists."""
    listed = re.search(r"(?:columns?|headers?)(?: row| line)?:? (\w+(?:, ?\w+)+)", hint)
    columns = re.split(", ?", listed[1]) if listed else ["name"]
    return f"{','.join(columns)}\n{','.join([name] * len(columns))}\n".encode()


def files(names: Names, hint: str) -> list[File]:
    name = names.fresh()
    options = [
        File(f"{name}.txt", "text/plain", f"{name}\n".encode()),
        File(f"{name}.png", "image/png", png()),
        File(f"{name}.pdf", "application/pdf", _PDF),
        File(f"{name}.json", "application/json", b"{}"),
        File(f"{name}.csv", "text/csv", _table(hint, name)),
    ]
    words = {singular(word) for word in split(hint)}
    words |= {"png"} if words & _IMAGES else set()
    return sorted(options, key=lambda file: file.name.rpartition(".")[2] not in words)


_Maker = Callable[[Names, str], list[str]]
_KINDS: dict[str, _Maker] = {
    "email": lambda names, _: [f"{names.fresh()}@{DOMAIN}"],
    "uri": lambda names, _: [f"https://assay.{DOMAIN}/{names.fresh()}"],
    "hostname": lambda names, _: [f"{names.fresh()}.{DOMAIN}", f"{names.fresh()}.{DOMAIN}."],
    "fqdn": lambda names, _: [f"{names.fresh()}.{DOMAIN}.", f"{names.fresh()}.{DOMAIN}"],
    "dsn": lambda names, _: ["sqlite://", f"postgresql://assay.{DOMAIN}/{names.fresh()}"],
    "sql": lambda *_: ["SELECT 1 AS one"],
    "regex": lambda names, _: [f"^{names.fresh()}$"],
    "algorithm": lambda *_: ["sha256", "hmac-sha256", "sha2-256", "RS256", "HS256"],
    "ipv4": lambda names, _: [
        f"192.0.2.{names.number() % 254 + 1}",
        f"192.0.2.{names.number() % 254 + 1}/24",
    ],
    "ipv6": lambda names, _: [f"2001:db8::{names.number() % 65536:x}"],
    "cidr": lambda names, _: [f"198.51.100.{names.number() % 64 * 4}/30"],
    "mac": lambda names, _: ["00:00:5E:00:53:01"],
    "uuid": lambda names, _: [names.uuid()],
    "password": lambda names, _: [names.password],
    "date-time": lambda _, name: [
        f"{at:%Y-%m-%dT%H:%M:%S}{zone}" for zone in ("Z", "") for at in moments(name)
    ],
    "date": lambda _, name: [f"{at:%Y-%m-%d}" for at in moments(name)],
    "time": lambda *_: ["12:00:00", "12:00:00Z", "12:00"],
    "duration": lambda *_: ["1h", "PT1H", "01:00:00", "3600"],
    "iso-duration": lambda *_: ["PT1H", "1h", "01:00:00", "3600"],
    "byte": lambda names, _: [_base64(names.fresh().encode())],
    "image": lambda *_: [_base64(png()), f"data:image/png;base64,{_base64(png())}"],
    "ssh": lambda *_: [ssh_key()],
    "color": lambda *_: ["#3070b0", "3070b0", "blue"],
    "emoji": lambda *_: ["+1", "\U0001f44d", "thumbsup"],
    "cron": lambda *_: ["0 0 1 1 *"],
    "rrule": lambda *_: ["FREQ=YEARLY"],
    "timezone": lambda *_: ["UTC", "Europe/London"],
    "locale": lambda *_: ["en", "en-US", "en_US"],
    "country": lambda *_: ["US", "USA", "United States"],
    "currency": lambda *_: ["USD", "usd"],
    "phone": lambda *_: ["+12025550123", "2025550123", "+1 202 555 01 23"],
    "postcode": lambda *_: ["12345"],
    "version": lambda *_: ["1.0.0", "1"],
    "decimal": lambda *_: ["1.00", "1"],
    "integer": lambda *_: ["1"],
    "json": lambda *_: ["{}", "[]"],
    "bbox": lambda *_: ["0,0,1,1"],
    "coordinates": lambda *_: ["1,1", "POINT(1 1)"],
    "ean": lambda names, _: [_with_check_digit(f"20{names.number()}")],  # 20 is for use within one shop.
    "isbn": lambda names, _: [_with_check_digit(f"978{names.number() % 10**9:09}")],
    "iban": lambda *_: ["GB82WEST12345698765432"],  # the standard's own example
    "bic": lambda *_: ["WESTGB20", "WESTGB20XXX"],  # A final 0 marks a code that is for testing.
    "mime": lambda *_: ["text/plain", "application/json"],
    "path": lambda names, _: [f"{names.fresh()}.txt", f"/{names.fresh()}", "/"],
}
_ALIASES = {
    "uri": "url uri website homepage href link callback webhook endpoint uri-reference iri",
    "email": "mail idn-email",
    "hostname": "host domain nameserver idn-hostname",
    "ipv4": "ip ipaddress",
    "cidr": "subnet",
    "uuid": "guid uuid4",
    "date-time": "datetime timestamp at since until deadline expiry expiration",
    "date": "birthday dob",
    "byte": "base64 b64",
    "color": "colour",
    "ean": "ean13 gtin barcode",
    "isbn": "isbn13",
    "bbox": "boundingbox",
    "coordinates": "latlon latlng lonlat",
    "algorithm": "alg algo",
    "duration": "ttl interval period timeout lifetime",
    "regex": "regexp",
    "dsn": "connectionstring databaseurl databaseuri dburl dburi sqlalchemyuri sqlalchemyurl",
    "emoji": "reaction",
    "timezone": "tz",
    "locale": "language lang",
    "phone": "telephone mobile fax",
    "postcode": "zip zipcode postal",
    "version": "semver",
    "decimal": "price amount",
    "integer": "int32 int64",
    "mime": "mimetype contenttype mediatype",
    "path": "filepath filename",
}
_KIND_OF = {kind: kind for kind in _KINDS if kind not in ("image", "password")} | {
    alias: kind for kind, aliases in _ALIASES.items() for alias in aliases.split()
}
_DESCRIBED = {
    kind: re.compile(cue)
    for kind, cue in {
        "byte": "base64",
        "ssh": "ssh",
        "ean": r"\b(?:ean|gtin)\b",
        "isbn": r"\bisbn",
        "iban": r"\biban\b",
        "bic": r"\bbic\b|\bswift[ _]code",
        "bbox": r"bounding box|min_?l\w+, ?min_?l",
        "coordinates": r"\bl(?:at|on|ng)\w*, ?l(?:at|on|ng)",
        "cron": "cron",
        "emoji": "emoji",
        "date-time": "rfc ?3339|8601",
        "uuid": "uuid",
        "fqdn": "trailing dot|fully.qualified (?:domain|host)",
        "algorithm": r"^(?:the )?(?:\w+ )?algorithm\b",
        "integer": r"^(?:the )?number of\b",
        "json": r"\bjson.(?:string|object|encoded|format|supported|document|text|serialized)",
        "sql": r"^(?:the |an? )?sql (?:query|statement)",
    }.items()
}
# Values of these kinds could reach somebody or collide with theirs, so an example's is never tried first.
PERSONAL = (
    "email",
    "uri",
    "hostname",
    "fqdn",
    "dsn",
    "ipv4",
    "ipv6",
    "cidr",
    "password",
    "ssh",
    "phone",
    "uuid",
)


@lru_cache(maxsize=8192)
def kinds_of(name: str, format_: str, description: str) -> tuple[str, ...]:
    """The kinds of string that are asked for, the surest first."""
    return tuple(dict.fromkeys(_kinds(name, format_, description)))


def _kinds(name: str, format_: str, description: str) -> Iterator[str]:
    words, said = split(name), description[:300].lower()
    if format_ in _KINDS or format_ in _KIND_OF:
        if format_ == "byte" and set(words) & _IMAGES:
            yield "image"
        yield "iso-duration" if format_ == "duration" else _KIND_OF.get(format_, format_)
    if is_password(name):
        yield "password"
    tails = ["".join(words[-2:]), *map(singular, words[-1:])]
    tails += words[-2:-1] if words[-1:] in (("address",), ("number",), ("code",), ("expression",)) else ()
    if set(words[-1:]) & _IMAGES and "url" not in said:
        yield "image"
    if "json" in words:
        yield "json"
    if words[-1:] == ("time",) and len(words) > 1:
        yield "date-time"
    yield from (_KIND_OF[tail] for tail in tails if tail in _KIND_OF)
    yield from (kind for kind, cue in _DESCRIBED.items() if cue.search(said))
    if words[-2:] in (("public", "key"), ("ssh", "key")):
        yield "ssh"


def strings(kind: str, names: Names, name: str) -> list[str]:
    return _KINDS[kind](names, name)
