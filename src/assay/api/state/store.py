"""What the run knows to exist on the server."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any

from assay.api.http.client import Credentials
from assay.api.http.exchange import Exchange, Reference
from assay.api.options import Login
from assay.api.plan.fields import ISSUED, is_id, is_identity, is_name, last_word
from assay.api.plan.inputs import is_password
from assay.api.plan.records import ENVELOPES, Path
from assay.api.plan.words import Words, singular, split, squash
from assay.api.templates import Template
from assay.openapi import Operation
from assay.openapi.documents import pointer

MAX_FACTS = 400  # from one response
MAX_FACT_LENGTH = 8000
MAX_VALUES = 4  # kept for one name

LOCATION: Path = ("Location",)


@dataclass(frozen=True)
class Fact:
    value: Any
    exchange: Exchange
    keys: tuple[str | int, ...]  # within the answer

    @property
    def reference(self) -> Reference:
        return Reference(self.value, self.exchange, f"$response.body#{pointer(self.keys)}")


class Facts:
    """Values seen in responses, by field name, for inputs that no resource supplies."""

    def __init__(self) -> None:
        self._by_name: dict[str, list[Fact]] = {}

    def add(self, found: Mapping[str, Fact]) -> None:
        for name, fact in found.items():
            older = [other for other in self._by_name.get(name, ()) if other.value != fact.value]
            self._by_name[name] = [fact, *older[: MAX_VALUES - 1]]

    def has(self, value: Any) -> bool:
        return any(fact.value == value for facts in self._by_name.values() for fact in facts)

    def named(self, name: str) -> Sequence[Fact]:
        return self._by_name.get(name, ())


def _issued_as(name: str) -> Words:
    """A `client_token` will do where a `token` is asked for."""
    return split(name)[-1:] if last_word(name) in ISSUED else ()


def facts_in(exchange: Exchange, noun: Words) -> dict[str, Fact]:
    """Each value under its own name, and under its holder's too: `sha` and `commitsha`."""
    found: dict[str, Fact] = {}
    top = singular(noun[-1]) if noun else ""
    level: list[tuple[str, Any, tuple[str | int, ...]]] = [(top, exchange.json, ())]

    def note(item: Any, keys: tuple[str | int, ...], *names: str) -> None:
        if (
            type(item) in (str, int)
            and item != ""
            and len(str(item)) < MAX_FACT_LENGTH
            and len(found) < MAX_FACTS
        ):
            fact = found.setdefault(names[0], Fact(item, exchange, keys))
            for name in names[1:]:
                found.setdefault(name, fact)

    for holder, value, keys in level:
        if isinstance(value, list) and len(level) < MAX_FACTS:
            level += [(holder, item, (*keys, n)) for n, item in enumerate(value[:2])]
        elif isinstance(value, dict):
            for key, item in value.items():
                name = squash(key)
                if not isinstance(item, dict | list):
                    note(item, (*keys, key), holder + name, name, *_issued_as(key))
                elif len(level) < MAX_FACTS:
                    level.append((holder if name in ENVELOPES else singular(name), item, (*keys, key)))
        elif keys:
            note(value, keys, holder)
    return found


@dataclass(eq=False)
class Instance:
    """One resource on the server, with all the keys that may name it."""

    source: Operation  # that made or listed it
    kind: Words
    fields: dict[Path, Any]
    body: Any
    exchange: Exchange
    parents: Sequence[Instance] = ()  # named in its path
    references: Sequence[Instance] = ()  # named in its body
    keys: dict[str, Any] = field(default_factory=dict)  # the path parameters that it was made or listed under
    template: Template | None = None  # if the run asked for it to be made
    maker: Operation | None = None  # where `source` only makes its like, as with a copy or a fork
    account: Account | None = None  # that it was made for
    address: str | None = None  # the path at which it has been read
    owned: bool = False  # proven by a read; with --disposable, taken on the create's word
    marks: dict[str, str] = field(
        default_factory=dict
    )  # by flat field name: values that show it is the run's
    rewrites: dict[str, list[str]] = field(default_factory=dict)  # the latest that updates gave those fields
    held: dict[str, Any] = field(default_factory=dict)  # in their place, where no field could take one
    proven: set[str] = field(default_factory=set)  # keys that are known to name it
    sole: bool = False  # the only row of its list
    gone: bool = False
    ready: bool = True
    merit: float = 0.0  # grows as requests that use it succeed
    writes: int = 0
    facts: Facts = field(default_factory=Facts)
    ranked: dict[object, list[Path]] = field(default_factory=dict)  # remembers which fields suit an input

    def __repr__(self) -> str:
        return f"<Instance of {self.source.label} from request {self.exchange.number}>"

    def reference(self, path: Path) -> Reference:
        """To one of its fields."""
        return self.refer(self.fields[path], f"$resource#{pointer(path)}")

    def refer(self, value: Any, expression: str) -> Reference:
        if self.template:
            return Reference(value, self.exchange, expression)
        plain = {path[0]: item for path, item in self.fields.items() if len(path) == 1}
        keys = [*filter(is_name, plain), *filter(is_id, plain)][:1]
        return Reference(value, self.exchange, expression, {key: plain[key] for key in keys})

    @property
    def lost(self) -> bool:
        return self.gone or any(parent.lost for parent in self.parents)

    @property
    def usable(self) -> bool:
        return self.ready and not self.lost

    @property
    def inside_owned(self) -> bool:
        return bool(self.parents) and self.parents[-1].owned

    @cached_property
    def ancestors(self) -> list[Instance]:
        """Nearest first, and those in its path before those in its body."""
        found = dict.fromkeys((*reversed(self.parents), *self.references))
        for nearer in list(found):
            found.update(dict.fromkeys(nearer.ancestors))
        return list(found)

    @cached_property
    def containers(self) -> list[Instance]:
        return list(dict.fromkeys(outer for p in reversed(self.parents) for outer in (p, *p.containers)))


