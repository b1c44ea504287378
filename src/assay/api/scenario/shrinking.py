"""The smallest scenario that still shows a failure: fewer steps first, then fewer inputs."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from assay.api.plan import Step
from assay.api.scenario.model import Pinned, Place, Scenario, ScenarioStep

T = TypeVar("T")


def fewest(items: Sequence[T], suffice: Callable[[list[T]], bool]) -> list[T]:
    """Delta debugging: drop them all, then halves, then quarters, as long as the rest suffice."""
    kept, size = list(items), len(items)
    while size and kept:
        start = 0
        while start < len(kept):
            rest = kept[:start] + kept[start + size :]
            if suffice(rest):
                kept = rest
            else:
                start += size
        size = min(size, len(kept)) // 2 if size < 3 or len(kept) < 3 else (min(size, len(kept)) + 1) // 2
    return kept


def without_steps(scenario: Scenario, optional: Sequence[int], shows: Callable[[Scenario], bool]) -> Scenario:
    required = set(range(len(scenario.steps))).difference(optional)

    def keeping(kept: list[int]) -> Scenario:
        return scenario.only(scenario.needed_by({*required, *kept}))

    return keeping(fewest(optional, lambda kept: shows(keeping(kept))))


def without_inputs(
    scenario: Scenario,
    step_of: Callable[[str], Step],
    depth: int,
    shows: Callable[[Scenario], bool],
    hooked: Callable[[str], Iterable[Place]] = lambda _: (),
) -> Scenario:
    """Drops inputs that are nested so deep. A step goes with the last link to it.

    Sound only for an expectation that any request must meet. What the user pinned or `hooked` stays, since
    it may say whose data a request is about.
    """
    steps = scenario.steps
    roots = set(range(len(steps))).difference(*(step.needs for step in steps))
    optional = [
        (n, place)
        for n, step in enumerate(steps)
        for place in _optional(step, step_of(step.operation), depth, hooked(step.operation))
    ]

    def keeping(kept: list[tuple[int, Place]]) -> Scenario:
        dropped = set(optional).difference(kept)
        smaller = Scenario(
            [
                replace(step, inputs=_pruned(step.inputs, (), {place for m, place in dropped if m == n}))
                for n, step in enumerate(steps)
            ]
        )
        return smaller.only(smaller.needed_by(roots))

    return keeping(fewest(optional, lambda kept: shows(keeping(kept))))


def _optional(played: ScenarioStep, step: Step, depth: int, hooked: Iterable[Place]) -> Iterator[Place]:
    required: set[Place] = {(item.location, *item.path) for item in step.fields if item.required}
    required |= {
        place[:end] for place in (*hooked, *_pinned(played.inputs)) for end in range(1, len(place) + 1)
    }
    mutated = (played.mutated[0][0], *played.mutated[0][1]) if played.mutated else ()
    level: list[tuple[Place, Any]] = [((at,), given) for at, given in played.inputs.items() if at != "path"]
    for _ in range(depth):
        level = [
            ((*place, k), v) for place, given in level if isinstance(given, Mapping) for k, v in given.items()
        ]
    return (place for place, _ in level if place not in required and place != mutated[: len(place)])


def _pinned(value: Any, place: Place = ()) -> Iterator[Place]:
    if isinstance(value, Pinned):
        yield place
    for key, item in value.items() if isinstance(value, Mapping) else ():
        yield from _pinned(item, (*place, key))


def _pruned(value: Any, place: Place, dropped: set[Place]) -> Any:
    if not isinstance(value, Mapping):
        return value
    kept = {k: _pruned(item, (*place, k), dropped) for k, item in value.items() if (*place, k) not in dropped}
    return kept if place else {key: item for key, item in kept.items() if item or key == "body"}
