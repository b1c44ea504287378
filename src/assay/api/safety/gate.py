"""What may be sent to a server that holds other people's data, as far as the request itself shows."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from assay.api.auth.session import Session
from assay.api.generate.inclusion import far_reaching
from assay.api.http.encoding import build_request
from assay.api.options import Options
from assay.api.plan import Role, Step
from assay.api.plan.fields import is_identity, is_name, last_word
from assay.api.plan.words import singular, split, squash
from assay.api.safety import wording, words
from assay.api.safety.references import References
from assay.api.safety.rows import field_name, is_key_name, plain
from assay.api.safety.rules import Refusal, Rule
from assay.api.safety.verdicts import READING_METHODS, Effect, Verdicts
from assay.api.safety.wire import Value, carried
from assay.api.state.addressing import Addresses, Pick
from assay.api.state.names import Names, reserved
from assay.api.state.progress import Draft
from assay.api.state.resources import at_item, key_binding
from assay.api.state.store import Account, Store
from assay.api.templates import Slot

_OVERRIDES = ("method", "xhttpmethod", "xhttpmethodoverride", "xmethodoverride")
_ADDRESSABLE = re.compile(r"[\w .:@+=,/~-]{1,200}", re.ASCII)
_FAR_SWITCHES = words.IRREVERSIBLE | words.WRECKING - {"deletion"} | {"existing", "other"}
_SURROGATE = re.compile("[\ud800-\udfff]")
_WRITING_STATEMENT = re.compile(
    r"\s*(?:mutation\b|(?:delete\s+from|drop|truncate|alter|insert\s+into)\s|update\s+\S+\s+set\s)",
    re.IGNORECASE,
)

# What breaks a rule: the inputs at fault, or True if no input is. Nothing, if the rule holds.
Breach = Sequence[Slot] | bool


@dataclass
class Outgoing:
    """One request, with what the rules ask about it."""

    step: Step
    draft: Draft
    effect: Effect
    account: Account | None
    own_account: bool  # it acts for an account that the run made
    allowed: bool  # the user has let its operation through
    pins: Mapping[str, Any]

    @cached_property
    def values(self) -> list[Value]:
        return carried(self.step, self.draft)

    @cached_property
    def unpinned(self) -> list[Value]:
        return [value for value in self.values if not self.is_pinned(value.slot)]

    def is_pinned(self, slot: Slot) -> bool:
        return any(".".join(slot[1][:end]) in self.pins for end in range(1, len(slot[1]) + 1))

    @property
    def writes(self) -> bool:
        return self.effect not in (Effect.READ, Effect.LOG_IN)

    @property
    def chooses_key(self) -> bool:
        """It puts something under a key that no resource has."""
        step, picks = self.step, self.draft.picks
        can_create = step.operation.method in ("PUT", "POST") and not step.links
        return at_item(step) and can_create and picks[-1].instance is None

    @property
    def creates(self) -> bool:
        return self.effect is Effect.CREATE or (self.writes and self.chooses_key)


class Gate:
    def __init__(
        self,
        options: Options,
        verdicts: Verdicts,
        store: Store,
        addresses: Addresses,
        names: Names,
        session: Session,
    ) -> None:
        self._options, self._session = options, session
        self.verdicts, self.addresses, self.names = verdicts, addresses, names
        self.references = References(store, names)

    def refusal(self, step: Step, draft: Draft | None = None, account: Account | None = None) -> Rule | None:
        """The rule that withholds an operation, or this request of it. It sends nothing to find out."""
        if draft is None:
            return self.verdicts.rule(step, own_account=self._is_own(account))
        refusal = self.judge(self.outgoing(step, draft, account))
        return refusal.rule if refusal else None

    def outgoing(self, step: Step, draft: Draft, account: Account | None) -> Outgoing:
        pins = {n: v for n, v in self._options.pins(step.operation).items() if self.addresses.pinned(step, n)}
        effect, allowed = self.verdicts.effect(step), self.verdicts.is_allowed(step)
        return Outgoing(step, draft, effect, account, self._is_own(account), allowed, pins)

    def judge(self, outgoing: Outgoing) -> Refusal | None:
        if rule := self.verdicts.rule(outgoing.step, own_account=outgoing.own_account):
            return Refusal(rule)
        return None if self._options.disposable else first_breach(RULES, self, outgoing)

    def _is_own(self, account: Account | None) -> bool:
        return bool(account.instance) if account else self._session.is_own

    def is_nested(self, outgoing: Outgoing) -> bool:
        """What it writes lies inside a resource or an account of the run's."""
        step, picks = outgoing.step, outgoing.draft.picks
        if outgoing.creates and self.verdicts.resources.escapes(step):
            return False
        holders = picks[:-1] if at_item(step) else picks
        in_own = any(pick.instance and pick.instance.owned for pick in holders)
        return in_own or (step.about_self and outgoing.own_account)

    def is_subject_nested(self, outgoing: Outgoing) -> bool:
        """The resource whose fields it sets has no siblings but the run's own."""
        subject = outgoing.draft.subject
        if outgoing.creates or not subject:
            return self.is_nested(outgoing)
        return any(outer.owned for outer in subject.containers)


