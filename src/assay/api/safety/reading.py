"""Whether one request of an operation that reads may change what it reads, or make it."""

from typing import Any

from assay.api.plan import Step
from assay.api.plan.fields import last_word
from assay.api.plan.words import squash
from assay.api.safety import words
from assay.api.safety.effects import described_fields, read_mark_in
from assay.api.safety.reach import acts_in_a_read, may_mark_rows
from assay.api.safety.references import References
from assay.api.safety.rows import field_name, is_read_mark, is_read_state
from assay.api.safety.rules import Refusal, Rule
from assay.api.safety.verdicts import Verdicts
from assay.api.safety.wire import Outgoing
from assay.api.state.learning import identity
from assay.api.state.resources import at_item, key_binding
from assay.api.state.store import Instance
from assay.api.templates import Slot

SURE = 0.9  # the confidence from which an input is taken for a key of the bound kind


class Reading:
    def __init__(self, verdicts: Verdicts, references: References) -> None:
        self._verdicts, self._references = verdicts, references

    def refusal(self, outgoing: Outgoing, *, is_nested: bool) -> Refusal | None:
        """`is_nested`: what it reads lies inside a resource of the run's."""
        if not is_nested and (mark := self._used_up(outgoing)):
            why = f"`{mark}` suggests that reading this existing row may change it"
            return Refusal(Rule.ACTING_READ, why=why)
        if not is_nested and self._guesses_at_a_withheld_kind(outgoing):
            return Refusal(Rule.ACTING_READ, why="the server may make what a made-up key names")
        values, subject = (*outgoing.unpinned, *outgoing.on_by_default), outgoing.draft.subject
        if acting := self._guessed_keys(outgoing) or [v.slot for v in values if acts_in_a_read(v)]:
            return Refusal(Rule.ACTING_READ, acting)
        is_own = is_nested or _is_made_by_the_run(subject)
        on = [] if is_own else [value.slot for value in values if may_mark_rows(value, outgoing.step)]
        return Refusal(Rule.ACTING_READ, on, instead=dict.fromkeys(on, False)) if on else None

    def _guesses_at_a_withheld_kind(self, outgoing: Outgoing) -> bool:
        """Some servers make a resource when it is first read, and the run may not make these."""
        pick = next(reversed(outgoing.draft.picks), None)
        binding = key_binding(outgoing.step, pick.key) if pick else None
        return bool(
            binding and binding.input.name not in outgoing.pins and not self._verdicts.can_supply(binding)
        )

    def _guessed_keys(self, outgoing: Outgoing) -> list[Slot]:
        bound = ((value.slot, outgoing.step.bindings.get(value.slot)) for value in outgoing.unpinned)
        return [slot for slot, b in bound if b and b.confidence >= SURE and not self._verdicts.can_supply(b)]

    def _used_up(self, outgoing: Outgoing) -> str | None:
        """The field in which others' rows of its kind say whether they were read, or may be."""
        step, pick = outgoing.step, next(reversed(outgoing.draft.picks), None)
        if not pick or step.lists or _is_made_by_the_run(pick.instance):
            return None
        binding = key_binding(step, pick.key)
        rows = (
            [pick.instance]
            if pick.instance
            else self._references.listed_by(binding.sources if binding else ())
        )
        marks = (n for row in rows for n, v in _fields(row).items() if is_read_mark(n) or is_read_state(n, v))
        # A key that is made up may be that of a listed row.
        key = str(outgoing.draft.request.parameters.get(("path", outgoing.last_key_name)))
        row = pick.instance or next((one for one in rows if str(identity(one.fields, one.kind)) == key), None)
        return next(marks, None) or read_mark_in(step) or (self._unusual_field(step, row) if row else None)

    def _unusual_field(self, step: Step, row: Instance) -> str | None:
        """One in which it differs from a plainer row of its list, which could be read in its place."""
        lister = self._verdicts.resources.step_of[row.source]
        switches, descriptions = self._switches(lister), self._verdicts.descriptions
        kept, first = (
            (descriptions.kept(lister), self._first_states(lister)) if at_item(step) else (set(), {})
        )

        def is_unusual(name: str, value: Any) -> bool:
            """Its maker has turned it on, or the server has yet to fill it in, as a read might."""
            is_untouched = not value or str(value).lower() in words.UNTOUCHED_STATES
            is_waiting = (is_untouched and field_name((name,), ()) in kept) or first.get(name, ...) == value
            return is_waiting or (name in switches and value is True)

        def unusual(one: Instance) -> set[str]:
            return {name for name, value in _fields(one).items() if is_unusual(name, value)}

        own = unusual(row)
        others = map(unusual, self._references.listed_by([row.source]) if own else ())
        return next((min(own - fewer) for fewer in others if fewer < own), None)

    def _switches(self, lister: Step) -> set[str]:
        """Those that are off unless a create turns them on."""
        inputs = (
            i for one in self._verdicts.resources.creators(lister) for i in one.fields if len(i.path) == 1
        )
        return {i.leaf for i in inputs if i.schema.type == "boolean" and i.schema.get("default") is not True}

    def _first_states(self, lister: Step) -> dict[str, Any]:
        settable = self._verdicts.descriptions.settable(lister)
        labels = ((n, field) for n, field in described_fields(lister) if last_word(n) not in words.OWN_TEXTS)
        return {name: field.enum[0] for name, field in labels if field.enum and squash(name) not in settable}


def _is_made_by_the_run(instance: Instance | None) -> bool:
    """Or this read is to prove that."""
    return bool(instance and (instance.owned or instance.template))


def _fields(row: Instance) -> dict[str, Any]:
    return row.body if isinstance(row.body, dict) else {}
