"""Which suspects are reported, and which of them share a root cause."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import replace

from assay.api.engine.crashes import merged
from assay.api.engine.suspects import Cause, Suspect
from assay.api.oracles.faults import Fault
from assay.openapi import Operation

_GATEWAY = (502, 503, 504)
_SHARPER = ("reads_back", "filter_holds", "limit_holds", "total_counts_the_items", "order_holds")


def is_passing_outage(suspect: Suspect) -> bool:
    """No answer, or a gateway's, that has not been seen to recur."""
    exchange = suspect.fault.exchange
    is_outage = suspect.is_crash and (exchange.status in _GATEWAY or bool(exchange.error))
    return is_outage and suspect.outcome == "passed"


def standing(suspects: Iterable[Suspect]) -> Iterator[Suspect]:
    """A crash that did not recur was still a crash, so it stays as a warning. Other such faults go."""
    for suspect in suspects:
        if suspect.is_self_evident or suspect.outcome not in ("passed", "lagged"):
            yield suspect
        elif suspect.is_crash and not is_passing_outage(suspect):
            fault = suspect.fault
            detail = f"{fault.detail} The same request worked when it was sent again, alone."
            yield replace(
                suspect,
                fault=replace(fault, kind="warning", title=f"Intermittent: {fault.title}", detail=detail),
            )


def by_root_cause(suspects: Iterable[Suspect], reached: Set[Operation]) -> dict[Cause, list[Suspect]]:
    """The cases of each cause, the simplest first."""
    reported = list(standing(suspects))
    sharper = (one.fault for one in reported if one.fault.check in _SHARPER)
    probed = {(place, fault.kind) for fault in sharper for place in _places(fault)}
    # An input that is run as SQL also crashes on a quote.
    injectable = {_places(one.fault)[-1] for one in reported if one.fault.check == "no_injection"}
    crashes = [one for one in reported if one.fault.check == "no_server_error"]
    crashes = [one for one in crashes if _mutated_input(one) not in injectable]
    others = [one for one in reported if one.fault.check != "no_server_error"]
    causes: dict[Cause, dict[Operation, Suspect]] = {}
    for suspect in sorted([*merged(crashes, reached), *others], key=lambda one: one.weight):
        fault = suspect.fault
        # Where a check and a mined oracle saw the same field go wrong, the check has the better evidence.
        seen = ((place, kind) for place in _places(fault) for kind in ("bug", fault.kind))
        if fault.check != "relationship_check" or probed.isdisjoint(seen):
            case = causes.setdefault(suspect.cause, {}).setdefault(fault.operation, suspect)
            case.aliases = sorted({*case.aliases, *suspect.aliases} - {suspect.cause})
    return {cause: list(cases.values()) for cause, cases in causes.items()}


def failed_operations(causes: Mapping[Cause, Sequence[Suspect]]) -> set[Operation]:
    return {one.fault.operation for (kind, _, _), cases in causes.items() if kind == "bug" for one in cases}


def _mutated_input(suspect: Suspect) -> object:
    template = suspect.fault.exchange.request.template
    mutated = template.mutated if template and suspect.is_crash else None
    return mutated and (suspect.fault.operation, ".".join(mutated[0][1]))


def _places(fault: Fault) -> list[object]:
    """The field of the answer that is at fault, and the input."""
    given = fault.expect.arguments
    field = given.get("total") or (*given.get("path", ()), *given.get("field", ()))
    request = given["predicate"].get("request", "") if "predicate" in given else None
    name = request.partition(".")[2] if request is not None else fault.cause.rpartition(" ")[2]
    return [(fault.operation, tuple(field)), *([(fault.operation, name)] if name else [])]
