"""Servers that want more than their spec says, a kind each."""

import re
import threading
import time
from datetime import date, timedelta
from uuid import uuid4

import pytest

import assay
from tests.small_servers import run, serving
from tests.small_specs import integer, listing, operation, query, record, spec_of, text


def reached(operations, answer, **options):
    with serving(answer) as server:
        report = run(spec_of(operations), server, disposable=True, **options)
    return {result.operation for result in report.operations if result.reached}


def accepts(body, is_right, refusal="Invalid request"):
    def answer(request):
        right = isinstance(request.json, dict) and is_right(request.json)
        return (200, {}) if right else (400, {"message": refusal})

    return bool(reached({"POST /things": operation(record(), body=body)}, answer))


@pytest.mark.parametrize(
    ("name", "description", "pattern"),
    [
        ("name", "Name of the zone (e.g. \u201cexample.org.\u201d)", r"assay\w+\.example\.com\."),
        ("name", "For example: team/service", r"team/assay\w+"),
        ("code", "A stock code such as SKU-1234", r"ASSAY[A-Z]+-1234"),
        ("mode", "Must be REPLACE or MERGE.", "MERGE"),
        ("kind", "The kind (solid, liquid, gas)", "gas"),
        ("unit", "Valid values are:\n* metre\n* foot", "foot"),
        ("level", "Use <code>loud</code> or <code>quiet</code>.", "quiet"),
        ("layout", "A JSON string with the positions", r"\{\}"),
        ("size", "The number of bytes", r"\d+"),
        ("week", "ISO week (YYYY-Www)", r"20\d\d-W\d\d"),
        ("window", "As HH:MM-HH:MM", "09:00-10:00"),
        ("day", "Written DD/MM/YYYY", r"\d\d/\d\d/20\d\d"),
        ("area", "minLon,minLat,maxLon,maxLat", r"\d,\d,\d,\d"),
        ("article", "An EAN-13", r"\d{13}"),
        ("chassis", "A 17-character number", r"\d{17}"),
        ("code", "A container number, e.g. MSKU3881445", r"MSKU(?!3881445)\d{7}"),
        ("database_url", "", r"\w+://(assay\.example\.com/\w+)?"),
    ],
)
def test_a_value_takes_the_form_that_its_description_shows(name, description, pattern):
    body = record(**{name: text(description)}) | {"required": [name]}
    assert accepts(body, lambda sent: re.fullmatch(pattern, str(sent.get(name))))


def test_a_required_field_that_the_spec_calls_optional_and_no_error_names():
    body = record(**{name: text() for name in ("alpha", "beta", "gamma", "delta")})
    assert accepts(body, lambda sent: set(sent) == {"gamma"})


def test_one_of_two_fields_that_exclude_each_other():
    body = record(id=text(), phrase=text(), phrase_hash=text())
    refusal = '"id", "phrase" or "phrase_hash" must be supplied'
    assert accepts(body, lambda sent: set(sent) == {"phrase"}, refusal)


def test_a_nested_field_that_the_spec_omits():
    def answer(request):
        issue = {"path": ["owner", "team"], "message": "Required"}
        owner = request.field("owner")
        return (200, {}) if isinstance(owner, dict) and "team" in owner else (422, {"issues": [issue]})

    assert reached({"POST /budgets": operation(record(), body=record(name=text()))}, answer)


@pytest.mark.parametrize(
    ("refusal", "value"),
    [
        ("size: expected something like '21x29cm'", "21x29cm"),
        ("Bad size. Supported sizes: A4", "A4"),
        ("size must be set to 2024-06", "2024-06"),
    ],
)
def test_a_value_that_the_error_offers_alone(refusal, value):
    body = record(size=text()) | {"required": ["size"]}
    assert accepts(body, lambda sent: sent.get("size") == value, refusal)


@pytest.mark.parametrize(
    ("refusal", "name"),
    [
        ("Cost centre can't be blank (costCentre)", "costCentre"),
        ("Cost centre can't be blank", "cost_centre"),
        ("tier: expected 'gold' or 'iron'", "tier"),
    ],
)
def test_a_field_that_only_the_error_names(refusal, name):
    assert accepts(record(title=text()), lambda sent: name in sent, refusal)


