"""The exported suite, run by a pytest of its own."""

import ast
import base64
import re
import threading
import uuid
from itertools import count
from urllib.parse import parse_qsl

import httpx2
import pytest

from assay import demo
from tests.api.report.helpers import raw, run, run_suite
from tests.api.scenario.items import SPEC as ITEMS
from tests.api.scenario.items import Items
from tests.small_servers import serving
from tests.small_specs import document, integer, listing, operation, record, text

XDIST = ("-p", "xdist.plugin", "-n", "2")
RACE = """
from assay.testing import expect

def test_race(api):
    with api.at_once():
        first = api.send("POST /items", body={"name": api.name(1)})
        second = api.send("POST /items", body={"name": api.name(1)})
    second.meets(expect.IsNotBoth(first), was=201)
"""


def having(outcomes, outcome):
    return {name for name, found in outcomes.items() if found == outcome}


def test_on_a_faulty_shop_just_the_bug_tests_fail(shop_run):
    with demo.serve() as shop:
        before = shop.snapshot()
        outcomes, _ = run_suite(shop_run, shop.url)
        assert shop.snapshot() == before
    bugs = {f"test_bug_{bug.id}_{bug.check}" for bug in shop_run.report.bugs}
    assert having(outcomes, "failure") == bugs
    assert len(bugs) >= len(demo.FAULTS) - 1
    assert len(having(outcomes, "passed")) == shop_run.report.reached == len(outcomes) - len(bugs)


@pytest.mark.parametrize("arguments", [(), XDIST], ids=["alone", "xdist"])
def test_on_a_mended_shop_all_pass(shop_run, arguments):
    with demo.serve(faults=()) as shop:
        before = shop.snapshot()
        outcomes, output = run_suite(shop_run, shop.url, *arguments)
        assert shop.snapshot() == before
    assert set(outcomes.values()) == {"passed"}, output


def test_a_bug_is_chosen_by_its_id_and_its_failure_shows_no_password(shop_run):
    (leak,) = [bug for bug in shop_run.report.bugs if bug.check == "write_only_stays_hidden"]
    with demo.serve(faults=["password_leak"]) as shop:
        outcomes, output = run_suite(shop_run, shop.url, "-k", leak.id)
    assert list(outcomes.values()) == ["failure"]
    assert not re.search("Aa1![0-9a-f]{4}", output)


def test_given_credentials_are_used_and_outlive_the_suite(shop_run):
    email, password = demo.CUSTOMER
    with demo.serve(faults=()) as shop, httpx2.Client(base_url=shop.url, trust_env=False) as client:
        token = client.post("/auth/login", json={"email": email, "password": password}).json()["token"]
        before = shop.snapshot()
        outcomes, output = run_suite(shop_run, shop.url, ASSAY_AUTHORIZATION=f"Bearer {token}")
        assert set(outcomes.values()) == {"passed"}, output
        assert client.get("/me", headers={"Authorization": f"Bearer {token}"}).status_code == 200
        assert shop.snapshot() == before
        wrong, output = run_suite(
            shop_run, shop.url, "-k", "get_me", ASSAY_AUTHORIZATION="Bearer wr0ng-t0ken"
        )
    assert wrong == {"test_get_me": "failure"}
    assert "wr0ng" not in output


def test_it_asks_for_the_address(shop_run):
    outcomes, output = run_suite(shop_run, "", "-k", "get_me")
    assert outcomes == {"test_get_me": "error"}
    assert "Set ASSAY_URL" in output


def test_it_holds_nothing_of_the_old_run(shop_run):
    source = shop_run.text("pytest")
    assert shop_run.report.token not in source
    assert shop_run.report.url not in source
    assert 'path={"productId": product["id"]}' in source


def test_what_only_disposable_allowed_waits_for_the_variable(tmp_path):
    with demo.serve(faults=()) as shop:
        done = run(demo.SPEC, shop.url, tmp_path, disposable=True)
    pay, reset = "test_post_orders_by_order_id_pay", "test_post_admin_reset"
    with demo.serve(faults=()) as shop:
        before = shop.snapshot()
        careful, _ = run_suite(done, shop.url)
        assert shop.snapshot() == before
        assert not [path for _, path, _ in shop.requests if path.endswith("/pay")]
        bold, output = run_suite(done, shop.url, "-W", "default", ASSAY_DISPOSABLE="1")
        assert not [path for _, path, _ in shop.requests if path.endswith("/reset")]
    assert (having(careful, "skipped"), having(bold, "skipped")) == ({pay, reset}, {reset})
    assert bold[pay] == "passed"
    assert "Left on the server, by POST /orders" in output


