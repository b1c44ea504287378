"""Valid values for the inputs of a request that works, and which of them the server takes together."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from assay.api.checks.context import Context, NotRun
from assay.api.checks.views import SELECTING_INPUTS, SORT_INPUTS, Page, View
from assay.api.generate.inclusion import far_reaching, harmless_switch
from assay.api.generate.suppliers import may_be_an_id
from assay.api.generate.values import bounds, fits
from assay.api.http.error_parser import parse_errors
from assay.api.oracles.formats import moment
from assay.api.oracles.predicates import is_number
from assay.api.plan import Input, Role, Step
from assay.api.plan.fields import PROSE, is_id, is_name, last_word
from assay.api.plan.inputs import element, fields_of
from assay.api.plan.words import split, squash
from assay.api.state.addressing import Target
from assay.api.state.progress import Attempt, Draft
from assay.api.templates import Slot, Template

CANDIDATES = 3  # for an input that lists no values
FREE_KEY = "note"  # that is put into an object whose schema lists none
STATES = ("state", "status")
MAX_LISTED = 40  # values of one enum
MAX_SIFTING = 60  # requests to find what one group of inputs is refused for

_AMOUNTS = (35, 9, 100, 12)  # in another order as text
_NON_ASCII = "việt 日本"
_DAYS_LATER = (40, 2, 300, 11)


@dataclass(frozen=True, eq=False)
class Setting:
    """One input with one valid value."""

    item: Input
    value: Any  # as it was drafted: names in it are fresh in each request
    choice: int | None = None  # which of the input's candidates; None if the value is given as it is
    refers: bool = False  # to another resource

    @property
    def slot(self) -> Slot:
        return self.item.location, self.item.path


Choices = dict[Input, list[Setting]]


def applied(template: Template, settings: Iterable[Setting]) -> Template:
    """Each is applied to just the edits that concern it, since a template is copied for each change."""
    edits = dict(template.edits)
    for one in settings:
        location, path = one.slot
        holders = [(location, path[:end]) for end in range(1, len(path) + 1)]
        part = Template(edits={slot: edits[slot] for slot in holders if slot in edits})
        if one.choice is None:
            edits |= part.with_value(one.slot, one.value).edits
        else:
            edits |= part.including(one.slot).edited(one.slot, choice=one.choice).edits
    return replace(template, edits=edits)


def hinders(one: Setting) -> bool:
    """It may put the resource out of use, and so hide what becomes of other fields."""
    is_switch = one.item.schema.type == "boolean"
    is_state = last_word(one.item.leaf) in STATES
    return is_state or (is_switch and not harmless_switch(one.item.leaf, one.item.schema))


def leaf_inputs(context: Context, step: Step) -> list[Input]:
    """The inputs that hold a value rather than other inputs, and may be set on this server."""
    holders = {(item.location, item.path[:-1]) for item in step.fields}
    pins = context.options.pins(step.operation)
    return [
        item
        for item in step.fields
        if (item.location in ("query", "body") or (item.location == "header" and item.schema.enum))
        and item.path
        and (item.location, item.path) not in holders
        and item.name not in pins
        and not (step.subject and item is step.subject.input)
        and not (context.options.guards(step) and any(map(far_reaching, item.path)))
    ]


def choices(
    context: Context,
    step: Step,
    target: Target,
    inputs: Sequence[Input],
    base: Template | None = None,
    candidates: int = CANDIDATES,
) -> Choices:
    """For each input its valid values, the likeliest first. An input that has none is left out."""
    found: Choices = {item: [] for item in inputs}
    base, listed = (
        base or context.template(step),
        {item: _given_values(context, step, item) for item in inputs},
    )
    for choice in range(candidates):
        wanted = [item for item in inputs if not (listed[item] and found[item])]
        template = applied(base, (Setting(item, None, choice) for item in wanted))
        if not wanted or not (draft := context.draft(step, target, template)):
            continue
        for item in wanted:
            setting = _drafted(step, draft, item, choice)
            if setting and all(setting.value != other.value for other in found[item]):
                found[item].append(setting)
    for item, known in found.items():
        if known and listed[item]:
            known[:] = [Setting(item, value) for value in listed[item]]
        if known and step.role is not Role.READ and (pair := _two_items(context, item, known)):
            known.insert(0, pair)
        if known and step.role is not Role.READ and not known[0].refers and not item.schema.enum:
            _spread(context, step, item, known)
    return {item: known for item, known in found.items() if known}


def _spread(context: Context, step: Step, item: Input, known: list[Setting]) -> None:
    """Adds amounts and days to tell one order or filter from another, and a fraction or accent to lose."""
    schema, first = item.schema, known[0].value
    if schema.format in ("date", "date-time") and isinstance(first, str) and (start := moment(first)):
        days = (str(date.fromordinal(start.toordinal() + shift)) for shift in _DAYS_LATER)
        known[1:] = [Setting(item, day + first[len(day) :]) for day in days]
    elif _is_free_prose(context, item, first):
        if fits(text := f"{context.names.fresh()} {_NON_ASCII}", schema):
            known.insert(0, Setting(item, text))
    elif is_number(first) and not (context.options.guards(step) and may_be_an_id(item.leaf, schema)):
        low, unit = max(bounds(schema)[0], 0), schema.number("multipleOf")
        near = [*_AMOUNTS, *(int(low) + more for more in _AMOUNTS), *range(int(low) + 1, int(low) + 5)]
        fitting = dict.fromkeys(n for n in near if n != first and fits(n, schema) and not (unit and n % unit))
        known[1:1] = [Setting(item, amount) for amount in list(fitting)[: len(_AMOUNTS)]]
        if schema.type == "number" and not unit and fits(first + 0.25, schema):
            known.insert(0, Setting(item, first + 0.25))


def _is_free_prose(context: Context, item: Input, drafted: Any) -> bool:
    is_plain_word = isinstance(drafted, str) and drafted.isalpha() and context.names.marks(drafted)
    return is_plain_word and last_word(item.leaf) in PROSE and not is_name(item.leaf)


def _two_items(context: Context, item: Input, known: Sequence[Setting]) -> Setting | None:
    """A list of one does not show that only its first item is kept."""
    schema = item.schema
    if schema.type != "array" or known[0].refers or (schema.number("maxItems") or 2) < 2:
        return None
    if element(schema).enum:
        items = element(schema).enum[:2]
    else:
        is_words = any(
            context.names.marks(word) and str(word).isalpha()
            for one in known
            if isinstance(one.value, list)
            for word in one.value
        )
        items = [context.names.fresh(element(schema).number("maxLength")) for _ in range(2 * is_words)]
    return Setting(item, items) if len(items) == 2 else None


def _drafted(step: Step, draft: Draft, item: Input, choice: int) -> Setting | None:
    slot = item.location, item.path
    sent, binding = draft.sent.get(slot), step.bindings.get(slot)
    if not sent or (item.schema.node.value and not sent.schema.node.value):
        return None  # It belongs to another variant of a oneOf.
    refers = not element(item.schema).enum and (bool(binding) or is_id(item.leaf))
    # The server is right to refuse or to drop a reference to nothing.
    if refers and step.role is not Role.READ and isinstance(sent.origin, tuple):
        return None
    # The candidates of an update begin with what the resource holds, and so move along as it changes.
    is_amount = type(sent.value) in (int, float) and not refers and not _is_quoted(item)
    return Setting(item, sent.value, None if is_amount else choice, refers)


def _is_quoted(item: Input) -> bool:
    """An update gives it to say which state of the resource it has seen."""
    return last_word(item.leaf) in ("version", "revision")


def _given_values(context: Context, step: Step, item: Input) -> list[Any]:
    schema = element(item.schema)
    values = schema.enum[:MAX_LISTED] or ([True, False] if schema.type == "boolean" else [])
    is_free_form = schema.type == "object" and not fields_of(schema) and not schema.examples
    if is_free_form and (schema.additional is None or schema.additional.type in (None, "string")):
        values = [{FREE_KEY: context.names.fresh()} for _ in range(2)] * (
            schema.get("additionalProperties") is not False
        )
    if not values and schema.type == "string" and squash(item.leaf) in (*SELECTING_INPUTS, *SORT_INPUTS):
        values = _field_names(context, step) if step.role is Role.READ else []
    return [[value] for value in values] if item.schema.type == "array" else values


def _field_names(context: Context, step: Step) -> list[Any]:
    """Of the records that it gives, the id first."""
    known = context.progress[step].success
    exchange = known.exchange if known else None
    page, view = Page.of(exchange, step.noun) if step.lists else None, View.of(exchange, step.noun)
    record = page.items[0] if page and page.items else view.record if view and not page else {}
    return sorted(record, key=lambda name: (not is_id(name), len(name)))[:CANDIDATES]


class Sifter:
    """Sends inputs together, and halves a group that is refused until it is known which are to blame."""

    def __init__(self, send: Callable[[list[Setting]], Attempt | None], options: Choices) -> None:
        """`send` gives None for a request that is withheld. With no setting, it sends the one that worked."""
        self._send, self._options = send, options
        self._controlled, self._left = False, 0
        self.refused: set[Setting] = set()

    def sift(self, group: Sequence[Setting]) -> list[Setting]:
        """Those that were accepted, or another value of the same input in their place. Raises NotRun."""
        self._left = MAX_SIFTING
        return self._sift([one for one in group if one not in self.refused])

    def _sift(self, group: list[Setting]) -> list[Setting]:
        if not group or self._left <= 0:
            return []
        attempt = self._send(group)
        if attempt and attempt.ok:
            return group
        self._left -= attempt is not None
        blamed = _blamed(attempt, group) if attempt else []
        if attempt and not blamed:
            self._control()
        if len(group) == 1:
            return self._sift(self._instead(group[0]))
        first = blamed if 0 < len(blamed) < len(group) else group[: len(group) // 2]
        return self._sift(first) + self._sift([one for one in group if one not in first])

    def _instead(self, refused: Setting) -> list[Setting]:
        self.refused.add(refused)
        known = self._options.get(refused.item, [])
        untried = [one for one in known if one not in self.refused]
        return untried[:1] if len(known) - len(untried) < 2 else []

    def _control(self) -> None:
        """Nothing is learnt by halving if the request fails with none of the inputs."""
        if not self._controlled:
            self._controlled, plain = True, self._send([])
            if plain and not plain.ok:
                raise NotRun("the request that had worked is refused now")


def _blamed(attempt: Attempt, group: Sequence[Setting]) -> list[Setting]:
    """The settings that the server's answer names."""
    said = parse_errors(attempt.exchange) if attempt.exchange and attempt.exchange.status < 500 else []
    places = [".".join(("", *message.where, "")) for message in said if message.where]
    words = {squash(word) for message in said if not message.where for word in message.text.split()}
    return [
        one
        for one in group
        if any(f".{one.item.name}." in place for place in places)
        or (squash(one.item.leaf) in words and len(split(one.item.leaf)) > 1)
    ]
