# ruff: noqa: E501  Each sample document reads best whole.
"""A library stays true to the files that it was made from."""

import json
import shutil

import pytest
from typer.testing import CliRunner

from assay.ask.documents import Block, Draft, Extracted, Section
from assay.ask.ingest import read_file
from assay.cli.main import build
from tests.ask.libraries import FORMULARY, documents, engine_of, said

LABEL = "# Alfazine\n\n## Indications\n\nMarsh cough.\n\n## Dosage\n\nTake {} mg once daily.\n"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("ASSAY_LIBRARY", raising=False)
    (tmp_path / "labels").mkdir()
    return lambda *words: CliRunner().invoke(
        build(["ingest", "library"]), list(map(str, words)), catch_exceptions=False
    )


def test_ingesting_a_folder_again_drops_the_files_that_are_gone(run, tmp_path):
    old, new, elsewhere = tmp_path / "labels/2025.md", tmp_path / "labels/2026.md", tmp_path / "labels-2/b.md"
    old.write_text(LABEL.format(40))
    elsewhere.parent.mkdir()
    elsewhere.write_text(LABEL.format(7).replace("Alfazine", "Betazine"))
    run("ingest", "labels", "labels-2")
    old.unlink(), shutil.rmtree(elsewhere.parent), new.write_text(LABEL.format(30))
    assert f"Removed {old}, which is no longer in its folder." in run("ingest", "labels").stdout
    assert [s["path"] for s in json.loads(run("library", "list", "--json").stdout)["sources"]] == [
        str(elsewhere),
        str(new),
    ]


def test_the_python_api_drops_them_too(tmp_path):
    (tmp_path / "labels").mkdir()
    (tmp_path / "labels/2025.md").write_text(LABEL.format(40))
    engine_of(tmp_path, tmp_path / "labels")
    (tmp_path / "labels/2025.md").rename(tmp_path / "labels/2026.md").write_text(LABEL.format(30))
    assert said(engine_of(tmp_path, tmp_path / "labels").answer("alfazine dose")) == "Take 30 mg once daily."


def test_a_file_that_can_no_longer_be_read_is_named_as_stale(run, tmp_path):
    for name in ("a.md", "b.md"):
        (tmp_path / "labels" / name).write_text(LABEL.format(40))
    run("ingest", "labels")
    (tmp_path / "labels/a.md").write_bytes(b"caf\xe9")
    assert "still answers from the earlier labels/a.md" in run("ingest", "labels").stderr


def test_every_skipped_file_is_named_but_not_the_library(run, tmp_path):
    for name in ("a.md", "labels/doses.csv", "labels/README", ".hidden.csv"):
        (tmp_path / name).write_text(LABEL.format(40))
    run("ingest", ".")
    files = json.loads(run("ingest", ".", "--json").stdout)["files"]
    assert {file["path"]: file["skipped"] for file in files} == {
        "a.md": [],
        "labels/README": ["there is no reader for `README`"],
        "labels/doses.csv": ["there is no reader for `.csv`"],
    }


@pytest.mark.parametrize("path", sorted(FORMULARY.glob("formulary-*")), ids=lambda path: path.name)
def test_the_characters_add_up(path):
    counted = read_file(path).characters
    assert counted.source == counted.kept + counted.quarantined + sum(counted.dropped.values()) > 2000
    assert ("running headers and footers" in counted.dropped) == (path.suffix == ".pdf")


def test_text_that_a_reader_loses_shows_in_the_count(tmp_path):
    def lossy(content):
        yield Extracted("Take 5 mg. Never more.")
        yield Draft("Alfazine", [Section("Dosage", [Block("Take 5 mg.")])])

    (tmp_path / "a.x").touch()
    assert read_file(tmp_path / "a.x", readers={".x": lossy}).characters.unaccounted == len("Nevermore.")


@pytest.mark.parametrize("style", ["# {}", "**{}**", "{}"])
@pytest.mark.parametrize("case", [str.upper, str.title])
def test_monographs_are_told_apart_though_they_name_each_other(tmp_path, style, case):
    names = ["Orlavexin", "Pendrazole", "Zinc", "Cod Liver Oil"]
    section = "## {}" if "#" in style else style
    text = "".join(
        f"{style.format(case(name))}\n\n{section.format('Indications')}\n\n{name} works, unlike {', '.join(names)}.\n\n"
        f"{section.format('Dosage')}\n\nTake {dose} mg of {name}.\n\n{section.format('Contraindications')}\n\nGout.\n\n"
        for dose, name in enumerate(names, 1)
    )
    (tmp_path / "a.md").write_text(text)
    found = {
        entity.lower(): document.passages[1].text for entity, document in documents(tmp_path / "a.md").items()
    }
    assert found == {name.lower(): f"Take {dose} mg of {name}." for dose, name in enumerate(names, 1)}
