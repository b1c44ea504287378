"""Rows that the server made of its own accord, out of the run's requests."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

from assay.api.http.exchange import Exchange
from assay.api.http.references import map_leaves
from assay.api.plan import Step
from assay.api.plan.fields import NAMES
from assay.api.plan.records import UUID
from assay.api.plan.words import squash
from assay.api.safety.changes import MOMENT
from assay.api.safety.rows import Flat, holding, plain
from assay.api.state.learning import identity
from assay.api.state.names import RUN_NAME, Names
from assay.api.state.resources import kind_of
from assay.api.state.store import Instance

SOFT_DELETED = "it was deleted, and the server keeps it among the deleted rows of {}"
UNKNOWN_ORIGIN = "an unknown request"
BEARS_THE_TOKEN = "it bears the run's token in {}, but nothing proves that the run made it"


class ByProducts:
    def __init__(self, names: Names, made: Sequence[Instance], writes: Sequence[Exchange]) -> None:
        self._names, self._made, self._writes = names, made, writes

    @cached_property
    def _sent(self) -> dict[tuple[str, str], set[str]]:
        """For each field's name and value that the run has written, the paths that it went to."""
        found: dict[tuple[str, str], set[str]] = defaultdict(set)

        def note(path: str, value: Any, place: tuple[str | int, ...]) -> None:
            for key in place[-2:]:
                found[squash(str(key)), str(value)].add(path)

        for exchange in self._writes:
            map_leaves(exchange.request.body, partial(note, exchange.operation.path))
        return found

    @cached_property
    def _marks(self) -> dict[str, str]:
        """The field of each value that marks a resource of the run's, and not a record nested in it."""
        rewritten = {v: name for i in self._made for name, values in i.rewrites.items() for v in values}
        marks = rewritten | {mark: name for instance in self._made for name, mark in instance.marks.items()}
        return {mark: name for mark, name in marks.items() if "." not in name}

    @cached_property
    def _own_keys(self) -> set[str]:
        return {key for instance in self._made for key in instance.proven if UUID.fullmatch(key)}

    def evidence(self, row: Flat, creator: Step, older: Sequence[Flat]) -> dict[str, Any]:
        """For a new row that holds nothing but the run's: what was sent, in the fields where it was put.

        A colleague's row has words of its own, or at most refers to a resource of the run's.
        """
        content = {name: value for name, value in row.items() if _is_content(name, value)}
        # What several older rows have too is the server's default.
        content = {n: v for n, v in content.items() if len(list(holding(older, n, v))) < 2}
        links = {name for name, value in content.items() if str(value) in self._own_keys}
        sent = {name: value for name, value in content.items() if name not in links}
        is_all_sent = all(self._was_sent(name, value, creator) for name, value in sent.items())
        is_tied = links or any(self._names.marks(str(value)) for value in sent.values())
        return sent if is_all_sent and is_tied else {}

    def is_tied(self, row: Flat, lister: Step) -> bool:
        """It holds the id of a resource of the run's, or mentions a name that was sent to another list."""
        references = ((n.removesuffix("_id").removesuffix(".id"), str(value)) for n, value in row.items())
        return bool(self._senders(row, lister)) or not self._own_ids.isdisjoint(references)

    @cached_property
    def _own_ids(self) -> set[tuple[str, str]]:
        return {("".join(one.kind[-1:]), key) for one in self._made if one.owned for key in one.proven}

    def origin(self, key: str | None, row: Flat, lister: Step) -> str:
        """The operation that made a row of this list, or all that may have."""
        names = set(self._names_in(row))
        for one in (one for one in self._made if one.kind[-1:] == kind_of(lister)[-1:]):
            given = " ".join([*one.marks.values(), *(v for values in one.rewrites.values() for v in values)])
            if key in one.proven and not names.isdisjoint(RUN_NAME.findall(given)):
                return (one.maker or one.source).label
        return " or ".join(self._senders(row, lister)) or UNKNOWN_ORIGIN

    def _senders(self, row: Flat, lister: Step) -> list[str]:
        """The operations outside this list that were sent one of the run's names that the row holds."""
        names, home = [name.encode() for name in self._names_in(row)], lister.operation.path.rstrip("/")
        writes = (one for one in self._writes if names and not one.operation.path.startswith(home))
        carried = (
            (one, one.request.target.encode(errors="replace") + (one.request.content or b""))
            for one in writes
        )
        return list(
            dict.fromkeys(one.operation.label for one, sent in carried if any(n in sent for n in names))
        )

    def _names_in(self, row: Flat) -> list[str]:
        texts = (value.lower() for name, value in row.items() if "." not in name and isinstance(value, str))
        return [name for text in texts for name in RUN_NAME.findall(text) if self._names.token in name]

    def _was_sent(self, name: str, value: Any, creator: Step) -> bool:
        """To another path: what the run sends to the collection itself, a colleague may send as well."""
        field, members = squash(name.rpartition(".")[2]), value if isinstance(value, list) else [value]
        collection = creator.operation.path.rstrip("/")
        quotes_a_name = any(self._marks.get(str(one), "") in NAMES for one in members)
        return not quotes_a_name and all(
            any(not path.startswith(collection) for path in self._paths(field, str(one))) for one in members
        )

    def _paths(self, field: str, value: str) -> set[str]:
        """What holds the token may stand in any field, and be a part of what was sent."""
        if self._names.token not in (text := plain(value)):
            return self._sent.get((field, value), set())
        return {path for (_, sent), paths in self._sent.items() if text in plain(sent) for path in paths}


def mentions_token(row: Flat, token: str) -> bool:
    return any("." not in name and isinstance(v, str) and token in v.lower() for name, v in row.items())


def name_with_token(row: Flat, token: str) -> str | None:
    """The row's own name, or failing that any text of its own, if that begins as the run's names do."""
    texts = {
        name: value for name, value in row.items() if "." not in name and isinstance(value, str) and value
    }
    names = [value for name, value in texts.items() if name in NAMES][:1] or list(texts.values())
    return next((name for name in names if name.lower().startswith(f"assay{token}")), None)


def _is_content(name: str, value: Any) -> bool:
    is_own_id = identity({(name,): value}) is not None
    return bool(value) and value is not True and not is_own_id and not MOMENT.match(str(value))
