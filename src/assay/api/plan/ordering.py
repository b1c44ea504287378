"""From edges to one running order, the same whatever the order of the spec's keys."""

import heapq
from collections import defaultdict
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter

from assay.api.plan.edges import CHILDREN_FIRST, strength
from assay.api.plan.model import ENFORCED_FROM, Edge, Phase, Step
from assay.api.plan.roles import PEOPLE, WIPING
from assay.api.plan.words import singular
from assay.openapi import Operation

HIGH_FAN_OUT = 2

_METHODS = {method: rank for rank, method in enumerate(("POST", "PUT", "PATCH", "GET", "HEAD", "DELETE"))}
_PHASE_REASONS = {
    Phase.AUTH: "AUTH_FIRST",
    Phase.DELETE: "DELETE_CHILDREN_FIRST",
    Phase.WIPE: "DESTRUCTIVE_LAST",
    Phase.SESSION_END: "SESSION_END_LAST",
    Phase.DISABLE: "DISABLING_LAST",
}


def order(steps: Sequence[Step], edges: Sequence[Edge]) -> list[Step]:
    """Sort the steps, and record on each its edges and the reasons for its place."""
    step_of = {step.operation: step for step in steps}
    enforced = []
    for edge in sorted(edges, key=strength):
        before, after = step_of[edge.before], step_of[edge.after]
        # Only a real need may hold back a login, and nothing may pull a delete forward.
        against_phases = before.phase > after.phase and not (edge.required and before.phase is Phase.USE)
        if edge.confidence >= ENFORCED_FROM and not against_phases:
            enforced.append(edge)
        elif edge.rule != CHILDREN_FIRST:
            after.hints.append(edge)
    dropped = _cycle_breaks(enforced)
    followers: dict[Operation, list[Step]] = defaultdict(list)
    for edge in enforced:
        after = step_of[edge.after]
        if edge in dropped:
            after.dropped += [edge] if edge.rule != CHILDREN_FIRST else []
            continue
        followers[edge.before].append(after)
        if edge.rule == CHILDREN_FIRST:
            after.after.append(edge.before)
        else:
            after.edges.append(edge)
            step_of[edge.before].fan_out += 1
    waiting = {step: len(step.edges) + len(step.after) for step in steps}
    ready = [(_priority(step), step) for step in steps if not waiting[step]]
    heapq.heapify(ready)
    ordered = []
    while ready:
        step = heapq.heappop(ready)[1]
        step.reasons = _reasons(step)
        ordered.append(step)
        for follower in followers[step.operation]:
            waiting[follower] -= 1
            if not waiting[follower]:
                heapq.heappush(ready, (_priority(follower), follower))
    return ordered


def _priority(step: Step) -> tuple[object, ...]:
    operation = step.operation
    ending = _finality(step) if step.phase >= Phase.WIPE else 0
    method = _METHODS.get(operation.method, _METHODS["HEAD"])
    return step.phase, ending, -step.fan_out, len(step.edges), method, operation.path, operation.method


def _finality(step: Step) -> int:
    """A run can log in again after logging out, but not after its account has gone."""
    if step.phase is Phase.WIPE:
        return int(not step.noun or singular(step.noun[-1]) in PEOPLE | WIPING | {"token", "database"})
    if step.phase is Phase.DISABLE:
        return int(not step.fields)
    last = "".join(step.shape[-1:]).lower()
    return 1 if "out" in last else 2 if step.operation.method == "DELETE" or "revoke" in last else 0


def _reasons(step: Step) -> list[str]:
    reasons = [_PHASE_REASONS[step.phase]] if step.phase in _PHASE_REASONS else []
    if any(edge.rule != "auth" for edge in step.edges):
        reasons.insert(0, "DEPENDENCY_FIRST")
    elif step.fan_out and step.phase is not Phase.AUTH:
        reasons.append("PRODUCER_FIRST")
    if step.fan_out > HIGH_FAN_OUT:
        reasons.append("HIGH_FAN_OUT")
    if step.dropped:
        reasons.append("CYCLE_BREAK_FALLBACK")
    return [*reasons, "DETERMINISTIC_TIE_BREAK"]


def _cycle_breaks(edges: Sequence[Edge]) -> set[Edge]:
    """Edges come strongest first, so one that would close a cycle is the weakest in it."""
    forward = _unsortable([(edge.before, edge.after) for edge in edges])
    tangled = forward & _unsortable([(edge.after, edge.before) for edge in edges])
    followers: dict[Operation, list[Operation]] = defaultdict(list)
    dropped = set()
    for edge in edges:
        if edge.before in tangled and edge.after in tangled:
            seen, pending = {edge.after}, [edge.after]
            while pending and edge.before not in seen:
                fresh = [operation for operation in followers[pending.pop()] if operation not in seen]
                seen.update(fresh)
                pending += fresh
            if edge.before in seen:
                dropped.add(edge)
            else:
                followers[edge.before].append(edge.after)
    return dropped


def _unsortable(pairs: Sequence[tuple[Operation, Operation]]) -> set[Operation]:
    """Operations that are in a cycle or behind one."""
    sorter: TopologicalSorter[Operation] = TopologicalSorter()
    for before, after in pairs:
        sorter.add(after, before)
    try:
        sorter.prepare()
    except CycleError:
        left = {operation for pair in pairs for operation in pair}
        while ready := sorter.get_ready():
            left.difference_update(ready)
            sorter.done(*ready)
        return left
    return set()
