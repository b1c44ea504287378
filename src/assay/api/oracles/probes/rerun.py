"""Making a finding's requests again, on fresh things."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from assay.api.oracles.probes import access
from assay.api.oracles.probes.bench import Bench
from assay.api.oracles.probes.lifecycle import live
from assay.api.oracles.probes.lists import check_list
from assay.api.oracles.probes.negative import Negative
from assay.api.plan import Phase, Role, Step
from assay.api.run.recipes import Recipe
from assay.api.run.world import Instance

OF_WRITES = ("reads_back", "patch_leaves_the_rest", "created_is_listed", "deleted_is_gone")
OF_LISTS = ("filter_holds", "limit_holds", "pages_follow_on", "total_counts_the_items", "order_holds")
OF_ACCESS = ("needs_credentials", "closed_to_others")


@dataclass
class Rerun:
    check: str
    step: Step  # the operation at fault
    chain: Sequence[tuple[Step, Recipe]]  # up to the call that showed it
    status: int  # that this call gave then
    judged: bool = False  # the check came to a verdict this time


def rerun(bench: Bench, reruns: Sequence[Rerun]) -> Iterator[None]:
    """A check that compares several requests is run anew, since what it asks depends on what it sees."""
    checks = {one.check for one in reruns}
    reached = list(bench.reached())
    for creator in [step for step in reached if step.role is Role.CREATE] if checks & {*OF_WRITES} else ():
        yield from live(bench, creator)
    for lister in {one.step: None for one in reruns if one.check in OF_LISTS and one.step in reached}:
        yield from check_list(bench, lister)
    if "closed_to_others" in checks:
        yield from access.as_another_user(bench)
    if "needs_credentials" in checks:
        yield from access.without_credentials(bench)
    for one in sorted(reruns, key=lambda one: any(recipe.spoilt for _, recipe in one.chain)):
        if one.check in (*OF_WRITES, *OF_LISTS, *OF_ACCESS):
            inputs = ["", *(".".join(path) for _, path in one.chain[-1][1].edits)]
            one.judged = any((one.check, one.step.operation, name) in bench.checked for name in inputs)
        else:
            _walk(bench, one)
            yield


def _walk(bench: Bench, one: Rerun) -> None:
    made: list[Instance] = []
    attempt = None
    for step, recipe in one.chain:
        if step.phase in (Phase.WIPE, Phase.SESSION_END) or (step.phase is Phase.AUTH and not recipe.spoilt):
            attempt = None  # The run sends these itself, each in its own phase.
            continue
        target = bench.search.targets(step, near=made)[0]
        attempt = (
            Negative(bench).send(step, target, recipe) if recipe.spoilt else bench.send(step, target, recipe)
        )
        made += [attempt.made] if attempt and attempt.made else []
    if attempt and attempt.exchange:
        # A 404 or a refusal of the credentials means that the request never got as far as it did then.
        status = attempt.exchange.status
        spoilt = attempt.draft.recipe.spoilt
        astray = status in (401, 403, 404) and not (spoilt and spoilt[0][0] == "path")
        crashed = not 0 < one.status < 500
        one.judged = status == one.status or attempt.ok or bool((crashed or spoilt) and status and not astray)
