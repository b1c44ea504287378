"""For each operation that makes or lists resources: which operations read, list and delete them."""

from collections import defaultdict
from collections.abc import Sequence

from assay.api.options import Options
from assay.api.plan import Binding, Plan, Role, Step
from assay.api.plan.inputs import element
from assay.api.plan.roles import DELETING, DISRUPTING, last_words
from assay.api.plan.routes import Key, Shape
from assay.api.plan.words import Words, canonical, singular
from assay.openapi import Operation

LINKS = ("uri", "url", "iri", "uri-reference", "iri-reference")


def key_binding(step: Step, key: Key) -> Binding | None:
    return step.bindings.get(("path", (key.own or key.names[-1],)))


def at_item(step: Step) -> bool:
    return bool(step.keys) and step.keys[-1].item == step.shape


def creates(step: Step) -> bool:
    return step.role in (Role.CREATE, Role.SIGN_UP)


def removes(step: Step) -> bool:
    """It deletes its subject, rather than a link to it or a part of it."""
    whole = at_item(step) or not step.keys or set(last_words(step.shape)) <= DELETING
    adjacent = not step.keys or len(step.shape) <= len(step.keys[-1].item) + 1
    return step.role is Role.DELETE and step.subject is not None and not step.links and whole and adjacent


def updates(step: Step) -> bool:
    whole = at_item(step) or not step.keys
    return step.role is Role.CHANGE and step.subject is not None and not step.links and whole


def disrupts(step: Step) -> bool:
    """Its subject will be of less use to other operations afterwards."""
    words = step.keys[-1].noun if step.links else () if at_item(step) else last_words(step.shape)
    return step.role is Role.CHANGE and any(
        singular(word) in DISRUPTING for word in (*words[:1], *words[-1:])
    )


def kind_of(step: Step) -> Words:
    return canonical(step.noun)


