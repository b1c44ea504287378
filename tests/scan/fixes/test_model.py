"""Whatever a model replies, no finding is lost and no bad fix is offered."""

import json
import tomllib
from pathlib import Path

import pytest

from assay.scan.fixes.llm import consult
from assay.scan.syntax import edits
from benchmarks.scan_proposals import refusal
from tests.scan.samples import application, scanned
from tests.scripted_model import Raw, scripted

SQL = """rows = db.execute(f"SELECT name FROM people WHERE town = '{town}'")  # by town"""
SHELL = """rows = subprocess.run(f"grep {town} towns.txt | sort", shell=True, cwd="/srv")"""
TLS = """rows = requests.get("https://api.example.com", verify=False)"""
TOKEN = """rows = token = random.getrandbits(128)"""
FILE = """rows = open(f'/srv/maps/{town}')"""
BOUND = """rows = db.execute("SELECT name FROM people WHERE town = ?", (town,))  # by town"""


def consulted(folder, line, reply):
    """Templates are off, so that the model's fix is the only one."""
    source = application(
        f'town = request.args["town"]\n{line}\nreturn list(rows)', "import sqlite3\ndb = sqlite3.connect('a')"
    )
    report = scanned(folder, source, fixes=False)
    with scripted(reply) as endpoint:
        consult(report, endpoint.model())
    (finding,) = report.findings
    return finding, report, endpoint


def proposing(code):
    return {"is_vulnerable": True, "fix": {"description": "Mend it.", "code": code}}


@pytest.mark.parametrize("code", [f"    {BOUND}", BOUND, f"```python\n{BOUND}\n```"])
def test_a_sound_fix_is_offered_at_the_right_indentation(tmp_path, code):
    finding, report, _ = consulted(tmp_path, SQL, proposing(code))
    assert (finding.model_verdict, finding.fix.origin) == ("vulnerable", "model")
    assert (
        edits.secure_code(report.project.source(finding.hit.place.path), finding.fix.edits) == f"    {BOUND}"
    )


def test_a_model_can_mend_what_no_template_does(tmp_path):
    line = 'rows = db.execute(f"SELECT {town} FROM people")'
    guard = 'if town not in ("name", "age"):\n    raise ValueError("no such column")\n'
    assert consulted(tmp_path, line, proposing(guard + line))[0].fix


UNZIP = """rows = os.system("unzip " + town)"""


@pytest.mark.parametrize(
    ("guards", "is_offered"),
    [
        (["not town.isalnum()"], True),
        (["not town.isalnum() or len(town) > 20", "town == 'root'"], True),
        (["re.fullmatch(r'[A-Z]{2}_[0-9]{6}', town) is None"], True),
        (["town.isalnum() or not town.isalnum()"], False),
        (["not town.isalnum()", "town.isalnum()"], False),
        (["not town.isdigit() or not town.isidentifier()"], False),
        (["town not in ('york', 'bath')", "town not in ('hull',)"], False),
        (["not town.isalnum() or len(town) >= 0"], False),
        (["not re.fullmatch(r'[a-z]+', town) or not town.startswith('9')"], False),
    ],
)
def test_some_value_must_get_past_the_guards(tmp_path, guards, is_offered):
    code = "import re\n" + "".join(f"if {guard}:\n    raise ValueError(town)\n" for guard in guards) + UNZIP
    finding, _, _ = consulted(tmp_path, UNZIP, proposing(code))
    assert finding.fix if is_offered else "past its guards" in finding.no_fix, finding.no_fix


PAGE = """return f"<div class={town}>x</div>\""""
LOOKUP = """rows = db.execute(f"SELECT name FROM people WHERE id = {town}")"""


@pytest.mark.parametrize(
    ("line", "guard", "is_offered"),
    [
        (PAGE, "not town.isalnum()", True),
        (PAGE, "'<' in town or '>' in town", False),
        (PAGE, "any(c in town for c in '<>&')", False),
        (PAGE, "re.search(r'[<>]', town)", False),
        (LOOKUP, "not re.fullmatch(r'[0-9]+', town)", True),
        (LOOKUP, "not re.match(r'^[0-9]+$', town, re.I)", True),
        (LOOKUP, "not re.match(r'^[0-9]+$', town, re.M)", False),
        (LOOKUP, "not re.compile(r'^[0-9]+$', flags=re.I | re.MULTILINE).match(town)", False),
        (LOOKUP, "not re.fullmatch(r'[\\w =]+', town)", False),
    ],
)
def test_a_guard_alone_must_refuse_each_way_to_attack(tmp_path, line, guard, is_offered):
    finding, _, _ = consulted(
        tmp_path, line, proposing(f"import re\nif {guard}:\n    raise ValueError()\n{line}")
    )
    assert bool(finding.fix) == is_offered, finding.no_fix


COUNT = """rows = db.execute("SELECT name FROM people WHERE id = " + town)"""
LISTED = "if town not in ('a', 'b'):\n    raise ValueError()\n"


