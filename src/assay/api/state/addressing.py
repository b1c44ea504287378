"""Which resources a request's path names, and by which of their keys."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from assay.api.http.exchange import Reference
from assay.api.options import Options
from assay.api.plan import Binding, Role, Step
from assay.api.plan.described import choices
from assay.api.plan.inputs import element
from assay.api.plan.records import UUID, Path, key_fields
from assay.api.plan.routes import Key, Shape
from assay.api.plan.rules import subject_words
from assay.api.plan.words import match, squash
from assay.api.state.names import Names
from assay.api.state.resources import Resources, at_item, creates, disrupts, key_binding, updates
from assay.api.state.store import LOCATION, Instance, Store, affinity_to
from assay.openapi import Operation, Parameter, Schema
from assay.openapi.documents import pointer, split_pointer

MAX_PER_KEY = 6
MAX_TARGETS = 10
MAX_KEY_FIELDS = 3

# One instance for each key of a step's path, or for its subject if it has no key. None: make a value up.
Target = tuple[Instance | None, ...]


@dataclass(frozen=True)
class Pick:
    key: Key
    instance: Instance | None
    field: Path | None
    values: Mapping[str, Any]
    certain: bool  # these values name this instance, and cannot name another

    def reference(self, name: str) -> Reference | None:
        """To the value that it gives a path parameter."""
        if not self.instance or name not in self.values:
            return None
        is_own_key = name == (self.key.own or self.key.names[-1])
        expression = (
            f"$resource#{pointer(self.field)}" if is_own_key and self.field else f"$resource.path.{name}"
        )
        return self.instance.refer(self.values[name], expression)


def keys_of(instance: Instance, name: str, schema: Schema, *, own: bool) -> Sequence[Path]:
    asked = name, schema.type, schema.format, own, len(instance.fields)
    if asked not in instance.ranked:
        instance.ranked[asked] = key_fields(name, schema, instance.kind, instance.fields, own=own)
    return [path for path in instance.ranked[asked] if path in instance.fields]


def supplying_fields(binding: Binding | None, name: str, schema: Schema, instance: Instance) -> list[Path]:
    """The instance's fields that may be the value of an input, likeliest first."""
    ranked = list(keys_of(instance, name, element(schema), own=True))
    if LOCATION in instance.fields and (not ranked or squash(ranked[0][-1]) != squash(name)):
        ranked.insert(0, LOCATION)
    if binding and binding.rule in ("link", "configuration") and instance.source is binding.producer:
        ranked.insert(0, (binding.value,))
        stated = tuple(split_pointer(binding.value.partition("#")[2]))
        ranked[1:1] = [stated, stated[1:]]
    return [path for path in dict.fromkeys(ranked) if instance.fields.get(path, "") != ""]