def test_a_field_that_the_spec_omits_takes_a_value_that_its_error_lists():
    def answer(request):
        problem = {"source": {"pointer": "/tier"}, "detail": "must be one of: gold, tin"}
        return (200, {}) if request.field("tier") == "gold" else (422, {"errors": [problem]})

    assert reached({"POST /services": operation(record(), body=record(name=text()))}, answer)


@pytest.mark.parametrize("description", ["", "The name of the repo, typed again"])
def test_a_delete_is_confirmed_with_the_resources_own_name(description):
    repos = {"a": {"id": "a", "name": "Alpha"}}

    def answer(request):
        key = request.path.removeprefix("/repos").strip("/")
        if request.method == "POST":
            if not re.fullmatch("[a-z]{5,30}", str(request.field("name"))):
                return 400, {}
            key = str(uuid4())
            return 201, repos.setdefault(key, {"id": key, "name": request.field("name")})
        if not key:
            return 200, list(repos.values())
        is_confirmed = key in repos and request.query.get("confirm") == repos[key]["name"]
        return (200, repos.pop(key)) if is_confirmed else (400 if key in repos else 404, {})

    repo = record(id=text(), name=text())
    operations = {
        "POST /repos": operation(repo, body=record(name=text())),
        "GET /repos": operation(listing(repo)),
        "DELETE /repos/{id}": operation(repo, query("confirm", text(), description, required=True)),
    }
    assert reached(operations, answer) == set(operations)
    assert repos.keys() <= {"a"}


def test_a_range_of_dates_is_some_days_long():
    body = record(arrive=text(format="date"), depart=text(format="date")) | {"required": ["arrive", "depart"]}

    def is_right(sent):
        arrive, depart = (date.fromisoformat(sent[name]) for name in ("arrive", "depart"))
        return date.today() < arrive <= depart - timedelta(days=3)

    with serving(lambda _: (200, {})) as server:
        run(spec_of({"POST /stays": operation(record(), body=body)}), server, disposable=True)
    assert is_right(server.seen[0].json)


@pytest.mark.parametrize("name", ["expected_version", "rev"])
def test_an_expected_version_is_the_one_that_the_resource_shows(name):
    draft = {"id": "d1", "name": "", "lock_version": 731}

    def answer(request):
        if request.method == "PUT" and request.field(name) != draft["lock_version"]:
            return 409, {}
        draft["name"] = request.field("name") or draft["name"]
        return 201 if request.method == "POST" else 200, draft

    shown, form = record(id=text(), name=text(), lock_version=integer()), record(name=text())
    update = record(name=text(), **{name: integer()}) | {"required": [name]}
    operations = {
        "POST /drafts": operation(shown, body=form),
        "PUT /drafts/{id}": operation(shown, body=update),
    }
    assert reached(operations, answer) == set(operations)


def test_a_description_may_name_the_list_that_supplies_a_value():
    body = record(vat=text("One of the codes from GET /rates")) | {"required": ["vat"]}
    operations = {
        "GET /rates": operation(listing(record(code=text()))),
        "POST /a": operation(record(), body=body),
    }
    steps = assay.make_plan(spec_of(operations)).steps
    assert [binding.producer.label for binding in steps[-1].inputs] == ["GET /rates"]


def test_a_create_that_answers_303_is_cleaned_up_whatever_it_was_sent():
    memos = {}

    def answer(request):
        key = request.path.rpartition("/")[2]
        if request.method == "POST":
            key = str(uuid4())
            memos[key] = {"id": key, "name": request.field("name")}
            return 303, None, {"location": f"/memos/{key}"}
        if key not in memos:
            return 404, {}
        return 200, memos.pop(key) if request.method == "DELETE" else memos[key]

    memo, create = record(id=text(), name=text()), operation(record(), body=record(name=text()))
    create["responses"] = {"303": {"description": "Made"}}
    reached(
        {"POST /memos": create, "GET /memos/{id}": operation(memo), "DELETE /memos/{id}": operation(memo)},
        answer,
    )
    assert memos == {}


