"""One request of the run as a call that fills itself in afresh: new names, and ids from new replies."""

import base64
import json
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime
from typing import Any
from urllib.parse import parse_qsl, quote

from assay.api.http.encoding import File, path_text, text
from assay.api.http.exchange import Exchange, Source
from assay.api.plan import Role
from assay.api.plan.inputs import is_password
from assay.api.plan.records import UUID
from assay.api.report.calls import variable
from assay.api.report.hiding import Hider, hides
from assay.api.report.suite.history import History, Keys, is_mutated, leaves, named
from assay.api.report.suite.source import Code, Invocation, Joined, Take, subscript, takes
from assay.evidence.secrets import MIN_SECRET_LENGTH, is_secret_name
from assay.openapi.model import essence, is_json
from assay.openapi.operations import FORM, PLACEHOLDER
from assay.openapi.validation import matches

_USUAL = {"Accept": "application/json, */*;q=0.8", "Content-Type": "application/json"}
_MOMENT = re.compile(r"(\d{4}-\d\d-\d\d)(T\d\d:00:00(Z?))?")
_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")


class Unwritable(Exception):
    """The request cannot be made again. The message says why."""


@dataclass(frozen=True)
class Use:
    """One plain value of a request, and what stands for it."""

    location: str
    keys: Keys
    value: Any
    written: Any


@dataclass
class Filled:
    method: str
    arguments: list[Any] = field(default_factory=list)  # the path, and its keys
    keywords: dict[str, Any] = field(default_factory=dict)
    names: dict[str, Any] = field(default_factory=dict)  # variables, for what is needed twice
    uses: list[Use] = field(default_factory=list)

    @property
    def takes(self) -> list[Take]:
        return list(takes([self.arguments, self.keywords]))

    def call(self, who: str, then: str = "", **more: Any) -> Invocation:
        if self.method in _METHODS:
            return Invocation(f"{who}.{self.method.lower()}", self.arguments, self.keywords | more, then)
        return Invocation(f"{who}.request", [self.method, *self.arguments], self.keywords | more, then)


