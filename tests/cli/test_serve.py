import http.client
import signal
import socket

import pytest
import typer.main

from assay.cli.main import build
from assay.errors import AssayError
from tests.server.serving import FORMULARY, KEY, ask, fill, served


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return fill(tmp_path_factory.mktemp("serve") / "library.db", FORMULARY[0])


@pytest.fixture
def refusal(library, tmp_path, monkeypatch):
    """The message with which the command ends before it serves."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("ASSAY_SERVE_KEY", raising=False)
    monkeypatch.setattr("assay.server.running.serve", lambda *_: None)

    def run(*words):
        with pytest.raises(AssayError) as raised:
            typer.main.get_command(build(["serve"])).main(["serve", "--library", library, *words])
        return str(raised.value)

    return run


def test_it_serves_on_loopback_logs_no_question_and_stops_at_ctrl_c(library):
    with served(library) as server:
        answer = ask(server.client, "How is Velotrazine stored?")
        assert server.stop(signal.SIGINT) == 0
        first, line = server.log.splitlines()
    assert first.startswith("Serving 4 documents at http://127.0.0.1:")
    assert line.endswith(f" ms answer trace={answer['trace']}") and "Velotrazine" not in line


@pytest.mark.parametrize(("options", "status"), [([], 429), (["--trust-proxy", "127.0.0.0/8"], 200)])
def test_a_forwarded_address_counts_only_from_a_trusted_proxy(library, options, status):
    with served(library, "--rate", 0.001, *options) as server:
        responses = [server.client.get("/", headers={"x-forwarded-for": f"192.0.2.{n}"}) for n in (1, 2)]
        assert [response.status_code for response in responses] == [200, status]


def test_a_huge_body_is_refused_before_it_is_sent(library):
    with served(library) as server:
        connection = http.client.HTTPConnection(server.url.removeprefix("http://"), timeout=20)
        connection.request("POST", "/v1/rag/query", headers={"content-length": str(10**12)})
        assert connection.getresponse().status == 413
        connection.close()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--host", "0.0.0.0"], "needs an API key"),
        (["--host", "::"], "needs an API key"),
        (["--host", ""], "--host: "),
        (["--allow-host", "ask.example.org"], "needs an API key"),
        (["--allow-host", "*"], "bare name"),
        (["--trust-proxy", "*"], "IP address or network"),
        (["--port", "70000"], "--port: input should be less than"),
        (["--workers", "0"], "--workers: "),
        (["--rate", "nan"], "--rate: "),
        (["--model", "m"], "--model-url"),
        (["--library", "missing.db"], "assay ingest"),
    ],
)
def test_bad_options_are_refused(refusal, words, message):
    assert message in refusal(*words)


def test_a_weak_key_is_refused_and_not_repeated(refusal, monkeypatch):
    monkeypatch.setenv("ASSAY_SERVE_KEY", "hunter2")
    message = refusal()
    assert "16 or more" in message and "hunter2" not in message


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('host = "0.0.0.0"', "needs an API key"),
        ('allow-host = "example.org"', "needs an API key"),
        (f'key = "{KEY}"', "read from ASSAY_SERVE_KEY"),
        ("wokers = 2", "`serve.wokers`: not a setting. They are host, port, workers"),
        ('port = "80"', "`serve.port`: input should be a valid integer"),
    ],
)
def test_the_configuration_file_is_checked_and_cannot_open_the_server(refusal, tmp_path, line, message):
    (tmp_path / "assay.toml").write_text(f"[serve]\n{line}\n")
    assert message in refusal()


def test_a_port_in_use_is_named_and_the_command_line_wins(refusal, tmp_path):
    (tmp_path / "assay.toml").write_text("[serve]\nport = 0\n")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}: address already in use" in refusal("--port", str(port))
