"""The user's own checks, from a file of hooks."""

from collections.abc import Iterator

from assay.api.http.exchange import Exchange
from assay.api.oracles.expectations import PassesCheck
from assay.api.oracles.faults import Fault


def custom_faults(exchange: Exchange) -> Iterator[Fault]:
    for name, objection in exchange.objections.items():
        if objection:
            title, node = f"Your check `{name}` fails", exchange.operation.node
            yield Fault("custom", "bug", name, title, objection, exchange, node, expect=PassesCheck(name))
