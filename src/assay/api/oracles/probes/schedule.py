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

# With no --max-requests, the probes stop in time for the whole run to stay within the larger of these.
USUAL_REQUESTS = 3000
USUAL_PER_OPERATION = 7


def probe(bench: Bench) -> Iterator[Stage | None]:
    """Each stage may spend its share of what is left. Negative tests spoil things, so they go last."""
    driver = bench.driver
    creators = [step for step in bench.reached() if step.role is Role.CREATE]
    listers = [step for step in bench.reached() if step.lists]
    listers.sort(key=lambda step: not driver.resources.creators(step))
    stages = (
        ("checking that writes read back", 0.3, _each(bench, live, creators)),
        ("checking lists", 0.3, _each(bench, check_list, listers)),
        ("checking access as a second user", 0.15, access.as_another_user(bench)),
        ("checking access with no credentials", 0.3, access.without_credentials(bench)),
        ("sending invalid and extreme values", 1.0, Negative(bench).run()),
    )
    most = driver.options.max_requests or max(USUAL_REQUESTS, USUAL_PER_OPERATION * len(bench.runner.steps))
    for name, share, work in stages:
        budget = driver.budget
        bench.last_request = most - (1 - share) * max(0, most - budget.requests - budget.owed - bench.reserve)
        bench.last_second = (
            budget.elapsed + share * budget.seconds_left if driver.options.max_time else math.inf
        )
        if bench.open:
            yield Stage(name)
            yield from work
        if not bench.open and name not in bench.cut_short:
            bench.cut_short.append(name)


def _each(bench: Bench, check: Callable[[Bench, Step], Iterator[None]], steps: list[Step]) -> Iterator[None]:
    for step in steps:
        if bench.open:
            yield from check(bench, step)
