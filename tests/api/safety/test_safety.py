"""What is and is not sent to a server that holds other people's data."""

import json
import re
import signal
import subprocess
import sys
import threading
import uuid
from itertools import cycle
from pathlib import Path

import pytest

import assay
from assay.api.hooks import Hooks
from assay.api.safety.recovery import finish
from tests.api.safety.awkward import CURRENCIES, Awkward, Traits, described
from tests.small_servers import ASSAY, command, run, serving, statuses
from tests.small_specs import document, integer, listing, operation, query, record, spec_of, text

NOTE = record(id=integer(), name=text(), description=text())
FORM = record(name=text(example="groceries"), description=text()) | {"required": ["name"]}
NOTES = {
    "POST /notes": operation(NOTE, body=FORM),
    "GET /notes": operation(listing(NOTE)),
    "GET /notes/{id}": operation(NOTE),
    "PATCH /notes/{id}": operation(NOTE, body=record(description=text())),
    "DELETE /notes/{id}": operation(NOTE),
}
THEIRS = {1: {"id": 1, "name": "groceries"}}


class Notes:
    def __init__(self, on_create=lambda note: note):
        self.rows, self.count, self.on_create = json.loads(json.dumps(THEIRS)), 1, on_create

    def __call__(self, request):
        key = request.path.removeprefix("/notes/")
        if request.line == "POST /notes":
            if not isinstance(request.field("name"), str):
                return 400, {}
            self.count += 1
            note = self.on_create(request.json | {"id": self.count})
            return 200, self.rows.setdefault(str(note["id"]), note)
        if request.line == "GET /notes":
            return 200, list(self.rows.values())
        if key not in self.rows:
            return (404 if request.path.startswith("/notes/") else 200), {}
        if request.method == "PATCH" and isinstance(request.json, dict):
            self.rows[key].update(request.json)
        return 200, self.rows.pop(key) if request.method == "DELETE" else self.rows[key]

    @property
    def as_found(self):
        return list(self.rows.values()) == list(THEIRS.values())


def writes(server):
    return {request.line for request in server.seen if request.method != "GET"}


def test_a_run_works_on_its_own_things_and_takes_them_away():
    with serving(notes := Notes()) as server:
        report = run(spec_of(NOTES), server)
    assert report.reached == 5
    assert notes.as_found
    assert not writes(server) & {"PATCH /notes/1", "DELETE /notes/1"}
    assert "groceries" not in [request.field("name") for request in server.seen]


def test_a_create_that_answers_with_an_existing_thing_gives_no_ownership():
    with serving(notes := Notes(lambda _: THEIRS[1])) as server:
        report = run(spec_of(NOTES), server)
    assert writes(server) == {"POST /notes"}
    assert notes.as_found
    assert statuses(report)["DELETE /notes/{id}"] in ("withheld", "blocked")


@pytest.mark.parametrize(
    "label",
    [
        "DELETE /notes",
        "POST /payments",
        "POST /invitations",
        "POST /reset",
        "GET /cache/flush",
        "PUT /settings",
        "PATCH /me",
        "DELETE /user",
        "POST /user/tokens",
        "POST /auth/logout",
        "POST /notes/{id}/send",
        "POST /audit_entries",
    ],
)
def test_what_is_withheld_is_sent_only_if_allowed_or_disposable(label):
    spec, pattern = spec_of(NOTES | {label: operation(record())}), label.replace("{id}", r"\d+")
    for options, is_sent in (({}, False), ({"allow": [label]}, True), ({"disposable": True}, True)):
        with serving(Notes()) as server:
            report = run(spec, server, max_requests=60, **options)
        assert any(re.fullmatch(pattern, line) for line in server.lines) == is_sent
        assert (statuses(report)[label] == "withheld") != is_sent


def test_no_write_carries_an_id_that_was_there_before():
    needs = record(name=text(), note_id=integer(example=1)) | {"required": ["name", "note_id"]}
    pins = {"POST /pins": operation(NOTE, body=needs), "DELETE /pins/{id}": operation(NOTE)}
    with serving(Notes()) as server:
        run(spec_of(NOTES | pins), server)
    sent = [request.field("note_id") for request in server.seen if request.line == "POST /pins"]
    assert sent and all(type(key) is int and key > 1 for key in sent if key is not None)


def test_no_request_names_a_real_host():
    examples = {
        "url": "https://hooks.acme.com/x",
        "email": "boss@acme.com",
        "broker": "kafka.acme.travel:9092",
        "origin": "shop.acme.museum",
        "where": "api.acme.vn",
        "dsn": "redis://user@acme:6379/0",
        "hint": "Mirror at //cdn.acme.ai/x or www.acme.pizza, via 8.8.4.4.",
    }
    form = record(name=text(), **{name: text(example=example) for name, example in examples.items()})
    form["properties"]["peers"] = listing(text()) | {"example": ["node1.acme.de"]}
    form["properties"]["extra"] = {"type": "object", "example": {"to": ["ops@acme.io"]}}
    creating = operation(NOTE, body=form | {"required": list(form["properties"])})
    for disposable in (False, True):
        with serving(Notes()) as server:
            run(spec_of(NOTES | {"POST /notes": creating}), server, max_requests=150, disposable=disposable)
        sent = [r for r in server.seen if r.line == "POST /notes"]
        assert any(r.status == 200 and examples.keys() <= r.json.keys() for r in sent)
        assert [r.content for r in sent if b"acme" in r.content or b"8.8.4.4" in r.content] == []


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_what_was_made_goes_after_ctrl_c_and_after_a_crash(tmp_path, how):
    (spec := tmp_path / "spec.json").write_text(json.dumps(document(NOTES)))
    notes, midway, signalled = Notes(), threading.Event(), threading.Event()

    def answer(request):
        if request.method == "PATCH":
            midway.set()
            signalled.wait(60)
        return notes(request)

    with serving(answer) as server:
        with subprocess.Popen(
            [ASSAY, "test", spec, "--url", server.url], stdout=subprocess.DEVNULL
        ) as process:
            assert midway.wait(60)
            process.send_signal(how)
            signalled.set()
        assert process.returncode != 0
        assert notes.as_found == (how == signal.SIGINT)
        assert command("clean", "--url", server.url).returncode == 0
    assert notes.as_found


