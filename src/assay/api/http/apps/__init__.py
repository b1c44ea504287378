"""Transports that call an ASGI or WSGI application in this process."""

import inspect
from typing import Any

from assay.api.http.apps.base import AppTransport
from assay.api.http.apps.wsgi import WsgiTransport
from assay.errors import ConfigError

__all__ = ["AppTransport", "mount"]


def mount(app: Any) -> AppTransport:
    """Start the application. Closing the transport stops it."""
    try:
        parameters = inspect.signature(app).parameters.values()
    except (TypeError, ValueError):
        raise ConfigError(f"A {type(app).__name__} is not an ASGI or WSGI application.") from None
    needed = sum(p.default is p.empty and p.kind is not p.VAR_KEYWORD for p in parameters)
    if inspect.iscoroutinefunction(app) or inspect.iscoroutinefunction(type(app).__call__) or needed == 3:
        from assay.api.http.apps.asgi import AsgiTransport  # Here, since asyncio is slow to import.

        return AsgiTransport(app)
    if needed == 2 or any(p.kind is p.VAR_POSITIONAL for p in parameters):
        return WsgiTransport(app)
    name = getattr(app, "__name__", type(app).__name__)
    raise ConfigError(f"`{name}` is not an ASGI or WSGI application. If it makes one, write `{name}()`.")
