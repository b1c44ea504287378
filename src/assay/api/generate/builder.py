"""Building the request for one step, from a template and the resources that it is aimed at."""

from dataclasses import replace
from typing import Any

from assay.api.generate.filler import Filler
from assay.api.generate.suppliers import Suppliers
from assay.api.generate.values import Values
from assay.api.hooks import Wanted
from assay.api.http.budget import Budget
from assay.api.http.hooked import Hooked, leaves
from assay.api.http.hooking import call, changed, inputs_of, sendable, value_at
from assay.api.options import Options
from assay.api.plan import Step
from assay.api.state.addressing import Addresses, Pick, Target
from assay.api.state.progress import Draft
from assay.api.state.store import Account, Store
from assay.api.templates import Template


class Builder:
    def __init__(
        self,
        options: Options,
        store: Store,
        addresses: Addresses,
        values: Values,
        budget: Budget,
        hooked: Hooked,
    ) -> None:
        self._budget, self.hooked = budget, hooked
        self._options, self._store, self._addresses, self._values = options, store, addresses, values

    def draft(
        self,
        step: Step,
        template: Template,
        target: Target,
        swap: tuple[int, int] = (0, 0),
        account: Account | None = None,
    ) -> Draft:
        """Raises Unbuildable."""
        template = self._with_undeclared_pins(step, template)
        picks = self._addresses.picks(step, target, swap)
        subject = target[-1] if target else None
        suppliers = Suppliers(
            self._store, self._values, step, picks, subject, guarded=self._options.guards(step)
        )
        pins = {
            n: v for n, v in self._options.pins(step.operation).items() if self._addresses.pinned(step, n)
        }
        draft = Filler(step, template, suppliers, self._values, self._supplied(step) | pins, account).draft(
            picks, subject
        )
        return self._changed(step, draft) if self._options.hooks.change else draft

    def _with_undeclared_pins(self, step: Step, template: Template) -> Template:
        """What the user pins for this very operation is sent, though the spec may omit it."""
        operation = step.operation
        for name in self._options.values.get(operation.label, ()):
            top = name.partition(".")[0]
            if not any(item.name in (name, top) for item in step.fields):
                is_header = "-" in name and name[0].isupper()
                location = "header" if is_header else "body" if operation.bodies else "query"
                slot = location, tuple(name.split(".")) if location == "body" else (name,)
                template = template.including(slot) if template.edit(slot).include is None else template
        return template

    def _supplied(self, step: Step) -> dict[str, Any]:
        """The values that the user's hook gives. Unlike pinned ones, they earn no trust from the gate."""
        if not (hook := self._options.hooks.value):
            return {}
        label, supplied = step.operation.label, {}
        for item in step.fields:
            wanted = Wanted(label, item.location, item.name, item.schema.type, item.schema.format)
            if (value := call(hook, wanted, self._budget)) is not None:
                supplied[item.name] = sendable(value)
                self.hooked.note(label, (item.location, *item.path), supplied[item.name])
        return supplied

    def _changed(self, step: Step, draft: Draft) -> Draft:
        """The gate judges the result, so nothing may be left in it that describes the old values."""
        request = changed(self._options.hooks, step.operation, draft.request, self._budget)
        if request is draft.request:
            return draft
        before = dict(leaves(inputs_of(step.operation, draft.request)))
        for place, value in leaves(inputs_of(step.operation, request)):
            if before.get(place, ...) != value:
                self.hooked.note(step.operation.label, place, value)
        picks = [
            pick
            if all(request.parameters.get(("path", n)) == v for n, v in pick.values.items())
            else Pick(pick.key, None, None, {}, False)
            for pick in draft.picks
        ]
        sent = {}
        for slot, old in draft.sent.items():
            if (value := value_at(request, slot[0], old.place)) == old.value:
                sent[slot] = old
            elif value is not None:
                sent[slot] = replace(old, value=value, options=1, origin=repr(value))
        subject = picks[-1].instance if picks else draft.subject
        return replace(draft, request=request, picks=picks, subject=subject, sent=sent)
