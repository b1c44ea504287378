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
    def __init__(self) -> None:
        self._found: dict[tuple[Step, str], Minted | None] = {}  # None: it is made up anew for each answer
        self._began = math.inf

    def note(self, outgoing: Outgoing, exchange: Exchange, *, has_written: bool) -> None:
        """Once the run writes, a list has new rows for other reasons."""
        step, self._began = outgoing.step, min(self._began, exchange.started)
        is_own = any(parent.owned or parent.template for parent in outgoing.draft.parents)
        if not exchange.ok or b"reat" not in exchange.content or (is_own and not at_item(step)):
            return
        if step.lists:
            items = [] if has_written else (listing(exchange.json, step.noun) or ((), []))[1][:MAX_ROWS]
        else:
            items = [exchange.json]
        for row in (flatten(item, step.noun) for item in items if isinstance(item, dict)):
            born = next(filter(None, (_seconds(row.get(name)) for name in BIRTHS)), 0.0)
            # A time in whole seconds also fits what was made just before.
            is_rough = born.is_integer() and not (is_own or step.lists)
            earliest = max(self._began, math.floor(exchange.started)) if is_rough else exchange.started
            if earliest <= born <= exchange.started + exchange.seconds:
                key, new = (step, str(row.get("id"))), Minted(step, row, born)
                earlier = self._found.get(key, new)
                self._found[key] = earlier if earlier and earlier.born == born else None

    def makes_more(self, step: Step) -> bool:
        """Another read may make another record. A list or a lone record is filled in only once."""
        return (
            bool(step.keys)
            and not step.lists
            and any(one and one.step is step for one in self._found.values())
        )

    def left(self, own_ids: Set[str]) -> Iterator[Minted]:
        return (one for (_, key), one in self._found.items() if one and key not in own_ids)


def _seconds(value: Any) -> float | None:
    """Since the epoch. A number may count anything from seconds to nanoseconds."""
    if type(value) in (int, float) and EPOCH <= value < EPOCH * 10**10:
        return float(value / 1000 ** int(math.log(value / EPOCH, 1000)))
    with suppress(TypeError, ValueError, OverflowError):
        when = datetime.fromisoformat(value)
        return when.replace(tzinfo=when.tzinfo or UTC).timestamp()
    return None
