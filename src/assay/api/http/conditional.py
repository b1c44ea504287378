"""Writes that must quote the version of what they change."""

from dataclasses import replace

from assay.api.http.exchange import Reply, Request

CURRENT_VERSION = "*"  # as an If-Match value: read the resource first, and send its ETag


def wants_version(request: Request) -> bool:
    quoted = (value for name, value in request.headers.items() if name.lower() == "if-match")
    return CURRENT_VERSION in quoted


def with_version(request: Request, read: Reply) -> Request:
    """Unchanged if the read shows no version."""
    in_body = read.json.get("etag") if isinstance(read.json, dict) else None
    version = read.headers.get("etag") or in_body
    if not read.ok or not isinstance(version, str) or not version.isprintable():
        return request
    others = {name: value for name, value in request.headers.items() if name.lower() != "if-match"}
    return replace(request, headers=others | {"If-Match": version})