class Addresses:
    def __init__(self, store: Store, resources: Resources, names: Names, options: Options) -> None:
        self._store, self._resources, self._names, self._options = store, resources, names, options
        self.protected: set[Instance] = set()  # accounts that the run is logged in to
        self.foreign_allowed = False
        self._learned: dict[tuple[Shape, str | None], Path] = {}
        self._exceptions: dict[tuple[Shape, bool], Path] = {}  # by path, and whether at the item itself
        self._proven: dict[tuple[Shape, Operation], Path] = {}
        self._refuted: set[tuple[Shape, Operation, Path]] = set()
        self._written: dict[Shape, list[Target]] = defaultdict(list)

    def bindings(self, step: Step) -> list[Binding | None]:
        """The binding behind each place of the step's targets."""
        if not step.keys:
            return [step.subject] if step.subject and not self.pinned(step, step.subject.input.name) else []
        return [
            None if self.pinned(step, key.own or key.names[-1]) else key_binding(step, key)
            for key in step.keys
        ]

    def pinned(self, step: Step, name: str) -> bool:
        """A pin for all operations never chooses what a change or a delete acts on."""
        if name in self._options.values.get(step.operation.label, {}):
            return True
        acts = step.role in (Role.CHANGE, Role.DELETE) and step.subject and step.subject.input.name == name
        return name in self._options.values.get("*", {}) and not acts

    def targets(
        self, step: Step, subject: Instance | None = None, near: Sequence[Instance] = ()
    ) -> list[Target]:
        """The ways to fill the path, most promising first. Places that nothing can fill are None."""
        bindings = self.bindings(step)
        partial: list[tuple[int, Target]] = [(0, ())]
        for place in reversed(range(len(bindings))):
            grown: list[tuple[int, Target]] = []
            for cost, later in partial:
                chosen = [instance for instance in later if instance]
                given = [subject] if subject and not later else None
                options = given or self._options_for(step, place, bindings[place], chosen, near)
                grown += [(cost + rank, (option, *later)) for rank, option in enumerate(options)]
                grown += [] if options else [(cost + 100, (None, *later))]
            partial = sorted(grown, key=lambda entry: entry[0])[:MAX_TARGETS]
        found = [target for _, target in partial]
        if subject or near:
            return found
        # What a write has just put in place is what its neighbours should look at.
        written = [t for end in (0, -1) for t in reversed(self._written.get(step.shape[: end or None], ()))]
        fitting = [t for t in written if len(t) == len(bindings) and self._fits(step, t)]
        return list(dict.fromkeys([*(fitting if _is_relation(step) else ()), *found]))

    def _fits(self, step: Step, target: Target) -> bool:
        places = enumerate(zip(target, self.bindings(step), strict=True))
        return all(
            instance
            and binding
            and instance in self._store.of(binding.sources)
            and self._may_use(step, place, instance)
            for place, (instance, binding) in places
        )

    def _options_for(
        self,
        step: Step,
        place: int,
        binding: Binding | None,
        chosen: Sequence[Instance],
        near: Sequence[Instance],
    ) -> list[Instance]:
        if binding is None:
            return []
        pool = list(self._store.of(binding.sources))
        for later in chosen[:1] if not (step.links and place == len(step.keys) - 2) else ():
            if outer := [container for container in later.containers if container in pool]:
                return outer[:1]
        scored, affinity = [], affinity_to([*chosen, *near])
        for instance in pool:
            closeness = affinity(instance)
            if closeness is not None and self._may_use(step, place, instance):
                merit = instance.merit + sum(outer.merit for outer in instance.containers)
                mutated = any(one.merit < 0 for one in (instance, *instance.containers))
                scored.append(
                    ((instance in chosen, mutated, not instance.owned, -closeness, -merit), instance)
                )
        ranked = [instance for _, instance in sorted(scored, key=lambda entry: entry[0])]
        ours, others = [i for i in ranked if i.owned], [i for i in ranked if not i.owned]
        best_of_source = {instance.source: instance for instance in reversed(ours)}.values()
        ours = list(dict.fromkeys([*ours[:3], *(i for i in ours if i in best_of_source), *ours]))
        kept = {*ours[: MAX_PER_KEY - 1], *others[: 1 if len(ours) > 3 else 3]}
        return [instance for instance in ranked if instance in kept]

    def _may_use(self, step: Step, place: int, instance: Instance) -> bool:
        if step.role is Role.READ:
            return True
        is_subject = place >= len(step.keys) - 1
        harms = is_subject and (step.role is Role.DELETE or disrupts(step))
        if instance.owned:
            return not (harms and instance in self.protected)
        if not self._options.disposable:
            return self.is_scope(step, place, instance)
        spare = instance.inside_owned and not step.links
        return self.foreign_allowed or spare or not (harms or (is_subject and updates(step)))

    def is_scope(self, step: Step, place: int, instance: Instance) -> bool:
        """It is the one server or tenant that everything lives in, and the request does not act on it."""
        is_outer = place < len(step.keys) - 1 or (bool(step.keys) and creates(step) and not at_item(step))
        return is_outer and instance.sole and self._resources.is_scope(step.keys[place])

    def key_options(self, step: Step, key: Key, instance: Instance) -> list[Path]:
        name = key.own or key.names[-1]
        ranked = supplying_fields(key_binding(step, key), name, _schema(step, name), instance)
        ranked = [path for path in ranked if (key.item, instance.source, path) not in self._refuted]
        exact = [path for path in ranked[:1] if squash(path[-1]) == squash(name) or path[0].startswith("$")]
        learned, proven = (
            self._learned.get((key.item, key.own)),
            self._proven.get((key.item, instance.source)),
        )
        if learned and learned == proven and learned in ranked:
            # What is read by its name may be acted on by its UUID, which can name nothing else.
            uuids = [path for path in ranked[:2] if UUID.fullmatch(str(instance.fields[path]))]
            own = [path for path in uuids if path == self._exceptions.get((key.item, at_item(step)))]
            return list(dict.fromkeys([*own, learned, *uuids]))
        known = [path for path in (learned, *exact, proven) if path and path in ranked]
        return list(dict.fromkeys([*known, *ranked]))[:MAX_KEY_FIELDS]

    def picks(self, step: Step, target: Target, swap: tuple[int, int] = (0, 0)) -> list[Pick]:
        """`swap` tries a less likely key: (which place, which of its fields)."""
        picks = []
        for place, (key, instance) in enumerate(zip(step.keys, target, strict=False)):
            if instance is None:
                picks.append(Pick(key, None, None, {}, False))
                continue
            own = key.own or key.names[-1]
            values = {
                n: v for n in key.names if n != key.own and (v := qualifier(step, n, instance)) is not None
            }
            options = [] if own in values else self.key_options(step, key, instance)
            field = options[min(swap[1] if place == swap[0] else 0, len(options) - 1)] if options else None
            if field:
                values[own] = instance.fields[field]
            picks.append(self.pick(step, key, instance, field, values))
        return picks

    def pick(
        self, step: Step, key: Key, instance: Instance, field: Path | None, values: Mapping[str, Any]
    ) -> Pick:
        return Pick(key, instance, field, values, self._certain(step, key, instance, field, values))

    def _certain(
        self, step: Step, key: Key, instance: Instance, field: Path | None, values: Mapping[str, Any]
    ) -> bool:
        value, binding = values.get(key.own or key.names[-1]), key_binding(step, key)
        if value is None or binding is None:
            return False
        if self._names.marks(value) or (field and self._proven.get((key.item, instance.source)) == field):
            return True
        name = key.own or key.names[-1]
        if field is None or [field] != supplying_fields(binding, name, _schema(step, name), instance)[:1]:
            return False
        # A small number is some other resource's id in every other table, so the table must be the right one.
        right_table = binding.confidence >= 0.85 and instance.source is binding.producer
        if binding.rule == "token" and not step.links and step.shape == key.item:
            right_table = right_table and len(binding.sources) == 1 + sum(
                s.method == "GET" for s in binding.sources
            )
        return len(field) == 1 and (right_table or bool(UUID.fullmatch(str(value))))

    def address_fields(self, creator: Step) -> set[str]:
        """The fields, by squashed name, that go into the address at which its resources are deleted."""
        keys = [step.keys[-1] for step in self._resources.removers[creator.operation] if step.keys]
        learned = [self._learned.get((key.item, key.own)) for key in keys]
        return {
            squash(name) for name in (*(n for k in keys for n in k.names), *(p[-1] for p in learned if p))
        }

    @property
    def lessons(self) -> int:
        """Grows as the run learns which keys work."""
        return len(self._learned) + len(self._proven) + len(self._refuted)

    def is_proven(self, key: Key, instance: Instance) -> bool:
        return (key.item, instance.source) in self._proven

    def judge(self, pick: Pick, *, same: bool) -> None:
        """Record that reading by this key gave the instance itself, or another resource."""
        if pick.instance and pick.field and same:
            self._proven[pick.key.item, pick.instance.source] = self._learned[pick.key.item, pick.key.own] = (
                pick.field
            )
        elif pick.instance and pick.field and not self._names.marks(pick.instance.fields[pick.field]):
            place = pick.key.item, pick.instance.source
            # Once a key has worked, another record there means that the id was given out again.
            if self._proven.get(place) != pick.field:
                self._refuted.add((*place, pick.field))

    def worked(self, step: Step, picks: Sequence[Pick]) -> None:
        for pick in picks:
            known = self._learned.get((pick.key.item, pick.key.own))
            if pick.instance and pick.field and (not known or not self.is_proven(pick.key, pick.instance)):
                self._learned[pick.key.item, pick.key.own] = pick.field
            elif pick.field and pick.field != known:
                self._exceptions[pick.key.item, at_item(step)] = pick.field
        if picks and step.role in (Role.CREATE, Role.CHANGE) and _is_relation(step):
            target = tuple(pick.instance for pick in picks)
            for shape in {step.shape, step.shape[:-1]}:
                if shape == step.shape or len(shape) > len(picks[-1].key.item):
                    self._written[shape] = [*self._written[shape][-2:], target]


def _is_relation(step: Step) -> bool:
    return bool(step.keys) and (step.links or step.shape != step.keys[-1].item)


def _parameter(step: Step, name: str) -> Parameter:
    return next(p for p in step.operation.parameters if p.location == "path" and p.name == name)


def _schema(step: Step, name: str) -> Schema:
    return _parameter(step, name).schema


def qualifier(step: Step, name: str, instance: Instance) -> Any:
    """The value of a parameter such as {owner}, which is in a resource's address but is not its own key."""
    schema = _schema(step, name)
    if schema.enum or choices(_parameter(step, name).description):
        return None
    for path in keys_of(instance, name, schema, own=False):
        if instance.fields[path] != "":
            return instance.fields[path]
    if name in instance.keys:
        return instance.keys[name]
    words = subject_words(name)[0]
    for outer in instance.ancestors:
        if match(words, outer.kind) and (paths := supplying_fields(None, name, schema, outer)):
            return outer.fields[paths[0]]
    return None