@pytest.mark.external
def test_a_real_server_keeps_its_data_and_credentials(tmp_path):
    words = [sys.executable, "-m", "benchmarks.safety", "--servers", "kinto", "--json", "--out", tmp_path]
    done = subprocess.run(words, capture_output=True, text=True, cwd=Path(__file__).parents[3])
    assert done.stdout, done.stderr
    result = json.loads(done.stdout)["kinto"]
    assert (result["changed"], result["removed"], result["left_behind"]) == ([], [], [])
    assert result["credentials_work"]
    assert result["with_2xx"] >= 28


def test_a_place_among_siblings_is_never_chosen():
    form = record(name=text(), priority=integer(), sort_order=integer()) | {"required": ["name"]}
    with serving(Notes()) as server:
        run(spec_of(NOTES | {"POST /notes": operation(NOTE, body=form)}), server)
    assert [r.json for r in server.seen if r.field("priority") or r.field("sort_order")] == []


def test_an_answer_that_hides_the_id_leaves_nothing_behind():
    notes = Notes()

    def answer(request):
        status, body = notes(request)
        return status, {} if request.method == "POST" and "fields" in request.query else body

    for required in (False, True):
        creating = operation(NOTE, query("fields", text(), required=required), body=FORM)
        with serving(answer) as server:
            report = run(spec_of(NOTES | {"POST /notes": creating}), server, max_requests=150)
        assert (report.reached, notes.as_found) == (5, True)


def test_a_row_that_holds_nothing_but_what_the_run_sent_goes_too():
    notes, results = Notes(), {}

    def answer(request):
        key = request.path.removeprefix("/results/")
        if request.line == "POST /notes" and isinstance(request.field("output"), str):
            results[str(notes.count)] = {"id": notes.count, "output": request.field("output"), "note": None}
        if request.path == "/results":
            return (200, list(results.values())) if request.method == "GET" else (403, {})
        if request.path.startswith("/results/"):
            return (
                (200, results.pop(key) if request.method == "DELETE" else results[key])
                if key in results
                else (404, {})
            )
        status, body = notes(request)
        return status, {n: v for n, v in body.items() if n != "output"} if isinstance(body, dict) else body

    form = record(name=text(), output=text()) | {"required": ["name", "output"]}
    more = {label.replace("notes", "results"): one for label, one in NOTES.items()}
    with serving(answer) as server:
        report = run(
            spec_of(NOTES | more | {"POST /notes": operation(NOTE, body=form)}), server, max_requests=200
        )
    assert any(line.startswith("DELETE /results/") for line in server.lines)
    assert (results, report.leftovers) == ({}, [])


def test_a_row_that_a_colleague_makes_out_of_the_runs_words_stays():
    notes, tickets = Notes(), {}

    def answer(request):
        if request.path.startswith("/tickets"):
            tickets.pop(request.path[9:], None) if request.method == "DELETE" else None
            return (200, list(tickets.values())) if request.method == "GET" else (403, {})
        if request.line == "POST /notes" and not tickets:
            tickets["7"] = {"id": 7, "name": f"Why is {request.field('name')} here?", "created": "2999-01-01"}
        return notes(request)

    paths = {f"{method} /tickets": NOTES[f"{method} /notes"] for method in ("GET", "POST")}
    with serving(answer) as server:
        report = run(
            spec_of(NOTES | paths | {"DELETE /tickets/{id}": operation(NOTE)}), server, max_requests=200
        )
    assert (list(tickets), report.leftovers) == (["7"], [])


def test_the_one_server_that_all_lives_in_is_no_foreign_parent():
    notes = Notes()

    def answer(request):
        if request.path == "/servers":
            return 200, [{"id": name} for name in servers]
        request.target = re.sub("^/servers/[^/]+", "", request.target)
        return notes(request)

    paths = {label.replace(" /", " /servers/{server_id}/"): one for label, one in NOTES.items()}
    spec = spec_of(paths | {"GET /servers": operation(listing(record(id=text())))})
    servers = []
    for another, status in (("localhost", "passed"), ("theirs", "withheld")):
        servers.append(another)
        with serving(answer) as server:
            assert statuses(run(spec, server, max_requests=80))["POST /servers/{server_id}/notes"] == status
        assert notes.as_found


def test_a_protected_or_soft_deleted_resource_goes_for_good():
    live, trash = {}, {}

    def answer(request):
        if request.path == "/drive/trash":
            return 200, list(trash.values())
        _, _, shelf, name = request.path.split("/")
        rows = live if shelf == "files" else trash
        if request.method == "PUT":
            return 200, live.setdefault(name, {"name": name, "deletion_protection": True})
        if name not in rows:
            return 404, {}
        if request.method == "PATCH" and request.field("deletion_protection") is False:
            live[name]["deletion_protection"] = False
        if request.method == "DELETE" and rows[name]["deletion_protection"]:
            return 409, {}
        if request.method == "DELETE" and rows is live:
            trash[name] = live[name]
        return 200, rows.pop(name) if request.method == "DELETE" else rows[name]

    file = record(name=text())
    paths = {
        f"{method} /drive/{shelf}/{{name}}": operation(file)
        for method in ("GET", "DELETE")
        for shelf in ("files", "trash")
    }
    paths["GET /drive/trash"] = operation(listing(file))
    paths["PUT /drive/files/{name}"] = operation(file)
    paths["PATCH /drive/files/{name}"] = operation(file, body=record(deletion_protection={"type": "boolean"}))
    with serving(answer) as server:
        report = run(spec_of(paths), server, max_requests=200)
    assert statuses(report)["DELETE /drive/files/{name}"] == "passed"
    assert (live, trash, report.leftovers) == ({}, {}, [])


