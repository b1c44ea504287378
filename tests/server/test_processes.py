"""Real servers on a real PostgreSQL: what is killed, raced, replaced or stopped."""

import os
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import cycle, pairwise
from pathlib import Path

import httpx2
import pytest

from tests.postgres import running_cluster
from tests.server.serving import (
    FORMULARY,
    QUERY,
    STREAM,
    ask,
    events,
    eventually,
    fill,
    refused,
    said,
    served,
    total,
)

pytestmark = pytest.mark.external

DRUGS = ("Velotrazine", "Corvaxamide")


@pytest.fixture(scope="module")
def cluster():
    with running_cluster() as running:
        yield running


@pytest.fixture(scope="module")
def postgres(cluster):
    return fill(cluster.url(), *FORMULARY)


@pytest.fixture(scope="module")
def pair(postgres):
    with served(postgres) as one, served(postgres) as other:
        yield one, other


def history(server, id):
    return server.client.get(f"/v1/conversations/{id}", params={"last": 1000}).json()["turns"]


def test_a_conversation_alternates_and_outlives_a_killed_server(postgres, pair):
    survivor = pair[0]
    with served(postgres) as doomed:
        servers, answered = (doomed, survivor), {}

        def talk(drug):
            """Asks by turns, and goes to the survivor when the other is gone."""
            id = ask(survivor.client, f"What is {drug} for?")["conversation"]
            answered[id] = []
            for server, question in zip(servers * 12, cycle(["and the dose?", "side effects?", "storage?"])):
                try:
                    answer = ask(server.client, question, id)
                except httpx2.TransportError:
                    answer = ask(survivor.client, question, id)
                assert answer["frame"]["entities"] == [drug]
                answered[id].append(answer)
                if sum(map(len, list(answered.values()))) >= 40:
                    doomed.process.kill()

        with ThreadPoolExecutor(6) as pool:
            list(pool.map(talk, DRUGS * 3))
        assert doomed.process.wait() == -signal.SIGKILL and doomed.log.count("trace=") >= 15
    for id, answers in answered.items():
        turns = history(survivor, id)
        assert [turn["number"] for turn in turns] == list(range(1, len(turns) + 1))
        # The killed server may have stored one turn that it never got to send.
        assert [turn["answer"] for turn in turns if turn["answer"] in answers] == answers
        assert len(answers) == 24 and len(turns) in (25, 26)


def test_concurrent_turns_are_each_answered_in_the_light_of_the_one_before(pair):
    id = ask(pair[0].client, "What is Velotrazine for?")["conversation"]
    questions = [
        "What is Corvaxamide for?",
        "and the dose?",
        "What is Velotrazine for?",
        "side effects?",
        "dose?",
    ] * 8
    with ThreadPoolExecutor(len(questions)) as pool:
        answers = list(
            pool.map(lambda server, question: ask(server.client, question, id), cycle(pair), questions)
        )
    turns = history(pair[1], id)
    assert [turn["number"] for turn in turns] == list(range(1, 42))
    assert {turn["answer"]["trace"] for turn in turns[1:]} == {answer["trace"] for answer in answers}
    for before, turn in pairwise(turns):
        named = [drug for drug in DRUGS if drug in turn["question"]]
        assert turn["answer"]["frame"]["entities"] == (named or before["answer"]["frame"]["entities"])


@pytest.fixture(params=["postgresql", "sqlite"])
def either(request, postgres, library):
    """A library, and two servers on it."""
    if request.param == "postgresql":
        yield postgres, request.getfixturevalue("pair")
    else:
        with served(library) as one, served(library) as other:
            yield library, (one, other)


