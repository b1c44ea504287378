"""All the checks of single exchanges, and the faults that they and the probes have found."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from assay.api.checks.responses import always, by_status
from assay.api.generate.mutations import MUTATIONS
from assay.api.http.exchange import Exchange
from assay.api.oracles import OracleBook
from assay.api.oracles.faults import Fault
from assay.api.plan.roles import READING
from assay.api.plan.routes import literals, shape_of
from assay.api.plan.words import split
from assay.api.templates import Level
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
        self._causes: dict[Cause, dict[Operation, Fault]] = {}
        self._shown: set[Operation] = set()
        self._poison: dict[object, Exchange] = {}  # the last such write in each part of the API
        self._tainted = False  # the server has taken a mutated value, which any later body may hold

    def faults(self, exchange: Exchange) -> list[Fault]:
        template = exchange.request.template
        mutated = bool(template and template.mutated)
        self._tainted |= mutated and exchange.ok and _may_have_written(exchange)
        if (
            template
            and template.mutated
            and MUTATIONS[template.mutated[1]].poisons
            and _may_have_written(exchange)
        ):
            self._poison[_area(exchange)] = exchange
        poison = (
            self._poison.get(_area(exchange)) if exchange.operation in self._shown and not mutated else None
        )
        if poison and exchange.status == 500:
            return [_after(poison, fault) for fault in by_status(exchange)]
        if exchange.ok and (mutated or (self._tainted and exchange.operation in self._shown)):
            return list(by_status(exchange))
        if exchange.ok:
            self._shown.add(exchange.operation)
        mined = list(self._book.judge(exchange))
        if template and template.level is Level.FULL:
            # Many of its values are guesses that the server may rightly drop. Reading back judges those.
            mined = [f for f in mined if f.kind == "bug" or f.check != "relationship_check"]
        return [*always(exchange, self._validator), *mined]

    def keep(self, faults: Iterable[Fault]) -> list[Fault]:
        """Keeps the simplest case for each cause and operation. Returns those whose cause is new."""
        new = []
        for fault in faults:
            cases = self._causes.setdefault((fault.kind, fault.check, fault.cause), {})
            new += [] if cases else [fault]
            known = cases.get(fault.operation)
            if known is None or weight(fault) < weight(known):
                cases[fault.operation] = fault
        return new

    @property
    def causes(self) -> Mapping[Cause, Mapping[Operation, Fault]]:
        """Where a probe and a mined oracle saw the same field go wrong, the probe has the better evidence."""
        every = [fault for cases in self._causes.values() for fault in cases.values()]
        probed = {(f.operation, f.expect.path): f.kind for f in every if f.check in _SHARPER}

        def repeats(fault: Fault) -> bool:
            kind = probed.get((fault.operation, fault.expect.path))
            return fault.check == "relationship_check" and kind in ("bug", fault.kind)

        def passing(fault: Fault) -> bool:
            """A server that was busy once, and served the operation at other times."""
            return fault.exchange.status == 503 and fault.operation in self._shown

        causes: dict[Cause, dict[Operation, Fault]] = {}
        for fault in every:
            fault = replace(fault, kind="warning") if passing(fault) else fault
            if not repeats(fault):
                causes.setdefault((fault.kind, fault.check, fault.cause), {})[fault.operation] = fault
        return causes

    @property
    def failed(self) -> set[Operation]:
        return {
            operation for (kind, _, _), cases in self.causes.items() if kind == "bug" for operation in cases
        }


_SHARPER = ("reads_back", "filter_holds", "limit_holds", "total_counts_the_items", "order_holds")


def _may_have_written(exchange: Exchange) -> bool:
    reads = not READING.isdisjoint(split(exchange.operation.path.rpartition("/")[2]))
    return exchange.request.method != "GET" and not reads and not 400 <= exchange.status < 500


def _area(exchange: Exchange) -> object:
    return tuple(literals(shape_of(exchange.operation.path))[:1])


def _after(poison: Exchange, fault: Fault) -> Fault:
    title = "Operations that worked crash once a mutated value has been stored"
    detail = f"{fault.detail}, after a mutated {poison.operation.label}."
    return replace(fault, cause="poisoned", title=title, detail=detail, earlier=[poison])


def weight(fault: Fault) -> tuple[int, int]:
    request = fault.exchange.request
    return len(chain_of(fault)), len(request.target) + len(request.content or b"")
