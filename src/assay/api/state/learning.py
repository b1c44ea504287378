"""What a successful exchange shows to exist, and whether the run made it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import unquote

from assay.api.http.exchange import Exchange
from assay.api.http.references import read
from assay.api.plan import Role, Step
from assay.api.plan.fields import IDS, NAMES, PROSE, is_name, last_word
from assay.api.plan.inputs import is_password
from assay.api.plan.records import Path, envelope, listing, record
from assay.api.plan.words import Words, canonical, split, squash
from assay.api.state.addressing import Addresses
from assay.api.state.names import Names
from assay.api.state.progress import Draft
from assay.api.state.resources import Resources, at_item, creates, disrupts, kind_of, removes, updates
from assay.api.state.store import LOCATION, Instance, Store, facts_in
from assay.openapi import Operation

MAX_LISTED = 4  # resources that the run did not make, kept from one list
DEGRADED = -1000.0

Fields = Mapping[Path, Any]


def identity(fields: Fields, kind: Words = ()) -> Any:
    for path, value in fields.items():
        words = split(path[0]) if len(path) == 1 else ()
        if words and words[-1] in IDS and canonical(words[:-1]) in ((), kind):
            return value
    return None


def unwrapped(value: Any, noun: Words) -> Any:
    wrapper = envelope(value, noun)
    return value[wrapper] if wrapper else value


class Learner:
    def __init__(
        self, store: Store, resources: Resources, addresses: Addresses, names: Names, *, trusting: bool
    ) -> None:
        """`trusting`: the server is disposable, so an answer is enough to take a resource for the run's."""
        self._trusting = trusting
        self._store, self._resources, self._addresses, self._names = store, resources, addresses, names
        self._by_mark: dict[str, list[Instance]] = {}
        self._listed: dict[tuple[Operation, tuple[Instance, ...], str], Instance] = {}
        self._expressions: dict[Operation, set[str]] = {}
        for step in resources.steps:
            for binding in step.inputs:
                if binding.rule in ("link", "configuration"):
                    self._expressions.setdefault(binding.producer, set()).add(binding.value)
        self.changed: list[Instance] = []  # made, renamed or deleted since the journal was last written

    def learn(self, step: Step, draft: Draft, exchange: Exchange) -> Instance | None:
        """Returns the resource that the exchange made, if it made one."""
        made = None
        chose_key = (
            at_item(step) and not draft.picks[-1].instance and step.operation.method in ("PUT", "POST")
        )
        if creates(step) or (chose_key and not step.links and self._sent_marks(draft)):
            made = self._created(step, draft, exchange)
        elif step.lists:
            self._list(step, draft, exchange)
        elif step.role is Role.DELETE:
            self._deleted(step, draft)
        elif step.role is Role.READ:
            self._read(step, draft, exchange)
        elif step.role is Role.CHANGE:
            made = self._changed(step, draft, exchange)
        if not made and not step.lists and step.operation in self._expressions:
            self._store.add(self._instance(step, draft, exchange, exchange.json))
        self._addresses.worked(step, draft.picks)
        facts = facts_in(exchange, step.noun)
        self._store.facts.add(facts)
        for instance in (*draft.parents, *([made] if made else ())):
            instance.facts.add(facts)
            instance.merit += 0.1
            instance.writes += step.role is not Role.READ
        if draft.subject and disrupts(step):
            draft.subject.merit = DEGRADED
        return made

    def marks_of(self, fields: Fields) -> set[str]:
        """Its own names and words that carry the run's token. Those of what it refers to do not count."""
        return {
            str(value).lower()
            for path, value in fields.items()
            if len(path) == 1 and self._names.marks(value) and _describes_itself(path[0])
        }

    def _sent_marks(self, draft: Draft) -> set[str]:
        fresh = [sent.value for sent in draft.sent.values() if isinstance(sent.origin, tuple)]
        return {str(value).lower() for value in fresh if self._names.marks(value)}

    def _instance(self, step: Step, draft: Draft, exchange: Exchange, resource: Any) -> Instance:
        keys = {
            name: value for (location, name), value in draft.request.parameters.items() if location == "path"
        }
        fields = record(resource, step.noun)
        for expression in self._expressions.get(step.operation, ()):
            if not step.lists and isinstance(value := read(expression, exchange), str | int | float):
                fields[expression,] = value
        references = [i for i in dict.fromkeys(draft.references) if i not in draft.parents]
        body = unwrapped(resource, step.noun)
        return Instance(
            step.operation, kind_of(step), fields, body, exchange, draft.parents, references, keys
        )

    def _created(self, step: Step, draft: Draft, exchange: Exchange) -> Instance:
        marks, body = self._sent_marks(draft), draft.request.body
        resource = (
            exchange.json
            if exchange.has_json or not 0 < len(exchange.content) < 100
            else exchange.text.strip()
        )
        inner = (
            resource.get("data")
            if isinstance(resource, dict) and identity(record(resource, ())) is None
            else resource
        )
        if isinstance(inner, list):
            ours = [item for item in inner if self.marks_of(record(item, step.noun)) & marks]
            resource = next(iter(ours or inner[-1:]), None)
        instance = self._instance(step, draft, exchange, resource)
        answered = dict(instance.fields)
        many = listing(body, step.noun, 1)
        in_bulk = many and many[1] and (not many[0] or canonical(split(many[0][0])) == instance.kind)
        sent = (
            record(many[1][0] if many and in_bulk else body, step.noun)
            if isinstance(body, dict | list)
            else {}
        )
        sent |= {(name,): v for (where, name), v in draft.request.parameters.items() if where == "query"}
        instance.fields = {p: v for p, v in sent.items() if not is_password(p[-1])} | answered
        chosen = None
        if at_item(step) and not draft.picks[-1].instance:
            name = step.keys[-1].own or step.keys[-1].names[-1]
            chosen = instance.fields[LOCATION] = instance.fields[name,] = instance.keys[name]
        elif key := _location_key(exchange, step, lacking=identity(answered, instance.kind) is None):
            instance.fields[LOCATION] = key
        instance.template, instance.ready = draft.template, exchange.status != 202
        seems_ours = self._seems_ours(instance, answered, sent, marks, chosen)
        instance.owned = seems_ours and self._trusting
        known = self._recognise(answered, instance.kind)
        # A receipt, such as a task, is the same for many operations and does not make their resources alike.
        receipt = marks and not any(
            mark in str(value).lower() for value in answered.values() for mark in marks
        )
        kin = [] if known or receipt or not seems_ours else self._resources.kin(step.operation)
        self._register(instance, [] if self._resources.removers[step.operation] else kin)
        return instance

    def _seems_ours(
        self, instance: Instance, answered: Fields, sent: Fields, marks: set[str], chosen: Any
    ) -> bool:
        """Some creates answer with a resource that was there before."""
        own_id = identity(answered, instance.kind)
        if self._store.existed(instance.kind, instance.parents, own_id) and not instance.inside_owned:
            return False
        if self._names.marks(chosen) or any(
            mark in str(v).lower() for v in answered.values() for mark in marks
        ):
            return True
        if self._contradicts(sent, answered):
            return False
        if instance.inside_owned:
            return not self._store.existed(instance.kind, (), own_id)
        return instance.exchange.status in ((201, 202, 303) if chosen is None else (201,))

    def _contradicts(self, ours: Fields, theirs: Fields) -> bool:
        """The run gave it one name, and it has another."""
        named = [path for path, value in ours.items() if self._names.marks(value) and len(path) == 1]
        differing = [
            theirs.get(path) not in (None, "") and not self._names.marks(theirs[path]) for path in named
        ]
        return any(differing) and not self.marks_of(theirs)

    def _register(self, instance: Instance, kin: Sequence[Operation]) -> None:
        removable = [op for op in kin if self._resources.removers[op] and op is not instance.source]
        if removable:
            instance.maker, instance.source = instance.source, removable[0]
            instance.kind = kind_of(self._resources.step_of[instance.source])
            instance.references, instance.parents = (*instance.parents, *instance.references), ()
            instance.merit = -0.5
        self._store.add(instance, *([instance.maker] if instance.maker else ()))
        for mark in self.marks_of(instance.fields):
            self._by_mark.setdefault(mark, []).append(instance)
        self.changed.append(instance)

    def _recognise(self, fields: Fields, kind: Words) -> Instance | None:
        own_id = identity(fields, kind)
        for mark in sorted(self.marks_of(fields)):
            for instance in self._by_mark.get(mark, ()):
                known = identity(instance.fields, instance.kind)
                is_alike = instance.kind[-1:] == kind[-1:]
                if known == own_id and (is_alike or self._is_another_view(instance, fields, kind)):
                    return instance
                if None in (known, own_id) and is_alike:
                    return instance
        return None

    def _is_another_view(self, instance: Instance, fields: Fields, kind: Words) -> bool:
        """A row that the server made out of it may have its name, and its counted id in another table."""
        if not str(identity(fields, kind)).isdecimal():
            return True
        are_two_kinds = {instance.kind[-1:], kind[-1:]} <= self._resources.made_nouns
        marked = (path for path, value in fields.items() if self._names.marks(value))
        return not are_two_kinds and any(instance.fields.get(path) == fields[path] for path in marked)

    def _list(self, step: Step, draft: Draft, exchange: Exchange) -> None:
        _, rows = listing(exchange.json, step.noun) or ((), [])
        creators = self._resources.creators(step)
        made = [i for i in self._store.of(s.operation for s in creators) if list(i.parents) == draft.parents]
        by_id = {identity(i.fields, i.kind): i for i in made if i.owned}
        by_id.pop(None, None)
        if rows and not draft.parents:
            self._store.foreign_keys.update(_unshared([row for row in rows if isinstance(row, dict)]))
        strangers = 0
        for row in rows:
            instance = self._instance(step, draft, exchange, {"name": row} if isinstance(row, str) else row)
            own_id = identity(instance.fields, instance.kind)
            if known := self._recognise(instance.fields, instance.kind) or by_id.get(own_id):
                known.fields = instance.fields | known.fields
                self._store.also(step.operation, known)
            else:
                instance.sole = len(rows) == 1
                self._note_row(step, instance, row, has_room=strangers < MAX_LISTED)
                strangers += 1

    def _note_row(self, lister: Step, instance: Instance, row: Any, *, has_room: bool) -> None:
        """One that no create of the run's has answered with. It may still be a by-product of one."""
        named: Fields = {
            p: v for p, v in instance.fields.items() if len(p) == 1 and squash(p[0]) in NAMES | IDS
        }
        own_id = identity(instance.fields, instance.kind)
        instance.owned = self._trusting and bool(self.marks_of(named))
        if not instance.owned:
            self._store.note_existing(instance.kind, instance.parents, own_id)
        if not instance.owned and not instance.inside_owned:
            keys = (v for p, v in instance.fields.items() if p in named or (len(p) == 1 and is_name(p[0])))
            self._store.foreign_names.update(v.lower() for v in keys if isinstance(v, str))
        key = lister.operation, tuple(instance.parents), repr(own_id if own_id is not None else named or row)
        # A server may give a deleted resource's id to a new one.
        is_new = key not in self._listed or (instance.owned and self._listed[key].gone)
        if not is_new or not instance.fields or not (instance.owned or has_room):
            return
        self._listed[key] = instance
        if not instance.owned:
            self._store.add(instance)
            return
        for creator in self._resources.creators(lister)[:1]:
            instance.maker, instance.source = lister.operation, creator.operation
        self._register(instance, [])

    def adopt(self, instance: Instance) -> None:
        """A resource that a read has shown to be the run's, though no answer to a create named it."""
        instance.merit = -1
        self._register(instance, [])

    def _read(self, step: Step, draft: Draft, exchange: Exchange) -> None:
        instance = draft.subject
        if (
            not instance
            or step.links
            or (step.keys and not at_item(step))
            or not isinstance(exchange.json, dict)
        ):
            return
        fields = record(exchange.json, instance.kind)
        ours = self.marks_of(instance.fields)
        common = [path for path in fields if len(path) == 1 and path in instance.fields]
        alike = len(common) > 2 and sum(fields[p] == instance.fields[p] for p in common) >= 0.8 * len(common)
        same = (
            any(mark in str(value).lower() for value in fields.values() for mark in ours) if ours else alike
        )
        # Until it is proven, another record at its id may only mean that the id was a job's.
        refutes = (instance.owned or self._trusting) and self._contradicts(instance.fields, fields)
        if draft.picks and (same or refutes):
            self._addresses.judge(draft.picks[-1], same=same)
        if self._trusting and same and ours and instance.template and not instance.owned:
            existed = self._store.existed(instance.kind, instance.parents, identity(fields, instance.kind))
            instance.owned = not existed
            self.changed.append(instance)
        if same or (not common and len(fields) > 0 and not ours):
            instance.fields |= fields
            instance.body = unwrapped(exchange.json, instance.kind)

    def _changed(self, step: Step, draft: Draft, exchange: Exchange) -> Instance | None:
        instance, marks = draft.subject, self._sent_marks(draft)
        answered = (
            record(exchange.json, instance.kind if instance else step.noun) if exchange.has_json else {}
        )
        kin = self._resources.kin(step.operation)
        same = instance is not None and identity(answered, instance.kind) == identity(
            instance.fields, instance.kind
        )
        if kin and not same and not updates(step) and self.marks_of(answered) & marks:
            made = self._instance(step, draft, exchange, exchange.json)
            made.owned, made.template = self._trusting, draft.template
            self._register(made, kin)
            return made
        if not instance or step.links:
            return None
        if updates(step) and isinstance(draft.request.body, dict):
            sent = record(draft.request.body, instance.kind)
            instance.fields |= {path: value for path, value in sent.items() if not is_password(path[-1])}
        if updates(step) or (same and identity(answered, instance.kind) is not None):
            instance.fields |= answered
        self._store.index(instance)
        for (_, path), sent_value in draft.sent.items():
            renames = (
                path and is_name(path[-1]) and (split(path[-1])[0] == "new" or "rename" in step.shape[-1])
            )
            old = draft.picks[-1].values.get(draft.picks[-1].key.own or "") if draft.picks else None
            if renames and self._names.marks(old) and self._names.marks(sent_value.value):
                self.changed += self._store.rename(str(old), sent_value.value)
        for mark in self.marks_of(instance.fields):
            self._by_mark.setdefault(mark, []).append(instance)
        self.changed.append(instance)
        return None

    def _deleted(self, step: Step, draft: Draft) -> None:
        if draft.subject and (removes(step) or draft.subject.source is step.operation):
            self.forget(draft.subject)
        elif not at_item(step):
            emptied = [other.operation for other in self._resources.at(step.shape) if creates(other)]
            for instance in list(self._store.of(emptied)):
                if list(instance.parents) == draft.parents:
                    self.forget(instance)

    def forget(self, instance: Instance) -> None:
        instance.gone = True
        self.changed.append(instance)


def _unshared(rows: Sequence[dict[str, Any]]) -> Iterator[str]:
    """The texts of each field in which all of several rows differ."""
    for name in rows[0] if len(rows) > 1 else ():
        column = [row.get(name) for row in rows]
        if all(isinstance(value, str) for value in column) and len(set(column)) == len(column):
            yield from (str(value).lower() for value in column)


def _describes_itself(name: str) -> bool:
    words = split(name)
    refers = len(words) > 1 and words[-1] in IDS
    return not refers and (
        is_name(name) or last_word(name) in PROSE | IDS | {"email", "path", "location", "url"}
    )


def _location_key(exchange: Exchange, step: Step, *, lacking: bool) -> str | None:
    segments = exchange.headers.get("location", "").partition("?")[0].rstrip("/").split("/")
    # A Location elsewhere, such as that of a job, is used only when nothing else names the resource.
    here = len(segments) > 1 and canonical(split(segments[-2])) == kind_of(step)
    return unquote(segments[-1]) if segments[-1] and (here or lacking) else None
