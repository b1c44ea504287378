"""Listening, in one process or several."""

import gc
import multiprocessing
import os
import signal
import socket
import tempfile
import threading
from contextlib import suppress
from functools import partial
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from uvicorn.supervisors import Multiprocess

from assay.errors import ConfigError
from assay.server.app import RATE_TABLE, create_app
from assay.server.rate import TABLE_BYTES
from assay.server.settings import Settings

GRACE = 20  # seconds for the requests under way, once the server is told to stop

_LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"line": {"format": "%(asctime)s %(levelname)s %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"assay.server": {"level": "INFO"}},
}


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, TypeError, UnicodeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0].lower()
        raise ConfigError(f"Cannot listen on {host}, port {port}: {cause}.") from None
    # Connections inherit this. Without it the second part of a response waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address(listener: socket.socket) -> str:
    """Where a browser on this machine finds it."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def serve(settings: Settings, listener: socket.socket) -> None:
    """Until SIGINT or SIGTERM."""
    if settings.workers == 1:
        with suppress(KeyboardInterrupt):
            uvicorn.Server(_config(settings, None)).run([listener])
        return
    with tempfile.TemporaryDirectory(prefix="assay-serve-") as folder:
        Path(folder, RATE_TABLE).write_bytes(bytes(TABLE_BYTES))
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder  # The workers read it as they start.
        Multiprocess(_config(settings, Path(folder)), sockets=[listener]).run()


def _config(settings: Settings, shared: Path | None) -> uvicorn.Config:
    return uvicorn.Config(
        partial(_worker, settings, shared),
        factory=True,
        workers=settings.workers,
        http="h11",  # The other parser sets no limit on the size of headers.
        ws="none",
        log_config=_LOGGING,
        access_log=False,  # It would log the ids of conversations.
        server_header=False,
        proxy_headers=bool(settings.trust_proxy),
        forwarded_allow_ips=settings.trust_proxy,
        timeout_keep_alive=75,  # Longer than proxies keep theirs, so that none reuses a closing one.
        timeout_graceful_shutdown=GRACE,
        timeout_worker_healthcheck=60,  # A busy worker is slow to reply, and is not dead.
    )


def _worker(settings: Settings, shared: Path | None) -> FastAPI:
    if shared and (parent := multiprocessing.parent_process()):

        def follow() -> None:
            """A worker that outlived a killed parent would keep the port for ever."""
            parent.join()
            os.kill(os.getpid(), signal.SIGTERM)

        threading.Thread(target=follow, name="parent", daemon=True).start()
    app = create_app(settings, shared)
    gc.freeze()  # Otherwise each full collection stalls every request while it walks the imported modules.
    return app
