from contextlib import ExitStack

import httpx2
import pytest

from assay import demo


@pytest.fixture
def visit():
    """Starts a shop, and gives it with a client that is logged in as the seeded customer."""
    with ExitStack() as stack:

        def start(*faults):
            shop = stack.enter_context(demo.serve(faults=faults))
            client = stack.enter_context(httpx2.Client(base_url=shop.url, trust_env=False))
            email, password = demo.CUSTOMER
            token = client.post("/auth/login", json={"email": email, "password": password}).json()["token"]
            client.headers["Authorization"] = f"Bearer {token}"
            return shop, client

        yield start
