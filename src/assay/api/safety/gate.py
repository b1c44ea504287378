"""What may be sent to a server that holds other people's data, as far as the request itself shows."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from assay.api.auth.session import Session
from assay.api.http.encoding import build_request
from assay.api.options import Options
from assay.api.plan import Role, Step
from assay.api.plan.fields import is_id, is_identity, is_name
from assay.api.plan.model import ENFORCED_FROM
from assay.api.plan.words import squash
from assay.api.safety import words
from assay.api.safety.descriptions import quoted
from assay.api.safety.effects import READING_METHODS, Effect, row_fields
from assay.api.safety.prose import displacements, effects_of_input
from assay.api.safety.reach import Reach, applies_to
from assay.api.safety.reading import Reading
from assay.api.safety.references import References
from assay.api.safety.rows import field_name, is_key_name, plain
from assay.api.safety.rules import Refusal, Rule
from assay.api.safety.verdicts import Verdicts
from assay.api.safety.wire import Outgoing
from assay.api.state.addressing import Addresses, Pick
from assay.api.state.names import Names, reserved
from assay.api.state.progress import Draft
from assay.api.state.resources import at_item, creates, key_binding, kind_of
from assay.api.state.store import Account, Store
from assay.api.templates import Slot

_OVERRIDES = ("method", "xhttpmethod", "xhttpmethodoverride", "xmethodoverride")
_ADDRESSABLE = re.compile(r"[\w .:@+=,/~-]{1,200}", re.ASCII)

# What breaks a rule: the inputs at fault, or True if no input is. Nothing, if the rule holds.
Breach = Refusal | Sequence[Slot] | bool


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
        self.reading = Reading(verdicts, self.references)

    def refusal(self, step: Step, draft: Draft | None = None, account: Account | None = None) -> str | None:
        """Why an operation, or this request of it, is withheld. It sends nothing to find out."""
        if draft is None:
            refusal = self.verdicts.refusal(step, own_account=self._is_own(account))
        else:
            refusal = self.judge(self.outgoing(step, draft, account))
        return str(refusal) if refusal else None

    def outgoing(self, step: Step, draft: Draft, account: Account | None) -> Outgoing:
        pins = {n: v for n, v in self._options.pins(step.operation).items() if self.addresses.pinned(step, n)}
        effect, allowed = self.verdicts.effect(step), self.verdicts.is_allowed(step)
        return Outgoing(step, draft, effect, account, self._is_own(account), allowed, pins)

    def judge(self, outgoing: Outgoing) -> Refusal | None:
        if refusal := self.verdicts.refusal(outgoing.step, own_account=outgoing.own_account):
            return refusal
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
            if isinstance(breach, Refusal):
                return breach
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
    is_judged = outgoing.effect is Effect.READ and not outgoing.allowed
    return is_judged and (gate.reading.refusal(outgoing, is_nested=gate.is_nested(outgoing)) or False)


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
    slots += [v.slot for v in outgoing.values if isinstance(v.value, str) and is_key_name(v.name)]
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
        bound = (v for v in outgoing.left_out if v.slot in outgoing.step.bindings or is_id(v.name))
        values = [*outgoing.unpinned, *(bound if outgoing.creates else ())]
    elif outgoing.effect is Effect.READ and outgoing.step.operation.method == "POST" and not outgoing.allowed:
        values = [
            v for v in outgoing.unpinned if v.input and v.input.required and v.slot in outgoing.step.bindings
        ]
    else:
        return False
    step, draft, deletes = outgoing.step, outgoing.draft, outgoing.effect is Effect.DELETE
    foreign = [v.slot for v in values if gate.references.may_be_foreign(v, step, draft, deletes=deletes)]
    return foreign or (outgoing.writes and not outgoing.allowed and list(_missing_parents(gate, outgoing)))


def _missing_parents(gate: Gate, outgoing: Outgoing) -> Iterator[Slot]:
    """A queue's name means something only in its pool. Without that, a server may make it in anyone's."""
    step, resources = outgoing.step, gate.verdicts.resources
    given = {value.slot for value in outgoing.values if value.value not in (None, "")}
    for value in outgoing.unpinned:
        binding = step.bindings.get(value.slot)
        if not (binding and binding.confidence >= ENFORCED_FROM and is_name(value.name) and value.value):
            continue
        creators = filter(creates, (resources.step_of[source] for source in binding.sources))
        holders = (key_binding(creator, creator.keys[0]) for creator in creators if creator.keys)
        parents = {holder.producer for holder in holders if holder} - {binding.producer}
        slots = [slot for slot, other in step.bindings.items() if other.producer in parents]
        if all(slot not in given and slot[0] != "path" for slot in slots):
            yield from slots[:1]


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
    step, subject = outgoing.step, outgoing.draft.subject
    home = gate.verdicts.resources.step_of[subject.source] if subject and not outgoing.creates else step
    reach = Reach(
        outgoing.effect,
        gate.names,
        among_others=not gate.is_subject_nested(outgoing),
        kind=kind_of(home),
        topic=gate.verdicts.topic(step),
        stored=gate.verdicts.stored_fields(home) | row_fields(step),
    )
    left_on = outgoing.on_by_default if outgoing.effect is not Effect.UPDATE else []
    far = [value for value in (*outgoing.unpinned, *left_on) if reach.is_far(value)]
    # To leave out a switch that is on by default is to turn it on.
    off = {value.slot: False for value in far if value.value is True and value.default is True}
    return bool(far) and Refusal(Rule.FAR_REACHING, [value.slot for value in far], instead=off)


def _is_said_to_displace(gate: Gate, outgoing: Outgoing) -> Breach:
    """By the description of an input that it gives, or of what happens without one."""
    if not outgoing.writes or outgoing.allowed:
        return False
    topic = replace(gate.verdicts.topic(outgoing.step), is_nested=gate.is_subject_nested(outgoing))
    taken = [source.value for source in outgoing.draft.request.sources]
    given = (v for v in outgoing.unpinned if not gate.names.marks(v.value) and v.value not in taken)
    for value in (*given, *(outgoing.left_out if outgoing.effect is not Effect.UPDATE else ())):
        # A setting that stays at its usual number must be said to displace rows.
        is_usual = type(value.default) in (int, float) and value.value == value.default
        said = (displacements if is_usual else effects_of_input)(value.description, topic)
        if sentence := next((one for one in said if applies_to(value, one)), None):
            off = {value.slot: False} if value.default is True else {}
            return Refusal(Rule.DISPLACES, [value.slot], f"`{value.name}` says {quoted(sentence)}", off)
    return False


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
    subject = outgoing.draft.subject
    if outgoing.creates:
        optional = [v for v in outgoing.unpinned if v.slot[0] == "query" and not v.is_required]
        return [value.slot for value in optional if words.words_of(value.name) & words.PROJECTIONS]
    if not outgoing.writes or outgoing.effect is Effect.DELETE or not subject or outgoing.step.links:
        return False
    written = {field_name(v.slot[1], subject.kind): v for v in outgoing.values if v.slot[0] == "body"}
    erased = {name: value.slot for name, value in written.items() if not gate.names.marks(value.value)}
    names = [name for name in subject.marks if is_name(name)]
    keys = [value for pick in outgoing.draft.picks[-1:] for value in pick.values.values()]
    kept = names if outgoing.effect is Effect.UPDATE else []
    if not (any(map(gate.names.marks, keys)) or gate.references.is_lasting(subject)):
        # Always the same field, or two updates could each leave the token where the other erases it.
        kept = [*kept, *(names or list(subject.marks))[:1]]
        if outgoing.step.operation.method == "PUT" and outgoing.effect is Effect.UPDATE:
            inputs = {
                field_name(i.path, subject.kind): i for i in outgoing.step.fields if i.location == "body"
            }
            erased |= {name: ("body", item.path) for name, item in inputs.items() if name not in written}
    return list(dict.fromkeys(erased[name] for name in kept if name in erased))


RULES: dict[Rule, Callable[[Gate, Outgoing], Breach]] = {
    Rule.ALTERED: _is_altered,
    Rule.ACTING_READ: _read_may_act,
    Rule.BLANK_KEY: _has_blank_key,
    Rule.NOT_OWNED: _is_not_owned,
    Rule.UNDELETABLE: _is_undeletable,
    Rule.FOREIGN_ID: _carries_foreign_id,
    Rule.REAL_HOST: _names_real_host,
    Rule.FAR_REACHING: _reaches_far,
    Rule.DISPLACES: _is_said_to_displace,
    Rule.HIDES_PROOF: _hides_proof,
}
