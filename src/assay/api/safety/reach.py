"""Whether one input makes a request do more than store or show its own resource."""

import re
from dataclasses import dataclass

from assay.api.generate.inclusion import far_reaching
from assay.api.plan import Step
from assay.api.plan.fields import PROSE, last_word
from assay.api.plan.words import Words, singular, split
from assay.api.safety import wording, words
from assay.api.safety.effects import Effect
from assay.api.safety.prose import Topic, effects_of_input
from assay.api.safety.rows import field_name, is_position_name
from assay.api.safety.wire import Value
from assay.api.state.names import Names
from assay.api.state.resources import at_item
from assay.deferred import regex

_FAR_SWITCHES = words.IRREVERSIBLE | words.WRECKING - {"deletion"} | {"existing", "other"}
_FAR_CHOICES = words.IRREVERSIBLE_STATES | words.IRREVERSIBLE - {"book", "ship", "sms"}
_WITHOUT_IT = regex(
    r"\b(?:defaults? to|by default|omit\w*|(?:empty|blank|null) (?:means|for)"
    r"|(?:if|when|leave|left) (?:\w+ )?(?:empty|blank|null|out|absent|missing|unset)"
    r"|not (?:given|set|provided|specified|supplied))\b"
)
_TURNED_OFF = regex(r"\b(?:if|when|to) (?:false|off|disabled)\b")
_SURROGATE = regex("[\ud800-\udfff]")
_WRITING_STATEMENT = regex(
    r"\s*(?:mutation\b|(?:delete\s+from|drop|truncate|alter|insert\s+into)\s|update\s+\S+\s+set\s)",
    re.IGNORECASE,
)


def acts_in_a_read(value: Value) -> bool:
    verb, text = singular("".join(split(value.name)[:1])), str(value.value)
    if value.value is True:
        return verb in words.ACTING or wording.says_input_acts(value.description)
    if value.value is False:
        return _spares(value)
    is_deed = _selects(value, words.ACTING) or verb in words.ALWAYS_ACTING or _WRITING_STATEMENT.match(text)
    return bool(value.value and is_deed)


def may_mark_rows(value: Value, step: Step) -> bool:
    """In a read of others' rows, a switch that is on by default must be known only to shape the answer."""
    # What is no switch's value, a server may read as the default.
    if value.value is False or (value.value is not True and value.default is not True):
        return False
    said = words.words_of(value.name)
    is_unknown = value.default is True and at_item(step) and said.isdisjoint(words.SHOWING)
    return is_unknown or not said.isdisjoint(words.MARKING)


def _selects(value: Value, deeds: frozenset[str]) -> bool:
    """As `?action=delete` does."""
    return bool(words.words_of(value.name) & words.SELECTORS and words.words_of(str(value.value)) & deeds)


def _spares(value: Value) -> bool:
    """A switch that is on unless it is turned off, and holds the request back: `keep_existing`, `peek`."""
    said = {*split(value.name)[:1], "".join(split(value.name))}
    return value.default is True and not said.isdisjoint(words.SPARING | words.KEEPING)


def applies_to(value: Value, sentence: str) -> bool:
    """Whether a sentence about an input is about this value of it. None stands for leaving it out."""
    if _WITHOUT_IT.search(sentence):
        return value.value in (None, "", value.default)
    if isinstance(value.value, bool):
        return value.value != (_spares(value) or bool(_TURNED_OFF.search(sentence)))
    choices = value.input.schema.enum if value.input else ()
    named = [choice for choice in choices if re.search(rf"\b{re.escape(str(choice).lower())}\b", sentence)]
    # What no choice allows, a server may read as its default.
    return value.value is not None and (value.value in named or not named or value.value not in choices)


@dataclass(frozen=True)
class Reach:
    """Of the inputs of one write."""

    effect: Effect
    names: Names
    among_others: bool  # the resource that it sets has siblings that are not the run's
    kind: Words
    topic: Topic
    stored: frozenset[str]  # the fields that such a resource is documented to hold

    def is_far(self, value: Value) -> bool:
        if isinstance(value.value, str) and _SURROGATE.search(value.value):
            return True  # Once stored, it can break every list that holds the row.
        if (
            self.among_others
            and "\0" in str(value.value)
            and last_word(value.name) not in PROSE | {"name", "title"}
        ):
            return True  # What the server derives from it may be cut there, and not be found again.
        if self.names.marks(value.value):
            return False
        if self._widens_a_delete(value) or self._is_far_by_name(value):
            return True
        rules = (self._is_a_selector, self._is_an_instruction, self._takes_a_slot)
        return self.among_others and any(rule(value) for rule in rules)

    def _widens_a_delete(self, value: Value) -> bool:
        """A delete needs only its key, and whatever else it takes makes it do more."""
        is_choice = value.value is True or (value.is_listed and bool(value.value))
        return self.effect is Effect.DELETE and not value.is_required and is_choice and not _spares(value)

    def _is_far_by_name(self, value: Value) -> bool:
        if _spares(value):
            return value.value is not True
        if value.is_on:
            return far_reaching(value.name) or bool(words.words_of(value.name) & _FAR_SWITCHES)
        if not isinstance(value.value, str):
            return False
        if value.is_listed:
            return bool(words.words_of(value.value) & _FAR_CHOICES)
        return _selects(value, words.WRECKING) or _WRITING_STATEMENT.match(value.value) is not None

    def _is_a_selector(self, value: Value) -> bool:
        """A prefix or a pattern without the token may match others' rows, and an empty one matches all."""
        is_text = isinstance(value.value, str) and not value.is_listed
        return is_text and last_word(value.name) in words.SELECTING_FIELDS

    def _is_an_instruction(self, value: Value) -> bool:
        """An optional input that the resource does not hold is no data: it tells the server to do something.

        It stays at its default, unless its description speaks of this resource alone.
        """
        is_place = type(value.value) is int and is_position_name(value.name)
        is_choice = isinstance(value.value, bool) or value.is_listed or is_place
        is_default = value.value == value.default or (value.value is False and value.default is None)
        if not (is_choice and value.input and self.stored) or value.is_required or is_default:
            return False
        name = field_name(value.slot[1], self.kind)
        is_stored = any(
            other in (name, f"is_{name}") or name.startswith(f"{other}.") for other in self.stored
        )
        is_turned_off = value.value is False and self._is_far_when_on(value)
        is_local = not is_place and wording.says_input_is_local(value.description, "".join(self.kind[-1:]))
        return not (is_stored or is_turned_off or is_local)

    def _is_far_when_on(self, value: Value) -> bool:
        is_said_to_be = bool(effects_of_input(value.description, self.topic))
        return is_said_to_be or self.is_far(Value(value.slot, True, value.input))

    def _takes_a_slot(self, value: Value) -> bool:
        if value.is_on:
            return not words.SLOTS.isdisjoint(words.words_of(value.name))
        is_choice = value.is_listed and isinstance(value.value, str)
        said = words.words_of(value.value) if is_choice else frozenset()
        # In a create or an update the rows themselves show whether only one may hold it.
        unchecked = words.SLOTS if self.effect is Effect.ACTION else frozenset()
        return bool(said & (words.PRIVILEGES | words.WRECKING | unchecked))
