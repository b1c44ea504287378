"""What to aim many requests of one operation at, so that none finds it used up or alters what others need."""

from types import TracebackType
from typing import Self

from assay.api.checks.context import Context, NotRun, OutOfBudget
from assay.api.plan import Role, Step
from assay.api.state.addressing import Target
from assay.api.state.progress import Attempt
from assay.api.state.resources import at_item, creates, disrupts, removes, updates
from assay.api.state.store import Account
from assay.api.templates import Template

_USED_UP = (403, 404, 409, 410, 423)


def primer_of(context: Context, step: Step) -> Step | None:
    """The write that puts in place what this delete takes away, as PUT does for a link."""
    beside = context.worked(context.resources.at(step.shape))
    writes = (other for other in beside if other.role in (Role.CREATE, Role.CHANGE))
    return next(writes, None) if step.role is Role.DELETE and not removes(step) else None


def empties(context: Context, step: Step) -> bool:
    """It deletes what is in a collection, which other checks may be using."""
    return (
        step.role is Role.DELETE and not at_item(step) and any(map(creates, context.resources.at(step.shape)))
    )


class Subjects:
    """An update gets a spare resource. What deletes or retires its subject gets a new one each time."""

    def __init__(self, context: Context, step: Step) -> None:
        self._context, self._step = context, step
        self._consumes = removes(step) or disrupts(step)
        self._target: Target | None = None
        self._is_spare = self._has_worked = False
        self.sent = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, _: object, __: TracebackType | None) -> None:
        if kind is None or (issubclass(kind, NotRun) and kind is not OutOfBudget):
            self.release()

    def current(self) -> Target:
        """Raises NotRun."""
        if self._target is None or any(one and not one.usable for one in self._target):
            self._target = self._fresh()
        return self._target

    def _fresh(self) -> Target:
        context, step = self._context, self._step
        spare = context.spare(step) if self._consumes or updates(step) or empties(context, step) else None
        self._is_spare, self._has_worked = spare is not None, False
        if spare is None and self._consumes:
            raise context.no_spare(step)
        target = spare or context.target(step)
        if primer := primer_of(context, step):
            context.send(primer, target)
        return target

    def release(self) -> None:
        target, self._target = self._target, None
        if target and self._is_spare:
            self._context.discard(target[-1])

    def send(self, template: Template, account: Account | None = None, *, keep: bool = False) -> Attempt:
        """What the request made is deleted at once, unless `keep`. Raises NotRun."""
        context, step = self._context, self._step
        if not (draft := context.draft(step, self.current(), template)):
            raise NotRun("no request could be built")
        attempt = context.attempt(step, draft, account)
        if not keep:
            context.discard(attempt.made)
        self.sent += attempt.exchange is not None
        status = attempt.exchange.status if attempt.exchange else 0
        # An earlier request may have locked or archived the subject.
        used_up = self._is_spare and self._has_worked and status in _USED_UP
        self._has_worked |= attempt.ok
        if used_up or (attempt.ok and (self._consumes or step.role is Role.DELETE) and not keep):
            self.release()
        return attempt