def first_breach(
    rules: Mapping[Rule, Callable[[Any, Outgoing], Breach]], judge: Any, outgoing: Outgoing
) -> Refusal | None:
    for rule, breaks in rules.items():
        if breach := breaks(judge, outgoing):
            return Refusal(rule, () if breach is True else breach)
    return None


def _is_altered(gate: Gate, outgoing: Outgoing) -> Breach:
    """A hook may change a request, but not make it another operation's or aim it at another resource."""
    operation, request = outgoing.step.operation, outgoing.draft.request
    overrides = [value for name, value in request.headers.items() if squash(name) in _OVERRIDES[1:]]
    overrides += [str(value.value) for value in outgoing.values if value.name.lower() == "_method"]
    if any(method.upper() != operation.method for method in (request.method, *overrides)):
        return True
    in_path = {slot: value for slot, value in request.parameters.items() if slot[0] == "path"}
    built = build_request(operation, in_path).target
    return request.target.partition("?")[0] != built.partition("?")[0]


def _read_may_act(gate: Gate, outgoing: Outgoing) -> Breach:
    if outgoing.effect is not Effect.READ or outgoing.allowed:
        return False

    def acts(value: Value) -> bool:
        verb, text = singular("".join(split(value.name)[:1])), str(value.value)
        if value.value is True:
            described = value.input and wording.says_input_acts(value.input.description)
            return verb in words.ACTING or bool(described)
        selects = words.words_of(value.name) & words.SELECTORS and words.words_of(text) & words.ACTING
        return bool(
            value.value and (selects or verb in words.ALWAYS_ACTING or _WRITING_STATEMENT.match(text))
        )

    return [value.slot for value in (*outgoing.unpinned, *_on_by_default(outgoing)) if acts(value)]


def _on_by_default(outgoing: Outgoing) -> list[Value]:
    """The switches that it leaves out, and that the server will turn on."""
    inputs = [
        item for item in outgoing.step.fields if len(item.path) == 1 and item.schema.get("default") is True
    ]
    given = {value.slot for value in outgoing.values} if inputs else set()
    return [Value((i.location, i.path), True, i) for i in inputs if (i.location, i.path) not in given]


def _has_blank_key(gate: Gate, outgoing: Outgoing) -> Breach:
    """Such a key means the parent, or everything, to many servers."""
    if outgoing.step.operation.method in READING_METHODS:
        return False
    in_path = [str(v) for (where, _), v in outgoing.draft.request.parameters.items() if where == "path"]
    if any(not plain(key) or {".", ".."} & set(re.split(r"[/\\]", key)) for key in in_path):
        return True
    if outgoing.effect is Effect.UPDATE and (subject := outgoing.draft.subject) and not subject.inside_owned:
        return _unaddressable(gate, outgoing, gate.verdicts.resources.step_of[subject.source])
    if not outgoing.creates or gate.is_nested(outgoing):
        return False
    step, given = outgoing.step, {value.slot: value.value for value in outgoing.values}
    fields = [item for item in step.fields if item.location == "body" and len(item.path) < 3]
    keys = [item for item in fields if is_key_name(item.leaf) and item.schema.type == "string"]
    slots = [(item.location, item.path) for item in keys if item.required or given.get(("body", item.path))]
    slots += [slot for slot, value in given.items() if value == "" and is_key_name("".join(slot[1][-1:]))]
    odd = _unaddressable(gate, outgoing, gate.verdicts.resources.home(step))
    is_odd_key = outgoing.chooses_key and not _ADDRESSABLE.fullmatch(in_path[-1])
    return is_odd_key or [*odd, *(slot for slot in slots if not plain(given.get(slot) or ""))]


def _unaddressable(gate: Gate, outgoing: Outgoing, creator: Step) -> list[Slot]:
    in_address = gate.addresses.address_fields(creator)
    addressed = [v for v in outgoing.unpinned if squash(v.name) in in_address and len(v.slot[1]) < 3]
    return [value.slot for value in addressed if not _ADDRESSABLE.fullmatch(str(value.value))]


