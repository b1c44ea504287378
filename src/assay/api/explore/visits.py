"""One visit to an operation: search on the resources at hand, then on others that might suit it better."""

from collections.abc import Sequence
from dataclasses import replace

from assay.api.explore.course import FINAL
from assay.api.explore.search import Search
from assay.api.generate.builder import Builder
from assay.api.generate.filler import Unbuildable
from assay.api.plan import Role, Step
from assay.api.plan.described import choices
from assay.api.plan.routes import shared_length
from assay.api.safety.gate import Gate
from assay.api.state.addressing import Addresses, Target
from assay.api.state.progress import Attempt, Progresses
from assay.api.state.resources import Resources, creates, disrupts, removes
from assay.api.state.store import Instance, Store
from assay.api.templates import Level, Slot

MAX_GUESSES = 6  # at a key that nothing supplies
MAX_SORTS = 4


class Visits:
    def __init__(
        self,
        *,
        store: Store,
        resources: Resources,
        addresses: Addresses,
        gate: Gate,
        progress: Progresses,
        builder: Builder,
        search: Search,
    ) -> None:
        self._store, self._resources, self._addresses = store, resources, addresses
        self._gate, self._progress, self._builder, self._search = gate, progress, builder, search
        self._neighbours_reached: dict[Step, int] = {}
        self._tried: set[tuple[str, Step]] = set()
        self._sorts: dict[tuple[Step, Slot, str], Instance | None] = {}
        self._rich: dict[Step, Instance | None] = {}

    def visit(self, step: Step, limit: int, *, thorough: bool = False) -> Attempt | None:
        """Try an operation with at most `limit` requests of its own. With `thorough`, make parents first."""
        progress = self._progress[step]
        if refusal := self._gate.refusal(step):
            progress.refusal = refusal
            return None
        targets = self._search.targets(step, refresh=thorough)
        missing = [b for b, i in zip(self._addresses.bindings(step), targets[0], strict=True) if b and not i]
        progress.lacks = [binding.producer for binding in missing]
        degrades = not missing and (
            disrupts(step) or (removes(step) and any(map(self._store.holds, targets[0][-1:])))
        )
        if degrades and not progress.sent and (spare := self._search.spare(step, targets[0])):
            targets = [*spare[:2], *targets]
        if missing:
            # The last key may still be found in a response, or chosen by a PUT. Anything more is one guess.
            hopeful = len(missing) == 1 and targets[0][-1] is None
            made_elsewhere = creates(self._resources.step_of[missing[0].producer])
            if not thorough and (not hopeful or (made_elsewhere and step.operation.method != "PUT")):
                return None
            limit = min(limit, 4, MAX_GUESSES - progress.sent) if hopeful else int(not progress.sent)
        found = self._after_neighbours(step, targets) if thorough and not missing else None
        found = found or self._search.pursue(step, targets, limit)
        if (
            not found
            and thorough
            and not missing
            and progress.failure
            and progress.failure.status not in FINAL
        ):
            found = (
                self._primed(step, targets)
                or self._on_spare(step, targets[0])
                or self._on_rich(step, targets[0])
                or self._on_other_sort(step, targets[0])
            )
        return found

    def follow_leads(self, step: Step, limit: int) -> Attempt | None:
        """Change one input at a time in the requests that came nearest, with at most `limit` requests."""
        progress, leads = self._progress[step], self._search.leads.get(step)
        last = progress.sent + limit
        for _ in range(3 * limit):
            if progress.sent >= last or not leads or not (lead := leads.next()):
                break
            target, template = lead
            if found := self._search.pursue(step, [target], 3, template, vary=False, elsewhere=False):
                return found
        return None

    def _after_neighbours(self, step: Step, targets: Sequence[Target]) -> Attempt | None:
        """Some servers refuse to list nothing, or to read what was never set, until a write nearby."""
        near = max(1, len(step.shape) - 2)
        writes = (
            other
            for other, progress in self._progress.items()
            if progress.success and other.role is not Role.READ
        )
        reached = sum(shared_length(other.shape, step.shape) >= near for other in writes)
        failure = self._progress[step].failure
        if not failure or reached == self._neighbours_reached.get(step, 0):
            return None
        self._neighbours_reached[step] = reached
        return self._search.pursue(
            step, targets[:1], 1, failure.request.template, vary=False, again=True, elsewhere=False
        )

    def enrich(self, step: Step, first: Attempt) -> None:
        """Make richer resources too: a child often needs a parent made with more than a name."""
        for level, merit in (
            ((Level.FLAGS, 2.0), (Level.LINKED, 1.0)) if step.fan_out else ((Level.LINKED, 1.0),)
        ):
            template = replace(first.draft.template, level=level)
            targets = self._addresses.targets(step)[:1]
            try:
                richer = self._builder.draft(step, template, targets[0]).sent.keys() - first.draft.sent.keys()
            except Unbuildable:
                continue
            found = self._search.pursue(step, targets, 4, template, vary=False) if richer else None
            if found and found.made and found.made.merit >= 0:
                found.made.merit += merit

    def _on_spare(self, step: Step, target: Target) -> Attempt | None:
        if step.role is Role.READ or ("spare", step) in self._tried:
            return None
        self._tried.add(("spare", step))
        targets = self._search.spare(step, target)
        return (self._search.pursue(step, targets[:2], 4) or self._primed(step, targets)) if targets else None

    def _on_rich(self, step: Step, target: Target) -> Attempt | None:
        """Its innermost resource may have been made too plainly, as a table with no columns."""
        failure = self._progress[step].failure
        plain = next((instance for instance in reversed(target) if instance), None)
        if not plain or not plain.template or not failure or failure.status not in (400, 403, 409, 412, 422):
            return None
        creator = self._resources.step_of[plain.source]
        if creator not in self._rich:
            self._rich[creator] = None
            home, template = (
                self._search.targets(creator, near=plain.containers)[:1],
                replace(plain.template, level=Level.FULL),
            )
            if (
                creator in self._progress
                and self._builder.draft(creator, template, home[0]).sent.keys()
                - self._builder.draft(creator, plain.template, home[0]).sent.keys()
            ):
                found = self._search.pursue(creator, home, 4, template, vary=False)
                self._rich[creator] = found.made if found else None
        rich = self._rich[creator]
        targets = (
            [t for t in self._addresses.targets(step, near=[rich]) if rich in t]
            if rich and rich.usable
            else []
        )
        return self._search.pursue(step, targets[:1], 3) if targets else None

    def _on_other_sort(self, step: Step, target: Target) -> Attempt | None:
        """The refusal quotes a setting of the resource, as in "a draft cannot be sent": try others."""
        failure, plain = self._progress[step].failure, next(filter(None, reversed(target)), None)
        if not failure or not plain or not plain.template or ("sort", step) in self._tried:
            return None
        creator, said = self._resources.step_of[plain.source], failure.text[:1000]
        for item in creator.fields if creator in self._progress else ():
            options = item.schema.enum or choices(item.description)
            if item.location != "body" or not any(len(str(o)) > 3 and str(o) in said for o in options):
                continue
            self._tried.add(("sort", step))
            others = [option for option in options if str(option) not in said]
            for option in others[:: max(1, len(others) // MAX_SORTS)][:MAX_SORTS]:
                other = self._of_sort(creator, plain, ("body", item.path), option)
                targets = (
                    [t for t in self._addresses.targets(step, near=[other]) if other in t] if other else []
                )
                if targets and (found := self._search.pursue(step, targets[:1], 3, failure.request.template)):
                    return found
        return None

    def _of_sort(self, creator: Step, like: Instance, slot: Slot, value: object) -> Instance | None:
        assert like.template
        if (key := (creator, slot, repr(value))) not in self._sorts:
            home = self._search.targets(creator, near=like.containers)[:1]
            found = self._search.pursue(creator, home, 2, like.template.with_value(slot, value), vary=False)
            self._sorts[key] = found.made if found else None
        made = self._sorts[key]
        return made if made and made.usable else None

    def _primed(self, step: Step, targets: Sequence[Target]) -> Attempt | None:
        for primer in self._resources.primers(step)[:4]:
            known = self._progress[primer].success
            degrades = disrupts(primer) and not any(i and i.merit < 0 for i in targets[0])
            if (
                known
                and not degrades
                and self._search.pursue(primer, targets[:1], 2, known.draft.template, vary=False)
            ):
                template = (
                    known.draft.template if primer.shape == step.shape and step.operation.bodies else None
                )
                if found := self._search.pursue(step, targets[:1], 3, template):
                    return found
        return None
