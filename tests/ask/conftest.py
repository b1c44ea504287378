import pytest

from tests.ask.libraries import FORMULARY, engine_of, write_records


@pytest.fixture(scope="session")
def formulary(tmp_path_factory):
    return engine_of(tmp_path_factory.mktemp("formulary"), *sorted(FORMULARY.glob("*.md")))


@pytest.fixture
def library_of(tmp_path):
    """An engine on these records, each in a file of its own."""

    def make(*records):
        return engine_of(
            tmp_path, *(write_records(tmp_path / f"{n}.jsonl", r) for n, r in enumerate(records))
        )

    return make
