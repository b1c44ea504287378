import subprocess
import sys

import httpx2
import pytest

from assay import demo
from assay.errors import AssayError


def test_the_copy_runs_on_the_standard_library_alone(tmp_path):
    demo.copy(tmp_path / "shop")
    command = [sys.executable, "-S", tmp_path / "shop/server.py", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            with httpx2.Client(base_url=server.stdout.readline().strip(), trust_env=False) as client:
                assert [row["name"] for row in client.get("/products?name=Tea").json()["items"]] == ["Teapot"]
                assert client.get("/products?name='").status_code == 500
        finally:
            server.terminate()
    assert (tmp_path / "shop/openapi.yaml").read_text() == demo.SPEC.read_text()


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / "store.py").write_text("mine")
    with pytest.raises(AssayError, match=r"would overwrite .*store\.py"):
        demo.copy(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