class Resources:
    """Only operations within the run's scope are offered."""

    def __init__(self, plan: Plan, options: Options) -> None:
        self.plan, self.step_of = plan, plan.step_of
        self.steps = [s for s in plan.steps if options.covers(s.operation)]
        self.usable = {step.operation for step in self.steps if not step.operation.broken}
        writes = [step for step in plan.steps if step.role is not Role.READ]
        self._written = {s.keys[-1].item if at_item(s) else (*s.shape, "{}") for s in writes}
        bindings = (binding for step in plan.steps for binding in step.inputs)
        # Creators whose resources are referred to by their address.
        self.linked = {b.producer for b in bindings if element(b.input.schema).format in LINKS}
        self.removers: dict[Operation, list[Step]] = defaultdict(list)
        self.readers: dict[Operation, list[Step]] = defaultdict(list)
        self._at: dict[Shape, list[Step]] = defaultdict(list)
        self._beside: dict[Shape, list[Step]] = defaultdict(list)
        self._listers: dict[Words, list[Step]] = defaultdict(list)
        self._by_result: dict[str, list[Operation]] = defaultdict(list)
        for step in self.steps:
            if step.operation in self.usable:
                self._add(step)
        for step in self.steps:
            if step.operation.method in ("PUT", "POST") and at_item(step) and not step.links:
                self._add_own_address(step)
            elif step.operation.method == "DELETE" and at_item(step) and step.subject:
                # For what a soft delete leaves here, which no operation creates.
                self.removers[step.operation].append(step)
        # What is added below a key and has no delete of its own may be just a link.
        makers = (s for s in self.steps if creates(s) and (not s.keys or self.removers[s.operation]))
        self.made_nouns = {kind_of(step)[-1:] for step in makers}
        self._creators: dict[Step, list[Step]] = defaultdict(list)
        for creator in (step for step in self.steps if creates(step) and step.operation in self.usable):
            for lister in self.listers(creator):
                self._creators[lister].append(creator)
        for lister, creators in self._creators.items():
            creators.sort(key=lambda s: (s.shape != lister.shape, s.shape != lister.shape[:-1]))
        for index in (self.removers, self.readers):
            for source, steps in index.items():
                steps.sort(key=lambda s: _closeness(s, source))

    def _add(self, step: Step) -> None:
        operation = step.operation
        self._at[step.shape].append(step)
        self._beside[step.shape[:-1]].append(step)
        if step.lists:
            self._listers[kind_of(step)].append(step)
        if creates(step) and operation.result_schema and operation.result_schema.name:
            self._by_result[operation.result_schema.name].append(operation)
        reads = step.role is Role.READ and operation.method == "GET" and not step.links
        reads = reads and (at_item(step) or not step.keys)
        for source in step.subject.sources if step.subject else ():
            if removes(step):
                self.removers[source].append(step)
            elif reads:
                self.readers[source].append(step)

    def _add_own_address(self, writer: Step) -> None:
        """What is put under a new key can be read and deleted there, whatever else supplies such keys."""
        for step in self.at(writer.shape):
            is_reader = step.role is Role.READ and step.operation.method == "GET"
            index = self.removers if removes(step) else self.readers if is_reader and step.subject else None
            if index is not None and step not in index[writer.operation]:
                index[writer.operation].append(step)

    def at(self, shape: Shape) -> Sequence[Step]:
        return self._at.get(shape, ())

    def listers(self, creator: Step) -> list[Step]:
        """The operations that list the collection that this one adds to."""
        collection = creator.keys[-1].collection if at_item(creator) else creator.shape
        alike = self._listers.get(kind_of(creator), ())
        near = [s for s in alike if s.shape == collection] + [s for s in alike if s.shape[:-1] == collection]
        near += [s for s in alike if s.shape[:-1] == collection[:-1] and not at_item(creator)]
        return list(dict.fromkeys(near))

    def listers_of(self, noun: Words) -> Sequence[Step]:
        return self._listers.get(canonical(noun), ())

    def creators(self, lister: Step) -> list[Step]:
        return self._creators.get(lister, [])

    def kin(self, operation: Operation) -> list[Operation]:
        """Creators of what this operation returns: a fork or a copy is one of theirs too."""
        schema = operation.result_schema
        return self._by_result.get(schema.name, []) if schema and schema.name else []

    def home(self, creator: Step) -> Step:
        """The creator by whose operations its resources are read and deleted: a fork is a repository."""
        if self.removers[creator.operation]:
            return creator
        return next((self.step_of[op] for op in self.kin(creator.operation) if self.removers[op]), creator)

    def escapes(self, creator: Step) -> bool:
        """What it makes has an address outside its parent, and no delete of its own to show otherwise."""
        readers = () if self.removers[creator.operation] else self.readers[creator.operation]
        is_outside = any(len(reader.keys) <= len(creator.keys) - at_item(creator) for reader in readers)
        return is_outside or self.home(creator) is not creator

    def is_scope(self, key: Key) -> bool:
        """No operation makes, changes or deletes what it names, as with the `server_id` of a DNS server."""
        return key.item not in self._written

    def is_counted(self, creator: Step) -> bool:
        """Its resources are deleted by a number, which the server may give to another one day."""
        subjects = [step.subject for step in self.removers[creator.operation] if step.subject]
        return all(element(subject.input.schema).type == "integer" for subject in subjects)

    def primers(self, step: Step) -> list[Step]:
        """Writes that may put a resource in the state that this step needs, as `start` does for `stop`."""
        if not step.keys:
            return []
        depth = len(step.shape) - len(step.keys[-1].item)
        near = list(self.at(step.shape)) if depth or step.links else []
        if depth > 1:
            near += [*self.at(step.shape[:-1]), *self._beside.get(step.shape[:-1], ())]
        elif depth == 1 and step.role is Role.CHANGE:
            near += [s for s in self._beside.get(step.shape[:-1], ()) if s.role is Role.CHANGE]
        writes = (Role.CREATE, Role.CHANGE)
        return [s for s in near if s is not step and s.role in writes and len(s.keys) == len(step.keys)]


def _closeness(step: Step, source: Operation) -> tuple[bool, bool, float, int]:
    assert step.subject
    return (
        step.subject.producer is not source,
        step.subject.rule != "path",
        -step.subject.confidence,
        len(step.shape),
    )