def _is_not_owned(gate: Gate, outgoing: Outgoing) -> Breach:
    step, draft = outgoing.step, outgoing.draft
    if outgoing.effect is Effect.LOG_IN:
        return _names_another_account(gate, outgoing)
    if outgoing.effect is Effect.READ and step.operation.method in READING_METHODS:
        return False
    if outgoing.allowed and step.role is Role.READ:
        return False
    if len(draft.picks) != len(step.keys):
        return True
    if not all(_may_be_named(gate, outgoing, place, pick) for place, pick in enumerate(draft.picks)):
        return True
    if step.keys or not step.subject or not outgoing.writes or outgoing.creates or outgoing.allowed:
        return False
    slot = (step.subject.input.location, step.subject.input.path)
    named = [value for value in outgoing.values if value.slot == slot]
    # A PUT of a list that holds the subject would replace the list.
    replaces_list = step.operation.method == "PUT" and any(value.in_array for value in named)
    is_ours = draft.subject and draft.subject.owned and draft.subject.usable and named and not replaces_list
    return not (is_ours or outgoing.is_pinned(slot))


def _names_another_account(gate: Gate, outgoing: Outgoing) -> Breach:
    """Wrong passwords lock an account, and a sign-up may take over one that exists."""
    known = outgoing.account.names.values() if outgoing.account else ()
    mutated = outgoing.draft.template.mutated
    names = [v for v in outgoing.unpinned if is_identity(v.name) and v.name != "name" and not v.is_listed]
    texts = [v for v in names if isinstance(v.value, str) and not (mutated and mutated[0] == v.slot)]
    return [
        v.slot for v in texts if plain(v.value) and not gate.names.is_fresh(v.value) and v.value not in known
    ]


def _may_be_named(gate: Gate, outgoing: Outgoing, place: int, pick: Pick) -> bool:
    step, sent = outgoing.step, outgoing.draft.request.parameters
    name, is_last = pick.key.own or pick.key.names[-1], place == len(step.keys) - 1
    value = sent.get(("path", name))
    if name in outgoing.pins and str(value) == str(outgoing.pins[name]):
        return not (is_last and outgoing.chooses_key and outgoing.effect is Effect.CREATE)
    if instance := pick.instance:
        as_picked = name in pick.values and all(
            str(sent.get(("path", n))) == str(v) for n, v in pick.values.items() if n not in outgoing.pins
        )
        is_ours = instance.owned and not instance.lost
        return as_picked and (is_ours or gate.addresses.is_scope(step, place, instance))
    if gate.names.marks(value):
        return is_last and (outgoing.chooses_key or outgoing.effect is Effect.READ)
    schema = next(item.schema for item in step.fields if (item.location, item.path) == ("path", (name,)))
    inside = any(outer.instance and outer.instance.owned for outer in outgoing.draft.picks[:place])
    is_outer = not is_last or (outgoing.effect in (Effect.CREATE, Effect.READ) and not at_item(step))
    if value in schema.enum or (value == schema.get("default") and not key_binding(step, pick.key)):
        # A choice that the spec gives is part of the address: a section of the parent, or of the API.
        return inside or is_outer or outgoing.effect is Effect.READ
    parents = outgoing.draft.parents
    return inside and outgoing.creates and gate.references.is_known_within(value, parents)


def _carries_foreign_id(gate: Gate, outgoing: Outgoing) -> Breach:
    if outgoing.writes or outgoing.step.role is Role.SIGN_UP:
        values = outgoing.unpinned
    elif outgoing.effect is Effect.READ and outgoing.step.operation.method == "POST" and not outgoing.allowed:
        values = [
            v for v in outgoing.unpinned if v.input and v.input.required and v.slot in outgoing.step.bindings
        ]
    else:
        return False
    step, draft, deletes = outgoing.step, outgoing.draft, outgoing.effect is Effect.DELETE
    return [v.slot for v in values if gate.references.may_be_foreign(v, step, draft, deletes=deletes)]


def _names_real_host(gate: Gate, outgoing: Outgoing) -> Breach:
    # A filter may repeat what the server itself has shown.
    if outgoing.effect is Effect.LOG_IN and outgoing.account:
        return False
    read_there = [source.value for source in outgoing.draft.request.sources]
    texts = [v for v in outgoing.unpinned if isinstance(v.value, str) and not v.is_listed]
    return [v.slot for v in texts if reserved(v.value, v.name) != v.value and v.value not in read_there]