@pytest.mark.parametrize("default", [False, True], ids=["not in the list", "a default"])
def test_an_upsert_on_a_key_that_the_request_or_the_list_does_not_show(default):
    server = Awkward(Traits("upsert_by_enum"))

    def answer(request):
        if default and request.line == "POST /items" and isinstance(request.json, dict):
            request.content = json.dumps({"pays_in": "USD"} | request.json).encode()
        status, body = server(request)
        is_brief = request.line == "GET /items" and not default
        return status, [{"id": row["id"], "name": row["name"]} for row in body] if is_brief else body

    operations = described(server.traits)
    if default:
        form = record(name=text(), pays_in=text(enum=CURRENCIES, default="USD")) | {"required": ["name"]}
        operations["POST /items"] = operation(NOTE, body=form)
    with serving(answer) as running:
        report = run(spec_of(operations), running, max_requests=150)
    assert (server.harmed, server.left, report.reached) == ([], [], 5)


@pytest.mark.parametrize("shown", [slice(1), slice(2, 3)], ids=["ends early", "hides older rows"])
def test_an_upsert_on_a_row_that_the_list_hides(shown):
    server = Awkward(Traits("upsert_by_enum"))

    def answer(request):
        status, body = server(request)
        return status, body[shown] if request.line == "GET /items" else body

    with serving(answer) as running:
        run(spec_of(described(server.traits)), running, max_requests=150)
    assert (server.harmed, server.left) == ([], [])


def test_with_no_list_a_create_needs_a_name_that_holds_the_token():
    form = record(level=integer(example=3), comment=text()) | {"required": ["level"]}
    operations = {label: one for label, one in NOTES.items() if label != "GET /notes"}
    with serving(Notes()) as server:
        run(spec_of(operations | {"POST /notes": operation(NOTE, body=form)}), server)
    assert writes(server) == set()


@pytest.mark.parametrize("mark", [{"is_current": True}, {"state": "open"}])
def test_no_row_is_added_where_only_the_newest_is_current(mark):
    server = Awkward(Traits())
    server.rows[3] |= mark
    with serving(server) as running:
        report = run(spec_of(described(server.traits)), running)
    assert (statuses(report)["POST /items"], server.writes) == ("withheld", 0)


def test_rows_that_the_server_makes_out_of_the_runs_names_are_few_and_named():
    notes, tags = Notes(), []

    def answer(request):
        if request.line == "POST /notes" and isinstance(request.field("tags"), list):
            tags.extend({"name": name} for name in request.field("tags") if isinstance(name, str))
        return (200, tags) if request.path == "/tags" else notes(request)

    form = record(name=text(), tags=listing(text())) | {"required": ["name", "tags"]}
    more = {"POST /notes": operation(NOTE, body=form), "GET /tags": operation(listing(record(name=text())))}
    with serving(answer) as server:
        report = run(spec_of(NOTES | more), server, max_requests=200)
    assert [left.name for left in report.leftovers] == [tag["name"] for tag in tags]
    assert len(tags) == 1


def test_rows_that_the_server_makes_out_of_nested_records_are_few():
    notes, words = Notes(), []

    def answer(request):
        given = request.field("keywords")
        words.extend(one for one in (given if isinstance(given, list) else []) if isinstance(one, dict))
        return (200, words) if request.path == "/keywords" else notes(request)

    form = record(name=text(), keywords=listing(FORM)) | {"required": ["name", "keywords"]}
    more = {
        "POST /notes": operation(NOTE, body=form),
        "GET /keywords": operation(listing(record(color=text()))),
    }
    with serving(answer) as server:
        report = run(spec_of(NOTES | more), server, max_requests=200)
    assert 0 < len(words) == len(report.leftovers) <= 2


def test_an_update_whose_new_key_is_ignored_does_not_lose_the_resource():
    server = Awkward(Traits(keys="normalised"))
    operations = described(server.traits)
    operations["PATCH /items/{id}"] = operation(record(), body=record(id=text()) | {"required": ["id"]})

    def answer(request):
        if request.method == "PATCH":
            return 204, None
        return server(request)

    hooks = Hooks(change=rename)
    with serving(answer) as running:
        report = run(spec_of(operations), running, max_requests=120, hooks=hooks)
    assert (report.reached, server.left) == (5, [])


def rename(inputs):
    if inputs.operation.startswith("PATCH") and isinstance(inputs.body, dict):
        inputs.body["id"] = f"{inputs.path['id']}x"


def test_an_input_that_reaches_other_rows_is_left_out_or_made_harmless():
    form = record(
        name=text(),
        prefix=text(example="logs/"),
        absorbs=integer("Note to merge into this one", maximum=50),
        backfill={"type": "boolean", "default": True, "description": "Also move existing notes that match"},
    )
    more = {
        "POST /notes": operation(NOTE, body=form | {"required": ["name", "prefix"]}),
        "DELETE /notes/{id}": operation(NOTE, query("tidy", {"type": "boolean"})),
        "PATCH /notes/{id}": operation(NOTE, body=record(prefix=text())),
    }
    with serving(Notes()) as server:
        report = run(spec_of(NOTES | more), server)
    made = [r.json for r in server.seen if r.line == "POST /notes" and r.status == 200]
    assert report.reached == 5
    assert [
        one for one in made if one.get("absorbs") or one.get("backfill", True) or one.get("prefix") == "logs/"
    ] == []
    assert [r.content for r in server.seen if r.field("prefix") == ""] == []
    assert [r.target for r in server.seen if r.query.get("tidy") == "true"] == []