@dataclass(eq=False)
class Account:
    names: Mapping[str, str]  # by squashed field name
    password: str = field(repr=False)
    instance: Instance | None = None  # if the run made it
    credentials: Credentials = field(default_factory=Credentials)
    login: Login | None = None  # the request that logged it in
    issued: Mapping[str, str] = field(default_factory=dict, repr=False)  # refresh tokens, by squashed name

    def offers(self, name: str) -> list[str]:
        """What it can put in a field of a login."""
        if is_password(name):
            return [self.password]
        same = [self.names[squash(name)]] if squash(name) in self.names else []
        if not is_identity(name):
            return same
        by_mail = "mail" in name.lower()
        ranked = sorted(self.names.items(), key=lambda item: (("@" in item[1]) != by_mail, item[0] == "name"))
        return list(dict.fromkeys([*same, *(value for _, value in ranked)]))


def affinity_to(context: Sequence[Instance]) -> Callable[[Instance], int | None]:
    """How well one goes with what a request already names. None if it lives inside a rival of one of them."""
    around = {*context, *(outer for chosen in context for outer in chosen.ancestors)}
    kinds = {chosen.kind for chosen in around}
    housed = {outer.kind for chosen in context for outer in (chosen, *chosen.containers)}

    def affinity(instance: Instance) -> int | None:
        if any(outer not in around and outer.kind in housed for outer in instance.parents[-1:]):
            return None
        scores = (1 if outer in around else -2 * (outer.kind in kinds) for outer in instance.ancestors)
        return (instance in around) + sum(scores)

    return affinity if context else lambda _: 0


class Store:
    def __init__(self) -> None:
        self.made: list[Instance] = []
        self.facts = Facts()
        self.foreign_names: set[str] = set()  # of listed resources that the run did not make, in lower case
        self.foreign_keys: set[str] = set()  # what just one row of a list of others' holds in some field
        self._by_source: dict[Operation, list[Instance]] = defaultdict(list)
        self._by_value: dict[str, Instance] = {}  # the first that the run made with it in a field
        self._inside: dict[Instance | None, list[Instance]] = defaultdict(list)
        self._foreign_ids: dict[Words, set[Any]] = defaultdict(set)

    def add(self, instance: Instance, *also: Operation) -> None:
        """`also` are other creators whose consumers can use it."""
        for source in dict.fromkeys((instance.source, *also)):
            self._by_source[source].append(instance)
        if instance.template or instance.owned:
            self.made.append(instance)
            self.index(instance)
            for parent in instance.parents:
                self._inside[parent].append(instance)

    def index(self, instance: Instance) -> None:
        """For `named`. Call it again when a write has changed the fields."""
        for path, value in instance.fields.items() if instance.template else ():
            if len(path) == 1 and isinstance(value, str):
                self._by_value.setdefault(value, instance)

    def named(self, name: str) -> Reference | None:
        """To the field of the run's resource that has this value."""
        instance = self._by_value.get(name)
        paths = (path for path, value in instance.fields.items() if value == name) if instance else ()
        return next((instance.reference(path) for path in paths if instance and len(path) == 1), None)

    def note_existing(self, kind: Words, parents: Sequence[Instance], identity: Any) -> None:
        self._foreign_ids[kind].add((tuple(parents), identity))

    def existed(self, kind: Words, parents: Sequence[Instance], identity: Any) -> bool:
        return identity is not None and (tuple(parents), identity) in self._foreign_ids[kind]

    def of(self, sources: Iterable[Operation]) -> Iterator[Instance]:
        found = dict.fromkeys(chain.from_iterable(self._by_source.get(source, ()) for source in sources))
        # Most are gone, and that is quicker to see.
        return (instance for instance in found if not instance.gone and instance.usable)

    def made_by(self, source: Operation) -> Sequence[Instance]:
        """Those that are gone too."""
        return self._by_source.get(source, ())

    def holds(self, instance: Instance | None) -> bool:
        """Whether the run has made anything inside it."""
        return any(inner.usable for inner in self._inside.get(instance, ()))

    def also(self, source: Operation, instance: Instance) -> None:
        if instance not in self._by_source[source]:
            self._by_source[source].append(instance)

    def rename(self, old: str, new: str) -> list[Instance]:
        """Replace a name wherever it is part of a key, and return the instances that changed."""
        changed = []
        for instance in self.made:
            if old in instance.fields.values() or old in instance.keys.values():
                instance.fields = {
                    key: new if value == old else value for key, value in instance.fields.items()
                }
                instance.keys = {key: new if value == old else value for key, value in instance.keys.items()}
                self.index(instance)
                changed.append(instance)
        return changed
