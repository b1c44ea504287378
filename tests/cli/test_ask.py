"""`assay ingest`, `assay library` and `assay ask`, as a user runs them."""

import json
import os
import signal
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from assay.cli.main import build
from assay.errors import AssayError
from tests.ask.libraries import FORMULARY, write_records
from tests.scripted_model import Raw, scripted


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("ASSAY_LIBRARY", "ASSAY_MODEL", "ASSAY_MODEL_URL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("ASSAY_CACHE_DIR", str(tmp_path / "cache"))
    app = build(["ingest", "library", "ask"])

    def running(*arguments, typed=None):
        return CliRunner().invoke(
            app, list(map(str, arguments)), typed, {"COLUMNS": "100"}, catch_exceptions=False
        )

    return running


@pytest.fixture
def filled(run):
    run("ingest", FORMULARY / "formulary-en.pdf")
    return run


def test_ingest_says_what_it_found_and_skipped(run, tmp_path):
    (tmp_path / "cut.pdf").write_bytes(b"%PDF-1.7")
    result = run("ingest", FORMULARY / "formulary-vi.pdf", "cut.pdf", "absent.md")
    assert result.exit_code == 0
    assert (
        result.stdout.splitlines()[0] == "formulary-vi.pdf (drugs profile): Benzarilin, Tameprolat, Odraximin"
    )
    assert "Read 1 file into assay-library.db: 3 entities" in result.stdout
    assert result.stderr.splitlines() == [
        "Skipped cut.pdf: the PDF is cut off",
        "Skipped absent.md: no such file or directory",
    ]


def test_an_ingest_that_read_nothing_fails_and_makes_no_library(run, tmp_path):
    with pytest.raises(AssayError, match="Nothing could be read"):
        run("ingest", "absent.md")
    assert not list(tmp_path.iterdir())


def test_replacing_listing_and_removing(run, tmp_path):
    for dose in ("5 mg", "7 mg"):
        path = write_records(tmp_path / "a.jsonl", ("Alfazine", {"Dosage": f"Take {dose}."}))
        report = json.loads(run("ingest", path, "--json").stdout)["files"][0]
        assert (report["replaced"], report["entities"]) == (dose == "7 mg", ["Alfazine"])
    assert [
        claim["text"] for claim in json.loads(run("ask", "alfazine dose", "--json").stdout)["claims"]
    ] == ["Take 7 mg."]
    assert run("library", "list").stdout == f"{path}\n  drugs profile, 1 passage, 0 quarantined\n  Alfazine\n"
    with pytest.raises(AssayError, match="nothing was removed"):
        run("library", "remove", "a.jsonl", "b.jsonl")
    assert run("library", "remove", "a.jsonl").stdout == f"Removed {path} (1 document).\n"
    assert json.loads(run("library", "list", "--json").stdout)["sources"] == []
    assert run("ask", "alfazine dose").stdout == "The library is empty.\n"


# Dies when the old documents are deleted and the new are written, before the commit.
KILLED = """
import os, signal
from assay.ask.store import sqlite
from assay.cli.main import main
sqlite._next_revision = lambda db: os.kill(os.getpid(), signal.SIGKILL)
main()
"""


def test_an_ingest_that_is_killed_leaves_the_library_as_it_was(run, tmp_path):
    path = write_records(tmp_path / "a.jsonl", ("Alfazine", {"Dosage": "Take 5 mg."}))
    run("ingest", path)
    before = run("library", "list", "--json").stdout
    write_records(path, ("Betazine", {"Dosage": "Take 9 mg."}))
    command = [sys.executable, "-c", KILLED, "ingest", path, FORMULARY / "formulary-en.md"]
    assert subprocess.run(command, env=os.environ).returncode == -signal.SIGKILL
    assert run("library", "list", "--json").stdout == before
    assert "Take 5 mg." in run("ask", "alfazine dose").stdout


def test_an_answer_in_the_terminal(filled):
    assert [line.rstrip() for line in filled("ask", "Who must not take Velorex?").stdout.splitlines()] == [
        "Velotrazine hydrochloride (Velorex):",
        "",
        "  Contraindications",
        "  Velotrazine is contraindicated in patients with:",
        "  - known hypersensitivity to velotrazine",
        "  - severe hepatic impairment",
        "  - a history of prolonged QT interval",
        "  formulary-en.pdf, p. 411 (PDF p. 1)",
    ]


def test_markup_and_escapes_in_a_document_stay_text(run, tmp_path):
    run(
        "ingest",
        write_records(tmp_path / "a.jsonl", ("Alfazine", {"Dosage": "Take [bold]5 mg[/x] \x1b[2J daily."})),
    )
    output = run("ask", "alfazine dose").stdout
    assert ("[bold]5 mg[/x]" in output, "\x1b" in output) == (True, False)


def test_json_and_a_conversation_across_runs(filled):
    first = json.loads(filled("ask", "How is velotrazine stored?", "--json").stdout)
    answer = json.loads(
        filled("ask", "And corvaxamide?", "--json", "--conversation", first["conversation"]).stdout
    )
    assert (answer["decision"], answer["reason"], answer["frame"]["facets"]) == ("answer", None, ["storage"])
    assert (
        answer["claims"][0]["citations"][0].items()
        >= {
            "entity": "Corvaxamide",
            "section": "Storage",
            "quote": "Store between 15 and 30 °C in the original blister.",
            "source": "formulary-en.pdf",
            "page": 2,
            "printed_page": "412",
        }.items()
    )


def test_a_chat_takes_a_quick_reply_by_its_number(filled):
    output = filled("ask", typed="dose of lumeridane\n2\n/new\nhow is it stored?\n").stdout
    assert "  1. Lumeridone\n  2. Lumeridine\n" in output
    assert "Apply a thin layer" in output
    assert output.endswith("Which medicine do you mean?\n")


def test_a_batch_keeps_its_answers_level_with_its_lines(filled, tmp_path):
    rows = [
        {"question": "what is lumeridone", "conversation": 1},
        {"q": ""},
        *[{"question": "How is it stored?", "conversation": n} for n in (2, 1)],
    ]
    (tmp_path / "q.jsonl").write_text("\ufeff" + "\r\n\r\n".join(map(json.dumps, rows)))
    for _ in range(2):
        result = filled("ask", "--batch", "q.jsonl")
        assert [json.loads(line)["decision"] for line in result.stdout.splitlines()] == [
            "answer",
            "abstain",
            "clarify",
            "answer",
        ]
        assert result.stderr == "q.jsonl, line 3: It has no `question`.\n"


def test_with_the_model_down_the_answer_still_comes(filled):
    with scripted(Raw(401)) as endpoint:
        result = filled("ask", "How is velotrazine stored?", "--model", "m", "--model-url", endpoint.url)
    assert "401" in result.stderr
    assert (result.exit_code, "below 25 °C" in result.stdout, "gave no answer" in result.stdout) == (
        0,
        True,
        True,
    )


def test_the_library_and_profile_may_stand_in_the_configuration(run, tmp_path):
    (tmp_path / "assay.toml").write_text('library = "kept/books.db"\nprofile = "general"')
    assert "general profile" in run("ingest", FORMULARY / "formulary-en.md").stdout
    assert (tmp_path / "kept/books.db").exists()
