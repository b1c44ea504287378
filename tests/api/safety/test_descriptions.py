"""A write is sent only if all that the spec says of it is known to be harmless."""

import json

import pytest

import assay
from assay.api.safety.prose import Topic, effects_of_input
from assay.api.safety.verdicts import Verdicts
from tests.api.safety.awkward import Traits, described
from tests.small_specs import document, integer, listing, operation, record, spec_of, text

ITEMS = described(Traits()) | {"GET /labels": operation(listing(record(name=text())))}
CREATE, UPDATE, DELETE = "POST /items", "PATCH /items/{id}", "DELETE /items/{id}"


def forecast(label, operations):
    plan = assay.make_plan(spec_of(ITEMS | operations))
    verdicts = Verdicts.of(plan, assay.Options(url="http://localhost"))
    return verdicts.forecast(plan.step_of[plan.spec.by_label[label]])


@pytest.mark.parametrize(
    ("label", "description"),
    [
        (CREATE, "Matching unfiled items are gathered on save."),
        (CREATE, "Adds an item, pausing the running one."),
        (CREATE, "The 7 most recent items are retained."),
        (CREATE, "The oldest makes room and is forgotten."),
        (CREATE, "Only one item can be on air."),
        (CREATE, "New items go to the top of the list."),
        (CREATE, "The new item becomes the default."),
        (CREATE, "Stale items get swept away at the same time."),
        (CREATE, "Earlier versions become read-only."),
        (CREATE, "Triggers a re-ranking."),
        (CREATE, "Costs 1 credit."),
        (CREATE, "If you already have one, it is replaced."),
        (CREATE, "Creates an item, which puts the label out of service."),
        (CREATE, "Labels of the same colour inherit its priority."),
        (CREATE, "Create an item. Il remplace le brouillon le plus ancien."),
        (DELETE, "Tags that no item uses any longer are pruned."),
        (DELETE, "Tags that are left without any item are cleaned up."),
        (DELETE, "Deletes the item along with labels that have no items."),
        (DELETE, "Deletes the item. If it was the default, another is chosen."),
        (UPDATE, "All other items are deactivated."),
        (UPDATE, "Saving re-sorts the board."),
        (CREATE, "Adds an item. It needs a name. It needs a scope. Returns it. Duplicates are merged."),
        (DELETE, "Also garbage-collects labels nobody uses."),
    ],
)
def test_a_sentence_that_is_not_known_to_be_harmless_withholds_the_write(label, description):
    verdict = forecast(label, {label: ITEMS[label] | {"description": description}})
    assert (verdict.is_sent, verdict.rule.name) == (False, "DISPLACES")
    assert description.lower().rstrip(".").rpartition(". ")[2] in verdict.why


@pytest.mark.parametrize(
    ("label", "description"),
    [
        (CREATE, "The name must differ from those of all other items."),
        (CREATE, "Copies the fields of an existing item. Returns all items."),
        (CREATE, "Items are kept for up to 30 days."),
        (CREATE, "Creates a new item for the current user. Labels can be attached later."),
        (CREATE, "Persists the item; timestamps are set by the server."),
        (CREATE, "If one with the same name exists, it is replaced."),
        (CREATE, "Legt einen neuen Eintrag an."),
        (DELETE, "Deletes the item and all its comments."),
        (DELETE, "Only its owner may delete an item, and only until it is paid."),
        (UPDATE, "Updates an existing item. Other fields are reset."),
        (UPDATE, "Omitted fields keep their current values."),
        (UPDATE, "Update item data with filters and other information for a specific label."),
        (DELETE, "Deletes an item. (new in 5.0)"),
        ("GET /items", "Lists items. Replace the token, then run the following command."),
        (UPDATE, "Updates an item. The timestamp is refreshed. Any parameters not given are left unchanged."),
        (
            DELETE,
            "Deletes an item.\n\nArgs:\n    item_id: ID of the item.\n\nRaises:\n    KeyError: No label.",
        ),
        (DELETE, "Delete an item.\n\n:param item_id: id of the item\n:return: nothing at all"),
    ],
)
def test_a_plain_description_does_not(label, description):
    assert forecast(label, {label: ITEMS[label] | {"description": description}}).is_sent


