"""Values to bytes: every parameter style, and every kind of body."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import lru_cache
from typing import Any
from urllib.parse import quote, unquote

from assay.api.http.exchange import Request, Source
from assay.api.http.xml import document
from assay.api.options import HEADER_NAME
from assay.openapi import Media, Operation, Parameter
from assay.openapi.model import essence, is_json
from assay.openapi.operations import FORM, PLACEHOLDER

_SEPARATORS = {"spaceDelimited": "%20", "pipeDelimited": "|", "tabDelimited": "%09"}
_RESERVED = ":/?@!$'()*,;"
_HEADER_SAFE = "".join(map(chr, range(32, 127)))  # Headers are not percent-encoded, where they can help it.


@dataclass(frozen=True)
class File:
    name: str
    content_type: str
    content: bytes


def text(value: Any) -> str:
    if isinstance(value, File):
        return value.content.decode("latin-1")
    return value if isinstance(value, str) else "" if value is None else _json(value)


_json = json.JSONEncoder(
    separators=(",", ":"), default=lambda v: text(v) if isinstance(v, File) else str(v)
).encode


def _escape(value: Any, safe: str = "") -> str:
    return quote(text(value), safe=safe, errors="surrogatepass")


def _items(value: Any, explode: bool, safe: str = "") -> list[str]:
    if isinstance(value, dict):
        joint = "=" if explode else ","
        return [f"{_escape(key, safe)}{joint}{_escape(item, safe)}" for key, item in value.items()]
    return [_escape(item, safe) for item in (value if isinstance(value, list) else [value])]


def path_text(parameter: Parameter, value: Any) -> str:
    items, name = _items(value, parameter.explode), _escape(parameter.name)
    if parameter.style == "label":
        return "." + ("." if parameter.explode else ",").join(items)
    if parameter.style == "matrix":
        if not parameter.explode:
            return f";{name}={','.join(items)}"
        return "".join(f";{item}" if isinstance(value, dict) else f";{name}={item}" for item in items)
    joined = _SEPARATORS.get(parameter.style, ",").join(items)
    # A bare dot segment would be resolved away, and the request would go to another path.
    return joined.replace(".", "%2E") if joined in (".", "..") else joined


def pairs(name: str, value: Any, style: str, explode: bool, safe: str = "") -> Iterator[str]:
    """The `name=value` parts that a query or a form carries for one value."""
    if style == "deepObject" and isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from pairs(f"{name}[{key}]", item, style, explode, safe)
    elif explode and isinstance(value, dict):
        yield from _items(value, True, safe)
    elif explode:
        yield from (f"{_escape(name)}={item}" for item in _items(value, False, safe))
    else:
        flat = [part for pair in value.items() for part in pair] if isinstance(value, dict) else value
        yield f"{_escape(name)}={_SEPARATORS.get(style, ',').join(_items(flat, False, safe))}"


def _form(value: Any, encoding: Mapping[str, Any]) -> str:
    if not isinstance(value, dict):
        return _escape(value)
    parts: list[str] = []
    for name, item in value.items():
        rule = encoding.get(name, {})
        is_document = isinstance(item, dict) or is_json(str(rule.get("contentType", "")))
        as_json = is_document and not rule.keys() & {"style", "explode"}
        style = str(rule.get("style", "form"))
        parts += pairs(
            name, _json(item) if as_json else item, style, bool(rule.get("explode", style == "form"))
        )
    return "&".join(parts)


def _part(name: str, value: Any, rule: Mapping[str, Any]) -> bytes:
    listed = [kind.strip() for kind in str(rule.get("contentType", "")).split(",") if kind.strip()]
    usual = value.content_type if isinstance(value, File) else "application/json" * isinstance(value, dict)
    fits = usual and any(fnmatch(usual, essence(kind)) for kind in listed)
    kind = usual if fits else next((kind for kind in listed if "*" not in kind), usual)
    lines = [f'Content-Disposition: form-data; name="{_escape(name, "[]")}"']
    lines[0] += f'; filename="{_escape(value.name)}"' if isinstance(value, File) else ""
    lines += ["Content-Type: " + _escape(kind, '/;=+ "')] if kind else []
    lines += [f"{header}: {_escape(given, _HEADER_SAFE)}" for header, given in _part_headers(rule)]
    content = _json(value).encode() if is_json(kind) and not isinstance(value, File) else _bytes(value)
    return "\r\n".join([*lines, "", ""]).encode() + content + b"\r\n"


def _part_headers(rule: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Those that are required, by their example or default."""
    headers = rule["headers"] if isinstance(rule.get("headers"), dict) else {}
    for name, header in headers.items():
        is_needed = isinstance(header, dict) and header.get("required") and name.lower() != "content-type"
        if is_needed and HEADER_NAME.fullmatch(name):
            schema = header["schema"] if isinstance(header.get("schema"), dict) else {}
            listed = schema["enum"] if isinstance(schema.get("enum"), list) else []
            given = (header.get("example"), schema.get("example"), schema.get("default"), *listed, 1)
            yield name, next(value for value in given if value is not None)


