import json
import socket
import ssl
import threading
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
import trustme

from assay.errors import ConfigError
from tests.notes import OPERATIONS, Notes
from tests.small_servers import command, run, serving
from tests.small_specs import document, operation, record, spec_of

READ = {"GET /a": operation(record())}


@pytest.fixture(scope="module")
def pki(tmp_path_factory):
    folder, ca = tmp_path_factory.mktemp("pki"), trustme.CA()
    client = ca.issue_cert("client.example.com")
    ca.cert_pem.write_to_path(folder / "ca.pem")
    client.cert_chain_pems[0].write_to_path(folder / "client.pem")
    client.private_key_pem.write_to_path(folder / "client.key")
    ca.private_key_pem.write_to_path(folder / "other.key")
    (folder / "text").write_text("no certificate")

    def server(*, mutual=False, answer=lambda r: (200, document(READ) if r.path == "/spec" else {})):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        ca.issue_cert("127.0.0.1").configure_cert(context)
        ca.configure_trust(context)
        context.verify_mode = ssl.CERT_REQUIRED if mutual else ssl.CERT_NONE
        return serving(answer, tls=context)

    return SimpleNamespace(folder=folder, server=server)


def test_a_private_ca_is_refused_until_it_is_trusted_or_checks_are_off(pki):
    with pki.server() as server:
        error = run(spec_of(READ), server).error
        assert "--ca-bundle" in error and "--insecure" in error and not server.seen
        assert run(spec_of(READ), server, ca_bundle=pki.folder / "ca.pem").reached == 1
        assert run(spec_of(READ), server, insecure=True).reached == 1


def test_a_client_certificate_serves_for_the_spec_too(pki):
    with pki.server(mutual=True) as server:
        words = ("test", f"{server.url}/spec", "--url", server.url, "--json", "--ca-bundle", "ca.pem")
        refused = command(*words, cwd=pki.folder)
        done = command(*words, "--client-cert", "client.pem", "--client-key", "client.key", cwd=pki.folder)
    assert (refused.returncode, "--client-cert" in refused.stderr) == (2, True)
    assert (done.returncode, json.loads(done.stdout)["summary"]["reached"]) == (0, 1)


def test_a_server_that_hangs_up_at_once_may_want_a_client_certificate(pki):
    def hang_up(_):
        raise ConnectionResetError

    with pki.server(answer=hang_up) as server:
        done = command("test", f"{server.url}/spec", "--url", server.url, "--insecure", cwd=pki.folder)
    assert (done.returncode, "--client-cert" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"ca_bundle": "absent"}, "absent: No such file"),
        ({"ca_bundle": "text"}, "text: it holds no certificate"),
        ({"client_cert": "client.pem"}, "client.pem: no certificate with its private key"),
        ({"client_cert": "client.pem", "client_key": "other.key"}, "the key is not this certificate's"),
    ],
)
def test_a_certificate_that_cannot_be_read_is_named(pki, files, said):
    with pki.server() as server, pytest.raises(ConfigError, match=said):
        run(spec_of(READ), server, **{option: pki.folder / name for option, name in files.items()})


def test_a_server_that_is_still_starting_is_waited_for():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        port = unused.getsockname()[1]
    address = SimpleNamespace(url=f"http://127.0.0.1:{port}")
    assert "did not answer within 0.2 s" in run(spec_of(READ), address, wait_for_server=0.2).error
    with ExitStack() as stack:
        start = threading.Timer(0.3, lambda: stack.enter_context(serving(lambda _: (200, {}), port)))
        start.start()
        assert run(spec_of(READ), address, wait_for_server=20).reached == 1
        start.join()


@pytest.mark.parametrize(
    ("choice", "operations"),
    [
        ({"include_tag": ["reading"]}, {"GET /notes", "GET /notes/{id}"}),
        ({"exclude_method": ["post", "DELETE"]}, {"GET /notes", "GET /notes/{id}"}),
        ({"include_method": ["GET"], "exclude_operation_id": ["read"]}, {"GET /notes"}),
        ({"include_operation_id": ["list"]}, {"GET /notes"}),
    ],
)
def test_operations_are_chosen_by_tag_method_and_id(choice, operations):
    with serving(Notes()) as server:
        report = run(spec_of(OPERATIONS), server, **choice)
    assert {result.operation for result in report.operations} == operations
    assert {request.method for request in server.seen} == {"GET"}


def test_a_misspelt_exclusion_is_refused():
    with serving(Notes()) as server, pytest.raises(ConfigError, match="Did you mean 'reading'"):
        run(spec_of(OPERATIONS), server, exclude_tag=["raeding"])