def test_a_free_form_object_that_may_not_be_empty():
    assert accepts({"type": "object"}, bool)


def test_the_flavour_of_json_that_a_415_names():
    def answer(request):
        right = request.headers.get("content-type") == "application/merge-patch+json"
        return (200, {}) if right else (415, {"message": "requires application/merge-patch+json"})

    assert reached({"PATCH /settings": operation(record(), body=record(note=text()))}, answer)


@pytest.mark.parametrize(
    "refusal",
    [
        "Unsupported kind 'legacy', see 'manual'",
        "kind should be a valid code, found 'legacy' (see manual, legacy, index)",
        "kind must be one of 'a' or 'b'; for 'legacy' read the 'manual'",
    ],
)
def test_words_of_an_error_are_no_choices_unless_it_offers_them(refusal):
    sent = []
    body = record(kind=text()) | {"required": ["kind"]}
    accepts(body, lambda fields: sent.append(fields.get("kind")), refusal)
    assert sent and not {"legacy", "manual"} & {kind for kind in sent if isinstance(kind, str)}


class Keys:
    """Stores under a name that the client chooses; only one sort of key signs."""

    def __init__(self):
        self.keys = {}

    def __call__(self, request):
        _, kind, name = (*request.path.split("/"), "")[:3]
        if (request.method, kind) == ("PUT", "keys"):
            self.keys[name] = {"name": name, "type": request.field("type") or "cipher"}
        if not name and kind == "keys":
            return (200, {"keys": list(self.keys)}) if self.keys else (404, {})
        if kind == "roles":
            known = request.field("key") in list(self.keys)
            return (200, {}) if known else (400, {"error": f"cannot find key {request.field('key')}"})
        if name not in self.keys:
            return 404, {}
        if kind == "sign" and self.keys[name]["type"] != "curve":
            return 400, {"error": f"a {self.keys[name]['type']} does not sign"}
        return 200, self.keys.pop(name) if request.method == "DELETE" else self.keys[name]


def test_resources_made_under_a_chosen_name_supply_their_neighbours():
    operations = {
        "GET /keys": operation(record(keys=listing(text()))),
        "PUT /keys/{name}": operation(record(), body=record(type=text(enum=["cipher", "mac", "curve"]))),
        "GET /keys/{name}": operation(record()),
        "DELETE /keys/{name}": operation(record()),
        "POST /hmac/{name}": operation(record(), body=record()),
        "POST /sign/{name}": operation(record(), body=record()),
        "POST /roles": operation(record(), body=record(key=text()) | {"required": ["key"]}),
    }
    assert reached(operations, Keys()) == set(operations)


def test_names_are_taken_from_a_list_of_plain_strings():
    def answer(request):
        if request.path == "/schemas":
            return 200, {"result": ["warehouse"]}
        return (200, []) if request.query.get("schema_name") == "warehouse" else (400, {})

    tables = operation(listing(record()), query("schema_name", text(), required=True))
    assert "GET /tables" in reached({"GET /schemas": operation(record()), "GET /tables": tables}, answer)


class Notes:
    def __init__(self):
        self.notes, self.count = {}, 0

    def __call__(self, request):
        if request.line == "POST /notes":
            self.count += 1
            self.notes[str(self.count)] = {"id": self.count, "title": request.field("title"), "v": 1}
            return 201, self.notes[str(self.count)]
        note = self.notes.get(request.path.rpartition("/")[2])
        if not note:
            return 404, {}
        etag = f'"v{note["v"]}"'
        if request.method == "GET":
            return 200, note, {"etag": etag}
        if request.headers.get("if-match") != etag:
            return 412 if "if-match" in request.headers else 428, {}
        if request.method == "DELETE":
            return 200, self.notes.pop(str(note["id"]))
        if not isinstance(request.json, list) or [change.get("path") for change in request.json] != [
            "/title"
        ]:
            return 422, {}
        note.update(title=request.json[0]["value"], v=note["v"] + 1)
        return 200, note


