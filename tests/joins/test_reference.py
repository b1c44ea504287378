import json
import shutil
from contextlib import closing

import pytest

from assay import demo
from assay.ask.engine import Engine
from assay.ask.store import open_library
from assay.joins.reference import read_spec
from tests.small_servers import command
from tests.small_specs import document, operation, record


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    store = open_library(str(tmp_path_factory.mktemp("library") / "shop.db"), create=True)
    store.replace([read_spec(demo.SPEC).upload])
    yield Engine(store)
    store.close()


@pytest.mark.parametrize(
    ("question", "label", "section", "said"),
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
def test_each_facet_is_answered_from_its_own_operation(engine, question, label, section, said):
    answer = engine.answer(question)
    assert {(c.entity, c.section) for claim in answer.claims for c in claim.citations} == {(label, section)}
    assert said in " ".join(claim.text for claim in answer.claims)


def test_an_operation_that_the_spec_lacks_gets_no_answer(engine):
    assert engine.answer("What must exist before I create a spaceship?").claims == []


def test_a_folder_gives_its_specs_and_names_other_yaml_as_skipped(tmp_path):
    (tmp_path / "docs").mkdir()
    shutil.copy(demo.SPEC, tmp_path / "docs/API.YML")
    (tmp_path / "docs/compose.yaml").write_text("services: {}")
    (tmp_path / "docs/broken.json").write_text('{"openapi": "3.0.0", "paths": 3}')
    files = json.loads(command("ingest", "docs", "--json", cwd=tmp_path).stdout)["files"]
    assert {file["path"]: (file["profile"], len(file["skipped"])) for file in files} == {
        "docs/API.YML": ("openapi", 0),
        "docs/broken.json": (None, 1),
        "docs/compose.yaml": (None, 1),
    }


def test_a_description_that_fits_two_operations_asks_which(tmp_path):
    made = operation(record(), summary="Create a label")
    (tmp_path / "api.json").write_text(
        json.dumps(document({"POST /teams/{id}/labels": made, "POST /labels": made}))
    )
    with closing(open_library(str(tmp_path / "api.db"), create=True)) as store:
        store.replace([read_spec(tmp_path / "api.json").upload])
        asked = Engine(store).answer("What must exist before I create a label?")
        chosen = Engine(store).answer("POST /labels", asked.conversation)
    assert (asked.decision, asked.reason, len(asked.plan.quick_replies)) == ("clarify", None, 2)
    assert (chosen.frame.entities, chosen.frame.facets) == (["POST /labels"], ["prerequisites"])
