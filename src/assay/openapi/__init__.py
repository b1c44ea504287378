"""Swagger 2.0 and OpenAPI 3.x, read into one model in which every part knows its file and line."""

from assay.openapi.documents import Node
from assay.openapi.loader import load
from assay.openapi.model import (
    Link,
    Media,
    Operation,
    Parameter,
    Problem,
    Response,
    SecurityScheme,
    Spec,
)
from assay.openapi.schema import Schema

__all__ = [
    "Link",
    "Media",
    "Node",
    "Operation",
    "Parameter",
    "Problem",
    "Response",
    "Schema",
    "SecurityScheme",
    "Spec",
    "load",
]
