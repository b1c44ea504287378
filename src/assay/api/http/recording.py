"""Recorded traffic: a HAR 1.2 file read as exchanges."""

import base64
import json
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, unquote_plus, urlencode, urlsplit

from assay.api.http.decoding import Pairs, decode_body, decode_parameters
from assay.api.http.exchange import Exchange, Request, charset_of
from assay.api.http.matching import Match, Router, segments_of
from assay.errors import AssayError
from assay.evidence.redactor import MIN_SECRET_LENGTH, mask, without_secrets
from assay.evidence.secrets import MASK, is_secret_name
from assay.openapi import Spec
from assay.openapi.model import essence
from assay.openapi.operations import FORM

MAX_HAR_BYTES = 500_000_000
MAX_URL = 16_000

Base = tuple[str, tuple[str, ...]]  # an origin, and the segments of a path


class RecordingError(AssayError):
    """A HAR file, or an entry of one, cannot be read."""


@dataclass
class Recording:
    exchanges: list[Exchange] = field(default_factory=list)  # numbered by their place in the file
    base_url: str = ""  # what each request's target is relative to
    problems: list[str] = field(default_factory=list)  # one for each malformed entry
    unmatched: Counter[str] = field(default_factory=Counter)  # by method and URL, without the query
    secrets: set[str] = field(default_factory=set)  # responses may repeat them, so reports must mask them


@dataclass(frozen=True)
class _Entry:
    number: int
    method: str
    origin: str
    segments: tuple[str, ...]
    query: str
    data: dict[str, Any]


def read_har(path: Path, spec: Spec, *, base_url: str | None = None) -> Recording:
    """Without `base_url`, the API is taken to be where the recording fits the spec best."""
    recording, entries, problems = Recording(), [], {}
    for number, data in enumerate(_load(path), 1):
        try:
            entries.append(_entry(number, data))
        except RecordingError as error:
            problems[number] = error
    route = cache(Router(spec.operations).matches)
    offers = [(entry, route(entry.method, entry.segments)) for entry in entries]
    origin, base = _split_url(base_url)[:2] if base_url else _likeliest_base(offers, spec)
    recording.base_url = "/".join((origin, *base))
    for entry, matches in offers:
        # One API may be recorded under two host names, but only a base path shows that it is the same.
        match = matches.get(base) if entry.origin == origin or (base and not base_url) else None
        if match is None:
            recording.unmatched[mask(f"{entry.method} {entry.origin}/{'/'.join(entry.segments)}")] += 1
            continue
        try:
            request = _request(entry, match, len(base), spec, recording.secrets)
            recording.exchanges.append(_exchange(entry, match, request, recording.secrets))
        except RecordingError as error:
            problems[entry.number] = error
    recording.problems = [f"{path}: entry {n} is skipped: {problems[n]}" for n in sorted(problems)]
    recording.secrets = {secret for secret in recording.secrets if len(secret) >= MIN_SECRET_LENGTH}
    return recording


def _load(path: Path) -> list[Any]:
    try:
        if path.stat().st_size > MAX_HAR_BYTES:
            raise RecordingError(f"{path}: a HAR file may hold up to {MAX_HAR_BYTES // 10**6} MB. Split it.")
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise RecordingError(f"{path}: {error.strerror}.") from None
    except json.JSONDecodeError as error:
        raise RecordingError(f"{path}:{error.lineno}: not valid JSON: {error.msg}.") from None
    except UnicodeDecodeError:
        raise RecordingError(f"{path}: not UTF-8 text, as a HAR file must be.") from None
    except (ValueError, RecursionError):
        raise RecordingError(f"{path}: its JSON is nested too deeply, or has too long a number.") from None
    match document:
        case {"log": {"entries": list(entries)}}:
            return entries
    raise RecordingError(f"{path}: not a HAR file: it has no list at `log.entries`.")


def _get(holder: Any, name: str, kind: type, default: Any = None) -> Any:
    """`name` is dotted for the message; its last part is the key. With no default it is required."""
    value = holder.get(name.rpartition(".")[2]) if isinstance(holder, dict) else None
    if value is None and default is not None:
        return default
    if kind is int and re.fullmatch(r"[0-9]{1,9}(\.0)?", str(value)):
        return int(float(str(value)))  # Converters write 200 as "200" or 200.0.
    if type(value) is not kind:
        wanted = {str: "text", int: "a whole number", dict: "an object", list: "a list"}[kind]
        raise RecordingError(f"`{name}` {'is missing' if value is None else f'must be {wanted}'}.")
    return value


