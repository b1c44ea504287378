"""Where one input's value can come from: the path, resources that exist, earlier responses, or invention."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from assay.api.generate import samples
from assay.api.generate.inclusion import is_own_key
from assay.api.generate.values import Values, bounds, fits
from assay.api.http.exchange import Reference
from assay.api.plan import Binding, Role, Step
from assay.api.plan.fields import ISSUED, PROSE, is_id, is_name, last_word, names_a_field
from assay.api.plan.inputs import is_password
from assay.api.plan.records import UUID
from assay.api.plan.routes import KEY_WORDS
from assay.api.plan.words import canonical, singular, split, squash, vocabulary
from assay.api.state.addressing import Pick, keys_of, supplying_fields
from assay.api.state.resources import LINKS, at_item, creates, kind_of, updates
from assay.api.state.store import LOCATION, Fact, Instance, Store, affinity_to
from assay.api.templates import Slot
from assay.openapi import Schema
from assay.openapi.documents import pointer

MAX_SEEN = 5  # values from earlier responses that are offered for one input

_ALSO_CALLED = {
    "ref": "sha",
    "filepath": "path",
    "filename": "path",
    "timestamp": "lastmodified",
    "etag": "version",
}
_MEASURES = vocabulary(
    "count number amount quantity qty size length width height weight age year month day hour minute second "
    "duration price cost total cent rate rating score point level limit max min maximum minimum capacity "
    "stock percent percentage port timeout interval page offset index position priority version value time "
    "slot retry timestamp epoch step ttl period bit byte millisecond ms week depth length weight use"
)
_VERSIONS = vocabulary("version revision rev etag")
_AS_IT_STANDS = vocabulary("expected current previous last known if")
_SETTLED = vocabulary("base default old source from")


@dataclass(frozen=True)
class Offer:
    value: Any
    instance: Instance | None = None
    reference: Reference | None = None  # where it was read


class Suppliers:
    """For one request. `guarded` keeps out every id that the run did not make."""

    def __init__(
        self,
        store: Store,
        values: Values,
        step: Step,
        picks: Sequence[Pick],
        subject: Instance | None,
        *,
        guarded: bool,
    ) -> None:
        self._store, self._values, self._step, self._picks = store, values, step, picks
        self._subject, self.guarded, self._writes = subject, guarded, step.role is not Role.READ
        self._context = [*(pick.instance for pick in picks if pick.instance), *([subject] if subject else [])]
        self.references: list[Instance] = []

    def instances(self, binding: Binding) -> list[Instance]:
        if self._subject and (binding is self._step.subject or _confirms(binding.input.leaf)):
            return [self._subject]
        settled = split(binding.input.leaf)[:1] in [(word,) for word in _SETTLED]
        scored, affinity = [], affinity_to([*self._context, *self.references])
        for instance in self._store.of(binding.sources):
            closeness = affinity(instance)
            if closeness is not None and (instance.owned or instance.inside_owned or not self.guarded):
                ours = instance.owned != (settled and instance.inside_owned)
                rank = (
                    instance in self.references,
                    instance.merit < 0,
                    not ours,
                    instance.source is not binding.producer,
                )
                scored.append(((*rank, -closeness, -instance.merit), instance))
        return [instance for _, instance in sorted(scored, key=lambda entry: entry[0])][:3]

    def referred(self, binding: Binding, name: str, schema: Schema) -> list[Offer]:
        """Each instance by its likeliest key, then the first by its others."""
        offers: list[tuple[int, Offer]] = []
        for rank, instance in enumerate(self.instances(binding)):
            if schema.format in LINKS and instance.address and (instance.owned or not self.guarded):
                address = instance.refer(instance.address, "$resource.address")
                offers.append((2 * rank, Offer(instance.address, instance, address)))
            for order, path in enumerate(
                supplying_fields(binding, name, schema, instance)[: 1 if rank else 3]
            ):
                value = instance.fields[path]
                if self.guarded and not self._is_ours(
                    binding, instance, value, first=order == 0 and len(path) == 1
                ):
                    continue
                value = _as(schema, value)
                offers.append(
                    (2 * order - 1 if order else 2 * rank, Offer(value, instance, instance.reference(path)))
                )
        return [offer for _, offer in sorted(offers, key=lambda entry: entry[0])]

    def _is_ours(self, binding: Binding, instance: Instance, value: Any, *, first: bool) -> bool:
        if self._values.names.marks(value):
            return True
        if (_is_counted(value) or UUID.fullmatch(str(value))) and str(value) not in instance.proven:
            return False
        if not instance.owned:
            return first
        same_table = instance.source is binding.producer or instance.kind == self._kind(binding)
        return first and (not _is_counted(value) or (same_table and binding.confidence >= 0.5))

    def _kind(self, binding: Binding) -> object:
        return next((instance.kind for instance in self._store.of([binding.producer])), None)

    def echoes(self, slot: Slot, schema: Schema, chosen: dict[str, Any]) -> Iterator[Offer]:
        """A body repeats the path's keys. Where that is refused, it wants another of the same kind."""
        name = slot[1][-1] if slot[1] else ""
        if slot[0] != "body" or len(slot[1]) > 2 or is_own_key(self._step, name):
            return
        for pick in reversed(self._picks):
            own = pick.key.own or pick.key.names[-1]
            as_id = (
                pick is self._picks[-1]
                and at_item(self._step)
                and pick.instance is None
                and squash(name) in ("id", "name")
            )
            for parameter in pick.key.names:
                if parameter in chosen and (
                    squash(parameter) == squash(name) or (as_id and parameter == own)
                ):
                    yield Offer(
                        _as(schema, chosen[parameter]),
                        pick.instance,
                        pick.reference(parameter),
                    )
                    if pick.instance and pick.field and parameter == own and pick is self._picks[-1]:
                        yield from self._siblings(pick.instance, pick.field)
                    return

    def _siblings(self, instance: Instance, field: tuple[str, ...]) -> Iterator[Offer]:
        for other in self._store.of([instance.source]):
            if (
                other is not instance
                and other.owned
                and other.parents == instance.parents
                and field in other.fields
            ):
                yield Offer(other.fields[field], other, other.reference(field))

    def current(self, slot: Slot, schema: Schema) -> Iterator[Offer]:
        """What the resource holds now: an update keeps its name, and quotes its version."""
        subject, path = self._subject, slot[1]
        whole = updates(self._step) or self._step.role is Role.DELETE
        if not subject or not whole or not path or last_word(path[-1]) in PROSE or is_password(path[-1]):
            return
        own_id = keys_of(subject, "id", schema, own=True)[:1]
        names = [field for field in subject.fields if len(field) == 1 and is_name(field[0])]
        typed_again = names if schema.type == "string" and _confirms(path[-1]) else []
        for field in (path, path[1:], *_quoted_fields(path, subject), *typed_again):
            value = subject.fields.get(field)
            foreign = self.guarded and is_id(path[-1]) and [field] != own_id
            if value not in (None, "") and not foreign and (not schema.enum or value in schema.enum):
                yield Offer(_as(schema, value), subject, subject.reference(field))
                return

    def related(self, slot: Slot, schema: Schema) -> Iterator[Offer]:
        """A choice that a resource named in the request has made too, as a part's `type` is its model's."""
        field = slot[1][-1:]
        for instance in (
            self.references if schema.enum and slot[0] == "body" and not updates(self._step) else ()
        ):
            if instance.fields.get(field) in schema.enum:
                yield Offer(instance.fields[field], None, instance.reference(field))
                return

    def patchable(self) -> list[str]:
        """Pointers to the subject's texts: those that the run wrote first, and those that name it last."""
        fields = self._subject.fields if self._subject else {}
        texts = [p for p, v in fields.items() if isinstance(v, str) and p != LOCATION and p[0][:1] != "$"]
        texts = [path for path in texts if not is_id(path[-1]) and len(path) == 1]
        texts.sort(key=lambda path: (not self._values.names.marks(fields[path]), is_name(path[-1])))
        return [pointer(path) for path in texts[:4]]

    def seen(self, slot: Slot, schema: Schema) -> Iterator[Offer]:
        """Values of that name in earlier responses, nearest to the request's own resources first."""
        name = squash(slot[1][-1]) if slot[1] else ""
        key = next((pick.key for pick in self._picks if slot == ("path", (pick.key.own,))), None)
        holder = singular(key.noun[-1]) if key and key.noun else ""
        names = (
            [holder + name]
            if name in KEY_WORDS
            else [holder + name, name, singular(name), _ALSO_CALLED.get(name, "")]
        )
        names += _other_names(slot[1][-1]) if slot[1] else []
        if (name in KEY_WORDS and not holder) or (self.guarded and is_id(slot[1][-1])):
            return
        scopes = [i.facts for i in reversed(self._context) if i.owned or not self.guarded]
        scopes += [] if self.guarded or self._step.role is Role.DELETE else [self._store.facts]
        for facts in scopes:
            for fact in (fact for one in dict.fromkeys(names) for fact in facts.named(one)):
                counted = self.guarded and (_is_counted(fact.value) or UUID.fullmatch(str(fact.value)))
                if not counted and fits(value := _as(schema, fact.value), schema):
                    yield Offer(value, None, self._origin(fact))

    def _origin(self, fact: Fact) -> Reference:
        """A name of the run's comes from the resource that has it, whichever answer repeated it."""
        own = self._store.named(fact.value) if self._values.names.marks(fact.value) else None
        return own or fact.reference

    def unbound(
        self, slot: Slot, schema: Schema, description: str, examples: Sequence[Any], *, refers: bool
    ) -> list[Offer]:
        """Made-up values, and those of that name in earlier responses."""
        name = slot[1][-1] if slot[1] else ""
        offers = [Offer(value) for value in self._made_up(slot, schema, description, examples, refers=refers)]
        is_free_text = is_password(name) or last_word(name) in PROSE or not name
        if schema.enum or is_free_text or self._is_new_name(name, schema):
            return offers
        seen = list(islice(self.seen(slot, schema), MAX_SEEN))
        if not self._writes and names_a_field(name):
            seen = [*map(Offer, self._step.row_fields), *seen]
        if schema.type == "integer" and (is_id(name) or refers) and self._may_guess_first_row(slot):
            offers.append(Offer(1))
        is_issued = (
            is_id(name) or last_word(name) in ISSUED or (slot[0] == "path" and not creates(self._step))
        )
        if is_issued:
            return [*seen, *offers]
        likely = 2 if seen and (examples or samples.kinds_of(name, schema.format, description)) else 1
        return [*offers[:likely], *seen[:2], *offers[likely:], *seen[2:]]

    def _made_up(
        self, slot: Slot, schema: Schema, description: str, examples: Sequence[Any], *, refers: bool
    ) -> list[Any]:
        """In a write they must not happen to name something, as an example's key or 1 would."""
        name, candidates = slot[1][-1] if slot[1] else "", self._values.candidates
        is_key = self._writes and (refers or slot[0] == "path" or self._is_named_for_kind(name, schema))
        if not is_key:
            made = candidates(name, schema, description, examples, unique=self._writes)
            # If it is an id, the server will say that nothing has it. If not, it is only a large number.
            return (
                [self._values.names.number(), *made] if self.guarded and may_be_an_id(name, schema) else made
            )
        as_key = f"{name}_id" if schema.type == "integer" else name if schema.format else f"{name}_name"
        made = candidates(name if is_id(name) else as_key, schema, description, examples, unique=True)
        if as_key != name and schema.type == "string" and slot[0] == "path":
            return [*candidates(name, schema, description, (), unique=True)[:1], *made]
        return made

    def _is_named_for_kind(self, name: str, schema: Schema) -> bool:
        """The `realm` of POST /realms is its name."""
        if not creates(self._step) or schema.type != "string":
            return False
        is_kind = canonical(split(name)) == kind_of(self._step)
        return is_kind and not samples.kinds_of(name, schema.format, "")

    def _is_new_name(self, name: str, schema: Schema) -> bool:
        is_key = is_name(name) or is_own_key(self._step, name) or self._is_named_for_kind(name, schema)
        return creates(self._step) and is_key

    def _may_guess_first_row(self, slot: Slot) -> bool:
        return self._writes and not self.guarded and self._step.role is not Role.DELETE and slot[0] != "path"


