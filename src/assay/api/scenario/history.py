"""The writes of a run, by the resource that each names, so that a scenario can set the same state up."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import takewhile
from operator import eq

from assay.api.http.exchange import Exchange, Reference
from assay.api.http.references import map_leaves
from assay.api.oracles.faults import Fault
from assay.api.plan import Phase, Plan, Role


def premises(fault: Fault) -> list[Exchange]:
    """The exchanges that a verdict rests on, its own first."""
    named: list[Exchange] = []

    def note(value: object, _: object) -> None:
        if isinstance(value, Reference | Exchange):
            named.append(value.exchange if isinstance(value, Reference) else value)

    map_leaves(fault.expect.arguments, note)
    return list(dict.fromkeys([fault.exchange, *fault.earlier, *fault.together, *named]))


def closure(exchanges: Iterable[Exchange], given: Iterable[Exchange] = ()) -> list[Exchange]:
    """With all that they take values from, short of those `given`, in the order in which they were sent."""
    found = list(dict.fromkeys(exchanges))
    seen = {*found, *given}
    for exchange in found:
        for source in exchange.request.sources:
            if source.exchange not in seen:
                seen.add(source.exchange)
                found.append(source.exchange)
    return sorted(found, key=lambda exchange: exchange.number)


class History:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._writes: dict[object, list[Exchange]] = defaultdict(list)

    def note(self, exchange: Exchange) -> None:
        step = self._plan.step_of[exchange.operation]
        may_have_written = exchange.ok or exchange.status >= 500
        if may_have_written and step.role is not Role.READ and step.phase in (Phase.USE, Phase.DELETE):
            for subject in _subjects(exchange):
                self._writes[subject].append(exchange)

    def before(self, exchanges: list[Exchange], subject: Exchange) -> list[Exchange]:
        """Earlier writes on what these name: the last of each kind, those nearest to the subject first."""
        names = dict.fromkeys([*exchanges, *_subjects(subject)])
        writes = sorted(
            {w for name in names for w in self._writes.get(name, ()) if w.number < subject.number},
            key=lambda write: write.number,
        )
        last = {_kind(write): write for write in writes if write not in names}
        place = _segments(subject)

        def distance(write: Exchange) -> tuple[bool, int, bool, int]:
            shared = sum(takewhile(bool, map(eq, _segments(write), place)))
            return (
                write.is_mutated or not write.ok,
                -shared,
                write.request.method == "DELETE",
                -write.number,
            )

        return sorted(last.values(), key=distance)


def _subjects(exchange: Exchange) -> Iterator[object]:
    """The exchanges that made what it names. If its path names none of them, its part of the API too."""
    sources = exchange.request.sources
    yield from dict.fromkeys(source.exchange for source in sources)
    if not any(source.location == "path" for source in sources):
        yield tuple(_segments(exchange)[:1])


def _segments(exchange: Exchange) -> list[str]:
    return exchange.request.target.partition("?")[0].strip("/").split("/")


def _kind(write: Exchange) -> object:
    """A later write stands for an earlier one only if it sets the same fields."""
    template, body = write.request.template, write.request.body
    fields = frozenset(body) if isinstance(body, dict) else None
    return write.operation, write.request.target, fields, write.ok, template and template.mutated