def made(schema, body):
    described = operation(schema, body=body | {"required": list(body["properties"])})
    return described | {"responses": {"201": described["responses"]["200"]}}


BOARD, CARD = record(id=integer(), name=text()), record(id=integer(), number=integer(), title=text())
GONE = {"responses": {"204": {"description": "Gone"}}}
OFFICE = document(
    {
        "POST /boards": made(BOARD, record(name=text(), reference=text(format="uuid"))),
        "GET /boards": operation(listing(BOARD)),
        "GET /boards/{name}": operation(BOARD),
        "POST /boards/{name}/rename": operation(
            BOARD, body=record(new_name=text()) | {"required": ["new_name"]}
        ),
        "DELETE /boards/{name}": GONE,
        "POST /boards/{name}/cards": made(CARD, record(title=text())),
        "GET /boards/{name}/cards/{number}": operation(CARD),
        "DELETE /boards/{name}/cards/{number}": GONE,
        "GET /printers": operation(listing(record(id=integer()))),
        "DELETE /printers/{id}": GONE,
        "POST /memos": made(record(id=integer()), record(title=text())),
    }
)


class Office:
    """Boards go by name and can be renamed. A card has an id and a number, equal at first."""

    def __init__(self, first_id=1):
        self.boards = {"theirs": {"id": 0, "name": "theirs", "cards": {}}}
        self.printers, self.memos, self.references, self.ids = [1, 2], 0, set(), count(first_id)

    def __call__(self, asked):
        if asked.headers.get("x-api-key") != "open-sesame":
            return 401, {}
        kind, *rest = asked.path.strip("/").split("/")
        if kind == "memos":
            self.memos += 1
            return 201, {"id": self.memos}
        if kind == "printers":
            if rest and int(rest[0] if rest[0].isdecimal() else 0) not in self.printers:
                return 404, {}
            self.printers = [n for n in self.printers if [str(n)] != rest]
            return (204, None) if rest else (200, [{"id": n} for n in self.printers])
        if rest:
            return self.board(asked, self.boards[rest[0]], rest[1:]) if rest[0] in self.boards else (404, {})
        if asked.method == "GET":
            return 200, [{"id": b["id"], "name": b["name"]} for b in self.boards.values()]
        name, reference = asked.field("name"), str(asked.field("reference"))
        if not self.is_free(name) or reference in self.references or not is_uuid(reference):
            return 400, {}
        self.references.add(reference)
        self.boards[name] = {"id": len(self.references), "name": name, "cards": {}}
        return 201, {"id": len(self.references), "name": name}

    def is_free(self, name):
        return isinstance(name, str) and re.fullmatch("[a-z]{1,30}", name) and name not in self.boards

    def board(self, asked, board, rest):
        cards = board["cards"]
        if rest == ["rename"]:
            if not self.is_free(name := asked.field("new_name")):
                return 400, {}
            self.boards[name] = self.boards.pop(board["name"])
            board["name"] = name
        elif rest == ["cards"]:
            if not isinstance(asked.field("title"), str):
                return 400, {}
            number = max(map(int, cards), default=0) + 1
            cards[str(number)] = {"id": next(self.ids), "number": number, "title": asked.field("title")}
            return 201, cards[str(number)]
        elif rest:
            if rest[1] not in cards:
                return 404, {}
            return (200, cards[rest[1]]) if asked.method == "GET" else (204, cards.pop(rest[1]) and None)
        elif asked.method == "DELETE":
            return 204, self.boards.pop(board["name"]) and None
        return 200, {"id": board["id"], "name": board["name"]}


def is_uuid(value):
    try:
        return bool(uuid.UUID(value))
    except ValueError:
        return False


@pytest.fixture(scope="module")
def office_run(tmp_path_factory):
    office = Office()
    with serving(office) as server:
        headers = {"X-Api-Key": "open-sesame"}
        done = run(OFFICE, server.url, tmp_path_factory.mktemp("office"), headers=headers, disposable=True)
    assert done.report.reached == len(done.plan.steps)
    return done, office.references


def test_it_writes_only_to_what_it_made_and_deletes_all_that(office_run):
    done, old_references = office_run
    office = Office(first_id=500)
    office.references |= old_references
    with serving(office) as server:
        outcomes, output = run_suite(done, server.url, ASSAY_X_API_KEY="open-sesame", ASSAY_DISPOSABLE="1")
    assert having(outcomes, "skipped") == {"test_delete_printers_by_id"}
    assert len(having(outcomes, "passed")) == len(done.plan.steps) - 1, output
    assert (list(office.boards), office.printers, office.memos) == (["theirs"], [1, 2], 1)
    assert not [asked for asked in server.seen if "theirs" in asked.path and asked.method != "GET"]


