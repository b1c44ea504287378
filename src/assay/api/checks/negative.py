"""Negative and boundary tests: one change at a time to a request that worked."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from assay.api.checks.context import Context
from assay.api.checks.validity import accepted, broken_keyword
from assay.api.generate.inclusion import far_reaching
from assay.api.generate.mutations import MUTATIONS, Mutation
from assay.api.plan import Input, Role, Step
from assay.api.plan.fields import is_id, is_name
from assay.api.plan.inputs import element
from assay.api.plan.words import squash
from assay.api.state.addressing import Target
from assay.api.state.progress import Attempt
from assay.api.state.resources import creates, disrupts
from assay.api.templates import Slot, Template
from assay.openapi.model import is_json
from assay.openapi.validation import Validator

MAX_INPUTS = 40  # of one operation
MAX_CONTROLS = 5  # crashes of one kind, after which the kind is taken to be their cause
MAX_MISSES = 3  # answers in a row that say its resources are gone


@dataclass
class _Course:
    """The changes that are still to be tried on one operation."""

    step: Step
    trials: list[tuple[Input, Mutation]]
    tried: Counter[object] = field(default_factory=Counter)
    crashes: set[str] = field(default_factory=set)
    misses: int = 0


class Negative:
    """Takes the operations in turn. What crashed one is tried next on the others; what never did, last."""

    def __init__(self, context: Context) -> None:
        self._context, self._validator = context, Validator("request")
        self._tries: Counter[object] = Counter()
        self._crashes: Counter[object] = Counter()

    @cached_property
    def _courses(self) -> list[_Course]:
        return [_Course(step, list(self._trials(step))) for step in self._context.reached()]

    def run(self, *, first_reads: bool = False) -> Iterator[None]:
        """`first_reads`: one round, of the operations that only read."""
        courses = [course for course in self._courses if course.step.role is Role.READ or not first_reads]
        while self._context.open and (courses := [course for course in courses if course.trials]):
            # Those with the most to try go first, and twice, where they have much.
            for course in sorted(courses, key=lambda course: -len(course.trials)):
                for _ in range(1 + (len(course.trials) > 30)):
                    if course.trials and self._context.open:
                        self._try_best(course)
                        yield
            if first_reads:
                return

    def _trials(self, step: Step) -> Iterator[tuple[Input, Mutation]]:
        known, guarded = self._context.progress[step].success, self._context.options.guards(step)
        plain = step.role in (Role.READ, Role.CREATE, Role.CHANGE, Role.LOG_IN) and not disrupts(step)
        if not known or not (plain or (step.role in (Role.SIGN_UP, Role.DELETE) and not guarded)):
            return
        bodies = step.operation.bodies
        as_json = bool(bodies) and is_json(bodies[known.draft.template.media % len(bodies)].type)
        whole = [
            Input("body", (), body, True, "") for body in [step.operation.body_schema] if body and as_json
        ]
        inputs = sorted((i for i in step.fields if i.path), key=lambda i: (len(i.path), not i.required))
        for item in (*inputs[:MAX_INPUTS], *whole):
            for mutation in MUTATIONS.values():
                in_json = item.location == "body" and as_json
                if (
                    mutation.applies(item.schema)
                    and (in_json or not mutation.body_only)
                    and self._suits(step, item, mutation)
                ):
                    yield item, mutation

    def _suits(self, step: Step, item: Input, mutation: Mutation) -> bool:
        name, guarded = mutation.name, self._context.options.guards(step)
        if (name == "torn") != (not item.path and name not in ("null", "shape", "empty", "nested")):
            return False
        if name == "missing" and (not item.required or item.location == "path"):
            return False
        if name == "given":
            return (
                not item.required
                and step.role is not Role.DELETE
                and not (step.role is not Role.READ and far_reaching(item.leaf))
            )
        if item.location == "path":
            last = step.keys and item.leaf == (step.keys[-1].own or step.keys[-1].names[-1])
            return bool(last) and name != "empty" and (step.role is Role.READ or mutation.keeps_name)
        if step.role is Role.READ:
            return True
        if far_reaching(item.leaf) or (step.role is Role.DELETE and item.location != "header"):
            return False
        refers = (item.location, item.path) in step.bindings or is_id(item.leaf)
        names = is_name(item.leaf) or squash(item.leaf) in {squash(n) for key in step.keys for n in key.names}
        if names and not creates(step) and step.role is not Role.LOG_IN:
            return False  # A resource that took such a name could not be found again.
        if not guarded:
            return True
        # On a shared server, what is made must stay recognisable and deletable, and no id may be another's.
        holds_others = element(item.schema).type == "object" or not item.path
        if mutation.poisons:
            return False
        if refers or holds_others:
            # Some servers make the resource that an unknown name refers to.
            return name in ("huge", "torn") or (name == "nul" and is_id(item.leaf))
        return not names or (mutation.keeps_name and name != "digits" and not self._addressed_by_name(step))

    def _addressed_by_name(self, creator: Step) -> bool:
        """Unless a delete has been seen to work by another key, the name may be needed for it."""
        deletions = (
            self._context.progress[step].success
            for step in self._context.resources.removers[creator.operation]
        )
        keys = [pick.values for done in deletions if done for pick in done.draft.picks[-1:]]
        return any(self._context.names.token in str(values) for values in keys) or not keys

    def _promise(self, course: _Course, item: Input, mutation: Mutation) -> float:
        named, kind = (item.leaf, mutation.name), (item.location, mutation.name)
        elsewhere = 8 * self._crashes[named] / (self._tries[named] + 1) - 0.5 * min(
            self._tries[named] - self._crashes[named], 6
        )
        family = 30 * self._crashes[kind] / (self._tries[kind] + 5)
        repeats = 0.7 * course.tried[item] + 1.5 * course.tried[mutation.name]
        return mutation.odds + elsewhere + family - repeats - 0.5 * (len(item.path) > 1)

    def _try_best(self, course: _Course) -> None:
        context, step = self._context, course.step
        item, mutation = trial = max(course.trials, key=lambda trial: self._promise(course, *trial))
        course.trials.remove(trial)
        course.tried.update([item, mutation.name])
        if (target := context.target(step)) is None:
            course.trials.clear()
            return
        slot: Slot = (item.location, item.path)
        attempt = self.send(step, target, context.template(step).mutating(slot, mutation.name))
        exchange = attempt and attempt.exchange
        if not exchange:
            return
        marks = [(item.leaf, mutation.name), (item.location, mutation.name)]
        self._tries.update(marks)
        course.misses = course.misses + 1 if exchange.status in (404, 409) and item.location != "path" else 0
        if exchange.status >= 500:
            self._crashes.update(marks)
            course.crashes.add(mutation.what)
            course.trials = [trial for trial in course.trials if trial[1].what != mutation.what]
            control = context.send(step, target) if self._crashes[marks[1]] <= MAX_CONTROLS else None
            self._tidy(control)
            if control and control.exchange and control.exchange.status >= 500:
                # It crashes with no change too, so the change is not the cause.
                context.excused.add(exchange)
                course.trials.clear()
        if exchange.error or course.misses >= MAX_MISSES:
            course.trials.clear()

    def send(self, step: Step, target: Target, template: Template) -> Attempt | None:
        """One mutated request, judged, with what it did undone as far as can be."""
        assert template.mutated
        context, (location, path) = self._context, template.mutated[0]
        if location == "path":
            target = (*target[:-1], None)
        subject = target[-1] if target else None
        before = dict(subject.fields) if subject else {}
        attempt = context.send(step, target, template)
        if attempt and attempt.exchange:
            context.verdict("no_server_error", step, [])
            self._judge(step, attempt)
            if attempt.ok and subject and step.role is Role.CHANGE:
                # Later updates repeat what the resource holds, and must not repeat this.
                for place in (path, path[1:]):
                    with suppress(KeyError):
                        del subject.fields[place]
                        subject.fields[place] = before[place]
            self._tidy(attempt)
        return attempt

    def _tidy(self, attempt: Attempt | None) -> None:
        """A resource with a hostile value in it is not left for others to stumble on."""
        if attempt and attempt.made and attempt.made.owned:
            attempt.made.merit = -1
            self._context.cleanup.delete(attempt.made)

    def _judge(self, step: Step, attempt: Attempt) -> None:
        exchange, mutated = attempt.exchange, attempt.draft.template.mutated
        assert exchange and mutated
        item = next((i for i in step.fields if i.path and (i.location, i.path) == mutated[0]), None)
        sent = attempt.draft.sent.get(mutated[0])
        if item and (keyword := broken_keyword(self._validator, item, sent, exchange.request)):
            faults = [accepted(step, item, sent, keyword, exchange)] if exchange.ok else []
            self._context.verdict("rejects_invalid_input", step, faults)
