import shutil

import pytest

from tests.server.serving import FORMULARY, fill, in_process


@pytest.fixture(scope="session")
def formulary(tmp_path_factory):
    """To be copied, not changed."""
    return fill(tmp_path_factory.mktemp("formulary") / "library.db", *FORMULARY)


@pytest.fixture
def library(formulary, tmp_path):
    return str(shutil.copy(formulary, tmp_path / "library.db"))


@pytest.fixture
def client(library):
    with in_process(library) as running:
        yield running
