import json

import pytest
from typer.testing import CliRunner

from assay.cli.main import build
from assay.errors import ConfigError
from tests.scripted_model import Raw, proposing, scripted
from tests.small_specs import document, integer, listing, operation, record, ref, text

REVIEW = record(
    stars=integer("[red]Stars\x1b[2J, between 1 and 5."), url=text(), age=integer("Is 18 or more.")
)


@pytest.fixture
def oracles(tmp_path, monkeypatch):
    operations = {"GET /reviews": operation(listing(ref("Review"))), "GET /best": operation(ref("Review"))}
    (tmp_path / "spec.json").write_text(json.dumps(document(operations, schemas={"Review": REVIEW})))
    monkeypatch.chdir(tmp_path)
    env = {"COLUMNS": "140", "ASSAY_CACHE_DIR": str(tmp_path), "ASSAY_MODEL": None, "ASSAY_MODEL_URL": None}
    return lambda *options: CliRunner().invoke(
        build(["oracles"]), ["oracles", "spec.json", *options], env=env, catch_exceptions=False
    )


def test_the_table_shows_spec_text_as_text(oracles):
    assert [" ".join(line.split()) for line in oracles().stdout.splitlines()] == [
        "GET /reviews",
        "Tier Constraint Evidence",
        'stated stars is between 1 and 5 (and in 1 more) "[red]Stars\\x1b[2J, between 1 and 5."',
        "inferred url is a URL or an absolute path (and in 1 more) its name",
        "inferred age is at least 0 (and in 1 more) its name",
        "",
        "2 stated (a breach is a bug), 4 inferred (a breach warns).",
        "6 more restate the schema; --all lists them.",
    ]


def test_json_and_filters(oracles):
    result = oracles(
        "--json", "--exclude", "best", "--type", "range_check", "--tier", "stated", "--field", "^s"
    )
    [oracle] = json.loads(result.stdout)["oracles"]
    assert oracle.pop("id")
    assert oracle == {
        "operation": "GET /reviews",
        "field": "stars",
        "type": "range_check",
        "tier": "stated",
        "constraint": "stars is between 1 and 5",
        "predicate": {"op": "between", "min": 1, "max": 5},
        "evidence": {
            "quote": REVIEW["properties"]["stars"]["description"],
            "pointer": "/components/schemas/Review/properties/stars/description",
        },
        "confidence": "high",
        "source": "description",
        "enabled": True,
    }


def test_saving_keeps_edits_and_never_overwrites_them(oracles, tmp_path):
    file = tmp_path / "o.yaml"
    assert "Saved 6 oracles" in oracles("--save", "o.yaml").stderr
    file.write_text(file.read_text().replace("  enabled: true", "  enabled: false", 1))
    for options in ([], ["--oracles", "o.yaml", "--tier", "stated"]):
        with pytest.raises(ConfigError, match="another name"):
            oracles("--save", "o.yaml", *options)
    oracles("--save", "o.yaml", "--oracles", "o.yaml")
    assert "1 off." in oracles("--oracles", "o.yaml").stdout


def test_what_the_model_adds_is_kept_in_the_file(oracles):
    with scripted(proposing(("age", "18 or more", ">=", [18]))) as endpoint:
        result = oracles("--model", "m", "--model-url", endpoint.url, "--save", "o.yaml")
    assert "2 added" in result.stderr
    assert "age is at least 18" in oracles("--oracles", "o.yaml").stdout


def test_an_outage_gives_the_model_free_result_and_says_so(oracles):
    with scripted(Raw(404)) as endpoint:
        result = oracles("--json", "--model", "m", "--model-url", endpoint.url)
    assert result.exit_code == 0 and "The model was unavailable" in result.stderr
    assert json.loads(result.stdout)["oracles"] == json.loads(oracles("--json").stdout)["oracles"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--model", "m"], "no default vendor"),
        (["--include", "("], "not a regular expression"),
        (["--oracles", "absent.yaml"], "No such file"),
        (["--save", "absent/o.yaml"], "No such file"),
    ],
)
def test_bad_options(oracles, options, message):
    with pytest.raises(ConfigError, match=message):
        oracles(*options)
