"""The server's own OpenAPI file."""

from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi

from assay.server.problems import Problem, documented

_OPEN = ("/healthz",)


def link(operation: str, **pointers: str) -> dict[str, Any]:
    """To an operation whose parameters stand at these places in the response."""
    parameters = {name: f"$response.body#{pointer}" for name, pointer in pointers.items()}
    return {"operationId": operation, "parameters": parameters}


def describe(app: FastAPI, *, keyed: bool) -> dict[str, Any]:
    """What FastAPI knows, and what the gate in front of it adds to every operation."""
    spec = get_openapi(
        title="Assay",
        version=version("assay"),
        description="Answers from a reference work. Code has checked each claim against its citations.",
        routes=app.routes,
    )
    components = spec["components"]
    components["schemas"]["Problem"] = Problem.model_json_schema()
    if keyed:
        components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    for path, item in spec["paths"].items():
        refusals = documented("unknown_host", "foreign_origin", "library_unavailable")
        if path not in _OPEN:
            refusals |= documented("too_many_requests")
            refusals |= documented("key_needed") if keyed else {}
        for operation in item.values():
            responses = {str(status): said for status, said in refusals.items()} | operation["responses"]
            operation["responses"] = dict(sorted(responses.items()))
            operation["security"] = [{"key": []}] if keyed and path not in _OPEN else []
    return spec