def test_what_cannot_be_deleted_is_not_made_by_default(office_run):
    with serving(office := Office()) as server:
        outcomes, _ = run_suite(office_run[0], server.url, ASSAY_X_API_KEY="open-sesame")
    assert (outcomes["test_post_memos"], office.memos) == ("skipped", 0)


def test_it_asks_for_credentials_that_it_cannot_earn(office_run):
    with serving(Office()) as server:
        outcomes, output = run_suite(office_run[0], server.url, "-k", "test_post_boards")
    assert (set(outcomes.values()), server.seen) == ({"error"}, [])
    assert "Set ASSAY_X_API_KEY" in output


def test_a_create_that_answers_with_an_old_thing_is_not_followed_by_writes(office_run):
    with serving(lambda _: (201, {"id": 0, "name": "theirs"})) as server:
        outcomes, output = run_suite(office_run[0], server.url, "-k", "delete_boards", ASSAY_X_API_KEY="k")
    assert set(outcomes.values()) == {"skipped"}, output
    assert {asked.line for asked in server.seen if asked.method != "GET"} == {"POST /boards"}


class Club:
    """Members log in with a form and get a cookie, or use basic authentication. Uploads appear late."""

    def __init__(self):
        self.members, self.sessions, self.uploads = {}, {}, {}

    def __call__(self, asked):
        if asked.line == "POST /signup":
            name, password = asked.field("username"), asked.field("password")
            if not (isinstance(name, str) and isinstance(password, str)) or name in self.members:
                return 400, {}
            self.members[name] = password
            return 201, {"username": name}
        if asked.line == "POST /login":
            form = dict(parse_qsl(asked.content.decode(errors="replace")))
            if self.members.get(form.get("username"), 0) != form.get("password"):
                return 401, {}
            self.sessions[cookie := f"sid={uuid.uuid4().hex}"] = form["username"]
            return 200, {}, {"set-cookie": f"{cookie}; HttpOnly"}
        basic = base64.b64decode(asked.headers.get("authorization", "")[6:]).decode().partition(":")
        user = (
            basic[0]
            if self.members.get(basic[0]) == basic[2]
            else self.sessions.get(asked.headers.get("cookie"))
        )
        if user not in self.members:
            return 401, {}
        if asked.line == "DELETE /me":
            return 204, self.members.pop(user) and None
        return self.upload(asked, asked.path.rpartition("/")[2])

    def upload(self, asked, key):
        if asked.method == "POST":
            if not (name := re.search(rb'filename="([a-z.]+)"', asked.content)):
                return 400, {}
            self.uploads[key := str(uuid.uuid4())] = {"name": name[1].decode(), "reads": 0}
            return 202, None, {"location": f"/uploads/{key}"}
        if key not in self.uploads:
            return 404, {}
        if asked.method == "DELETE":
            return 204, self.uploads.pop(key) and None
        self.uploads[key]["reads"] += 1
        return (200, {"name": self.uploads[key]["name"]}) if self.uploads[key]["reads"] > 1 else (404, {})


@pytest.mark.parametrize(
    "scheme",
    [{"type": "apiKey", "in": "cookie", "name": "sid"}, {"type": "http", "scheme": "basic"}],
    ids=str,
)
def test_other_logins_uploads_and_late_things(tmp_path, scheme):
    def taking(kind, body, status):
        content = {kind: {"schema": body | {"required": list(body["properties"])}}}
        return {"requestBody": {"content": content}, "responses": {status: {"description": "OK"}}}

    member, public = record(username=text(), password=text()), {"security": []}
    login = {"POST /login": taking("application/x-www-form-urlencoded", member, "200") | public}
    described = {
        "POST /signup": made(record(username=text()), member) | public,
        "DELETE /me": GONE,
        "POST /uploads": taking("multipart/form-data", record(file=text(format="binary")), "202"),
        "GET /uploads/{id}": operation(record(name=text())),
        "DELETE /uploads/{id}": GONE,
    } | (login if "in" in scheme else {})
    spec = document(described, securitySchemes={"member": scheme}) | {"security": [{"member": []}]}
    with serving(Club()) as server:
        done = run(spec, server.url, tmp_path, max_requests=25, wait=2)
    with serving(club := Club()) as server:
        outcomes, output = run_suite(done, server.url)
    assert list(outcomes.values()) == ["passed"] * len(described), output
    assert (club.members, club.uploads) == ({}, {})


