import pytest

from tests.ask.domains.drugs.monographs import engine_with, monograph


@pytest.fixture
def drug(tmp_path):
    """An engine on one monograph, of Alfazine."""
    return lambda dosage, **parts: engine_with(tmp_path, monograph(dosage, **parts))
