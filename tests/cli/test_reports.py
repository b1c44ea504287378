import json
import os

import pytest
from typer.testing import CliRunner

from assay import demo
from assay.api.plan import make_plan
from assay.cli.main import build
from assay.cli.reports import Files
from assay.errors import ConfigError
from assay.openapi import load
from tests.api.report.helpers import NAMES, report


def invoke(*arguments):
    return CliRunner().invoke(build(["test", "check"]), list(map(str, arguments)))


def test_one_run_writes_every_file_and_check_reads_its_har(tmp_path):
    out = tmp_path / "new" / "folder"
    files = [word for name, file in NAMES.items() for word in (f"--{name}", out / file)]
    with demo.serve(faults=["wrong_type"]) as shop:
        ran = invoke("test", demo.SPEC, "--url", shop.url, "--max-requests", 60, "--json", *files)
    (bug,) = json.loads(ran.stdout)["findings"]
    assert ran.exit_code == 1
    assert sorted(path.name for path in out.iterdir()) == sorted(NAMES.values())
    assert all(bug["id"] in (out / NAMES[name]).read_text() for name in NAMES.keys() - {"har"})
    checked = invoke("check", demo.SPEC, out / NAMES["har"], "--html", tmp_path / "checked.html")
    assert checked.exit_code == 1
    assert bug["id"] in (tmp_path / "checked.html").read_text()


def test_a_bad_destination_is_refused_before_any_request(tmp_path):
    with demo.serve() as shop:
        ran = invoke("test", demo.SPEC, "--url", shop.url, "--html", tmp_path)
    assert ("that is a folder" in str(ran.exception), shop.requests) == (True, [])


def test_a_destination_that_cannot_be_made(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ConfigError, match=r"--junit .* cannot be written"):
        Files(junit=tmp_path / "file" / "out.xml")
    with pytest.raises(ConfigError, match="cannot be written: File name too long"):
        Files(har=tmp_path / ("x" * 300))


def test_two_options_may_not_name_one_file(tmp_path):
    with pytest.raises(ConfigError, match="would overwrite the file of --html"):
        Files(html=tmp_path / "out", har=tmp_path / "sub" / ".." / "out")


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_an_input_is_not_overwritten_under_another_name(tmp_path, link):
    (tmp_path / "spec.json").write_text("{}")
    link(tmp_path / "spec.json", tmp_path / "out")
    with pytest.raises(ConfigError, match="would overwrite an input"):
        Files(sarif=tmp_path / "out", inputs=[None, "https://api.test/spec", str(tmp_path / "spec.json")])


def test_a_file_keeps_its_mode_and_its_link(tmp_path):
    (tmp_path / "real.xml").touch(mode=0o600)
    (tmp_path / "out.xml").symlink_to("real.xml")
    Files(junit=tmp_path / "out.xml").write(report(), make_plan(load(demo.SPEC)))
    assert (tmp_path / "out.xml").is_symlink()
    assert "<testsuites" in (tmp_path / "real.xml").read_text()
    assert (tmp_path / "real.xml").stat().st_mode & 0o777 == 0o600


def test_a_file_that_fails_keeps_its_old_content_and_does_not_lose_the_others(tmp_path):
    (tmp_path / "gone").mkdir()
    (tmp_path / "test_old.py").write_text("old")
    files = Files(tmp_path / "gone" / "r.html", tmp_path / "r.xml", pytest=tmp_path / "test_old.py")
    (tmp_path / "gone").rmdir()
    with pytest.raises(ConfigError, match=r"--html .* could not be written.* --pytest "):
        files.write(report(), make_plan(load(demo.SPEC)))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["r.xml", "test_old.py"]
    assert (tmp_path / "test_old.py").read_text() == "old"
