"""One list under test: its optional inputs, and its pages for any values of them."""

from collections.abc import Mapping, Sequence
from typing import Any

from assay.api.checks.context import Context
from assay.api.checks.views import Page
from assay.api.oracles.expectations import Expectation
from assay.api.oracles.faults import Fault, Kind
from assay.api.plan import Input, Step
from assay.api.plan.words import squash
from assay.api.state.addressing import Target


class Listing:
    def __init__(self, context: Context, step: Step, target: Target) -> None:
        self.context, self.step, self.target = context, step, target
        self.label = step.operation.label
        self.inputs = [
            item
            for item in step.fields
            if item.location in ("query", "body") and len(item.path) == 1 and item.schema.type != "object"
        ]

    def input(self, *names: str) -> Input | None:
        known = {squash(item.leaf): item for item in self.inputs}
        return next((known[name] for name in names if name in known), None)

    def page(self, values: Mapping[Input, Any] | None = None) -> Page | None:
        template = self.context.template(self.step)
        for item, value in (values or {}).items():
            listed = item.schema.type == "array" and not isinstance(value, list)
            template = template.with_value((item.location, item.path), [value] if listed else value)
        return self.context.page(self.step, self.target, template)

    def fault(
        self,
        check: str,
        item: Input | None,
        title: str,
        detail: str,
        page: Page,
        expect: Expectation,
        *,
        kind: Kind = "bug",
        earlier: Sequence[Page] = (),
    ) -> Fault:
        """The chain makes the run's own items too, since an empty list would show nothing."""
        context, operation = self.context, self.step.operation
        creators = [step.operation for step in context.resources.creators(self.step)]
        made = [i for i in context.store.of(creators) if i.template and tuple(i.parents) == self.target]
        declared = (p.node for p in operation.parameters if item and p.name == item.leaf)
        return Fault(
            check,
            kind,
            f"{self.label} {item.leaf if item else ''}",
            f"{self.label} {title}",
            detail,
            page.exchange,
            next(declared, item.schema.node if item else operation.node),
            (item.description or None) if item else None,
            [*(i.exchange for i in made[:1] + made[1:][-2:]), *(other.exchange for other in earlier)],
            expect,
        )
