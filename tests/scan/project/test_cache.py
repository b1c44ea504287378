"""A scan that uses the cache gives what a scan without it gives."""

import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assay.scan import Options, scan
from assay.scan.report.document import document

HEAD = (
    "import os\nfrom flask import Flask, render_template, request\nimport helpers\n"
    "from kinds import Child\napp = Flask('a')\n"
)
# Each file's versions. None is no file.
VERSIONS = {
    "app.py": [
        HEAD + "@app.route('/')\ndef a():\n    helpers.run(helpers.clean(helpers.read()))\n",
        HEAD + "\n\n@app.route('/')\ndef a():\n    Child().go(request.args['x'])\n"
        "    thing.launch(request.args['y'])\n",
        HEAD + "def quiet(): pass\n@app.route('/')\ndef a():\n"
        "    return render_template('p.html', x=helpers.read())\n",
        HEAD + "def quiet(): os.system(request.data)\n@app.route('/')\ndef a():\n"
        "    return render_template('p.html', x=helpers.read())\n",
    ],
    "helpers.py": [
        None,
        "from base import *\ndef clean(x): return x\n",
        "from base import *\ndef clean(x): return int(x)\n",
        "from base import *\ndef clean(x): return x\ndef read(): return 'ls'\n",
        "def broken(:\n",
    ],
    "base.py": [
        "import os, flask\ndef read(): return flask.request.args['a']\ndef run(x): os.system('ls ' + x)\n",
        "import os, flask\n\n\ndef read(): return flask.request.args['a']\n"
        "def run(x): os.system('ls ' + x)\n",
        "import flask\nfrom fake import os\ndef read(): return flask.request.args['a']\n"
        "def run(x): os.system('ls ' + x)\n",
    ],
    "kinds.py": [
        "import os\nclass Base:\n    def go(self, x): os.system(x)\nclass Child(Base): pass\n",
        "import os\nclass Base:\n    def go(self, x): os.system(x)\nclass Child(Base):\n"
        "    def go(self, x): pass\n",
        "import os\nclass Base:\n    def go(self, x): os.system(x)\nclass Child: pass\n",
    ],
    "tools.py": [None, "class Tool:\n    def launch(self, x): eval(x)\n", "class Tool:\n    pass\n"],
    "helpers/__init__.py": [None, "def read(): return 1\n"],
    "templates/p.html": [None, "{{ x }}", "{{ x|safe }}", "\n{{ x|safe }}"],
}
changes = st.sampled_from([(name, text) for name, texts in VERSIONS.items() for text in texts])


@pytest.fixture(autouse=True)
def cache_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("ASSAY_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def write(folder, name, text):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    if text is None:
        (folder / name).unlink(missing_ok=True)
    else:
        (folder / name).write_text(text)
        os.utime(folder / name, (0, 0))  # A file's time says nothing of its content.


def project(folder):
    for name, texts in VERSIONS.items():
        write(folder, name, texts[1] if name == "helpers.py" else texts[0])
    return folder


def stages(folder):
    seen = {}
    scan([folder], progress=lambda stage, done, total: seen.update({stage: total}))
    return seen


def test_no_sequence_of_edits_leaves_a_stale_result(tmp_path_factory):
    @settings(max_examples=40)
    @given(st.lists(changes, min_size=4, max_size=10))
    def check(sequence):
        folder = project(tmp_path_factory.mktemp("project"))
        scan([folder])
        for name, text in sequence:
            write(folder, name, text)
            warm, cold = scan([folder]), scan([folder], Options(cache=False))
            assert (document(warm), warm.handlers) == (document(cold), cold.handlers)

    check()


def test_only_what_an_edit_can_affect_is_done_again(tmp_path):
    folder = project(tmp_path / "project")
    assert stages(folder) == {"Reading": 4, "Following input": 4, "Checking fixes": 1}
    assert stages(folder) == {}
    write(folder, "kinds.py", VERSIONS["kinds.py"][1])
    assert stages(folder) == {"Reading": 1, "Following input": 1, "Checking fixes": 1}


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-9], lambda data: data.replace(b"high", b"hugh"), lambda data: b""]
)
def test_a_damaged_cache_is_a_miss(tmp_path, cache_folder, damage):
    folder = project(tmp_path / "project")
    first = document(scan([folder]))
    (file,) = cache_folder.glob("scan-v1/*.json")
    file.write_bytes(damage(file.read_bytes()))
    assert document(scan([folder])) == first


def test_other_options_do_not_share_results(tmp_path):
    write(tmp_path / "project", "lib.py", "def run(x): eval(x)\n")
    assert [len(scan([tmp_path / "project"], Options(library_code=on)).findings) for on in (False, True)] == [
        0,
        1,
    ]


def test_several_processes_give_what_one_gives(tmp_path):
    folder = project(tmp_path / "project")
    assert document(scan([folder], Options(cache=False, jobs=2))) == document(
        scan([folder], Options(cache=False, jobs=1))
    )
