"""The tokens that a login gives, and where they go."""

import base64
import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import unquote

from assay.api.http.client import Credentials
from assay.api.plan.records import scalars
from assay.api.plan.words import squash
from assay.openapi import SecurityScheme

_TOKENS = (
    "accesstoken",
    "access",
    "token",
    "authtoken",
    "jwt",
    "sessiontoken",
    "idtoken",
    "apikey",
    "bearer",
    "key",
    "sessionid",
)
_TOKEN_HEADERS = ("authorization", "x-auth-token", "x-access-token", "x-subject-token")
_KIND_ORDER = {"bearer": 0, "oauth2": 0, "openidconnect": 0, "apiKey": 1}


def basic(user: str, password: str) -> Credentials:
    return Credentials({"Authorization": "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()})


def find_token(body: Any, headers: Mapping[str, str], dotted: str | None = None) -> str | None:
    fields = {path: value for path, value in scalars(body, depth=5) if isinstance(value, str) and value}
    if dotted:
        found = [fields.get(tuple(dotted.split("."))), headers.get(dotted.lower())]
    else:
        shallow = sorted(fields, key=len)
        found = [fields[path] for name in _TOKENS for path in shallow if path and squash(path[-1]) == name]
        found += [headers.get(name) for name in _TOKEN_HEADERS]
        found += [fields[()]] if () in fields and re.fullmatch(r"\S{16,}", fields[()]) else []
    token = next((token for token in found if token and token.isprintable()), None)
    return token and re.sub(r"(?i)^(bearer|token|jwt) ", "", token)


def cookies_of(headers: Mapping[str, str]) -> Credentials:
    pairs = [
        line.partition(";")[0].strip() for line in headers.get("set-cookie", "").split("\n") if "=" in line
    ]
    found = {"Cookie": "; ".join(pairs)} if pairs else {}
    for name, _, value in (pair.partition("=") for pair in pairs):
        # Frameworks that use session cookies want this one repeated in a header.
        if "csrf" in name.lower() or "xsrf" in name.lower():
            found["X-XSRF-TOKEN" if "xsrf" in name.lower() else "X-CSRFToken"] = (
                decoded if (decoded := unquote(value)).isprintable() else value
            )
    return Credentials(found)


def placements(schemes: Mapping[str, SecurityScheme]) -> list[str]:
    """Where a token may go, likeliest first, each written as "Header: ... {token}" or "?name={token}"."""

    def of(scheme: SecurityScheme) -> Iterator[str]:
        if scheme.kind != "apiKey":
            yield "Authorization: Bearer {token}"
        elif scheme.location == "query":
            yield f"?{scheme.parameter}={{token}}"
        elif scheme.location == "cookie":
            yield f"Cookie: {scheme.parameter}={{token}}"
        elif scheme.parameter.lower() != "authorization":
            yield f"{scheme.parameter}: {{token}}"
        else:
            said = re.search(
                r"""(?:["'`]|Authorization: )(Bearer|Token|JWT|Api-?Key)\b""", scheme.description, re.I
            )
            prefixes = [f"{said[1]} "] if said else []
            yield from (
                f"Authorization: {prefix}{{token}}" for prefix in (*prefixes, "Bearer ", "Token ", "")
            )

    known = [scheme for scheme in schemes.values() if scheme.kind in _KIND_ORDER]
    known.sort(
        key=lambda s: (_KIND_ORDER[s.kind], s.location != "header", s.parameter.lower() != "authorization")
    )
    usual = ("Authorization: Bearer {token}", "Authorization: Token {token}")
    return list(dict.fromkeys([*(place for scheme in known for place in of(scheme)), *usual]))


def key_placement(schemes: Mapping[str, SecurityScheme]) -> str:
    """Where an API key goes: into a scheme that is one, before any for tokens."""
    return placements({name: s for name, s in schemes.items() if s.kind == "apiKey"} or schemes)[0]


def placed(placement: str, token: str) -> Credentials:
    if placement.startswith("?"):
        return Credentials(query={placement[1:].partition("=")[0]: token})
    name, _, value = placement.partition(":")
    return Credentials({name.strip(): value.strip().replace("{token}", token)})