def _confirms(name: str) -> bool:
    """Some deletes want the resource's name typed again."""
    return squash(name) in ("confirm", "confirmation", "confirmname")


def _quoted_fields(path: Sequence[str], subject: Instance) -> list[tuple[str, ...]]:
    """An `expected_version` is the resource's `version`, or its `lock_version`, and so is a `rev`."""
    words = split(path[-1])
    own = [(field, split(field[0])[-1:]) for field in subject.fields if len(field) == 1]
    if words and _VERSIONS.issuperset(words):
        return [field for field, last in own if last and last[0] in _VERSIONS]
    return [
        field for field, last in own if len(words) > 1 and words[0] in _AS_IT_STANDS and last == words[-1:]
    ]


def _other_names(name: str) -> list[str]:
    """A `schema_name` may be listed under `schemas`, and a `mount_accessor` shown as an `accessor`."""
    *owner, last = split(name) or ("",)
    if owner and last == "name":
        return [owner[-1], f"{owner[-1]}value"]
    return [last] if owner and last not in KEY_WORDS else []


def may_be_an_id(name: str, schema: Schema) -> bool:
    """`doctor: integer` may be a foreign key that nothing in the spec gives away."""
    described = schema.enum or schema.get("default") is not None or bounds(schema)[1] < 2**31 - 1
    measured = is_measure(f"{name} {schema.description[:80]}")
    return schema.type == "integer" and not described and not measured and not is_id(name)


def is_measure(text: str) -> bool:
    return not _MEASURES.isdisjoint(map(singular, split(text)))


def _is_counted(value: Any) -> bool:
    return str(value).isdecimal()


def _as(schema: Schema, value: Any) -> Any:
    if schema.type == "string":
        return str(value)
    return int(value) if schema.type == "integer" and _is_counted(value) and len(str(value)) < 100 else value
