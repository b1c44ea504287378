"""The journal, and what `assay clean` may conclude from it."""

import json
import resource
import shutil
from pathlib import Path

import pytest

import assay
from assay.api.safety import journal
from assay.api.safety.recovery import finish
from tests.api.safety.awkward import Awkward, Traits, described
from tests.small_servers import command, run, serving
from tests.small_specs import document, spec_of

RELEASED = Path(__file__).with_name("journals")  # version 1, each from a run that was killed


@pytest.mark.parametrize(
    ("name", "traits", "is_ours", "is_deleted", "said"),
    [
        ("read-by-id", Traits(), True, True, ""),
        ("read-by-id", Traits(), False, False, "another record"),
        ("no-read-by-id", Traits(reads_by_id=False), True, False, "nothing proves"),
        ("named", Traits(keys="normalised"), True, True, ""),
    ],
)
def test_a_journal_of_version_1_deletes_what_it_can_prove(tmp_path, name, traits, is_ours, is_deleted, said):
    (stored,) = (RELEASED / name).glob("*.jsonl")
    server, ours = Awkward(traits), f"assay{stored.stem}ab"
    server._add({"name": ours if is_ours else "Dana's", "description": ours})
    with serving(server) as running:
        head, *entries = stored.read_text().splitlines()
        head = json.dumps(json.loads(head) | {"url": running.url, "pid": 0})
        (tmp_path / stored.name).write_text("\n".join([head, *entries]))
        outcome = finish(assay.Options(url=running.url, journal_folder=tmp_path))
    assert (server.harmed, server.left == [], outcome.gone) == ([], is_deleted, is_deleted)
    assert said in " ".join(one.why for one in (*outcome.left, *outcome.replaced))


def test_a_404_closes_an_entry_only_for_the_user_who_could_see_it(tmp_path):
    server, right = Awkward(Traits()), {"Authorization": "Bearer right-token"}

    def answer(request):
        if request.method == "PATCH" and not (tmp_path / "killed").exists():
            shutil.copytree(journal.default_folder(), tmp_path / "killed")
        is_frozen = (tmp_path / "killed").exists() and not is_cleaning
        is_known = request.headers.get("authorization") == right["Authorization"]
        return server(request) if is_known and not is_frozen else (404, {})

    def clean(headers):
        options = assay.Options(
            url=running.url, headers=headers, wait=0.01, journal_folder=tmp_path / "killed"
        )
        return finish(options)

    with serving(answer) as running:
        is_cleaning = False
        run(spec_of(described(Traits())), running, headers=right, max_requests=80, workers=1)
        is_cleaning, count = True, len(server.left)
        assert "right-token" not in "".join(path.read_text() for path in (tmp_path / "killed").iterdir())
        stranger = clean({})
        assert (stranger.gone, len(stranger.left)) == (0, count)
        assert "other credentials" in stranger.left[0].why
        assert clean(right).gone == count > 0
    assert (server.left, list((tmp_path / "killed").iterdir())) == ([], [])


@pytest.mark.parametrize("room", [20, 2500])
def test_with_a_full_disk_nothing_more_is_created_and_the_run_exits_2(tmp_path, room):
    (spec := tmp_path / "spec.json").write_text(json.dumps(document(described(Traits()))))
    with serving(server := Awkward(Traits())) as running:
        done = command(
            "test", spec, "--url", running.url,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        )  # fmt: skip
    assert (done.returncode, server.left) == (2, [])
    assert "cannot be written" in done.stderr and "Traceback" not in done.stderr
    assert (0 < running.lines.count("POST /items") < 5) if room > 20 else "POST /items" not in running.lines


def test_a_line_in_front_of_a_journal_does_not_hide_it(tmp_path):
    (source,) = (Path(__file__).parent / "journals" / "named").iterdir()
    (tmp_path / source.name).write_text(f"# kept for Ann\n{source.read_text()}")
    (found,) = journal.unfinished(tmp_path, "http://127.0.0.1:33817")
    assert len(found.open) == 1
