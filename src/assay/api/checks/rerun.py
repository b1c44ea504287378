"""Making a finding's requests again, on fresh resources."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from assay.api.checks import access
from assay.api.checks.context import Context
from assay.api.checks.lifecycle import live
from assay.api.checks.lists import check_list
from assay.api.checks.negative import Negative
from assay.api.plan import Phase, Role, Step
from assay.api.state.store import Instance
from assay.api.templates import Template

OF_WRITES = ("reads_back", "patch_leaves_the_rest", "created_is_listed", "deleted_is_gone")
OF_LISTS = ("filter_holds", "limit_holds", "pages_follow_on", "total_counts_the_items", "order_holds")
OF_ACCESS = ("needs_credentials", "closed_to_others")


@dataclass
class Rerun:
    check: str
    step: Step  # the operation at fault
    chain: Sequence[tuple[Step, Template]]  # up to the call that showed it
    status: int  # that this call gave then
    judged: bool = False  # the check came to a verdict this time


def rerun(context: Context, reruns: Sequence[Rerun]) -> Iterator[None]:
    """A check that compares several requests is run anew, since what it asks depends on what it sees."""
    checks = {one.check for one in reruns}
    reached = list(context.reached())
    for creator in [step for step in reached if step.role is Role.CREATE] if checks & {*OF_WRITES} else ():
        yield from live(context, creator)
    for lister in {one.step: None for one in reruns if one.check in OF_LISTS and one.step in reached}:
        yield from check_list(context, lister)
    if "closed_to_others" in checks:
        yield from access.as_another_user(context)
    if "needs_credentials" in checks:
        yield from access.without_credentials(context)
    for one in sorted(reruns, key=lambda one: any(template.mutated for _, template in one.chain)):
        if one.check in (*OF_WRITES, *OF_LISTS, *OF_ACCESS):
            inputs = ["", *(".".join(path) for _, path in one.chain[-1][1].edits)]
            one.judged = any((one.check, one.step.operation, name) in context.checked for name in inputs)
        else:
            _walk(context, one)
            yield


def _walk(context: Context, one: Rerun) -> None:
    made: list[Instance] = []
    attempt = None
    for step, template in one.chain:
        if step.phase >= Phase.WIPE or (step.phase is Phase.AUTH and not template.mutated):
            attempt = None  # The run sends these itself, each in its own phase.
            continue
        target = context.search.targets(step, near=made)[0]
        attempt = (
            Negative(context).send(step, target, template)
            if template.mutated
            else context.send(step, target, template)
        )
        made += [attempt.made] if attempt and attempt.made else []
    if attempt and attempt.exchange:
        # A 404 or a refusal of the credentials means that the request never got as far as it did then.
        status = attempt.exchange.status
        mutated = attempt.draft.template.mutated
        astray = status in (401, 403, 404) and not (mutated and mutated[0][0] == "path")
        crashed = not 0 < one.status < 500
        one.judged = (
            status == one.status or attempt.ok or bool((crashed or mutated) and status and not astray)
        )
