"""Looking for a request that works: repair it, aim it elsewhere, enrich it, or make what it lacks."""

from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from functools import partial

from assay.api.explore.course import BUSY, Aim, Course
from assay.api.explore.leads import Leads, gist
from assay.api.generate.builder import Builder
from assay.api.generate.filler import Unbuildable
from assay.api.generate.rebinding import Rebinder
from assay.api.http.error_parser import parse_errors
from assay.api.plan import Binding, Role, Step
from assay.api.scenario.executor import Executor
from assay.api.state.addressing import Addresses, Target
from assay.api.state.progress import Attempt, Draft, Progresses
from assay.api.state.resources import Resources, at_item, creates
from assay.api.state.store import Account, Instance, Store
from assay.api.templates import Template

MAX_MAKING_DEPTH = 5
MAX_MADE = 12  # by one creator, for the needs of others

_MAKING: ContextVar[tuple[Step, ...]] = ContextVar("making", default=())


class Search:
    def __init__(
        self,
        *,
        store: Store,
        resources: Resources,
        addresses: Addresses,
        progress: Progresses,
        builder: Builder,
        executor: Executor,
    ) -> None:
        self._store, self._resources, self._addresses = store, resources, addresses
        self._progress, self._builder, self._executor = progress, builder, executor
        self._failed: dict[tuple[object, ...], Attempt] = {}
        self._rebinder = Rebinder(self._resources, self._store)
        self.leads: dict[Step, Leads] = {}
        self._made: dict[Step, int] = {}

    def make(
        self, creator: Step, near: Sequence[Instance] = (), account: Account | None = None
    ) -> Instance | None:
        """One more of what this operation has made before, if possible inside or beside `near`."""
        progress = self._progress.get(creator)
        too_deep = creator in _MAKING.get() or len(_MAKING.get()) >= MAX_MAKING_DEPTH
        if not progress or not progress.success or not creates(creator) or too_deep:
            return None
        earlier = [i for i in self._store.made_by(creator.operation) if i.template]
        template = max(earlier, key=lambda i: i.merit).template if earlier else None
        outer = _MAKING.set((*_MAKING.get(), creator))
        try:
            targets = self.targets(creator, near=near)
            found = self.pursue(
                creator,
                targets[:3],
                5,
                template or progress.success.draft.template,
                account=account,
                again=True,
            )
        finally:
            _MAKING.reset(outer)
        return found.made if found and found.made and found.made.usable else None

    def pursue(
        self,
        step: Step,
        targets: Sequence[Target],
        limit: int,
        template: Template | None = None,
        *,
        vary: bool = True,
        again: bool = False,
        elsewhere: bool = True,
        account: Account | None = None,
    ) -> Attempt | None:
        """A request that has failed is not sent again, unless `again` or its resources changed."""
        progress, aims = self._progress[step], list(self._aims(step, targets))
        course = Course(step, template or Template(), aims if elsewhere else aims[:1], vary=vary)
        tried, supplied, heard = set[object](), set[Binding](), set[str]()
        for _ in range(10 * limit):
            if not (draft := self._draft(step, course, account, supplied)):
                return None
            signature = _signature(step, draft, account)
            is_new = signature not in tried
            attempt = None if again and is_new else self._failed.get(signature)
            if attempt is None and limit <= 0:
                return None
            if attempt is None:
                attempt = self._executor.attempt(step, draft, account)
                if attempt.ok:
                    return attempt
                if attempt.exchange and attempt.exchange.status not in BUSY:
                    self._failed[signature] = attempt
                limit -= attempt.exchange is not None
            said = parse_errors(attempt.exchange) if attempt.exchange else []
            is_honest = course.is_plain and not progress.success and attempt.exchange
            if is_honest and (news := gist(attempt, said)) not in heard:
                progress.note_honest(attempt, first=not heard)
                heard.add(news)
            if course.is_plain and attempt.blamed:
                progress.withheld = progress.withheld or attempt
            if course.is_hopeless(attempt, is_new=is_new):
                return None
            if course.avoid(attempt):
                continue
            tried.add(signature)
            if is_new and course.mend(attempt, said, self._rebinder):
                continue
            if attempt.exchange and not progress.success:
                self.leads.setdefault(step, Leads(step)).add(attempt, course.target, said)
            if not course.turn(attempt, said):
                return None
        return None

    def _draft(
        self, step: Step, course: Course, account: Account | None, supplied: set[Binding]
    ) -> Draft | None:
        """Whatever it refers to and lacks is made first."""
        progress = self._progress[step]
        build = partial(self._builder.draft, step, course.template, course.target, course.swap, account)
        try:
            draft = build()
            draft = build() if self._supply(draft, supplied) else draft
        except Unbuildable as error:
            progress.unbuildable = str(error)
            return None
        progress.lacks += [b.producer for b in draft.invented if b.confidence >= 0.8 and b.input.required]
        return draft

    def _aims(self, step: Step, targets: Sequence[Target]) -> Iterator[Aim]:
        """The best target by each of its keys, then the others, then one whose last key is made up."""
        best, rest = targets[0], [(target, (0, 0)) for target in _varied_first(targets)]
        yield best, (0, 0)
        swaps = [
            (best, (place, number))
            for place, (key, instance) in reversed(list(enumerate(zip(step.keys, best, strict=False))))
            if instance
            for number in range(1, len(self._addresses.key_options(step, key, instance)))
        ]
        yield from (*swaps[:2], *rest[:4], *swaps[2:])
        chooses = at_item(step) and step.operation.method in ("PUT", "POST") and not step.links
        unsure = step.subject and step.subject.confidence < 0.7 and step.role is not Role.DELETE
        if step.keys and best[-1] and (step.role is Role.READ or chooses or unsure):
            yield (*best[:-1], None), (0, 0)
        yield from rest[4:]

    def targets(self, step: Step, *, refresh: bool = False, near: Sequence[Instance] = ()) -> list[Target]:
        """Fill the places that are empty, by making a resource or by listing again."""
        targets = self._addresses.targets(step, near=near)
        for place, binding in enumerate(self._addresses.bindings(step)):
            if binding and targets[0][place] is None:
                around = [*near, *(instance for instance in targets[0][:place] if instance)]
                if not self._make_for(binding, around) and (refresh or not self._progress[step].sent):
                    self._list_again(binding)
                targets = self._addresses.targets(step, near=near)
        return targets

    def _make_for(self, binding: Binding, near: Sequence[Instance]) -> Instance | None:
        for creator in (self._resources.step_of[source] for source in binding.sources):
            if (
                creates(creator)
                and self._made.get(creator, 0) < MAX_MADE
                and (made := self.make(creator, near))
            ):
                self._made[creator] = self._made.get(creator, 0) + 1
                return made
        return None

    def _list_again(self, binding: Binding) -> None:
        for lister in (self._resources.step_of[source] for source in binding.sources):
            known = self._progress[lister].success if lister.lists and lister in self._progress else None
            for target in self._addresses.targets(lister)[:3] if known else ():
                assert known
                draft = self._builder.draft(lister, known.draft.template, target)
                signature = (*_signature(lister, draft, None), not target and len(self._store.made))
                if signature not in self._failed and None not in target:
                    self._failed[signature] = self._executor.attempt(lister, draft)
                if any(self._store.of([lister.operation])):
                    return

    def _supply(self, draft: Draft, supplied: set[Binding]) -> bool:
        wanted = [
            b
            for b in draft.lacking
            if b not in supplied and (b.input.required or draft.template.other or _is_sent(b, draft))
        ]
        supplied.update(wanted)
        near = [*draft.parents, *draft.references]
        made = [self._make_for(binding, near) for binding in wanted[:4]]
        return any(made)

    def spare(self, step: Step, target: Target) -> list[Target]:
        """Targets whose subject is new, so that nothing else needs it and nothing is inside it."""
        binding = next(reversed(self._addresses.bindings(step)), None)
        subject = target[-1] if target else None
        if not binding or not subject:
            return []
        creator = self._resources.step_of[subject.source]
        made = self.make(creator, subject.containers) or self._make_for(
            binding, [i for i in target[:-1] if i]
        )
        if made:
            made.merit = min(made.merit, -0.5)
        return self._addresses.targets(step, made) if made else []


def _varied_first(targets: Sequence[Target]) -> list[Target]:
    """All but the first. Resources made in another way come sooner, since they may differ in what matters."""
    first: dict[object, Target] = {}
    for target in targets:
        first.setdefault(tuple(instance and instance.source for instance in target), target)
    return list(dict.fromkeys([*targets[:2], *first.values(), *targets]))[1:]


def _is_sent(binding: Binding, draft: Draft) -> bool:
    return (binding.input.location, binding.input.path) in draft.sent


def _signature(step: Step, draft: Draft, account: Account | None) -> tuple[object, ...]:
    subject = draft.subject or next(reversed(draft.parents), None)
    picks = tuple((pick.instance, pick.field) for pick in draft.picks)
    inputs = frozenset((slot, sent.origin) for slot, sent in draft.sent.items())
    return (
        step,
        picks,
        tuple(resource.writes for resource in (subject, *draft.references) if resource),
        inputs,
        draft.request.headers.get("Content-Type", "")[:20],
        account,
    )
