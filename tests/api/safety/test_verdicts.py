"""What the spec alone decides, as `assay plan` shows it."""

import json

import pytest

import assay
from assay.api.safety.verdicts import Verdicts
from tests.api.safety.awkward import Traits, described
from tests.small_servers import command
from tests.small_specs import document, integer, listing, operation, query, record, spec_of, text

ITEMS = described(Traits())
ROW, NAMED = record(id=integer(), name=text()), record(name=text())


def rule_of(label, described, more=(), **options):
    plan = assay.make_plan(spec_of(ITEMS | dict.fromkeys(more, operation(ROW)) | {label: described}))
    verdicts = Verdicts.of(plan, assay.Options(url="http://localhost", **options))
    verdict = verdicts.forecast(plan.step_of[plan.spec.by_label[label]])
    return verdict.rule and verdict.rule.name


@pytest.mark.parametrize(
    ("path", "summary", "description", "acts"),
    [
        ("/queue/pop", "Get the next message", "", True),
        ("/queue/next", "Next message", "Removes the message from the queue.", True),
        ("/queue/next", "Next message", "Once read, the message is deleted.", True),
        ("/inbox", "List messages", "Returns the messages and marks them as read.", True),
        ("/inbox", "Fetch and clear messages", "", True),
        ("/numbers/next", "Get a number", "Each call increments the counter.", True),
        ("/secrets/link", "Get the link", "It can only be read once.", True),
        ("/queue/next", "Get a message", "It is no longer in the queue afterwards.", True),
        ("/jobs/any", "Lease a job", "", True),
        ("/jobs/any", "A job", "Returns a job and hides it for a minute.", True),
        ("/delete/all", "", "", True),
        ("/builds", "List builds and runs", "Builds that are deleted are left out.", False),
        ("/users", "List users", "Passwords are removed from the response. Set `all` to see more.", False),
        ("/backups/archive", "Get an archive", "It has no side effects.", False),
    ],
)
def test_a_get_that_says_it_acts_is_withheld(path, summary, description, acts):
    described = operation(listing(ROW), summary=summary, description=description)
    assert (rule_of(f"GET {path}", described) is not None) == acts


@pytest.mark.parametrize(
    ("label", "described", "more", "rule"),
    [
        ("POST /items/search", operation(listing(ROW)), (), None),
        ("POST /items/count", operation(integer()), (), None),
        ("POST /items/preview", operation(ROW), (), "ACTING_READ"),
        ("POST /items/{id}/validate", operation(ROW), (), "ACTING_READ"),
        ("POST /items/{id}/archive", operation(ROW), (), None),
        (
            "POST /items/{id}/archive",
            operation(ROW, description="This cannot be undone."),
            (),
            "IRREVERSIBLE",
        ),
        ("POST /items/{id}/promote", operation(ROW), ["GET /items/{id}/promote"], "UNKNOWN_ACTION"),
        ("PUT /items/{id}/set_system_default", operation(ROW), (), "GOVERNS"),
        ("PUT /items/{id}/topics", operation(ROW, body=listing(text())), (), None),
        ("PUT /rules", operation(ROW, body=listing(NAMED)), ["DELETE /rules/{id}"], "DESTRUCTIVE"),
        (
            "POST /keys",
            operation(ROW, description="Revokes all other keys."),
            ["DELETE /keys/{id}"],
            "DISPLACES",
        ),
        ("PUT /loggers/{name}", operation(ROW), ["DELETE /loggers/{name}"], "GOVERNS"),
        (
            "POST /notices",
            operation(ROW, description="Shown to all users."),
            ["DELETE /notices/{id}"],
            "GOVERNS",
        ),
        (
            "POST /guests",
            operation(ROW, description="Sends an e-mail."),
            ["DELETE /guests/{id}"],
            "IRREVERSIBLE",
        ),
        ("POST /items/{id}/webhooks", operation(ROW), ["DELETE /items/{id}/webhooks/{hook}"], None),
        ("POST /restores", operation(ROW, body=NAMED), ["DELETE /restores/{id}"], "DESTRUCTIVE"),
        ("PATCH /items", operation(ROW, query("id", integer()), body=NAMED), (), "NOT_OWNED"),
        ("GET /mail", operation(ROW, query("peek", {"type": "boolean"})), (), "ACTING_READ"),
        (
            "POST /shifts",
            operation(ROW, description="Overlapping shifts are replaced."),
            ["DELETE /shifts/{id}"],
            "DISPLACES",
        ),
        ("POST /tags", operation(ROW, description="Spaces are removed."), ["DELETE /tags/{id}"], None),
        (
            "POST /tags",
            operation(ROW, description="When upserting, its uses are removed."),
            ["DELETE /tags/{id}"],
            None,
        ),
        ("DELETE /teams/{id}", operation(ROW), ["GET /teams"], "NOT_OWNED"),
    ],
)
def test_a_write_needs_a_reason_to_be_sent(label, described, more, rule):
    assert rule_of(label, described, more) == rule


@pytest.mark.parametrize(
    ("path", "rule"),
    [
        ("/items/draw", "ACTING_READ"),
        ("/items/latest", None),
        ("/numbers/next", "ACTING_READ"),
        ("/upload_token", "ACTING_READ"),
    ],
)
def test_a_get_that_takes_a_row_or_issues_a_secret_is_withheld(path, rule):
    assert rule_of(f"GET {path}", ITEMS["GET /items/{id}"]) == rule


def test_dotted_paths_are_read_as_a_noun_and_a_verb():
    by_noun = record(channel=integer()) | {"required": ["channel"]}
    operations = {
        "POST /channels.create": operation(ROW, body=NAMED),
        "GET /channels.list": operation(listing(ROW)),
        "POST /channels.archive": operation(record(), body=by_noun),
        "POST /channels.delete": operation(record(), body=by_noun),
        "POST /channels.kick": operation(record(), body=by_noun),
    }
    plan = assay.make_plan(spec_of(operations))
    verdicts = Verdicts.of(plan, assay.Options(url="http://localhost"))
    rules = {step.operation.path: rule.name for step in plan.steps if (rule := verdicts.forecast(step).rule)}
    assert rules == {"/channels.kick": "UNKNOWN_ACTION"}


def test_plan_shows_each_verdict_and_heeds_the_configuration(tmp_path):
    operations = ITEMS | {"POST /refunds": operation(ROW, body=NAMED), "POST /reset": operation(ROW)}
    (tmp_path / "spec.json").write_text(json.dumps(document(operations)))
    (tmp_path / "assay.toml").write_text('allow = ["POST /reset"]\napi-key = "${NOT_SET}"')

    def withheld(*words):
        steps = json.loads(command("plan", "spec.json", "--json", *words, cwd=tmp_path).stdout)["steps"]
        return {step["operation"]: step["verdict"]["rule"] for step in steps if not step["verdict"]["sent"]}

    assert withheld() == {"POST /refunds": "irreversible"}
    assert withheld("--read-only").keys() == {label for label in operations if not label.startswith("GET")}
    table = command("plan", "spec.json", cwd=tmp_path).stdout
    assert "withheld: its effect cannot be undone" in table
    assert "A run sends 6 of these and withholds 1." in table
