"""Which breaches of a schema are one fault."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from assay.api.oracles.evaluation import Body
from assay.api.oracles.expectations import FitsSchema
from assay.api.oracles.faults import Fault
from assay.openapi.schema import Schemas

Merged = tuple[Fault, Sequence[Fault]]  # a fault, and those that it stands for


def merged_misfits(faults: Iterable[Fault]) -> Iterator[Merged]:
    lacking: dict[object, list[Fault]] = {}
    for fault in faults:
        breach = fault.expect if isinstance(fault.expect, FitsSchema) and fault.kind == "bug" else None
        if breach and breach.keyword == "required":
            lacking.setdefault((fault.exchange, tuple(breach.path[:-1])), []).append(fault)
        elif breach and _is_list_for_object(fault, breach):
            title = "Fields are arrays where the spec has one object"
            yield replace(fault, cause="array for object", title=title), [fault]
        else:
            yield fault, ()
    for alike in lacking.values():
        yield (_as_one(sorted(alike, key=lambda fault: fault.cause)), alike) if alike[1:] else (alike[0], ())


def _is_list_for_object(fault: Fault, breach: FitsSchema) -> bool:
    """A generator of specs that misses a to-many relation misses them all."""
    if breach.keyword != "type" or Schemas().at(fault.node).type != "object":
        return False
    return any(isinstance(value, list) for value, _ in Body(fault.exchange.json).values(tuple(breach.path)))


def _as_one(faults: Sequence[Fault]) -> Fault:
    """An object that lacks several required fields is not the object that was promised."""
    first, owner = faults[0], faults[0].cause.rpartition(".")[0]
    subject = owner if owner[:1].isupper() else f"{owner or 'The body'} of {first.operation.label}"
    names = ", ".join(fault.expect.arguments["path"][-1] for fault in faults)
    return replace(
        first,
        cause=f"{subject} required",
        title=f"{subject} lacks required fields",
        detail=f"It lacks {names}.",
    )
