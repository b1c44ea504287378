"""All the checks of single exchanges."""

from dataclasses import replace

from assay.api.checks.responses import always, by_status, cause_of, error_signature, leaks
from assay.api.checks.views import is_trimmed
from assay.api.generate.mutations import MUTATIONS
from assay.api.http.exchange import Exchange
from assay.api.oracles import OracleBook
from assay.api.oracles.expectations import Holds
from assay.api.oracles.faults import Fault
from assay.api.plan.roles import READING
from assay.api.plan.routes import literals, shape_of
from assay.api.plan.words import split
from assay.openapi import Operation
from assay.openapi.validation import Validator


class Judge:
    def __init__(self, book: OracleBook, validator: Validator) -> None:
        self._book, self._validator = book, validator
        self._shown: set[Operation] = set()
        self._poison: dict[object, Exchange] = {}  # the last such write in each part of the API
        self._tainted = False  # the server has taken a mutated value, which any later body may hold

    def note(self, exchange: Exchange) -> None:
        """Each exchange, also one that is not to be judged."""
        template = exchange.request.template
        if template and template.mutated and _may_have_written(exchange):
            self._tainted |= exchange.ok
            if MUTATIONS[template.mutated[1]].poisons:
                self._poison[_area(exchange)] = exchange

    def faults(self, exchange: Exchange) -> list[Fault]:
        template = exchange.request.template
        mutated = bool(template and template.mutated)
        has_worked = exchange.operation in self._shown and not mutated
        if has_worked and exchange.status == 500 and (poison := self._poison.get(_area(exchange))):
            return [_after(poison, fault) for fault in by_status(exchange)]
        if exchange.ok and (mutated or (self._tainted and exchange.operation in self._shown)):
            return [*by_status(exchange), *leaks(exchange)]
        if exchange.ok:
            self._shown.add(exchange.operation)
        mined = list(self._book.judge(exchange))
        if is_trimmed(exchange):
            mined = [fault for fault in mined if fault.check != "presence_check"]
        if template:
            # A server may rightly drop or alter a value. In a live run, reading back tells which it did.
            mined = [fault for fault in mined if fault.kind == "bug" or not _is_echo(fault)]
        return [*always(exchange, self._validator), *mined]


def _is_echo(fault: Fault) -> bool:
    expect = fault.expect
    return isinstance(expect, Holds) and str(expect.predicate.get("request")).startswith("body.")


def _may_have_written(exchange: Exchange) -> bool:
    reads = not READING.isdisjoint(split(exchange.operation.path.rpartition("/")[2]))
    return exchange.request.method != "GET" and not reads and not 400 <= exchange.status < 500


def _area(exchange: Exchange) -> object:
    return tuple(literals(shape_of(exchange.operation.path))[:1])


def _after(poison: Exchange, fault: Fault) -> Fault:
    """The value that was stored is the cause, as it is where it crashes a request of its own."""
    template = poison.request.template
    assert template and template.mutated
    (_, path), mutation = template.mutated[0], MUTATIONS[template.mutated[1]]
    where = f"{mutation.what} in {'.'.join(path) or 'the body'}"
    fault = replace(
        fault, detail=f"{fault.detail}, after {poison.operation.label} with {where}.", earlier=[poison]
    )
    if error_signature(fault.exchange):
        return fault
    return replace(fault, cause=cause_of(mutation), title=f"Server error on {mutation.what}")
