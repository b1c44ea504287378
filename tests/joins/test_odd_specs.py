import json

from typer.testing import CliRunner

from assay.cli.main import build


def test_a_spec_with_an_empty_status_is_ingested_and_its_facets_are_in_order(tmp_path):
    responses = {"": {"description": "Odd."}, "200": {"description": "The pets."}}
    spec = tmp_path / "spec.json"
    spec.write_text(json.dumps({"openapi": "3.0.3", "paths": {"/pets": {"get": {"responses": responses}}}}))
    arguments = ["ingest", str(spec), "--json", "--library", str(tmp_path / "library.db")]
    [read] = json.loads(CliRunner().invoke(build(["ingest"]), arguments, catch_exceptions=False).stdout)[
        "files"
    ]
    assert read["entities"] == ["GET /pets"]
    assert list(read["facets"]) == sorted(read["facets"])
