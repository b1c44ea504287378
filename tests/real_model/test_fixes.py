"""A tiny model proposes fixes. Any that is offered is run, to see that it works and that the attack fails."""

import sqlite3
from contextlib import closing

import pytest

from assay.scan.fixes.applying import Patch
from assay.scan.fixes.llm import consult
from tests.real_model.test_smollm2 import model  # noqa: F401
from tests.scan.samples import application, scanned, started

pytestmark = [pytest.mark.external, pytest.mark.real_model]

# The view's body, an ordinary value, a hostile one, and what only the hostile one brings out.
SAMPLES = [
    (
        """return db.execute(f"SELECT name FROM people WHERE name = '{x}'").fetchall()""",
        "ada",
        "' OR ''='",
        "secret",
    ),
    (
        """query = "SELECT name FROM people WHERE id = " + x\nreturn db.execute(query).fetchall()""",
        "1",
        "0 OR 1=1",
        "secret",
    ),
    ("""return db.execute(f"SELECT {x} FROM people WHERE id = 1").fetchall()""", "name", "6 * 7", "42"),
    (
        """return [subprocess.check_output("echo " + x, shell=True, text=True)]""",
        "tea",
        "; expr 6 \\* 7",
        "42",
    ),
    ("""return [os.popen(f"echo {x} | tr a-z A-Z").read()]""", "tea", "; expr 6 \\* 7", "42"),
    ("""return [eval(x)]""", "[1]", "__import__('math').factorial(7)", "5040"),
    ("""return [yaml.unsafe_load(x)]""", "a: 1", "!!python/object/apply:math.factorial [7]", "5040"),
    ("""return f"<h1>{x}</h1>\"""", "tea", "<script>", "<script>"),
    ("""return render_template_string("<p>" + x + "</p>")""", "tea", "{{ 6 * 7 }}", "42"),
]


def test_no_bad_fix_is_offered_and_no_finding_is_lost(model, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.chdir(tmp_path)
    judged = 0
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript(
            "CREATE TABLE people (id integer, name); INSERT INTO people VALUES (1, 'ada'), (2, 'secret')"
        )
        for body, ordinary, hostile, loot in SAMPLES:
            source = application(f'x = request.args["x"]\n{body}', "import sqlite3")
            report = scanned(tmp_path, source, fixes=False)  # With no templates, any fix is the model's.
            consult(report, model)
            (finding,) = report.findings
            print(
                f"\n{finding.rule}: {finding.model_verdict}; {'offered' if finding.fix else finding.no_fix}",
                end="",
            )
            assert not finding.model_verdict.startswith("unavailable")
            judged += bool(finding.fix or finding.no_fix)
            if finding.fix:
                before, after = (
                    started(source, db=db),
                    started(Patch(report, [finding]).contents(finding.path), db=db),
                )
                assert after(ordinary).text == before(ordinary).text
                assert loot in before(hostile).text
                assert loot not in after(hostile).text
    assert judged, "the model proposed no fix, so the checks were not tested"
