"""All the checks of single exchanges, and the faults that they and the probes have found."""

from collections.abc import Iterable

from assay.api.oracles.always import always
from assay.api.oracles.faults import Fault
from assay.api.oracles.mined import OracleBook
from assay.api.run.exchange import Exchange
from assay.openapi import Operation
from assay.openapi.validation import Validator

Cause = tuple[str, str, str]  # the kind, the check and its cause


def chain_of(fault: Fault) -> list[Exchange]:
    """The exchanges that the fault needs and no others, in the order in which they were sent."""
    chain = [fault.exchange, *fault.earlier]
    for exchange in chain:
        chain += dict.fromkeys(s.exchange for s in exchange.request.sources if s.exchange not in chain)
    return sorted(set(chain), key=lambda exchange: exchange.number)


class Judge:
    def __init__(self, book: OracleBook, validator: Validator) -> None:
        self._book, self._validator = book, validator
        self.causes: dict[Cause, dict[Operation, Fault]] = {}

    def faults(self, exchange: Exchange) -> list[Fault]:
        return [*always(exchange, self._validator), *self._book.judge(exchange)]

    def keep(self, faults: Iterable[Fault]) -> list[Fault]:
        """Keeps the simplest case for each cause and operation. Returns those whose cause is new."""
        new = []
        for fault in faults:
            cases = self.causes.setdefault((fault.kind, fault.check, fault.cause), {})
            new += [] if cases else [fault]
            known = cases.get(fault.exchange.operation)
            if known is None or weight(fault) < weight(known):
                cases[fault.exchange.operation] = fault
        return new

    @property
    def failed(self) -> set[Operation]:
        return {
            operation for (kind, _, _), cases in self.causes.items() if kind == "bug" for operation in cases
        }


def weight(fault: Fault) -> tuple[int, int]:
    request = fault.exchange.request
    return len(chain_of(fault)), len(request.target) + len(request.content or b"")