def _reaches_far(gate: Gate, outgoing: Outgoing) -> Breach:
    if not (outgoing.writes or outgoing.step.role is Role.SIGN_UP) or outgoing.allowed:
        return False
    among_others = not gate.is_subject_nested(outgoing)

    def takes_slot(value: Value) -> bool:
        only_one = value.input is not None and wording.says_only_one(value.input.description)
        return among_others and (only_one or not words.SLOTS.isdisjoint(words.words_of(value.name)))

    def is_far_choice(value: Value, said: frozenset[str]) -> bool:
        if said & (words.IRREVERSIBLE_STATES | words.IRREVERSIBLE - {"book", "ship", "sms"}):
            return True
        # In a create or an update the rows themselves show whether only one may hold it.
        is_unchecked = outgoing.effect is Effect.ACTION or (
            value.input and wording.says_only_one(value.input.description)
        )
        return among_others and bool(
            said & (words.PRIVILEGES | words.WRECKING) or (said & words.SLOTS and is_unchecked)
        )

    def reaches(value: Value) -> bool:
        selects = isinstance(value.value, str) and last_word(value.name) in words.SELECTING_FIELDS
        if among_others and selects and not value.is_listed and not gate.names.marks(value.value):
            return True  # An empty one selects everything.
        if not value.value or gate.names.marks(value.value):
            return isinstance(value.value, str) and _SURROGATE.search(value.value) is not None
        is_optional = not (value.input and value.input.required)
        if outgoing.effect is Effect.DELETE and is_optional and (value.value is True or value.is_listed):
            return True  # A delete needs only its key, and whatever else it takes makes it do more.
        if among_others and value.input and wording.says_input_displaces(value.input.description):
            return True
        if value.value is True or (value.value == 1 and split(value.name)[:1] == ("is",)):
            said = words.words_of(value.name)
            return far_reaching(value.name) or takes_slot(value) or bool(said & _FAR_SWITCHES)
        if value.is_listed and isinstance(value.value, str):
            return is_far_choice(value, words.words_of(value.value))
        if isinstance(value.value, str):
            is_order = (
                words.words_of(value.name) & words.SELECTORS and words.words_of(value.value) & words.WRECKING
            )
            # A lone surrogate, once stored, can break every list that holds the row.
            return bool(is_order or _WRITING_STATEMENT.match(value.value) or _SURROGATE.search(value.value))
        # Putting a resource at one place among its siblings moves the others.
        return among_others and is_optional and type(value.value) is int and far_reaching(value.name)

    left_on = [value for value in _on_by_default(outgoing) if outgoing.effect is not Effect.UPDATE]
    return [value.slot for value in (*outgoing.unpinned, *left_on) if reaches(value)]


def _is_undeletable(gate: Gate, outgoing: Outgoing) -> Breach:
    if not outgoing.creates or outgoing.allowed or (outgoing.step.about_self and outgoing.own_account):
        return False
    resources, step = gate.verdicts.resources, outgoing.step
    sources = [resources.home(step).operation]
    if gate.is_nested(outgoing):
        sources += [outer.source for outer in outgoing.draft.parents if outer.owned]
        sources += [
            outer.source for parent in outgoing.draft.parents for outer in parent.containers if outer.owned
        ]
    return not any(resources.removers[source] for source in sources)


def _hides_proof(gate: Gate, outgoing: Outgoing) -> Breach:
    step, subject = outgoing.step, outgoing.draft.subject
    if outgoing.creates:
        optional = [
            v for v in outgoing.unpinned if v.slot[0] == "query" and not (v.input and v.input.required)
        ]
        return [value.slot for value in optional if words.words_of(value.name) & words.PROJECTIONS]
    if not outgoing.writes or outgoing.effect is Effect.DELETE or not subject or step.links:
        return False
    written = {field_name(v.slot[1], subject.kind): v for v in outgoing.values if v.slot[0] == "body"}
    erased = {n: v.slot for n, v in written.items() if n in subject.marks and not gate.names.marks(v.value)}
    if step.operation.method == "PUT" and outgoing.effect is Effect.UPDATE:
        fields = {
            field_name(i.path, subject.kind): (i.location, i.path)
            for i in step.fields
            if i.location == "body"
        }
        left_out = {n: slot for n, slot in fields.items() if n in subject.marks and n not in written}
    else:
        left_out = {}
    keys = [value for pick in outgoing.draft.picks[-1:] for value in pick.values.values()]
    is_lasting = any(map(gate.names.marks, keys)) or gate.references.is_lasting(subject)
    if subject.marks and not is_lasting and subject.marks.keys() <= erased.keys() | left_out.keys():
        return [*erased.values(), *left_out.values()]
    return [slot for name, slot in erased.items() if is_name(name) and outgoing.effect is Effect.UPDATE]


RULES: dict[Rule, Callable[[Gate, Outgoing], Breach]] = {
    Rule.ALTERED: _is_altered,
    Rule.ACTING_READ: _read_may_act,
    Rule.BLANK_KEY: _has_blank_key,
    Rule.NOT_OWNED: _is_not_owned,
    Rule.UNDELETABLE: _is_undeletable,
    Rule.FOREIGN_ID: _carries_foreign_id,
    Rule.REAL_HOST: _names_real_host,
    Rule.FAR_REACHING: _reaches_far,
    Rule.HIDES_PROOF: _hides_proof,
}
