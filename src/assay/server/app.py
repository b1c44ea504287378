"""The application: the gate, the operations behind it, and the page."""

import hashlib
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Literal

from fastapi import APIRouter, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.responses import PlainTextResponse, Response

from assay.server.conversations import conversation_routes
from assay.server.gate import Gate
from assay.server.library import Library
from assay.server.metrics import Metrics
from assay.server.problems import Refusal, refusal_for
from assay.server.queue import QuestionQueue
from assay.server.rate import RateLimit
from assay.server.settings import Settings
from assay.server.sources import source_routes
from assay.server.spec import describe

RATE_TABLE = "rate"

_PAGE = Path(__file__).parent / "page"
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


class Health(BaseModel):
    status: Literal["ok"]


def create_app(settings: Settings, shared: Path | None = None) -> FastAPI:
    """`shared` is the folder in which several workers keep their counts."""
    library = Library(settings)
    metrics = Metrics(library.snapshot, shared)
    queue = QuestionQueue(library, metrics, with_model=bool(settings.model))

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        library.start()
        yield
        queue.close()
        library.close()

    async def refuse(request: Request, error: Exception) -> Response:
        refusal = refusal_for(error)
        # The router knows only the methods of the first operation that has this path.
        if refusal.status == 405 and (item := spec["paths"].get(request.scope["route"].path)):
            refusal.headers = {"allow": ", ".join(sorted(item)).upper()}
        return refusal.response()

    # FastAPI's own pages of documentation load their scripts from elsewhere.
    app = FastAPI(lifespan=lifespan, openapi_url=None, redirect_slashes=False)
    app.add_exception_handler(HTTPException, refuse)
    app.add_exception_handler(RequestValidationError, refuse)
    app.add_middleware(Gate, settings, RateLimit(settings.rate, shared and shared / RATE_TABLE), metrics)
    for routes in (
        conversation_routes(library, queue),
        source_routes(library),
        _operations(library, metrics),
    ):
        app.include_router(routes)
    spec = describe(app, keyed=bool(settings.key))
    app.include_router(_files(json.dumps(spec).encode()))
    return app


def _operations(library: Library, metrics: Metrics) -> APIRouter:
    routes = APIRouter(tags=["Operations"])

    @routes.head("/healthz", include_in_schema=False)
    @routes.get("/healthz", operation_id="getHealth", summary="Check that the library can be reached")
    def get_health() -> Health:
        library.store.revision()
        return Health(status="ok")

    @routes.get(
        "/metrics",
        operation_id="getMetrics",
        summary="Get Prometheus metrics for all workers",
        response_class=PlainTextResponse,
    )
    def get_metrics() -> Response:
        return Response(metrics.text(), media_type="text/plain; version=0.0.4; charset=utf-8")

    return routes


def _files(spec: bytes) -> APIRouter:
    """From memory, so that no request names a file on disk."""
    routes = APIRouter(include_in_schema=False)
    files = {
        path.name: (path.read_bytes(), _MEDIA_TYPES[path.suffix])
        for path in _PAGE.iterdir()
        if path.suffix in _MEDIA_TYPES
    }

    @routes.get("/openapi.json")
    async def get_spec() -> Response:
        return Response(spec, media_type="application/json")

    @routes.api_route("/", methods=["GET", "HEAD"])
    async def get_index(request: Request) -> Response:
        return await get_part("index.html", request)

    @routes.get("/page/{name}")
    async def get_part(name: str, request: Request) -> Response:
        if name not in files:
            raise Refusal("not_found")
        content, media_type = files[name]
        headers = {"etag": f'"{hashlib.sha256(content).hexdigest()[:16]}"', "cache-control": "no-cache"}
        if request.headers.get("if-none-match") == headers["etag"]:
            return Response(status_code=304, headers=headers)
        return Response(content, media_type=media_type, headers=headers)

    return routes
