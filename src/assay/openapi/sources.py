"""Where documents come from, and how far a `$ref` may reach."""

import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote, urljoin, urlsplit

from assay.errors import SpecError
from assay.text import decode, undecodable

if TYPE_CHECKING:
    import httpx2

MAX_BYTES = 128 * 2**20
MAX_SECONDS = 60
QUIET_SECONDS = 10


def is_url(address: str) -> bool:
    return address.lower().startswith(("http://", "https://"))


def origin(url: str) -> tuple[str, str | None, int]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)


class Sources:
    """Reads a spec and the documents around it. `headers` go to the spec's own origin alone."""

    def __init__(
        self,
        spec: str,
        ref_root: str | None,
        headers: Mapping[str, str],
        transport: "httpx2.BaseTransport | None" = None,
    ) -> None:
        self.spec = spec if is_url(spec) else os.path.realpath(spec)
        self._typed = spec
        self._headers, self._transport = headers, transport
        self._redirected: dict[str, str] = {}
        folder = Path(self.spec).parent
        # The parent of /tmp would be the whole disk.
        reach = folder if folder.parent == folder.parent.parent else folder.parent
        self._roots = [urljoin(spec, "/") if is_url(spec) else str(reach)]
        if ref_root:
            self._roots.append(ref_root if is_url(ref_root) else os.path.realpath(ref_root))

    def name(self, address: str) -> str:
        """An address as the user would write it, less any credentials in it."""
        if is_url(address):
            parts = urlsplit(address)
            return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
        if address == self.spec:
            return self._typed
        return os.path.normpath(Path(self._typed).parent / os.path.relpath(address, Path(self.spec).parent))

    def locate(self, base: str, reference: str) -> str:
        if is_url(base) or is_url(reference):
            address = urljoin(self._redirected.get(base, base), reference) if is_url(base) else reference
            inside = self._within_origins(address)
        else:
            address = os.path.realpath(Path(base).parent / unquote(reference))
            inside = any(not is_url(root) and Path(address).is_relative_to(root) for root in self._roots)
        if not inside:
            raise SpecError("it is outside the spec's parent folder or origin; allow it with --ref-root")
        return address

    def _within_origins(self, url: str) -> bool:
        roots = [*self._roots, self._redirected.get(self.spec, "")]
        return is_url(url) and any(is_url(root) and origin(root) == origin(url) for root in roots)

    def read(self, address: str) -> str:
        name = self.name(address)
        try:
            if is_url(address):
                data = self._download(address, name)
            else:
                with Path(self._typed if address == self.spec else address).open("rb") as file:
                    data = file.read(MAX_BYTES + 1)
            if len(data) > MAX_BYTES:
                raise SpecError(f"{name}: larger than {MAX_BYTES >> 20} MB.")
            return decode(data)
        except OSError as error:
            raise SpecError(f"{name}: {error.strerror}.") from None
        except UnicodeDecodeError as error:
            raise SpecError(undecodable(error, name)) from None

    def _download(self, address: str, name: str) -> bytes:
        import httpx2  # Most specs are files, and planning one should not pay for this import.

        url, deadline = address, time.monotonic() + MAX_SECONDS
        try:
            for _ in range(6):
                at_home = is_url(self.spec) and origin(url) == origin(self.spec)
                # The transport is its giver's to close, so this client is left open.
                on_host = is_url(self.spec) and origin(url)[1] == origin(self.spec)[1]
                client = httpx2.Client(transport=self._transport) if on_host and self._transport else httpx2
                headers = self._headers if at_home else {}
                with client.stream("GET", url, headers=headers, timeout=QUIET_SECONDS) as response:
                    if response.next_request:
                        url = self._redirected[address] = str(response.next_request.url)
                        if not self._within_origins(url):
                            raise SpecError(f"{name}: redirects to another origin; allow it with --ref-root.")
                        continue
                    if not response.is_success:
                        raise SpecError(f"{name}: the server answered {response.status_code}.")
                    data = bytearray()
                    for chunk in response.iter_bytes():
                        data += chunk
                        if len(data) > MAX_BYTES:
                            break
                        if time.monotonic() > deadline:
                            raise SpecError(f"{name}: still downloading after {MAX_SECONDS} s.")
                    return bytes(data)
        except httpx2.TimeoutException:
            raise SpecError(f"{name}: the server was silent for {QUIET_SECONDS} s.") from None
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            reason = str(error).rstrip(".") or type(error).__name__
            raise SpecError(f"{name}: could not be fetched: {reason}.") from None
        raise SpecError(f"{name}: too many redirects.")
