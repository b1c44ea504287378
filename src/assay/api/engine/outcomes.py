"""How each operation ended, and which failures lie behind the others."""

from collections.abc import Mapping, Set
from dataclasses import dataclass
from typing import Literal

from assay.api.engine.advice import supply, supply_free_keys
from assay.api.engine.runner import Runner
from assay.api.http.error_parser import summarise
from assay.api.http.exchange import Exchange
from assay.api.plan import Step
from assay.api.safety.rules import Rule
from assay.api.state.progress import Progress
from assay.api.state.resources import creates
from assay.openapi import Operation

# What these withhold is a request that had been mended, so they outrank the errors before it.
_AFTER_REPAIR = (Rule.MAY_OVERWRITE, Rule.UNPROVABLE, Rule.NO_MORE)
MAX_NOTED = 10
_AVOIDED = " (on a shared server, no write names an existing row)"

Status = Literal["passed", "failed", "unreached", "blocked", "withheld"]


@dataclass(frozen=True)
class Outcome:
    operation: Operation
    status: Status
    reached: bool  # it answered with success at least once
    requests: int
    reason: str | None = None  # the server's last word, or the rule that withheld it
    blocked_by: Operation | None = None  # the root of the chain, not the nearest link
    exchange: Exchange | None = None  # the first success, or else the most telling failure
    supply: str | None = None  # lines of assay.toml


def outcomes(runner: Runner, failed: Set[Operation], stopped: str | None) -> list[Outcome]:
    """`failed`: the operations in which a bug was found."""
    blockers = {step.operation: blocker for step in runner.progress if (blocker := _blocker(runner, step))}
    found = []
    for step, progress in runner.progress.items():
        operation, reached = step.operation, progress.success is not None
        exchange = progress.success.exchange if progress.success else progress.failure
        root = _root(operation, blockers) if operation in blockers and operation not in failed else None
        said = (
            runner.secrets.mask(summarise(progress.last_word))[:300]
            if progress.last_word and not reached
            else None
        )
        status: Status
        if operation in failed:
            status, reason = "failed", said
        elif reached:
            status, reason = "passed", None
        elif root:
            status, reason = "blocked", _why_blocked(runner, root)
        elif refusal := _decisive_refusal(progress):
            status, reason = "withheld", refusal
        else:
            untried = f"not tried: {stopped}" if stopped else "no value was found for its path"
            status, reason = "unreached", operation.broken or said or progress.unbuildable or untried
            reason += _AVOIDED if said and _avoided_existing_rows(runner, step) else ""
        if status == "withheld":
            lines = supply_free_keys(step, progress)
        else:
            helps = not (reached or operation.broken or (stopped and not progress.honest))
            lines = supply(step, progress) if helps else None
        found.append(Outcome(operation, status, reached, progress.sent, reason, root, exchange, lines))
    return found


def partly_withheld(runner: Runner) -> str | None:
    """A note on the operations that were tested, but not with every value."""
    found = []
    for step, progress in runner.progress.items():
        declared = {(item.location, item.path) for item in step.fields if item.path}
        if progress.success and (slots := progress.avoided & declared):
            names = sorted({f"`{'.'.join(path)}`" for _, path in slots})
            found.append(f"{step.operation.label}: {', '.join(names)}")
    more = f"; and {len(found) - MAX_NOTED} more" if len(found) > MAX_NOTED else ""
    said = "The safety rules withheld some values of these inputs, which --disposable would send."
    return f"{said} {'; '.join(found[:MAX_NOTED])}{more}." if found else None


def _avoided_existing_rows(runner: Runner, step: Step) -> bool:
    progress = runner.progress[step]
    was_withheld = progress.withheld and str(progress.withheld.refusal).startswith(Rule.FOREIGN_ID)
    was_made_up = progress.honest and progress.honest.draft.invented
    return runner.options.guards(step) and bool(was_withheld or was_made_up)


def _decisive_refusal(progress: Progress) -> str | None:
    """The gate's refusal, if that and not the server's answer is why it was not reached."""
    refusals = (progress.refusal, progress.withheld and progress.withheld.refusal)
    after_repair = (refusal for refusal in refusals if refusal and refusal.startswith(_AFTER_REPAIR))
    return next(after_repair, None) if progress.failure else progress.refusal or next(after_repair, None)


def _blocker(runner: Runner, step: Step) -> Operation | None:
    progress = runner.progress[step]
    if progress.success or runner.gate.refusal(step):
        return None
    if progress.failure and progress.failure.status == 401 and not runner.session.private:
        logins = [edge.before for edge in step.edges if edge.rule == "auth"]
        return logins[0] if logins else None
    for producer in progress.lacks:
        source = runner.resources.step_of[producer]
        worked = source in runner.progress and runner.progress[source].success
        supplied = any(
            i.owned or runner.options.disposable for i in runner.store.made_by(producer) if i.ready
        )
        if producer is not step.operation and not (worked and supplied):
            # What only a list can supply is never the run's own, so a write to it is withheld, not blocked.
            return None if progress.refusal and not creates(source) else producer
    return None


def _root(operation: Operation, blockers: Mapping[Operation, Operation]) -> Operation:
    seen = {operation}
    while operation in blockers and blockers[operation] not in seen:
        operation = blockers[operation]
        seen.add(operation)
    return operation


def _why_blocked(runner: Runner, root: Operation) -> str:
    """What became of the root, worded to follow its label."""
    step = runner.resources.step_of[root]
    progress = runner.progress.get(step)
    if progress is None:
        return "is left out by an option that includes or excludes operations"
    if root.broken or progress.unbuildable:
        return f"cannot be sent: {root.broken or progress.unbuildable}"
    if progress.success and not creates(step):
        return (
            "lists nothing, and no operation creates such a resource" if step.lists else "gave no credentials"
        )
    if progress.success:
        late = any(not instance.ready for instance in runner.store.made_by(root))
        return (
            f"was accepted, but nothing appeared within {runner.options.wait:g} s"
            if late
            else "gave nothing that the run is sure it made"
        )
    if refusal := _decisive_refusal(progress):
        return f"was withheld: {refusal}"
    if progress.last_word:
        return f"failed with {runner.secrets.mask(summarise(progress.last_word))[:200]}"
    return "was not tried"
