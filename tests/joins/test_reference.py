import json
import shutil

import pytest

from assay import demo
from assay.ask.engine import Engine
from assay.ask.store import open_library
from assay.joins.reference import read_spec
from tests.small_servers import command


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    store = open_library(str(tmp_path_factory.mktemp("library") / "shop.db"), create=True)
    store.replace([read_spec(demo.SPEC).upload])
    yield Engine(store)
    store.close()


@pytest.mark.parametrize(
    ("question", "operation", "section", "said"),
    [
        ("What must exist before I create a product?", "POST /products", "Prerequisites", "POST /categories"),
        ("What do I send to make an order?", "POST /orders", "Request body", "items.productId"),
        ("Which errors can removing a category give?", "DELETE /categories/{categoryId}", "Errors", "409"),
        ("What parameters does GET /products take?", "GET /products", "Parameters", "maxPrice"),
        (
            "Does DELETE /orders/{orderId} need authentication?",
            "DELETE /orders/{orderId}",
            "Authentication",
            "bearer",
        ),
        ("What does POST /auth/login return?", "POST /auth/login", "Responses", "token"),
    ],
)
def test_each_facet_is_answered_from_its_own_operation(engine, question, operation, section, said):
    answer = engine.answer(question)
    assert {(c.entity, c.section) for claim in answer.claims for c in claim.citations} == {
        (operation, section)
    }
    assert said in " ".join(claim.text for claim in answer.claims)


def test_an_operation_that_the_spec_lacks_gets_no_answer(engine):
    assert engine.answer("What must exist before I create a spaceship?").claims == []


def test_a_folder_gives_its_specs_and_no_other_yaml(tmp_path):
    (tmp_path / "docs").mkdir()
    shutil.copy(demo.SPEC, tmp_path / "docs/API.YML")
    (tmp_path / "docs/compose.yaml").write_text("services: {}")
    (tmp_path / "docs/broken.json").write_text('{"openapi": "3.0.0", "paths": 3}')
    files = json.loads(command("ingest", "docs", "--json", cwd=tmp_path).stdout)["files"]
    assert {file["path"]: (file["profile"], len(file["skipped"])) for file in files} == {
        "docs/API.YML": ("openapi", 0),
        "docs/broken.json": (None, 1),
    }