@pytest.mark.parametrize("field", ["ref", "token"])
def test_an_item_of_a_list_is_not_sought_by_an_old_name_or_a_secret(tmp_path, field):
    names = []

    def answer(asked):
        if asked.line == "POST /boards":
            names.append(str(asked.field("name")))
            return 201, {"id": len(names), "name": names[-1]}
        value = f"heads-{names[0]}" if field == "ref" else "Issued-Value-77"
        if asked.path.endswith(f"/{field}s"):
            return 200, [{field: value}]
        return (200, {}) if asked.method == "DELETE" or asked.path.endswith(value) else (404, {})

    spec = document(
        {
            "POST /boards": made(BOARD, record(name=text())),
            "DELETE /boards/{id}": GONE,
            f"GET /boards/{{id}}/{field}s": operation(listing(record(**{field: text()}))),
            f"GET /boards/{{id}}/{field}s/{{{field}}}": operation(record()),
        }
    )
    with serving(answer) as server:
        done = run(spec, server.url, tmp_path, max_requests=25)
    assert f'{field}_list["{field}"]' in done.text("pytest")
    assert not re.search(f"{done.report.token}|Issued-Value", done.text("pytest"))


def test_a_write_that_crashes_the_second_time_is_sent_twice(tmp_path):
    def server():
        starred, ids = set(), count(1)

        def answer(asked):
            if asked.line == "POST /boards":
                return 201, {"id": next(ids), "name": asked.field("name")}
            if asked.method == "PUT" and asked.path in starred:
                return 500, {}
            starred.add(asked.path)
            return 200, {}

        return serving(answer)

    flag = {"name": "quiet", "in": "query", "schema": {"type": "string"}}
    described = {
        "POST /boards": made(BOARD, record(name=text())),
        "PUT /boards/{id}/star": operation(record(), flag),
        "DELETE /boards/{id}": GONE,
    }
    with server() as running:
        done = run(document(described), running.url, tmp_path, max_requests=80)
    with server() as running:
        outcomes, output = run_suite(done, running.url, "-k", "test_bug_")
    assert set(outcomes.values()) == {"failure"}, output


def test_hostile_text_in_a_spec_and_its_answers_stays_text(tmp_path):
    evil = '"""\'\'\'\\\n\r\u2028import os; os.mkdir("hit") #{x}\\'
    thing = record(id=integer(), **{evil: text(evil, enum=[evil])}) | {"required": [evil]}
    name = "/t\"h'in\\gs"
    spec = document(
        {
            f"POST {name}": made(thing, record(**{evil: text(enum=[evil])})) | {"summary": evil},
            f"GET {name}/{{i'd}}": operation(thing, summary=evil),
            f"DELETE {name}/{{i'd}}": GONE,
        }
    )
    spec["info"]["title"] = evil

    def answer(asked):
        return {"POST": (201, {"id": 7, evil: evil + "!"}), "GET": (500, raw(evil.encode()))}.get(
            asked.method, (204, None)
        )

    with serving(answer) as server:
        done = run(spec, server.url, tmp_path, max_requests=30, disposable=True)
        del server.seen[:]
        outcomes, output = run_suite(done, server.url, ASSAY_DISPOSABLE="1")
    assert not (tmp_path / "hit").exists()
    assert "mkdir" not in {
        n.attr for n in ast.walk(ast.parse(done.text("pytest"))) if isinstance(n, ast.Attribute)
    }
    assert len(having(outcomes, "failure")) == len(done.report.bugs) == 2, output
    assert {evil: evil} in [asked.json for asked in server.seen]


def test_a_word_that_begins_as_the_runs_token_ends_stays_that_word(tmp_path, monkeypatch):
    letters = iter("bcdfgpr")
    with monkeypatch.context() as patch, demo.serve(faults=()) as shop:
        patch.setattr("secrets.choice", lambda _: next(letters))
        exported = run(demo.SPEC, shop.url, tmp_path)
    assert exported.report.token == "bcdfgpr"
    with demo.serve(faults=()) as shop:
        outcomes, output = run_suite(exported, shop.url, "-k", "post_products")
    assert set(outcomes.values()) == {"passed"}, output


def test_a_race_that_is_lost_only_now_and_then_fails_its_test(tmp_path):
    items, creates, lock = Items(), count(1), threading.Lock()

    def answer(asked):
        with lock:
            names = [row["name"] for row in items.rows.values()]
            is_refused = asked.method == "POST" and asked.field("name") in names and next(creates) % 4
            return (409, {}) if is_refused else items(asked)

    with serving(answer) as running:
        done = run(ITEMS, running.url, tmp_path, max_requests=10)
        done.path("pytest").write_text(done.text("pytest").partition("\ndef test_")[0] + RACE)
        outcomes, output = run_suite(done, running.url)
    assert outcomes == {"test_race": "failure"}, output
    assert "both succeeded" in output
