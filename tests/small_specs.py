"""Specs and exchanges in a line or two, for tests of oracles."""

import json
import tempfile
from pathlib import Path

from assay.api.http.exchange import Exchange, Request
from assay.openapi import load


def text(description="", **keywords):
    return {"type": "string", "description": description, **keywords}


def integer(description="", **keywords):
    return {"type": "integer", "description": description, **keywords}


def record(**properties):
    return {"type": "object", "properties": properties}


def listing(items, description=""):
    return {"type": "array", "items": items, "description": description}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def query(name, schema, description="", **keywords):
    return {"name": name, "in": "query", "schema": schema, "description": description, **keywords}


def operation(returns, *parameters, body=None, **keywords):
    response = {"description": "OK", "content": {"application/json": {"schema": returns}}}
    takes = {"requestBody": {"content": {"application/json": {"schema": body}}}} if body is not None else {}
    return {"parameters": list(parameters), "responses": {"200": response}, **takes, **keywords}


def document(operations, **components):
    paths = {}
    for label, described in operations.items():
        method, path = label.split()
        declared = [
            {"name": s[1:-1], "in": "path", "schema": {}} for s in path.split("/") if s.startswith("{")
        ]
        paths.setdefault(path, {"parameters": declared})[method.lower()] = described
    return {"openapi": "3.1.0", "info": {"title": "Test"}, "paths": paths, "components": components}


def spec_of(operations, **components):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "spec.json")
        path.write_text(json.dumps(document(operations, **components)))
        return load(path)


def exchange(spec, label, response, *, body=None, status=200, **parameters):
    found = spec.by_label[label]
    locations = {parameter.name: parameter.location for parameter in found.parameters}
    values = {(locations[name], name): value for name, value in parameters.items()}
    request = Request(found.method, found.path, parameters=values, body=body)
    return Exchange(
        found, request, status, {"content-type": "application/json"}, json.dumps(response).encode()
    )