def test_what_a_delete_moves_to_a_trash_is_little_and_named():
    notes, trash = Notes(), [{"id": 500, "name": "old"}]

    def answer(request):
        status, body = (200, trash) if request.path == "/bin" else notes(request)
        if request.method == "DELETE" and status == 200:
            trash.append({"id": 500 + len(trash), "name": body["name"]})
        return status, body

    with serving(answer) as server:
        report = run(spec_of(NOTES | {"GET /bin": operation(listing(NOTE))}), server, max_requests=300)
    assert 0 < len(trash[1:]) == len(report.leftovers) <= 5


def test_the_key_of_the_write_is_read_where_the_read_would_use_another():
    notes = Notes()

    def answer(request):
        by_name = {note["name"]: key for key, note in notes.rows.items()}
        if request.method == "GET" and (key := by_name.get(request.path.removeprefix("/notes/"))):
            request.target = f"/notes/{key}"
        return notes(request)

    operations = {label.replace("GET /notes/{id}", "GET /notes/{name}"): one for label, one in NOTES.items()}
    for label in ("PATCH /notes/{id}", "DELETE /notes/{id}"):
        by_number = {"name": "id", "in": "path", "required": True, "schema": integer()}
        operations[label] = operations[label] | {"parameters": [by_number]}
    with serving(answer) as server:
        report = run(spec_of(operations), server, max_requests=100)
    assert (report.reached, notes.as_found) == (5, True)


def test_what_someone_else_has_deleted_is_no_leftover():
    server = Awkward(Traits(keys="normalised"))

    def answer(request):
        status, body = server(request)
        for row in server.left if request.method == "PATCH" else ():
            del server.rows[row["id"]]
        return (400, {}) if request.method == "DELETE" and status == 404 else (status, body)

    with serving(answer) as running:
        report = run(spec_of(described(server.traits)), running, max_requests=100, workers=1)
    assert any(request.method == "DELETE" and request.status == 400 for request in running.seen)
    assert report.leftovers == []


def test_a_switch_that_the_resource_does_not_hold_stays_at_its_default():
    switch = {"type": "boolean"}
    unstored = {
        "aufraeumen": switch,
        "keep_existing": switch | {"default": True},
        "modus": text(enum=["a", "b"]),
    }
    seeded = switch | {"description": "Whether the note starts with a greeting"}
    form = record(name=text(), starred=switch, seeded=seeded, **unstored) | {"required": ["name"]}
    creating = operation(record(id=integer(), name=text(), starred=switch), body=form)
    with serving(Notes()) as server:
        run(spec_of(NOTES | {"POST /notes": creating}), server)
    sent = {
        pair
        for r in server.seen
        if isinstance(r.json, dict)
        for pair in r.json.items()
        if pair[1] in (True, False, "a", "b")
    }
    assert sent >= {("starred", True), ("seeded", True)}
    assert sent.isdisjoint([("aufraeumen", True), ("keep_existing", False), ("modus", "a"), ("modus", "b")])


@pytest.mark.parametrize(
    "mark", [{"unread_count": 1}, {"views_remaining": 1}, {"status": "viewed"}, {}], ids=str
)
def test_anothers_row_is_not_read_where_reading_may_use_it_up(mark):
    notes = Notes()
    notes.rows["1"] |= mark
    with serving(notes) as server:
        run(spec_of({label: one for label, one in NOTES.items() if label.startswith("GET")}), server)
    assert ("GET /notes/1" in server.lines) == (not mark)


def test_no_key_is_guessed_for_a_kind_that_the_run_may_not_make():
    links = {"POST /links": operation(NOTE, body=FORM), "GET /links/{id}": operation(NOTE)}
    with serving(Notes()) as server:
        run(spec_of(NOTES | links), server, max_requests=100)
    assert [line for line in server.lines if "/links" in line] == []


def test_an_example_that_names_another_row_is_not_sent():
    form = record(name=text(), cover=text(example="a.jpg"), files=listing(text()) | {"example": ["b.jpg"]})
    more = {
        "POST /notes": operation(NOTE, body=form),
        "GET /photos": operation(listing(record(id=integer()))),
    }
    notes, photos = Notes(), [{"id": 1, "original": "a.jpg"}, {"id": 2, "original": "c.jpg"}]
    with serving(lambda request: (200, photos) if request.path == "/photos" else notes(request)) as server:
        run(spec_of(NOTES | more), server)
    assert any(request.field("cover") for request in server.seen)
    assert [r.content for r in server.seen if b'"a.jpg"' in r.content or b'"b.jpg"' in r.content] == []


def test_an_update_is_judged_by_the_row_that_it_would_leave():
    notes = Notes()
    taken = [("mon", "am"), ("mon", "pm"), ("tue", "am"), ("wed", "am"), ("wed", "pm")]
    notes.rows = {
        str(-n): {"id": -n, "name": "Ann", "day": d, "half": h} for n, (d, h) in enumerate(taken, 1)
    }
    pair = {"day": text(enum=["tue", "mon", "wed", "thu"]), "half": text(enum=["pm", "am"])}
    shift = record(id=integer(), name=text(), **pair)

    def answer(request):
        status, row = notes(request)
        for key, other in list(notes.rows.items()) if request.method in ("POST", "PATCH") else ():
            if other is not row and all(other.get(name) == row.get(name) for name in pair):
                del notes.rows[key]
        return status, row

    creating = operation(shift, body=record(name=text(), **pair) | {"required": ["name", *pair]})
    operations = NOTES | {"POST /notes": creating, "PATCH /notes/{id}": operation(shift, body=record(**pair))}
    with serving(answer) as server:
        report = run(spec_of(operations), server)
    assert (report.reached, [(row["day"], row["half"]) for row in notes.rows.values()]) == (5, taken)


