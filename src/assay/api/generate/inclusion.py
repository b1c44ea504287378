"""Which optional inputs a request carries at each level of richness."""

from collections.abc import Mapping

from assay.api.plan import Role, Step
from assay.api.plan.fields import PROSE, is_id, is_identity, last_word
from assay.api.plan.inputs import element, is_password
from assay.api.plan.model import ENFORCED_FROM
from assay.api.plan.words import canonical, singular, split, squash, vocabulary
from assay.api.state.progress import Attempt
from assay.api.state.resources import creates, kind_of, updates
from assay.api.templates import Level, Slot, Template
from assay.openapi import Schema

# Switches that put a resource out of use.
_HINDERING = vocabulary(
    "closed archived disabled disable paused draft locked deleted hidden private restricted prohibit must "
    "only dry prerelease exclusive anonymous block blocked require required protected suspended banned "
    "inactive expired readonly validate async ignore skip completed done"
)
# Inputs whose effect reaches past the resource that is written.
_FAR_REACHING = vocabulary(
    "admin superuser staff root sudo notify notification send default primary global force all overwrite "
    "replace purge cascade recursive public publish published invite delete remove "
    # Putting a resource at one place among its siblings moves the others.
    "priority position rank ordering sort"
)
_IDENTIFYING = vocabulary("name title slug key username login email handle displayname")
_ENVELOPES = vocabulary("data attributes metadata spec")


def far_reaching(name: str) -> bool:
    words = split(name)
    return words[-1:] == ("order",) or any(singular(word) in _FAR_REACHING for word in words)


def harmless_switch(name: str, schema: Schema) -> bool:
    return schema.type == "boolean" and not far_reaching(name) and _HINDERING.isdisjoint(split(name))


def basics(step: Step, path: tuple[str, ...], fields: Mapping[str, Schema]) -> set[str]:
    """The optional body fields that even the plainest request carries, at the top or inside an envelope."""
    if step.role is Role.READ or not all(_is_envelope(step, name) for name in path):
        return set()
    unbound = {
        n: s for n, s in fields.items() if ("body", (*path, n)) not in step.bindings and not s.read_only
    }
    texts = [name for name, schema in sorted(unbound.items()) if schema.type == "string" and not schema.enum]
    found = {name for name, schema in unbound.items() if element(schema).format == "binary"}
    found |= {name for name, s in unbound.items() if s.type == "object" and _is_envelope(step, name)}
    prose = sorted(
        (name for name in texts if last_word(name) in PROSE), key=lambda name: name != "description"
    )
    if step.role is Role.LOG_IN:
        return found | {
            name for name in fields if is_identity(name) or is_password(name) or name == "grant_type"
        }
    if creates(step) or (updates(step) and step.operation.method == "PUT"):
        found |= {name for name in texts if _identifies(step, name) or (is_password(name) and creates(step))}
    if updates(step) or step.role is Role.END_SESSION or (creates(step) and not found.intersection(texts)):
        found.update(prose[:1] or [name for name in texts if _identifies(step, name)][:1])
    in_path = {squash(name) for key in step.keys for name in key.names}
    return found | {name for name in fields if squash(name) in in_path and not is_own_key(step, name)}


def is_own_key(step: Step, name: str) -> bool:
    """In POST /pools/{name}/queues the body's `name` is the queue's, whatever the path calls the pool's."""
    chosen = step.keys and step.keys[-1].item == step.shape and name in step.keys[-1].names
    return creates(step) and not chosen and squash(name) in ("id", "uuid", "name", "slug", "key", "title")


def _identifies(step: Step, name: str) -> bool:
    words = split(name)
    return (
        squash(name) in _IDENTIFYING
        or canonical(words) == kind_of(step)
        or (words[1:] == ("name",) and canonical(words[:1])[0] in (*kind_of(step), "rule"))
    )


def _is_envelope(step: Step, name: str) -> bool:
    return (name in _ENVELOPES and name != "metadata") or canonical(split(name))[-1:] == kind_of(step)[-1:]


def by_level(step: Step, level: Level, slot: Slot, schema: Schema, *, has_example: bool) -> bool:
    location, path = slot
    binding = step.bindings.get(slot)
    if location in ("header", "cookie") or schema.get("deprecated") is True:
        return False
    if binding and (binding is step.subject or binding.rule == "link"):
        return True
    if level is Level.LINKED:
        if binding:
            return binding.confidence >= ENFORCED_FROM and binding.rule != "response"
        inner = (b.input for b in step.inputs if b.input.path[:-1] == path and b.input.location == location)
        return schema.type == "array" and any(is_id(item.leaf) for item in inner)
    if level is Level.FLAGS:
        return location == "body" and harmless_switch(path[-1], schema)
    if step.role is not Role.READ and far_reaching(path[-1]):
        return False
    return (level is Level.EXAMPLE and has_example) or (level is Level.FULL and len(path) <= 2)


def avoiding(template: Template, withheld: Attempt) -> Template | None:
    """The template with each input that the gate objects to left out, or given its next value."""
    changed, draft = template, withheld.draft
    for slot in dict.fromkeys(withheld.blamed):
        edit, sent = template.edit(slot), draft.sent.get(slot)
        holders = [(slot[0], slot[1][:end]) for end in range(len(slot[1]), 0, -1)]
        optional = [one for one in holders if one in draft.sent and not draft.sent[one].required]
        if template.mutated and template.mutated[0] in holders:
            return None
        if slot in withheld.instead and edit.rules.get("const") != withheld.instead[slot]:
            changed = changed.with_value(slot, withheld.instead[slot])
        elif sent is None and not optional and not edit.rules and edit.include is None:
            changed = changed.including(slot)
        elif (
            optional
            and not template.edit(optional[0]).include
            and sent
            and sent.schema.get("default") is None
        ):
            changed = changed.edited(optional[0], include=False)
        elif sent and edit.choice + 1 < sent.options:
            changed = changed.edited(slot, choice=edit.choice + 1)
        elif optional:
            changed = changed.edited(optional[0], include=False)
    return changed if changed != template else None
