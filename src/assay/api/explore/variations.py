"""Changes to a refused request, for when the server's answer does not say what to change."""

from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest

from assay.api.generate import samples
from assay.api.generate.inclusion import far_reaching
from assay.api.generate.rebinding import says_absent
from assay.api.generate.repair import mentioned
from assay.api.http.error_parser import ErrorMessage
from assay.api.plan import Input, Role, Step
from assay.api.plan.fields import PROSE, is_id, last_word
from assay.api.plan.words import canonical, split
from assay.api.state.progress import Draft
from assay.api.templates import Slot, Template


def variations(step: Step, draft: Draft, messages: Sequence[ErrorMessage]) -> Iterator[Template]:
    """The likeliest first, taking turns among the kinds of change."""
    blamed = mentioned(step, draft, messages)
    # A number that "does not exist" is an id, and a smaller one would be somebody's.
    absent = step.role is not Role.READ and any(says_absent(message.text) for message in messages)
    free = [slot for slot, sent in draft.sent.items() if not (absent and type(sent.value) is int)]
    kinds = _other_values(draft, free, blamed), _additions(step, draft, messages), _reshapings(draft, blamed)
    return filter(None, chain.from_iterable(zip_longest(*kinds)))


def _other_values(draft: Draft, free: Sequence[Slot], blamed: Sequence[Slot]) -> Iterator[Template]:
    others = [s for s in free if s not in blamed and last_word("".join(s[1][-1:])) not in PROSE]
    yield from _next_values(draft, [slot for slot in blamed if slot in free])
    yield from _next_values(draft, others)


def _next_values(draft: Draft, slots: Sequence[Slot]) -> Iterator[Template]:
    for step in range(1, max((draft.sent[slot].options for slot in slots), default=0)):
        for slot in slots:
            if step < (options := draft.sent[slot].options):
                yield draft.template.edited(slot, choice=(draft.template.edit(slot).choice + step) % options)


def _additions(step: Step, draft: Draft, messages: Sequence[ErrorMessage]) -> Iterator[Template]:
    """One optional input at a time: the spec may omit that one is required, or that two conflict."""
    said = {word for message in messages for word in canonical(split(message.text)) if len(word) > 3}

    def promise(item: Input) -> tuple[bool, bool, bool, int]:
        slot = item.location, item.path
        known = slot in step.bindings or samples.kinds_of(item.leaf, item.schema.format, item.description)
        shared = len(said.intersection(canonical(split(item.description[:200]))))
        return said.isdisjoint(canonical(split(item.leaf))), item.schema.type == "boolean", not known, -shared

    for item in sorted((item for item in step.fields if _can_add(step, draft, item)), key=promise):
        slot = item.location, item.path
        is_switch = item.schema.type == "boolean"
        yield draft.template.with_value(slot, True) if is_switch else draft.template.including(slot)


def _can_add(step: Step, draft: Draft, item: Input) -> bool:
    inside_sent = len(item.path) == 1 or (item.location, item.path[:-1]) in draft.sent
    harmless = step.role is Role.READ or not far_reaching(item.leaf)
    is_new = (item.location, item.path) not in draft.sent and item.location in ("body", "query")
    return (
        bool(item.path) and is_new and inside_sent and harmless and item.schema.get("deprecated") is not True
    )


def _reshapings(draft: Draft, blamed: Sequence[Slot]) -> Iterator[Template]:
    """A free-form object filled, a list emptied, or an optional input left out."""
    template = draft.template
    for slot, sent in sorted(draft.sent.items(), key=lambda entry: entry[0] not in blamed):
        edit = template.edit(slot)
        if sent.value == {} and not sent.schema.properties:
            yield template.edited(slot, rules={**edit.rules, "minProperties": 1})
        elif isinstance(sent.value, list) and sent.value and not (slot[1] and is_id(slot[1][-1])):
            yield template.edited(slot, rules={**edit.rules, "maxItems": 0})
        if slot[1] and not sent.required and not edit.demanded:
            yield template.edited(slot, include=False)