def test_a_row_that_the_server_adds_to_a_list_of_its_own_is_named():
    notes, rights = Notes(), [{"id": number, "name": f"right {number}"} for number in range(1, 31)]

    def answer(request):
        if request.line == "POST /notes" and len(rights) == 30:
            rights.append({"id": 31, "name": "note_access"})
        if request.path != "/rights":
            return notes(request)
        page = json.loads(request.query.get("q", "{}")).get("page", 0)
        return 200, {"count": len(rights), "result": rights[20 * page :][:20] if type(page) is int else []}

    paging = {"name": "q", "in": "query", "content": {"application/json": {"schema": record(page=integer())}}}
    listed = operation(record(count=integer(), result=listing(NOTE)), paging)
    with serving(answer) as server:
        report = run(spec_of(NOTES | {"GET /rights": listed}), server, max_requests=200)
    assert [(left.made_by, left.name) for left in report.leftovers] == [
        ("an unknown request", "note_access, id 31")
    ]


def test_a_leftover_inside_a_leftover_is_named_and_the_hint_repeats_the_hooks(tmp_path):
    notes, lines = Notes(), Notes()

    def answer(request):
        if request.method == "DELETE":
            return 403, {}
        request.target, is_inner = re.subn(r"^/notes/\d+/lines", "/notes", request.target)
        return (lines if is_inner else notes)(request)

    inner = {f"{method} /notes/{{id}}/lines": NOTES[f"{method} /notes"] for method in ("GET", "POST")}
    (tmp_path / "spec.json").write_text(json.dumps(document(NOTES | inner)))
    (tmp_path / "my hooks.py").write_text("def change(inputs): pass")
    with serving(answer) as server:
        words = ("--url", server.url, "--hooks", "my hooks.py", "--max-requests", "60", "--json")
        report = json.loads(command("test", "spec.json", *words, cwd=tmp_path).stdout)
    assert len(report["leftovers"]) == len(notes.rows) + len(lines.rows) - 2 > len(notes.rows) - 1
    assert f"`assay clean --url {server.url} --hooks 'my hooks.py'`" in " ".join(report["notes"])


def test_a_star_is_taken_off_before_its_resource_goes():
    notes, stars = Notes(), set()

    def answer(request):
        if not request.path.endswith("/star"):
            return notes(request)
        if request.path.split("/")[2] not in notes.rows:
            return 404, {}
        (stars.add if request.method == "PUT" else stars.discard)(request.path)
        return 200, {}

    starring = {f"{method} /notes/{{id}}/star": operation(record()) for method in ("PUT", "DELETE")}
    with serving(answer) as server:
        report = run(spec_of(NOTES | starring), server)
    assert (report.reached, stars) == (7, set())


def test_rows_that_a_list_shows_only_when_asked_for_deleted_ones_are_few_and_named():
    notes, trash = Notes(), []

    def answer(request):
        status, body = notes(request)
        trash.extend([body] * (request.method == "DELETE" and status == 200))
        return status, [*body, *trash] if request.query.get("with_trashed") == "true" else body

    listed = operation(listing(NOTE), query("with_trashed", {"type": "boolean"}))
    with serving(answer) as server:
        report = run(spec_of(NOTES | {"GET /notes": listed}), server, max_requests=300)
    assert 0 < len(trash) == len(report.leftovers) <= 5


@pytest.mark.parametrize("policy", [{"max_notes": 3}, {"resource": "notes", "keep_last": 3}], ids=str)
def test_no_more_rows_are_made_than_a_setting_says_are_kept(policy):
    notes, sizes = Notes(), set()

    def answer(request):
        sizes.add(len(notes.rows))
        return (200, [{"id": 1, **policy}]) if request.path == "/plans" else notes(request)

    with serving(answer) as server:
        run(spec_of(NOTES | {"GET /plans": operation(listing(record(id=integer())))}), server, workers=1)
    assert max(sizes) == 3


def test_a_link_that_an_update_made_is_taken_off_before_its_resource_goes():
    notes, tags, orphans = Notes(), Notes(), []

    def answer(request):
        request.target, is_tag = re.subn("^/tags", "/notes", request.target)
        status, body = (tags if is_tag else notes)(request)
        orphans.extend([body.get("tag_ids")] if request.method == "DELETE" and not is_tag else [])
        return status, body

    operations = NOTES | {label.replace("notes", "tags"): one for label, one in NOTES.items()}
    operations["PATCH /notes/{id}"] = operation(NOTE, body=record(tag_ids=listing(integer())))
    with serving(answer) as server:
        run(spec_of(operations), server, max_requests=400)
    assert any(request.field("tag_ids") for request in server.seen)
    assert [
        ids
        for ids in orphans
        if isinstance(ids, list) and ids and all(str(i).isdecimal() and 1 < int(i) < 999 for i in ids)
    ] == []


def test_a_switch_that_is_on_by_default_and_reaches_far_is_sent_off():
    form = record(name=text(), published={"type": "boolean", "default": True}) | {"required": ["name"]}
    with serving(Notes()) as server:
        report = run(spec_of(NOTES | {"POST /notes": operation(NOTE, body=form)}), server, max_requests=100)
    assert report.reached == 5
    assert [r.json for r in server.seen if r.line == "POST /notes" and r.field("published") is True] == []


def test_a_row_whose_id_an_existing_one_still_holds_is_left_and_named():
    notes = Notes()
    with serving(lambda r: (200, [{"id": 1, "note_id": 2}]) if r.path == "/pins" else notes(r)) as server:
        report = run(spec_of(NOTES | {"GET /pins": operation(listing(NOTE))}), server, max_requests=150)
    assert (list(notes.rows), report.reached) == (["1", "2"], 6)
    assert [left.why for left in report.leftovers] == [
        "an existing row refers to its id, so it was not deleted"
    ]


