"""`plan`, `test`, `check`, `replay` and `demo`, as a user types them."""

import json
import os

import pytest

from assay import demo
from tests.small_servers import CASES, command, serving
from tests.small_specs import document, integer, operation, record, text

FARMS = next(CASES.glob("08-*.yaml"))
RADIO = {"GET /radio": operation(record(band=integer("Between 1 and 5."), note=text()))}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "radio.json").write_text(json.dumps(document(RADIO), indent=1))


def test_the_demo_shows_its_faults_and_exits_0():
    done = command("demo")
    complaints = [line for line in done.stderr.splitlines() if " reached, " not in line]  # but for progress
    assert (done.returncode, complaints) == (0, [])
    assert "GET /orders/{orderId} lets one user read what is another's" in done.stdout
    assert done.stdout.endswith("The data that the shop had before is as it was.\n")


def test_a_plan_as_json_as_a_chart_and_as_reasons():
    steps = json.loads(command("plan", FARMS, "--json").stdout)["steps"]
    assert steps[1]["depends_on"] == ["POST /farms"]
    assert (
        steps[1]["inputs"][0].items()
        >= {"name": "farmId", "in": "path", "value": "$response.body#/id"}.items()
    )
    chart = command("plan", FARMS, "--mermaid").stdout
    assert chart.startswith("flowchart") and chart.count("-->") == sum(len(s["depends_on"]) for s in steps)
    assert "DELETE_CHILDREN_FIRST" in command("plan", FARMS, "--why", "delete /farms/{farmId}").stdout
    assert "POST /farms" in command("plan", FARMS, "--why", "POST /farm").stderr


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["plan", "absent.yaml"], "absent.yaml: No such file"),
        (["test", "radio.json"], "Give the API's address with --url"),
        (["test", "radio.json", "--url", "localhost:80"], "--url must be the API's base address"),
        (["test", "radio.json", "--url", "http://127.0.0.1:1", "--include", "("], "not a regular expression"),
        (["test", "radio.json", "--url", "http://127.0.0.1:1", "--exclude", "radio"], "leave no operation"),
        (["test", "radio.json", "--url", "http://127.0.0.1:1", "--baseline", "radio.json"], "not a report"),
        (["check", "radio.json", "radio.json"], "not a HAR file"),
        (["replay", "radio.json"], "not a report"),
    ],
)
def test_bad_input_gets_one_line_and_exit_2(words, said):
    done = command(*words)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert said in done.stderr


def test_the_configuration_file_as_windows_saves_it(tmp_path):
    with serving(lambda _: (200, {"band": 1})) as server:
        lines = [
            f'url = "{server.url}"',
            "[headers]",
            'X-Key = "${ASSAY_KEY}"',
            '[values."get /radio"]',
            "x = 1",
        ]
        (tmp_path / "assay.toml").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
        done = command("test", "radio.json", env=os.environ | {"ASSAY_KEY": "from-the-environment"})
    assert done.returncode == 0
    assert server.seen[0].headers["x-key"] == "from-the-environment"


@pytest.mark.parametrize(
    ("setting", "said"),
    [
        ("disposable = true", "cannot be set in a file"),
        ('model-url = "http://127.0.0.1:1"', "cannot be set in a file"),
        ('[scan]\ntest_command = "true"', "cannot be set in a file"),
        ("max_tme = 3", "did you mean `max_time`"),
        ('[headers]\nX = "${HOME}"', "may read only ASSAY_*"),
        ("url = ", "not valid TOML"),
    ],
)
def test_what_a_configuration_file_may_not_say(tmp_path, setting, said):
    (tmp_path / "assay.toml").write_text(setting)
    done = command("test", "radio.json", "--url", "http://127.0.0.1:1")
    assert done.returncode == 2
    assert said in done.stderr


def test_a_baseline_fails_only_on_what_is_new_and_replay_says_what_is_left(tmp_path):
    body = {"band": 9}
    with serving(lambda _: (200, body)) as server:
        test = ["test", "radio.json", "--url", server.url]
        first = command(*test, "--json")
        (tmp_path / "known.json").write_text(first.stdout)
        assert first.returncode == 1
        assert command(*test, "--baseline", "known.json").returncode == 0
        assert command("replay", "known.json").stdout.startswith("Still there")
        body["note"] = 3
        assert command(*test, "--baseline", "known.json").returncode == 1
        body["band"] = 2
        mended = command("replay", "known.json", "--json")
    assert (mended.returncode, json.loads(mended.stdout)["findings"][0]["outcome"]) == (0, "gone")
    assert command("replay", "known.json").returncode == 2


def test_an_oracle_that_is_switched_off_in_a_file_is_not_used(tmp_path):
    command("oracles", "radio.json", "--save", "oracles.yaml")
    saved = tmp_path / "oracles.yaml"
    saved.write_text(saved.read_text().replace("enabled: true", "enabled: false"))
    with serving(lambda _: (200, {"band": 9})) as server:
        assert command("test", "radio.json", "--url", server.url, "--oracles", saved).returncode == 0


def test_recorded_traffic_gives_the_same_findings_and_sends_nothing(tmp_path):
    faults = ["crash", "wrong_type", "broken_promise"]
    with demo.serve(faults=faults, seeded=True) as shop:
        live = command(
            "test", demo.SPEC, "--url", shop.url, "--max-requests", 150, "--har", "run.har", "--json"
        )
        har = json.loads((tmp_path / "run.har").read_text())
        har["log"]["entries"].insert(1, {"request": 7})
        (tmp_path / "run.har").write_text(json.dumps(har))
        sent = len(shop.requests)
        recorded = command("check", demo.SPEC, "run.har", "--json")
        assert len(shop.requests) == sent
    live, report = json.loads(live.stdout), json.loads(recorded.stdout)
    assert (recorded.returncode, len(live["findings"])) == (1, len(faults))
    assert [f["id"] for f in report["findings"]] == [f["id"] for f in live["findings"]]
    assert "entry 2 is skipped" in report["notes"][0]


def test_escape_sequences_from_a_server_stay_text():
    with serving(lambda _: (500, {"error": "the \x1b[2Jdisk is full"})) as server:
        done = command("test", "radio.json", "--url", server.url)
    assert "\x1b" not in done.stdout + done.stderr
    assert "\\x1b[2Jdisk is full" in done.stdout