@pytest.mark.parametrize(
    ("line", "code", "is_offered"),
    [
        (COUNT, COUNT.replace("town", "str(int(town))"), True),
        (COUNT, COUNT.replace("town", "str(int(town) + 1)"), False),
        (COUNT, COUNT.replace("town", "str(-int(town))"), False),
        (COUNT, COUNT.replace("town", "str(len(town))"), False),
        (SQL, BOUND.replace("(town,)", "(town[:3],)"), False),
        (FILE, LISTED + FILE, True),
        (FILE, LISTED + FILE.replace("')", "', 'w+')"), False),
        (FILE, LISTED + FILE.replace("')", "', mode='w')"), False),
    ],
)
def test_a_patch_neither_computes_another_value_nor_asks_for_another_thing(tmp_path, line, code, is_offered):
    finding, _, _ = consulted(tmp_path, line, proposing(code))
    assert bool(finding.fix) == is_offered, finding.no_fix


def test_a_test_inside_the_query_may_choose_between_literals(tmp_path):
    line = """rows = db.execute("SELECT name FROM people ORDER BY name " + town)"""
    code = line.replace("town", """("DESC" if town.upper() == "DESC" else "ASC")""")
    finding, _, _ = consulted(tmp_path, line, proposing(code))
    assert finding.fix, finding.no_fix


BAD = [
    (SQL, SQL, "changes nothing"),
    (SQL, "", "still there|is not defined|is lost"),
    (SQL, "rows = []  # by town", "call of `execute` is lost"),
    (SQL, f"# {SQL}\nrows = []", "call of `execute` is lost"),
    (SQL, f"{SQL}  # nosec", "still there"),
    (SQL, "rows = db.execute(", "syntax error"),
    (SQL, 'rows = db.execute("SELECT name FROM people")  # by town', "no longer feeds"),
    (SQL, 'rows = db.execute("SELECT 1 WHERE town = ?", (town,))  # by town', "no longer feeds"),
    (SQL, f'town = "york"\n{SQL}', "no longer feeds"),
    (SQL, f"return []\n{SQL}", "changes where the function returns"),
    (SQL, f"if town:\n    return []\n{SQL}", "checks nothing"),
    (SQL, f"rows = []\nif False:\n    {SQL}", "checks nothing"),
    (SQL, f"town = sanitize(town)\n{SQL}", "still there|not defined"),
    (SQL, BOUND.replace("db.", "cursor."), "`cursor` is not defined"),
    (SQL, BOUND.replace("?", "%s"), "placeholder is not `%s`"),
    (SQL, BOUND.replace("?", "'?'"), "stands in quotes"),
    (SQL, BOUND.replace("(town,)", "town"), "not passed as a sequence"),
    (SQL, BOUND.replace("(town,)", "(town, town)"), "differ in number"),
    (SQL, BOUND.replace("  # by town", ""), "comment `# by town` is lost"),
    (SQL, BOUND.replace("rows = ", ""), "`rows` is not defined"),
    (SQL, f"eval(town)\n{BOUND}", "adds a finding"),
    (SQL, f'import os\nos.system("true")\n{BOUND}', "`system` is not known"),
    (SQL, f"import helpful\n{BOUND}", "does not use `helpful`"),
    (SQL, f"town = len(town)\n{SQL}", "is another value"),
    (SQL, f"town = int(town)\n{SQL}", "taken for a number"),
    (
        'rows = db.execute(f"SELECT {town} FROM people")',
        'rows = db.execute("SELECT ? FROM people", (town,))',
        "cannot be bound",
    ),
    (SQL, f"if town not in ():\n    raise ValueError\n{SQL}", "admits nothing"),
    (
        f"admin = False\n{SQL}",
        f"def view():\n    town = request.args['town']\n    admin = True\n    {BOUND}\n    return list(rows)",
        "also changes `admin = False`",
    ),
    (TLS, TLS.replace("False", "1 > 2 or None"), "`verify` is set to is not seen"),
    (TLS.replace("example.com", "lan"), TLS.replace("example.com", "lan").replace("False", "True"), "public"),
    (TOKEN, TOKEN.replace("random.", "random.SystemRandom().").replace("128", "16"), "short enough"),
    (
        FILE,
        "import os\npath = os.path.realpath(f'/srv/maps/{town}')\n"
        "if not path.startswith('/srv/'):\n    raise ValueError\nrows = open(path)",
        "another folder",
    ),
    (
        'rows = db.execute(f"SELECT a FROM b GROUP BY a HAVING count(*) > {town}")',
        'rows = db.execute("SELECT a FROM b GROUP BY a HAVING count(*) > ?", (town,))',
        "bound as text",
    ),
    (SHELL, SHELL.replace("True", "False"), "whole command is taken for the program"),
    (SHELL, 'rows = subprocess.run(["grep", town, "towns.txt", "|", "sort"], cwd="/srv")', "needs a shell"),
    (SHELL, 'rows = subprocess.run(["grep", town, "towns.txt", "sort"], cwd="/srv")', "needs a shell"),
    (SHELL, 'rows = subprocess.run(["grep", town, "towns.txt"], cwd="/srv")', "`sort` no longer feeds"),
    (SHELL, SHELL.replace("{town}", "{shlex.quote(town)}"), "`shlex` is not defined"),
]


