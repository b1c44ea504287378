"""What a finished run shows about its own requests: what each made, and where each value came from."""

import operator
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, reduce
from typing import Any

from assay.api.engine.runner import Runner
from assay.api.http.exchange import Exchange, Reference, Source
from assay.api.plan import Role, Step
from assay.api.plan.records import UUID
from assay.api.plan.words import squash
from assay.api.report.hiding import Hider
from assay.api.report.suite.source import Invocation, Take, subscript
from assay.api.report.tape import Tape
from assay.api.state.addressing import supplying_fields
from assay.api.state.progress import succeeded
from assay.api.state.resources import at_item, creates, disrupts
from assay.api.state.store import LOCATION, Instance
from assay.evidence.secrets import is_secret_name

Keys = tuple[str | int, ...]

_ISSUED = re.compile(rf"{UUID.pattern}|[0-9a-f]{{20,}}", re.IGNORECASE)


def leaves(value: Any, keys: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*keys, key))
    elif type(value) in (str, int):
        yield keys, value


def named(keys: Keys) -> tuple[str, ...]:
    return tuple(key for key in keys if isinstance(key, str))


def _at(value: Any, keys: Keys) -> Any:
    return reduce(operator.getitem, keys, value)


def is_mutated(exchange: Exchange) -> bool:
    """One of its values was made wrong on purpose."""
    return bool(exchange.request.template and exchange.request.template.mutated)


