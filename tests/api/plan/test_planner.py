import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assay import make_plan
from assay.api.options import Options
from assay.api.plan import Phase
from assay.api.report import plans
from assay.api.safety.verdicts import Verdicts
from tests.small_servers import case
from tests.small_specs import integer, listing, operation, record, ref, spec_of, text

THING = record(id=integer(), name=text())


def plan_json(plan):
    return plans.plan_json(plan, Verdicts.of(plan, Options(url="http://localhost")))


def needing(**fields):
    return record(**fields) | {"required": list(fields)}


def steps_of(operations, stated=None, **components):
    return {
        s["operation"]: s for s in plan_json(make_plan(spec_of(operations, **components), stated))["steps"]
    }


def supply(step):
    return {item["name"]: (item["producer"], item["rule"], item["confidence"]) for item in step["inputs"]}


def test_the_reference_case():
    secured = {"security": [{"bearer": []}]}
    steps = steps_of(
        {
            "DELETE /products/{id}": operation(record(), **secured),
            "GET /products/{id}": operation(THING, **secured),
            "POST /products": operation(THING, body=needing(categoryId=integer()), **secured),
            "POST /categories": operation(THING, **secured),
            "POST /auth/login": operation(record(token=text()), body=needing(email=text(), password=text())),
        },
        securitySchemes={"bearer": {"type": "http", "scheme": "bearer"}},
    )
    wanted = {
        "POST /auth/login": {"AUTH_FIRST", "HIGH_FAN_OUT"},
        "POST /categories": {"PRODUCER_FIRST"},
        "POST /products": {"DEPENDENCY_FIRST"},
        "GET /products/{id}": {"DEPENDENCY_FIRST"},
        "DELETE /products/{id}": {"DEPENDENCY_FIRST"},
    }
    assert list(steps) == list(wanted)
    assert all(
        wanted[label] | {"DETERMINISTIC_TIE_BREAK"} <= set(step["reasons"]) for label, step in steps.items()
    )
    assert supply(steps["POST /products"]) == {"categoryId": ("POST /categories", "token", 0.95)}


@pytest.mark.parametrize(
    ("name", "schema", "producer"),
    [
        ("assignee_id", integer(), "POST /users"),
        ("owner", text(), "POST /users"),
        ("payer", text("The id of a customer."), "POST /customers"),
        ("org_id", integer(), "POST /organizations"),
        ("region_id", integer(), "GET /regions"),
        ("per_page", integer(), None),
        ("repo_id", integer(), None),
    ],
)
def test_a_field_finds_its_producer(name, schema, producer):
    others = {
        f"POST /{noun}": operation(THING)
        for noun in ("users", "customers", "organizations", "pages", "reports")
    }
    others["GET /regions"] = operation(listing(THING))
    found = supply(
        steps_of(others | {"POST /bills": operation(THING, body=needing(**{name: schema}))})["POST /bills"]
    )
    assert found.get(name, [None])[0] == producer


def test_an_input_whose_twin_in_the_response_is_another_operations_schema():
    operations = {
        "POST /sites": operation(ref("Site")),
        "POST /racks": operation(record(id=integer(), home=ref("NestedSite")), body=needing(home=integer())),
    }
    steps = steps_of(operations, schemas={"Site": THING, "NestedSite": record(id=integer())})
    assert supply(steps["POST /racks"]) == {"home": ("POST /sites", "schema", 1.0)}


def test_links_and_the_users_own_bindings_outrank_the_path():
    maker = operation(THING)
    maker["responses"]["200"]["links"] = {
        "x": {"operationId": "read", "parameters": {"id": "$response.body#/name"}}
    }
    operations = {
        "POST /imports": maker,
        "POST /books": operation(THING),
        "GET /books/{id}": operation(THING, operationId="read"),
    }
    assert supply(steps_of(operations)["GET /books/{id}"]) == {"id": ("POST /imports", "link", 1.0)}
    stated = {"GET /books/{id}": {"id": ("POST /books", "$response.body#/id")}}
    assert supply(steps_of(operations, stated)["GET /books/{id}"])["id"][:2] == (
        "POST /books",
        "configuration",
    )


