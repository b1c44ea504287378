"""The order of the probes, and how they share what is left of the budget."""

import math
from collections.abc import Callable, Iterator

from assay.api.oracles.probes import access
from assay.api.oracles.probes.bench import Bench
from assay.api.oracles.probes.lifecycle import live
from assay.api.oracles.probes.lists import check_list
from assay.api.oracles.probes.negative import Negative
from assay.api.plan import Role, Step
from assay.api.run.runner import Stage

FIRST_LOOK = "sending extreme values to reads"  # cheap, so even a short run has some


def usual_requests(operations: int) -> int:
    """With no --max-requests, the probes stop in time for the whole run to stay within this many."""
    return max(2000 + 2 * operations, 6 * operations)


def probe(bench: Bench) -> Iterator[Stage | None]:
    """Each stage may spend its share of what is left. Spoilt writes taint things, so they go last."""
    driver = bench.driver
    creators = [step for step in bench.reached() if step.role is Role.CREATE]
    listers = [step for step in bench.reached() if step.lists]
    listers.sort(key=lambda step: not driver.resources.creators(step))
    negative = Negative(bench)
    stages = (
        (FIRST_LOOK, 0.15, negative.run(first_reads=True)),
        ("checking that writes read back", 0.3, _each(bench, live, creators)),
        ("checking lists", 0.3, _each(bench, check_list, listers)),
        ("checking access as a second user", 0.15, access.as_another_user(bench)),
        ("checking access with no credentials", 0.3, access.without_credentials(bench)),
        ("sending invalid and extreme values", 1.0, negative.run()),
    )
    most = driver.options.max_requests or usual_requests(len(bench.runner.steps))
    for name, share, work in stages:
        budget = driver.budget
        bench.last_request = most - (1 - share) * max(0, most - budget.requests - budget.owed - bench.reserve)
        bench.last_second = (
            budget.elapsed + share * budget.seconds_left if driver.options.max_time else math.inf
        )
        if bench.open:
            yield Stage(name)
            yield from work
        if not bench.open and name != FIRST_LOOK:
            bench.cut_short.append(name)


def _each(bench: Bench, check: Callable[[Bench, Step], Iterator[None]], steps: list[Step]) -> Iterator[None]:
    for step in steps:
        if bench.open:
            yield from check(bench, step)