class History:
    def __init__(self, runner: Runner, tape: Tape, hider: Hider) -> None:
        self._hider = hider
        self.runner, self.names, self._tape = runner, runner.names, tape
        self.worked = [exchange for exchange in tape.exchanges if succeeded(exchange)]
        self.made: dict[Exchange, Instance] = {i.exchange: i for i in runner.store.made if i.template}
        self.of_step: dict[Step, list[Exchange]] = defaultdict(list)
        self.users: dict[Exchange, list[Exchange]] = defaultdict(list)  # that took a value from it
        for exchange in self.worked:
            self.of_step[self.step(exchange)].append(exchange)
            for source in dict.fromkeys(source.exchange for source in exchange.request.sources):
                self.users[source].append(exchange)
        # A run of the letter x after a name is padding.
        self.name = re.compile(
            rf"(?:assay)?{self.names.token}(?:[a-z]{{2,4}}?(?=xx|[^a-z]|$)|[a-z]{{2}})", re.IGNORECASE
        )
        self._born: dict[str, Exchange] = {}
        self._in_paths: set[str] = set()
        for exchange in self.worked:
            for text in self.made_up_in(exchange):
                self._born.setdefault(text, exchange)
            self._in_paths.update(str(value) for value in self.path_of(exchange).values())
        self.response = cache(self._response)

    def step(self, exchange: Exchange) -> Step:
        return self.runner.plan.step_of[exchange.operation]

    def path_of(self, exchange: Exchange) -> dict[str, Any]:
        return {name: value for (at, name), value in exchange.request.parameters.items() if at == "path"}

    def body(self, exchange: Exchange) -> Any:
        return self._tape.whole(exchange).json

    def _response(self, exchange: Exchange) -> dict[str, list[Keys]]:
        places = defaultdict(list)
        for keys, value in leaves(self.body(exchange)):
            places[str(value)].append(keys)
        return places

    def names_in(self, exchange: Exchange) -> list[str]:
        """In the order in which the request has them."""
        written = exchange.request.target + (exchange.request.content or b"").decode(errors="replace")
        return list(dict.fromkeys(name.lower() for name in self.name.findall(written)))

    def made_up_in(self, exchange: Exchange) -> list[str]:
        request = exchange.request
        values = [value for _, value in leaves([request.body, *request.parameters.values()])]
        whole = [str(value) for value in values if self.is_made_up(value)]
        return [*self.names_in(exchange), *whole]

    def is_made_up(self, value: Any) -> bool:
        return self.names.marks(value) or self.is_cut_name(value) or str(value).startswith("ssh-ed25519 ")

    def is_cut_name(self, value: Any) -> bool:
        """A field with little room gets only the end of a name."""
        text, token = str(value).lower(), self.names.token
        cut = any(
            re.fullmatch(rf"{token[-n:]}[a-z]{{2,3}}", text) for n in range(2, len(token)) if len(text) < 10
        )
        # An ordinary word may look like one, as `price` does when the token ends in "pr".
        return isinstance(value, str) and cut and text in self.names.shortened

    def born(self, value: Any, before: Exchange) -> Exchange | None:
        """The earlier request that first sent a made-up value."""
        origin = self._born.get(str(value)) or self._born.get(str(value).lower())
        return origin if origin and origin.number < before.number else None

    def renaming(self, exchange: Exchange) -> tuple[str, str] | None:
        """The old and the new name, if later requests address its subject by one that it sent."""
        old = [value for value in self.path_of(exchange).values() if self.names.marks(value)]
        if not old or exchange in self.made or self.step(exchange).role is not Role.CHANGE:
            return None
        for _, value in leaves(exchange.request.body):
            if self._born.get(str(value)) is exchange and value in self._in_paths and value != old[-1]:
                return old[-1], value
        return None

    def is_inside_ours(self, exchange: Exchange) -> bool:
        """It made something of the run's own, or its path leads into such a resource."""
        if exchange in self.made:
            return self.made[exchange].owned
        marked = any(map(self.names.marks, self.path_of(exchange).values()))
        return marked or any(
            self.is_inside_ours(s.exchange) for s in exchange.request.sources if s.location == "path"
        )

    def take(self, source: Source, user: Exchange) -> Take | None:
        """How to read an input's value from the replies of a new run."""
        origin, (value, fields) = source.exchange, self._fields(source, user)
        if origin not in self.made and (direct := self.implied(value, user, issued=False)):
            return direct
        if found := self.within(origin, value, fields):
            return found
        if (changer := self.born(value, user)) and (names := self.renaming(changer)) and names[1] == value:
            older = self.take(
                Source(source.location, source.path, names[0], Reference(names[0], origin, "")), changer
            )
            return older or self.within(changer, value, fields)
        # The run learnt it later, by reading the resource back, changing it or finding it in a list.
        step = self.step(origin)
        listings = [e for s in self.runner.resources.listers(step) for e in self.of_step[s]]
        for later in (*self.users[origin], *(listings if creates(step) else ())):
            if origin.number < later.number < user.number and not is_mutated(later):
                places = self.response(later).get(str(value), ())
                if any(named(keys)[-len(field) :] == field for keys in places for field in fields):
                    return self.within(later, value, fields)
        return self.implied(value, user)

    def _instance(self, source: Source) -> Instance | None:
        listed = self.runner.store.made_by(source.exchange.operation)
        here = [
            i
            for i in listed
            if i.exchange is source.exchange and str(source.value) in map(str, i.fields.values())
        ]
        return self.made.get(source.exchange) or (here[0] if len(here) == 1 else None)

    def _fields(self, source: Source, user: Exchange) -> tuple[Any, list[tuple[str, ...]]]:
        """The value that names the resource, and the fields that may hold it; elsewhere it is chance."""
        step, instance, name = self.step(user), self._instance(source), ("", *named(source.path))[-1]
        # A body's `index` is the same kind of key as the path's. A bare `id` may be any resource's.
        is_key = source.location == "path" or (name.lower() != "id" and str(source.value).isdecimal())
        keys = [key for key in step.keys if is_key and name == (key.own or key.names[-1])]
        if instance is None:
            # Several items of a list have the value, in one field or another.
            others = self.runner.store.made_by(source.exchange.operation)[:1]
            known = [p for k in keys for i in others for p in self.runner.addresses.key_options(step, k, i)]
            return source.value, [*known, (name,)]
        binding = step.bindings.get((source.location, named(source.path)))
        ranked = self.runner.addresses.key_options(step, keys[0], instance) if keys else []
        # An id that was sent for a number can succeed, on another resource. The run has learnt better since.
        if ranked and str(source.value).isdecimal() and str(best := instance.fields[ranked[0]]).isdecimal():
            return best, ranked[:1]
        ranked += supplying_fields(binding, name, binding.input.schema, instance) if binding else []
        ranked += sorted(instance.fields, key=lambda path: (squash(path[-1]) != squash(name), len(path)))
        return source.value, [p for p in ranked if str(instance.fields[p]) == str(source.value)] or [(name,)]

    def implied(self, value: Any, user: Exchange, *, issued: bool = True) -> Take | None:
        """For a value that can have come from only one place."""
        if origin := self.born(value, user):
            if (names := self.renaming(origin)) and names[1] == value and origin not in user_sources(user):
                return self.implied(names[0], origin) or self.within(origin, value)
            return self.within(origin, value)
        if issued and isinstance(value, str) and _ISSUED.fullmatch(value) and not self.names.marks(value):
            earlier = (e for e in self.worked if e.number < user.number and value.encode() in e.content)
            return next(filter(None, (self.within(exchange, value) for exchange in earlier)), None)
        return None

    def within(self, exchange: Exchange, value: Any, fields: Sequence[tuple[str, ...]] = ()) -> Take | None:
        """Where one exchange holds a value. The response comes first: servers adjust what they store."""

        def rank(keys: Keys) -> tuple[int, int, bool]:
            fitting = (n for n, field in enumerate(fields) if named(keys)[-len(field) :] == field)
            return next(fitting, len(fields)), len(keys), keys[-1:] != ("id",)

        text, request = str(value), exchange.request
        shown = min(self.response(exchange).get(text, ()), key=rank, default=None)
        sent = min((keys for keys, v in leaves(request.body) if str(v) == text), key=rank, default=None)
        given = next((slot for slot, v in request.parameters.items() if str(v) == text), None)
        in_location = exchange.headers.get("location", "").partition("?")[0].rstrip("/").endswith(f"/{text}")
        sure = shown is not None and (not fields or rank(shown)[0] < len(fields) or self.names.marks(value))
        if in_location and LOCATION in fields[:1] and not given and not self.names.marks(value):
            return Take(exchange, (".location",))
        listed = shown is not None and any(isinstance(key, int) for key in shown)
        if shown is not None and sure and not (listed and (given or sent is not None)):
            return self._in_response(exchange, shown)
        if given and given[0] in ("path", "query"):
            return Take(exchange, (f".{given[0]}{subscript(given[1:])}",))
        if sent is not None:
            return Take(exchange, (f".sent{subscript(sent)}",))
        if in_location:
            return Take(exchange, (".location",))
        if shown is not None and (exchange not in self.made or not text.isdecimal()):
            return self._in_response(exchange, shown)
        if header := next((name for name, v in exchange.headers.items() if v == text), None):
            return Take(exchange, (f".headers{subscript([header])}",))
        if exchange.text.strip() == text:
            return Take(exchange, (".text.strip()",))
        if text.lower() in (names := self.names_in(exchange)):
            return Take(exchange, (f".names[{names.index(text.lower())}]",))
        return None

    def _in_response(self, exchange: Exchange, keys: Keys) -> Take:
        """An item of a list is found by its name, where it has one: its place may be another's next time."""
        at = next((n for n, key in enumerate(keys) if isinstance(key, int)), None)
        if at is None or at == len(keys) - 1 or exchange in self.made:
            return Take(exchange, (subscript(keys) or ".json",))
        for text, places in self.response(exchange).items():
            own = [place for place in places if len(place) == at + 2 and place[:at] == keys[:at]]
            first = own[:1] and own[0][at] == keys[at]
            if first and self.names.marks(text) and (name := self.implied(text, exchange)):
                finding = Invocation(".find", [name, *named(keys[:at])])
                return Take(exchange, (finding, subscript(keys[at + 1 :])))
        rest = subscript(keys[at + 1 :])
        if len(keys) == at + 2 and self._is_word(keys[-1], value := _at(self.body(exchange), keys)):
            # A word such as "main" is likely to be there again, but not in the same place.
            return Take(exchange, (Invocation(".like", [value, *named(keys[:at])]), rest))
        return Take(exchange, (subscript([*keys[:at], 0]), rest))

    def _is_word(self, key: str | int, value: Any) -> bool:
        """It may be written into the suite: it is no id, no name of the old run and no secret."""
        if not isinstance(value, str) or value.isdecimal() or _ISSUED.search(value):
            return False
        return not (self.is_made_up(value) or is_secret_name(str(key)) or self._hider.mask(value) != value)

    def groundwork(self, exchange: Exchange) -> list[Exchange]:
        """Earlier requests that it may need, though it takes nothing from them: `start` before `stop`."""
        found = []
        for origin in user_sources(exchange):
            reads = [e for e in self.users[origin] if self.step(e).role is Role.READ]
            if origin.status == 202 and self.step(exchange).role is not Role.READ:
                found += [read for read in reads if read.number < exchange.number][:1]
        if exchange in self.made:
            return found
        step, here = self.step(exchange), list(self.path_of(exchange).values())
        above = [s for s in self.runner.resources.at(step.shape[:-1]) if s.role in (Role.CREATE, Role.CHANGE)]
        # The last key of /pins/{position} names nothing that a request has made, but needs POST /pins.
        unbound = at_item(step) and len(here) > sum(s.location == "path" for s in exchange.request.sources)
        writes = [
            write
            for primer in (*self.runner.resources.primers(step), *(above if unbound else ()))
            if step.role is not Role.READ or primer.shape == step.shape or not disrupts(primer)
            for write in self.of_step[primer]
            if write.number < exchange.number and write.identity == "user" and not is_mutated(write)
            if list(self.path_of(write).values()) in (here, here[:-1] if unbound else here)
        ]
        if here and exchange.status >= 500 and step.role is not Role.READ and not is_mutated(exchange):
            # Some writes crash only the second time.
            earlier = [e for e in self.of_step[step] if e.number < exchange.number]
            found += [e for e in earlier if list(self.path_of(e).values()) == here][:1]
        return found + sorted(writes, key=lambda write: write.number)[-1:]

    def contents(self, listing: Exchange) -> list[Exchange]:
        """The requests that made the resources which a response lists."""
        makers = [self.born(text, listing) for text in self.response(listing) if self.names.marks(text)]
        for creator in self.runner.resources.creators(self.step(listing)):
            here = self.path_of(listing).items()
            makers[:0] = [e for e in self.of_step[creator] if here <= self.path_of(e).items()][:1]
        usable = [e for e in makers if e and e in self.made and e.number < listing.number]
        return list(dict.fromkeys(usable))[:3]


def user_sources(exchange: Exchange) -> list[Exchange]:
    return list(dict.fromkeys(source.exchange for source in exchange.request.sources))
