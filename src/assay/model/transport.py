"""One POST to an endpoint's `/chat/completions`: its URL, credentials, proxy and limits."""

import ipaddress
import math
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

import httpx2

from assay.errors import ConfigError
from assay.evidence.redactor import mask

MAX_RESPONSE = 1_000_000  # bytes
_ROUTE = "/chat/completions"


class ResponseTooLarge(Exception):
    pass


@dataclass(frozen=True)
class Response:
    status: int
    headers: httpx2.Headers
    text: str

    @property
    def is_success(self) -> bool:
        return 200 <= self.status < 300

    @property
    def is_rejection(self) -> bool:
        """The fault is in this request, such as too long a prompt. The next one may do."""
        return self.status in (400, 413, 422)

    @property
    def is_outage(self) -> bool:
        return not self.is_success and not self.is_rejection

    @property
    def is_transient(self) -> bool:
        return self.status in (408, 429) or self.status >= 500

    @property
    def retry_after(self) -> float | None:
        """In seconds. Azure and OpenAI may give milliseconds, in a header of their own."""
        for header, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
            with suppress(KeyError, ValueError):
                if math.isfinite(value := float(self.headers[header])):
                    return max(0.0, value / per_second)
        with suppress(KeyError, ValueError, OverflowError):
            return max(0.0, parsedate_to_datetime(self.headers["retry-after"]).timestamp() - time.time())
        return None

    def summary(self, secrets: Iterable[str]) -> str:
        # Masked before it is cut, since half a secret would not be recognised.
        said = " ".join(mask(self.text, secrets).split())
        return f"HTTP {self.status}: {said[:200]}".removesuffix(": ")


class Transport:
    def __init__(self, url: str, key: str | None) -> None:
        self._url = _completions_url(url)
        try:
            self._client = httpx2.Client(
                headers={"user-agent": "assay", **_credentials(self._url, key)},
                follow_redirects=False,
                # A client that is given its transport ignores the proxy variables.
                transport=httpx2.HTTPTransport() if _is_this_machine(self._url.host) else None,
            )
        except (ImportError, ValueError, httpx2.InvalidURL):
            raise ConfigError(
                "HTTP_PROXY, HTTPS_PROXY or ALL_PROXY names a proxy that cannot be used for the model. "
                "It must be an http:// or https:// URL; SOCKS needs the package socksio."
            ) from None

    def post(self, body: dict[str, Any], timeout: float) -> Response:
        # Busy gateways send blank lines to keep the connection open, so no single read times out.
        deadline = time.monotonic() + timeout
        content = bytearray()
        with self._client.stream("POST", self._url, json=body, timeout=timeout) as response:
            for chunk in response.iter_bytes():
                content += chunk
                if len(content) > MAX_RESPONSE:
                    raise ResponseTooLarge(f"the reply is longer than {MAX_RESPONSE:,} bytes")
                if time.monotonic() > deadline:
                    raise httpx2.ReadTimeout("the reply is still arriving")
        return Response(response.status_code, response.headers, content.decode(errors="replace"))


def _completions_url(url: str) -> httpx2.URL:
    """Takes a base URL or the whole one, as Azure's portal shows it. The query is kept."""
    try:
        parsed = httpx2.URL(url)
    except httpx2.InvalidURL:
        parsed = httpx2.URL()
    if parsed.scheme not in ("http", "https") or not parsed.host or (parsed.port or 0) > 65535:
        raise ConfigError("The model's URL must be like http://localhost:8080/v1.")
    if parsed.userinfo:
        raise ConfigError("The model's URL holds a credential. Put it in ASSAY_MODEL_KEY.")
    encoded_path = parsed.raw_path.decode().partition("?")[0]
    return parsed.copy_with(path=encoded_path.rstrip("/").removesuffix(_ROUTE) + _ROUTE)


def _credentials(url: httpx2.URL, key: str | None) -> dict[str, str]:
    if not key:
        return {}
    if not (key.isascii() and key.isprintable()):
        raise ConfigError("ASSAY_MODEL_KEY holds a character that a header cannot.")
    # Azure's versioned API takes a key in its own header, and only an Entra ID token as a bearer token.
    is_jwt = key.startswith("eyJ") and key.count(".") == 2
    if "api-version" in url.params and not is_jwt:
        return {"api-key": key}
    return {"authorization": f"Bearer {key}"}


def _is_this_machine(host: str) -> bool:
    """Includes 0.0.0.0, which servers print as their address."""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified
