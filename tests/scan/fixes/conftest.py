import pytest

from tests.scan.samples import application, patched, started


@pytest.fixture
def both(tmp_path, monkeypatch):
    """The sample as it was, and as it is patched."""
    (tmp_path / "source").mkdir()
    monkeypatch.chdir(tmp_path)

    def start(body, setup="", **names):
        source = application(body, setup)
        return started(source, **names), started(patched(tmp_path / "source", source), **names)

    return start
