"""A plan's dependencies as data for the page, with operations grouped by the resource they act on."""

from collections.abc import Mapping
from typing import Any

from assay.api.plan import Plan, Role, Step
from assay.api.report.model import Report
from assay.api.report.visible import visible
from assay.api.state.resources import at_item, creates
from assay.openapi import Operation

Group = Step | str  # the step that makes a resource, or else a path's first word


def graph(report: Report, plan: Plan) -> dict[str, Any]:
    results = {result.operation: result for result in report.operations}
    steps = _shown(plan, results)
    number = {step.operation: n for n, step in enumerate(steps)}
    grouping = _Grouping(plan, steps)
    members: dict[Group, list[int]] = {}
    for step in steps:
        members.setdefault(grouping.of(step), []).append(number[step.operation])
    order = {group: n for n, group in enumerate(members)}
    groups = [
        {
            "name": visible(_name(group)),
            "parent": order.get(grouping.parent(group) or ""),
            "operations": inside,
        }
        for group, inside in members.items()
    ]
    operations = []
    for step in steps:
        result = results.get(step.operation.label)
        needs = [
            {
                "from": number[edge.before],
                "required": edge.required,
                "gives": [visible(b.input.name or "body") for b in step.inputs if b.producer is edge.before]
                or ["credentials"] * (edge.rule == "auth"),
                "why": visible(edge.why),
            }
            for edge in step.edges
        ]
        reason = result and result.reason
        operations.append(
            {
                "label": visible(step.operation.label),
                "status": result.status if result else "excluded",
                "note": visible(
                    f"{result.blocked_by} {reason}" if result and result.blocked_by else reason or ""
                ),
                "group": order[grouping.of(step)],
                "needs": needs,
            }
        )
    return {"operations": operations, "groups": groups}


def _shown(plan: Plan, results: Mapping[str, object]) -> list[Step]:
    """Those of the run, and whatever they depend on."""
    found = [step.operation for step in plan.steps if step.operation.label in results]
    known = set(found)
    for operation in found:
        missing = [before for before in plan.step_of[operation].depends_on if before not in known]
        known.update(missing)
        found += missing
    return [step for step in plan.steps if step.operation in known]


class _Grouping:
    def __init__(self, plan: Plan, steps: list[Step]) -> None:
        self._step_of, self._place = plan.step_of, {step: n for n, step in enumerate(steps)}
        subjects = {step.subject.producer for step in steps if step.subject}
        self._heads = {s for s in steps if s.operation in subjects and (creates(s) or s.lists)}
        self._makers = {
            step.keys[-1].collection if at_item(step) else step.shape: step
            for step in reversed(steps)
            if step in self._heads and creates(step)
        }

    def of(self, step: Step) -> Group:
        if step in self._heads and creates(step):
            return step
        if maker := self._makers.get(step.shape):
            return maker
        if step in self._heads:
            return step
        return self._owner(step) or next((part for part in step.shape if part[:1].isalpha()), "/")

    def _owner(self, step: Step) -> Group | None:
        """The group of what the step acts on, or else of the last resource that it cannot do without."""
        needed: list[Operation] = [e.before for e in step.edges if e.required and e.rule != "auth"]
        in_path = [b.producer for b in step.inputs if b.input.location == "path" and b.producer in needed]
        subject = [step.subject.producer] if step.subject and not step.links and not creates(step) else []
        latest = sorted(in_path or needed, key=lambda operation: -self._place[self._step_of[operation]])
        for operation in (*subject, *latest):
            owner = self._step_of[operation]
            if self._place.get(owner, len(self._place)) < self._place[step] and owner.role is not Role.LOG_IN:
                return self.of(owner)
        return None

    def parent(self, group: Group) -> Group | None:
        owner = self._owner(group) if isinstance(group, Step) else None
        # Parents come earlier in the plan, so the tree has no loop.
        late = (
            isinstance(owner, Step) and isinstance(group, Step) and self._place[owner] >= self._place[group]
        )
        return None if late else owner


def _name(group: Group) -> str:
    return f"/{group.strip('/')}" if isinstance(group, str) else " ".join(group.noun) or group.operation.path
