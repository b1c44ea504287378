"""Negative and boundary tests: one change at a time to a request that worked."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial

from assay.api.checks.context import Context, NotRun, Probe, collection_of
from assay.api.checks.refusals import Refusals
from assay.api.checks.responses import by_status
from assay.api.checks.subjects import Subjects
from assay.api.checks.trials import LIKELY, Trial, trials_of
from assay.api.checks.validity import accepts_invalid
from assay.api.checks.viewer import Viewer, own_list, read_parts
from assay.api.http.exchange import Exchange
from assay.api.http.streams import is_stream
from assay.api.plan import Role, Step
from assay.api.plan.routes import literals
from assay.api.state.progress import Attempt
from assay.api.state.resources import at_item, creates, disrupts, removes
from assay.api.templates import Template

CHECK = "survives_odd_input"
MAX_CONTROLS = 5  # crashes of one kind, after which the kind is taken to be their cause
MAX_MISSES = 4  # answers in a row that say its resources are gone
ENOUGH = 3  # harmless tries of any other on inputs of one name, or of any on code that operations share
MAX_COSTLY = 8  # trials of an operation that keeps a stream open, or uses up a resource each time


@dataclass
class _Course:
    """The changes that are still to be tried on one operation."""

    step: Step
    trials: list[Trial]
    refusals: Refusals
    tried: Counter[object] = field(default_factory=Counter)
    misses: int = 0


class Negative:
    """Takes the operations in rounds. What crashed one is tried next on the others; what never did, last."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._tries: Counter[Hashable] = Counter()
        self._unsent: Counter[Hashable] = Counter()
        self._crashes: Counter[Hashable] = Counter()
        # What showed a fault is tried everywhere, or a finding would list whichever operations came first.
        self._accepted: set[Hashable] = set()

    @cached_property
    def _courses(self) -> list[_Course]:
        context, courses = self._context, []
        for step in context.reached():
            trials = list(trials_of(context, step))
            context.random(step.operation.label).shuffle(trials)
            course = _Course(step, trials, Refusals(context, step))
            if self._is_costly(step):
                course.trials = self._best(
                    course, MAX_COSTLY * (3 if step.role is not Role.READ else 1), trials
                )
            courses.append(course)
        return courses

    @cached_property
    def _places(self) -> dict[tuple[Step, Hashable], int]:
        """The order in which operations sample a shared trial. It does not depend on the workers.

        Parameters go to those with the fewest so far, or a short budget would try few of them.
        """
        sharers: dict[Hashable, dict[Step, Trial]] = defaultdict(dict)
        for course in self._courses:
            for trial in course.trials:
                sharers[self._shared(course.step, trial)[0]][course.step] = trial
        places, load = dict[tuple[Step, Hashable], int](), Counter[Step]()
        firsts = {shared: next(iter(trials.values())) for shared, trials in sharers.items()}
        for shared, trial in sorted(firsts.items(), key=lambda pair: -pair[1].mutation.odds):
            steps = list(sharers[shared])
            if trial.item.location not in ("body", "path"):
                steps.sort(key=lambda step: (self._is_costly(step), load[step]))
                load.update(steps[:ENOUGH])
            places |= {(step, shared): place for place, step in enumerate(steps)}
        return places

    def _is_costly(self, step: Step) -> bool:
        known = self._context.progress[step].success
        return (
            removes(step)
            or disrupts(step)
            or bool(known and known.exchange and is_stream(known.exchange.content_type))
        )

    def round(
        self,
        size: float = math.inf,
        *,
        reads_only: bool = False,
        writes_only: bool = False,
        poisons: bool = False,
    ) -> Iterator[Probe]:
        """`size` trials for each operation. With `poisons`, of the values that break others if stored."""
        for course in self._courses:
            step = course.step
            is_left_out = (poisons or writes_only) if step.role is Role.READ else reads_only
            if not is_left_out and any(self._due(course, poisons=poisons)):
                lease = frozenset() if step.role is Role.READ else collection_of(step)
                lease |= {tuple(literals(step.shape)[:1])} if poisons else set()
                yield Probe(CHECK, step, partial(self._run, course, size, poisons=poisons), lease)

    def _shared(self, step: Step, trial: Trial) -> tuple[Hashable, float]:
        """What a trial has in common with those of other operations, and how many of them say enough."""
        item, mutation = trial.item, trial.mutation
        if len(item.path) > 1:
            return (item.schema, item.leaf, mutation.name), 1
        if item.location == "path":
            key = next((key for key in step.keys if item.leaf in key.names), step.keys[-1])
            is_its_subject = at_item(step) and key is step.keys[-1] and mutation.odds >= LIKELY
            return (key.item, item.leaf, mutation.name), math.inf if is_its_subject else ENOUGH
        is_own_code = item.location in ("query", "body") and item.path and mutation.odds >= LIKELY
        return (item.leaf, item.location, mutation.name), math.inf if is_own_code else ENOUGH

    def _is_open(self, step: Step, trial: Trial) -> bool:
        shared, enough = self._shared(step, trial)
        return (
            self._places[step, shared] < enough + self._unsent[shared]
            or self._crashes[shared] > 0
            or shared in self._accepted
        )

    def _promise(self, step: Step, trial: Trial) -> float:
        shared, kind = self._shared(step, trial)[0], (trial.item.location, trial.mutation.name)
        crashes, tries = self._crashes[shared], self._tries[shared]
        elsewhere = 8 * crashes / (tries + 1) - 0.5 * min(tries - crashes, 6)
        family = 30 * self._crashes[kind] / (self._tries[kind] + 5)
        is_a_parents_key = trial.item.location == "path" and not (
            at_item(step) and trial.item.leaf in step.keys[-1].names
        )
        return trial.mutation.odds + elsewhere + family - 0.5 * (len(trial.item.path) > 1) - is_a_parents_key

    def _best(self, course: _Course, size: float, trials: list[Trial]) -> list[Trial]:
        """The most promising, spread over the inputs and the mutations."""
        promise = {trial: self._promise(course.step, trial) for trial in trials}
        tried = course.tried.copy()
        for trial in sorted(trials, key=promise.__getitem__, reverse=True):
            promise[trial] -= 0.7 * tried[trial.item] + 1.5 * tried[trial.mutation.name]
            tried.update([trial.item, trial.mutation.name])
        return sorted(trials, key=promise.__getitem__, reverse=True)[: int(min(size, len(trials)))]

    def _due(self, course: _Course, *, poisons: bool) -> Iterator[Trial]:
        stores = course.step.role is not Role.READ
        of_kind = (trial for trial in course.trials if poisons == (trial.mutation.poisons and stores))
        return (trial for trial in of_kind if self._is_open(course.step, trial))

    def _run(self, course: _Course, size: float, *, poisons: bool) -> None:
        step, due = course.step, list(self._due(course, poisons=poisons))
        with Subjects(self._context, step) as subjects:
            for trial in self._best(course, size, due):
                if trial in course.trials and self._is_open(step, trial):
                    self._try(course, subjects, trial)
            course.refusals.check_creates()

    def _try(self, course: _Course, subjects: Subjects, trial: Trial) -> None:
        context, step, item, mutation = self._context, course.step, trial.item, trial.mutation
        template = context.template(step).mutating((item.location, item.path), mutation.name)
        attempt = self._send(step, subjects, template)
        course.trials.remove(trial)
        course.tried.update([item, mutation.name])
        if not attempt or not (exchange := attempt.exchange):
            self._unsent[self._shared(step, trial)[0]] += 1
            context.not_run(CHECK, step, context.withheld(step, "no changed request could be built"))
            return
        marks = [self._shared(step, trial)[0], (item.location, mutation.name)]
        self._tries.update(marks)
        context.verdict(CHECK, step)
        if accepts_invalid(context, step, item, attempt):
            self._accepted.add(marks[0])
        course.misses = course.misses + 1 if exchange.status in (404, 409) and item.location != "path" else 0
        if exchange.status >= 500 and exchange.status != 501:
            self._crashes.update(marks)
            course.trials = [other for other in course.trials if other.mutation.what != mutation.what]
            if self._crashes[marks[1]] <= MAX_CONTROLS:
                self._blame(course, subjects, exchange)
        self._follow_up(course, subjects, trial, attempt)
        if course.misses >= MAX_MISSES:
            course.misses = 0
            if self._control(step, subjects) in (404, 409):
                course.trials.clear()
        if exchange.error:
            course.trials.clear()

    def _blame(self, course: _Course, subjects: Subjects, crash: Exchange) -> None:
        """If it crashes with no change too, the change is not the cause."""
        context, control = self._context, 0
        context.excused.add(crash)  # It would be judged while the control is under way.
        try:
            control = self._control(course.step, subjects)
        finally:
            context.verdict(CHECK, course.step, by_status(crash) if control < 500 else ())
        if control >= 500:
            course.trials.clear()

    def _control(self, step: Step, subjects: Subjects) -> int:
        """The status of the request with no change."""
        exchange = subjects.send(self._context.template(step)).exchange
        return exchange.status if exchange else 0

    def _send(self, step: Step, subjects: Subjects, template: Template) -> Attempt | None:
        assert template.mutated
        context, (location, path) = self._context, template.mutated[0]
        if location == "path":
            keys = zip(step.keys, context.target(step), strict=False)
            target = tuple(None if path[0] in key.names else instance for key, instance in keys)
            return context.send(step, target, template)
        subject = next(reversed(subjects.current()), None)
        before = dict(subject.fields) if subject else {}
        try:
            attempt = subjects.send(template, keep=creates(step))
        except NotRun:
            if context.open:
                return None  # This change cannot be written into a request.
            raise
        if attempt.ok and subject and step.role is Role.CHANGE:
            # Later updates repeat what the resource holds, and must not repeat this.
            for place in (place for place in (path, path[1:]) if place in subject.fields):
                if place in before and not context.names.marks(before[place]):
                    subject.fields[place] = before[place]
                elif place not in before:
                    del subject.fields[place]
        return attempt

    def _follow_up(self, course: _Course, subjects: Subjects, trial: Trial, attempt: Attempt) -> None:
        context, step = self._context, course.step
        if attempt.ok and trial.mutation.poisons and step.role is not Role.READ:
            # A value that was stored may crash whatever has to show it.
            subject = attempt.made or attempt.draft.subject
            lister = subject and own_list(context, context.resources.step_of[subject.source])
            if subject and subject.usable:
                Viewer(context, subject).look()
            if subject and lister and len(lister.keys) == len(subject.parents):
                context.send(lister, tuple(subject.parents))
            subjects.release()
        elif attempt.made and trial.mutation.name == "zero":
            read_parts(context, attempt.made)
        elif trial.item.location != "path":
            course.refusals.note(attempt)
        context.discard(attempt.made)
