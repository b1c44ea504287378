"""The server in this process or in one of its own, and small libraries for it."""

import json
import os
import re
import signal
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx2
from prometheus_client.parser import text_string_to_metric_families
from starlette.testclient import TestClient

from assay.ask.ingest import ingest
from assay.ask.store import open_library
from assay.server.app import create_app
from assay.server.settings import Settings
from tests.small_servers import ASSAY

ROOT = Path(__file__).parents[2]
FORMULARY = sorted((ROOT / "examples/formulary").glob("*.pdf"))
KEY = "a-key-that-is-only-for-tests"
QUERY = "/v1/rag/query"
STREAM = {"accept": "text/event-stream"}


def fill(location, *paths):
    with closing(open_library(location, create=True)) as store:
        list(ingest(paths, store.replace))
    return str(location)


@contextmanager
def in_process(library, **settings):
    with TestClient(
        create_app(Settings(library=str(library), **settings)), "http://localhost:8000"
    ) as client:
        yield client


def ask(client, question, conversation=None):
    response = client.post(QUERY, json={"question": question, "conversation": conversation})
    assert response.status_code == 200, response.text
    return response.json()


def said(answer):
    return " ".join(claim["text"] for claim in answer["claims"])


def events(text):
    return [(name, json.loads(data)) for name, data in re.findall(r"event: (\w+)\ndata: (.*)\n\n", text)]


def refused(response):
    return response.status_code, response.json()["error"]


def samples(text):
    return [sample for family in text_string_to_metric_families(text) for sample in family.samples]


def total(text, name, **labels):
    return sum(s.value for s in samples(text) if s.name == name and labels.items() <= s.labels.items())


def eventually(holds, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := holds()):
        assert time.monotonic() < deadline, "It did not come to pass."
        time.sleep(0.05)
    return result


@dataclass
class Served:
    process: subprocess.Popen
    log_file: Path
    url: str = ""
    client: httpx2.Client = None

    @property
    def log(self):
        return self.log_file.read_text(encoding="utf-8")

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        return self.process.wait(60)


@contextmanager
def served(library, *options, key=None, **environment):
    """`assay serve` on a free port of loopback."""
    environment = os.environ | {"ASSAY_SERVE_KEY": key or ""} | environment
    command = [ASSAY, "serve", "--library", library, "--port", "0", *map(str, options)]
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("wb") as log:
        process = subprocess.Popen(command, stderr=log, env=environment, cwd=folder, start_new_session=True)
        server = Served(process, Path(log.name))
        try:
            eventually(lambda: "Ctrl-C" in server.log or process.poll() is not None)
            assert process.poll() is None, server.log
            server.url = re.search(r"http://[\d.]+:\d+", server.log)[0]
            headers = {"authorization": f"Bearer {key}"} if key else {}
            with httpx2.Client(base_url=server.url, headers=headers, timeout=60, trust_env=False) as client:
                server.client = client
                assert client.get("/healthz").status_code == 200
                yield server
        finally:
            with suppress(subprocess.TimeoutExpired):
                server.stop()
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
