"""Whether a stranger's write did anything. A server may answer 200 or 204 to it, and do nothing."""

from assay.api.checks import deletes
from assay.api.checks.context import Context, NotRun
from assay.api.checks.saving import written
from assay.api.checks.subjects import Subjects
from assay.api.checks.viewer import Viewer
from assay.api.http.exchange import Exchange
from assay.api.oracles.record_expectations import keeps, value_at
from assay.api.plan import Role, Step
from assay.api.state.addressing import Target
from assay.api.state.progress import Attempt
from assay.api.state.resources import disrupts, removes
from assay.api.state.store import Account

Effect = bool | None  # None if no read would show it


def took_effect(context: Context, step: Step, stranger: Account) -> tuple[Exchange, Effect]:
    """Sends the write, aimed at something that can be spared. Raises NotRun."""
    if step.role is Role.DELETE:
        deletion = deletes.prepare(context, step)
        found = delete_as(context, step, deletion, stranger)
        context.discard(deletion.target[-1] if removes(step) else None)
        return found
    if disrupts(step):
        with Subjects(context, step) as subjects:
            return _sent(context, step, subjects.send(context.template(step), stranger)), None
    return write_as(context, step, context.target(step), stranger)


def delete_as(
    context: Context, step: Step, deletion: deletes.Deletion, stranger: Account
) -> tuple[Exchange, Effect]:
    target, template, witnesses = deletion
    exchange = _sent(context, step, context.send(step, target, template, stranger))
    if not exchange.ok or not witnesses or exchange.status == 202:
        return exchange, None
    is_still_there = witnesses[0].unchanged(context) is not None
    if is_still_there and removes(step) and target[-1]:
        context.executor.revive(target[-1])
    return exchange, not is_still_there


def write_as(context: Context, step: Step, target: Target, stranger: Account) -> tuple[Exchange, Effect]:
    attempt = context.send(step, target, account=stranger)
    exchange = _sent(context, step, attempt)
    assert attempt
    if not exchange.ok or exchange.status == 202:
        return exchange, None
    if attempt.made:
        attempt.made.account = context.session.account
    viewer = Viewer(context, attempt.made) if attempt.made else Viewer.of_write(context, step, target)
    view = viewer.look()
    context.discard(attempt.made)
    if step.role is Role.CREATE:
        # What a stranger makes may be hidden from the run's user, so only an empty answer says no.
        says_made = exchange.status == 201 or context.names.token in exchange.text
        return exchange, True if view or says_made else False if viewer.way and not exchange.content else None
    fresh = [
        keeps(sent.value, value_at(view.record, field))
        for _, field, sent in (written(attempt, view) if view else ())
        if view and isinstance(sent.origin, tuple) and context.names.marks(sent.value)
    ]
    return exchange, any(fresh) if fresh else None


def _sent(context: Context, step: Step, attempt: Attempt | None) -> Exchange:
    if not attempt or not attempt.exchange:
        raise NotRun(context.withheld(step, "no request could be built"))
    return attempt.exchange
