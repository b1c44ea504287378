"""The different refusals that an operation has given, each a place from which to look further."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from assay.api.explore.variations import variations
from assay.api.http.error_parser import ErrorMessage
from assay.api.plan import Step
from assay.api.state.addressing import Target
from assay.api.state.progress import Attempt
from assay.api.templates import Template

COST_OF_AN_EXTRA = 4  # tries; the more a request carries, the likelier that it was refused for just that
FRUITLESS_TRIES = 5  # after which an answer that is not about the request's content is taken as final

_NOT_ABOUT_CONTENT = (401, 403, 404, 405)


@dataclass
class _Lead:
    target: Target
    templates: Iterator[Template]
    cost: int
    last_cost: float


class Leads:
    def __init__(self, step: Step) -> None:
        self._step = step
        self._open: dict[str, _Lead] = {}
        self._seen: set[str] = set()

    def add(self, attempt: Attempt, target: Target, messages: Sequence[ErrorMessage]) -> None:
        """A refusal that no repair answers."""
        assert attempt.exchange
        draft, status = attempt.draft, attempt.exchange.status
        news = gist(attempt, messages)
        extras = sum(
            not s.required and not draft.template.edit(slot).demanded for slot, s in draft.sent.items()
        )
        cost = COST_OF_AN_EXTRA * extras
        if news not in self._seen:
            self._seen.add(news)
            last_cost = cost + FRUITLESS_TRIES if status in _NOT_ABOUT_CONTENT else float("inf")
            self._open[news] = _Lead(target, variations(self._step, draft, messages), cost, last_cost)

    def next(self) -> tuple[Target, Template] | None:
        """A variation of the request that has had the fewest so far."""
        while self._open:
            news, lead = min(reversed(self._open.items()), key=lambda entry: entry[1].cost)
            lead.cost += 1
            alive = all(instance is None or instance.usable for instance in lead.target)
            if alive and lead.cost <= lead.last_cost and (template := next(lead.templates, None)):
                return lead.target, template
            del self._open[news]
        return None


def gist(attempt: Attempt, messages: Sequence[ErrorMessage]) -> str:
    """An answer without what it quotes of the request, so that another value refused alike is no news."""
    assert attempt.exchange
    return f"{attempt.exchange.status} {[_unquoted(message, attempt) for message in messages]}"


def _unquoted(message: ErrorMessage, attempt: Attempt) -> str:
    text = message.text
    for sent in attempt.draft.sent.values():
        text = text.replace(sent.value, "") if isinstance(sent.value, str) and sent.value else text
    return ".".join(message.where) + re.sub(r"\w*\d\w*|assay\w+|\W", "", text.lower())[:60]
