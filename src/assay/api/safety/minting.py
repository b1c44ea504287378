"""Reads that make what they answer with, as a get-or-create does. Such a record is as old as the request."""

import math
from collections.abc import Iterator, Set
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from assay.api.http.exchange import Exchange
from assay.api.plan import Step
from assay.api.plan.records import listing
from assay.api.plan.roles import last_words
from assay.api.plan.words import Words, canonical
from assay.api.safety.rows import Flat, flatten
from assay.api.safety.siblings.table import EPOCH
from assay.api.safety.wire import Outgoing
from assay.api.state.resources import at_item

BIRTHS = ("created_at", "created", "created_on", "date_created", "creation_time", "create_time")
MAX_ROWS = 20  # of a list, that are looked at
MADE_BY_A_READ = "it was made at the moment of this read, so the read may have made it"


@dataclass(frozen=True)
class Minted:
    step: Step
    row: Flat
    born: float


class Minting:
    def __init__(self, kinds: Set[Words]) -> None:
        self._kinds = kinds
        self._found: dict[tuple[Step, str], Minted | None] = {}  # None: it is made up anew for each answer
        self._began = math.inf

    def note(self, outgoing: Outgoing, exchange: Exchange, *, has_written: bool) -> None:
        """Once the run writes, a list has new rows for other reasons."""
        step, self._began = outgoing.step, min(self._began, exchange.started)
        if not exchange.ok or b"reat" not in exchange.content or self._goes_with_its_parent(outgoing):
            return
        if step.lists and has_written and not self._has_made(step):
            return
        items = (
            (listing(exchange.json, step.noun) or ((), []))[1][:MAX_ROWS] if step.lists else [exchange.json]
        )
        for row in (flatten(item, step.noun) for item in items if isinstance(item, dict)):
            key, born = (
                (step, str(row.get("id"))),
                next(filter(None, map(_seconds, map(row.get, BIRTHS))), 0.0),
            )
            if earlier := self._found.get(key):
                self._found[key] = earlier if earlier.born == born else None
            elif (
                key not in self._found
                and not (step.lists and has_written)
                and self._is_new(outgoing, exchange, born)
            ):
                self._found[key] = Minted(step, row, born)

    def _goes_with_its_parent(self, outgoing: Outgoing) -> bool:
        """It is inside a resource of the run's, and of no kind that also stands by itself."""
        is_a_kind = canonical(last_words(outgoing.step.shape))[-1:] in self._kinds
        return _is_inside_own(outgoing) and not (at_item(outgoing.step) or is_a_kind)

    def _is_new(self, outgoing: Outgoing, exchange: Exchange, born: float) -> bool:
        """A time in whole seconds also fits what was made just before, as the run's own resources are."""
        is_own_item = at_item(outgoing.step) and _is_inside_own(outgoing)
        is_rough = born.is_integer() and not (outgoing.step.lists or is_own_item)
        earliest = max(self._began, math.floor(exchange.started)) if is_rough else exchange.started
        return earliest <= born <= exchange.started + exchange.seconds

    def _has_made(self, step: Step) -> bool:
        return any(one and one.step is step for one in self._found.values())

    def makes_more(self, step: Step) -> bool:
        """Another read may make another record. A list or a lone record is filled in only once."""
        return bool(step.keys) and not step.lists and self._has_made(step)

    def left(self, own_ids: Set[str]) -> Iterator[Minted]:
        return (one for (_, key), one in self._found.items() if one and key not in own_ids)


def _is_inside_own(outgoing: Outgoing) -> bool:
    return any(one.owned or one.template for one in outgoing.draft.parents)


def _seconds(value: Any) -> float | None:
    """Since the epoch. A number may count anything from seconds to nanoseconds."""
    if type(value) in (int, float) and EPOCH <= value < EPOCH * 10**10:
        return float(value / 1000 ** int(math.log(value / EPOCH, 1000)))
    with suppress(TypeError, ValueError, OverflowError):
        when = datetime.fromisoformat(value)
        return when.replace(tzinfo=when.tzinfo or UTC).timestamp()
    return None
