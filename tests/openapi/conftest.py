import json
from pathlib import Path

import pytest

from assay.openapi import load


@pytest.fixture
def case():
    """Loads a file of tests/cases by its number."""
    return lambda number: load(next(Path(__file__).parent.parent.glob(f"cases/{number}-*.yaml")))


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes bytes, text or a JSON value. The working folder is two deep, so that a `$ref` can go too far."""
    folder = tmp_path / "project" / "api"
    folder.mkdir(parents=True)
    monkeypatch.chdir(folder)

    def write(name, content):
        text = content if isinstance(content, str | bytes) else json.dumps(content, indent=1)
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return name

    return write


@pytest.fixture
def schema_of(write):
    """Loads a schema as that of a response. `#/$defs/Name` reaches the named ones."""

    def schema_of(schema, **named):
        get = {"responses": {"200": {"content": {"application/json": {"schema": schema}}}}}
        spec = load(write("spec.json", {"openapi": "3.1.0", "paths": {"/a": {"get": get}}, "$defs": named}))
        assert not spec.problems
        return spec.operations[0].result_schema

    return schema_of
