"""Learning a dependency that the spec hides, from an error such as "Block document 7 not found"."""

import re
from collections.abc import Sequence

from assay.api.http.error_parser import ErrorMessage
from assay.api.plan import Binding, Input, Step
from assay.api.plan.fields import is_id
from assay.api.plan.inputs import element
from assay.api.plan.routes import shared_length
from assay.api.plan.words import canonical, split
from assay.api.state.addressing import supplying_fields
from assay.api.state.progress import Draft
from assay.api.state.resources import Resources, creates, kind_of
from assay.api.state.store import Store
from assay.api.templates import Template

NAMED = 0.8
GUESSED = 0.4  # too little for a counted id to be sent to a shared server
MAX_KINDS = 8

_ABSENT = re.compile(
    r"not (?:be )?found|n[o']t (?:find|exist)|no such|non-?existent|unknown (?!field|param|key|prop)"
    r"|\bno (?:\w+ ){1,3}(?:with|found|matches)\b|unable to (?:find|locate)",
    re.IGNORECASE,
)


class Rebinder:
    def __init__(self, resources: Resources, store: Store) -> None:
        self._creators, self._store = [step for step in resources.steps if creates(step)], store

    def rebind(
        self, step: Step, template: Template, draft: Draft, messages: Sequence[ErrorMessage]
    ) -> Template | None:
        """None unless the error says that an input refers to nothing, and a source is left to try for it."""
        changed = template
        for message in messages:
            item = _blamed(step, draft, message) if says_absent(message.text) else None
            if item and (binding := self._next_source(step, item, template, message)):
                changed = changed.edited((item.location, item.path), binding=binding, choice=0, include=True)
        return changed if changed != template else None

    def _next_source(
        self, step: Step, item: Input, template: Template, message: ErrorMessage
    ) -> Binding | None:
        slot = item.location, item.path
        planned, tried = step.bindings.get(slot), template.edit(slot).binding
        named = [s.operation for s in self._named_in(message.text, step) if s is not step]
        if named and not tried and not (planned and planned.producer in named):
            return Binding(item, named[0], "", "error", NAMED, message.text, named[1:])
        if named or (planned and planned.confidence >= NAMED) or not message.where:
            return None
        # The server does not say what is missing, so each kind whose key would fit is tried in turn.
        fitting = [
            creator.operation
            for creator in self._creators
            if creator is not step
            for instance in list(self._store.of([creator.operation]))[:1]
            if supplying_fields(None, "id", element(item.schema), instance)
        ][::-1][:MAX_KINDS]
        rest = (
            fitting[fitting.index(tried.producer) + 1 :] if tried and tried.producer in fitting else fitting
        )
        return Binding(item, rest[0], "", "error", GUESSED, message.text) if rest else None

    def _named_in(self, text: str, asker: Step) -> list[Step]:
        """The creators of the longest kind that the text mentions, the nearest first."""
        words = canonical(split(text[:200]))
        runs = {words[at : at + size] for size in (1, 2, 3) for at in range(len(words))}
        found = [step for step in self._creators if kind_of(step) in runs]
        longest = max(map(kind_of, found), key=len, default=None)
        found = [step for step in found if kind_of(step) == longest]
        return sorted(found, key=lambda step: -shared_length(step.shape, asker.shape))


def says_absent(text: str) -> bool:
    return bool(_ABSENT.search(text))


def _blamed(step: Step, draft: Draft, message: ErrorMessage) -> Input | None:
    sent = [
        (i, draft.sent[i.location, i.path])
        for i in step.fields
        if i.location != "path" and (i.location, i.path) in draft.sent
    ]
    named = [i for i, _ in sent if message.where[-1:] == (i.leaf,)]
    quoted = [i for i, s in sent if len(str(s.value)) > 7 and str(s.value).strip("[]'") in message.text]
    guessed = [i for i, s in sent if is_id(i.leaf) and isinstance(s.origin, tuple)]
    inputs = named or quoted or guessed
    return inputs[0] if len(inputs) == 1 else None