class Filler:
    """With `about`, values are taken from that one exchange wherever it has them."""

    def __init__(
        self, history: History, hider: Hider, exchange: Exchange, about: Exchange | None = None
    ) -> None:
        self._history, self._hider, self._exchange, self._about = history, hider, exchange, about
        self._request, self._step = exchange.request, history.step(exchange)
        self._filled = Filled(self._request.method)
        written = self._request.target + (self._request.content or b"").decode(errors="replace")
        found = [*history.name.findall(written), *(match[0] for match in UUID.finditer(written))]
        self._repeated = {name for name, n in Counter(map(str.lower, found)).items() if n > 1}
        self._variables: dict[str, Code] = {}
        if renaming := history.renaming(exchange):
            self._repeated.update(name.lower() for name in history.name.findall(renaming[1]))

    def fill(self) -> Filled:
        filled, request = self._filled, self._request
        filled.arguments = self._path()
        if query := self._pairs("query", request.target.partition("?")[2]):
            filled.keywords["query"] = query
        body = self._body()
        implied = {"Accept"} | ({"Content-Type"} if body.keys() & {"form", "multipart"} else set())
        headers = {
            name: self.value("header", (name,), value)
            for name, value in request.headers.items()
            if not (name == "Content-Type" and name in implied)
            and not (_USUAL.get(name) == value and (name in implied or "json" in body))
        }
        filled.keywords |= ({"headers": headers} if headers else {}) | body
        if renaming := self._history.renaming(self._exchange):
            old = next(use.written for use in reversed(filled.uses) if use.value == renaming[0])
            filled.keywords["renames"] = old, self._text(renaming[1], ())
        return filled

    def _path(self) -> list[Any]:
        operation, values = self._exchange.operation, self._history.path_of(self._exchange)
        declared = {p.name: p for p in operation.parameters if p.location == "path"}
        pieces, keys = PLACEHOLDER.split(operation.path.partition("#")[0].partition("?")[0]), []
        for number, piece in enumerate(pieces):
            if not number % 2:
                pieces[number] = quote(piece, safe=":/@!$'()*,;=+&%", errors="surrogatepass")
                continue
            value, pieces[number] = values.get(piece, ""), f"{{{piece}}}"
            wire = path_text(declared[piece], value) if piece in declared else ""
            only = value[0] if isinstance(value, list) and len(value) == 1 else value
            simple = quote(text(only), safe="", errors="surrogatepass")
            if wire.endswith(simple) and not isinstance(only, dict | list):
                pieces[number] = wire.removesuffix(simple) + pieces[number]  # as in the styles .x and ;id=x
                keys.append(self.value("path", (piece,), only))
            elif any(source.path[:1] == (piece,) for source in self._request.sources):
                raise Unwritable(f"its path has several ids in {piece}")
            else:
                keys.append(Invocation("Encoded", [self.value("path", (piece,), wire)]))
        return ["/" + "".join(pieces).removeprefix("/"), *keys]

    def _pairs(self, location: str, encoded: str) -> dict[str, Any]:
        found: dict[str, list[Any]] = {}
        try:
            pairs = parse_qsl(encoded, keep_blank_values=True, errors="surrogatepass")
        except UnicodeError:
            raise Unwritable("it has bytes that are not text") from None
        taken = {str(source.value) for source in self._request.sources if source.location == location}
        for name, value in pairs:
            parts = re.split("([,| ])", value)
            if len(parts) > 1 and taken & set(parts):
                inner = [self.value(location, (name,), part) for part in parts]
                written: Any = Joined([p if isinstance(p, str) else Invocation("str", [p]) for p in inner])
            else:
                written = self.value(location, (name,), value)
            found.setdefault(name, []).append(written)
        return {name: values[0] if len(values) == 1 else values for name, values in found.items()}

    def _body(self) -> dict[str, Any]:
        request = self._request
        kind = essence(request.headers.get("Content-Type", ""))
        if request.content is None:
            return {}
        if is_json(kind):
            with suppress(ValueError, RecursionError):
                return {"json": self.value("body", (), json.loads(request.content), typed=True)}
        if kind == FORM and isinstance(request.body, dict):
            return {"form": self._pairs("body", request.content.decode())}
        if kind.startswith("multipart/"):
            parts = request.body if isinstance(request.body, dict) else {"file": request.body}
            return {"multipart": self.value("body", (), parts)}
        if any(s.location == "body" and not self._history.is_made_up(s.value) for s in request.sources):
            raise Unwritable(f"its {kind} body holds an id")
        return {"content": self.value("body", (), request.content)}

    def value(self, location: str, keys: Keys, value: Any, *, typed: bool = False) -> Any:
        if isinstance(value, dict):
            return {
                self._text(key, ()): self.value(location, (*keys, key), item, typed=typed)
                for key, item in value.items()
            }
        if isinstance(value, list):
            return [self.value(location, (*keys, n), item, typed=typed) for n, item in enumerate(value)]
        if isinstance(value, File):
            content = self.value(location, keys, value.content)
            return Invocation("File", [self._text(value.name, ()), value.content_type, content])
        if isinstance(value, bytes):
            try:
                return self._text(value.decode(), ())
            except UnicodeDecodeError:
                return value
        if type(value) not in (str, int):
            return value
        written = self._taken(location, keys, value) or self._own(location, keys, value)
        self._filled.uses.append(Use(location, keys, value, written))
        if isinstance(written, Take) and typed and str(value).isdecimal():
            as_text = f'"{value}"' in written.exchange.text or str(written.access[0]).startswith(".")
            if isinstance(value, str) or as_text:
                return Invocation(type(value).__name__, [written])
        return written

    def _taken(self, location: str, keys: Keys, value: Any) -> Take | None:
        history, exchange, about = self._history, self._exchange, self._about
        source = self._source(location, keys, value)
        if about and (not source or source.exchange is not about):
            alike = [name for name, v in history.path_of(about).items() if v == value]
            if alike and (keys[0] in alike or len(alike) == 1):
                return Take(about, (f".path{subscript([keys[0] if keys[0] in alike else alike[0]])}",))
            if not str(value).isdecimal() and source and (within := history.within(about, value)):
                return within
        if source is None:
            return None if self._is_password(value) else history.implied(value, exchange)
        if found := history.take(source, exchange):
            return found
        if self._step.role is Role.READ and not history.is_made_up(value) and not UUID.search(str(value)):
            return None
        raise Unwritable(f"no reply holds its {'.'.join(named(keys)) or 'body'}")

    def _source(self, location: str, keys: Keys, value: Any) -> Source | None:
        """As the run recorded it, or else the resource of the run's own that has this id."""
        sources = [s for s in self._request.sources if s.location == location and str(s.value) == str(value)]
        exact = [s for s in sources if named(s.path) == named(keys)]
        flattened = [
            s for s in sources if len(keys) == 1 and str(keys[0]).startswith(str(s.path[:1] and s.path[0]))
        ]
        if exact or flattened:
            return (exact or flattened)[0]
        path, template = named(keys), self._request.template
        whole = self._step.bindings.get((location, path[:-1])) if path[-1:] in (("id",), ("uuid",)) else None
        binding = self._step.bindings.get((location, path)) or whole
        if binding is None or (template and template.mutated and template.mutated[0] == (location, path)):
            return None
        for operation in binding.sources:
            for instance in reversed(self._history.runner.store.made_by(operation)):
                ours = instance.owned and instance.exchange.number < self._exchange.number
                ids = [
                    v for p, v in instance.fields.items() if len(p) == 1 and p[0].lower() in ("id", "uuid")
                ]
                if ours and str(value) in map(str, ids):
                    return Source(location, keys, value, instance.refer(value, ""))
        return None

    def _is_password(self, value: Any) -> bool:
        return isinstance(value, str) and self._history.names.password in value

    def _own(self, location: str, keys: Keys, value: Any) -> Any:
        """A value that no earlier reply supplies."""
        history, name = self._history, (*("",), *named(keys))[-1]
        if str(value).isdecimal():
            made_up = history.names.marks(value)
            return (
                (Code("unique_number()" if type(value) is int else "str(unique_number())"))
                if made_up
                else value
            )
        if not isinstance(value, str):
            return value
        if (
            is_password(name)
            and len(value) >= MIN_SECRET_LENGTH
            and history.names.password[:-1].startswith(value)
        ):
            return Code(f"PASSWORD[:{len(value)}]")
        written = self._text(value, keys, location)
        pins = history.runner.options.pins(self._exchange.operation).values()
        private = is_secret_name(name) or (location == "header" and hides(name))
        parts = written.parts if isinstance(written, Joined) else [written]
        exposed = any(isinstance(part, str) and self._hider.mask(part) != part for part in parts)
        if exposed or (private and value in (item for _, item in leaves(list(pins)))):
            return Invocation("secret", [variable(name or "body")])
        return written

    def _text(self, value: str, keys: Keys, location: str = "body") -> Any:
        history = self._history
        if value.startswith("ssh-ed25519 ") and " " not in value[12:] and len(value) == 80:
            return Code("unique_ssh_key()")
        if history.is_cut_name(value):
            return self._fresh(value, f"unique({len(value)})")
        with suppress(ValueError):
            if history.names.marks(inner := base64.b64decode(value, validate=True).decode()):
                return Invocation("in_base64", [self._text(inner, ())])
        if (moment := _MOMENT.fullmatch(value)) and (days := _days_ahead(moment[1])) is not None:
            return Invocation("in_days", [days, "%Y-%m-%d" + (f"T%H:00:00{moment[3]}" if moment[2] else "")])
        pattern = f"{re.escape(history.names.password)}|{history.name.pattern}|{UUID.pattern}"
        parts: list[Any] = []
        end = 0
        for match in re.finditer(pattern + self._backwards(value, location, keys), value, re.IGNORECASE):
            if (
                not UUID.fullmatch(match[0])
                or history.names.marks(match[0])
                or history.implied(match[0], self._exchange)
            ):
                parts += [value[end : match.start()], self._piece(match[0], keys)]
                end = match.end()
        parts = [part for part in (*parts, value[end:]) if part != ""]
        return Joined(parts) if len(parts) > 1 else parts[0] if parts else ""

    def _backwards(self, value: str, location: str, keys: Keys) -> str:
        """Where a pattern leaves little room, a name is spelled from its end. Returns a regex alternative."""
        item = next((i for i in self._step.fields if (i.location, i.path) == (location, named(keys))), None)
        pattern, token = item.schema.text("pattern") if item else "", self._history.names.token[::-1]
        for length in range(len(token), 0, -1) if pattern and self._step.role is not Role.READ else ():
            if found := re.search(f"[a-z]{{2}}{token[:length]}", value, re.IGNORECASE):
                other = ("Q" if found[0].isupper() else "q") * len(found[0])
                return f"|{found[0]}" if matches(pattern, value.replace(found[0], other)) else ""
        return ""

    def _piece(self, piece: str, keys: Keys) -> Any:
        history = self._history
        if piece == history.names.password:
            return self._password()
        if taken := history.implied(piece, self._exchange):
            return taken
        if UUID.fullmatch(piece):
            return self._fresh(piece, "unique_uuid()")
        usual = len(piece) == 14 or (len(piece) > 14 and not is_mutated(self._exchange))
        return self._fresh(piece, f"unique({'' if usual else len(piece)})")

    def _password(self) -> Any:
        """A login repeats what the sign-up sent, even if that was a hostile value."""
        history = self._history
        for use in self._filled.uses if self._step.role is Role.LOG_IN else ():
            for taken in takes(use.written):
                sent = leaves(taken.exchange.request.body)
                if place := next((keys for keys, v in sent if v == history.names.password), None):
                    return replace(taken, access=(f".sent{subscript(place)}",))
        return Code("PASSWORD")

    def _fresh(self, old: str, making: str) -> Code:
        upper = ".upper()" * old.isupper()
        if old.lower() not in self._repeated:
            return Code(making + upper)
        if old.lower() not in self._variables:
            name = "name" + (f"_{len(self._variables) + 1}" if self._variables else "")
            self._variables[old.lower()], self._filled.names[name] = Code(name), Code(making)
        return Code(self._variables[old.lower()].text + upper)


def _days_ahead(day: str) -> int | None:
    """For the run's own yesterday and tomorrow, which must move with the calendar."""
    with suppress(ValueError):
        days = (date.fromisoformat(day) - datetime.now(UTC).date()).days
        return days if abs(days) <= 2 else None
    return None