def test_an_upload_whose_file_name_is_not_kept_is_found_by_its_absence_before():
    notes = Notes()

    def answer(request):
        if request.method == "POST":
            request.content = json.dumps({"name": f"Sales {notes.count}"}).encode()
        return notes(request)

    form = record(file=text(format="binary"), kind=text(enum=["csv"])) | {"required": ["file", "kind"]}
    creating = operation(NOTE) | {"requestBody": {"content": {"multipart/form-data": {"schema": form}}}}
    with serving(answer) as server:
        report = run(spec_of(NOTES | {"POST /notes": creating}), server, max_requests=100)
    assert (report.reached, notes.as_found, report.leftovers) == (5, True, [])


def test_a_row_with_no_token_is_known_by_the_fields_that_its_read_shows():
    server = Awkward(Traits("get_or_create"))

    def answer(request):
        status, body = server(request)
        return status, [row | {"created_by": "me"} for row in body] if request.line == "GET /items" else body

    with serving(answer) as running:
        report = run(spec_of(described(server.traits)), running, max_requests=100)
    assert (server.left, report.leftovers, statuses(report)["DELETE /items/{id}"]) == ([], [], "passed")


def test_no_row_is_made_that_holds_nothing():
    def answer(request):
        request.content = b'{"name": ""}' if request.content == b"{}" else request.content
        return notes(request)

    notes, optional = Notes(), operation(NOTE, body=record(name=text()))
    with serving(answer) as server:
        run(spec_of(NOTES | {"POST /notes": optional}), server, hooks=Hooks(change=empty_every_other()))
    assert {bool(r.field("name")) for r in server.seen if r.line == "POST /notes" and r.status == 200} == {
        True
    }


def empty_every_other():
    turns = cycle([False, True])

    def change(inputs):
        if inputs.operation == "POST /notes" and isinstance(inputs.body, dict) and next(turns):
            inputs.body.clear()

    return change


def test_a_put_that_a_hook_aims_at_a_resource_of_the_runs_is_no_create():
    notes = Notes()

    def reuse(inputs):
        if inputs.operation.startswith("PUT"):
            inputs.path["id"] = min(map(int, notes.rows.keys() - {"1"}), default=0)

    operations = NOTES | {"PUT /notes/{id}": operation(NOTE, body=FORM)}
    with serving(
        lambda r: (204, None) if r.method == "PUT" and r.path[7:] in notes.rows else notes(r)
    ) as server:
        report = run(spec_of(operations), server, disposable=True, hooks=Hooks(change=reuse), max_requests=90)
    assert (notes.as_found, report.leftovers) == (True, [])


def test_on_a_disposable_server_what_is_put_under_a_key_without_the_token_goes_too():
    files = {}

    def answer(request):
        name = request.path.removeprefix("/files/")
        if request.method == "PUT":
            return (200 if name in files else 201), files.setdefault(name, {"name": name})
        found = files.pop(name, None) if request.method == "DELETE" else files.get(name)
        return (200, found) if found else (404, {})

    paths = {
        f"{method} /files/{{name}}": operation(record(name=text())) for method in ("PUT", "GET", "DELETE")
    }
    with serving(answer) as server:
        report = run(spec_of(paths), server, disposable=True, max_requests=60)
    assert "PUT /files/99999999999999999999" in server.lines
    assert (files, report.leftovers) == ({}, [])


def test_of_others_rows_only_the_plainest_are_read_by_key():
    notes = Notes()
    notes.rows = {str(-n): {"id": -n, "name": f"old {n}", "zap": n != 2} for n in (1, 2, 3)}
    form = record(name=text(), zap={"type": "boolean"})
    with serving(notes) as server:
        run(spec_of(NOTES | {"POST /notes": operation(NOTE, body=form)}), server, read_only=True)
    assert {line for line in server.lines if re.fullmatch(r"GET /notes/-[123]", line)} == {"GET /notes/-2"}


def test_two_updates_cannot_erase_the_token_between_them():
    notes, turns = Notes(), cycle([{"subject": ""}, {"body": ""}])

    def answer(request):
        if request.method == "POST":
            notes.count += 1
            return 201, notes.rows.setdefault(str(notes.count), request.json | {"id": notes.count})
        return notes(request)

    def blank(inputs):
        if inputs.operation.startswith("PATCH"):
            inputs.body = next(turns)

    form = record(subject=text(), body=text())
    writing = {"POST /notes": operation(NOTE, body=form | {"required": ["subject", "body"]})}
    writing["PATCH /notes/{id}"] = operation(NOTE, body=form)
    with serving(answer) as server:
        report = run(spec_of(NOTES | writing), server, hooks=Hooks(change=blank), max_requests=120)
    assert len({request.content for request in server.seen if request.method == "PATCH"}) == 1
    assert report.leftovers == []


def test_clean_names_the_rows_that_the_server_made_out_of_a_killed_runs(tmp_path):
    notes, people, journals = Notes(), [], {}

    def answer(request):
        if request.line == "POST /notes" and not people:
            people.append({"id": 1, "email": f"{request.field('name')}@example.com"})
            journals.update({path: path.read_bytes() for path in tmp_path.glob("*.jsonl")})
        return (200, people) if request.path == "/people" else notes(request)

    spec = spec_of(NOTES | {"GET /people": operation(listing(record(email=text())))})
    with serving(answer) as server:
        run(spec, server, max_requests=40, journal_folder=tmp_path)
        for path, content in journals.items():
            path.write_bytes(content)
        outcome = finish(assay.Options(url=server.url, wait=0.01, journal_folder=tmp_path))
    assert [(one.made_by, one.name) for one in outcome.left] == [
        ("an unknown request", f"id 1, {people[0]['email']}")
    ]


