"""Building the request for one step, from a template and the resources that it is aimed at."""

from assay.api.generate.filler import Filler
from assay.api.generate.suppliers import Suppliers
from assay.api.generate.values import Values
from assay.api.options import Options
from assay.api.plan import Step
from assay.api.state.addressing import Addresses, Target
from assay.api.state.progress import Draft
from assay.api.state.store import Account, Store
from assay.api.templates import Template


class Builder:
    def __init__(self, options: Options, store: Store, addresses: Addresses, values: Values) -> None:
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
        picks = self._addresses.picks(step, target, swap)
        subject = target[-1] if target else None
        suppliers = Suppliers(
            self._store, self._values, step, picks, subject, guarded=self._options.guards(step)
        )
        pins = {
            n: v for n, v in self._options.pins(step.operation).items() if self._addresses.pinned(step, n)
        }
        return Filler(step, template, suppliers, self._values, pins, account).draft(picks, subject)
