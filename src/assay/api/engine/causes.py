"""Which suspects are reported, and which of them share a root cause."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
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


def by_root_cause(suspects: Iterable[Suspect]) -> dict[Cause, list[Suspect]]:
    """The cases of each cause, the simplest first."""
    reported = list(standing(suspects))
    probed = {_place(one.fault): one.fault.kind for one in reported if one.fault.check in _SHARPER}
    crashes = [one for one in reported if one.fault.check == "no_server_error"]
    others = [one for one in reported if one.fault.check != "no_server_error"]
    causes: dict[Cause, dict[Operation, Suspect]] = {}
    for suspect in sorted([*merged(crashes), *others], key=lambda one: one.weight):
        fault = suspect.fault
        # Where a check and a mined oracle saw the same field go wrong, the check has the better evidence.
        if fault.check != "relationship_check" or probed.get(_place(fault)) not in ("bug", fault.kind):
            case = causes.setdefault(suspect.cause, {}).setdefault(fault.operation, suspect)
            case.aliases = sorted({*case.aliases, *suspect.aliases} - {suspect.cause})
    return {cause: list(cases.values()) for cause, cases in causes.items()}


def failed_operations(causes: Mapping[Cause, Sequence[Suspect]]) -> set[Operation]:
    return {one.fault.operation for (kind, _, _), cases in causes.items() if kind == "bug" for one in cases}


def _place(fault: Fault) -> object:
    return fault.operation, tuple(fault.expect.arguments.get("path", ()))