def _multipart(value: Any, encoding: Mapping[str, Any]) -> tuple[str, bytes]:
    parts = []
    for name, item in value.items() if isinstance(value, dict) else [("file", value)]:
        rule = encoding.get(name, {})
        several = item if isinstance(item, list) else [item]
        has_files = any(isinstance(one, File) for one in several)
        if rule.keys() & {"style", "explode"} and not has_files:
            style = str(rule.get("style", "form"))
            fields = (
                p.partition("=") for p in pairs(name, item, style, bool(rule.get("explode", style == "form")))
            )
            parts += [
                _part(unquote(key), unquote(text, errors="surrogatepass"), {}) for key, _, text in fields
            ]
        else:
            parts += [_part(name, one, rule) for one in several]
    boundary = hashlib.sha256(b"".join(parts)).hexdigest()[:32]
    content = b"".join(f"--{boundary}\r\n".encode() + part for part in parts) + f"--{boundary}--\r\n".encode()
    return f"multipart/form-data; boundary={boundary}", content


def _bytes(value: Any) -> bytes:
    return value.content if isinstance(value, File) else text(value).encode(errors="surrogatepass")


def encode_body(media: Media, value: Any) -> tuple[str, bytes]:
    kind = essence(media.type)
    if kind == FORM:
        return FORM, _form(value, media.encoding).encode()
    if kind.startswith("multipart/"):
        return _multipart(value, media.encoding)
    if isinstance(value, File):
        return value.content_type if "*" in kind else kind, value.content
    if "*" in kind or is_json(kind):
        return "application/json" if "*" in kind else media.type, _json(value).encode()
    if kind.endswith("xml") and isinstance(value, dict | list):
        return kind, document(value, media.schema, text).encode(errors="surrogatepass")
    return media.type, _bytes(value)


@lru_cache(maxsize=4096)
def _accept(operation: Operation) -> str:
    successes = [response for status, response in operation.responses.items() if status.startswith("2")]
    offered = sorted({essence(media.type) for response in successes for media in response.content})
    preferred = next((kind for kind in offered if is_json(kind)), None if offered else "application/json")
    return f"{preferred}, */*;q=0.8" if preferred else "*/*"


@lru_cache(maxsize=4096)
def _pieces(path: str) -> list[str]:
    """Escaped literals, and between them the names of parameters."""
    pieces = enumerate(PLACEHOLDER.split(path))
    return [piece if number % 2 else _escape(piece, _RESERVED + "=+&%") for number, piece in pieces]


def build_request(
    operation: Operation,
    values: Mapping[tuple[str, str], Any],
    media: Media | None = None,
    body: Any = None,
    sources: Sequence[Source] = (),
) -> Request:
    """Values for parameters that the spec does not declare are sent in the default style."""
    declared = {(parameter.location, parameter.name): parameter for parameter in operation.parameters}
    path, _, fixed_query = operation.path.partition("#")[0].partition("?")
    in_path: dict[str, str] = {}
    query = [fixed_query] if fixed_query else []
    cookies: list[str] = []
    headers = {"Accept": _accept(operation)}
    for (location, name), value in values.items():
        parameter = declared.get((location, name))
        style, explode = (parameter.style, parameter.explode) if parameter else ("form", True)
        if parameter and parameter.media_type and is_json(parameter.media_type):
            value = _json(value)
        if location == "path" and parameter:
            in_path[name] = path_text(parameter, value)
        elif location == "query":
            query += pairs(
                name, value, style, explode, _RESERVED if parameter and parameter.allow_reserved else ""
            )
        elif location == "querystring":
            query.append(_form(value, {}))
        elif location == "cookie":
            cookies += pairs(name, value, "form", explode)
        elif location == "header" and HEADER_NAME.fullmatch(name):
            headers[name] = ",".join(_items(value, explode, _HEADER_SAFE)).strip()
    if cookies:
        headers["Cookie"] = "; ".join(cookies)
    content = None
    if media:
        content_type, content = encode_body(media, body)
        headers.setdefault("Content-Type", _escape(content_type, '/;=+ "'))
    target = "".join(
        in_path.get(piece, "") if number % 2 else piece for number, piece in enumerate(_pieces(path))
    )
    target = "/" + re.sub(r"(?<![^/])\.(?=\.?(/|$))", "%2E", target).removeprefix("/")
    if query:
        target += "?" + "&".join(query)
    return Request(operation.method, target, headers, content, dict(values), body, tuple(sources))
