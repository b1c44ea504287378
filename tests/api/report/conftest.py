import pytest

from assay import demo
from tests.api.report.helpers import run


@pytest.fixture(scope="session")
def shop_run(tmp_path_factory):
    """The demo shop with all its faults, tested with no credentials given."""
    with demo.serve() as shop:
        return run(demo.SPEC, shop.url, tmp_path_factory.mktemp("shop"))
