"""What a visit to an operation must have to itself, so that several can be made at once."""

from collections.abc import Callable, Hashable

from assay.api.http.workers import Task
from assay.api.plan import Phase, Role, Step

_SESSION = "session"


def task_for(step: Step, visit: Callable[[], None]) -> Task:
    """It waits for the operations that supply it, and for earlier writes to the same path or its parents."""
    changes: set[Hashable] = {step.operation}
    reads: set[Hashable] = {_SESSION, *step.depends_on, *step.after}
    reads.update(source for binding in step.inputs for source in binding.sources)
    reads.update(hint.before for hint in step.hints)
    reads.update(key.item for key in step.keys)
    if step.phase is Phase.AUTH:
        changes.add(_SESSION)
    # Siblings such as start and stop change one state, and a write to an item may rename or delete it.
    place = step.keys[-1].item if step.keys and step.role is not Role.CREATE else step.shape
    (reads if step.role is Role.READ else changes).add(place)
    return Task(step.operation.label, visit, changes, reads)