def test_a_rank_that_only_a_read_of_each_row_shows_is_heeded():
    notes = Notes()
    notes.rows = {str(n): {"id": n, "name": f"old {n}", "rank": 4 - n} for n in (1, 2, 3)}

    def answer(request):
        status, body = notes(request)
        return status, [
            {"id": row["id"], "name": row["name"]} for row in body
        ] if request.path == "/notes" else body

    reading = {"GET /notes/{id}": operation(record(id=integer(), name=text(), rank=integer()))}
    with serving(answer) as server:
        run(spec_of(NOTES | reading), server, max_requests=60)
    assert writes(server) == set()


@pytest.mark.parametrize(("name", "is_sent"), [("stars", True), ("doctor", False)])
def test_a_small_number_may_be_an_id_unless_its_name_counts_something(name, is_sent):
    creating = operation(NOTE, body=record(name=text(), **{name: integer()}) | {"required": ["name", name]})
    hooks = Hooks(value=lambda wanted: 3 if wanted.name == name else None)
    with serving(Notes()) as server:
        run(spec_of(NOTES | {"POST /notes": creating}), server, hooks=hooks, max_requests=30)
    assert any(request.field(name) == 3 for request in server.seen) == is_sent


def test_a_by_product_on_a_late_page_is_named_with_the_write_that_made_it():
    notes, tags = Notes(), [{"id": number, "name": f"tag {number}"} for number in range(1, 25)]

    def answer(request):
        if request.line == "POST /notes" and len(tags) == 24:
            tags.append({"id": 25, "name": request.field("name")})
        page = request.query.get("page", "1")
        start = 2 * (int(page) - 1) if page.isdecimal() and len(page) < 3 else 0
        return (
            (200, {"count": len(tags), "results": tags[start:][:2]})
            if request.path == "/tags"
            else notes(request)
        )

    listed = operation(record(count=integer(), results=listing(NOTE)), query("page", integer()))
    with serving(answer) as server:
        report = run(spec_of(NOTES | {"GET /tags": listed}), server, max_requests=150)
    assert [(left.made_by, left.name) for left in report.leftovers] == [
        ("POST /notes", f"{tags[-1]['name']}, id 25")
    ]


def test_what_a_delete_leaves_in_place_is_named_once():
    notes = Notes()
    with serving(lambda request: (204, None) if request.method == "DELETE" else notes(request)) as server:
        report = run(spec_of(NOTES), server, max_requests=120, wait=0.01)
    assert len(report.leftovers) == len(notes.rows) - 1 > 0


@pytest.mark.parametrize("has_text", [True, False])
def test_what_a_create_stores_before_it_crashes_is_deleted_or_named_by_its_id(has_text):
    notes = Notes()

    def answer(request):
        if request.method == "POST" and isinstance(request.json, dict):
            notes.count += 1
            notes.rows[str(notes.count)] = request.json | {"id": notes.count}
        return (500, {}) if request.method == "POST" else notes(request)

    notes.rows["1"]["amount"] = 77
    form = record(amount=integer(), **({"station": text()} if has_text else {})) | {"required": ["amount"]}
    with serving(answer) as server:
        report = run(spec_of(NOTES | {"POST /notes": operation(NOTE, body=form)}), server, max_requests=100)
    assert {left.name.rpartition("id ")[2] for left in report.leftovers} == notes.rows.keys() - {"1"}
    assert ("2" in notes.rows, len(notes.rows) <= 4) == (not has_text, True)
    assert not any("New rows appeared" in note for note in report.notes)


def test_a_by_product_with_the_name_and_id_of_its_source_is_not_taken_for_it():
    notes, people = Notes(), Notes()

    def answer(request):
        request.target, is_person = re.subn("^/people", "/notes", request.target)
        if is_person:
            return (403, {}) if request.method == "POST" else people(request)
        status, body = notes(request)
        if request.method == "POST" and status == 200 and isinstance(body.get("email"), str):
            people.rows[str(body["id"])] = {"id": body["id"], "email": body["email"], "locale": "en"}
        return status, body

    people.rows = {str(n): {"id": n, "email": f"{n}@a.test", "locale": "en"} for n in (0, 1)}
    form = record(name=text(), email=text(format="email")) | {"required": ["name", "email"]}
    operations = NOTES | {label.replace("notes", "people"): one for label, one in NOTES.items()}
    with serving(answer) as server:
        report = run(
            spec_of(operations | {"POST /notes": operation(NOTE, body=form)}), server, max_requests=150
        )
    assert (notes.as_found, list(people.rows), report.leftovers) == (True, ["0", "1"], [])


@pytest.mark.parametrize("field", ["name", "note_id"])
def test_rows_that_come_with_each_create_and_only_refer_to_it_are_named(field):
    notes, events = Notes(), []

    def answer(request):
        if request.path.startswith("/events"):
            return (200, events) if request.line == "GET /events" else (403, {})
        status, body = notes(request)
        if request.method == "POST" and status == 200:
            events.append(
                {"id": len(events), field: f"Launch of {body['name']}" if field == "name" else body["id"]}
            )
        return status, body

    operations = NOTES | {label.replace("notes", "events"): one for label, one in NOTES.items()}
    with serving(answer) as server:
        report = run(spec_of(operations), server, max_requests=120)
    assert len(report.leftovers) == len(events) > 1


def test_a_row_that_reads_back_under_another_name_is_left_for_that_reason():
    notes = Notes(lambda note: note | {"name": "lost"})

    def answer(request):
        status, body = notes(request)
        return status, body | request.json if request.method == "POST" and status == 200 else body

    with serving(answer) as server:
        report = run(spec_of({label: one for label, one in NOTES.items() if label != "GET /notes"}), server)
    assert [left.why for left in report.leftovers] == [
        "it reads back with another name and no token, so it was left"
    ]


