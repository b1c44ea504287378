"""One attempt at one operation: hold it to the safety rules, send it, and learn from the answer."""

from assay.api.auth.accounts import Accounts
from assay.api.auth.channel import Channel
from assay.api.http.budget import Stop
from assay.api.http.exchange import Exchange
from assay.api.http.workers import Workers
from assay.api.plan import Step
from assay.api.safety.guard import Guard
from assay.api.scenario.footprints import footprints
from assay.api.state.learning import Learner
from assay.api.state.progress import Attempt, Draft, Progresses
from assay.api.state.store import Account, Instance


class Executor:
    def __init__(
        self,
        *,
        channel: Channel,
        learner: Learner,
        guard: Guard,
        progress: Progresses,
        accounts: Accounts,
        workers: Workers,
    ) -> None:
        self._channel, self._learner, self._guard = channel, learner, guard
        self._progress, self._accounts, self._workers = progress, accounts, workers
        self._footprints = footprints(list(progress))

    def attempt(
        self, step: Step, draft: Draft, account: Account | None = None, *, counts: bool = True
    ) -> Attempt:
        """`counts`: the answer says whether the operation can be reached."""
        was_crowded = self._workers.crowded
        attempt = self._attempt(step, draft, account, counts=counts)
        if was_crowded and attempt.exchange and attempt.exchange.status == 503:
            # A store that takes one writer at a time turns the others away, and the run's own load did that.
            with self._workers.alone():
                attempt = self._attempt(step, draft, account, counts=counts)
            if attempt.exchange and attempt.exchange.status != 503:
                self._workers.throttle.lower()
        return attempt

    def _attempt(self, step: Step, draft: Draft, account: Account | None, *, counts: bool) -> Attempt:
        progress = self._progress[step]
        clearance = self._guard.before(step, draft, account, self.attempt)
        if clearance.refusal:
            progress.refusal = clearance.refusal if counts else progress.refusal
            progress.avoided.update(clearance.blamed)
            return Attempt(
                draft, refusal=clearance.refusal, blamed=clearance.blamed, instead=clearance.instead
            )
        try:
            with self._workers.writing(self._footprints[step]):
                exchange = self._channel.send(step, draft.request, account)
        except Stop:
            if not self._channel.may_have_worked(draft.request):
                self._guard.unsent(clearance)
            raise
        attempt = Attempt(draft, exchange)
        progress.sent += 1
        if attempt.ok:
            attempt.made = self._learner.learn(step, draft, exchange)
            progress.success = progress.success or (attempt if counts else None)
            self._accounts.note(step, attempt, account)
        elif counts and _tells_more(exchange, progress.failure):
            progress.failure = exchange
        self._guard.after(clearance, attempt, self.attempt)
        return attempt

    def revive(self, instance: Instance) -> None:
        """A delete answered with success, and the resource is still there."""
        self._guard.revive(instance)


def _tells_more(new: Exchange, old: Exchange | None) -> bool:
    """A message about the body shows that the path was right, so it outranks a later 404."""
    template = new.request.template
    if old and template and template.media:
        return False  # The refusal of a second media type says nothing of why the first failed.
    return (
        old is None
        or (old.status in (403, 404) and new.status not in (403, 404))
        or old.status == new.status != 404
    )
