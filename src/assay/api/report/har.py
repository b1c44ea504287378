"""A run's traffic as HAR 1.2, with credentials and personal fields masked."""

import base64
import json
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from http.client import responses
from importlib.metadata import version
from typing import Any
from urllib.parse import parse_qsl

from assay.api.auth.masking import Secrets, hides
from assay.api.http.exchange import Exchange
from assay.api.report.model import Report
from assay.api.report.privacy import without_private_fields
from assay.evidence.secrets import MASK

Json = dict[str, Any]


def har(
    report: Report, exchanges: Iterable[Exchange], secrets: Secrets, common: Mapping[str, str]
) -> Iterator[str]:
    """The file in pieces, an entry a line. `common` holds the headers that every request carried."""
    creator = json.dumps({"name": "Assay", "version": version("assay")})
    yield f'{{"log": {{"version": "1.2", "creator": {creator}, "pages": [], "entries": ['
    for number, exchange in enumerate(exchanges):
        milliseconds = round(exchange.seconds * 1000, 3)
        entry = {
            "startedDateTime": datetime.fromtimestamp(exchange.started, UTC).isoformat(
                timespec="milliseconds"
            ),
            "time": milliseconds,
            "request": _request(report, exchange, secrets, common),
            "response": _response(exchange, secrets, report.token),
            "cache": {},
            "timings": {"send": 0, "wait": milliseconds, "receive": 0},
            "comment": exchange.operation.label,
            "_identity": exchange.identity,
        }
        yield f"{',' * bool(number)}\n{json.dumps(entry)}"
    yield "\n]}}\n"


def _request(report: Report, exchange: Exchange, secrets: Secrets, common: Mapping[str, str]) -> Json:
    request = exchange.request
    credentials = report.credentials if exchange.identity != "nobody" else []
    target = secrets.mask(request.target)
    for name in (credential[1:] for credential in credentials if credential.startswith("?")):
        target += f"{'&' if '?' in target else '?'}{name}={MASK}"
    headers = {name: secrets.header(name, value) for name, value in {**common, **request.headers}.items()}
    headers |= {name: MASK for name in credentials if not name.startswith("?")}
    described: Json = {
        "method": request.method,
        "url": report.url + target,
        "httpVersion": "HTTP/1.1",
        "cookies": [],
        "headers": _pairs(headers.items()),
        "queryString": _pairs(parse_qsl(target.partition("?")[2], keep_blank_values=True)),
        "headersSize": -1,
        "bodySize": len(request.content or b""),
    }
    if request.content is not None:
        kind = next((value for name, value in headers.items() if name.lower() == "content-type"), "")
        # HAR has `encoding` only for responses, and a field of our own must begin with an underscore.
        described["postData"] = {"mimeType": kind, **_text(request.content, secrets, "_encoding")}
    return described


def _response(exchange: Exchange, secrets: Secrets, token: str) -> Json:
    body = without_private_fields(exchange, lambda text: bool(token) and token in text.lower())
    headers = []
    for name, value in exchange.headers.items():
        if name == "set-cookie":
            headers += [(name, _masked_cookie(line)) for line in value.split("\n")]
        else:
            headers.append((name, MASK if hides(name) else secrets.mask(value)))
    content = {"size": len(exchange.content), "mimeType": secrets.mask(exchange.content_type)}
    return {
        "status": exchange.status,
        "statusText": responses.get(exchange.status, ""),
        "httpVersion": "HTTP/1.1",
        "cookies": [],
        "headers": _pairs(headers),
        # A body that broke off is left out, or a reader would take it for the whole.
        "content": content | ({"size": -1} if exchange.error else _text(body, secrets)),
        "redirectURL": secrets.mask(exchange.headers.get("location", ""))
        if exchange.status // 100 == 3
        else "",
        "headersSize": -1,
        "bodySize": len(exchange.content),
        **({"_error": secrets.mask(exchange.error)} if exchange.error else {}),
    }


def _masked_cookie(line: str) -> str:
    pair, semicolon, attributes = line.partition(";")
    return f"{pair.partition('=')[0] if '=' in pair else ''}={MASK}{semicolon}{attributes}"


def _text(content: bytes, secrets: Secrets, marker: str = "encoding") -> Json:
    masked = secrets.content(content)
    try:
        return {"text": masked.decode()}
    except UnicodeDecodeError:
        return {"text": base64.b64encode(masked).decode(), marker: "base64"}


def _pairs(pairs: Iterable[tuple[str, str]]) -> list[Json]:
    return [{"name": name, "value": value} for name, value in pairs]