def test_reingesting_under_load_gives_no_error_and_no_stale_citation(either, tmp_path):
    (location, servers), path = either, tmp_path / "zorvan.md"
    stored, seen, done = 0, [], threading.Event()

    def publish(edition):
        sections = {
            "Indications": "Gout.",
            "Dosage": f"Take {edition} mg daily.",
            "Contraindications": "None.",
        }
        path.write_text("# Zorvan" + "".join(f"\n\n## {title}\n\n{text}" for title, text in sections.items()))
        fill(location, path)
        return edition

    def load(server):
        while not done.is_set():
            least = stored
            answer = ask(server.client, "What is the dose of Zorvan?")
            edition = int(said(answer).split()[1])
            assert edition >= least
            seen.append((edition, answer["claims"][0]["citations"][0]))

    stored = publish(1)
    with ThreadPoolExecutor(4) as pool:
        loads = [pool.submit(load, server) for server in servers * 2]
        try:
            for edition in range(2, 9):
                stored = publish(edition)
                eventually(lambda: any(task.done() for task in loads) or stored in dict(seen))  # noqa: B023
        finally:
            done.set()
        for task in loads:
            task.result()
    for edition, citation in dict(seen).items():
        for server in servers:
            response = server.client.get("/v1/documents/{document}/passages/{passage}".format(**citation))
            assert response.json().get("text") == ("Take 8 mg daily." if edition == 8 else None)


@pytest.mark.parametrize("crash", [False, True])
def test_a_stopped_database_gives_503_and_the_server_recovers(cluster, pair, crash):
    client = pair[0].client
    first = ask(client, "What is Corvaxamide for?")
    body = {"question": "and the dose?", "conversation": first["conversation"]}
    reading = ["/healthz", "/v1/library", f"/v1/conversations/{first['conversation']}"]
    with cluster.stopped(crash), ThreadPoolExecutor(20) as pool:
        # A server that waited for its database would run into this time-out.
        responses = list(
            pool.map(lambda _: client.post(QUERY, json=body, headers=STREAM, timeout=3), range(20))
        )
        responses += [client.get(path, timeout=3) for path in reading]
        assert set(map(refused, responses)) == {(503, "library_unavailable")}
        assert not any(str(cluster.port) in response.text for response in responses)
        assert total(client.get("/metrics").text, "assay_library_up") == 0
        assert client.get("/").status_code == 200
    name, answer = events(client.post(QUERY, json=body, headers=STREAM).text)[-1]
    assert (name, answer["frame"]["entities"]) == ("answer", ["Corvaxamide"])
    assert len(history(pair[1], first["conversation"])) == 2
    assert "Traceback" not in pair[0].log and "PostgreSQL library cannot be used" in pair[0].log


def workers_of(server):
    """Linux only."""
    parent = server.process.pid
    children = Path(f"/proc/{parent}/task/{parent}/children").read_text().split()
    return [int(pid) for pid in children if b"spawn_main" in Path(f"/proc/{pid}/cmdline").read_bytes()]


@contextmanager
def only(worker, server):
    """A client whose connection this worker must take, since the others are paused."""
    others = [pid for pid in workers_of(server) if pid != worker]
    for pid in others:
        os.kill(pid, signal.SIGSTOP)
    try:
        with httpx2.Client(base_url=server.url, timeout=40, trust_env=False) as client:
            yield client
    finally:
        for pid in others:
            os.kill(pid, signal.SIGCONT)


def test_metrics_add_up_over_workers_and_outlive_one(library, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    with served(library, "--workers", 2, TMPDIR=str(scratch)) as server:
        workers = workers_of(server)
        for worker, questions in zip(workers, (2, 3), strict=True):
            with only(worker, server) as client:
                for _ in range(questions):
                    ask(client, "How is Velotrazine stored?")
        for worker in workers:
            with only(worker, server) as client:
                text = client.get("/metrics").text
            assert total(text, "assay_answers_total") == total(text, "assay_first_claim_seconds_count") == 5
            assert total(text, "assay_library_documents") == 7
        os.kill(workers[0], signal.SIGKILL)
        [successor] = eventually(lambda: set(workers_of(server)) - set(workers))
        with only(successor, server) as client:
            ask(client, "hello")
            assert total(client.get("/metrics").text, "assay_answers_total") == 6
        assert server.stop() == 0
    assert not list(scratch.iterdir())


def test_workers_share_the_rate_limit_and_end_with_their_parent(library, tmp_path):
    with served(library, "--workers", 2, "--rate", 0.001, TMPDIR=str(tmp_path)) as server:
        statuses = []
        for worker in workers_of(server):
            with only(worker, server) as client:
                statuses.append(client.get("/v1/documents").status_code)
        assert statuses == [200, 429]
        server.stop(signal.SIGKILL)

        def port_is_free():
            with suppress(OSError), socket.create_server(("127.0.0.1", httpx2.URL(server.url).port)):
                return True

        assert eventually(port_is_free)
