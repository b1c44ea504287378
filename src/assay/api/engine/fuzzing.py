"""`--fuzz`: random sequences of operations, with random values, on resources of the run's own."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import count
from random import Random

from assay.api.checks.context import Context, NotRun, Probe
from assay.api.checks.creates import check_location
from assay.api.checks.refusals import Refusals
from assay.api.checks.saving import CHECK as READS_BACK
from assay.api.checks.saving import written
from assay.api.checks.schedule import Checks, run_probes
from assay.api.checks.settings import leaf_inputs
from assay.api.checks.trials import Trial, trials_of
from assay.api.checks.validity import accepts_invalid
from assay.api.checks.viewer import Viewer
from assay.api.checks.views import View
from assay.api.events import Stage
from assay.api.explore.fuzz_corpus import Corpus
from assay.api.explore.fuzz_values import NOTHING, draw
from assay.api.http.references import sent as sent_in
from assay.api.oracles.faults import Fault
from assay.api.oracles.predicates import show
from assay.api.oracles.record_expectations import Keeps, keeps, value_at
from assay.api.plan import Input, Role, Step
from assay.api.plan.fields import is_id, is_name
from assay.api.plan.inputs import is_password
from assay.api.state.addressing import Target
from assay.api.state.progress import Attempt
from assay.api.state.resources import creates, removes, updates
from assay.api.state.store import Instance
from assay.api.templates import Slot, Template
from assay.openapi import Operation

CHECK = "survives_fuzzing"
STAGE = "fuzzing"
WALKS = 16  # in a round, after which what they made is checked
WRITE_PROBES = 4  # of writes and access after each round, and as many races
MAX_STEPS = 16  # of a walk
MAX_CHANGES = 4  # to the inputs of one request
MUTATING = 0.15  # the share of reads and creates that have one invalid input as well


class Fuzzer:
    def __init__(self, context: Context, checks: Checks, seconds: float) -> None:
        self._checks = checks
        self._context, self._deadline = context, context.budget.elapsed + seconds
        self._corpus = Corpus()
        self._steps = list(context.reached(Role.READ, Role.CREATE, Role.CHANGE, Role.DELETE))
        self._starts = [step for step in self._steps if context.focus in (None, step.operation)]
        self._inputs = {step: leaf_inputs(context, step) for step in self._steps}
        self._trials: dict[Step, list[Trial]] = {}
        self._made: list[Instance] = []
        self._walked: set[Step] = set()

    @property
    def _has_time(self) -> bool:
        return self._context.budget.elapsed < self._deadline and self._context.open

    def run(self) -> Iterator[Stage | None]:
        context = self._context
        for number in count():
            if not self._starts or not self._has_time:
                return
            sent = context.budget.requests
            randoms = [context.random(f"fuzz {number} {walk}") for walk in range(WALKS)]
            starts = [(self._corpus.step(self._starts, random), random) for random in randoms]
            walks = [Probe(CHECK, step, partial(self._walk, step, random)) for step, random in starts]
            yield from run_probes(context, STAGE, walks)
            yield from self._check_what_is_left(context.random(f"fuzz {number}"))
            while self._made:
                context.discard(self._made.pop())
                yield None
            if context.budget.requests == sent:
                return  # All that it could send is withheld.

    def _check_what_is_left(self, random: Random) -> Iterator[Stage | None]:
        """The checks of lists, views, writes, access and races, on the resources that the walks have made."""
        context, checks = self._context, self._checks
        context.fuzzed = random.sample(self._made, len(self._made))
        for group in (checks.filling, *checks.quiet, checks.writing, checks.racing):
            probes = [one for one in group.probes(context) if one.step in self._walked]
            if group in (checks.writing, checks.racing):
                probes = random.sample(probes, min(len(probes), WRITE_PROBES))
            yield from run_probes(context, STAGE, [replace(p, run=partial(self._in_time, p)) for p in probes])
        context.fuzzed, self._walked = [], set()

    def _in_time(self, probe: Probe) -> None:
        if self._has_time:
            probe.run()

    def _walk(self, first: Step, random: Random) -> None:
        """Each later step acts on, lists or makes something beside what the walk has made."""
        if not self._has_time:
            return
        context = self._context
        spare = context.spare(first) if first.subject and not creates(first) else None
        mine = [subject] if spare and (subject := spare[-1]) else []
        self._made += mine
        step, target = first, spare or context.target(first)
        for _ in range(random.randint(2, MAX_STEPS)):
            if not self._has_time:
                return
            if step.role in (Role.READ, Role.CREATE) or (target and target[-1] in mine):
                attempt = self._send(step, target, random)
                mine += [attempt.made] if attempt and attempt.made and attempt.made.owned else []
            # What has been deleted is still asked for now and then, as clients do.
            living = [one for one in mine if not one.lost or random.random() < 0.15]
            if living:
                step, target = self._next(random.choice(living), random) or (step, target)

    def _next(self, instance: Instance, random: Random) -> tuple[Step, Target] | None:
        context, creator = self._context, self._context.resources.step_of[instance.source]
        on_it = [step for step in self._steps if step.subject and instance.source in step.subject.sources]
        listers = [
            s
            for s in context.worked(context.resources.listers(creator))
            if len(s.keys) == len(instance.parents)
        ]
        inside = [s for s in self._steps if creates(s) and instance.source in _parents_of(context, s)]
        # A delete ends most of what can follow, so it comes up less often.
        steps = [
            s for s in dict.fromkeys((*on_it, *listers, *inside)) if not removes(s) or random.random() < 0.3
        ]
        if not steps:
            return None
        step = self._corpus.step(steps, random)
        if step in listers and step not in on_it:
            return step, tuple(instance.parents)
        if step in inside:
            return step, context.addresses.targets(step, near=[instance])[0]
        return step, context.aim(step, instance)

    def _send(self, step: Step, target: Target, random: Random) -> Attempt | None:
        context, template = self._context, self._template(step, random)
        attempt = context.send(step, target, template)
        if not attempt or not attempt.exchange:
            return None
        self._corpus.note(step, template, attempt.exchange)
        self._walked.add(step)
        context.verdict(CHECK, step)
        if template.mutated:
            self._judge_mutated(step, attempt, template.mutated[0])
        elif attempt.made:
            attempt.made.merit = min(attempt.made.merit, -0.5)  # Other walks keep to their own.
            self._made.append(attempt.made)
        if attempt.ok and not template.mutated and (attempt.made or updates(step)):
            with suppress(NotRun):
                self._read_back(step, attempt, target)
        return attempt

    def _judge_mutated(self, step: Step, attempt: Attempt, slot: Slot) -> None:
        context, refusals = self._context, Refusals(self._context, step)
        for item in (item for item in step.fields if (item.location, item.path) == slot):
            accepts_invalid(context, step, item, attempt)
        refusals.note(attempt)
        refusals.check_creates()
        context.discard(attempt.made)

    def _template(self, step: Step, random: Random) -> Template:
        template, inputs = (
            self._corpus.template(step, self._context.template(step), random),
            self._inputs[step],
        )
        # A kept template may hold a name, which must be fresh each time.
        stale = [
            i
            for i in inputs
            if creates(step) and self._context.names.token in str(template.edit((i.location, i.path)).rules)
        ]
        for item in dict.fromkeys(
            [*stale, *random.sample(inputs, min(len(inputs), random.randint(0, MAX_CHANGES)))]
        ):
            template = self._changed(step, template, item, random)
        if step.role in (Role.READ, Role.CREATE) and random.random() < MUTATING:
            if step not in self._trials:
                usable = (t for t in trials_of(self._context, step) if t.item.location != "path")
                self._trials[step] = [trial for trial in usable if not trial.mutation.poisons]
            for trial in random.sample(self._trials[step], min(1, len(self._trials[step]))):
                return template.mutating((trial.item.location, trial.item.path), trial.mutation.name)
        return template

    def _changed(self, step: Step, template: Template, item: Input, random: Random) -> Template:
        slot, writes = (item.location, item.path), step.role is not Role.READ
        if writes and is_name(item.leaf):
            return template  # It holds the token, without which the resource could not be proven ours.
        if not item.required and random.random() < 0.2:
            return template.edited(slot, include=False)
        is_key = slot in step.bindings or is_id(item.leaf) or is_password(item.leaf)
        mark = self._context.names.fresh if writes else None
        value = NOTHING if is_key or random.random() < 0.2 else draw(item.schema, random, mark)
        if value is NOTHING:
            return template.including(slot).edited(
                slot, choice=random.randrange(4), rules=self._context.template(step).edit(slot).rules
            )
        return template.with_value(slot, value)

    def _read_back(self, step: Step, attempt: Attempt, target: Target) -> None:
        """A server may refuse or alter an odd value. What its answer shows as saved must read back."""
        context, write = self._context, attempt.exchange
        assert write
        echo = View.of(write, step.noun) if write.status != 202 else None
        viewer = Viewer(context, attempt.made) if attempt.made else Viewer.of_write(context, step, target)
        view = viewer.look() if echo else None
        if view and attempt.made:
            check_location(context, step, write, view)
            self._checks.agreement.check_answer(step, write, view, viewer)
        for path, field, sent in written(attempt, view) if view else ():
            assert view and echo
            expect, name = Keeps(view.path, field, sent_in(write, *path), view.where), ".".join(path)
            is_echoed = sent.value and keeps(sent.value, value_at(echo.record, echo.field_for(path) or ()))
            if is_echoed and expect.check(view.exchange).outcome == "failed":
                label, kept = step.operation.label, value_at(view.record, field)
                detail = (
                    f"It was sent {show(sent.value)} for {name}, and the answer showed it, "
                    f"but {view.exchange.operation.label} then gives {show(kept)}."
                )
                fault = Fault(
                    READS_BACK, "bug", f"{label} {name}", f"{label} does not save {name}", detail,
                    view.exchange, sent.schema.node, earlier=[write], expect=expect, culprit=step.operation,
                    severity="high",
                )  # fmt: skip
                context.verdict(READS_BACK, step, [fault])


def _parents_of(context: Context, step: Step) -> set[Operation]:
    bindings = [*context.addresses.bindings(step), *(b for b in step.inputs if b.input.required)]
    return {source for binding in bindings if binding for source in binding.sources} - {step.operation}
