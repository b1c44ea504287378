"""What templates write, where they decline, and that edits land right in files as people save them."""

import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assay.scan import Options, scan
from assay.scan.fixes.applying import Patch
from assay.scan.report.sarif import log
from assay.scan.syntax import edits
from assay.scan.syntax.source import Source
from tests.scan import sarif_applier
from tests.scan.samples import application, patched, scanned

CASES = Path(__file__).parents[1] / "cases"


def view(body, setup=""):
    return application(f'x = request.args["x"]\n{body}', setup)


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("01_prose_is_not_sql", ['db.execute(f"SELECT weight FROM {TABLE} WHERE code = ?", (code,))']),
        ("02_sql_identifier", [None]),
        ("03_pathlib_guard", [".resolve().is_relative_to("] * 2),
        ("07_yaml_loaders", ["yaml.load(text, Loader=yaml.SafeLoader)"]),
        (
            "09_fix_multiline",
            ['\t\tsubprocess.run(["wc", "-l", "--", name], shell=False,', '["wc", "-c", "--", name]'],
        ),
        (
            "10_fix_keeps_expressions",
            ['LIKE %s", (f"%{word.strip()}%",))', "{shlex.quote(word.lower())} teas.txt | sort"],
        ),
        (
            "11_fix_unicode_crlf",
            ['🍜"; subprocess.run(["echo", request.args["x"]], shell=False); print(nhãn)'],
        ),
    ],
)
def test_the_reported_cases_get_the_fix_that_their_header_asks_for(name, lines):
    report = scan([CASES / f"reported/{name}.py"], Options(cache=False))
    source = report.project.source(report.findings[0].hit.place.path)
    for finding, line in zip(report.findings, lines, strict=True):
        assert line in edits.secure_code(source, finding.fix.edits) if line else finding.fix is None


@pytest.mark.parametrize("group", ["reported", "guards", "frameworks", "settings"])
def test_all_fixes_together_apply_with_git_and_from_sarif_and_end_their_findings(tmp_path, group):
    folder = shutil.copytree(CASES / group, tmp_path / group)
    report = scan([folder], Options(cache=False))
    patch = Patch(report, report.findings)
    by_sarif = {}
    for result, finding in zip(log(report)["runs"][0]["results"], report.findings, strict=True):
        for name, replacements in (
            sarif_applier.changes(result["fixes"][0]) if finding in patch.included else ()
        ):
            listed = by_sarif.setdefault(folder / name, [])
            listed += [replacement for replacement in replacements if replacement not in listed]
    wanted = {path: sarif_applier.applied(path.read_bytes(), listed) for path, listed in by_sarif.items()}
    subprocess.run(["git", "apply"], input=patch.diff(), cwd=folder, check=True)
    assert wanted and {path: path.read_bytes() for path in wanted} == wanted
    assert len(scan([folder], Options(cache=False, fixes=False)).findings) <= len(report.findings) - len(
        patch.included
    )


SAMPLE = view("""é = "ça"; y = open(os.path.join("maps", "a"))\nopen(os.path.join("ü", x))""")
SAVED_AS = {
    "crlf": (lambda text: text.replace("\n", "\r\n").encode(), "utf-8"),
    "bom": (lambda text: text.encode("utf-8-sig"), "utf-8"),
    "tabs": (lambda text: text.replace("    ", "\t").encode(), "utf-8"),
    "latin-1": (lambda text: f"# coding: latin-1\n{text}".encode("latin-1"), "latin-1"),
    "no final newline": (lambda text: text.rstrip().encode(), "utf-8"),
    "docstring and future": (
        lambda text: f'"""\u2028\x0c🍜"""\nfrom __future__ import annotations\n{text}'.encode(),
        "utf-8",
    ),
}


@pytest.mark.parametrize(("save", "encoding"), SAVED_AS.values(), ids=SAVED_AS)
def test_a_file_keeps_its_encoding_line_ends_and_indentation(tmp_path, save, encoding):
    wanted = save(patched(tmp_path, SAMPLE))
    assert patched(tmp_path, save(SAMPLE), encoding) == wanted
    report = scanned(tmp_path, save(SAMPLE))
    patch = Patch(report, report.findings)
    subprocess.run(["git", "apply"], input=patch.diff(), cwd=tmp_path, check=True, capture_output=True)
    assert (tmp_path / "app.py").read_bytes() == wanted == patch.contents(tmp_path / "app.py")


@settings(max_examples=60)
@given(st.data(), st.text("ab\n\r", min_size=1, max_size=40))
def test_git_makes_of_any_diff_what_the_edits_make(tmp_path_factory, data, text):
    cuts = sorted(data.draw(st.lists(st.integers(0, len(text)), min_size=2, max_size=6, unique=True)))
    listed = [
        edits.Edit(start, data.draw(st.sampled_from([start, end])), data.draw(st.text("c\n", max_size=4)))
        for start, end in zip(cuts[::2], cuts[1::2], strict=False)
    ]
    source, file = Source(text.encode()), tmp_path_factory.mktemp("diff") / "a b.py"
    file.write_bytes(source.data)
    if list(edits.changes(source, listed)):
        subprocess.run(
            ["git", "apply"],
            input=edits.patch(file.name, source, listed),
            cwd=file.parent,
            check=True,
            capture_output=True,
        )
    assert file.read_bytes() == edits.apply(source, listed).data