@pytest.mark.parametrize(
    ("description", "is_suspect"),
    [
        ("Moves the spotlight to this item.", True),
        ("Deducted from the gift card.", True),
        ("Units to take out of stock.", True),
        ("The address used at checkout. One per customer.", True),
        ("The part of the shop that stocks it.", False),
        ("Name of the label.", False),
        ("When the event ends.", False),
    ],
)
def test_an_input_is_read_in_the_same_way(description, is_suspect):
    topic = Topic(frozenset({"item"}), kinds=frozenset({"label"}))
    assert bool(effects_of_input(description, topic)) == is_suspect


@pytest.mark.parametrize(
    ("lister", "fields", "is_sent"),
    [
        ("GET /labels", {"last_item": text()}, False),
        ("GET /labels", {"spent": integer("What the items of the month come to.")}, False),
        ("GET /labels", {"front_item_id": integer(readOnly=True)}, False),
        ("GET /labels", {"balance": integer()}, True),
        ("GET /labels", {"size": integer("Number of items.")}, True),
        ("GET /labels", {"item_id": integer("The item that it is on.")}, True),
        (CREATE, {"gap": integer("Days since the previous one.")}, False),
        (CREATE, {"gap": integer("Days until it is due.")}, True),
    ],
    ids=str,
)
def test_a_field_that_the_server_draws_from_rows_of_its_kind_withholds_a_create(lister, fields, is_sent):
    row = record(id=integer(), name=text(), **fields)
    answering = operation(row, body=record(name=text())) if lister == CREATE else operation(listing(row))
    assert forecast(CREATE, {lister: answering}).is_sent == is_sent


def test_so_does_a_limit_that_the_list_or_the_introduction_states(tmp_path):
    assert not forecast(
        CREATE, {"GET /items": ITEMS["GET /items"] | {"description": "Your 4 latest items."}}
    ).is_sent
    spec = document(ITEMS)
    spec["info"]["description"] = "Welcome. At most 4 items are stored."
    (path := tmp_path / "spec.json").write_text(json.dumps(spec))
    plan = assay.make_plan(assay.load(path))
    verdicts = Verdicts.of(plan, assay.Options(url="http://localhost"))
    assert "at most 4" in verdicts.forecast(plan.step_of[plan.spec.by_label[CREATE]]).why


@pytest.mark.parametrize(
    ("label", "description", "is_sent"),
    [
        ("GET /labels", "Labels are applied to the next item automatically.", False),
        ("GET /labels", "Labels are renumbered whenever an item is recorded.", False),
        ("GET /labels", "Lists labels. Uploading an item retires the oldest label.", False),
        ("GET /items/{id}", "Items disappear once four newer ones exist.", False),
        ("GET /labels", "Labels are applied to the next parcel automatically.", True),
    ],
)
def test_what_a_new_row_does_may_be_told_by_another_operation(label, description, is_sent):
    assert forecast(CREATE, {label: ITEMS[label] | {"description": description}}).is_sent == is_sent


def test_an_amount_that_names_no_account_may_be_drawn_on_a_default_one():
    spending = operation(record(id=integer()), body=record(amount=integer()) | {"required": ["amount"]})
    accounts = operation(listing(record(balance=integer())))
    assert forecast(CREATE, {CREATE: spending}).is_sent
    assert "`balance` in GET /accounts" in forecast(CREATE, {CREATE: spending, "GET /accounts": accounts}).why


@pytest.mark.parametrize(
    ("description", "is_sent"),
    [
        ("Labels that no item uses are removed whenever an item is deleted.", False),
        ("Lists labels. Deleting an item prunes the empty ones.", False),
        ("Labels are deleted when their item is deleted.", True),
        ("Labels that no parcel uses are removed whenever a parcel is deleted.", True),
    ],
)
def test_so_may_what_a_delete_does_and_that_list_is_still_read(description, is_sent):
    labels = {"GET /labels": ITEMS["GET /labels"] | {"description": description}}
    assert forecast(DELETE, labels).is_sent == is_sent
    assert forecast("GET /labels", labels).is_sent or "whenever" not in description
