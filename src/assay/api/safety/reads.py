"""The reads that safety needs: of one address, and of a whole collection."""

from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Protocol

from assay.api.generate.builder import Builder
from assay.api.generate.filler import Unbuildable
from assay.api.http.encoding import build_request
from assay.api.http.exchange import Exchange, Request
from assay.api.plan import Step
from assay.api.plan.catalog import LISTING
from assay.api.plan.roles import last_words
from assay.api.safety import words
from assay.api.safety.listing import (
    MAX_PAGES,
    Listing,
    Rows,
    hidden_rows_switch,
    listing_of,
    read,
    with_query,
)
from assay.api.safety.rows import Flat, flatten
from assay.api.safety.siblings import Table
from assay.api.safety.verdicts import Verdicts
from assay.api.state.addressing import Target
from assay.api.state.progress import Attempt, Draft, Progresses
from assay.api.state.resources import at_item, kind_of
from assay.api.state.store import Account, Instance
from assay.api.templates import Level, Template

IS_SAFETYS: ContextVar[bool] = ContextVar("safety", default=False)  # the read at hand is one of these


class Send(Protocol):
    """The executor's way to send."""

    def __call__(
        self, step: Step, draft: Draft, account: Account | None = None, *, counts: bool = True
    ) -> Attempt: ...


@dataclass(frozen=True, eq=False)
class Read:
    step: Step
    draft: Draft

    def get(self, request: Request, send: Send, account: Account | None) -> Exchange | None:
        outer = IS_SAFETYS.set(True)
        try:
            return send(self.step, replace(self.draft, request=request), account, counts=False).exchange
        finally:
            IS_SAFETYS.reset(outer)


@dataclass(eq=False)
class Collection:
    read: Read
    listing: Listing
    last: Rows | None = None  # as it was last read
    census: Rows | None = None  # as it was last read to see which keys are free
    details: dict[str, Flat] = field(default_factory=dict)  # its rows as a read of each shows them
    unlisted: list[Flat] | None = None  # rows that exist though it does not show them, once sought
    others_in_all: int | None = None  # how many rows of others it had when it was last read to its end
    table: Table | None = None  # of others' rows, as last compared with a write
    shows_hidden: bool = False  # it is asked for the rows that the plain list hides
    has_ended: bool = False  # it has been read to its end

    def rows(self, send: Send, account: Account | None = None, pages: int = MAX_PAGES) -> Rows:
        self.last = read(self.listing, lambda request: self.read.get(request, send, account), pages=pages)
        self.has_ended |= self.last.complete
        return self.last

    @property
    def is_refused(self) -> bool:
        return (
            self.last is not None
            and self.last.status in (400, 401, 403, 405, 422, 501)
            and not self.last.first
        )


class Reads:
    def __init__(self, verdicts: Verdicts, builder: Builder, progress: Progresses) -> None:
        self._verdicts, self._resources = verdicts, verdicts.resources
        self._builder, self._progress = builder, progress
        self._collections: dict[tuple[Step, Target, bool], Collection | None] = {}

    def read(self, step: Step, target: Target, swap: tuple[int, int] = (0, 0)) -> Read | None:
        """The plainest request that works: an optional input may filter the answer, or hide its fields."""
        template = self._progress[step].template
        needed = {
            slot: edit
            for slot, edit in template.edits.items()
            if slot[0] != "path" and words.PROJECTIONS.isdisjoint(words.words_of("".join(slot[1][-1:])))
        }
        try:
            return Read(step, self._builder.draft(step, Template(Level.MINIMAL, edits=needed), target, swap))
        except Unbuildable:
            return None

    def address(self, step: Step, draft: Draft, place: int) -> Read | None:
        """A read of the very address that this request names, up to one of its keys."""
        key, picks = step.keys[place], draft.picks[: place + 1]
        sent = [draft.request.parameters.get(("path", name)) for pick in picks for name in pick.key.names]
        for reader in self._verdicts.reads(self._resources.at(key.item)):
            names = [name for one in reader.keys for name in one.names]
            if reader.operation.method != "GET" or len(names) != len(sent) or len(reader.keys) != len(picks):
                continue
            if found := self.read(reader, tuple(pick.instance for pick in picks)):
                request = found.draft.request
                values = {**request.parameters, **{("path", n): v for n, v in zip(names, sent, strict=True)}}
                if values == request.parameters:
                    return found
                # The reader would go by another key, and it is the write's that must be proven.
                request = build_request(reader.operation, values)
                return Read(reader, Draft(request, found.draft.template, picks, picks[-1].instance))
        return None

    def detail(self, reader: Step, collection: Collection, row: Flat, send: Send) -> Flat:
        """What a read of one listed row shows. Nothing, if that fails."""
        if (known := repr(row)) not in collection.details:
            answer, noun = self.row(reader, collection, row, send), collection.listing.noun
            collection.details[known] = flatten(answer.json, noun) if answer and answer.ok else {}
        return collection.details[known]

    def row(self, reader: Step, collection: Collection, row: Flat, send: Send) -> Exchange | None:
        lister, parents = collection.read.step, collection.read.draft.parents
        if len(reader.keys) not in (0, len(parents) + 1):
            return None
        unread = Exchange(lister.operation, collection.listing.request, 0)
        fields = {tuple(name.split(".")): value for name, value in row.items() if type(value) in (str, int)}
        found = self.read(
            reader, (*parents, Instance(lister.operation, kind_of(lister), fields, row, unread, parents))
        )
        return found.get(found.draft.request, send, None) if found else None

    def collection(self, lister: Step, parents: Target) -> Collection | None:
        # Once the run has repaired its request, the list may be readable after all.
        place = (lister, parents, bool(self._progress[lister].template.edits))
        if place not in self._collections:
            found = self.read(lister, parents)
            listing = found and listing_of(lister, found.draft.request, filtered=self._is_selection(lister))
            self._collections[place] = Collection(found, listing) if found and listing else None
        return self._collections[place]

    def hidden(self, lister: Step) -> Collection | None:
        """The list with its switch for deleted or archived rows turned on."""
        plain, switch = self.collection(lister, ()), hidden_rows_switch(lister)
        if not plain or not switch:
            return None
        listing = replace(plain.listing, request=with_query(plain.listing.request, *switch))
        return Collection(plain.read, listing, shows_hidden=True)

    def _is_selection(self, lister: Step) -> bool:
        """As /items/recent is, beside POST /items."""
        wholes = [c.keys[-1].collection if at_item(c) else c.shape for c in self._resources.creators(lister)]
        is_whole = any(lister.shape in (whole, whole[:-1]) for whole in wholes)
        return bool(wholes) and not is_whole and LISTING.isdisjoint(last_words(lister.shape))

    def beside(self, creator: Step, parents: Sequence[Instance | None]) -> Collection | None:
        """The collection that a creator adds to."""
        listers = self._verdicts.reads(self._resources.listers(creator))
        found = [self.collection(one, tuple(parents)) for one in listers if len(one.keys) == len(parents)]
        usable = [collection for collection in found if collection and not collection.is_refused]
        return min(usable, key=lambda collection: collection.listing.filtered, default=None)
