"""The kinds of resource that each operation writes. Paths that end in one noun may share one table."""

from collections import defaultdict
from collections.abc import Sequence

from assay.api.http.throttle import Footprint
from assay.api.plan import Role, Step
from assay.api.plan.routes import Shape, literals
from assay.api.plan.words import Words, canonical


def footprints(steps: Sequence[Step]) -> dict[Step, Footprint]:
    """A delete cascades to whatever lies beneath its path."""
    beneath: dict[Shape, set[Words]] = defaultdict(set)
    for step in steps:
        for end in range(len(step.shape) + 1):
            beneath[step.shape[:end]].update(_kinds(step))

    def footprint(step: Step) -> Footprint:
        if step.role is Role.DELETE:
            return Footprint(frozenset(beneath[step.shape]), deletes=True)
        return Footprint() if step.role is Role.READ else Footprint(frozenset(_kinds(step)))

    return {step: footprint(step) for step in steps}


def _kinds(step: Step) -> set[Words]:
    """Its path's last noun, and what it creates: `/keys/create` and `/users/{id}/keys` both write keys."""
    return {canonical(noun)[-1:] for noun in (*literals(step.shape)[-1:], step.noun) if noun}
