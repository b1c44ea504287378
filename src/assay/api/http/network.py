"""The connection to a server: proxies, certificates, and what to say when one is refused."""

import os
import ssl
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx2

from assay.api.http.budget import Stop
from assay.api.options import Options
from assay.errors import ConfigError

KEY_PASSWORD = "ASSAY_CLIENT_KEY_PASSWORD"


class CertificateRefused(Stop, ConfigError):
    pass


class Network(httpx2.HTTPTransport):
    """A bare transport has no cookie jar that could add what the session did not choose."""

    def __init__(self, url: str, options: Options) -> None:
        parts = urlsplit(url)
        direct = parts.hostname in ("localhost", "127.0.0.1", "::1") or proxy_bypass(parts.netloc)
        proxy = None if direct else getproxies().get(parts.scheme) or getproxies().get("all")
        self._identifies, self._was_answered = options.client_cert is not None, False
        try:
            super().__init__(
                verify=_context(options, secure=parts.scheme == "https"),
                proxy=proxy and (proxy if "://" in proxy else f"http://{proxy}"),
                limits=httpx2.Limits(max_connections=None, max_keepalive_connections=2 * options.workers),
            )
        except (ValueError, ImportError, OSError, httpx2.InvalidURL):
            raise ConfigError(
                "The proxy or the certificates that the environment names cannot be used."
            ) from None

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        try:
            response = super().handle_request(request)
        except httpx2.TransportError as error:
            if advice := self._advice(error):
                raise CertificateRefused(
                    f"{request.url.scheme}://{request.url.netloc.decode()}: {advice}"
                ) from None
            # Some servers hang up without an alert on a client that shows no certificate.
            hung_up = isinstance(error, httpx2.RemoteProtocolError | httpx2.ReadError | httpx2.WriteError)
            if hung_up and request.url.scheme == "https" and not (self._identifies or self._was_answered):
                said = str(error).rstrip(".")
                raise type(error)(f"{said}. It may want a client certificate (--client-cert)") from None
            raise
        self._was_answered = True
        return response

    def _advice(self, error: BaseException | None) -> str | None:
        while error and not isinstance(error, ssl.SSLError):
            error = error.__cause__ or error.__context__
        if isinstance(error, ssl.SSLCertVerificationError):
            said = str(getattr(error, "verify_message", None) or error).rstrip(".")
            return (
                f"its certificate is refused ({said}). Give its CA with --ca-bundle FILE, or pass --insecure"
            )
        reason = str(getattr(error, "reason", ""))
        if "ALERT" not in reason or not any(word in reason for word in ("CERTIFICATE", "_CA", "HANDSHAKE")):
            return None
        if self._identifies:
            return f"it refuses the certificate of --client-cert ({reason})"
        return f"it asks for a client certificate ({reason}). Give --client-cert FILE and --client-key FILE"


def _context(options: Options, *, secure: bool) -> ssl.SSLContext:
    if options.ca_bundle or options.insecure or not secure:  # Loading the system's CAs takes a while.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    else:
        context = httpx2.create_ssl_context()
    if options.insecure:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    for path in filter(None, (options.ca_bundle, options.client_cert, options.client_key)):
        _require_readable(Path(path))
    if options.ca_bundle:
        try:
            context.load_verify_locations(options.ca_bundle)
        except OSError:
            raise ConfigError(f"{options.ca_bundle}: it holds no certificate in PEM form.") from None
    if options.client_cert:
        _identify(context, Path(options.client_cert), options.client_key)
    return context


def _require_readable(path: Path) -> None:
    try:
        path.open("rb").close()
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}.") from None


def _identify(context: ssl.SSLContext, certificate: Path, key: Path | None) -> None:
    asked = False

    def password() -> str:
        nonlocal asked
        asked = True
        return os.environ.get(KEY_PASSWORD, "")

    try:
        context.load_cert_chain(certificate, key, password)
    except OSError as error:
        if "MISMATCH" in str(error):
            cause = "the key is not this certificate's"
        elif asked:
            cause = f"the key is encrypted, and {KEY_PASSWORD} does not hold its password"
        else:
            cause = "no certificate with its private key in PEM form" + " (see --client-key)" * (not key)
        raise ConfigError(f"{certificate}{f' and {key}' * bool(key)}: {cause}.") from None