def test_a_creating_put_supplies_its_key():
    steps = steps_of(
        {"GET /buckets/{name}": operation(THING), "PUT /buckets/{name}": operation(THING, body=record())}
    )
    assert steps["GET /buckets/{name}"]["depends_on"] == ["PUT /buckets/{name}"]


def test_schemas_that_contain_or_resemble_each_other_order_without_binding():
    schemas = {
        "Item": record(sku=text()),
        "Channel": record(what=ref("Item")),
        "Change": record(lines=listing(ref("Channel"))),
    }
    schemas |= {"UserResponse": THING, "UpdateUserRequest": record(name=text())}
    operations = {
        "POST /things": operation(ref("Item")),
        "POST /people": operation(ref("UserResponse")),
        "PUT /basket": operation(record(), body=ref("Change")),
        "PUT /card": operation(record(), body=ref("UpdateUserRequest")),
    }
    steps = steps_of(operations, schemas=schemas)
    assert (steps["PUT /basket"]["depends_on"], steps["PUT /basket"]["inputs"]) == (["POST /things"], [])
    assert (steps["PUT /card"]["depends_on"], steps["PUT /card"]["inputs"]) == (["POST /people"], [])


def test_a_cycle_loses_its_optional_edge_and_says_so():
    steps = steps_of(
        {
            "POST /authors": operation(THING, body=record(book_id=integer())),
            "POST /books": operation(THING, body=needing(author_id=integer())),
        }
    )
    assert list(steps) == ["POST /authors", "POST /books"]
    assert "CYCLE_BREAK_FALLBACK" in steps["POST /authors"]["reasons"]
    assert [edge["operation"] for edge in steps["POST /authors"]["dropped"]] == ["POST /books"]


def test_the_cases_about_order():
    def order(number):
        return [step.operation.label for step in make_plan(case(number)).steps]

    hives = "/farms/{farmId}/hives"
    assert order(8) == [
        "POST /farms",
        f"POST {hives}",
        f"GET {hives}/{{hiveId}}",
        f"DELETE {hives}/{{hiveId}}",
        "DELETE /farms/{farmId}",
    ]
    assert order(14) == ["POST /auth/register", "POST /auth/login", "GET /diary", "POST /auth/logout"]
    (clocks,) = make_plan(case(12)).steps
    assert (clocks.edges, clocks.dropped) == ([], [])


NOUNS = ("farm", "hive", "bee", "keeper", "jar")


@st.composite
def apis(draw):
    operations, homes = {}, {}
    for noun in draw(st.lists(st.sampled_from(NOUNS), min_size=1, unique=True)):
        parent = draw(st.sampled_from(["", *homes.values()]))
        homes[noun] = f"{parent}/{noun}s/{{{noun}Id}}"
        fields = {f"{other}_id": integer() for other in draw(st.sets(st.sampled_from(NOUNS), max_size=2))}
        body = needing(**fields) if draw(st.booleans()) else record(**fields)
        operations[f"POST {parent}/{noun}s"] = operation(THING, body=body)
        for method in draw(st.sets(st.sampled_from(["GET", "PATCH", "DELETE"]))):
            operations[f"{method} {homes[noun]}"] = operation(THING)
    return operations


@settings(max_examples=60)
@given(apis(), st.randoms(use_true_random=False))
def test_any_api_is_planned_whole_in_order_whatever_its_key_order(operations, random):
    plan = make_plan(spec_of(operations))
    place = {step.operation: number for number, step in enumerate(plan.steps)}
    assert {step.label for step in place} == operations.keys()
    assert all(place[earlier] < place[step.operation] for step in plan.steps for earlier in step.depends_on)
    assert [step.phase for step in plan.steps] == sorted(step.phase for step in plan.steps)
    deletes = [step.operation.path for step in plan.steps if step.phase is Phase.DELETE]
    assert not any(later.startswith(path) for at, path in enumerate(deletes) for later in deletes[at + 1 :])
    shuffled = dict(random.sample(list(operations.items()), len(operations)))
    assert plan_json(make_plan(spec_of(shuffled))) == plan_json(plan)