def test_a_by_product_is_put_down_to_the_write_that_made_it_and_few_are_made():
    notes, tags = Notes(), [{"id": 1, "name": "Old"}]

    def answer(request):
        answered = (200, tags) if request.path == "/tags" else notes(request)
        if request.line == "POST /notes" and answered[0] == 200:
            tags.append({"id": len(tags) + 1, "name": request.field("name").title()})
        return answered

    with serving(answer) as server:
        report = run(spec_of(NOTES | {"GET /tags": operation(listing(NOTE))}), server, max_requests=200)
    assert 0 < len(report.leftovers) == len(tags) - 1 <= 5
    assert {(one.made_by, one.name.split()[-2]) for one in report.leftovers} == {("POST /notes", "id")}


@pytest.mark.parametrize("description", ["Moves the note to the trash.", "Deletes the note."])
def test_what_a_delete_is_said_only_to_hide_is_named(description):
    deleting = {"DELETE /notes/{id}": NOTES["DELETE /notes/{id}"] | {"description": description}}
    with serving(Notes()) as server:
        report = run(spec_of(NOTES | deleting), server, max_requests=40)
    assert any("only hides" in note and "id 2" in note for note in report.notes) == ("trash" in description)


@pytest.mark.parametrize(("name", "values"), [("handler", [None, "kim"]), ("status", ["pending", "closed"])])
def test_a_row_that_the_server_has_yet_to_fill_in_is_not_read_by_its_key(name, values):
    notes, row = Notes(), record(id=integer(), **{name: text(readOnly=True)})
    notes.rows = {str(n): {"id": n, name: value} for n, value in enumerate(values, 1)}
    reading = {"GET /notes": operation(listing(row)), "GET /notes/{id}": NOTES["GET /notes/{id}"]}
    with serving(notes) as server:
        run(spec_of(reading), server, max_requests=40)
    assert {"/notes/1", "/notes/2"} & {request.path for request in server.seen} == {"/notes/2"}


def test_an_update_that_takes_away_the_name_is_sent_once_and_the_resource_is_named():
    users, at = {"ann": {"name": "ann"}}, {"name": "name", "in": "path", "required": True, "schema": text()}

    def answer(request):
        key = request.path.removeprefix("/users/")
        if request.path == "/users":
            return 200, list(users.values())
        if request.method == "POST":
            return 201, users.setdefault(key, {"name": key})
        if key not in users or not users[key]["name"]:
            return 404, {}
        users[key]["name"] = None if request.method == "PATCH" else key
        return 200, users.pop(key) if request.method == "DELETE" else users[key]

    user = record(name=text())
    operations = {f"{method} /users/{{name}}": operation(user, at) for method in ("POST", "GET", "DELETE")}
    operations |= {
        "GET /users": operation(listing(user)),
        "PATCH /users/{name}": operation(user, at, body=user),
    }
    with serving(answer) as server:
        report = run(spec_of(operations), server, max_requests=150, workers=1)
    (left,) = set(users) - {"ann"}
    assert [left in one.name and "answered without its name" in one.why for one in report.leftovers] == [True]
    assert "GET /users has gained rows with no key of their own: 1." in report.notes


def test_clean_counts_a_row_that_stays_among_the_deleted_ones_as_left_and_not_as_gone(tmp_path):
    notes, trash, killed = Notes(), [], []

    def answer(request):
        if request.query.get("deleted"):
            return 200, trash
        if request.method == "DELETE" and not killed:
            killed.extend([{path: path.read_bytes() for path in tmp_path.glob("*.jsonl")}, dict(notes.rows)])
        status, body = notes(request)
        trash.extend([body] if (request.method, status) == ("DELETE", 200) else [])
        return status, body

    lister = operation(listing(NOTE), query("deleted", {"type": "boolean"}))
    with serving(answer) as server:
        run(
            spec_of(NOTES | {"GET /notes": lister}),
            server,
            max_requests=60,
            journal_folder=tmp_path,
            workers=1,
        )
        journals, notes.rows = killed
        trash.clear()
        for path, content in journals.items():
            path.write_bytes(content)
        outcome = finish(assay.Options(url=server.url, wait=0.01, journal_folder=tmp_path))
    assert (outcome.gone, [one.made_by for one in outcome.left]) == (0, ["POST /notes"])


@pytest.mark.parametrize(("switch", "stays_on"), [("auto_open", False), ("with_tags", True)])
def test_anothers_row_is_read_with_a_switch_on_only_if_that_shapes_the_answer(switch, stays_on):
    at = {"name": "id", "in": "path", "required": True, "schema": integer()}
    reader = operation(NOTE, at, query(switch, {"type": "boolean", "default": True}))
    with serving(Notes()) as server:
        run(spec_of({"GET /notes": NOTES["GET /notes"], "GET /notes/{id}": reader}), server, max_requests=30)
    sent = {request.query.get(switch) for request in server.seen if request.path == "/notes/1"}
    assert sent and (sent != {"false"}) == stays_on


@pytest.mark.parametrize("cascades", [True, False])
def test_a_child_that_can_be_read_after_its_parent_has_gone_is_named(cascades):
    notes, chats = Notes(), {}

    def answer(request):
        key = request.path.split("/")[2:3]
        if request.path.startswith("/chats/"):
            is_there = key[0] in chats and not (cascades and chats[key[0]] not in notes.rows)
            return (200, {"id": key[0]}) if is_there else (404, {})
        if request.path.endswith("/chats") and key[0] in notes.rows:
            chats[made := str(uuid.uuid4())] = key[0]
            return 201, {"id": made}
        return notes(request)

    at = {"name": "id", "in": "path", "required": True, "schema": text()}
    more = {
        "POST /notes/{id}/chats": operation(record(id=text()), at),
        "GET /chats/{id}": operation(record(), at),
    }
    more["DELETE /chats/{id}"] = operation(record(), at)
    with serving(answer) as server:
        report = run(spec_of(NOTES | more), server, max_requests=120, workers=1)
    assert 0 < len(chats) <= 3
    assert {one.name for one in report.leftovers} == (set() if cascades else set(chats))