def _split_url(url: str) -> tuple[str, tuple[str, ...], str]:
    try:
        parts = urlsplit(url.strip())
    except ValueError:
        raise RecordingError("its URL cannot be read.") from None
    origin = f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}" if parts.scheme else ""
    # Browsers record `data:` and `blob:` URLs too, whose "path" is the content.
    return origin, segments_of(parts.path) if parts.scheme in ("", "http", "https") else (), parts.query


def _entry(number: int, data: Any) -> _Entry:
    request = _get(data, "request", dict)
    origin, segments, query = _split_url(_get(request, "request.url", str))
    if sum(map(len, (*segments, query))) > MAX_URL:
        raise RecordingError(f"its URL is longer than {MAX_URL:,} characters.")
    method = _get(request, "request.method", str).strip().upper()
    if not re.fullmatch("[A-Z_-]+", method):
        raise RecordingError("`request.method` is not an HTTP method.")
    return _Entry(number, method, origin, segments, query, data)


def _likeliest_base(offers: list[tuple[_Entry, dict[tuple[str, ...], Match]]], spec: Spec) -> Base:
    """Fixed segments are the evidence, since `/{id}` fits the end of any URL."""
    fixed: Counter[Base] = Counter()
    entries: Counter[Base] = Counter()
    declared = segments_of(spec.base_path)
    for entry, matches in offers:
        for base, match in matches.items():
            fixed[entry.origin, base] += match.literals + (len(base) if base == declared else 0)
            entries[entry.origin, base] += 1
    return max(entries, key=lambda key: (fixed[key], entries[key], -len(key[1])), default=("", ()))


def _pairs(holder: Any, name: str) -> list[tuple[str, str]]:
    return [
        (_get(item, f"{name}.name", str), "" if item.get("value") is None else str(item["value"]))
        for item in _get(holder, name, list, [])
    ]


def _headers(holder: Any, name: str) -> dict[str, str]:
    found: dict[str, list[str]] = {}
    for key, value in _pairs(holder, name):
        found.setdefault(key.strip().lower(), []).append(value)
    return {key: ("; " if "cookie" in key else ", ").join(values) for key, values in found.items()}


def _cookies(header: str) -> Pairs:
    return [piece.strip().partition("=")[::2] for piece in re.split("[;\n]", header) if "=" in piece]


def _credential(value: str) -> list[str]:
    """A credential whole, without its scheme, and for Basic its password."""
    scheme, _, token = value.partition(" ")
    found = [value, token]
    with suppress(ValueError):
        found += [base64.b64decode(token).decode().partition(":")[2]] if scheme.lower() == "basic" else []
    return found


def _request(entry: _Entry, match: Match, base_length: int, spec: Spec, secrets: set[str]) -> Request:
    data, operation = entry.data["request"], match.operation
    schemes = {(scheme.location, scheme.parameter.lower()) for scheme in spec.security_schemes.values()}

    def is_secret(location: str, name: str) -> bool:
        plain = location == "cookie" and "sess" in name.lower()
        return plain or is_secret_name(name) or (location, name.lower()) in schemes

    recorded = _headers(data, "request.headers")
    offered = {
        "query": parse_qsl(entry.query, keep_blank_values=True),
        "header": list(recorded.items()),
        "cookie": _cookies(recorded.get("cookie", "")) or _pairs(data, "request.cookies"),
    }
    in_path = {value for name, value in match.values.items() if is_secret_name(name)}
    secrets.update(map(unquote, in_path))
    sent: dict[str, Pairs] = {"path": [pair for pair in match.values.items() if pair[1] not in in_path]}
    for location, pairs in offered.items():
        secrets.update(s for name, value in pairs if is_secret(location, name) for s in _credential(value))
        sent[location] = [pair for pair in pairs if not is_secret(location, pair[0])]
    # Any other header might carry a credential under a name of the API's own.
    kept = {
        "accept",
        "content-type",
        *(p.name.lower() for p in operation.parameters if p.location == "header"),
    }
    headers = {name: value for name, value in sent["header"] if name in kept}
    query = [
        p for p in entry.query.split("&") if p and not is_secret("query", unquote_plus(p.partition("=")[0]))
    ]
    target = "/" + "/".join(MASK if part in in_path else part for part in entry.segments[base_length:])
    target += "/" if operation.path.endswith("/") and target != "/" else ""
    content_type, content = _posted(_get(data, "request.postData", dict, {}), headers.get("content-type", ""))
    hidden: list[str] = []
    body = without_secrets(decode_body(operation, content_type, content), hidden) if content else None
    if hidden or (content and body is None):
        secrets.update(hidden)
        content = _masked(content_type, content, body, hidden)
    if content and content_type:
        headers["content-type"] = content_type
    parameters = decode_parameters(operation, sent)
    return Request(
        entry.method,
        target + ("?" if query else "") + "&".join(query),
        headers,
        content or None,
        parameters,
        body,
    )


