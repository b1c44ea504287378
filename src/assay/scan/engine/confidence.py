"""How sure a flow is, and settling the flows whose premise lies in another file."""

from collections.abc import Callable, Iterable, Sequence

from assay.scan.engine import kinds
from assay.scan.engine.results import Hit, Route, Step, StepKind, Write, no_caller

MAX_GUESSES = 2  # in a flow of medium confidence
MAX_FUNCTIONS = 4  # in one of high confidence


def graded(guesses: int, kind: int) -> str:
    """For a flow with any doubt. Where input would be run, a reviewer wants to see even a less likely one."""
    return "medium" if guesses <= MAX_GUESSES + bool(kind & kinds.RUNS) else "low"


def doubts(flow: Sequence[Step]) -> list[str]:
    """Why a flow is not certain, from its steps alone."""
    found = [f"it {step.note}" for step in flow if step.is_doubt]
    crossed = len({(step.path, step.function) for step in flow if step.function})
    if crossed > MAX_FUNCTIONS and not found:
        return [f"it crosses {crossed} functions, whose branches may not all be taken together"]
    return found


def settled(
    hits: Iterable[Hit],
    routes: Iterable[Route],
    writes: Iterable[Write],
    refuted: Iterable[str],
    kind_of: Callable[[str], int],
) -> list[Hit]:
    """One hit for each sink."""
    called = set(refuted)
    routed = {no_caller(route.handler.path, route.handler.name) for route in routes if route.handler}
    by_field: dict[str, list[Write]] = {}
    for write in writes:
        by_field.setdefault(write.field, []).append(write)
    merged: dict[object, Hit] = {}
    for hit in hits:
        if hit.premise in routed:  # It was followed with what its route gives it.
            continue
        if hit.premise in called:
            message = f"A value made at run time {hit.steps[-1].note}."
            hit = hit._replace(confidence="low", message=message, steps=())
        if hit.steps and hit.steps[0].kind == StepKind.STORED_SOURCE:
            hit = _from_storage(hit, by_field.get(hit.premise, []), kind_of(hit.rule))
        merged[hit.identity] = merged[hit.identity].merged(hit) if hit.identity in merged else hit
    return sorted(merged.values(), key=lambda hit: (hit.place, hit.rule))


def _from_storage(hit: Hit, writes: list[Write], kind: int) -> Hit:
    """It is never certain, since a model may clean a field as it is saved."""
    # Programs keep their own paths and addresses in the database, and seldom their own markup or code.
    is_suspect = bool(kind & (kinds.RUNS | kinds.XSS))
    harmful = [write for write in writes if not write.harmless & kind]
    if not harmful:
        return hit if is_suspect and not writes and hit.guesses == 1 else hit._replace(confidence="low")
    write = min(harmful, key=lambda write: (write.guesses, len(write.steps), write.steps))
    guesses, flow = hit.guesses + write.guesses - is_suspect, write.steps + hit.steps
    is_its_purpose = kind == kinds.REDIRECT or (kind == kinds.PATH and doubts(flow))
    first = write.steps[0].note
    return hit._replace(
        confidence="low" if hit.confidence == "low" or is_its_purpose else graded(guesses, kind),
        message=f"{first[0].upper()}{first[1:]} and is stored. {hit.message}",
        steps=flow,
        guesses=guesses,
    )