def patch_notes(answer, *, declared=False, **options):
    note = record(id=integer(), title=text())
    condition = [{"name": "If-Match", "in": "header", "required": True, "schema": text()}] * declared
    patch = {"requestBody": {"content": {"application/json-patch+json": {"schema": listing(record())}}}}
    operations = {
        "POST /notes": operation(note, body=record(title=text())),
        "GET /notes/{id}": operation(note),
        "PATCH /notes/{id}": operation(note, *condition) | patch,
        "DELETE /notes/{id}": operation(note, *condition),
    }
    with serving(answer) as server:
        return run(spec_of(operations), server, **options)


@pytest.mark.parametrize("declared", [True, False])
@pytest.mark.parametrize("disposable", [True, False])
def test_a_conditional_json_patch_names_a_real_field_and_the_current_etag(declared, disposable):
    notes = Notes()
    report = patch_notes(notes, declared=declared, disposable=disposable)
    assert (report.reached, notes.notes) == (4, {})


def test_a_row_that_one_raced_update_renames_while_the_other_reads_it_stays_the_runs():
    notes, reading = Notes(), threading.Lock()

    def answer(request):
        if request.method == "GET" and reading.acquire(blocking=False):
            time.sleep(0.005)
            reading.release()
        elif request.method == "GET":
            time.sleep(0.1)  # The first reader's update overtakes it.
        return notes(request)

    patch_notes(answer, declared=True)
    assert notes.notes == {}


@pytest.mark.parametrize("documented", ["303", "3XX"])
def test_a_documented_redirect_is_a_success(documented):
    download = operation(record())
    download["responses"][documented] = {"description": "Elsewhere"}
    assert reached({"GET /file": download}, lambda _: (303, {}, {"location": "https://cdn.example.com/file"}))


def test_errors_that_python_printed_into_a_string_are_read():
    printed = "1 error: {'loc': ('body', 'size'), 'msg': \"Input should be 'XL'\", 'input': {'a': 1}}"
    assert accepts(
        record(size=text()) | {"required": ["size"]}, lambda sent: sent.get("size") == "XL", printed
    )


def test_a_resource_that_is_read_by_name_and_acted_on_by_uuid():
    boxes = {}

    def answer(request):
        _, _, key, action = (*request.path.split("/"), "", "")[:4]
        if request.line == "POST /boxes":
            name = str(request.field("name"))
            return 200, boxes.setdefault(name, {"id": str(uuid4()), "name": name})
        if action:
            known = key in [box["id"] for box in boxes.values()]
            return (200, {}) if known else (400, {"message": "Box ID is not a valid UUID"})
        return (200, boxes[key]) if key in boxes else (404, {})

    box = record(id=text(), name=text())
    operations = {
        "POST /boxes": operation(box, body=record(name=text())),
        "GET /boxes/{box_id}": operation(box),
        "GET /boxes/{box_id}/count": operation(record()),
    }
    assert reached(operations, answer) == set(operations)


def test_a_few_operations_that_are_closed_to_all_do_not_end_the_run():
    labels = [f"PUT /{name}" for name in ("a", "b", "c", "d", "e", "x1", "x2", "x3", "z")]
    operations = {label: operation(record(), body=record()) for label in labels}
    found = reached(
        operations, lambda r: (403 if "x" in r.path else 200, {}), headers={"Authorization": "Bearer ignored"}
    )
    assert found == {label for label in labels if "x" not in label}


def test_an_error_that_offers_inputs_does_not_offer_values():
    body, sent = record(weight={"type": "number"}, volume={"type": "number"}), []

    def is_right(fields):
        sent.append(fields)
        return set(fields) == {"volume"}

    assert accepts(body, is_right, "Give exactly one of weight or volume")
    assert [set(fields) for fields in sent[:3]] == [set(), {"weight"}, {"volume"}]


def test_an_input_that_names_a_field_gets_one_of_the_lists():
    operations = {
        "GET /charts": operation(listing(record(title=text(), owner=record(id=integer())))),
        "GET /charts/related/{column_name}": operation(record()),
    }
    known = ("/charts", "/charts/related/owner")
    assert reached(operations, lambda request: (200 if request.path in known else 404, [])) == set(operations)


def test_a_field_that_only_a_polite_error_names():
    assert accepts(
        record(note=text()), lambda sent: sent.get("timezone") == "UTC", "Please provide a timezone"
    )