def _masked(content_type: str, content: bytes, body: Any, hidden: list[str]) -> bytes:
    if body is not None and essence(content_type) == FORM:
        return urlencode(body, doseq=True).encode()
    if body is not None and not essence(content_type).startswith("multipart/"):
        return json.dumps(body).encode()
    return mask(content.decode(errors="surrogateescape"), hidden).encode(errors="surrogateescape")


def _posted(post: dict[str, Any], header: str) -> tuple[str, bytes]:
    content_type = header or _get(post, "request.postData.mimeType", str, "")
    content = _content(post, "request.postData")
    if not content and (fields := _pairs(post, "request.postData.params")):
        return FORM, urlencode(fields, errors="replace").encode()
    return content_type, content


def _content(holder: dict[str, Any], name: str) -> bytes:
    text: str = _get(holder, f"{name}.text", str, "")
    encoding = _get(holder, f"{name}.encoding", str, "") or _get(holder, f"{name}._encoding", str, "")
    if encoding.lower() != "base64":
        return text.encode(errors="replace")
    try:
        return base64.b64decode("".join(text.split()), validate=True)
    except ValueError:
        raise RecordingError(f"`{name}.text` is not base64, as its `encoding` says.") from None


def _exchange(entry: _Entry, match: Match, request: Request, secrets: set[str]) -> Exchange:
    response = _get(entry.data, "response", dict)
    status = max(_get(response, "response.status", int), 0)
    if status and not 100 <= status < 600:
        raise RecordingError(f"`response.status` is {status}, which is not an HTTP status.")
    headers, recorded = _headers(response, "response.headers"), _get(response, "response.content", dict, {})
    cookies = [*_cookies(headers.pop("set-cookie", "")), *_pairs(response, "response.cookies")]
    secrets.update(value for name, value in cookies if is_secret_name(name) or "sess" in name.lower())
    content = _content(recorded, "response.content")
    if content and (media_type := _get(recorded, "response.content.mimeType", str, "")):
        headers.setdefault("content-type", media_type)
    size = recorded.get("size")
    if "base64" not in str(recorded.get("encoding")).lower() and (
        charset := charset_of(headers.get("content-type", ""))
    ):
        content = content.decode().encode(charset, errors="replace")  # HAR holds text already decoded.
    # Some recorders write a body that they dropped as "", beside its true size.
    dropped = (
        size != 0 if recorded.get("text") is None else not content and isinstance(size, int) and size > 0
    )
    error = None
    if not status:
        error = "the recording holds no answer"
    elif dropped and status not in (204, 304):
        error = "the recording does not hold the body"
    exchange = Exchange(match.operation, request, status, headers, content, error, entry.number)
    if not error and isinstance(size, int) and size > len(content) and not exchange.has_json:
        exchange.error = "the recording holds only the beginning of the body" if content else None
    exchange.unrecorded = exchange.error is not None
    with suppress(ValueError, TypeError, KeyError, OverflowError):  # No verdict rests on the times.
        exchange.started = datetime.fromisoformat(entry.data["startedDateTime"]).timestamp()
        exchange.seconds = max(entry.data["time"], 0) / 1000
    issued: list[str] = []
    without_secrets(exchange.json, issued)
    secrets.update(issued)
    return exchange