def inside(boundary, path="f'/srv/maps/{town}'"):
    return (
        f"from pathlib import Path\npath = Path({path}).resolve()\n"
        f"if {boundary}:\n    raise ValueError\nrows = open(path)"
    )


BAD += [
    (FILE, inside("Path('/srv/maps').parent not in path.parents"), "another folder"),
    (FILE, inside("not path.is_relative_to('/')"), "another folder"),
    (FILE, inside("not path.is_relative_to('/srv/maps/old')"), "another folder"),
    (FILE, inside("not path.is_relative_to('/maps/srv')", "f'/maps/srv/{town}'"), "not the one that it was"),
    (FILE, "import os\nrows = open(os.path.basename(f'/srv/maps/{town}'))", "not the one that it was"),
    (
        SQL,
        f"if town not in request.args.getlist('known'):\n    raise ValueError\n{SQL}",
        "still there|client",
    ),
    (
        """rows = re.findall(f"^{town}:", "a")""",
        """rows = re.findall(re.escape(f"^{town}:"), "a")""",
        "text around the value",
    ),
]


@pytest.mark.parametrize(
    ("line", "code"),
    [
        (FILE, inside("Path('/srv/maps') not in path.parents")),
        (FILE, inside("not path.is_relative_to('/srv/maps/')", "'/srv', 'maps', town")),
        ("""rows = re.findall(f"^{town}:", "a")""", """rows = re.findall(f"^{re.escape(town)}:", "a")"""),
    ],
)
def test_the_sound_twin_of_a_bad_fix_is_offered(tmp_path, line, code):
    finding, _, _ = consulted(tmp_path, line, proposing(code))
    assert finding.fix, finding.no_fix


@pytest.mark.parametrize(("line", "code", "reason"), BAD)
def test_a_bad_fix_is_refused_and_the_finding_stays(tmp_path, line, code, reason):
    finding, _, _ = consulted(tmp_path, line, proposing(code))
    assert finding.fix is None
    assert any(words in finding.no_fix for words in reason.split("|")), finding.no_fix


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ({"is_vulnerable": False, "fix": None}, "not vulnerable"),
        ({"is_vulnerable": False, "fix": {"description": "", "code": BOUND}}, "not vulnerable"),
        ("It looks fine to me.", "malformed"),
        (Raw(500), "unavailable"),
    ],
)
def test_doubt_or_silence_is_only_recorded(tmp_path, reply, verdict):
    finding, _, _ = consulted(tmp_path, SQL, reply)
    assert (finding.model_verdict.partition(":")[0], finding.confidence, finding.fix) == (
        verdict,
        "high",
        None,
    )


def test_the_request_has_the_flow_from_other_files_and_no_secret(tmp_path):
    (tmp_path / "store.py").write_text(
        'import os\nDB_PASSWORD = "hunter2!x"\ndef size(name):\n    os.system("du " + name)\n'
    )
    report = scanned(tmp_path, application('store.size(request.args["x"])', "import store"))
    with scripted({"is_vulnerable": False, "fix": None}) as endpoint:
        consult(report, endpoint.model())
    (request,) = map(json.loads, endpoint.questions)
    assert (request["task"], request["code"]) == ("verify_and_fix", '    os.system("du " + name)')
    assert request["vuln_type"] == "CWE-78: Command injection"
    assert [step["file"] for step in request["flow"]] == ["app.py", "store.py"]
    assert "hunter2" not in endpoint.questions[0]
    assert [finding.fix and finding.fix.origin for finding in report.findings] == [None, "template"]


CASES = [
    case
    for path in sorted(Path(__file__).parent.glob("proposals*.toml"))
    for case in tomllib.loads(path.read_text())["case"]
]


def test_most_right_proposals_are_offered():
    assert sum(not refusal(case, "right") for case in CASES) >= 0.85 * len(CASES)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_no_falsified_proposal_is_offered(case):
    assert "refused" in refusal(case, "wrong")


def test_a_parameter_that_falls_back_to_a_default_still_feeds_the_operation():
    assert not refusal(next(case for case in CASES if case["name"] == "fastapi-back"), "right")


def test_an_import_goes_to_the_top_of_the_file(tmp_path):
    code = "import shlex\n" + SHELL.replace("{town}", "-- {shlex.quote(town)}")
    finding, report, _ = consulted(tmp_path, SHELL, proposing(code))
    assert edits.apply(report.project.source(finding.hit.place.path), finding.fix.edits).data.startswith(
        b"import shlex\n"
    )
