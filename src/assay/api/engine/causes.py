"""Which suspects are reported, and which of them share a root cause."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import replace

from assay.api.engine.crashes import merged
from assay.api.engine.suspects import Cause, Suspect
from assay.api.oracles.faults import Fault
from assay.openapi import Operation

# Each shows a change that nobody asked for, which neither lag nor load can bring about.
_BEYOND_DOUBT = ("patch_leaves_the_rest", "refusal_changes_nothing", "read_only_stays_fixed")
_GATEWAY = (502, 503, 504)
_SHARPER = (
    "reads_back",
    "filter_holds",
    "limit_holds",
    "total_counts_the_items",
    "order_holds",
    "list_keeps_to_its_parent",
)


def _is_outage(suspect: Suspect) -> bool:
    """A gateway's answer, or none in time, as a server under load gives."""
    exchange = suspect.fault.exchange
    return suspect.is_crash and (exchange.status in _GATEWAY or "within" in (exchange.error or ""))


def is_passing_outage(suspect: Suspect) -> bool:
    return _is_outage(suspect) and suspect.outcome == "passed"


def standing(suspects: Iterable[Suspect], reached: Set[Operation]) -> Iterator[Suspect]:
    """A crash that did not recur was still a crash, so it stays as a warning. Other such faults go."""
    for suspect in suspects:
        fault = suspect.fault
        if _is_outage(suspect) and suspect.outcome == "untried" and fault.operation in reached:
            yield _intermittent(suspect, "It worked at other times, and this could not be tried again.")
        elif suspect.worked_later and suspect.outcome == "untried":
            yield _intermittent(suspect, "The same request worked when it was sent again.")
        elif suspect.is_self_evident:
            yield suspect
        elif suspect.outcome not in ("passed", "lagged"):
            yield _unconfirmed(suspect) if _lacks_proof(suspect) else suspect
        elif suspect.is_crash and not _is_outage(suspect):
            yield _intermittent(suspect, "The same request worked when it was sent again, alone.")


def _lacks_proof(suspect: Suspect) -> bool:
    """A read that contradicts earlier answers must do so twice, and after time to catch up."""
    is_once = suspect.outcome == "untried" and suspect.fault.exchange.request.method == "GET"
    is_once = is_once and not suspect.fault.together
    is_open_to_doubt = not suspect.is_crash and suspect.fault.check not in _BEYOND_DOUBT
    return suspect.fault.kind == "bug" and is_open_to_doubt and (is_once or suspect.may_be_late)


def _unconfirmed(suspect: Suspect) -> Suspect:
    fault, why = suspect.fault, suspect.obstacle or "the run ended first"
    title, detail = f"Unconfirmed: {fault.title}", f"{fault.detail} It was not tried again in full: {why}."
    return replace(
        suspect, fault=replace(fault, kind="warning", title=title, detail=detail), outcome="untried"
    )


def _intermittent(suspect: Suspect, why: str) -> Suspect:
    fault = suspect.fault
    title, detail = f"Intermittent: {fault.title}", f"{fault.detail.rstrip('.')}. {why}"
    return replace(suspect, fault=replace(fault, kind="warning", title=title, detail=detail))


def by_root_cause(suspects: Iterable[Suspect], reached: Set[Operation]) -> dict[Cause, list[Suspect]]:
    """The cases of each cause, the simplest first."""
    reported = list(standing(suspects, reached))
    crashes = [one for one in reported if one.fault.check == "no_server_error"]
    others = [one for one in reported if one.fault.check != "no_server_error"]
    explained = {one: better for one in reported if (better := _better_evidence(one, others))}
    for suspect, better in explained.items():
        better.aliases = [*better.aliases, suspect.cause]
    unexplained = [one for one in crashes if one not in explained]
    causes: dict[Cause, dict[Operation, Suspect]] = {}
    for suspect in sorted([*merged(unexplained, reached), *others], key=lambda one: one.weight):
        if suspect not in explained:
            case = causes.setdefault(suspect.cause, {}).setdefault(suspect.fault.operation, suspect)
            case.aliases = sorted({*case.aliases, *suspect.aliases} - {suspect.cause})
    # Where a cause is a bug for certain, its doubtful cases elsewhere say nothing new.
    return {
        (kind, check, cause): list(cases.values())
        for (kind, check, cause), cases in causes.items()
        if kind != "warning" or ("bug", check, cause) not in causes
    }


def _better_evidence(suspect: Suspect, others: Sequence[Suspect]) -> Suspect | None:
    """A check that saw the same fault, and says more of it."""
    fault = suspect.fault
    if fault.check == "relationship_check":
        sharper = (
            one for one in others if one.fault.check in _SHARPER and one.fault.kind in ("bug", fault.kind)
        )
        return next((one for one in sharper if _is_about_the_same(one.fault, fault)), None)
    if fault.check == "reads_back":  # A PUT that appends to a list cannot empty it.
        repeated = (one for one in others if one.fault.check == "put_is_idempotent")
        return next((one for one in repeated if _places(one.fault)[0] == _places(fault)[0]), None)
    # An input that is run as SQL also crashes on a quote.
    injections = (one for one in others if one.fault.check == "no_injection") if suspect.is_crash else ()
    return next((one for one in injections if _places(one.fault)[-1] == _mutated_input(suspect)), None)


def _is_about_the_same(sharper: Fault, mined: Fault) -> bool:
    if sharper.check == "list_keeps_to_its_parent":
        compared = mined.expect.arguments["predicate"].get("request", "")
        return sharper.operation is mined.operation and compared.startswith("path.")
    return not set(_places(sharper)).isdisjoint(_places(mined))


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
