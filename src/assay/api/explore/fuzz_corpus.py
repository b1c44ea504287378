"""Steering a fuzzer: requests that got an answer not seen before are kept, and their operations favoured."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from random import Random
from typing import Any

from assay.api.http.error_parser import summarise
from assay.api.http.exchange import Exchange
from assay.api.plan import Step
from assay.api.templates import Template

MAX_KEPT = 24  # templates of one operation
REWARD = 4.0
DECAY = 0.8
FLOOR = 0.2  # so that no operation is ever given up

_PARTICULARS = re.compile(r"""(["'`]).*?\1|\S*[^A-Za-z\s.,:]\S*|\S*assay\S*""")


class Corpus:
    def __init__(self) -> None:
        self._seen: set[Hashable] = set()
        self._kept: dict[Step, list[Template]] = defaultdict(list)
        self._energy: dict[Step, float] = defaultdict(lambda: 1.0)

    def note(self, step: Step, template: Template, exchange: Exchange) -> bool:
        """Whether the answer is of a new kind."""
        kind = step, exchange.status, _outline(exchange.json, 3) if exchange.ok else _complaint(exchange)
        is_new = kind not in self._seen
        self._seen.add(kind)
        self._energy[step] = REWARD if is_new else max(FLOOR, DECAY * self._energy[step])
        if is_new and exchange.ok and not template.mutated:
            self._kept[step] = [*self._kept[step][1 - MAX_KEPT :], template]
        return is_new

    def step(self, steps: Sequence[Step], random: Random) -> Step:
        return random.choices(steps, [self._energy[step] for step in steps])[0]

    def template(self, step: Step, plain: Template, random: Random) -> Template:
        kept = self._kept[step]
        return random.choice(kept) if kept and random.random() < 0.6 else plain


def _complaint(exchange: Exchange) -> Hashable:
    return tuple(_PARTICULARS.sub("", summarise(exchange)[:200]).split()[:8])


def _outline(value: Any, depth: int) -> Hashable:
    """Its fields and their types, and which are empty or switched on."""
    if isinstance(value, list):
        return min(len(value), 2), _outline(value[0], depth - 1) if value and depth else None
    if isinstance(value, dict):
        named = [item for item in value.items() if "assay" not in item[0]][:60] if depth else ()
        return frozenset((name, _outline(item, depth - 1)) for name, item in named)
    return type(value).__name__, bool(value)
